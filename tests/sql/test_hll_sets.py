"""Unions, rolling unions and intersections."""

import math
import random

import models.hll as model
from harness.shell import literal, main
from harness.hll import HllTest, series


class Union(HllTest):
    def unite(self, sketches):
        self.db.table("t", sketches, "sketch")
        return self.db.value("SELECT hll_union(sketch) FROM t")

    def test_bytes_depend_only_on_the_set_and_the_lowest_precision(self):
        rng = random.Random(1)
        for trial in range(150):
            lowest = rng.choice([4, 5, 6, 7, 8, 9, 10, 11, 12, 14])
            limit = model.entry_limit(lowest + rng.choice([0, 0, 1]))
            keys = rng.sample(range(10**9), rng.choice([limit // 2, limit, limit + 1, 3 * limit]))
            parts = [[] for _ in range(rng.randint(1, 5))]
            for key in keys + rng.sample(keys, len(keys) // 2):
                rng.choice(parts).append(key)
            precisions = [lowest] + [rng.choice([lowest, lowest + 1, 18]) for _ in parts[1:]]
            sketches = [*map(self.build, parts, precisions), None, model.SHAPELESS]
            rng.shuffle(sketches)
            pairwise = [*map(literal, sketches)]
            while len(pairwise) > 1:
                pairwise.insert(rng.randrange(len(pairwise) - 1),
                                f"hll_union({pairwise.pop()}, {pairwise.pop()})")
            with self.subTest(trial=trial):
                expected = model.stored(keys, lowest)
                self.assertEqual(self.unite(sketches), expected)
                self.assertEqual(self.db.value(f"SELECT {pairwise[0]}"), expected)

    def test_a_folded_sketch_equals_one_built_at_that_precision(self):
        for size in 1, 30, 2891, 2892, 70000:
            self.db.text(f"""DROP TABLE IF EXISTS t; CREATE TABLE t AS
                SELECT p.value AS p, hll_build(k.value, p.value) AS sketch
                FROM generate_series(4, 18) AS p CROSS JOIN generate_series(1, {size}) AS k
                GROUP BY 1""")
            self.assertEqual(self.db.row("""
                SELECT count(*), sum(hll_union(high.sketch, hll_empty(low.p)) = low.sketch)
                FROM t AS high JOIN t AS low ON low.p <= high.p"""), (120, 120))

    def test_hashes_with_long_runs_of_zeros_fold_exactly(self):
        rng = random.Random(2)
        for zeros in range(4, 65):
            hashes = [(1 << zeros) % 2**64 + rng.randrange(16) for _ in range(3)]
            for sketch in (model.stored_hashes(hashes, 18),
                           model.stored_registers(model.registers(hashes, 10))):
                folded = self.db.value("SELECT hll_union({}, hll_empty(7))", sketch)
                self.assertEqual(self.registers(folded), model.registers(hashes, 7))

    def test_a_union_of_nothing_is_shapeless(self):
        for sketches in [], [None], [model.SHAPELESS, None]:
            self.assertEqual(self.unite(sketches), model.SHAPELESS)

    def test_the_aggregate_holds_one_sketch(self):
        self.db.text("SELECT lrubloom_config('memory', 250000)")
        self.assertEqual(self.db.value("""SELECT hll_union(hll_add(NULL, value))
                                          FROM generate_series(1, 50000)"""),
                         model.stored(range(1, 50001)))

    def test_mixed_hashes_are_refused(self):
        rows = "(VALUES (hll_empty()), (hll_empty(14, 'redis')))"
        for call in (f"hll_union(column1) FROM {rows}", f"hll_rolling(column1) OVER () FROM {rows}",
                     "hll_union(hll_empty(), hll_empty(14, 'redis'))",
                     "hll_intersection(hll_empty(), hll_empty(14, 'redis'))"):
            self.assertFails(f"SELECT {call}", call.split("(")[0] + ": ", "'xxh3'", "'redis'",
                             "with the same hash")


class Rolling(HllTest):
    def test_each_frame_equals_the_union_of_its_rows(self):
        rng = random.Random(3)
        sketches = [rng.choice([None, model.SHAPELESS]) if rng.random() < 0.2 else
                    model.stored(rng.sample(range(5000), rng.choice([0, 1, 3, 3, 60])),
                                 rng.choice([7] + [8] * 30 + [9] * 10)) for _ in range(300)]
        self.db.table("t", [(n, n // 7 * 2, n % 2, sketch) for n, sketch in enumerate(sketches)],
                      "n, day, half, sketch")
        for window, frame in {
            "ORDER BY n ROWS CURRENT ROW": "u.n = t.n",
            "ORDER BY n ROWS 6 PRECEDING": "u.n BETWEEN t.n - 6 AND t.n",
            "ORDER BY n ROWS 110 PRECEDING": "u.n BETWEEN t.n - 110 AND t.n",
            "ORDER BY n": "u.n <= t.n",
            "ORDER BY n ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING": "u.n >= t.n",
            "ORDER BY n ROWS BETWEEN 2 FOLLOWING AND 5 FOLLOWING": "u.n - t.n BETWEEN 2 AND 5",
            "ORDER BY n ROWS BETWEEN 5 PRECEDING AND 2 PRECEDING": "t.n - u.n BETWEEN 2 AND 5",
            "ORDER BY n ROWS 3 PRECEDING EXCLUDE CURRENT ROW": "t.n - u.n BETWEEN 1 AND 3",
            "ORDER BY day RANGE 25 PRECEDING": "t.day - u.day BETWEEN 0 AND 25",
            "ORDER BY day GROUPS 1 PRECEDING": "t.day - u.day BETWEEN 0 AND 2",
            "PARTITION BY half ORDER BY n ROWS 2 PRECEDING": "t.n - u.n IN (0, 2, 4)",
        }.items():
            with self.subTest(window=window):
                self.assertEqual(
                    self.db.column(f"SELECT hll_rolling(sketch) OVER ({window}) FROM t ORDER BY n"),
                    self.db.column(f"""SELECT (SELECT hll_union(u.sketch) FROM t AS u WHERE {frame})
                                       FROM t ORDER BY n"""))

    def test_a_wide_frame_does_not_keep_a_union_for_every_row(self):
        self.db.text("SELECT lrubloom_config('memory', 2000000)")
        sketches = self.db.column("""
            SELECT sketch FROM (
                SELECT value, hll_rolling(hll_add(hll_empty(11), value))
                              OVER (ORDER BY value ROWS 4999 PRECEDING) AS sketch
                FROM generate_series(1, 12000))
            WHERE value IN (5001, 7777, 12000)""")
        self.assertEqual(sketches, [model.stored(range(last - 4999, last + 1), 11)
                                    for last in (5001, 7777, 12000)])

    def test_a_row_that_is_no_sketch_is_refused(self):
        self.assertFails("SELECT hll_rolling(x'00') OVER ()", "hll_rolling: ", "not a HyperLogLog")


class Intersection(HllTest):
    def shared(self, a, b):
        forward, backward = self.db.row("SELECT hll_intersection({0}, {1}), "
                                        "hll_intersection({1}, {0})", a, b)
        self.assertEqual(forward, backward)
        return forward

    def made_up_pair(self, rng, precision, *sizes):
        only_a, only_b, shared = (model.random_registers(rng, size, precision) for size in sizes)
        return [*map(max, only_a, shared)], [*map(max, only_b, shared)]

    def test_sparse_sketches_give_the_true_number(self):
        for shared in 0, 1, 500, 1000:
            self.assertEqual(self.shared(self.build(range(1000)),
                                         self.build(range(1000 - shared, 2500), 16)), shared)

    def test_dense_sketches_give_the_likeliest_share_of_the_smaller(self):
        rng = random.Random(4)
        for sizes in ((1e4, 1e4, 1e4), (1e5, 1e5, 1), (200, 300, 1e5), (300, 5e4, 700),
                      (1, 9e3, 2e3), (300, 400, 100), (1e5, 3e5, 5e3)):
            for scale in 1, 3e13:
                a, b = self.made_up_pair(rng, 10, *(size * scale for size in sizes))
                a, b = sorted([a, b], key=model.best)
                only_a, _, shared = model.likeliest_parts(a, b)
                with self.subTest(sizes=sizes, scale=scale):
                    self.assertAlmostEqual(self.shared(*map(model.stored_registers, (a, b))),
                                           model.best(a) * shared / (shared + only_a),
                                           delta=0.6 + model.best(a) * 1e-4)

    def test_a_small_overlap_of_large_sets_beats_inclusion_exclusion(self):
        estimates = [self.db.value(f"""SELECT hll_intersection({series(start + 1, start + 100000)},
                                       {series(start + 99001, start + 199000)})""")
                     for start in range(0, 40 * 10**6, 10**6)]
        self.assertLess(math.dist(estimates, [1000] * 40) / 40**0.5, 600)

    def test_a_sketch_shares_all_its_keys_with_itself_and_with_a_superset(self):
        for size in 5, 3000, 100000:
            sketch = self.build(range(size))
            self.assertEqual(self.shared(sketch, sketch), self.count(sketch))
            self.assertEqual(self.shared(sketch, self.build(range(size + 5000), 15)),
                             self.count(sketch))

    def test_any_registers_give_an_answer_within_both_counts(self):
        rng = random.Random(5)
        kinds = [[0], [1], [61], [0, 61], [60, 61], [0, 0, 0, 1], range(62), range(5, 9)]
        for _ in range(400):
            a, b = (model.stored_registers(rng.choices(rng.choice(kinds), k=16)) for _ in "ab")
            shared, most = self.db.row("""SELECT hll_intersection({0}, {1}),
                                                 min(hll_count({0}), hll_count({1}))""", a, b)
            self.assertTrue(0 <= shared <= most, (a, b, shared))

    def test_null_and_empty_sketches(self):
        sketch = self.build(range(5000))
        others = None, model.SHAPELESS, model.stored([])
        self.assertEqual([self.shared(sketch, other) for other in others], [None, 0, 0])


if __name__ == "__main__":
    main()
