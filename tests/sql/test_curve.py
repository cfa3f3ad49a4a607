"""lru_curve against the model's replays, and against lru_replay."""

import random

import models.policies as model
from harness.shell import SqlTest, main
from harness.workloads import mixed_keys


class Curve(SqlTest):
    def test_every_point_is_a_replay(self):
        keys = mixed_keys(random.Random(6), 700)
        self.db.table("t", keys)
        replays = [model.replay(keys, capacity) for capacity in range(len(set(keys)) + 1)]
        for warmup in 0, 200:
            hits = [sum(event.hit for event in events[warmup:]) for events in replays]
            counted = len(keys) - warmup
            self.assertEqual(
                self.db.rows("SELECT capacity, hits, misses FROM lru_curve('t', NULL, {})", warmup),
                [(c, hits[c], counted - hits[c]) for c in range(1, len(hits))
                 if hits[c] > hits[c - 1]])

    def test_a_long_trace_agrees_with_lru_replay(self):
        self.db.text("CREATE TABLE t AS SELECT key FROM trace_zipf(400000, 100000, 0.7)")
        query = """SELECT capacity, hits, misses, hit_rate
                   FROM {}('t', '[5000, 0, 1, "10%", 77, "100%", 1e12]') WHERE warmup = 999"""
        self.assertEqual(self.db.rows(query.format("lru_curve")),
                         self.db.rows(query.format("lru_replay")))

    def test_threads_share_out_a_long_trace(self):
        self.db.text("""CREATE TABLE t AS SELECT key + n / 9000 * 40 AS key,
            iif(n % 7, iif(n % 11, 'get', 'pass'), 'set') AS op FROM trace_zipf(270001, 9000)""")
        query = """SELECT capacity, hits, misses FROM {}('{{"from": "t"}}',
                   '[1, 2, 30, 700, 5000, 9000, "100%"]') WHERE warmup = 70000"""
        expected = self.db.rows(query.format("lru_replay"))
        for threads in 1, 2, 4:
            self.db.text("SELECT lrubloom_config('threads', {})", threads)
            self.assertEqual(self.db.rows(query.format("lru_curve")), expected)

    def test_edges(self):
        self.db.table("t", "abc")
        self.assertEqual(self.db.rows("SELECT * FROM lru_curve('t')"), [])
        self.assertEqual(self.db.rows("SELECT * FROM lru_curve('t', '[]')"), [])
        self.assertEqual(self.db.rows("SELECT * FROM lru_curve('t', 2, 9)"), [(2, 0, 0, None)])
        self.assertFails("SELECT * FROM lru_curve('t', '1MB')", "lru_curve: ", "use lru_replay")
        self.assertFails("SELECT * FROM lru_curve('t', '[1, -1]')", "bad capacity -1")


if __name__ == "__main__":
    main()
