"""Every policy against the Python model, access by access, on seeded traces."""

import json
import random
import unittest

import models.policies as model
from harness.shell import THREAD_SANITIZED, SqlTest, main
from harness.workloads import mixed_keys

CAPACITIES = [0, 1, 2, 3, 4, 5, 9, 10, 11, 20, 64, 99, 100, 101, 310]
TOTALS = "accesses, hits, misses, evictions"


def totals(events):
    hits = sum(event.hit for event in events)
    return len(events), hits, len(events) - hits, sum(len(event.evicted) for event in events)


class Policies(SqlTest):
    def assertEvents(self, events, *arguments):
        expected = [(e.hit, len(e.evicted), e.evicted[0] if e.evicted else None) for e in events]
        found = self.db.rows("SELECT hit, evictions, evicted FROM lru_events('t', {}, {}, {})",
                             *arguments)
        self.assertEqual(len(found), len(expected))
        for n, pair in enumerate(zip(found, expected), 1):
            self.assertEqual(*pair, f"access {n} of {arguments}")

    def test_entries(self):
        rng = random.Random(1)
        for capacity in CAPACITIES:
            keys = mixed_keys(rng, 1500)
            self.db.table("t", keys)
            warmup = rng.randrange(len(keys))
            for policy in model.POLICIES:
                events = model.replay(keys, capacity, policy)
                self.assertEvents(events, capacity, policy, None)
                self.assertEqual(self.db.row(f"SELECT {TOTALS} FROM lru_replay('t', {capacity}, "
                                             f"'{policy}', {warmup})"), totals(events[warmup:]))

    def test_bytes(self):
        rng = random.Random(2)
        for capacity in 0, 1, 9, 40, 100, 700, 5000:
            keys = mixed_keys(rng, 1200)
            sizes = [rng.choice([0, 1, 1, 2, 5, 10, 30, 95, 800]) for _ in keys]
            self.db.table("t", zip(keys, sizes), "key, size")
            for policy in model.BYTE_POLICIES:
                events = model.replay(keys, capacity, policy, sizes)
                self.assertEvents(events, f"{capacity}B", policy, None)
                missed = sum(size for size, e in zip(sizes[70:], events[70:]) if not e.hit)
                self.assertEqual(self.db.row(f"""SELECT {TOTALS}, bytes, missed_bytes FROM
                                                 lru_replay('t', '{capacity}B', '{policy}', 70)"""),
                                 (*totals(events[70:]), sum(sizes[70:]), missed))
                self.assertCountEqual(
                    self.db.column(f"SELECT key FROM lru_contents('t', '{capacity}B', '{policy}')"),
                    model.contents(keys, capacity, policy, sizes=sizes))

    def test_ttl(self):
        rng = random.Random(3)
        keys = mixed_keys(rng, 1500)
        times = [n // 4 + rng.choice([0, 0, 0.5, 3]) for n in range(len(keys))]
        self.db.table("t", zip(keys, times), "key, time")
        for policy in model.POLICIES:
            for ttl in 0, 2.5, 20:
                events = model.replay(keys, 30, policy, times=times, ttl=ttl)
                self.assertEvents(events, 30, policy, ttl)
                self.assertEqual(self.db.row(f"SELECT {TOTALS} FROM lru_replay('t', 30, "
                                             f"'{policy}', 100, {ttl})"), totals(events[100:]))

    def test_contents(self):
        keys = mixed_keys(random.Random(4), 1200)
        self.db.table("t", keys)
        for policy in model.POLICIES:
            for capacity, upto in (0, 9), (2, 500), (25, 0), (25, 7), (25, 640), (120, None):
                found = self.db.rows("SELECT * FROM lru_contents('t', {}, {}, {})",
                                     capacity, policy, upto)
                expected = model.contents(keys, capacity, policy, upto)
                self.assertCountEqual([key for _, key in found], expected)
                if policy in ("lru", "fifo"):
                    self.assertEqual(found, list(enumerate(expected, 1)))

    def test_tiny_traces_at_every_capacity(self):
        rng = random.Random(5)
        for _ in range(60):
            keys = rng.choices("abcdefg"[:rng.randint(1, 7)], k=rng.randrange(70))
            self.db.table("t", keys)
            self.assertEqual(
                self.db.rows(f"SELECT {TOTALS} FROM lru_replay('t', '{list(range(9))}', 'all')"),
                [totals(model.replay(keys, capacity, policy))
                 for policy in model.POLICIES for capacity in range(9)], keys)

    def test_a_trace_of_many_batches_at_any_thread_count(self):
        self.db.text("CREATE TABLE t AS SELECT key FROM trace_zipf(40000, 30000, 1.3)")
        keys = self.db.column("SELECT key FROM t")
        expected = [totals(model.replay(keys, 9, policy)) for policy in model.POLICIES]
        for threads in 1, 2, 7:
            self.db.text("SELECT lrubloom_config('threads', {})", threads)
            self.assertEqual(self.db.rows(f"SELECT {TOTALS} FROM lru_replay('t', 9, 'all')"),
                             expected)

    def test_a_sweep_that_fits_the_budget_on_one_thread_fits_on_eight(self):
        self.db.text("""CREATE TABLE t AS SELECT trace_pack(n, key, 1) AS trace
                        FROM trace_zipf(150000, 1e6, 0.1); SELECT lrubloom_config('memory', 12e6)""")
        query = f"""SELECT lrubloom_config('threads', {{}}); SELECT {TOTALS}
                    FROM lru_replay((SELECT trace FROM t), '[9, "9B"]', 'all')"""
        self.assertEqual(self.db.rows(query, 8)[1:], self.db.rows(query, 1)[1:])
        self.assertFails("SELECT lrubloom_config('memory', 6e6);" + query.format(8), "budget")

    def test_nothing_beats_optimal(self):
        self.db.text("CREATE TABLE t AS SELECT key FROM trace_zipf(300000, 50000, 0.8)")
        capacities = [1, 2, 7, 99, 1000, 20000]
        rows = self.db.rows("SELECT policy, capacity, misses FROM lru_replay('t', {}, 'all')",
                            json.dumps(capacities))
        least = {capacity: misses for policy, capacity, misses in rows if policy == "optimal"}
        self.assertEqual(len(rows), len(model.POLICIES) * len(capacities))
        for policy, capacity, misses in rows:
            self.assertTrue(least[capacity] <= misses < 300000, (policy, capacity))

    def test_memory_follows_the_keys_and_not_the_capacity(self):
        self.db.table("t", [(key, 1) for key in "abcab"], "key, size")
        self.db.text("SELECT lrubloom_config('memory', 200000)")
        self.assertEqual(self.db.column("""SELECT hits FROM lru_replay('t',
                                           '[9223372036854775807, "8000000TiB"]', 'all')"""),
                         [2] * 2 * len(model.POLICIES))


@unittest.skipIf(THREAD_SANITIZED, "it is long, and has one thread")
class Lhd(SqlTest):
    """It first learns after 2^20 uses."""

    def test_what_it_learns_is_the_models(self):
        rng = random.Random(7)
        keys = mixed_keys(rng, 4000) + ["a"] * (2**20 - 5000) + mixed_keys(rng, 4000)
        self.db.table("t", [(n, key) for n, key in enumerate(keys) if key != "a"], "n, key")
        source = """SELECT key FROM t WHERE n < 4000
                    UNION ALL SELECT 'a' FROM generate_series(1, (1 << 20) - 5000)
                    UNION ALL SELECT key FROM t WHERE n >= 4000"""
        cache = model.cache_of_gets(keys, 200, "lhd")
        cache.run(4001)
        for _ in range(2**20 - 5001):
            cache.order.hit("a")
        events = [cache.serve(n) for n in range(len(keys) - 4000, len(keys))]
        self.assertEqual(
            self.db.rows("SELECT hit, evicted FROM lru_events({}, 200, 'lhd') WHERE n > {}",
                         source, len(keys) - 4000),
            [(event.hit, (event.evicted or [None])[0]) for event in events])

    def test_it_learns_to_keep_most_of_a_loop(self):
        loop = "SELECT value % 1000 FROM generate_series(1, 2500000)"
        lhd, lru = self.db.column(
            """SELECT hit_rate FROM lru_replay({}, 800, '["lhd", "lru"]', 2200000)""", loop)
        self.assertTrue(lru == 0 and 0.7 < lhd < 0.8, lhd)


class Curve(SqlTest):
    def test_every_point_is_a_replay(self):
        keys = mixed_keys(random.Random(6), 1500)
        self.db.table("t", keys)
        replays = [model.replay(keys, capacity) for capacity in range(len(set(keys)) + 1)]
        for warmup in 0, 400:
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
