"""The simulator's speed and memory, in whole calls."""

import json

from bench import Bench
from mixed import CAPACITY as MIXED_CAPACITY, mixed_source

CAPACITY = 100_000
EIGHT = [1_000, 3_000, 10_000, 30_000, 60_000, 100_000, 200_000, 400_000]
PACKED = "(SELECT trace FROM packed)"
PACK = "CREATE TABLE IF NOT EXISTS packed AS SELECT trace_pack(rowid, key) AS trace FROM trace;"
ONE_THREAD = "SELECT lrubloom_config('threads', 1);"


def replay(source: str, capacities: list[int], policy: str = "lru") -> str:
    return f"SELECT sum(hits) FROM lru_replay({source}, '{json.dumps(capacities)}', '{policy}')"


def whole_calls(bench: Bench) -> None:
    one, eight = replay("'trace'", [CAPACITY]), replay("'trace'", EIGHT)
    bench.scans("LRU from the table", one, 2.5)
    bench.scans("LRU from the table, on one thread", one, 2.5, setup=ONE_THREAD)
    bench.scans("LRU from a query", replay("'SELECT key FROM trace ORDER BY rowid'", [CAPACITY]))
    bench.scans("LRU from a packed trace", replay(PACKED, [CAPACITY]), 0.5)
    bench.scans("LRU at 8 capacities", eight, 3.5)
    bench.scans("All 13 policies", replay("'trace'", [CAPACITY], "all"), 6)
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


def with_writes_and_ttls(bench: Bench) -> None:
    source = mixed_source(bench)
    for policy, at_most in ("lru", 1.1), ("s3fifo", 2), ("gdsf", 4):
        statement = f"SELECT hits FROM lru_replay({source}, '{MIXED_CAPACITY}', '{policy}')"
        bench.scans(f"{policy} on the mixed trace", statement, at_most)


def fleets(bench: Bench) -> None:
    for nodes, routing in (4, "hash"), (4, "round_robin"), (1024, "hash"):
        fleet = json.dumps({"nodes": nodes, "routing": routing})
        one, many = bench.seconds(replay("'trace'", [CAPACITY]),
                                  replay("'trace'", [CAPACITY // nodes], fleet))
        bench.report(f"{nodes} nodes by {routing}, against one cache", many / one, "times", 2)


def run(bench: Bench) -> None:
    bench.sql(PACK)
    whole_calls(bench)
    large_against_small(bench)
    with_writes_and_ttls(bench)
    fleets(bench)
