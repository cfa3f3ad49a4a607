"""Advice from a short capture of a warm server, against twins of it at other sizes that get the
same requests. And a shared instance, which must lose nothing under the printed lines."""

import itertools
import json
import random
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Optional, Sequence, Union

from fidelity import Fidelity
from server import BUILD, Cache, require
from server_memcached import Memcached
from server_redis import Redis, Redis8, Valkey

MIB = 1 << 20
HERE = Path(__file__).parent
WORK = BUILD / "fidelity/capture"
FACTORS = 0.25, 0.5, 1, 2
WARM_SECONDS, CAPTURE_SECONDS = 100, 20
CLIENTS = {"pipelined": ["python3", "-B", str(HERE / "app_pipelined.py")],
           "django": ["/usr/bin/python3", "-B", str(HERE / "app_django.py")],
           "keyv": ["node", str(WORK / "app.mjs"), "cache"]}
NPM_PACKAGES = "keyv@4", "@keyv/redis@2", "ioredis@5", "bullmq@5", "connect-redis@7", \
    "express-session@1"

AnyCache = Union[Redis, Memcached]


class Scenario(NamedTuple):
    name: str
    server: type[AnyCache]
    client: str
    capacity: int
    keys: int
    skew: float
    mean_size: int
    rate: int  # reads a second
    ttl: int = 0
    cache: Cache = {}
    absent_share: float = 0  # of the reads, for keys that are never stored
    settings: Sequence[str] = ()


SCENARIOS = [
    Scenario("django", Redis, "django", 12 * MIB, 30_000, 0.9, 3000, 500, 3600),
    Scenario("keyv", Redis, "keyv", 12 * MIB, 50_000, 1.0, 2000, 800, 600),
    Scenario("short TTL", Redis, "pipelined", 20 * MIB, 100_000, 0.9, 800, 4000, 45),
    Scenario("absent keys", Redis8, "pipelined", 16 * MIB, 200_000, 0.8, 300, 4000,
             absent_share=0.2),
    Scenario("LFU", Redis, "pipelined", 16 * MIB, 100_000, 0.9, 1000, 4000,
             cache={"policy": "allkeys-lfu"}),
    Scenario("valkey", Valkey, "pipelined", 12 * MIB, 40_000, 0.7, 500, 3000, 900),
    Scenario("sampled", Redis, "pipelined", 48 * MIB, 2_000_000, 0.8, 100, 12_000),
    Scenario("memcached", Memcached, "pipelined", 64 * MIB, 150_000, 0.9, 1500, 4000),
    Scenario("memcached with a TTL", Memcached, "pipelined", 40 * MIB, 200_000, 0.85, 1000, 3000,
             600),
    Scenario("no MONITOR", Redis, "pipelined", 16 * MIB, 100_000, 0.9, 800, 4000,
             settings=['rename-command MONITOR ""']),
]


def batches(scenario: Scenario) -> Iterator[str]:
    """A fiftieth of a second's reads, as a line of JSON: [[key, size or null, ttl], ...]."""
    chance = random.Random(scenario.name)
    ranks = range(1, scenario.keys + 1)
    weights = list(itertools.accumulate(rank ** -scenario.skew for rank in ranks))
    while True:
        reads = []
        for rank in chance.choices(ranks, cum_weights=weights, k=scenario.rate // 50):
            is_absent = chance.random() < scenario.absent_share
            size = scenario.mean_size * (50 + rank * 7919 % 101) // 100
            reads.append([f"flag:{rank}", None, 0] if is_absent
                         else [f"page:{rank}", size, scenario.ttl])
        yield json.dumps(reads) + "\n"


def lookups(server: AnyCache) -> tuple[int, int]:
    if isinstance(server, Memcached):
        return int(server.stats()["get_hits"]), int(server.stats()["get_misses"])
    stats = server.info("stats")
    return int(stats["keyspace_hits"]), int(stats["keyspace_misses"])


def url_of(server: AnyCache) -> str:
    scheme = "memcached" if isinstance(server, Memcached) else "redis"
    return f"{scheme}+unix://{server.socket_path}"


def measure(scenario: Scenario) -> list[float]:
    """Saves a capture, and returns the twins' hit rates in the same seconds."""
    with ExitStack() as stack:
        captured, *twins = servers = [scenario.server([
            *scenario.server.settings_for(scenario.cache, int(factor * scenario.capacity)),
            *scenario.settings]) for factor in (1, *FACTORS)]
        for server in servers:
            stack.enter_context(server)
        app = stack.enter_context(subprocess.Popen(
            [*CLIENTS[scenario.client], *map(url_of, servers)], stdin=subprocess.PIPE, text=True))
        assert app.stdin
        start = time.monotonic()
        capture: Optional["subprocess.Popen[bytes]"] = None
        for number, batch in enumerate(batches(scenario)):
            time.sleep(max(start + number / 50 - time.monotonic(), 0))
            print(batch, end="", file=app.stdin, flush=True)
            if number == 50 * WARM_SECONDS:
                before = list(map(lookups, twins))
                capture = subprocess.Popen(
                    [BUILD / "lrubloom-capture", f"--seconds={CAPTURE_SECONDS}", url_of(captured)],
                    stdout=stack.enter_context((WORK / f"{scenario.name}.capture").open("wb")))
            if capture and capture.poll() is not None:
                break
        counts = [(hits - earlier[0], misses - earlier[1])
                  for (hits, misses), earlier in zip(map(lookups, twins), before)]
    return [hits / (hits + misses) for hits, misses in counts]


def advise(*arguments: str) -> Any:
    subprocess.run([BUILD / "lrubloom-advise", "--out", WORK / "advice", *arguments], check=True,
                   stdout=subprocess.DEVNULL)
    return json.loads((WORK / "advice/advice.json").read_text())["recommendation"]


def check_sizes(fidelity: Fidelity) -> None:
    saved = WORK / "truth.json"
    if not (fidelity.reuse and saved.exists()):
        with ProcessPoolExecutor(min(fidelity.jobs, 5)) as pool:
            saved.write_text(json.dumps(list(pool.map(measure, SCENARIOS))))
    errors: dict[str, list[float]] = {"Redis and Valkey": [], "memcached": []}
    covered = []
    print("| Capture | Size | Real | Promised | Range |\n|---|--:|--:|--:|--:|")
    for scenario, truth in zip(SCENARIOS, json.loads(saved.read_text())):
        for factor, real in zip(FACTORS, truth):
            answer = advise(f"--capacity={int(factor * scenario.capacity)}B",
                            str(WORK / f"{scenario.name}.capture"))
            low, promised, high = (answer[f"hit_rate{end}"] for end in ("_low", "", "_high"))
            print(f"| {scenario.name} | {factor} | {real:.2%} | {promised:.2%} | "
                  f"{low:.1%} to {high:.1%} |")
            if factor > 1 or scenario.settings:
                covered.append(low <= real <= high)
            else:
                kind = "memcached" if scenario.server is Memcached else "Redis and Valkey"
                errors[kind].append(100 * abs(promised - real))
    for kind, own in errors.items():
        mean = statistics.mean(own)
        fidelity.judge(f"{kind}, up to the present size: mean error {mean:.2f}, at most 0.5; "
                       f"worst {max(own):.2f}, at most 1.5", mean <= 0.5 and max(own) <= 1.5)
    fidelity.judge(f"at twice the size, or without MONITOR: {sum(covered)} of {len(covered)} "
                   "ranges hold the truth", sum(covered) >= 0.9 * len(covered))


def check_shared(fidelity: Fidelity, has_sessions: bool) -> None:
    """BullMQ's jobs have no TTL and connect-redis's sessions have one, as keyv's entries do."""
    pages = Scenario("shared", Redis, "keyv", 0, 30_000, 0.9, 2000, 1000, 600)
    app = ["node", str(WORK / "app.mjs")]
    with Redis([]) as server:
        def run(task: str, batch_count: int = 0) -> str:
            return subprocess.run([*app, task, url_of(server)], text=True, check=True,
                                  input="".join(itertools.islice(reads, batch_count)),
                                  stdout=subprocess.PIPE).stdout

        reads = batches(pages)
        run("jobs")
        run("sessions" if has_sessions else "count")
        before = run("count")
        run("cache", 500)
        with subprocess.Popen([*app, "cache", url_of(server)], stdin=subprocess.PIPE,
                              text=True) as cache, \
                subprocess.Popen([BUILD / "lrubloom-capture", "--seconds=10", url_of(server)],
                                 stdout=(WORK / "shared.capture").open("wb")) as capture:
            while capture.poll() is None:
                print(next(reads), end="", file=cache.stdin, flush=True)
                time.sleep(0.02)
        lines = advise("--target=50%", str(WORK / "shared.capture"))["settings"]
        for line in lines:
            server.call(b"CONFIG", b"SET", *line.encode().split())
        run("cache", 2500)
        after = run("count")
    fidelity.judge(f"with {lines}: {after.strip()} are left of {before.strip()}", after == before)


def run(fidelity: Fidelity) -> None:
    require("python3-django-redis")
    for server in {scenario.server for scenario in SCENARIOS}:
        server.install()
    WORK.mkdir(parents=True, exist_ok=True)
    subprocess.run(["npm", "install", "--silent", "--prefix", WORK, *NPM_PACKAGES], check=True)
    shutil.copy(HERE / "app.mjs", WORK)
    check_sizes(fidelity)
    for has_sessions in False, True:
        check_shared(fidelity, has_sessions)
