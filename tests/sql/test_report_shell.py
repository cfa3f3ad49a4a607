"""sql/report.sql as a guest in a user's shell, and scripts/report as a command."""

import re
import subprocess

from harness.shell import ROOT, main
from harness.lab import SAMPLE_REPORTS, LabTest, random_fixtures, write_fixtures
from models.reports import reports

READ = ".read sql/report.sql\n"
OUR_TABLES = re.findall(r"EXISTS (\w+)", (ROOT / "sql/lab/tables.sql").read_text())
LIKELY_TABLES = ["trace", "scan", "members", "queries", "requests", "params", "scan_meta", "hits",
                 "hot_keys", "reports", "trace_stats", "sizing", "bloom", "pipeline", "hll"]


def make_tables(tables, columns="n, key"):
    return "".join(f"CREATE TABLE {table}({columns}); INSERT INTO {table} VALUES (1, 'mine');\n"
                   for table in tables)


def read_tables(tables):
    return "".join(f"SELECT '{table}', * FROM {table};\n" for table in tables)


class ReportShell(LabTest):
    def setUp(self):
        super().setUp()
        self.files = random_fixtures(7)
        write_fixtures(self.fixtures, self.files)

    def assertKept(self, run, tables):
        self.assertEqual([line for line in run.stdout.splitlines() if ".json|" not in line],
                         [f"{table}|1|mine" for table in tables])

    def test_with_nothing_set_it_reads_the_sample_and_writes_to_build(self):
        for name in "sql", "tests":
            (self.folder / name).symlink_to(ROOT / name)
        run = self.report(f".parameter clear\n.cd '{self.folder}'\n{READ}")
        self.assertReports(run, SAMPLE_REPORTS, self.folder / "build/report")

    def test_a_second_run_replaces_the_first_and_leaves_its_tables(self):
        files = random_fixtures(8)
        other = write_fixtures(self.folder / "other", files)
        run = self.report(f"""{READ}.parameter set @fixtures "'{other}'"\n{READ}"""
                          ".print keys:\nSELECT key FROM lab_trace ORDER BY n;")
        self.assertReports(run, reports(files))
        self.assertEqual(run.stdout.split("keys:\n")[1].count("\n"), len(files["trace.txt"]))

    def test_the_users_tables_are_not_touched(self):
        tables = [*(f"main.{name}" for name in LIKELY_TABLES + OUR_TABLES),
                  *(f"temp.{name}" for name in LIKELY_TABLES)]
        run = self.report(make_tables(tables) + READ + read_tables(tables))
        self.assertReports(run, reports(self.files))
        self.assertKept(run, tables)

    def test_a_temporary_table_with_one_of_our_names_stops_the_run(self):
        for names in *([name] for name in OUR_TABLES), OUR_TABLES:
            tables = [f"temp.{name.upper()}" for name in names]
            columns = "file, json" if names == ["lab_reports"] else "n, key"
            run = self.report(make_tables(tables, columns) + READ + read_tables(tables))
            self.assertIn(names[0], run.stderr.lower())
            self.assertEqual((run.returncode, self.out.exists()), (1, False))
            self.assertKept(run, tables)

    def test_a_table_that_is_renamed_out_of_the_way_is_kept(self):
        for name in "lab_run", "lab_trace":
            run = self.report(make_tables([f"temp.{name}"]) + READ
                              + f"ALTER TABLE {name} RENAME TO kept;\n{READ}"
                              + read_tables(["kept"]))
            self.assertEqual(run.stdout.count("hits.json|"), 1)
            self.assertKept(run, ["kept"])

    def test_the_database_file_is_not_written_to(self):
        self.open("mine.db").text(make_tables(["trace"]))
        database = self.folder / "mine.db"
        before = database.read_bytes()
        self.assertReports(self.report(database=database), reports(self.files))
        self.assertEqual(database.read_bytes(), before)

    def test_settings_and_an_open_transaction_neither_matter_nor_change(self):
        run = self.report(".mode box\n.headers on\n.nullvalue ?\n.width 9 9\n"
                          "PRAGMA reverse_unordered_selects = ON; PRAGMA trusted_schema = OFF;\n"
                          f"BEGIN;\n.show\n.print ==\n{READ}.print ==\n.show\nROLLBACK;")
        self.assertReports(run, reports(self.files))
        before, _, after = run.stdout.split("==\n")
        self.assertEqual(before, after)

    def command(self, *arguments):
        return subprocess.run([ROOT / "scripts/report", *arguments], cwd=self.folder, text=True,
                              capture_output=True)

    def test_the_command_takes_any_folder_names(self):
        for source, out in ("""it's "my" $HOME `id` \\n;é""", "2024-01-05"), ("007", "-a|b\nc"):
            write_fixtures(self.folder / source, self.files)
            self.assertReports(self.command(source, out), reports(self.files), self.folder / out)

    def test_the_command_prints_a_summary(self):
        run = self.command("", "out")
        self.assertReports(run, SAMPLE_REPORTS)
        self.assertIn("the filter saves 12,694 of 15,959 database calls", run.stdout)
        self.assertLess(len(run.stdout.splitlines()), 10)

    def test_the_command_fails_aloud(self):
        for arguments, phrase in [(["nowhere", "out"], "nowhere/params.json is missing"),
                                  (["in", "in/trace.txt"], "cannot write"),
                                  (["a", "b", "c"], "Usage: scripts/report [FIXTURES [OUT]]")]:
            run = self.command(*arguments)
            self.assertIn(phrase, run.stderr)
            self.assertEqual((run.returncode > 0, run.stdout), (True, ""))
        self.assertIn("Usage:", self.command("--help").stdout)


if __name__ == "__main__":
    main()
