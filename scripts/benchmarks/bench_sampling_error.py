"""Sampled replays against exact ones: their error, and how often their intervals cover the truth.

Each source is sampled with SEEDS seeds, at the rate that keeps about KEPT_KEYS keys, and replayed
under every cache at every capacity of its case. LRUBLOOM_TRACES names the public traces' folder.
"""

import json
import os
import statistics
from pathlib import Path
from typing import NamedTuple, Sequence

from bench import Bench, literal

SEEDS = 6
KEPT_KEYS = 25_500
SHARES = [0.01, 0.05, 0.2, 0.5]  # of the distinct keys, or of their bytes

Description = dict[str, object]

# A fraction that depends on the key, and is uniform whatever the key's popularity.
UNIFORM = "((key * 2654435761 % 4294967296 + 0.5) / 4294967296)"
SIZES = {
    "even": f"100 + 1000 * {UNIFORM}",
    "log-logistic": f"1 + 4000 * pow({UNIFORM} / (1 - {UNIFORM}), 0.6)",
    "Pareto 1.1": f"1000 / pow({UNIFORM}, 1 / 1.1)",
}
OPS = "CASE n % 50 WHEN 0 THEN 'set' WHEN 25 THEN 'set' WHEN 12 THEN 'delete' ELSE 'get' END"
IN_BYTES = ["lru", "s3fifo", "tinylfu", "gdsf", "lhd", "optimal"]
SERVERS = [{"server": "redis"}, {"server": "valkey", "policy": "allkeys-lfu"},
           {"server": "memcached"}, {"server": "nginx", "valid": 600}]


class Case(NamedTuple):
    name: str
    source: Description
    caches: Sequence[object] = ("all",)
    in_bytes: bool = False


class Estimate(NamedTuple):
    """In points of hit rate."""
    error: float
    half_width: float


def zipf(alpha: float, size: str = "even", more: str = "") -> Description:
    return {"from": f"""SELECT key, CAST({SIZES[size]} AS INTEGER) AS size, n / 2000.0 AS time{more}
                        FROM trace_zipf(2000000, 1000000, {alpha})"""}


def plain_cases() -> list[Case]:
    cases = [Case(f"Zipf {alpha}", {"from": f"SELECT key FROM trace_zipf(2e6, 1e6, {alpha})"})
             for alpha in (0.7, 1.0)]
    if not (folder := os.environ.get("LRUBLOOM_TRACES")):
        print("LRUBLOOM_TRACES is not set, so the public traces are left out")
        return cases
    names = "OLTP.lis.zst", "P3.lis.zst", "cloudPhysicsIO.oracleGeneral.bin"
    oltp, p3, disk = (str(Path(folder, name).resolve()) for name in names)
    return cases + [Case("OLTP", {"file": oltp}), Case("P3", {"file": p3}),
                    Case("CloudPhysics", {"file": disk}),
                    Case("CloudPhysics in bytes", {"file": disk}, IN_BYTES, True)]


def hard_cases() -> list[Case]:
    mixed = zipf(0.9, more=f", {OPS} AS op, key % 2 * 300 AS ttl")
    filters = ["lru", "sieve", {"min_uses": 2}, {"doorkeeper": "100kB"}, {"writes": "invalidate"}]
    return [*(Case(f"Sizes {size}", zipf(0.9, size), IN_BYTES, True) for size in SIZES),
            Case("Writes and TTLs", mixed, filters, True),
            Case("Servers, writes and TTLs", mixed, SERVERS, True),
            Case("Servers, log-logistic", zipf(0.9, "log-logistic"), SERVERS, True)]


def measure(bench: Bench, case: Case) -> list[Estimate]:
    sources = (f"SELECT json_set({literal(json.dumps(case.source))}, '$.seed', value, '$.sample', "
               f"1.0 * {KEPT_KEYS} / distinct_keys) AS source "
               f"FROM stats, generate_series(1, {SEEDS})")
    capacity = ("CAST(value * distinct_bytes AS INTEGER) || 'B'" if case.in_bytes
                else "CAST(value * distinct_keys AS INTEGER)")
    caches = f"(SELECT list FROM capacities), {literal(json.dumps(case.caches))}"
    output = bench.sql(f"""
        CREATE TEMP TABLE whole AS SELECT trace_load({literal(json.dumps(case.source))}) AS trace;
        CREATE TEMP TABLE stats AS SELECT s.* FROM whole, trace_stats(trace) s;
        CREATE TEMP TABLE capacities AS
            SELECT json_group_array({capacity}) AS list FROM stats, json_each('{SHARES}');
        CREATE TEMP TABLE exact AS SELECT r.* FROM whole, lru_replay(trace, {caches}) r;
        CREATE TEMP TABLE sampled AS
            SELECT r.*, hit_rate_error FROM ({sources}) s, lru_replay(s.source, {caches}) r;
        SELECT 100 * abs(sampled.hit_rate - exact.hit_rate), 100 * hit_rate_error
        FROM sampled JOIN exact USING (policy, capacity);""")
    return [Estimate(*map(float, line.split("|"))) for line in output.splitlines()]


def report(bench: Bench, name: str, estimates: list[Estimate], has_targets: bool = False) -> None:
    errors = [estimate.error for estimate in estimates]
    covered = statistics.mean(error <= half_width for error, half_width in estimates)
    bench.report(f"{name}: mean error", statistics.mean(errors), "points",
                 0.4 if has_targets else None, note=f"worst {max(errors):.2f} of {len(errors)}")
    bench.report(f"{name}: mean half-width", statistics.mean(width for _, width in estimates),
                 "points", 2 if has_targets else None)
    bench.report(f"{name}: covered", 100 * covered, "%", at_least=90)


def run(bench: Bench) -> None:
    plain = []
    for case in plain_cases():
        estimates = measure(bench, case)
        report(bench, case.name, estimates)
        plain += estimates
    report(bench, "All of those", plain, has_targets=True)
    for case in hard_cases():
        report(bench, case.name, measure(bench, case))
