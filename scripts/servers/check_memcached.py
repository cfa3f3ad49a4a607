"""Holds the memcached model to the real server. The slab mover first acts after 30 seconds and the
crawler after 65, so the runs that show them are long."""

import json
from dataclasses import replace

from fidelity import (FROM_LOG, FROM_TRACE, MEMORY, Fidelity, Row, hit_rate_row, literal,
                      memory_row, sql)
from server import ROOT
from server_memcached import MIB, Memcached
from trial import Result, Trial
from workload import Workload


def trials(workload: Workload, megabytes: list[int], **members: float) -> list[Trial]:
    return [Trial(Memcached, workload, {"server": "memcached", **members}, amount * MIB)
            for amount in megabytes]


MIXED = Workload("mixed", 20_000, (200, 60_000), seconds=80, rate=200)
HUGE = Workload("huge", 400, (100_000, 2_000_000), seconds=100, rate=20)

DEVELOPMENT = [
    *trials(HUGE, [2, 32, 96]),
    *trials(HUGE, [32, 128], max_object=2 * MIB),
    *trials(Workload("size-shift", 15_000, (1500, 2700), seconds=180, rate=150, shift=True,
                     later_sizes=(9000, 18_000)), [8, 16, 32]),
    *trials(Workload("expiring-size-shift", 15_000, (3000, 6000), seconds=180, rate=150,
                     ttls=(30,), shift=True, later_sizes=(12_000, 18_000)), [8, 16]),
    *trials(Workload("ttls", 15_000, (2500, 6000), seconds=150, rate=150, ttls=(0, 5, 20)),
            [6, 10, 16]),
    *trials(Workload("small", 300_000, (40, 80), skew=0.7, seconds=100, rate=500), [2, 4]),
    *trials(Workload("large", 3000, (10_000, 100_000), seconds=80, rate=100), [16, 32, 64]),
    *trials(MIXED, [2, 40, 56]),
    *trials(MIXED, [16, 40], growth_factor=2),
    *trials(MIXED, [64], growth_factor=1.08),
    *trials(Workload("writes", 10_000, (1500, 12_000), seconds=80, rate=200, sets=0.1,
                     deletes=0.05), [10, 16, 24]),
    *trials(Workload("scan", 7000, (3000, 6000), seconds=80, rate=200, scan=0.25), [4, 8, 16]),
    *trials(Workload("shift", 7000, (3000, 6000), seconds=80, rate=200, shift=True), [4, 8, 16]),
    # The cache turns over so fast that the server's ages, in whole seconds, are coarse.
    *trials(Workload("busy", 30_000, (1500, 2700), seconds=25, rate=2000), [3, 8]),
    *trials(Workload("churn", 3000, (20_000, 60_000), skew=0.8, seconds=70, rate=300,
                     ttls=(0, 2, 6), sets=0.05), [12, 32]),
]

# No result of these was looked at until the model was finished.
HELD_OUT = [
    *trials(Workload("shrinking", 20_000, (12_000, 27_000), skew=1, seconds=200, rate=130,
                     sets=0.05, shift=True, later_sizes=(900, 2100)), [8, 24, 48]),
    *trials(Workload("sessions", 8000, (6000, 9000), skew=0.7, seconds=180, rate=130,
                     key_length=40, ttls=(10, 45, 120), sets=0.2, deletes=0.02), [6, 16, 28]),
    *trials(Workload("pages", 4000, (2000, 300_000), skew=0.8, seconds=150, rate=60, scan=0.1),
            [24, 64, 128], growth_factor=1.5),
    *trials(Workload("records", 100_000, (400, 400), skew=1.05, seconds=90, rate=400,
                     ttls=(0, 0, 3)), [2, 3]),
    *trials(Workload("images", 300, (300_000, 1_200_000), seconds=120, rate=20, deletes=0.03),
            [16, 64]),
]

# A capture at one -m, to be replayed at those of the workload's other trials.
CAPTURES = [replace(trial, logged=True) for trial in DEVELOPMENT
            if trial.workload.name in ("ttls", "large", "scan") and trial.capacity == 16 * MIB]


def watch_row(trial: Trial, result: Result, capture: Trial) -> Row:
    predicted = sql(f""".parameter set @log "{literal(str(capture.log))}"
.read "{ROOT}/sql/memcached_watch.sql"
SELECT hit_rate FROM lru_replay('{{"from": "watch"}}', '{trial.capacity}B',
                                {literal(json.dumps(trial.cache))});""")
    return Row(trial.name, 100 * float(predicted), 100 * result.hit_rate)


def run(fidelity: Fidelity) -> None:
    results = fidelity.measure(DEVELOPMENT + HELD_OUT, "memcached")
    fidelity.measure(CAPTURES)
    for title, group in ("development", DEVELOPMENT), ("held-out", HELD_OUT):
        fidelity.report(f"memcached, {title} workloads: hit rate",
                        [hit_rate_row(*pair) for pair in results if pair[0] in group], FROM_TRACE)
    fidelity.report("memcached, from `watch` at -m 16: hit rate",
                    [watch_row(trial, result, capture) for capture in CAPTURES
                     for trial, result in results if trial.workload == capture.workload], FROM_LOG)
    fidelity.report("memcached: peak_bytes and total_malloced",
                    [memory_row(*pair) for pair in results], MEMORY, relative=True)
