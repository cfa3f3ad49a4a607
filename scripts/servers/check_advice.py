"""The advice, end to end: a real server writes its log at a size that is too small, scripts/advise
reads that log, and the same server is started again with the lines that were printed."""

import json
import re
import subprocess
from typing import NamedTuple

from fidelity import Fidelity
from server import BUILD, Cache, Server
from server_memcached import Memcached
from server_nginx import Nginx
from server_redis import Redis, Redis8, Valkey
from trial import Trial
from workload import Workload

MOST_UNDER, MOST_OVER = 1, 3.5  # points from the target

# Slow enough for the client to keep its pace on a busy machine.
SESSIONS = Workload("advice-sessions", keys=3600, sizes=(700, 10_000), skew=0.8, seconds=60,
                    rate=200)
WRITTEN = Workload("advice-written", keys=2400, sizes=(150, 25_000), ttls=(0, 22), sets=0.04,
                   deletes=0.01, seconds=60, rate=200)
FRAGMENTS = Workload("advice-fragments", keys=2700, sizes=(20_000, 100_000), seconds=60, rate=200)
IMAGES = Workload("advice-images", keys=300, sizes=(50_000, 3_000_000), rate=50)
PAGES = Workload("advice-pages", keys=6000, sizes=(2000, 60_000), skew=0.8, seconds=90, rate=300)


class Case(NamedTuple):
    server: type[Server]
    workload: Workload
    options: list[str]
    targets: list[int]  # percentages
    first_cache: Cache = {}
    first_capacity: int = 2 << 20


CASES = [
    Case(Redis, SESSIONS, ["--server=redis"], [45, 70]),
    Case(Redis, WRITTEN, ["--server=redis"], [65]),
    Case(Redis8, SESSIONS, ["--server=redis", "--server-version=8"], [60]),
    Case(Valkey, WRITTEN, ["--server=valkey"], [70]),
    Case(Memcached, FRAGMENTS, ["--server=memcached", "--op=op"], [65, 78]),
    Case(Memcached, IMAGES, ["--server=memcached", "--op=op"], [80], first_capacity=32 << 20),
    Case(Nginx, PAGES, ["--server=nginx", "--ttl=10m"], [62, 76], {"valid": 600}),
    Case(Nginx, PAGES, ["--server=nginx", "--ttl=30s"], [62], {"valid": 600}),
]


def first_trial(case: Case) -> Trial:
    """memcached keeps no log that lrubloom reads, so there the client's own trace is used."""
    return Trial(case.server, case.workload, case.first_cache, case.first_capacity,
                 logged=case.server is not Memcached)


def advised_trial(case: Case, target: int) -> tuple[Trial, float]:
    """A trial with the settings as they were printed, and the hit rate that was promised."""
    first = first_trial(case)
    printed = subprocess.check_output(
        [str(BUILD / "lrubloom-advise"), *case.options, f"--target={target}%",
         f"--out={first.folder}", str(first.log if first.logged else first.trace)], text=True)
    answer = json.loads((first.folder / "advice.json").read_text())["recommendation"]
    if not answer:
        raise SystemExit(printed)
    settings = tuple(re.findall(r"^ {4}(\S.*)", printed, re.M))
    return (Trial(case.server, case.workload, answer["cache"], answer["capacity"],
                  settings=settings), answer["hit_rate"])


def run(fidelity: Fidelity) -> None:
    fidelity.measure(list({first_trial(case).name: first_trial(case) for case in CASES}.values()))
    targets = [target for case in CASES for target in case.targets]
    advised = [advised_trial(case, target) for case in CASES for target in case.targets]
    results = fidelity.measure([trial for trial, _ in advised])
    print(f"\n{'The advice, followed':<36}{'target':>8}{'promised':>10}{'real':>8}")
    for target, (_, promised), (trial, result) in zip(targets, advised, results):
        is_met = -MOST_UNDER <= 100 * result.hit_rate - target <= MOST_OVER
        label = f"{trial.server.name} {trial.workload.name}"
        print(f"  {label:<34}{target:8}{100 * promised:10.2f}{100 * result.hit_rate:8.2f}  "
              f"{'ok' if is_met else 'MISSED'}", *trial.settings, sep="\n      ", flush=True)
        fidelity.missed += [] if is_met else [f"the advice for {label} at {target}%"]
