"""A run that fails names the cause, exits non-zero, and leaves earlier reports as they were."""

import json
import subprocess

from harness.shell import BUILD, ROOT, SHELL, file_size_limit, main
from harness.lab import SAMPLE_REPORTS, LabTest, random_fixtures, write_fixtures

READ = ".read sql/report.sql\n"


class ReportErrors(LabTest):
    def setUp(self):
        super().setUp()
        self.files = random_fixtures(0)
        write_fixtures(self.fixtures, self.files)
        self.out.mkdir()
        for name in SAMPLE_REPORTS.keys() - {"sizing.json"}:
            (self.out / name).write_text(f"earlier {name}")

    def contents(self):
        return {file.name: file.is_file() and file.read_bytes() for file in self.out.iterdir()}

    def assertRefused(self, phrase, script=READ, errors=1):
        before = self.contents()
        run = self.report(script)
        self.assertNotEqual(run.returncode, 0)
        self.assertIn(phrase, run.stderr)
        self.assertEqual(run.stderr.count("near line"), errors, run.stderr)
        self.assertEqual((run.stdout, self.contents()), ("", before))

    def test_a_missing_file(self):
        for name in self.files:
            (write_fixtures(self.fixtures, self.files) / name).unlink()
            self.assertRefused(f"{self.fixtures}/{name}")

    def test_malformed_json(self):
        whole = json.dumps(self.files["params.json"])
        for data in (b"", whole[:-1].encode(), whole.encode("utf-16"), b"{capacities: [1,]}"):
            (self.fixtures / "params.json").write_bytes(data)
            self.assertRefused("params.json is malformed")

    def test_a_missing_or_repeated_field(self):
        for name in "params.json", "scan_meta.json":
            for field in self.files[name]:
                rest = {key: value for key, value in self.files[name].items() if key != field}
                write_fixtures(self.fixtures, self.files | {name: rest})
                self.assertRefused(f"{name} is missing the field {field}")
        (self.fixtures / "scan_meta.json").write_text('{"capacity": 1, "capacity": 2}')
        self.assertRefused("has the field capacity more than once")
        (self.fixtures / "params.json").write_text("[1, 2]")
        self.assertRefused("params.json is missing the field capacities")

    def test_a_bad_value(self):
        whole, fraction = "a whole number from 0 up", "a number above 0 and below 1"
        for field, value, phrase in [
                ("target_fpr", 0, f"target_fpr must hold {fraction}, not 0"),
                ("target_fpr", 1.0, "not 1.0"), ("target_fpr", -0.5, "not -0.5"),
                ("target_fpr", "1%", 'not "1%"'), ("target_fpr", None, "not null"),
                ("capacities", [5, -1], f"capacities must hold {whole}, not -1"),
                ("capacities", [1.5], "not 1.5"), ("capacities", [True], "not true"),
                ("capacities", [[1]], "not array"), ("capacities", [1e30], "e+30"),
                ("capacities", 5, "must have an array for capacities, not 5"),
                ("pipeline_capacity", -3, f"pipeline_capacity must hold {whole}, not -3"),
                ("capacity", -1, f"scan_meta.json: capacity must hold {whole}"),
                ("scan_len", -1, "scan_len must hold"), ("hot_keys", "a", "an array for hot_keys"),
                ("hot_keys", ["a", None], "hot_keys must hold strings or numbers, not null"),
                ("phase3_len", 10**6, f"but scan.txt has {len(self.files['scan.txt'])} keys"),
                ("phase1_len", 0, "phase1_len, scan_len and phase3_len add up to")]:
            with self.subTest(field=field, value=value):
                name = "params.json" if field in self.files["params.json"] else "scan_meta.json"
                write_fixtures(self.fixtures,
                               self.files | {name: self.files[name] | {field: value}})
                self.assertRefused(phrase)

    def test_no_members(self):
        write_fixtures(self.fixtures, {"members.txt": ["", ""]})
        self.assertRefused("members.txt has no keys")

    def test_keys_in_utf16(self):
        (self.fixtures / "queries.txt").write_text("a\nb\n", encoding="utf-16")
        self.assertRefused("UTF-16")

    def test_one_report_that_fails_stops_all_from_being_written(self):
        self.files["params.json"]["target_fpr"] = 1e-300
        write_fixtures(self.fixtures, self.files | {"members.txt": ["a"] * 20_000})
        run = self.report("SELECT lrubloom_config('memory', 3000000);\n" + READ)
        self.assertIn("memory budget", run.stderr)
        self.assertEqual((run.returncode, (self.out / "hits.json").read_text()),
                         (1, "earlier hits.json"))

    def test_a_failure_after_a_success_writes_nothing_stale(self):
        before = self.contents()
        run = self.report(f""".parameter set @out "'{self.folder}/first'"\n{READ}"""
                          f""".parameter set @out "'{self.out}'"\n"""
                          f".parameter set @fixtures nowhere\n{READ}")
        self.assertIn("nowhere/params.json is missing", run.stderr)
        self.assertEqual(run.stdout.count("hits.json"), 1)
        self.assertEqual((run.returncode, self.contents()), (1, before))

    def test_an_unwritable_folder(self):
        self.assertRefused("hits.json/below/trace_stats.json; check its folder",
                           f""".parameter set @out "'{self.out}/hits.json/below'"\n{READ}""")

    def test_one_file_on_a_full_disk(self):
        (self.out / "bloom.json").unlink()
        (self.out / "bloom.json").symlink_to("/dev/full")
        self.assertRefused(f"cannot write {self.out}/bloom.json")

    def test_the_command_speaks_in_its_own_words(self):
        def assertSays(pattern, **options):
            before = self.contents()
            run = subprocess.run([command, self.fixtures, self.out], text=True, capture_output=True,
                                 **options)
            self.assertRegex(run.stderr, rf"\Alrubloom-report: {pattern}.*\n\Z")
            self.assertEqual((run.returncode, run.stdout, self.contents()), (1, "", before))

        subprocess.run(["cmake", "--install", BUILD, "--prefix", self.folder], check=True,
                       capture_output=True)
        command = self.folder / "bin/lrubloom-report"
        assertSays("cannot write .*File too large", **file_size_limit(200, self.folder))
        (self.fixtures / "scan.txt").unlink()
        assertSays("cannot read .*scan.txt")
        (self.fixtures / "params.json").unlink()
        assertSays("/.*params.json is missing")

    def test_files_are_written_only_when_all_have_come(self):
        rows = "FROM (SELECT 'hll.json' AS name, 1 AS n UNION ALL SELECT 'scan.json', -1 << 63)"
        self.assertFails(f"SELECT lrubloom_write(name, abs(n), 2) {rows}", "overflow")
        self.assertFails(f"SELECT lrubloom_write(name, n, 3) {rows}", "there were 2 rows")
        self.assertEqual(sorted(file.name for file in self.folder.iterdir()), ["in", "out"])
        self.assertEqual(self.db.value(f"SELECT lrubloom_write(name, n, 2) {rows}"), 2)
        self.assertEqual((self.folder / "hll.json").read_text(), "1\n")

    def test_only_reports_are_written_and_only_by_a_direct_call(self):
        for name in "notes.txt", "my_hll.json", "hll.json/profile", "hll.json/", "":
            self.assertFails(f"SELECT lrubloom_write('{name}', 'x', 1)", "not one of lrubloom's")
        self.db.text("CREATE VIEW writer AS SELECT lrubloom_write('hll.json', 'x', 1)")
        self.assertFails("SELECT * FROM writer", "unsafe use")
        self.assertEqual(sorted(file.name for file in self.folder.iterdir()), ["in", "out"])

    def test_a_folder_in_the_place_of_one_file(self):
        (self.out / "sizing.json").mkdir()
        self.assertRefused("no folder has a report's name")

    def test_a_folder_name_that_the_shell_took_for_a_sum(self):
        self.assertRefused("@out must be a folder's name, not 2018",
                           f".parameter set @out 2024-01-05\n{READ}")
        self.assertRefused("@fixtures must be", f""".parameter set @fixtures "''"\n{READ}""")

    def test_with_bail_on(self):
        (self.fixtures / "scan.txt").unlink()
        before = self.contents()
        run = self.report(f".bail on\n{READ}.print carried on")
        self.assertEqual((run.returncode, run.stdout, self.contents()), (1, "", before))

    def test_a_utf16_database(self):
        run = subprocess.run([*SHELL, ":memory:", "PRAGMA encoding = 'UTF-16'",
                              f""".parameter set @out "'{self.out}'" """, READ.strip()],
                             cwd=ROOT, text=True, capture_output=True)
        self.assertIn("only from a UTF-8 database", run.stderr)
        self.assertEqual(run.returncode, 1)

    def test_lrubloom_error(self):
        self.assertFails("SELECT lrubloom_error('100%s of ' || 2)", "lrubloom_error: 100%s of 2")
        self.assertEqual(self.db.rows("SELECT lrubloom_error('never') WHERE 0"), [])


if __name__ == "__main__":
    main()
