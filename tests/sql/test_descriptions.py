"""Source descriptions: their members, and the way from rows to a trace."""

import json
import random

import models.policies
from harness.files import MIB, ROW, DescriptionTest
from harness.shell import literal, main
from models.sources import random_rows, replayed, without_parameters


def csv_of(rows, header=ROW):
    lines = [",".join("" if cell is None else str(cell) for cell in row) for row in rows]
    return "\n".join([header, *lines]) + "\n"


class Members(DescriptionTest):
    def both(self, rows, columns):
        """The same rows as a table and as a file."""
        self.db.table("t", rows, columns)
        self.write("t.csv", csv_of(rows, columns))
        return {"table": "t"}, {"table": "SELECT * FROM t"}, {"file": "t.csv"}

    def test_columns_default_to_their_own_names(self):
        rows = [(2, "SET", 0.5, "a", 60, 10, 3), (1, "get", 1, "b", None, None, None)]
        for where in self.both(rows, "count, Op, time, KEY, ttl, size, cost"):
            self.assertEqual(self.read("n, " + ROW, **where),
                             [(1, "a", 10, 0.5, "set", 60, 3), (2, "a", 10, 0.5, "set", 60, 3),
                              (3, "b", None, 1, "get", None, None)])
            left_out = dict.fromkeys(["size", "time", "op", "ttl", "cost", "count"])
            self.assertEqual(self.loaded(**where, **left_out),
                             [(key, None, None, "get", None, None) for key in "ab"])

    def test_columns_are_chosen_joined_and_summed(self):
        rows = [("web", 0, 3, 5, 1500), ("web", None, None, 2, 2500), ("db", 1, "-", None, 2500)]
        for where in self.both(rows, "host, disk, head, body, ms"):
            self.assertEqual(
                self.read("key, size, time", **where, key=["HOST", 2], size=["head", "body"],
                          size_unit=512, time=5, time_unit="ms"),
                [("web\t0", 4096, 1.5), ("web\t", 1024, 2.5), ("db\t1", None, 2.5)])

    def test_units_of_time(self):
        for unit, time in [("s", 1709287200.25), ("ms", 1709287200250), ("US", 1709287200250000),
                           ("ns", 1709287200250000000), ("filetime", 133537608002500000),
                           ("ms", "2024-03-01T11:00:00.25+01:00"), (None, "2024-03-01 10:00:00.25"),
                           (None, "01/Mar/2024:13:30:00.250 +0330")]:
            for where in self.both([("a", time)], "key, time"):
                self.assertEqual(self.read("time", **where, time_unit=unit), [1709287200.25], unit)

    def test_words_for_operations(self):
        words = {"get": "get GETS Read head", "pass": "pass", "fill": "Fill",
                 "set": "set add replace cas append prepend incr decr write PUT",
                 "delete": "delete del unlink purge"}
        rows = [(op, word) for op in words for word in words[op].split()] + [("get", None)]
        for where in self.both(rows, "key, op"):
            self.assertEqual(self.read("op", **where), [op for op, _ in rows])
        for where in self.both([("a", 0), ("a", 1), ("a", "head"), ("a", "del")], "key, op"):
            self.assertEqual(self.read("op", **where, ops={"0": "get", "1": "set", "HEAD": "pass"}),
                             ["get", "set", "pass", "delete"])
            self.assertNotLoaded("op", "0", '"ops": {', **where)
        for where in self.both([("a", 0)], "key, kind"):
            self.assertNotLoaded("no column called 'op'", **where, ops={"0": "get"})

    def test_a_count_of_zero_is_no_request(self):
        for where in self.both([("a", 0), ("b", 3), ("c", None)], "key, count"):
            self.assertEqual(self.read(**where), ["b", "b", "b", "c"])
            self.assertEqual(self.loaded("key", **where), ["b", "b", "b", "c"])
        for where in self.both([("a", 10**15)], "key, count"):
            self.assertNotLoaded("stands for 1000000000000000 requests", **where)

    def test_a_bad_value_names_its_place_and_the_remedy(self):
        for column, value in [("size", "1kB"), ("size", -1), ("size", 1.5), ("time", "noon"),
                              ("time", -2), ("ttl", "long"), ("ttl", -1), ("cost", "dear"),
                              ("count", 0.5), ("count", -1)]:
            places = "row 2 of source", "row 2 of source", "line 3 of 't.csv'"
            for where, place in zip(self.both([("a", 1), ("b", value)], f"key, {column}"), places):
                self.assertNotLoaded(place, str(value), f'"{column}": null', **where)
        for where in self.both([("a", 2**62)], "key, size"):
            self.assertNotLoaded("size", str(2**62), **where, size_unit=2)

    def test_a_chosen_column_must_exist(self):
        for where in self.both([("a", 1)], "url, bytes"):
            self.assertNotLoaded("column called 'key'", "url, bytes", '"key"', **where)
            self.assertNotLoaded("no column called 'age'", '"ttl"', **where, key="url", ttl="age")
            self.assertNotLoaded("no column 3", '"cost"', **where, key="url", cost=3)
            self.assertFails(f"SELECT * FROM lru_replay({self.source(**where, key='url')}, '1kB')",
                             "no column called 'size'")

    def test_query_parameters_are_dropped(self):
        generator = random.Random(2)
        parts = ["utm_a=1", "utm_", "gclid=x", "gclid", "gclid2=1", "id=utm_a", "xutm_a=1", "",
                 "ab=",
                 "aXbYb=?", "abc"]
        urls = ["/p", "/p?", *("/p?" + "&".join(generator.choices(parts, k=generator.randint(1, 4)))
                               for _ in range(300))]
        names = ["utm_*", "gclid", "a*b"]
        for where in self.both([(url, "h") for url in urls], "key, host"):
            self.assertEqual(self.read(**where, drop_query=names),
                             [without_parameters(url, names) for url in urls])
            self.assertEqual(self.read(**where, drop_query=False), urls)
            self.assertEqual(self.stats("distinct_keys", **where, drop_query=True), (1,))
            self.assertEqual(set(self.read(**where, drop_query=True, key=[1, "host"])), {"/p\th"})

    def test_a_faulty_description_is_explained(self):
        self.db.table("t", ["a"])
        for members, phrase in [
                ({"fiel": "x"}, "log_format"), ({"file": "x"}, "both from"),
                ({"format": "csv"}, "for files"), ({"separator": ","}, "for files"),
                ({"separator": "::"}, "one ASCII character"), ({"separator": '"'}, "quote"),
                ({"key": None}, "cannot be null"), ({"key": []}, "from 1 to 16"),
                ({"key": [1] * 17}, "from 1 to 16"), ({"key": 0}, "position from 1"),
                ({"key": 1.5}, "position from 1"), ({"size": " "}, "position from 1"),
                ({"time": [1, 2]}, "one column"), ({"time_unit": "days"}, "filetime"),
                ({"size_unit": 0}, "size_unit"), ({"order": "random"}, "time, read"),
                ({"order": "time"}, "has no times"), ({"ops": ["get"]}, "an object such as"),
                ({"ops": {"0": "fetch"}}, "'fetch'"), ({"drop_query": [1]}, "utm_*"),
                ({"ops": dict.fromkeys(range(1001), "get")}, "limit of 1000"),
                ({"drop_query": ["a"] * 1001}, "limit of 1000")]:
            self.assertNotLoaded(phrase, table="t", **members)
        self.assertNotLoaded("file or from")
        self.assertNotLoaded("empty array", file=[])
        self.assertNotLoaded("a path", "not 7", file=["a", 7])
        self.assertNotLoaded("unknown format", file="a", format="xml")
        self.assertNotLoaded("no such table", "goes in file", table="file:t.txt")
        self.assertFails("""SELECT trace_load('{"from": t}')""", "JSON")
        self.assertFails("SELECT trace_load(x'7c4766726f6d1774')", "JSONB", "json()")

    def test_a_joined_key_has_the_limit_of_any_key(self):
        self.db.text(f"CREATE TABLE t AS SELECT zeroblob({MIB}) AS key")
        self.assertNotLoaded("1 MiB", table="t", key=[1, 1])

    def test_a_table_of_that_name_still_wins(self):
        self.db.table('"{a}"', ["x"])
        self.assertEqual(self.db.column("SELECT key FROM trace_rows('{a}')"), ["x"])


class Preparation(DescriptionTest):
    def test_order_and_gaps_follow_the_model(self):
        generator = random.Random(5)
        for trial in range(40):
            rows = random_rows(generator, generator.choice([3, 12, 150]))
            self.db.table("t", rows, ROW)
            self.write("t.csv", csv_of(rows))
            for order in "time", "read":
                expected, guesses = replayed(rows, order == "time")
                for where in {"table": "t"}, {"file": "t.csv"}:
                    self.assertEqual(self.loaded(**where, order=order), expected, trial)
                self.assertEqual(self.stats("guessed_sizes", table="t", order=order), (guesses,))

    def test_the_sort_is_stable_whatever_the_disorder(self):
        self.db.text("CREATE TABLE z AS SELECT n, key + 0 AS r FROM trace_zipf(70000, 5000, 0)")
        for time in ("r", "r / 4.0", "(n + r) / 50", "(n + r) / 64.0", "70000 - n / 3",
                     "n % 20000 * 9", "iif(n = 69000, 0, 2 * n)"):
            query = f"SELECT n AS key, r AS size, {time} AS time FROM z ORDER BY n"
            self.assertEqual(self.db.value(
                f"""SELECT trace_load({self.source(query)}) = trace_load({literal(
                    f"SELECT * FROM ({query}) ORDER BY time, key")})"""), 1, time)

    def test_every_function_takes_a_description(self):
        rows = [(f"k{n * n % 17}", 99 - n) for n in range(99)]
        self.db.table("log", rows, "url, at")
        self.db.table("t", [key for key, _ in reversed(rows)])
        source = self.source("log", key="url", time="at")
        self.assertEqual(self.db.value(f"SELECT hits FROM lru_replay({source}, 5)"),
                         models.policies.hits([key for key, _ in reversed(rows)], 5, "lru"))
        for call in ["* FROM lru_curve(%s)", "n, key, hit FROM lru_events(%s, 5)",
                     "* FROM lru_contents(%s, 5)", "* FROM trace_stats(%s)"]:
            self.assertEqual(self.db.rows("SELECT " + call % source),
                             self.db.rows("SELECT " + call % "'t'"))

    def test_a_name_is_exactly_its_description(self):
        rows = random_rows(random.Random(8), 200)
        self.db.table("t", rows, ROW)
        self.write("t.csv", csv_of(rows))
        for source in "t", "SELECT * FROM t", "file:t.csv", "file:t.cs?":
            self.assertEqual(replayed(rows)[0],
                             self.db.rows(f"SELECT {ROW} FROM trace_rows(trace_load('{source}'))"))

    def test_a_default_column_with_no_value_of_its_kind_is_another_column(self):
        rows = [("a", "XL", "noon", "long", "dear", -1), ("a", None, "-", "", None, 0.5),
                ("b", 1.5, "dusk", -1, "cheap", "many")]
        columns = "key, size, time, ttl, cost, count"
        self.db.table("t", rows, columns)
        self.write("t.csv", csv_of(rows, columns))
        self.write("t.jsonl", "\n".join(json.dumps(dict(zip(columns.split(", "), row)))
                                        for row in rows))
        for where in {"table": "t"}, {"file": "t.csv"}, {"file": "t.jsonl", "key": "key"}:
            self.assertEqual(self.loaded(**where),
                             [(key, None, None, "get", None, None) for key in "aab"])
            self.assertNotLoaded("has the size 'XL'", **where, size="size")
        self.assertFails("SELECT * FROM lru_replay('t', '1kB')", "row 1 ", "has the size 'XL'")
        self.db.text("INSERT INTO t(key, ttl) VALUES ('c', 60)")
        self.assertNotLoaded("row 1 ", "has the ttl 'long'", table="t")
        self.db.table("t", [("a", "fetch")], "key, op")
        self.assertFails("SELECT * FROM lru_replay('t', 1)", "has the op 'fetch'")

    def test_a_ttl_may_be_a_duration_and_a_size_may_have_commas(self):
        self.db.table("t", [("a", "5,120", "1h30m"), ("b", "1,048,576", "90")], "key, size, ttl")
        self.write("t.csv", 'key,size,ttl\na,"5,120",1h30m\nb,"1,048,576",90\n')
        for where in {"table": "t"}, {"file": "t.csv"}:
            self.assertEqual(self.read("size, ttl", **where), [(5120, 5400), (MIB, 90)])

    def test_dates_are_times_wherever_times_are_needed(self):
        rows = [("a", "2024-03-01 10:00:00"), ("a", "2024-03-01T10:00:04Z"),
                ("a", "2024-03-01T11:00:06+01:00")]
        self.db.table("t", rows, "key, time")
        self.write("t.csv", csv_of(rows, "key,time"))
        for source in "t", "file:t.csv":
            self.assertEqual(self.db.value("SELECT hits FROM lru_replay({}, 1, 'lru', 0, 5)",
                                           source),
                             1)
        self.assertEqual(self.db.column("SELECT time FROM trace_file('t.csv')"), [None] * 3)

    def test_rows_cannot_be_sorted_without_their_times(self):
        self.db.table("t", [("a", 2), ("b", None), ("c", 1)], "key, time")
        self.assertNotLoaded("request 2", "'b'", '"order": "read"', table="t")
        self.assertEqual(self.loaded("time", table="t", order="read"), [2, None, 1])
        source = self.source("t", order="read")
        self.assertFails(f"SELECT * FROM lru_replay({source}, 1, 'lru', 0, 5)",
                         "row 2", "time")

    def test_bytes_need_some_size(self):
        self.db.table("t", [("a", 0, "get"), ("b", 153, "pass")], "key, size, op")
        self.assertFails(f"SELECT * FROM lru_replay({self.source('t')}, '1kB')", "needs sizes")

    def test_stats_describe_the_reads_and_count_the_rest(self):
        self.db.table("t", [("a", None, 3, "get"), ("a", 10, 4, "fill"), ("w", 99, 2, "set"),
                            (None, 1, 0, "get"), ("a", None, 5, "delete"), ("p", 7, 6, "pass"),
                            ("a", 20, 7, "get"), ("b", None, 8, "get"), ("f", 31, 9.5, "fill")],
                      "key, size, time, op")
        self.assertEqual(self.stats("*", table="t"), (4, 3, 1.0, 2, 10 + 7 + 40))
        hidden = "format, writes, deletes, fills, unreadable, guessed_sizes, first_time, last_time"
        self.assertEqual(self.stats(hidden + ", skipped", table="t"),
                         (None, 1, 1, 2, 0, 1, 2, 9.5, 1))
        self.assertEqual(self.db.row("SELECT writes, first_time, last_time FROM trace_stats('t')"),
                         (1, 2, 9.5))


class Rows(DescriptionTest):
    def test_fields_hold_the_rows_own_columns(self):
        self.db.table("t", [('a"\n', 1, 0.1, None, b"\0\xff", float("-inf"))],
                      'key, i, r, z, b, "x y"')
        self.assertEqual(json.loads(self.read("fields", table="t")[0]),
                         {"key": 'a"\n', "i": 1, "r": 0.1, "z": None, "b": "00FF",
                          "x y": float("-inf")})
        self.write("t.csv", "Key,note\na,007,\n")
        self.assertEqual(self.read("json_array(fields)", file="t.csv"),
                         ['[{"Key":"a","note":"007"}]'])
        self.assertEqual(self.read("fields", file="t.csv", key=1)[1], '{"1":"a","2":"007"}')
        self.assertEqual(self.loaded("fields", file="t.csv"), ["{}"])

    def test_a_table_is_streamed_in_rowid_order(self):
        self.db.table("t", [(key, 0) for key in ["c", b"a", None, "b"]], "key, x")
        self.db.text("CREATE INDEX by_key ON t(key, x); PRAGMA reverse_unordered_selects = 1")
        self.assertEqual(self.read("n, key", table="t"), [(1, "c"), (2, b"a"), (3, "b")])

    def test_an_endless_source_streams(self):
        self.assertEqual(self.db.value("""SELECT count(*) FROM (
            SELECT * FROM trace_rows('SELECT key FROM trace_zipf(1e18, 9)') LIMIT 5)"""), 5)

    def test_a_query_over_the_rows_is_the_same_source_again(self):
        self.write("t.csv", csv_of(random_rows(random.Random(6), 200)))
        self.write("t.txt", "a\nb\n")
        for name in "t.csv", "t.txt":
            again = f"SELECT * FROM trace_rows({self.source(file=name)})"
            self.assertEqual(self.loaded(table=again), self.loaded(file=name))


if __name__ == "__main__":
    main()
