"""How often the intervals of hll_bounds and hll_compare hold the truth, and how wide they are."""

import math
import subprocess

from bench import Bench, program

TRIALS = 2000
CONFIDENCE = 0.95

# A precision and a number of keys; for a comparison, then the other set's keys and those shared.
CASES = [(4, 1000), (8, 100), (8, 5000), (11, 4000), (14, 2800), (14, 3000), (14, 100_000),
         (18, 60_000), (4, 1000, 1000, 500), (8, 5000, 5000, 100), (10, 10, 2000, 5),
         (14, 2800, 2800, 100), (14, 3000, 3000, 1500), (14, 100_000, 100_000, 1000),
         (14, 100_000, 100_000, 99_000), (14, 1000, 1_000_000, 500), (14, 100, 1_000_000, 50),
         (18, 50_000, 50_000, 25_000)]


def run(bench: Bench) -> None:
    trials = program("hll_coverage")
    least = CONFIDENCE - 3 * math.sqrt(CONFIDENCE * (1 - CONFIDENCE) / TRIALS)
    for case in CASES:
        precision, keys, *other = case
        output = subprocess.check_output([trials, *map(str, (TRIALS, CONFIDENCE, *case))])
        covered, width, spread = map(float, output.split())
        sets = f"{keys:,} and {other[0]:,} sharing {other[1]:,}" if other else f"{keys:,} keys"
        bench.report(f"Precision {precision}, {sets}", 100 * covered, "%", at_least=100 * least,
                     note=f"{width:.1f} wide; the estimates span {spread:.0f}")
