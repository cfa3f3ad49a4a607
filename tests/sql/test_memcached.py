"""The rules of the memcached model, and its description."""

import random

from harness.shell import main
from harness.servers import ModelTest, gets

MIB = 1 << 20

# What `memcached -vv -f FACTOR` prints in 1.6.18. The last runs out of classes.
CHUNK_SIZES = {
    1.25: [96, 120, 152, 192, 240, 304, 384, 480, 600, 752, 944, 1184, 1480, 1856, 2320, 2904, 3632,
           4544, 5680, 7104, 8880, 11104, 13880, 17352, 21696, 27120, 33904, 42384, 52984, 66232,
           82792, 103496, 129376, 161720, 202152, 252696, 315872, 394840, 524288],
    2: [96, 192, 384, 768, 1536, 3072, 6144, 12288, 24576, 49152, 98304, 196608, 524288],
    1.08: [96, 104, 112, 120, 136, 152, 168, 184, 200, 216, 240, 264, 288, 312, 336, 368, 400, 432,
           472, 512, 552, 600, 648, 704, 760, 824, 896, 968, 1048, 1136, 1232, 1336, 1448, 1568,
           1696, 1832, 1984, 2144, 2320, 2512, 2712, 2928, 3168, 3424, 3704, 4000, 4320, 4672, 5048,
           5456, 5896, 6368, 6880, 7432, 8032, 8680, 9376, 10128, 10944, 11824, 12776, 13800,
           524288],
}
TENTH, TWELFTH = 100_000, 80_000  # values of which a page holds 10, and 12


def keys(prefix, begin, end):
    return [f"{prefix}{n}" for n in range(begin, end)]


def idle_until(time):
    return [("clock", 0, time, "pass", 0)]


class MemcachedTest(ModelTest):
    cache = {"server": "memcached"}

    def pages(self, rows, capacity="1GiB", **members):
        self.load(rows)
        return self.replay("peak_bytes", capacity, **members)[0] / MIB


class Slabs(MemcachedTest):
    def test_an_item_is_59_bytes_with_its_key_and_value_in_the_servers_classes(self):
        for factor, sizes in CHUNK_SIZES.items():
            for previous, size in zip(sizes, sizes[1:]):
                for smaller, pages in (previous + 1, 1), (previous, 2):
                    rows = gets("a", size=smaller - 60) + gets(["long"], size=size - 63)
                    self.assertEqual(self.pages(rows, growth_factor=factor), pages, (factor, size))

    def test_a_class_evicts_among_its_own(self):
        self.load(gets(keys("a", 0, 10), size=TENTH) + gets(keys("b", 0, 30), size=TWELFTH))
        self.assertEqual(self.contents("2MiB"), {*keys("a", 0, 10), *keys("b", 18, 30)})
        self.assertEqual(self.replay("evictions", "2MiB"), (18,))

    def test_each_class_gets_a_page_past_the_limit(self):
        rows = [(size, size - 70, 0, "get", 0) for size in CHUNK_SIZES[1.25]]
        self.assertEqual(self.pages(rows, "2MiB"), 39)

    def test_the_capacity_is_whole_megabytes(self):
        self.assertEqual(self.pages(gets(range(99), size=TENTH), f"{4 * MIB - 1}B"), 3)

    def test_under_twice_the_largest_item_the_server_does_not_start(self):
        self.load(gets("aa"))
        for capacity in "0B", "1MiB", "2MB":
            self.assertEqual(self.causes(capacity), ["first", "refused"])
            self.assertEqual(self.replay("peak_bytes", capacity), (0,))
        self.assertEqual(self.causes("1MiB", max_object="512KiB"), ["first", None])

    def test_the_largest_item_and_key(self):
        self.load(gets("aa", size=MIB - 60) + gets("bb", size=MIB - 59) + gets("cc", size=2 ** 61)
                  + gets(["k" * 250] * 2 + ["k" * 251] * 2))
        self.assertEqual(self.causes("8MiB")[1::2], [None, "refused", "refused", None, "refused"])
        self.assertEqual(self.causes("8MiB", max_object="2MiB")[3], None)

    def test_a_small_largest_item_is_also_the_largest_class(self):
        """With -I 64k and a slab_chunk_max to match, the last classes are 42384 and 65536."""
        for smaller, pages in (42385, 1), (42384, 2):
            rows = gets("a", size=smaller - 60) + gets("b", size=65536 - 60)
            self.assertEqual(self.pages(rows, max_object="64KiB"), pages)

    def test_a_large_item_is_a_head_whole_chunks_and_a_remainder(self):
        self.assertEqual(self.pages(gets("a", size=MIB // 2 - 60)), 1)
        self.assertEqual(self.pages(gets("a", size=MIB // 2 - 59)), 2)
        self.assertEqual(self.pages(gets(range(10), size=MIB // 2 + TENTH)), 1 + 5 + 1)

    def test_a_remainder_without_room_takes_a_whole_chunk(self):
        """Its own class is full of other remainders, and so has nothing to evict."""
        self.load(gets(keys("a", 0, 11), size=MIB // 2 + TENTH))
        self.assertEqual(self.contents("8MiB"), {*keys("a", 0, 11)})
        self.assertEqual(self.contents("7MiB"), {*keys("a", 1, 11)})

    def test_an_item_larger_than_its_class_can_get_is_refused(self):
        self.load(gets(range(80), size=TENTH) + gets("aa", size=3 * MIB) + gets("bb", size=400_000))
        self.assertEqual(self.causes("8MiB", max_object="4MiB")[-4:],
                         ["first", "refused", "first", None])


class Order(MemcachedTest):
    def test_it_takes_two_hits_to_outlast_a_scan(self):
        for hits in range(4):
            for before in 0, 15:  # the key is then still in HOT, or already in COLD
                rows = gets(["k", *range(before), *["k"] * hits, *range(20, 99)], size=TENTH)
                self.load(gets(keys("a", 0, 20), size=TENTH) + rows)
                self.assertEqual("k" in self.contents("2MiB"), hits >= 2, (hits, before))

    def test_warm_holds_two_fifths(self):
        popular = keys("p", 10, 30)
        self.load(gets(popular * 3 + keys("s", 10, 99), size=TENTH))
        self.assertEqual(len(self.contents("2MiB") & {*popular}), 8)

    def test_a_set_finds_room_before_it_frees_the_old_item(self):
        self.load(gets(keys("a", 0, 20), size=TENTH) + [("a9", TENTH, 0, "set", 0)])
        self.assertEqual(self.contents("2MiB"), {*keys("a", 1, 20)})

    def test_deletes_refused_sets_and_passes(self):
        self.load([("a", size, 0, op, 0) for op, size in [
            ("pass", 9), ("delete", 9), ("get", 9), ("delete", 9), ("get", 9), ("set", 2 * MIB),
            ("get", 9), ("pass", 9), ("get", 9)]])
        self.assertEqual(self.causes("8MiB"), ["pass", "first", "deleted", "refused", "pass", None])


class Expiry(MemcachedTest):
    def test_a_ttl_counts_whole_seconds(self):
        self.load([("a", 9, time, "get", 0) for time in (100.9, 109.9, 110, 119.9, 1e9)])
        for ttl in 10, 9.5:
            self.assertEqual(self.causes("8MiB", ttl=ttl),
                             ["first", None, "expired", None, "expired"])

    def test_the_maintainer_frees_expired_items_at_the_end_of_a_segment(self):
        self.load(gets(keys("a", 0, 20), size=TENTH, ttl=5) + gets(keys("b", 0, 20), 6, TENTH))
        self.assertEqual(self.replay("expirations, evictions", "2MiB"), (20, 0))

    def test_the_crawler_frees_the_others_after_a_minute_and_then_often(self):
        def expirations(*rows):
            self.load(gets(["lasting"]) + [row for batch in rows for row in batch])
            return self.replay("expirations", "8MiB")[0]
        early = gets(range(50), 1, ttl=20) + idle_until(9)
        later = gets(range(50, 150), 60, ttl=8)
        self.assertEqual(expirations(early, idle_until(65)), 0)
        self.assertEqual(expirations(early, later, idle_until(66)), 50)
        self.assertEqual(expirations(early, later, idle_until(72)), 150)
        too_late = gets(range(50, 150), 67, ttl=30) + idle_until(90)  # for the first crawl to see
        self.assertEqual(expirations(early, too_late, idle_until(190)), 50)


class Mover(MemcachedTest):
    def shifted(self, seconds):
        """One class fills the memory, and then another evicts without pause."""
        self.load(gets(keys("a", 0, 80), size=TENTH) + [
            row for time in range(seconds)
            for row in gets(keys(f"b{time}-", 0, 24), time, TWELFTH)])
        return self.contents("8MiB")

    def test_pages_move_to_the_evicting_class_one_a_second_after_thirty(self):
        for seconds, first_kept in (30, 0), (31, 10), (33, 30), (90, 60):
            held = self.shifted(seconds)
            self.assertEqual({key for key in held if key[0] == "a"}, {*keys("a", first_kept, 80)})
        self.assertEqual(len(held), 20 + 7 * 12)

    def test_spare_pages_are_returned_and_their_items_rescued(self):
        deletes = [(key, 0, 1, "delete", 0) for key in keys("a", 5, 80)]
        for time, room in (20, 12), (40, 5 * 12):
            self.load(gets(keys("a", 0, 80), size=TENTH) + deletes
                      + gets(keys("b", 0, 99), time, TWELFTH))
            self.assertEqual(self.contents("8MiB"), {*keys("a", 0, 5), *keys("b", 99 - room, 99)})

    def test_no_mix_of_requests_holds_more_than_its_pages(self):
        """Sizes change every minute, so that pages of whole items and of parts keep moving."""
        draw = random.Random(1)
        rows = []
        for n in range(12_000):
            size = [30_000, 700_000, 200_000, 1_500_000][n // 1200 % 4] + draw.randrange(150_000)
            rows.append((f"k{draw.randrange(300)}", size, n / 20,
                         draw.choice(["set", "set", "set", "delete"]), draw.choice([0, 15, 200])))
        for end in range(1500, len(rows) + 1, 1500):
            self.load(rows[:end])
            latest = {key: (size, op) for key, size, _, op, _ in rows[:end]}
            for capacity in "8MiB", "48MiB", "400MiB":
                held = [latest[key] for key in self.contents(capacity, max_object="2MiB")]
                self.assertNotIn("delete", {op for _, op in held})
                self.assertLess(sum(size for size, _ in held),
                                self.replay("peak_bytes", capacity, max_object="2MiB")[0])
            self.assertGreater(len(held), 50)


class Descriptions(MemcachedTest):
    def test_the_name_has_what_differs_from_the_defaults(self):
        self.load(gets("a"))
        for members, name in [({"growth_factor": 1.25, "max_object": "1MiB"}, "memcached"),
                              ({"growth_factor": 1e9, "max_object": 2048, "ttl": 1.5},
                               "memcached growth_factor=1000000000 max_object=2048 ttl=1.5")]:
            self.assertEqual(self.replay("policy, is_exact", "8MiB", **members), (name, 0))

    def test_bad_members(self):
        self.load(gets("a"))
        self.assertRefuses({"growth_factor": 1}, "growth_factor must be above 1, not 1")
        self.assertRefuses({"growth_factor": "fast"}, "growth_factor", "'fast'")
        self.assertRefuses({"max_object": 1023}, "from 1KiB to 1GiB, not 1023")
        self.assertRefuses({"max_object": "2GiB"}, "from 1KiB to 1GiB, not '2GiB'")
        self.assertRefuses({"ttl": -1}, "ttl", "seconds")
        self.assertRefuses({"policy": "lru"}, "policy", "growth_factor")

    def test_errors_name_what_the_call_lacks(self):
        self.load(gets("a") + gets("a", time=1e10))
        self.assertRefuses({}, "size", source="SELECT key, time FROM t")
        self.assertRefuses({}, "time", source="SELECT key, size FROM t")
        self.assertRefuses({}, "memcached", "bytes", capacity=64)
        self.assertRefuses({}, "memcached", "10000000000", "time_unit")
        self.assertFails("SELECT * FROM " + self.call("lru_events", "8MiB", {}), "time_unit")

    def test_an_empty_source(self):
        self.load([])
        self.assertEqual(self.replay("accesses, peak_bytes", "8MiB"), (0, 0))


if __name__ == "__main__":
    main()
