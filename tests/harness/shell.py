"""Drives the sqlite3 shell, with the extension loaded, as a user would.

SQLITE3 picks the shell and LRUBLOOM_BUILD the build folder.
"""

import os
import re
import resource
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LRUBLOOM_BUILD", ROOT / "build"))
FIXTURES = ROOT / "tests/fixtures"
SQLITE3 = shutil.which(os.environ.get("SQLITE3", "sqlite3"))
SANITIZED = bool(os.environ.get("LRUBLOOM_PRELOAD"))
THREAD_SANITIZED = "libtsan" in os.environ.get("LRUBLOOM_PRELOAD", "")

if SANITIZED:
    # A wrapper keeps the sanitizer's runtime out of every program but the shell.
    wrapper_folder = tempfile.TemporaryDirectory()
    wrapper = Path(wrapper_folder.name, "sqlite3")
    wrapper.write_text(f"#!/bin/sh\nLD_PRELOAD={shlex.quote(os.environ['LRUBLOOM_PRELOAD'])} "
                       f'exec {shlex.quote(SQLITE3)} "$@"\n')
    wrapper.chmod(0o755)
    SQLITE3 = os.environ["SQLITE3"] = str(wrapper)

SHELL = [SQLITE3, "-batch", "-init", os.devnull, "-cmd", f'.load "{BUILD}/lrubloom"']
END = b"-- end of answer --\n"
VALUE = re.compile(r"""(?: '(?P<text>[^']*(?:''[^']*)*)'
                         | unistr\('(?P<escaped>[^']*(?:''[^']*)*)'\)
                         | [xX]'(?P<blob>\w*)'
                         | (?P<bare>[^,\n]+) ) (?P<end>[,\n])""", re.X)


class SqlError(Exception):
    pass


def literal(value):
    """A Python value as SQL."""
    if value is None:
        return "NULL"
    if isinstance(value, (bytes, bytearray)):
        return f"x'{value.hex()}'"
    if isinstance(value, float):
        # SQLite's own reading of decimals is not always correctly rounded.
        if abs(value) == float("inf"):
            return "9e999" if value > 0 else "-9e999"
        return f"ieee754_from_blob(x'{struct.pack('>d', value).hex()}')"
    if isinstance(value, int):
        return str(int(value))
    quoted = "'" + str(value).replace("'", "''") + "'"
    return re.sub("[\0\r]", lambda match: f"'||char({ord(match[0])})||'", quoted)


def file_size_limit(size, scratch):
    """Options for subprocess.run that act as `ulimit -f`. A coverage build's counts would be cut
    short too, so they go to the scratch folder."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
            "env": {**os.environ, "GCOV_PREFIX": str(scratch), "GCOV_ERROR_FILE": os.devnull}}


def parse_value(match):
    if match["text"] is not None:
        return match["text"].replace("''", "'")
    if match["escaped"] is not None:
        return re.sub(r"\\(\\|u\w{4})", lambda m: chr(int(m[1][1:], 16)) if m[1] != "\\" else "\\",
                      match["escaped"].replace("''", "'"))
    if match["blob"] is not None:
        return bytes.fromhex(match["blob"])
    if match["bare"] == "NULL":
        return None
    return int(match["bare"]) if match["bare"].lstrip("-").isdigit() else float(match["bare"])


class Shell:
    """One connection. Each {} in a script takes an argument, if there are any, as a literal."""

    def __init__(self, database=":memory:", cwd=None):
        self.errors = tempfile.TemporaryFile(buffering=0)
        self.process = subprocess.Popen([*SHELL, "-quote", str(database)], cwd=cwd,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=self.errors)

    def send(self, script):
        self.process.stdin.write(script + b"\n.print " + END)
        self.process.stdin.flush()

    def take_errors(self):
        self.errors.seek(0)
        text = self.errors.read().decode(errors="backslashreplace")
        self.errors.seek(0)
        self.errors.truncate()
        return text

    def text(self, script, *arguments):
        """What the script prints. Raises SqlError if it prints to stderr."""
        if arguments:
            script = script.format(*map(literal, arguments))
        # Another thread writes, or a long script and its answer could each wait for the other.
        sender = threading.Thread(target=self.send,
                                  args=[script.encode(errors="surrogateescape") + b"\n;"])
        sender.start()
        lines = []
        while not (line := self.process.stdout.readline()).endswith(END):
            assert line, f"the shell ended with {self.process.wait()}: {self.take_errors()}"
            lines.append(line)
        sender.join()
        if errors := self.take_errors():
            raise SqlError(errors)
        return b"".join([*lines, line[:-len(END)]]).decode(errors="surrogateescape")

    def rows(self, script, *arguments):
        """The rows of all the script's statements, as tuples."""
        rows, row = [], []
        for match in VALUE.finditer(self.text(script, *arguments)):
            row.append(parse_value(match))
            if match["end"] == "\n":
                rows.append(tuple(row))
                row = []
        return rows

    def column(self, script, *arguments):
        return [value for value, in self.rows(script, *arguments)]

    def row(self, script, *arguments):
        [row] = self.rows(script, *arguments)
        return row

    def value(self, script, *arguments):
        [value] = self.row(script, *arguments)
        return value

    def table(self, name, rows, columns="key"):
        """Makes a table of these rows, each a tuple or a single value."""
        values = [row if isinstance(row, tuple) else (row,) for row in rows]
        listed = ",".join("(" + ",".join(map(literal, row)) + ")" for row in values)
        self.text(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name}({columns});"
                  + (f"INSERT INTO {name} VALUES {listed}" if values else ""))

    def close(self):
        self.process.communicate()
        errors = self.take_errors()
        self.errors.close()
        assert self.process.returncode in (0, 1) and not errors, errors


class SqlTest(unittest.TestCase):
    """Gives each test `self.db`, a new shell, running in `self.folder`, a new folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.db = self.open()

    def open(self, database=":memory:"):
        shell = Shell(database, cwd=self.folder)
        self.addCleanup(shell.close)
        return shell

    def assertFails(self, script, *phrases):
        """The script gives an error that holds every phrase."""
        with self.assertRaises(SqlError, msg=script[:300]) as caught:
            self.db.text(script)
        for phrase in phrases:
            self.assertIn(phrase, str(caught.exception))


def main():
    """Runs a file's tests, and notes for scripts/test what was skipped. Exit status 77 tells CTest
    that all were. A file with no test fails."""
    result = unittest.main(exit=False).result
    if result.skipped and (notes := os.environ.get("LRUBLOOM_SKIPPED")):
        with open(notes, "a") as file:
            file.writelines(f"{Path(sys.argv[0]).stem}: {why}\n" for _, why in result.skipped)
    if not result.wasSuccessful() or result.testsRun + len(result.skipped) == 0:
        sys.exit(1)
    sys.exit(77 if len(result.skipped) >= result.testsRun else 0)
