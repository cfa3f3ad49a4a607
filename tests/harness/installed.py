"""Checks on an installed lrubloom, however it got there."""

import os
import subprocess

from harness.shell import ROOT, SQLITE3
from harness.lab import SAMPLE, SAMPLE_REPORTS, LabTest, random_fixtures, write_fixtures
from models.policies import hits
from models.reports import reports

EXAMPLES = ROOT / "docs/examples"


class InstallTest(LabTest):
    def execute(self, *command, **variables):
        """Runs a command that must succeed, outside the checkout and unaware of it."""
        environment = {name: value for name, value in os.environ.items()
                       if not name.startswith("LRUBLOOM_") and name != "LD_LIBRARY_PATH"}
        run = subprocess.run(command, cwd=self.folder, env=environment | variables, text=True,
                             capture_output=True)
        self.assertEqual(run.returncode, 0, f"{command}\n{run.stdout}{run.stderr}")
        return run

    def assertCommandsWork(self, prefix):
        report = prefix / "bin/lrubloom-report"
        self.assertReports(self.execute(report), SAMPLE_REPORTS, self.folder / "report")
        files = random_fixtures(0)
        write_fixtures(self.fixtures, files)
        self.assertReports(self.execute(report, "in", "out"), reports(files))
        self.assertIn("Usage: lrubloom-report", self.execute(report, "--help").stdout)
        advice = self.execute(prefix / "bin/lrubloom-advise", "in/trace.txt").stdout
        self.assertIn(f"trace.txt (lines): {len(files['trace.txt']):,} reads", advice)
        self.assertIn("<svg", (self.folder / "advice/advice.html").read_text())

    def assertBareLoadWorks(self, shell=SQLITE3, **variables):
        run = self.execute(shell, "-init", os.devnull, "-list", ":memory:", ".load lrubloom",
                           "SELECT round_half_even(2.5)", **variables)
        self.assertEqual(run.stdout, "2.0\n")

    def assertExampleWorks(self, *command, **variables):
        trace = SAMPLE / "trace.txt"
        keys = trace.read_text().splitlines()
        self.assertEqual(self.execute(*command, trace, "500", **variables).stdout,
                         f"{hits(keys, 500) / len(keys):.4f}\n")
