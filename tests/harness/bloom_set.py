"""What the tests of bloom_set share."""

import models.bloom_set as model
from harness.shell import SqlTest


def add(first, last, table="seen"):
    """SQL that adds the integers from first to last."""
    return f"INSERT INTO {table}(key) SELECT value FROM generate_series({first}, {last});"


def found(first, last, table="seen"):
    """SQL that counts those of them that the set holds."""
    return f"""SELECT count(*) FROM generate_series({first}, {last})
               JOIN {table} AS s ON s.key = value;"""


class SetTest(SqlTest):
    """`self.db` is on the file set.db, with an empty set `seen` that is all but exact."""

    TARGET = 1e-9

    def setUp(self):
        super().setUp()
        self.db = self.open("set.db")
        self.db.text(f""".dbconfig defensive off\nPRAGMA synchronous = OFF;
                         CREATE VIRTUAL TABLE seen USING bloom_set(fpr={self.TARGET})""")

    def assertStores(self, keys, table="seen"):
        """The committed rows are exactly those of a set that was given these keys."""
        self.assertEqual(self.db.rows(f"SELECT id, data FROM {table}_buckets"),
                         model.Set(self.TARGET, keys).rows())
