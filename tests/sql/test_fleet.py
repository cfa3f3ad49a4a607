"""Nodes, shields, idle entries and prompts: against plain models, and in the advice."""

import binascii
import json
import random
from collections import Counter, OrderedDict

import models.policies as model
from harness.advice import AdviceTest
from harness.shell import literal, main
from harness.workloads import mixed_rows
from models.bloom import xxhash
from models.policies import Row

SOURCE = '{"from": "t", "order": "read"}'
START = 1709287200


def node_of(routing, position, row, nodes):
    return position % nodes if routing == "round_robin" else xxh3(row.key) % nodes


def xxh3(text):
    return xxhash("XXH3_64bits", text.encode())


def fleet_events(rows, capacity, nodes, routing, shield=None, **members):
    """For each row: its node's Event, and the shield's or None."""
    events = {}
    for node in range(nodes):
        own = [n for n, row in enumerate(rows) if node_of(routing, n, row, nodes) == node]
        events |= zip(own, model.Cache([rows[n] for n in own], capacity, **members).run())
    missed = [n for n in range(len(rows)) if not events[n].hit] if shield else []
    behind = dict(zip(missed, model.Cache([rows[n] for n in missed], shield or 0, **members).run()))
    return [(events[n], behind.get(n)) for n in range(len(rows))]


def zipf(count, keys, seed=1):
    return random.Random(seed).choices(range(keys), [1 / (n + 1) for n in range(keys)], k=count)


class FleetTest(AdviceTest):
    def load(self, rows):
        self.db.table("t", [tuple(row) for row in rows], ", ".join(Row._fields))

    def call(self, function, capacity, cache, source=SOURCE):
        return f"{function}({literal(source)}, {literal(capacity)}, {literal(json.dumps(cache))})"

    def hits(self, *arguments):
        return self.db.column("SELECT hit FROM " + self.call("lru_events", *arguments))


class Fleets(FleetTest):
    def test_ideal_fleets_equal_a_plain_model(self):
        rows = mixed_rows(random.Random(1), 900)
        self.load(rows)
        for policy in "lru", "fifo", "sieve", "s3fifo", "arc", "lirs", "lfu":
            for nodes, routing, shield in [(3, "round_robin", None), (4, "hash", None),
                                           (3, "round_robin", 40), (1, "hash", 25)]:
                cache = {"policy": policy, "nodes": nodes, "routing": routing,
                         "shield": shield and {"capacity": shield}}
                events = fleet_events(rows, 12, nodes, routing, shield, policy=policy)
                hits = [own.hit or bool(behind and behind.hit) for own, behind in events]
                self.assertEqual(self.hits(12, cache), [
                    hit for hit, row in zip(hits, rows) if row.op in ("get", "pass")], cache)
                self.assertEqual(
                    self.db.row("SELECT hits, shield_hits FROM "
                                + self.call("lru_replay", 12, cache)),
                    (sum(hits), shield and sum(bool(b and b.hit) for _, b in events)))

    def test_counts_are_sums_and_a_victim_has_its_own_name(self):
        rows = [Row(f"k{key}", 1 + key % 7, n) for n, key in enumerate(zipf(600, 90))]
        self.load(rows)
        for policy, capacity in ("optimal", 5), ("gdsf", "30B"):
            cache = {"policy": policy, "nodes": 3, "routing": "round_robin"}
            events = [own for own, _ in fleet_events(rows, int(str(capacity).rstrip("B")), 3,
                                                     "round_robin", policy=policy,
                                                     in_bytes=policy == "gdsf")]
            self.assertEqual(
                self.db.row("SELECT hits, evictions FROM " + self.call("lru_replay", capacity,
                                                                       cache)),
                (sum(e.hit for e in events), sum(len(e.evicted) for e in events)))
        self.assertEqual(self.db.column("SELECT evicted FROM " + self.call("lru_events", "30B",
                                                                           cache)),
                         [(e.evicted or [None])[0] for e in events])

    def test_a_shield_may_be_another_kind_of_cache(self):
        self.load([Row(key, 10, n) for n, key in enumerate("abacabac")])
        for shield, hits in [({"capacity": 2}, 2), ({"capacity": "20B", "policy": "lru"}, 3),
                             ({"capacity": "1MB", "server": "nginx", "valid": 99}, 5), ("100%", 5)]:
            self.assertEqual(sum(self.hits(0, {"policy": "fifo", "shield": shield})), hits, shield)

    def test_redis_routes_by_slot_and_tag(self):
        keys = [f"{{user{n % 40}}}:{n}" if n % 2 else f"k{n}" for n in zipf(3000, 900)]
        self.db.table("t", [(key, 3000, n / 100) for n, key in enumerate(keys)], "key, size, time")
        tags = [key[1:key.index("}")] if "{" in key else key for key in keys]
        nodes = [binascii.crc_hqx(tag.encode(), 0) % 16384 * 3 // 16384 for tag in tags]
        self.db.table("owners", list(enumerate(nodes, 1)), "id, node")
        cache = {"server": "redis", "policy": "noeviction"}
        alone = [self.db.value("SELECT hits FROM " + self.call(
            "lru_replay", "2MB", {**cache, "overhead": 760000},
            f"SELECT t.* FROM t JOIN owners ON id = t.rowid WHERE node = {node} ORDER BY id"))
            for node in range(3)]
        self.assertAlmostEqual(sum(self.hits("2MB", {**cache, "nodes": 3})), sum(alone), delta=20)
        self.assertLess(sum(self.hits("2MB", {**cache, "nodes": 3, "routing": "round_robin"})),
                        sum(alone) - 100)

    def test_a_client_always_has_the_same_node(self):
        rows = [(f"k{key}", f"192.0.2.{n % 23}") for n, key in enumerate(zipf(900, 50))]
        self.db.table("t", rows, "key, client")
        (self.folder / "log").write_text("".join(
            f'{client} - - [01/Mar/2024:10:00:00 +0000] "GET /{key} HTTP/1.1" 200 5 "-" "-"\n'
            for key, client in rows))
        copies = {(key, (1 + xxh3(client) % 65535) % 4) for key, client in rows}
        for source in "t", "file:log":
            self.assertEqual(sum(self.hits(99, {"nodes": 4, "routing": "client"}, source)),
                             len(rows) - len(copies))

    def test_only_varnish_takes_what_is_left_of_the_shields_ttl(self):
        self.load([Row("a", 10, time) for time in (0, 50, 55, 90)])
        fleet = {"nodes": 2, "routing": "round_robin", "shield": {"capacity": "9MB"}}
        for cache, last in [({"server": "varnish", "ttl": 60, "grace": 0}, 0),
                            ({"server": "nginx", "valid": 60}, 1), ({"ttl": 60}, 1)]:
            self.assertEqual(self.hits("9MB", cache | fleet), [0, 1, 1, last], cache)

    def test_a_thousand_nodes_take_little_memory(self):
        self.db.value("SELECT lrubloom_config('memory', 100000000)")
        source = "SELECT value % 100000 AS key FROM generate_series(0, 199999)"
        self.assertEqual(self.db.value("SELECT hits FROM " + self.call(
            "lru_replay", 1000, {"policy": "arc", "nodes": 1024}, source)), 100000)

    def test_what_is_refused(self):
        self.load([Row(f"k{n}", 1, n) for n in range(500)])
        for cache, source, phrase in [
                ({"nodes": 1025}, "t", "1024"), ({"nodes": 2, "routing": "random"}, "t", "hash"),
                ({"nodes": 2, "routing": "client"}, "t", "a column called client"),
                ({"nodes": 2, "routing": "logged"}, "t", "shows 0 nodes"),
                ({"shield": {}}, "t", "needs a capacity"),
                ({"shield": {"capacity": 5, "nodes": 2, "size": 1}}, "t", "size"),
                ({"shield": {"capacity": 5, "server": "redis"}}, "t", "in bytes"),
                ({"policy": "optimal", "shield": 5}, "t", "cannot be a shield"),
                ({"nodes": 2}, '{"from": "t", "sample": 0.5}', "is a sample")]:
            self.assertFails("SELECT * FROM " + self.call("lru_replay", 9, cache, source), phrase)
        self.assertFails("SELECT * FROM " + self.call("lru_contents", 9, {"nodes": 2}), "a fleet")


class Idle(FleetTest):
    def test_an_entry_leaves_after_that_long_without_a_hit_or_a_write(self):
        rows = mixed_rows(random.Random(2), 900)
        self.load(rows)
        for policy in "lru", "sieve", "arc":
            events = model.Cache(rows, 30, policy=policy, idle=7.01).run()
            self.assertEqual(
                self.db.column("SELECT cause FROM "
                               + self.call("lru_events", 30, {"policy": policy, "idle": 7.01})),
                [event.cause for event, row in zip(events, rows) if row.op in ("get", "pass")])

    def test_the_advice_takes_it(self):
        self.write("log.csv", ["a"] * 5, [0, 8, 16, 30, 35], header="key,time")
        advice = self.advice(self.command("log.csv", "--idle=10", "--capacity=9", "--warmup=0"))
        self.assertEqual(advice["recommendation"]["hits"], 3)
        self.assertIn("ideal cache", self.command("log.csv", "--idle=1", "--server=redis").stderr)


class Prompts(FleetTest):
    def setUp(self):
        super().setUp()
        self.prompts = [[f"{topic}.{n}" for n in range(2 + topic % 5)] + [f"own{number}"]
                        for number, topic in enumerate(zipf(300, 40))]
        (self.folder / "prompts.jsonl").write_text("".join(
            json.dumps({"timestamp": n, "input_length": 512 * len(blocks) - 500,
                        "hash_ids": blocks})
            + "\n" for n, blocks in enumerate(self.prompts)))

    def usable(self, policy, capacity):
        events = iter(model.replay(sum(self.prompts, []), capacity, policy))
        found = [[next(events).hit for _ in blocks] for blocks in self.prompts]
        return sum((hits + [False]).index(False) for hits in found), sum(map(sum, found))

    def test_a_block_counts_only_after_blocks_that_hit(self):
        usable, found = self.usable("tinylfu", 25)
        self.assertLess(usable, found)
        for source in "'file:prompts.jsonl'", "trace_load('file:prompts.jsonl')":
            caches = json.dumps(["tinylfu", {"policy": "tinylfu", "prefixes": "ignored"}])
            self.assertEqual(
                self.db.column(f"SELECT hits FROM lru_replay({source}, 25, {{}})", caches),
                [usable, found])
        self.assertFails(
            """SELECT * FROM lru_replay('{"file": "prompts.jsonl", "sample": 0.5}', 9)""",
            "break up the prompts")

    def test_a_prompt_goes_to_one_node(self):
        topics = {(blocks[0], n % 2): len(blocks) - 1 for n, blocks in enumerate(self.prompts)}
        self.assertEqual(sum(self.hits(9999, {"nodes": 2, "routing": "round_robin"},
                                       "file:prompts.jsonl")),
                         sum(len(blocks) - 1 for blocks in self.prompts) - sum(topics.values()))

    def test_the_advice_is_in_tokens_and_bytes(self):
        advice = self.advice(self.command("prompts.jsonl", "--policy=tinylfu", "--warmup=0",
                                          "--bytes-per-token=1kB", "--capacity=13MB"))
        tokens = sum(512 * len(blocks) - 500 for blocks in self.prompts)
        self.assertEqual(advice["prompts"], {
            "block_tokens": 512, "tokens": 25 * 512, "bytes": 25 * 512000,
            "prefill_saved": round(512 * self.usable("tinylfu", 25)[0] / tokens, 6)})
        self.assertIn("12,800 tokens", self.words)


class Advice(FleetTest):
    def test_routings_the_busiest_node_and_the_split(self):
        rows = [Row(f"page:{key}") for key in zipf(6000, 2000)]
        self.write("log", [row.key for row in rows])
        advice = self.advice(self.command("log", "--nodes=4", "--routing=round_robin",
                                          "--shield=100", "--capacity=100", "--policy=lru",
                                          "--warmup=0", "--show-keys"))

        def hit_rate(routing, capacity, shield):
            events = fleet_events(rows, capacity, 4, routing, shield)
            return round(sum(own.hit or bool(b and b.hit) for own, b in events) / len(rows), 6)

        fleet, split = advice["fleet"], advice["fleet"]["best_split"]
        self.assertEqual(fleet["hit_rates"], {routing: hit_rate(routing, 100, 100)
                                              for routing in ("round_robin", "hash")})
        [(node, _)] = Counter(xxh3(row.key) % 4 for row in rows).most_common(1)
        hottest = Counter(row.key for row in rows if xxh3(row.key) % 4 == node).most_common(3)
        self.assertEqual(fleet["busiest"]["node"], 1 + node)
        self.assertEqual([each["key"] for each in fleet["busiest"]["hot_keys"]],
                         [key for key, _ in hottest])
        self.assertLessEqual(4 * split["node_capacity"] + split["shield_capacity"], 500)
        self.assertEqual(split["hit_rate"],
                         hit_rate("round_robin", split["node_capacity"], split["shield_capacity"]))
        self.assertGreater(split["hit_rate"], advice["recommendation"]["hit_rate"])
        self.assertIn("hashing would pay", self.words)

    def test_a_file_for_each_node_or_a_field_shows_the_present_fleet(self):
        """The logs are the second half of what three LRU caches of 300 objects did."""
        caches, lines = [OrderedDict() for _ in range(3)], []
        chance = random.Random(3)
        for n, key in enumerate(zipf(40000, 5000)):
            cache = caches[node := chance.randrange(3)]
            status = "HIT" if cache.pop(key, False) else "MISS"
            cache[key] = True
            if len(cache) > 300:
                cache.popitem(last=False)
            lines.append({"time": START + n / 50, "url": f"/p/{key}", "status": 200, "bytes": 1000,
                          "cache_status": status, "pod": f"web-{node}"})
        lines = lines[20000:]
        self.write("all", map(json.dumps, lines))
        for node in range(3):
            self.write(f"web{node}", [json.dumps(line | {"pod": "web"}) for line in lines
                                      if line["pod"] == f"web-{node}"])
        for files in ["all"], ["web0", "web1", "web2"]:
            advice = self.advice(self.command(*files, "--current=300kB", "--capacity=300kB",
                                              "--policy=lru"))
            fleet, now = advice["fleet"], advice["now"]
            self.assertEqual((fleet["nodes"], fleet["routing"]), (3, "logged"))
            self.assertAlmostEqual(now["model_hit_rate"], now["hit_rate"], delta=0.01)
            self.assertGreater(fleet["hit_rates"]["hash"], now["hit_rate"] + 0.08)

    def test_the_origins_load(self):
        """100 keys, each asked for every 10 seconds, and in one minute every 2. They last 25."""
        times = [n / 10 for n in range(3000)] + [300 + n / 50 for n in range(3000)]
        times += [360 + n / 10 for n in range(3000)]
        keys = [f"k{n % 100}" if n % 5 else f"once{n}" for n in range(len(times))]
        self.write("log.csv", keys, times, [1000] * len(times), header="key,time,size")
        origin = self.advice(self.command("log.csv", "--capacity=1GB", "--warmup=0"))["origin"]
        self.assertAlmostEqual(origin["per_second"], (1800 + 80) / 659.9, 2)
        self.assertEqual((origin["peak_per_second"], origin["peak_bytes_per_second"]), (10, 10000))
        self.assertAlmostEqual(origin["restart_per_second"], (600 + 80) / 60, 2)
        self.assertTrue(2 <= origin["seconds_to_warm"] <= 20)
        self.assertIn("After a restart", self.page().text)

    def test_more_traffic_hits_more_within_a_ttl(self):
        """A key comes every 4 seconds and lasts 10: two hits in three, and at 2x four in five."""
        self.write("log.csv", [f"k{n % 40}" for n in range(6000)], [n / 10 for n in range(6000)],
                   [10] * 6000, header="key,time,size")
        question = "log.csv", "--ttl=9.99", "--current=1MB", "--capacity=1MB", "--warmup=0"
        usual = self.advice(self.command(*question))
        doubled = self.advice(self.command(*question, "--traffic=2x"))
        self.assertEqual((doubled["now"], doubled["reading"]), (usual["now"], usual["reading"]))
        self.assertEqual(doubled["recommendation"]["hit_rate"], 0.8)
        self.assertAlmostEqual(doubled["origin"]["per_second"] / usual["origin"]["per_second"],
                               1.2, 2)
        self.assertEqual(doubled["recommendation"]["change"]["origin_requests"], 400)
        self.assertIn("At 2 times the traffic, visitors ask for the same objects", self.words)

    def test_a_cost_counts_every_node_and_the_shield(self):
        self.write("log.csv", zipf(500, 50), range(500), [10] * 500, header="key,time,size")
        cost = self.advice(self.command("log.csv", "--nodes=3", "--shield=4GB", "--capacity=2GB",
                                        "--memory-price=1", "--miss-price=1"))["cost"]
        self.assertEqual(cost["room"], 10)

    def test_options_that_do_not_suit(self):
        self.write("log", zipf(500, 50))
        for option, phrase in [("--nodes=0", "1 to 1024"), ("--routing=hash", "give --nodes"),
                               ("--routing=any", "round_robin"), ("--shield=1GB", "in entries"),
                               ("--shield=5%", "a size"), ("--traffic=2x", "needs times"),
                               ("--traffic=0x", "a multiple"), ("--bytes-per-token=9", "prompts")]:
            self.assertIn(phrase, self.command("log", option).stderr)


if __name__ == "__main__":
    main()
