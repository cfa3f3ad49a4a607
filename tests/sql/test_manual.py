"""The manual's examples work, and every function has one, and a test.

A page's `sql` blocks run in order in one shell, in a folder where tests/, sql/ and build/ are as
in the checkout. A `text` block straight after one is what it prints, with headers; cells may be
padded, and `Error: ...` stands for a failure. `<!-- not run -->` before a block leaves it out.
"""

import math
import re
import subprocess

from harness.shell import BUILD, ROOT, SQLITE3, SqlError, SqlTest, main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)```sql\n([^`]*)```\n(?:\n?```text\n([^`]*)```)?")
NAMES = "SELECT name FROM pragma_function_list UNION SELECT name FROM pragma_module_list"


def cells(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.strip().splitlines()]


def same_cell(shown, printed):
    """Shells print 15 or 17 digits of a real, by version."""
    try:
        return shown == printed or math.isclose(float(shown), float(printed), rel_tol=1e-13)
    except ValueError:
        return False


class Manual(SqlTest):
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

    def test_examples(self):
        (self.folder / "build").mkdir()
        (self.folder / "build/lrubloom.so").symlink_to(BUILD / "lrubloom.so")
        for name in "tests", "sql":
            (self.folder / name).symlink_to(ROOT / name)
        for page in PAGES:
            shell = self.open()
            shell.text(".mode list\n.separator |\n.headers on")
            for sql, shown in EXAMPLE.findall(page.read_text()):
                with self.subTest(page=page.name, example=sql[:60]):
                    self.check_example(shell, sql, shown)

    def test_every_function_has_an_example_and_a_test(self):
        built_in = subprocess.check_output([SQLITE3, "-list", ":memory:", NAMES], text=True)
        ours = set(self.db.column(NAMES)) - set(built_in.split()) - {"lrubloom_internal_feed"}
        examples = "".join(sql for page in PAGES for sql, _ in EXAMPLE.findall(page.read_text()))
        tests = "".join(file.read_text() for file in ROOT.glob("tests/sql/test_*.py"))
        self.assertIn("round_half_even", ours)
        for where, text in ("example", examples), ("test", tests):
            self.assertEqual({name for name in ours if f"{name}(" not in text}, set(), where)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")


if __name__ == "__main__":
    main()
