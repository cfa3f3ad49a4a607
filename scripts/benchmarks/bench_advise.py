"""lrubloom-advise from start to finish: on the trace as a text file, and on nginx's logs."""

import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import IO, NamedTuple, Optional

from bench import ACCESSES, BUILD, SCAN, Bench, Command
from bench_logs import COMBINED, LINES, log_file
from mixed import ROWS

TURNS = 3

# The log of a cache of 400 MB that was warm when it began.
WITH_STATUSES = f"""SELECT {COMBINED} || iif(hit, ' HIT', ' MISS') FROM (
    SELECT n, key AS id, 1709287200 + (n - {LINES}) / 1000.0 AS at, 'GET' AS method, size,
           200 AS status, hit
    FROM lru_events('SELECT key, 1000 + key % 40000 AS size
                     FROM trace_zipf({2 * LINES}, {LINES // 10})', '400MB') WHERE n > {LINES})"""


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int
    processor_seconds: float


def usage_of(command: Command, stdin: Optional[IO[bytes]] = None) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL) as process:
        _, status, resources = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    return Usage(time.perf_counter() - start, resources.ru_maxrss * 1024,
                 resources.ru_utime + resources.ru_stime)


def report(bench: Bench, work: str, runs: list[Usage], yardsticks: list[float], unit: str,
           at_most: float, accesses: int, bytes_a_row: int = 40) -> None:
    taken = statistics.median(run.seconds for run in runs)
    yardstick = statistics.median(yardsticks)
    peak = max(run.peak_bytes for run in runs)
    bench.report(f"Advice on {work}", taken / yardstick, unit, at_most,
                 note=f"{taken:.3f} s / {yardstick:.3f} s")
    bench.report(f"Advice on {work}: peak memory", peak / accesses, "B/row", bytes_a_row,
                 note=f"{peak / 1e6:.0f} MB")


def beside_cut(command: Command, log: Path) -> tuple[list[Usage], list[float]]:
    turns = [(usage_of([*command, log]), usage_of(["cut", "-d", " ", "-f7", log]).seconds)
             for _ in range(TURNS)]
    return [ours for ours, _ in turns], [cut for _, cut in turns]


def piped(command: Command, log: Path, hours: int) -> Usage:
    """The log lasts under an hour, and is sent again with the times of each hour after it."""
    script = 'for hour in $(seq 10 "$2"); do sed "s/2024:10:/2024:$hour:/" "$1"; done'
    with subprocess.Popen(["sh", "-c", script, "sh", log, str(9 + hours)],
                          stdout=subprocess.PIPE) as writer:
        return usage_of([*command, "-"], writer.stdout)


def run(bench: Bench) -> None:
    advise: Command = [BUILD / "lrubloom-advise", "--out", bench.folder / "advice"]
    turns = [(usage_of([*advise, bench.text_file]), bench.seconds(SCAN, repeats=3)[0])
             for _ in range(TURNS)]
    report(bench, "a text file", [ours for ours, _ in turns], [scan for _, scan in turns], "scans",
           8, ACCESSES)

    for work, columns in ("reads", "key,size,time"), ("the mixed trace", "key,size,time,op,ttl"):
        line = columns.replace(",", " || ',' || ")
        log = bench.file(f"{columns}.csv",
                         f"SELECT '{columns}' UNION ALL SELECT {line} FROM ({ROWS})")
        report(bench, f"{work} for Redis",
               [usage_of([*advise, "--server=redis", "--target=50%", log]) for _ in range(TURNS)],
               bench.seconds(SCAN), "scans", 14, ACCESSES, 80)
        log.unlink()

    log = log_file(bench, "access.log", COMBINED)
    nginx: Command = [*advise, "--server=nginx"]
    report(bench, "a raw log for nginx", *beside_cut([*nginx, "--ttl=10m", "--target=80%"], log),
           "cuts", 6, LINES)
    log.unlink()

    log = bench.file("statuses.log", WITH_STATUSES)
    report(bench, "a log with statuses", *beside_cut(nginx, log), "cuts", 4, LINES, 48)
    short, long = piped(nginx, log, 1), piped(nginx, log, 10)
    bench.report("Advice on ten times that: processor time",
                 long.processor_seconds / short.processor_seconds, "times", 12)
    bench.report("Advice on ten times that: peak memory", long.peak_bytes / (10 * LINES), "B/row",
                 48)
    log.unlink()
