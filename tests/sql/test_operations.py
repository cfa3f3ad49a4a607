"""Sets, deletes, passes, expiry and admission: every policy against the model, row by row."""

import json
import random

import models.policies as model
from harness.shell import SANITIZED, SqlTest, main
from models.policies import Row
from harness.workloads import mixed_keys, mixed_rows

SOURCE = '{"from": "t", "order": "read"}'
LENGTH = 400 if SANITIZED else 900
TOTALS = """accesses, hits, evictions, expirations, bytes_written, missed_cost, byte_hit_rate"""


def is_read(row):
    return row.op in ("get", "pass")


def after_reads(rows, count):
    """The position just after this many reads."""
    return ([0] + [n + 1 for n, row in enumerate(rows) if is_read(row)])[count]


def totals(rows, events):
    reads = [(row, event) for row, event in zip(rows, events) if is_read(row)]
    return (len(reads), sum(event.hit for event in events),
            sum(len(event.evicted) for event in events),
            sum(event.expirations for event in events),
            sum(event.bytes_written for event in events),
            sum(1 if row.cost is None else row.cost for row, event in reads if not event.hit),
            sum(row.size for row, event in reads if event.hit) / sum(row.size for row, _ in reads))


class WithRows(SqlTest):
    def load(self, rows):
        self.rows = rows
        self.db.table("t", [tuple(row) for row in rows], ", ".join(Row._fields))

    def replays(self, columns, capacities, caches="all", warmup=0):
        return self.db.rows(f"SELECT {columns} FROM lru_replay({{}}, {{}}, {{}}, {{}})", SOURCE,
                            json.dumps(capacities), caches, warmup)


class AgainstTheModel(WithRows):
    def check(self, capacity, stale_after=None, policies=None, **members):
        """`capacity` is a number of entries, or bytes such as '9B'."""
        rows, in_bytes = self.rows, isinstance(capacity, str)
        for policy in policies or (model.BYTE_POLICIES if in_bytes else model.POLICIES):
            arguments = SOURCE, capacity, json.dumps({"policy": policy, **members})
            cache = model.Cache(rows, int(str(capacity).rstrip("B")), in_bytes, policy,
                                stale_after=stale_after, **members)
            events = cache.run()
            expected = [(row.key, e.hit, e.cause, len(e.evicted), (e.evicted or [None])[0])
                        for row, e in zip(rows, events) if is_read(row)]
            found = self.db.rows("""SELECT key, hit, cause, evictions, evicted
                                    FROM lru_events({}, {}, {}, {})""", *arguments, stale_after)
            for n, pair in enumerate(zip(found, expected, strict=True), 1):
                self.assertEqual(*pair, f"read {n} of {arguments}")

            begin = after_reads(rows, 50)
            *counts, rate = self.db.row(
                f"SELECT {TOTALS} FROM lru_replay({{}}, {{}}, {{}}, 50, {{}})",
                *arguments, stale_after)
            *expected_counts, expected_rate = totals(rows[begin:], events[begin:])
            self.assertEqual(counts, expected_counts, arguments)
            self.assertAlmostEqual(rate, expected_rate)
            self.assertCountEqual(self.db.column("SELECT key FROM lru_contents({}, {}, {})",
                                                 *arguments), cache.residents())

    def test_entries(self):
        rng = random.Random(1)
        for capacity in 0, 1, 2, 3, 4, 10, 21, 45, 110:
            self.load(mixed_rows(rng, LENGTH, ttls=capacity % 2 == 1))
            self.check(capacity)

    def test_bytes(self):
        rng = random.Random(2)
        for capacity in 0, 1, 2, 3, 9, 40, 101, 900, 5001:
            self.load(mixed_rows(rng, LENGTH, ttls=capacity % 2 == 1))
            self.check(f"{capacity}B")

    def test_each_member(self):
        rng = random.Random(3)
        for members in [{"ttl": 12.5}, {"ttl": 0}, {"min_uses": 3}, {"doorkeeper": 40},
                        {"max_object": 10}, {"writes": "invalidate"},
                        {"expiry": "lazy"}, {"ttl": 12.5, "expiry": "lazy"},
                        {"ttl": 30, "min_uses": 2, "doorkeeper": 300, "max_object": 95}]:
            self.load(mixed_rows(rng, LENGTH // 2))
            self.check(12, **members)
            self.check("300B", **members)

    def test_the_ttl_argument_is_short_for_lazy_expiry(self):
        self.load(mixed_rows(random.Random(9), LENGTH, ttls=False))
        query = f"SELECT policy, {TOTALS} FROM lru_replay({{}}, '300B', {{}}, 0, {{}})"
        for policy in "lru", "s3fifo", "optimal":
            cache = json.dumps({"policy": policy, "ttl": "0.25m", "expiry": "lazy"})
            name, *totals = self.db.row(query, SOURCE, cache, None)
            self.assertEqual(name, f"{policy} ttl=15 expiry=lazy")
            self.assertEqual(list(self.db.row(query, SOURCE, policy, "15000ms")), [policy, *totals])

    def test_admission_of_bare_gets(self):
        self.load(mixed_rows(random.Random(4), LENGTH, ops="get", ttls=False))
        self.check(12, min_uses=2)
        self.check(12, max_object=30)

    def test_times_that_go_backwards(self):
        self.load(mixed_rows(random.Random(5), LENGTH, jitter=9))
        self.check(15)
        self.check("400B", ttl=7)

    def test_stale_in_place_beside_writes_and_expiry(self):
        self.load(mixed_rows(random.Random(6), LENGTH))
        self.check(30, stale_after=6)

    def test_a_large_gdsf_cache_keeps_only_its_lowest_in_a_heap(self):
        rng = random.Random(9)
        self.load([row._replace(key=f"k{rng.randrange(1500)}")
                   for row in mixed_rows(rng, 2500, ttls=False)])
        self.check(500, policies=["gdsf"])
        self.check("9000B", policies=["gdsf"], ttl=400)

    def test_many_deletes_from_the_middle_of_a_queue(self):
        self.load(mixed_rows(random.Random(7), LENGTH, ops="get set delete", ttls=False)[:60]
                  + [Row(f"k{n // 2 % 3}", 1, 999, "delete" if n % 2 else "get", None, 1)
                     for n in range(400)] + mixed_rows(random.Random(8), 200, ttls=False))
        self.check(8)


class Properties(WithRows):
    def test_with_room_for_everything_all_policies_agree(self):
        self.load(mixed_rows(random.Random(1), 5000))
        rows = self.replays(f"policy, unit, {TOTALS}", ["100%", "1GB"])
        counts = [row[2:] for row in rows if row[:2] != ("optimal", "bytes")]
        self.assertEqual(counts, [counts[0]] * (2 * len(model.POLICIES) - 1))
        self.assertTrue(counts[0][1] > 0 == counts[0][2])

    def test_with_every_size_1_bytes_equal_entries(self):
        self.load(mixed_rows(random.Random(2), 5000, sizes=[1]))
        capacities, caches = [0, 1, 2, 3, 7, 50, 120, 300], json.dumps(model.BYTE_POLICIES)
        self.assertEqual(self.replays(f"policy, {TOTALS}", [f"{c}B" for c in capacities], caches),
                         self.replays(f"policy, {TOTALS}", capacities, caches))

    def assertBounded(self, capacities, caches="all", warmup=0):
        rows = self.replays("policy, requested, hits", capacities, caches, warmup)
        bound = {capacity: hits for policy, capacity, hits in rows if policy.startswith("optimal")}
        self.assertEqual(len(rows), len(model.POLICIES) * len(capacities))
        for policy, capacity, hits in rows:
            self.assertLessEqual(hits, bound[capacity], (policy, capacity))

    def test_no_policy_passes_the_bound(self):
        rng = random.Random(3)
        in_bytes = ["0B", "1B", "9B", "100B", "900B", "9kB"]
        for length in [rng.randrange(2, 60) for _ in range(40)] + [4000]:
            self.load(mixed_rows(rng, length, ops="get", ttls=False))
            self.assertBounded([1, 2, 5, 40, *in_bytes])
            self.load(mixed_rows(rng, length, ttls=False))
            self.assertBounded([1, 2, 5, 40, *in_bytes])
            self.load(mixed_rows(rng, length, jitter=3))
            self.assertBounded(in_bytes, warmup=length // 3)
            self.assertBounded(in_bytes, json.dumps(
                [{"policy": policy, "ttl": 5, "max_object": 30, "writes": "invalidate"}
                 for policy in model.POLICIES]))

    def test_the_bound_knows_that_a_stale_entry_keeps_its_size(self):
        self.load([Row("a", 1, 0), Row("a", 800, 10), Row("a", 800, 11), Row("a", 800, 30)])
        self.assertEqual(self.db.column(
            """SELECT hits FROM lru_replay('t', '9B', '["lru", "optimal"]', 0, 5)"""), [1, 1])

    def test_the_bound_is_pfoo_l(self):
        rng = random.Random(4)
        keys = mixed_keys(rng, 5000)
        size_of = {key: rng.choice([1, 7, 7, 64, 1000, 2**33 + 1]) for key in keys}
        sizes = [size_of[key] for key in keys]
        self.load([Row(key, size) for key, size in zip(keys, sizes)])
        capacities = [0, 1, 7, 50, 999, 1000, 20000, 2**34, 2**38]
        self.assertEqual(
            self.replays("hits, bytes, is_exact, evictions, missed_bytes, hit_rate_error",
                         [f"{c}B" for c in capacities], "optimal"),
            [(model.pfoo_l(keys, sizes, c), sum(sizes), 0, None, None, None) for c in capacities])

    def test_an_ample_doorkeeper_is_min_uses_2(self):
        self.load(mixed_rows(random.Random(5), 3000))
        second, door, plain = self.replays(
            TOTALS, [40], '[{"min_uses": 2}, {"doorkeeper": "1MB"}, "lru"]')
        self.assertTrue(second == door != plain)

    def test_the_curve_follows_sets_and_passes(self):
        self.load(mixed_rows(random.Random(6), 3000, ops="get get get set pass", ttls=False))
        capacities = [0, 1, 2, 9, 70, 250, 9999]
        for warmup in 0, 700:
            self.assertEqual(self.db.rows("SELECT * FROM lru_curve({}, {}, {})", SOURCE,
                                          json.dumps(capacities), warmup),
                             self.replays("capacity, hits, misses, hit_rate", capacities, "lru",
                                          warmup))


class ByHand(WithRows):
    def test_each_cause(self):
        self.load([Row(key, size, time, op, ttl) for time, (op, key, size, ttl) in enumerate([
            ("get", "a", 4, None), ("get", "a", 4, None), ("pass", "a", 4, None),
            ("delete", "a", 4, None), ("get", "a", 4, None), ("set", "b", 9, 2),
            ("get", "b", 9, 2), ("get", "b", 9, 2), ("get", "a", 4, None),
            ("get", "c", 11, None), ("get", "c", 11, None)])])
        self.assertEqual(self.db.rows("SELECT n, cause FROM lru_events({}, '10B')", SOURCE), list(
            enumerate(["first", None, "pass", "deleted", None, "expired", "evicted", "first",
                       "refused"], 1)))

    def test_upto_and_warmup_count_reads(self):
        self.load([Row(key, 1, 0, op) for op, key in [
            ("set", "a"), ("get", "b"), ("set", "c"), ("get", "a"), ("delete", "b")]])
        for upto, keys in (0, ""), (1, "ab"), (2, "bca"), (None, "ca"):
            self.assertEqual(self.db.column("SELECT key FROM lru_contents({}, 9, 'lru', {})",
                                            SOURCE, upto), list(keys))
        self.assertEqual(self.replays("accesses, hits, bytes_written", [9], "lru", 1), [(1, 1, 1)])

    def test_optimal_is_not_called_exact_where_it_can_be_beaten(self):
        self.load([Row("a", 1, 0)])
        caches = [{"policy": "optimal", **members} for members in
                  ({}, {"writes": "invalidate"}, {"ttl": 9}, {"min_uses": 2})] + [{"ttl": 9}]
        self.assertEqual(self.replays("is_exact, hit_rate_error", [1], json.dumps(caches)),
                         [(1, 0), (1, 0), (0, None), (0, None), (1, 0)])

    def test_what_a_function_cannot_honour_names_the_call_that_can(self):
        self.load([Row("a", 1, 0, "get"), Row("a", 1, 0, "delete")])
        self.assertFails(f"SELECT * FROM lru_curve('{SOURCE}')", "has deletes", "use lru_replay")
        for sources in f"'t', '{SOURCE}'", f"'{SOURCE}', 't'":
            self.assertFails(f"SELECT * FROM pipeline_sim({sources}, 9, 1, 1)",
                             "_source has sets or deletes", "use lru_replay")
        for call in "lru_events('t', ", "lru_contents('t', ", "pipeline_sim('t', 't', 9, 1, ":
            self.assertFails(f"SELECT * FROM {call} '1MB', 'optimal')", "bound", "use lru_replay")
        self.load([Row("a", 1, 0, "get", 5)])
        self.assertFails(f"SELECT * FROM lru_curve('{SOURCE}')", "has TTLs", "use lru_replay")
        self.assertFails("""SELECT * FROM lru_replay('{"from": "t", "time": null}', 1)""",
                         "TTLs but no times")

    def test_the_pipeline_follows_passes_and_ttls(self):
        self.load([Row("a", 1, 0, "get", 5), Row("x", 1, 1, "pass"), Row("a", 1, 2, "pass"),
                   Row("a", 1, 4, "get", 5), Row("a", 1, 5, "get", 5)])
        self.assertEqual(self.db.row("SELECT * FROM pipeline_sim('VALUES (''a'')', {}, 999, 7, 9)",
                                     SOURCE), (5, 4, 3, 1, 0))


if __name__ == "__main__":
    main()
