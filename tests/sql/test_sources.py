"""Sources: their order, their columns, their keys, and what they may not do."""

import random
import struct

from harness.shell import SqlTest, literal, main

ORDER = list("cabadcb")


class SourceTest(SqlTest):
    def keys(self, source):
        return self.db.column("SELECT key FROM lru_events({}, 1)", source)

    def assertRefused(self, source, *phrases):
        self.assertFails(f"SELECT * FROM trace_stats({literal(source)})", "trace_stats: ", *phrases)


class Order(SourceTest):
    def setUp(self):
        super().setUp()
        self.db.table("t", [(key, "padding" * 9) for key in ORDER], "key TEXT, other TEXT")
        self.db.text("CREATE INDEX by_key ON t(key); ANALYZE")

    def test_an_index_does_not_reorder_a_table(self):
        self.assertEqual(self.db.column("SELECT key FROM t"), sorted(ORDER))
        self.assertEqual(self.keys("t"), ORDER)

    def test_nor_does_reverse_unordered_selects(self):
        self.db.text("PRAGMA reverse_unordered_selects = ON")
        self.assertEqual(self.keys("t"), ORDER)

    def test_views_and_queries_keep_their_own_order(self):
        self.db.text("""CREATE VIEW whole AS SELECT * FROM t;
                        CREATE VIEW backwards AS SELECT key FROM t ORDER BY rowid DESC""")
        self.assertEqual(self.keys("whole"), ORDER)
        self.assertEqual(self.keys("backwards"), ORDER[::-1])
        self.assertEqual(self.keys("SELECT * FROM t"), ORDER)
        self.assertEqual(self.keys("SELECT key FROM t ORDER BY rowid DESC LIMIT 3"), list("bcd"))

    def test_a_virtual_table_keeps_its_own_order(self):
        self.db.text("""CREATE VIRTUAL TABLE words USING fts5(key);
                        INSERT INTO words SELECT key FROM t ORDER BY rowid""")
        self.assertEqual(self.keys("words"), ORDER)

    def test_columns_that_shadow_the_rowid(self):
        rows = [(key, -n, -n) for n, key in enumerate(ORDER)]
        self.db.table("shadowed", rows, "key, ROWID, _rowid_")
        self.assertEqual(self.keys("shadowed"), ORDER)
        self.db.text("ALTER TABLE shadowed ADD COLUMN oid")
        self.assertRefused("shadowed", "hide the order", "ORDER BY")

    def test_a_without_rowid_table_is_refused(self):
        self.db.text("CREATE TABLE w(key PRIMARY KEY) WITHOUT ROWID")
        self.assertRefused("w", "'w' is a WITHOUT ROWID table", "ORDER BY")


class Names(SourceTest):
    def test_any_name_is_a_name(self):
        for name in ["a b", 'x"y', "it's", "a.b", "main.t", "file:t", "SELECT 1", "é", "t; DROP"]:
            self.db.table('"' + name.replace('"', '""') + '"', [name])
            self.assertEqual(self.keys(name), [name])

    def test_schemas_are_searched_as_sqlite_does(self):
        self.db.text("ATTACH ':memory:' AS aux")
        for schema in "aux", "main", "temp":
            self.db.table(f"{schema}.t", [schema])
            self.assertEqual(self.keys("T"), [schema])
        self.assertEqual(self.keys("AUX.t") + self.keys("main.t"), ["aux", "main"])
        self.assertRefused("nowhere.t", "no such table: 'nowhere.t'")

    def test_uncommitted_rows_are_seen(self):
        self.db.text("BEGIN; CREATE TABLE t(key); INSERT INTO t VALUES ('new')")
        self.assertEqual(self.keys("t"), ["new"])

    def test_a_result_can_fill_a_table(self):
        self.db.table("t", "aba")
        self.db.text("""CREATE TABLE r AS SELECT hits FROM lru_replay('t', 2);
                        INSERT INTO t SELECT key FROM lru_contents('t', 2)""")
        self.assertEqual(self.db.column("SELECT * FROM r; SELECT * FROM t"), [1, *"ababa"])

    def test_a_file(self):
        (self.folder / "it's a file").write_text("x\ny\n")
        self.assertEqual(self.keys("file:it's a file"), ["x", "y"])
        self.assertRefused("file:missing.txt", "missing.txt")

    def test_no_source(self):
        self.assertRefused("missing", "no such table: 'missing'", "file:path")
        self.assertRefused("", "no such table: ''")
        self.assertRefused(None, "source must be text, not NULL")
        self.assertRefused("t\0x", "without a NUL", r"'t\x00x'")
        self.assertRefused("SELECT key FROM missing", "cannot read source: no such table: missing")


class Columns(SourceTest):
    def test_the_key_is_found_by_name_or_by_being_alone(self):
        self.db.table("named", [(1, "a")], "id, KeY")
        self.db.table("alone", ["b"], '"odd "" name"')
        self.assertEqual(self.keys("named") + self.keys("alone") + self.keys("VALUES ('c')"),
                         list("abc"))

    def test_otherwise_the_columns_are_listed(self):
        self.db.table("t", [], "url, at")
        self.assertRefused("t", "no column called 'key'", "only url, at", "SELECT url AS key")

    def test_a_bad_size_matters_only_to_a_call_that_uses_sizes(self):
        good = [("a", " 10 ", "1.5"), (None, "x", "x"), ("a", 2.0, 2)]
        for bad in -1, "12 kB", b"1", float("inf"):
            self.db.table("t", [*good, ("b", bad, 3)], "key, Size, TIME")
            for source in "'t'", "'SELECT * FROM t'":
                self.assertEqual(self.db.value(f"SELECT hits FROM lru_replay({source}, 1)"), 1)
                self.assertFails(f"SELECT * FROM lru_replay({source}, '1kB')", "row 4 ", "the size")
        self.db.table("t", good, "key, Size, TIME")
        self.assertEqual(self.db.rows("SELECT size, time FROM lru_events('t', 1)"),
                         [(10, 1.5), (2, 2)])

    def test_values_that_begin_late(self):
        self.db.table("t", [("a", None, None), ("b", 5, None), ("c", None, 7)], "key, size, time")
        self.assertEqual(self.db.rows("SELECT size, time FROM lru_events({}, 1)",
                                      '{"from": "t", "order": "read"}'),
                         [(5, None), (5, None), (5, 7)])

    def test_a_needed_column_that_is_missing(self):
        self.db.table("t", [("a", 1)], "key, bytes")
        self.assertFails("SELECT * FROM lru_replay('t', '1MB')", "no column called 'size'")
        self.assertFails("SELECT * FROM lru_replay('t', 1) WHERE ttl = 9",
                         "no column called 'time'")

    def test_sizes_that_overflow(self):
        self.db.table("t", [("a", 2**62), ("b", 2**62)], "key, size")
        self.assertFails("SELECT * FROM lru_replay('t', '1MB')", "add up to 2^63")
        self.assertRefused("t", "add up to 2^63")


class Keys(SourceTest):
    def test_one_key_in_many_types(self):
        self.db.table("t", [42, "42", 42.0, b"42", None, "007", "7", -0.0, "", b"", -2**63])
        self.assertEqual(self.keys("t"), [*["42"] * 4, "007", "7", "0", "", "", str(-2**63)])

    def test_a_key_comes_back_as_it_first_arrived(self):
        self.db.table("t", [b"\xff\0", b"a", "a", "b", b"b"])
        self.assertEqual(self.keys("t"), [b"\xff\0", b"a", b"a", "b", "b"])

    def test_reals_are_their_shortest_text(self):
        rng = random.Random(1)
        reals = [0.1, 1e-5, 1e-4, 1e23, 5e-324, 2.0**63, -1.5, *(2.0**e for e in range(-1074, 0))]
        reals += [struct.unpack("d", rng.randbytes(8))[0] for _ in range(2000)]
        reals += [rng.uniform(0, 10 ** rng.randrange(12)) for _ in range(1000)]
        reals = [x for x in reals if x == x and not (x.is_integer() and -2**63 <= x < 2**63)]
        self.db.table("t", [*reals, float("-inf")])
        self.assertEqual(self.keys("t"), [*map(repr, reals), "-Inf"])

    def test_keys_that_differ_in_one_byte_or_in_length(self):
        keys = [bytes(n) for n in range(40)]
        keys += [bytes(i) + b"\1" + bytes(n - i) for n in range(40) for i in range(n + 1)]
        self.db.table("t", keys * 2)
        self.assertEqual(self.keys("t"), keys * 2)

    def test_a_utf16_database_has_the_same_keys(self):
        self.db.text("PRAGMA encoding = 'UTF-16be'")
        self.db.table("t", ["é日本", "é日本".encode(), 7])
        self.assertEqual(self.keys("t"), ["é日本", "é日本", "7"])
        self.assertEqual(self.db.column("SELECT hits FROM lru_replay('t', '[\"50%\", 0]')"), [1, 0])

    def test_the_longest_key(self):
        query = "SELECT printf('%.*c', {}, char(97 + value % 2)) FROM generate_series(1, 40)"
        self.assertEqual(self.db.row("SELECT accesses, distinct_keys FROM trace_stats({})",
                                     query.format(2**20)), (40, 2))
        self.assertRefused(query.format(2**20 + 1), "1048577 bytes", "limit of 1 MiB")


class Safety(SourceTest):
    def test_a_source_cannot_write(self):
        self.db.table("t", "ab")
        for text in ["DELETE FROM t RETURNING key", "WITH x AS (SELECT 1) DELETE FROM t",
                     "SELECT 1; DELETE FROM t", "SELECT 1); DELETE FROM t; --", "DROP TABLE t",
                     "PRAGMA busy_timeout = 77", "SELECT 1; PRAGMA busy_timeout = 77", "BEGIN",
                     "ATTACH 'made.db' AS made", "VACUUM", "-- nothing", "EXPLAIN SELECT 1"]:
            self.assertRefused(text)
        self.assertEqual(self.db.column("SELECT * FROM t; PRAGMA busy_timeout"), ["a", "b", 0])
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_comments_and_a_final_semicolon_are_welcome(self):
        for text in ["select ';' ;; -- done; really", "/* a; b */ VALUES (';') -- c",
                     "-- x\nWITH [a;](`b;`) AS (SELECT ';') SELECT * FROM \"a;\";/* open"]:
            self.assertEqual(self.keys(text), [";"])

    def test_parameters_are_refused(self):
        self.db.text(".parameter set @x 1")
        self.assertRefused("SELECT @x", "has a parameter")

    def test_a_source_that_names_itself_is_an_error(self):
        self.db.text("CREATE TEMP VIEW v AS SELECT key FROM lru_contents('v', 1)")
        self.assertRefused("v", "names itself")
        again = "SELECT key FROM lru_contents((SELECT * FROM q), 1)"
        self.db.table("q", [again])
        self.assertRefused(again, "names itself")
        self.assertRefused("SELECT abs(-9223372036854775807 - 1)", "integer overflow")

    def test_sources_nest(self):
        self.db.table("t", "abcb")
        self.assertEqual(self.keys("SELECT key FROM lru_events('t', 2) WHERE NOT hit"), list("abc"))

    def test_a_stored_view_cannot_run_sql_or_read_files(self):
        for call in "trace_stats('VALUES (1)')", "lru_replay('t', 1)", "trace_file('t')":
            self.db.text(f"DROP VIEW IF EXISTS v; CREATE VIEW v AS SELECT * FROM {call}")
            self.assertFails("SELECT * FROM v", "unsafe use")

    def test_pure_functions_work_in_an_untrusted_schema(self):
        self.db.text("""PRAGMA trusted_schema = OFF;
                        CREATE VIEW v AS SELECT round_half_even(n, 0) FROM trace_zipf(1, 1)""")
        self.assertEqual(self.db.value("SELECT * FROM v"), 1)

    def test_the_internal_function_does_nothing_for_a_user(self):
        self.assertFails("SELECT lrubloom_internal_feed('a')", "lrubloom's own use")
        self.assertRefused("SELECT lrubloom_internal_feed('a')", "lrubloom's own use")


if __name__ == "__main__":
    main()
