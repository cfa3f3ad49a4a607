"""The simulator's speed and memory, beside libCacheSim if CACHESIM names its binary."""

import json
import os
from pathlib import Path

from bench import ACCESSES, SCAN, Bench, command_seconds

CAPACITY = 100_000
EIGHT = [1_000, 3_000, 10_000, 30_000, 60_000, 100_000, 200_000, 400_000]
PACKED = "(SELECT trace FROM packed)"
PACK = "CREATE TABLE IF NOT EXISTS packed AS SELECT trace_pack(rowid, key) AS trace FROM trace;"
ONE_THREAD = "SELECT lrubloom_config('threads', 1);"
PEER_NAMES = {"lru": "LRU", "fifo": "FIFO", "clock": "Clock", "sieve": "Sieve", "s3fifo": "S3FIFO",
              "arc": "ARC", "2q": "TwoQ", "lfu": "LFU", "lirs": "LIRS", "tinylfu": "WTinyLFU"}


def replay(source: str, capacities: list[int], policy: str = "lru") -> str:
    return f"SELECT sum(hits) FROM lru_replay({source}, '{json.dumps(capacities)}', '{policy}')"


def whole_calls(bench: Bench) -> None:
    one, eight = replay("'trace'", [CAPACITY]), replay("'trace'", EIGHT)
    bench.scans("LRU from the table", one, 2.5)
    bench.scans("LRU from the table, on one thread", one, 2.5, setup=ONE_THREAD)
    bench.scans("LRU from a query", replay("'SELECT key FROM trace ORDER BY rowid'", [CAPACITY]))
    bench.scans("LRU from a packed trace", replay(PACKED, [CAPACITY]), 0.5)
    bench.scans("LRU at 8 capacities", eight, 3.5)
    bench.scans("All 11 policies", replay("'trace'", [CAPACITY], "all"), 6)
    bench.scans("The exact curve", "SELECT max(hits) FROM lru_curve('trace')", 3.5)
    bench.scans("trace_stats", "SELECT * FROM trace_stats('trace')", 2.5)
    bench.scans("trace_pack", "SELECT length(trace_pack(rowid, key)) FROM trace")
    bench.report("Peak memory, LRU", bench.peak_megabytes(one), "MB", 150)
    bench.report("Peak memory, LRU at 8 capacities", bench.peak_megabytes(eight), "MB", 200)


def large_against_small(bench: Bench) -> None:
    setup = """CREATE TEMP TABLE short AS
               SELECT 'key:' || key AS key FROM trace_zipf(120000, 1000000, 0.6);"""
    # The shell's timer counts milliseconds, so each statement replays many times.
    repeated = "SELECT sum(hits) FROM generate_series(1, 40), lru_replay('short', {} + value % 2)"
    large, small = bench.seconds(repeated.format(40_000), repeated.format(400), setup=setup)
    bench.report("Capacity 40,000 against 400", large / small, "times", 1.5)


def each_policy(bench: Bench) -> None:
    """A call with four runs, less one with a single run, leaves three replays and nothing else."""
    policies = bench.sql("SELECT policy FROM lru_replay('VALUES (1)', 1, 'all');").split()
    for policy in policies:
        scan, four, one = bench.seconds(SCAN, replay(PACKED, [CAPACITY] * 4, policy),
                                        replay(PACKED, [CAPACITY], policy), setup=ONE_THREAD,
                                        repeats=3)
        bench.report(f"{policy} alone, on one thread", 3 * ACCESSES / (four - one) / 1e6, "M/s",
                     at_least=ACCESSES / scan / 1e6 * 40 / 30)


def beside_peer(bench: Bench, cachesim: Path) -> None:
    """Both are whole programs, on the same text file of numeric keys, with all the cores."""
    path = bench.file("numbers.txt", "SELECT substr(key, 5) FROM trace")
    cases = [(policy, [CAPACITY]) for policy in PEER_NAMES] + [("lru", EIGHT)]
    for policy, capacities in cases:
        theirs = command_seconds([cachesim, path, "txt", "-t", "obj-id-is-num=1",
                                  PEER_NAMES[policy], ",".join(map(str, capacities)),
                                  "--ignore-obj-size", "1"], repeats=1)
        ours = command_seconds([*bench.shell(), replay("'file:numbers.txt'", capacities, policy)])
        bench.report(f"libCacheSim's time over ours: {policy} x {len(capacities)}", theirs / ours,
                     "times", at_least=10, note=f"{theirs:.2f} s / {ours:.3f} s")


def run(bench: Bench) -> None:
    bench.sql(PACK)
    whole_calls(bench)
    large_against_small(bench)
    each_policy(bench)
    if "CACHESIM" in os.environ:
        beside_peer(bench, Path(os.environ["CACHESIM"]).resolve())
