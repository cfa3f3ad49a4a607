"""How time and memory grow with the trace, and how soon Ctrl-C is obeyed."""

import signal
import subprocess
import time

from bench import ACCESSES, KEYS, Bench

LONG_CALLS = {
    "reading a table": "SELECT * FROM trace_stats('trace')",
    "reading a file": "SELECT * FROM trace_stats('file:trace.txt')",
    "all policies": "SELECT * FROM lru_replay('trace', '10%', 'all')",
    "a sample of all policies": """SELECT hit_rate_error
        FROM lru_replay('{"file": "trace.txt", "sample": 0.1}', '10%', 'all')""",
    "the curve": "SELECT count(*) FROM lru_curve('trace')",
    "trace_pack, sorting": "SELECT length(trace_pack(-rowid, key)) FROM trace",
    "pipeline_sim": "SELECT * FROM pipeline_sim('trace', 'trace', 1e7, 7, '10%', 'optimal')",
    "bloom_build": "SELECT length(bloom_build(rowid, 1e-6)) FROM trace",
}


def growth(bench: Bench) -> None:
    """Ten times the accesses to ten times the keys, from a text file."""
    long = bench.file("trace-100M.txt",
                      f"SELECT 'key:' || key FROM trace_zipf({10 * ACCESSES}, {10 * KEYS})")
    for work, call in [("LRU", "lru_replay('file:{}', '10%')"), ("Curve", "lru_curve('file:{}')")]:
        queries = [f"SELECT max(hits) FROM {call.format(path.name)}"
                   for path in (bench.text_file, long)]
        small, large = bench.seconds(*queries, repeats=3)
        bench.report(f"{work}, time for 100M against 10M", large / small, "times", 15,
                     note=f"{large:.2f} s / {small:.3f} s")
        small, large = map(bench.peak_megabytes, queries)
        bench.report(f"{work}, memory for 100M against 10M", large / small, "times", 12,
                     note=f"{large:.0f} MB / {small:.0f} MB")


def seconds_to_stop(bench: Bench, statement: str, after: float) -> float:
    """From the signal until the shell has ended."""
    with subprocess.Popen([*bench.shell(), statement], cwd=bench.folder, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as shell:
        time.sleep(after)
        sent = time.perf_counter()
        shell.send_signal(signal.SIGINT)
    return time.perf_counter() - sent


def interruption(bench: Bench) -> None:
    moments = 8
    for work, statement in LONG_CALLS.items():
        [whole] = bench.seconds(statement, repeats=1)
        worst = max(seconds_to_stop(bench, statement, whole * (moment + 0.5) / moments)
                    for moment in range(moments))
        bench.report(f"Ctrl-C, worst of {moments}: {work}", 1000 * worst, "ms", 100)


def run(bench: Bench) -> None:
    growth(bench)
    interruption(bench)
