"""The Redis and Valkey models against recorded runs of the real servers.

`scripts/fidelity --record redis` writes the recordings.
"""

from harness.shell import main
from harness.servers import ModelTest

from check_redis import DEVELOPMENT, FEW_KEYS, HELD_OUT, UNEVICTED
from fidelity import FROM_TRACE, MEMORY, Target


class Recorded(ModelTest):
    def test_hit_rates(self):
        """Real runs of FEW_KEYS differ among themselves by up to 1.6 points."""
        for trials, target in [(DEVELOPMENT, FROM_TRACE), (HELD_OUT, FROM_TRACE),
                               (FEW_KEYS, Target(1, 2))]:
            self.assertWithin({trial.name: 100 * (self.predict(trial)[0] - real.hit_rate)
                               for trial, real in self.recorded("redis", trials)}, target)

    def test_memory(self):
        self.assertWithin({trial.name: 100 * (self.predict(trial)[1] / real.used_bytes - 1)
                           for trial, real in self.recorded("redis", UNEVICTED)}, MEMORY)


if __name__ == "__main__":
    main()
