"""A live cache's contents follow its table through all that can happen to a schema."""

import random

from harness.shell import BUILD, SqlTest, main

NEW_CONNECTION = f'.open\n.load "{BUILD}/lrubloom"\n'


def filled(table, value):
    return f"""CREATE VIRTUAL TABLE {table} USING lru_cache(capacity=2);
               INSERT INTO {table} VALUES ('k', '{value}');"""


def renamed(*names):
    """Renames the first table to the second, the third to the fourth, and so on."""
    return "".join(f"ALTER TABLE {old} RENAME TO {new};"
                   for old, new in zip(names[::2], names[1::2]))


def random_changes(chance, schema, steps=80):
    """A script, and for each row a table's number, its keys and whether it was dropped."""
    tables, puts, dropped, script, expected = {}, {}, set(), [], []
    savepoints = []  # each with the tables of that moment; BEGIN has the name None
    for step in range(steps):
        name, other = chance.sample("abc", 2)
        if chance.random() < 0.4:
            action = chance.choice(["open"] * 3 + ["undo"] * 3 + ["keep"]) if savepoints else "open"
        else:
            action = chance.choice(["put", "drop", "rename"]) if name in tables else "create"
        if action == "create":
            script.append(f"""CREATE VIRTUAL TABLE {schema}.{name} USING lru_cache(99);
                              CREATE TABLE {schema}.real_{name} AS SELECT {step} AS number;""")
            tables[name], puts[step] = step, set()
        elif action == "put":
            script.append(chance.choice([f"INSERT INTO {name} VALUES ({step}, 0);",
                                         f"SELECT 1 WHERE lru_put('{name}', {step}, 0);"]))
            puts[tables[name]].add(str(step))
        elif action == "drop":
            script.append(f"DROP TABLE {name}; DROP TABLE real_{name};")
            dropped.add(tables[name])
            puts[tables.pop(name)] = set()
        elif action == "rename" and other not in tables:
            script.append(renamed(name, other, f"real_{name}", f"real_{other}"))
            tables[other] = tables.pop(name)
        elif action == "open":
            label = f"s{step}" if savepoints or chance.random() < 0.5 else None
            script.append(f"SAVEPOINT {label};" if label else "BEGIN;")
            savepoints.append((label, dict(tables)))
        elif action in ("undo", "keep"):
            label, before = savepoints[depth := chance.randrange(len(savepoints))]
            if action == "undo":
                script.append(f"ROLLBACK TO {label};" if label else "ROLLBACK;")
                tables = dict(before)
            else:
                script.append(f"RELEASE {label};" if label else "COMMIT;")
            del savepoints[depth + bool(action == "undo" and label):]
        # Looking connects the tables, so several changes must sometimes go by unseen.
        for name, number in tables.items() if chance.random() < 0.3 else ():
            script.append(f"""SELECT number,
                                     (SELECT coalesce(group_concat(key, ' '), '') FROM {name})
                              FROM real_{name};""")
            expected.append((number, set(puts[number]), number in dropped))
    return "\n".join(script), expected


class LiveCacheSchema(SqlTest):
    def setUp(self):
        super().setUp()
        self.db = self.open("file.db")

    def assertHolds(self, **values):
        for name, value in values.items():
            self.assertEqual(self.db.value("SELECT lru_get({}, 'k')", name), value, name)
            self.assertEqual(self.db.column(f"SELECT value FROM {name}"), [value] * bool(value))

    def test_contents_survive_a_reconnection(self):
        self.db.text(filled("c", "main") + filled("temp.t", "temp"))
        for change in ("CREATE TABLE x(a); ALTER TABLE x ADD b; ALTER TABLE x RENAME TO y",
                       "VACUUM", "VACUUM INTO 'copy.db'", "BEGIN; DROP TABLE y; ROLLBACK",
                       "SAVEPOINT s; CREATE TEMP TABLE z(a); ROLLBACK TO s; RELEASE s",
                       "ATTACH ':memory:' AS aux; DETACH aux", "PRAGMA writable_schema = RESET"):
            self.db.text(change)
            self.assertHolds(c="main", t="temp")
        self.open("file.db").text("CREATE TABLE theirs(a)")
        self.assertEqual(self.db.rows("SELECT * FROM c, (SELECT count(*) FROM theirs)"),
                         [("k", "main", 0)])

    def test_a_put_is_not_rolled_back(self):
        self.db.text(filled("c", "old") + "BEGIN; INSERT INTO c VALUES ('k', 'new'); ROLLBACK")
        self.assertHolds(c="new")

    def test_each_connection_has_its_own_contents(self):
        self.db.text(filled("c", "mine"))
        other = self.open("file.db")
        self.assertIsNone(other.value("SELECT lru_get('c', 'k')"))
        other.text("INSERT INTO c VALUES ('k', 'theirs')")
        self.assertHolds(c="mine")
        other.text("DROP TABLE c; CREATE VIRTUAL TABLE c USING lru_cache(capacity=0)")
        self.db.text("INSERT INTO c VALUES ('k', 'no room')")
        self.assertHolds(c=None)

    def test_the_functions_take_no_lock(self):
        self.db.text(filled("c", "old"))
        for begin in "BEGIN IMMEDIATE", "BEGIN EXCLUSIVE":
            writer = self.open("file.db")
            writer.text(begin)
            self.assertFails("INSERT INTO c VALUES ('k', 'new')", "database is locked")
            self.assertEqual(self.db.row("""SELECT lru_put('c', 'k', 'new'), lru_get('c', 'k'),
                                                   lru_delete('c', 'k')"""), ("new", "new", 1))
            writer.text("ROLLBACK")

    def test_a_schema_that_cannot_be_read_is_not_a_missing_cache(self):
        self.db.text(filled("c", "old") + "BEGIN EXCLUSIVE")
        self.db = self.open("file.db")
        self.assertFails("SELECT lru_get('c', 'k')", "database is locked")

    def test_a_dropped_cache_is_gone(self):
        self.db.text(filled("c", "old") + "DROP TABLE c")
        self.assertFails("SELECT lru_get('c', 'k')", "lru_get: there is no lru_cache table")
        self.db.text(filled("c", "new") + "BEGIN; DROP TABLE c; ROLLBACK")
        self.assertHolds(c=None)

    def test_a_creation_that_is_rolled_back_leaves_nothing(self):
        self.db.text("BEGIN;" + filled("c", "ghost") + "ROLLBACK")
        self.assertFails("SELECT lru_get('c', 'k')", "no lru_cache table called 'c'")
        self.db.text("CREATE VIRTUAL TABLE c USING lru_cache(capacity=2)")
        self.assertHolds(c=None)

    def test_renames(self):
        self.db.text(filled("a", "A") + filled("b", "B") + renamed("a", "c") + filled("a", "new"))
        self.assertHolds(a="new", b="B", c="A")
        self.db.text("BEGIN;" + renamed("b", "x", "c", "b", "x", "c") + "COMMIT; VACUUM")
        self.db.text("BEGIN; DELETE FROM b WHERE 0; ROLLBACK")
        self.assertHolds(a="new", b="A", c="B")
        self.assertFails("SELECT lru_get('x', 'k')", "no lru_cache table called 'x'")

    def test_renames_that_are_rolled_back(self):
        self.db.text(filled("a", "A") + filled("b", "B"))
        for changes in (renamed("a", "x"), renamed("a", "x", "x", "y", "y", "z"),
                        renamed("a", "x", "b", "a", "x", "b"),
                        renamed("a", "x") + filled("a", "ghost"),
                        "SAVEPOINT inner;" + renamed("a", "x") + "RELEASE inner;"):
            for script in ("BEGIN; {} ROLLBACK", "SAVEPOINT s; {} ROLLBACK TO s; RELEASE s",
                           "BEGIN; SAVEPOINT s; {} ROLLBACK TO s; COMMIT"):
                with self.subTest(script.format(changes)):
                    self.db.text(script.format(changes))
                    self.assertHolds(a="A", b="B")

    def test_a_rollback_to_a_later_savepoint_keeps_a_rename(self):
        self.db.text(filled("a", "A") + "BEGIN; SAVEPOINT r;" + renamed("a", "b")
                     + "RELEASE r; SAVEPOINT s;" + renamed("b", "c") + "ROLLBACK TO s; COMMIT")
        self.assertHolds(b="A")

    def test_a_table_made_in_place_of_another_and_rolled_back(self):
        for script in ("BEGIN; {} ROLLBACK", "BEGIN; SAVEPOINT s; {} ROLLBACK TO s; COMMIT"):
            for put in "INSERT INTO c VALUES ('k', 'new');", "SELECT lru_put('c', 'k', 'new');":
                create = "CREATE VIRTUAL TABLE c USING lru_cache(capacity=2);" + put
                self.db.text("DROP TABLE IF EXISTS c;" + filled("c", "old"))
                self.db.text(script.format(renamed("c", "a") + create + renamed("c", "b")))
                self.assertHolds(c="old")
                self.db.text(script.format("DROP TABLE c;" + create))
                self.assertHolds(c=None)

    def test_random_transactions_against_real_tables(self):
        """Beside each cache is a real table, which SQLite takes through the same changes and which
        holds the number of its CREATE. A put is keyed by that number, and is never rolled back."""
        for seed in range(150):
            script, expected = random_changes(random.Random(seed), ("main", "temp")[seed % 2])
            rows = self.db.rows(NEW_CONNECTION + script)
            self.assertEqual([row[0] for row in rows], [row[0] for row in expected], script)
            for (_, keys), (_, put, was_dropped) in zip(rows, expected):
                # A table that has come back from a DROP may be emptied by a further rollback.
                check = self.assertLessEqual if was_dropped else self.assertEqual
                check(set(keys.split()), put, script)

    def test_a_rename_that_fails_changes_nothing(self):
        self.db.text(filled("a", "A") + "CREATE VIEW broken AS SELECT * FROM nowhere")
        for before in "", "BEGIN;":
            self.assertFails(before + renamed("a", "b"), "nowhere")
            self.assertHolds(a="A")

    def test_one_name_in_several_schemas(self):
        self.db.text("ATTACH ':memory:' AS aux;" + filled("aux.c", "aux"))
        self.assertHolds(c="aux")
        self.db.text(filled("main.c", "main"))
        self.assertHolds(c="main")
        self.db.text(filled("temp.c", "temp") + "VACUUM")
        self.assertHolds(**{"C": "temp", "temp.c": "temp", "MAIN.c": "main", "aux.c": "aux"})
        self.db.table("names", ["aux.c", "c", "main.c"], "name")
        self.assertEqual(self.db.column("SELECT lru_get(name, 'k') FROM names"),
                         ["aux", "temp", "main"])

    def test_another_file_under_the_same_schema_name(self):
        self.open("two.db").text(filled("c", "elsewhere"))
        self.db.text("ATTACH 'one.db' AS aux;" + filled("aux.c", "one"))
        self.db.text("DETACH aux; ATTACH 'two.db' AS aux")
        self.assertHolds(c=None)
        self.db.text("DETACH aux; ATTACH 'one.db' AS aux")
        self.assertHolds(c="one")

    def test_awkward_names(self):
        self.db.text(filled("c", "plain") + filled("[main.c]", "dotted") + filled('[a "b]', "odd")
                     + renamed('[a "b]', '[é"]'))
        self.assertEqual(self.db.row("""SELECT lru_get('main.c', 'k'), lru_get('main.é"', 'k')"""),
                         ("dotted", "odd"))

    def test_lru_get_takes_only_a_cache(self):
        self.db.text(filled("c", "hidden") + """CREATE VIEW v AS SELECT * FROM main.c;
                                                CREATE TEMP TABLE c(key, value)""")
        for name in "c", "v", "nowhere.c", "":
            self.assertFails(f"SELECT lru_get('{name}', 'k')", f"table called '{name}'; make one")
        self.assertFails("SELECT lru_get(NULL, 'k')", "lru_get: cache must be text, not NULL")

    def test_stored_sql_may_use_the_table_but_not_lru_get(self):
        self.db.text(filled("c", "old") + """PRAGMA trusted_schema = OFF; CREATE TABLE t(value);
            CREATE TRIGGER fill AFTER INSERT ON t BEGIN INSERT INTO c VALUES ('k', new.value); END;
            INSERT INTO t VALUES ('new'); CREATE VIEW v AS SELECT lru_get('c', 'k')""")
        self.assertHolds(c="new")
        self.assertFails("SELECT * FROM v", "unsafe use of lru_get")


if __name__ == "__main__":
    main()
