"""The guide's lines write a trace from each library, whose replay has the library's own hits."""

import json
import random
import re
import subprocess
from pathlib import Path

from harness.shell import ROOT, SqlTest, literal, main

GUIDE = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/guide/libraries.md").read_text(),
                        re.S))
KEYS = random.Random(1).choices([f'"page", {n}' for n in range(9000)],
                                [(n + 1) ** -0.9 for n in range(9000)], k=40000)

# Each program has a clock that moves by 1/64 of a second a lookup, and prints its hits.
NODE = """
let now = 1709287200000, hits = 0;
Date.now = performance.now = () => now;
const cache = new (require("/usr/share/nodejs/lru-cache"))({ ttlResolution: 0, ...OPTIONS });
for (const key of require("node:fs").readFileSync("keys", "utf8").split("\\n")) {
  now += 15.625;
  cache.purgeStale();
  lookUp(cache, key) ? hits++ : cache.set(key, true);
}
console.log(hits);"""
PYTHON = """
import cachetools
now, loads = 1709287200, []
time.time = lambda: now
load = traced(DECORATOR(loads.append))
keys = open("keys").read().split("\\n")
for key in keys:
    now += 1 / 64
    load(key)
print(len(keys) - len(loads))"""
JAVA = """
import com.github.benmanes.caffeine.cache.*;
import java.io.*;
import java.nio.file.*;
import java.util.Locale;
public class Main {
    Main() throws IOException {}
    GUIDE
    public static void main(String[] arguments) throws IOException {
        Main main = new Main();
        LoadingCache<String, String> cache = Caffeine.newBuilder().maximumSize(500)
            .executor(Runnable::run).recordStats().build(key -> key);
        for (String key : Files.readAllLines(Path.of("keys"))) main.lookUp(cache, key);
        main.trace.close();
        System.out.println(cache.stats().hitCount());
    }
}"""


class Libraries(SqlTest):
    def compare(self, needed, command, program, cache, within=0):
        if not Path(needed).exists():
            self.skipTest(f"{needed} is not installed")
        (self.folder / "keys").write_text("\n".join(KEYS))
        (self.folder / command[-1]).write_text(program)
        real = subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout
        reads, hits = self.db.row("SELECT accesses, hits FROM lru_replay('file:lookups.csv', 500, "
                                  f"{literal(json.dumps(cache))})")
        self.assertEqual(reads, len(KEYS))
        self.assertAlmostEqual(hits, int(real), delta=within * reads, msg=cache)

    def test_lru_cache(self):
        for options, cache in [({}, {}), ({"ttl": 5010}, {"ttl": 5.01}),
                               ({"ttl": 5010, "updateAgeOnGet": True}, {"idle": 5.01})]:
            self.compare("/usr/share/nodejs/lru-cache", ["node", "main.js"],
                         GUIDE["js"] + NODE.replace("OPTIONS", json.dumps({"max": 500, **options})),
                         cache)

    def test_functools_and_cachetools(self):
        for decorator, cache in [
                ("functools.lru_cache(500)", {}), ("cachetools.cached(cachetools.LRUCache(500))",
                                                   {}),
                ("cachetools.cached(cachetools.TTLCache(500, 20.01, time.time))", {"ttl": 20.01})]:
            self.compare("/usr/lib/python3/dist-packages/cachetools",
                         ["/usr/bin/python3", "main.py"],
                         GUIDE["python"] + PYTHON.replace("DECORATOR", decorator), cache)

    def test_caffeine(self):
        jar = "/usr/share/java/caffeine.jar"
        self.compare(jar, ["java", "-cp", jar, "Main.java"], JAVA.replace("GUIDE", GUIDE["java"]),
                     {"policy": "tinylfu"}, within=0.01)


if __name__ == "__main__":
    main()
