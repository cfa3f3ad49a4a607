"""On generated workloads and questions, every claim in the JSON holds when it is replayed, and
every figure in the text and the page is in the JSON. Damaged JSON renders safely or is refused."""

import copy
import json
import random
import re
from datetime import datetime, timezone

from harness.advice import AdviceTest, Page
from harness.shell import SANITIZED, SqlError, main

SEEDS = 12 if SANITIZED else 45
UNITS = {"%": 0.01, "points": 0.01, "B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12,
         "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "s": 1, "m": 60, "h": 3600, "d": 86400}
FIGURE = re.compile(r"(?<![\w.])(\d[\d,]*(?:\.(\d+))?(?:e-\d+)?)(?: ?(%s))?(?![\w])"
                    % "|".join(UNITS))


def make_workload(chance):
    """The rows of a CSV file, whose shape varies with the seed."""
    keys, count = chance.choice([8, 150, 900]), chance.choice([60, 900, 2500])
    skew, largest = chance.choice([0.3, 0.9, 1.3]), chance.choice([300, 40_000, 1_500_000])
    ops = chance.choice([["get"], ["get"] * 9 + ["pass"], ["get"] * 18 + ["set", "delete"]])
    ttls = chance.choice([[""], [""], ["", 20, 200]])
    start, pace = chance.choice([0, 1_700_000_000]), chance.choice([0.25, 3])
    names = [chance.choice(["/img/", "/api/v/", "/", "user:"])
             + "".join(chance.choices("abcdef", k=6))
             for _ in range(keys)]
    sizes = {name: round(largest ** chance.uniform(0.4, 1)) for name in names}
    for n, name in enumerate(chance.choices(names, [r ** -skew for r in range(1, keys + 1)],
                                            k=count)):
        is_tracked = name.startswith("/img/") and chance.random() < 0.3
        yield (name + f"?utm_source={chance.choice('xyz')}" * is_tracked, sizes[name],
               start + n * pace, chance.choice(ops) if n > 1 else "get", chance.choice(ttls))


def make_options(chance):
    options = chance.choice([{}, {}, {}, {"server": "redis"}, {"server": "valkey"},
                             {"server": "memcached"}, {"server": "nginx", "ttl": "2m"}])
    options = options | chance.choice([{}, {}, {"ttl": chance.choice([5, 90])}])
    options |= chance.choice([{}, {"warmup": 0}, {"warmup": 0}, {"warmup": "10%"}])
    prices = {"memory_price": chance.choice([3, 3000]), "miss_price": 1e-7, "missed_gb_price": 0.01}
    target = {"target": chance.choice([0.2, 0.45, 0.7])}
    return options | chance.choice([{}, target, target, target, prices, prices | target,
                                    {"capacity": "3MB"}, {"capacity": "4MiB"} | prices | target])


def leaves(value):
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from leaves(item)
    elif value is not None:
        yield value


def places(value):
    """Each container of a document, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places(value[key])


class Properties(AdviceTest):
    def advise(self, seed):
        chance = random.Random(seed)
        file = self.write("log.csv", *zip(*make_workload(chance)), header="key,size,time,op,ttl")
        return json.loads(self.db.value("SELECT lru_advise({}, {})", json.dumps({"file": file}),
                                        json.dumps(make_options(chance) | {"show_keys": True})))

    def render(self, advice, form):
        return self.db.value("SELECT lru_advice_render({}, {})", json.dumps(advice), form)

    def assertFiguresAreIn(self, advice, text):
        numbers = [abs(leaf) for leaf in leaves(advice) if type(leaf) in (int, float)]
        quoted = {leaf for leaf in leaves(advice)
                  if isinstance(leaf, str) and re.search(r"\d", leaf)}
        dates = {datetime.fromtimestamp(int(number), timezone.utc).strftime("%F %T")
                 for number in numbers if 3e8 < number < 1e10}
        text = " ".join(text.split())
        for known in sorted(quoted | dates | {date[11:] for date in dates}, key=len, reverse=True):
            text = text.replace(known, "")
        figures = FIGURE.findall(text)
        self.assertGreater(len(figures), 3)
        for digits, decimals, unit in figures:
            scale = UNITS.get(unit, 1)
            shown = float(digits.replace(",", "")) * scale
            slack = 0.50001 * 10 ** -len(decimals) * scale if decimals or unit.endswith("B") else 0
            slack += 0.005 * shown * ("e" in digits) + 1e-9
            self.assertTrue(any(abs(number - shown) <= slack for number in numbers),
                            f"{digits} {unit} in {text}")

    def test_claims_hold_and_figures_are_in_the_json(self):
        seen = set()
        for seed in range(SEEDS):
            with self.subTest(seed=seed):
                advice = self.advise(seed)
                self.assertHolds(advice)
                self.assertFiguresAreIn(advice, self.render(advice, "text"))
                self.assertFiguresAreIn(advice, " ".join(Page(self.render(advice, "html")).figures))
                seen |= {field for field, value in advice.items() if value}
                seen |= {change["change"] for change in advice["what_if"]}
        rare = [] if SANITIZED else ["baseline", "ttl", "drop_query", "min_uses", "max_object"]
        self.assertLessEqual({"recommendation", "fallback", "cost", *rare}, seen)

    def test_a_figure_that_is_not_in_the_json_is_noticed(self):
        advice = self.advise(0)
        with self.assertRaises(AssertionError):
            self.assertFiguresAreIn(advice, self.render(advice, "text") + " and 77,777 more")

    def test_damaged_advice_renders_safely_or_is_refused(self):
        chance = random.Random(0)
        originals = [self.advise(seed) for seed in range(6)]
        hostile = "<script>\x1b[2J\u202e\n" * 30
        refused = 0
        for _ in range(SEEDS * 10):
            advice = copy.deepcopy(chance.choice(originals))
            for container, key in chance.sample(list(places(advice)), 8):
                is_text = isinstance(container[key], str)
                container[key] = hostile if is_text else chance.choice(
                    [None, 0, 1, -1, 0.5, 1e308, 2**63 - 1, "", [], {}, True])
            for form in "text", "html":
                try:
                    self.assertNotRegex(self.render(advice, form),
                                        "[\x1b\u202e]" + "|<script" * (form == "html"))
                except SqlError as error:
                    self.assertIn("pass what lru_advise returned", str(error))
                    refused += 1
        self.assertTrue(0 < refused < SEEDS * 20)


if __name__ == "__main__":
    main()
