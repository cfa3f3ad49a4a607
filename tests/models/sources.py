"""What becomes of a source's rows before a replay, as docs/reference/descriptions.md has it.

A row is (key, size, time, op, ttl, cost), with None for what it lacks.
"""

import fnmatch

TELLING = "get", "set", "fill"


def nearest(rows, index, value_of):
    """The latest value that the row's key had at this row, or else its next one."""
    for other in rows[index::-1] + rows[index + 1:]:
        if other[0] == rows[index][0] and other[3] in TELLING and value_of(other) is not None:
            return value_of(other)
    return None


def known_size(row):
    return None if row[3] == "get" and row[1] == 0 else row[1]


def known_ttl(row):
    return row[4] or (None if row[3] == "get" else 0)


def replayed(rows, in_order_of_time=True):
    """The rows of the trace, and how many of their sizes are guesses."""
    rows = sorted(rows, key=lambda row: row[2] or 0) if in_order_of_time else list(rows)
    sizes = [known_size(row) for row in rows if row[3] in TELLING and known_size(row) is not None]
    has_sizes = bool(sizes) or (all(row[3] not in TELLING for row in rows)
                                and any(row[1] is not None for row in rows))
    result, guesses = [], 0
    for index, (key, size, time, op, _, cost) in enumerate(rows):
        if op == "fill":
            continue
        if op in TELLING:
            size, ttl = nearest(rows, index, known_size), nearest(rows, index, known_ttl) or None
            guesses += size is None and bool(sizes)
            size = sum(sizes) // len(sizes) if size is None and sizes else size
        else:
            size, ttl = (size or 0 if op == "pass" else 0) if has_sizes else None, None
        result.append((key, size, time, op, ttl, cost))
    return result, guesses


def random_rows(generator, count, keys=30):
    ops = ["get"] * 8 + ["pass", "set", "delete", "fill", "fill"]
    return [(f"k{generator.randrange(keys)}",
             generator.choice([None, None, 0, generator.randrange(1, 5000)]),
             generator.randrange(4 * count) / 4, generator.choice(ops),
             generator.choice([None, None, 0, 1.5, 60]), generator.choice([None, 0, 0.25, 7]))
            for _ in range(count)]


def without_parameters(url, patterns):
    path, _, query = url.partition("?")
    kept = [part for part in query.split("&")
            if not any(fnmatch.fnmatchcase(part.split("=")[0], name) for name in patterns)]
    return path + "?" + "&".join(kept) if any(kept) else path
