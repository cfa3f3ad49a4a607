"""Filters as stored values: loading them, reading old ones, and refusing bad ones."""

import struct
import unittest
from collections import Counter

import models.bloom as model
from harness.shell import FIXTURES, THREAD_SANITIZED, SqlTest, literal, main


def header(scheme, k, m, reserved=0, version=1):
    return b"LBF" + struct.pack("<BBBHQ", version, scheme, reserved, k, m)


class Format(SqlTest):
    def test_version_1_stays_readable(self):
        self.db.table("t", [f"user:{i}" for i in range(1, 41)])
        for scheme, shape in ("sha256", "389, 7"), ("xxh3", "389, 7"), ("parquet", "512, 8"):
            blob = (FIXTURES / f"stored/bloom_v1_{scheme}.bin").read_bytes()
            self.assertEqual(self.db.row(f"""
                SELECT sum(bloom_contains({{0}}, key)), bloom_bits({{0}}),
                       bloom_bits(bloom_build(key, {shape}, '{scheme}'))
                FROM t""", blob), (40, blob[16:], blob[16:]))
        shapeless = (FIXTURES / "stored/bloom_v1_shapeless.bin").read_bytes()
        self.assertEqual(self.db.value("SELECT bloom_contains({}, 'user:1')", shapeless), 0)

    def test_every_reader_refuses_every_kind_of_damage(self):
        sound = model.Filter(29, 7, "abc").stored()
        cases = [(b"", "0 bytes is not a Bloom filter"), (sound[16:], "4 bytes is not a Bloom"),
                 (b"LBH\1" + sound[4:], "is a HyperLogLog sketch, not a Bloom filter"),
                 (header(0, 7, 8, version=2) + b"\0", "newer than this library"),
                 (sound + b"\0", "past its last bit"), (sound[:-1] + b"\x20", "past its last bit"),
                 (header(0, 7, 2**40), "cut short"), ("text", "a Bloom filter from bloom_build")]
        cases += [(sound[:size], "cut short") for size in range(4, len(sound))]
        cases += [(head + bytes(32), "no possible shape") for head in [
            header(3, 8, 256), header(0, 0, 256), header(0, 2049, 256), header(0, 8, 256, 1),
            header(2, 7, 256), header(2, 8, 255), header(0, 8, 2**64 - 1), header(1, 0, 0),
            header(0, 1, 0)]]
        for value, message in cases:
            blob = literal(value)
            for call in [f"bloom_contains({blob}, NULL)", f"bloom_add({blob}, 'a')",
                         f"bloom_union({blob})", f"bloom_union(NULL, {blob})",
                         f"bloom_bits({blob})", f"bloom_info({blob})",
                         f"bloom_load({literal('SELECT ' + blob)})"]:
                self.assertFails(f"SELECT {call}", call.split("(")[0] + ": ", message)

    @unittest.skipIf(THREAD_SANITIZED, "it has one thread, and would take 6 GB of shadow memory")
    def test_a_filter_of_more_than_2_to_the_32_bits(self):
        m = 2**32 + 2**28
        keys = [str(i) for i in range(1, 301)]
        places = {j for key in keys for j in model.positions(key, m, 3, "xxh3")}
        self.assertGreater(max(places), 2**32)
        build = f"SELECT bloom_build(value, {m}, 3, 'xxh3') FROM generate_series(1, 300)"
        self.assertEqual(self.db.row("""
            SELECT count(*), max(value) FROM generate_series(1, 1000)
            WHERE bloom_contains(bloom_load({}), value)""", build), (300, 300))
        self.assertEqual(self.db.value(f"SELECT bloom_info(({build})) ->> 'bits_set'"), len(places))


class Load(SqlTest):
    def setUp(self):
        super().setUp()
        self.db.text("CREATE TABLE filters AS SELECT bloom_build(7) AS filter")

    def test_the_query_runs_once_a_statement(self):
        self.db.text("CREATE TABLE found(info)")
        self.assertEqual(self.db.value("""
            INSERT INTO found SELECT bloom_bits(bloom_load('SELECT bloom_build(random(), 999, 9)'))
            FROM generate_series(1, 50);
            SELECT count(DISTINCT info) FROM found"""), 1)

    def test_each_statement_sees_the_current_filter(self):
        probe = "SELECT bloom_contains(bloom_load('SELECT filter FROM filters;'), 8);"
        self.assertEqual(self.db.column(
            f"{probe} UPDATE filters SET filter = bloom_add(filter, 8); {probe}"), [0, 1])

    def test_it_takes_one_value_from_one_read_only_query(self):
        for query, message in [("SELECT filter, 1 FROM filters", "gives 2 columns"),
                               ("SELECT filter FROM filters WHERE 0", "gives no row"),
                               ("SELECT filter FROM filters, generate_series(1, 2)", "more than"),
                               ("SELECT filter FROM missing", "no such table: missing"),
                               ("SELECT abs(-9223372036854775808)", "integer overflow"),
                               ("filters", "must be one read-only query"),
                               ("DELETE FROM filters RETURNING filter", "one read-only query"),
                               (None, "query must be text, not NULL")]:
            self.assertFails(f"SELECT bloom_load({literal(query)})", "bloom_load: ", message)
        self.assertEqual(self.db.value("SELECT count(*) FROM filters"), 1)

    def test_a_stored_view_may_probe_but_not_load(self):
        self.db.text("""PRAGMA trusted_schema = OFF;
                        CREATE VIEW probing AS SELECT bloom_contains(filter, 7) FROM filters;
                        CREATE VIEW loading AS SELECT bloom_load('SELECT filter FROM filters')""")
        self.assertEqual(self.db.value("SELECT * FROM probing"), 1)
        self.assertFails("SELECT * FROM loading", "unsafe use of bloom_load")

    def test_a_view_that_loads_itself_is_an_error(self):
        self.assertFails("""CREATE TEMP VIEW v AS SELECT bloom_load('SELECT * FROM v');
                            SELECT * FROM v""", "nested more than 16 deep")


class Probe(SqlTest):
    def test_each_distinct_key_has_its_count_and_the_models_answer(self):
        keys = [f"key:{i * i % 997}" for i in range(3000)] + [b"\xff", None]
        self.db.table("requests", keys)
        for scheme in model.SCHEMES:
            expected = model.Filter(1024, 8, keys[:100], scheme)
            self.assertEqual(
                self.db.rows("SELECT * FROM bloom_probe({}, 'requests')", expected.stored()),
                [(key, count, key in expected) for key, count in Counter(keys[:-1]).items()])

    def test_null_empty_and_bad_arguments(self):
        self.db.table("t", ["a"])
        for arguments, rows in [("NULL, 't'", [("a", 1, None)]),
                                ("(SELECT bloom_build(1) WHERE 0), 't'", [("a", 1, 0)]),
                                ("bloom_empty(8, 1), 'SELECT 1 WHERE 0'", [])]:
            self.assertEqual(self.db.rows(f"SELECT * FROM bloom_probe({arguments})"), rows)
        self.assertFails("SELECT * FROM bloom_probe('t', 't')", "must be a Bloom filter")
        self.assertFails("SELECT * FROM bloom_probe(bloom_empty(8, 1), 'absent')", "no such table")


class Refusals(SqlTest):
    def test_bad_arguments(self):
        for call, message in [
                ("bloom_build(1, 0)", "p must be above 0 and below 1, not 0"),
                ("bloom_build(1, 1)", "p must be above 0 and below 1, not 1"),
                ("bloom_build(1, 'low')", "p must be a number, not 'low'"),
                ("bloom_build(1, 1e-30)", "cannot meet p = 1e-30 for n = 1; use 1e-18 or more"),
                ("bloom_build(1, 0, 1)", "m must be a whole number from 1 to 1099511627776, not 0"),
                ("bloom_build(1, 8, NULL)", "k must be a whole number from 1 to 2048, not NULL"),
                ("bloom_build(1, 1e10, 1)", "SQLite holds at most 1000000000"),
                ("bloom_build(zeroblob(2e6), 8, 1)", "over the limit of 1 MiB"),
                ("bloom_empty(8.5, 1)", "m must be a whole number"),
                ("bloom_empty(8, 1, 'md5')", "scheme 'md5'; choose from sha256, xxh3, parquet"),
                ("bloom_empty(1000, 8, 'parquet')", "not m = 1000, k = 8; use m = 1024, k = 8"),
                ("bloom_empty(256, 7, 'parquet')", "needs k = 8"),
                ("bloom_indexes('a', -1, 1)", "m must be a whole number from 1 up, not -1"),
                ("bloom_indexes('a', 8, 2049)", "k must be a whole number from 1 to 2048"),
                ("bloom_add((SELECT bloom_build(NULL)), 1)", "start from bloom_empty(m, k)"),
                ("bloom_from_bits(x'00', 9, 1)", "bits must be 2 bytes for m = 9, not 1"),
                ("bloom_from_bits(x'0002', 9, 1)", "a bit set beyond m = 9"),
                ("bloom_from_bits('00', 16, 1)", "bits must be a BLOB, not '00'")]:
            self.assertFails(f"SELECT {call}", call.split("(")[0] + ": ", message)

    def test_bad_sizings(self):
        for arguments, message in [("0, 0.1", "keys must be a whole number from 1 up, not 0"),
                                   ("9, 1.0", "target_fpr must be above 0 and below 1, not 1"),
                                   ("9, NULL", "target_fpr must be a number, not NULL"),
                                   ("1e18, 0.001", "need 2^63 bits or more")]:
            self.assertFails(f"SELECT * FROM bloom_sizing({arguments})", "bloom_sizing: ", message)

    def test_a_shape_may_change_its_spelling_but_not_its_value(self):
        self.db.table("t", [("a", 99, 3, None), ("b", "99", 3.0, "SHA256")], "key, m, k, scheme")
        self.assertEqual(self.db.value("SELECT bloom_build(key, m, k, scheme) FROM t"),
                         model.Filter(99, 3, "ab").stored())
        for arguments, message in [("rowid / 4.0", "p must be the same in every row, but 0.25"),
                                   ("rowid, 1", "but 1, 1, sha256 became 2, 1, sha256"),
                                   ("8, rowid", "became 8, 2, sha256"),
                                   ("8, 1, iif(rowid = 1, 'xxh3', NULL)", "became 8, 1, sha256")]:
            self.assertFails(f"SELECT bloom_build(key, {arguments}) FROM t", message)

    def test_unlike_filters_do_not_unite(self):
        for other in "255, 8", "256, 7", "256, 8, 'xxh3'":
            pair = f"bloom_empty(256, 8), bloom_empty({other})"
            rows = f"(SELECT bloom_empty(256, 8) AS f UNION ALL SELECT bloom_empty({other}))"
            for query in f"SELECT bloom_union({pair})", f"SELECT bloom_union(f) FROM {rows}":
                self.assertFails(query, "bloom_union: the filters differ in shape, one with "
                                 "m = 256, k = 8, sha256", "bloom_sizing", "bloom_build(key, m, k")

    def test_endless_keys_stop_at_the_memory_budget(self):
        self.assertFails("""SELECT lrubloom_config('memory', 1e6);
                            SELECT bloom_build(value) FROM generate_series(1, 1e9)""",
                         "bloom_build: this needs more than the memory budget")


if __name__ == "__main__":
    main()
