"""The memcached model against real servers: recorded ones, and one that runs here.

`scripts/fidelity --record memcached` writes the recordings.
"""

import shutil

from harness.shell import ROOT, SqlError, main
from harness.servers import ModelTest

import check_memcached
from fidelity import FROM_LOG, FROM_TRACE, MEMORY
from server import drive
from server_memcached import Memcached
from workload import Request, Workload, write_trace


class Recorded(ModelTest):
    def test_hit_rates_and_memory(self):
        for trials in check_memcached.DEVELOPMENT, check_memcached.HELD_OUT:
            points, percents = {}, {}
            for trial, real in self.recorded("memcached", trials):
                hit_rate, peak_bytes = self.predict(trial)
                points[trial.name] = 100 * (hit_rate - real.hit_rate)
                percents[trial.name] = 100 * (peak_bytes / real.used_bytes - 1)
            self.assertWithin(points, FROM_TRACE)
            self.assertWithin(percents, MEMORY)


class Live(ModelTest):
    """Nothing here depends on the machine's speed. The slab mover is off, no key expires, and all
    keys are equally popular, so that it hardly matters when the maintainer runs."""

    cache = {"server": "memcached"}
    WORKLOAD = Workload("live", 3000, (2000, 12_000), skew=0, seconds=1, rate=15_000, sets=0.05)

    def setUp(self):
        super().setUp()
        if not shutil.which("memcached") or not shutil.which("nc"):
            self.skipTest("memcached or netcat-openbsd is not installed")

    def test_hit_rate_and_memory(self):
        with Memcached(["-m 4", "-o slab_automove=0"]) as server:
            real, used_bytes = drive(server, self.WORKLOAD.requests()), server.used_bytes()
        write_trace(self.folder / "trace.csv", self.WORKLOAD.requests())
        source = '{"file": "trace.csv"}'
        hit_rate, peak_bytes = self.replay("hit_rate, peak_bytes", "4MiB", source)
        self.assertAlmostEqual(100 * hit_rate, 100 * real.hit_rate, delta=FROM_LOG.worst)
        self.assertEqual(peak_bytes, used_bytes)
        ideal = self.db.value("SELECT hit_rate FROM lru_replay({}, '4MiB')", source)
        self.assertGreater(abs(ideal - real.hit_rate), 0.1)

    def test_watch_gives_the_clients_requests(self):
        with Memcached(["-m 8"], self.folder / "watch.log") as server:
            user = Request(0, "get", "user:1", 50, 0)
            self.assertEqual([server.get(user), server.get(user)], [False, True])
            server.set(Request(0, "set", 'a="b"', 70, 0))
        self.assertEqual([row[:3] for row in read_watch(self.db, "watch.log")], [
            ("user:1", "get", None), ("user:1", "fill", 50), ("user:1", "get", 50),
            ('a="b"', "set", 70), ("end_of_log", "pass", None)])


def read_watch(db, path):
    return db.rows(f""".parameter set @log "'{path}'"\n.read "{ROOT}/sql/memcached_watch.sql"
                   SELECT key, op, size, ttl, round(time - CAST(time AS INTEGER), 6) FROM watch""")


class Watch(ModelTest):
    def test_a_capture_with_two_clients_a_refusal_and_a_cut_line(self):
        self.assertEqual(read_watch(self.db, ROOT / "tests/fixtures/servers/watch.log"), [
            ("user:1", "get", None, None, 0.000834), ("user:1", "fill", 50, 30, 0.002771),
            ("user:2", "pass", None, None, 0.0009), ("user:1", "get", 50, None, 0.162998),
            ("user:1", "set", 60, None, 0.163172), ("video", "pass", None, None, 0.17),
            ("user:1", "get", 60, None, 0.5)])

    def test_a_deletion_is_replayed_and_its_lookup_is_no_read(self):
        lines = ["item_store key=a status=stored cmd=set ttl=0 size=4",
                 "item_get key=a status=found size=4", "item_get key=a status=found size=4",
                 "deleted key=a cmd=md size=4", "item_get key=a status=not_found size=0"]
        (self.folder / "log").write_text("".join(f"ts=1798319244.{n} gid={n} type={line}\n"
                                                 for n, line in enumerate(lines, 1)))
        self.assertEqual(self.db.column("SELECT cause FROM lru_events('file:log', 9)"),
                         [None, "deleted"])

    def test_a_capture_that_lost_lines_is_an_error(self):
        whole = (ROOT / "tests/fixtures/servers/watch.log").read_text()
        (self.folder / "watch.log").write_text(whole.replace("OK\n", "OK\nskipped=812\n", 1))
        with self.assertRaisesRegex(SqlError, "memcached skipped 812 lines"):
            read_watch(self.db, "watch.log")


if __name__ == "__main__":
    main()
