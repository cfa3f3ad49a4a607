"""lru_replay's rows and arguments, trace_stats, and pipeline_sim."""

import json
import random
from collections import Counter

import models.bloom
import models.policies as model
from harness.shell import SqlTest, literal, main


class Rows(SqlTest):
    def setUp(self):
        super().setUp()
        self.db.table("t", [(n % 100, 10) for n in range(200)], "key, size")

    def test_a_whole_row(self):
        self.assertEqual(self.db.rows("""SELECT * FROM lru_replay('t', '["100%", "0.5kB"]')"""), [
            ("lru", 100, "entries", "100%", 200, 100, 100, 0.5, 0, None, None),
            ("lru", 500, "bytes", "0.5kB", 200, 0, 200, 0, 150, 2000, 2000)])

    def test_rows_follow_the_lists_with_the_policy_outermost(self):
        self.assertEqual(self.db.rows("""SELECT policy, requested
                                         FROM lru_replay('t', ' [9, 2, 9]', '["FIFO", "lru"]')"""),
                         [(policy, c) for policy in ("fifo", "lru") for c in (9, 2, 9)])
        self.assertEqual(self.db.rows("SELECT * FROM lru_replay('t', '[]')"), [])

    def test_all_is_every_policy_in_either_unit(self):
        self.assertEqual(self.db.rows("""SELECT policy, unit
                                         FROM lru_replay('t', '[5, "5B"]', 'ALL')"""),
                         [(p, unit) for p in model.POLICIES for unit in ("entries", "bytes")])

    def test_the_hidden_columns(self):
        query = """SELECT byte_hit_rate, bytes_written, expirations, missed_cost, is_exact,
                          hit_rate_error, peak_bytes FROM lru_replay({}, {})"""
        for capacity in 100, "1kB":
            self.assertEqual(self.db.row(query, "t", capacity), (0.5, 1000, 0, None, 1, 0, None))
        for source in ["SELECT key FROM t", "SELECT key, NULL AS size FROM t",
                       "SELECT key, 1 << 62 AS size FROM t"]:
            self.assertEqual(self.db.row(query, source, 100), (None, None, 0, None, 1, 0, None))

    def test_capacities(self):
        for written, amount in [("29%", 29), ("57%", 57), ("0.01%", 1), ("0%", 0), ("250 %", 250),
                                ("2.99%", 2), (" 12 ", 12), ("1e3", 1000), (7.0, 7), ("0B", 0),
                                ("1.5gb", 1_500_000_000), ("64MiB", 2**26), ("1.001 KB", 1001),
                                ("2tib", 2**41), ("4.35MB", 4_350_000), ("1.9b", 1)]:
            self.assertEqual(self.db.row("SELECT capacity, requested FROM lru_replay('t', {})",
                                         written), (amount, written))

    def test_a_rate_over_nothing_is_null(self):
        self.db.table("empty", [], "key, size, time")
        for arguments in """'empty', '[0, "9%", "9B"]', 'all', 0, 1""", "'t', 5, 'all', 1e9":
            rows = self.db.rows(f"SELECT accesses, hits, hit_rate FROM lru_replay({arguments})")
            self.assertEqual(set(rows), {(0, 0, None)})

    def test_bad_capacities(self):
        for bad in [-1, 1.5, "-5%", "-1MB", "ten", "10K", "%", "MB", "", "1e30", "9999999TiB",
                    None]:
            self.assertFails(f"SELECT * FROM lru_replay('t', {literal(bad)})",
                             "lru_replay: bad capacity ", "'64MiB'")
        self.assertFails("SELECT * FROM lru_replay('t', x'35')", "capacities cannot be a BLOB")
        for bad in "[1, -2]", "[true]", "[[1]]", "[null]":
            self.assertFails(f"SELECT * FROM lru_replay('t', '{bad}')", "bad capacity ")
        self.assertFails("SELECT * FROM lru_replay('t', '[10%, 20%]')",
                         "capacities '[10%, 20%]' as a JSON array", "double quotes")

    def test_other_bad_arguments(self):
        self.assertFails("SELECT * FROM lru_replay('t', 1, 'lur')",
                         "lru_replay: unknown policy 'lur'; choose from lru, fifo, ")
        self.assertFails("SELECT * FROM lru_contents('t', 1, 'all')", "unknown policy 'all'")
        self.assertFails("SELECT * FROM lru_replay('t', 1, 'lru', -1)", "warmup must be", "not -1")
        self.assertFails("SELECT * FROM lru_replay('t', 1, 'lru', 0, -1)", "ttl must be", "not -1")
        self.assertFails("SELECT * FROM lru_contents('t', 1, 'lru', 'x')", "upto must be", "'x'")

    def test_the_limit_on_runs(self):
        many = "(SELECT json_group_array(value) FROM generate_series(1, {}))"
        self.assertFails(f"SELECT * FROM lru_replay('t', {many.format(100001)})", "limit of 100000")
        just_over = many.format(100000 // len(model.POLICIES) + 1)
        self.assertFails(f"SELECT * FROM lru_replay('t', {just_over}, 'all')", "100000 runs")


class Descriptions(SqlTest):
    def setUp(self):
        super().setUp()
        self.db.table("t", [(n % 3, 10, n) for n in range(12)], "key, size, time")

    def test_names(self):
        caches = [{}, "FIFO", {"policy": "ARC", "min_uses": 1, "ttl": None, "writes": "store"},
                  {"name": "it's mine", "ttl": 1},
                  {"writes": "Invalidate", "max_object": "1KiB", "doorkeeper": 1e3, "min_uses": 2,
                   "ttl": 0.5, "policy": "gdsf"}]
        self.assertEqual(
            self.db.column("SELECT policy FROM lru_replay('t', 1, {})", json.dumps(caches)),
            ["lru", "fifo", "arc", "it's mine",
             "gdsf ttl=0.5 min_uses=2 doorkeeper=1000 max_object=1024 writes=invalidate"])

    def test_every_function_takes_one(self):
        cache = ' {"min_uses": 3}'
        self.assertEqual(self.db.value("SELECT hits FROM lru_replay('t', 3, {})", cache), 3)
        self.assertEqual(self.db.value("SELECT sum(hit) FROM lru_events('t', 3, {})", cache), 3)
        self.assertEqual(self.db.column("SELECT key FROM lru_contents('t', 3, {}, 7)", cache),
                         ["0"])
        self.assertEqual(self.db.row("SELECT * FROM pipeline_sim('t', 't', 99, 1, 3, {})", cache),
                         (12, 9, 9, 0, 0))

    def test_bad_ones(self):
        for cache, *phrases in [
                ('{"polcy": "lru"}', "'polcy'", "policy, ttl, min_uses, doorkeeper, max_object"),
                ('{"policy": "all"}', "unknown policy 'all'"), ('{"policy": 5}', "policy must be"),
                ('{"ttl": -1}', "ttl must be", "not -1"),
                ('{"ttl": "5 min"}', "seconds", "'5 min'"),
                ('{"min_uses": 0}', "min_uses must be"), ('{"min_uses": 1.5}', "not 1.5"),
                ('{"doorkeeper": "10%"}', "doorkeeper must be a number of bytes"),
                ('{"doorkeeper": "8000TiB"}', "memory budget"),
                ('{"max_object": -1}', "max_object must be"), ('{"max_object": true}', "bytes"),
                ('{"writes": "through"}', "store, invalidate"), ('{"name": []}', "name must be"),
                ('{policy: "lru"}', "the cache"), ("[7]", "unknown policy 7")]:
            self.assertFails(f"SELECT * FROM lru_replay('t', 1, '{cache}')", *phrases)

    def test_what_the_source_must_have(self):
        for cache, column in ('{"ttl": 5}', "time"), ('{"max_object": 5}', "size"):
            self.assertFails(f"SELECT * FROM lru_replay('SELECT key FROM t', 1, '{cache}')", column)

    def test_jsonb_is_refused_with_the_remedy(self):
        for call in ["lru_replay('t', x'4b13311332')", "lru_curve('t', x'4b13311332')",
                     "lru_replay('t', 1, x'4b376c7275')", "lru_events('t', 1, x'0c')"]:
            self.assertFails(f"SELECT * FROM {call}", "json(")


class Stats(SqlTest):
    def test_against_a_counter(self):
        rng = random.Random(1)
        for length in 1, 5, 40, 3000:
            rows = [(str(int(300 ** rng.random())), rng.randrange(1, 99)) for _ in range(length)]
            self.db.table("t", rows, "key, size")
            counts = Counter(key for key, _ in rows)
            self.assertEqual(self.db.row("SELECT * FROM trace_stats('t')"), (
                length, len(counts), sum(n for _, n in counts.most_common(10)) / length,
                sum(n == 1 for n in counts.values()), sum(dict(reversed(rows)).values())))

    def test_bytes_need_some_size(self):
        self.db.table("t", [("a", None), ("a", None)], "key, size")
        self.assertEqual(self.db.row("SELECT * FROM trace_stats('t')"), (2, 1, 1, 0, None))
        self.assertEqual(self.db.row("SELECT * FROM trace_stats('SELECT 1 WHERE 0')"),
                         (0, 0, None, 0, None))


class Pipeline(SqlTest):
    def test_every_policy_and_scheme_against_the_model(self):
        rng = random.Random(2)
        for policy in model.POLICIES:
            for scheme in models.bloom.SCHEMES:
                members = [f"u{rng.randrange(400)}" for _ in range(rng.choice([0, 60, 150]))]
                requests = [f"u{int(400 ** rng.random())}" for _ in range(900)]
                self.db.table("members", members)
                self.db.table("requests", requests)
                m, k = (512, 8) if scheme == "parquet" else (rng.randrange(1, 600), 3)
                capacity = rng.choice([0, 1, 7, 40])
                self.assertEqual(
                    self.db.row("SELECT * FROM pipeline_sim('members', 'requests', "
                                "{}, {}, {}, {}, {})", m, k, capacity, policy, scheme),
                    model.pipeline(members, requests, models.bloom.Filter(m, k, members, scheme),
                                   capacity, policy))

    def test_shares_and_bytes_are_the_same_capacity_on_both_sides(self):
        requests = [str(n % 4 if n % 2 else n) for n in range(40)]
        self.db.table("members", ["1", "3"])
        self.db.table("requests", [(key, 5) for key in requests], "key, size")
        expected = model.pipeline(["1", "3"], requests, models.bloom.Filter(999, 5, ["1", "3"]), 2)
        for capacity in 2, "10%", "10B":
            self.assertEqual(self.db.row(
                "SELECT * FROM pipeline_sim('members', 'requests', 999, 5, {})", capacity),
                expected)

    def test_errors_name_the_argument(self):
        self.assertFails("SELECT * FROM pipeline_sim('x', 'VALUES (1)', 9, 1, 1)", "member_source")
        self.assertFails("SELECT * FROM pipeline_sim('VALUES (1)', 'x', 9, 1, 1)", "request_source")
        self.assertFails("SELECT * FROM pipeline_sim('x', 'x', 0, 1, 1)", "pipeline_sim: m must be")


if __name__ == "__main__":
    main()
