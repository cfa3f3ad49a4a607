"""What the tests of trace files share."""

import struct
import subprocess

from harness import SqlTest, literal

MIB = 1 << 20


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
