"""What lhd learns on a long trace."""

import random
import unittest

import models.policies as model
from harness.shell import THREAD_SANITIZED, SqlTest, main
from harness.workloads import mixed_keys


@unittest.skipIf(THREAD_SANITIZED, "it is long, and has one thread")
class Lhd(SqlTest):
    """It first learns after 2^20 uses."""

    def test_what_it_learns_is_the_models(self):
        rng = random.Random(7)
        keys = mixed_keys(rng, 4000) + ["a"] * (2**20 - 5000) + mixed_keys(rng, 4000)
        self.db.table("t", [(n, key) for n, key in enumerate(keys) if key != "a"], "n, key")
        source = """SELECT key FROM t WHERE n < 4000
                    UNION ALL SELECT 'a' FROM generate_series(1, (1 << 20) - 5000)
                    UNION ALL SELECT key FROM t WHERE n >= 4000"""
        cache = model.cache_of_gets(keys, 200, "lhd")
        cache.run(4001)
        cache.order.hit_again("a", 2**20 - 5001)
        events = [cache.serve(n) for n in range(len(keys) - 4000, len(keys))]
        self.assertEqual(
            self.db.rows("SELECT hit, evicted FROM lru_events({}, 200, 'lhd') WHERE n > {}",
                         source, len(keys) - 4000),
            [(event.hit, (event.evicted or [None])[0]) for event in events])

    def test_it_learns_to_keep_most_of_a_loop(self):
        loop = "SELECT value % 1000 FROM generate_series(1, 2500000)"
        lhd, lru = self.db.column(
            """SELECT hit_rate FROM lru_replay({}, 800, '["lhd", "lru"]', 2200000)""", loop)
        self.assertTrue(lru == 0 and 0.7 < lhd < 0.8, lhd)


if __name__ == "__main__":
    main()
