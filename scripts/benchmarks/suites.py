"""Runs the suites named on the command line. Each bench_SUITE.py has a run(bench)."""

import importlib
import sys
from pathlib import Path

from bench import Bench


def main(chosen: list[str]) -> int:
    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    suites = [file.stem.removeprefix("bench_") for file in files]
    if not set(chosen) <= set(suites):
        print(f"Usage: scripts/bench [SUITE...]; the suites are {', '.join(suites)}")
        return 0 if chosen == ["--help"] else 2
    bench = Bench()
    bench.describe_machine()
    for suite in chosen or suites:
        print(f"\n## {suite}")
        importlib.import_module(f"bench_{suite}").run(bench)
    print(f"\n{len(bench.missed)} targets missed", *bench.missed, sep="\n  ")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
