"""lrubloom.spark on a real Spark, whose two executors are processes of their own."""

import dataclasses
import datetime
import decimal
import gzip
import ipaddress
import json
import re
import tempfile
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import psutil
import pyarrow as pa
from pyspark.sql import functions as F

from cluster import QUICK_START, cluster, processes
from lrubloom.spark import (ShardingWarning, bloom_build, bloom_contains, hll_build, read_logs,
                            replay)
from one_machine import ODD_KEYS, db, ragged_rows, single_replay, store

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = "key string, size long, time double, op string, ttl double, cost double, count long"
REQUESTS = 400_000


def setUpModule():
    global spark, folder
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    spark = unittest.enterModuleContext(cluster({
        **QUICK_START,
        "spark.driver.maxResultSize": "300k",  # Any job that sends the driver more fails.
        "spark.sql.shuffle.partitions": "2", "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "2000", "spark.shuffle.io.maxRetries": "0",
        "spark.task.maxFailures": "2", "spark.sql.warehouse.dir": str(folder)}))
    warnings.simplefilter("error", ShardingWarning)
    warnings.simplefilter("ignore", ResourceWarning)  # pyspark leaves its sockets to the collector


def results(*arguments, **options):
    return [dataclasses.asdict(result) for result in replay(*arguments, **options)]


def one_value(query, *parameters):
    return db.execute(query, parameters).fetchone()[0]


def executors():
    return [process for process in processes() if process.status() != psutil.STATUS_ZOMBIE
            and "org.apache.spark.executor.CoarseGrainedExecutorBackend" in process.cmdline()]


class OneShard(unittest.TestCase):
    def test_writes_deletes_ttls_and_bytes(self):
        rows = ragged_rows(3000, 400) + [(None, -1, None, "no request", None, None, None),
                                         ("k1", None, 3.0, " PURGE", None, None, None),
                                         ("k1", 5, 4.0, None, None, None, 0)]
        arguments = [0, 30, "12.5%", "9kB"], ["all", {"ttl": 3, "doorkeeper": 64}]
        self.assertEqual(results(spark.createDataFrame(rows, SCHEMA), *arguments, shards=1,
                                 warmup=200),
                         single_replay(store(rows), *arguments, warmup=200))

    def test_ties_stay_as_read(self):
        """At a capacity of 1 each pair hits only if nothing comes between its two rows."""
        rows = [(f"k{n // 2 % 50}", 9 - n // 1000, n) for n in range(4000)]
        frame = spark.createDataFrame(rows, "key string, time long, n long")
        for shuffled in frame.drop("n"), frame.repartition(3):
            self.assertEqual(replay(shuffled, 1, shards=1)[0].hits, 2000)

    def test_odd_keys_and_a_server(self):
        rows = [(key, 100, n // 9) for n, key in enumerate(ODD_KEYS * 2 + [None])]
        frame = spark.createDataFrame(rows, "key binary, size int, time int")
        caches = ["lru", {"server": "redis"}, {"server": "memcached"}]
        self.assertEqual(results(frame, "64MiB", caches, shards=1),
                         single_replay(store(rows, ["key", "size", "time"]), ["64MiB"], caches))
        longest = spark.range(2).select(F.repeat(F.lit("k"), 1 << 20).cast("binary").alias("a.b"))
        keys = frame.select("key").union(longest).toDF("a.b")
        for shards in 1, 3:
            self.assertEqual(replay(keys, 1000, shards=shards)[0].hits, len(ODD_KEYS) + 1)

    def test_timestamps(self):
        start = datetime.datetime(2024, 3, 1, 10)
        rows = [("a", start + datetime.timedelta(seconds=s)) for s in (60, 0, 59.5, 61, 200)]
        local = spark.createDataFrame(rows, "KEY string, Time timestamp_ntz")
        zoned = local.withColumn("Time", F.convert_timezone(F.lit("UTC"), F.lit("Asia/Tokyo"),
                                                            "Time").cast("timestamp"))
        for frame in local, zoned:
            result, = replay(frame, 1, shards=1, ttl=60, warm_until=1709287201)
            self.assertEqual((result.accesses, result.hits), (4, 2))


class ManyShards(unittest.TestCase):
    """Four servers' logs of the same hours, compressed, with 200,000 keys and ties in time."""

    capacities, caches = [32_000, "50MB"], ["lru", "s3fifo", "arc", {"policy": "sieve", "ttl": 900}]

    @classmethod
    def setUpClass(cls):
        lines = [line for line, in db.execute(f"""
            SELECT printf('/%d,%d,%d,%s\n', key, 100 + key * 7919 % 2000, n / 100,
                          CASE n % 47 WHEN 0 THEN 'set' WHEN 9 THEN 'delete' ELSE 'get' END)
            FROM trace_zipf({REQUESTS}, 200000, 0.8)""")]
        for server in range(4):
            text = "key,size,time,op\n" + "".join(lines[server::4])
            (folder / f"web{server}.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
        cls.source = {"file": f"{folder}/web*.csv.gz"}
        cls.requests = read_logs(spark, cls.source["file"])
        cls.single = single_replay(cls.source, cls.capacities, cls.caches)
        cls.sharded = results(cls.requests, cls.capacities, cls.caches)

    def test_one_shard_is_the_single_replay(self):
        self.assertEqual(results(self.requests, self.capacities, self.caches, shards=1),
                         self.single)

    def test_32_shards_are_within_half_a_point(self):
        for ours, single in zip(self.sharded, self.single, strict=True):
            for name in "policy", "capacity", "accesses", "bytes", "caveat":
                self.assertEqual(ours[name], single[name])
            self.assertFalse(ours["is_exact"])
            self.assertAlmostEqual(ours["hit_rate"], single["hit_rate"], delta=0.005)
            self.assertAlmostEqual(ours["byte_hit_rate"] or 0, single["byte_hit_rate"] or 0,
                                   delta=0.005)

    def test_the_rows_could_not_reach_the_driver(self):
        with self.assertRaisesRegex(Exception, "maxResultSize"):
            self.requests.collect()

    def test_the_loss_of_an_executor_changes_no_count(self):
        """It is killed among the shards, when it holds half of the shuffled rows."""
        tracker = spark.sparkContext.statusTracker()

        def find_stage_of_shards():
            while not run.done():
                for stage in map(tracker.getStageInfo, tracker.getActiveStageIds()):
                    if stage and stage.numTasks == 32 and stage.numCompletedTasks >= 2:
                        return stage.stageId
                time.sleep(0.05)
            self.fail(f"the run ended first, with {run.result()}")

        with ThreadPoolExecutor(1) as pool:
            victim, _ = executors()
            run = pool.submit(results, self.requests, self.capacities, self.caches)
            stage_id = find_stage_of_shards()
            victim.kill()
            self.assertEqual(run.result(), self.sharded)
        stage = tracker.getStageInfo(stage_id)
        self.assertGreater(stage.currentAttemptId + stage.numFailedTasks, 0)

    def test_with_room_for_all_only_expirations_may_differ(self):
        rows = ragged_rows(3000, 400)
        ours, = results(spark.createDataFrame(rows, SCHEMA), "1GB", shards=5)
        single, = single_replay(store(rows), ["1GB"])
        self.assertLessEqual(ours["expirations"], single["expirations"])
        self.assertEqual(ours, {**single, "is_exact": False, "expirations": ours["expirations"]})

    def test_an_object_larger_than_a_share_is_reported(self):
        frame = spark.createDataFrame([("a", 600), ("a", 600)], "key string, size int")
        with self.assertWarnsRegex(ShardingWarning, "lru at 1kB: 2 rows .* shard's 500 bytes"):
            self.assertEqual(replay(frame, "1kB", shards=2)[0].hits, 0)


class Sketches(unittest.TestCase):
    keys = ODD_KEYS + [None] + [b"user:%d" % (n % 30_000) for n in range(40_000)]

    def setUp(self):
        store([(key,) for key in self.keys], ["key"])
        self.frame = spark.createDataFrame(pa.table({"key": self.keys})).repartition(5)

    def test_a_sketch_is_one_machines(self):
        self.assertEqual(hll_build(self.frame), one_value("SELECT hll_build(key) FROM t"))
        self.assertEqual(hll_build(self.frame.where("false")),
                         one_value("SELECT hll_build(key) FROM t WHERE 0"))

    def test_a_filter_is_one_machines_and_only_one_reaches_the_driver(self):
        self.assertEqual(bloom_build(self.frame, 1_600_000, 20),
                         one_value("SELECT bloom_build(key, 1600000, 20) FROM t"))

    def test_a_filter_is_applied(self):
        bloom = one_value("SELECT bloom_build(key, 0.1) FROM t WHERE rowid % 2")
        keys = [key for key in self.keys[:3000] if len(key or b"") < 100]
        frame = spark.createDataFrame(list(enumerate(keys)), "n int, url binary")
        found = frame.select(bloom_contains(frame, bloom, key="url")).collect()
        self.assertEqual([row[0] for row in found],
                         [one_value("SELECT bloom_contains(?, ?)", bloom, key) for key in keys])

    def test_numbers_and_text_are_the_keys_that_they_are_in_sql(self):
        frame = spark.createDataFrame([(-42, 42.0, decimal.Decimal(2**64), "é"),
                                       (2**62, 1e-5, None, ""), (None, float("nan"), None, None)],
                                      "a long, b double, c decimal(20, 0), d string")
        store([(-42,), (2**62,), (42,), (1e-5,), (str(2**64),), ("é",), ("",)], ["key"])
        bloom = one_value("SELECT bloom_build(key, 1e-9) FROM t")
        found = frame.select(*(bloom_contains(frame, bloom, key=frame[name]) for name in "abcd"))
        self.assertEqual([*map(tuple, found.collect())],
                         [(True,) * 4, (True, True, None, True), (None,) * 4])


class Use(unittest.TestCase):
    def test_a_log_is_read_as_trace_rows_reads_it(self):
        paths = [str(ROOT / "tests/fixtures/logs" / name) for name in ("squid.log", "access.log")]
        rows = read_logs(spark, paths, drop_query=True, fields=True).orderBy("n").drop("n")
        self.assertEqual([*map(tuple, rows.collect())], db.execute(
            "SELECT CAST(key AS BLOB), size, time, op, ttl, cost, fields FROM trace_rows(?)",
            [json.dumps({"file": paths, "drop_query": True})]).fetchall())

    def test_times_in_milliseconds_and_columns_that_only_share_a_name(self):
        frame = spark.sql("""SELECT 'a' AS key, 1709287200000 + 1000 * id AS time, 'long' AS ttl,
                                    -1 AS count FROM range(10)""")
        result, = replay(frame, 1, shards=1, ttl=60, warm_until=1709287204)
        self.assertEqual((result.accesses, result.hits), (6, 6))

    def test_no_rows(self):
        result, = replay(spark.range(0), "10%", shards=2)
        self.assertEqual((result.capacity, result.accesses, result.hit_rate), (1, 0, None))

    def test_refusals(self):
        for values, message in [("'a' AS url, 1 AS size", "no column called key, only url, size"),
                                ("'a' AS key, 1 AS bytes", "needs a column called size"),
                                ("true AS key, 1 AS size", "not boolean"),
                                ("'a' AS key, 0 AS size", "no request has one"),
                                ("'a' AS key, 1.5 AS size", "has the size '1.5'"),
                                ("'a' AS key, 1 AS size, 'post' AS op", "has the op 'post'"),
                                ("'a' AS key, 1 AS size, '10m' AS ttl", "has the ttl '10m'"),
                                ("'a' AS key, 1 AS size, explode(array(-1, 1)) AS time",
                                 "has the time '-1'")]:
            with self.subTest(values), self.assertRaisesRegex(Exception, message):
                replay(spark.sql(f"SELECT {values}"), "1MB", shards=2)
        with self.assertRaisesRegex(db.Error, "bloom_contains: "):
            bloom_contains(spark.range(1), b"no filter")
        with self.assertRaisesRegex(db.Error, "hll_build: "):
            hll_build(spark.range(1), 99)
        with self.assertRaisesRegex(db.Error, "colour"):
            read_logs(spark, ROOT / "tests/fixtures/logs/access.log", colour="red")

    def test_the_manuals_examples(self):
        """A `text` block is what the `python` block before it prints."""
        page = (ROOT / "docs/reference/spark.md").read_text()
        examples = re.findall(r"```python\n([^`]*)```\n```text\n([^`]*)```", page)
        self.assertEqual(len(examples), page.count("```python"))
        printed = []
        names = {"print": lambda *values: printed.append(" ".join(map(str, values)))}
        with chdir(ROOT):
            for code, shown in examples:
                printed.clear()
                exec(code, names)
                self.assertEqual(printed, shown.splitlines())

    def test_spark_listens_only_on_loopback(self):
        hosts = [ipaddress.ip_address(socket.laddr.ip) for process in processes()
                 if process.status() != psutil.STATUS_ZOMBIE
                 for socket in process.net_connections() if socket.status == psutil.CONN_LISTEN]
        self.assertTrue(hosts)
        self.assertEqual([host for host in hosts
                          if not (getattr(host, "ipv4_mapped", None) or host).is_loopback], [])
