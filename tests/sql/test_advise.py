"""The advice's numbers are the models', and its words and page give those numbers."""

import random
import re
from html.parser import HTMLParser

from advice import SIMPLEST_FIRST, AdviceTest, random_log
from harness import main
from model_bloom import Filter, mean_rate
from model_policies import hits, pipeline, replay

KEYS, SIZES, TIMES = random_log(0)


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


class Advice(AdviceTest):
    def advise(self, keys, *options):
        return self.advice(self.command(self.write("trace.txt", keys), *options))

    def advise_on_log(self, *options, log=(KEYS, SIZES, TIMES)):
        file = self.write("log.csv", *log, header="key,size,time")
        return self.advice(self.command(file, *options))

    def test_in_entries(self):
        for seed, target in (1, 0.3), (2, 0.55), (3, 0.7):
            keys, _, _ = random_log(seed)
            advice = self.advise(keys, "--target", str(target))
            self.assertRight(advice, keys, target)
            size, least = advice["entries"]["target"], advice["entries"]["least_room"]
            self.assertIn(f"LRU needs {size['capacity']} entries (exact)", self.words)
            self.assertIn(f"with {least['policy']}: {least['capacity']} entries", self.words)
            for policy in SIMPLEST_FIRST:
                self.assertLess(hits(keys, least["falls_short_at"], policy) / len(keys), target)

    def test_in_bytes(self):
        advice = self.advise_on_log("--target", "50%")
        self.assertRight(advice, KEYS, 0.5, SIZES)
        self.assertIn(f"or {advice['bytes']['target']['capacity'] / 1000:g} kB (searched to 1%)",
                      self.words)

    def test_with_a_ttl(self):
        advice = self.advise_on_log("--target=0.4", "--ttl=1.5m")
        self.assertRight(advice, KEYS, 0.4, SIZES, TIMES, 90)
        self.assertNotIn("exact", self.words)

    def test_a_ttl_can_put_the_target_out_of_reach(self):
        advice = self.advise_on_log("--target=0.5", "--ttl=10")
        self.assertRight(advice, KEYS, 0.5, SIZES, TIMES, 10)
        expired = len(KEYS) - len(set(KEYS)) - advice["workload"]["max_hits"]
        self.assertIn(f"cannot be reached at any size: {100 * len(set(KEYS)) / len(KEYS):.3g}% of "
                      f"accesses are a key's first, and {100 * expired / len(KEYS):.3g}% find it "
                      "expired", self.words)

    def test_a_target_that_is_met_to_the_last_hit(self):
        keys = list("abc") * 10
        self.assertRight(self.advise(keys), keys, 0.9)
        self.assertIn("LRU needs 3 entries", self.words)
        self.assertRight(self.advise(keys, "--target", "90.0001%"), keys, 0.900001)
        self.assertIn("A 90.0001% hit rate cannot be reached", self.words)

    def test_a_loop_is_lrus_worst_case(self):
        keys = [*range(150)] * 8
        advice = self.advise(keys, "--target", "0.5")
        self.assertRight(advice, keys, 0.5)
        self.assertEqual(advice["entries"]["target"]["capacity"], 150)
        self.assertLess(advice["entries"]["least_room"]["capacity"], 100)

    def test_the_ladder_reaches_down_to_an_early_target(self):
        keys = ["hot", "warm"] * 6000 + [*range(4000)] * 2
        answer = self.advise(keys, "--target", "0.5")["entries"]
        self.assertEqual(answer["target"]["capacity"], 2)
        self.assertEqual(answer["comparison"][0]["capacity"], 1)

    def test_degenerate_traces_get_whole_sentences(self):
        for keys, phrase in [("a", "1 access to 1 key;"), ("a" * 20, "LRU needs 1 entry (exact)"),
                             ("aba", "More stops paying at 2 entries"),
                             ("abcdefghijklm", "no cache helps: no key is requested twice")]:
            for size in 0, 7:
                log = keys, [size] * len(keys), range(len(keys))
                advice = self.advise_on_log("--members", "log.csv", log=log)
                self.assertRight(advice, keys, sizes=log[1])
                self.assertIn(phrase.replace(";", f" ({size} bytes);"), self.words)
                for text in self.words, Page(self.out / "advice.html").text.split("}")[-1]:
                    self.assertNotRegex(text, r"(?i)null|\bnan\b|\binf\b|\(\)| [.,;] (?!optimal)")

    def test_when_everything_expires(self):
        self.assertRight(self.advise_on_log("--ttl", "0"), KEYS, 0.9, SIZES, TIMES, 0)
        self.assertIn("every entry expires before its next request", self.words)

    def test_times_in_milliseconds_get_a_warning_if_they_matter(self):
        log = KEYS, SIZES, [1_700_000_000_000 + 1000 * time for time in TIMES]
        self.assertEqual(self.advise_on_log(log=log)["warnings"], [])
        [warning] = self.advise_on_log("--ttl", "60", log=log)["warnings"]
        self.assertIn("Times such as 1700000599000 were taken for seconds", warning)

    def test_skew(self):
        for skew, busy in ("slight", 3), ("moderate", 40), ("strong", 400):
            keys = [*range(1000)] * 2 + [*range(10)] * busy
            self.assertEqual(self.advise(keys)["workload"]["skew"], skew)
            share = 10 * (busy + 2) / len(keys)
            self.assertIn(f"Skew is {skew}: the 10 busiest draw {100 * share:.3g}%", self.words)

    def members_filter(self, bloom, members):
        self.assertEqual((bloom["members"], bloom["bytes"]), (len(members), -(-bloom["m"] // 8)))
        self.assertLessEqual(mean_rate(len(members), bloom["m"], bloom["k"]), 0.01)
        return Filter(bloom["m"], bloom["k"], members, "xxh3")

    def test_a_filter_that_pays(self):
        members = random.Random(0).sample(sorted(set(KEYS)), 100)
        advice = self.advise(KEYS, "--members", self.write("m.txt", members * 2), "--target=.5")
        bloom, capacity = advice["bloom"], advice["entries"]["target"]["capacity"]
        _, alone, calls, saved, _ = pipeline(members, KEYS, self.members_filter(bloom, members),
                                             capacity)
        self.assertEqual([bloom[f] for f in ("cache_entries", "db_calls_lru_only",
                                             "db_calls_with_bloom", "db_calls_saved", "pays")],
                         [capacity, alone, calls, saved, True])
        self.assertIn(f"A filter pays: for {bloom['bytes']} bytes it saves {saved} of the {alone}",
                      self.words)

    def test_a_filter_with_a_ttl(self):
        members = sorted(set(KEYS))[::2]
        advice = self.advise_on_log("--members", self.write("m.txt", members), "--ttl", "30")
        bloom, capacity = advice["bloom"], advice["entries"]["plateau"]["capacity"]
        passes = self.members_filter(bloom, members)
        passed = zip(*[(key, time) for key, time in zip(KEYS, TIMES) if key in passes])
        for field, (keys, times) in ("lru_only", (KEYS, TIMES)), ("with_bloom", passed):
            self.assertEqual(bloom["db_calls_" + field],
                             sum(not e.hit for e in replay(keys, capacity, times=times, ttl=30)))

    def test_a_filter_that_does_not_pay(self):
        for absent, phrase in (0, "it saves none of"), (3, "under 5%"):
            members = self.write("m.txt", sorted(set(KEYS))[:len(set(KEYS)) - absent])
            self.assertIs(self.advise(KEYS, "--members", members)["bloom"]["pays"], False)
            self.assertRegex(self.words, "A filter does not pay: .*" + phrase)

    def test_members_that_match_no_request_get_a_warning(self):
        [warning] = self.advise(KEYS, "--members", self.write("m.txt", ["K1"]))["warnings"]
        self.assertIn("No requested key is a member", warning)
        self.assertIn(warning, self.words)

    def test_the_screen_is_80_by_24_and_charts_the_ladder(self):
        run = self.command(self.write("trace.txt", KEYS), "--target", "0.5")
        ladder = self.advice(run)["entries"]["comparison"]
        *lines, _ = run.stdout.splitlines()
        self.assertLess(len(lines), 24)
        self.assertLessEqual(max(map(len, lines)), 80)
        rows = re.findall(r"(\d+) \|(#*)(\+*)\.* *\| +(\S+)% +(\w+) +\S+ +(\d+)", run.stdout)
        self.assertEqual(len(rows), max(min(len(ladder), 8), len(ladder) - 1))
        for (capacity, lru_bar, best_bar, lru, best, saved), rung in zip(rows, ladder):
            self.assertEqual((int(capacity), best, int(saved)),
                             (rung["capacity"], rung["best_policy"], rung["misses_saved"]))
            rates = {policy: count / len(KEYS) for policy, count in rung["hits"].items()}
            self.assertAlmostEqual(float(lru), 100 * rates["lru"], delta=0.051)
            self.assertAlmostEqual(len(lru_bar), 25 * rates["lru"], delta=0.5)
            self.assertAlmostEqual(len(lru_bar + best_bar), 25 * rates[best], delta=0.5)

    def test_the_page_stands_alone_and_has_the_screens_words(self):
        advice = self.advise_on_log("--target", "0.5", "--members", self.write("m.txt", KEYS[:50]))
        page = Page(self.out / "advice.html")
        self.assertEqual(page.tags.count("svg"), 2)
        self.assertFalse({"script", "link", "img", "src", "href"} & {*page.tags, *page.attributes})
        self.assertNotRegex(page.text, r"url\(|@import")
        findings = re.sub("Workload|Size|Policy|Bloom", "", self.words.split(" # LRU")[0])
        for sentence in findings.split(". "):
            self.assertIn(sentence.strip(), page.text)
        for rung in advice["entries"]["comparison"]:
            rates = [100 * rung["hits"][p] / len(KEYS) for p in [*SIMPLEST_FIRST, "optimal"]]
            cells = "".join(f"{rate:.2f}" for rate in rates)
            self.assertIn(f"{rung['capacity']}{cells}", page.text)

    def test_a_files_name_stays_text(self):
        for name in ["<script>alert(1)<", """it's "a" $HOME `id` \\n;é &amp; %s""", "2024-01-05",
                     "-x|y\nz", "--help", "file:a"]:
            advice = self.advice(self.command("--members=" + name, "--", self.write(name, KEYS)))
            self.assertEqual(advice["source"], f"file:{self.folder.resolve() / name}")
            page = Page(self.out / "advice.html")
            self.assertNotIn("script", page.tags)
            self.assertEqual(page.text.count("Cache advice for " + name), 2)


if __name__ == "__main__":
    main()
