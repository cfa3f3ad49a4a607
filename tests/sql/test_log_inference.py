"""A log in a layout of its own is read right or refused, and never misread."""

import json
import shlex

from harness.advice import AdviceTest
from harness.layouts import as_sentence, make_log
from harness.logs import DATE, START, LogTest, combined
from harness.shell import SqlError, main

COLUMNS = "key, size, time, op, fields ->> 'cache_status'"


class MadeUpLayouts(LogTest):
    def assertReadOrRefused(self, logs):
        refused = []
        for seed, (text, reads) in enumerate(logs):
            self.write("log", text.encode())
            try:
                rows = self.read(COLUMNS, file="log")
            except SqlError:
                refused.append(seed)
                continue
            self.assertEqual(rows, reads, seed)
            layout = json.loads(self.stats("layout, 0", file="log")[0])
            self.assertEqual(self.read(COLUMNS, file="log", log_format=layout["log_format"]), reads,
                             seed)
        self.assertLessEqual(len(refused), 0.05 * len(logs), refused)

    def test_the_requests_come_back_or_the_log_is_refused(self):
        self.assertReadOrRefused([make_log(seed) for seed in range(300)])

    def test_the_same_holds_for_sentences(self):
        self.assertReadOrRefused([make_log(seed, [as_sentence]) for seed in range(100)])


class Inference(LogTest):
    def test_a_size_is_steady_for_a_url_and_a_duration_is_not(self):
        sizes = [700, 15000, 3100, 90]
        lines = [f"{START + n} GET /{n % 4} 200 {n * 379 % 5000} {sizes[n % 4]}" for n in range(40)]
        self.assertEqual(self.rows(lines, "size"), sizes * 10)

    def test_lines_that_read_as_sentences(self):
        requests = [dict(method="GET" if n % 7 else "POST", url=f"/p/{n % 9}", size=700 << n % 9,
                         status=200 if n % 11 else 404, clock=f"10:00:{n:02}", ms=n * 379 % 90)
                    for n in range(60)]
        due = [(each["url"], each["size"], START + n, "get" if each["status"] == 200 else "pass")
               for n, each in enumerate(requests) if each["method"] == "GET"]
        for layout in (
                "[pid: 7|app: 0] [Fri Mar  1 {clock} 2024] {method} {url} => generated {size} "
                "bytes in {ms} msecs (HTTP/1.1 {status}) 2 headers",
                '[GIN] 2024/03/01 - {clock} | {status} | {ms:4}ms | {size:7} | {method:4} "{url}"',
                "[2024-03-01 {clock} INF] [{status}]: {method} {url} ({size} bytes, {ms} ms)",
                "2024/03/01 {clock} [info] {method} {url} {status} {size}B in {ms}ms",
                "I, [2024-03-01T{clock} #1]  INFO -- : method={method}, uri={url}, "
                "status={status}, size={size}",
                "2024-03-01T{clock}Z request{{method={method} uri={url}}}: {status} size={size}",
                "2024-03-01 {clock} {{'method': '{method}', 'path': '{url}', 'status': {status}, "
                "'bytes': {size}}}",
                "2024-03-01T{clock}Z | {status} | {size} | {method} | {url}"):
            with self.subTest(layout):
                lines = [layout.format(**each) for each in requests]
                self.assertEqual(self.rows(lines, "key, size, time, op"), due)
                found = json.loads(self.stats("layout, 0", file="log")[0])["log_format"]
                self.assertEqual(self.read("key, size, time, op", file="log", log_format=found),
                                 due)

    def test_a_route_is_no_target(self):
        for names in (lambda url: {"path": "/p/[id]", "method": "GET", "proxy": {"path": url}},
                      lambda url: {"name": "GET /p/{id}", "url": url}):
            lines = [json.dumps({"time": START + n, "status": 200, **names(f"/p/{n % 4}")})
                     for n in range(40)]
            self.assertEqual(self.rows(lines, "key"), [f"/p/{n % 4}" for n in range(40)])

    def test_a_line_in_splunks_export(self):
        lines = [json.dumps({"result": {"_raw": f"{START + n} GET /{n} 200"}}) for n in range(9)]
        self.assertEqual(self.rows(lines, "key"), [f"/{n}" for n in range(9)])

    def test_a_number_that_never_changes_is_no_size(self):
        lines = [f"{START + n} 8443 GET /{n % 4} 200" for n in range(40)]
        self.assertEqual(self.rows(lines, "size"), [None] * 40)

    def test_two_possible_sizes_are_refused_only_where_a_size_is_needed(self):
        self.save(f"{START + n} {900 * (n % 9) + 50} {7000 * (n % 9) + 300} GET /{n % 9} 200"
                  for n in range(90))
        self.assertFails("SELECT hits FROM lru_replay('file:log', '1MB')", "field 2", "field 3",
                         "log_format")
        self.assertEqual(self.db.value("SELECT max(hits) FROM lru_curve('file:log')"), 81)

    def test_two_possible_targets_are_refused(self):
        self.assertNotRead([f"{START + n} /a/{n % 4} /b/{n % 7} 200" for n in range(40)],
                           "the target", "field 2", "field 3")

    def test_a_day_and_a_month_that_cannot_be_told_apart_are_refused(self):
        lines = [f'01/03/2024 10:00:0{n} "GET /a HTTP/1.1" 200 5' for n in range(5)]
        self.assertNotRead(lines, "day or the month first", "$time_dmy")
        self.assertEqual(self.rows(lines, "time", log_format='$time_dmy "$request" $status $b')[0],
                         START)

    def test_headers_are_found_by_their_values(self):
        self.save(combined(f"/{kind}/{n % 5}", tail=f' "-" "curl/8" MISS "{header}"')
                  for n in range(50) for kind, header in [("a", "max-age=90"), ("b", "no-store")])
        self.assertEqual(self.db.rows("SELECT DISTINCT substr(family, 1, 2), is_cacheable, "
                                      "evidence FROM trace_rules('file:log') ORDER BY 1")[-1],
                         ("/b", 0, "headers"))

    def test_zeek_names_its_columns(self):
        lines = ["#separator \\x09", "#fields\tts\tmethod\thost\turi\trequest_body_len\t"
                 "response_body_len\tstatus_code", f"{START}.5\tGET\tshop.example\t/a\t0\t77\t200"]
        self.assertEqual(self.rows(lines, "key, size, time"), [("shop.example/a", 77, START + 0.5)])


class Tables(LogTest):
    ROWS = [("/a", "GET", 200, 70, "MISS"), ("/a", "POST", 200, 9, "-"),
            ("/gone", "GET", 404, 5, "MISS"), ("/a", "GET", 200, 70, "HIT")]
    READS = [("/a", 70, "get", "MISS"), ("/gone", 5, "pass", "MISS"), ("/a", 70, "get", "HIT")]
    COLUMNS = "key, size, op, fields ->> 'cache_status'"

    def test_web_rules_apply_though_the_columns_are_chosen(self):
        names = "u", "method", "status", "n", "cache"
        for lines in ([",".join(map(str, row)) for row in [names, *self.ROWS]],
                      [json.dumps(dict(zip(names, row))) for row in self.ROWS]):
            self.assertEqual(self.rows(lines, self.COLUMNS, key="u", size="n"), self.READS)

    def test_a_table_in_the_database(self):
        self.db.table("log", self.ROWS, "url, method, status, bytes, cache")
        self.assertEqual(self.db.rows(f"SELECT {self.COLUMNS} FROM trace_rows('log')"), self.READS)
        self.assertEqual(self.db.row("SELECT accesses, hits FROM lru_replay('log', 9)"), (3, 1))


class Records(LogTest):
    def test_records_without_a_request_are_refused_until_lines_is_insisted_on(self):
        for line in ["{time} key{key} 512", "{n} {key} 512", "[01/Mar/2024:10:00:00] took {key} ms",
                     "job={id} item={key} ok", '{{"key": "k{key}", "size": 5}}', "{op} k{key}",
                     "web {time} k{key}", "GET item{key} 200 5"]:
            lines = [line.format(time=START + n // 9, key=n % 7, n=n // 2, id=n * 7919 % 1009,
                                 op=["GET", "SET"][n % 2]) for n in range(60)]
            self.assertNotRead(lines, "look like records", '"format": "lines"')
            self.assertEqual(self.rows(lines, format="lines"), lines)
            self.assertEqual(self.counts(lines, format="lines")[1], 60)

    def test_json_that_is_not_a_request_a_line(self):
        rows = [{"key": key} for key in "abcabc"]
        for text in (json.dumps(rows), json.dumps(rows, indent=2), json.dumps([*"abc"]),
                     json.dumps([*"abc"], indent=0), json.dumps({"requests": rows}),
                     "[" + ",\n".join(map(json.dumps, rows)) + "]",
                     "\n".join(json.dumps(row, indent=2) for row in rows)):
            self.assertNotRead([text], "one JSON document", "jq -c")

    def test_varnishlog(self):
        self.assertNotRead(["*   << Request  >> 2", "-   ReqMethod      GET",
                            "-   ReqURL         /a"],
                           "varnishncsa")

    def test_a_chosen_key_that_is_a_date_or_a_status(self):
        lines = [f"[{DATE}] k{n % 9} {404 if n % 9 else 200} {START + n}" for n in range(30)]
        for position, kind in (1, "dates"), (2, "dates"), (4, "HTTP statuses"), (5, "times"):
            self.assertNotRead(lines, f"holds {kind}", key=position, separator=" ")
        self.assertEqual(self.stats("accesses, distinct_keys", file="log", key=3, separator=" "),
                         (30, 9))


class Quirks(LogTest):
    def test_an_incr_keeps_its_keys_expiry(self):
        self.save(["0,a,1,8,1,set,100", "40,a,1,8,1,incr,0", "90,a,1,8,1,get,0",
                   "110,a,1,8,1,get,0"])
        self.assertEqual(self.db.row("SELECT accesses, hits FROM lru_replay('file:log', 9)"),
                         (2, 1))

    def test_a_server_stores_the_real_key(self):
        def peaks(key, key_size):
            self.save(["op_time,key,key_size,op,op_count,size", *(
                f"{n},{key.format(n)},{key_size},SET,1,30" for n in range(100, 900))])
            return [self.db.value(f"SELECT peak_bytes FROM lru_replay({source}, '64MB', "
                                  """'{"server": "redis"}')""")
                    for source in ("'file:log'", "trace_load('file:log')")]

        self.assertEqual(peaks("{}", 90), peaks("{:090}", 90))
        self.assertGreater(peaks("{}", 90), peaks("{}", 3))


class Advice(AdviceTest):
    def test_it_shows_the_reading_and_the_option_that_says_the_same(self):
        self.write("log",
                   [f"MISS '{DATE}' 192.0.2.77 GET /a?token=s3cr3t{n % 3} 200 {900 * (n % 3) + 7}"
                    for n in range(30)])
        run = self.command("log", "--capacity=1MB")
        advice = self.advice(run)
        self.assertIn(f"The first request has key '/a?token=*', size '7', time '{DATE}', status "
                      "'200', cache status 'MISS'.", self.words)
        self.assertNotRegex(json.dumps(advice) + run.stdout, "s3cr3t|192.0.2.77")
        [option] = [line for line in run.stdout.splitlines() if "--log-format" in line]
        again = self.advice(self.command("log", "--capacity=1MB", *shlex.split(option)))
        self.assertEqual(again["recommendation"], advice["recommendation"])

    def test_records_get_no_advice(self):
        run = self.command(self.write("log", [f"[{DATE}] took {n} ms" for n in range(30)]))
        self.assertEqual(run.returncode, 1)
        self.assertIn("--format lines", run.stderr)

    def test_squids_cut_queries_are_passes(self):
        self.write("log", [f"{START + n}.000 3 ::1 TCP_MISS/200 900 GET http://a.example/find? - "
                           "HIER_DIRECT/::2 text/html" for n in range(30)])
        self.assertEqual(self.advice(self.command("log"))["workload"]["max_hits"], 0)
        self.assertIn("strip_query_terms", self.words)


if __name__ == "__main__":
    main()
