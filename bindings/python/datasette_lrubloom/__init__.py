"""A Datasette plugin that loads lrubloom into every connection, locked against reading files.

The plugin's configuration, such as {"threads": 1, "memory": 100000000}, goes to lrubloom_config
before the lock. A database's own configuration overrides it, setting by setting.
"""

import sqlite3
from typing import Any

import lrubloom
from datasette import hookimpl  # type: ignore[import]


@hookimpl  # type: ignore[misc]
def prepare_connection(conn: sqlite3.Connection, database: str, datasette: Any) -> None:
    # Datasette 1.0 does not fall back to the top level once a database has any configuration.
    settings = {**(datasette.plugin_config("datasette-lrubloom") or {}),
                **(datasette.plugin_config("datasette-lrubloom", database=database) or {})}
    lrubloom.load(conn)
    for setting in *settings.items(), ("locked", 1):
        conn.execute("SELECT lrubloom_config(?, ?)", setting).fetchall()
