"""The logs of web servers, proxies and CDNs, with the oddities that real ones hold."""

from harness.logs import DATE, LOGS, START, LogTest, combined
from harness.shell import main


class Requests(LogTest):
    def test_the_method_and_status_settle_the_operation_and_size(self):
        cases = [(method, status, size) for method in ("GET", "HEAD") for size in (9, 0, "-")
                 for status in (200, 203, 204, 206, 301, 302, 304, 307, 308, 404, 499, 500, "-")]
        expected = []
        for method, status, size in cases:
            if status in (200, 203, 206, 301, 302, 304, 308):
                is_sized = method == "GET" and status not in (206, 304) and size == 9
                expected.append(("get", 9 if is_sized else None))
            else:
                expected.append(("pass", None if size == "-" else size))
        self.assertEqual(self.rows([combined("/a", status, size, method)
                                    for method, status, size in cases], "op, size"), expected)

    def test_a_first_size_that_is_lacking_does_not_stay(self):
        self.save([combined("/a", 304, "-"), combined("/a", 200, 700), combined("/b", 200, 0),
                   combined("/c", 200, 100), combined("/a", 404, 9)])
        self.assertEqual(self.loaded("size", file="log"), [700, 700, 400, 100, 9])
        self.assertEqual(self.stats("distinct_bytes, guessed_sizes", file="log"), (1200, 1))
        self.assertEqual(self.db.row("SELECT accesses, hits FROM lru_replay('file:log', '1MB')"),
                         (5, 1))

    def test_other_methods_and_noise_are_skipped(self):
        requests = ["POST /a HTTP/1.1", "OPTIONS * HTTP/1.0", "PRI * HTTP/2.0", "-", "", "GET",
                    r"\x16\x03\x01\x02", r"\n", "CONNECT shop.example:443 HTTP/1.1", "get /a"]
        self.assertEqual(self.counts([f'::1 - - [{DATE}] "{request}" 400 0'
                                      for request in requests]),
                         ("combined", 0, len(requests), 0))


class Combined(LogTest):
    def test_a_target_is_kept_as_written(self):
        for request, key in [
                (r"GET /caf\xe4?q=\"a\" HTTP/1.1", r"/caf\xe4?q=\"a\""),
                ("GET /a|b%20 HTTP/2", "/a|b%20"),
                ("GET /a", "/a"), ("GET /a   HTTP/1.0", "/a"), ("GET  /a b c HTTP/1.0 ", "/a b c"),
                ("GET /a b", "/a b"), ('GET /a" b HTTP/1.0', '/a" b'),
                ("GET /\udce4 HTTP/1.0", "/\udce4"),
                (r"GET /\" 404 1 x HTTP/1.1", r"/\" 404 1 x"), ("GET a.html HTTP/1.0", "a.html"),
                ("GET http://shop.example/a HTTP/1.1", "http://shop.example/a")]:
            self.assertEqual(self.rows([f'h - - [{DATE}] "{request}" 200 5'], "key, size, op"),
                             [(key, 5, "get")])

    def test_what_stands_before_the_date(self):
        for head, host, client in [
                ("a.example - -", None, "a.example"), ("2001:db8::7 - ada l", None, "2001:db8::7"),
                ("unix: - -", None, "unix:"), ("192.0.2.1 id ada", None, "192.0.2.1"),
                ("192.0.2.1 - [x]", None, "192.0.2.1"),
                ("192.0.2.9, 192.0.2.1 - -", None, "192.0.2.1"),
                ("192.0.2.1 - [192.0.2.1] - -", None, "192.0.2.1"),
                ("web-1  | ::1 - -", None, "::1"),
                ("Mar  1 10:00:00 web1 nginx[7]: ::1 - -", None, "::1"),
                ("2024-03-01T10:00:00Z stdout F ::1 - -", None, "::1"),
                ("shop.example:443 ::1 - ada l", "shop.example", "::1"),
                ("shop.example ::3, ::2, ::1 - -", "shop.example", "::1"),
                ('shop.example:80 "::3, ::2" ::1 - -', "shop.example", "::1"),
                ("shop.example:443 ::1 id ada", "shop.example", "::1"),
                ("shop.example ::1 - -", "shop.example", "::1"),
                ("[::1]:80 ::1 - -", "[::1]", "::1")]:
            with self.subTest(head):
                self.assertEqual(self.rows([combined(head=head)], "key, fields ->> 'host', "
                                           "fields ->> 'client'"),
                                 [((host or "") + "/a", host, client)])

    def test_a_target_with_a_host_takes_no_other(self):
        self.assertEqual(self.rows([combined("http://a.example:81/b",
                                             head="b.example:80 ::1 - -")]),
                         ["http://a.example:81/b"])

    def test_zones_and_lines_out_of_order(self):
        dates = ["01/Mar/2024:13:30:02 +0330", "29/Feb/2024:23:00:01 -1100", "01/Mar/2024 10:00:00",
                 "2024-03-01T11:00:03.5+01:00"]
        lines = [combined(f"/{n}", date=date) for n, date in enumerate(dates)]
        self.assertEqual(self.rows(lines, f"time - {START}"), [2, 1, 0, 3.5])
        self.assertEqual(self.loaded("key", file="log"), ["/2", "/1", "/0", "/3"])
        self.assertEqual(self.counts([*lines, combined(date="30/Feb/2024:10:00:00 +0000")])[3], 1)

    def test_fields(self):
        common = {"url": "/a", "method": "GET", "status": 200, "client": "192.0.2.1"}
        for tail, more in [
                (r' "http://r/" "say \"hit\"" "-" cache=HIT',
                 {"cache_status": "HIT", "referrer": "http://r/", "agent": r'say \"hit\"'}),
                (' "-" "cut of', {"agent": "cut of"}), ("", {}),
                (' "-" "-" "MISS" 0.003', {"cache_status": "MISS", "number11": "0.003"})]:
            whole = tail + '"' * (tail.count('"') == 3)
            self.assertEqual(self.fields([combined(tail=whole)] * 60 + [combined(tail=tail)])[-1],
                             common | more)

    def test_a_container_mixes_in_other_loggers(self):
        others = ["/docker-entrypoint.sh: Configuration complete; ready for start up",
                  "2024/03/01 10:00:00 [notice] 1#1: start worker processes",
                  "nginx: [warn] low limit",
                  "AH00558: httpd: Could not reliably determine the server's name", "db-1  | ready",
                  "[Fri Mar 01 10:00:00.000000 2024] [core:notice] [pid 1] AH00094: Command line"]
        self.assertEqual(self.counts(others * 30 + [combined()]), ("combined", 1, 180, 0))

    def test_a_line_cut_before_its_size_is_unreadable(self):
        line = combined(tail="")
        for end in range(1, len(line)):
            self.assertEqual(self.counts([line, line[:end]]), ("combined", 1, 0, 1), line[:end])

    def test_other_fields_around_the_request(self):
        for rest, key in [('"shop.example" "GET /a HTTP/1.1" 200 5', "shop.example/a"),
                          ('"GET" "/a" 200 5', "/a")]:
            self.assertEqual(self.rows([f"::1 - - [{DATE}] {rest}"], "key, size"), [(key, 5)])

    def test_zeros_that_a_truncation_left(self):
        self.assertEqual(self.rows(["\0" * 5000 + combined("/a"), "\0" * 9, combined("/b")]),
                         ["/a", "/b"])


class W3c(LogTest):
    def test_a_day_may_come_from_a_directive(self):
        lines = ["#Date: 2024-03-01 09:00:00", "#Fields: time cs-method cs-uri",
                 "10:00:01.5 GET /a?b"]
        self.assertEqual(self.rows(lines, "key, size, time"), [("/a?b", None, START + 1.5)])

    def test_hosts_quotes_and_fields(self):
        lines = ["#Fields: cs-host cs-uri-stem cs(User-Agent) sc-status x-edge-result-type",
                 'shop.example:81 /a "an agent" 000 Error', "- /b\t", "- /c x 200 Hit"]
        self.assertEqual(self.rows(lines, "key, op"), [("shop.example/a", "pass"), ("/c", "get")])
        self.assertLessEqual({"host": "shop.example", "url": "/a", "status": 0,
                              "cache_status": "Error",
                              "cs(User-Agent)": "an agent"}.items(), self.fields(lines)[0].items())

    def test_a_row_must_fit_its_header(self):
        header = "#Fields: date time cs-uri-stem sc-status sc-bytes"
        day = "2024-03-01 10:00:00"
        self.assertEqual(self.counts([
            f"{day} /early 200 1", header, f"{day} /a b 200 1", f"{day} /a 200", f"{day} /a OK 1",
            "2024-03-01 noon /a 200 1", f"{day} /a 200 1 more".replace(" ", "\t")]),
                         ("w3c", 1, 1, 5))

    def test_a_header_must_have_the_target(self):
        self.assertNotRead(["#Fields: date cs-uri-query"], "line 1", "no column cs-uri-stem")


class Proxies(LogTest):
    def test_squid(self):
        tunnel, get = (LOGS / "squid.log").read_text().splitlines()
        lines = [tunnel] * 500 + [
            get, get.replace("TCP_MISS/200", "TCP_DENIED/403"), get[:get.index("example/a")],
            "1709287202.000      0 ::1 NONE_NONE/000 0 - error:transaction-end - HIER_NONE/- -"]
        self.assertEqual(self.counts(lines), ("squid", 2, 501, 1))
        self.assertLessEqual({
            "host": "shop.example", "url": "http://shop.example/a", "method": "GET", "status": 403,
            "client": "192.0.2.1", "cache_status": "TCP_DENIED"}.items(),
            self.fields(lines)[1].items())

    def test_load_balancers(self):
        head = "2024-03-01T10:00:00.5Z edge 192.0.2.1:5000"
        lines = [f'{head} 192.0.2.8:80 0.1 0.1 0.1 200 200 0 29 "GET http://a:80/ HTTP/1.1" "x" -',
                 f'https {head} - -1 -1 -1 503 - 34 366 "GET https://a:443/ HTTP/1.1"',
                 f'{head} 192.0.2.8:80 0.1 0.1 0.1 - - 82 305 "- - - " "-" - -',
                 f'{head} 192.0.2.8:80 0.1 0.1 0.1 200 200 0 29 "GET http://a:80/cu']
        self.assertEqual(self.rows(lines, "key, size, time, op, fields ->> 'client'"), [
            ("http://a:80/", 29, START + 0.5, "get", "192.0.2.1"),
            ("https://a:443/", 366, START + 0.5, "pass", "192.0.2.1")])
        self.assertEqual(self.counts(lines), ("alb", 2, 1, 1))

    def test_s3(self):
        head = f"01ab photos [{DATE}] 192.0.2.1 arn:aws:iam::1:user/ada R1"
        lines = [f'{head} S3.EXPIRE.OBJECT a - - - - 64 - - - - -',
                 f'{head} REST.GET.OBJECT a "GET /a HTTP/1.1" 304 - - 64 9 - "-" "x" - id SigV4',
                 f'{head} REST.GET.OBJECT b "GET /b HTTP/1.1" 404 NoSuchKey 243 - 9 - "-" ""x""',
                 f'{head} REST.GET.OBJECT b "GET /b HT', head]
        self.assertEqual(self.rows(lines, "key, size, op, fields ->> 'bucket'"),
                         [("/a", None, "get", "photos"), ("/b", 243, "pass", "photos")])
        self.assertEqual(self.counts(lines), ("s3", 2, 1, 2))


if __name__ == "__main__":
    main()
