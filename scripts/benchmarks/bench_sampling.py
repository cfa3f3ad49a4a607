"""A sampled replay's time against the exact one's, and its memory for a long log from a pipe."""

import json
import subprocess
import time
from typing import Union

from bench import ACCESSES, KEYS, Bench, literal

RESIDENT_MEGABYTES = 256
BUDGET = 200_000_000  # which leaves the rest to the shell, and to the allocator's own slack


def replay(path: str, sample: Union[float, str], capacity: object = "10%") -> str:
    source = literal(json.dumps({"file": path, "sample": sample}))
    return f"SELECT accesses, hit_rate, hit_rate_error FROM lru_replay({source}, '{capacity}')"


def speed(bench: Bench) -> None:
    name = bench.text_file.name
    exact, automatic, tenth, hundredth = bench.seconds(
        f"SELECT hit_rate FROM lru_replay('file:{name}', '10%')",
        replay(name, "auto"), replay(name, 0.1), replay(name, 0.01))
    for work, taken, at_most in [('"auto", when all fits', automatic, None),
                                 ("a sample of 0.1", tenth, 1), ("a sample of 0.01", hundredth, 1)]:
        bench.report(f"LRU on a file, {work}", taken / exact, "exact", at_most,
                     note=f"{taken:.3f} s / {exact:.3f} s")


def from_pipe(bench: Bench, copies: int) -> None:
    """Pipes in copies of the benchmark's trace, each with keys of its own. Each copy thus has the
    hit rate of one alone, which an exact replay gives."""
    capacity = KEYS // 10
    exact = float(bench.sql(f"SELECT hit_rate FROM lru_replay('trace', {capacity});"))
    script = [f"SELECT lrubloom_config('memory', {BUDGET})", replay("/dev/stdin", "auto", capacity),
              ".shell cat /proc/$PPID/status"]
    lines = bench.text_file.read_bytes()
    start = time.perf_counter()
    with subprocess.Popen([*bench.shell(), *script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as shell:
        assert shell.stdin
        for copy in range(copies):
            shell.stdin.write(lines.translate(bytes.maketrans(b"key", b"%03d" % copy)))
        output = shell.communicate()[0].decode()
    seconds = time.perf_counter() - start
    [answer] = [line for line in output.splitlines() if "|" in line]
    accesses, hit_rate, error = map(float, answer.split("|"))
    if accesses != copies * ACCESSES:
        raise SystemExit(f"the pipe gave {accesses:.0f} requests, not {copies * ACCESSES}")
    work = f"{copies * ACCESSES // 10**6}M requests from a pipe"
    bench.report(f"{work}, resident memory", int(output.split("VmHWM:")[1].split()[0]) * 1024 / 1e6,
                 "MB", RESIDENT_MEGABYTES, note=f"{seconds:.1f} s")
    bench.report(f"{work}, error", 100 * abs(hit_rate - exact), "points",
                 note=f"half-width {100 * error:.2f}")


def run(bench: Bench) -> None:
    speed(bench)
    from_pipe(bench, 10)
