"""lru_cache and its functions, case by case."""

import time

from harness.shell import SqlTest, literal, main
from models.live import POLICIES

VALUES = [0, 0.0, "", b"", None, 1, -1, 2**63 - 1, -2**63, 0.1, 1.0, 1e308, "0", "007", "é☃",
          "it's", b"\0", b"\xff\0a", "x" * 300]


class LiveCache(SqlTest):
    def create(self, options="capacity=3", keys=""):
        self.db.text(f"DROP TABLE IF EXISTS c; CREATE VIRTUAL TABLE c USING lru_cache({options})")
        for key in keys:
            self.db.text("INSERT INTO c VALUES ({}, {})", key, key.upper())

    def keys(self):
        return "".join(self.db.column("SELECT key FROM c"))

    def stats(self, columns):
        return self.db.row(f"SELECT {columns} FROM lru_cache_stats('c')")

    def test_hits_equal_those_of_a_replay(self):
        self.db.text("""CREATE TABLE t AS SELECT key, 5 + abs(key * 7919 % 400) AS size
                        FROM trace_zipf(20000, 3000)""")
        for policy in POLICIES:
            for capacity in 0, 1, 9, 500, "300B", "50kB":
                with self.subTest(policy=policy, capacity=capacity):
                    self.create(f"{capacity!r}, {policy}")
                    misses = self.db.value("""INSERT INTO c SELECT key, zeroblob(size - length(key))
                        FROM t WHERE lru_get('c', key) IS NULL; SELECT changes()""")
                    due = self.db.row("SELECT hits, misses, evictions FROM lru_replay('t', {}, {})",
                                      capacity, policy)
                    self.assertEqual(self.stats("hits, misses, evictions"), due)
                    self.assertEqual(misses, due[1])

    def test_entries_expire_however_they_are_looked_for(self):
        looks = {"SELECT lru_get('{}', 'a') NOT NULL", "SELECT count(*) FROM {}",
                 "SELECT count(*) FROM {} WHERE key = 'a'", "SELECT lru_delete('{}', 'a')",
                 "SELECT entries FROM lru_cache_stats('{}')",
                 "INSERT OR IGNORE INTO {} VALUES ('a', 2); SELECT 1 - changes()"}
        for n in range(len(looks)):
            for name, ttl in (f"brief{n}", 0.01), (f"lasting{n}", 1e6):
                self.db.text(f"""CREATE VIRTUAL TABLE {name} USING lru_cache(5, ttl={ttl});
                                 INSERT INTO {name} VALUES ('a', 1)""")
        time.sleep(0.02)
        for n, look in enumerate(looks):
            self.assertEqual(self.db.value(look.format(f"brief{n}")), 0, look)
            self.assertEqual(self.db.value(look.format(f"lasting{n}")), 1, look)
        self.create("5, ttl='10ms'", "abc")
        time.sleep(0.02)
        self.assertEqual(self.stats("*"), (0, 0, 0, 0, 0, 3))

    def test_a_real_number_in_a_list_is_its_key_and_text_is_text(self):
        self.create("9", ["42", "43.0", "100"])
        self.db.table("texts", ["42.0", "43.0"])
        self.db.text(".parameter set @real 42.0\n.parameter set @text \"'43.0'\"")
        for condition, keys in [("IN (42.0, 43.0)", ["42"]), ("IN ('42.0', '43.0')", ["43.0"]),
                                ("IN (@real, @text)", ["42", "43.0"]), ("IN texts", ["43.0"]),
                                ("IN (4.20E+1, 1e2) /* it's '42.0' */", ["100", "42"]),
                                ("IN ('42.0', 'x') -- 42.0\n", []),
                                ("NOT IN (42, 100)", ["43.0"]), ("> 42", ["43.0"])]:
            self.assertEqual(self.db.column(f"SELECT key FROM c WHERE key {condition} ORDER BY 1"),
                             keys, condition)

    def test_a_scan_that_ends_late_is_copied_for_a_newer_one(self):
        self.create("9", "abc")
        self.assertEqual(self.db.rows("""SELECT key, lru_delete('c', 'b'),
            (SELECT count(*) FROM c AS later WHERE later.key > c.key) FROM c"""),
                         [("a", 1, 1), ("b", 0, 1), ("c", 0, 0)])

    def test_values_come_back_bit_for_bit(self):
        for encoding in "UTF-8", "UTF-16be":
            self.db = self.open()
            self.db.text(f"PRAGMA encoding = '{encoding}'")
            self.create()
            for value in *map(literal, [*VALUES, -0.0, 5e-324, "a\0b"]), "9e999", "zeroblob(99999)":
                look = "typeof({0}), hex({0}), CASE typeof({0}) WHEN 'real' " \
                       "THEN ieee754_to_blob({0}) END"
                self.db.text(f"INSERT INTO c VALUES ('é', {value})")
                due = self.db.row("SELECT " + look.format(value))
                self.assertEqual(self.db.row(f"SELECT {look.format('value')} FROM c"), due)
                self.assertEqual(self.db.row("SELECT " + look.format("lru_get('c', x'c3a9')")), due)

    def test_a_hit_on_a_null_value_still_refreshes(self):
        self.create(keys="abc")
        self.db.text("UPDATE c SET value = NULL; SELECT lru_get('c', 'a')")
        self.assertEqual(self.keys(), "bca")

    def test_null_is_no_key(self):
        self.create(keys=["", "a"])
        self.db.text("INSERT INTO c VALUES (NULL, 1); DELETE FROM c WHERE key = NULL")
        self.assertIsNone(self.db.value("SELECT lru_get('c', NULL)"))
        self.assertEqual(self.db.rows("SELECT * FROM c WHERE key = (SELECT NULL)"), [])
        self.assertEqual(self.db.row("SELECT lru_put('c', NULL, 1), lru_delete('c', NULL)"), (1, 0))
        self.assertEqual(self.db.value("UPDATE OR IGNORE c SET key = NULL; SELECT changes()"), 0)
        self.assertFails("UPDATE c SET key = NULL", "lru_cache: a key cannot be set to NULL")
        self.assertEqual(self.db.column("SELECT key FROM c"), ["", "a"])

    def test_a_scan_sees_the_cache_as_it_began(self):
        self.create("capacity=5", "abcde")
        self.assertEqual(self.db.column("SELECT lru_get('c', key) FROM c"), list("ABCDE"))
        self.assertEqual(self.db.rows("SELECT key, lru_get('c', 'c') FROM c"),
                         [(key, "C") for key in "abcde"])
        self.assertEqual(self.keys(), "abdec")
        pairs = self.db.column("""SELECT x.key || y.key FROM c x CROSS JOIN c y
                                  WHERE lru_get('c', y.key) NOT NULL LIMIT 7""")
        self.assertEqual(pairs, ["aa", "ab", "ad", "ae", "ac", "ba", "bb"])

    def test_statements_that_read_and_write_the_cache(self):
        self.create("capacity=4", "abc")
        self.db.text("INSERT INTO c SELECT upper(key), value FROM c")
        self.assertEqual(self.keys(), "cABC")
        self.db.text("UPDATE c SET value = lru_get('c', 'A') || value")
        self.assertEqual(self.db.column("SELECT value FROM c"), ["AC", "AA", "AB", "AC"])
        self.db.text("DELETE FROM c WHERE lru_get('c', key) = 'AC'")
        self.assertEqual(self.keys(), "AB")
        self.db.text("DELETE FROM c")
        self.assertEqual(self.keys(), "")

    def test_lookups(self):
        self.create("capacity=9", ["a", "B", "7"])
        for condition, keys in [("key IN ('a', 7, 'z')", ["7", "a"]), ("key > 'B'", ["a"]),
                                ("key = 'b' COLLATE NOCASE", ["B"]), ("key <> NULL", []),
                                ("key <> 'b' COLLATE NOCASE", ["7", "a"]),
                                ("key IN ('a', 'B') AND key IN (7, 'a')", ["a"]),
                                ("key IS NOT NULL", ["7", "B", "a"]), ("key IS NULL", []),
                                ("key COLLATE NOCASE IN ('A', 'a', 'b')", ["B", "a"]),
                                ("value = 'A'", ["a"]),
                                ("key = 'a' OR key = 'B' OR value = 'A'", ["B", "a"])]:
            self.assertEqual(self.db.column(f"SELECT key FROM c WHERE {condition} ORDER BY 1"),
                             keys)
        self.assertEqual(self.keys(), "aB7")

    def test_a_join_looks_each_key_up(self):
        self.create()
        self.db.table("t", ["a"])
        self.assertIn("c VIRTUAL TABLE INDEX 1",
                      self.db.text("EXPLAIN QUERY PLAN SELECT * FROM c JOIN t USING (key)"))

    def test_a_key_cannot_be_changed_to_a_resident_one(self):
        self.create(keys="ab")
        self.assertFails("UPDATE c SET key = 'b' WHERE key = 'a'", "'b' is in the cache already")
        self.db.text("UPDATE OR IGNORE c SET key = 'b' WHERE key = 'a'")
        self.assertFails("BEGIN; UPDATE OR ROLLBACK c SET key = 'b'", "'b' is in the cache already")
        self.assertFails("COMMIT", "no transaction is active")
        self.assertEqual(self.db.rows("SELECT * FROM c"), [("a", "A"), ("b", "B")])

    def test_a_put_leaves_the_last_rowid_alone(self):
        self.db.table("t", ["a", "b"])
        self.create(keys="a")
        self.assertEqual(self.db.value("SELECT last_insert_rowid()"), 2)

    def test_ways_to_write_the_options(self):
        for options in ("2, fifo", " POLICY = 'FIFO' , Capacity = \"2\"", "'2.0', policy=fifo"):
            self.create(options, "abac")
            self.assertEqual(self.keys(), "bc", options)
        self.create("capacity=9223372036854775807", "aba")
        self.assertEqual(self.keys(), "ba")

    def test_bad_options(self):
        for options, phrase in [("", "capacity is missing"), ("policy=lru", "capacity is missing"),
                                ("capacity=-1", "from 0 up, not '-1'"), ("1.5", "not '1.5'"),
                                ("capacity='10%'", "number of entries"), ("capacity=", "not ''"),
                                ("3, policy=lur", "unknown policy 'lur'; choose from lru, fifo"),
                                ("size=3", "unknown argument 'size=3'"),
                                ("3, lru, 4, 5", "unknown argument '5'"), ("'3 apples'", "'64MB'"),
                                ("3, ttl=0", "above 0, not '0'"), ("3, ttl='5x'", "seconds"),
                                ("3, capacity=4", "repeated argument 'capacity=4'")]:
            self.assertFails(f"CREATE VIRTUAL TABLE c USING lru_cache({options})",
                             "lru_cache: ", phrase)

    def test_a_refused_put_changes_nothing(self):
        self.create(keys="abc")
        self.assertFails("INSERT INTO c VALUES (zeroblob(1048577), 1)", "over the limit of 1 MiB")
        self.db.text("""SELECT lrubloom_config('memory', 100000);
                        UPDATE c SET value = zeroblob(60000) WHERE key = 'c'""")
        self.assertFails("INSERT INTO c VALUES ('d', zeroblob(60000))",
                         "lru_cache: the cache would outgrow", "lrubloom_config('memory'")
        self.assertEqual(self.keys(), "abc")
        self.db.text("DELETE FROM c WHERE key = 'c'; INSERT INTO c VALUES ('d', zeroblob(60000))")
        self.assertEqual(self.keys(), "abd")

    def test_a_full_cache_may_go_on_at_its_budget_but_not_past_it(self):
        self.db.text("SELECT lrubloom_config('memory', 100000)")
        for policy in POLICIES:
            for capacity in "3", "'91kB'":
                self.create(f"{capacity}, {policy}")
                for key in "abcdef":
                    self.db.text("SELECT lru_put('c', {}, zeroblob(30000)) IS NULL", key)
                self.assertEqual(self.stats("entries, evictions"), (3, 3))
            self.create(f"3, {policy}")
            self.assertFails("INSERT INTO c VALUES (1, zeroblob(40000)), (2, zeroblob(40000)), "
                             "(3, 0), (4, zeroblob(70000))", "the cache would outgrow")


if __name__ == "__main__":
    main()
