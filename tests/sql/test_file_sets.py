"""Descriptions of several files: arrays, globs, rotated logs and the logs of several servers."""

import gzip
import os
import subprocess
import threading

from harness.files import DescriptionTest
from harness.shell import SHELL, main


def log(*requests):
    return "".join(f'h - - [01/Mar/2024:10:00:{second:02} +0000] "GET {url} HTTP/1.1" 200 5\n'
                   for second, url in requests)


class FileSets(DescriptionTest):
    def test_rotated_logs_are_read_oldest_first(self):
        self.write("access.log", "")
        self.write("access.log.1", log((30, "/e"), (31, "/f")))
        self.write("access.log.2.gz", gzip.compress(log((20, "/c"), (30, "/d")).encode()))
        self.write("access.log.10", log((1, "/a"), (2, "/b"))
                   + log((3, "/x")).replace("GET", "POST"))
        (self.folder / "access.log.d").mkdir()
        expected = ["/a", "/b", "/c", "/d", "/e", "/f"]
        self.assertEqual(self.read(file="access.log*"), expected)
        self.assertEqual(self.loaded("key", file="access.log*"), expected)
        self.assertEqual(self.stats("format, accesses, skipped, last_time - first_time",
                                    file="access.log*"), ("combined", 6, 1, 30))
        self.assertEqual(self.db.value(
            f"SELECT bytes FROM lru_replay({self.source(file='access.log*')}, '1kB')"), 30)

    def test_servers_are_merged_by_time_and_ties_stay_as_read(self):
        self.write("a.log", log((2, "/a2"), (4, "/a4"), (9, "/a9")))
        self.write("b.log", log((1, "/b1"), (4, "/b4"), (3, "/b3")))
        files = ["a.log", "b.l?g"]
        self.assertEqual(self.loaded("key", file=files), ["/b1", "/a2", "/b3", "/b4", "/a4", "/a9"])
        self.assertEqual(self.loaded("key", file=files, order="read"),
                         ["/b1", "/b4", "/b3", "/a2", "/a4", "/a9"])
        self.assertEqual(self.loaded("key", file=files, time=None),
                         ["/a2", "/a4", "/a9", "/b1", "/b4", "/b3"])

    def test_a_log_by_name_is_the_same_as_its_description(self):
        self.write("a[1].log", log((2, "/a"), (1, "/b")))
        self.write("a1.log", log((0, "/other")))
        self.assertEqual(self.loaded("key", file="a[1].log"), ["/b", "/a"])
        self.assertEqual(self.db.value(
            f"SELECT trace_load('file:a[1].log') = trace_load({self.source(file='a[1].log')})"), 1)
        self.assertEqual(self.db.value("SELECT accesses FROM trace_stats('file:a*.log')"), 3)

    def test_thousands_of_files_without_times_keep_their_order(self):
        for n in range(3000):
            self.write(f"part{n}.txt", f"{n}\n")
        script = f"SELECT key FROM trace_rows({self.source(file=['part7.txt', 'part*.txt'])})"
        printed = subprocess.check_output(["sh", "-c", 'ulimit -n 64 && exec "$@"', "sh", *SHELL,
                                           ":memory:", script], cwd=self.folder, text=True)
        self.assertEqual(printed.split(), ["7", *(str(n) for n in range(3000) if n != 7)])

    def test_each_csv_has_its_own_header(self):
        self.write("a.csv", "key,time\na,5\n")
        self.write("b.csv", "time;op;key\n1;set;b\n")
        self.assertEqual(self.loaded("key, op", file="*.csv"), [("b", "set"), ("a", "get")])

    def test_a_pipe_among_the_files_is_read_once(self):
        os.mkfifo(self.folder / "pipe")
        self.write("old.log", log((1, "/old")))
        writer = threading.Thread(target=self.write, args=["pipe", log((2, "/a"), (3, "/b"))])
        writer.start()
        self.assertEqual(self.read(file=["pipe", "old.log"]), ["/old", "/a", "/b"])
        writer.join()

    def test_faults_name_their_file(self):
        self.write("a.log", log((1, "/a")))
        self.write("a.log.txt", "some notes\n")
        self.write("b.csv", "key,size\na,1\nb,x\n")
        self.write("c.csv", "key,time\nc,1\n")
        self.assertNotLoaded("no file matches 'z*'", file=["a.log", "z*"])
        self.assertNotLoaded("cannot read 'z'", file=["a.log", "z"])
        self.assertNotLoaded("'a.log' is read as combined, but 'a.log.txt' as lines", file="a.log*")
        self.assertNotLoaded("line 3 of 'b.csv'", file="*.csv")
        self.assertNotLoaded("request 1", "has no time", file="*.csv", size=None)
        self.assertNotLoaded("limit of 100000 files", file=["a"] * 100_001)


if __name__ == "__main__":
    main()
