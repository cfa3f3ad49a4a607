"""Checks on an installed lrubloom, however it got there. They use nothing of the build folder."""

import bz2
import gzip
import json
import lzma
import os
import random
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import servers  # noqa: F401 (it makes the drivers importable)
from harness.lab import SAMPLE_REPORTS, random_fixtures, read_reports, write_fixtures
from harness.shell import ROOT, SQLITE3
from models.policies import hits
from models.reports import reports
from server_redis import Redis

EXAMPLES = ROOT / "docs/examples"
URLS = random.Random(1).choices([f"/page/{n}" for n in range(300)],
                                [1 / rank for rank in range(1, 301)], k=2500)


def zstd(data):
    return subprocess.check_output(["zstd", "--stdout"], input=data)


def write_logs(folder):
    """Logs URLS as nginx would: whole in whole.log, and rotated through every compressor."""
    lines = [f'192.0.2.1 - - [01/Mar/2024:10:{n // 60:02}:{n % 60:02} +0000] "GET {url} HTTP/1.1"'
             f' 200 {100 * len(url)} "-" "curl/8"\n'.encode() for n, url in enumerate(URLS)]
    (folder / "whole.log").write_bytes(b"".join(lines))
    rotated = {"access.log.4.zst": zstd, "access.log.3.xz": lzma.compress,
               "access.log.2.bz2": bz2.compress, "access.log.1.gz": gzip.compress,
               "access.log": bytes}
    for n, (name, compress) in enumerate(rotated.items()):
        (folder / name).write_bytes(compress(b"".join(lines[500 * n:500 * (n + 1)])))
    return sorted(rotated)


def environment(**variables):
    """This process's, without what tells of the checkout."""
    hidden = "LRUBLOOM_", "LD_LIBRARY_PATH", "PYTHONPATH"
    return {name: value for name, value in os.environ.items()
            if not name.startswith(hidden)} | variables


class InstallTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.logs = write_logs(self.folder)

    def attempt(self, *command, **variables):
        return subprocess.run(command, cwd=self.folder, env=environment(**variables), text=True,
                              capture_output=True)

    def execute(self, *command, **variables):
        """The output of a command that must succeed."""
        run = self.attempt(*command, **variables)
        self.assertEqual(run.returncode, 0, f"{command}\n{run.stdout}{run.stderr}")
        return run.stdout

    def assertAdviceIsRight(self, text):
        """It names the smallest LRU cache that hits on half of URLS."""
        advice = json.loads(text)
        self.assertEqual([advice["workload"][name] for name in ("accesses", "distinct_keys")],
                         [len(URLS), len(set(URLS))])
        answer = advice["entries"]["target"]
        self.assertEqual(answer["hits"], hits(URLS, answer["capacity"]))
        self.assertTrue(hits(URLS, answer["capacity"] - 1) < len(URLS) / 2 <= answer["hits"])

    def assertAdviseWorks(self, *command):
        """It needs no other program but, from npm, Node.js."""
        if not (self.folder / "node").exists():
            (self.folder / "node").symlink_to(shutil.which("node"))
        words = self.execute(*command, "--target", "50%", *self.logs, PATH=str(self.folder))
        self.assertIn(f"{len(URLS):,} reads", " ".join(words.split()))
        self.assertAdviceIsRight((self.folder / "advice/advice.json").read_text())
        self.assertIn("<svg", (self.folder / "advice/advice.html").read_text())

    def assertReportWorks(self, command, **variables):
        self.execute(command, **variables)
        self.assertLessEqual(SAMPLE_REPORTS.items(), read_reports(self.folder / "report").items())
        files = random_fixtures(0)
        write_fixtures(self.folder / "in", files)
        self.execute(command, "in", "out", **variables)
        self.assertLessEqual(json.loads(json.dumps(reports(files))).items(),
                             read_reports(self.folder / "out").items())
        self.assertIn("Usage: lrubloom-report", self.execute(command, "--help"))

    def assertCaptureWorks(self, command):
        with Redis([]) as server:
            server.call(b"SET", b"page:1", b"x")
            self.assertIn("\nkey page:* ", self.execute(command, "--seconds=0.1",
                                                        f"redis+unix://{server.socket_path}"))

    def assertCommandsWork(self, folder):
        self.assertAdviseWorks(folder / "lrubloom-advise")
        self.assertReportWorks(folder / "lrubloom-report")
        self.assertCaptureWorks(folder / "lrubloom-capture")

    def assertBareLoadWorks(self, shell=SQLITE3, **variables):
        self.assertAdviceIsRight(self.execute(
            shell, "-init", os.devnull, "-list", ":memory:", ".load lrubloom",
            """SELECT lru_advise('file:whole.log', '{"target": 0.5}')""", **variables))

    def assertExampleWorks(self, *command, **variables):
        self.assertEqual(self.execute(*command, "whole.log", "50", **variables),
                         f"{hits(URLS, 50) / len(URLS):.4f}\n")

    def assertExportsOnlyTheEntryPoint(self, library):
        table = "--extern-only" if library.suffix == ".a" else "--dynamic"
        symbols = self.execute("nm", "--defined-only", "--format=just-symbols", table, library)
        self.assertEqual(symbols.split(), ["sqlite3_lrubloom_init"])

    def assertLinksIntoAProgram(self, prefix):
        self.assertExportsOnlyTheEntryPoint(prefix / "lib/liblrubloom.a")
        flags = self.execute("pkg-config", "--cflags", "--libs", "lrubloom", "sqlite3",
                             PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
        self.execute("cc", EXAMPLES / "hit_rate.c", "-o", "hit_rate", *flags.split())
        self.assertExampleWorks("./hit_rate")
