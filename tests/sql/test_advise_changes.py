"""Changes to a site, by family of paths. Each log is an hour in which a path comes every 20
seconds, so the hits before and after a change can be worked out."""

import json

from harness.advice import AdviceTest
from harness.logs import START
from harness.shell import main

HOUR, STEP = 3600, 20
ROUNDS = HOUR // STEP


def lines(path, control, ttl=None, cookie="-", status="MISS", offset=0):
    """As a cache with room for everything logs them, from empty."""
    for second in range(0, HOUR, STEP):
        cache = status if not ttl else "HIT" if second % ttl else "EXPIRED" if second else "MISS"
        yield second + offset, {
            "time": START + second + offset, "uri": path, "status": 200, "bytes": 4000,
            "cache_status": cache, "cache_control": control, "set_cookie": cookie}


class Changes(AdviceTest):
    def advise(self, *paths, server="nginx"):
        rows = sorted((row for each in paths for row in each), key=lambda row: row[0])
        (self.folder / "log").write_text("".join(json.dumps(row) + "\n" for _, row in rows))
        advice = self.advice(self.command("log", f"--server={server}", "--capacity=1GB",
                                          "--warmup=0"))
        self.reads = len(rows)
        self.changes = {each["change"]: each for each in advice["what_if"]}
        return advice

    def assertGains(self, kind, family, hits):
        change = self.changes[kind]
        self.assertEqual(change["family"], family)
        self.assertAlmostEqual(change["gain"] * self.reads, hits, delta=0.01)
        self.assertIn(change["risk"], self.page().text)
        return change

    def test_a_longer_ttl(self):
        advice = self.advise(lines("/news", "max-age=50", 60),
                             lines("/app.js", "max-age=9999", 9999))
        # 60 misses become one for each 320 seconds.
        change = self.assertGains("family_ttl", "/news", 60 - 12)
        self.assertEqual((change["ttl"], change["lines"]), (300, ["Cache-Control: s-maxage=300"]))
        self.assertAlmostEqual(change["requests_saved"], 48 / 61, 5)
        self.assertEqual([(each["family"], each["ttl"]) for each in advice["families"]],
                         [("/news", 50), ("/app.js", 9999)])

    def test_storing_a_family_but_never_a_personal_one(self):
        self.advise(lines("/prices", "no-store"), lines("/cart", "no-store"),
                    lines("/feed", "private"))
        self.assertEqual(len(self.changes), 1)
        self.assertGains("store", "/prices", ROUNDS - 45)  # a miss for each 80 seconds
        self.assertIn("'/cart' is 33.3% of misses and is never stored", self.words)
        self.advise(lines("/api/prices", "no-store"), lines("/api/cart", "no-store"))
        self.assertEqual(self.changes, {})

    def test_paths_of_a_family_that_set_a_cookie(self):
        self.advise(*(lines(f"/product/{n}", "max-age=9999", 9999, offset=n) for n in range(1, 19)),
                    lines("/product/19", "max-age=9999", cookie="1"))
        self.assertGains("no_cookie", "/product/*", ROUNDS - 1)
        self.assertIn("5.3% of its reads set a cookie", self.words)

    def test_visitors_who_bypass_the_cache(self):
        for server, word in ("nginx", "proxy_cache_bypass"), ("varnish", "Cookie"):
            self.advise(lines("/logo.png", "max-age=9999", 9999),
                        lines("/logo.png", "max-age=9999", status="BYPASS",
                              offset=1), server=server)
            self.assertIn(word,
                          " ".join(self.assertGains("no_bypass", "/logo.png", ROUNDS)["lines"]))

    def test_a_parameter_that_splits_the_cache(self):
        for server in "nginx", "varnish":
            self.advise([(second, row | {"uri": f"/sale?gclid=x{second}"})
                         for second, row in lines("", "max-age=9999")], server=server)
            change = self.assertGains("drop_query", None, ROUNDS - 1)
            self.assertIn("gclid", " ".join(change["lines"]))


if __name__ == "__main__":
    main()
