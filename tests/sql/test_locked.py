"""A locked connection reaches no file, by any route, and stays locked."""

from harness.shell import BUILD, SqlTest, literal, main

FILE_SOURCES = ["file:secret.csv", "file:missing.csv", '{"file": "secret.csv"}',
                '{"file": ["*.csv"]}', '{"file": "no-such-*"}', '{"from": "peek"}', "peek",
                "SELECT key FROM trace_file('secret.csv')"]
TAKE_A_SOURCE = [
    "* FROM trace_stats({})", "* FROM trace_rows({})", "trace_load({})", "* FROM lru_replay({}, 1)",
    "* FROM lru_events({}, 1)", "* FROM lru_contents({}, 1)", "* FROM lru_curve({})",
    "* FROM pipeline_sim({}, 't', 8, 1, 1)", "* FROM pipeline_sim('t', {}, 8, 1, 1)",
    "lru_advise({})", "lru_advise('t', json_object('members', {}))",
]


class Locked(SqlTest):
    def setUp(self):
        super().setUp()
        (self.folder / "secret.csv").write_text("key\npassword\n")
        self.db.table("t", "aba")
        self.db.text("CREATE TEMP VIEW peek AS SELECT key FROM trace_file('secret.csv')")
        self.assertEqual(self.db.column("SELECT * FROM peek"), ["password"])
        self.assertEqual(self.db.value("SELECT lrubloom_config('locked', 1)"), 1)

    def test_no_source_reads_a_file_or_tells_whether_there_is_one(self):
        for call in TAKE_A_SOURCE:
            for source in FILE_SOURCES:
                self.assertFails("SELECT " + call.format(literal(source)), "connection is locked")

    def test_no_other_function_reads_or_writes_one(self):
        for query in ["* FROM trace_file('secret.csv')", "* FROM trace_file('/dev/stdin')",
                      "bloom_load('SELECT key FROM peek')", "lrubloom_write('hll.json', '', 1)"]:
            self.assertFails(f"SELECT {query}", "connection is locked")
        self.assertEqual([file.read_text() for file in self.folder.iterdir()], ["key\npassword\n"])

    def test_tables_and_packed_traces_still_work(self):
        for source in "'t'", "trace_load('t')", """'{"from": "t"}'""":
            self.assertEqual(self.db.value(f"SELECT hits FROM lru_replay({source}, 2)"), 1)

    def test_no_setting_changes_even_after_another_load(self):
        self.db.text(f".load {literal(BUILD / 'lrubloom')}")
        for name, value in ("locked", 0), ("threads", 77), ("memory", 99999), ("progress", 1):
            before = self.db.value("SELECT lrubloom_config({})", name)
            self.assertFails(f"SELECT lrubloom_config('{name}', {value})", "no setting can change")
            self.assertEqual(self.db.value("SELECT lrubloom_config({})", name), before)
        self.assertFails("SELECT * FROM peek", "connection is locked")

    def test_other_connections_are_free(self):
        keys = self.open().column("SELECT key FROM trace_file('secret.csv')")
        self.assertEqual(keys, ["password"])


if __name__ == "__main__":
    main()
