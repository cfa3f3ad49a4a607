"""SQL and commands written for a release keep working. tests/fixtures/releases has what each
release declared, showed in its manual and wrote."""

import json
import re
import subprocess

from harness.examples import ExampleTest
from harness.shell import FIXTURES, ROOT, main

RELEASES = sorted((FIXTURES / "releases").iterdir())
# What each release's advice.json was made with, in its folder.
ADVISE = {"0.1.0": "--key url --size=3 --time when --format csv --ttl 2m --target 50% "
                   "--members members.txt requests.txt",
          "0.2.0": "--server nginx --ttl 10m --target 70% --warmup 0 --cache-path /var/cache/a "
                   "--memory-price 8 --miss-price 0.00002 --missed-gb-price 0.05 --period 1h "
                   "--drop-query gclid --sample 1 ../../logs/example/access.log"}


def interface(release):
    return json.loads((release / "interface.json").read_text())


def fields(value, path=""):
    """The path and kind of each value in a JSON document."""
    if isinstance(value, dict):
        return set().union(*(fields(item, f"{path}.{name}") for name, item in value.items()))
    if isinstance(value, list):
        return set().union(*(fields(item, f"{path}[]") for item in value))
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


class Releases(ExampleTest):
    def test_functions_keep_their_names_and_arities(self):
        present = self.db.column("SELECT name || '/' || narg FROM pragma_function_list")
        for release in RELEASES:
            self.assertEqual(set(interface(release)["functions"]) - set(present), set())

    def test_table_functions_keep_their_arguments_and_the_columns_of_select_star(self):
        names = "SELECT name FROM pragma_table_xinfo({}) WHERE hidden = {}"
        for release in RELEASES:
            for table, released in interface(release)["tables"].items():
                self.assertEqual(self.db.column(names, table, 0), released["columns"])
                hidden = self.db.column(names, table, 1)
                self.assertEqual(hidden[:len(released["arguments"])], released["arguments"])
                self.assertEqual(set(released.get("hidden", [])) - set(hidden), set())

    def test_the_examples_of_its_manual_print_the_same(self):
        for release in RELEASES:
            examples = (release / "examples.md").read_text()
            _, *pages = re.split(r"^# (?=\S+\.md$)", examples, flags=re.M)
            self.assertTrue(pages)
            for page in pages:
                self.check_page(f"{release.name} {page.split()[0]}", page)

    def advise(self, *arguments, release=RELEASES[0]):
        return subprocess.run([ROOT / "scripts/advise", "--out", self.folder, *arguments],
                              cwd=release, capture_output=True).returncode

    def test_the_advice_keeps_its_flags_and_fields(self):
        for release in RELEASES:
            self.assertEqual(self.advise(*ADVISE[release.name].split(), release=release), 0)
            self.assertTrue((self.folder / "advice.html").exists())
            released, now = (json.loads((folder / "advice.json").read_text())
                             for folder in (release, self.folder))
            self.assertEqual(fields(released) - fields(now), set())
            for name in "ttl_seconds", "target_hit_rate", "is_target_reachable":
                self.assertEqual(now[name], released[name])
            self.assertLessEqual(released["workload"].items(), now["workload"].items())

    def test_the_advice_keeps_its_exit_codes(self):
        self.assertEqual([self.advise(word) for word in ("--help", "missing.txt", "--colour")],
                         [0, 1, 2])


if __name__ == "__main__":
    main()
