"""The stored form of a sketch: its size, its fixtures, and each kind of damage."""

import random

import models.hll as model
from harness.shell import FIXTURES, SqlError, main
from harness.hll import HllTest, series


def fixture(encoding):
    return (FIXTURES / f"stored/hll_v1_{encoding}.bin").read_bytes()


class Size(HllTest):
    def test_built_sketches_are_small(self):
        sizes = [(10, 52), (1000, 3000), (2891, 7000), (2892, 7000)]
        for keys, at_most in sizes + [(int(20000 * 1.2**step), 7000) for step in range(20)]:
            self.assertLessEqual(self.db.value(f"SELECT length({series(1, keys)})"), at_most)

    def test_no_sparse_sketch_exceeds_7000_bytes(self):
        """Gaps cost the most when the last entry is the largest and the others waste no bits."""
        hashes = [*range(2**18, 2**18 + model.entry_limit(14) - 1), 2**18 - 1]
        sketch = self.db.value("SELECT hll_union({}, NULL)", model.stored_hashes(hashes))
        self.assertEqual(sketch, model.stored_hashes(hashes))
        self.assertEqual(self.info(sketch)["encoding"], "sparse")
        self.assertLessEqual(len(sketch), 7000)

    def test_huge_counts_take_no_more(self):
        rng = random.Random(1)
        for exponent in 30, 40.2, 40.4, 40.6, 40.8, 59, 63, 66:
            values = model.random_registers(rng, 2**exponent, 14)
            sketch = self.db.value("SELECT hll_import({})", model.redis_dense(values))
            self.assertEqual(sketch, model.stored_registers(values, "redis"))
            self.assertLessEqual(len(sketch), 7000)

    def test_any_registers_survive_storage(self):
        rng = random.Random(2)
        for precision in 4, 5, 6, 7, 11:
            top = 65 - precision
            for choices in range(top + 1), [top], [0, top], [0] * 9 + [top], [0] * 99 + [1]:
                values = [top] + rng.choices(choices, k=2**precision - 1)
                sketch = model.stored_registers(values)
                self.assertEqual(self.registers(sketch), values)
                self.assertEqual(self.db.value("SELECT hll_union({0}, {0})", sketch), sketch)

    def test_zero_registers_in_any_encoding_are_the_empty_sketch(self):
        for sketch in (model.header(4, "redis", model.DENSE) + model.offsets([0] * 16),
                       model.stored_registers([0] * 16, "redis")):
            self.assertEqual(self.db.row("SELECT hll_count({0}), hll_union({0}, NULL)", sketch),
                             (0, model.stored([], 4, "redis")))


class Fixtures(HllTest):
    """These files are never to change: every later version must read them."""

    def test_shapeless(self):
        self.assertEqual(self.info(fixture("shapeless"))["encoding"], "shapeless")
        self.assertEqual(self.count(fixture("shapeless")), 0)

    def test_sketches_of_user_keys(self):
        for encoding, size, precision, hash_name in (("sparse", 2000, 14, "xxh3"),
                                                     ("sparse_registers", 100, 14, "redis"),
                                                     ("dense", 50000, 11, "xxh3")):
            keys = [f"user:{n}" for n in range(1, size + 1)]
            sketch = fixture(encoding)
            info = self.info(sketch)
            self.assertEqual((info["encoding"], info["hash"]), (encoding, hash_name))
            self.assertEqual(self.registers(sketch),
                             model.registers(model.hashes(keys, hash_name), precision))
            again = self.db.value("SELECT hll_union({}, {})", sketch,
                                  self.build(keys, precision, hash_name))
            self.assertEqual(self.count(again), self.count(sketch))


class Damage(HllTest):
    samples = [model.SHAPELESS, model.stored([]), model.stored(range(12)),
               model.stored(range(5000), 6), model.stored_registers([0, 0, 7] * 4 + [0] * 244)]

    def assertDamaged(self, blob, fault=""):
        self.assertFails(f"SELECT hll_count(x'{blob.hex()}')",
                         "hll_count: the HyperLogLog sketch is damaged", fault)

    def test_every_reader_validates(self):
        for call in ("hll_add({}, 1)", "hll_union({})", "hll_union(NULL, {})", "hll_info({})",
                     "hll_union(hll_empty(), {})", "hll_intersection(hll_empty(), {})",
                     "hll_export({})", "* FROM hll_registers({})"):
            self.assertFails("SELECT " + call.format("substr(hll_add(NULL, 1), 1, 9)"), "damaged")

    def test_a_key_that_changes_nothing_does_not_hide_damage(self):
        full = model.stored_registers([40] * 15 + [61])
        for blob in full[:-1], full + b"\0", b"LBH\1\3" + full[5:], full[:-1] + b"\x3e":
            self.assertFails(f"SELECT hll_add(x'{blob.hex()}', 1)", "damaged")

    def test_other_blobs(self):
        self.assertFails("SELECT hll_count(x'')", "a BLOB of 0 bytes is not a HyperLogLog sketch")
        self.assertFails("SELECT hll_count(bloom_empty(8, 1))", "is a Bloom filter, not a")
        self.assertFails("SELECT hll_count(x'4c4248020e0100')", "format version 2", "upgrade")

    def test_cut_short_or_extended(self):
        for sample in self.samples:
            for size in range(4, len(sample)):
                self.assertDamaged(sample[:size], "cut short")
            for extra in b"\0", b"\1", bytes(100):
                self.assertDamaged(sample + extra, "extended")

    def test_impossible_headers(self):
        for shape in (14, 0x04), (14, 0x51):
            self.assertDamaged(b"LBH\1" + bytes([*shape, 0]), "hash or encoding is unknown")
        for shape in (3, 1), (19, 1), (0, 1), (14, 0), (0, 0x10):
            self.assertDamaged(b"LBH\1" + bytes([*shape, 0]), "shape is impossible")

    def test_impossible_entries(self):
        too_many = range(2**20, 2**20 + model.entry_limit(8) + 1)
        for entries in [5], [2**28], [2**28 + (48 << 18)], [model.ENTRY_END], too_many:
            self.assertDamaged(model.header(8, "xxh3", model.SPARSE)
                               + model.gaps(entries, model.ENTRY_END))

    def test_impossible_registers(self):
        for pairs in [62], [16 * 64 + 1], [1, 65, 129]:
            self.assertDamaged(model.header(4, "xxh3", model.SPARSE_REGISTERS)
                               + model.gaps(pairs, 16 * 64))
        for position in range(40):  # among the outliers
            values = [59 if i == position else 58 for i in range(40)] + [1] * 88
            self.assertDamaged(model.stored_registers(values))
        self.assertDamaged(model.header(4, "xxh3", model.DENSE) + bytes([56]) + bytes(6))

    def test_a_flipped_bit_gives_an_error_or_a_sound_sketch(self):
        for sample in self.samples:
            for bit in range(8 * len(sample)):
                flipped = (int.from_bytes(sample, "big") ^ 1 << bit).to_bytes(len(sample), "big")
                try:
                    count = self.count(flipped)
                except SqlError as error:
                    self.assertIn("hll_count: ", str(error))
                else:
                    self.assertEqual(
                        self.db.value("SELECT hll_count(hll_union({0}, {0}))", flipped), count)


if __name__ == "__main__":
    main()
