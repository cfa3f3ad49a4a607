"""cmake --install into a temporary prefix, and scripts/require. scripts/test-packages has the slow
and system tests."""

import os
import re
import shutil
import subprocess
import sys
import unittest

from harness.installed import EXAMPLES, InstallTest
from harness.shell import BUILD, ROOT, SANITIZED, main

IS_INSTRUMENTED = SANITIZED or "LRUBLOOM_COVERAGE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
needs_a_plain_build = unittest.skipIf(IS_INSTRUMENTED, "the library needs a runtime of its own")


class Install(InstallTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "prefix"
        self.messages = self.install()
        self.libraries = self.prefix / "lib"

    def install(self):
        return self.execute("cmake", "--install", BUILD, "--prefix", self.prefix)

    def test_the_commands_work_after_the_prefix_has_moved(self):
        prefix = self.prefix.rename(self.folder / """it's a "$prefix" \\é""")
        self.assertCommandsWork(prefix / "bin")
        self.assertIn("Usage: lrubloom-advise",
                      self.execute(prefix / "share/lrubloom/scripts/advise", "--help"))

    def test_it_replaces_the_link_of_an_earlier_release(self):
        command = self.prefix / "bin/lrubloom-advise"
        command.unlink()
        command.symlink_to("../share/lrubloom/scripts/advise")
        self.install()
        self.assertEqual(command.read_bytes()[:4], b"\x7fELF")
        self.assertEqual((self.prefix / "share/lrubloom/scripts/advise").read_bytes()[:2], b"#!")

    def test_no_script_names_the_checkout(self):
        for file in self.prefix.glob("share/**/*"):
            if file.is_file():
                self.assertNotIn(bytes(ROOT / "sql"), file.read_bytes(), file)
                self.assertNotIn(bytes(BUILD), file.read_bytes(), file)

    def test_a_bare_load_works_as_the_install_says(self):
        self.assertIn(f"add {self.libraries} to LD_LIBRARY_PATH", self.messages)
        self.assertBareLoadWorks(LD_LIBRARY_PATH=str(self.libraries))

    @needs_a_plain_build
    def test_the_c_example(self):
        self.assertLinksIntoAProgram(self.prefix)

    @needs_a_plain_build
    def test_an_older_host_gets_a_sentence(self):
        self.execute("cc", ROOT / "tests/install/old_host.c", "-o", "host", "-lsqlite3", "-ldl")
        self.assertEqual(self.execute("./host", self.libraries / "lrubloom.so"),
                         "1 lrubloom needs SQLite 3.40.1 or later, but this program has 3.31.1\n")


class Checkout(InstallTest):
    @needs_a_plain_build
    def test_the_python_module_finds_the_build(self):
        self.assertExampleWorks("/usr/bin/python3", "-B", EXAMPLES / "hit_rate.py",
                                PYTHONPATH=str(ROOT / "bindings/python"), LRUBLOOM_BUILD=str(BUILD))

    def test_every_dependency_has_a_notice(self):
        noticed = self.execute(sys.executable, "-B", "-c",
                               "import notices; print(*(x.header for x in notices.LIBRARIES))",
                               PYTHONPATH=str(ROOT / "scripts/install"))
        declared = re.findall(r"^add_dependency\(\w+ ([^ )]+)",
                              (ROOT / "CMakeLists.txt").read_text(), re.M)
        self.assertEqual({header.split("/")[0] for header in noticed.split()},
                         {header.split("/")[0] for header in declared})


class Require(InstallTest):
    def require(self, *packages, sudo_status=0):
        """Runs it as a user other than root, on a mock system where only make is installed."""
        mocks = {"dpkg-query": '[ "$3" = make ] && echo installed', "apt-get": "exit 9",
                 "sudo": f'echo "sudo $*" >&2; exit {sudo_status}'}
        for name, body in mocks.items():
            (self.folder / name).write_text(f"#!/bin/sh\n{body}\n")
            (self.folder / name).chmod(0o755)
        self.folder.chmod(0o755)
        run = subprocess.run([shutil.copy(ROOT / "scripts/require", self.folder), *packages],
                             env={"PATH": f"{self.folder}:/usr/bin:/bin"}, cwd=self.folder,
                             user=os.geteuid() or 65534, start_new_session=True, text=True,
                             capture_output=True)
        return run.returncode, run.stderr.splitlines()

    def test_it_says_what_it_will_do_before_it_calls_sudo(self):
        status, [notice, update, install] = self.require("gcc", "make", "cmake")
        self.assertEqual(status, 0)
        self.assertRegex(notice, "^lrubloom: about to run sudo apt-get, .* install gcc cmake$")
        self.assertRegex(update, "^sudo .* update$")
        self.assertRegex(install, "^sudo .* install .* gcc cmake$")

    def test_it_is_silent_when_nothing_is_missing(self):
        self.assertEqual(self.require("make"), (0, []))

    def test_it_gives_the_command_when_sudo_refuses(self):
        status, lines = self.require("gcc", sudo_status=1)
        self.assertEqual(status, 1)
        self.assertIn("as root, run: apt-get install gcc", lines[-1])


if __name__ == "__main__":
    main()
