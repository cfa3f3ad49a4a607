"""The advice's numbers are the models', and its words say what those numbers mean."""

import random
import gzip
import re
import subprocess

from harness.advice import EXAMPLE_LOG, AdviceTest, random_log
from harness.advice_claims import SIMPLEST_FIRST
from harness.shell import ROOT, main
from models.bloom import Filter, mean_rate
from models.policies import hits, pipeline

KEYS, SIZES, TIMES = random_log(0)


def expiring_lru_hits(requests, capacity, ttl):
    """A request is a key, a size and a time."""
    stored, count = {}, 0
    for key, size, time in requests:
        stored = {other: entry for other, entry in stored.items() if time < entry[1] + ttl}
        if key in stored:
            stored[key] = stored.pop(key)
            count += 1
        elif size <= capacity:
            while size + sum(size for size, _ in stored.values()) > capacity:
                del stored[next(iter(stored))]
            stored[key] = size, time
    return count


def fill_sizes(requests):
    """A size of 0 becomes the key's latest, or else its next, or else the mean."""
    given = [size for _, size, _ in requests if size]
    known = {key: size for key, size, _ in reversed(requests) if size}
    filled = []
    for key, size, time in requests:
        known[key] = size or known.get(key, sum(given) // len(given))
        filled.append((key, known[key], time))
    return filled


class LogTest(AdviceTest):
    def command(self, *arguments):
        """From an empty start, where a plain model gives every figure exactly."""
        return super().command("--warmup=0", *arguments)

    def advise(self, keys, *options):
        return self.advice(self.command(self.write("trace.txt", keys), *options))

    def advise_on_log(self, *options, log=(KEYS, SIZES, TIMES)):
        file = self.write("log.csv", *log, header="key,size,time")
        return self.advice(self.command(file, *options))


class Sizes(LogTest):
    def test_in_entries(self):
        for seed, target in (1, 0.3), (2, 0.55), (3, 0.7):
            keys, _, _ = random_log(seed)
            advice = self.advise(keys, "--target", str(target))
            self.assertRight(advice, keys, target)
            size, least = advice["entries"]["target"], advice["entries"]["least_room"]
            self.assertEqual((size["hits"], size["is_exact"]), (hits(keys, size["capacity"]), True))
            self.assertIn(f"run {least['policy']} with {least['capacity']} entries.", self.words)
            self.assertIn(f"than lru, which would need {size['capacity']} entries", self.words)
            for policy in SIMPLEST_FIRST:
                self.assertLess(hits(keys, least["falls_short_at"], policy) / len(keys), target)

    def test_in_bytes(self):
        advice = self.advise_on_log("--target", "50%")
        self.assertRight(advice, KEYS, 0.5, SIZES, TIMES)
        self.assertIn(f"with {advice['recommendation']['capacity'] / 1000:g} kB.", self.words)

    def test_with_a_ttl(self):
        advice = self.advise_on_log("--target=0.4", "--ttl=1.5m")
        self.assertRight(advice, KEYS, 0.4, SIZES, TIMES, 90)
        self.assertEqual(advice["recommendation"]["cache"]["ttl"], 90)
        self.assertIn("and a TTL of 90s", self.words)

    def test_a_target_that_is_met_to_the_last_hit(self):
        keys = list("abc") * 10
        self.assertRight(self.advise(keys), keys, 0.9)
        self.assertIn("run lru with 3 entries", self.words)
        self.assertRight(self.advise(keys, "--target", "90.0001%"), keys, 0.900001)
        self.assertIn("No size reaches 90.0001% on this log", self.words)

    def test_what_a_capacity_gives(self):
        advice = self.advise(KEYS, "--capacity", "40", "--target", "99%")
        due = {policy: hits(KEYS, 40, policy) for policy in SIMPLEST_FIRST}
        answer = advice["recommendation"]
        self.assertEqual((answer["choice"], answer["capacity"], answer["hits"]),
                         (max(due, key=due.get), 40, max(due.values())))
        self.assertIn("That falls short of the target of 99%", self.words)
        self.assertIn(f"lru, which would hit {100 * due['lru'] / len(KEYS):.1f}%", self.words)

    def test_a_policy_can_be_fixed(self):
        for policy in "lru", "fifo":
            advice = self.advise(KEYS, "--target=0.5", "--policy", policy.upper())
            answer = advice["recommendation"]
            self.assertEqual((advice["choices"], answer["hits"]),
                             ([policy], hits(KEYS, answer["capacity"], policy)))
            self.assertLess(hits(KEYS, answer["falls_short_at"], policy), len(KEYS) / 2)
        for server, policy, choices in ("redis", "lfu", 1), ("nginx", "lru", 2):
            advice = self.advise_on_log("--server", server, "--policy", policy, "--ttl=1h")
            self.assertEqual(len(advice["choices"]), choices)

    def test_a_warm_up_is_not_counted(self):
        advice = self.advise(list("abc") * 10, "--warmup", "10%", "--target", "1")
        self.assertEqual(advice["recommendation"]["hit_rate"], 1)
        self.assertIn("Expect 100% of reads after a warm-up of 3 reads", self.words)

    def test_the_cheapest_size(self):
        """A MB of room costs 1 a month. Over a month, a hot key saves 2.97 and a warm one 0.03."""
        keys = [f"hot{n}" for n in range(10)] * 100 + [f"warm{n}" for n in range(90)] * 2
        log = keys, [1_000_000] * len(keys), range(len(keys))
        prices = "--memory-price=1000", "--period=30d"
        advice = self.advise_on_log(*prices, "--miss-price=0.03", log=log)
        self.assertHolds(advice)
        self.assertEqual(advice["recommendation"]["capacity"], 10_000_000)
        self.assertIn("15.70 a month: 10.00 for room and 5.70 for misses. With no cache, this "
                      "log's traffic costs 35.40", self.words)
        advice = self.advise_on_log(*prices, "--missed-gb-price=0.001", log=log)
        self.assertIsNone(advice["recommendation"])
        self.assertIn("At these prices no cache was found to pay", self.words)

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
        for keys, phrase in [("a", "at 0 s. 1 read;"), ("a" * 20, "run lru with"),
                             ("aba", "for nearly every possible hit, run lru with"),
                             ("abcdefghijklm", "single hit on this log. Every read is its key's")]:
            for size in 1, 7:
                log = keys, [size] * len(keys), range(len(keys))
                advice = self.advise_on_log("--members", "log.csv", log=log)
                self.assertRight(advice, keys, 0.9, *log[1:])
                self.assertIn(phrase, self.words)
                for text in self.words, self.page().text:
                    self.assertNotRegex(text, r"(?i)null|\bnan\b|\binf\b|\(\)| [.,;]")


class Sentences(LogTest):
    def test_one_cold_object_changes_no_verdict(self):
        keys, sizes, times = random_log(4, accesses=4000)
        before = self.advise_on_log("--target=0.6", log=(keys, sizes, times))
        for place in len(keys), 2000:
            log = [[*column[:place], value, *column[place:]]
                   for column, value in zip((keys, sizes, times), ("cold", 10**13, place // 2))]
            after = self.advise_on_log("--target=0.6", log=log)
            self.assertNotEqual(after["bytes"]["best_policy"], "lru")
            self.assertEqual(*[(advice["bytes"]["best_policy"], advice["recommendation"]["choice"],
                                [point["capacity"] for point in advice["curve"]])
                               for advice in (before, after)])

    def test_a_tie_is_called_a_tie(self):
        advice = self.advise_on_log("--ttl=2")
        self.assertRight(advice, KEYS, 0.9, SIZES, TIMES, 2)
        self.assertTrue(any(rung["misses_saved"] for rung in advice["entries"]["comparison"]))
        self.assertEqual((advice["entries"]["best_policy"], advice["fallback"]["choice"]),
                         ("lru", "lru"))
        advice = self.advise(list("abc") * 50)
        self.assertIn("Each other policy was tried too, and is at best a tie", self.words)

    def test_a_short_log_is_told_apart_from_a_workload_that_cannot_hit(self):
        advice = self.advise(KEYS)
        first = f"{100 * len(set(KEYS)) / len(KEYS):.1f}% first reads"
        self.assertEqual((advice["recommendation"], advice["shortfall"]["limit"]), (None, "log"))
        self.assertIn(first + ". That is a limit of this log", self.words)
        self.advise(KEYS, "--target=100%")
        self.assertIn("A longer one may come near 100%", self.words)

        advice = self.advise_on_log("--target=0.5", "--ttl=10")
        self.assertRight(advice, KEYS, 0.5, SIZES, TIMES, 10)
        most = advice["workload"]["max_hits"]
        expired = len(KEYS) - len(set(KEYS)) - most
        self.assertIn(f"{100 * expired / len(KEYS):.1f}% expired, {first}. That is a limit of the "
                      "workload and the TTL", self.words)
        self.assertAlmostEqual(advice["shortfall"]["running_hit_rate"],
                               (most + len(set(KEYS[:20]))) / len(KEYS), places=5)

    def test_a_working_set_that_still_grows(self):
        self.assertIs(self.advise([*range(50)] * 4)["growth"]["is_growing"], False)
        self.assertNotIn("growing", self.words)
        stream = [n // 4 * 2 + n % 2 for n in range(len(TIMES))]
        self.assertIs(self.advise(stream)["growth"]["is_growing"], True)
        self.assertIn("still growing, from 540 to 600 keys", self.words)
        advice = self.advise_on_log("--ttl=20", log=(stream, SIZES, TIMES))
        self.assertEqual(advice["growth"],
                         {"keys_before": 22, "keys_at_end": 20, "is_growing": False})

    def test_misses_by_prefix(self):
        keys = [f"/api/v1/{kind}/{n % count}" for n in range(60)
                for kind, count in (("users", 30), ("items", 10))]
        groups = self.advise(keys, "--capacity=100")["misses"]["by_group"]
        self.assertEqual([(group["group"], group["reads"], group["misses"]) for group in groups],
                         [("/api/v1/users/", 60, 30), ("/api/v1/items/", 60, 10)])
        self.assertIn("75.0% are under '/api/v1/users/' and 25.0% under", self.words)

    def test_changes_that_would_help(self):
        """A few hot keys, between which come objects that are read once."""
        keys = [key for n in range(300) for key in (f"/hot{n % 30}?utm_id={n % 4}", f"/once{n}")]
        log = keys, [100 if "hot" in key else 3000 for key in keys], range(len(keys))
        seen = set()
        for options in ["--capacity=300"], ["--capacity=5kB"], ["--capacity=1MB", "--ttl=100"]:
            advice = self.advise_on_log(*options, log=log)
            self.assertHolds(advice)
            seen |= {change["change"] for change in advice["what_if"]}
        self.assertRegex(self.words, r"Dropping utm_\* from the keys adds .* A TTL of 200s adds")
        self.assertEqual(seen, {"drop_query", "ttl", "doorkeeper"})

    def test_when_everything_expires(self):
        self.assertRight(self.advise_on_log("--ttl", "0"), KEYS, 0.9, SIZES, TIMES, 0)
        self.assertRegex(self.words, r"No cache has a single hit .* misses: [\d.]+% expired")

    def test_skew(self):
        for skew, busy in ("slight", 3), ("moderate", 40), ("strong", 400):
            keys = [*range(1000)] * 2 + [*range(10)] * busy
            self.assertEqual(self.advise(keys)["workload"]["skew"], skew)
            share = 10 * (busy + 2) / len(keys)
            self.assertIn(f"Skew is {skew}: the ten busiest draw {100 * share:.1f}%", self.words)


class Members(LogTest):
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
        self.assertIn(f"members pays: for {bloom['bytes']} bytes it saves {saved} of the {alone}",
                      self.words)

    def test_a_filter_with_a_ttl(self):
        members = sorted(set(KEYS))[::2]
        advice = self.advise_on_log("--members", self.write("m.txt", members), "--ttl", "30")
        bloom, capacity = advice["bloom"], advice["entries"]["plateau"]["capacity"]
        passes = self.members_filter(bloom, members)
        passed = zip(*[(key, time) for key, time in zip(KEYS, TIMES) if key in passes])
        for field, (keys, times) in ("lru_only", (KEYS, TIMES)), ("with_bloom", passed):
            hit = expiring_lru_hits(zip(keys, [1] * len(keys), times), capacity, 30)
            self.assertEqual(bloom["db_calls_" + field], len(keys) - hit)

    def test_a_filter_that_does_not_pay(self):
        for absent, phrase in (0, "it saves none of"), (3, r"it saves \d of"):
            members = self.write("m.txt", sorted(set(KEYS))[:len(set(KEYS)) - absent])
            self.assertIs(self.advise(KEYS, "--members", members)["bloom"]["pays"], False)
            self.assertRegex(self.words, "does not pay: .*" + phrase)

    def test_members_that_match_no_request_get_a_warning(self):
        [warning] = self.advise(KEYS, "--members", self.write("m.txt", ["K1"]))["warnings"]
        self.assertIn("No requested key is a member", warning)
        self.assertIn(warning, self.words)


class Servers(LogTest):
    def settings(self, *options, log=(KEYS, SIZES, TIMES)):
        run = self.command(self.write("log.csv", *log, header="key,size,time"), *options)
        advice = self.advice(run)
        self.assertHolds(advice)
        self.assertEqual(re.findall(r"^ {4}(\S.*)", run.stdout, re.M),
                         [line for line in advice["recommendation"]["settings"]
                          + advice["logging_settings"] if line[0] != " "])
        return advice["recommendation"]["settings"]

    def test_each_servers_own_words(self):
        self.assertEqual(self.settings("--server=redis", "--capacity=2GiB"),
                         ["maxmemory 2gb", "maxmemory-policy allkeys-lru"])
        self.assertEqual(self.settings("--server=valkey", "--capacity=2GB", "--ttl=1h")[0],
                         "maxmemory 1953125kb")
        self.assertIn("The TTL is for your application to set", self.words)
        self.assertEqual(self.settings("--server=memcached", "--capacity=2GB"), ["-m 1907"])
        self.assertEqual(
            self.settings("--server=nginx", "--capacity=5000001B", "--ttl=2h", "--cache-path=/c"),
            ["proxy_cache_path /c levels=1:2 keys_zone=cache:1m max_size=5000001 inactive=2h;",
             "proxy_cache_valid 200 203 301 302 308 2h;", "proxy_cache_min_uses 1;",
             'proxy_cache_key "$proxy_host $scheme://$host:$server_port$request_uri";'])

    def test_a_servers_own_choices_are_searched(self):
        keys = [key for n in range(2000) for key in (f"hot{n % 100}", f"once{n}", f"other{n}")]
        log = keys, [20_000] * len(keys), range(len(keys))
        self.assertEqual(self.settings("--server=redis", "--server-version=8", "--target=0.25",
                                       log=(*log[:2], [n / 100 for n in log[2]]))[1],
                         "maxmemory-policy allkeys-lfu")
        self.assertEqual(self.settings("--server=nginx", "--ttl=1d", "--target=0.25", log=log)[2],
                         "proxy_cache_min_uses 2;")

    def test_memcached_is_told_of_items_that_are_too_large(self):
        log = list("ab") * 20, [100, 3_000_000] * 20, range(40)
        self.settings("--server=memcached", "--capacity=64MiB", log=log)
        self.assertIn("Allowing items of up to 4 MiB with -I adds 47.5 points", self.words)

    def test_memcached_gets_larger_items_if_the_target_needs_them(self):
        """Of 41 reads, 19 can hit on small items, 19 on one of 3 MB, and none on the last."""
        log = [*"ab" * 20, "c"], [100, 3_000_000] * 20 + [500_000_000], range(41)
        self.assertEqual(self.settings("--server=memcached", "--target=0.4", log=log), ["-m 2"])
        self.assertEqual(self.settings("--server=memcached", "--target=0.9", log=log),
                         ["-m 8", "-I 4m"])

    def test_a_recognised_log_is_pointed_to_its_server(self):
        self.advice(self.command(EXAMPLE_LOG))
        self.assertIn("add --server nginx.", self.words)
        self.advise_on_log()
        self.assertNotIn("--server", self.words)

    def test_the_hit_rate_that_the_server_had(self):
        lines = [f'::1 - - [01/Mar/2024:10:00:0{n} +0000] "GET /a HTTP/1.1" 200 5 "-" "-" {status}'
                 for n, status in enumerate(["MISS", "HIT", "EXPIRED", "MISS"])]
        advice = self.advice(self.command(self.write("access.log", lines), "--target=0.7"))
        self.assertEqual(advice["observed"], {"reads": 4, "hits": 1, "hit_rate": 0.25})
        self.assertIn("Now The cache hits 25.0% of reads", self.words)


class Readme(AdviceTest):
    AWK = r"""$6 == "\"GET" || $6 == "\"HEAD" {
        split($4, t, ":")
        print $7, t[2] * 3600 + t[3] * 60 + t[4], $9 ~ /^(200|203|206|301|302|304|308)$/,
              $6 == "\"GET" && $9 != 206 && $9 != 304 ? $10 + 0 : 0
    }"""

    def test_the_first_command_prints_what_is_shown_and_counts_as_the_log_does(self):
        readme = (ROOT / "README.md").read_text()
        command = re.search(r"^scripts/advise [^#\n]*", readme, re.M)[0].split()
        run = subprocess.run([*command, "--out", self.out], cwd=ROOT, text=True,
                             capture_output=True)
        advice = self.advice(run)
        for line in re.findall(r"^(?:Now|Advised| +Expect|    proxy_cache).*", run.stdout, re.M):
            self.assertIn(line, readme)
        reads = re.findall(r'"GET .* (\S+)$', gzip.open(ROOT / command[-1], "rt").read(), re.M)
        self.assertEqual(advice["now"]["hit_rate"], round(reads.count("HIT") / len(reads), 6))

    def test_a_log_without_statuses_gives_what_awk_and_a_plain_model_do(self):
        advice = self.advice(self.command(EXAMPLE_LOG, "--server=nginx", "--ttl=10m",
                                          "--target=80%"))
        printed = subprocess.check_output(["awk", self.AWK, EXAMPLE_LOG], text=True)
        rows = [(url, *map(int, rest)) for url, *rest in map(str.split, printed.splitlines())]
        lines = len(EXAMPLE_LOG.read_text().splitlines())
        self.assertEqual([advice["reading"][f] for f in ("reads", "skipped", "unreadable")],
                         [len(rows), lines - len(rows), 0])
        self.assertEqual(advice["workload"]["distinct_keys"], len({url for url, *_ in rows}))
        gets = fill_sizes([(url, size, time) for url, time, is_get, size
                           in sorted(rows, key=lambda row: row[1]) if is_get])
        ttl, size = advice["ttl_seconds"], advice["bytes"]["target"]
        self.assertEqual(advice["workload"]["max_hits"], expiring_lru_hits(gets, 1 << 60, ttl))
        self.assertEqual(size["hits"], expiring_lru_hits(gets, size["capacity"], ttl))
        self.assertLess(expiring_lru_hits(gets, size["falls_short_at"], ttl),
                        advice["target_hit_rate"] * len(rows))
        self.assertEqual(advice["misses"]["by_cause"]["pass"], len(rows) - len(gets))
        self.assertHolds(advice)


if __name__ == "__main__":
    main()
