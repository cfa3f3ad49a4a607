"""Usage: seeds.py TARGET FOLDER. Writes the inputs that a fuzz target starts from."""

import gzip
import struct
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "sql"))
from harness import Shell  # noqa: E402


def blobs(*queries):
    shell = Shell()
    values = [shell.value(query) for query in queries]
    shell.close()
    return values


def text():
    return [b"\xef\xbb\xbf a \r\n\nb,\"c\"\rd", b"\xff\xfea\0", b"1\n*\r\n\n007\n22",
            b"10 3 0 0\r\n\n7 0 -1 1\n9999999999999999999\t2 0 2"]


def csv():
    files = [b"key,size,time\na,1,0.5\n\n\"b,\"\"\n\",2e3,7\nkey,size,time\n",
             b"\xef\xbb\xbf\"A\ntitle\";;\r\n;;\r\n Time ; LBN ; KEY;size\r\n1,5; 7 ;x;2.000\r\n",
             b"a\t1\t2\nb,c\t-3\t\n", b"a;b,1,2\nc,\"d;\",3"]
    return [bytes([columns, needs]) + file for file in files
            for columns, needs in [(0, 4), (0, 8), (0b000011, 4), (0b100001, 4), (0b10001001, 2)]]


def binary():
    records = b"".join(struct.pack("<IQIq", i, 7 ** i % 2 ** 64, i % 5, -1) for i in range(30))
    zstd = subprocess.check_output(["zstd", "--no-check"], input=records)
    skippable = struct.pack("<II", 0x184D2A50, 2) + b"ab"
    return [records, gzip.compress(records, mtime=0) * 2, zstd, skippable + zstd + zstd]


def bloom():
    shapes = ["13, 2, 'sha256'", "200, 7, 'xxh3'", "512, 8, 'parquet'"]
    stored = blobs("SELECT bloom_build(1) WHERE 0", *(
        f"SELECT bloom_build(key, {shape}) FROM trace_zipf(9, 99)" for shape in shapes))
    return stored + [bytes([scheme, 7, 16]) + bytes(range(64)) for scheme in range(3)]


if __name__ == "__main__":
    for number, seed in enumerate(globals()[sys.argv[1]]()):
        Path(sys.argv[2], f"seed{number}").write_bytes(seed)
