"""A Datasette plugin that loads lrubloom into every connection, locked against reading files.

The plugin's configuration, such as {"threads": 1, "memory": 100000000}, goes to lrubloom_config
before the lock.
"""

import sqlite3
from typing import Any

import lrubloom
from datasette import hookimpl  # type: ignore[import]


@hookimpl  # type: ignore[misc]
def prepare_connection(conn: sqlite3.Connection, database: str, datasette: Any) -> None:
    settings = datasette.plugin_config("datasette-lrubloom", database=database) or {}
    lrubloom.load(conn)
    for setting in *settings.items(), ("locked", 1):
        conn.execute("SELECT lrubloom_config(?, ?)", setting).fetchall()
