"""Measured false-positive rates over their targets. It is seeded and times nothing."""

import subprocess

from bench import Bench, program

CASES = [(1, 0.1), (1, 0.01), (10, 0.01), (1000, 0.01), (10**7, 0.1), (10**7, 0.01),
         (1, 1e-6), (100, 1e-6), (1000, 1e-6), (10**5, 1e-6), (10**7, 1e-6)]


def run(bench: Bench) -> None:
    surveyor = program("bloom_rates")
    for keys, p in CASES:
        for line in subprocess.check_output([surveyor, str(keys), str(p)], text=True).splitlines():
            scheme, m, k, measured, reported = line.split()
            bench.report(f"Rate of {scheme}, n = {keys:,}, p = {p:g}", float(measured) / p, "p",
                         at_most=1.1 if scheme == "xxh3" else None,
                         note=f"m = {m}, k = {k}; bloom_info says {float(reported) / p:.3g} p")
