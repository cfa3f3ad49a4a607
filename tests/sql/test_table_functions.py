"""However SQLite plans a query, a table function gives all its rows or an error."""

import random

from harness.shell import SANITIZED, SqlTest, main


class Plans(SqlTest):
    def setUp(self):
        super().setUp()
        self.db.table("t", "abcabcab")

    def test_arguments_by_position_or_by_name(self):
        for form in ["lru_replay('t', 3, 'lru', 4)",
                     "lru_replay('t') WHERE warmup = 4 AND capacities = 3",
                     "lru_replay WHERE source = 't' AND capacities = '3' AND warmup = '4'",
                     "lru_replay('t', 3.0, NULL, 4, NULL)"]:
            self.assertEqual(self.db.row(f"SELECT accesses, hits FROM {form}"), (4, 4), form)

    def test_a_missing_argument_is_named(self):
        self.assertFails("SELECT * FROM lru_replay('t')",
                         "lru_replay: capacities is missing; pass it as argument 2")
        self.assertFails("SELECT * FROM lru_replay", "source is missing")

    def test_in_and_or_lose_no_row(self):
        for where in ["source = 't' AND capacities IN (3, 1, 3)",
                      "source = 't' AND (capacities = 1 OR capacities = 3)",
                      "(source = 't' AND capacities = 1) OR (source = 'T' AND capacities = 3)"]:
            rows = self.db.rows(f"SELECT capacity, hits FROM lru_replay WHERE {where}")
            self.assertCountEqual(rows, [(1, 0), (3, 5)], where)

    def test_arguments_from_a_join_in_either_order(self):
        for tables in ["json_each('[3, 1]') j, lru_replay('t', j.value)",
                       "lru_replay('t', j.value), json_each('[3, 1]') j"]:
            self.assertEqual(self.db.column(f"SELECT hits FROM {tables}"), [5, 0])

    def test_a_filter_on_an_argument_is_never_silent(self):
        for where in "warmup BETWEEN 1 AND 5", "warmup > 1":
            self.assertFails(f"SELECT hits FROM lru_replay('t', 3) WHERE {where}",
                             "warmup is an argument that was not passed")
        self.assertEqual(self.db.row("SELECT source, warmup FROM lru_replay('t', 3, 'lru', 2)"),
                         ("t", 2))

    def test_a_policy_in_the_where_clause_is_run(self):
        select = "SELECT policy FROM lru_replay('t', 2"
        self.assertEqual(self.db.column(f"{select}) WHERE policy = 'sieve'"), ["sieve"])
        self.assertCountEqual(self.db.column(f"{select}) WHERE policy IN ('arc', 'lru')"),
                              ["arc", "lru"])
        self.assertEqual(self.db.column(f"{select}, 'all') WHERE policy = 'lfu'"), ["lfu"])
        self.assertEqual(self.db.column(f"{select}, 'lru') WHERE policy = 'lfu'"), [])
        self.db.table("wanted", ["2q", "clock"], "name")
        self.assertEqual(self.db.column(f"{select}) JOIN wanted ON policy = name"), ["2q", "clock"])
        self.assertEqual(self.db.column(f"{select}) JOIN lru_replay('t', 3) USING (policy)"),
                         ["lru"])

    def test_an_inner_loop_reads_its_source_once(self):
        self.assertEqual(self.db.row("""SELECT count(*), count(DISTINCT c.key)
                                        FROM t CROSS JOIN lru_contents('SELECT random()', 1) c"""),
                         (8, 1))

    def test_an_inner_loop_follows_its_arguments(self):
        self.db.table("asked", [1, 1, 2, "2", "100%", "1", 1.0], "size")
        self.assertEqual(self.db.column("""SELECT count(key)
                                           FROM asked CROSS JOIN lru_contents('t', size)
                                           GROUP BY asked.rowid"""),
                         [1, 1, 2, 2, 3, 1, 1])

    def test_order_by_is_honoured(self):
        self.assertEqual(self.db.column("SELECT n FROM trace_zipf(2, 9) ORDER BY n DESC"), [2, 1])
        self.assertEqual(self.db.column("SELECT n FROM trace_zipf WHERE accesses IN (2, 3) "
                                        "AND keys = 9 ORDER BY n"), [1, 1, 2, 2, 3])

    def test_one_argument_too_many_is_an_error(self):
        for call in "lru_replay('t', 1, 'lru', 0, NULL, 1)", "trace_stats('t', 1)":
            self.assertFails(f"SELECT * FROM {call}", "too many arguments")

    def test_in_keeps_an_argument_as_text(self):
        for name in "007", "008":
            (self.folder / name).write_text(f"in {name}\n")
        self.assertEqual(self.db.column("SELECT key FROM trace_file WHERE path IN ('007', '008')"),
                         ["in 007", "in 008"])

    def test_is_and_or_choose_policies_as_equality_does(self):
        select = "SELECT policy, capacity FROM lru_replay('t', '[1,2]') WHERE "
        for where, rows in [
                ("policy IS 'fifo'", [("fifo", 1), ("fifo", 2)]),
                ("capacity = 1 AND (policy IS 'fifo' OR policy IS 'lru')",
                 [("fifo", 1), ("lru", 1)]),
                ("(policy = 'fifo' AND capacity = 1) OR (policy = 'arc' AND capacity = 2)",
                 [("fifo", 1), ("arc", 2)]),
                ("(policy = 'arc' AND capacity = 1) OR (policy = 'arc' AND hits >= 0)",
                 [("arc", 1), ("arc", 2)])]:
            self.assertCountEqual(self.db.rows(select + where), rows, where)

    def test_a_cross_join_never_hides_a_policy(self):
        names = """json_each('["fifo", "lru"]') j"""
        select = "SELECT policy FROM {} WHERE r.policy = j.value".format
        self.assertFails(select(f"lru_replay('t', 5) r cross\n join {names}"),
                         "a CROSS JOIN hides", "pass them as argument 3")
        for tables in [f"{names} CROSS JOIN lru_replay('t', 5) r",
                       f"lru_replay('t', 5, 'all') r CROSS JOIN {names}"]:
            self.assertCountEqual(self.db.column(select(tables)), ["fifo", "lru"])
        self.assertEqual(self.db.column("""SELECT policy FROM lru_replay('t', 5)
                                           CROSS JOIN lru_replay('t', 6) USING (policy)"""),
                         ["lru"])

    def test_a_join_on_n_reads_its_source_at_most_twice(self):
        """Each reading of `counted` draws new keys, so a key shows which one it came from."""
        counted = "'SELECT r FROM t, (SELECT random() AS r LIMIT 1)'"
        for order, readings in ("1,2,2,3,8", 1), ("8,7,6,5,4,3,9,1", 2):
            keys = self.db.column(f"""SELECT e.key FROM json_each('[{order}]') j
                                      CROSS JOIN lru_events({counted}, 2) e ON n = j.value""")
            self.assertEqual((len(keys), len(set(keys))),
                             (order.count(",") + 2 - readings, readings))

    def test_joins_on_n_are_not_quadratic(self):
        """At this size a pass for each row would not end within the suite's time."""
        count = 50_000 if SANITIZED else 200_000
        self.db.text(f"CREATE TABLE big AS SELECT key FROM trace_zipf({count}, 999)")
        (self.folder / "big.txt").write_text("a\n" * count)
        for call in ["lru_events('big', 20)", "trace_file('big.txt')", "trace_rows('big')",
                     f"trace_zipf({count}, 9)"]:
            for on in "b.n = a.n", f"b.n = {count} + 1 - a.n":
                self.assertEqual(self.db.value(f"""SELECT count(b.key) FROM lru_events('big', 10) a
                                                   LEFT JOIN {call} b ON {on}"""), count)

    def test_a_locked_source_keeps_its_code(self):
        writer = self.open("locked.db")
        writer.table("held", "ab")
        self.db.text("ATTACH 'locked.db' AS other; SELECT * FROM held")
        writer.text("BEGIN EXCLUSIVE")
        self.db.text(".log stderr")
        for query in "* FROM lru_replay('held', 1)", "bloom_load('SELECT key FROM held')":
            self.assertFails(f"SELECT {query}", "(5) statement aborts", "cannot read")


# Two calls of each function, and two of its columns, the first a number.
CALLS = [
    ("lru_replay('t', '[1,2,2]', 'lru')", """lru_replay('t', '[2,3]', '["fifo","lru"]')""",
     "capacity", "policy"),
    ("lru_replay('t', '[1,2]')", "lru_replay('t', '[2,3]')", "capacity", "hits"),
    ("lru_events('t', 2)", "lru_events('SELECT key FROM t LIMIT 5', 3, 'sieve')", "n", "key"),
    ("lru_curve('t')", "lru_curve('t', '[2,9]')", "capacity", "hits"),
    ("trace_zipf(6, 3)", "trace_zipf(4, 3, 1, 7)", "n", "key"),
    ("trace_file('t.csv')", "trace_rows('t')", "n", "size"),
    ("trace_stats('t')", "trace_stats('SELECT 1')", "distinct_keys", "accesses"),
    ("bloom_sizing(9, 0.1)", "bloom_sizing(9, 0.25)", "k", "m"),
]
VALUES = ["0", "1", "2", "3", "2.0", "2.5", "'2'", "' 3'", "'a'", "x'32'", "NULL", "9", "-1"]


class AgainstStoredCopies(SqlTest):
    """Generated queries give the same rows on a function as on a table of its output."""

    def condition(self, columns, depth=2):
        choose = self.random.choice
        if depth and self.random.random() < 0.6:
            parts = [self.condition(columns, depth - 1) for _ in range(2)]
            return "(" + choose([" OR ", " OR ", " AND "]).join(parts) + ")"
        column, other = choose(columns), choose(VALUES + columns)
        return choose([f"{column} = {other}", f"{column} IS {other}", f"{column} > {other}",
                       f"{column} IN ({', '.join(self.random.sample(VALUES, 3))})",
                       f"{column} IS NULL", f"{column} = {choose(columns)} + 1"])

    def query(self, number, other):
        """With {0} and {1} for the two tables."""
        choose = self.random.choice
        columns = [f"{table}.{name}" for table in "ab" for name in (number, number, other)]
        join = choose(self.joins)
        on = choose([f"USING ({number})", f"USING ({number}, {other})", f"USING ({other})",
                     f"ON b.{number} = 5 - a.{number}", f"ON {self.condition(columns)}"])
        where = self.condition(columns) if self.random.random() < 0.5 else "1"
        return choose([f"SELECT a.*, b.* FROM {{0}} a {join} {{1}} b {on} WHERE {where}"] * 3
                      + [f"SELECT * FROM {{0}} a WHERE {self.condition(columns[:3])}"])

    def test_generated_joins_and_filters(self):
        self.random = random.Random(11)
        self.joins = ["JOIN", "CROSS JOIN", "LEFT JOIN", "FULL JOIN"]
        if self.db.value("SELECT sqlite_version()").startswith("3.40."):
            self.assertFails("SELECT * FROM (SELECT 1) RIGHT JOIN trace_zipf(1, 1)",
                             "swap the sides")
        else:
            self.joins.append("RIGHT JOIN")
        self.db.table("t", zip("abcabcab", [1, 2, 3, 2, 2, 9, 1, 1]), "key, size")
        (self.folder / "t.csv").write_text("key,size\na,2\nb,\nc,3\n")
        for *calls, number, other in CALLS:
            for name, call in zip(["first", "second"], calls):
                self.db.text(f"DROP TABLE IF EXISTS {name};"
                             f"CREATE TABLE {name} AS SELECT * FROM {call}")
            for _ in range(60 if SANITIZED else 300):
                query = self.query(number, other)
                with self.subTest(query.format(*calls)):
                    self.assertCountEqual(self.db.rows(query.format(*calls)),
                                          self.db.rows(query.format("first", "second")))


if __name__ == "__main__":
    main()
