"""Bloom filters: building and probing in SQL, and the core against Debian's libbloom."""

import subprocess

from bench import KEYS, ROOT, Bench, program

# Shapes for 1M keys at a rate of 1%.
SHAPES = {"sha256": "9585059, 7, 'sha256'", "xxh3": "9592968, 7, 'xxh3'",
          "parquet": "10530048, 8, 'parquet'"}
FILTER = "bloom_load('SELECT filter FROM temp.filters')"
PROBE = f"SELECT sum(bloom_contains({FILTER}, key)) FROM trace"
BATCH_PROBE = """SELECT sum(accesses * found)
                 FROM bloom_probe((SELECT filter FROM temp.filters), 'trace')"""


def keep_filter(query: str) -> str:
    return f"CREATE TEMP TABLE filters(filter); INSERT INTO filters {query};"


def time_builds(bench: Bench) -> None:
    for scheme, shape in SHAPES.items():
        bench.scans(f"bloom_build, {scheme}",
                    f"SELECT length(bloom_build(key, {shape})) FROM trace",
                    at_most=5 if scheme == "sha256" else None)
    bench.scans("bloom_build, sizing itself", "SELECT length(bloom_build(key)) FROM trace")


def time_probes(bench: Bench) -> None:
    """The members are the even keys, so that about half of the probes find theirs."""
    for scheme, target, in_batch in [("sha256", None, None), ("xxh3", 3, None),
                                     ("parquet", None, 2.5)]:
        setup = keep_filter(f"""SELECT bloom_build('key:' || (2 * value), {SHAPES[scheme]})
                                FROM generate_series(1, {KEYS})""")
        bench.scans(f"bloom_contains, {scheme}, 1M keys", PROBE, target, setup)
        bench.scans(f"bloom_probe, {scheme}, 1M keys", BATCH_PROBE, in_batch, setup)


def time_probes_by_size(bench: Bench) -> None:
    """Random bits are half set, as a full filter's are. The probes are all different."""
    probes = 2_000_000
    probe = f"SELECT sum(bloom_contains({FILTER}, value)) FROM generate_series(1, {probes})"
    for name, size in [("1 kB", 2**10), ("100 kB", 10**5), ("1 MB", 10**6), ("10 MB", 10**7),
                       ("100 MB", 10**8)]:
        for scheme, k in ("xxh3", 7), ("parquet", 8):
            setup = keep_filter(
                f"SELECT bloom_from_bits(randomblob({size}), {8 * size}, {k}, '{scheme}')")
            loading, whole = bench.seconds(f"SELECT length({FILTER})", probe, setup=setup,
                                           repeats=3)
            bench.report(f"A row probed in SQL, {scheme}, {name}",
                         (whole - loading) / probes * 1e9, "ns")


def time_core(bench: Bench) -> None:
    subprocess.run([ROOT / "scripts/require", "libbloom-dev"], check=True)
    timer = program("bloom_against_libbloom")
    for size, keys in ("1.2 kB", 1000), ("1.2 MB", 10**6), ("12 MB", 10**7):
        lines = subprocess.check_output([timer, str(keys)], text=True).splitlines()
        times = {name: [*map(float, figures)] for name, *figures in map(str.split, lines)}
        peer = times.pop("libbloom")
        for scheme, ours in times.items():
            for operation, our_ns, their_ns in zip(["add", "hit", "miss"], ours, peer):
                bench.report(f"Core {operation} against libbloom, {scheme}, {size}",
                             their_ns / our_ns, "times", at_least=1,
                             note=f"{our_ns} ns against {their_ns} ns")


def run(bench: Bench) -> None:
    time_builds(bench)
    time_probes(bench)
    time_probes_by_size(bench)
    time_core(bench)
