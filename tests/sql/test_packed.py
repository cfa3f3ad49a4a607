"""trace_pack, trace_load and packed sources."""

import random
import struct

from harness.files import ROW, DescriptionTest
from harness.shell import FIXTURES, SqlTest, literal, main
from models.packed import bits, block, pack, pack_reads, pack_version_2, record, sealed, varint
from models.sources import random_rows, replayed

SAMPLE = [("a", 10, 100), (b"\xff", 0, 99), ("a", None, 100.25), ("é", 2**40, None), ("", 3, 1e18)]

SAMPLE_2 = [("a", 10, 100, "get", 60, 0.25), (b"\xff", 2**40, 100.25, "set", None, None),
            ("a", 0, 101, "delete", None, 0), ("é", 153, 1e18, "pass", None, 7)]


class Packing(SqlTest):
    def unpacked(self, blob):
        return self.db.rows("SELECT key, size, time FROM lru_events({}, 1)", blob)

    def test_bytes_follow_the_format(self):
        distinct = [(str(n), None, None) for n in range(257)]
        for rows in SAMPLE[:-1] + [("", 3, 1e19)], [], distinct[:256], distinct:
            self.db.table("t", rows, "key, size, time")
            self.assertEqual(self.db.value("SELECT trace_pack(rowid, key, size, time) FROM t"),
                             pack_reads(rows))
            self.assertEqual(self.unpacked(pack(rows)), rows)

    def test_a_stored_trace_of_version_1_opens(self):
        self.assertEqual(self.unpacked((FIXTURES / "stored/trace-v1.bin").read_bytes()), SAMPLE)

    def test_rows_are_ordered_by_n_and_ties_by_arrival(self):
        rng = random.Random(1)
        numbers = [-2**63, -3, -0.5, 0, 1, 1.0, 1.5, 2**60, 2**60 + 1, 2**63 - 1, 1e19]
        rows = [(rng.choice(numbers), f"k{rng.randrange(50)}", n, n) for n in range(999)]
        self.db.table("t", [*rows, (None, None, 0, 0)], "n, key, size, time")
        self.assertEqual(self.db.value("SELECT trace_pack(n, key, size, time) FROM t"),
                         pack_reads([row[1:] for row in sorted(rows, key=lambda row: row[0])]))

    def test_an_index_cannot_reorder_a_long_trace(self):
        self.db.text("""CREATE TABLE t AS SELECT key, 0 AS x FROM trace_zipf(150000, 1e6, 0.5);
                        CREATE INDEX by_key ON t(key)""")
        packed = "(SELECT trace_pack(rowid, key) FROM t INDEXED BY by_key WHERE key > '')"
        self.assertEqual(self.db.row(f"""SELECT count(*), sum(t.key = e.key)
                                         FROM lru_events({packed}, 1) e JOIN t ON t.rowid = n"""),
                         (150000, 150000))

    def test_a_trace_for_each_group(self):
        self.db.table("log", zip("xyxyxy", "aaabac"), "tenant, key")
        self.assertEqual(self.db.rows("""
            WITH packed AS (SELECT tenant, trace_pack(rowid, key) AS trace FROM log GROUP BY tenant)
            SELECT tenant, hits FROM packed, lru_replay(trace, 1)"""), [("x", 2), ("y", 0)])

    def test_absent_values_fail_only_the_call_that_needs_them(self):
        source = literal(pack(SAMPLE))
        self.assertEqual(self.db.value(f"SELECT hits FROM lru_replay({source}, 2)"), 1)
        self.assertFails(f"SELECT * FROM lru_replay({source}, '1kB')", "row 3 ", "no usable size")
        self.assertFails(f"SELECT * FROM lru_replay({source}, 1, 'lru', 0, 5)", "row 4 ", "time")

    def test_n_must_be_a_number(self):
        for n in "NULL", "'noon'":
            self.assertFails(f"SELECT trace_pack({n}, 'a')", "trace_pack: n must be a number")


class Version2(DescriptionTest):
    def test_bytes_follow_the_format(self):
        generator = random.Random(7)
        for count in 40, 1500:
            rows = random_rows(generator, count)
            self.db.table("t", rows, ROW)
            trace, guesses = replayed(rows)
            times = [row[2] for row in rows]
            reading = record(counts=[count - len(trace), guesses, 0, 0, 0, 0, 0, 0],
                             period=[min(times), max(times)])
            self.assertEqual(self.db.value(f"SELECT trace_load({self.source('t')})"),
                             pack_version_2(trace, reading))

    def test_a_stored_trace_opens(self):
        blob = (FIXTURES / "stored/trace-v2.bin").read_bytes()
        self.assertEqual(self.db.rows(f"SELECT {ROW} FROM trace_rows({literal(blob)})"), SAMPLE_2)
        self.assertEqual(self.db.row("""SELECT format, accesses, writes, deletes, fills,
            guessed_sizes, skipped, unreadable, first_time, last_time
            FROM trace_stats({})""", blob),
                         ("monitor", 2, 1, 1, 1, 2, 3, 4, 99.5, 1e18))
        self.assertEqual(self.db.value("SELECT trace_load({})", blob), blob)

    def test_columns_that_say_nothing_are_left_out(self):
        self.db.table("t", [("a", None, 2, "get", 0, None), ("a", 5, 1, "fill", None, 3)], ROW)
        self.assertEqual(self.db.value(f"SELECT trace_load({self.source('t')})"),
                         pack_version_2([("a", 5, 2, "get", None, None)],
                                        record(counts=[1, *[0] * 7], period=[1, 2])))

    def test_a_long_trace_replays_as_its_source_does(self):
        self.db.text("""CREATE TABLE t AS SELECT key, 1 + key % 900 AS size, n / 100.0 AS time,
            iif(n % 25, iif(n % 51, 'get', 'delete'), 'set') AS op, key % 2 * 30 AS ttl
            FROM trace_zipf(270000, 5000)""")
        source = self.source("t")
        direct, packed = (self.db.row(f"SELECT *, expirations FROM lru_replay({each}, '100kB')")
                          for each in (source, f"trace_load({source})"))
        self.assertEqual(packed, direct)
        self.assertGreater(direct[-1], 0)


class Damage(SqlTest):
    def assertRefused(self, blob, *phrases):
        self.assertFails(f"SELECT * FROM lru_events({literal(blob)}, 1)", "lru_events: ", *phrases)

    def test_any_cut_extension_or_flipped_bit(self):
        blob = pack(SAMPLE)
        self.assertRefused(blob + b"\0", "packed trace is damaged")
        for n in range(len(blob)):
            self.assertRefused(blob[:n], "packed trace")
            self.assertRefused(blob[:n] + bytes([blob[n] ^ 1]) + blob[n + 1:], "packed trace")

    def test_other_blobs(self):
        self.assertRefused(b"LBT\3" + bytes(20), "version 3", "upgrade")
        self.assertRefused(self.db.value("SELECT bloom_empty(8, 1)"), "is a Bloom filter, not a")

    def test_contents_that_lie_behind_a_good_checksum(self):
        one = b"\1\1\2a\0"
        for body in [b"", b"\4" + one, b"\0" + one + b"\0", b"\0\1\2\2a\2b\0", b"\0\2\2\2a\2b\1\0",
                     b"\0\2\2\2a\2b\0\0", b"\0\2\1\2a\0\1", b"\0\1\1\x7fa\0", b"\1" + one,
                     b"\0" + varint(4 * 10**9) + b"\1\2a\0", b"\0" + varint(2**40) + b"\0",
                     b"\1" + one + varint(2**63 + 1), b"\2" + one, b"\2" + one + b"\3",
                     b"\2" + one + b"\6", b"\2" + one + b"\1" + struct.pack("<d", float("nan"))]:
            self.assertRefused(sealed(body), "contradict")

    def test_version_2_contents_that_lie_behind_a_good_checksum(self):
        one, sound = b"\1\1\2a\0", record()
        self.assertEqual(self.db.value("SELECT deletes FROM trace_stats({})",
                                       sealed(b"\4" + one + block([3]) + sound, 2)), 1)
        columns = [(4, block([4])), (4, block([256])), (4, b""), (4, block([0])[:8] + b"\x40\0"),
                   (4, block([0])[:9] + b"\x39" + bytes(8)), (1, block([-2])),
                   (8, block([bits(-1)])),
                   *((flag, block([bits(real)])) for flag in (2, 8, 16)
                     for real in (-2, float("inf"), float("nan")))]
        records = [b"", sound[:-1], sound + b"\0", record("a\0"), record("x" * 64),
                   record(period=[-2, 0]), record(period=[0, float("nan")])]
        for body in [*(bytes([flag]) + one + column + sound for flag, column in columns),
                     *(b"\0" + one + reading for reading in records), b"\4" + one + b"\0"]:
            self.assertRefused(sealed(body, 2), "contradict")
        self.assertRefused(sealed(b"\x80\x02" + one + sound, 2), "later release")


if __name__ == "__main__":
    main()
