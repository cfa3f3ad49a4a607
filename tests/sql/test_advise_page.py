"""The screen and the page: their shape, and that a user's text stays text in both."""

import json
import os
import re
import shutil
import subprocess
import unittest

from harness.advice import EXAMPLE_LOG, AdviceTest
from harness.shell import main

NGINX = "--server=nginx", "--ttl=10m", "--target=80%"
HOSTILE = ["<script>document.title='owned'</script>:1", '"><img src=x onerror=alert(1)>:2',
           "\x1b[2J\u202ereversed\x07:3", "W" * 400 + ":4", "&amp;%s%n日本語:5"]

# Runs in a page that shows the advice in frames of two widths.
MEASURE = """<script>onload = () => document.body.textContent = JSON.stringify(
    [...document.querySelectorAll('iframe')].map(({contentDocument: page}) => {
        const edges = selector => [...page.querySelectorAll(selector)].map(
            element => element.getBoundingClientRect());
        const [answer, curve] = edges('h1, .plot');
        return {title: page.title, overflow: page.documentElement.scrollWidth
                                             - page.documentElement.clientWidth,
                leftmost: Math.min(...edges('.plot span').map(edge => edge.left)),
                is_answer_first: answer.bottom < curve.top};
    }))</script>"""


class Page(AdviceTest):
    def advise_on_hostile_keys(self):
        keys = [f"{key}{n % (3 + 9 * i)}" for n in range(40) for i, key in enumerate(HOSTILE)]
        (self.folder / "keys").write_bytes("\n".join(keys).encode() + b"\n\xff\xfe:6")
        return self.command("keys", "--target=0.3", "--show-keys")

    def test_the_screen_is_80_wide_and_has_the_curve(self):
        run = self.command(EXAMPLE_LOG, *NGINX)
        curve = self.advice(run)["curve"]
        prose = [line for line in run.stdout.splitlines()
                 if not re.match(r" {4}\S| {8}\S|Wrote", line)]
        self.assertLessEqual(max(map(len, prose)), 80)
        self.assertLess(len(prose), 48)
        sizes, rates = re.search(r"^Size (.*)\nHit rate (.*)", run.stdout, re.M).groups()
        self.assertEqual(list(zip(re.findall(r"\d+", sizes), rates.split())), [
            (str(point["capacity"] >> 20), f"{100 * rate:.1f}%")
            for point in curve for rate in point["expected_hit_rates"].values()])

    def test_the_page_stands_alone_and_leads_with_the_answer(self):
        advice = self.advice(self.command(EXAMPLE_LOG, *NGINX))
        page = self.page()
        self.assertFalse({"script", "link", "img", "src", "href"} & {*page.tags, *page.attributes})
        self.assertNotRegex((self.out / "advice.html").read_text(), r"url\(|@import")
        parts = [re.search(r"for a hit rate of 80%.*?B\.", self.words)[0],
                 *advice["recommendation"]["settings"], "Hit rate by size", "Why reads miss",
                 "Share of reads that miss", "Dropping utm_*", "Why believe it",
                 "What was read"]
        places = [page.text.index(part) for part in parts]
        self.assertEqual(places, sorted(places))

    def test_the_curve_is_drawn_where_its_figures_are(self):
        advice = self.advice(self.command(EXAMPLE_LOG, *NGINX))
        html = (self.out / "advice.html").read_text()
        points = re.search(r'class="chosen" points="(.*?) "', html)[1].split()
        rates = sorted([advice["recommendation"]["hit_rate"],
                        *(rate for point in advice["curve"]
                          for rate in point["expected_hit_rates"].values())])
        self.assertEqual([float(point.split(",")[1]) for point in points],
                         [round(100 - 100 * rate, 2) for rate in rates])
        self.assertIn('class="rule target" style="bottom:80%"', html)

    def test_hostile_keys_stay_text(self):
        run = self.advise_on_hostile_keys()
        self.advice(run)
        page = self.page()
        self.assertFalse({"script", "img"} & {*page.tags})
        for text in run.stdout, page.text:
            self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\u202e]")
            self.assertIn("<script>document.title='owned'</script>", text)
            self.assertIn(r"\x1b[2J", text)

    def test_a_files_name_stays_text(self):
        for name in ["<script>alert(1)<", """it's "a" $HOME `id` \\n;é &amp; %s""", "2024-01-05",
                     "-x|y\nz", "--help", "file:a", "a*[b]"]:
            advice = self.advice(self.command("--members=" + name, "--", self.write(name, "aba")))
            self.assertEqual(advice["source"], f"file:{self.folder.resolve() / name}")
            self.assertNotIn("script", self.page().tags)
            self.assertEqual(self.page().text.count("advice for " + name.replace("\n", r"\x0a")), 2)
        advice = self.advice(self.command(self.write(os.fsdecode(b"caf\xe9"), "aba")))
        self.assertTrue(advice["source"].endswith(r"/caf\xe9"))

    @unittest.skipUnless(shutil.which("chromium"), "chromium is not installed")
    def test_in_a_browser_wide_and_narrow(self):
        self.advice(self.advise_on_hostile_keys())
        (self.out / "advice.html").rename(self.folder / "hostile.html")
        self.advice(self.command(EXAMPLE_LOG, *NGINX))
        (self.folder / "frames.html").write_text(MEASURE + "".join(
            f'<iframe src="{page}" width={width} height=900></iframe>'
            for page in ("hostile.html", "out/advice.html") for width in (320, 1280)))
        printed = subprocess.run(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--allow-file-access-from-files", f"--user-data-dir={self.folder / 'profile'}",
             *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom",
             (self.folder / "frames.html").as_uri()],
            text=True, capture_output=True, check=True).stdout
        frames = json.loads(re.search(r"<body>(.*)</body>", printed)[1])
        self.assertEqual(len(frames), 4)
        for frame in frames:
            self.assertTrue(frame["title"].startswith("Cache advice for"), frame)
            self.assertTrue(frame["overflow"] == 0 <= frame["leftmost"], frame)
            self.assertTrue(frame["is_answer_first"])


if __name__ == "__main__":
    main()
