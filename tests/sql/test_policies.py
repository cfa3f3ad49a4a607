"""Every policy against the Python model, access by access, on seeded traces."""

import json
import random

import models.policies as model
from harness.shell import SqlTest, main
from harness.workloads import mixed_keys

CAPACITIES = [0, 1, 2, 3, 4, 9, 10, 20, 99, 100, 310]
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
            keys = mixed_keys(rng, 500 + 4 * capacity)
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
            keys = mixed_keys(rng, 600)
            sizes = [rng.choice([1, 1, 2, 5, 10, 30, 95, 800]) for _ in keys]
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
        keys = mixed_keys(rng, 600)
        times = sorted(n // 4 + rng.choice([0, 0, 0.5, 3]) for n in range(len(keys)))
        self.db.table("t", zip(keys, times), "key, time")
        for policy in model.POLICIES:
            for ttl in 0, 2.5, 20:
                events = model.replay(keys, 30, policy, times=times, ttl=ttl)
                self.assertEvents(events, 30, policy, ttl)
                self.assertEqual(self.db.row(f"SELECT {TOTALS} FROM lru_replay('t', 30, "
                                             f"'{policy}', 100, {ttl})"), totals(events[100:]))

    def test_contents(self):
        keys = mixed_keys(random.Random(4), 800)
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
        for _ in range(30):
            keys = rng.choices("abcdefg"[:rng.randint(1, 7)], k=rng.randrange(70))
            self.db.table("t", keys)
            self.assertEqual(
                self.db.rows(f"SELECT {TOTALS} FROM lru_replay('t', '{list(range(9))}', 'all')"),
                [totals(model.replay(keys, capacity, policy))
                 for policy in model.POLICIES for capacity in range(9)], keys)

    def test_a_trace_longer_than_a_span_at_any_thread_count(self):
        self.db.text("CREATE TABLE t AS SELECT key FROM trace_zipf(17000, 30000, 1.3)")
        keys = self.db.column("SELECT key FROM t")
        expected = [totals(model.replay(keys, 9, policy)) for policy in model.POLICIES]
        for threads in 1, 2, 7:
            self.db.text("SELECT lrubloom_config('threads', {})", threads)
            self.assertEqual(self.db.rows(f"SELECT {TOTALS} FROM lru_replay('t', 9, 'all')"),
                             expected)

    def test_a_sweep_that_fits_the_budget_on_one_thread_fits_on_eight(self):
        self.db.text("""CREATE TABLE t AS SELECT trace_pack(n, key, 1) AS trace
                        FROM trace_zipf(150000, 1e6, 0.1);
                        SELECT lrubloom_config('memory', 14e6)""")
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


if __name__ == "__main__":
    main()
