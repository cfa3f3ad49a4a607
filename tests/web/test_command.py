"""The npm package's commands without their native programs, beside the native command."""

import os
import pty
import random
import shutil
import subprocess

from harness.advice import EXAMPLE_LOG, AdviceTest
from harness.installed import write_logs
from harness.shell import BUILD, FIXTURES, ROOT, main

# Node.js as it is on Windows. The folder "C:" then stands in for the drive.
AS_WINDOWS = """Object.defineProperty(process, "platform", { value: "win32" });
process.cwd = () => "C:\\\\work";"""


class Command(AdviceTest):
    def setUp(self):
        super().setUp()
        self.package = shutil.copytree(ROOT / "bindings/node", self.folder / "package")
        shutil.copytree(ROOT / "bindings/web", self.package / "wasm")
        shutil.copy(BUILD / "web/module/lrubloom.wasm", self.package / "wasm")
        self.native, self.script = self.program, self.package / "bin/lrubloom-advise"

    def outcome(self, program, *arguments, **options):
        self.program = program
        shutil.rmtree(self.out, ignore_errors=True)
        run = self.command(*arguments, **options)
        return [run.returncode, run.stdout, run.stderr,
                {path.name: path.read_text() for path in self.out.glob("*")}]

    def assertAlike(self, status, *arguments, **options):
        expected = self.outcome(self.native, *arguments, **options)
        self.assertIn(expected[0], status, arguments)
        self.assertEqual(self.outcome(self.script, *arguments, **options), expected, arguments)

    def test_every_fixture(self):
        paths = [path for path in sorted(FIXTURES.rglob("*")) if path.is_file()]
        self.assertGreater(len(paths), 50)
        for path in paths:
            self.assertAlike((0, 1), path)

    def test_globs_includes_members_and_standard_input(self):
        (self.folder / "logs").mkdir()
        write_logs(self.folder / "logs")
        for number in 2, 10:
            self.write(f"keys.{number}", random.Random(number).choices(range(90), k=400))
        (self.folder / "nginx.conf").write_text("include lo*/*.conf;")
        shutil.copy(FIXTURES / "logs/shop/nginx.conf", self.folder / "logs/site.conf")
        self.assertAlike([0], "l?gs/access.lo[g]*", "--threads", "4")
        self.assertAlike([0], "keys.*", "--members", self.write("members", range(40)))
        self.assertAlike([0], "--server=nginx", "--current=nginx.conf",
                         FIXTURES / "logs/shop/access.log.gz")
        self.assertAlike([0], "-", input=EXAMPLE_LOG.read_text())

    def test_messages_and_exit_codes(self):
        for status, *arguments in [(0, "--help"), (0, "--version"), (2,), (2, "--nonsense"),
                                   (1, "missing.log"), (1, "none*"), (1, "package"),
                                   (1, "--target", "lots", EXAMPLE_LOG)]:
            self.assertAlike([status], *arguments)

    def test_a_failed_write_leaves_the_earlier_report(self):
        (self.out / "advice.html").mkdir(parents=True)
        (self.out / "advice.json").write_text("earlier")
        self.program = self.script
        self.assertRegex(self.command(EXAMPLE_LOG).stderr, "cannot write .*advice.html")
        self.assertEqual(sorted(os.listdir(self.out)), ["advice.html", "advice.json"])
        self.assertEqual((self.out / "advice.json").read_text(), "earlier")

    def test_it_says_where_a_server_can_be_captured(self):
        for name in "advise", "capture":
            status, _, error, files = self.outcome(self.package / f"bin/lrubloom-{name}",
                                                   f"redis+unix://{self.folder}/none")
            self.assertEqual([status, files], [1, {}])
            self.assertIn("only on Linux; there, run lrubloom-capture", error)

    def test_windows_paths(self):
        logs = self.folder / "C:/work/my logs"
        logs.mkdir(parents=True)
        write_logs(logs)
        expected = self.outcome(self.native, logs / "access.log*")[3]["advice.html"]
        (self.folder / "windows.js").write_text(AS_WINDOWS)
        for operand in r"my logs\access.log*", r"C:\work\my logs\access.log*":
            subprocess.run(["node", "-r", "./windows.js", self.script, "--out", r"..\reports",
                            operand],
                           cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
            self.assertEqual((self.folder / "C:/reports/advice.html").read_text(), expected)
            shutil.rmtree(self.folder / "C:/reports")

    def test_a_terminal_shows_progress(self):
        near, far = pty.openpty()
        self.addCleanup(os.close, near)
        self.addCleanup(os.close, far)
        subprocess.run([self.script, EXAMPLE_LOG], cwd=self.folder, check=True, stderr=far,
                       stdout=subprocess.DEVNULL)
        os.set_blocking(near, False)
        self.assertRegex(os.read(near, 9999).decode(), r"\rreading.*\r\x1b\[K$")

    def test_the_native_program_gets_the_arguments_and_the_streams(self):
        programs = self.package / os.uname().machine / "bin"
        programs.mkdir(parents=True)
        (programs / "lrubloom-advise").symlink_to(self.native)
        self.assertIn("cannot connect",
                      self.outcome(self.script, f"redis+unix://{self.folder}/none")[2])
        self.assertAlike([2], "--nonsense")
        with EXAMPLE_LOG.open() as log:
            self.assertAlike([0], f"/dev/fd/{log.fileno()}", pass_fds=[log.fileno()])


if __name__ == "__main__":
    main()
