"""The rules of the Redis and Valkey models, and their descriptions."""

import json

from harness.shell import SqlTest, literal, main
from harness.servers import gets

REDIS_7, REDIS_72 = {"server": "redis"}, {"server": "redis", "version": 7.2}
REDIS_8, VALKEY = {"server": "redis", "version": 8}, {"server": "valkey"}
EVICTING = [f"{keys}-{ranking}" for keys in ("allkeys", "volatile")
            for ranking in ("lru", "lfu", "random")] + ["volatile-ttl"]

# How far used_memory fell in the real servers when one key was deleted, on each side of a change
# of layout or size class: key length, value size, TTL, and Redis 7.0, 7.2, 8.8 and Valkey 9.1.
FOOTPRINTS = [
    (12, 4, 0, 80, 64, 40, 32), (12, 5, 0, 80, 72, 40, 32), (12, 6, 0, 80, 72, 48, 40),
    (12, 13, 0, 96, 80, 48, 40), (12, 29, 0, 112, 96, 64, 56), (12, 31, 0, 112, 96, 72, 64),
    (12, 44, 0, 112, 104, 80, 80), (12, 45, 0, 128, 112, 88, 80), (12, 61, 0, 144, 136, 112, 96),
    (12, 101, 0, 176, 168, 144, 128), (12, 102, 0, 176, 168, 144, 144),
    (12, 252, 0, 320, 312, 288, 288), (12, 253, 0, 384, 376, 352, 352),
    (12, 1018, 0, 1088, 1080, 1056, 1056), (12, 1019, 0, 1344, 1336, 1312, 1312),
    (12, 16379, 0, 20544, 20536, 20512, 20512), (12, 131062, 0, 131136, 131128, 131104, 131104),
    (12, 131063, 0, 163904, 163896, 163872, 163872),
    (12, 5, 60, 112, 96, 48, 40), (12, 29, 60, 144, 120, 80, 64), (12, 30, 60, 144, 120, 72, 80),
    (12, 93, 60, 208, 192, 152, 128), (12, 94, 60, 208, 192, 152, 152),
    (40, 7, 0, 112, 104, 80, 64), (40, 71, 0, 176, 168, 144, 128), (40, 72, 0, 176, 168, 144, 144),
    (6, 300, 0, 376, 368, 352, 352), (31, 300, 0, 416, 400, 376, 376),
    (108, 300, 0, 480, 472, 480, 480), (132, 300, 0, 528, 520, 512, 512),
]


class RedisTest(SqlTest):
    def load(self, rows):
        self.db.table("t", rows, "key, size, time, op, ttl")

    def replay(self, columns, capacity, server=REDIS_7, **members):
        return self.db.row(f"SELECT {columns}" " FROM lru_replay({}, {}, {})", '{"from": "t"}',
                           capacity, json.dumps({**server, **members}))

    def causes(self, capacity, server=REDIS_7, **members):
        return self.db.column("SELECT cause FROM lru_events({}, {}, {})", '{"from": "t"}', capacity,
                              json.dumps({**server, **members}))

    def peak(self, rows, server=REDIS_7, **members):
        self.load(rows)
        return self.replay("peak_bytes", "2GB", server, **members)[0]


class Memory(RedisTest):
    def footprint(self, row, server, **members):
        """A last, long value settles the client's buffers, with the key before it or without.
        The deletes put the two in different buckets, where Redis 8 gives neither a link."""
        first = [(key, 0, 0, "delete", 0) for key in "abc"]
        last = gets(["last"], size=300000, ttl=60)
        return (self.peak([*first, row, *last], server, **members)
                - self.peak(first + last, server, **members))

    def test_a_key_costs_what_it_does_in_the_server(self):
        for length, size, ttl, *measured in FOOTPRINTS:
            row = ("k" * length, size, 0, "set", ttl)
            self.assertEqual([self.footprint(row, server)
                              for server in (REDIS_7, REDIS_72, REDIS_8, VALKEY)], measured, row)

    def test_an_integer_lies_in_its_object(self):
        row = ("k" * 12, 6, 0, "set", 0)
        self.assertEqual([self.footprint(row, server, values="integers")
                          for server in (REDIS_7, REDIS_72, REDIS_8, VALKEY)], [64, 56, 32, 32])

    def test_overhead_takes_from_maxmemory(self):
        rows = gets([n * n % 1999 for n in range(3000)])
        self.assertEqual(self.peak(rows, overhead="3MB") - self.peak(rows), 3000000)
        self.assertEqual(self.replay("hits", "4.5MB", overhead="3MB"), self.replay("hits", "1.5MB"))

    def test_below_the_empty_server_every_write_is_refused(self):
        self.load(gets("aab"))
        for server in REDIS_7, REDIS_8, VALKEY:
            for capacity in "1B", "700kB":
                self.assertEqual(self.causes(capacity, server), ["first", "refused", "first"])
                self.assertGreater(self.replay("peak_bytes", capacity, server)[0], 700000)

    def test_a_maxmemory_of_zero_is_no_limit(self):
        self.load(gets("aab"))
        self.assertEqual(self.causes("0B"), ["first", None, "first"])

    def test_a_value_too_long_for_the_protocol_is_refused(self):
        self.load(gets("aa", size=513 << 20) + gets("bb", size=2 ** 61))
        self.assertEqual(self.causes("4GB"), ["first", "refused"] * 2)

    def test_a_value_beyond_maxmemory_empties_the_server_and_is_refused(self):
        self.load(gets("a") + gets("bb", size=5000000) + gets("a", time=1) + gets("a", time=2))
        self.assertEqual(self.causes("4MB"), ["first", "first", "refused", "evicted", None])

    def test_only_redis_8_spares_a_second_buffer_for_a_long_value(self):
        self.load(gets("aa", size=2000000))
        self.assertEqual([self.causes("4MB", server)[1] for server in (REDIS_7, REDIS_8, VALKEY)],
                         ["refused", None, "refused"])


class Eviction(RedisTest):
    def test_without_a_victim_writes_are_refused_and_the_first_keys_stay(self):
        self.load(gets(range(2000)) + gets([0, 1999], time=1))
        for policy in "noeviction", "volatile-lru", "volatile-ttl":
            self.assertEqual(self.causes("2MB", policy=policy)[-2:], [None, "refused"])
            self.assertEqual(self.replay("evictions", "2MB", policy=policy), (0,))

    def test_a_refused_set_leaves_the_old_value_and_a_delete_makes_room(self):
        self.load(gets(range(2000)) + [(0, 5000, 1, "set", 0)] + gets([0], time=1)
                  + [(key, 0, 2, "delete", 0) for key in range(1, 100)] + gets([1, 1], time=3))
        self.assertEqual(self.causes("2MB", policy="noeviction")[-3:], [None, "deleted", None])

    def test_volatile_policies_spare_keys_without_a_ttl(self):
        self.load(gets(range(300)) + gets(range(300, 5000), time=1, ttl=999) + gets(range(300), 2))
        for policy in EVICTING:
            kept = self.causes("2MB", policy=policy)[-300:].count(None)
            self.assertEqual(kept == 300, policy.startswith("volatile"), policy)

    def test_each_ranking_keeps_the_keys_that_it_should(self):
        """Of three groups that fill the server, one is used last, one most, one expires last."""
        recent, frequent, lasting = range(300), range(300, 600), range(600, 900)
        self.load(gets(lasting, 0, ttl=9999) + gets([*frequent] * 3, 1, ttl=900)
                  + gets(recent, 9, ttl=900) + gets(range(1000, 1300), 10, ttl=950))
        for policy, favoured in ("lru", recent), ("lfu", frequent), ("ttl", lasting):
            cache = json.dumps({**REDIS_7, "policy": f"volatile-{policy}", "samples": 20})
            held = self.db.column("SELECT key + 0 FROM lru_contents({}, '2.1MB', {})",
                                  '{"from": "t"}', cache)
            self.assertLess(len(held), 1000)
            self.assertLessEqual(set(favoured), set(held), policy)

    def test_lfu_counters_decay_by_the_minute(self):
        for pause, stays in (1, True), (600, False):
            self.load(gets([*range(100)] * 3) + gets(range(100, 4000), pause)
                      + gets(range(100), pause))
            kept = self.causes("2MB", policy="allkeys-lfu")[-100:].count(None)
            self.assertEqual(kept > 50, stays, kept)

    def test_a_table_of_many_keys_shrinks_to_a_few_long_values_within_a_tick(self):
        self.load(gets(range(60000), size=1) + gets([*range(-2000, 0), -1], size=1000000))
        for server in REDIS_7, REDIS_8, VALKEY:
            for policy in "allkeys-lru", "allkeys-random":
                hits, evictions = self.replay("hits, evictions", "7MB", server, policy=policy)
                self.assertLessEqual(hits, 1)
                self.assertIn(62000 - evictions, range(2, 7))

    def test_the_events_are_those_of_the_run_that_is_counted(self):
        """With so few keys held, the model chooses among several runs."""
        self.load([(n * n % 499 % 97, 9000, n / 99, "get", 0) for n in range(3000)])
        for server in REDIS_7, VALKEY:
            causes = self.causes("1.5MB", server)
            self.assertEqual(self.replay("hits", "1.5MB", server), (causes.count(None),))
            self.assertEqual(causes.count("first"), len({n * n % 499 % 97 for n in range(499)}))
            self.assertIn("evicted", causes)

    def test_the_same_call_gives_the_same_answer(self):
        self.load([(n * n % 2999, 500, n / 99, "get", n % 3 * 9) for n in range(6000)])
        caches = json.dumps([{**VALKEY, "policy": policy} for policy in EVICTING])
        answers = []
        for threads in 1, 4:
            self.db.text("SELECT lrubloom_config('threads', {})", threads)
            answers.append(self.db.rows("SELECT *, is_exact FROM lru_replay({}, '1.3MB', {})",
                                        '{"from": "t"}', caches))
        self.assertEqual(*answers)
        self.assertEqual({row[-1] for row in answers[0]}, {0})


class Expiry(RedisTest):
    def test_a_key_is_gone_at_its_deadline_and_only_a_set_moves_that(self):
        self.load([("a", 9, time, op, 10) for time, op in
                   [(0, "get"), (9.9, "get"), (10, "get"), (15, "set"), (24, "get"), (25, "get")]])
        self.assertEqual(self.causes("2MB"), ["first", None, "expired", None, "expired"])

    def test_a_set_without_a_ttl_removes_it(self):
        self.load([("a", 9, 0, "set", 10), ("a", 9, 1, "set", 0), ("a", 9, 99, "get", 0)])
        self.assertEqual(self.causes("2MB"), [None])
        self.assertEqual(self.causes("2MB", ttl=50), ["expired"])

    def test_expired_keys_that_nobody_asks_for_are_found(self):
        self.load(gets(range(3000), ttl=1) + gets(["late"], time=2))
        self.assertEqual(self.replay("expirations, evictions", "9MB"), (3000, 0))

    def test_a_few_expired_keys_among_many_linger(self):
        self.load(gets(range(100), ttl=1) + gets(range(100, 5000), ttl=99) + gets(["late"], 2))
        self.assertLess(self.replay("expirations", "9MB")[0], 30)

    def test_a_pass_never_reaches_the_server(self):
        self.load([("a", 9, 0, op, 0) for op in ("pass", "get", "pass", "get")])
        self.assertEqual(self.causes("2MB"), ["pass", "first", "pass", None])

    def test_any_times_will_do(self):
        self.load([("a", 9, time, "get", 5) for time in (0, 1e9, 1e19, 1e300)])
        self.assertEqual(self.causes("2MB"), ["first", "expired", "expired", "expired"])


class Descriptions(RedisTest):
    def test_the_name_has_what_differs_from_the_defaults(self):
        self.load(gets("a"))
        for members, name in [
                ({"version": 7, "samples": 5}, "redis allkeys-lru"),
                ({"server": "VALKEY", "version": 9.1, "policy": "NoEviction"}, "valkey noeviction"),
                ({"version": 8, "samples": 9, "ttl": 1.5, "values": "integers", "overhead": "1kB"},
                 "redis allkeys-lru version=8 samples=9 ttl=1.5 values=integers overhead=1000"),
                ({"name": "mine"}, "mine")]:
            self.assertEqual(self.replay("policy", "2MB", {**REDIS_7, **members}), (name,))

    def test_bad_members(self):
        self.load(gets("a"))
        for members, *phrases in [
                ({"server": "squid"}, "squid", "redis, valkey"),
                ({"policy": "lru"}, "'lru'", "allkeys-lru", "noeviction"),
                ({"version": 6.0}, "6.2 or later", "not 6"), ({"version": "new"}, "not 'new'"),
                ({"server": "valkey", "version": "7.0.15"}, "7.2 or later"),
                ({"samples": 0}, "samples", "64"), ({"samples": 65}, "samples", "65"),
                ({"ttl": -1}, "ttl", "seconds"), ({"values": "json"}, "strings, integers"),
                ({"overhead": "1%"}, "overhead"), ({"overhead": 2 ** 63 - 1}, "overhead"),
                ({"min_uses": 2}, "min_uses", "samples"), ({"name": 1}, "name")]:
            cache = literal(json.dumps({**REDIS_7, **members}))
            self.assertFails(f"SELECT * FROM lru_replay('t', '2MB', {cache})", *phrases)

    def test_errors_name_what_the_call_lacks(self):
        self.load(gets("a"))
        for source, capacity, phrase in [("SELECT key, time FROM t", "2MB", "size"),
                                         ("SELECT key, size FROM t", "2MB", "time"),
                                         ("t", "1000", "bytes")]:
            self.assertFails(f"SELECT * FROM lru_replay('{source}', '{capacity}', "
                             """'{"server": "redis"}')""", phrase)


if __name__ == "__main__":
    main()
