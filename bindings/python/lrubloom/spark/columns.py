"""Spark expressions that read a DataFrame's columns as the extension would read a table's."""

import math

from pyspark.sql import Column, DataFrame, functions as F, types as T

from .rows import SIZED_OPS, Op

OP_WORDS = {
    Op.GET: ["get", "gets", "read", "head", "", "-"],
    Op.PASS: ["pass"],
    Op.SET: ["set", "add", "replace", "cas", "append", "prepend", "incr", "decr", "write", "put"],
    Op.DELETE: ["delete", "del", "unlink", "purge"],
    Op.FILL: ["fill"],
}

FIRST_ROWS = 100  # that are looked at to tell what a column is

# A time is a date since 1970 if it falls between 1990 and 2100 in one of these units: s, ms, us,
# ns and Windows's FILETIME. Each has its ticks in a second, and its seconds before 1970.
TIME_UNITS = [(1, 0), (10**3, 0), (10**6, 0), (10**9, 0), (10**7, 11644473600)]
DATED_SECONDS = 631152000, 4102444800


def requests_of(frame: DataFrame, with_sizes: bool) -> DataFrame:
    """The rows that are requests, with a binary key and otherwise as rows.py describes them.

    A value that makes no sense fails the job.
    """
    names = {name.lower() for name in frame.columns} if len(frame.columns) > 1 else set()
    if with_sizes and "size" not in names:
        raise ValueError("replay: a capacity in bytes or a max_object needs a column called size "
                         f"beside the key, and there are only {', '.join(frame.columns)}")
    readers = {"op": op_code, "time": seconds, "ttl": amount, "cost": amount, "count": repeats,
               "n": position}
    if with_sizes:
        readers["size"] = whole
    first_rows = FirstRows(frame, names)
    names -= {name for name in ("time", "ttl", "cost", "count") if first_rows.is_another(name)}
    if first_rows.has_dated_times():
        readers["time"] = seconds_since_1970
    key = key_bytes(frame)
    columns = {"key": key, "op": F.lit(Op.GET.value).cast("byte"),
               "n": F.monotonically_increasing_id()}
    columns.update((name, read(frame, name)) for name, read in readers.items() if name in names)
    rows = frame.where(key.isNotNull()).select(*(columns[name].alias(name) for name in columns))
    if "count" in names:
        rows = rows.where(rows["count"] > 0)
    if with_sizes:
        size, op = rows["size"], rows["op"]
        rows = rows.withColumn("size", F.when(op == Op.GET.value, F.when(size > 0, size))
                               .when(op.isin(SIZED_OPS), size)
                               .otherwise(F.coalesce(size, F.lit(0))))
    return rows


class FirstRows:
    """Tells what a DataFrame's columns hold. Only a column whose first values are all unfit takes
    a pass over the rest."""

    def __init__(self, frame: DataFrame, names: set[str]) -> None:
        self.frame = frame
        tests = {name: may_be_of_its_kind(frame, name)
                 for name in names & {"time", "ttl", "cost", "count"}}
        if "time" in names and has_numbers(frame, "time"):
            tests["dated"] = dated_seconds(frame).isNotNull()
        rows = frame.select(*(test.alias(name) for name, test in tests.items()))
        self.rows = [row.asDict() for row in rows.take(FIRST_ROWS)] if tests else []

    def is_another(self, name: str) -> bool:
        """Whether the column has values, but none of the kind that its name stands for."""
        found = {row.get(name) for row in self.rows} - {None}
        return (found == {False}
                and not self.frame.where(may_be_of_its_kind(self.frame, name)).take(1))

    def has_dated_times(self) -> bool:
        dated = [row.get("dated", False) for row in self.rows if row.get("time")]
        return 2 * dated.count(True) > len(dated)


def has_numbers(frame: DataFrame, name: str) -> bool:
    return isinstance(type_of(frame, frame[name]), (T.NumericType, T.StringType, T.NullType))


def may_be_of_its_kind(frame: DataFrame, name: str) -> Column:
    """NULL where a row has no value. Text such as '10m' or a date counts, so that it is refused
    later and not left out in silence. So does any type that could be cast."""
    if not has_numbers(frame, name):
        return F.lit(True)
    real = number(frame, name, "double")
    is_fit = (real >= 0) & (real == number(frame, name, "long")) if name == "count" else real >= 0
    return F.when(~is_lacking(frame, name),
                  F.coalesce(is_fit, frame[name].cast("string").rlike(r"^\W*\d")))


def key_bytes(frame: DataFrame, key: str | Column | None = None) -> Column:
    """A key as the bytes that it is to every function. By default, `key` or the only column."""
    if key is None:
        if len(frame.columns) != 1 and "key" not in map(str.lower, frame.columns):
            raise ValueError("lrubloom: there is no column called key, only "
                             f"{', '.join(frame.columns)}; rename one")
        key = f"`{frame.columns[0].replace('`', '``')}`" if len(frame.columns) == 1 else "key"
    column = frame[key] if isinstance(key, str) else key
    kind = type_of(frame, column)
    if isinstance(kind, T.BinaryType):
        return column
    if (isinstance(kind, (T.StringType, T.IntegralType, T.NullType))
            or isinstance(kind, T.DecimalType) and kind.scale == 0):
        return column.cast("string").cast("binary")
    if isinstance(kind, T.FractionalType):
        return F.udf(real_key, "string", useArrow=False)(column.cast("double")).cast("binary")
    raise TypeError(f"lrubloom: a key must be a string, binary or a number, not "
                    f"{kind.simpleString()}; cast it")


def real_key(real: float | None) -> str | None:
    """Spark would write 42.0 and 1.0E-5 for the keys 42 and 1e-05. To SQLite a NaN is NULL."""
    if real is None or math.isnan(real):
        return None
    if real.is_integer() and -2**63 <= real < 2**63:
        return str(int(real))
    return repr(real).replace("inf", "Inf")


def op_code(frame: DataFrame, name: str) -> Column:
    word = F.lower(F.trim(F.coalesce(frame[name].cast("string"), F.lit(""))))
    code = refusal(frame, name, "get, pass, set, delete or fill")
    for op, words in reversed(OP_WORDS.items()):
        code = F.when(word.isin(words), op.value).otherwise(code)
    return F.when(frame[name].cast("string") == "get", Op.GET.value).otherwise(code).cast("byte")


def position(frame: DataFrame, name: str) -> Column:
    return F.coalesce(whole(frame, name), refusal(frame, name, "its place in the order of reading"))


def repeats(frame: DataFrame, name: str) -> Column:
    return F.coalesce(whole(frame, name), F.lit(1))


def seconds(frame: DataFrame, name: str) -> Column:
    """A timestamp without a zone is in UTC."""
    kind = type_of(frame, frame[name])
    if isinstance(kind, T.TimestampType):
        real = frame[name].cast("double")
    elif isinstance(kind, T.TimestampNTZType):
        epoch = F.lit("1970-01-01").cast(kind)
        real = F.timestamp_diff("microsecond", epoch, frame[name]) / 1e6
    else:
        real = number(frame, name, "double")
    return checked(frame, name, real, real.between(0, 1e308), "seconds from 0 up, or a timestamp")


def dated_seconds(frame: DataFrame) -> Column:
    """NULL where the time is no date since 1970 in any unit."""
    reals = [number(frame, "time", "double") / ticks - epoch for ticks, epoch in TIME_UNITS]
    first, last = DATED_SECONDS
    return F.coalesce(*(F.when((real >= first) & (real < last), real) for real in reals))


def seconds_since_1970(frame: DataFrame, name: str) -> Column:
    return F.coalesce(dated_seconds(frame), seconds(frame, name))


def amount(frame: DataFrame, name: str) -> Column:
    real = number(frame, name, "double")
    return checked(frame, name, real, real.between(0, 1e308), "a number from 0 up")


def whole(frame: DataFrame, name: str) -> Column:
    integer = number(frame, name, "long")
    is_valid = (integer >= 0) & (integer == number(frame, name, "double"))
    return checked(frame, name, integer, is_valid, "a whole number from 0 up")


def number(frame: DataFrame, name: str, as_type: str) -> Column:
    """NULL where the value is no number."""
    if not has_numbers(frame, name):
        kind = type_of(frame, frame[name]).simpleString()
        raise TypeError(f"replay: the column {name} must hold numbers, not {kind}; cast it")
    return frame[name].try_cast(as_type)


def is_lacking(frame: DataFrame, name: str) -> Column:
    return frame[name].isNull() | F.trim(frame[name].cast("string")).isin("", "-", "NaN")


def checked(frame: DataFrame, name: str, value: Column, is_valid: Column, wanted: str) -> Column:
    return (F.when(is_valid, value).when(is_lacking(frame, name), None)
            .otherwise(refusal(frame, name, wanted)))


def refusal(frame: DataFrame, name: str, wanted: str) -> Column:
    shown = F.coalesce(F.substring(frame[name].cast("string"), 1, 60), F.lit("NULL"))
    message = F.format_string(f"replay: a row has the {name} '%s'; it must be {wanted}", shown)
    return F.raise_error(message)


def type_of(frame: DataFrame, column: Column) -> T.DataType:
    return frame.select(column).schema[0].dataType
