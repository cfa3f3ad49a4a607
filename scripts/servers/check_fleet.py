"""Three real nginx, with and without a real shield, after a restart and at twice the traffic; and a
real Redis cluster."""

import binascii
import itertools
import json
import random
import re
import socket
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Callable, NamedTuple, Optional

from fidelity import Fidelity, predict
from server import BUILD, PATIENCE
from server_nginx import Nginx
from server_redis import Redis
from workload import Request

MIB = 1 << 20
WORK = BUILD / "fidelity/fleet"
NODES, NODE_BYTES, SHIELD_BYTES, VALID = 3, 24 * MIB, 64 * MIB, 40
WARM_SECONDS, SECONDS, RATE = 60, 200, 300
CLUSTER_BYTES = 6 * MIB


class Edge(Nginx):
    warm_up = 0

    def __init__(self, capacity: int, shield: Optional["Edge"] = None) -> None:
        super().__init__(self.settings_for({"valid": VALID}, capacity))
        self.shield = shield

    def command(self) -> list[str]:
        command, path = super().command(), self.home / "nginx.conf"
        if self.shield:
            path.write_text(path.read_text()
                            .replace(f"server unix:{self.home}/origin",
                                     f"server unix:{self.shield.socket_path}")
                            .replace(str(self.files / "bodies"), str(self.shield.files / "bodies")))
            (self.files / "bodies").rmdir()
            (self.files / "bodies").symlink_to(self.shield.files / "bodies")
        return command

    def get(self, request: Request) -> bool:
        """The edge's status comes last. The shield's is stale if the edge hit, but then moot."""
        return b"HIT" in re.findall(rb"Cache-Status: (\w+)", self.fetch(request))


class Run(NamedTuple):
    trace: list[Request]
    hits: list[bool]

    def between(self, begin: float, end: float) -> "Run":
        kept = [n for n, request in enumerate(self.trace) if begin <= request.time < end]
        return Run(self.trace[kept[0]:kept[-1]], self.hits[kept[0]:kept[-1]])

    def save(self, name: str) -> Path:
        (WORK / name).write_text("time,key,size\n" + "".join(
            f"{request.time:.4f},{request.key},{request.size}\n" for request in self.trace))
        return WORK / name


def send(get: Callable[[int, Request], bool], rate: int, seconds: int, keys: int, size: int) -> Run:
    chance, run = random.Random(rate), Run([], [])
    weights = list(itertools.accumulate(rank ** -0.9 for rank in range(1, keys + 1)))
    start = time.monotonic()
    for n, key in enumerate(chance.choices(range(keys), cum_weights=weights, k=rate * seconds)):
        if (early := start + n / rate - time.monotonic()) > 0:
            time.sleep(max(early, 0.01))
        run.trace.append(Request(time.monotonic() - start, "get", f"item:{key}",
                                 size * (1 + key * 7919 % 20) // 10, 0))
        run.hits.append(get(n, run.trace[-1]))
    return run


def run_nginx(has_shield: bool, rate: int) -> Run:
    with ExitStack() as stack:
        shield = stack.enter_context(Edge(SHIELD_BYTES)) if has_shield else None
        edges = [stack.enter_context(Edge(NODE_BYTES, shield)) for _ in range(NODES)]
        run = send(lambda n, request: edges[n % NODES].get(request), rate, SECONDS, 30_000, 20_000)
    return run


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def run_cluster() -> Run:
    ports = [(free_port(), free_port()) for _ in range(NODES)]
    with ExitStack() as stack:
        nodes = [stack.enter_context(Redis([
            *Redis.settings_for({}, CLUSTER_BYTES), f"port {port}", f"cluster-port {bus}",
            "bind 127.0.0.1", "cluster-enabled yes"])) for port, bus in ports]
        firsts = [-(-16384 * n // NODES) for n in range(NODES + 1)]
        for n, node in enumerate(nodes):
            node.call(b"CLUSTER", b"ADDSLOTSRANGE", b"%d" % firsts[n], b"%d" % (firsts[n + 1] - 1))
            node.call(b"CLUSTER", b"MEET", b"127.0.0.1", *(b"%d" % port for port in ports[0]))
        deadline = time.monotonic() + PATIENCE
        while not all(b"state:ok" in (node.call(b"CLUSTER", b"INFO") or b"") for node in nodes):
            if time.monotonic() > deadline:
                raise RuntimeError("the cluster did not form")
            time.sleep(0.2)

        def get(_: int, request: Request) -> bool:
            slot = binascii.crc_hqx(request.key.encode(), 0) % 16384
            return nodes[slot * NODES // 16384].get(request)

        run = send(get, 2000, 90, 100_000, 800)
    return run


def advise(log: Path, *options: str) -> Any:
    subprocess.run([BUILD / "lrubloom-advise", "--out", WORK, "--server=nginx", f"--ttl={VALID}",
                    f"--capacity={NODE_BYTES}B", f"--nodes={NODES}", *options, log], check=True,
                   stdout=subprocess.DEVNULL)
    return json.loads((WORK / "advice.json").read_text())


def judge_hits(fidelity: Fidelity, title: str, promised: float, real: Run) -> None:
    rate = sum(real.hits) / len(real.hits)
    fidelity.judge(f"{title}: {promised:.2%} for {rate:.2%}, within 1.5 points",
                   abs(promised - rate) <= 0.015)


def judge_load(fidelity: Fidelity, title: str, promised: float, real: Run) -> None:
    load = real.hits.count(False) / (real.trace[-1].time - real.trace[0].time)
    fidelity.judge(f"{title}: {promised:.1f} requests a second at the origin for {load:.1f}, "
                   "within a tenth", abs(promised - load) <= load / 10)


def run(fidelity: Fidelity) -> None:
    Edge.install()
    Redis.install()
    WORK.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(4) as pool:
        pending = pool.submit(run_cluster)
        bare, shielded, doubled = pool.map(run_nginx, [False, True, True], [RATE, RATE, 2 * RATE])
        cluster = pending.result()
    log, shield = bare.between(WARM_SECONDS, SECONDS).save("nginx.csv"), f"--shield={SHIELD_BYTES}B"
    cases: list[tuple[str, Run, list[str]]] = [
        ("three nginx", bare, []), ("with a shield", shielded, [shield]),
        ("at twice the traffic", doubled, [shield, "--traffic=2x"])]
    for title, real, options in cases:
        advice, warm = advise(log, *options), real.between(WARM_SECONDS, SECONDS)
        judge_hits(fidelity, title, advice["recommendation"]["hit_rate"], warm)
        judge_load(fidelity, title, advice["origin"]["per_second"], warm)
        judge_load(fidelity, f"{title}, restarted", advice["origin"]["restart_per_second"],
                   real.between(0, 60))
    judge_hits(fidelity, "a Redis cluster", predict(
        "hit_rate", cluster.save("cluster.csv"), {"server": "redis", "nodes": NODES},
        CLUSTER_BYTES), cluster)
