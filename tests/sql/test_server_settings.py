"""The printed settings, held to each server's own parser, and nginx's key to real requests."""

import os
import random
import shlex
import shutil
import subprocess
import types
import unittest

from harness.advice import AdviceTest
from harness.shell import main
import harness.servers  # noqa: F401  (puts scripts/servers on the path)

import rig_nginx
from server_memcached import Memcached
from server_redis import Redis

SIZES = ["2MiB", "5000001B", "1023MiB", "1GiB", "2GB", "3GiB", "1TiB", "1024TiB"]
BYTES = [2 << 20, 5000001, 1023 << 20, 1 << 30, 2 * 10 ** 9, 3 << 30, 1 << 40, 1 << 50]
needs_nginx = unittest.skipUnless(os.path.exists(rig_nginx.PROGRAM), "needs nginx")


class SettingsTest(AdviceTest):
    def settings(self, *options, sizes=(100,)):
        self.write("log.csv", range(len(sizes) * 2), [f"/{size}" for size in sizes] * 2, sizes * 2,
                   header="time,key,size")
        return self.advice(self.command("log.csv", *options))["recommendation"]["settings"]


@needs_nginx
class NginxParser(SettingsTest):
    def check(self, settings):
        (self.folder / "nginx.conf").write_text("\n".join(
            ["pid pid; events {} http { access_log off;",
             *(f"{module}_temp_path temp;" for module in
               ("proxy", "client_body", "fastcgi", "uwsgi", "scgi")),
             *settings, "server { listen unix:front; proxy_cache cache; } }"]))
        run = subprocess.run([rig_nginx.PROGRAM, "-qt", "-p", self.folder, "-c", "nginx.conf", "-e",
                              "stderr"], cwd=self.folder, text=True, capture_output=True)
        self.assertEqual((run.returncode, run.stderr), (0, ""), settings)

    def test_sizes_and_times(self):
        times = ["1s", "59s", "90s", "1h30m", "1d", "1w", "1y", "3650d", "86401", "10m"]
        for size, time in zip(["32KiB", "2097152TiB", *SIZES], times):
            self.check(self.settings("--server=nginx", f"--capacity={size}", f"--ttl={time}",
                                     "--cache-path=c"))

    def test_a_path_is_one_word_or_is_refused(self):
        options = "--server=nginx", "--ttl=1m", "--capacity=1GB"
        for path in "a-b_c.d+e@f", "./c/", "x" * 255:
            self.check(self.settings(*options, f"--cache-path={path}"))
        for path in ["/", ".", "/./", "a b", "a;b", "a{", 'a"', "a'", "a\\", "$a", "#a", "a\nb",
                     "é", "x" * 256]:
            self.assertIn("must be a folder of its own",
                          self.command("log.csv", *options, f"--cache-path={path}").stderr)

    def test_any_name_of_a_parameter(self):
        options = "--server=nginx", "--ttl=1m", "--capacity=1GB", "--cache-path=c"
        for names in "all", "a;b,{,},\",',\\,$x,#,(,é, ", "a=b", ",".join(map(str, range(800))):
            self.check(self.settings(*options, f"--drop-query={names}"))
        many = ",".join(f"name{n}" for n in range(900))
        self.assertIn("too many for a line of nginx.conf",
                      self.command("log.csv", *options, f"--drop-query={many}").stderr)


@needs_nginx
class NginxKey(AdviceTest):
    def compare(self, pages, *options, log_has_hosts=True):
        """Asks real nginx for each (host, URL). Returns its hits, and the hits promised."""
        (self.folder / "access.log").write_text("".join(
            f'{host + " " if log_has_hosts else ""}10.0.0.1 - - [01/Mar/2024:10:00:00 +0000] '
            f'"GET {url} HTTP/1.1" 200 9 "-" "-"\n' for host, url in pages))
        answer = self.advice(self.command("access.log", "--server=nginx", "--ttl=10m", "--warmup=0",
                                          "--capacity=1GB", *options))["recommendation"]
        site = types.SimpleNamespace(answer=lambda *request: (200, 9, []),
                                     requests=lambda _: [(0, "GET", *page, {}) for page in pages])
        run = rig_nginx.run(site, self.folder / "rig", answer["settings"])
        return sum(read.cache_status == "HIT" for read in run.reads), answer["hits"]

    def test_sites_behind_one_upstream_stay_apart(self):
        pages = [(host, "/") for host in ("a.example", "b.example", "sa.example")] * 2
        self.assertEqual(self.compare(pages), (3, 3))
        self.assertIn("A new key empties a running cache", self.words)
        self.assertEqual(self.compare(pages, log_has_hosts=False), (3, 5))

    def test_dropped_parameters_in_any_position(self):
        chance = random.Random(1)
        dropped = ["utm_source=a", "utm_=?", "gclid", "gclid=", "gclid=1=2", "a.b=1", "x_id_y=2"]
        kept = ["page=1", "page=2", "gclid2=1", "my_utm_a=1", "GCLID=1", "q=?gclid=1", "aXb=1", ""]
        pages, keys = [], set()
        for _ in range(1500):
            path = chance.choice(["/", "/a&gclid=1"])
            rest = chance.choices(kept, k=chance.choice([0, 1, 1, 2, 2]))
            rest = [f"p{n}=1" for n in range(7)] if chance.random() < 0.1 else rest
            query = [each for parameter in [*rest, None]
                     for each in [*chance.choices(dropped, k=chance.randrange(3)), parameter]][:-1]
            pages.append(("a.example", path + ("?" + "&".join(query) if query else "")))
            keys.add((path, *(rest if any(rest) else [])))
        hits = len(pages) - len(keys)
        self.assertEqual(self.compare(pages, "--drop-query=utm_*,gclid,a.b,*_id_*"), (hits, hits))
        self.assertEqual(self.compare(pages, "--drop-query=all"), (1498, 1498))


class OtherParsers(SettingsTest):
    @unittest.skipUnless(shutil.which("redis-server"), "needs redis-server")
    def test_redis_reads_the_size_that_was_meant(self):
        for size, count in zip(SIZES, BYTES):
            with Redis(self.settings("--server=redis", f"--capacity={size}")) as server:
                server.connection.sendall(b"CONFIG GET maxmemory\r\n")
                self.assertEqual(int([server.replies.readline() for _ in range(5)][-1]), count)

    @unittest.skipUnless(shutil.which("memcached"), "needs memcached")
    def test_memcached_reads_the_sizes_that_were_meant(self):
        cases = [([f"--capacity={size}"], 100, count >> 20 << 20, 1 << 20)
                 for size, count in zip(SIZES[1::3], BYTES[1::3])]
        cases += [(["--target=0.5"], 600_000_000, 2 << 30, 1 << 30)]
        for options, size, memory, item in cases:
            settings = self.settings("--server=memcached", *options, sizes=(size,))
            with Memcached(shlex.split(" ".join(settings))) as server:
                server.connection.sendall(b"stats settings\r\n")
                stats = b"".join(iter(server.replies.readline, b"END\r\n")).decode()
            self.assertIn(f" maxbytes {memory}\r", stats)
            self.assertIn(f" item_size_max {item}\r", stats)
        self.assertIn("cannot say 2 PiB",
                      self.command("log.csv", "--server=memcached", "--capacity=2048TiB").stderr)


if __name__ == "__main__":
    main()
