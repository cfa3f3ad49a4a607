"""However SQLite plans a query, a table function gives all its rows or an error."""

from harness import SqlTest, main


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


if __name__ == "__main__":
    main()
