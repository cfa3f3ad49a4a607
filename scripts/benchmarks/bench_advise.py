"""scripts/advise from start to finish, on the trace as a text file."""

from bench import ROOT, SCAN, Bench, command_seconds


def run(bench: Bench) -> None:
    [scan] = bench.seconds(SCAN)
    taken = command_seconds([ROOT / "scripts/advise", "--out", "advice", bench.text_file])
    bench.report("scripts/advise", taken / scan, "scans", at_most=60,
                 note=f"{taken:.3f} s / {scan:.3f} s")
