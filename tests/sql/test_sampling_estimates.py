"""Estimates from samples: against a plain model, and against exact replays."""

import json
import random

from harness.files import ROW, DescriptionTest
from harness.shell import literal, main
from models.policies import Row
from models.sampling import estimated_misses, keeps

ABSENT_KEY = next(key for n in range(99) if not keeps(key := f"hot{n}", 0.25))


class EstimateTest(DescriptionTest):
    def replays(self, columns, capacities, caches="lru", warmup=0, **members):
        return self.db.rows(f"""SELECT {columns} FROM lru_replay({self.source('t', **members)},
            {literal(json.dumps(capacities))}, {literal(json.dumps([caches]))}, {warmup})""")

    def assertCovered(self, capacity, cache="lru", within=1, warmup=0):
        """The exact hit rate is in a quarter sample's interval, whose half-width is returned."""
        [(exact,)] = self.replays("hit_rate", [capacity], cache, warmup)
        [(estimate, error)] = self.replays("hit_rate, hit_rate_error", [capacity], cache, warmup,
                                           sample=0.25)
        self.assertLessEqual(abs(estimate - exact), error, cache)
        self.assertLess(error, within, cache)
        return error

    def zipf(self, columns="", accesses=60000):
        self.db.text(f"""CREATE TABLE t AS SELECT key, 100 + key % 900 AS size, n / 100.0 AS time
                         {columns} FROM trace_zipf({accesses}, 30000, 0.7)""")


class Model(EstimateTest):
    def test_misses_are_the_weighted_misses_of_a_scaled_cache(self):
        generator = random.Random(1)
        for skew in 1, 5:
            keys = [int(900 * generator.random()**skew) for _ in range(4000)]
            ops = generator.choices(["get", "set", "pass"], [8, 1, 1], k=len(keys))
            rows = [Row(str(key), 1 + key % 50, n, op)
                    for n, (key, op) in enumerate(zip(keys, ops))]
            self.db.table("t", rows, ROW)
            for cache in [{"policy": "lru"}, {"policy": "arc"}, {"policy": "s3fifo", "ttl": 900},
                          {"policy": "sieve", "min_uses": 2}]:
                found = self.replays("misses", [200, "5000B"], cache, sample=0.3)
                for (misses,), capacity in zip(found, [200, 5000]):
                    self.assertAlmostEqual(misses, estimated_misses(
                        rows, 0.3, capacity, in_bytes=capacity == 5000, **cache), delta=0.501)

    def test_the_curve_gives_what_replays_do(self):
        self.zipf(", CASE n % 20 WHEN 0 THEN 'set' WHEN 1 THEN 'pass' ELSE 'get' END AS op")
        capacities, columns = [0, 3, 500, "10%", 10**6], "capacity, hits, misses, hit_rate_error"
        source = self.source("t", sample=0.25)
        curve = self.db.rows(f"""SELECT {columns}
            FROM lru_curve({source}, {literal(json.dumps(capacities))}, 7000)""")
        replays = self.replays(columns, capacities, "lru", 7000, sample=0.25)
        for point, replay in zip(curve, replays):
            self.assertEqual(point[:3], replay[:3])
            self.assertAlmostEqual(point[3], replay[3], delta=0.0005)
        self.assertEqual(len(curve), 5)
        rises = self.db.rows(f"SELECT capacity, hits FROM lru_curve({source})")
        self.assertAlmostEqual(rises[0][0], 20 / 0.25, delta=3)
        self.assertEqual(sorted(set(rises)), rises)
        self.assertEqual([rises[99]],
                         self.replays("capacity, hits", [rises[99][0]], sample=0.25))

    def test_exact_answers_have_no_error_and_select_star_keeps_its_columns(self):
        self.db.table("t", "abca")
        self.assertEqual(self.db.row("SELECT *, is_exact, hit_rate_error FROM lru_curve('t', 3)"),
                         (3, 1, 3, 0.25, 1, 0))

    def test_the_curve_refuses_what_it_cannot_follow_or_know(self):
        self.db.table("t", [(n, "get") for n in range(40)], "key, op")
        curve = f"SELECT * FROM lru_curve({self.source('t', sample=0.25)})"
        self.assertFails(curve, "too few for a curve")
        self.assertFails(f"INSERT INTO t VALUES ('{ABSENT_KEY}', 'delete'); {curve}", "has deletes")


class Intervals(EstimateTest):
    def test_most_seeds_cover_the_truth(self):
        self.zipf(accesses=30000)
        capacities = [1000, 8000]
        exact = self.replays("hit_rate", capacities, "all")
        found = [(abs(estimate - truth), error) for seed in range(10)
                 for (truth,), (estimate, error) in zip(exact, self.replays(
                     "hit_rate, hit_rate_error", capacities, "all", sample=0.2, seed=seed))]
        self.assertGreaterEqual(sum(miss <= error for miss, error in found), 0.9 * 260)
        self.assertLess(sum(miss for miss, _ in found) / 260, 0.015)
        self.assertLess(sum(error for _, error in found) / 260, 0.06)

    def test_servers_and_other_caches_in_bytes(self):
        self.zipf(", iif(n % 30, 'get', 'set') AS op")
        for cache in [{"server": "redis"}, {"server": "valkey"}, "optimal", {"doorkeeper": 4000},
                      {"server": "nginx", "valid": 99, "keys_zone": "256k"}, {"max_object": 500}]:
            self.assertCovered("2MB", cache, within=0.06)
        self.assertCovered("12MiB", {"server": "memcached"}, within=0.04)

    def test_a_server_reports_its_real_memory(self):
        self.zipf()
        for cache in [{"server": "redis"}, {"server": "memcached"},
                      {"server": "nginx", "valid": 999}]:
            [(exact,)], [(sampled,)] = (self.replays("peak_bytes", ["1GB"], cache, sample=rate)
                                        for rate in (1, 0.25))
            self.assertAlmostEqual(sampled / exact, 1, delta=0.08)

    def test_a_warm_up_counts_the_reads_of_the_whole_source_in_order_of_time(self):
        # The first half in time is read last, and is nearly all a key that the sample lacks.
        self.db.text(f"""CREATE TABLE t AS
            SELECT iif(value < 20000, value % 5000, iif(value % 20, '{ABSENT_KEY}', value)) AS key,
                   (value + 20000) % 40000 AS time FROM generate_series(0, 39999)""")
        self.assertEqual(self.replays("accesses", [9000], "lru", 30000, sample=0.25), [(10000,)])
        self.assertCovered(9000, warmup=20000, within=0.05)
        self.assertCovered(9000, warmup=30000, within=0.05)
        self.assertEqual(self.replays("accesses, hits", [9], "lru", 10**6, sample=0.25), [(0, 0)])

    def test_too_few_objects_are_never_a_confident_number(self):
        self.zipf()
        for capacity in 1, 40, "9kB":
            self.assertGreaterEqual(self.assertCovered(capacity, within=1.01), 0.5)
        self.assertEqual(self.replays("hits", ["1B"], "all", sample=0.002)[:12], [(0,)] * 12)
        self.assertEqual(self.replays("hits, hit_rate_error", [0, "0B"], sample=0.25), [(0, 0)] * 2)

    def test_a_capacity_at_a_cliff_has_a_wide_interval(self):
        self.db.text("CREATE TABLE t AS SELECT value % 4000 AS key FROM generate_series(1, 40000)")
        for capacity in 3990, 4010:
            self.assertGreater(self.assertCovered(capacity), 0.5)
        self.assertCovered(5000, within=0.03)

    def test_a_hot_key_outside_the_sample_that_keeps_missing(self):
        hot = f"iif(n % 4, key, '{ABSENT_KEY}') AS key, n / 100.0 AS time"
        for columns, cache, within in [
                ("9 AS size, iif(n % 4, 'get', 'pass') AS op", "lru", 0.03),
                ("9 AS size, iif(n % 8, 'get', 'delete') AS op", "lru", 1),
                ("9 AS size, iif(n % 8, 'get', 'set') AS op", {"writes": "invalidate"}, 1),
                ("9 AS size, iif(n % 4, NULL, 0.05) AS ttl", "lru", 1),
                ("iif(n % 4, 9, 2000) AS size", {"max_object": 1000}, 1),
                ("iif(n % 4, 9, 49000) AS size", "lru", 1),
                ("iif(n % 4, 9, 99000) AS size", "lru", 1)]:
            with self.subTest(columns):
                self.db.text(f"""DROP TABLE IF EXISTS t; CREATE TABLE t AS
                                 SELECT {hot}, {columns} FROM trace_zipf(30000, 9000, 0.3)""")
                self.assertCovered("50kB", cache, within)

    def test_bytes_are_of_the_whole_source(self):
        self.zipf(", 2 AS cost")
        columns = "bytes, missed_bytes, bytes_written, missed_cost, evictions"
        [exact], [sampled] = (self.replays(columns, ["2MB"], sample=rate) for rate in (1, 0.25))
        self.assertEqual(sampled[0], self.db.value("SELECT sum(size) FROM t"))
        for estimate, truth in zip(sampled, exact):
            self.assertAlmostEqual(estimate / truth, 1, delta=0.05)


if __name__ == "__main__":
    main()
