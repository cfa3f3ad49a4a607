"""HyperLogLog: error and size over 1,000 trials, then speed. It redraws the manual's plot."""

import json
import subprocess

from bench import ROOT, Bench, literal, program

ESTIMATORS = ["best", "hyperloglog", "linear", "loglog"]
SPARSE_LIMIT = 2891
SIZES = sorted({round(10 ** (step / 20)) for step in range(20, 121)}
               | {SPARSE_LIMIT, SPARSE_LIMIT + 1, 40_000, 42_000})
PLOT = ROOT / "docs/hyperloglog-error.svg"
PLOT_PERCENT_MAX = 3


def measure(*arguments: object) -> list[list[float]]:
    output = subprocess.check_output([program("hll_accuracy"), *map(str, arguments)], text=True)
    return [[*map(float, line.split())] for line in output.splitlines()]


def draw(bench: Bench, percent: dict[str, dict[int, float]]) -> None:
    points = [[name, size, error] for name in ESTIMATORS for size, error in percent[name].items()
              if error <= PLOT_PERCENT_MAX]
    PLOT.write_text(bench.sql(f"""
        SELECT lru_chart(value ->> 0, value ->> 1, value ->> 2, 'svg',
                         'Error of hll_count at precision 14', 'distinct keys', 'RMS error, %')
        FROM json_each({literal(json.dumps(points))});""") + "\n")


def accuracy(bench: Bench) -> None:
    most_bytes, *errors = zip(*measure("count", *SIZES))
    size_of = dict(zip(SIZES, most_bytes))
    percent = {name: {size: 100 * error for size, error in zip(SIZES, column)}
               for name, column in zip(ESTIMATORS, errors)}
    best = percent["best"]
    bench.report("RMS error up to 1,000 keys", max(best[n] for n in SIZES if n <= 1000), "%", 0.05)
    bench.report("RMS error at any size", max(best.values()), "%", 0.9)
    for size in 100, 1000, 10_000, 40_000, 100_000, 1_000_000:
        others = ", ".join(f"{name} {percent[name][size]:.2f}" for name in ESTIMATORS[1:])
        bench.report(f"RMS error at {size:,} keys", best[size], "%",
                     note=f"{others}; {size_of[size]:.0f} bytes")
    bench.report("Bytes for 10 keys", size_of[10], "bytes", 52)
    bench.report("Bytes for 1,000 keys", size_of[1000], "bytes", 3000)
    bench.report("Bytes for any number of keys", max(most_bytes), "bytes", 7000)
    [[ours, by_subtraction]] = measure("intersection", 100_000, 1000)
    bench.report("RMS error of 1,000 keys shared by sets of 100,000", ours, "keys", 500,
                 note=f"inclusion-exclusion {by_subtraction:.0f}")
    draw(bench, percent)


def speed(bench: Bench) -> None:
    bench.scans("approx_count_distinct", "SELECT approx_count_distinct(key) FROM trace", 1.5)
    bench.sql("""
        CREATE TABLE IF NOT EXISTS hll_few AS
        SELECT CAST('key:' || (rowid * 7919 % 2000) AS TEXT) AS key FROM trace;
        CREATE TABLE IF NOT EXISTS hll_groups AS
        SELECT (rowid - 1) / 3 AS id, key FROM trace WHERE rowid <= 3000000;
        CREATE INDEX IF NOT EXISTS hll_groups_in_order ON hll_groups(id, key);
        CREATE TABLE IF NOT EXISTS hll_dense AS
        WITH parts AS MATERIALIZED (
            SELECT rowid / 100001 AS part, hll_build(rowid) AS sketch FROM trace GROUP BY 1)
        SELECT hll_union(a.sketch, b.sketch) AS sketch FROM parts AS a, parts AS b;""")
    bench.scans("approx_count_distinct, 2,000 distinct keys",
                "SELECT approx_count_distinct(key) FROM hll_few")

    for order, table in ("sorted", "hll_groups NOT INDEXED"), ("by an index", "hll_groups"):
        functions = "approx_count_distinct", "hll_build"
        plain, *times = bench.seconds(*(
            f"SELECT count(result) FROM (SELECT {function}(key) AS result FROM {table} GROUP BY id)"
            for function in ("count", *functions)))
        for function, taken in zip(functions, times):
            bench.report(f"1M groups of 3, {order}: {function}", taken / plain, "count()", 1.6,
                         note=f"{taken:.3f} s / {plain:.3f} s")

    as_hex, union, count, rolling = bench.seconds(
        "SELECT sum(length(hex(sketch))) FROM hll_dense",
        "SELECT length(hll_union(sketch)) FROM hll_dense",
        "SELECT sum(hll_count(sketch)) FROM hll_dense",
        """SELECT sum(length(frame)) FROM
           (SELECT hll_rolling(sketch) OVER (ROWS 999 PRECEDING) AS frame FROM hll_dense)""")
    bench.report("Union of 10,000 dense sketches", union / as_hex, "hex()", 5,
                 note=f"{union:.3f} s / {as_hex:.3f} s")
    bench.report("hll_count of each", count / as_hex, "hex()")
    bench.report("hll_rolling over 1,000 of them at a time", rolling / as_hex, "hex()")


def time_adds(bench: Bench) -> None:
    """A trigger makes one UPDATE of a stored sketch for each visit."""
    visits = 100_000
    for keys in 100_000, 1_000_000, 10_000_000:
        setup = f"""
            CREATE TEMP TABLE counters AS SELECT hll_build(rowid) AS sketch, 0 AS visits
            FROM trace WHERE rowid <= {keys};
            CREATE TEMP VIEW sketched(key) AS SELECT NULL;
            CREATE TEMP VIEW counted(key) AS SELECT NULL;
            CREATE TEMP TRIGGER add_key INSTEAD OF INSERT ON sketched
            BEGIN UPDATE counters SET sketch = hll_add(sketch, new.key); END;
            CREATE TEMP TRIGGER add_one INSTEAD OF INSERT ON counted
            BEGIN UPDATE counters SET visits = visits + 1; END;"""
        sketched, counted = bench.seconds(
            *(f"INSERT INTO {view} SELECT key FROM trace LIMIT {visits}"
              for view in ("sketched", "counted")), setup=setup, repeats=1)
        bench.report(f"UPDATE with hll_add, on a sketch of {keys:,} keys", sketched / visits * 1e6,
                     "us", note=f"adding 1 to a column takes {counted / visits * 1e6:.2f}")


def run(bench: Bench) -> None:
    accuracy(bench)
    speed(bench)
    time_adds(bench)
