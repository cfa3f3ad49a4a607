"""The rules that a web log's statuses and headers give, against caches whose rules are known."""

import json
import random
import time

from harness.logs import LOGS, START, LogTest, combined
from harness.shell import main
from models.web_cache import FORMAT, HEADERS, Cache, Section, run

SITE = [Section("/img/{}.jpg", 3000, 86400, weight=3),
        Section("/product/{}", 1500, 120, varies=True, cookie_every=10, bypassed=0.1, weight=3),
        Section("/api/cart", 1, 0),
        Section("/api/stock/{}", 200, 20),
        Section("/files/{}.css", 100, 600, varies=True),
        Section("/files/{}.json", 100, 45),
        Section("/gone/{}", 50, 300, status=404, weight=0.5)]
TRUTH = {"/img/*.jpg": (1, None, 0), "/product/*": (1, 120, 1), "/api/cart": (0, None, 0),
         "/api/stock/*": (1, 20, 0), "/files/*.css": (1, 600, 1), "/files/*.json": (1, 45, 0),
         "/gone/* (404)": (1, 300, 0)}


def line(second, target, tail, status=200, size=1000, method="GET"):
    date = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(START + second))
    return combined(target, status, size, method, date=date, tail=f' "-" "curl/8" {tail}')


class RulesTest(LogTest):
    def logged(self, lines, log_format=FORMAT, **members):
        self.save(lines)
        return json.dumps({"file": "log", "log_format": log_format, **members})

    def rules(self, source, columns="is_cacheable, iif(ttl_is_lower_bound, NULL, ttl), varies"):
        rows = self.db.rows(f"SELECT family, {columns} FROM trace_rules({{}})", source)
        return {row[0]: row[1:] for row in rows}

    def hit_rate(self, source, entries, cache="lru"):
        return self.db.value("SELECT hit_rate FROM lru_replay({}, {}, {})", source, entries, cache)

    def applied(self, source, columns):
        return self.db.rows(f"SELECT {columns} FROM trace_rows(trace_load({{}}))", source)


class Cases(RulesTest):
    def test_hit_rates_that_the_statuses_settle(self):
        nginx = json.dumps({"server": "nginx", "valid": 600, "inactive": 3600})
        for name, truth, without in [("never_cached", 0, 0.995), ("bypass", 0, 0.995),
                                     ("uncached_location", 0, None), ("immutable", 0.975, 0),
                                     ("cached404", 0.995, 0)]:
            with self.subTest(name):
                source = {"file": str(LOGS / "rules" / f"{name}.log")}
                self.assertEqual(self.hit_rate(json.dumps(source), "1GB", nginx), truth)
                if without is not None:
                    off = json.dumps({**source, "rules": False})
                    self.assertEqual(self.hit_rate(off, "1GB", nginx), without)
                    self.assertEqual(self.rules(off), {})

    def test_a_range_is_the_least_that_its_object_can_be(self):
        sizes = self.applied(f"file:{LOGS}/rules/range.log", "DISTINCT key, size")
        self.assertEqual([size for key, size in sizes if "media" in key], [1 << 20] * 10)

    def test_a_column_of_dashes_is_no_evidence(self):
        source = self.logged([line(second, "/a", "-") for second in range(4)])
        self.assertEqual((self.rules(source), self.hit_rate(source, 1)), ({}, 0.75))

    def test_rules_is_true_or_false(self):
        self.assertNotRead([combined()], "rules must be true or false", rules="nginx")


class Statuses(RulesTest):
    def assertPredicts(self, source, entries, points, policy="lru", **options):
        for size in entries // 4, entries, entries * 4:
            self.assertAlmostEqual(self.hit_rate(source, size, policy),
                                   run(SITE, Cache(size, **options))[1], delta=points / 100,
                                   msg=size)

    def test_varnish_logs_no_expiry_and_renews_in_its_grace(self):
        rules = self.rules(self.logged(run(SITE, Cache(2000, is_varnish=True))[0]))
        self.assertEqual(rules, {name: (*rule[:2], 0) for name, rule in TRUTH.items()})

    def test_eviction_is_no_rule(self):
        site = [Section("/a/{}", 5000, 86400), Section("/b/{}", 5000, 86400)]
        for is_varnish in False, True:
            source = self.logged(run(site, Cache(40, is_varnish))[0])
            self.assertEqual(self.rules(source, "passes"), {"/a/*": (0,), "/b/*": (0,)})
            self.assertAlmostEqual(self.hit_rate(source, 160),
                                   run(site, Cache(160, is_varnish))[1], delta=0.02)

    def test_min_uses_is_no_refusal(self):
        source = self.logged(run(SITE, Cache(600, min_uses=2))[0])
        self.assertEqual(self.rules(source, "passes")["/img/*.jpg"], (0,))
        self.assertEqual(self.rules(source)["/product/*"], (1, 120, 1))

    def test_stale_answers_are_hits_whatever_the_headers_say(self):
        lines, _ = run(SITE, Cache(600, serves_stale=True), headers=True)
        self.assertPredicts(self.logged(lines, HEADERS), 600, 1, serves_stale=True)

    def test_a_sample_accounts_for_a_busy_path_that_it_lacks(self):
        site = [Section("/img/{}.jpg", 20000, 86400, weight=2), Section("/api/cart", 1, 0)]
        lines, observed = run(site, Cache(20000), reads=30000)
        sources = [self.logged(lines, sample=0.25, seed=seed) for seed in range(4)]
        self.assertIn(False, ["/api/cart" in self.rules(source) for source in sources])
        for source in sources:
            self.assertAlmostEqual(self.hit_rate(source, 20000), observed, delta=0.02)

    def test_packing_keeps_the_effect_and_the_curve_leaves_out_the_ttls(self):
        source = self.logged(run(SITE, Cache(600), reads=3000)[0])
        packed = self.db.value("SELECT trace_load({})", source)
        self.assertEqual(self.hit_rate(packed, 300), self.hit_rate(source, 300))
        lasting = self.hit_rate(json.dumps({**json.loads(source), "ttl": None}), 300)
        self.assertGreater(lasting, self.hit_rate(source, 300))
        for each in source, packed:
            self.assertEqual(self.db.value("SELECT hit_rate FROM lru_curve({}, 300)", each),
                             lasting)

    def test_aligned_ranges_that_miss_one_by_one_are_slices(self):
        def ranges(path, statuses):
            return [line(3 * n, path, f'{status} "bytes={n % 4 << 20}-{(n % 4 + 1 << 20) - 1}"',
                         206, 1 << 20) for n, status in enumerate(statuses)]
        lines = (ranges("/sliced/a", ["MISS"] * 4 + ["HIT"])
                 + ranges("/whole/a", ["MISS"] + ["HIT"] * 4))
        sizes = dict(self.applied(self.logged(lines, FORMAT + ' "$http_range"'), "key, size"))
        self.assertEqual(sizes, {"/whole/a": 4 << 20, "/sliced/a": 1 << 20,
                                 **{f"/sliced/a#s{n}": 1 << 20 for n in (1, 2, 3)}})


class Headers(RulesTest):
    def test_only_varnish_takes_off_the_age(self):
        log_format = FORMAT + ' "$upstream_http_cache_control" $upstream_http_age'
        for status, ttl in ("MISS", 600), ("miss", 500):
            source = self.logged([line(0, "/a", f'{status} "max-age=600" 100')], log_format)
            self.assertEqual(self.applied(source, "ttl"), [(ttl,)])

    def test_an_error_with_a_lifetime_is_stored(self):
        lines = [line(0, "/a", '- "max-age=60"', 404), line(0, "/b", '- "-"', 404)]
        source = self.logged(lines, FORMAT + ' "$upstream_http_cache_control"')
        self.assertEqual(self.applied(source, "op"), [("get",), ("pass",)])

    def test_statuses_overrule_headers(self):
        lines, observed = run([Section("/a/{}", 300, 600)], Cache(300), reads=3000)
        for header in "private", "max-age=30", "max-age=86400":
            source = self.logged([f'{each} "{header}"' for each in lines],
                                 FORMAT + ' "$upstream_http_cache_control"')
            self.assertEqual(self.rules(source), {"/a/*": (1, 600, 0)})
            self.assertAlmostEqual(self.hit_rate(source, 300), observed, delta=0.005)

    def test_sizes(self):
        log_format = FORMAT + ' $upstream_http_content_length "$upstream_http_content_range"'
        lines = [line(0, "/a/1", 'MISS 5000 "-"', size=10),
                 line(0, "/a/2", 'MISS 7000 "-"', size=0, method="HEAD"),
                 line(0, "/a/3", 'MISS - "-"', 304, 0),
                 line(0, "/b/1", 'MISS 100 "bytes 0-99/90000"', 206, 100),
                 line(0, "/b/2", 'MISS 30000 "-"', 206, 100)]
        self.assertEqual(self.applied(self.logged(lines, log_format), "size"),
                         [(5000,), (7000,), (6000,), (90000,), (30000,)])


class Families(RulesTest):
    def names(self, urls):
        return set(self.rules(self.logged([line(0, url, "HIT") for url in urls])))

    def test_ids_titles_dates_and_languages_are_wildcards(self):
        rng = random.Random(1)

        def title():
            return "-".join("".join(rng.choices("abcdefgh", k=5)) for _ in range(3))
        urls = [url for n in range(200) for url in (
            f"/{rng.choice(['en', 'de', 'pt-BR'])}/shop/{title()}", f"/{title()}",
            f"/blog/2024/{n % 12 + 1:02}/{title()}.html", f"/u/{rng.getrandbits(64):x}/avatar",
            "http://cdn.example/logo.png")]
        self.assertEqual(self.names(urls), {"/*/shop/*", "/*", "/blog/*/*/*.html", "/u/*/avatar",
                                            "http://cdn.example/logo.png"})

    def test_they_are_bounded_whatever_the_urls(self):
        rng = random.Random(2)
        urls = ["/" + "/".join("".join(rng.choices("abcdef", k=rng.randint(0, 2)))
                               for _ in range(rng.randint(1, 12))) for _ in range(20000)]
        source = self.logged([line(n, url, rng.choice(["HIT", "MISS", "EXPIRED", "BYPASS"]),
                                   rng.choice([200, 200, rng.randrange(100, 600)]))
                              for n, url in enumerate(urls)])
        count, reads = self.db.row("SELECT count(*), sum(reads) FROM trace_rules({})", source)
        self.assertLessEqual(count, 1024)
        self.assertEqual(reads, len(urls))


if __name__ == "__main__":
    main()
