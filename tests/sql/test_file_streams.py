"""trace_file on compressed files, pipes, and input without end."""

import bz2
import gzip
import itertools
import lzma
import os
import signal
import struct
import subprocess
import threading

from harness.files import MIB, FileTest, records, zstd
from harness.shell import SHELL, SqlError, main

CODECS = {".gz": gzip.compress, ".zst": zstd, ".xz": lambda data: lzma.compress(data, preset=0),
          ".bz2": lambda data: bz2.compress(data, 1)}
KEYS = [str(n * n % 9973) for n in range(15_000)]
TEXT = "".join(f"{key}\n" for key in KEYS).encode()
FILES = {
    "t.txt": TEXT,
    "t.csv": b"key\n" + TEXT,
    "t.lis": TEXT.replace(b"\n", b" 1 0 0\n"),
    "t.oracleGeneral": records(*((0, int(key), 1) for key in KEYS)),
}


class Compression(FileTest):
    def test_every_format_reads_from_members_cut_anywhere(self):
        for name, content in FILES.items():
            for ending, compress in CODECS.items():
                members = content[:1], b"", content[1:70_001], content[70_001:], b""
                self.assertEqual(self.keys(name + ending, b"".join(map(compress, members))), KEYS)

    def test_compression_is_known_without_its_ending(self):
        for compress in CODECS.values():
            self.assertEqual(self.keys("t", compress("\ufeffa\nb".encode())), ["a", "b"])
            self.assertEqual(self.keys("t", compress(b"")), [])

    def test_zstd_may_have_skippable_frames_and_a_long_window(self):
        skippable = struct.pack("<II", 0x184D2A5E, 3) + b"abc"
        self.assertEqual(self.keys("t.zst", skippable + zstd(b"a") + skippable), ["a"])
        self.assertEqual(self.keys("t.zst", zstd(b"a", "--long=28")), ["a"])

    def test_a_file_cut_at_any_byte_is_truncated(self):
        for ending, compress in CODECS.items():
            member = compress(b"a\nb\n" * 9)
            for size in {*range(2 * len(member))} - {len(member)}:
                self.assertRefused("t" + ending, (2 * member)[:size], "is truncated")

    def test_a_frame_of_an_old_zstd_leaves_no_memory_behind(self):
        """LeakSanitizer watches the shell. Whether the library reads such frames is its choice."""
        self.assertRefused("t.zst", zstd(b"a") + bytes.fromhex("27b52ffd0058"), "'t.zst' is ")

    def test_damage_is_an_error(self):
        for ending, compress in CODECS.items():
            packed = compress(TEXT)
            damaged = packed[:-2] + bytes([packed[-2] ^ 1]) + packed[-1:]
            self.assertRefused("t" + ending, damaged, "is damaged")
            self.assertRefused("t" + ending, packed + b"some more text\n", "is damaged")
            self.assertRefused("t.oracleGeneral" + ending, b"?" * 24, "neither gzip nor zstd")

    def test_other_compression_is_refused(self):
        self.assertRefused("t.lzma", lzma.compress(TEXT, lzma.FORMAT_ALONE), "binary data", "xz")

    def test_zeros_may_follow_a_member(self):
        for ending, compress in CODECS.items():
            for count in 1, 512, 200_000:
                padded = compress(b"a\n") + bytes(count)
                self.assertEqual(self.keys("t" + ending, padded), ["a"])
                self.assertEqual(self.keys("t" + ending, padded * 2), ["a", "a"])
                self.assertRefused("t" + ending, padded + b"some more text", "is damaged")

    def test_a_key_may_begin_as_bzip2_does(self):
        for key in "BZh9", "BZh91AY&", "BZh9 and more":
            self.assertEqual(self.keys("t", key), [key])


class Budget(FileTest):
    def setUp(self):
        super().setUp()
        self.db.text(f"SELECT lrubloom_config('memory', {MIB})")

    def test_a_trace_may_be_longer_than_the_budget(self):
        query = self.query("count(*)", "t.gz", gzip.compress(b"a" * 999 + b"\n") * 9000, [])
        self.assertEqual(self.db.value(query), 9000)

    def test_any_budget_gives_the_answer_or_says_to_raise_it(self):
        header = "title\n" + "," * 9000 + "key\n"
        files = {"t.txt": b"a\n" + b"b" * 99_999, "t.oracleGeneral": records(*[(1, 2, 3)] * 2),
                 "t.csv": (header + ("," * 9000 + '"' + "a,\n" * 30_000 + '"\n') * 2).encode()}
        for name, content in files.items():
            for ending, compress in {"": bytes, **CODECS}.items():
                query = self.query("count(*)", name + ending, compress(content), [])
                for budget in itertools.count(1 << 16, 1 << 15):
                    self.db.text("SELECT lrubloom_config('memory', {})", budget)
                    try:
                        self.assertEqual(self.db.value(query), 2)
                        break
                    except SqlError as error:
                        self.assertIn("lrubloom_config", str(error))

    def test_the_memory_of_a_decoder_counts(self):
        self.assertRefused("t.xz", lzma.compress(b"a"), "lrubloom_config")
        self.assertRefused("t.bz2", bz2.compress(b"a"), "lrubloom_config")
        self.assertRefused("t.zst", zstd(b"a", "--long=24"), "lrubloom_config")

    def test_bombs_that_hold_no_requests_stop(self):
        for name, start, filler in [("t", b"", b"\n"), ("t", b"", b" " * 9999),
                                    ("t.lis", b"", b"1 0 0 0"), ("t.csv", b"", b";"),
                                    ("t.csv", b"key,size\n", b"key,size\n,")]:
            bomb = gzip.compress(start + (filler + b"\n") * (3 * MIB // len(filler)))
            self.assertRefused(name + ".gz", bomb, "few or no requests", "lrubloom_config")
        self.assertRefused("t.gz", gzip.compress(b"") * 100_000, "lrubloom_config")
        self.assertRefused("t.gz", gzip.compress(b"a" + b"\n" * 99_999) * 99, "lrubloom_config")

    def test_endless_zeros_stop(self):
        query = "SELECT count(*) FROM trace_file('/dev/zero') WHERE format = "
        self.assertFails(query + "'oracleGeneral'", "lrubloom_config")
        self.assertFails(query + "'lines'", "binary data")


class Pipes(FileTest):
    def pipe(self, name, content):
        """A named pipe that is written a little at a time."""
        def write():
            with open(self.folder / name, "wb", buffering=0) as pipe:
                for start in range(0, len(content), 997):
                    pipe.write(content[start:start + 997])

        os.mkfifo(self.folder / name)
        threading.Thread(target=write, daemon=True).start()

    def test_every_format_reads_from_a_named_pipe(self):
        for name, content in FILES.items():
            for ending, compress in {"": bytes, **CODECS}.items():
                self.pipe(name + ending, compress(content))
                found = self.db.column("SELECT key FROM trace_file({})", name + ending)
                self.assertEqual(found, KEYS)

    def test_standard_input_is_a_file(self):
        command = [*SHELL, ":memory:", "SELECT count(*) FROM trace_file('/dev/stdin')"]
        for content, count in (zstd(TEXT), len(KEYS)), (b"", 0):
            self.assertEqual(int(subprocess.check_output(command, input=content)), count)

    def test_rows_come_before_the_pipe_ends(self):
        os.mkfifo(self.folder / "t.csv")
        with open(self.folder / "t.csv", "r+b", buffering=0) as pipe:
            pipe.write(gzip.compress(b"a,1\nb,2\n"))
            self.assertEqual(self.db.column("SELECT key FROM trace_file('t.csv', 1) LIMIT 2"),
                             ["a", "b"])

    def test_ctrl_c_ends_the_wait_for_a_silent_pipe(self):
        os.mkfifo(self.folder / "t")
        with subprocess.Popen([*SHELL, ":memory:", "SELECT count(*) FROM trace_file('t')"],
                              cwd=self.folder, stderr=subprocess.PIPE) as shell:
            with open(self.folder / "t", "wb"):  # which waits for the shell to open it
                shell.send_signal(signal.SIGINT)
                self.assertIn(b"interrupted", shell.communicate(timeout=60)[1])


if __name__ == "__main__":
    main()
