"""What is allocated outside our own allocator still counts against the memory budget."""

import importlib
import sys
import types
from pathlib import Path
from unittest import mock

from harness.shell import ROOT, SANITIZED, SqlError, SqlTest, main

FILLERS = "{}", "[]", "0", '""', '{"":{}}', '[[[0]]]', '"' + "x" * 999 + '"'


def description(filler, size):
    return '{"file": [' + ",".join([filler] * (size // (len(filler) + 1))) + "]}"


def peak_memory(shell):
    status = Path(f"/proc/{shell.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


class Documents(SqlTest):
    def test_every_argument_that_takes_json(self):
        (self.folder / "big.json").write_text(description("{}", 8_000_000))
        self.db.text("SELECT lrubloom_config('memory', '10MB'); CREATE TABLE t AS SELECT 1 AS key")
        for call in ("* FROM trace_stats({})", "lru_advise('t', {})",
                     "* FROM lru_replay('t', 1, {})", "lru_advice_render({}, 'text')"):
            self.assertFails("SELECT " + call.format("CAST(readfile('big.json') AS TEXT)"),
                             "memory budget of 10000000 bytes")

    def test_the_largest_document_that_is_parsed_fits_the_budget(self):
        if SANITIZED:
            self.skipTest("a sanitizer's allocator uses more")
        for filler in FILLERS:
            self.db.text("SELECT lrubloom_config('memory', '10MB')")
            size = 2_000_000
            while "memory budget" in self.error_of(description(filler, size)):
                size = size * 9 // 10
            # A call that is refused shows what SQLite needs for its own copies of the text.
            self.db, peaks = self.open(), []
            for budget in "64KiB", "10MB":
                self.db.text("SELECT lrubloom_config('memory', {})", budget)
                self.error_of(description(filler, size))
                peaks.append(peak_memory(self.db))
            self.assertLess(peaks[1] - peaks[0], 10_000_000, filler[:9])

    def error_of(self, text):
        (self.folder / "big.json").write_text(text)
        with self.assertRaises(SqlError) as caught:
            self.db.text("SELECT * FROM trace_stats(CAST(readfile('big.json') AS TEXT))")
        return str(caught.exception)


class Datasette(SqlTest):
    def test_a_database_does_not_hide_the_top_level_configuration(self):
        """Datasette 1.0 gives a database's own plugin configuration or None, once that database has
        any setting. tests/install runs the plugin in a real Datasette."""
        hosts = {"datasette": types.SimpleNamespace(hookimpl=lambda hook: hook),
                 "lrubloom": mock.Mock()}
        with mock.patch.dict(sys.modules, hosts), \
                mock.patch.object(sys, "path", [str(ROOT / "bindings/python"), *sys.path]):
            plugin = importlib.import_module("datasette_lrubloom")
        for own, threads in (None, 2), ({"threads": 1}, 1):
            self.db = self.open()
            levels = {None: {"memory": 200_000_000, "threads": 2}, "site": own}
            connection = mock.Mock()
            plugin.prepare_connection(connection, "site", types.SimpleNamespace(
                plugin_config=lambda name, database=None: levels[database]))
            for (sql, values), _ in connection.execute.call_args_list:
                self.db.text(sql.replace("?", "{}"), *values)
            self.assertEqual([self.db.value("SELECT lrubloom_config({})", name)
                              for name in ("memory", "threads", "locked")],
                             [200_000_000, threads, 1])


if __name__ == "__main__":
    main()
