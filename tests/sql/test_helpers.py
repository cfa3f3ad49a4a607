"""round_half_even, lrubloom_config, lrubloom_version, and loading."""

import math
import os
import random
import re
import resource
import struct
import subprocess
import unittest

from harness.shell import BUILD, ROOT, SANITIZED, SHELL, SqlTest, literal, main


class Rounding(SqlTest):
    def assertRoundsAsPython(self, cases):
        self.db.table("cases", cases, "x, digits")
        bits = self.db.column("SELECT ieee754_to_blob(round_half_even(x, digits)) FROM cases")
        for (x, digits), blob in zip(cases, bits, strict=True):
            self.assertEqual(struct.unpack(">d", blob)[0], round(x, digits), (x, digits))

    def test_every_hit_rate_of_the_lab(self):
        self.assertRoundsAsPython([(hits / 20000, 4) for hits in range(20001)])

    def test_ties_and_extremes(self):
        values = [0.5, 1.5, 2.5, -2.5, 2.675, 0.03125, 0.00005, 25.0, 35.0, 50.0, 999.9996,
                  5e-324, 1e300, 0.0, math.inf]
        digits = [-400, -2, -1, 0, 1, 2, 3, 4, 17, 323, 324, 10**6]
        self.assertRoundsAsPython([(x, d) for x in values for d in digits])

    def test_random_values(self):
        rng = random.Random(1)
        self.assertRoundsAsPython([(rng.uniform(-1, 1) * 10 ** rng.randint(-9, 18),
                                    rng.randint(-6, 20)) for _ in range(3000)])

    def test_arguments(self):
        self.assertEqual(self.db.row("""SELECT round_half_even(NULL, 1), round_half_even(1, NULL),
                                        round_half_even(' 0.25 ', '1'), round_half_even(2.5)"""),
                         (None, None, 0.2, 2))
        self.assertFails("SELECT round_half_even('x', 1)",
                         "round_half_even: x must be a number, not 'x'")
        self.assertFails("SELECT round_half_even(1, 0.5)", "digits must be a whole number, not 0.5")


class Settings(SqlTest):
    def test_defaults(self):
        """A cgroup may allow less than the machine has."""
        threads, memory, *rest = self.db.row(
            "SELECT lrubloom_config('threads'), lrubloom_config('memory'), "
            "lrubloom_config('progress'), lrubloom_config('locked')")
        self.assertIn(threads, range(1, len(os.sched_getaffinity(0)) + 1))
        physical = os.sysconf("SC_PHYS_PAGES") * resource.getpagesize()
        self.assertIn(2 * memory, range(10**8, physical + 1))
        self.assertEqual(rest, [0, 0])

    @unittest.skipIf(SANITIZED, "a sanitizer needs all the address space")
    def test_defaults_follow_the_limits_of_the_process(self):
        core = str(min(os.sched_getaffinity(0)))
        for limit in "--as", "--data":
            printed = subprocess.check_output(
                ["prlimit", f"{limit}=200000000", "taskset", "-c", core, *SHELL, "-list",
                 ":memory:", "SELECT lrubloom_config('threads'), lrubloom_config('memory')"])
            self.assertEqual(printed, b"1|100000000\n")

    def test_a_setting_belongs_to_its_connection_and_survives_a_second_load(self):
        self.assertEqual(self.db.value("SELECT lrubloom_config('Threads', '77')"), 77)
        self.db.text(f".load {literal(BUILD / 'lrubloom')}")
        self.assertEqual(self.db.value("SELECT lrubloom_config('threads')"), 77)
        self.db.text(f".connection 1\n.load {literal(BUILD / 'lrubloom')}")
        self.assertNotEqual(self.db.value("SELECT lrubloom_config('threads')"), 77)

    def test_bad_settings(self):
        self.assertFails("SELECT lrubloom_config('thread')",
                         "unknown setting 'thread'; choose from threads, memory, progress")
        self.assertFails("SELECT lrubloom_config('threads', 0)", "from 1 to 1024, not 0")


class Loading(SqlTest):
    def test_version(self):
        declared = re.search(r"lrubloom VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
        self.assertEqual(self.db.value("SELECT lrubloom_version()"), declared[1])

    def test_only_the_entry_point_is_exported(self):
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "lrubloom.so"])
        self.assertEqual(re.findall(rb" [TDBR] ([a-z]\w+)", symbols), [b"sqlite3_lrubloom_init"])


if __name__ == "__main__":
    main()
