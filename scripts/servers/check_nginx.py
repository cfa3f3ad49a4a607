"""Holds the nginx model to the real server, from the client's trace and from the access log."""

from dataclasses import replace

from fidelity import FROM_LOG, FROM_TRACE, MEMORY, Fidelity, hit_rate_row, memory_row
from server_nginx import Nginx
from trial import Trial
from workload import Workload

MIB = 1 << 20


def trials(workload: Workload, megabytes: list[int], **members: int) -> list[Trial]:
    cache = {"server": "nginx", "valid": 600, **members}
    return [Trial(Nginx, workload, cache, amount * MIB, logged=True) for amount in megabytes]


SMALL = Workload("small", 8000, (200, 3000), seconds=60, rate=100)
MIXED = Workload("mixed", 4000, (500, 100_000), seconds=60, rate=100)

DEVELOPMENT = [
    *trials(SMALL, [0, 2, 6]),
    *trials(SMALL, [64], keys_zone=64 << 10),
    *trials(SMALL, [64], keys_zone=100 << 10, min_uses=2),
    *trials(MIXED, [4, 16, 28]),
    *trials(MIXED, [4, 16], valid=5),
    *trials(MIXED, [2, 8], min_uses=2),
    *trials(Workload("large", 600, (100_000, 1_000_000), seconds=60, rate=20), [15, 60]),
    *trials(Workload("scan", 2000, (4000, 20_000), seconds=60, rate=100, scan=0.25), [3, 12]),
    *trials(Workload("shift", 2000, (2000, 6000), seconds=60, rate=100, shift=True,
                     later_sizes=(10_000, 40_000)), [3, 12]),
    *trials(Workload("ttls", 2000, (2000, 20_000), seconds=60, rate=100, ttls=(0, 2, 15)), [3, 12]),
    *trials(Workload("writes", 2000, (2000, 20_000), seconds=60, rate=100, sets=0.1, deletes=0.05),
            [3, 12]),
    *trials(Workload("rush", 20_000, (1000, 10_000), seconds=25, rate=800), [8]),
]

# No result of these was looked at until the model was finished.
HELD_OUT = [
    *trials(Workload("shop", 10_000, (1000, 60_000), skew=1, seconds=95, rate=80), [3, 10, 24],
            valid=30, inactive=40),
    *trials(Workload("api", 3000, (100, 5000), skew=0.7, seconds=73, rate=120, key_length=60,
                     shift=True), [1, 3], min_uses=3),
    *trials(Workload("news", 2000, (8000, 200_000), skew=1.1, seconds=84, rate=60, scan=0.1),
            [6, 24], valid=12, keys_zone=80 << 10),
]

SHORT_INACTIVE = [
    *trials(MIXED, [2, 28], inactive=4),
    *trials(MIXED, [28], inactive=4, min_uses=2),
    *trials(SMALL, [64], inactive=2),
    *trials(SMALL, [64], inactive=8),
    *trials(SMALL, [1, 64], inactive=3),
    *trials(MIXED, [3, 28], inactive=5),
    *trials(Workload("busy", 8000, (1000, 10_000), seconds=40, rate=400), [64], inactive=4),
]


class NginxAt65(Nginx):
    name, warm_up = "nginx-at-65s", 65


class NginxAt69(Nginx):
    name, warm_up = "nginx-at-69s", 69


# The same requests, begun at other moments of the manager's sleep, which no trace tells.
OTHER_STARTS = [replace(trial, server=server) for server in (NginxAt65, NginxAt69)
                for trial in trials(SMALL, [0, 2]) + trials(MIXED, [4])]

ALL_TRIALS = DEVELOPMENT + HELD_OUT + SHORT_INACTIVE + OTHER_STARTS


def log_tells_all(workload: Workload) -> bool:
    """An access log shows no TTL, no bypass and no purge."""
    return workload.ttls == (0,) and workload.sets == workload.deletes == 0


def run(fidelity: Fidelity) -> None:
    results = fidelity.measure(ALL_TRIALS, "nginx")
    for title, group, has_target in [("development workloads", DEVELOPMENT, True),
                                     ("held-out workloads", HELD_OUT, True),
                                     ("a short inactive", SHORT_INACTIVE, False),
                                     ("other starts", OTHER_STARTS, False)]:
        pairs = [(trial, result) for trial, result in results if trial in group]
        fidelity.report(f"nginx, {title}: hit rate", [hit_rate_row(*pair) for pair in pairs],
                        FROM_TRACE if has_target else None)
        fidelity.report(f"nginx, {title}, from the access log: hit rate",
                        [hit_rate_row(trial, result, trial.log) for trial, result in pairs
                         if log_tells_all(trial.workload)], FROM_LOG if has_target else None)
    fidelity.report("nginx: peak_bytes and the most on the disk",
                    [memory_row(*pair) for pair in results if pair[0] in DEVELOPMENT + HELD_OUT],
                    MEMORY, relative=True)
