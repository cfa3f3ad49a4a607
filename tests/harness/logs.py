"""What the tests of servers' logs share."""

import json

from harness.files import DescriptionTest
from harness.shell import FIXTURES

LOGS = FIXTURES / "logs"
START = 1709287200
DATE = "01/Mar/2024:10:00:00 +0000"


def combined(target="/a", status=200, size=5, method="GET", head="192.0.2.1 - -", date=DATE,
             tail=' "-" "curl/8"'):
    return f'{head} [{date}] "{method} {target} HTTP/1.1" {status} {size}{tail}'


class LogTest(DescriptionTest):
    """`lines` are written to a file whose name tells nothing."""

    def save(self, lines):
        self.write("log", "".join(line + "\n" for line in lines).encode(errors="surrogateescape"))

    def rows(self, lines, columns="key", **members):
        self.save(lines)
        return self.read(columns, file="log", **members)

    def fields(self, lines, **members):
        return [json.loads(text) for text in self.rows(lines, "fields", **members)]

    def counts(self, lines, **members):
        """The format, and how many reads, skipped lines and unreadable ones there are."""
        self.save(lines)
        return self.stats("format, accesses, skipped, unreadable", file="log", **members)

    def assertNotRead(self, lines, *phrases, **members):
        self.save(lines)
        self.assertNotLoaded(*phrases, file="log", **members)
