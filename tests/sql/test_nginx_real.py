"""The nginx model against recordings of a real server, which `scripts/fidelity --record nginx`
writes."""

import json

from harness.shell import main
from harness.servers import ModelTest

import check_nginx
from fidelity import FROM_LOG, FROM_TRACE, MEMORY, Target

# All that an access log has of the trace.
AS_LOGGED = json.dumps({"from": """SELECT key, size, CAST(time AS INTEGER) AS time
                                   FROM trace_rows('{"file": "trace.csv"}')"""})

# Where the moment at which the manager wakes decides more.
ONE_POINT = Target(mean=1, worst=1)


class Recorded(ModelTest):
    def check(self, trials, trace_target=FROM_TRACE, log_target=FROM_LOG):
        """Returns the errors of peak_bytes."""
        from_trace, from_log, percents = {}, {}, {}
        for trial, real in self.recorded("nginx", trials):
            hit_rate, peak_bytes = self.predict(trial)
            from_trace[trial.name] = 100 * (hit_rate - real.hit_rate)
            percents[trial.name] = 100 * (peak_bytes / real.used_bytes - 1)
            if check_nginx.log_tells_all(trial.workload):
                from_log[trial.name] = 100 * (self.predict(trial, AS_LOGGED)[0] - real.hit_rate)
        self.assertWithin(from_trace, trace_target)
        self.assertWithin(from_log, log_target)
        return percents

    def test_development_workloads(self):
        self.assertWithin(self.check(check_nginx.DEVELOPMENT), MEMORY)

    def test_held_out_workloads(self):
        self.assertWithin(self.check(check_nginx.HELD_OUT), MEMORY)

    def test_a_short_inactive_and_other_starts(self):
        self.check(check_nginx.SHORT_INACTIVE + check_nginx.OTHER_STARTS, ONE_POINT, ONE_POINT)


if __name__ == "__main__":
    main()
