"""Each policy's speed on bare reads, and beside the build folder that LRUBLOOM_BASELINE names."""

import os
import re
import statistics
import subprocess
from pathlib import Path

from bench import ACCESSES, BUILD, REPEATS, SCAN, Bench
from bench_caches import CAPACITY, ONE_THREAD, PACK, PACKED, replay

# These weigh every resident against others, so they are not held to the speed of a queue.
RANKING_POLICIES = {"gdsf", "lhd"}


def output(bench: Bench, build: Path, script: str) -> str:
    """What a script prints with the extension of this build folder."""
    shell = [part.replace(f'"{BUILD}/lrubloom"', f'"{build}/lrubloom"') for part in bench.shell()]
    return subprocess.check_output(shell, input=script, text=True)


def policies(bench: Bench, build: Path) -> list[str]:
    return output(bench, build, "SELECT policy FROM lru_replay('VALUES (1)', 1, 'all');").split()


def each_alone(bench: Bench) -> None:
    """A call with four runs, less one with a single run, leaves three replays and nothing else."""
    [scan] = bench.seconds(SCAN)
    for policy in policies(bench, BUILD):
        four, one = bench.seconds(replay(PACKED, [CAPACITY] * 4, policy),
                                  replay(PACKED, [CAPACITY], policy), setup=ONE_THREAD, repeats=3)
        target = None if policy in RANKING_POLICIES else ACCESSES / scan / 1e6 * 4 / 3
        bench.report(f"{policy} alone, on one thread", 3 * ACCESSES / (four - one) / 1e6, "M/s",
                     at_least=target)


def least_seconds(bench: Bench, build: Path, statement: str) -> float:
    times = re.findall(r"^Run Time: real (\S+)",
                       output(bench, build, ".timer on\n" + f"{statement};\n" * 2), re.M)
    return min(map(float, times))


def beside_baseline(bench: Bench, baseline: Path) -> None:
    """The builds take turns on the packed trace, where the replay is most of a call."""
    for policy in policies(bench, baseline):
        statement = replay(PACKED, [CAPACITY], policy)
        turns = [[least_seconds(bench, build, statement) for build in (BUILD, baseline)]
                 for _ in range(REPEATS)]
        ours, theirs = (statistics.median(turn[i] for turn in turns) for i in (0, 1))
        bench.report(f"{policy} against the baseline", ours / theirs, "times", 1.1,
                     note=f"{ours:.3f} s / {theirs:.3f} s")


def run(bench: Bench) -> None:
    bench.sql(PACK)
    each_alone(bench)
    if "LRUBLOOM_BASELINE" in os.environ:
        beside_baseline(bench, Path(os.environ["LRUBLOOM_BASELINE"]).resolve())
    else:
        print("Not compared with another build, since LRUBLOOM_BASELINE is not set")
