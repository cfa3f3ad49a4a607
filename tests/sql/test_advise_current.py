"""--current: what each server's configuration says, and what is kept of it."""

from harness.advice import AdviceTest
from harness.shell import main

SITE = """events {}
http {
    proxy_cache_path /srv/pages levels=2 keys_zone=pages:10m max_size=8m use_temp_path=off;
    include sites/*.conf;
}
"""
SERVER = """server {
    server_name a.example;
    location / { proxy_pass http://b; proxy_cache pages; proxy_cache_valid 200 1m; }
    location ^~ /live/ { proxy_pass http://b; }  # it's not cached
    location ~* \\.png$ { proxy_pass http://b; proxy_cache pages; proxy_cache_valid 1h; }
}
"""


class CurrentTest(AdviceTest):
    def ask(self, current, *options, paths=("/page",)):
        """Each path is asked for every 10 seconds for an hour, and the replay starts empty."""
        rows = [(time, path) for time in range(0, 3600, 10) for path in paths]
        self.write("log.csv", *zip(*rows), [5000] * len(rows), [200] * len(rows),
                   header="time,uri,bytes,status")
        return self.command("log.csv", "--current", current, "--capacity=64MiB", "--warmup=0",
                            *options)

    def assertRefused(self, text, pattern):
        (self.folder / "conf").write_text(text)
        run = self.ask("conf")
        self.assertEqual(run.returncode, 1)
        self.assertRegex(run.stderr, pattern)


class Nginx(CurrentTest):
    def setUp(self):
        super().setUp()
        (self.folder / "sites").mkdir()
        (self.folder / "sites/a.conf").write_text(SERVER)
        (self.folder / "nginx.conf").write_text(SITE)

    def test_each_path_follows_its_location(self):
        # Under a TTL of a minute, which lasts through its last second, every seventh read misses.
        for path, hits in ("/page", 360 - 52), ("/live/a.png", 0), ("/a.PNG", 359):
            advice = self.advice(self.ask("nginx.conf", paths=[path]))
            self.assertEqual(advice["recommendation"]["hits"], hits, path)

    def test_the_lines_keep_the_users_own_choices(self):
        advice = self.advice(self.ask("nginx.conf"))
        self.assertEqual((advice["question"]["server"], advice["now"]["capacity"]),
                         ("nginx", 8 << 20))
        words = advice["recommendation"]["settings"][0].rstrip(";").split()
        self.assertLessEqual({"/srv/pages", "levels=2", "keys_zone=pages:10m", "max_size=64m",
                              "use_temp_path=off"}, set(words))

    def test_the_output_of_nginx_T_is_the_same(self):
        (self.folder / "dump").write_text(
            f"# configuration file /etc/nginx/nginx.conf:\n{SITE}\n"
            f"# configuration file /etc/nginx/sites/a.conf:\n{SERVER}")
        self.assertEqual(self.advice(self.ask("dump"))["recommendation"],
                         self.advice(self.ask("nginx.conf"))["recommendation"])

    def test_what_cannot_be_read_is_an_error_with_its_line(self):
        self.assertRefused(SITE.replace("8m", "lots"), "line 3 of")
        self.assertRefused(SITE.replace("}\n", "", 1) + '"', r"line \d of")
        self.assertRefused("worker_connections 1;\ninclude conf;", "line 1 of .* too deeply")


class Others(CurrentTest):
    def test_redis_memcached_and_a_bare_size(self):
        (self.folder / "redis.conf").write_text(
            "port 0\nmaxmemory 2gb\nmaxmemory-policy allkeys-lfu\n")
        for current, server, capacity in [("redis.conf", "redis", 2 << 30), ("5MB", None, 5000000),
                                          ("memcached -m 128 -I 2m", "memcached", 128 << 20)]:
            advice = self.advice(self.ask(current))
            self.assertEqual((advice["question"]["server"], advice["now"]["capacity"]),
                             (server, capacity))

    def test_errors(self):
        self.assertRefused("port 0\nmaxmemory lots\n", "line 2 of")
        self.assertIn("missing.conf", self.ask("missing.conf").stderr)


if __name__ == "__main__":
    main()
