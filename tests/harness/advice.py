"""Runs scripts/advise and sql/advise.sql, and checks advice against models and replays."""

import json
import random
import subprocess
from collections import Counter
from html.parser import HTMLParser

from harness.advice_claims import Claims
from harness.shell import BUILD, FIXTURES, ROOT, SHELL, SqlTest

READ = ".read sql/advise.sql\n"
EXAMPLE_LOG = FIXTURES / "logs/example/access.log"


def random_log(seed, accesses=1200, keys=300):
    """Keys, sizes and times: skewed requests, with a scan in the middle."""
    chance = random.Random(seed)
    names = [f"k{n}" for n in range(keys)]
    trace = chance.choices(names, [1 / rank for rank in range(1, keys + 1)], k=accesses)
    trace[accesses // 2:accesses // 2 + 60] = [f"scan{n}" for n in range(60)]
    return trace, [chance.randint(0, 9000) for _ in trace], [n // 2 for n in range(accesses)]


class Page(HTMLParser):
    """`texts` leaves out the style sheet, and `figures` also the axes and the users' keys."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts, self.figures = [], set(), [], []
        self.is_axis = False
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}
        self.figures += [value for name, value in attributes if name == "title"]
        if tag != "span":
            self.is_axis = "axis" in dict(attributes).get("class", "")

    def handle_data(self, data):
        if self.tags and self.tags[-1] != "style":
            self.texts.append(data)
            self.figures += [] if self.is_axis else [data]


class AdviceTest(SqlTest):
    program = BUILD / "lrubloom-advise"

    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"

    def write(self, name, *columns, header=None):
        rows = [[header], *zip(*columns)] if header else zip(*columns)
        (self.folder / name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        return name

    def command(self, *arguments, **options):
        return subprocess.run([self.program, "--out", "out", *arguments], cwd=self.folder,
                              text=True, capture_output=True, **options)

    def shell(self, script, database=":memory:", **parameters):
        """Types the script into a plain shell, which carries on after an error."""
        settings = "".join(f""".parameter set @{name} "'{value}'"\n"""
                           for name, value in {"out": self.out, **parameters}.items())
        return subprocess.run([*SHELL, database], input=settings + script, cwd=ROOT, text=True,
                              capture_output=True)

    def advice(self, run):
        """The advice of a clean run, whose words are then in self.words, on one line."""
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        self.words = " ".join(run.stdout.split())
        return json.loads((self.out / "advice.json").read_bytes())

    def page(self):
        return Page((self.out / "advice.html").read_text())

    def assertHolds(self, advice, source=None):
        """Every claim holds when it is replayed on the source, by default the advice's own."""
        Claims(self, advice, source or advice["source"]).check_all()

    def assertRight(self, advice, keys, target=0.9, sizes=None, times=None, ttl=None):
        """The advice is about these accesses, and holds for them."""
        counts = Counter(keys)
        first_sizes = dict(zip(reversed(keys), reversed(sizes or [])))
        loaded = {}
        for key, time in zip(keys, times if ttl is not None else []):
            if key not in loaded or time >= loaded[key][-1] + ttl:
                loaded.setdefault(key, []).append(time)
        most = len(keys) - (len(counts) if ttl is None else sum(map(len, loaded.values())))
        self.assertEqual(advice["workload"] | {"skew": None}, {
            "accesses": len(keys), "distinct_keys": len(counts), "skew": None,
            "distinct_bytes": sizes and sum(first_sizes.values()),
            "one_hit_keys": list(counts.values()).count(1),
            "top10_share": round(sum(count for _, count in counts.most_common(10)) / len(keys), 6),
            "max_hits": most, "max_hit_rate": round(most / len(keys), 6)})
        self.assertEqual((advice["target_hit_rate"], advice["ttl_seconds"]), (target, ttl))
        if advice["question"]["start"] == "empty":
            self.assertEqual(advice["is_target_reachable"], most / len(keys) >= target)
        self.assertEqual(advice["bytes"] is None, sizes is None)
        nothing = [None] * len(keys)
        self.db.table("accesses", list(zip(keys, sizes or nothing, times or nothing)),
                      "key, size, time")
        self.assertHolds(advice, "accesses")
