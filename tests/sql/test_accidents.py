"""Ordinary accidents must not change an answer: copies, stray times, units of time and NULs."""

import bz2
import gzip
import random

from harness.files import MIB, DescriptionTest, records, zstd
from harness.shell import main

START = 1709287200


def log(count, client="10.0.0.1"):
    return "".join(f'{client} - - [01/Mar/2024:10:{n // 60 % 60:02}:{n % 60:02} +0000] '
                   f'"GET /p{n * n % 97} HTTP/1.1" 200 5\n' for n in range(count)).encode()


class Copies(DescriptionTest):
    def files(self, **members):
        return self.db.rows(f"SELECT path, copy_of FROM trace_files({self.source(**members)})")

    def test_the_same_content_is_read_once_whatever_its_name_or_compression(self):
        whole = log(3000)
        for name, content in {"a.log": whole, "a.log.bak": whole, "a.log.gz": gzip.compress(whole),
                              "a.log.zst": zstd(whole), "a.log.old": bz2.compress(whole),
                              "a.log.hole": bytes(5000) + whole}.items():
            self.write(name, content)
        (self.folder / "a.log.link").symlink_to("a.log")
        self.assertEqual(self.stats("accesses", file=["a.log*", "a.log"]), (3000,))
        self.assertEqual([path for path, original in self.files(file="a.log*") if not original],
                         ["a.log"])

    def test_an_earlier_copy_of_a_growing_log_is_left_out(self):
        for size in 70, 1024, 65536, 100_001:
            self.write("a.bak.gz", gzip.compress(log(3000)[:size]))
            self.write("a.log", log(3000))
            self.assertEqual(self.files(file="a.*"), [("a.log", None), ("a.bak.gz", "a.log")])
            self.assertEqual(self.stats("accesses, unreadable", file="a.*"), (3000, 0))

    def test_files_that_differ_anywhere_are_both_read(self):
        self.write("a.log", log(3000))
        for other in log(3000, "10.0.0.2"), log(3000)[:-2] + b"6\n":
            self.write("b.log", other)
            self.assertEqual(self.stats("accesses", file="*.log"), (6000,))
        self.write("a.txt", "a\n")
        self.write("b.txt", "a\nb\n")
        self.assertEqual(self.read(file="*.txt"), ["a", "a", "b"])

    def test_binary_files_and_a_damaged_copy(self):
        content = records(*((0, n, 1) for n in range(9000)))
        self.write("t.oracleGeneral", content)
        self.write("t.oracleGeneral.gz", gzip.compress(content))
        self.assertEqual(self.stats("accesses", file="t.*"), (9000,))
        self.write("t.oracleGeneral.gz", gzip.compress(content)[:-900])
        self.assertNotLoaded("'t.oracleGeneral.gz' is truncated", file="t.*")


class Times(DescriptionTest):
    def period(self, times, **members):
        self.db.table("t", [(f"k{n % 500}", time) for n, time in enumerate(times)], "key, time")
        return self.stats("first_time, last_time", table="t", **members)

    def test_stray_times_do_not_stretch_the_period(self):
        times = list(range(START, START + 3600, 3))
        month = 30 * 86400
        for strays in [START - month], [0], [START + month], [START - 1800], [0, 5, START - month,
                                                                              START + month]:
            for place in 0, 600, 1200:
                mixed = times[:place] + strays + times[place:]
                for members in {}, {"order": "read"}:
                    self.assertEqual(self.period(mixed, **members), (START, times[-1]), strays)
            self.assertEqual(self.db.row("""SELECT accesses, first_time, last_time FROM trace_stats(
                (SELECT trace_pack(rowid, key, NULL, time) FROM t))"""),
                             (len(mixed), START, times[-1]))
            for seed in range(3):
                first, last = self.stats("first_time, last_time", table="t", sample=0.5, seed=seed)
                self.assertAlmostEqual(last - first, 3600, delta=60)

    def test_quiet_hours_and_pauses_are_part_of_the_period(self):
        generator = random.Random(1)
        burst = [generator.uniform(40_000, 43_600) for _ in range(2000)]
        for times in (burst + list(range(0, 86400, 100)), [*range(900), *range(86400, 86900)],
                      [0, 1, 2, 5000], [7] * 500 + [8] * 500 + [9]):
            self.assertEqual(self.period(times), (min(times), max(times)))

    def test_times_since_1970_are_known_by_their_size(self):
        seconds = [START + n / 4 for n in range(100)]
        for ticks, epoch in (10**3, 0), (10**6, 0), (10**9, 0), (10**7, 11644473600):
            times = [int(time * 4 + epoch * 4) * ticks // 4 for time in seconds]
            self.db.table("t", [("a", 0)] + [("a", time) for time in times], "key, time")
            self.write("t.csv", "key,time\n" + "".join(f"a,{time}\n" for time in [0, *times]))
            for source in "'t'", "'file:t.csv'", "(SELECT trace_pack(rowid, key, 1, time) FROM t)":
                self.assertEqual(self.db.column(f"SELECT time FROM trace_rows({source})"),
                                 [0, *seconds])
        self.assertEqual(self.period([START * 1000], time_unit="s"), (START * 1000,) * 2)
        self.assertEqual(self.db.value("SELECT max(time) FROM trace_file('t.csv')"),
                         float(times[-1]))

    def test_a_clock_that_starts_from_zero_keeps_its_unit(self):
        times = [n * 10**10 for n in range(500)]
        self.assertEqual(self.period(times), (0, times[-1]))
        self.assertEqual(self.read("time", table="t"), times)


class Nuls(DescriptionTest):
    def test_a_run_of_nuls_is_a_line_ending(self):
        counts = "format, skipped, unreadable"
        for name, clean in ("a.log", log(50)), ("a.txt", b"a\nb\nc\n"), ("a.csv", b"key\na\nb\n"):
            self.write(name, clean)
            expected = self.read(file=name), self.stats(counts, file=name)
            middle = clean.index(b"\n") + 1
            for run in bytes(8), bytes(65536 - middle - 3), bytes(5 * MIB):
                for content in (run + clean, clean + run, clean[:middle] + run + clean[middle:],
                                clean[:middle - 1] + run + clean[middle:], zstd(run + clean)):
                    self.write(name, content)
                    found = self.read(file=name), self.stats(counts, file=name)
                    self.assertEqual(found, expected)

    def test_threads_give_the_same_rows(self):
        part = log(3600) * 10
        self.write("a.log", bytes(MIB) + part + bytes(MIB) + part[:-1] + bytes(9) + part * 4)
        self.db.text("SELECT lrubloom_config('threads', 2)")
        self.assertEqual(self.stats("accesses, unreadable", file="a.log"), (216_000, 0))

    def test_binary_data_is_still_refused(self):
        for content in bytes(100) + b"a\0b\n", "a\nb\n".encode("utf-32-be"), b"a\n" + bytes(7):
            self.write("a.txt", content)
            self.assertNotLoaded("binary data", file="a.txt")


if __name__ == "__main__":
    main()
