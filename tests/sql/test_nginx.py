"""The rules of the nginx model, and its description."""

from harness.shell import main
from harness.servers import ModelTest, gets

BLOCK = 4096


def at(*times, key="a"):
    return [(key, 1000, time, "get", 0) for time in times]


def idle_until(time):
    return [("clock", 0, time, "pass", 0)]


class NginxTest(ModelTest):
    cache = {"server": "nginx", "valid": 600}

    def held(self, rows, capacity="1GiB", **members):
        self.load(rows)
        return sorted(map(int, self.contents(capacity, **members)))


class Files(NginxTest):
    def test_a_file_takes_whole_blocks(self):
        """A real file with this key was 588 bytes longer than its body."""
        for size, blocks in (1, 1), (BLOCK - 588, 1), (BLOCK - 587, 2), (10 * BLOCK, 11):
            self.load(gets(["/abc"], size=size))
            self.assertEqual(self.replay("peak_bytes", "1GiB"), (blocks * BLOCK,))

    def test_a_file_is_fresh_through_its_last_whole_second(self):
        self.load(at(100.2, 105.9, 106, 111.9, 112))
        self.assertEqual(self.causes("1GiB", valid=5), ["first", None, "expired", None, "expired"])
        self.assertEqual(self.replay("expirations, peak_bytes", "1GiB", valid=5), (2, BLOCK))

    def test_a_rows_ttl_overrides_valid(self):
        self.load(gets("a", ttl=50) + gets("b") + gets("ab", time=20))
        self.assertEqual(self.causes("1GiB", valid=5)[2:], [None, "expired"])
        self.assertEqual(self.causes("1GiB", valid=0)[2:], [None, "refused"])

    def test_min_uses_holds_back_a_new_file_but_not_a_stale_one(self):
        self.load(at(0, 0, 0, 0, 7, 7))
        self.assertEqual(self.causes("1GiB", valid=5, min_uses=3),
                         ["first", "refused", "refused", None, "expired", None])

    def test_a_set_stores_at_once_and_a_delete_takes_the_file(self):
        self.load([("a", 9, 0, op, 0) for op in "delete pass set get delete get get".split()])
        self.assertEqual(self.causes("1GiB", min_uses=9), ["pass", None, "deleted", None])


class Manager(NginxTest):
    def test_max_size_holds_only_once_it_has_woken(self):
        rows = gets([*range(50), 0])
        self.assertEqual(self.held(rows + idle_until(7.4), "40KiB"), [*range(50)])
        self.assertEqual(self.held(rows + idle_until(9), "40KiB"), [0, *range(42, 50)])
        self.assertEqual(self.replay("evictions, peak_bytes", "40KiB"), (41, 50 * BLOCK))

    def test_it_sleeps_for_ten_seconds_however_long_the_pause(self):
        for pause in 0, 1000, 10 ** 9:
            self.load(at(0, key="b") + at(*(pause + time for time in (9, 18, 19, 28, 29))))
            self.assertEqual(self.causes("0B", inactive="9y")[1:],
                             ["first", None, "evicted", None, "evicted"])

    def test_it_pauses_after_each_hundred_files(self):
        for time, removed in (7.51, 100), (7.57, 200), (7.62, 300), (8.5, 1000):
            self.assertEqual(self.held(gets(range(1000)) + idle_until(time), "0B"),
                             [*range(removed, 1000)])

    def test_the_rows_of_a_whole_second_are_spread_over_it(self):
        self.load(at(0) + at(*[8] * 10))
        self.assertEqual(self.causes("0B")[1:], [None] * 5 + ["evicted"] + [None] * 4)

    def test_inactive_removes_a_fresh_file_and_forgets_its_uses(self):
        self.load(at(0, 0, 19, 38, 59, 59, 59))
        self.assertEqual(self.causes("1GiB", inactive=20, min_uses=2),
                         ["first", "refused", None, None, "expired", "refused", None])

    def test_after_pauses_it_waits_for_inactive_files_at_the_middle_of_a_second_again(self):
        rows = gets(range(650)) + gets([650], time=7) + gets([651], time=8) + idle_until(8.1)
        for time, held in (9.7, [650, 651]), (9.9, [651]), (10.4, [651]), (10.6, []):
            self.assertEqual(self.held(rows + idle_until(time), inactive=2), held)

    def test_a_stale_file_keeps_its_room_and_is_no_eviction(self):
        self.load(gets(range(5)) + gets(range(5, 10), time=7) + idle_until(9))
        self.assertEqual(self.replay("expirations, evictions, peak_bytes", "16KiB", valid=3),
                         (5, 2, 10 * BLOCK))


class Zone(NginxTest):
    def test_it_holds_as_many_keys_as_the_servers_does(self):
        for size, count in ("12k", 31), ("64k", 447), ("100K", 735), (131072, 959), ("1m", 8095):
            self.assertEqual(self.held(gets(range(count + 9)), keys_zone=size),
                             [*range(9, count + 9)])

    def test_once_it_has_been_full_the_manager_frees_an_eighth(self):
        self.assertEqual(len(self.held(gets(range(959)) + idle_until(9), keys_zone="128KiB")), 959)
        self.assertEqual(len(self.held(gets(range(960)) + idle_until(9), keys_zone="128KiB")), 839)

    def test_keys_without_files_take_room(self):
        self.load(at(0, 0) + gets(range(31)) + at(0))
        self.assertEqual(self.causes("1GiB", keys_zone="12k", min_uses=2)[-1], "evicted")
        self.assertEqual(self.causes("1GiB", keys_zone="16k", min_uses=2)[-1], None)


class Descriptions(NginxTest):
    def test_the_name_has_what_differs_from_the_defaults(self):
        self.load(gets("a"))
        for members, name in [
                ({"inactive": "10m", "min_uses": 1}, "nginx valid=600"),
                ({"valid": "2h", "inactive": "1w", "min_uses": 2, "keys_zone": "1g"},
                 "nginx valid=7200 inactive=604800 min_uses=2 keys_zone=1073741824"),
                ({"valid": "1h30m", "inactive": "1d 2h 5"}, "nginx valid=5400 inactive=93605"),
                ({"valid": "90"}, "nginx valid=90"),
                ({"valid": "1M", "inactive": 30.0}, "nginx valid=2592000 inactive=30")]:
            self.assertEqual(self.replay("policy, is_exact", "8MiB", **members), (name, 0))

    def test_bad_members(self):
        self.load(gets("a"))
        self.assertRefuses({"valid": None}, 'nginx needs "valid"', "proxy_cache_valid")
        for name in "valid", "inactive":
            for bad in -1, "soon", "m", "", "1m1h", [], True:
                self.assertRefuses({name: bad}, f"{name} must be a number of seconds")
            for bad in 1.5, "5ms", "1.5s":
                self.assertRefuses({name: bad}, f"{name} must be whole seconds")
        for bad in 0, 1024:
            self.assertRefuses({"min_uses": bad}, "min_uses", "1023")
        self.assertRefuses({"keys_zone": "8k"}, '"12k" or more', "'8k'")
        self.assertRefuses({"keys_zone": "cache:10m"}, "keys_zone", "'cache:10m'")
        self.assertRefuses({"ttl": 60}, "ttl", "valid")

    def test_errors_name_what_the_call_lacks(self):
        self.load(at(0, 1e300))
        self.assertRefuses({}, "size", source="SELECT key, time FROM t")
        self.assertRefuses({}, "time", source="SELECT key, size FROM t")
        self.assertRefuses({}, "nginx", "bytes", capacity=64)
        self.assertRefuses({}, "nginx", "time_unit")

    def test_an_empty_source(self):
        self.load([])
        self.assertEqual(self.replay("accesses, peak_bytes", "8MiB"), (0, 0))


if __name__ == "__main__":
    main()
