"""The benchmark's trace, replayed from a file of each format."""

import struct
import subprocess
from pathlib import Path
from typing import Optional

from bench import Bench, literal

RANK = "substr(key, 5)"


def oracle_general(bench: Bench) -> Path:
    path = bench.folder / "trace.oracleGeneral"
    if not path.exists():
        record = struct.Struct("<IQIq")
        with bench.text_file.open() as lines:
            path.write_bytes(b"".join(record.pack(n // 100, int(line[4:]), 4096, -1)
                                      for n, line in enumerate(lines)))
    return path


def compressed(path: Path, program: str, ending: str) -> Path:
    packed = path.with_name(path.name + ending)
    if not packed.exists():
        packed.write_bytes(subprocess.check_output([program, "--stdout", path]))
    return packed


def run(bench: Bench) -> None:
    def replay(work: str, path: Path, at_most: Optional[float] = None,
               arguments: str = "100000") -> None:
        source = literal(f"file:{path}")
        bench.scans(work, f"SELECT hits FROM lru_replay({source}, {arguments})", at_most)

    def table(name: str, quote: str) -> Path:
        return bench.file(name, f"""SELECT 'time,key,size' UNION ALL SELECT printf(
            '%d,{quote}%s{quote},%d', rowid / 100, key, 100 + {RANK} % 4000) FROM trace""")

    records = oracle_general(bench)
    csv = table("trace.csv", "")
    replay("LRU on lines", bench.text_file, 1.5)
    replay("LRU on lines, zstd", compressed(bench.text_file, "zstd", ".zst"))
    replay("LRU on lines, gzip", compressed(bench.text_file, "gzip", ".gz"))
    replay("LRU on oracleGeneral", records, 1.5)
    replay("LRU on oracleGeneral, zstd", compressed(records, "zstd", ".zst"))
    replay("LRU on three-column CSV", csv, 5)
    replay("LRU on that CSV, in bytes and with a TTL", csv, 5, "'200MB', 'lru', 0, 3600")
    replay("LRU on that CSV with its keys in quotes", table("quoted.csv", '"'), 5)
    replay("LRU on ARC's format", bench.file("trace.lis", f"SELECT {RANK} || ' 1 0 0' FROM trace"))
    bench.scans("The rows of trace_file on lines",
                f"SELECT count(key) FROM trace_file({literal(bench.text_file)})")
