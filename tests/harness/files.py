"""What the tests of trace files share."""

import json
import struct
import subprocess

from harness.shell import SqlTest, literal

MIB = 1 << 20
ROW = "key, size, time, op, ttl, cost"


def zstd(data, *options):
    return subprocess.check_output(["zstd", "--quiet", *options], input=data)


def records(*requests):
    """(time, id, size) triples in the oracleGeneral format."""
    return b"".join(struct.pack("<IQIq", *request, -1) for request in requests)


class FileTest(SqlTest):
    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def query(self, columns, name, content, arguments):
        self.write(name, content)
        return f"SELECT {columns} FROM trace_file({', '.join(map(literal, [name, *arguments]))})"

    def keys(self, name, content, *arguments):
        return self.db.column(self.query("key", name, content, arguments))

    def accesses(self, name, content, *arguments):
        return self.db.rows(self.query("key, size, time", name, content, arguments))

    def assertRefused(self, name, content, *phrases, arguments=()):
        self.assertFails(self.query("count(*)", name, content, arguments), "trace_file: ", *phrases)


class DescriptionTest(FileTest):
    """`members` are those of a description, with `table` for `from`."""

    def source(self, table=None, **members):
        return literal(json.dumps({"from": table, **members} if table else members))

    def read(self, columns="key", **members):
        """The rows as read: each a tuple, or the value if there is one column."""
        query = f"SELECT {columns} FROM trace_rows({self.source(**members)})"
        return self.db.rows(query) if "," in columns else self.db.column(query)

    def loaded(self, columns=ROW, **members):
        """The rows as replayed."""
        query = f"SELECT {columns} FROM trace_rows(trace_load({self.source(**members)}))"
        return self.db.rows(query) if "," in columns else self.db.column(query)

    def stats(self, columns, **members):
        return self.db.row(f"SELECT {columns} FROM trace_stats({self.source(**members)})")

    def assertNotLoaded(self, *phrases, **members):
        self.assertFails(f"SELECT trace_load({self.source(**members)})", *phrases)
