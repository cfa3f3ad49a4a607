"""hll_bounds and hll_compare hold the truth as often as they claim, and are no wider for it."""

import math
import random
import statistics

import models.hll as model
from harness.shell import SANITIZED, literal, main
from harness.hll import HllTest, series

TRIALS = 60 if SANITIZED else 400


def trial(first, count, shape):
    """SQL for a sketch of `count` keys, from a range that is the trial's own."""
    return series(f"t.value * 1000000 + {first}", f"t.value * 1000000 + {first + count - 1}", shape)


class IntervalTest(HllTest):
    def assertCalibrated(self, query, truth, confidence=0.95):
        """The query gives an estimate, a low and a high for each trial `t`."""
        rows = self.db.rows(query.format(trials=f"generate_series(1, {TRIALS}) AS t"))
        self.assertEqual(len(rows), TRIALS)
        self.assertTrue(all(0 <= low <= estimate <= high for estimate, low, high in rows))
        covered = statistics.mean(low <= truth <= high for _, low, high in rows)
        noise = math.sqrt(confidence * (1 - confidence) / TRIALS)
        self.assertGreater(covered, confidence - 3 * noise)
        z = statistics.NormalDist().inv_cdf((1 + confidence) / 2)
        error = math.sqrt(statistics.mean((estimate - truth) ** 2 for estimate, _, _ in rows))
        width = statistics.mean(high - low for _, low, high in rows)
        self.assertLessEqual(width, 1.3 * 2 * z * error + 1)  # the ends are whole numbers


class Bounds(IntervalTest):
    def test_coverage_and_width(self):
        for precision, keys, confidence in [(4, 5, 0.95), (4, 1000, 0.95), (4, 1000, 0.5),
                                            (8, 50, 0.95), (8, 700, 0.99), (8, 5000, 0.8),
                                            (11, 400, 0.95), (14, 2800, 0.99), (14, 3000, 0.95)]:
            with self.subTest(precision=precision, keys=keys):
                self.assertCalibrated(
                    f"""SELECT estimate, low, high
                        FROM {{trials}}, hll_bounds({trial(0, keys, str(precision))}, {confidence})
                     """, keys, confidence)

    def test_a_small_sketch_known_only_by_its_registers(self):
        sketch = f"""hll_import(hll_export({trial(0, 300, "14, 'redis'")}))"""
        self.assertCalibrated(f"SELECT estimate, low, high FROM {{trials}}, hll_bounds({sketch})",
                              300)

    def test_a_large_count_is_within_the_textbook_error(self):
        sketch = model.stored_registers(model.random_registers(random.Random(1), 10**12, 14))
        estimate, low, high = self.db.row("SELECT * FROM hll_bounds({})", sketch)
        self.assertEqual(estimate, self.count(sketch))
        for distance in estimate - low, high - estimate:
            self.assertAlmostEqual(distance / estimate, 1.96 * 1.04 / 128, delta=0.0002)

    def test_exact_empty_saturated_and_null(self):
        saturated = literal(model.stored_registers([61] * 16))
        for sketch, row in [(series(1, 100), (100,) * 3), (series(1, 0), (0,) * 3),
                            ("hll_empty(), NULL", (0,) * 3), ("NULL", (None,) * 3),
                            (saturated, (2**63 - 1,) * 3)]:
            self.assertEqual(self.db.row(f"SELECT * FROM hll_bounds({sketch})"), row)

    def test_bad_arguments(self):
        for confidence in 0, 1, 95:
            for call in "hll_bounds(hll_empty(), {})", "hll_compare(NULL, NULL, {})":
                self.assertFails("SELECT * FROM " + call.format(confidence),
                                 "confidence must be above 0 and below 1", f"not {confidence}")
        self.assertFails("SELECT * FROM hll_bounds(x'00')", "not a HyperLogLog sketch")
        self.assertFails("SELECT * FROM hll_compare(hll_empty(), 'b')", "sketch_b must be a BLOB")
        self.assertFails("SELECT * FROM hll_compare(hll_empty(), hll_empty(14, 'redis'))",
                         "cannot be combined")


class Compare(IntervalTest):
    def test_coverage_and_width(self):
        for precisions, a, b, shared in [((4, 4), 500, 500, 250), ((8, 8), 2000, 2000, 400),
                                         ((8, 8), 1000, 1000, 990), ((10, 10), 2000, 2000, 100),
                                         ((14, 8), 40, 2000, 20), ((10, 10), 200, 10, 5),
                                         ((14, 14), 1000, 1000, 100)]:
            with self.subTest(precisions=precisions, a=a, b=b, shared=shared):
                self.assertCalibrated(
                    f"""SELECT shared, shared_low, shared_high FROM {{trials}}, hll_compare(
                        {trial(0, a, str(precisions[0]))},
                        {trial(a - shared, b, str(precisions[1]))})""", shared)

    def test_a_tiny_set_against_a_huge_one_could_be_anything(self):
        huge = model.stored_registers(model.random_registers(random.Random(1), 10**9, 14))
        self.assertEqual(self.db.row(
            f"SELECT shared_low, shared_high FROM hll_compare({series(1, 10)}, {literal(huge)})"),
            (0, 10))

    def test_sparse_sketches_give_the_true_parts(self):
        row = self.db.row(f"SELECT * FROM hll_compare({series(1, 300)}, {series(201, 400)})")
        self.assertEqual(row, (200, 100, 100, 100, 100, 0.25))

    def test_any_registers_agree_with_the_counts_and_the_intersection(self):
        rng = random.Random(2)
        choices = [lambda: model.random_registers(rng, 10 ** rng.uniform(0, 19), 5),
                   lambda: [rng.randrange(61) for _ in range(32)],
                   lambda: [rng.randrange(1, 56)] * 32]
        for _ in range(TRIALS // 2):
            a, b = (model.stored_registers(rng.choice(choices)()) for _ in "ab")
            only_a, only_b, shared, low, high, jaccard, a_count, b_count, alone = self.db.row(
                """SELECT *, hll_count({0}), hll_count({1}), hll_intersection({0}, {1})
                   FROM hll_compare({0}, {1})""", a, b)
            self.assertTrue(0 <= low <= shared == alone <= high, (a, b))
            if 0 < max(a_count, b_count) < 2**52:
                self.assertEqual((only_a + shared, only_b + shared), (a_count, b_count))
                self.assertAlmostEqual(jaccard, shared / (only_a + only_b + shared))

    def test_null_and_empty_sketches(self):
        for arguments, row in [("hll_empty(), NULL", (None,) * 6),
                               (f"hll_empty(), {series(1, 0)}", (0, 0, 0, 0, 0, None)),
                               (f"{series(1, 5)}, hll_empty(4)", (5, 0, 0, 0, 0, 0))]:
            self.assertEqual(self.db.row(f"SELECT * FROM hll_compare({arguments})"), row)


if __name__ == "__main__":
    main()
