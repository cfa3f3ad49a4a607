"""lrubloom-advise from start to finish: on the trace as a text file, and on a raw nginx log."""

import os
import statistics
import subprocess
import time
from typing import NamedTuple

from bench import ACCESSES, BUILD, SCAN, Bench, Command
from bench_logs import COMBINED, LINES, log_file

TURNS = 3
BYTES_AN_ACCESS = 40


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


def usage_of(command: Command) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, resources = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    return Usage(time.perf_counter() - start, resources.ru_maxrss * 1024)


def report(bench: Bench, work: str, runs: list[Usage], yardsticks: list[float], unit: str,
           at_most: float, accesses: int) -> None:
    taken = statistics.median(run.seconds for run in runs)
    yardstick = statistics.median(yardsticks)
    peak = max(run.peak_bytes for run in runs)
    bench.report(f"Advice on {work}", taken / yardstick, unit, at_most,
                 note=f"{taken:.3f} s / {yardstick:.3f} s")
    bench.report(f"Advice on {work}: peak memory", peak / accesses, "B/row", BYTES_AN_ACCESS,
                 note=f"{peak / 1e6:.0f} MB")


def run(bench: Bench) -> None:
    advise: Command = [BUILD / "lrubloom-advise", "--out", bench.folder / "advice"]
    turns = [(usage_of([*advise, bench.text_file]), bench.seconds(SCAN, repeats=3)[0])
             for _ in range(TURNS)]
    report(bench, "a text file", [ours for ours, _ in turns], [scan for _, scan in turns], "scans",
           15, ACCESSES)

    log = log_file(bench, "access.log", COMBINED)
    turns = [(usage_of([*advise, "--server=nginx", "--ttl=10m", "--target=80%", log]),
              usage_of(["cut", "-d", " ", "-f7", log]).seconds) for _ in range(TURNS)]
    report(bench, "a raw log for nginx", [ours for ours, _ in turns], [cut for _, cut in turns],
           "cuts", 6, LINES)
    log.unlink()
