"""Which rows a sample has, what it knows of the whole source, and how it is stored."""

import json
import random
import subprocess

from harness.files import ROW, DescriptionTest
from harness.shell import FIXTURES, SHELL, literal, main
from models.packed import keys_and_ids, record, sealed
from models.sampling import keeps, scale_of, stored_sample
from models.sources import random_rows, replayed

MIXED = """SELECT key, 1 + key % 900 AS size, (n + key % 7 * 300) / 100.0 AS time,
                  CASE n % 40 WHEN 0 THEN 'set' WHEN 1 THEN 'delete' WHEN 2 THEN 'pass'
                              WHEN 3 THEN 'fill' ELSE 'get' END AS op,
                  iif(n > 40000, key % 2 * 30, NULL) AS ttl
           FROM trace_zipf(60000, 40000, 0.7)"""
WHOLE_SOURCE = "accesses, writes, deletes, fills, first_time, last_time"


class Rows(DescriptionTest):
    def test_a_key_is_kept_whole_by_its_hash(self):
        keys = [f"k{n * n % 701}" for n in range(2000)]
        self.db.table("t", keys)
        self.write("keys.txt", "\n".join(keys))
        for rate, seed in (0.1, 0), (0.1, 7), (0.75, 2**62):
            kept = [key for key in keys if keeps(key, rate, seed)]
            for source in {"table": "t"}, {"file": "keys.txt"}:
                self.assertEqual(self.loaded("key", sample=rate, seed=seed, **source), kept)
                self.assertEqual(self.read(sample=rate, seed=seed, **source), kept)

    def test_the_key_is_sampled_without_its_query(self):
        self.db.table("t", [f"/{n % 50}?id={n}" for n in range(200)])
        self.assertEqual(self.loaded("key", table="t", sample=0.5, drop_query=True),
                         [key for n in range(200) if keeps(key := f"/{n % 50}", 0.5)])

    def test_kept_rows_are_sorted_and_filled_as_in_the_whole(self):
        rows = random_rows(random.Random(3), 600)
        rows += [(f"sizeless{n}", None, 5, "get", None, None) for n in range(20)]
        self.db.table("t", rows, ROW)
        self.assertEqual(self.loaded(table="t", sample=0.5),
                         [row for row in replayed(rows)[0] if keeps(row[0], 0.5)])

    def test_stats_count_the_whole_source_and_scale_its_keys(self):
        self.db.text(f"CREATE TABLE t AS {MIXED}")
        self.assertEqual(self.stats(WHOLE_SOURCE, table="t", sample=0.125), self.db.row("""
            SELECT sum(op IN ('get', 'pass')), sum(op = 'set'), sum(op = 'delete'),
                   sum(op = 'fill'), min(time), max(time) FROM t"""))
        kept = [row for row in self.db.rows("""SELECT key, count(*), size FROM t
                    WHERE op IN ('get', 'pass') GROUP BY key""") if keeps(row[0], 0.125)]
        scale = scale_of(frozenset(self.db.column("SELECT key FROM t")), 0.125)
        sums = len(kept), sum(count == 1 for _, count, _ in kept), sum(size for *_, size in kept)
        self.assertEqual(
            self.stats("distinct_keys, one_hit_keys, distinct_bytes, top10_share, is_exact, sample",
                       table="t", sample=0.125),
            (*(round(each / scale) for each in sums), None, 0, 0.125))

    def test_a_rate_of_one_and_an_empty_source_are_exact(self):
        self.db.table("t", "abca")
        self.db.table("empty", [])
        columns = "accesses, is_exact, sample, sampled_keys"
        for sample in 1, "auto", "AUTO", None:
            self.assertEqual(self.stats(columns, table="t", sample=sample), (4, 1, 1, 3))
        self.assertEqual(self.stats(columns, table="empty", sample=0.1), (0, 1, 1, 0))

    def test_bad_members(self):
        self.db.table("t", "abca")
        for sample in 0, -0.5, 1.5, 1e-10, "half", "0.1", True, [0.1]:
            self.assertNotLoaded('sample must be "auto", or a share', table="t", sample=sample)
        self.assertNotLoaded("seed must be", table="t", sample=0.5, seed=-1)
        self.assertNotLoaded("kept none of the 4 reads", table="t", sample=1e-6)

    def test_functions_that_need_every_request_refuse_a_sample(self):
        self.db.table("t", range(100))
        sample = self.source("t", sample=0.5)
        for call in "lru_events({}, 9)", "lru_contents({}, 9)", "pipeline_sim('t', {}, 99, 2, 9)":
            for source in sample, f"trace_load({sample})":
                self.assertFails(f"SELECT * FROM {call.format(source)}", "the source is a sample")
        auto = self.source("t", sample="auto")
        self.assertEqual(self.db.value(f"SELECT count(*) FROM lru_events({auto}, 9)"), 100)


class Automatic(DescriptionTest):
    def budget(self, megabytes):
        self.db.text(f"SELECT lrubloom_config('memory', {megabytes * 10**6})")

    def test_it_equals_the_fixed_rate_that_it_ends_at(self):
        self.db.text(f"CREATE TABLE t AS {MIXED}")
        self.budget(3)
        automatic = self.db.value(f"SELECT trace_load({self.source('t', sample='auto')})")
        self.assertNotLoaded("memory budget", table="t")
        self.budget(100)
        rate = self.db.value("SELECT sample FROM trace_stats({})", automatic)
        self.assertIn(rate, [1 / 4, 1 / 8, 1 / 16])
        self.assertEqual(automatic,
                         self.db.value(f"SELECT trace_load({self.source('t', sample=rate)})"))

    def test_every_policy_fits_what_it_leaves(self):
        self.budget(4)
        source = self.source("SELECT key FROM trace_zipf(200000, 1e6, 0.8)", sample="auto")
        self.assertEqual(self.db.row(f"""SELECT count(*), sum(is_exact), min(accesses)
            FROM lru_replay({source}, '50%', 'all') WHERE hit_rate_error < 0.1"""), (13, 0, 200000))
        self.assertEqual(self.db.value(f"SELECT is_exact FROM lru_curve({source}, 9999)"), 0)

    def test_long_keys_from_a_pipe_are_thinned_beside_the_second_thread(self):
        lines = b"".join(b"%08d%s\n" % (n, b"x" * 4000) for n in range(14000))
        source = literal(json.dumps({"file": "/dev/stdin", "sample": "auto"}))
        output = subprocess.check_output([*SHELL, ":memory:", f"""
            SELECT lrubloom_config('memory', 135e6), lrubloom_config('threads', 2);
            SELECT accesses, sample, sampled_keys FROM trace_stats({source})"""], input=lines)
        kept = sum(keeps(line, 0.5) for line in lines.decode().split())
        self.assertEqual(output.split()[-1], b"14000|0.5|%d" % kept)

    def test_one_key_that_outgrows_the_budget_is_an_error(self):
        self.budget(2)
        self.assertNotLoaded("kept none of the 900000 reads", "raise the memory budget",
                             table="SELECT 'a' FROM generate_series(1, 900000)", sample="auto")


class Stored(DescriptionTest):
    def test_bytes_follow_the_format(self):
        keys = [str(n % 30) for n in range(150)]
        self.db.table("t", keys)
        runs = [keys[at:at + 64] for at in (0, 64, 128)]
        milestones = [(sum(keeps(key, 0.25) for key in run), len(run), 0, 0, 0, 0, 0)
                      for run in runs]
        sample = stored_sample(0.25, milestones, scale=scale_of(frozenset(keys), 0.25))
        body = keys_and_ids([key for key in keys if keeps(key, 0.25)]) + record()
        self.assertEqual(self.db.value(f"SELECT trace_load({self.source('t', sample=0.25)})"),
                         sealed(b"\x20" + body + sample, 2))

    def test_a_stored_sample_opens(self):
        blob = (FIXTURES / "stored/trace-v2-sample.bin").read_bytes()
        self.assertEqual(self.db.row("""SELECT accesses, writes, deletes, distinct_keys, sample,
                                        sampled_keys FROM trace_stats({})""", blob),
                         (100, 7, 3, 16, 0.1, 2))
        self.assertEqual(self.db.value("SELECT trace_load({})", blob), blob)

    def test_it_replays_as_its_source_does(self):
        source = self.source(MIXED, sample=0.2)
        replay = """SELECT *, byte_hit_rate, hit_rate_error
                    FROM lru_replay(%s, '1MB', '["arc", {"server": "redis"}]', 9000)"""
        direct, packed = (self.db.rows(replay % each) for each in (source, f"trace_load({source})"))
        self.assertEqual(packed, direct)

    def test_contents_that_lie_behind_a_good_checksum(self):
        def query(sample):
            blob = sealed(b"\x20" + keys_and_ids("ab") + record() + sample, 2)
            return f"SELECT accesses FROM lru_replay({literal(blob)}, 9)"
        sound = [(2, 9, 0, 0, 0, 0, 0)]
        self.assertEqual(self.db.value(query(stored_sample(0.5, sound))), 9)
        for sample in [
                b"", stored_sample(0.5, sound)[:-1], stored_sample(0.5, sound) + b"\0",
                *(stored_sample(rate, sound) for rate in (0, 1, -0.5, 1e-10, float("nan"))),
                stored_sample(0.5, sound, shortest_ttl=-1), stored_sample(0.5, []),
                stored_sample(0.5, sound, scale=0), stored_sample(0.5, sound, scale=1),
                stored_sample(0.5, sound, size_classes={3: (1, 5, 5, 2)}),
                stored_sample(0.5, [(0,) * 7] * 4095 + sound),
                *(stored_sample(0.5, [(*start, 0, 0, 0, 0)])
                  for start in [(1, 9, 0), (3, 9, 0), (2, 1, 0), (2, 9, 10), (2, 2**53, 0)])]:
            self.assertFails(query(sample), "contradict")


if __name__ == "__main__":
    main()
