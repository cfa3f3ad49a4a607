"""scripts/advise as a command, and sql/advise.sql as a guest in a user's shell."""

import gzip
import os
import pty
import select
import subprocess
import time

from advice import READ, AdviceTest, random_log
from harness import ROOT, main

KEYS, SIZES, TIMES = random_log(5, accesses=400, keys=60)


class Command(AdviceTest):
    def setUp(self):
        super().setUp()
        self.write("log.csv", TIMES, KEYS, SIZES, header="At,URL,bytes")
        self.write("trace.txt", KEYS)

    def assertRefused(self, arguments, phrase):
        """The command fails with this one message, and leaves earlier advice as it was."""
        self.out.mkdir(exist_ok=True)
        earlier = self.out / "advice.json"
        earlier.write_text("earlier")
        files = sorted(self.out.iterdir())
        run = self.command(*arguments)
        self.assertIn(phrase, run.stderr)
        self.assertEqual((run.returncode > 0, run.stdout), (True, ""), arguments)
        self.assertEqual((earlier.read_text(), sorted(self.out.iterdir())), ("earlier", files))

    def test_columns_by_name_or_by_position(self):
        self.write("bare", TIMES, KEYS, SIZES)
        for arguments in (["log.csv", "--key", "url", "--size=bytes", "--time", "at"],
                          ["--key=2", "--size", "3", "--time=1", "--format", "csv", "bare"]):
            advice = self.advice(self.command(*arguments, "--ttl", "60s", "--target", "45%"))
            self.assertRight(advice, KEYS, 0.45, SIZES, TIMES, 60)

    def test_a_pipe_is_read_once(self):
        reader, writer = os.pipe()
        os.write(writer, gzip.compress("\n".join(KEYS[:9]).encode()))
        os.close(writer)
        self.addCleanup(os.close, reader)
        advice = self.advice(self.command("-", "--members", f"/dev/fd/{reader}",
                                          input="\n".join(KEYS), pass_fds=[reader]))
        self.assertRight(advice, KEYS)
        self.assertEqual(advice["bloom"]["members"], len(set(KEYS[:9])))

    def test_the_checkouts_command_gives_the_same_advice(self):
        installed = self.command("trace.txt")
        self.program = ROOT / "scripts/advise"
        run = self.command("trace.txt")
        self.assertRight(self.advice(run), KEYS)
        self.assertEqual(run.stdout, installed.stdout)

    def test_help_lists_every_option(self):
        run = self.command("--help")
        for name in "key", "size", "time", "format", "ttl", "target", "members", "out", "help":
            self.assertIn(f"  --{name} ", run.stdout)
        self.assertEqual((run.returncode, self.out.exists()), (0, False))

    def test_bad_command_lines(self):
        self.assertRefused([], "give one trace file, not 0")
        for options, phrase in [(["log.csv"], "not 2"), (["--traget", "1"], "option --traget"),
                                (["--x=1"], "unknown option --x"), (["-k"], "unknown option -k"),
                                (["--key"], "--key needs a value"), (["--out="], "needs a value"),
                                (["--ttl", "--target", "1"], "--ttl needs a value")]:
            self.assertRefused(["trace.txt", *options], phrase)

    def test_bad_targets_and_ttls(self):
        for value in "90", "0", "-0.5", "101%", "0,9", "%", "0.9x", "90%%", "1'; --":
            self.assertRefused(["trace.txt", "--target", value], "such as 0.9 or 90%, not '")
        for value in "-1", "soon", "5ms", "1e999", "h", "1,5":
            self.assertRefused(["trace.txt", "--ttl", value], f"5m, 2h or 1d, not '{value}'")

    def test_bad_files(self):
        self.write("empty.txt", [])
        for arguments, phrase in [(["nowhere"], "nowhere"), (["empty.txt"], "has no accesses"),
                                  (["log.csv"], "--key"),
                                  (["log.csv", "--key=0"], "position from 1"),
                                  (["log.csv", "--key=url", "--size=length"], "length"),
                                  (["log.csv", "--key=2", "--time=when"], "--time"),
                                  (["trace.txt", "--size=2"], "no columns"),
                                  (["trace.txt", "--format=xml"], "xml"),
                                  (["trace.txt", "--members=nowhere"], "nowhere"),
                                  (["trace.txt", "--members=empty.txt"], "members have no keys")]:
            self.assertRefused(arguments, phrase)

    def test_sizes_and_times_that_were_asked_for_must_all_be_good(self):
        self.write("gaps.csv", "abca", [1, "", "-1", 1], [1, 2, 3, "noon"], header="key,size,time")
        self.write("reversed.csv", KEYS, TIMES[::-1], header="key,time")
        for arguments, phrase in [
                (["gaps.csv", "--size=size"], 'access 2, to the key "b", has no usable size (2 in'),
                (["gaps.csv", "--time=time"], 'access 4, to the key "a", has no usable time'),
                (["gaps.csv", "--ttl=5"], "has no usable time"),
                (["log.csv", "--key=url", "--size=url"], "access 1, to the key"),
                (["log.csv", "--key=2", "--size=3"], "If that is a header, name the columns"),
                (["trace.txt", "--ttl=5"], "a ttl needs times"),
                (["reversed.csv", "--ttl=5"], "starts at time 199 and ends at 0")]:
            self.assertRefused(arguments, phrase)
        advice = self.advice(self.command("gaps.csv"))
        self.assertRight(advice, "abca")
        self.assertIn("Warning Nothing is given in bytes, as access 2 has no usable", self.words)

    def test_both_files_are_written_or_neither(self):
        self.out.mkdir()
        page = self.out / "advice.html"
        page.symlink_to("/dev/full")
        self.assertRefused(["trace.txt"], f"cannot write {page.parent.resolve()}/advice.html")
        page.unlink()
        page.mkdir()
        self.assertRefused(["trace.txt"], "no folder has a report's name")
        self.assertRefused(["trace.txt", "--out", "log.csv"], "cannot write")

    def slow_run(self, stderr):
        process = subprocess.Popen([self.program, "--out", self.out, "-"], stderr=stderr,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdin.write(b"a\n" * 100_000)
        process.stdin.flush()
        return process

    def test_a_long_wait_draws_a_bar_on_a_terminal(self):
        terminal, stderr = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, stderr)
        process = self.slow_run(stderr)
        is_drawn = select.select([terminal], [], [], 60)[0]
        printed, _ = process.communicate()
        self.assertTrue(is_drawn)
        self.assertRegex(os.read(terminal, 65536), rb"\r[\w ]+ \[[#.]+\]")
        self.assertRegex(printed, rb"^Workload 100,000 accesses[^\r\x1b]*$")

    def test_a_long_wait_is_silent_elsewhere(self):
        process = self.slow_run(subprocess.PIPE)
        time.sleep(1)
        self.assertEqual((process.communicate()[1], process.returncode), (b"", 0))


class Guest(AdviceTest):
    def setUp(self):
        super().setUp()
        self.database = self.folder / "mine.db"
        mine = self.open(self.database)
        mine.table("log", list(zip(KEYS, SIZES, TIMES)), "key, size, time")
        mine.table("stock", KEYS[:20])
        mine.text("""CREATE INDEX by_key ON log(key, size, time);
                     CREATE VIEW backwards AS SELECT key FROM log ORDER BY rowid DESC""")

    def test_a_table_in_rowid_order_whatever_its_indexes(self):
        before = self.database.read_bytes()
        run = self.shell(READ, self.database, source="log", ttl=50, target=0.5, members="stock")
        advice = self.advice(run)
        self.assertRight(advice, KEYS, 0.5, SIZES, TIMES, 50)
        self.assertEqual(advice["bloom"]["members"], len(set(KEYS[:20])))
        self.assertEqual(self.database.read_bytes(), before)

    def test_a_view_a_query_and_a_packed_trace(self):
        query = "SELECT key FROM log WHERE time < 99 ORDER BY rowid"
        for source, keys in ("backwards", KEYS[::-1]), (query, KEYS[:198]):
            self.assertRight(self.advice(self.shell(READ, self.database, source=source)), keys)
        packed = '.parameter set @source "(SELECT trace_pack(rowid, key) FROM log)"\n'
        self.assertRight(self.advice(self.shell(packed + READ, self.database)), KEYS)

    def test_a_second_run_replaces_the_first_and_leaves_its_trace(self):
        run = self.shell(f"{READ}.parameter set @source backwards\n{READ}"
                         "SELECT 'left', hits FROM lrubloom_trace, lru_replay(trace, '100%');",
                         self.database, source="log")
        self.assertRight(self.advice(run), KEYS[::-1])
        self.assertIn(f"left|{len(KEYS) - len(set(KEYS))}", run.stdout)

    def test_a_failure_gives_one_error_and_nothing_of_an_earlier_run(self):
        for change, phrase in [(".parameter set @source lgo", "no such table: 'lgo'"),
                               (".parameter unset @source", "name the trace first"),
                               (".parameter set @key url", "are for files"),
                               (".parameter set @out 2024-01-05", "not 2018"),
                               (".parameter set @members lgo", "no such table: 'lgo'"),
                               (".parameter set @target 90", "such as 0.9 or 90%, not 90")]:
            run = self.shell(f"{READ}.print ==\n{change}\n.parameter set @ttl 7\n{READ}",
                             self.database, source="log")
            self.assertIn(phrase, run.stderr)
            self.assertEqual((run.returncode, run.stderr.count("\n")), (1, 1), run.stderr)
            self.assertEqual(run.stdout.split("==\n")[1], "")
            self.assertIn('"ttl_seconds":null', (self.out / "advice.json").read_text())

    def test_the_users_tables_are_not_touched(self):
        tables = [f"{schema}.{name}" for schema in ("main", "temp")
                  for name in ("trace", "trace_stats", "advice", "options", "rung", "goal")]
        tables += ["main.lrubloom_trace", "main.lrubloom_steps", "main.lrubloom_output"]
        make = "".join(f"CREATE TABLE {table} AS SELECT 'mine' AS key;\n" for table in tables)
        read = "".join(f"SELECT * FROM {table};\n" for table in tables)
        run = self.shell(make + READ + "ALTER TABLE stock RENAME TO kept;\n" + read, self.database,
                         source="backwards", members="stock")
        self.assertRight(self.advice(run), KEYS[::-1])
        self.assertEqual(run.stdout.count("mine\n"), len(tables))

    def test_settings_and_an_open_transaction_neither_matter_nor_change(self):
        def files_after(script):
            run = self.shell(script, self.database, source="log", target=0.5, members="stock")
            self.advice(run)
            return run.stdout, [file.read_text() for file in sorted(self.out.iterdir())]

        printed, files = files_after(READ)
        self.assertEqual((printed, files), files_after(
            "PRAGMA reverse_unordered_selects = ON; PRAGMA trusted_schema = OFF;\n"
            "PRAGMA recursive_triggers = ON; PRAGMA automatic_index = OFF;\n"
            f"BEGIN;\n{READ}ROLLBACK;"))
        printed, boxed_files = files_after(
            f".mode box\n.width 9\n.show\n.print ==\n{READ}.print ==\n.show")
        before, _, after = printed.split("==\n")
        self.assertEqual((before, files), (after, boxed_files))

    def test_a_utf16_database_is_refused(self):
        self.open("wide.db").text("PRAGMA encoding = 'UTF-16'; CREATE TABLE t(key)")
        run = self.shell(READ, self.folder / "wide.db", source="VALUES (1)")
        self.assertIn("only from a UTF-8 database", run.stderr)
        self.assertFalse(self.out.exists())


if __name__ == "__main__":
    main()
