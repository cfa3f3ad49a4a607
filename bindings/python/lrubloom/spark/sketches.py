"""HyperLogLog sketches and Bloom filters: built by partition and merged, and a filter applied."""

import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql.pandas.functions import arrow_udf

from .columns import key_bytes
from .database import connect

# A group of keys reaches SQL as two values: their bytes end to end, and a JSON array that has for
# each key its offset << 32 | its length, or null. So no Python runs for a key.
KEY = "substr(:bytes, (value >> 32) + 1, value & 0xffffffff)"
KEYS = "json_each(:spans)"

# A statement copies the filter, so a group is as large as the filter, between these bounds.
GROUP_BYTES = (1 << 20, 1 << 27)


def hll_build(frame: DataFrame, precision: int = 14, hash: str = "xxh3", *,
              key: str | Column | None = None) -> bytes:
    """The BLOB that `hll_build(key, precision, hash)` gives on one machine."""
    return build(frame, key, Shape("hll", {"precision": precision, "hash": hash}))


def bloom_build(frame: DataFrame, m: int, k: int, scheme: str = "sha256", *,
                key: str | Column | None = None) -> bytes:
    """The BLOB that `bloom_build(key, m, k, scheme)` gives on one machine."""
    return build(frame, key, Shape("bloom", {"m": m, "k": k, "scheme": scheme}))


def bloom_contains(frame: DataFrame, bloom_filter: bytes, *,
                   key: str | Column | None = None) -> Column:
    """A column for `frame`: whether its key is probably in the filter, or NULL for a NULL key."""
    with connect() as db:
        db.execute("SELECT bloom_contains(?, '')", [bloom_filter])  # refuses a damaged one now
    shared = frame.sparkSession.sparkContext.broadcast(bytes(bloom_filter))

    def contains(arrays: Iterator[pa.Array]) -> Iterator[pa.Array]:
        return probe(shared.value, arrays)

    # pyspark wants the kind of function told by its type hints, but its own types lack that form.
    udf = arrow_udf(contains, "boolean")  # type: ignore[call-overload]
    found: Column = udf(key_bytes(frame, key))
    return found


@dataclass(frozen=True)
class Shape:
    """A family of functions, hll or bloom, and what its `build` takes after the key."""

    family: str
    arguments: dict[str, Any]

    def build(self, key: str) -> str:
        return f"{self.family}_build({key}, {', '.join(f':{name}' for name in self.arguments)})"


def build(frame: DataFrame, key: str | Column | None, shape: Shape) -> bytes:
    """Merges in two rounds on the executors, so that only the result reaches the driver."""
    with connect() as db:
        db.execute(f"SELECT length({shape.build('NULL')})", shape.arguments)  # refuses a bad shape
    keys = frame.select(key_bytes(frame, key))
    parts = keys.mapInArrow(functools.partial(build_part, shape), "part binary")
    mergers = math.isqrt(frame.sparkSession.sparkContext.defaultParallelism) + 1
    for tasks in mergers, 1:
        parts = parts.repartition(tasks).mapInArrow(functools.partial(merge_parts, shape),
                                                    "part binary")
    return unite(shape, (bytes(row["part"]) for row in parts.collect()))


def build_part(shape: Shape, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    arrays = (batch.column(0).unique() for batch in batches)
    query = f"SELECT {shape.build(KEY)} FROM {KEYS}"
    with connect() as db:
        part = unite(shape, (db.execute(query, {**shape.arguments, **bound(keys)}).fetchone()[0]
                             for keys in groups(arrays, shape.arguments.get("m", 0) // 8)))
    yield pa.record_batch({"part": [part]})


def merge_parts(shape: Shape, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    parts = (part.as_py() for batch in batches for part in batch["part"])
    yield pa.record_batch({"part": [unite(shape, parts)]})


def unite(shape: Shape, parts: Iterable[bytes]) -> bytes:
    """Starts from the shapeless value, which is what an aggregate gives for no rows."""
    union = f"SELECT {shape.family}_union"
    with connect() as db:
        whole: bytes = db.execute(f"{union}(NULL) WHERE 0").fetchone()[0]
        for part in parts:
            whole = db.execute(f"{union}(?, ?)", [whole, part]).fetchone()[0]
    return whole


def probe(bloom_filter: bytes, arrays: Iterable[pa.Array]) -> Iterator[pa.Array]:
    query = f"SELECT group_concat(bloom_contains(:filter, ifnull({KEY}, '')), '') FROM {KEYS}"
    with connect() as db:
        for keys in groups(arrays, len(bloom_filter)):
            digits = db.execute(query, {"filter": bloom_filter, **bound(keys)}).fetchone()[0]
            codes = pa.Array.from_buffers(pa.uint8(), len(keys),
                                          [None, pa.py_buffer(digits.encode())])
            yield pc.if_else(keys.is_valid(), pc.equal(codes, ord("1")), None)


def groups(arrays: Iterable[pa.Array], filter_bytes: int) -> Iterator[pa.Array]:
    """The same keys, in fewer arrays, none of them empty."""
    least, most = GROUP_BYTES
    group, size = [], 0
    for array in filter(len, arrays):
        group.append(array.cast(pa.large_binary()))
        size += group[-1].nbytes
        if size >= min(max(filter_bytes, least), most):
            yield pa.concat_arrays(group)
            group, size = [], 0
    if group:
        yield pa.concat_arrays(group)


def bound(keys: pa.Array) -> dict[str, Any]:
    """The parameters of KEY and KEYS, for an array from `groups`."""
    _, offsets, data = keys.buffers()
    starts = pa.Array.from_buffers(pa.int64(), len(keys), [None, offsets], offset=keys.offset)
    spans = pc.add(pc.shift_left(starts, 32), pc.binary_length(keys))
    texts = spans.cast(pa.string()).fill_null("null")
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), ",")[0]
    # Any substr of an empty BLOB is NULL, so there is a spare byte.
    return {"bytes": data.to_pybytes() + b"\0", "spans": f"[{joined.as_py()}]"}
