"""A bloom_set follows its database: transactions, other connections, the schema and crashes."""

import contextlib
import random
import subprocess

from harness.bloom_set import SetTest, add, found
from harness.shell import SANITIZED, SHELL, SqlError, main


class Transactions(SetTest):
    def setUp(self):
        super().setUp()
        self.db.text("""
            CREATE TABLE plain(key PRIMARY KEY ON CONFLICT IGNORE CHECK (key > 0));
            CREATE TRIGGER mirror AFTER INSERT ON plain BEGIN INSERT INTO seen VALUES (new.key); END
            """)

    def random_statement(self, rng):
        """SQL that gives `seen` and `plain` the same keys, or ends or disturbs a transaction."""
        first = rng.randrange(1, 3000)
        keys = f"SELECT value FROM generate_series({first}, {first + rng.randrange(100)})"
        name = rng.choice("abc")
        return rng.choice([
            f"INSERT INTO plain {keys}",
            f"INSERT INTO seen VALUES ({first}); INSERT INTO plain VALUES ({first})",
            f"INSERT INTO plain {keys} UNION ALL SELECT -1",
            f"INSERT OR FAIL INTO plain {keys} UNION ALL SELECT -1",
            f"INSERT OR ROLLBACK INTO plain {keys} UNION ALL SELECT -1",
            f"INSERT INTO seen {keys} UNION ALL SELECT zeroblob(2000000)",
            "BEGIN", "COMMIT", "ROLLBACK", f"SAVEPOINT {name}", f"SAVEPOINT {name}",
            f"RELEASE {name}", f"ROLLBACK TO {name}", f"ROLLBACK TO {name}",
            "PRAGMA writable_schema = RESET", "CREATE TABLE other(x)", "DROP TABLE other",
            "ALTER TABLE seen RENAME TO moved; ALTER TABLE moved RENAME TO seen"])

    def test_random_statements_leave_the_keys_of_a_plain_table(self):
        rng = random.Random(1)
        for step in range(300 if SANITIZED else 1500):
            sql = self.random_statement(rng)
            with contextlib.suppress(SqlError):
                self.db.text(sql)
            members, held, keys = self.db.row("""
                SELECT count(*), count(seen.key), (SELECT keys FROM bloom_set_stats('seen'))
                FROM plain LEFT JOIN seen USING (key)""")
            self.assertEqual((held, keys), (members, members), f"step {step}: {sql}")
        self.db.text("SAVEPOINT z; COMMIT")
        self.assertStores(self.db.column("SELECT key FROM plain ORDER BY rowid"))

    def test_a_rollback_to_before_the_set_was_made(self):
        self.db.text("""BEGIN; SAVEPOINT a; DROP TABLE seen;
                        CREATE VIRTUAL TABLE seen USING bloom_set; INSERT INTO seen VALUES (1);
                        CREATE VIRTUAL TABLE new USING bloom_set; INSERT INTO new VALUES (1);
                        ROLLBACK TO a; INSERT INTO seen VALUES (2); COMMIT""")
        self.assertStores([2])

    def test_a_dropped_or_renamed_set_comes_back_with_its_unsaved_keys(self):
        for key, change in enumerate(["DROP TABLE seen", "ALTER TABLE seen RENAME TO moved"]):
            self.db.text(f"""BEGIN; INSERT INTO seen VALUES ({key});
                             SAVEPOINT a; {change}; ROLLBACK TO a; COMMIT""")
        self.assertStores([0, 1])

    def test_keys_outlast_a_savepoint_that_failed_to_open(self):
        self.db.text("""
            CREATE VIRTUAL TABLE first USING bloom_set; CREATE TABLE refusing(x);
            CREATE TRIGGER refuse BEFORE INSERT ON first_buckets WHEN (SELECT x FROM refusing)
            BEGIN SELECT RAISE(FAIL, 'refused'); END;
            BEGIN; INSERT INTO first VALUES (1); INSERT INTO plain VALUES (1);
            INSERT INTO refusing VALUES (1); INSERT INTO first VALUES (2);
            INSERT INTO seen VALUES (2)""")
        self.assertFails(add(3, 4))
        self.db.text("DELETE FROM refusing; COMMIT")
        self.assertStores([1, 2])
        self.assertEqual(self.db.value(found(1, 4, "first")), 2)

    def test_a_full_disk_fails_the_transaction_and_loses_nothing_older(self):
        self.db.text(add(1, 100) + "PRAGMA max_page_count = 8")
        self.assertFails(add(101, 20_000), "full")
        self.assertFails("BEGIN;" + add(101, 20_000) + "SAVEPOINT a", "full")
        self.assertStores(range(1, 101))
        self.assertEqual(self.db.value(found(1, 200)), 100)

    def test_defensive_mode_guards_the_shadow_table_and_allows_the_set(self):
        self.db.text(".dbconfig defensive on\nPRAGMA trusted_schema = OFF")
        self.assertFails("DELETE FROM seen_buckets", "may not be modified")
        self.db.text("""BEGIN; INSERT INTO plain VALUES (1);
                        SAVEPOINT a; INSERT INTO seen VALUES (2); COMMIT;
                        CREATE VIEW known AS SELECT key FROM seen WHERE key IN (1, 2, 3);
                        BEGIN; CREATE VIRTUAL TABLE new USING bloom_set; INSERT INTO new VALUES (1);
                        COMMIT; DROP TABLE new; ALTER TABLE seen RENAME TO moved""")
        self.assertEqual(self.db.column("SELECT * FROM known"), [1, 2])
        self.assertStores([1, 2], "moved")


class Connections(SetTest):
    def test_two_processes_take_turns(self):
        last = 0
        for mode in "DELETE", "WAL":
            self.db.text(f"PRAGMA journal_mode = {mode}")
            other = self.open("set.db")
            for writer, reader in [(self.db, other), (other, self.db)] * 2:
                writer.text("PRAGMA synchronous = OFF; BEGIN;" + add(last + 1, last + 150))
                self.assertEqual(reader.value(found(1, 2000)), last)
                with self.assertRaisesRegex(SqlError, "locked"):
                    reader.text(add(5000, 5000))
                last += 150
                writer.text("COMMIT")
                self.assertEqual(reader.value(found(1, 2000)), last)
        self.assertStores(range(1, last + 1))

    def test_a_reader_keeps_its_snapshot(self):
        self.db.text("PRAGMA journal_mode = WAL;" + add(1, 500) + "BEGIN;" + found(1, 1))
        self.open("set.db").text(add(501, 2000))
        self.assertEqual(self.db.column(found(1, 2000) + "COMMIT;" + found(1, 2000)), [500, 2000])

    def test_a_commit_that_was_busy_can_be_tried_again(self):
        reader = self.open("set.db")
        reader.text("BEGIN;" + found(1, 1))
        self.assertFails("BEGIN;" + add(1, 200) + "COMMIT", "locked")
        reader.text("COMMIT")
        self.db.text(add(201, 300) + "COMMIT")
        self.assertStores(range(1, 301))

    def test_copies_hold_the_same_set(self):
        self.db.text(add(1, 500) + "VACUUM; VACUUM INTO 'vacuumed.db';\n.backup backup.db\n"
                     ".once dump.sql\n.dump")
        self.open("dumped.db").text(".dbconfig defensive off\n.read dump.sql")
        self.assertEqual(self.db.value(add(501, 600) + found(1, 700)), 600)
        self.assertEqual(self.db.value(".restore backup.db\n" + found(1, 700)), 500)
        for file in "set.db", "vacuumed.db", "backup.db", "dumped.db":
            self.db = self.open(file)
            self.db.text(add(501, 550))
            self.assertStores(range(1, 551))

    def test_sets_of_one_name_in_several_databases(self):
        for file, first in ("a.db", 1), ("b.db", 101):
            self.db.text(f"""ATTACH '{file}' AS aux; CREATE VIRTUAL TABLE aux.seen USING bloom_set;
                             {add(first, first + 9, "aux.seen")} DETACH aux""")
        for file, count in ("a.db", 10), ("b.db", 0):
            self.assertEqual(self.db.column(
                f"ATTACH '{file}' AS aux; {found(1, 10, 'aux.seen')} {found(1, 10)} DETACH aux"),
                [count, 0])

    def test_a_database_that_is_restored_or_attached_again(self):
        for name, first in ("one.db", 1), ("two.db", 1001):
            self.open(name).text("CREATE VIRTUAL TABLE seen USING bloom_set(1e-9);"
                                 + add(first, first + 999))
        for name, counts in [("one.db", [1000, 0]), ("two.db", [0, 1000])] * 2:
            self.db.text(f".restore {name}\nATTACH '{name}' AS aux")
            for table in "main.seen", "aux.seen":
                self.assertEqual(self.db.column(found(1, 1000, table) + found(1001, 2000, table)),
                                 counts)
            self.db.text("DETACH aux")

    def test_integrity_check_finds_damage_where_sqlite_asks_tables(self):
        self.db.text(add(1, 900) + "CREATE TABLE older AS SELECT * FROM seen_buckets;"
                     + add(901, 950))
        with_unsaved_keys = f"BEGIN; {add(951, 2000)} PRAGMA integrity_check; ROLLBACK"
        self.assertEqual(self.db.column(with_unsaved_keys), ["ok"])
        asks_tables = int(self.db.value("SELECT sqlite_version()").split(".")[1]) >= 44
        for damage, finding in (
                ("DELETE FROM seen_buckets WHERE id = 20", "its row 20 is missing"),
                ("UPDATE seen_buckets SET data = zeroblob(48) WHERE id = 0", "its row 0 fails"),
                ("REPLACE INTO seen_buckets SELECT * FROM older WHERE id = 20", "do not add up")):
            for check in "integrity_check", "quick_check":
                [report] = self.db.column(f"BEGIN; {damage}; PRAGMA {check}; ROLLBACK")
                self.assertIn(finding if asks_tables else "ok", report)

    def test_the_keys_that_a_list_finds_count_against_the_budget(self):
        self.db.text(add(1, 5000) + "SELECT lrubloom_config('memory', '64KiB')")
        self.assertFails("SELECT key FROM seen WHERE key IN "
                         "(SELECT value FROM generate_series(1, 5000))",
                         "memory budget")

    def test_a_read_only_database_can_be_probed(self):
        self.db.text(add(1, 100))
        self.db = self.open("file:set.db?mode=ro")
        self.assertFails(add(101, 101), "readonly")
        self.assertEqual(self.db.value(found(1, 200)), 100)

    def test_a_process_killed_with_its_rows_half_written(self):
        self.db.text(add(1, 3000))
        for mode in "DELETE", "WAL":
            self.db.text(f"PRAGMA journal_mode = {mode}")
            before = sum(file.stat().st_size for file in self.folder.glob("set.db*"))
            script = f"""PRAGMA cache_size = 2; SELECT lrubloom_config('memory', 100000);
                         BEGIN; {add(3001, 30_000)}\n.print written\n"""
            with subprocess.Popen([*SHELL, "set.db"], cwd=self.folder, text=True,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
                print(script, file=writer.stdin, flush=True)
                self.assertIn("written\n", writer.stdout)
                writer.kill()
            after = sum(file.stat().st_size for file in self.folder.glob("set.db*"))
            self.assertGreater(after, before + 50_000)
            self.assertEqual(self.db.value(found(1, 30_000)), 3000)
            self.assertStores(range(1, 3001))


if __name__ == "__main__":
    main()
