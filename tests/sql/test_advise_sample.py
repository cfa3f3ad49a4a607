"""Advice from a sample says so, and its intervals hold what the whole trace gives."""

import json

from harness.advice import AdviceTest
from harness.shell import main

READS = 100_000
ROWS = f"""SELECT '/' || iif(key % 4, 'a', 'b') || '/' || key AS key, 1000 + key * 7 % 9000 AS size,
                  n / 50 AS time, iif(n % 20, 'get', 'pass') AS op
           FROM trace_zipf({READS}, 30000, 0.8)"""


class Sample(AdviceTest):
    def setUp(self):
        super().setUp()
        self.db.text(f"CREATE TABLE log AS {ROWS}")
        self.write("log.csv", *zip(*self.db.rows("SELECT * FROM log")), header="key,size,time,op")
        self.whole = '{"from": "log"}'

    def advise(self, source, **options):
        advice = self.db.value("SELECT lru_advise({}, {})", source, json.dumps(options))
        self.words = " ".join(self.db.value("SELECT lru_advice_render({})", advice).split())
        return json.loads(advice)

    def replay(self, source, cache, capacity, column="hit_rate"):
        return self.db.value(f"SELECT {column} FROM lru_replay({{}}, {{}}, {{}})", source,
                             f"{capacity}B", json.dumps(cache))

    def test_the_command_gives_intervals_that_hold_the_truth(self):
        for options in [], ["--server=redis"], ["--server=nginx", "--ttl=20m"]:
            advice = self.advice(self.command("log.csv", "--sample=20%", "--target=0.6",
                                              "--warmup=0", *options))
            answer, cache = advice["recommendation"], advice["recommendation"]["cache"]
            self.assertEqual([advice["reading"][f]
                              for f in ("reads", "sample", "is_sampled_to_fit")],
                             [READS, 0.2, False])
            self.assertEqual((answer["is_exact"], advice["warnings"]), (False, []))
            for field in "hit_rate", "hit_rate_error":
                self.assertAlmostEqual(answer[field], self.replay(
                    advice["source"], cache, answer["capacity"], field), places=5)
            for point in answer, *advice["curve"][-3:]:
                rate = point.get("hit_rate") or point["hit_rates"][answer["choice"]]
                self.assertAlmostEqual(rate, self.replay(self.whole, cache, point["capacity"]),
                                       delta=point["hit_rate_error"])
            self.assertGreaterEqual(self.replay(self.whole, cache, answer["safe_capacity"]), 0.6)
            shown = f"{100 * answer['hit_rate']:.1f}% ± {100 * answer['hit_rate_error']:.1f}%"
            for text in self.words, self.page().text:
                self.assertIn(shown, text)
                self.assertIn("A sample of 20% of the keys", text)

    def test_the_range_of_a_running_cache_allows_for_the_sample(self):
        whole, sampled = (self.advise(self.whole, capacity="20MB", policy="lru",
                                      sample=rate)["recommendation"] for rate in (1, 0.2))
        self.assertTrue(sampled["hit_rate_low"] < whole["hit_rate"] < sampled["hit_rate_high"])
        self.assertGreater(sampled["hit_rate_high"] - sampled["hit_rate_low"],
                           2 * sampled["hit_rate_error"])

    def test_misses_and_keys_are_those_of_the_whole_source(self):
        whole = self.advise(self.whole, server="memcached", capacity="40MiB", warmup="10%")
        advice = self.advise(self.whole, server="memcached", capacity="40MiB", warmup="10%",
                             sample=0.25)
        misses, due = advice["misses"], whole["misses"]
        self.assertAlmostEqual(misses["by_cause"]["pass"], READS * 0.9 / 20, delta=5)
        for cause in "first", "evicted":
            self.assertAlmostEqual(misses["by_cause"][cause] / due["by_cause"][cause], 1, delta=0.1)
        self.assertEqual(sum(period["reads"] for period in misses["by_time"]), READS * 0.9)
        self.assertEqual([(group["group"], group["hit_rate"]) for group in misses["by_group"]],
                         [("/a/", None), ("/b/", None)])
        self.assertAlmostEqual(misses["by_group"][0]["share_of_misses"], 0.75, delta=0.03)
        for part, field in ("workload", "distinct_keys"), ("growth", "keys_at_end"):
            self.assertAlmostEqual(advice[part][field] / whole[part][field], 1, delta=0.05)
        self.assertIsNone(advice["workload"]["skew"])

    def test_it_samples_by_itself_only_when_the_source_does_not_fit(self):
        whole = self.advise(self.whole, server="redis", capacity="40MiB")
        self.assertIsNone(whole["reading"]["sample"])
        self.assertNotRegex(self.words, "±|ample")
        self.db.text("SELECT lrubloom_config('memory', 6000000)")
        for source in self.whole, "file:log.csv":
            advice = self.advise(source, server="redis", capacity="40MiB")
            self.assertIn("The log would not fit in memory, so a sample of", self.words)
            answer = advice["recommendation"]
            self.assertAlmostEqual(answer["hit_rate"], whole["recommendation"]["hit_rate"],
                                   delta=answer["hit_rate_error"])

    def test_what_a_sample_cannot_tell_gets_a_warning(self):
        for options, phrase in [({"target": 0.01}, "holds too few of the sample's keys"),
                                ({"capacity": 30}, "The sample gives no firm answer"),
                                ({"members": "log"}, "members was not tried")]:
            [warning] = self.advise("SELECT key FROM log", sample=0.1, **options)["warnings"]
            self.assertIn(phrase, warning)
        self.advise("SELECT key FROM log", sample=0.1, target=0.01)
        self.assertNotIn("was tried too", self.words)

    def test_a_target_out_of_reach(self):
        shortfall = self.advise(self.whole, sample=0.2, server="redis", warmup=0)["shortfall"]
        self.assertIn("By the sample, no size reaches 90%", self.words)
        self.assertAlmostEqual(shortfall["hit_rate"],
                               self.replay(self.whole, {"policy": "lru"}, 1 << 40),
                               delta=shortfall["hit_rate_error"])

    def test_samples_that_are_refused(self):
        for rate, phrase in [("0", "a share of the keys"), ("5", "a share of the keys"),
                             ("some", "must be auto"), ("0.1%", "too few to tell anything")]:
            run = self.command("log.csv", "--sample", rate)
            self.assertEqual(run.returncode, 1)
            self.assertIn(phrase, run.stderr)


if __name__ == "__main__":
    main()
