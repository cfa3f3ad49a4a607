"""The figures of docs/reference/spark.md. Each suite gives whether it met its target."""

import json
import os
import statistics
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil
from pyspark.sql import DataFrame, SparkSession

from cluster import QUICK_START, cluster, processes
from lrubloom.spark import ShardingWarning, hll_build, read_logs, replay
from lrubloom.spark.database import connect

FILES, FILE_ROWS = 4, 2_000_000
LOG_LINES = """
    SELECT printf('192.0.2.1 - - [01/Mar/2024:%s +0000] "GET /images/%d.jpg HTTP/1.1" 200 %d'
                  || ' "-" "Mozilla/5.0 (X11; Linux x86_64)"' || char(10),
                  time(n / 100, 'unixepoch'), key, 100 + key * 7919 % 20000)
    FROM trace_zipf(?, 1000000, 0.8, ?)"""

PUBLIC_TRACES = {"web07.txt": [1000, 3200, 10_000], "OLTP.lis.zst": [3200, 10_000, 32_000, 100_000],
                 "P3.lis.zst": [10_000, 32_000, 100_000, 320_000],
                 "cloudPhysicsIO.oracleGeneral.bin": [3200, 10_000, 32_000]}


def cpu_seconds(work: Callable[[], object]) -> float:
    """User and system time of all Spark's processes. It polls, since a worker may end early."""
    def read_clocks() -> dict[int, float]:
        clocks = {}
        for process in processes():
            with suppress(psutil.NoSuchProcess):
                clocks[process.pid] = sum(process.cpu_times()[:2])
        return clocks

    before, after = read_clocks(), {}
    with ThreadPoolExecutor(1) as pool:
        job, is_running = pool.submit(work), True
        while is_running:
            is_running = bool(wait([job], timeout=0.25).not_done)
            after.update(read_clocks())
    job.result()
    return sum(seconds - before.get(pid, 0) for pid, seconds in after.items())


def write_log(path: Path, rows: int, seed: int) -> Path:
    with connect() as db, path.open("w") as file:
        file.writelines(line for line, in db.execute(LOG_LINES, [rows, seed]))
    return path


def rate(spark: SparkSession, folder: Path) -> bool:
    def jobs(name: str, rows: int) -> dict[str, Callable[[], object]]:
        logs = read_logs(spark, [write_log(folder / f"{name}{seed}.log", rows, seed)
                                 for seed in range(FILES)])
        saved = str(folder / name)

        def table() -> DataFrame:
            return spark.read.parquet(saved)
        return {"read_logs, saved as Parquet": lambda: logs.write.parquet(saved),
                "replay of that: lru, in entries": lambda: replay(table(), 100_000, shards=4),
                "replay of that: 3 policies, 4 sizes in bytes": lambda: replay(
                    table(), ["250MB", "500MB", "1GB", "2GB"], ["lru", "s3fifo", "gdsf"], shards=4),
                "hll_build of that": lambda: hll_build(table())}

    for job in jobs("warm-up", FILE_ROWS // 10).values():
        job()
    print(f"{FILES * FILE_ROWS:,} requests{'a CPU second':>40}  core-hours for 10^12")
    for name, job in jobs("timed", FILE_ROWS).items():
        speed = FILES * FILE_ROWS / cpu_seconds(job)
        print(f"{name:<46}{round(speed, -3):>12,.0f}{1e12 / speed / 3600:>22,.0f}", flush=True)
    return True


def error(spark: SparkSession, folder: Path) -> bool:
    """The target is that a result with no caveat is within half a point."""
    traces: dict[Path, list[int] | list[str]] = {
        write_log(folder / "zipf.log", 1_000_000, 0): ["30MB", "100MB", "400MB", "1GB"]}
    if public := os.environ.get("LRUBLOOM_TRACES"):
        traces.update((Path(public, name), sizes) for name, sizes in PUBLIC_TRACES.items())
    points: dict[tuple[str, bool], list[float]] = defaultdict(list)
    worst_unwarned = 0.0
    for path, capacities in traces.items():
        with connect() as db, warnings.catch_warnings(action="ignore", category=ShardingWarning):
            single = db.execute("SELECT hit_rate FROM lru_replay(?, ?, 'all')",
                                [json.dumps({"file": str(path)}), json.dumps(capacities)])
            for result, (hit_rate,) in zip(replay(read_logs(spark, path), capacities, "all"),
                                           single, strict=True):
                distance = 100 * abs(result.hit_rate - hit_rate)
                points[result.policy, "use fewer shards" in (result.caveat or "")].append(distance)
                worst_unwarned = max(worst_unwarned, 0 if result.caveat else distance)
    print("Points from the single replay: runs, mean and worst with large shares, then with small")
    for policy in dict.fromkeys(policy for policy, _ in points):
        groups = points[policy, False], points[policy, True]
        print(f"{policy:<10}", *(f"{len(group):>8}{statistics.mean(group):>6.2f}{max(group):>6.2f}"
                                 for group in groups))
    print(f"The worst with no caveat: {worst_unwarned:.2f}")
    return worst_unwarned <= 0.5


def main(chosen: list[str]) -> int:
    suites = {"rate": rate, "error": error}
    if not set(chosen) <= set(suites):
        print("Usage: scripts/bench-spark [rate] [error]")
        return 0 if chosen == ["--help"] else 2
    settings = QUICK_START if chosen == ["error"] else {}
    with tempfile.TemporaryDirectory() as folder, cluster(settings) as spark:
        missed = [name for name in chosen or suites if not suites[name](spark, Path(folder))]
    print(f"{len(missed)} targets missed", *missed)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
