"""The command says what it read, and warns where it may have misread."""

import gzip
import json

from harness.advice import EXAMPLE_LOG, AdviceTest, random_log
from harness.shell import main

KEYS, SIZES, TIMES = random_log(6, accesses=400, keys=60)


class Reading(AdviceTest):
    def test_it_begins_with_what_was_read(self):
        lines = [f'::1 - - [01/Mar/2024:10:00:0{n} +0100] "{request} HTTP/1.1" 200 5'
                 for n, request in enumerate(["GET /a", "POST /b", "GET /c", "GET /d", "GET /a"])]
        advice = self.advice(self.command(self.write("access.log", [*lines, "::1 - - [01/M"])))
        self.assertTrue(self.words.startswith(
            "Read access.log (combined), from 2024-03-01 09:00:00 to 09:00:04 UTC. 4 reads; 1 line "
            "skipped, 1 unreadable. Keys look like '/a', '/c' and '/d'. "), self.words)
        self.assertLessEqual({
            "format": "combined", "reads": 4, "writes": 0, "deletes": 0, "skipped": 1,
            "unreadable": 1, "first_time": 1709283600, "last_time": 1709283604, "sample": None
        }.items(), advice["reading"].items())

    def test_rotated_files_in_any_order_or_by_a_glob(self):
        whole = self.advice(self.command(EXAMPLE_LOG, "--ttl=5m", "--target=0.7"))
        lines = EXAMPLE_LOG.read_bytes().splitlines(keepends=True)
        names = ["a.log.3.gz", "a.log.2.gz", "a.log.1", "a.log"]
        for n, name in enumerate(names):
            part = b"".join(lines[n * len(lines) // 4:(n + 1) * len(lines) // 4])
            (self.folder / name).write_bytes(gzip.compress(part) if name.endswith("gz") else part)
        for files in ["a.log*"], sorted(names):
            advice = self.advice(self.command(*files, "--ttl=5m", "--target=0.7"))
            self.assertEqual(advice["recommendation"], whole["recommendation"])
            self.assertIn("Read 4 files, a.log.3.gz to a.log (combined)", self.words)
        self.assertHolds(advice)

    def test_a_csv_on_standard_input(self):
        text = "key,size\n" + "".join(f"{key},{size}\n" for key, size in zip(KEYS, SIZES))
        self.assertRight(self.advice(self.command("-", "--key", "key", input=text)),
                         KEYS, 0.9, SIZES)

    def test_flags_stand_for_a_description(self):
        self.write("log.csv", ["/a?x=1", "/a?y=2", "/a", "/a", "/a?x=3"],
                   [0, 1000, 2000, 3000, 9000],
                   ["r", "r", "w", "r", "r"], [5] * 5, header="url,ms,verb,life")
        members = {"time_unit": "ms", "ops": {"r": "get", "w": "set"}}
        for names, dropped in ("x, y", ["x", "y"]), ("all", True):
            advice = self.advice(self.command(
                "log.csv", "--key=1", "--time=ms", "--op=verb", "--ttl-column=life",
                "--drop-query", names, "--describe", json.dumps(members), "--capacity=1",
                "--warmup=0"))
            self.assertEqual(json.loads(advice["source"]), members | {
                "file": [str(self.folder.resolve() / "log.csv")], "key": 1, "time": "ms",
                "op": "verb", "ttl": "life", "drop_query": dropped})
            self.assertEqual((advice["recommendation"]["hits"], advice["warnings"],
                              advice["misses"]["by_cause"]["expired"]), (2, [], 1))
            self.assertIn("from 0 s to 9 s. 4 reads and 1 write", self.words)

    def test_a_log_format(self):
        self.write("custom.log", [f"{n}.5|{key}|200|7" for n, key in enumerate(["/a", "/b", "/a"])])
        advice = self.advice(self.command("custom.log", "--log-format",
                                          "$msec|$request_uri|$status|$body_bytes_sent"))
        self.assertEqual([advice["workload"][f] for f in ("max_hits", "distinct_bytes")], [1, 14])

    def test_a_trace_without_reads_is_refused(self):
        self.write("writes.csv", "aba", ["set", "set", "delete"], header="key,op")
        self.assertIn("only writes and deletes", self.command("writes.csv", "--op=op").stderr)
        self.write("posts.log", ['::1 - - [01/Mar/2024:10:00:00 +0000] "POST / HTTP/1.1" 200 5'])
        self.assertIn("only 1 line that a cache would not serve", self.command("posts.log").stderr)
        self.assertIn("none of its 4 lines can be read as squid; give the right --format",
                      self.command("writes.csv", "--format=squid").stderr)

    def test_keys_sorted_by_key_are_refused(self):
        run = self.command(self.write("sorted.txt", sorted(KEYS)))
        self.assertEqual(run.returncode, 1)
        self.assertIn("sorted by key and have no times", run.stderr)

    def test_a_log_that_tells_no_sizes(self):
        self.write("monitor.txt", ['1709287200.1 [0 lua] "GET" "a"'] * 2)
        self.assertIn("no line of this log tells one",
                      self.command("monitor.txt", "--server=redis").stderr)


class Warnings(AdviceTest):
    def assertWarns(self, arguments, remedy, *phrases):
        """There is one warning, everywhere. It names the remedy, and that removes it."""
        [warning] = self.advice(self.command(*arguments))["warnings"]
        for phrase in *phrases, *remedy:
            self.assertIn(phrase, warning)
        self.assertIn("Warning " + warning, self.words)
        self.assertIn(warning, self.page().text)
        if remedy:
            self.assertEqual(self.advice(self.command(*arguments, *remedy))["warnings"], [])

    def test_lines_that_may_be_records(self):
        self.write("names.txt", [f"user {n * 7 % 300}" for n in range(300)])
        self.assertWarns(["names.txt"], ["--format", "lines"], "'user *'")

    def test_keys_that_only_resemble_records(self):
        for pattern in "GET /{}", "user {} profile", '{{"id": "{}"}}', "[{}]", "0 {} a":
            self.write("keys.txt", [pattern.format(key) for key in KEYS])
            self.assertEqual(self.advice(self.command("keys.txt"))["warnings"], [], pattern)

    def test_writes_in_a_column_of_any_name(self):
        ops = ["Read"] * 399 + ["Write"]
        self.write("named.csv", KEYS, ops, header="key,Type")
        self.assertWarns(["named.csv"], ["--op", "Type"])
        self.write("bare.csv", ops, KEYS)
        self.assertWarns(["bare.csv", "--key=2"], ["--op", "1"])
        self.write("reads.csv", KEYS, ["get"] * 400, header="key,Type")
        self.write("words.csv", ops, header="key")
        for quiet in ["reads.csv"], ["words.csv"], ["named.csv", '--describe={"op": null}']:
            self.assertEqual(self.advice(self.command(*quiet))["warnings"], [])

    def test_accidents_that_change_no_answer_are_still_told(self):
        self.write("a.log", KEYS)
        self.write("a.log.bak", KEYS)
        self.assertWarns(["a.log*"], [], "Left out 1 file", "'a.log")
        self.write("stray.csv", KEYS, [1_700_000_000 + time for time in [*TIMES[1:], -10**7]],
                   header="key,time")
        self.assertWarns(["stray.csv"], [], "leaves out 1 time")
        self.write("shirts.csv", KEYS, ["XL"] * 400, header="key,size")
        self.assertWarns(["shirts.csv"], [], "The column size holds no value")

    def test_times_that_run_backwards_under_a_ttl(self):
        times = TIMES[:100] + TIMES[200:300] + TIMES[100:200] + TIMES[300:]
        self.write("log.csv", KEYS, times, header="key,time")
        as_read = "log.csv", '--describe={"order": "read"}'
        self.assertWarns([*as_read, "--ttl=5"], ["--describe", '{"order": "time"}'], "at row 201")
        self.assertEqual(self.advice(self.command(*as_read))["warnings"], [])

    def test_many_sizes_that_are_guesses(self):
        lines = ['1709287200.1 [0 lua] "GET" "b:10"', '1709287200.1 [0 lua] "SET" "b:10" "value"',
                 *(f'1709287200.2 [0 lua] "GET" "b:{n % 9}"' for n in range(120))]
        self.assertWarns([self.write("monitor.txt", lines)], [], "120 rows are for keys whose size")

    def test_a_time_that_could_be_two_numbers(self):
        (self.folder / "log.csv").write_text("key;time\na;5,120\na;6,340\n")
        self.assertWarns(["log.csv"], [], "'5,120'", "remove it")


if __name__ == "__main__":
    main()
