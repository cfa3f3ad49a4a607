"""lrubloom on Apache Spark, for logs too large for one machine. Each task runs the extension on
its own partition, so the package must be installed on the driver and on every executor.

    requests = read_logs(spark, "/mnt/logs/access.log*")
    for result in replay(requests, ["100GB", "1TB"], ["lru", "s3fifo"], shards=256):
        print(result.policy, result.requested, result.hit_rate)
"""

from .logs import read_logs
from .replays import replay
from .results import Result, ShardingWarning
from .sketches import bloom_build, bloom_contains, hll_build

__all__ = ["Result", "ShardingWarning", "bloom_build", "bloom_contains", "hll_build", "read_logs",
           "replay"]
