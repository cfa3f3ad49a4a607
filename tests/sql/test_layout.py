"""Includes point one way, and only the SQL layer knows SQLite."""

import graphlib
import re
import unittest

from harness.shell import ROOT, main

COMMON = ["base", "os", "text"]
MAY_INCLUDE = {"base": ["os"], "os": ["base"], "text": ["base"],
               "bloom": COMMON, "hll": COMMON, "chart": COMMON,
               "trace": ["hll", *COMMON],
               "source": ["trace", *COMMON],
               "cache": ["trace", "bloom", *COMMON],
               "live": ["cache", *COMMON],
               "servers": ["cache", "trace", *COMMON],
               "advice": ["servers", "cache", "source", "trace", "bloom", "hll", "chart", *COMMON],
               "web": ["command", "advice", *COMMON],
               "command": ["advice", "servers", "cache", "source", "trace", *COMMON]}


class Layout(unittest.TestCase):
    def test_the_core_includes_only_what_lies_below(self):
        folders = {path.name for path in (ROOT / "ext").iterdir() if path.is_dir()}
        self.assertEqual(folders, {"api", *MAY_INCLUDE})
        for folder, below in MAY_INCLUDE.items():
            for file in (ROOT / "ext" / folder).rglob("*.[ch]"):
                text = file.read_text()
                self.assertNotIn("<sqlite3", text, file)
                included = set(re.findall(r'#include "(\w+)', text))
                self.assertLessEqual(included, {folder, *below}, file)

    def test_only_os_makes_system_calls(self):
        """The capture command has sockets too, which must not be linked into the extension."""
        calls = re.compile(r"#include <(sys/|unistd|fcntl|glob|dirent|poll|signal|sched|endian)"
                           r"|pthread|clock_gettime")
        for file in (ROOT / "ext").rglob("*.[ch]"):
            path = str(file.relative_to(ROOT / "ext"))
            if not path.startswith(("os/", "command/")):
                self.assertIsNone(calls.search(file.read_text()), path)

    def test_no_module_includes_itself_by_way_of_others(self):
        """A module is a header with its source file."""
        modules = graphlib.TopologicalSorter()
        for file in (ROOT / "ext").rglob("*.[ch]"):
            module = str(file.relative_to(ROOT / "ext").with_suffix(""))
            included = set(re.findall(r'#include "(.*)\.h"', file.read_text()))
            modules.add(module, *included - {module})
        order = list(modules.static_order())  # raises CycleError, with the cycle
        self.assertLess(order.index("base/job"), order.index("lrubloom"))


if __name__ == "__main__":
    main()
