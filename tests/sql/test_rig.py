"""Real nginx and Varnish on a clock that their client sets, and a short check of the advice on
them. scripts/fidelity has the long one."""

import os
import re
import types
import unittest

from harness.advice import AdviceTest
from harness.shell import SqlTest, main
import harness.servers  # noqa: F401  (puts scripts/servers on the path)

import rig_nginx
import rig_varnish
import site_shop


def one_page(*times):
    return types.SimpleNamespace(
        answer=lambda host, url, encoding: (200, 5000, ["Cache-Control: max-age=1000"]),
        requests=lambda seconds: [(time, "GET", "a.example", "/", {}) for time in times])


class Clock(SqlTest):
    def check(self, run, times, statuses):
        self.assertEqual([(read.time, read.cache_status) for read in run.reads],
                         list(zip(times, statuses.split())))
        for name in run.log_formats:
            self.assertEqual(len(run.log(name).read_text().splitlines()), len(times))

    @unittest.skipUnless(os.path.exists(rig_nginx.PROGRAM), "needs nginx")
    def test_nginx_expires_an_answer_and_later_removes_it(self):
        times = 0, 999, 1002, 9000
        run = rig_nginx.run(one_page(*times), self.folder, rig_nginx.usual_settings("1m", "1h"))
        self.check(run, times, "MISS HIT EXPIRED MISS")

    @unittest.skipUnless(os.path.exists(rig_varnish.PROGRAM), "needs varnish")
    def test_varnish_serves_in_grace_and_not_after(self):
        times = 0, 999, 1005, 9000
        run = rig_varnish.run(one_page(*times), self.folder, rig_varnish.usual_settings("8m"))
        self.check(run, times, "MISS HIT HIT MISS")


class WarmServer(AdviceTest):
    """The log is the second half of 40 minutes, and a crawl takes up half of it. The advice is for
    a third of the size."""

    def check(self, rig):
        present = rig.run(site_shop, self.folder / "now", rig.usual_settings("24m"), 2400)
        for evidence in "headers", "status":
            self.write("warm.log", [line for line in present.log(evidence).read_text().splitlines()
                                    if re.search(r"\[\S+:10:[23]\d:", line)])
            advice = self.advice(self.command("warm.log", "--current", present.current,
                                              "--capacity=8MiB"))
            answer = advice["recommendation"]
            real = rig.run(site_shop, self.folder / "then", answer["settings"], 2400).hit_rate(1200)
            self.assertEqual(advice["evidence"], evidence)
            self.assertAlmostEqual(advice["now"]["hit_rate"], present.hit_rate(1200), 5)
            self.assertAlmostEqual(answer["hit_rate"], real, delta=0.03)
            self.assertTrue(answer["change"]["is_loss"])

    @unittest.skipUnless(os.path.exists(rig_nginx.PROGRAM), "needs nginx")
    def test_nginx(self):
        self.check(rig_nginx)

    @unittest.skipUnless(os.path.exists(rig_varnish.PROGRAM), "needs varnish")
    def test_varnish(self):
        self.check(rig_varnish)


if __name__ == "__main__":
    main()
