"""Replays one shard, in a task.

Arrow writes the batches to a temporary CSV file and the extension reads it, so no Python runs for
a row. The extension then sorts the rows by time and fills their gaps, as it does on one machine.
"""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from .database import connect
from .plan import NO_ROWS, Plan
from .rows import Op, Spool

# What a shard reports of each run. All but `run` add up over the shards.
COUNTS = pa.schema(
    [(name, pa.int64()) for name in ["run", "accesses", "hits", "evictions", "bytes",
                                     "missed_bytes", "bytes_written", "expirations", "peak_bytes",
                                     "is_exact", "oversized_rows", "timed_rows", "untimed_rows",
                                     "misses_without_costs"]]
    + [("missed_cost", pa.float64())])

REPLAY = """
    SELECT accesses, hits, evictions, bytes, missed_bytes, expirations, peak_bytes, is_exact,
           iif(unit = 'bytes', bytes_written, NULL) AS bytes_written,
           missed_cost, iif(missed_cost IS NULL, misses, 0) AS misses_without_costs
    FROM lru_replay(?, ?, ?, ?, ?)"""


def replay_shard(plan: Plan, shard: int,
                 batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Gives the COUNTS of these rows, or nothing if there are none."""
    spool = Spool(plan, shard)
    folder = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None
    with tempfile.TemporaryFile(dir=folder) as file:  # nameless, so a killed task leaves nothing
        spool.write(batches, file)
        if file.tell() > 0:
            plan.check_times(spool.timed_rows, spool.untimed_rows)
            counts = count_runs(source_of(f"/dev/fd/{file.fileno()}", plan), spool)
            yield pa.RecordBatch.from_pylist(counts, COUNTS)


def replay_nothing(plan: Plan) -> list[dict[str, Any]]:
    """The COUNTS of an empty trace, for which no shard reports."""
    return count_runs(NO_ROWS, Spool(plan, 0))


def source_of(path: str, plan: Plan) -> str:
    source: dict[str, Any] = {"file": path, "format": "csv", "separator": ",", "time_unit": "s",
                              "ops": {str(op.value): op.name.lower() for op in Op}}
    if plan.has_server:
        source = {"from": "SELECT from_hex(substr(key, 2)) AS key, size, time, op, ttl, cost "
                          f"FROM trace_rows('{json.dumps(source)}')", "time_unit": "s"}
    if plan.order == "read":
        source["order"] = "read"
    return json.dumps(source)


def count_runs(source: str, spool: Spool) -> list[dict[str, Any]]:
    plan = spool.plan
    capacities = [f"{plan.share(size, spool.shard)}{'B' if size.unit == 'bytes' else ''}"
                  for size in plan.sizes]
    with connect(plan.memory) as db:
        db.row_factory = sqlite3.Row
        db.create_function("from_hex", 1, bytes.fromhex)  # SQLite has unhex only from 3.41
        try:
            rows = db.execute(REPLAY, [source, json.dumps(capacities), json.dumps(plan.caches),
                                       plan.warmup or spool.early_reads, plan.ttl]).fetchall()
        except sqlite3.OperationalError as error:
            if "memory budget" not in str(error):
                raise
            raise MemoryError(f"replay: shard {spool.shard} of {plan.shards} does not fit its "
                              "task's memory budget; raise shards or memory") from error
    return [dict(row, run=run, oversized_rows=spool.oversized_rows[run],
                 timed_rows=spool.timed_rows, untimed_rows=spool.untimed_rows)
            for run, row in enumerate(rows)]
