"""Advice for a cache that is already running. A plain LRU with a long past writes the log, and the
same requests in an LRU of another size give the truth. scripts/fidelity does so on real servers."""

import functools
import json
import random
from collections import OrderedDict
from datetime import datetime, timezone

from harness.advice import AdviceTest
from harness.shell import main

PAST, LOGGED, OBJECT = 60_000, 12_000, 8000
START = 1_709_287_200


@functools.cache
def requests(paths):
    return random.Random(paths).choices(range(paths),
                                        [rank ** -0.9 for rank in range(1, paths + 1)],
                                        k=PAST + LOGGED)


@functools.cache
def outcomes(paths, capacity):
    """Whether each logged request hits."""
    held, hits = OrderedDict(), []
    for path in requests(paths):
        hits.append(held.pop(path, False))
        held[path] = True
        if len(held) * OBJECT > capacity:
            held.popitem(last=False)
    return hits[PAST:]


def truth(paths, capacity):
    return sum(outcomes(paths, capacity)) / LOGGED


def line(second, path, status, answer=f"200 {OBJECT}"):
    when = datetime.fromtimestamp(START + second, timezone.utc).strftime("%d/%b/%Y:%T")
    return f'192.0.2.1 - - [{when} +0000] "GET {path} HTTP/1.1" {answer} "-" "c" {status}'.strip()


class NowTest(AdviceTest):
    def advise(self, paths, capacity, *options, statuses=("MISS", "HIT")):
        self.write("access.log", [
            line(n // 4, f"/item/{path}", statuses[is_hit]) for n, (path, is_hit)
            in enumerate(zip(requests(paths)[PAST:], outcomes(paths, capacity)))])
        advice = self.advice(self.command("access.log", *options))
        self.answer = advice["recommendation"]
        return advice

    def assertInRange(self, paths):
        due = truth(paths, self.answer["capacity"])
        self.assertTrue(self.answer["hit_rate_low"] <= due <= self.answer["hit_rate_high"],
                        (due, self.answer))
        return due


class LongTrace(AdviceTest):
    def test_the_shortcuts_keep_the_answers(self):
        """Past a million rows a search in bytes starts from a guess, and what the past adds is
        measured on a sample of the keys. lru_replay is held to a plain LRU elsewhere."""
        self.db.text("""CREATE TABLE whole AS SELECT key, 100 + key % 900 + key / 100 AS size
                        FROM trace_zipf(2100000, 400000);
                        CREATE VIEW logged AS SELECT * FROM whole WHERE rowid > 1050000""")
        advice = json.loads(self.db.value(
            "SELECT lru_advise('logged', json_object('target', 0.75, 'policy', 'lru'))"))

        def hits(capacity, source="'logged'", warmup=0):
            return self.db.value(f"""SELECT hits FROM lru_replay({source}, '{capacity}B')
                                     WHERE warmup = {warmup}""")
        ideal, answer = advice["bytes"], advice["recommendation"]
        for size, goal in ((ideal["target"], 0.75 * 1050000),
                           (ideal["plateau"], 0.99 * hits(10**12))):
            self.assertTrue(hits(size["falls_short_at"]) < goal <= hits(size["capacity"]))
            self.assertGreaterEqual(size["falls_short_at"], 0.99 * size["capacity"])
        due = hits(answer["capacity"], "'whole'", warmup=1050000) / 1050000
        self.assertTrue(answer["hit_rate_low"] <= due <= answer["hit_rate_high"], (due, answer))
        self.assertLess(abs(answer["hit_rate"] - due), abs(answer["cold_hit_rate"] - due) / 2)


class Now(NowTest):
    def test_the_three_parts_are_on_the_screen_the_page_and_in_the_json(self):
        advice = self.advise(20_000, 8_000_000, "--current=8MB")
        observed = round(truth(20_000, 8_000_000), 6)
        self.assertLessEqual({"hit_rate": observed, "byte_hit_rate": observed,
                              "capacity": 8_000_000}.items(), advice["now"].items())
        self.assertAlmostEqual(advice["now"]["model_hit_rate"], observed, delta=0.01)
        self.assertEqual((advice["evidence"], advice["warnings"]), ("status", []))
        page = self.page().text
        for text, why in (self.words, "Evidence"), (page, "Why believe it"):
            parts = [f"Now The cache hits {100 * observed:.1f}% of reads", "Advised Grow", why,
                     *advice["assumes"]]
            places = [text.index(part) for part in parts]
            self.assertEqual(places, sorted(places))
        self.assertIn(f"Now: 8 MB, {100 * observed:.1f}%", page)

    def test_the_present_size_is_estimated_from_the_statuses(self):
        for capacity in 2_000_000, 16_000_000:
            now = self.advise(20_000, capacity)["now"]
            self.assertEqual(now["capacity_basis"], "estimated")
            self.assertAlmostEqual(now["capacity"] / capacity, 1, delta=0.15)

    def test_other_sizes_hit_as_promised(self):
        for size, error in ("2MB", 0.02), ("32MB", 0.025):
            for current in ["--current=8MB"], []:
                self.advise(20_000, 8_000_000, "--capacity", size, "--policy=lru", *current)
                self.assertAlmostEqual(self.answer["hit_rate"], self.assertInRange(20_000),
                                       delta=error)

    def test_a_target_is_for_the_running_cache_unless_there_is_a_warmup(self):
        self.advise(20_000, 8_000_000, "--target=60%", "--policy=lru")
        self.assertAlmostEqual(self.assertInRange(20_000), 0.6, delta=0.025)
        self.assertLess(self.answer["cold_hit_rate"], 0.59)
        advice = self.advise(20_000, 8_000_000, "--target=55%", "--warmup=0")
        self.assertEqual(self.answer["hit_rate"], self.answer["cold_hit_rate"])
        self.assertHolds(advice)

    def test_a_model_that_is_off_says_so_first_and_widens_its_range(self):
        advice = self.advise(20_000, 8_000_000, "--current=2MB", "--capacity=4MB", "--policy=lru")
        error = advice["now"]["hit_rate"] - advice["now"]["model_hit_rate"]
        self.assertGreater(error, 0.1)
        self.assertIn(f"The model is {100 * error:.1f} points off", advice["warnings"][0])
        self.assertLess(self.words.index("The model is"), self.words.index("Now "))
        self.assertGreaterEqual(self.answer["hit_rate"] - self.answer["hit_rate_low"], error - 1e-5)


class Review(NowTest):
    def test_it_grows_while_a_doubling_saves_a_twentieth_of_the_misses(self):
        self.advise(1500, 2_000_000, "--current=2MB")
        self.assertEqual((self.answer["action"], self.answer["capacity"]), ("grow", 16_000_000))
        self.assertIn("Grow the cache to 16 MB.", self.words)
        self.assertAlmostEqual(self.answer["change"]["hit_rate"],
                               self.assertInRange(1500) - truth(1500, 2_000_000), delta=0.025)

    def test_it_shrinks_only_to_where_nothing_is_lost(self):
        self.advise(300, 10**9, "--current=1GB")
        self.assertEqual(self.answer["action"], "shrink")
        self.assertLess(self.answer["capacity"], 10 * 300 * OBJECT)
        self.assertEqual(truth(300, self.answer["capacity"]), truth(300, 10**9))

    def test_it_keeps_a_size_that_is_right(self):
        self.advise(300, 300 * OBJECT, f"--current={300 * OBJECT}")
        self.assertEqual((self.answer["action"], self.answer["capacity"]), ("keep", 300 * OBJECT))
        advice = self.advise(300, 10**9)
        self.assertEqual((self.answer["action"], advice["now"]["capacity_basis"]),
                         ("keep", "at_least"))

    def test_a_log_too_short_to_fill_the_cache_is_no_reason_to_shrink_it(self):
        for statuses in ("", ""), ("MISS", "HIT"):
            self.advise(20_000, 100_000_000, "--current=100MB", statuses=statuses)
            self.assertNotEqual(self.answer["action"], "shrink")

    def test_a_loss_comes_first(self):
        self.advise(20_000, 8_000_000, "--current=8MB", "--capacity=2MB", "--policy=lru")
        change = self.answer["change"]
        lost = truth(20_000, 8_000_000) - truth(20_000, 2_000_000)
        self.assertAlmostEqual(change["origin_requests"] / LOGGED, lost, delta=0.02)
        for text in self.words, self.page().text:
            self.assertIn(f"Advised This loses {-100 * change['hit_rate']:.1f} points against now: "
                          f"the origin gets {change['origin_requests']:,} more requests", text)

    def test_a_cdn_gets_no_size_unless_one_is_asked_for(self):
        self.write("cdn.log", [json.dumps({
            "EdgeStartTimestamp": START + n, "ClientRequestHost": "a.example",
            "ClientRequestMethod": "GET", "ClientRequestURI": f"/item/{n % 50}",
            "EdgeResponseStatus": 200, "EdgeResponseBytes": OBJECT,
            "CacheCacheStatus": "hit" if n >= 50 else "miss"}) for n in range(200)])
        advice = self.advice(self.command("cdn.log"))
        self.assertEqual((advice["now"]["hit_rate"], advice["recommendation"], advice["fallback"]),
                         (0.75, None, None))
        self.assertIn("A CDN's size is not yours to choose", self.words)
        self.assertTrue(self.advice(self.command("cdn.log", "--target=50%"))["recommendation"])


class Nginx(NowTest):
    def test_a_configuration_names_the_server_and_the_log_format(self):
        self.write("nginx.conf", ["""events {} http {
            log_format own '$msec|$request_uri|$status|$body_bytes_sent|$upstream_cache_status';
            access_log access.log own;
            proxy_cache_path /srv/pages keys_zone=pages:10m max_size=8m inactive=1d;
            server { location / { proxy_pass http://127.0.0.1:1; proxy_cache pages;
                                  proxy_cache_valid 200 1d; } } }"""])
        self.write("access.log", [
            f"{START + n / 4}|/item/{path}|200|{OBJECT}|{'HIT' if is_hit else 'MISS'}"
            for n, (path,
                    is_hit) in enumerate(zip(requests(1500)[PAST:], outcomes(1500, 8 << 20)))])
        advice = self.advice(self.command("access.log", "--current=nginx.conf"))
        self.assertEqual((advice["question"]["server"], advice["now"]["capacity"]),
                         ("nginx", 8 << 20))
        self.assertIn("proxy_cache_path /srv/pages", advice["recommendation"]["settings"][0])
        self.assertEqual(advice, json.loads(self.db.value(
            "SELECT lru_advise({}, {})", f"file:{self.folder.resolve()}/access.log",
            json.dumps({"current": str(self.folder / "nginx.conf")}))))

    def test_without_evidence_the_headline_is_conditional(self):
        advice = self.advise(300, 0, "--server=nginx", "--ttl=10m", "--target=60%",
                             statuses=("", ""))
        self.assertEqual((advice["evidence"], advice["now"]), ("none", None))
        self.assertIn("Advised If nginx may keep every answer for 10m, then", self.words)
        logging = " ".join(advice["logging_settings"])
        self.assertIn("$upstream_cache_status", logging)
        self.assertIn(" ".join(logging.split()), self.words)
        self.assertIn("--ttl", self.command("access.log", "--server=nginx").stderr)

    def test_the_statuses_overrule_the_ttl_that_was_given(self):
        for due, lines in [
                (0, [line(n, "/api/cart", "MISS") for n in range(200)]),
                (0, [line(n, "/account", "BYPASS") for n in range(200)]),
                (0.975, [line(900 * n, "/app.js", "HIT" if n else "MISS") for n in range(40)]),
                (0.995,
                 [line(n, "/a.ico", "HIT" if n else "MISS", "404 153") for n in range(200)])]:
            advice = self.advice(self.command(self.write("access.log", lines), "--server=nginx",
                                              "--ttl=10m", "--capacity=1GB"))
            self.assertEqual([advice[part]["hit_rate"] for part in ("now", "recommendation")],
                             [due, due])


if __name__ == "__main__":
    main()
