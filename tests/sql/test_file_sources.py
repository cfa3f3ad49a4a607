"""'file:path' as a source: the same accesses as trace_file gives, without the rows."""

import gzip
import random

import models.policies
from harness.files import MIB, FileTest, records, zstd
from harness.shell import main


class FileSources(FileTest):
    def test_every_format_gives_the_models_hits(self):
        generator = random.Random(4)
        keys = [int(generator.paretovariate(0.3)) % 10**9 for _ in range(40_000)]
        files = {"t.txt": "".join(f"{key}\r\n" for key in keys).encode(),
                 "t.csv": ("op,key\n" + "".join(f"get,{key}\n\n" for key in keys)).encode(),
                 "t.lis": "".join(f"{key} 1 0 0\n" for key in keys).encode(),
                 "t.oracleGeneral": records(*((0, key, 1) for key in keys))}
        hits = models.policies.hits(keys, 100, "lru")
        for name, content in files.items():
            for ending, compress in ("", bytes), (".gz", gzip.compress), (".ZST", zstd):
                self.write(name + ending, compress(content))
                self.assertEqual(self.db.row("SELECT accesses, hits FROM lru_replay({}, 100)",
                                             f"file:{name}{ending}"), (len(keys), hits))

    def test_sizes_and_times_reach_the_cache(self):
        self.write("t.csv", "time,key,size\n0,1,60\n1,1,60\n2,2,50\n3,2,50\n9,2,50\n")
        self.write("t.oracleGeneral",
                   records((0, 1, 60), (1, 1, 60), (2, 2, 50), (3, 2, 50), (9, 2, 50)))
        for name in "t.csv", "t.oracleGeneral":
            self.assertEqual(self.db.row("""SELECT hits, evictions, bytes, missed_bytes
                FROM lru_replay({}, '100B', 'lru', 0, 5)""", f"file:{name}"), (2, 1, 270, 160))

    def test_a_bad_size_matters_only_to_a_call_that_uses_sizes(self):
        self.write("t.csv", "key,size,time\na,1,noon\n\na,1 kB,dusk\n")
        self.assertEqual(self.db.value("SELECT hits FROM lru_replay('file:t.csv', 1)"), 1)
        self.assertFails("SELECT * FROM lru_replay('file:t.csv', '1kB')",
                         "lru_replay: line 4 of 't.csv' has the size '1 kB'")
        self.assertFails("SELECT * FROM lru_replay('file:t.csv', 1, 'lru', 0, 5)",
                         "lru_replay: line 2 of 't.csv' has the time 'noon'")

    def test_a_needed_column_must_exist(self):
        self.write("t.txt", "a\n")
        self.write("t.csv", "key,bytes\na,1\n")
        for arguments, column in ("'1kB'", "size"), ("1, 'lru', 0, 5", "time"):
            self.assertFails(f"SELECT * FROM lru_replay('file:t.txt', {arguments})",
                             f"needs a {column}", "'t.txt' is read as lines")
            self.assertFails(f"SELECT * FROM lru_replay('file:t.csv', {arguments})",
                             f"line 1 of 't.csv' has no column called '{column}'")

    def test_a_late_fault_is_reported_while_keys_are_being_looked_up(self):
        self.write("t.gz", gzip.compress(b"a\nb\n" * 100_000)[:-1])
        self.assertFails("SELECT * FROM trace_stats('file:t.gz')", "'t.gz' is truncated")

    def test_bombs_stop_at_the_budget(self):
        self.db.text(f"SELECT lrubloom_config('memory', {8 * MIB})")
        for name, line in ("t.gz", b"a\n"), ("t.gz", b"\n\n"), ("t.lis.gz", b"0 999 0 0\n"):
            self.write(name, gzip.compress(line * 100_000) * 100)
            self.assertFails(f"SELECT * FROM trace_stats('file:{name}')", "lrubloom_config")


if __name__ == "__main__":
    main()
