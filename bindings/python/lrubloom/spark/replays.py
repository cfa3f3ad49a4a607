"""The sharded replay: partition by key, replay each shard at its share, add the counts."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from .columns import requests_of
from .plan import Cache, Capacity, Plan, make_plan
from .results import Result, ShardingWarning, result_of
from .rows import SIZED_OPS, Op
from .shard import COUNTS, replay_nothing, replay_shard

WIDE_INTEGER = "decimal(38, 0)"  # the bytes of a trillion requests can overflow 64 bits


def replay(requests: DataFrame, capacities: Capacity | Iterable[Capacity],
           policies: Cache | Iterable[Cache] = "lru", *, shards: int = 32, warmup: int = 0,
           warm_until: float | None = None, ttl: float | None = None, order: str | None = None,
           memory: int | None = None) -> list[Result]:
    """What `lru_replay` gives: a result for each policy and capacity, policy outermost.

    `requests` has a column `key`, and any of `size`, `time`, `op`, `ttl`, `cost` and `count`. The
    order of reading is that of its column `n`, or else its own. One shard equals the single replay.

    Reads before the time `warm_until` are replayed but not counted; `warmup`, which is a number of
    reads, needs one shard. `ttl` is the argument of `lru_replay`, `order` the member of a source
    description, and `memory` the budget of each task in bytes.
    """
    plan = make_plan(capacities, policies, shards=shards, warmup=warmup, warm_until=warm_until,
                     ttl=ttl, order=order, memory=memory)
    rows = requests_of(requests, plan.needs_sizes).withColumn("key", key_stand_in(plan))
    plan = survey(rows, plan)
    totals = add_shards(rows, plan)
    plan.check_times(totals[0]["timed_rows"], totals[0]["untimed_rows"])
    results = [result_of(plan, run, sums) for run, sums in zip(plan.runs, totals)]
    for result in results:
        if result.caveat:
            warnings.warn(f"{result.policy} at {result.requested}: {result.caveat}",
                          ShardingWarning, stacklevel=2)
    return results


def key_stand_in(plan: Plan) -> Column:
    """A policy only tells keys apart, and a hash is much cheaper to shuffle than a URL."""
    if plan.has_server:  # It stores the key's bytes. The x keeps an empty key from being no key.
        return F.concat(F.lit("x"), F.hex("key"))
    return F.xxhash64("key") if plan.shards > 1 else F.sha2("key", 256)  # One shard is exact.


def survey(rows: DataFrame, plan: Plan) -> Plan:
    """Completes the plan with what only the whole trace tells. That takes a pass, if any is due."""
    wanted = {}
    if any(size.is_percentage for size in plan.sizes):
        wanted["keys"] = F.count_distinct(F.when(rows["op"] != Op.FILL.value, rows["key"]))
    if plan.needs_sizes and plan.shards > 1:
        count = rows["count"] if "count" in rows.columns else F.lit(1)
        is_object = rows["op"].isin(SIZED_OPS)
        wanted.update(objects=F.count_if(is_object),
                      sized=F.sum(F.when(is_object & rows["size"].isNotNull(), count)),
                      bytes=F.sum(F.when(is_object, rows["size"] * count).cast(WIDE_INTEGER)))
    if not wanted:
        return plan
    found = rows.agg(*(column.alias(name) for name, column in wanted.items())).collect()[0].asDict()
    if found.get("objects") and not found["sized"]:
        raise ValueError("replay: a capacity in bytes or a max_object needs sizes, but no request "
                         "has one")
    return replace(plan, sizes=[size.resolved(found.get("keys", 0)) for size in plan.sizes],
                   mean_size=int(found["bytes"]) // found["sized"] if found.get("sized") else None)


def add_shards(rows: DataFrame, plan: Plan) -> list[dict[str, Any]]:
    """The sums of the shards' COUNTS, for each run."""
    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context is not None
        return replay_shard(plan, context.partitionId(), batches)

    # Spark sorts one column of integers by radix, and the extension's sort by time is stable.
    shards = rows.repartition(plan.shards, "key").sortWithinPartitions("n")
    counts = shards.mapInArrow(task, from_arrow_schema(COUNTS))
    sums = [F.sum(counts[column.name].cast(WIDE_INTEGER if column.type == pa.int64() else "double"))
            .alias(column.name) for column in COUNTS if column.name != "run"]
    totals = [row.asDict() for row in counts.groupBy("run").agg(*sums).collect()]
    return sorted(totals, key=lambda run: run["run"]) or replay_nothing(plan)
