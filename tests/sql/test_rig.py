"""The rig itself: real nginx and Varnish follow the clock that its client sets."""

import os
import types
import unittest

from harness.shell import SqlTest, main
import harness.servers  # noqa: F401  (puts scripts/servers on the path)

import rig_nginx
import rig_varnish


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


if __name__ == "__main__":
    main()
