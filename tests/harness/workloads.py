"""Seeded traces that stir every part of a cache."""

from models.policies import Row


def mixed_keys(rng, length):
    """Stretches of skewed draws, loops, scans and repeats."""
    keys = []
    while len(keys) < length:
        span, base = rng.choice([3, 12, 60, 400]), rng.choice([0, 0, 50, 300])
        keys += rng.choice([
            lambda: [base + int(span ** rng.random()) for _ in range(150)],
            lambda: [base + rng.randrange(span) for _ in range(100)],
            lambda: [base + i % span for i in range(rng.randrange(200))],
            lambda: [1000 + len(keys) + i for i in range(rng.randrange(40))],
            lambda: [rng.randrange(span)] * rng.randrange(20),
        ])()
    return [f"k{key}" for key in keys[:length]]


def mixed_rows(rng, length, ops="get " * 14 + "set set set delete delete pass", ttls=True,
               sizes=(1, 1, 2, 5, 10, 30, 95, 800), jitter=0):
    """Rows with no gaps for a source to fill. Times go backwards by up to `jitter` seconds.

    No two rows share a deadline, so the order of expiry is defined.
    """
    rows = []
    for n, key in enumerate(mixed_keys(rng, length)):
        op = rng.choice(ops.split())
        size = rng.choice(sizes) * (op != "set" or 1 not in sizes[1:] or rng.random() < 0.9)
        expires = ttls and int(key[1:]) % 2 and (op == "get" or op == "set" and rng.random() < 0.8)
        ttl = rng.choice([2, 9, 9, 40, rng.randrange(1, 300)]) if expires else None
        time = 9 + n / 4 + n / 2**20 - rng.randint(0, jitter)
        rows.append(Row(key, size, time, op, ttl, rng.choice([None, 0, 0.5, 3, 100])))
    return rows
