"""The manual's examples work, and every function has one, and a test."""

import re
import subprocess

from harness.examples import EXAMPLE, ExampleTest
from harness.shell import ROOT, SQLITE3, main

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
NAMES = "SELECT name FROM pragma_function_list UNION SELECT name FROM pragma_module_list"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Manual(ExampleTest):
    def test_examples(self):
        for page in PAGES:
            self.check_page(page.name, page.read_text())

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
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))


if __name__ == "__main__":
    main()
