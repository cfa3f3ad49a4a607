"""The page, from a file:// URL and through its controls; and its module beside the command."""

import gzip
import json
import random
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from browser import ENTER, FIREFOX, HOME, RIGHT, TAB, Browser
from harness.advice import AdviceTest
from harness.shell import BUILD, FIXTURES, ROOT, main

WEB = BUILD / "web"
SHOP = FIXTURES / "logs/shop"
only_in_chromium = unittest.skipIf(FIREFOX, "this needs Chromium's DevTools")


def without_paths(advice):
    return advice | {"source": None, "reading": advice["reading"] | {"files": None}}


def web_log(paths, status=""):
    return "".join(f'192.0.2.1 - - [01/Mar/2024:10:{n // 60 % 60:02}:{n % 60:02} +0000] '
                   f'"GET {path} HTTP/1.1" 200 {1000 + len(path)} "-" "-"{status}\n'
                   for n, path in enumerate(paths))


class Module(AdviceTest):
    def test_it_gives_the_bytes_that_the_command_gives(self):
        chance = random.Random(1)
        self.write("t.csv", [f"k{int(3000 ** chance.random())}" for _ in range(9000)],
                   [chance.randrange(9000) for _ in range(9000)], range(9000),
                   header="key,size,time")
        for packer in "zstd", "xz", "bzip2":
            subprocess.run([packer, "-kq", "t.csv"], cwd=self.folder, check=True)
        fleet = {"nodes": "3", "shield": "2MB", "traffic": "2x", "ttl": "5m", "target": "60%"}
        for path, questions in {
                SHOP / "access.log.gz": [{"current": (SHOP / "nginx.conf").read_text()},
                                         {"server": "varnish"}, {"capacity": "8MB"}],
                self.folder / "t.csv.zst": [fleet, {"server": "memcached"}, {"sample": "0.5"}, {}],
                self.folder / "t.csv.xz": [{"server": "redis", "memory_price": "8",
                                            "miss_price": "1"}],
                self.folder / "t.csv.bz2": [{"warmup": "0", "target": "0.5"}, {"warmup": "0"},
                                            {"warmup": "9"}, {"ttl": "9"},
                                            {"ttl": "9", "traffic": "3x"}, {"idle": "9"}, {}],
                FIXTURES / "stored/capture-v1.txt": [{"evictable": "*"}, {}],
                FIXTURES / "logs/redis/queue.monitor": [{"server": "redis"}, {"capacity": "9"}],
                FIXTURES / "logs/caddy.log": [{}], FIXTURES / "logs/prompts.jsonl": [{}]}.items():
            replies = subprocess.run(
                ["node", ROOT / "bindings/web/run.js", WEB / "module/lrubloom.wasm", path,
                 *map(json.dumps, questions)], check=True, text=True, stdout=subprocess.PIPE).stdout
            for reply in map(json.loads, replies.splitlines()):
                self.assertNotIn("error", reply)
                self.advice(self.command(*shlex.split(reply["command"])[1:]))
                for form in "json", "html":
                    self.assertEqual(reply[form] + "\n", (self.out / f"advice.{form}").read_text(),
                                     reply["command"])


class Page(AdviceTest):
    @classmethod
    def setUpClass(cls):
        cls.downloads = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = Browser(cls.downloads)
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        super().setUp()
        self.browser.send("/url", url=(WEB / "lrubloom.html").as_uri())

    def await_answer(self):
        self.browser.wait(lambda: self.browser.evaluate(
            "$('#progress').hidden &&"
            "(!$('#answer').matches('[hidden], .stale') || !!$('.refusal'))"))
        return self.browser.text("#report")

    def give(self, name, content):
        (self.folder / name).write_bytes(content if isinstance(content,
                                                               bytes) else content.encode())
        self.browser.drop("#drop", self.folder / name)
        self.browser.wait(lambda: name in self.browser.text("#files"))

    def ask(self, **options):
        for name, value in options.items():
            (self.browser.type if name == "server" else self.browser.replace)(f"[name={name}]",
                                                                              value)
        self.browser.click("#ask")
        return self.await_answer()

    def saved(self, name):
        self.browser.click(f"#save-{name.split('.')[1]}")
        path = self.downloads / name
        text = self.browser.wait(lambda: path.exists() and path.read_text())
        path.unlink()
        return text

    def test_it_is_one_small_file_that_can_make_no_request(self):
        self.assertLess((WEB / "lrubloom.html").stat().st_size, 2_000_000)
        self.assertIn("stay on this computer", self.browser.text("#drop"))
        self.assertEqual(self.browser.send("/execute/async", args=[], script="""
            document.addEventListener("securitypolicyviolation",
                                      (e) => arguments[0](e.effectiveDirective));
            fetch("data:,a").then(() => arguments[0]("allowed"), () => {});"""), "connect-src")

    def test_dropped_files_give_what_the_shown_command_gives(self):
        for name in "access.log.gz", "nginx.conf":
            shutil.copy(SHOP / name, self.folder)
        self.browser.drop("#drop", self.folder / "access.log.gz", self.folder / "nginx.conf")
        report = self.await_answer()
        command = self.browser.text("#command")
        self.assertEqual(command, "lrubloom-advise --current nginx.conf access.log.gz")
        advice = self.advice(self.command(*command.split()[1:]))
        for words in "Grow nginx to 64 MiB", "Families of paths", "The origin's load":
            self.assertIn(words, report)
        self.assertIn("The first request has key", self.browser.text("#reading"))
        self.assertEqual(without_paths(json.loads(self.saved("advice.json"))),
                         without_paths(advice))
        self.assertEqual(self.saved("advice.html"), (self.out / "advice.html").read_text())
        self.browser.click("#report .copy")
        self.browser.wait(lambda: self.browser.text("#report .copy") != "Copy")
        self.assertEqual(self.browser.evaluate("getSelection().toString()").strip().splitlines(),
                         advice["recommendation"]["settings"])

    def test_the_example_by_keyboard_and_the_curve_by_pointer(self):
        self.browser.press(TAB + TAB + ENTER)
        self.await_answer()
        self.assertIn("With 64 MiB, 51.", self.browser.text("#stop"))
        while self.browser.evaluate("document.activeElement.id") != "curve":
            self.browser.press(TAB)
        self.browser.press(RIGHT)
        self.assertIn("max_size=128m", self.browser.text(".readout"))
        self.browser.press(HOME)
        smallest = self.browser.text("#stop")
        self.browser.point_at("#curve", 0.98)
        self.assertIn("With 128 MiB", self.browser.text("#stop"))
        self.browser.point_at("#curve", 0.01)
        self.assertEqual(self.browser.text("#stop"), smallest)

    def test_a_second_question_does_not_read_the_files_again(self):
        self.give("access.log", web_log(f"/p/{n % 50}" for n in range(1000)))
        self.await_answer()
        (self.folder / "access.log").unlink()
        self.browser.click("details:has(#more) summary")
        self.assertIn("max_size=1m", self.ask(server="nginx", capacity="1MiB", ttl="1h"))
        self.assertIn("each of 2 nodes", self.ask(nodes="2"))

    def test_a_reading_can_be_corrected(self):
        self.give("odd.csv",
                  "when,what,other\n" + "".join(f"{n},k{n % 9},x{n}\n" for n in range(99)))
        self.await_answer()
        self.assertIn("no header with a column called 'key'",
                      self.browser.text("#files li .refusal"))
        self.browser.click("details:has(#corrections) summary")
        self.ask(key="what")
        self.assertIn("99 reads", self.browser.text("#reading"))
        self.assertEqual(self.browser.text("#command"), "lrubloom-advise --key what odd.csv")

    def test_a_refusal_stands_by_its_cause_and_keeps_what_was_typed(self):
        self.give("good.log", web_log(["/a", "/a"]))
        self.await_answer()
        self.ask(target="lots")
        self.assertIn("--target must be a hit rate", self.browser.text("#refusals"))
        self.browser.replace("[name=target]", "40%")
        self.give("bad.log.gz", gzip.compress(web_log(["/b"] * 999).encode())[:-30])
        self.await_answer()
        self.assertIn("bad.log.gz", self.browser.text("#files li:nth-child(2) .refusal"))
        self.assertEqual(self.browser.text("#answer"), "")
        self.browser.click("#files li:nth-child(2) button")
        self.assertIn("for a hit rate of 40%", self.await_answer())

    def test_a_logs_text_stays_text(self):
        hostile = "<img/src=x/onerror=document.title='lost'>"
        self.give("<i>'a.log", web_log([f"/{hostile}", f"/{hostile}", "/</script>"] * 9, " MISS"))
        self.await_answer()
        self.browser.click("details:has(#more) summary")
        self.browser.click("[name=show_keys]")
        self.ask()
        self.assertIn("<img/src=x", self.browser.text("#reading"))
        self.assertEqual(self.browser.evaluate("$('main img, main script, #files i')"), None)
        self.assertEqual(shlex.split(self.browser.text("#command")),
                         ["lrubloom-advise", "--show-keys", "<i>'a.log"])

    def test_long_work_shows_its_progress_and_can_be_cancelled(self):
        member = gzip.compress("".join(f"k{n}\n" for n in range(50000)).encode())
        self.give("long.gz", member * 2000)
        self.browser.wait(lambda: "eading" in self.browser.text("#stage"))
        self.browser.click("#cancel")
        self.assertEqual(self.browser.text("#progress") + self.browser.text("#answer"), "")
        self.browser.click("#example")
        self.assertIn("Grow nginx", self.await_answer())

    @only_in_chromium
    def test_it_fits_a_phone_and_follows_the_colour_scheme(self):
        self.addCleanup(self.browser.devtools, "Emulation.clearDeviceMetricsOverride")
        self.browser.send("/se/log", type="browser")
        self.browser.photograph(WEB / "empty.png", 1000, "light")
        self.browser.click("#example")
        self.await_answer()
        colours = set()
        for name, width, scheme in ("wide", 1000, "light"), ("narrow", 360, "dark"):
            self.browser.photograph(WEB / f"{name}.png", width, scheme)
            self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"),
                                 width)
            colours.add(self.browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        self.assertEqual(len(colours), 2)
        self.assertEqual(self.browser.send("/se/log", type="browser"), [])


if __name__ == "__main__":
    main()
