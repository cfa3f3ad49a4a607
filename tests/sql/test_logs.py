"""What holds for every server's log: recognition, unreadable lines, limits and threads."""

import bz2
import csv
import gzip
import json
import lzma
import random

from harness.files import MIB, zstd
from harness.logs import LOGS, START, LogTest, combined
from harness.shell import THREAD_SANITIZED, main

FORMATS = {
    "access.log": "combined", "vhosts.log": "combined", "iis.log": "w3c", "cloudfront.log": "w3c",
    "squid.log": "squid", "alb.log": "alb", "s3.log": "s3", "caddy.log": "jsonl",
    "cloudflare.json": "jsonl", "prompts.jsonl": "jsonl", "monitor.txt": "monitor",
    "cluster.csv": "twitter", "kvcache.csv": "cachelib", "disk.csv": "csv", "blanks.tr": "csv",
    "dates.csv": "csv"}
COLUMNS = "key, size, time, op, ttl"


def samples():
    """Each sample's name, the members that it needs, and its right rows."""
    with open(LOGS / "expected.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for name in FORMATS:
        own = [row for row in rows if row["file"] == name]
        yield name, json.loads("{" + own[0]["members"] + "}"), [
            tuple(row[column] if column in ("key", "op") else json.loads(row[column] or "null")
                  for column in COLUMNS.split(", ")) for row in own]


class Samples(LogTest):
    def test_each_is_recognised_and_gives_its_rows(self):
        for name, members, rows in samples():
            with self.subTest(name):
                path = str(LOGS / name)
                self.assertEqual(self.read(COLUMNS, file=path, **members), rows)
                self.assertEqual(self.read(COLUMNS, file=path, format=FORMATS[name], **members),
                                 rows)
                reads = sum(row[3] in ("get", "pass") for row in rows)
                self.assertEqual(self.stats("format, accesses, unreadable", file=path, **members),
                                 (FORMATS[name], reads, 0))

    def test_however_it_was_saved(self):
        changes = {
            "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
            "CR": lambda data: data.replace(b"\n", b"\r"),
            "a byte order mark": lambda data: b"\xef\xbb\xbf" + data,
            "blank lines": lambda data: b"\n \n" + data.replace(b"\n", b"\n\n"),
            "blanks at the end": lambda data: data.replace(b"\n", b"  \n"),
            "no last line end": bytes.rstrip,
            "gzip": gzip.compress, "zstd": zstd, "xz": lzma.compress, "bzip2": bz2.compress}
        for name, members, rows in samples():
            for change, apply in changes.items():
                with self.subTest(name, change=change):
                    self.write("log", apply((LOGS / name).read_bytes()))
                    self.assertEqual(self.read(COLUMNS, file="log", **members), rows)

    def test_a_log_is_known_whatever_its_name_and_joined_to_itself(self):
        for name, members, rows in samples():
            if FORMATS[name] not in ("csv", "monitor"):
                self.write("log.csv", ((LOGS / name).read_text().rstrip("\n") + "\n") * 2)
                self.assertEqual(self.db.rows(f"SELECT {COLUMNS} FROM trace_rows('file:log.csv')"),
                                 rows * 2, name)

    def test_trace_file_reads_a_log_only_when_told_its_format(self):
        for name, _, rows in samples():
            if FORMATS[name] == "csv":
                continue
            self.write("log", (LOGS / name).read_bytes())
            self.assertEqual(self.db.column("SELECT key FROM trace_file('log')"),
                             [line.strip() for line in (LOGS / name).read_text().splitlines()])
            self.assertEqual(
                self.db.rows("SELECT key, size, time FROM trace_file('log') WHERE format = {}",
                             FORMATS[name]), [row[:3] for row in rows if row[3] in ("get", "pass")])


class Recognition(LogTest):
    def test_a_first_line_may_be_cut(self):
        for name in "access.log", "squid.log", "s3.log", "caddy.log", "monitor.txt":
            lines = (LOGS / name).read_text().splitlines()
            self.assertEqual(self.counts([lines[-1][-9:], *lines])[::3], (FORMATS[name], 1))

    def test_a_list_of_keys_is_no_log(self):
        for keys in (["/a", "/b?x=1,2"], ["GET /a HTTP/1.1"] * 2, ["1709287200.5", "OK"],
                     ["#a", "#b"],
                     ['{"id": 1}', '{"key": 2}'], ["1,2,3,4,5,6,7"], ["a", "b", "c", combined()]):
            self.assertEqual(self.counts(keys), ("lines", len(keys), 0, 0))

    def test_a_table_may_hold_a_log_line_and_a_log_line_the_word_key(self):
        self.assertEqual(self.rows(["line,key", combined() + ",a"]), ["a"])
        self.assertEqual(self.rows([combined("/a?by=x,key,y")]), ["/a?by=x,key,y"])
        self.assertEqual(self.rows(["0,key,3,10,1,set,5"], "key, op"), [("key", "set")])

    def test_a_chosen_column_makes_a_public_trace_a_table(self):
        for name, key, first in ("cluster.csv", 1, "0"), ("kvcache.csv", "op_time", "7"):
            lines = (LOGS / name).read_text().splitlines()[:2]
            self.assertEqual(self.rows(lines, key=key)[0], first)
            self.assertEqual(self.counts(lines, key=key)[0], "csv")


class Unreadable(LogTest):
    def test_ten_are_borne_and_so_is_one_in_a_hundred(self):
        for good, bad in (1, 10), (1089, 11):
            self.assertEqual(self.counts([combined()] * good + ["junk"] * bad),
                             ("combined", good, 0, bad))
        self.assertNotRead([combined()] * 1088 + ["first", *["junk"] * 10],
                           "line 1089 of 'log' is 'first'", "11 unreadable lines in 1099",
                           "log_format")

    def test_the_wrong_format_is_an_error(self):
        for name in set(FORMATS.values()) - {"csv", "combined"}:
            self.assertNotRead([combined()] * 11, "11 unreadable", f"as {name}", format=name)

    def test_a_long_file_in_the_wrong_format_is_refused_before_its_end(self):
        self.assertNotRead(["junk"] * 250_000, "100000 unreadable", format="combined")

    def test_a_field_whose_name_is_not_utf8_is_read(self):
        (self.folder / "log").write_bytes(
            b'{"h\xf4te":"shop.example","method":"GET","uri":"/a","status":200,"bytes":55}\n' * 3)
        self.assertEqual(self.db.row("SELECT accesses, distinct_keys FROM trace_stats('file:log')"),
                         (3, 1))

    def test_a_line_has_a_limit(self):
        self.assertEqual(self.rows([combined(), combined("/" * (MIB - 100))], "length(key)"),
                         [2, MIB - 100])
        self.assertNotRead([combined(), combined("/" * MIB)], "line 2 of 'log'", "limit of 1 MiB")


class Columns(LogTest):
    def test_a_field_may_be_chosen(self):
        lines = [combined("/a?x"), combined("/b", head="192.0.2.2 - -"), combined(method="POST")]
        self.assertEqual(self.rows(lines, "key, size, cost", key=["client", "url"], cost="status"),
                         [("192.0.2.1\t/a?x", 5, 200), ("192.0.2.2\t/b", 5, 200)])
        self.assertNotRead(lines, "no line of 'log'", "'user'", key="user")
        self.assertNotRead(lines, "columns have no positions", key=7, format="combined")
        self.assertNotRead(lines, "line 1 of 'log' has the ttl 'GET'", ttl="method")

    def test_a_unit_that_would_do_nothing_is_refused(self):
        self.assertNotRead([combined()], "leave out size_unit", size_unit=512)
        self.assertNotRead(["x" * 23], "leave out time_unit", format="oracleGeneral",
                           time_unit="ms")
        self.assertEqual(self.rows([combined()], "size", size="status", size_unit=2), [400])


class PublicTraces(LogTest):
    def test_twitter(self):
        lines = ["# cluster 1", "5,a,,b,4,0,1,get,0", "5,c,1,7,2,add,60", "5,c,1,0,2,incr,0",
                 "5,c,1"]
        self.assertEqual(self.rows(lines, COLUMNS), [
            ("a,,b", None, 5, "get", None), ("c", 7, 5, "set", 60), ("c", 0, 5, "set", None)])
        self.assertEqual(self.counts(lines), ("twitter", 1, 1, 1))
        self.assertEqual(self.fields(lines)[1], {
            "time": "5", "key": "c", "key_size": "1", "size": "7", "client": "2", "op": "add",
            "ttl": "60"})
        lines = [lines[1], "6,c,1,7,2,touch,60"]
        self.assertNotRead(lines, "line 2 of 'log' has the op 'touch'", '"ops"')
        self.assertEqual(self.rows(lines, "time, op", ops={"touch": "get"}, time_unit="ms"),
                         [(0.005, "get"), (0.006, "get")])

    def test_twitter_as_a_spreadsheet_saves_it(self):
        for lines in (["5;a,b;3;0;1;get;0", "5;c;1;7;2;add;60"],
                      ["5\ta,b\t3\t0\t1\tget\t0", "5\tc\t1\t7\t2\tadd\t60"],
                      ['5,"a,b",3,0,1,get,0', '5,c,1,7,2,"add",60'],
                      ["5,a,b,3,0,1,get,0", "5,c,1,7,2,add,60,"],
                      ['5,"a,b",3,0,1,"get",0', '"5","c","1","7","2","add","60"']):
            self.assertEqual(self.rows(lines, COLUMNS),
                             [("a,b", None, 5, "get", None), ("c", 7, 5, "set", 60)])

    def test_a_web_log_whose_quotes_were_doubled_is_not_skipped(self):
        line = '"::1 - - [01/Mar/2024:10:00:00 +0000] ""GET /a HTTP/1.1"" 200 5 ""-"" ""curl"""'
        self.assertNotRead([line] * 11, '""GET /a')

    def test_cachelib(self):
        lines = ["key,op,size,op_count,key_size", "a,GET,9,2,1", "a,DELETE,0,1,1", "b,GET,9,0,1",
                 "b,GET", '"key_size","op_count","op","key","ttl"', '1,1,"SET","c",5']
        self.assertEqual(self.rows(lines, COLUMNS), [("a", 9, None, "get", None)] * 2 + [
            ("a", None, None, "delete", None), ("c", 0, None, "set", 5)])
        self.assertEqual(self.counts(lines), ("cachelib", 2, 3, 1))
        for separator in ";", "\t":
            self.assertEqual(self.rows([line.replace(",", separator) for line in (
                "key,op,op_count,key_size,ttl", "a,GET_LEASE,2,1,")]), ["a", "a"])
        self.assertNotRead([lines[0], f"a,GET,9,{10 ** 17},1"], "line 2", "memory budget")


class Threads(LogTest):
    """A long file is cut into slices for threads, but trace_rows reads it with one."""

    def long_log(self, line):
        draw = random.Random(1)
        lines = [line(f"/{int(draw.paretovariate(0.3))}", draw.choice([200, 200, 304, 404]), n,
                      "x" * draw.randrange(600)) for n in range(36_000)]
        lines[9_000] = line("/long", 200, 1, "x" * 300_000)
        for n in draw.sample(range(1, len(lines)), 40):
            lines[n] = lines[n][:draw.randrange(30)]
        return lines

    def assertSliced(self, lines, **members):
        self.save(lines)
        source = self.source(file="log", order="read", **members)
        self.db.text("SELECT lrubloom_config('threads', 1)")
        query = (f"SELECT hex(sha3(trace_load({source}))), accesses, skipped, unreadable "
                 f"FROM trace_stats({source})")
        alone = self.db.row(query)
        self.assertGreater(alone[1], 35_000)
        self.db.text("SELECT lrubloom_config('threads', 3)")
        self.assertEqual(self.db.row(query), alone)

    def test_combined(self):
        lines = self.long_log(lambda url, status, n,
                              pad: combined(url, status, n, tail=f' "{pad}"'))
        self.assertSliced(lines)
        if not THREAD_SANITIZED:
            self.assertSliced([line + "\r" for line in lines], key=["status", "url"],
                              drop_query=True)
            self.assertSliced(lines, log_format='%h %l %u %t "%r" %>s %b "%{Referer}i"')

    def test_json_with_arrays_and_counts(self):
        self.assertSliced(self.long_log(lambda url, status, n, pad: json.dumps(
            {"k": [url] * (n % 3), "time": START + n, "count": 1 + n % 2, "pad": pad})), key="k")

    def test_a_late_fault_names_its_line(self):
        self.db.text("SELECT lrubloom_config('threads', 3)")
        lines = [json.dumps({"key": n, "ttl": 1, "pad": "x" * 300}) for n in range(20_000)]
        self.assertNotRead([*lines[:15_000], '{"key": 1, "ttl": "soon"}', *lines[15_000:]],
                           "line 15001 of 'log' has the ttl 'soon'", key="key")
        lines[12_000::10] = [f"junk {n}" for n in range(800)]
        self.assertNotRead(lines, "line 12001 of 'log' is 'junk 0'",
                           "800 unreadable lines in 20000",
                           key="key")


if __name__ == "__main__":
    main()
