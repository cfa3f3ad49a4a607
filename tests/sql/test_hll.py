"""Building sketches and counting them, against the model."""

import math
import random

import models.hll as model
from harness.shell import main
from harness.hll import HllTest, series

ESTIMATORS = {"hyperloglog": model.hyperloglog, "linear": model.linear, "loglog": model.loglog}


class Building(HllTest):
    def test_registers_are_the_models(self):
        for hash_name in "xxh3", "redis":
            for precision, size in (4, 1), (4, 500), (9, 40), (14, 2000), (14, 9000), (18, 9000):
                keys = [f"é{'x' * (i % 40)}{i}" for i in range(size)]
                with self.subTest(hash=hash_name, precision=precision, size=size):
                    self.assertEqual(self.registers(self.build(keys, precision, hash_name)),
                                     model.registers(model.hashes(keys, hash_name), precision))

    def test_bytes_are_the_models_on_both_sides_of_each_limit(self):
        for precision in range(4, 19):
            limit = model.entry_limit(precision)
            for size in limit, limit + 1, limit + 30:
                with self.subTest(precision=precision, size=size):
                    self.assertEqual(self.db.value(f"SELECT {series(1, size, str(precision))}"),
                                     model.stored(range(1, size + 1), precision))

    def test_defaults(self):
        self.assertEqual(self.db.row("SELECT hll_build(7), hll_build(7, NULL, NULL), hll_empty()"),
                         (model.stored([7]), model.stored([7]), model.stored([])))
        self.assertEqual(self.db.value("SELECT hll_empty('5', 'Redis')"),
                         model.stored([], 5, "redis"))

    def test_keys_are_byte_strings(self):
        self.db.table("t", [42, "42", 42.0, b"42", "007", 7, 0.5, "", b"\0\xff", None])
        self.assertEqual(self.db.row("SELECT hll_build(key), approx_count_distinct(key) FROM t"),
                         (model.stored([42, "007", 7, 0.5, "", b"\0\xff"]), 6))

    def test_no_rows_give_the_shapeless_sketch(self):
        self.assertEqual(self.db.row("SELECT hll_build(1, 9), approx_count_distinct(1) WHERE 0"),
                         (model.SHAPELESS, 0))
        for estimator in "best", *ESTIMATORS:
            self.assertEqual(self.count(model.SHAPELESS, estimator), 0)

    def test_rows_without_keys_still_give_a_shape(self):
        self.assertEqual(self.db.value("SELECT hll_build(NULL, 9)"), model.stored([], 9))

    def test_adding_one_key_at_a_time_equals_building(self):
        grown = self.db.column("""
            WITH RECURSIVE grown(n, sketch) AS (
                SELECT 0, hll_empty(8, 'redis')
                UNION ALL SELECT n + 1, hll_add(hll_add(sketch, n), n / 2) FROM grown WHERE n < 99)
            SELECT sketch FROM grown""")
        self.assertEqual(grown, [model.stored(range(n), 8, "redis") for n in range(100)])

    def test_adding_to_a_dense_sketch_raises_one_register_or_none(self):
        rng = random.Random(1)
        for precision in 4, 7, 10, 16:
            values = [rng.choice([0, 1, 2, 3, 9, 9, 10, 11]) for _ in range(2**precision)]
            changed = self.db.column("""WITH stored(sketch) AS MATERIALIZED (SELECT {})
                                        SELECT value FROM stored, generate_series(1, 400)
                                        WHERE hll_add(sketch, value) != sketch""",
                                     model.stored_registers(values))
            self.assertEqual(changed, [
                key for key, hashed in enumerate(model.hashes(range(1, 401), "xxh3"), 1)
                if model.register_value(hashed, precision) > values[hashed % 2**precision]])

    def test_adding_to_nothing_starts_a_default_sketch(self):
        self.assertEqual(self.db.row("SELECT hll_add(NULL, 1), hll_add({}, 1)", model.SHAPELESS),
                         (model.stored([1]),) * 2)

    def test_adding_null_changes_nothing(self):
        for sketch in None, model.SHAPELESS, model.stored([1], 6):
            self.assertEqual(self.db.value("SELECT hll_add({}, NULL)", sketch), sketch)

    def test_sketches_serve_in_a_schema(self):
        self.db.text("""PRAGMA trusted_schema = OFF;
                        CREATE TABLE t(sketch, n AS (hll_count(sketch)));
                        CREATE INDEX by_count ON t(hll_count(sketch));
                        CREATE VIEW v AS SELECT n, count(*) FROM t, hll_registers(t.sketch);
                        INSERT INTO t SELECT hll_build('a', 4)""")
        self.assertEqual(self.db.row("SELECT * FROM v"), (1, 16))

    def test_bad_arguments(self):
        for precision in "3", "19", "14.5", "'high'":
            for call in "hll_build(1, ", "approx_count_distinct(1, ", "hll_empty(":
                self.assertFails(f"SELECT {call}{precision})", call.split("(")[0] + ": ",
                                 f"precision must be a whole number from 4 to 18, not {precision}")
        self.assertFails("SELECT hll_build(1, 14, 'md5')", "unknown hash 'md5'", "postgres_int8")
        self.assertFails("SELECT hll_count(NULL, 'exact')", "unknown estimator 'exact'", "loglog")
        self.assertFails("SELECT hll_count('users')", "sketch must be a BLOB, not 'users'")
        self.assertFails("SELECT hll_add(5, NULL)", "hll_add: sketch must be a BLOB, not 5")
        self.assertFails("SELECT hll_build(zeroblob(1048577))", "over the limit of 1 MiB")

    def test_the_shape_cannot_change_between_rows(self):
        self.assertFails("SELECT hll_build(1, value) FROM generate_series(10, 11)",
                         "precision changed from 10 to 11")
        self.assertFails("SELECT hll_build(1, 14, column1) FROM (VALUES ('redis'), (NULL))",
                         "hash changed from 'redis' to 'xxh3'")


class Counting(HllTest):
    def assertRounds(self, count, estimate):
        if estimate is None:
            self.assertIsNone(count)
        else:
            self.assertIsInstance(count, int)
            self.assertAlmostEqual(count, estimate, delta=0.5 + estimate * 1e-12)

    def test_estimators_are_the_models(self):
        for precision in 4, 7, 11, 14:
            for keys_per_register in 0, 0.05, 0.5, 2.3, 2.7, 12:
                keys = range(int(keys_per_register * 2**precision))
                values = model.registers(model.hashes(keys, "xxh3"), precision)
                sketch = self.build(keys, precision)
                with self.subTest(precision=precision, keys=len(keys)):
                    for name, estimator in ESTIMATORS.items():
                        self.assertRounds(self.count(sketch, name), estimator(values))
                    is_sparse = len(keys) <= model.entry_limit(precision)
                    self.assertRounds(self.count(sketch),
                                      len(keys) if is_sparse else model.best(values))

    def test_a_large_sparse_sketch_allows_for_keys_that_share_an_entry(self):
        entries = len(set(map(model.entry, model.hashes(range(60000), "xxh3"))))
        self.assertLess(entries, 60000)
        self.assertRounds(self.count(self.build(range(60000), 18)),
                          -2**28 * math.log(1 - entries / 2**28))

    def test_counts_stay_right_far_past_32_bits(self):
        rng = random.Random(1)
        for keys in 2**32, 10**12, 2**50, 2**62:
            values = model.random_registers(rng, keys, 14)
            sketch = model.stored_registers(values)
            self.assertRounds(self.count(sketch), model.best(values))
            for name, estimator in ESTIMATORS.items():
                self.assertRounds(self.count(sketch, name), estimator(values))
            self.assertAlmostEqual(self.count(sketch) / keys, 1, delta=0.03)

    def test_a_saturated_sketch_counts_the_largest_integer(self):
        for estimator in "best", "hyperloglog", "loglog":
            self.assertEqual(self.count(model.stored_registers([61] * 16), estimator), 2**63 - 1)

    def test_error_is_small_at_every_size(self):
        for size, rms_at_most in (10, 0), (1000, 0.0005), (3000, 0.009), (40000, 0.009):
            counts = self.db.column(f"""
                SELECT (SELECT approx_count_distinct(value)
                        FROM generate_series(trial.value * {size} + 1, (trial.value + 1) * {size}))
                FROM generate_series(1, 200) AS trial""")
            self.assertLessEqual(math.dist(counts, [size] * 200) / size / 200**0.5, rms_at_most)

    def test_null_has_no_count(self):
        self.assertIsNone(self.count(None))


class Inspecting(HllTest):
    def test_info(self):
        for sketch, encoding in ((model.stored(range(9), 10, "redis"), "sparse"),
                                 (model.stored(range(900), 10, "redis"), "dense"),
                                 (model.stored_registers([3] + [0] * 1023, "redis"),
                                  "sparse_registers")):
            self.assertEqual(self.info(sketch), {
                "precision": 10, "hash": "redis", "encoding": encoding, "bytes": len(sketch),
                "standard_error": 1.04 / 32})
        self.assertEqual(self.info(model.SHAPELESS), {
            "precision": None, "hash": None, "encoding": "shapeless", "bytes": 6,
            "standard_error": None})
        self.assertIsNone(self.db.value("SELECT hll_info(NULL)"))

    def test_info_nests_as_json(self):
        self.assertEqual(self.db.value("SELECT json_array(hll_info(hll_empty())) ->> '$[0].hash'"),
                         "xxh3")

    def test_buckets_count_from_zero(self):
        self.assertEqual(self.db.rows("SELECT * FROM hll_registers(hll_empty(4))"),
                         [(bucket, 0) for bucket in range(16)])

    def test_nothing_has_no_registers(self):
        self.assertEqual([self.registers(None), self.registers(model.SHAPELESS)], [[], []])


if __name__ == "__main__":
    main()
