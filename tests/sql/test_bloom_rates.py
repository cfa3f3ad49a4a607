"""A filter that sizes itself keeps its promise, and bloom_info tells the truth."""

import json
import math
import random
import statistics

import models.bloom as model
from harness.shell import SqlTest, main

RATES = [0.1, 0.09, 0.04, 0.01, 1e-3, 1e-4, 1e-5, 1e-6]


class RateTest(SqlTest):
    def info(self, build, n):
        return json.loads(self.db.value(
            f"SELECT bloom_info({build}) FROM generate_series(1, {n})"))

    def probe(self, build, n, sets, probes):
        """The share of strangers that pass `sets` filters of n keys, and their mean fpr."""
        self.db.text(f"""
            DROP TABLE IF EXISTS filters;
            CREATE TABLE filters AS SELECT {build} AS filter
            FROM generate_series(0, {n * sets - 1}) GROUP BY value / {n}""")
        return self.db.row(f"""
            SELECT avg(bloom_contains(filter, -1 - filters.rowid * {probes} - value)),
                   (SELECT avg(bloom_info(filter) ->> 'fpr') FROM filters)
            FROM filters CROSS JOIN generate_series(1, {probes})""")


class SelfSizing(RateTest):
    def test_the_exact_mean_rate_meets_p_with_hardly_a_byte_to_spare(self):
        for n in [*range(1, 13), 30, 100, 999, 1000, 12_345, 200_000]:
            for p in [0.99, 0.5, *RATES, 1e-9]:
                with self.subTest(n=n, p=p):
                    info = self.info(f"bloom_build(value, {p})", n)
                    m, k = info["m"], info["k"]
                    self.assertEqual(info["scheme"], "xxh3")
                    self.assertLessEqual(model.mean_rate(n, m, k), p)
                    if n >= 1000 and p in RATES:
                        self.assertLessEqual(m, 1.02 * model.sizing(n, p)["m"])
                    if p in RATES and m > 24:
                        for other_k in range(max(1, k - 3), k + 4):
                            self.assertGreater(model.mean_rate(n, m - 24, other_k), p)

    def test_the_textbook_shape_would_not(self):
        sizing = model.sizing(1, 0.01)
        self.assertGreater(model.mean_rate(1, sizing["m"], sizing["k"]), 0.015)

    def test_probes_pass_at_the_exact_mean_rate(self):
        for n, p in (1, 0.1), (2, 0.01), (3, 0.001), (10, 0.01), (100, 0.001), (1000, 0.1):
            with self.subTest(n=n, p=p):
                build = f"bloom_build(value, {p})"
                info = self.info(build, n)
                exact = model.mean_rate(n, info["m"], info["k"])
                sets = 50_000 // n
                measured, reported = self.probe(build, n, sets, int(2000 / p) // sets + 1)
                self.assertAlmostEqual(measured / exact, 1, delta=0.1)
                self.assertAlmostEqual(reported / exact, 1, delta=0.03)

    def test_a_rate_of_one_in_a_million_holds_where_the_lab_rule_fails(self):
        honest, _ = self.probe("bloom_build(value, 1e-6)", 100, 500, 6000)
        self.assertLess(honest * 3e6, 10)  # 3 are expected
        measured, reported = self.probe("bloom_build(value, 2876, 20)", 100, 500, 6000)
        self.assertAlmostEqual(measured / 233e-6, 1, delta=0.15)
        self.assertAlmostEqual(reported / 233e-6, 1, delta=0.05)

    def test_it_is_the_fixed_shape_filter_of_its_distinct_keys(self):
        hashes_to_zero = bytes.fromhex("b93942ea7b738267caad69f6c443a950")
        self.assertEqual(model.xxhash("XXH3_64bits", hashes_to_zero), 0)
        rng = random.Random(1)
        for n in 0, 1, 15, 16, 17, 20, 33, 3000:
            keys = [hashes_to_zero, *(rng.randbytes(9) for _ in range(n))]
            self.db.table("t", [None, *rng.sample(keys * 3, 3 * len(keys))])
            shape = self.info("bloom_build(value, 0.01)", len(keys))
            expected = model.Filter(shape["m"], shape["k"], keys, "xxh3").stored()
            self.assertEqual(self.db.row("SELECT bloom_build(key), bloom_build(key, NULL) FROM t"),
                             (expected, expected))


class Info(RateTest):
    def test_counts_and_estimates(self):
        keys = [str(i) for i in range(1, 5001)]
        for scheme, m in ("sha256", 50_021), ("xxh3", 50_021), ("parquet", 51_200):
            info = self.info(f"bloom_build(value, {m}, 8, '{scheme}')", len(keys))
            self.assertEqual([*info.items()][:4], [
                ("scheme", scheme), ("m", m), ("k", 8),
                ("bits_set", model.Filter(m, 8, keys, scheme).bits_set())])
            self.assertAlmostEqual(info["estimated_keys"], 5000, delta=100)

    def test_empty_and_full_filters(self):
        for scheme in model.SCHEMES:
            for byte, expected in (b"\0", [0, 0, 0]), (b"\xff", [1024, None, 1]):
                info = self.db.value("SELECT bloom_info(bloom_from_bits({}, 1024, 8, {}))",
                                     byte * 128, scheme)
                self.assertEqual([*json.loads(info).values()][3:], expected)

    def test_the_rate_of_a_nearly_full_filter_does_not_pass_1(self):
        self.assertEqual(self.db.value("""
            SELECT bloom_info(bloom_from_bits(CAST(x'7f' || replace(hex(zeroblob(16e6 - 1)), '00',
                              x'ff') AS BLOB), 128e6, 8, 'parquet')) ->> 'fpr'"""), 1)

    def test_json_functions_nest_it(self):
        self.assertEqual(self.db.value("""SELECT json_array(bloom_info(bloom_empty(9, 2)),
                                          bloom_indexes('a', 1, 1)) ->> '$[0].m'"""), 9)

    def sha256_rates(self, n, m, k, seed):
        """What bloom_info reports for a random filter, and the truth."""
        filter = model.Filter(m, k, [f"{seed}:{i}" for i in range(n)])
        return (json.loads(self.db.value("SELECT bloom_info({})", filter.stored()))["fpr"],
                filter.sha256_rate())

    def test_the_rate_of_a_small_sha256_filter_is_exact(self):
        for n, m, k in (1, 2, 1), (1, 10, 7), (3, 29, 7), (10, 96, 7), (1, 6, 9), (17, 512, 20):
            self.assertAlmostEqual(*self.sha256_rates(n, m, k, 0), places=12)

    def test_the_rate_of_a_larger_one_includes_the_excess(self):
        for n, m, k in [(100, 2876, 20), (100, 2879, 20), (100, 2835, 20), (100, 2520, 17),
                        (60, 576, 7), (20, 4096, 5), (1, 600, 9), (300, 1000, 2), (300, 700, 9)]:
            with self.subTest(n=n, m=m, k=k):
                reported, truth = zip(*(self.sha256_rates(n, m, k, seed) for seed in range(10)))
                self.assertAlmostEqual(statistics.mean(reported) / statistics.mean(truth), 1,
                                       delta=0.1)

    def test_the_rate_of_a_parquet_filter_allows_for_uneven_blocks(self):
        measured, reported = self.probe("bloom_build(value, 9728, 8, 'parquet')", 1000, 20, 20_000)
        self.assertAlmostEqual(measured / reported, 1, delta=0.05)
        self.assertGreater(reported, 1.3 * (1 - math.exp(-8 * 1000 / 9728)) ** 8)


if __name__ == "__main__":
    main()
