"""Logs that a real nginx and a real redis-cli write during the test, over sockets in its folder."""

import random
import shutil
import socket
import subprocess
import time
import unittest

from harness.logs import LogTest
from harness.shell import main

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


class ServerTest(LogTest):
    def start(self, *command, **options):
        process = subprocess.Popen(command, cwd=self.folder, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def connect(self):
        client = socket.socket(socket.AF_UNIX)
        self.addCleanup(client.close)
        self.wait_for(lambda: client.connect_ex(str(self.folder / "socket")) == 0)
        return client

    def assertTimely(self, began, **members):
        first, last = self.stats("first_time, last_time", **members)
        self.assertTrue(int(began) - 1 <= first <= last <= time.time(), (began, first, last))


@unittest.skipUnless(NGINX, "nginx is not installed")
class Nginx(ServerTest):
    FORMATS = {
        "bars": """log_format bars '$msec|$remote_user|$request|$status|$body_bytes_sent|'
                                   '$http_user_agent|$request_time';""",
        "tabs": r"""log_format tabs "$time_iso8601\t$request_method\t$request_uri\t$status\t"
                                    "$body_bytes_sent\t$http_referer";""",
        "json": """log_format json escape=json '{"time":"$time_local","agent":"$http_user_agent",'
                   '"request":"$request","status":$status,"size":$body_bytes_sent}';"""}

    def serve(self):
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid pid; events {{}}
            http {{
                {" ".join(f"{kind}_temp_path .;" for kind in kinds)}
                {" ".join(self.FORMATS.values())}
                {" ".join(f"access_log {name}.log {name};" for name in ["combined", *self.FORMATS])}
                server {{
                    listen unix:{self.folder}/socket; root .;
                    location /old {{ return 301 /a; }}
                }}
            }}""")
        self.write("json.log", "")
        return self.start(NGINX, "-p", self.folder, "-c", "nginx.conf", "-e", "errors",
                          env={"TZ": "<+0330>-3:30"})

    def ask(self, request, *headers):
        """The size of the answer's body."""
        with self.connect() as client, client.makefile("rb") as answer:
            logged = (self.folder / "json.log").stat().st_size
            client.sendall("\r\n".join([request, *headers, "", ""]).encode("latin-1"))
            body = answer.read().partition(b"\r\n\r\n")[2]
        self.wait_for(lambda: (self.folder / "json.log").stat().st_size > logged)
        return len(body)

    def test_its_log_gives_what_was_asked_and_answered(self):
        began = time.time()
        server = self.serve()
        self.write("a", "x" * 5000)
        self.write("b|c", "x" * 70)
        odd = 'User-Agent: say "hi" | \xe4\\', "Authorization: Basic YWRhIGw6eA=="  # user "ada l"
        self.ask("GET /a HTTP/1.0", *odd)
        self.ask("GET /b|c?x=1,2|200|3 HTTP/1.0")
        self.ask("HEAD /a HTTP/1.0")
        self.ask("GET /a HTTP/1.0", "Range: bytes=0-9")
        self.ask("GET /a HTTP/1.0", "If-None-Match: *")
        self.ask("GET /a")
        expected = [("/a", 5000, "get"), ("/b|c?x=1,2|200|3", 70, "get"),
                    *[("/a", None, "get")] * 3,
                    ("/a", 5000, "get"), ("/old", self.ask("GET /old HTTP/1.0"), "get"),
                    ("/gone%20", self.ask("GET /gone%20 HTTP/1.0"), "pass")]
        self.ask("POST /a HTTP/1.0")
        self.ask("\x16\x03\x01\x02\x00")
        server.terminate()
        server.wait()
        for name, text in [("combined", None), *self.FORMATS.items()]:
            with self.subTest(name):
                members = {"file": f"{name}.log", "log_format": text}
                self.assertEqual(self.read("key, size, op", **members), expected)
                self.assertEqual(self.stats("skipped, unreadable", **members), (2, 0))
                self.assertTimely(began, **members)


@unittest.skipUnless(shutil.which("redis-server"), "redis-server is not installed")
class Redis(ServerTest):
    def setUp(self):
        super().setUp()
        self.start("redis-server", "--port", "0", "--unixsocket", "socket", "--save", "",
                   stdout=subprocess.DEVNULL)
        self.client = self.connect()
        self.replies = self.enterContext(self.client.makefile("rb"))
        with open(self.folder / "log", "wb") as log:
            self.start("redis-cli", "-s", "socket", "monitor", stdout=log)
        self.wait_for(lambda: (self.folder / "log").read_bytes() == b"OK\n")

    def call(self, *words):
        """The first line of the reply."""
        words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
        self.client.sendall(b"*%d\r\n" % len(words)
                            + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words))
        reply = self.replies.readline().strip()
        if reply[:1] == b"$" and reply != b"$-1":
            self.replies.read(int(reply[1:]) + 2)
        return reply

    def finish(self):
        self.call("ECHO", "the end")
        self.wait_for(lambda: (self.folder / "log").read_bytes().endswith(b'"the end"\n'))

    def test_monitor_gives_what_was_sent(self):
        began = time.time()
        every_byte = bytes(range(256))
        self.call("get", every_byte)
        self.call("SET", every_byte, every_byte * 8192, "EX", 60)
        self.call("SET", 'é "x"', "abc")
        self.call("PEXPIRE", 'é "x"', 1500)
        self.call("EXISTS", "a")
        self.call("SELECT", 3)
        self.call("EVAL", "return redis.call('getdel', KEYS[1])", 1, "a")
        self.finish()
        self.assertEqual(self.read("key, size, op, ttl", file="log"), [
            (every_byte, None, "get", None), (every_byte, 256 * 8192, "fill", 60),
            ('é "x"', 3, "set", 1.5), ("3:a", None, "get", None), ("3:a", None, "delete", None)])
        self.assertEqual(self.stats("format, unreadable", file="log"), ("monitor", 0))
        self.assertTimely(began, file="log")

    def test_a_replay_has_the_hits_that_the_client_had(self):
        draw = random.Random(1)
        hits = []
        for _ in range(600):
            key, luck = f"user:{int(draw.paretovariate(0.4))}", draw.random()
            if luck < 0.1:
                self.call("DEL", key)
            elif luck < 0.2:
                self.call("GET", "other")
                self.call("SET", key, "new")
            else:
                hits.append(self.call("GET", key) != b"$-1")
                if not hits[-1]:
                    self.call("SET", key, "x" * draw.randrange(99))
        self.finish()
        self.assertEqual(self.db.column("SELECT cause IS NULL FROM lru_events('file:log', 1000) "
                                        "WHERE key <> 'other'"), hits)


if __name__ == "__main__":
    main()
