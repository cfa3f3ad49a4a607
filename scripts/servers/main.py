"""Runs the suites named on the command line. Each check_SUITE.py has a run(fidelity)."""

import argparse
import importlib
import sys
from pathlib import Path

from fidelity import Fidelity


def main() -> int:
    files = sorted(Path(__file__).parent.glob("check_*.py"))
    suites = [file.stem.removeprefix("check_") for file in files]
    parser = argparse.ArgumentParser(prog="scripts/fidelity",
                                     description="Compares the server models with real servers.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(suites))
    parser.add_argument("--jobs", type=int, default=6, help="servers to run at once (6)")
    parser.add_argument("--reuse", action="store_true",
                        help="keep the real results of earlier runs, and only predict again")
    parser.add_argument("--record", action="store_true",
                        help="write the real results to tests/fixtures/servers")
    options = parser.parse_args()
    if not set(options.suites) <= set(suites):
        parser.error(f"the suites are {', '.join(suites)}")

    fidelity = Fidelity(options.jobs, options.reuse, options.record)
    for suite in options.suites or suites:
        print(f"\n## {suite}", flush=True)
        importlib.import_module(f"check_{suite}").run(fidelity)
    print(f"\n{len(fidelity.missed)} targets missed", *fidelity.missed, sep="\n  ")
    return 1 if fidelity.missed else 0


if __name__ == "__main__":
    sys.exit(main())
