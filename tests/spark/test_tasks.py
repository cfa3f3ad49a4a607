"""What a task does with its partition, and the driver with its arguments. No Spark is started."""

import dataclasses
import json
import os
import re
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy
import pyarrow as pa

from lrubloom.spark import columns, logs, sketches
from lrubloom.spark.plan import make_plan
from lrubloom.spark.results import result_of
from lrubloom.spark.rows import Op, Spool
from lrubloom.spark.shard import COUNTS, replay_nothing, replay_shard
from models import policies, sources
from one_machine import ODD_KEYS, db, ragged_rows, single_replay, store

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = pa.schema([("key", pa.string()), ("size", pa.int64()), ("time", pa.float64()),
                    ("op", pa.int8()), ("ttl", pa.float64()), ("cost", pa.float64()),
                    ("count", pa.int64()), ("n", pa.int64())])


def shard_of(key, shards):
    return zlib.crc32(key.encode()) % shards


def batches_of(rows, shard=0, shards=1):
    """As Spark hands them to a task."""
    table = [{"get": (key, size or None), "set": (key, size), "fill": (key, size)}
             .get(op, (key, size or 0)) + (time, Op[op.upper()].value, *rest, n)
             for n, (key, size, time, op, *rest) in enumerate(rows)
             if shard_of(key, shards) == shard]
    batch = pa.RecordBatch.from_struct_array(pa.array(table, pa.struct(SCHEMA)))
    return [batch[start:start + 70] for start in range(0, len(batch) + 70, 70)]


def repeated(rows):
    return [row[:-1] for row in rows for _ in range(row[-1])]


def sharded(rows, capacities, caches="lru", **options):
    plan = make_plan(capacities, caches, **options)
    sizes = [size for row in repeated(rows)
             if row[3] in sources.TELLING and (size := sources.known_size(row)) is not None]
    if plan.needs_sizes and plan.shards > 1:
        plan = dataclasses.replace(plan, mean_size=sum(sizes) // len(sizes))
    counts = pa.Table.from_batches(
        [batch for shard in range(plan.shards)
         for batch in replay_shard(plan, shard, batches_of(rows, shard, plan.shards))], COUNTS)
    sums = counts.group_by("run").aggregate([(name, "sum") for name in COUNTS.names[1:]])
    return [dataclasses.asdict(result_of(plan, run, {name.removesuffix("_sum"): value
                                                     for name, value in row.items()}))
            for run, row in zip(plan.runs, sums.sort_by("run").to_pylist())]


def gets(keys, size=None):
    return [(key, size, None, "get", None, None, 1) for key in keys]


class ShardTasks(unittest.TestCase):
    rows = ragged_rows(1500, 200)

    def test_one_shard_is_the_single_replay(self):
        capacities = [0, 20, "8kB"]
        caches = ["all", {"ttl": 3, "min_uses": 2}, {"doorkeeper": 16, "max_object": "0.5kB"}]
        for order in "time", "read":
            self.assertEqual(sharded(self.rows, capacities, caches, order=order, warmup=99, ttl=9),
                             single_replay({**store(self.rows), "order": order}, capacities, caches,
                                           99, 9))

    def test_a_server_is_given_the_keys_own_bytes(self):
        rows = [("x" + key.encode().hex(), *rest) for key, *rest in self.rows]
        caches = [{"server": "redis"}, {"server": "nginx", "valid": 9}]
        self.assertEqual(sharded(rows, ["64MiB"], caches),
                         single_replay(store(self.rows), ["64MiB"], caches))

    def test_each_shard_is_a_plain_cache_of_its_share(self):
        """Gaps are filled from the whole trace, and the shares add up to the capacity."""
        whole = [policies.Row(*row) for row in sources.replayed(repeated(self.rows))[0]]
        for policy in "lru", "s3fifo":
            reads = []
            for shard, share in enumerate([3001, 3001, 3000]):
                rows = [row for row in whole if shard_of(row.key, 3) == shard]
                events = policies.Cache(rows, share, True, policy).run()
                reads += [(row, event.hit) for row, event in zip(rows, events)
                          if row.op in ("get", "pass") and row.time >= 5]
            missed = [row for row, hit in reads if not hit]
            result, = sharded(self.rows, "9002B", policy, shards=3, warm_until=5)
            self.assertEqual(
                [result[name] for name in ["accesses", "misses", "missed_bytes", "missed_cost"]],
                [len(reads), len(missed), sum(row.size for row in missed),
                 sum(1 if row.cost is None else row.cost for row in missed)])
            self.assertFalse(result["is_exact"])

    def test_shards_with_only_a_delete_a_fill_or_no_size(self):
        rows = ragged_rows(300, 300)
        names = ["accesses", "hits", "bytes", "missed_bytes", "bytes_written", "missed_cost"]
        ours, = sharded(rows, "1GB", shards=200)
        single, = single_replay(store(rows), ["1GB"])
        self.assertEqual([ours[name] for name in names], [single[name] for name in names])
        self.assertIsNone(ours["caveat"])

    def test_no_rows(self):
        plan = make_plan([5, "1kB"], ["lru", "optimal"], shards=2, ttl=1)
        for run, counts in zip(plan.runs, replay_nothing(plan), strict=True):
            result = result_of(plan, run, counts)
            self.assertEqual((result.accesses, result.hit_rate), (0, None))

    def test_caveats(self):
        rows = gets(["large"] * 3, 300_000) + gets(["huge"], 2_000_000) + gets("abcdefgh", 10)
        caches = ["lru", {"max_object": 1000}]
        self.assertEqual([result["caveat"] for result in sharded(rows, "1MB", caches, shards=4)],
                         ["3 rows have an object that fits the cache but not a shard's 250000 "
                          "bytes, so it was never stored; use fewer shards", None])
        rows = gets(map(str, range(6000)), 10)
        results = sharded(rows, [40, "400B", 4000], shards=4)
        self.assertEqual([result["caveat"] for result in results],
                         ["a shard has room for only about 10 objects; use fewer shards"] * 2
                         + [None])
        results = sharded(rows, [4000, 40_000], ["lhd", {"policy": "LFU", "name": "x"}], shards=4)
        self.assertEqual([result["caveat"] and result["caveat"][:10] for result in results],
                         ["lhd learns", None, "lfu never ", None])

    def test_rows_stream(self):
        batch = pa.record_batch({"key": numpy.arange(10_000), "op": numpy.zeros(10_000, "int8")})
        start, held = pa.total_allocated_bytes(), []

        def batches():
            for first in range(0, 500_000, 10_000):
                held.append(pa.total_allocated_bytes() - start)
                yield batch.append_column("n", pa.array(range(first, first + 10_000)))
        with open(os.devnull, "wb") as file:
            Spool(make_plan(10, "lru"), 0).write(batches(), file)
        self.assertLess(max(held), 400_000)

    def test_refusals_in_a_task(self):
        timed = [("a", 1, 5.0, "get", None, None, 1)]
        with self.assertRaisesRegex(ValueError, "only some rows have a time"):
            sharded(gets("a") + timed, 1)
        self.assertEqual(sharded(gets("a") + timed, 1, order="read")[0]["hits"], 1)
        with self.assertRaisesRegex(ValueError, "need a column called time"):
            sharded(gets("a"), 1, warm_until=1)
        with self.assertRaisesRegex(ValueError, "two rows have the n 0"):
            list(replay_shard(make_plan(1, "lru"), 0, batches_of(timed) * 2))
        with self.assertRaisesRegex(MemoryError, "shard 0 of 1 .* raise shards or memory"):
            sharded(gets(map(str, range(200_000))), 1, memory=2_000_000)


class DriverTasks(unittest.TestCase):
    def test_arguments_in_any_form(self):
        for capacities in [10, 20], "[10, 20]", range(10, 30, 10), numpy.array([10, 20]):
            plan = make_plan(capacities, '{"policy": "fifo", "name": "ours"}')
            self.assertEqual([(run.policy.name, run.size.amount) for run in plan.runs],
                             [("ours", 10), ("ours", 20)])

    def test_a_doorkeeper_is_shared_out(self):
        plan = make_plan(100, {"doorkeeper": "1KiB"}, shards=4)
        self.assertEqual((plan.caches, plan.runs[0].policy.name),
                         ([{"doorkeeper": 256}], "lru doorkeeper=1024"))

    def test_refusals(self):
        for message, capacities, caches, options in [
                ("bad capacity", "ten", "lru", {}), ("unknown policy", 10, "mru", {}),
                ("at least one capacity", [], "lru", {}), ("shards must", 10, "lru", {"shards": 0}),
                ("order must", 10, "lru", {"order": "size"}),
                ("no room", 10, "lru", {"shards": 11}),
                ("give a time as warm_until", 10, "lru", {"shards": 2, "warmup": 5}),
                ("warm_until must", 10, "lru", {"warm_until": "noon"}),
                ("cannot be sharded", "1GB", {"server": "redis"}, {"shards": 2})]:
            with self.subTest(message), self.assertRaisesRegex((ValueError, db.Error), message):
                make_plan(capacities, caches, **options)

    def test_the_words_for_operations_are_the_manuals(self):
        page = (ROOT / "docs/reference/descriptions.md").read_text()
        table = re.findall(r"^\| `(\w+)` \| ([a-z, ]+)[;|]", page.split("## Operations")[1], re.M)
        self.assertEqual({op.name.lower(): set(words) - {"", "-"}
                          for op, words in columns.OP_WORDS.items()},
                         {op: set(words.strip().split(", ")) for op, words in table})

    def test_a_real_is_the_key_that_it_is_in_sql(self):
        for real in 42.0, -0.0, 0.1, 1e-5, 1e16, 2.0**63, -2.0**63, 1e22, 1.5e300, float("-inf"):
            same, = db.execute("SELECT hll_build(?) = hll_build(?)",
                               [real, columns.real_key(real)]).fetchone()
            self.assertTrue(same, real)


class SketchTasks(unittest.TestCase):
    keys = ODD_KEYS + [None] + [b"user:%d" % n for n in range(5000)]
    shapes = [sketches.Shape("hll", {"precision": 14, "hash": "xxh3"}),
              sketches.Shape("hll", {"precision": 8, "hash": "redis"}),
              sketches.Shape("bloom", {"m": 50_001, "k": 7, "scheme": "sha256"}),
              sketches.Shape("bloom", {"m": 65_536, "k": 8, "scheme": "parquet"})]

    def test_parts_merge_to_the_whole(self):
        for keys in self.keys, self.keys[:99], [b""], [None], []:
            store([(key,) for key in keys], ["key"])
            whole = pa.record_batch({"key": pa.array(keys, pa.binary())})
            for shape in self.shapes:
                parts = [part for batches in ([whole[:7], whole[5:90]], [], [whole[90:]])
                         for part in sketches.build_part(shape, batches)]
                merged, = sketches.merge_parts(shape, parts)
                self.assertEqual(merged["part"].to_pylist(), list(db.execute(
                    f"SELECT {shape.build('key')} FROM t", shape.arguments).fetchone()))

    def test_a_probe_answers_in_order(self):
        store([(key,) for key in self.keys[::2]], ["key"])
        bloom, = db.execute("SELECT bloom_build(key, 0.1) FROM t").fetchone()
        keys = self.keys + [b"k" * 70_000] * 20 + self.keys[:50]  # several groups
        array = pa.array(keys, pa.binary())
        found = list(sketches.probe(bloom, (array[n:n + 9] for n in range(0, len(keys) + 9, 9))))
        self.assertGreater(len(found), 1)
        self.assertEqual(pa.chunked_array(found).to_pylist(), [
            db.execute("SELECT bloom_contains(?, ?)", [bloom, key]).fetchone()[0] for key in keys])


class ReaderTasks(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_rows(self, paths, **members):
        files = logs.order_files(logs.expand(paths), members)
        rows = [tuple(row.values()) for place, file in enumerate(files)
                for batch in logs.read_file(file, place, members, pa.schema(logs.COLUMNS))
                for row in batch.to_pylist()]
        self.assertEqual([row[0] for row in rows], sorted({row[0] for row in rows}))
        self.assertTrue(rows)
        self.assertEqual([row[1:] for row in rows], db.execute(
            "SELECT CAST(key AS BLOB), size, time, op, ttl, cost FROM trace_rows(?)",
            [json.dumps({"file": paths, **members})]).fetchall())

    def test_formats(self):
        for name in ["logs/access.log", "logs/monitor.txt", "logs/cloudfront.log", "logs/caddy.log",
                     "logs/cluster.csv", "files/keys.txt.zst", "files/three.oracleGeneral"]:
            with self.subTest(name):
                self.check_rows(str(ROOT / "tests/fixtures" / name))
        self.check_rows(str(ROOT / "tests/fixtures/logs/disk.csv"), key=[2, 3, 5], op=4, time=1)

    def test_files_come_in_one_machines_order(self):
        (self.folder / "part0.csv").mkdir()
        for name, rows in [("part10.csv", b"\xff,1\n"), ("part9.csv", b"b,7\nc,0\n"),
                           ("part2.csv", b""), ("part[1].csv", b"d,7\n"), (".part.csv", b"e,1\n")]:
            (self.folder / name).write_bytes(b"key,time\n" + rows)
        (self.folder / "copy.csv").write_bytes((self.folder / "part9.csv").read_bytes())
        self.check_rows(f"{self.folder}/*.csv")
        self.check_rows([f"{self.folder}/part[1].csv", f"{self.folder}/*.csv"], time=None)

    def test_refusals(self):
        os.mkfifo(self.folder / "pipe")
        for paths, message in [(self.folder, "no file matches"), ([], "at least one"),
                               (self.folder / "*.log", "no file matches"),
                               (self.folder / "pipe", "is a pipe")]:
            with self.assertRaisesRegex((OSError, ValueError), message):
                logs.expand(paths)
