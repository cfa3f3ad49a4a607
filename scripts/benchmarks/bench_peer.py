"""Speed beside libCacheSim, whose binary CACHESIM names. Both run as whole programs."""

import os
import struct
from pathlib import Path

from bench import Bench, Command, command_seconds
from bench_caches import CAPACITY, EIGHT, replay

PEER_NAMES = {"lru": "LRU", "fifo": "FIFO", "clock": "Clock", "sieve": "Sieve", "s3fifo": "S3FIFO",
              "arc": "ARC", "2q": "TwoQ", "lfu": "LFU", "lirs": "LIRS", "tinylfu": "WTinyLFU",
              "gdsf": "GDSF", "lhd": "LHD"}
IN_ENTRIES = [policy for policy in PEER_NAMES if policy not in ("gdsf", "lhd")]
BYTES = 60_000_000


def compare(bench: Bench, work: str, peer: Command, statement: str, at_least: float) -> None:
    theirs = command_seconds(peer, repeats=1)
    ours = command_seconds([*bench.shell(), statement])
    bench.report(f"libCacheSim's time over ours: {work}", theirs / ours, "times",
                 at_least=at_least, note=f"{theirs:.2f} s / {ours:.3f} s")


def in_entries(bench: Bench, cachesim: Path) -> None:
    path = bench.file("numbers.txt", "SELECT substr(key, 5) FROM trace")
    for policy, capacities in [*((policy, [CAPACITY]) for policy in IN_ENTRIES), ("lru", EIGHT)]:
        compare(bench, f"{policy} x {len(capacities)}",
                [cachesim, path, "txt", "-t", "obj-id-is-num=1", PEER_NAMES[policy],
                 ",".join(map(str, capacities)), "--ignore-obj-size", "1"],
                replay("'file:numbers.txt'", capacities, policy), 10)


def sized_records(bench: Bench) -> Path:
    """The benchmark's keys as oracleGeneral, with the sizes of the mixed trace."""
    path = bench.folder / "sized.oracleGeneral"
    if not path.exists():
        record = struct.Struct("<IQIq")
        with bench.text_file.open() as lines:
            keys = (int(line.removeprefix("key:")) for line in lines)
            path.write_bytes(b"".join(record.pack(n // 1000, key, 100 + key * 7919 % 1000, -1)
                                      for n, key in enumerate(keys)))
    return path


def in_bytes(bench: Bench, cachesim: Path) -> None:
    path = sized_records(bench)
    for policy, name in PEER_NAMES.items():
        compare(bench, f"{policy} in bytes", [cachesim, path, "oracleGeneral", name, str(BYTES)],
                f"SELECT hits FROM lru_replay('file:{path.name}', '{BYTES}B', '{policy}')", 7)


def run(bench: Bench) -> None:
    if "CACHESIM" not in os.environ:
        print("Skipped, since CACHESIM is not set")
        return
    cachesim = Path(os.environ["CACHESIM"]).resolve()
    in_entries(bench, cachesim)
    in_bytes(bench, cachesim)
