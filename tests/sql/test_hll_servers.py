"""Sketches travel to a real Redis and a real PostgreSQL, and back.

Each server is started here, in a temporary folder, and listens only on a socket in that folder.
A class is skipped if its server is not installed (Debian: redis-server, postgresql-15-hll).
"""

import os
import pwd
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import models.hll as model
from harness.shell import BUILD, ROOT, SQLITE3, main
from harness.hll import HllTest

# Overlapping ranges of keys, so that shards are empty, sparse and dense in both systems' eyes.
SHARDINGS = [[range(0)], [range(-3, 5), range(0), range(2, 9)], [range(900), range(500, 1500)],
             [range(10), range(5, 2500), range(2000, 40000)]]


def postgres_programs():
    """The folder of an installed PostgreSQL that has the hll extension, or None."""
    for control in sorted(Path("/usr/share/postgresql").glob("*/extension/hll.control")):
        folder = Path("/usr/lib/postgresql", control.parents[1].name, "bin")
        if (folder / "postgres").exists():
            return folder
    return None


class ServerTest(HllTest):
    @classmethod
    def setUpClass(cls):
        # TMPDIR may be too long for a socket's path, or closed to the user that PostgreSQL runs as.
        home = tempfile.TemporaryDirectory(dir="/tmp")
        cls.addClassCleanup(home.cleanup)
        cls.home = Path(home.name)

    @classmethod
    def start(cls, server, ping, **options):
        log = cls.home / "log"
        with log.open("w") as output:
            process = subprocess.Popen(server, cwd=cls.home, stdout=output, stderr=output,
                                       **options)
        cls.addClassCleanup(process.wait)
        cls.addClassCleanup(process.send_signal, signal.SIGINT)
        deadline = time.monotonic() + 120
        while subprocess.run(ping, capture_output=True).returncode != 0:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    def check_recipe(self, client_name, hash_name):
        """Runs the manual's recipe, with its client bound to our server."""
        commands = self.folder / "bin"
        commands.mkdir()
        # SQLITE3 may itself look for sqlite3, and must not find the one made here.
        shell = ["env", f"PATH={os.environ['PATH']}", f"LD_LIBRARY_PATH={BUILD}", SQLITE3,
                 "-init", os.devnull]
        for name, command in (client_name, self.client), ("sqlite3", shell):
            (commands / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
            (commands / name).chmod(0o755)
        users = [f"user:{n}" for n in range(30000)]
        self.open("east.db").table("visits", users[:20000], "user")
        self.open("west.db").table("visits", users[15000:], "user")

        page = (ROOT / "docs/reference/interop.md").read_text()
        blocks = re.findall(r"```sh\n(.*?)```", page, re.S)
        [recipe] = [block for block in blocks if client_name in block]
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", recipe], check=True, cwd=self.folder,
                       env={"PATH": f"{commands}:{os.environ['PATH']}"},
                       stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self.assertEqual(self.open("all.db").value("SELECT users FROM totals"),
                         self.build([*users, "ada"], 14, hash_name))

    def exports(self, shards, precision, hash_name):
        return [self.db.value("SELECT hll_export({})", self.build(keys, precision, hash_name))
                for keys in shards]


@unittest.skipUnless(shutil.which("redis-server"), "redis-server is not installed")
class Redis(ServerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        socket = cls.home / "socket"
        cls.client = [shutil.which("redis-cli"), "-e", "-s", socket]
        cls.start(["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""],
                  [*cls.client, "PING"])

    def setUp(self):
        super().setUp()
        self.redis("FLUSHALL")

    def redis(self, *arguments, stdin=b""):
        return subprocess.check_output([*self.client, "--raw", "-D", "", *map(str, arguments)],
                                       input=stdin)

    def test_shards_merged_there_come_back_as_one_sketch_of_all_keys(self):
        added = ["", "é", 3, *range(10**6, 10**6 + 50)]
        for total, shards in enumerate(SHARDINGS):
            names = [f"shard:{i}" for i in range(len(shards))]
            for name, value in zip(names, self.exports(shards, 14, "redis")):
                self.redis("-x", "SET", name, stdin=value)
            self.redis("PFMERGE", total, *names)
            self.redis("PFADD", total, *added)
            count = int(self.redis("PFCOUNT", total))
            sketch = self.db.value("SELECT hll_import({})", self.redis("GET", total))
            keys = [key for part in [*shards, added] for key in part]
            self.assertEqual(self.registers(sketch), self.registers(self.build(keys, 14, "redis")))
            self.assertEqual(self.count(sketch), count)

    def test_redis_finds_the_keys_already_in_an_export(self):
        keys = ["x" * size for size in range(100)]
        self.redis("-x", "SET", "ours", stdin=self.exports([keys], 14, "redis")[0])
        self.assertEqual(self.redis("PFADD", "ours", *keys), b"0")

    def test_the_manuals_recipe(self):
        self.check_recipe("redis-cli", "redis")


@unittest.skipUnless(postgres_programs(), "PostgreSQL with the hll extension is not installed")
class Postgres(ServerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        programs, data = postgres_programs(), cls.home / "data"
        options = {"env": {}}
        if os.geteuid() == 0:  # which PostgreSQL refuses
            nobody = pwd.getpwnam("nobody")
            os.chown(cls.home, nobody.pw_uid, nobody.pw_gid)
            options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        subprocess.run([programs / "initdb", "--no-sync", "--auth=trust", "--username=postgres",
                        "--encoding=UTF8", "--no-locale", data],
                       check=True, cwd=cls.home, stdout=subprocess.DEVNULL, **options)
        cls.client = ["env", "-i", programs / "psql", "--no-psqlrc", "--quiet", "--host", cls.home,
                      "--username=postgres", "--set=ON_ERROR_STOP=1"]
        cls.start([programs / "postgres", "-D", data, "-F", "-k", cls.home, "-h", ""],
                  [*cls.client, "-c", "CREATE EXTENSION hll"], **options)

    def select(self, query):
        printed = subprocess.check_output([*self.client, "-At"], input=query, encoding="utf-8")
        return bytes.fromhex(printed.strip().removeprefix("\\x"))

    def test_shards_merged_there_come_back_as_one_sketch_of_all_keys(self):
        for hash_name, hashed, precision in (("postgres", "hll_hash_text(n::text)", 14),
                                             ("postgres", "hll_hash_bytea(n::text::bytea)", 4),
                                             ("postgres_int4", "hll_hash_integer(n)", 11),
                                             ("postgres_int8", "hll_hash_bigint(n)", 17)):
            for shards in SHARDINGS:
                rows = ",".join(f"('\\x{value.hex()}'::hll)"
                                for value in self.exports(shards, precision, hash_name))
                merged = self.select(f"""
                    SELECT hll_union_agg(column1) || (SELECT hll_add_agg({hashed}, {precision})
                                                      FROM generate_series(-20, 3) AS n)
                    FROM (VALUES {rows}) AS shards""")
                sketch = self.db.value("SELECT hll_import({}, {})", merged, hash_name)
                keys = [key for part in [*shards, range(-20, 4)] for key in part]
                with self.subTest(hash=hashed, shards=shards):
                    self.assertEqual(self.registers(sketch),
                                     self.registers(self.build(keys, precision, hash_name)))

    def test_an_export_is_the_value_that_postgres_builds(self):
        for size in 200, 760, 790, 5000:
            theirs = self.select(f"""SELECT hll_add_agg(hll_hash_bigint(n))
                                     FROM generate_series(1, {size}) AS n""")
            self.assertEqual(self.exports([range(1, size + 1)], 11, "postgres_int8"), [theirs])

    def test_values_of_every_width_import(self):
        for width in range(1, 8):
            for size in 1, 2, 3, 300:
                value = self.select(f"""SELECT hll_add_agg(hll_hash_integer(n), 4, {width}, 0)
                                        FROM generate_series(1, {size}) AS n""")
                ours = self.registers(self.build(range(1, size + 1), 4, "postgres_int4"))
                self.assertEqual(self.db.value("SELECT hll_import({}, 'postgres_int4')", value),
                                 model.stored_registers([min(v, 2**width - 1) for v in ours],
                                                        "postgres_int4"))

    def test_the_manuals_recipe(self):
        self.check_recipe("psql", "postgres")


if __name__ == "__main__":
    main()
