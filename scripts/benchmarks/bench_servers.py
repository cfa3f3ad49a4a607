"""The speed of the server models, on the packed mixed trace."""

import json

from bench import Bench, literal
from mixed import CAPACITY, SIZE, mixed_source

MODELS = {
    "Redis 7": {"server": "redis"},
    "Redis 7, allkeys-lfu": {"server": "redis", "policy": "allkeys-lfu"},
    "Redis 8": {"server": "redis", "version": 8},
    "Valkey": {"server": "valkey"},
    "memcached": {"server": "memcached"},
    "nginx": {"server": "nginx", "valid": 600},
    "Varnish": {"server": "varnish"},
}
PERIODS = {"hour": 3600, "year": 365 * 86400}


def by_the_calendar(bench: Bench, rows: int) -> None:
    """The same rows in an hour and in a year, with TTLs of a tenth of that."""
    setup = "".join(f"""CREATE TEMP TABLE {name} AS SELECT trace_load('
        SELECT key, {SIZE} AS size, n * {seconds / rows} AS time, key % 2 * {seconds / 10} AS ttl
        FROM trace_zipf({rows}, {rows // 5})') AS trace;""" for name, seconds in PERIODS.items())
    for name, cache in MODELS.items():
        call = f"lru_replay(trace, '{rows * 40}B', {literal(json.dumps(cache))})"
        hour, year = bench.seconds(*(f"SELECT hits FROM {period}, {call}" for period in PERIODS),
                                   setup=setup, repeats=3)
        bench.report(f"{name}: a year of {rows:,} rows over an hour", year / hour, "times", 3,
                     note=f"{year:.3f} s / {hour:.3f} s")


def run(bench: Bench) -> None:
    source = mixed_source(bench)
    for name, cache in MODELS.items():
        description = literal(json.dumps(cache))
        bench.scans(f"{name}, on the mixed trace",
                    f"SELECT hits FROM lru_replay({source}, '{CAPACITY}', {description})",
                    2.5 if name == "Redis 7" else 4)
    for rows in 500_000, 5_000_000:
        by_the_calendar(bench, rows)
