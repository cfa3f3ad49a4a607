"""SQL and commands written for a release keep working. tests/fixtures/releases has what each
release declared, showed in its manual and wrote."""

import json
import re
import subprocess

from harness.examples import ExampleTest
from harness.shell import FIXTURES, ROOT, main

RELEASE = FIXTURES / "releases/0.1.0"
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
ADVISE = ("--key url --size=3 --time when --format csv --ttl 2m --target 50% "
          "--members members.txt requests.txt").split()


def fields(value, path=""):
    """The path and kind of each value in a JSON document."""
    if isinstance(value, dict):
        return set().union(*(fields(item, f"{path}.{name}") for name, item in value.items()))
    if isinstance(value, list):
        return set().union(*(fields(item, f"{path}[]") for item in value))
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


class Release(ExampleTest):
    def test_functions_keep_their_names_and_arities(self):
        present = self.db.column("SELECT name || '/' || narg FROM pragma_function_list")
        self.assertEqual(set(INTERFACE["functions"]) - set(present), set())

    def test_table_functions_keep_their_arguments_and_the_columns_of_select_star(self):
        names = "SELECT name FROM pragma_table_xinfo({}) WHERE hidden = {}"
        for table, released in INTERFACE["tables"].items():
            self.assertEqual(self.db.column(names, table, 0), released["columns"])
            self.assertEqual(self.db.column(names, table, 1)[:len(released["arguments"])],
                             released["arguments"])

    def test_the_examples_of_its_manual_print_the_same(self):
        _, *pages = re.split(r"^# (?=\S+\.md$)", (RELEASE / "examples.md").read_text(), flags=re.M)
        self.assertTrue(pages)
        for page in pages:
            self.check_page(page.split()[0], page)

    def advise(self, *arguments):
        return subprocess.run([ROOT / "scripts/advise", "--out", self.folder, *arguments],
                              cwd=RELEASE, capture_output=True).returncode

    def test_the_advice_keeps_its_flags_and_fields(self):
        self.assertEqual(self.advise(*ADVISE), 0)
        self.assertTrue((self.folder / "advice.html").exists())
        released, now = (json.loads((folder / "advice.json").read_text())
                         for folder in (RELEASE, self.folder))
        self.assertEqual(fields(released) - fields(now), set())
        for name in "ttl_seconds", "target_hit_rate", "is_target_reachable":
            self.assertEqual(now[name], released[name])
        self.assertLessEqual(released["workload"].items(), now["workload"].items())

    def test_the_advice_keeps_its_exit_codes(self):
        self.assertEqual([self.advise(word) for word in ("--help", "missing.txt", "--colour")],
                         [0, 1, 2])


if __name__ == "__main__":
    main()
