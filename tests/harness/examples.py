"""Runs the examples of a page of the manual.

Its `sql` blocks run in order in one shell, in a folder where tests/, sql/ and build/ are as in the
checkout. A `text` block straight after one is what it prints, with headers; cells may be padded,
and `Error: ...` stands for a failure. `<!-- not run -->` before a block leaves it out.
"""

import math
import re

from harness.shell import BUILD, ROOT, SqlError, SqlTest

EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)```sql\n([^`]*)```\n(?:\n?```text\n([^`]*)```)?")


def cells(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]


def same_cell(shown, printed):
    """Shells print 15 or 17 digits of a real, by version."""
    try:
        return shown == printed or math.isclose(float(shown), float(printed), rel_tol=1e-13)
    except ValueError:
        return False


class ExampleTest(SqlTest):
    def setUp(self):
        super().setUp()
        (self.folder / "build").mkdir()
        (self.folder / "build/lrubloom.so").symlink_to(BUILD / "lrubloom.so")
        for name in "tests", "sql":
            (self.folder / name).symlink_to(ROOT / name)

    def check_example(self, shell, sql, shown):
        if shown.startswith("Error: "):
            with self.assertRaises(SqlError) as caught:
                shell.text(sql)
            self.assertIn(" ".join(shown.split()[1:]), str(caught.exception))
            return
        printed = shell.text(sql)
        if shown:
            message = f"\n{sql}printed:\n{printed}"
            self.assertEqual([*map(len, cells(shown))], [*map(len, cells(printed))], message)
            for rows in zip(cells(shown), cells(printed)):
                self.assertTrue(all(map(same_cell, *rows)), message)

    def check_page(self, name, text):
        shell = self.open()
        shell.text(".mode list\n.separator |\n.headers on")
        for sql, shown in EXAMPLE.findall(text):
            with self.subTest(page=name, example=sql[:60]):
                self.check_example(shell, sql, shown)
