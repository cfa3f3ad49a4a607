"""What the HyperLogLog tests share."""

import json

from harness.shell import SqlTest


def series(first, last, shape=""):
    """SQL for a sketch of the integers from first to last. `shape` follows the key."""
    return f"(SELECT hll_build(value{shape and ', '}{shape}) FROM generate_series({first}, {last}))"


class HllTest(SqlTest):
    def build(self, keys, precision=14, hash_name="xxh3"):
        """A sketch of these integers or texts, in this order. It has its shape even with none."""
        return self.db.value("SELECT hll_build(value, {}, {}) FROM json_each({})",
                             precision, hash_name, json.dumps([None, *keys], ensure_ascii=False))

    def registers(self, sketch):
        return json.loads(self.db.value("SELECT json_group_array(value) FROM hll_registers({})",
                                        sketch))

    def count(self, sketch, estimator="best"):
        return self.db.value("SELECT hll_count({}, {})", sketch, estimator)

    def info(self, sketch):
        return json.loads(self.db.value("SELECT hll_info({})", sketch))
