"""The Redis model against a real server that runs here."""

import shutil

from harness.shell import main
from harness.servers import ModelTest

from fidelity import FROM_LOG, MEMORY
from server import drive
from server_redis import Redis
from workload import Workload, write_trace


class Live(ModelTest):
    """Nothing here depends on the machine's speed: no key expires, and all are equally popular."""

    cache = {"server": "redis"}
    WORKLOAD = Workload("live", 3000, (50, 500), skew=0, seconds=1, rate=15_000, sets=0.05)

    def run_redis(self, maxmemory, log=None):
        with Redis(Redis.settings_for(self.cache, maxmemory), log) as server:
            if not server.version().startswith("7.0."):
                self.skipTest("redis-server is not 7.0")
            return drive(server, self.WORKLOAD.requests()), server.used_bytes()

    def setUp(self):
        super().setUp()
        if not shutil.which("redis-server"):
            self.skipTest("redis-server is not installed")

    def test_hit_rate_from_the_trace_and_from_monitor_at_another_size(self):
        real, _ = self.run_redis(1_400_000)
        write_trace(self.folder / "trace.csv", real.trace)
        self.run_redis(0, self.folder / "monitor.txt")
        for source in '{"file": "trace.csv"}', "file:monitor.txt":
            (hit_rate,) = self.replay("hit_rate", "1400000B", source)
            self.assertAlmostEqual(100 * hit_rate, 100 * real.hit_rate, delta=FROM_LOG.worst)
        ideal = self.db.value("SELECT hit_rate FROM lru_replay('file:monitor.txt', '1400000B')")
        self.assertGreater(ideal - real.hit_rate, 0.2)

    def test_memory(self):
        real, used_bytes = self.run_redis(0)
        write_trace(self.folder / "trace.csv", real.trace)
        hit_rate, peak_bytes = self.replay("hit_rate, peak_bytes", "0B", '{"file": "trace.csv"}')
        self.assertAlmostEqual(hit_rate, real.hit_rate)
        self.assertAlmostEqual(100 * peak_bytes / used_bytes, 100, delta=MEMORY.worst)


if __name__ == "__main__":
    main()
