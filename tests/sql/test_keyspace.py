"""What MONITOR and captures tell of a server's keys, and the advice that follows. The captures here
are written out, so that the right values can be worked out; test_capture.py has real servers."""

import re

from harness.advice import AdviceTest
from harness.shell import FIXTURES, literal, main

START = 1798000000
MIB = 1 << 20
STORED = FIXTURES / "stored/capture-v1.txt"


def case(name):
    return literal(f"file:{FIXTURES}/logs/redis/{name}.monitor")


def monitor(*commands):
    """Each command is (seconds, words)."""
    return "".join(f"{START + at:.6f} [0 192.0.2.1:5000] "
                   + " ".join(f'"{word}"' for word in words.split()) + "\n"
                   for at, words in commands)


def row(word, family, number, at, size="-", ttl=0):
    key = hash((family, number)) % 2 ** 64
    return f"{word} {family}:* {key:016x} 12 0 {START + at} {size} {ttl} -"


def capture(policy, others=(), page_ttl=0, capacity=16 * MIB):
    """1,000 pages of 8 KiB, from the oldest. The newest 100 are read ten times each, and 100 new
    ones are read once. `others` are (family, count, ttl), and older than any page."""
    census = [row("key", family, n, -2000, 1000, ttl) for family, count, ttl in others
              for n in range(count)]
    census += [row("key", "page", n, n - 1000, 8000, page_ttl) for n in range(1000)]
    requests = []
    for n in range(100):
        requests += [row("get", "page", 900 + (10 * n + k) % 100, n / 10) for k in range(10)]
        requests += [row("get", "page", 5000 + n, n / 10),
                     row("fill", "page", 5000 + n, n / 10, 8000, page_ttl)]
    return "\n".join(["lrubloom-capture 1", "server redis", "version 7.0.15", f"policy {policy}",
                      f"capacity {capacity}", f"start {START}", "census", *census, *requests,
                      f"end {START + 10}", "hits 1000", "misses 100", "reads 1100", "done\n"])


class Monitor(AdviceTest):
    def causes(self, *commands):
        (self.folder / "log").write_text(monitor(*commands))
        return self.db.column("SELECT cause FROM lru_events('file:log', 99)")

    def test_the_hits_of_cases_that_were_run_on_redis(self):
        for name, counts in ("never_stored", (100, 49)), ("sliding", (10, 10)):
            self.assertEqual(
                self.db.row(f"SELECT accesses, hits FROM lru_replay({case(name)}, 999)"), counts)

    def test_a_multiplexed_client_keeps_its_fills(self):
        self.assertEqual(self.db.value(f"SELECT count(*) FROM trace_rows({case('async_fill')}) "
                                       "WHERE op = 'fill'"), 2)

    def test_a_size_is_guessed_from_the_family(self):
        self.assertEqual(self.db.column(f"SELECT size FROM lru_events({case('mean_size')}, '1MB')"),
                         [1000, 1000])

    def test_changes_of_expiry_and_of_name_are_replayed(self):
        written = 0, "SET k:1 x EX 10"
        for change, at, cause in [("PERSIST k:1", 20, None), ("EXPIRE k:1 30", 20, None),
                                  ("EXPIRE k:1 2", 8, "expired"), ("FLUSHALL", 8, "expired"),
                                  ("RENAME k:1 k:2", 8, "deleted"), ("PING", 20, "expired")]:
            self.assertEqual(self.causes(written, (5, change), (at, "GET k:1")), [cause], change)
        self.assertEqual(self.causes(written, (5, "GETEX k:1 EX 30"), (20, "GET k:1")), [None] * 2)
        self.assertEqual(self.causes(written, (5, "RENAME k:1 k:2"), (6, "GET k:2")), [None])

    def test_the_range_takes_in_keys_that_may_have_been_there(self):
        answer = self.advice(self.command(FIXTURES / "logs/redis/never_stored.monitor",
                                          "--capacity=1MB"))["recommendation"]
        self.assertLessEqual(answer["hit_rate"], 0.5)
        self.assertGreaterEqual(answer["hit_rate_high"], 0.98)

    def test_a_queue_gets_no_policy_that_would_evict_it(self):
        advice = self.advice(self.command(FIXTURES / "logs/redis/queue.monitor", "--server=redis"))
        self.assertEqual(advice["recommendation"]["settings"], ["maxmemory-policy noeviction"])
        self.assertNotIn("allkeys", self.words + (self.out / "advice.json").read_text())
        self.assertEqual({each["family"]: each["kind"] for each in advice["key_families"]},
                         {"bull:mail:*": "durable", "lock:*": "durable", "page:*": "cache"})

    def test_a_size_leaves_room_for_the_clients(self):
        for question in "--target=40%", "--capacity=956kB":
            advice = self.advice(self.command(FIXTURES / "logs/redis/never_stored.monitor",
                                              "--server=redis", question))
            self.assertEqual(advice["recommendation"]["settings"][0], "maxmemory 2mb")


class Captures(AdviceTest):
    def advise(self, text, *options):
        (self.folder / "capture").write_text(text)
        advice = self.advice(self.command("capture", *options))
        self.answer = advice["recommendation"]
        return advice

    def test_version_1_opens_whole(self):
        source = literal(f"file:{STORED}")
        self.assertEqual(self.db.rows(f"SELECT key, cause, size FROM lru_events({source}, '1MB')"),
                         [
            ("page:*#00000000000000a1", None, 1000), ("page:*#00000000000000a3", "first", 3000),
            ("flag:*#00000000000000d1", "pass", self.db.value(
                f"SELECT size FROM lru_events({source}, '1MB') WHERE cause = 'pass'")),
            ("page:*#00000000000000a2", None, 2000)])
        advice = self.advice(self.command(STORED))
        self.assertEqual((advice["evidence"], advice["now"]["hit_rate"], advice["now"]["capacity"]),
                         ("census", 0.5, 8 * MIB))
        self.assertEqual({each["family"]: each["kind"] for each in advice["key_families"]},
                         {"page:*": "cache", "sess:*": "durable", "bull:*": "durable",
                          "flag:*": "absent"})
        self.assertIn("forbids CONFIG", self.words)

    def test_a_cut_capture_is_read_as_far_as_it_is_whole(self):
        whole = capture("allkeys-lru")
        advice = self.advise(whole[:whole.rindex("\nget") - 20])
        self.assertEqual(advice["reading"]["reads"], 1098)
        self.assertAlmostEqual(advice["now"]["hit_rate"], 999 / 1098, 5)
        self.assertIn("cut short", self.words)

    def test_what_is_no_single_capture_is_refused(self):
        (self.folder / "later").write_text(STORED.read_text().replace("capture 1", "capture 2"))
        (self.folder / "idle").write_text(re.sub("(get|hits|misses) .*\n", "", STORED.read_text()))
        for arguments, phrase in [(["later"], "upgrade lrubloom"), (["idle"], "had no reads"),
                                  ([STORED, "idle"], "stands alone"),
                                  ([STORED, "--sample=10%"], "a sample already"),
                                  ([STORED, "--evictable=user:*"], "no family of keys matches")]:
            self.assertIn(phrase, self.command(*arguments).stderr)

    def test_a_cache_with_room_to_spare_shrinks_to_what_is_read(self):
        advice = self.advise(capture("allkeys-lru"))
        self.assertAlmostEqual(advice["now"]["model_hit_rate"], 1000 / 1100, 5)
        self.assertEqual((self.answer["action"], self.answer["settings"][1]),
                         ("shrink", "maxmemory-policy allkeys-lru"))
        self.assertAlmostEqual(self.answer["hit_rate"], 1000 / 1100, 3)

    def test_a_full_cache_may_gain_from_more_room_but_not_for_certain(self):
        full = capture("allkeys-lru", capacity=2 * MIB + MIB // 2).replace(
            "census", f"evictions 9\nused {2 * MIB + MIB // 2}\ncensus")
        lines = [line for line in full.splitlines()
                 if not (line.startswith("key") and int(line.split()[5]) < START - 150)]
        self.advise("\n".join(lines), "--capacity=5MiB")
        self.assertLess(self.answer["hit_rate_low"], 1000 / 1100)
        self.assertGreater(self.answer["hit_rate"], 1000 / 1100 + 0.01)
        self.assertIn("More room gains what the last doubling did", self.words)

    def test_jobs_without_a_ttl_are_spared_by_a_volatile_policy(self):
        self.advise(capture("noeviction", [("bull", 3000, 0)], page_ttl=9999), "--target=50%")
        self.assertEqual(self.answer["settings"][1], "maxmemory-policy volatile-lru")
        self.assertGreater(self.answer["capacity"], MIB + 3000 * 1100)

    def test_sessions_with_a_ttl_need_an_instance_of_their_own(self):
        self.advise(capture("noeviction", [("sess", 3000, 9999)], page_ttl=9999))
        self.assertEqual(self.answer["settings"], ["maxmemory-policy noeviction"])
        self.assertGreater(self.answer["split"]["durable_capacity"], MIB + 3000 * 1100)
        self.assertTrue(MIB + 100 * 8000 < self.answer["split"]["cache_capacity"] < 16 * MIB)
        self.assertIn("plit this Redis in two", self.words)

    def test_a_policy_that_evicts_them_already_stays_and_the_cost_is_told(self):
        shared = capture("allkeys-lru", [("report", 500, 0)])
        self.advise(shared)
        self.assertEqual(self.answer["action"], "keep")
        advice = self.advise(shared, "--capacity=4MiB")
        self.assertGreater(next(each["lost_keys"] for each in advice["key_families"]
                                if each["family"] == "report:*"), 480)
        self.assertIn("of 'report:*' would be evicted", self.words)
        self.advise(shared, "--evictable=report:*")
        self.assertEqual(self.answer["action"], "shrink")

    def test_any_version_is_taken_and_the_assumed_one_is_named(self):
        log = FIXTURES / "logs/redis/sliding.monitor"
        self.advice(self.command(log, "--server=redis"))
        self.assertIn("It is Redis 7.0", self.words)
        self.db.table("t", [(f"k{n}", 20, 0) for n in range(5000)], "key, size, time")

        def memory(server, version):
            cache = literal(f'{{"server": "{server}", "version": {version}}}')
            return self.db.value(f"SELECT peak_bytes FROM lru_replay('t', '1GB', {cache})")

        self.assertEqual(memory("redis", '"7.0.15"'), memory("redis", 7))
        self.assertEqual(memory("redis", 8.0), memory("redis", 7.4))
        self.assertEqual(memory("redis", '"8.4.1"'), memory("redis", 8))
        self.assertEqual(memory("valkey", 7.2), memory("redis", 7.2))
        self.assertLess(memory("redis", 8.2), memory("redis", 6.2))


if __name__ == "__main__":
    main()
