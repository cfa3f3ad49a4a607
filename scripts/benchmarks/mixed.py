"""A packed trace with sizes, times, sets, deletes and TTLs, for the caches and the servers.

It has the keys of the benchmark's trace, at 1,000 rows a second. An object is 100 to 1,099 bytes,
so CAPACITY holds about a tenth of the million. Of the rows 4% are sets and 2% deletes, and half
the keys have a TTL of 300 seconds.
"""

import json

from bench import ACCESSES, KEYS, Bench, literal

CAPACITY = "60MB"
SIZE = "100 + key * 7919 % 1000"
ROWS = f"""SELECT 'key:' || key AS key, {SIZE} AS size, n / 1000 AS time,
                  CASE n % 50 WHEN 0 THEN 'set' WHEN 25 THEN 'set' WHEN 12 THEN 'delete'
                              ELSE 'get' END AS op,
                  key % 2 * 300 AS ttl
           FROM trace_zipf({ACCESSES}, {KEYS})"""


def mixed_source(bench: Bench) -> str:
    """Stores the trace in the benchmark's database, once, and returns it as an SQL expression."""
    description = literal(json.dumps({"from": ROWS}))
    bench.sql(f"CREATE TABLE IF NOT EXISTS mixed AS SELECT trace_load({description}) AS trace;")
    return "(SELECT trace FROM mixed)"
