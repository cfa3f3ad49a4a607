"""A real Spark on this machine, for the tests and the benchmark: two executors, of a core each."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import psutil
from pyspark import SparkContext
from pyspark.sql import SparkSession

SETTINGS = {"spark.master": "local-cluster[2,1,1024]", "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF",
            "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}

# In short jobs the optimising compiler costs more than it saves.
QUICK_START = {f"spark.{role}.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
               for role in ("driver", "executor")}


def processes() -> list[psutil.Process]:
    """Those that this one started: the driver's JVM, the executors and their Python workers."""
    return list(psutil.Process().children(recursive=True))


@contextmanager
def cluster(settings: Mapping[str, str]) -> Iterator[SparkSession]:
    """Leaves no process behind."""
    spark = SparkSession.builder.config(map={**SETTINGS, **settings}).getOrCreate()
    try:
        yield spark
    finally:
        started = processes()
        spark.stop()
        gateway: Any = SparkContext._gateway
        gateway.shutdown()
        gateway.proc.stdin.close()  # which ends the driver's JVM
        for process in psutil.wait_procs(started, timeout=10)[1]:
            process.kill()
