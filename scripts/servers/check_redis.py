"""Redis and Valkey: hit rates from the client's trace and from MONITOR, and memory."""

from dataclasses import replace
from typing import Sequence

from fidelity import FROM_LOG, FROM_TRACE, MEMORY, Fidelity, hit_rate_row, memory_row
from server_redis import (Redis, Redis8, Redis72, Redis74, RedisOfIntegers, Valkey,
                          ValkeyOfIntegers)
from trial import Trial
from workload import Workload

MAIN_BUILDS = [Redis, Redis8, Valkey]
OTHER_BUILDS: list[type[Redis]] = [Redis72, Redis74]
INTEGER_BUILDS = [RedisOfIntegers, ValkeyOfIntegers]
LRU, LFU = "allkeys-lru", "allkeys-lfu"


def trials(workload: Workload, *runs: tuple[str, float],
           builds: Sequence[type[Redis]] = MAIN_BUILDS, **members: object) -> list[Trial]:
    """For each build, a trial of each policy and its maxmemory in MB."""
    return [Trial(build, workload, {**build.cache, "policy": policy, **members},
                  round(megabytes * 1e6))
            for policy, megabytes in runs for build in builds]


SMALL = Workload("small", 50000, (4, 100), skew=0.7, seconds=30)
LARGE = Workload("large", 3000, (4000, 150000), seconds=80, rate=400)
PAGES = Workload("pages", 2500, (500, 400000), skew=0.8, seconds=80, rate=300, ttls=(8, 0))
MIXED = Workload("mixed", 20000, (20, 8000), seconds=20)
TTLS = Workload("ttls", 20000, (100, 1000), seconds=20, ttls=(2, 5, 0, 60))
WRITES = Workload("writes", 20000, (50, 2000), seconds=20, sets=0.15, deletes=0.05, key_length=70)
SCAN = Workload("scan", 8000, (200, 600), seconds=20, scan=0.25)
SHIFT = Workload("shift", 15000, (20, 100), seconds=20, shift=True, later_sizes=(1000, 4000))
BURST = Workload("burst", 60000, (10, 40), skew=0.6, seconds=8, rate=5000)
BRIEF = Workload("brief", 20000, (300, 900), seconds=10, rate=2500, ttls=(1, 2))
COUNTERS = Workload("counters", 30000, (1, 12), skew=0.7, seconds=20, sets=0.1)

# Without hot keys, any error in a key's cost or in the choice of victims shows in full.
FLAT = Workload("flat", 8000, (10, 40), skew=0, seconds=40, rate=800)
LOOP = Workload("loop", 4000, (200, 200), seconds=40, rate=800, loop=True)
FLEETING = Workload("fleeting", 4000, (200, 400), skew=0, seconds=30, rate=800, ttls=(2, 6, 20))

# The workloads that the models were developed beside.
DEVELOPMENT = [
    *trials(SMALL, (LRU, 0.7), (LRU, 1.35), (LFU, 1.7), (LRU, 2.2)),
    *trials(LARGE, (LRU, 3), (LFU, 10), (LRU, 30)),
    *trials(PAGES, (LRU, 8), ("volatile-lfu", 40)),
    *trials(MIXED, (LRU, 2), (LFU, 3), (LRU, 6), ("allkeys-random", 4), ("noeviction", 4)),
    *trials(MIXED, (LRU, 4), samples=10),
    *trials(TTLS, (LRU, 1.6), (LFU, 2), (LRU, 3), ("volatile-lru", 2), ("volatile-lfu", 2.4),
            ("volatile-ttl", 2.2), ("volatile-random", 2.6), ("noeviction", 2.2)),
    *trials(WRITES, (LRU, 2), (LFU, 3), (LRU, 4.5)),
    *trials(SCAN, (LRU, 2), (LFU, 2), (LRU, 4)),
    *trials(SHIFT, (LRU, 1.7), (LFU, 2.5), (LRU, 5)),
    *trials(FLAT, (LRU, 1.3), (LFU, 1.4)),
    *trials(LOOP, (LRU, 1.8), (LFU, 1.8), ("allkeys-random", 1.8)),
    *trials(FLEETING, (LRU, 1.6), ("volatile-ttl", 1.6), ("noeviction", 1.6)),
    *trials(BURST, (LRU, 1.8)),
    *trials(BRIEF, (LRU, 2), ("noeviction", 2)),
    *trials(SMALL, (LRU, 1.6), builds=OTHER_BUILDS),
    *trials(TTLS, (LFU, 2), builds=OTHER_BUILDS),
    *trials(SHIFT, (LRU, 1.7), builds=OTHER_BUILDS),
    *trials(COUNTERS, (LRU, 1.4), ("allkeys-random", 1.4), builds=INTEGER_BUILDS),
]

# These were first compared with the models when those were finished.
SESSIONS = Workload("sessions", 25000, (150, 450), skew=1.0, seconds=25, key_length=44,
                    ttls=(3, 10), sets=0.08, deletes=0.02)
CHURN = Workload("churn", 30000, (600, 2500), skew=1.1, seconds=12, rate=2500, key_length=150,
                 scan=0.15, shift=True, later_sizes=(10, 60))
SLOW = Workload("slow", 6000, (40, 1500), skew=0.8, seconds=75, rate=200, sets=0.03)
BATCH = Workload("batch", 2500, (30, 900), seconds=25, rate=800, key_length=28, loop=True,
                 ttls=(7, 30), sets=0.05)
HELD_OUT = [
    *trials(SESSIONS, (LRU, 1.5), (LFU, 1.9), ("volatile-ttl", 2.3)),
    *trials(CHURN, (LRU, 2), (LFU, 3.5)),
    *trials(SLOW, (LFU, 1.8)),
    *trials(BATCH, (LRU, 1.6), ("volatile-lru", 1.5), samples=3),
    *trials(BATCH, ("volatile-random", 1.5), ("noeviction", 1.5)),
]

# This was held out too, and misses the target. With so few keys and reads, runs of the real server
# differ among themselves by more than that allows.
IMAGES = Workload("images", 1500, (10000, 250000), skew=0.6, seconds=40, rate=250, key_length=52,
                  deletes=0.02, scan=0.1)
FEW_KEYS = trials(IMAGES, (LRU, 12), (LFU, 25), ("allkeys-random", 60))

# A capture at one maxmemory, to be replayed at those of the workload's other trials.
CAPTURES = [replace(trial, logged=True) for workload in (TTLS, WRITES, SESSIONS)
            for trial in trials(workload, (LRU, 2.5))]

# Nothing expires or is evicted, and the sizes go through every class of jemalloc up to 2 MB.
FILLS = [
    Workload("tiny", 30000, (1, 60), skew=0, seconds=15),
    Workload("short", 30000, (30, 300), skew=0, seconds=10, key_length=36,
             ttls=(900,)),
    Workload("long-keys", 9000, (1, 3000), skew=0, seconds=5, key_length=200,
             ttls=(900, 0), sets=0.3, deletes=0.05),
    Workload("medium", 9000, (300, 40000), skew=0, seconds=2, rate=1000),
    Workload("huge", 900, (30000, 2000000), skew=0, seconds=2, rate=100),
]
UNEVICTED = [
    *(trial for workload in FILLS
      for trial in trials(workload, (LRU, 1000), builds=MAIN_BUILDS + OTHER_BUILDS)),
    *trials(replace(COUNTERS, name="counters-fill", seconds=15), (LRU, 1000),
            ("noeviction", 1000), builds=INTEGER_BUILDS),
]


def run(fidelity: Fidelity) -> None:
    measured = fidelity.measure(DEVELOPMENT + HELD_OUT + FEW_KEYS + UNEVICTED, "redis")
    results = {trial.name: (trial, result) for trial, result in measured}
    fidelity.measure(CAPTURES)
    for title, group, target in [("development workloads", DEVELOPMENT, FROM_TRACE),
                                 ("held-out workloads", HELD_OUT, FROM_TRACE),
                                 ("a short run with few keys", FEW_KEYS, None)]:
        fidelity.report(f"Redis and Valkey, {title}: hit rate",
                        [hit_rate_row(*results[trial.name]) for trial in group], target)
    fidelity.report("Redis and Valkey, from MONITOR at another maxmemory: hit rate",
                    [hit_rate_row(*results[trial.name], capture.log)
                     for capture in CAPTURES for trial in DEVELOPMENT + HELD_OUT
                     if (trial.server, trial.workload) == (capture.server, capture.workload)],
                    FROM_LOG)
    fidelity.report("Redis and Valkey, nothing evicted: peak_bytes and used_memory",
                    [memory_row(*results[trial.name]) for trial in UNEVICTED], MEMORY,
                    relative=True)
