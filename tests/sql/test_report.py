"""Whole reports from sql/report.sql, against the sample's right answers and a model."""

import json

import models.hll
from harness.shell import main
from harness.lab import (SAMPLE, SAMPLE_REPORTS, LabTest, random_fixtures, read_reports,
                         write_fixtures)
from models.reports import reports


class Report(LabTest):
    def check(self, files, **spelling):
        write_fixtures(self.fixtures, files, **spelling)
        self.assertReports(self.report(), reports(files))

    def test_the_sample_is_the_same_to_the_byte_on_every_sqlite(self):
        self.fixtures = SAMPLE
        run = self.report()
        self.assertReports(run, SAMPLE_REPORTS)
        for name, report in SAMPLE_REPORTS.items():
            text = json.dumps(report, separators=(",", ":")) + "\n"
            self.assertEqual((self.out / name).read_text(), text)
            self.assertIn(f"{name}|{text}", run.stdout)

    def test_the_model_gives_the_sample_reports(self):
        parse = {".json": json.loads, ".txt": str.splitlines}
        files = {file.name: parse[file.suffix](file.read_text()) for file in SAMPLE.iterdir()}
        self.assertEqual(reports(files), SAMPLE_REPORTS)

    def test_random_fixture_sets(self):
        spellings = [{}, {"line_end": "\r\n"}, {"start": "\ufeff", "line_end": "\r\n\r\n"},
                     {"start": "\n\n", "line_end": " \n \t\n  "}, {"line_end": "\r"}]
        for seed in range(10):
            with self.subTest(seed=seed):
                self.check(random_fixtures(seed), **spellings[seed % len(spellings)])

    def test_ties_round_as_in_python(self):
        files = random_fixtures(0)
        files["params.json"]["capacities"] = [1]
        self.check(files | {"trace.txt": ["0", *map(str, range(31))]})
        self.assertIn('"lru_hit_rate":[0.0312]', (self.out / "hits.json").read_text())

    def test_empty_files_and_lists(self):
        files = random_fixtures(1)
        files["scan_meta.json"].update(phase1_len=0, scan_len=0, phase3_len=0, hot_keys=[])
        self.check(files | {"trace.txt": [], "scan.txt": [], "queries.txt": [], "requests.txt": []})
        files = random_fixtures(2)
        files["params.json"].update(capacities=[], pipeline_capacity=0)
        files["scan_meta.json"].update(capacity=0)
        self.check(files | {"members.txt": ["only"]})

    def test_with_no_query_for_a_non_member_there_is_no_rate(self):
        files = random_fixtures(3)
        self.check(files | {"queries.txt": files["members.txt"]})
        self.assertIn('"fpr":null', (self.out / "bloom.json").read_text())

    def test_hot_keys_count_once_and_may_be_numbers(self):
        files = random_fixtures(4)
        files["scan.txt"] = ["42", "007", "0.5", "3", "a", "42.0", "x", "42"]
        files["scan_meta.json"].update(capacity=6, phase1_len=6, scan_len=1, phase3_len=1,
                                       hot_keys=[42, "42", 7, 0.5, 3.0, "a", "a", "absent"])
        self.check(files)
        self.assertIn('"hot_resident_before_scan":4,"hot_resident_after_scan":3',
                      (self.out / "scan.json").read_text())

    def test_whole_numbers_may_have_a_point_and_other_fields_are_ignored(self):
        files = random_fixtures(5)
        files["params.json"]["capacities"] = [5, 20]
        due = reports(files)
        for name in "params.json", "scan_meta.json":
            files[name] = json.loads(json.dumps(files[name]), parse_int=float) | {"note": None}
        write_fixtures(self.fixtures, files)
        self.assertReports(self.report(), due)

    def test_the_hyperloglog_report(self):
        self.fixtures = SAMPLE
        self.assertReports(self.report(), {})
        report = read_reports(self.out)["hll.json"]
        self.assertEqual(report["trace"], {"exact": 2310, "estimated": 2310})
        rows = report["estimators"]
        self.assertEqual([row["distinct"] for row in rows], [10**n for n in range(1, 7)])
        hashes = models.hll.hashes(range(1, 10**5 + 1), "xxh3")
        for row in rows[:-1]:
            hashed = hashes[:row["distinct"]]
            registers = models.hll.registers(hashed, report["precision"])
            due = {name: round(getattr(models.hll, name)(registers))
                   for name in ("best", "hyperloglog", "linear", "loglog")}
            if len(hashed) <= 1000:
                due["best"] = len(hashed)
            self.assertEqual(row, due | {"distinct": len(hashed),
                                         "bytes": len(models.hll.stored_hashes(hashed))})
        self.assertIsNone(rows[-1]["linear"])
        self.assertAlmostEqual(rows[-1]["best"], 10**6, delta=25_000)


if __name__ == "__main__":
    main()
