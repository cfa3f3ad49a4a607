"""The benchmark's trace, its stopwatch and its report.

The trace is 10M Zipf accesses to 1M text keys, in the table trace(key) of a database file and
as a text file. Both are kept in build/bench. A scan is the wall time of SELECT count(key).
"""

import os
import platform
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Optional, Sequence, Union

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LRUBLOOM_BUILD", ROOT / "build"))
SQLITE3 = os.environ.get("SQLITE3", "sqlite3")
ACCESSES = 10_000_000
KEYS = 1_000_000
SCAN = "SELECT count(key) FROM trace"
REPEATS = 5

Command = Sequence[Union[str, Path]]


def literal(text: Union[str, Path]) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def command_seconds(command: Command, repeats: int = 3) -> float:
    """The median wall time of a whole program."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = subprocess.run(command, capture_output=True, text=True, cwd=BUILD / "bench")
        times.append(time.perf_counter() - start)
        if result.returncode != 0:
            raise SystemExit(f"{command[0]} failed:\n{result.stderr}")
    return statistics.median(times)


def program(name: str) -> Path:
    """Builds scripts/benchmarks/NAME.c."""
    subprocess.run([ROOT / "scripts/build", name], check=True)
    return BUILD / "scripts/benchmarks" / name


class Bench:
    def __init__(self) -> None:
        self.missed: list[str] = []
        self.folder = BUILD / "bench"
        self.folder.mkdir(exist_ok=True)
        self.database = self.folder / "trace.db"
        self.sql(f"""CREATE TABLE IF NOT EXISTS trace AS
                     SELECT CAST('key:' || key AS TEXT) AS key
                     FROM trace_zipf({ACCESSES}, {KEYS});""")
        self.text_file = self.file("trace.txt", "SELECT key FROM trace")

    def shell(self) -> list[str]:
        return [SQLITE3, "-batch", "-bail", "-init", os.devnull,
                "-cmd", f'.load "{BUILD}/lrubloom"', str(self.database)]

    def sql(self, script: str) -> str:
        """Runs a script in a new shell on the database, and returns what it printed."""
        return subprocess.run(self.shell(), input=script, text=True, check=True, cwd=self.folder,
                              stdout=subprocess.PIPE).stdout.strip()

    def file(self, name: str, query: str) -> Path:
        """A file with a line for each row of the query, written once."""
        path = self.folder / name
        if not path.exists():
            self.sql(f".once partial\n{query};")
            (self.folder / "partial").rename(path)
        return path

    def seconds(self, *statements: str, setup: str = "", repeats: int = REPEATS) -> list[float]:
        """The median wall time of each statement. They take turns, so that noise hits all alike."""
        turn = "".join(" ".join(statement.split()) + ";\n" for statement in statements)
        output = self.sql(f"{setup}\n.timer on\n{turn * repeats}")
        times = [float(real) for real in re.findall(r"^Run Time: real (\S+)", output, re.M)]
        return [statistics.median(times[i::len(statements)]) for i in range(len(statements))]

    def scans(self, work: str, statement: str, at_most: Optional[float] = None,
              setup: str = "") -> float:
        """Reports a statement's time in scans, and returns it in seconds."""
        scan, taken = self.seconds(SCAN, statement, setup=setup)
        self.report(work, taken / scan, "scans", at_most, note=f"{taken:.3f} s / {scan:.3f} s")
        return taken

    def peak_megabytes(self, script: str) -> float:
        """The most memory that a shell running this script has resident."""
        status = self.sql(f"{script};\n.shell cat /proc/$PPID/status")
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def report(self, work: str, value: float, unit: str, at_most: Optional[float] = None,
               at_least: Optional[float] = None, note: str = "") -> None:
        target = ""
        if at_most is not None:
            target = f"<= {at_most:g} " + ("ok" if value <= at_most else "MISSED")
        if at_least is not None:
            target = f">= {at_least:.3g} " + ("ok" if value >= at_least else "MISSED")
        if target.endswith("MISSED"):
            self.missed.append(work)
        figure = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
        print(f"{work:<52}{figure:>8} {unit:<7}{target:<16}{note}".rstrip(), flush=True)

    def describe_machine(self) -> None:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        version, threads = self.sql(
            "SELECT sqlite_version(), lrubloom_config('threads');").split("|")
        print(f"{model[1] if model else platform.machine()}, {threads} cores, SQLite {version}")
