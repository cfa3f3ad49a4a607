"""Each way to install lrubloom, from a clone that is then gone. Run by scripts/test-packages."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.shell import ROOT, main
from harness.installed import EXAMPLES, InstallTest

SYSTEM_PREFIXES = Path("/usr"), Path("/usr/local")
IS_INSTALLED = any(os.path.lexists(prefix / "lib/lrubloom.so") for prefix in SYSTEM_PREFIXES)
changes_the_system = unittest.skipIf(os.geteuid() != 0 or IS_INSTALLED,
                                     "needs root, and no lrubloom installed")


class Packages(InstallTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.work = Path(folder.name)
        cls.clone, cls.hidden = cls.work / "clone", cls.work / "hidden"
        subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), cls.clone], check=True)
        subprocess.run([cls.clone / "scripts/package", cls.work], check=True,
                       env=os.environ | {"LRUBLOOM_BUILD": ""}, stdout=subprocess.DEVNULL)
        cls.clone.rename(cls.hidden)

    def install_from_the_clone(self, *options):
        """The clone is at its own path only for as long as the install takes."""
        self.hidden.rename(self.clone)
        try:
            self.execute("cmake", "--install", self.clone / "build", *options)
        finally:
            self.clone.rename(self.hidden)

    def uninstall(self, new_folders):
        for file in (self.hidden / "build/install_manifest.txt").read_text().splitlines():
            os.remove(file)
        for folder in new_folders:
            self.execute("find", folder, "-type", "d", "-empty", "-delete")
        self.execute("/sbin/ldconfig")

    def test_from_git_into_a_prefix(self):
        self.install_from_the_clone("--prefix", self.folder / "my prefix")
        self.assertCommandsWork(self.folder / "my prefix")

    @changes_the_system
    def test_from_git_into_usr_local(self):
        prefix = Path("/usr/local")
        folders = "share/lrubloom", "share/doc/lrubloom", "share/doc", "lib/pkgconfig"
        new_folders = [prefix / name for name in folders if not (prefix / name).exists()]
        self.install_from_the_clone()
        self.addCleanup(self.uninstall, new_folders)
        self.assertBareLoadWorks("/usr/bin/sqlite3")
        self.assertCommandsWork(prefix)

    def unpack_the_archive(self):
        [archive] = self.work.glob("*.tar.gz")
        self.execute("tar", "-xf", archive)
        return self.folder / archive.name.removesuffix(".tar.gz")

    def test_the_archive(self):
        prefix = self.unpack_the_archive()
        self.assertCommandsWork(prefix)
        self.assertBareLoadWorks(LD_LIBRARY_PATH=str(prefix / "lib"))

    def test_the_deb_names_what_it_needs(self):
        needs = self.execute("dpkg-deb", "--field", *self.work.glob("*.deb"), "Depends").stdout
        for name in "sqlite3 (>= 3.40.1)", "libc6", "libssl", "zlib1g", "libzstd1", "libcsv3":
            self.assertIn(name, needs)

    @changes_the_system
    def test_the_deb(self):
        apt = "apt-get", "--yes", "-o", "DPkg::Lock::Timeout=300"
        self.addCleanup(self.execute, *apt, "purge", "lrubloom")
        self.execute(*apt, "install", *self.work.glob("*.deb"))
        self.assertBareLoadWorks("/usr/bin/sqlite3")
        self.assertCommandsWork(Path("/usr"))
        self.assertExampleWorks("/usr/bin/python3", EXAMPLES / "hit_rate.py")

    @unittest.skipUnless(shutil.which("npm"), "needs Node.js and npm")
    def test_the_node_example(self):
        # It may have to compile SQLite, so it is kept for the next run.
        modules = ROOT / "build/node/node_modules"
        if not list(modules.glob("better-sqlite3/build/*/better_sqlite3.node")):
            self.execute("npm", "install", "--prefix", modules.parent, "--no-audit", "--no-fund",
                         "better-sqlite3@12")
        self.assertExampleWorks("node", EXAMPLES / "hit_rate.js", NODE_PATH=str(modules),
                                LD_LIBRARY_PATH=str(self.unpack_the_archive() / "lib"))


if __name__ == "__main__":
    main()
