"""Each way to install lrubloom, from a clone that is then gone. Run by scripts/test-packages."""

import base64
import csv
import hashlib
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
import urllib.error
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path

from harness.installed import EXAMPLES, URLS, InstallTest, environment
from harness.shell import FIXTURES, ROOT, main
from models.policies import hits

sys.path.append(str(ROOT / "scripts/install"))
import debian  # noqa: E402

TOOLS = Path(os.environ["LRUBLOOM_TOOLS"], "bin")
NATIVE = platform.machine()
[FOREIGN] = {"x86_64", "aarch64"} - {NATIVE}
PROMISED_GLIBC = 2, 34

WORK_FOLDER = tempfile.TemporaryDirectory()
WORK = Path(WORK_FOLDER.name)
CLONE, HIDDEN, PACKAGES = WORK / "clone", WORK / "hidden", WORK / "packages"

SYSTEM_PREFIXES = Path("/usr"), Path("/usr/local")
IS_INSTALLED = any(os.path.lexists(prefix / "lib/lrubloom.so") for prefix in SYSTEM_PREFIXES)
changes_the_system = unittest.skipIf(os.geteuid() != 0 or IS_INSTALLED,
                                     "needs root, and no lrubloom installed")

# For each library a holder of its copyright, and then a phrase of each licence that must be given.
NOTICED = ["Julian R Seward", "Petri Lehtinen", "Lasse Collin", "The OpenSSL Project Authors",
           "Tencent", "Yann Collet", "Mark Adler", "Meta Platforms",
           "TERMS AND CONDITIONS FOR USE, REPRODUCTION", "Permission is hereby granted",
           "Redistributions in binary form must reproduce", "must not be misrepresented"]


def setUpModule():
    unittest.addModuleCleanup(WORK_FOLDER.cleanup)
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), CLONE], check=True)
    run = subprocess.run([CLONE / "scripts/package", PACKAGES], env=environment(), text=True,
                         capture_output=True)
    assert run.returncode == 0 and "warning:" not in run.stderr, run.stderr
    CLONE.rename(HIDDEN)


def package(pattern):
    [path] = PACKAGES.glob(pattern)
    return path


class PackageTest(InstallTest):
    def unpack_archive(self, machine):
        archive = package(f"*-{machine}.tar.gz")
        self.execute("tar", "-xf", archive)
        return self.folder / archive.name.removesuffix(".tar.gz")

    def pip_install(self, *requirements, python="/usr/bin/python3"):
        """Installs into a new virtual environment, and returns that one's bin folder."""
        self.execute(python, "-m", "venv", "--without-pip", "--system-site-packages", "venv")
        self.execute("venv/bin/python", "-m", "pip", "install", "--no-index", "--find-links",
                     PACKAGES, *requirements)
        return self.folder / "venv/bin"

    def assertStandsAlone(self, prefix, commands=None):
        """It needs only the C library, and has the notices. Returns the glibc that it needs."""
        library = prefix / "lib/lrubloom.so"
        self.assertExportsOnlyTheEntryPoint(library)
        commands = commands or prefix / "bin"
        headers = self.execute("objdump", "--private-headers", library,
                               commands / "lrubloom-advise", commands / "lrubloom-capture")
        needed = re.findall(r"(?:NEEDED|RPATH|RUNPATH) +(\S+)", headers)
        self.assertEqual({name for name in needed if not name.startswith("ld-linux")},
                         {"libc.so.6", "libm.so.6"})
        notices = " ".join((prefix / "share/lrubloom/NOTICES.txt").read_text().split())
        self.assertEqual([phrase for phrase in NOTICED if phrase not in notices], [])
        glibc = max((2, int(minor)) for minor in re.findall(r"GLIBC_2\.(\d+)", headers))
        self.assertLessEqual(glibc, PROMISED_GLIBC)
        return glibc


class System(PackageTest):
    def test_the_archive(self):
        prefix = self.unpack_archive(NATIVE)
        self.assertStandsAlone(prefix)
        self.assertCommandsWork(prefix / "bin")
        self.assertBareLoadWorks(LD_LIBRARY_PATH=str(prefix / "lib"))
        self.assertLinksIntoAProgram(prefix)

    def test_the_deb_names_what_it_needs(self):
        needs = self.execute("dpkg-deb", "--field", package("*.deb"), "Depends")
        self.assertCountEqual([need.split()[0] for need in needs.split(",")], ["sqlite3", "libc6"])

    @changes_the_system
    def test_the_deb(self):
        apt = "apt-get", "--yes", "-o", "DPkg::Lock::Timeout=300"
        self.addCleanup(self.execute, *apt, "purge", "lrubloom")
        self.execute(*apt, "install", package("*.deb"))
        self.assertStandsAlone(Path("/usr"))
        self.assertBareLoadWorks("/usr/bin/sqlite3")
        self.assertCommandsWork(Path("/usr/bin"))

    def uninstall(self, manifest, new_folders):
        for file in manifest.read_text().splitlines():
            os.remove(file)
        for folder in new_folders:
            self.execute("find", folder, "-type", "d", "-empty", "-delete")
        self.execute("/sbin/ldconfig")

    @changes_the_system
    def test_cmake_installs_into_usr_local(self):
        prefix, build = Path("/usr/local"), f"build/standalone-{NATIVE}"
        folders = "share/lrubloom", "share/doc/lrubloom", "share/doc", "lib/pkgconfig"
        new_folders = [prefix / name for name in folders if not (prefix / name).exists()]
        HIDDEN.rename(CLONE)
        try:
            self.execute("cmake", "--install", CLONE / build)
        finally:
            CLONE.rename(HIDDEN)
        self.addCleanup(self.uninstall, HIDDEN / build / "install_manifest.txt", new_folders)
        self.assertBareLoadWorks("/usr/bin/sqlite3")
        self.assertCommandsWork(prefix / "bin")


class Python(PackageTest):
    def assertWorks(self, programs):
        self.assertCommandsWork(programs)
        self.assertExampleWorks(programs / "python", EXAMPLES / "hit_rate.py")

    def error_of(self, programs, *statements):
        run = self.attempt(programs / "python", "-c", "\n".join(
            ["import lrubloom, sqlite3", "db = sqlite3.connect(':memory:')", *statements]))
        self.assertEqual(run.returncode, 1)
        return run.stderr.splitlines()[-1]

    def test_the_wheel(self):
        programs = self.pip_install("lrubloom")
        self.assertWorks(programs)
        self.assertIn("connection is locked", self.error_of(
            programs, "lrubloom.load(db, locked=True)",
            "db.execute(\"SELECT * FROM trace_file('whole.log')\")"))
        self.assertIn("not authorized", self.error_of(
            programs, "lrubloom.load(db)",
            "db.execute('SELECT load_extension(?)', [lrubloom.library_path()])"))
        # Such a Python's connections lack both methods for loading.
        self.assertRegex(self.error_of(programs, "lrubloom.load(object())"),
                         "NotSupportedError: .* without support for SQLite extensions; use ")

    def test_pip_builds_from_a_git_url(self):
        self.assertWorks(self.pip_install(f"git+{HIDDEN.as_uri()}"))

    def test_each_wheel_is_whole_and_tagged_with_the_glibc_that_it_needs(self):
        modules = HIDDEN / "bindings/python"
        for machine in NATIVE, FOREIGN:
            wheel, folder = package(f"*_{machine}.whl"), self.folder / machine
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder)
                members = archive.namelist()
            [commands], [record] = folder.glob("*.data/scripts"), folder.glob("*/RECORD")
            major, minor = self.assertStandsAlone(folder / "lrubloom", commands)
            self.assertTrue(wheel.name.endswith(f"-manylinux_{major}_{minor}_{machine}.whl"))
            for module in modules.glob("lrubloom/**/*.py"):
                self.assertIn(str(module.relative_to(modules)), members)
            hashes = {row[0]: row[1] for row in csv.reader(record.read_text().splitlines())}
            self.assertCountEqual(hashes, members)
            for path in set(members) - {str(record.relative_to(folder))}:
                digest = hashlib.sha256((folder / path).read_bytes()).digest()
                self.assertEqual(hashes[path] + "=",
                                 "sha256=" + base64.urlsafe_b64encode(digest).decode())


class Datasette(PackageTest):
    def start(self):
        """Serves a table of URLS on a free port."""
        programs = self.pip_install("datasette-lrubloom", python=TOOLS / "python")
        (self.folder / "urls.txt").write_text("\n".join(URLS))
        self.execute("sqlite3", "site.db", "CREATE TABLE requests(key)",
                     ".import urls.txt requests")
        (self.folder / "metadata.json").write_text(
            json.dumps({"plugins": {"datasette-lrubloom": {"memory": 300_000_000, "threads": 5}},
                        "databases": {"site": {"plugins": {
                            "datasette-lrubloom": {"threads": 1}}}}}))
        server = subprocess.Popen(
            [programs / "python", "-m", "datasette", "site.db", "--metadata", "metadata.json",
             "--host", "127.0.0.1", "--port", "0", "--setting", "sql_time_limit_ms", "20000"],
            cwd=self.folder, env=environment(), text=True, stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE)
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        log = ""
        while not (address := re.search(r"http://127\.0\.0\.1:\d+", log)):
            log += (line := server.stderr.readline())
            self.assertTrue(line, log)
        self.address = address[0]

    def visit(self, sql, **parameters):
        """The one value that a visitor's query gives, or its error."""
        url = f"{self.address}/site.json?{urllib.parse.urlencode({'sql': sql, **parameters})}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
                [[value]] = json.load(page)["rows"]
                return value
        except urllib.error.HTTPError as page:
            return json.load(page)["error"]

    def test_a_visitor_can_use_it_but_reach_no_file_and_no_setting(self):
        self.start()
        self.assertEqual(self.visit("SELECT hits FROM lru_replay('requests', 50)"), hits(URLS, 50))
        self.assertAdviceIsRight(self.visit(
            "SELECT lru_advise('requests', json_object('target', 0.5))"))
        self.assertEqual(self.visit("SELECT lrubloom_config('memory')"), 300_000_000)
        self.assertEqual(self.visit("SELECT lrubloom_config('threads')"), 1)
        for query in ("key FROM trace_file('urls.txt')", "lru_advise('file:' || 'whole.log')",
                      "lrubloom_config('memory', 1e9)", "lrubloom_config('locked', 0)"):
            self.assertIn("connection is locked", self.visit(f"SELECT {query}"))
        self.assertIn("not authorized", self.visit("SELECT load_extension('lrubloom')"))
        minutes_of_work = (
            "SELECT sum(hits) FROM lru_replay('SELECT key FROM trace_zipf(200000, 50000)',"
            " (SELECT json_group_array(n) FROM trace_zipf(5000, 1)), 'all')")
        self.assertIn("took too long", self.visit(minutes_of_work, _timelimit=500))


class Node(PackageTest):
    def test_the_npm_package(self):
        path = f"{TOOLS}:{os.environ['PATH']}"
        (self.folder / "package.json").write_text("{}")
        self.execute("npm", "install", "--no-audit", "--no-fund", "--prefer-offline",
                     "--ignore-scripts", package("lrubloom-*.tgz"), "better-sqlite3@13",
                     "typescript@5", "@types/better-sqlite3@7", "@types/node@22", PATH=path)
        modules = self.folder / "node_modules"
        for machine in NATIVE, FOREIGN:
            self.assertStandsAlone(modules / "lrubloom" / machine)
        self.assertCommandsWork(modules / ".bin")
        self.assertExampleWorks("node", shutil.copy(EXAMPLES / "hit_rate.js", self.folder),
                                PATH=path)

        self.execute(modules / ".bin/tsc", "--strict", "--skipLibCheck", "--module", "node16",
                     shutil.copy(ROOT / "tests/install/hosts.mts", self.folder), PATH=path)
        for host in "better-sqlite3", "node:sqlite":
            found = json.loads(self.execute("node", "hosts.mjs", host, PATH=path))
            self.assertEqual(found["library"], f"{modules}/lrubloom/{NATIVE}/lib/lrubloom.so")
            self.assertAdviceIsRight(found["advice"])
            self.assertIn("connection is locked", found["locked"])

        shutil.rmtree(modules / "lrubloom" / NATIVE)
        shutil.rmtree(self.folder / "advice")
        self.assertAdviseWorks(modules / ".bin/lrubloom-advise")
        self.assertIn("Petri Lehtinen", (modules / "lrubloom/wasm/NOTICES.txt").read_text())

    def test_npx_and_the_page(self):
        self.execute("npx", "--yes", f"file:{package('lrubloom-*.tgz')}", "--target", "50%",
                     "access.log*", npm_config_cache=str(self.folder / "npm"))
        self.assertAdviceIsRight((self.folder / "advice/advice.json").read_text())
        self.assertIn("Drop logs here", package("lrubloom.html").read_text())


class Foreign(PackageTest):
    """The other architecture, under qemu, with Debian's sqlite3 and Python for it."""

    # The tests of what releases and other systems have stored, and of the sample logs.
    FIXTURE_TESTS = ["test_bloom.Parquet", "test_bloom_set.Stored.test_version_1_stays_readable",
                     "test_bloom_stored.Format.test_version_1_stays_readable",
                     "test_hll_foreign.Postgres.test_vectors",
                     "test_hll_foreign.Redis.test_vectors", "test_hll_format.Fixtures",
                     "test_logs.Samples.test_each_is_recognised_and_gives_its_rows",
                     "test_packed.Packing.test_a_stored_trace_of_version_1_opens",
                     "test_packed.Version2.test_a_stored_trace_opens"]

    @classmethod
    def setUpClass(cls):
        cls.system = debian.unpack(FOREIGN, ["sqlite3", "python3-minimal", "libpython3-stdlib"],
                                   WORK / "system").root
        cls.qemu = shutil.which(f"qemu-{FOREIGN}"), "-L", str(cls.system)
        cls.shell = WORK / "sqlite3"
        cls.shell.write_text(
            f'#!/bin/sh\nexec {shlex.join([*cls.qemu, f"{cls.system}/usr/bin/sqlite3"])} "$@"\n')
        cls.shell.chmod(0o755)

    def test_the_archive(self):
        prefix = self.unpack_archive(FOREIGN)
        self.assertStandsAlone(prefix)
        self.assertAdviseWorks(*self.qemu, prefix / "bin/lrubloom-advise")
        self.assertBareLoadWorks(self.shell, LD_LIBRARY_PATH=str(prefix / "lib"))
        self.assertReportWorks(prefix / "bin/lrubloom-report", SQLITE3=str(self.shell))

    def test_the_stored_fixtures(self):
        self.execute(sys.executable, "-B", "-m", "unittest", *self.FIXTURE_TESTS,
                     PYTHONPATH=f"{ROOT}/tests:{ROOT}/tests/sql", SQLITE3=str(self.shell),
                     LRUBLOOM_BUILD=str(self.unpack_archive(FOREIGN) / "lib"))

    def test_the_wheel(self):
        wheel = package(f"*_{FOREIGN}.whl")
        self.execute("/usr/bin/python3", "-m", "pip", "install", "--no-index", "--target", "site",
                     "--no-deps", "--platform", wheel.stem.rpartition("-")[2], wheel)
        self.assertAdviseWorks(*self.qemu, "site/bin/lrubloom-advise")
        self.assertExampleWorks(*self.qemu, self.system / "usr/bin/python3",
                                EXAMPLES / "hit_rate.py", PYTHONPATH="site")

    def test_both_machines_give_the_same_advice(self):
        commands = {machine: [*emulator, self.unpack_archive(machine) / "bin/lrubloom-advise"]
                    for machine, emulator in ((NATIVE, ()), (FOREIGN, self.qemu))}
        for server in "redis", "memcached", "nginx":
            for machine, command in commands.items():
                self.execute(*command, "--server", server, "--ttl", "10m", "--target", "50%",
                             "--out", machine, FIXTURES / "logs/example/access.log")
            self.assertEqual(*(json.loads((self.folder / machine / "advice.json").read_text())
                               for machine in commands))


if __name__ == "__main__":
    main()
