"""Makes fixture sets, runs sql/report.sql on them, and checks the reports."""

import json
import random
import subprocess

from harness.shell import FIXTURES, ROOT, SHELL, SqlTest

SAMPLE = FIXTURES / "lab/fixtures"
AWKWARD_KEYS = ["007", "7", "42", "42.0", "0.5", "1e3", "1000", "-0", "0", "NULL", "null", "key",
                '"a"', "a", "A", '"open', "it's", "a,b", "a|b", "a;b", "a\tb", "a b", "a\\b", "#c",
                "a\x1fb", "--", "%s", "é", "e\u0301", "日本語", "🙂", "x" * 500, "file:x", "[1]"]


def read_reports(folder):
    return {file.name: json.loads(file.read_bytes()) for file in folder.glob("*.json")}


SAMPLE_REPORTS = read_reports(FIXTURES / "lab/expected")


def random_fixtures(seed):
    chance = random.Random(seed)
    keys = AWKWARD_KEYS + [f"k{n}" for n in range(chance.randint(20, 400))]
    chance.shuffle(keys)

    def draw(pool, most):
        weights = [1 / rank for rank in range(1, len(pool) + 1)]
        return chance.choices(pool, weights, k=chance.randint(1, most))

    hot = chance.sample(AWKWARD_KEYS, 25)
    phases = draw(hot, 300), [f"s{n}" for n in range(chance.randint(0, 40))], draw(hot, 300)
    return {"trace.txt": draw(keys, 2000), "scan.txt": sum(phases, []),
            "members.txt": draw(keys[::2], 300), "queries.txt": chance.choices(keys, k=700),
            "requests.txt": draw(keys, 2000),
            "params.json": {"capacities": chance.choices([0, 1, 2, 7, 30, 90, 10**12], k=6),
                            "target_fpr": chance.choice([0.5, 0.1, 0.02, 1 / 3, 0.000986, 1e-7]),
                            "pipeline_capacity": chance.randint(0, 60)},
            "scan_meta.json": {"capacity": chance.randint(1, 50), "phase1_len": len(phases[0]),
                               "scan_len": len(phases[1]), "phase3_len": len(phases[2]),
                               "hot_keys": hot}}


def write_fixtures(folder, files, start="", line_end="\n"):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        lines = json.dumps(content, indent=1).split("\n") if name.endswith(".json") else content
        (folder / name).write_bytes((start + line_end.join(lines)).encode())
    return folder


class LabTest(SqlTest):
    def setUp(self):
        super().setUp()
        self.fixtures, self.out = self.folder / "in", self.folder / "out"

    def report(self, script=".read sql/report.sql", database=":memory:"):
        """Types the script into a plain shell, which carries on after an error."""
        parameters = (f""".parameter set @fixtures "'{self.fixtures}'"\n"""
                      f""".parameter set @out "'{self.out}'"\n""")
        return subprocess.run([*SHELL, database], input=parameters + script, cwd=ROOT, text=True,
                              capture_output=True)

    def assertReports(self, run, due, folder=None):
        """The run was clean, and wrote these reports with their fields in this order."""
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        written = read_reports(folder or self.out)
        for name, report in due.items():
            self.assertEqual(json.dumps(written[name]), json.dumps(report), name)
