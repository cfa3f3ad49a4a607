"""Building, probing and uniting filters, against known values and a model."""

import csv
import json
import random
import struct

import models.bloom as model
from harness.shell import FIXTURES, SqlTest, main


def random_shape(rng, scheme):
    if scheme == "parquet":
        return 256 * rng.randint(1, 40), 8
    return rng.choice([1, 2, 7, 8, 9, 64, rng.randint(1, 10_000)]), rng.randint(1, 20)


def random_key(rng):
    """An SQL value of any type, and the bytes that it stands for."""
    length = rng.choice([0, 1, 3, 8, 16, 17, 55, 56, 64, 129, 241, 1100])
    text = "".join(rng.choices("ab'\" é漢🙂\0", k=length))
    blob = rng.randbytes(length)
    integer = rng.randint(-2**63, 2**63 - 1)
    whole = rng.randint(-10**6, 10**6)
    real = rng.uniform(1, 1000)
    if length > 100:
        text = text.replace("\0", "0")  # each NUL deepens the expression that spells it
    return rng.choice([(text, text.encode()), (blob, blob), (integer, b"%d" % integer),
                       (float(whole), b"%d" % whole), (real, repr(real).encode())])


class LabRules(SqlTest):
    def test_published_checks(self):
        self.assertEqual(self.db.value("SELECT bloom_indexes('alice', 9586, 7)"),
                         "[3681,6252,8823,1808,4379,6950,9521]")
        self.assertEqual(self.db.value("SELECT bloom_indexes('alice', (1 << 32) + 15, 3)"),
                         "[3982859029,4113600223,4244341417]")
        self.db.table("t", "abc")
        self.assertEqual(self.db.value("SELECT hex(bloom_bits(bloom_build(key, 29, 7))) FROM t"),
                         "3DA9E40D")

    def test_positions_never_wrap_at_64_bits(self):
        rng = random.Random(1)
        for m in [1, 2, 2**63 - 1, *(rng.randint(1, 2**bits - 1) for bits in range(2, 64))]:
            value, key = random_key(rng)
            k = rng.randint(1, 30)
            found = self.db.value("SELECT bloom_indexes({}, {}, {})", value, m, k)
            self.assertEqual(json.loads(found), model.positions(key, m, k))

    def test_sizing(self):
        rng = random.Random(2)
        cases = [(1, 0.5), (1, 1 - 2**-53), (1000, 0.99), (200, 0.01), (10**15, 1e-9), (3, 1e-300)]
        cases += [(int(10 ** rng.uniform(0, 10)), 10 ** -rng.uniform(0, 9)) for _ in range(2000)]
        self.db.table("cases", cases, "a, b")
        self.assertEqual(self.db.rows("SELECT s.* FROM cases, bloom_sizing(a, b) AS s"),
                         [tuple(model.sizing(n, p).values()) for n, p in cases])

    def test_the_least_rate_gives_a_usable_shape(self):
        self.assertEqual(self.db.row("""SELECT m, k, bloom_contains(bloom_empty(m, k), 'a')
                                        FROM bloom_sizing(1, {})""", 2.0**-1074), (1550, 1074, 0))


class EveryScheme(SqlTest):
    def trials(self, count):
        """Random shapes, each with a table t of keys of all types, and the model's filter."""
        rng = random.Random(3)
        for scheme in model.SCHEMES * count:
            m, k = random_shape(rng, scheme)
            values, keys = zip(*(random_key(rng) for _ in range(rng.randint(1, 150))))
            self.db.table("t", [*values, None, values[0]])
            yield f"{m}, {k}, '{scheme}'", model.Filter(m, k, keys, scheme)

    def test_bytes_equal_the_model(self):
        for shape, expected in self.trials(25):
            self.assertEqual(self.db.value(f"SELECT bloom_build(key, {shape}) FROM t"),
                             expected.stored())

    def test_probes_equal_the_model(self):
        rng = random.Random(4)
        values, keys = zip(*(random_key(rng) for _ in range(200)))
        self.db.table("strangers", values)
        for shape, expected in self.trials(15):
            probe = "bloom_contains(bloom_load({}), key)"
            build = f"SELECT bloom_build(key, {shape}) FROM t"
            self.assertEqual(self.db.column(f"SELECT {probe} FROM strangers", build),
                             [key in expected for key in keys])
            self.assertEqual(self.db.value(f"SELECT min({probe}) FROM t", build), 1)

    def test_every_route_gives_the_same_filter(self):
        for shape, expected in self.trials(10):
            build = f"SELECT bloom_build(key, {shape}) AS f FROM t"
            routes = self.db.column(f"""
                {build.replace("FROM t", "FROM (SELECT key FROM t ORDER BY key DESC)")};
                SELECT bloom_union(f) FROM ({build} GROUP BY rowid % 7);
                SELECT bloom_union(({build} WHERE rowid < 9), ({build} WHERE rowid > 5));
                SELECT bloom_from_bits(bloom_bits(f), {shape}) FROM ({build});
                WITH RECURSIVE added(n, f) AS (
                    SELECT 0, bloom_empty({shape}) UNION ALL
                    SELECT n + 1, bloom_add(f, key) FROM added JOIN t ON t.rowid = n + 1)
                SELECT f FROM added ORDER BY n DESC LIMIT 1""")
            self.assertEqual(routes, [expected.stored()] * 5)

    def test_a_number_and_its_text_are_one_key(self):
        for scheme in model.SCHEMES:
            found = self.db.column("""
                SELECT bloom_contains(bloom_add(bloom_empty(4096, 8, {}), 42), column1)
                FROM (VALUES (42), ('42'), (42.0), (x'3432'), ('042'), ('42.0'))""", scheme)
            self.assertEqual(found, [1, 1, 1, 1, 0, 0])

    def test_a_utf16_database_gives_the_same_bytes(self):
        self.db.text("PRAGMA encoding = 'UTF-16le'")
        self.db.table("t", ["é", "漢字"])
        self.assertEqual(self.db.value("SELECT bloom_build(key, 999, 3, 'XXH3') FROM t"),
                         model.Filter(999, 3, ["é", "漢字"], "xxh3").stored())


class Parquet(SqlTest):
    """Parquet hashes a number's binary form, so the numeric vectors take their keys as BLOBs."""

    KEYS = {"user": lambda i: f"user:{i + 1}",
            "lengths": lambda i: "é" * (i // 2) + "x" * (i % 2),
            "int32": lambda i: struct.pack("<i", i + 1),
            "int64": lambda i: struct.pack("<q", i + 1),
            "double": lambda i: struct.pack("<d", i / 2)}

    def test_filters_that_pyarrow_and_duckdb_wrote(self):
        with open(FIXTURES / "interop/parquet.csv", newline="") as file:
            vectors = list(csv.DictReader(file))
        self.assertEqual(len(vectors), 10)
        for vector in vectors:
            with self.subTest(keys=vector["keys"], writer=vector["writer"]):
                size = int(vector["bitset_bytes"])
                bits = bytes.fromhex(vector["hex"])[-size:]
                shape = f"{8 * size}, 8, 'parquet'"
                self.db.table("t", [None, *map(self.KEYS[vector["kind"]], range(int(vector["n"])))])
                self.assertEqual(self.db.row(f"""
                    SELECT bloom_bits(bloom_build(key, {shape})),
                           total(bloom_contains(bloom_from_bits({{}}, {shape}), key))
                    FROM t""", bits), (bits, int(vector["n"])))


class NothingAndNull(SqlTest):
    SHAPELESS = b"LBF\1" + bytes(12)

    def test_no_rows_give_the_shapeless_filter(self):
        for call in "bloom_build(1)", "bloom_build(1, 0.1)", "bloom_build(1, 9, 2)", \
                "bloom_union(NULL)":
            self.assertEqual(self.db.value(f"SELECT {call} WHERE 0"), self.SHAPELESS)

    def test_null_keys_leave_a_given_shape_empty(self):
        self.assertEqual(self.db.row("SELECT bloom_build(NULL, 9, 2), bloom_build(NULL)"),
                         (model.Filter(9, 2).stored(), self.SHAPELESS))

    def test_the_shapeless_filter_holds_nothing(self):
        found, bits, info = self.db.row(
            "SELECT bloom_contains({0}, ''), bloom_bits({0}), bloom_info({0})", self.SHAPELESS)
        self.assertEqual((found, bits), (0, b""))
        self.assertEqual(json.loads(info), {"scheme": None, "m": 0, "k": 0, "bits_set": 0,
                                            "estimated_keys": 0, "fpr": 0})

    def test_unions_pass_over_nulls_and_the_shapeless_filter(self):
        one = model.Filter(256, 8, ["a"], "parquet").stored()
        for nothing in None, self.SHAPELESS:
            unions = self.db.row("""
                SELECT bloom_union({0}, {1}), bloom_union({1}, {0}), bloom_union(column1),
                       bloom_union({0}, {0})
                FROM (VALUES ({0}), ({1}), ({0}))""", nothing, one)
            self.assertEqual(unions, (one, one, one, self.SHAPELESS))

    def test_null_gives_null(self):
        self.assertEqual(self.db.row("""
            SELECT bloom_contains(NULL, 'a'), bloom_contains(bloom_empty(8, 1), NULL),
                   bloom_add(NULL, 'a'), bloom_bits(NULL), bloom_info(NULL),
                   bloom_indexes(NULL, 8, 1), bloom_from_bits(NULL, 8, 1),
                   bloom_load('SELECT NULL')"""), (None,) * 8)

    def test_adding_null_changes_nothing(self):
        for blob in self.SHAPELESS, model.Filter(29, 7, "abc").stored():
            self.assertEqual(self.db.value("SELECT bloom_add({}, NULL)", blob), blob)


if __name__ == "__main__":
    main()
