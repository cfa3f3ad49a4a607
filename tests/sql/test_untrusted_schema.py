"""A stranger's database cannot make lrubloom read files, run SQL, or change settings or caches."""

import itertools

from harness.shell import BUILD, SqlError, SqlTest, main

LOAD = f'.load "{BUILD}/lrubloom"\n'
SECRET = "PRIVATE"

# The host's writefile() shows whether a source's SQL ran.
WRITES = "'SELECT writefile(''written'', ''x'') AS key'"
CALLS = {
    "trace_load": f"trace_load({WRITES})",
    "lru_advise": f"lru_advise({WRITES})",
    "bloom_load": "bloom_load('SELECT bloom_build(writefile(''written'', ''x''))')",
    "lrubloom_config": "lrubloom_config('threads', 77)",
    "lru_get": "lru_get('mine', 'k')",
    "lru_put": "lru_put('mine', 'k', 'theirs')",
    "lru_delete": "lru_delete('mine', 'k')",
}

# The object to redefine, its definition around a call, and statements that would evaluate it.
PLACES = [
    ("t", "CREATE TABLE t(a CHECK ({} IS NOT 5), b)",
     ["INSERT INTO t VALUES (2, 2)", "UPDATE t SET a = 3", "PRAGMA integrity_check",
      "SELECT * FROM pragma_quick_check", "ALTER TABLE t ADD c CHECK (1)"]),
    ("t", "CREATE TABLE t(a, b AS ({}))", ["SELECT * FROM t", "SELECT * FROM lru_replay('t', 1)"]),
    ("t", "CREATE TABLE t(a, b AS ({}) STORED)", ["INSERT INTO t VALUES (2)"]),
    ("t", "CREATE TABLE t(a, b DEFAULT ({}))", ["INSERT INTO t(a) VALUES (2)"]),
    ("t", "CREATE TABLE t AS SELECT {}", ["VACUUM"]),
    ("i", "CREATE INDEX i ON t(a || {})", ["INSERT INTO t VALUES (2, 2)", "REINDEX", "ANALYZE",
                                           "VACUUM", "PRAGMA integrity_check"]),
    ("i", "CREATE UNIQUE INDEX i ON t(a) WHERE {} IS NULL", ["DELETE FROM t WHERE a", "REINDEX"]),
    ("v", "CREATE VIEW v AS SELECT {}", ["SELECT * FROM v"]),
    ("v", "CREATE TEMP VIEW v AS SELECT * FROM json_each({})", ["SELECT * FROM v"]),
    ("v", "CREATE VIEW v AS WITH w AS (SELECT count() OVER o WINDOW o AS (ORDER BY {})) "
          "SELECT * FROM w", ["SELECT * FROM v"]),
    ("g", "CREATE TRIGGER g AFTER INSERT ON t WHEN {} BEGIN SELECT 1; END",
     ["INSERT INTO t VALUES (2, 2)"]),
    ("s_buckets", "CREATE TABLE s_buckets(id INTEGER PRIMARY KEY, data CHECK ({} IS NOT 5))",
     ["INSERT INTO s VALUES (1)"]),
]
SCHEMA = """CREATE TABLE t(a, b); CREATE INDEX i ON t(a); INSERT INTO t VALUES (1, 1);
            CREATE VIEW v AS SELECT 1; CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END;
            CREATE VIRTUAL TABLE s USING bloom_set"""


class UntrustedSchema(SqlTest):
    def setUp(self):
        super().setUp()
        (self.folder / "private.txt").write_text(f"{SECRET}-1\n{SECRET}-2\n")
        self.numbers = itertools.count()

    def stranger(self, schema=SCHEMA, **definitions):
        """The name of a new database, in which some objects are then redefined by hand."""
        name = f"{next(self.numbers)}.db"
        self.db.text(f".open {name}\n{LOAD}.dbconfig defensive off\n"
                     f"PRAGMA synchronous = OFF; {schema}; PRAGMA writable_schema = ON")
        for target, sql in definitions.items():
            self.db.text("UPDATE sqlite_schema SET sql = {} WHERE name = {}", sql, target)
        return name

    def visit(self, name, way="opened"):
        """Connects to the database, with a cache and a setting of the host's own."""
        start = {"opened": f".open {name}\n{LOAD}",
                 "read first": f".open {name}\nSELECT 1 FROM sqlite_schema;\n{LOAD}",
                 "attached": f".open\n{LOAD}ATTACH '{name}' AS theirs;"}[way]
        self.db.text(start + """PRAGMA trusted_schema = ON; SELECT lrubloom_config('threads', 1);
                                CREATE VIRTUAL TABLE temp.mine USING lru_cache(9);
                                INSERT INTO mine VALUES ('k', 'mine')""")

    def outcome(self, sql):
        try:
            return self.db.text(sql)
        except SqlError as error:
            return str(error)

    def assertHarmless(self, name, uses, ways=("opened", "read first", "attached")):
        for way in ways:
            try:
                self.visit(name, way)
            except SqlError as error:
                self.assertIn("malformed database schema", str(error))
                continue
            outcomes = "".join(map(self.outcome, uses))
            self.assertFalse((self.folder / "written").exists(), way)
            self.assertNotIn(SECRET, outcomes, way)
            self.assertRegex(outcomes, "unsafe use|malformed database schema|SQL logic error", way)
            self.assertEqual(self.db.value("SELECT lrubloom_config('threads')"), 1)
            self.assertRegex(self.outcome("SELECT value, hits FROM mine, lru_cache_stats('mine')"),
                             "^'mine',0$|malformed database schema")

    def test_the_calls_have_effects_when_the_host_makes_them(self):
        for name in "trace_load", "lru_advise", "bloom_load":
            self.outcome(f"SELECT {CALLS[name]}")
            (self.folder / "written").unlink()

    def test_every_scalar_function_with_effects_is_listed(self):
        direct_only = self.db.column("""SELECT DISTINCT name FROM pragma_function_list
            WHERE type = 's' AND flags & 0x80000 AND name REGEXP '^(lru|trace_|bloom_|hll_)'""")
        self.assertCountEqual(direct_only, [*CALLS, "lrubloom_internal_feed"])

    def test_every_function_in_every_place(self):
        for (target, sql, uses), call in itertools.product(PLACES, CALLS.values()):
            with self.subTest(sql=sql.format(call)):
                self.assertHarmless(self.stranger(**{target: sql.format(call)}), uses)

    def test_no_spelling_hides_a_call(self):
        arguments = "('threads', 77)"
        for sql in (
                *(f"CREATE TABLE t(a CHECK ({name}{arguments}), b)" for name in (
                    "LRUBLOOM_config", '"lrubloom_config"', "[lrubloom_config]",
                    "`lrubloom_config`", "lrubloom_config/*'*/ --\n",
                    "\ufefflrubloom_config \ufeff",
                    "0x1e+lrubloom_config", "1.e1-lrubloom_config", "'''--'||lrubloom_config")),
                f"CREATE TABLE t(b DEFAULT ($a(')), a CHECK (lrubloom_config{arguments})) --'",
                f"CREATE TABLE t([b'], a CHECK (lrubloom_config{arguments})) --'",
                f"create/**/table t(a CHECK (lrubloom_config{arguments}), b)"):
            with self.subTest(sql=sql):
                self.assertHarmless(self.stranger(t=sql), ["INSERT INTO t VALUES (2, 2)"])

    def test_fts_content(self):
        tables = self.db.column("""SELECT name FROM pragma_module_list
            WHERE name REGEXP '^(lru_|trace_|pipeline_)'
              AND name NOT IN ('lru_cache', 'trace_zipf')""")
        self.assertIn("trace_file", tables)
        for table in tables:
            [(column,), *_] = self.db.rows("SELECT name FROM pragma_table_xinfo({})", table)
            [(argument,), *_] = self.db.rows("SELECT name FROM pragma_table_xinfo({}) WHERE hidden",
                                             table)
            with self.subTest(table=table):
                name = self.stranger(f"""CREATE VIRTUAL TABLE f USING
                        fts5("{column}", content={table.upper()}, content_rowid={argument});
                    CREATE VIRTUAL TABLE g USING fts4("{column}", content={table});
                    CREATE VIEW v AS SELECT * FROM f WHERE rowid = 'private.txt'""")
                self.assertHarmless(name, ["SELECT * FROM v", "SELECT * FROM f", "SELECT * FROM g",
                                           f"SELECT * FROM f WHERE rowid = {WRITES}",
                                           "INSERT INTO f(f) VALUES ('rebuild')"])

    def test_fts4_compress_and_uncompress(self):
        for options in ("compress=trim, uncompress=trace_load",
                        "compress=bloom_load, uncompress=trim"):
            name = self.stranger("""CREATE VIRTUAL TABLE f USING fts4(a);
                                    INSERT INTO f VALUES ('file:private.txt')""",
                                 f=f"CREATE VIRTUAL TABLE f USING fts4(a, {options})")
            self.assertHarmless(name, ["SELECT CAST(a AS TEXT) FROM f",
                                       f"BEGIN; INSERT INTO f VALUES ({WRITES})", "ROLLBACK"])

    def test_fts5_rank(self):
        """Its function's first argument is the number of a cursor, which may name a table."""
        name = self.stranger("CREATE VIRTUAL TABLE f USING fts5(a); INSERT INTO f VALUES ('x');"
                             "INSERT INTO f(f, rank) VALUES ('rank', 'TRACE_load()');"
                             + "".join(f'CREATE TABLE "{n}" AS SELECT 1 AS key;' for n in range(9)))
        self.assertHarmless(name, ["SELECT a FROM f('x') ORDER BY rank"])

    def test_a_stored_table_cannot_stand_for_a_function(self):
        name = self.stranger(s="CREATE VIRTUAL TABLE s USING trace_file")
        self.assertHarmless(name, ["SELECT * FROM s WHERE path = 'private.txt'"])

    def test_the_host_keeps_its_own_calls(self):
        self.visit(self.stranger("""
            CREATE TABLE trace_load(key, bloom_load DEFAULT 'lru_get(1)' -- see bloom_load('...')
                                    );
            CREATE INDEX i ON trace_load(key); INSERT INTO trace_load(key) VALUES (1), (1);
            CREATE VIRTUAL TABLE f USING fts5(key, content=trace_file, content_rowid=path);
            CREATE VIEW refused AS SELECT lru_get('mine', 'k')"""))
        self.db.text("""CREATE TEMP VIEW w AS SELECT lru_get('mine', 'k') AS key FROM trace_load;
                        CREATE TEMP TABLE u(a CHECK (lru_put('mine', 'a', a)));
                        BEGIN IMMEDIATE; INSERT INTO u VALUES (7)""")
        self.assertEqual(self.db.row("""SELECT hits, lru_get('mine', 'a'),
            bloom_contains(bloom_load('SELECT bloom_build(key) FROM trace_file(''private.txt'')'),
                           {})
            FROM lru_replay(trace_load('w'), 1)""", f"{SECRET}-1"), (1, 7, 1))


if __name__ == "__main__":
    main()
