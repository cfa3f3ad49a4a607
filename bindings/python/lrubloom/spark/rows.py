"""The rows of a shard, as a task gets them from Spark: in Arrow batches, in the order of `n`.

They have `n`, `key` and `op`, and any of `size`, `time`, `ttl`, `cost` and `count`. An op is a
number, and a value that a row lacks is null. A key is any stand-in that CSV can hold.
"""

import enum
from collections.abc import Iterable
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .plan import Plan


class Op(enum.IntEnum):
    GET = 0
    PASS = 1
    SET = 2
    DELETE = 3
    FILL = 4


READS = [Op.GET.value, Op.PASS.value]
SIZED_OPS = [Op.GET.value, Op.SET.value, Op.FILL.value]  # those that tell their key's size


class Spool:
    """Writes a shard's rows to a CSV file, and notes what the extension will not report."""

    def __init__(self, plan: Plan, shard: int) -> None:
        self.plan = plan
        self.shard = shard
        self.last_n = -1
        self.timed_rows = 0
        self.untimed_rows = 0
        self.last_time: float | None = None
        self.early_reads = 0  # before `warm_until`
        self.unsized_keys: list[pa.Array] = []
        self.oversized_rows = [0] * len(plan.runs)  # too large for the shard, but not for the cache

    def write(self, batches: Iterable[pa.RecordBatch], file: IO[bytes]) -> None:
        for batch in filter(len, batches):
            self.check_order(batch["n"])
            rows = batch.drop_columns("n")
            append_csv(rows, file)
            self.note_times(rows)
            if self.plan.mean_size is not None:
                self.note_sizes(rows)
        if self.unsized_keys:
            append_csv(self.closing_fills(rows.schema), file)
        file.flush()

    def check_order(self, n: pa.Array) -> None:
        """Spark leaves equal values in any order, so the counts could change from run to run."""
        previous = pa.concat_arrays([pa.array([self.last_n], n.type), n[:-1]])
        if repeated := n.filter(pc.equal(n, previous)):
            raise ValueError(f"replay: two rows have the n {repeated[0]}, so their order is "
                             "unknown; number the rows, or drop n to take the DataFrame's order")
        self.last_n = n[-1].as_py()

    def note_times(self, rows: pa.RecordBatch) -> None:
        untimed = rows["time"].null_count if "time" in rows.column_names else len(rows)
        self.untimed_rows += untimed
        self.timed_rows += len(rows) - untimed
        if untimed == len(rows):
            return
        self.last_time = max(self.last_time or 0.0, pc.max(rows["time"]).as_py())
        if self.plan.warm_until is not None:
            is_early = pc.less(rows["time"], float(self.plan.warm_until))
            reads = rows.filter(pc.and_(is_early, has_op(rows, READS)))
            self.early_reads += (pc.sum(reads["count"], min_count=0).as_py()
                                 if "count" in rows.column_names else len(reads))

    def note_sizes(self, rows: pa.RecordBatch) -> None:
        if rows["size"].null_count:
            self.unsized_keys.append(rows["key"].filter(rows["size"].is_null()).unique())
        largest = pc.max(rows["size"]).as_py() or 0
        for index, run in enumerate(self.plan.runs):
            share = self.plan.share(run.size, self.shard)
            if run.size.unit == "bytes" and share < min(largest, run.largest_object):
                is_oversized = pc.and_(pc.greater(rows["size"], share),
                                       pc.less_equal(rows["size"], run.largest_object))
                self.oversized_rows[index] += pc.and_(is_oversized,
                                                      has_op(rows, SIZED_OPS)).true_count

    def closing_fills(self, schema: pa.Schema) -> pa.RecordBatch:
        """A last row for each key that lacked a size, which gives it the whole trace's mean.

        Otherwise it would get the shard's. A key with a size of its own finds that one first.
        """
        keys = pa.chunked_array(self.unsized_keys).unique()
        values = {"op": Op.FILL.value, "size": self.plan.mean_size, "time": self.last_time}
        columns = {column.name: pa.repeat(pa.scalar(values.get(column.name), column.type),
                                          len(keys)) for column in schema}
        return pa.record_batch({**columns, "key": keys})


def has_op(rows: pa.RecordBatch, ops: list[int]) -> pa.Array:
    return pc.is_in(rows["op"], pa.array(ops, pa.int8()))


def append_csv(rows: pa.RecordBatch, file: IO[bytes]) -> None:
    pyarrow.csv.write_csv(rows, file, pyarrow.csv.WriteOptions(include_header=file.tell() == 0))
