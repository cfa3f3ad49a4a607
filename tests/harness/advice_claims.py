"""Holds each claim of advice.json to lru_replay and lru_events."""

import functools
import json
from collections import Counter, namedtuple

SIMPLEST_FIRST = ["lru", "fifo", "clock", "sieve", "lfu", "2q", "s3fifo", "arc", "lirs", "tinylfu"]
POLICIES = {"entries": SIMPLEST_FIRST, "bytes": [*SIMPLEST_FIRST, "gdsf"]}
CAUSES = ["first", "evicted", "expired", "deleted", "refused", "pass"]
AMPLE = 1 << 50
MONTH = 30 * 86400

Replay = namedtuple("Replay", "accesses hits byte_hit_rate bytes missed_bytes peak_bytes")


def rate(part, whole):
    return round(part / whole, 6) if whole else None


class Claims:
    def __init__(self, test, advice, source):
        self.test, self.advice, self.source = test, advice, source
        self.equal, self.true = test.assertEqual, test.assertTrue
        self.question = advice["question"]
        self.unit, self.warmup = self.question["unit"], self.question["warmup"]
        self.reads = advice["reading"]["reads"] - self.warmup
        self.answer = advice["recommendation"] or advice["fallback"]
        self.ttl = {} if advice["ttl_seconds"] is None else {"ttl": advice["ttl_seconds"]}
        self.replay_text = functools.cache(self.replay_text)

    def arguments(self, cache, capacity, unit):
        return f"{capacity}{'B' * ((unit or self.unit) == 'bytes')}", json.dumps(cache)

    def replay_text(self, source, capacity, cache, warmup):
        return Replay(*self.test.db.row(f"SELECT {', '.join(Replay._fields)} "
                                        "FROM lru_replay({}, {}, {}, {})",
                                        source, capacity, cache, warmup))

    def replay(self, cache, capacity, unit=None, warmup=None, source=None):
        return self.replay_text(source or self.source, *self.arguments(cache, capacity, unit),
                                self.warmup if warmup is None else warmup)

    def events(self, cache, capacity):
        """The key and cause of each read that is counted."""
        return self.test.db.rows("SELECT key, cause FROM lru_events({}, {}, {})", self.source,
                                 *self.arguments(cache, capacity, None))[self.warmup:]

    def times(self):
        return self.test.db.column("SELECT time FROM lru_events({}, 0, {})",
                                   self.source, '{"ttl": 1}')[self.warmup:]

    def policy_hits(self, unit, policy, capacity):
        return self.replay({"policy": policy, **self.ttl}, capacity, unit).hits

    def reaches_target(self, hits):
        return hits / self.reads >= self.advice["target_hit_rate"]

    def is_clear_gain(self, base, hits):
        return hits > base and 100 * (hits - base) >= self.reads - base

    def check_all(self):
        most = self.policy_hits("entries", "lru", AMPLE)
        self.equal(self.advice["workload"]["max_hits"], most)
        for unit in "entries", "bytes":
            if self.advice[unit]:
                self.check_sizes(unit, most)
                self.check_comparison(unit, most)
        self.equal(self.advice["is_target_reachable"], self.advice["shortfall"] is None)
        self.true(not (self.advice["recommendation"] and self.advice["fallback"]))
        if self.question["start"] == "running":
            self.check_running()
            return
        if self.answer:
            self.check_answer()
            self.check_choice()
            self.check_curve()
            self.check_misses()
            self.check_what_if()
        if self.advice["fallback"]:
            self.check_shortfall()
        if self.answer and self.advice["cost"]:
            self.check_cost()

    def check_running(self):
        """No replay gives a running cache's figures: test_advise_now.py holds them to the truth."""
        if not (answer := self.answer):
            return
        cold = self.replay(answer["cache"], answer["capacity"])
        self.equal((answer["cold_hit_rate"], answer["hit_rate"]),
                   (rate(cold.hits, self.reads), rate(answer["hits"], self.reads)))
        self.true(answer["hit_rate_low"] <= answer["hit_rate"] <= answer["hit_rate_high"])
        if self.advice["recommendation"] and self.question["kind"] == "target":
            self.true(self.reaches_target(answer["hits"]))
        self.check_curve()

    def check_sizes(self, unit, most):
        ideal, is_reachable = self.advice[unit], self.reaches_target(most)
        self.equal([bool(ideal[goal]) for goal in ("target", "least_room", "plateau")],
                   [is_reachable, is_reachable and not self.question["server"], most > 0])
        for goal in "target", "least_room", "plateau":
            if not (size := ideal[goal]):
                continue
            enough = self.reaches_target if goal != "plateau" else lambda h: 100 * h >= 99 * most
            capacity, short = size["capacity"], size["falls_short_at"]
            hits = self.policy_hits(unit, size["policy"], capacity)
            self.equal((size["hits"], size["hit_rate"]), (hits, rate(hits, self.reads)))
            self.true(enough(hits) and not enough(self.policy_hits(unit, size["policy"], short)))
            self.true(0 < capacity - short <= max(1, 0 if size["is_exact"] else capacity / 100))
        if ideal["least_room"]:
            self.true(ideal["least_room"]["capacity"] <= ideal["target"]["capacity"])

    def check_comparison(self, unit, most):
        ideal = self.advice[unit]
        policies = ["lru"] if self.question["server"] else POLICIES[unit]
        capacities = [rung["capacity"] for rung in ideal["comparison"]]
        self.equal(capacities, sorted(set(capacities)))
        if most == 0:
            self.equal((capacities, ideal["best_policy"]), ([], None))
            return
        hits = functools.partial(self.policy_hits, unit)
        self.equal(hits("lru", capacities[-1]), most)
        for rung, capacity in zip(ideal["comparison"], capacities):
            due = {policy: hits(policy, capacity) for policy in policies}
            best = max(due, key=due.get)
            if "optimal" in rung["hits"]:
                due["optimal"] = min(most, self.replay({"policy": "optimal"}, capacity, unit).hits)
                self.true(due["optimal"] >= due[best])
            self.equal(rung, {
                "capacity": capacity, "hits": due, "best_policy": best,
                "misses_saved": due[best] - due["lru"],
                "misses_over_optimal": due["optimal"] - due[best] if "optimal" in due else None})
        if len(policies) > 1:
            leader = max(policies, key=lambda p: sum(hits(p, c) for c in capacities))
            gains = {c: rate(hits(leader, c) - hits("lru", c), self.reads - hits("lru", c))
                     for c in capacities if self.is_clear_gain(hits("lru", c), hits(leader, c))}
            gain = ideal["best_gain"]
            self.equal(ideal["best_policy"], leader if gains else "lru")
            self.equal(gain and (gains[gain["capacity"]], gain["share_saved"]),
                       (max(gains.values()),) * 2 if gains else None)

    def check_answer(self):
        answer = self.answer
        cache, capacity = answer["cache"], answer["capacity"]
        whole = self.replay(cache, capacity)
        late = self.replay(cache, capacity,
                           warmup=max(self.warmup, self.advice["reading"]["reads"] // 2))
        self.equal([answer[f] for f in ("unit", "hits", "hit_rate", "warm_hit_rate", "peak_bytes",
                                        "byte_hit_rate")],
                   [self.unit, whole.hits, rate(whole.hits, self.reads),
                    rate(late.hits, late.accesses), whole.peak_bytes,
                    whole.byte_hit_rate and round(whole.byte_hit_rate, 6)])
        self.equal(bool(answer["settings"]), bool(self.question["server"]))
        self.equal((answer["is_exact"], answer["hit_rate_error"]),
                   (False, None) if self.question["server"] else (True, 0))
        kind = self.question["kind"]
        if self.advice["recommendation"] and (kind == "target" or
                                              kind == "cost" and self.question["has_target"]):
            self.true(self.reaches_target(whole.hits))
        if short := answer["falls_short_at"]:
            self.true(self.replay(cache, short).hits < whole.hits)
            self.true(not self.reaches_target(self.replay(cache, short).hits))
            self.true(short >= min(0.94 * capacity, capacity - 1) or cache["server"] == "memcached")

    def check_choice(self):
        """Only a clear winner is preferred to the simplest choice."""
        baseline, simplest = self.advice["baseline"], self.advice["choices"][0]
        self.equal(baseline and baseline["choice"],
                   None if self.answer["choice"] == simplest else simplest)
        if not baseline:
            return
        hits = self.replay(baseline["cache"], baseline["capacity"]).hits
        self.equal(baseline["hit_rate"], rate(hits, self.reads))
        if self.question["kind"] == "target":
            self.true(self.reaches_target(hits))
            self.true(self.answer["capacity"] <= 0.95 * baseline["capacity"])
        if self.question["kind"] != "cost":
            there = self.replay(baseline["cache"], self.answer["capacity"]).hits
            self.true(self.is_clear_gain(there, self.answer["hits"]))

    def check_curve(self):
        for point in self.advice["curve"]:
            for choice, hit_rate in point["hit_rates"].items():
                cache = self.answer["cache"]
                cache = cache if self.question["server"] else cache | {"policy": choice}
                self.equal(hit_rate, rate(self.replay(cache, point["capacity"]).hits, self.reads))

    def check_misses(self):
        misses, events = self.advice["misses"], self.events(self.answer["cache"],
                                                            self.answer["capacity"])

        def by_cause(chosen):
            counts = Counter(cause for _, cause in chosen)
            return {cause: counts[cause] for cause in CAUSES}

        self.equal((misses["total"], misses["by_cause"]),
                   (self.reads - self.answer["hits"], by_cause(events)))
        for parts in misses["by_group"], misses["by_time"]:
            self.equal([sum(part[field] for part in parts) for field in ("reads", "misses")],
                       [self.reads, misses["total"]])
        # A key belongs to the longest prefix that it has, which may be one of those not shown.
        named = [group for group in misses["by_group"] if group["group"] is not None]
        for group in named:
            under = [event for event in events if str(event[0]).startswith(group["group"])]
            self.true(group["example_key"].startswith(group["group"]))
            self.true(group["misses"] <= sum(by_cause(under).values()))
        if misses["time_unit"] == "seconds" and misses["time_step"] >= 1:
            timed = list(zip(self.times(), events))
            for period in misses["by_time"]:
                inside = [event for time, event in timed
                          if 0 <= time - period["start"] < misses["time_step"]]
                self.equal((period["reads"], period["by_cause"]), (len(inside), by_cause(inside)))

    def check_what_if(self):
        gains = [change["gain"] for change in self.advice["what_if"]]
        self.equal(gains, sorted(gains, reverse=True))
        for change in self.advice["what_if"]:
            source = None
            if change["change"] == "drop_query":
                described = ({"file": self.source[len("file:"):]} if self.source.startswith("file:")
                             else json.loads(self.source))
                source = json.dumps(described | change["description"])
            else:
                self.equal(change["cache"], self.answer["cache"] | change["description"])
            hits = self.replay(change["cache"], change["capacity"], source=source).hits
            self.true(self.is_clear_gain(self.answer["hits"], hits), change)
            self.true(change["capacity"] <= self.answer["capacity"])
            self.equal((change["hit_rate"], change["gain"]),
                       (rate(hits, self.reads), rate(hits - self.answer["hits"], self.reads)))

    def check_shortfall(self):
        shortfall, cache = self.advice["shortfall"], self.answer["cache"]
        most = self.replay(cache, AMPLE).hits
        counts = Counter(cause for _, cause in self.events(cache, AMPLE))
        self.true(not self.reaches_target(most) and 100 * self.answer["hits"] >= 99 * most)
        self.equal(shortfall["hit_rate"], most * 10**6 // self.reads / 10**6)
        self.equal(shortfall["share_by_cause"], {c: rate(counts[c], self.reads) for c in CAUSES})
        self.true(shortfall["running_hit_rate"] <= (most + counts["first"]) / self.reads)
        self.equal(shortfall["limit"] == "log",
                   shortfall["running_hit_rate"] >= self.advice["target_hit_rate"])

    def cost_of(self, cache, capacity):
        cost, replay = self.advice["cost"], self.replay(cache, capacity)
        misses = ((replay.accesses - replay.hits) * cost["miss_price"]
                  + replay.missed_bytes / 1e9 * cost["missed_gb_price"])
        return (max(capacity, replay.peak_bytes or 0) / 1e9 * cost["memory_price"]
                + misses * MONTH / cost["period_seconds"])

    def check_cost(self):
        cost, cache = self.advice["cost"], self.answer["cache"]
        for due in self.cost_of(cache, self.answer["capacity"]), cost["room"] + cost["misses"]:
            self.test.assertAlmostEqual(cost["total"] / due, 1, places=7)
        if self.question["kind"] == "cost" and not self.question["has_target"]:
            self.true(cost["total"] < cost["without_cache"])
            for point in self.advice["curve"]:
                self.true(self.cost_of(cache, point["capacity"]) >= cost["total"] * (1 - 1e-7))
