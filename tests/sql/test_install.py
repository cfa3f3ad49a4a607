"""cmake --install into a temporary prefix. scripts/test-packages has the slow and system tests."""

import unittest

from harness.shell import BUILD, ROOT, SANITIZED, main
from harness.installed import EXAMPLES, InstallTest

IS_INSTRUMENTED = SANITIZED or "LRUBLOOM_COVERAGE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
needs_a_plain_build = unittest.skipIf(IS_INSTRUMENTED, "the library needs a runtime of its own")


class Install(InstallTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "prefix"
        self.messages = self.execute("cmake", "--install", BUILD, "--prefix", self.prefix).stdout
        self.libraries = self.prefix / "lib"

    def test_the_commands_work_after_the_prefix_has_moved(self):
        self.assertCommandsWork(self.prefix.rename(self.folder / """it's a "$prefix" \\é"""))

    def test_no_script_names_the_checkout(self):
        for file in self.prefix.glob("**/*"):
            if file.is_file() and file.parent != self.libraries:
                self.assertNotIn(bytes(ROOT / "sql"), file.read_bytes(), file)
                self.assertNotIn(bytes(BUILD), file.read_bytes(), file)

    def test_a_bare_load_works_as_the_install_says(self):
        self.assertIn(f"add {self.libraries} to LD_LIBRARY_PATH", self.messages)
        self.assertBareLoadWorks(LD_LIBRARY_PATH=str(self.libraries))

    @needs_a_plain_build
    def test_each_library_exports_only_the_entry_point(self):
        for option, library in ("--extern-only", "liblrubloom.a"), ("--dynamic", "lrubloom.so"):
            symbols = self.execute("nm", "--defined-only", "--portability", "--print-file-name",
                                   option, self.libraries / library).stdout
            self.assertEqual([line.split(": ")[1].split()[0] for line in symbols.splitlines()],
                             ["sqlite3_lrubloom_init"])

    @needs_a_plain_build
    def test_the_c_example(self):
        flags = self.execute("pkg-config", "--cflags", "--libs", "lrubloom", "sqlite3",
                             PKG_CONFIG_PATH=str(self.libraries / "pkgconfig")).stdout
        self.execute("cc", EXAMPLES / "hit_rate.c", "-o", "hit_rate", *flags.split())
        self.assertExampleWorks("./hit_rate")

    @needs_a_plain_build
    def test_the_python_example(self):
        self.assertExampleWorks("/usr/bin/python3", EXAMPLES / "hit_rate.py",
                                LD_LIBRARY_PATH=str(self.libraries))

    @needs_a_plain_build
    def test_an_older_host_gets_a_sentence(self):
        self.execute("cc", ROOT / "tests/install/old_host.c", "-o", "host", "-lsqlite3", "-ldl")
        self.assertEqual(self.execute("./host", self.libraries / "lrubloom.so").stdout,
                         "1 lrubloom needs SQLite 3.40.1 or later, but this program has 3.31.1\n")


if __name__ == "__main__":
    main()
