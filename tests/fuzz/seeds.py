"""Usage: seeds.py TARGET FOLDER. Writes the inputs that a fuzz target starts from."""

import bz2
import gzip
import lzma
import struct
import subprocess
import sys
from csv import DictReader, field_size_limit
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from harness.layouts import as_sentence, make_log  # noqa: E402
from harness.shell import FIXTURES, Shell, literal  # noqa: E402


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
    version_7 = bytes.fromhex("27b52ffd0058")  # the library decodes these apart, with malloc
    return [records, gzip.compress(records, mtime=0) * 2, zstd, skippable + zstd + zstd,
            zstd + version_7 + records, lzma.compress(records, preset=0), bz2.compress(records, 1)]


def log_samples(*names):
    return [(FIXTURES / "logs" / name).read_bytes() for name in names]


def logs():
    names = ["access.log", "vhosts.log", "iis.log", "cloudfront.log", "squid.log", "alb.log",
             "s3.log",
             "caddy.log", "cloudflare.json", "prompts.jsonl", "cluster.csv", "kvcache.csv",
             "dates.csv"]
    made_up = [make_log(seed)[0].encode()[:1500] for seed in range(40)]
    made_up += [make_log(seed, [as_sentence])[0].encode()[:1500] for seed in range(10)]
    return ([bytes([0, columns]) + sample for sample in log_samples(*names) for columns in range(3)]
            + [b"\0\0" + sample for sample in made_up])


def log_format():
    return [b'%h %l %u %t \\"%r\\" %>s %b "%{Referer}i"\n' + log_samples("access.log")[0],
            b"log_format a '$msec|$host$uri$is_args$args|'  '${status}';\n"
            b"1.5|h:1/a|b-|200\nw | 2.5|h/|-",
            b'LogFormat "%{%F %T}t.%{msec_frac}t %!2{a}i\\t%U%q %%" b\n'
            b'2024-03-01 10:00:00.5 a, b\t/?c %']


def monitor():
    commands = [b'"HSET" "a" "f" "v"', b'"APPEND" "a" "\\x00"', b'"EXPIRE" "a" "5" "GT"',
                b'"SET" "a" "b" "KEEPTTL"', b'"MSET" "a" "1" "b" "2"', b'"GETDEL" "a"',
                b'"INCR" "n"']
    return [*log_samples("monitor.txt"), b"".join(b"1.5 [0 lua] %s\n" % each for each in commands)]


def capture():
    whole = (FIXTURES / "stored/capture-v1.txt").read_bytes()
    census = b"".join(b"key a:* %016x 3 0 %d 9 0 %d\n" % (n, n, n) for n in range(90))
    return [whole, whole.replace(b"rate 1", b"rate 0.5").replace(b"-lru", b"-lfu"),
            whole.replace(b"server redis", b"server memcached"),
            b"lrubloom-capture 1\nserver redis\ncensus\n" + census + b"hits 9\nmisses 3\n",
            (FIXTURES / "servers/watch.log").read_bytes(),
            *log_samples("redis/queue.monitor", "redis/sliding.monitor")]


def json():
    lines = [b'{"a":"x\\n","b":{"a":[1.5,{"b":"y"}],"c":null},"a.b":-0}',
             b'{"a":1,"a":[2,[]],"x":true}',
             b'{ "long enough to fill a block" : "and so is this string", "b": {"a": 10} }']
    return [line + b"\n" + line for line in lines]


def date():
    return [b"[01/Mar/2024:13:30:00 +0330]", b"2024-02-29T23:59:60.25-01:00", b"20240301T1000Z",
            b"2024/03/01 10:00:00 +0000 UTC", b"1970-01-01", b"Mar 1, 2024 @ 10:00:00.000",
            b"Fri Mar  1 10:00:00 2024", b"3/1/2024 10:00:00 AM"]


def description():
    return [b'{"file": ["a*", "b"], "key": [1, "b"], "size": null, "op": 2, "ops": {"0": "get"}}',
            b'{"from": "/?utm_a=1&b&id", "drop_query": ["utm_*", "*id"], "order": "read"}',
            b'{"file":"a","separator": " ", "size_unit": 512, "time_unit": "ms", "format": "csv"}']


def advice():
    asked = [("access.log", '{"server": "nginx", "ttl": 60, "target": 0.1}'), ("monitor.txt", "{}")]
    return [text.encode() for text in blobs(*(
        f"SELECT json(lru_advise({literal(f'file:{FIXTURES}/logs/{name}')}, '{options}'))"
        for name, options in asked))]


def bloom():
    shapes = ["13, 2, 'sha256'", "200, 7, 'xxh3'", "512, 8, 'parquet'"]
    stored = blobs("SELECT bloom_build(1) WHERE 0", *(
        f"SELECT bloom_build(key, {shape}) FROM trace_zipf(9, 99)" for shape in shapes))
    return stored + [bytes([scheme, 7, 16]) + bytes(range(64)) for scheme in range(3)]


def bloom_set():
    shell = Shell()
    rows = shell.column("""CREATE VIRTUAL TABLE s USING bloom_set(0.001);
                           INSERT INTO s SELECT key FROM trace_zipf(300, 999);
                           SELECT data FROM s_buckets""")
    shell.close()
    return [row[:-4] for row in rows]  # the target adds the checksum


def hll():
    return blobs("SELECT hll_build(1) WHERE 0", *(
        f"SELECT hll_build(value, {precision}) FROM generate_series(1, {keys})"
        for precision, keys in [(4, 1), (4, 99), (6, 5), (7, 9999), (14, 300), (18, 3)])) + [
        file.read_bytes() for file in sorted(FIXTURES.glob("stored/hll_*"))]


def interop(name):
    field_size_limit(1 << 20)
    with open(FIXTURES / "interop" / name) as file:
        values = [bytes.fromhex(row["hex"]) for row in DictReader(file)]
    return [value for value in values if len(value) < 16_000]


def redis():
    return interop("redis.csv")


def postgres():
    return interop("postgres.csv")


def packed():
    columns = ["key", "CAST(key AS BLOB), n % 3 - 1", "key, 1 << n, n / 2.0", "key, NULL, 99 - n"]
    traces = blobs("SELECT trace_pack(value, value % 260) FROM generate_series(1, 300)", *(
        f"SELECT trace_pack(n, {listed}) FROM trace_zipf(30, 12)" for listed in columns))
    traces += blobs("""SELECT trace_load(json_object('sample', 0.5,
                       'from', 'SELECT key, n AS size FROM trace_zipf(80, 70, 0)'))""")
    return [trace[:-8] for trace in traces]  # the target adds the checksum


if __name__ == "__main__":
    for number, seed in enumerate(globals()[sys.argv[1]]()):
        Path(sys.argv[2], f"seed{number}").write_bytes(seed)
