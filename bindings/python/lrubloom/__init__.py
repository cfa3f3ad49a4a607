"""The lrubloom extension for SQLite: cache sizing from access logs, Bloom filters, HyperLogLog.

    db = sqlite3.connect(":memory:")
    lrubloom.load(db)
    db.execute("SELECT hit_rate FROM lru_replay('file:access.log', '1GB')")
"""

import os
import sqlite3
import sys
from pathlib import Path

__all__ = ["library_path", "load"]

_PACKAGE = Path(__file__).resolve().parent


def library_path() -> str:
    """The extension's absolute path: the wheel's own copy, or in a checkout the one last built."""
    library = _PACKAGE / "lib/lrubloom.so"
    if not library.is_file():
        build = os.environ.get("LRUBLOOM_BUILD") or _PACKAGE.parent.parent.parent / "build"
        library = Path(build).absolute() / "lrubloom.so"
    if not library.is_file():
        raise FileNotFoundError(f"lrubloom: no {library}; in a checkout, run scripts/build")
    return str(library)


def load(connection: sqlite3.Connection, *, locked: bool = False) -> None:
    """Adds lrubloom's functions to the connection, and leaves the loading of extensions disabled.

    With `locked`, the connection's SQL can neither reach a file through lrubloom nor change its
    settings.
    """
    if not hasattr(connection, "enable_load_extension"):
        raise sqlite3.NotSupportedError(
            f"lrubloom: {sys.executable} was built without support for SQLite extensions; use"
            " your distribution's or conda-forge's Python, or rebuild this one with"
            " PYTHON_CONFIGURE_OPTS=--enable-loadable-sqlite-extensions")
    connection.enable_load_extension(True)
    try:
        connection.load_extension(library_path())
    finally:
        connection.enable_load_extension(False)
    if locked:
        connection.execute("SELECT lrubloom_config('locked', 1)").fetchall()
