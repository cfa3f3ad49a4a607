"""The connection that a task, or the driver, runs its SQL on."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .. import load


@contextmanager
def connect(memory: int | None = None) -> Iterator[sqlite3.Connection]:
    """An empty database with the extension, on one thread, since Spark gives a task one core."""
    with closing(sqlite3.connect(":memory:")) as db:
        load(db)
        db.execute("SELECT lrubloom_config('threads', 1)")
        if memory is not None:
            db.execute("SELECT lrubloom_config('memory', ?)", [memory])
        yield db
