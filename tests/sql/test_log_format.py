"""Logs read by the nginx log_format or Apache LogFormat that wrote them."""

from harness.logs import DATE, LOGS, START, LogTest, combined
from harness.shell import main

NGINX = ('$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
         '"$http_referer" "$http_user_agent"')
APACHE = '%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-agent}i"'
ROW = "key, size, time, op"


class Strings(LogTest):
    def test_the_combined_format_in_any_spelling(self):
        escaped = APACHE.replace('"', r'\"')
        split = NGINX.replace("] ", "] '\n    '")
        path = str(LOGS / "access.log")
        for text in (NGINX, f"'{NGINX}'", f"log_format main escape=default '{split}';",
                     f"log_format\tmain\n'{NGINX}';", NGINX.replace("$status", "${status}"),
                     APACHE, escaped, f'"{escaped}"', f'LogFormat "{escaped}" combined'):
            with self.subTest(text):
                self.assertEqual(self.read(ROW, file=path, log_format=text),
                                 self.read(ROW, file=path))

    def test_where_the_key_comes_from(self):
        for text, line, key in [
                ("$host $request_uri", "shop.example /a?b", "shop.example/a?b"),
                ("$http_host|$request", "shop.example:81|GET /a HTTP/1.1", "shop.example/a"),
                ("$scheme://$host$request_uri $status", "https://shop.example/a 200",
                 "shop.example/a"),
                ("$uri $request_uri", "/index.php /a?b", "/a?b"), ("$uri $args", "/a b", "/a?b"),
                ("$uri?$query_string", "/a?-", "/a"),
                ("$uri$is_args$args $status", "/a- 200", "/a"),
                ("$uri$is_args$args", "/a?b-", "/a?b-"), ("%U%q %s", "/a- 200", "/a-"),
                ("%v:%p %m %U %q", "shop.example:80 GET /a ?b", "shop.example/a?b"),
                ("%s %U %q", "200 /a ", "/a"), ("$uri\t$args\t$http_referer", "/a\t\t", "/a"),
                ("100%% %{Host}i %400,501{X}i %U", "100% shop.example - /a", "shop.example/a")]:
            with self.subTest(text):
                self.assertEqual(self.rows([line], log_format=text), [key])

    def test_times(self):
        for text, written, past in [
                ("$time_local", DATE, 0), ("$time_iso8601", "2024-03-01T13:30:01+03:30", 1),
                ("$msec", f"{START}.250", 0.25), ("%t", f"[{DATE}]", 0), ("%{sec}t", START, 0),
                ("%{msec}t", f"{START}500", 0.5), ("%{end:usec}t", f"{START}250000", 0.25),
                ("%{%Y-%m-%d %T}t.%{msec_frac}t %{%z}t", "2024-03-01 11:00:00.500 +0100", 0.5),
                ("[%{%d/%b/%Y:%H:%M:%S %z}t]", f"[{DATE}]", 0)]:
            with self.subTest(text):
                target = "$uri" if "$" in text else "%U"
                self.assertEqual(self.rows([f"{written} /a"], "time",
                                           log_format=f"{text} {target}"),
                                 [START + past])

    def test_a_value_may_hold_what_follows_it(self):
        text = "$remote_user|$request|$status|$body_bytes_sent|$http_referer|$pipe"
        self.assertEqual(self.rows(["-|GET /a|b|404|1 HTTP/1.1|200|5|x|p"], "key, size, op",
                                   log_format=text), [("/a|b|404|1", 5, "get")])
        [fields] = self.fields(["a:80, b:80 : c:80 /a 0.5"],
                               log_format="$upstream_addr $uri $request_time")
        self.assertEqual(fields, {"url": "/a", "upstream_addr": "a:80, b:80 : c:80", "uri": "/a",
                                  "request_time": "0.5"})

    def test_json_that_nginx_wrote(self):
        text = """log_format j escape=json '{"at":$msec,"agent":"$http_user_agent",'
                  '"request":"$request","status":$status}';"""
        line = r'{"at":5.5,"agent":"\",\"request\":\"","request":"GET /a HTTP/1.1","status":404}'
        self.assertEqual(self.rows([line], ROW, log_format=text), [("/a", None, 5.5, "pass")])

    def test_any_variable_may_be_chosen(self):
        self.assertEqual(self.rows(["k1 0.25 7"], "key, cost, size", key="cookie_id",
                                   cost="request_time",
                                   size="upstream_response_length",
                                   log_format="$cookie_id $request_time $upstream_response_length"),
                         [("k1", 0.25, 7)])

    def test_lines_that_do_not_fit(self):
        lines = [combined(), "web-1  | " + combined(), combined(tail=' "-" "-" more'),
                 combined()[:50],
                 "2024/03/01 10:00:00 [error] 7#7: *1 open() failed"]
        self.assertEqual(self.counts(lines, log_format=NGINX), ("log_format", 3, 1, 1))
        self.assertNotRead([combined()] * 11, "11 unreadable", log_format="$msec $request $status")
        self.assertEqual(self.counts([" ".join("x" * 5000)],
                                     log_format="$a $b $c $d $uri $status")[3], 1)

    def test_a_string_that_cannot_serve(self):
        for text, phrase in [("combined", "has no $request"), ("$status $msec", "has no $request"),
                             ("$uri$status", "nothing between 'uri' and 'status'"),
                             ("$uri" + " $a" * 200, "limit of 200 variables")]:
            self.assertNotRead(["/a"], phrase, log_format=text)


if __name__ == "__main__":
    main()
