"""What one machine answers, which the cluster is held to, and the rows that both are given."""

import json
import random
import sqlite3

import lrubloom

COLUMNS = ["key", "size", "time", "op", "ttl", "cost", "count"]
ODD_KEYS = [b"", b" ", b"a", b"a ", b"A", b"a\0", b"a\0b", b"\xff", b"\xfe", b'"', b"a,b", b"a\nb",
            b"a\r", b"#a", b"key", b"-", b"007", b"7", b"7.0", "é".encode(), "e\u0301".encode(),
            b"\xef\xbb\xbfa", b"k" * 70_000, b"k" * 70_000 + b"1"]

db = sqlite3.connect(":memory:")
lrubloom.load(db)


def store(rows, columns=COLUMNS):
    """Makes the rows the table t, and gives it as a source."""
    db.execute("DROP TABLE IF EXISTS t")
    db.execute(f"CREATE TABLE t({', '.join(columns)})")
    db.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(columns))})", rows)
    return {"from": "t"}


def single_replay(source, capacities, caches=("lru",), warmup=0, ttl=None):
    """A dict for each run, with the fields of a Result."""
    cursor = db.execute(
        """SELECT *, iif(unit = 'bytes', byte_hit_rate, NULL) AS byte_hit_rate,
                  iif(unit = 'bytes', bytes_written, NULL) AS bytes_written,
                  expirations, missed_cost, peak_bytes, is_exact, NULL AS caveat
           FROM lru_replay(?, ?, ?, ?, ?)""",
        [json.dumps(source), json.dumps(capacities), json.dumps(caches), warmup, ttl])
    return [dict(zip((column[0] for column in cursor.description), row)) for row in cursor]


def ragged_rows(count, keys, seed=1):
    """Every operation, out of order, with many ties and gaps. One key in five never has a size."""
    rng = random.Random(seed)
    rows = []
    for n in range(count):
        key = int(keys ** rng.random())
        op = rng.choice(["get"] * 12 + ["pass", "set", "set", "delete", "fill"])
        size = rng.choice([None, 0, key * 7 % 900, key * 7 % 900]) if key % 5 else None
        rows.append((f"k{key}", size, float(n // 40 + rng.randrange(3)), op,
                     rng.choice([None, 0.0, 2.5, 20.0]) if key % 2 else None,
                     rng.choice([None, 0.25, 7.0]) if key % 7 == 0 else None,
                     rng.choice([1, 1, 1, 1, 3])))
    return rows
