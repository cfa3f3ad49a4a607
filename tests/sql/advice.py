"""Runs scripts/advise and sql/advise.sql, and checks advice against the models."""

import functools
import json
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from harness import BUILD, ROOT, SHELL, SqlTest
from model_policies import replay

READ = ".read sql/advise.sql\n"
SIMPLEST_FIRST = ["lru", "fifo", "clock", "sieve", "lfu", "2q", "s3fifo", "arc", "lirs", "tinylfu"]
POLICIES = {"entries": SIMPLEST_FIRST, "bytes": ["lru", "fifo", "clock", "sieve", "s3fifo"]}


def random_log(seed, accesses=1200, keys=300):
    """Keys, sizes and times: skewed requests, with a scan in the middle."""
    chance = random.Random(seed)
    names = [f"k{n}" for n in range(keys)]
    trace = chance.choices(names, [1 / rank for rank in range(1, keys + 1)], k=accesses)
    trace[accesses // 2:accesses // 2 + 60] = [f"scan{n}" for n in range(60)]
    return trace, [chance.randint(0, 9000) for _ in trace], [n // 2 for n in range(accesses)]


class AdviceTest(SqlTest):
    @classmethod
    def setUpClass(cls):
        """The installed command is the same script, but does not check the build on every run."""
        prefix = tempfile.TemporaryDirectory()
        cls.addClassCleanup(prefix.cleanup)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix.name], check=True,
                       capture_output=True)
        cls.program = Path(prefix.name, "bin/lrubloom-advise")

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

    def assertRight(self, advice, keys, target=0.9, sizes=None, times=None, ttl=None):
        @functools.cache
        def hits(unit, policy, capacity):
            events = replay(keys, capacity, policy, sizes if unit == "bytes" else None, times, ttl)
            return sum(event.hit for event in events)

        counts = Counter(keys)
        most = hits("entries", "lru", len(counts))
        first_sizes = dict(zip(reversed(keys), reversed(sizes or [])))
        self.assertEqual(advice["workload"] | {"skew": None}, {
            "accesses": len(keys), "distinct_keys": len(counts), "skew": None,
            "distinct_bytes": sizes and sum(first_sizes.values()),
            "one_hit_keys": list(counts.values()).count(1),
            "top10_share": round(sum(count for _, count in counts.most_common(10)) / len(keys), 6),
            "max_hits": most, "max_hit_rate": round(most / len(keys), 6)})
        is_reachable = most / len(keys) >= target
        self.assertEqual([advice[f] for f in ("target_hit_rate", "ttl_seconds",
                                              "is_target_reachable")], [target, ttl, is_reachable])
        self.assertEqual(advice["bytes"] is None, sizes is None)

        for unit in ["entries", "bytes"] if sizes else ["entries"]:
            answer, measure = advice[unit], functools.partial(hits, unit)
            self.assertComparison(answer, measure, POLICIES[unit], most)
            self.assertEqual([bool(answer[goal]) for goal in ("target", "least_room", "plateau")],
                             [is_reachable, is_reachable, most > 0])
            has_curve = unit == "entries" and ttl is None
            if most > 0:
                self.assertSize(answer["plateau"], measure, lambda h: 100 * h >= 99 * most,
                                has_curve, len(keys))
            if is_reachable:
                for goal, is_exact in ("target", has_curve), ("least_room", False):
                    self.assertSize(answer[goal], measure, lambda h: h / len(keys) >= target,
                                    is_exact, len(keys))
                self.assertEqual(answer["target"]["policy"], "lru")
                self.assertIn(answer["least_room"]["policy"], POLICIES[unit])
                self.assertLessEqual(answer["least_room"]["capacity"], answer["target"]["capacity"])

    def assertSize(self, size, hits, is_enough, is_exact, accesses):
        capacity, short = size["capacity"], size["falls_short_at"]
        due = hits(size["policy"], capacity)
        self.assertEqual((size["hits"], size["hit_rate"], size["is_exact"]),
                         (due, round(due / accesses, 6), is_exact))
        self.assertTrue(is_enough(due), size)
        self.assertFalse(is_enough(hits(size["policy"], short)), size)
        self.assertTrue(0 < capacity - short <= max(1, 0 if is_exact else capacity / 100), size)

    def assertComparison(self, answer, hits, policies, most):
        capacities = [rung["capacity"] for rung in answer["comparison"]]
        self.assertEqual(capacities, sorted(set(capacities)))
        if most == 0:
            self.assertEqual((capacities, answer["best_policy"]), ([], None))
            return
        self.assertEqual(hits("lru", capacities[-1]), most)
        self.assertEqual(answer["best_policy"],
                         max(policies, key=lambda p: sum(hits(p, c) for c in capacities)))
        for rung, capacity in zip(answer["comparison"], capacities):
            due = {policy: hits(policy, capacity) for policy in policies}
            best = max(due, key=due.get)
            if policies is SIMPLEST_FIRST:
                due["optimal"] = hits("optimal", capacity)
            self.assertEqual(rung, {
                "capacity": capacity, "hits": due, "best_policy": best,
                "misses_saved": due[best] - due["lru"],
                "misses_over_optimal": due["optimal"] - due[best] if "optimal" in due else None})
