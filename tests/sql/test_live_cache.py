"""lru_cache and lru_get: the rules of get and put, against a model."""

import random

from harness import SqlTest, literal, main
from model_live import Cache

VALUES = [0, 0.0, "", b"", None, 1, -1, 2**63 - 1, -2**63, 0.1, 1.0, 1e308, "0", "007", "é☃",
          "it's", b"\0", b"\xff\0a", "x" * 300]
KEYS = ["", "007", "7", 7, 7.0, b"7", 42, "42", 42.0, "42.0", 0.5, "0.5", "a", "A", b"a", "a ",
        "é", "e\u0301", "a,b|c", "'", b"\xff", *(f"k{n}" for n in range(60))]


def typed(rows):
    """Python holds 0 equal to 0.0."""
    return [[(type(value), value) for value in row] for row in rows]


def random_step(chance, model):
    """Applies an operation to the model, and returns its SQL and the rows that it should give."""
    key, other, value = chance.choice(KEYS), chance.choice(KEYS), chance.choice(VALUES)
    k, v = literal(key), literal(value)
    kind = chance.choices(["get", "put", "add", "peek", "delete", "update", "rekey", "list"],
                          [30, 40, 5, 5, 5, 5, 3, 3])[0]
    if kind == "get":
        return f"SELECT lru_get('c', {k})", [(model.get(key),)]
    if kind == "put":
        model.put(key, value)
        return f"INSERT INTO c(key, value) VALUES ({k}, {v})", []
    if kind == "add":
        if key not in model:
            model.put(key, value)
        return f"INSERT OR IGNORE INTO c VALUES ({k}, {v})", []
    if kind == "peek":
        return f"SELECT count(*) FROM c WHERE key = {k}", [(int(key in model),)]
    if kind == "delete":
        model.delete(key)
        return f"DELETE FROM c WHERE key = {k}", []
    if kind == "update":
        if key in model:
            model.put(key, value)
        return f"UPDATE c SET value = {v} WHERE key = {k}", []
    if kind == "rekey" and other not in model:
        if key in model:
            model.delete(key)
            model.put(other, value)
        return f"UPDATE c SET key = {literal(other)}, value = {v} WHERE key = {k}", []
    rows = model.rows()
    return "SELECT key, value FROM c; SELECT count(*) FROM c", [*rows, (len(rows),)]


class LiveCache(SqlTest):
    def create(self, options="capacity=3", keys=""):
        self.db.text(f"DROP TABLE IF EXISTS c; CREATE VIRTUAL TABLE c USING lru_cache({options})")
        for key in keys:
            self.db.text("INSERT INTO c VALUES ({}, {})", key, key.upper())

    def keys(self):
        return "".join(self.db.column("SELECT key FROM c"))

    def test_random_operations_match_the_model(self):
        for policy in "lru", "fifo":
            for capacity in 0, 1, 2, 7, 40, 1000:
                with self.subTest(policy=policy, capacity=capacity):
                    chance, model = random.Random(capacity), Cache(capacity, policy)
                    self.create(f"capacity={capacity}, policy={policy}")
                    steps = [random_step(chance, model) for _ in range(4000)]
                    rows = self.db.rows(";\n".join(sql for sql, _ in steps))
                    self.assertEqual(typed(rows), typed(r for _, due in steps for r in due))

    def test_a_replay_in_one_statement_misses_as_the_model_does(self):
        trace = self.db.column("SELECT key FROM trace_zipf(20000, 3000)")
        for policy in "lru", "fifo":
            model, misses = Cache(500, policy), 0
            for n, key in enumerate(trace, 1):
                if model.get(key) is None:
                    misses += 1
                    model.put(key, n)
            self.create(f"500, {policy}")
            self.assertEqual(self.db.value("""INSERT INTO c SELECT key, n
                FROM trace_zipf(20000, 3000) WHERE lru_get('c', key) IS NULL;
                SELECT changes()"""), misses)
            self.assertEqual(self.db.rows("SELECT * FROM c"), model.rows())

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
                                ("key = 'b' COLLATE NOCASE", ["B"]), ("value = 'A'", ["a"]),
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
                                ("3, lru, 4", "unknown argument '4'"),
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


if __name__ == "__main__":
    main()
