"""What the tests of a server's model share."""

import functools
import json
import statistics
import sys

from harness.shell import ROOT, SANITIZED, SqlTest, literal

sys.path.insert(0, str(ROOT / "scripts/servers"))
from trial import read_recording, read_send_times  # noqa: E402

SOURCE = '{"from": "t"}'


def gets(keys, time=0, size=1000, ttl=0):
    return [(key, size, time, "get", ttl) for key in keys]


@functools.lru_cache(maxsize=1)
def lines_of(workload):
    """Each request as a line of CSV, but for its time."""
    return [f",{op},{key},{size},{ttl}\n" for _, op, key, size, ttl in workload.requests()]


def recorded_trace(workload, send_times):
    """A workload's requests at the pace of a recorded trial, as CSV."""
    times = [begin + n * (end - begin) / workload.rate
             for begin, end in zip(send_times, send_times[1:]) for n in range(workload.rate)]
    return "time,op,key,size,ttl\n" + "".join(map("%.4f%s".__mod__, zip(times, lines_of(workload))))


class ModelTest(SqlTest):
    """Replays rows of (key, size, time, op, ttl) in `cache`, with any further members."""

    cache = {}

    def load(self, rows):
        self.db.table("t", rows, "key, size, time, op, ttl")

    def call(self, function, capacity, members, source=SOURCE):
        arguments = source, capacity, json.dumps({**self.cache, **members})
        return f"{function}({', '.join(map(literal, arguments))})"

    def replay(self, columns, capacity, source=SOURCE, **members):
        return self.db.row(f"SELECT {columns} FROM "
                           + self.call("lru_replay", capacity, members, source))

    def causes(self, capacity, **members):
        return self.db.column("SELECT cause FROM " + self.call("lru_events", capacity, members))

    def contents(self, capacity, **members):
        return set(self.db.column("SELECT key FROM "
                                  + self.call("lru_contents", capacity, members)))

    def assertRefuses(self, members, *phrases, source=SOURCE, capacity="8MiB"):
        self.assertFails("SELECT * FROM " + self.call("lru_replay", capacity, members, source),
                         *phrases)

    def recorded(self, recording, trials):
        """Yields each trial with its real result, once trace.csv has what its client sent."""
        results, send_times = read_recording(recording), read_send_times(recording)
        for trial in trials[::5 if SANITIZED else 1]:
            (self.folder / "trace.csv").write_text(
                recorded_trace(trial.workload, send_times[trial.name]))
            yield trial, results[trial.name]

    def predict(self, trial, source='{"file": "trace.csv"}'):
        """The hit rate and peak_bytes."""
        return self.replay("hit_rate, peak_bytes", f"{trial.capacity}B", source, **trial.cache)

    def assertWithin(self, errors, target):
        """`errors` are by the name of their trial."""
        self.assertEqual({name: e for name, e in errors.items() if abs(e) > target.worst}, {})
        self.assertLessEqual(statistics.mean(map(abs, errors.values())), target.mean)
