"""Reads files of any of our formats into a DataFrame, a task for each file."""

import ctypes
import functools
import glob
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from .database import connect

Path = str | os.PathLike[str]

BATCH_ROWS = 4096
ROW_BITS = 40  # `n` is the file's place in the order of reading, then this many bits for the row

COLUMNS = [("n", pa.int64()), ("key", pa.binary()), ("size", pa.int64()), ("time", pa.float64()),
           ("op", pa.string()), ("ttl", pa.float64()), ("cost", pa.float64())]
FIELDS = ("fields", pa.string())

# Members that say nothing about how one file is read, with what to do instead.
REFUSED_MEMBERS = {"file": "pass the paths as the second argument",
                   "from": "give replay a DataFrame of the table",
                   "order": "pass it to replay",
                   "sample": "sample on one machine, or replay every shard"}


def read_logs(spark: SparkSession, paths: Path | Iterable[Path], *, fields: bool = False,
              **members: Any) -> DataFrame:
    """The rows that `trace_rows` gives for these files: n, key, size, time, op, ttl and cost.

    `paths` are paths or globs that every machine can read. `members` are those of a source
    description, such as `format`, `key` or `log_format`. `key` is binary, and `n` rises in the
    order in which one machine would read the rows. With `fields`, that column is added.
    """
    for name, remedy in REFUSED_MEMBERS.items():
        if name in members:
            raise ValueError(f"read_logs: there is no member {name} here; {remedy}")
    files = order_files(expand(paths), members)
    schema = pa.schema(COLUMNS + [FIELDS] if fields else COLUMNS)
    shared_files = spark.sparkContext.broadcast(files)

    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for place in batch["id"].to_pylist():
                yield from read_file(shared_files.value[place], place, members, schema)

    places = spark.range(len(files), numPartitions=len(files))
    return places.mapInArrow(read, from_arrow_schema(schema))


def expand(paths: Path | Iterable[Path]) -> list[str]:
    """Absolute paths, by the rules of a description's `file`."""
    by_name = functools.cmp_to_key(ctypes.CDLL(None).strverscmp)
    files: list[str] = []
    for given in [paths] if isinstance(paths, (str, os.PathLike)) else paths:
        path = os.fspath(given)
        matches = [path] if os.path.exists(path) else glob.glob(path)
        matches = [match for match in matches if not os.path.isdir(match)]
        if not matches:
            raise FileNotFoundError(f"read_logs: no file matches {path!r}; give a path or a glob, "
                                    "not a folder or a URL, that every machine can read")
        files += sorted(matches, key=lambda match: by_name(os.fsencode(match)))
    if not files:
        raise ValueError("read_logs: give at least one path")
    for file in files:
        if not os.path.isfile(file):
            raise ValueError(f"read_logs: {file!r} is a pipe or a device, and a task may have to "
                             "read its file again; save it first")
    return [os.path.join(os.getcwd(), file) for file in files]


def describe(files: str | list[str], members: dict[str, Any]) -> str:
    return json.dumps({**members, "file": files})


def order_files(files: list[str], members: dict[str, Any]) -> list[str]:
    """The files in the order in which one machine reads them, without those that are copies."""
    with connect() as db:
        rows = db.execute("SELECT path FROM trace_files(?) WHERE copy_of IS NULL ORDER BY n",
                          [describe(files, members)])
        return [path for path, in rows]


def read_file(path: str, place: int, members: dict[str, Any],
              schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Streams one file. Arrow takes the tuples from sqlite3, so no Python runs for a row."""
    # A key need not be UTF-8, and Arrow will not round a large integer to a double.
    casts = {"n": "n + :base", "key": "CAST(key AS BLOB)", "time": "time + 0.0",
             "ttl": "ttl + 0.0", "cost": "cost + 0.0"}
    columns = ", ".join(casts.get(name, name) for name in schema.names)
    row_type = pa.struct(schema)
    with connect() as db:
        cursor = db.execute(f"SELECT {columns} FROM trace_rows(:source)",
                            {"source": describe(path, members), "base": place << ROW_BITS})
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield pa.RecordBatch.from_struct_array(pa.array(rows, row_type))
