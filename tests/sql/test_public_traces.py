"""Other simulators' counts on public traces, whose folder LRUBLOOM_TRACES names."""

import csv
import os
import statistics
import unittest
from pathlib import Path

from harness.shell import FIXTURES, SqlTest, literal, main

TRACES = os.environ.get("LRUBLOOM_TRACES")


def source(name):
    path = Path(TRACES, name)
    if name.endswith(".csv"):
        return f"SELECT key, size FROM trace_file({literal(path)}, 'lbn')"
    if name.endswith(".trace.gz"):
        return f"SELECT key FROM trace_file({literal(path)}) WHERE format = 'lirs'"
    return f"file:{path}"


@unittest.skipUnless(TRACES, "LRUBLOOM_TRACES is not set")
class Golden(SqlTest):
    def replays(self, exact):
        with open(FIXTURES / "golden.csv") as file:
            rows = [row for row in csv.DictReader(file) if (row["policy"] != "tinylfu") == exact]
        for row in rows:
            yield row, self.db.row(
                "SELECT accesses, misses, bytes, missed_bytes FROM lru_replay({}, {}, {})",
                source(row["trace"]), row["capacity"], row["policy"])

    def test_counts_are_exact(self):
        checked = 0
        for row, found in self.replays(exact=True):
            fields = "accesses", "misses", "bytes", "missed_bytes"
            self.assertEqual(found, tuple(int(row[f]) if row[f] else None for f in fields), row)
            checked += 1
        self.assertEqual(checked, 354)

    def test_tinylfu_is_close_to_caffeine(self):
        points = [100 * abs(misses - int(row["misses"])) / accesses
                  for row, (accesses, misses, _, _) in self.replays(exact=False)]
        print(f"tinylfu: mean {statistics.mean(points):.2f} points, worst {max(points):.2f}")
        self.assertLessEqual(statistics.mean(points), 0.5)
        self.assertLessEqual(max(points), 2)


if __name__ == "__main__":
    main()
