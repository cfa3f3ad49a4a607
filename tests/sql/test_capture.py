"""lrubloom-capture against real servers, each private to its test."""

import json
import os
import random
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager

from harness import servers  # noqa: F401 (it makes the drivers importable)
from harness.advice import AdviceTest
from harness.shell import BUILD, main
from server_memcached import Memcached
from server_redis import Redis
from workload import Request

SECRET_KEY, SECRET_VALUE = "sess:9f86d081884c7d659a2feaa0c55ad015", "value-to-keep-private"
PASSWORD = "pa55/w@rd"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def cli(server, *words):
    return subprocess.run(["redis-cli", "-s", server.socket_path, *words], text=True, check=True,
                          capture_output=True).stdout


def url_of(server):
    return f"{'redis' if isinstance(server, Redis) else 'memcached'}+unix://{server.socket_path}"


def fill(server, count=2000, prefix="page"):
    for n in range(count):
        server.set(Request(0, "set", f"{prefix}:{n}", 1000, 0))


@contextmanager
def traffic(server, keys=2500, prefix="page"):
    """A cache-aside client, at a pace that leaves the server far from busy."""
    stop, chance = threading.Event(), random.Random(1)

    def run():
        while not stop.wait(0.002):
            server.get(Request(0, "get", f"{prefix}:{chance.randrange(keys)}", 1000, 0))

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class CaptureTest(AdviceTest):
    def start(self, url, *options, seconds=1, **environment):
        return subprocess.Popen([BUILD / "lrubloom-capture", f"--seconds={seconds}", *options, url],
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                env={**os.environ, **environment})

    def finish(self, process):
        """The capture's lines, by their first word."""
        self.text, errors = process.communicate()
        self.assertEqual((process.returncode, errors), (0, ""))
        (self.folder / "capture").write_text(self.text)
        lines = {"lack": []}
        for word, *rest in map(str.split, self.text.splitlines()):
            lines.setdefault(word, []).append(rest)
        self.lacks = " ".join(" ".join(words) for words in lines["lack"])
        return lines

    def capture(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def assertRefused(self, url, phrase, *options):
        process = self.start(url, *options)
        errors = process.communicate()[1]
        self.assertEqual(process.returncode, 1)
        self.assertIn(phrase, errors)
        self.assertNotIn("pa55", errors)

    def await_monitor(self, server):
        deadline = time.monotonic() + 60
        while "cmd=monitor" not in cli(server, "CLIENT", "LIST"):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)


class OneServer(CaptureTest):
    def test_the_advice_agrees_with_the_servers_own_counters(self):
        for kind, settings in [(Redis, ["maxmemory 8mb", "maxmemory-policy allkeys-lru"]),
                               (Redis, ["maxmemory 8mb", "maxmemory-policy allkeys-lfu"]),
                               (Memcached, ["-m 8"])]:
            with kind(settings) as server:
                fill(server)
                with traffic(server):
                    advice = self.advice(self.command("--seconds=2", url_of(server)))
            now = advice["now"]
            self.assertEqual((advice["evidence"], now["capacity"]), ("census", 8 << 20))
            self.assertTrue(0.7 < now["hit_rate"] < 0.95, now)
            self.assertAlmostEqual(now["model_hit_rate"], now["hit_rate"], delta=0.02)
            [pages] = advice["key_families"]
            self.assertEqual((pages["family"], pages["kind"]), ("page:*", "cache"))
            self.assertAlmostEqual(pages["bytes"] / pages["keys"], 1150, delta=120)
            self.assertEqual(self.advice(self.command(self.out / "server.capture"))["now"], now)

    def test_it_only_reads_and_leaves_last_use_alone(self):
        with Redis([]) as server:
            fill(server, 50)
            time.sleep(2.1)
            cli(server, "CONFIG", "RESETSTAT")
            lines = self.capture(url_of(server))
            used = {name.removeprefix("cmdstat_") for name in server.info("commandstats")}
            self.assertGreaterEqual(int(cli(server, "OBJECT", "IDLETIME", "page:7")), 3)
        self.assertLessEqual(used, {"config|resetstat", "ping", "info", "config|get", "scan",
                                    "pttl", "memory|usage", "object|idletime", "client|id",
                                    "client|list", "monitor"})
        self.assertEqual((len(lines["key"]), {"get", "hits", "misses"} & set(lines)), (50, set()))

    def test_it_holds_no_value_and_no_whole_key(self):
        with Redis([]) as server:
            cli(server, "-n", "3", "SET", SECRET_KEY, SECRET_VALUE, "EX", "500")
            process = self.start(url_of(server))
            self.await_monitor(server)
            for command in (["-n", "3", "GETEX", SECRET_KEY, "EX", "900"], ["FLUSHDB"],
                            ["SET", "user:alice@example.com", SECRET_VALUE], ["GET", "{foo}bar"]):
                cli(server, *command)
            lines = self.finish(process)
            again = self.capture(url_of(server))
        for secret in SECRET_KEY[5:13], SECRET_VALUE, "alice":
            self.assertNotIn(secret, self.text + str(lines))
        [[family, hidden, *_]] = lines["key"]
        self.assertEqual((family, lines["get"][0][1], lines["touch"][0][0], lines["flush"][0][0]),
                         ("3:sess:*", hidden, hidden, "0"))
        self.assertEqual(lines["get"][1][2:4], ["8", "12182"])  # CLUSTER KEYSLOT foo
        self.assertNotIn(hidden, str(again))

    def test_a_large_keyspace_is_sampled_and_a_small_family_is_still_seen(self):
        with Redis(["enable-debug-command yes"]) as server:
            cli(server, "DEBUG", "POPULATE", "400000", "page")
            cli(server, "RPUSH", "queue:mail", "job")
            with traffic(server, 400000):
                lines = self.capture(url_of(server), seconds=2)
        self.assertEqual(lines["rate"], [["0.25"]])
        self.assertAlmostEqual(len(lines["key"]), 100000, delta=2000)
        self.assertLessEqual({row[1] for row in lines["get"]}, {row[1] for row in lines["key"]})
        advice = self.advice(self.command("capture"))
        self.assertIn("queue:*", [each["family"] for each in advice["key_families"]])
        self.assertEqual(advice["now"]["hit_rate"], 1)

    def test_the_table_of_commands_agrees_with_the_servers(self):
        """What may add memory is a write, and what only reads is none."""
        with Redis([]) as server:
            table = json.loads(cli(server, "-2", "--json", "COMMAND"))
        names = {flag: {name for name, _, flags, first_key, *_ in table
                        if flag in flags and first_key == 1} for flag in ("denyoom", "readonly")}
        (self.folder / "log").write_text("".join(
            f'1709287200.1 [0 lua] "{name}" "1" "1" "1" "1"\n' for name, *_ in table))
        writes = set(self.db.column("SELECT fields ->> 'command' FROM trace_rows('file:log') "
                                    "WHERE op IN ('set', 'fill')"))
        self.assertEqual(names["readonly"] & writes, set())
        self.assertEqual(names["denyoom"] - writes,  # these store only with an option, or in place
                         {"sort", "georadius", "georadiusbymember", "xsetid", "restore-asking"})


class Guards(CaptureTest):
    def test_a_busy_server_gets_no_monitor(self):
        """A stand-in, whose INFO reports a whole core. A real one's load is up to the host."""
        asked = []

        def serve(listener):
            with listener.accept()[0] as connection:
                while request := connection.recv(9999):
                    asked.append(request)
                    info = f"\nredis_version:7.0.15\nused_cpu_user:{time.monotonic()}\n".encode()
                    connection.sendall(b"$%d\r\n%b\r\n" % (len(info), info))

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=serve, args=[listener], daemon=True).start()
            self.capture(f"redis://127.0.0.1:{listener.getsockname()[1]}")
        self.assertIn("already uses half a core", self.lacks)
        self.assertNotIn(b"MONITOR", b"".join(asked))

    def test_it_leaves_when_the_servers_buffer_grows(self):
        with Redis(["maxmemory 8mb"]) as server:
            process = self.start(url_of(server), seconds=600)
            self.await_monitor(server)
            deadline = time.monotonic() + 100
            while process.poll() is None and time.monotonic() < deadline:
                process.send_signal(signal.SIGSTOP)
                server.call(b"GET", b"k")
                server.call(b"EXISTS", b"\xff" * (4 << 20))
                time.sleep(0.3)
                process.send_signal(signal.SIGCONT)
                time.sleep(0.02)
            self.assertIn("get", self.finish(process))
        self.assertIn("MONITOR was left early", self.lacks)

    def test_ctrl_c_keeps_what_was_captured(self):
        with Redis([]) as server:
            fill(server, 100)
            with traffic(server):
                process = self.start(url_of(server), seconds=600)
                self.await_monitor(server)
                time.sleep(0.5)
                process.send_signal(signal.SIGINT)
                lines = self.finish(process)
        self.assertLessEqual({"key", "get", "fill", "done"}, set(lines))
        self.assertIn("interrupted", self.lacks)

    def test_a_server_that_goes_away_leaves_a_cut_capture_and_an_error(self):
        with Redis([]) as server:
            fill(server, 100)
            process = self.start(url_of(server), seconds=600)
            self.await_monitor(server)
        text, errors = process.communicate()
        self.assertEqual((process.returncode, text.count("\nkey "), "done" in text),
                         (1, 100, False))
        self.assertIn("closed the connection", errors)

    def test_what_cannot_be_reached_is_a_clear_error(self):
        with socket.create_server(("127.0.0.1", 0)) as silent, Memcached([]) as memcached:
            self.assertRefused(f"redis://:pa55@127.0.0.1:{silent.getsockname()[1]}",
                               "gave no answer for 5 seconds")
            self.assertRefused(f"redis+unix://{memcached.socket_path}", "does not answer as Redis")
        for url, phrase in [(f"redis://:pa55@127.0.0.1:{free_port()}", "Connection refused"),
                            (f"memcached+unix://{self.folder}/none", "cannot connect"),
                            ("http://:pa55@127.0.0.1", "must begin with redis://"),
                            ("redis://:pa55@127.0.0.1:x", "its port is no number"),
                            ("redis+unix://", "lacks a path")]:
            self.assertRefused(url, phrase)


class Access(CaptureTest):
    def test_passwords_and_users(self):
        port = free_port()
        with Redis([f"port {port}", "bind 127.0.0.1"]) as server:
            fill(server, 10)
            cli(server, "ACL", "SETUSER", "sizer", "on", f">{PASSWORD}", "~*", "+@read", "+info")
            server.call(b"CONFIG", b"SET", b"requirepass", PASSWORD.encode())
            self.assertRefused(f"redis://127.0.0.1:{port}", "needs a password")
            self.assertRefused(f"redis://:pa55@127.0.0.1:{port}",
                               "refuses the user or the password")
            for credentials, environment in [("", {"REDISCLI_AUTH": PASSWORD}),
                                             (":pa55%2Fw@rd@", {}),
                                             ("sizer@", {"REDISCLI_AUTH": PASSWORD})]:
                lines = self.capture(f"redis://{credentials}127.0.0.1:{port}/0", seconds=0.1,
                                     **environment)
                self.assertEqual(len(lines["key"]), 10)
                self.assertNotIn("pa55", self.text)
        self.assertIn("forbids CONFIG", self.lacks)
        self.assertIn("forbids MONITOR", self.lacks)

    def test_without_monitor_the_range_is_wider(self):
        widths = []
        for settings in [], ['rename-command MONITOR ""']:
            with Redis(["maxmemory 8mb", "maxmemory-policy allkeys-lru", *settings]) as server:
                fill(server)
                with traffic(server):
                    advice = self.advice(self.command("--seconds=2", "--capacity=2MiB",
                                                      url_of(server)))
            self.assertTrue(0.7 < advice["now"]["hit_rate"] < 0.95)
            widths.append(advice["recommendation"]["hit_rate_high"]
                          - advice["recommendation"]["hit_rate_low"])
        self.assertIn("the reads are made up", self.words)
        self.assertGreater(widths[1], widths[0])

    def test_tls_checks_the_certificate(self):
        port, pem = free_port(), self.folder / "server.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem],
                       check=True, capture_output=True)
        with Redis([f"tls-port {port}", "bind 127.0.0.1",
                    *(f"tls-{role}-file {pem}" for role in ("cert", "key", "ca-cert"))]) as server:
            fill(server, 10)
            url, trusted = f"rediss://127.0.0.1:{port}", [f"--cacert={pem}", f"--cert={pem}"]
            self.assertRefused(url, "is not trusted")
            self.assertRefused(url, "--cert", trusted[0])
            self.assertRefused(url, "cannot read", "--cacert=none.pem")
            self.assertRefused(f"rediss://localhost:{port}", "is for another host", *trusted)
            self.assertRefused(url.replace("rediss", "redis"), "TLS")
            with traffic(server):
                lines = self.capture(url, *trusted)
        self.assertGreater(len(lines["get"]), 10)

    def test_each_primary_of_a_cluster_is_captured(self):
        ports = [(free_port(), free_port()) for _ in range(2)]
        with ExitStack() as stack:
            first, second = nodes = [stack.enter_context(Redis([
                f"port {port}", f"cluster-port {bus}", "bind 127.0.0.1", "cluster-enabled yes",
                "maxmemory 16mb", "maxmemory-policy allkeys-lru"])) for port, bus in ports]
            cli(first, "CLUSTER", "ADDSLOTSRANGE", "0", "8191")
            cli(second, "CLUSTER", "ADDSLOTSRANGE", "8192", "16383")
            cli(first, "CLUSTER", "MEET", "127.0.0.1", *map(str, ports[1]))
            deadline = time.monotonic() + 60
            while not all("state:ok" in cli(node, "CLUSTER", "INFO") for node in nodes):
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.1)
            for node, tag in (first, "{bar}"), (second, "{foo}"):  # slots 5061 and 12182
                fill(node, 300, tag)
                stack.enter_context(traffic(node, 400, tag))
            advice = self.advice(self.command("--seconds=1", "--capacity=8MiB",
                                              f"redis://127.0.0.1:{ports[0][0]}"))
        self.assertEqual(advice["now"]["capacity"], 32 << 20)
        self.assertEqual(advice["recommendation"]["settings"][0], "maxmemory 4mb")
        self.assertEqual(sorted(each["family"] for each in advice["key_families"] if each["reads"]),
                         ["{bar}:*", "{foo}:*"])


if __name__ == "__main__":
    main()
