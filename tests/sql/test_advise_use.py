"""scripts/advise as a command, and sql/advise.sql as a guest in a user's shell."""

import gzip
import os
import pty
import re
import select
import subprocess
import threading
import time

from harness.advice import EXAMPLE_LOG, READ, AdviceTest, random_log
from harness.shell import ROOT, SqlError, file_size_limit, main

KEYS, SIZES, TIMES = random_log(5, accesses=400, keys=60)


class Command(AdviceTest):
    def setUp(self):
        super().setUp()
        self.write("log.csv", TIMES, KEYS, SIZES, header="At,URL,bytes")
        self.write("trace.txt", KEYS)

    def assertRefused(self, arguments, phrase, status=1, **options):
        """The command fails with this one message, and leaves earlier advice as it was."""
        self.out.mkdir(exist_ok=True)
        earlier = self.out / "advice.json"
        earlier.write_text("earlier")
        files = sorted(self.out.iterdir())
        run = self.command(*arguments, **options)
        self.assertIn(phrase, run.stderr)
        self.assertRegex(run.stderr, r"\Alrubloom-advise: .*\n\Z")
        self.assertEqual((run.returncode, run.stdout), (status, ""), arguments)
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

    def test_help_lru_advise_and_the_manual_have_the_same_options(self):
        run = self.command("--help")
        self.assertEqual((run.returncode, self.out.exists()), (0, False))
        flags = re.findall(r"^  --(\S+)", run.stdout, re.M)
        manual = (ROOT / "docs/reference/advise.md").read_text()
        documented = re.findall(r"`--([\w-]+)", " ".join(re.findall(r"^\| `--[^|]*", manual, re.M)))
        self.assertCountEqual(set(documented), flags)
        with self.assertRaises(SqlError) as refusal:
            self.db.text("""SELECT lru_advise('t', '{"x": 1}')""")
        names = str(refusal.exception).split("choose from ")[1].strip()
        self.assertEqual(names.replace("_", "-").split(", "), flags[:flags.index("out")])

    def test_the_version_and_the_limits_of_a_run(self):
        version = self.db.value("SELECT lrubloom_version()")
        self.assertEqual(self.command("--version").stdout, f"lrubloom {version}\n")
        self.write("long.txt", range(400_000))
        self.assertRefused(["long.txt", "--memory=1MB", "--sample=1"], "--memory")
        self.assertEqual(self.advice(self.command("trace.txt", "--threads=1", "--memory=1g")),
                         self.advice(self.command("trace.txt")))

    def test_bad_command_lines(self):
        self.assertRefused([], "give a log or a trace file, or a server's URL; see --help",
                           status=2)
        for options, phrase in [(["--traget", "1"], "option '--traget'"),
                                (["--x=1"], "unknown option '--x"), (["-k"], "unknown option '-k'"),
                                (["--key"], "--key needs a value"), (["--out="], "needs a value"),
                                (["--ttl", "--target", "1"], "--ttl needs a value")]:
            self.assertRefused(["trace.txt", *options], phrase, status=2)

    def test_bad_targets_and_ttls(self):
        for value in "90", "0", "-0.5", "101%", "0,9", "%", "0.9x", "90%%", "1'; --":
            self.assertRefused(["trace.txt", "--target", value], "such as 0.9 or 90%, not '")
        for value in "-1", "soon", "1e999", "h", "1,5":
            self.assertRefused(["trace.txt", "--ttl", value], f"10m or 1h30m, not '{value}'")

    def test_questions_that_cannot_be_answered(self):
        self.write("sized.csv", KEYS, SIZES, header="key,size")
        prices = "--memory-price=1", "--miss-price=1"
        for arguments, phrase in [
                (["trace.txt", "--server=squid"], "choose from redis, valkey, memcached, nginx"),
                (["log.csv", "--key=url", "--size=bytes", "--time=at", "--server=nginx"],
                 "nginx needs --ttl"),
                (["trace.txt", "--server=nginx", "--ttl=0.5"], "whole seconds"),
                (["trace.txt", "--server=nginx", "--ttl=1", "--cache-path=/a;b"], "not '/a;b'"),
                (["trace.txt", "--cache-path=/a"], "is for --server nginx"),
                (["trace.txt", "--server-version=8"], "--server-version needs a server"),
                (["trace.txt", "--server=redis"], "redis needs sizes"),
                (["sized.csv", "--server=redis"], "redis needs times"),
                (["trace.txt", "--server=redis", "--capacity=1000"], "must be in bytes"),
                (["trace.txt", "--server=memcached", "--capacity=1MB"], "at least 2 MiB"),
                (["trace.txt", "--capacity=lots"], "such as 2GB"),
                (["trace.txt", "--capacity=1GB"], "a capacity in bytes needs sizes"),
                (["trace.txt", "--warmup=1GB"], "a number of reads"),
                (["trace.txt", "--warmup=100%"], "leaves none of the 400 reads"),
                (["trace.txt", "--memory-price=1"], "a cost needs two prices"),
                (["trace.txt", "--memory-price=$1"], "without a currency"),
                (["trace.txt", *prices], "a cost needs sizes"),
                (["sized.csv", *prices], "such as --period 1d"),
                (["trace.txt", "--describe=[]"], "must be a JSON object"),
                (["trace.txt", '--describe={"file": "x"}'], "without file or from"),
                (["trace.txt", "--policy=best"], "unknown policy 'best'"),
                (["trace.txt", "--policy=optimal"], "no cache can run it"),
                (["log.csv", "--key=url", "--size=bytes", "--time=at", "--server=memcached",
                  "--policy=lfu"], "leave out --policy"),
                (["trace.txt", "--memory=lots"], "--memory must be a size"),
                (["trace.txt", "--threads=0"], "--threads must be a whole number")]:
            self.assertRefused(arguments, phrase)

    def test_bad_files(self):
        self.write("empty.txt", [])
        for arguments, phrase in [(["nowhere"], "nowhere"), (["empty.txt"], "has no accesses"),
                                  (["log.csv"], "key"),
                                  (["log.csv", "--key=0"], "position from 1"),
                                  (["log.csv", "--key=url", "--size=length"], "length"),
                                  (["log.csv", "--key=2", "--time=when"], "time"),
                                  (["trace.txt", "--size=2"], "key"),
                                  (["trace.txt", "--format=xml"], "xml"),
                                  (["trace.txt", "--members=nowhere"], "nowhere"),
                                  (["trace.txt", "--members=empty.txt"], "members have no keys")]:
            self.assertRefused(arguments, phrase)

    def test_times_that_are_needed_must_be_there_and_in_order(self):
        self.write("reversed.csv", KEYS, TIMES[::-1], header="key,time")
        self.assertRefused(["trace.txt", "--ttl=5"], "a ttl needs times")
        self.assertRefused(["reversed.csv", "--ttl=5", '--describe={"order": "read"}'],
                           "starts at time 199 and ends at 0")

    def test_both_files_are_written_or_neither(self):
        self.out.mkdir()
        page = self.out / "advice.html"
        page.symlink_to("/dev/full")
        self.assertRefused(["trace.txt"], f"cannot write {page.parent.resolve()}/advice.html")
        page.unlink()
        page.mkdir()
        self.assertRefused(["trace.txt"], "no folder has a report's name")
        self.assertRefused(["trace.txt", "--out", "log.csv"], "cannot write")

    def test_a_write_that_is_cut_short_leaves_the_earlier_files(self):
        self.assertRefused(["trace.txt"], "File too large", **file_size_limit(5120, self.folder))

    def test_a_link_is_followed_and_permissions_are_kept(self):
        self.out.mkdir()
        shared = self.folder / "shared.json"
        shared.touch(0o640)
        (self.out / "advice.json").symlink_to(shared)
        self.assertRight(self.advice(self.command("trace.txt")), KEYS)
        self.assertEqual((shared.stat().st_mode & 0o777, shared.read_text()[0]), (0o640, "{"))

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
        self.assertRegex(printed, rb"^Read +standard input .lines..\s+100,000 reads[^\r\x1b]*$")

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
                               (".parameter set @target 90", "such as 0.9 or 90%, not '90'")]:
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

    def test_a_utf16_database_gives_utf8_files(self):
        self.open("wide.db").text("PRAGMA encoding = 'UTF-16'; CREATE TABLE t(key)")
        advice = self.advice(self.shell(READ, self.folder / "wide.db", source="VALUES (''é'')"))
        self.assertEqual(advice["reading"]["example_keys"], ["é"])

    def test_a_file_gives_what_the_command_does(self):
        self.write("log.csv", TIMES, KEYS, SIZES, header="At,URL,bytes")
        for file, options in [(self.folder / "log.csv", {"key": "url", "time": "1", "ttl": "1m"}),
                              (EXAMPLE_LOG, {"server": "nginx", "ttl": "10m", "target": "80%"})]:
            run = self.shell(READ + "SELECT accesses FROM lrubloom_trace;", source=f"file:{file}",
                             **options)
            advice = self.advice(run)
            flags = [f"--{name}={value}" for name, value in options.items()]
            command = self.command(file, *flags)
            self.assertEqual(advice, self.advice(command))
            self.assertEqual(run.stdout, f"{command.stdout}{advice['reading']['reads']}\n")

    def test_a_pipe_is_read_once(self):
        os.mkfifo(pipe := self.folder / "pipe")
        writer = threading.Thread(target=pipe.write_text, args=["\n".join(KEYS)])
        writer.start()
        self.assertRight(self.advice(self.shell(READ, source=f"file:{pipe}")), KEYS)
        writer.join()

    def test_the_functions_refuse_what_they_cannot_use(self):
        for call, phrase in [("""lru_advise('VALUES (1)', '[]')""", "a JSON object"),
                             ("""lru_advise('VALUES (1)', '{"key": 2}')""",
                              "for a source 'file:path'"),
                             ("""lru_advise('VALUES (1)', '{"capacity": -1}')""", "not '-1'"),
                             ("lru_advice_render('advice')", "advice"),
                             ("lru_advice_render('{}')", "reading must be an object"),
                             ("lru_advice_render('{}', 'pdf')", "text, html")]:
            self.assertFails("SELECT " + call, phrase)


if __name__ == "__main__":
    main()
