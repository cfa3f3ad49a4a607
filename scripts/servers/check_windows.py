"""The running estimate with no evidence: windows of long traces, against their whole history.

The traces are made-up Zipf traffic, and the public ones in the folder that LRUBLOOM_TRACES names.
"""

import os
import statistics
from pathlib import Path
from typing import Iterator, NamedTuple

from fidelity import Fidelity, literal, sql

PUBLIC_TRACES = ["OLTP.lis.zst", "P3.lis.zst", "web07.txt"]
POLICIES = ["lru", "sieve", "s3fifo", "arc", "lirs", "tinylfu"]
WINDOWS = [(0.5, 0.03), (0.9, 0.03), (0.7, 0.1)]  # where each begins, and its share of the trace
FACTORS = [0.25, 0.5, 4]  # the capacity, in multiples of the window's keys


class Case(NamedTuple):
    """Hit rates, in percent."""
    policy: str
    is_filled: bool
    truth: float
    estimate: float
    low: float
    high: float


def sources() -> Iterator[str]:
    yield "trace_zipf(1000000, 200000, 0.8)"
    folder = os.environ.get("LRUBLOOM_TRACES")
    for name in PUBLIC_TRACES if folder else []:
        yield f"trace_file({literal(str(Path(str(folder), name)))})"


def cases_of(source: str) -> Iterator[Case]:
    script = f"""CREATE TABLE t AS SELECT key FROM {source};
        CREATE TABLE p AS SELECT trace_load('t') AS trace;"""
    for begin, share in WINDOWS:
        script += f"""DROP TABLE IF EXISTS w; CREATE TABLE w AS SELECT rowid AS n, key FROM t
            WHERE rowid - (SELECT {begin} * count(*) FROM t)
                BETWEEN 0 AND (SELECT {share} * count(*) FROM t);"""
        for policy in POLICIES:
            for factor in FACTORS:
                capacity = f"(SELECT CAST({factor} * count(DISTINCT key) AS INTEGER) FROM w)"
                script += f"""SELECT '{policy}', {factor} < 1,
                    (SELECT avg(hit) FROM p, lru_events(trace, {capacity}, '{policy}')
                     WHERE n BETWEEN (SELECT min(n) FROM w) AND (SELECT max(n) FROM w)),
                    running_hit_rate, running_hit_rate_low, running_hit_rate_high
                    FROM lru_replay('SELECT key FROM w', {capacity}, '{policy}');"""
    for line in sql(script).splitlines():
        policy, is_filled, *rates = line.split("|")
        yield Case(policy, is_filled == "1", *(100 * float(rate) for rate in rates))


def run(fidelity: Fidelity) -> None:
    cases = [case for source in sources() for case in cases_of(source)]
    for is_filled, is_lru in (True, True), (True, False), (False, True), (False, False):
        some = [case for case in cases
                if (case.is_filled, case.policy == "lru") == (is_filled, is_lru)]
        errors = [abs(case.estimate - case.truth) for case in some]
        covered = sum(case.low <= case.truth <= case.high for case in some)
        width = statistics.mean(case.high - case.low for case in some)
        print(f"{'lru' if is_lru else 'other policies'}, {'' if is_filled else 'not '}filled: mean "
              f"error {statistics.mean(errors):.2f}, worst {max(errors):.2f}; ranges {width:.1f} "
              f"wide hold {covered} of {len(some)}")
        if is_filled and is_lru:
            fidelity.judge("that mean is at most 1", statistics.mean(errors) <= 1)
    covered = sum(case.low <= case.truth <= case.high for case in cases)
    fidelity.judge(f"{covered} of {len(cases)} ranges hold the truth", covered >= 0.9 * len(cases))
