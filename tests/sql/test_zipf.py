"""trace_zipf against the distribution it claims."""

import math

from harness.shell import SqlTest, main


class Zipf(SqlTest):
    def test_frequencies_follow_the_law(self):
        accesses, keys = 200_000, 40
        for alpha in 0, 0.5, 1, 1 + 1e-12, 1.3, 2.5:
            counts = dict(self.db.rows("SELECT key, count(*) FROM trace_zipf({}, {}, {}, 3) "
                                       "GROUP BY key", accesses, keys, alpha))
            weights = {str(rank): rank ** -alpha for rank in range(1, keys + 1)}
            self.assertLessEqual(set(counts), set(weights))
            scale = accesses / sum(weights.values())
            chi_square = sum((counts.get(key, 0) - weight * scale) ** 2 / (weight * scale)
                             for key, weight in weights.items())
            self.assertLess(chi_square, keys + 5 * math.sqrt(2 * keys), alpha)

    def test_a_seed_fixes_the_trace(self):
        first = self.db.rows("SELECT * FROM trace_zipf(500, 1000)")
        self.assertEqual([n for n, _ in first], list(range(1, 501)))
        self.assertEqual(self.open().rows("SELECT * FROM trace_zipf(500, 1000, 1, 0)"), first)
        self.assertEqual(self.db.rows("SELECT * FROM trace_zipf(200, 1000)"), first[:200])
        self.assertNotEqual(self.db.rows("SELECT * FROM trace_zipf(500, 1000, 1, 1)"), first)

    def test_extremes(self):
        self.assertEqual(self.db.rows("SELECT * FROM trace_zipf(0, 5)"), [])
        self.assertEqual(self.db.column("SELECT key FROM trace_zipf(2, 1)"), ["1", "1"])
        self.assertEqual(self.db.column("SELECT DISTINCT key FROM trace_zipf(9, 1e12, 99)"), ["1"])

    def test_bad_arguments(self):
        self.assertFails("SELECT * FROM trace_zipf(-1, 5)", "trace_zipf: accesses", "not -1")
        self.assertFails("SELECT * FROM trace_zipf(1, 0)", "keys must be", "not 0")
        self.assertFails("SELECT * FROM trace_zipf(1, 5, -0.5)", "alpha must be", "not -0.5")
        self.assertFails("SELECT * FROM trace_zipf(1)", "keys is missing")


if __name__ == "__main__":
    main()
