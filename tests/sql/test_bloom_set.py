"""A bloom_set's answers, growth and stored form."""

import math
import shutil

import models.bloom_set as model
from harness.bloom_set import SetTest, add, found
from harness.shell import FIXTURES, SANITIZED, SqlTest, literal, main
from models.hll import gaps


class Growth(SqlTest):
    def create(self, target):
        self.db.text(f"""DROP TABLE IF EXISTS seen;
                         CREATE VIRTUAL TABLE seen USING bloom_set(fpr={target})""")

    def test_rows_answers_and_stats_equal_the_model_at_every_size(self):
        for target in 0.5, 0.001, 1e-9:
            self.create(target)
            expected, last = model.Set(target), 0
            for size in 0, 1, 64, 65, 129, 1000, 5000:
                self.db.text("BEGIN;" + add(last + 1, size))
                for key in range(last + 1, size + 1):
                    expected.add(key)
                last = size
                rows = expected.rows()
                keys, stored, fpr, stated = self.db.row("SELECT * FROM bloom_set_stats('seen')")
                self.assertEqual((keys, stored),
                                 (len(expected.prefixes), sum(len(data) for _, data in rows)))
                self.assertTrue(math.isclose(fpr, expected.fpr()) and math.isclose(stated, target))
                self.assertEqual(self.db.rows("COMMIT; SELECT * FROM seen_buckets"), rows)
            self.assertEqual(
                self.db.column("SELECT key FROM generate_series(1, 9000), seen WHERE key = value"),
                [key for key in range(1, 9001) if key in expected])

    def test_the_rate_is_as_reported_and_within_the_target(self):
        """At 0.9, the oldest fingerprints run out of bits after 262,144 keys."""
        probes = 200_000
        for target, most in (0.001, 200_000), (0.9, 700_000):
            self.create(target)
            last = 0
            for size in [100, 20_000] if SANITIZED else [100, 4097, 131_000, most]:
                self.db.text(add(last + 1, size))
                last = size
                fpr = self.db.value("SELECT fpr FROM bloom_set_stats('seen')")
                self.assertLessEqual(fpr, target)
                self.assertAlmostEqual(self.db.value(found(-probes, -1)), fpr * probes,
                                       delta=4 * math.sqrt(fpr * probes) + 1)
            self.assertEqual(self.db.value(found(1, last)), last)

    def test_the_file_takes_under_four_bytes_a_key_however_it_grew(self):
        self.create(0.001)
        for last in range(10_000, 50_001 if SANITIZED else 200_001, 10_000):
            size = self.db.value(add(last - 9999, last) + """
                SELECT (page_count - 4) * page_size FROM pragma_page_count, pragma_page_size""")
            self.assertLess(size, 4 * last)

    def test_adding_keys_again_writes_nothing(self):
        self.create(0.01)
        stats = "SELECT * FROM bloom_set_stats('seen')"
        before = self.db.row(add(1, 20_000) + stats)
        changes = self.db.value("SELECT total_changes()")
        self.db.text(add(1, 20_000).replace("INSERT", "INSERT OR IGNORE"))
        self.assertEqual(self.db.value("SELECT total_changes()"), changes)
        self.assertEqual(self.db.row(add(1, 20_000) + stats), before)

    def test_one_insert_writes_a_few_pages(self):
        self.db = self.open("set.db")
        self.db.text("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        self.create(0.001)
        self.db.text(add(1, 100_000) + "PRAGMA wal_checkpoint")
        pages = [self.db.row(f"INSERT INTO seen VALUES (-{key}); PRAGMA wal_checkpoint")[1]
                 for key in range(1, 131)]
        self.assertLess(sum(pages) / len(pages), 4)
        self.assertLess(max(pages), 16)

    def test_a_set_larger_than_its_memory_is_the_same_set(self):
        self.create(0.001)
        self.db.text("SELECT lrubloom_config('memory', 65536); BEGIN;" + add(1, 9000))
        self.assertGreater(self.db.value("SELECT count(*) FROM seen_buckets"), 100)
        self.assertEqual(self.db.value(found(1, 9000)), 9000)
        self.assertEqual(self.db.rows("COMMIT; SELECT * FROM seen_buckets"),
                         model.Set(0.001, range(1, 9001)).rows())
        self.assertEqual(self.db.value(found(1, 9000)), 9000)

    def test_options(self):
        for options, target in ("", 0.01), ("()", 0.01), ("(.25)", 0.25), ("(FPR = '.5')", 0.5):
            self.assertAlmostEqual(self.db.value(
                f"""CREATE VIRTUAL TABLE s USING bloom_set{options};
                    SELECT target_fpr FROM bloom_set_stats('s'); DROP TABLE s"""), target)
        for value in "0", "1", "-0.1", "1e-10", "often", "":
            self.assertFails(f"CREATE VIRTUAL TABLE s USING bloom_set(fpr={value})",
                             f"fpr must be a number from 1e-09 to below 1, not '{value}'")
        for options in "capacity=5", "0.1, 0.1":
            self.assertFails(f"CREATE VIRTUAL TABLE s USING bloom_set({options})",
                             "unknown argument", "write bloom_set(fpr=0.001)")
        self.assertFails("CREATE TABLE s_buckets(x); CREATE VIRTUAL TABLE s USING bloom_set",
                         "already exists")
        self.assertEqual(self.db.column("SELECT name FROM sqlite_schema"), ["s_buckets"])


class Queries(SetTest):
    def setUp(self):
        super().setUp()
        self.db.text("INSERT INTO seen VALUES (42), ('a'), (''), (1.5), (NULL), ('é'), (x'00ff')")

    def test_a_key_is_its_bytes_and_a_row_shows_what_was_asked(self):
        self.assertStores([42, "a", "", 1.5, "é", b"\0\xff"])
        for key in 42, 42.0, "42", b"42", "a", b"a", "", b"", "1.5", "é".encode(), b"\0\xff":
            for test in "key = {}", "{} = key", "key IS {}", "key IN ({}, 'absent')":
                row = self.db.row(f"SELECT key, typeof(key) = typeof({{0}}) FROM seen "
                                  f"WHERE {test.format('{0}')}", key)
                self.assertEqual(row, (key, 1))
        for key in "042", "42.0", "A", 43, None, b"\0":
            self.assertEqual(self.db.rows("SELECT * FROM seen WHERE key = {}", key), [])

    def test_lists_give_each_key_once(self):
        for test, keys in [("key IN (42.0, 43.0)", [42.0]), ("key IN ('a', x'61', NULL)", ["a"]),
                           ("key IN ('a', '42', 42, 1.5, 7)", [1.5, 42, "a"]), ("key IN ()", []),
                           ("key = 'a' OR key = x'61'", ["a"]),
                           ("(key = 42 AND random()) OR (key = '42' AND random())", [42]),
                           ("key IN (SELECT value FROM generate_series(1, 70000))", [42]),
                           ("key IN (42, 'a') AND key != 42", ["a"])]:
            self.assertEqual(self.db.column(f"SELECT key FROM seen WHERE {test}"), keys, test)

    def test_joins_with_columns_of_every_affinity(self):
        for affinity in "", "INTEGER", "REAL", "TEXT", "NUMERIC":
            self.db.table("t", [42, "42", "a", "b", None], f"key {affinity}")
            for query, count in [
                    ("t JOIN seen USING (key)", 3), ("seen, t WHERE t.key = seen.key", 3),
                    ("t LEFT JOIN seen ON seen.key = t.key WHERE seen.key IS NULL", 2),
                    ("t WHERE EXISTS (SELECT 1 FROM seen WHERE key = t.key)", 3),
                    ("seen WHERE key IN (SELECT key FROM t)", 2),
                    ("t, seen AS a, seen AS b WHERE a.key = t.key AND b.key = a.key", 3)]:
                self.assertEqual(self.db.value(f"SELECT count(*) FROM {query}"), count, query)

    def test_insert_or_ignore_counts_new_keys(self):
        self.db.table("t", [1, 2])
        self.assertEqual(self.db.rows("""
            INSERT OR IGNORE INTO seen VALUES ('a'), ('b'), ('b'), (NULL); SELECT changes(), 0;
            INSERT OR REPLACE INTO seen VALUES ('a'), ('c'); SELECT changes(), last_insert_rowid()
            """), [(1, 0), (2, 2)])

    def test_a_statement_may_probe_the_set_that_it_adds_to(self):
        self.db.text("""INSERT INTO seen SELECT value FROM generate_series(1, 500)
                        WHERE NOT EXISTS (SELECT 1 FROM seen WHERE key = value)""")
        self.assertEqual(self.db.value(found(1, 600)), 500)

    def test_what_a_set_cannot_do(self):
        self.db.table("t", ["A"], "key COLLATE NOCASE")
        for sql in ["SELECT * FROM seen", "SELECT count(*) FROM seen", "DELETE FROM seen",
                    "SELECT * FROM seen WHERE key LIKE 'a'", "SELECT 'a' IN seen",
                    "SELECT * FROM seen WHERE rowid = 1", "UPDATE seen SET key = 1",
                    "SELECT * FROM seen CROSS JOIN t USING (key)",
                    "SELECT * FROM t, seen WHERE t.key = seen.key"]:
            self.assertFails(sql, "bloom_set: cannot scan 'seen'", "WHERE key = value")
        for sql in "DELETE FROM seen WHERE key = 'a'", "UPDATE seen SET key = 1 WHERE key = 42":
            self.assertFails(sql, "cannot DELETE or UPDATE a key of 'seen'")
        self.assertFails("INSERT INTO seen VALUES (zeroblob(1048577))", "over the limit of 1 MiB")
        self.assertEqual(self.db.value("SELECT count(*) FROM seen WHERE key IN ('a', 42, 1)"), 2)

    def test_stats_find_a_set_as_sql_would(self):
        self.db.text('''CREATE VIRTUAL TABLE temp.seen USING bloom_set;
                        CREATE VIRTUAL TABLE "a.b ""c" USING bloom_set; CREATE TABLE t(key)''')
        for name, keys in ("seen", 0), ("MAIN.Seen", 6), ('a.b "c', 0):
            self.assertEqual(self.db.value("SELECT keys FROM bloom_set_stats({})", name), keys)
        self.assertFails("SELECT * FROM bloom_set_stats('absent')", "no such table: absent")
        self.assertFails("SELECT * FROM bloom_set_stats('t')", "USING bloom_set, not 't'")

    def test_a_utf16_database_stores_the_same_rows(self):
        self.db = self.open()
        self.db.text(f"""PRAGMA encoding = 'UTF-16be';
                         CREATE VIRTUAL TABLE "é" USING bloom_set({self.TARGET});
                         INSERT INTO "é" VALUES ('漢字'), (7)""")
        self.assertStores(["漢字", 7], "é")
        self.assertEqual(self.db.column("SELECT key FROM é WHERE key IN ('漢字', '7', 'x')"),
                         ["7", "漢字"])


class Stored(SetTest):
    def test_version_1_stays_readable(self):
        shutil.copy(FIXTURES / "stored/bloom_set_v1.db", self.folder / "old.db")
        self.db = self.open("old.db")
        self.assertEqual(self.db.value(found(1, 300)), 300)
        self.assertEqual(self.db.rows(add(301, 400) + "SELECT * FROM seen_buckets"),
                         model.Set(0.001, range(1, 401)).rows())

    def test_every_kind_of_damage_is_an_error_and_the_set_can_be_dropped(self):
        def put(row_id, data):
            return f"UPDATE seen_buckets SET data = {data} WHERE id = {row_id}"

        def bucket(body):
            return put(5, literal(model.sealed(body, 5))), "row 5 is not a bucket"

        def header(*fields):
            return put(0, literal(model.header(*fields))), "row 0 is not a header"

        end = 2**42
        for damage, fault in [
                ("DELETE FROM seen_buckets", "row 0 is missing"),
                ("DELETE FROM seen_buckets WHERE id = 5", "row 5 is missing"),
                ("DROP TABLE seen_buckets", "no such table"),
                ("ALTER TABLE seen_buckets RENAME data TO other", "no such column"),
                *((put(5, value), "row 5 is cut short") for value in ["NULL", 7, "'text'", "x''"]),
                *((put(row_id, value), f"row {row_id} fails its checksum") for row_id in [0, 5]
                  for value in ["zeroblob(length(data))", "substr(data, 1, 20)",
                                "(SELECT data FROM seen_buckets WHERE id = 6)"]),
                bucket(b""), bucket(b"\x7f\1"), bucket(gaps([0], end)),
                bucket(gaps([4, 7], end)), bucket(gaps([9], end) + b"\0"),
                header(0, 300, 5), header(1e-9, 0, 0), header(1e-9, 321, 5), header(1e-9, 9, 5),
                header(1e-9, 2**36, 2**30), (put(0, literal(model.sealed(b"LBS\1", 0))), "header")]:
            with self.subTest(damage=damage):
                self.db.text(add(1, 300) + found(1, 300) + damage)
                for sql in found(1, 300), add(301, 600):
                    self.assertFails(sql, "bloom_set: 'seen' is damaged", fault, "from a backup")
                self.db.text("DROP TABLE seen; CREATE VIRTUAL TABLE seen USING bloom_set(1e-9)")

    def test_a_newer_version_asks_for_an_upgrade(self):
        self.db.text("UPDATE seen_buckets SET data = CAST('LBS' || char(2) AS BLOB) WHERE id = 0")
        self.assertFails("SELECT * FROM bloom_set_stats('seen')", "version 2", "upgrade lrubloom")

    def test_a_full_set_refuses_new_keys(self):
        buckets = 2**23 - 1
        row_id = int("1" + model.hash_bits("a")[:23], 2)
        self.db.text("REPLACE INTO seen_buckets VALUES (0, {}), ({}, {})",
                     model.header(self.TARGET, 64 * buckets, buckets), row_id,
                     model.sealed(b"\0", row_id))
        self.assertFails("INSERT INTO seen VALUES ('a')", "'seen' is full", "536870848 keys")

    def test_a_shadow_table_that_uses_its_own_set_is_an_error(self):
        self.db.text("""DROP TABLE seen_buckets;
                        CREATE VIEW seen_buckets(id, data) AS SELECT 0, key FROM seen WHERE key = 1
                        """)
        self.assertFails(found(1, 1), "'seen' is used by its own shadow table")


if __name__ == "__main__":
    main()
