"""hll_import and hll_export, against values that Redis 7.0 and postgresql-hll 2.17 wrote."""

import csv
import random

import models.hll as model
from harness.shell import FIXTURES, main
from harness.hll import HllTest

POSTGRES_HASHES = {"int32": "postgres_int4", "int64": "postgres_int8"}


def vectors(system):
    with open(FIXTURES / f"interop/{system}.csv", newline="") as file:
        return [*csv.DictReader(file)]


def keys_of(vector):
    numbers = range(1, int(vector["n"]) + 1)
    if vector["kind"] == "user":
        return [f"user:{n}" for n in numbers]
    if vector["kind"] == "lengths":
        return ["é" * (size // 2) + "x" * (size % 2) for size in range(len(numbers))]
    return numbers


class ForeignTest(HllTest):
    def imported(self, value, hash_name=None):
        return self.db.value("SELECT hll_import({}, {})", value, hash_name)

    def exported(self, sketch):
        return self.db.value("SELECT hll_export({})", sketch)

    def assertRefused(self, value, *phrases):
        self.assertFails(f"SELECT hll_import(x'{value.hex()}')", "hll_import: ", *phrases)


class Redis(ForeignTest):
    def test_vectors(self):
        for vector in vectors("redis"):
            value = bytes.fromhex(vector["hex"])
            sketch, built = self.imported(value), self.build(keys_of(vector), 14, "redis")
            with self.subTest(keys=vector["keys"]):
                self.assertEqual(self.registers(sketch), model.redis_registers(value))
                self.assertEqual(self.count(sketch), int(vector["count"]))
                self.assertLess(len(sketch), len(value))
                self.assertEqual(self.exported(built), value)
                self.assertEqual(self.exported(sketch), value)

    def test_an_import_unites_with_keys_added_here(self):
        sketch = self.imported(self.exported(self.build(range(50), 14, "redis")), "redis")
        both = self.db.value("SELECT hll_add(hll_union({}, {}), 80)", sketch,
                             self.build(range(30, 80), 14, "redis"))
        values = model.registers(model.hashes(range(81), "redis"), 14)
        self.assertEqual(both, model.stored_registers(values, "redis"))

    def test_a_dense_value_with_few_keys_is_stored_small(self):
        values = model.registers(model.hashes(range(10), "redis"), 14)
        sketch = self.imported(model.redis_dense(values))
        self.assertEqual(self.registers(sketch), values)
        self.assertLess(len(sketch), 40)
        self.assertEqual(self.imported(model.redis_dense([0] * 2**14)),
                         model.stored([], 14, "redis"))

    def test_any_split_of_runs_is_read_and_the_cached_count_is_not(self):
        value = bytearray(model.redis_value(1, bytes([0, 0x40, 0, 0x84, 0x85, 0x7f, 0xfa])))
        value[8:16] = (999).to_bytes(8, "little")
        self.assertEqual(self.registers(self.imported(value)), [0, 0, 2, 2, 2] + [0] * 16379)
        self.assertEqual(self.count(self.imported(value)), 3)

    def test_runs_of_every_length_and_values_too_large_for_them(self):
        runs = [value for size in range(1, 70) for value in [0] * size + [size % 32 + 1] * size]
        for last, encoding in (32, 1), (33, 0), (51, 0):
            values = runs + [0] * (2**14 - len(runs) - 1) + [last]
            value = self.exported(model.stored_registers(values, "redis"))
            self.assertEqual((value[4], model.redis_registers(value)), (encoding, values))

    def test_damaged_values(self):
        dense, sparse = model.redis_dense([1] * 2**14), model.redis_value(1, b"\x7f\xfe\x80")
        for value in (b"HYLL", sparse[:16], sparse[:17], sparse[:18], sparse + b"\n", dense[:-1],
                      dense + b"\n", sparse[:-1] + b"\x81", sparse[:-1] + b"\x40",
                      model.redis_value(2, b"\x7f\xff"), model.redis_dense([52] * 2**14)):
            self.assertRefused(value, "the Redis value is damaged", "GET")

    def test_only_precision_14_is_exported(self):
        self.assertFails("SELECT hll_export(hll_empty(15, 'redis'))", "not 15", "hll_union")
        self.assertFails("SELECT hll_export(hll_empty(13, 'redis'))", "not 13", "hll_build")


class Postgres(ForeignTest):
    def test_vectors(self):
        for vector in vectors("postgres"):
            value, hash_name = bytes.fromhex(vector["hex"]), POSTGRES_HASHES.get(vector["kind"])
            sketch = self.imported(value, hash_name)
            built = self.build(keys_of(vector), int(vector["log2m"]), hash_name or "postgres")
            values, cap = model.postgres_registers(value), 2 ** int(vector["regwidth"]) - 1
            with self.subTest(keys=vector["keys"], header=vector["hex"][:6]):
                self.assertEqual(self.registers(sketch), values)
                self.assertEqual([min(ours, cap) for ours in self.registers(built)], values)
                self.assertEqual(model.postgres_registers(self.exported(sketch)), values)
                if vector["encoding"] in ("empty", "explicit"):
                    self.assertEqual(sketch, built)
                if (vector["regwidth"], vector["expthresh"]) == ("5", "-1") \
                        and vector["encoding"] != "explicit":
                    self.assertEqual(self.exported(built), value)

    def test_explicit_hashes_stay_exact_up_to_our_own_limit(self):
        rng = random.Random(1)
        for size in 307, 308:
            hashes = [rng.getrandbits(64) for _ in range(size)]
            self.assertEqual(self.imported(model.postgres_explicit(hashes, 11)),
                             model.stored_hashes(hashes, 11, "postgres"))

    def test_hashes_that_crowd_together(self):
        hashes = [n * 2**28 + 2**20 - n for n in range(2800)]
        self.assertEqual(self.imported(model.postgres_explicit(hashes, 14)),
                         model.stored_hashes(hashes, 14, "postgres"))

    def test_the_empty_string_is_not_counted(self):
        for others in [], range(5000):
            self.assertEqual(self.build(["", *others], 11, "postgres"),
                             self.build(others, 11, "postgres"))

    def test_every_width_is_read(self):
        rng = random.Random(2)
        for width in range(1, 9):
            for filled in range(1, 9):
                listed = {index: rng.randint(1, min(2**width - 1, 60))
                          for index in sorted(rng.sample(range(16), filled))}
                values = [listed.get(index, 0) for index in range(16)]
                pairs = [index << width | value for index, value in listed.items()]
                for value in (model.postgres_value(3, 4, width, pairs, 4 + width),
                              model.postgres_value(4, 4, width, values, width)):
                    self.assertEqual(self.imported(value),
                                     model.stored_registers(values, "postgres"))

    def test_an_export_is_sparse_only_while_that_is_shorter(self):
        for filled, kind in (639, 3), (640, 4):
            values = [40] * filled + [0] * (2048 - filled)
            value = self.exported(model.stored_registers(values, "postgres_int8"))
            self.assertEqual(value[:3], bytes([0x10 + kind, 0x8b, 0x7f]))
            self.assertEqual(model.postgres_registers(value), [min(v, 31) for v in values])

    def test_integer_hashes_take_the_key_as_little_endian_bytes(self):
        for hash_name, size in ("postgres_int4", 4), ("postgres_int8", 8):
            for integer in -1, 1234, 2 ** (8 * size - 1) - 1, -2 ** (8 * size - 1):
                as_bytes = self.db.value("SELECT hll_export(hll_build({}, 11, 'postgres'))",
                                         integer.to_bytes(size, "little", signed=True))
                for key in integer, str(integer):
                    self.assertEqual(self.exported(self.build([key], 11, hash_name)), as_bytes)
        self.assertEqual(self.build([7.0], 11, "postgres_int4"),
                         self.build([7], 11, "postgres_int4"))

    def test_integer_hashes_refuse_other_keys(self):
        for key in "'seven'", "'007'", "'7.0'", "' 7'", "'-0'", "''", "1.5", "1e19":
            self.assertFails(f"SELECT hll_build({key}, 11, 'postgres_int8')",
                             "takes integers", "use the hash 'postgres'")
        for key in 2**31, -2**31 - 1:
            self.assertFails(f"SELECT hll_add(hll_empty(11, 'postgres_int4'), {key})",
                             "does not fit the hash 'postgres_int4'", "postgres_int8")

    def test_damaged_values(self):
        def sparse(*pairs):
            return model.postgres_value(3, 11, 6, pairs, 17)

        for value in (b"\x15\x8b\x7f", b"\x11\x8b\xff", b"\x11\x8b\x7f\0",
                      model.postgres_explicit([2**40], 11)[:-1],
                      model.postgres_explicit([2**40, 2**40], 11),
                      sparse(65, 129)[:-1], sparse(65) + b"\0", sparse(65)[:-1] + b"\x81",
                      sparse(129, 65), sparse(65, 0, 129), sparse(63),
                      model.postgres_value(4, 4, 5, [1] * 17, 5),
                      model.postgres_value(4, 4, 8, [200] * 16, 8)):
            self.assertRefused(value, "the PostgreSQL value is damaged")

    def test_values_that_no_sketch_can_stand_for(self):
        self.assertRefused(b"\x10\x8b\x7f", "undefined")
        self.assertRefused(b"\x11\x83\x7f", "log2m 3", "from 4 to 18")
        self.assertRefused(b"\x11\x93\x7f", "log2m 19", "from 4 to 18")

    def test_precision_18_is_not_exported(self):
        self.assertFails("SELECT hll_export(hll_empty(18, 'postgres_int4'))",
                         "at most precision 17", "hll_empty(17, 'postgres_int4')")


class Either(ForeignTest):
    def test_null_passes_through(self):
        self.assertEqual([self.imported(None), self.imported(None, "redis"), self.exported(None)],
                         [None] * 3)

    def test_sketches_that_no_other_system_can_use(self):
        self.assertFails("SELECT hll_export(hll_build(1))", "hll_export: ", "'xxh3'", "'redis'")
        self.assertFails("SELECT hll_export(hll_build(1)) WHERE 0", "no rows", "hll_empty")

    def test_bytes_from_neither_system(self):
        for value in b"", b"\x11\x8b", b"\x21\x8b\x7f", b"\\x118b7f", model.stored([1]):
            self.assertRefused(value, "neither a Redis HyperLogLog nor a PostgreSQL hll")
        self.assertFails("SELECT hll_import('118b7f')", "bytes must be a BLOB")

    def test_the_hash_must_suit_the_value(self):
        redis = "hll_export(hll_empty(14, 'redis'))"
        self.assertFails(f"SELECT hll_import({redis}, 'postgres')", "hash must be 'redis'")
        for hash_name in "redis", "xxh3":
            self.assertFails(f"SELECT hll_import(x'118b7f', '{hash_name}')", "must be 'postgres'")
        self.assertFails("SELECT hll_import(x'118b7f', 'pg')", "unknown hash 'pg'")


if __name__ == "__main__":
    main()
