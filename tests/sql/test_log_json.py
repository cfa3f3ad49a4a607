"""JSON lines: those of known writers, and any other by the paths of its columns."""

import json
import random
import re

from harness.files import MIB
from harness.logs import START, LogTest
from harness.shell import main


def caddy(uri="/a", **members):
    return json.dumps({"level": "info", "ts": START, "logger": "http.log.access", "size": 5,
                       "status": 200,
                       "request": {"method": "GET", "host": "shop.example", "uri": uri}} | members)


class KnownWriters(LogTest):
    def test_most_of_caddys_lines_may_be_other_loggers(self):
        others = ['{"level":"info","ts":1.5,"logger":"tls","msg":"cleaning"}', "db-1  | ready",
                  caddy(logger="http.log.error"), caddy(logger="http.handlers.reverse_proxy")]
        self.assertEqual(self.counts(others * 200 + ["caddy  | " + caddy(), caddy()[:-9]]),
                         ("jsonl", 1, 800, 1))
        self.assertEqual(self.counts(others[2:]), ("jsonl", 0, 2, 0))

    def test_caddy_on_a_terminal(self):
        line = ('2024/03/01 10:00:00.500\tINFO\thttp.log.access.log0\thandled request\t'
                '{"request": {"method": "GET", "uri": "/a"}, "size": 7, "status": 200}')
        self.assertEqual(self.rows([line], "key, size, time"), [("/a", 7, START + 0.5)])

    def test_fields_have_the_usual_names_and_the_lines_own(self):
        [fields] = self.fields([caddy(duration=0.25)])
        self.assertEqual(fields, json.loads(caddy(duration=0.25)) | {
            "host": "shop.example", "url": "/a", "method": "GET"})
        self.assertEqual(self.rows([caddy(duration=0.25, status=404)], "key, op, cost",
                                   key="request.uri",
                                   cost="duration"), [("/a", "pass", 0.25)])

    def test_cloudflares_times(self):
        times = ["2024-03-01T10:00:01Z", START + 1, (START + 1) * 1000, (START + 1) * 10 ** 9]
        lines = [json.dumps({"ClientRequestURI": "/a", "EdgeStartTimestamp": time,
                             "CacheCacheStatus": "hit"}) for time in [*times, "noon"]]
        self.assertEqual(self.rows(lines, "time, fields ->> 'cache_status'"),
                         [(START + 1, "hit")] * 4)
        self.assertEqual(self.counts(lines), ("jsonl", 4, 0, 1))
        self.assertEqual(self.rows(lines[1:2], "time", time_unit="ms"), [(START + 1) / 1000])

    def test_a_prompt_may_have_no_blocks_or_very_many(self):
        lines = [json.dumps({"timestamp": 500, "hash_ids": ids}) for ids in ([], [*range(200_000)])]
        self.assertEqual(self.counts(lines), ("jsonl", 200_000, 1, 0))


class AnyWriter(LogTest):
    def test_columns_go_by_their_own_names_or_by_paths(self):
        lines = ['{"key": "a", "size": "7", "time": "2024-03-01 10:00:00", "op": "SET", "ttl": 5}',
                 '{"key": 12345678901234567890, "size": null, "count": 2, "cost": 1e2}',
                 '{"msg": "up"}']
        expected = [("a", 7, START, "set", 5, None)] + [
            ("12345678901234567890", None, None, "get", None, 100)] * 2
        for members in {"key": "key"}, {"format": "jsonl"}:
            self.assertEqual(self.rows(lines, "key, size, time, op, ttl, cost", **members),
                             expected)
        line = '{"http.url": "/a", "x": {"url": 1}, "r": {"n": 2, "at": 1500, "ok": true}}'
        self.assertEqual(self.rows([line], "key, size, time", key=["http.url", "r.ok"],
                                   time="$.r.at",
                                   size=["r.n", "x.url"], time_unit="ms"), [("/a\ttrue", 3, 1.5)])

    def test_an_array_stands_for_its_elements(self):
        lines = ['{"a": [{"id": "x"}, {"id": [1, null, 2]}], "size": 3}', '{"a": {"id": "y"}}']
        self.assertEqual(self.rows(lines, "key, size", key="a.id"),
                         [("x", 3), ("1", 3), ("2", 3), ("y", None)])

    def test_faults(self):
        self.assertNotRead(['{"url": "/a"}'], "no line of 'log'", "'uri'", key="uri")
        self.assertNotRead(['{"url": "/a"}'], "no line of 'log'", "'bytes'", key="url",
                           size="bytes")
        self.assertNotRead(['{"url": "/a", "op": "POST"}'], "line 1", "the op 'POST'", key="url")
        self.assertNotRead([json.dumps({"k": "x" * (MIB + 1)})], "key longer than the limit",
                           key="k")
        broken = ['{"k": 1', '{"k": 1} x', "{'k': 1}", '{"k": 01}', '{"k": "\\q"}', '{"k": 1}\0x',
                  '{"k": 1, "a": ' + "[" * 100_000]
        self.assertEqual(self.counts(['{"k": 1}', '{"k": "a"}', *broken], key="k"),
                         ("jsonl", 2, 0, len(broken)))

    def test_a_line_may_take_megabytes(self):
        self.assertEqual(self.rows([json.dumps({"body": "x" * 5 * MIB, "k": "a"})], key="k"), ["a"])

    def test_lines_of_one_shape_read_as_pythons_parser_has_them(self):
        """A line that looks like the one before is not parsed in full, so each is damaged."""
        draw = random.Random(1)
        shapes = ['{"a":"%s","n":%s,"r":{"k":"%s","z":[%s,null]}}', '{ "r": {"x": "%s", "y": %s, '
                  '"long enough to fill a block": "%s", "k": %s} }']
        texts = ["x", "é", r"\"", r"\\", r"\u00e9\n", r"\/", "a long run of plain text", ",:{["]
        lines, keys = [], []
        for _ in range(8000):
            line = draw.choice(shapes) % tuple(value for _ in range(2) for value in (
                "".join(draw.choices(texts, k=2)),
                draw.choice(["0", "-7", "1.50", "12345678901234567"])))
            at = draw.randrange(1, len(line))
            stray = draw.choice(["", *'"\\,:0-.e}] \t\x01'])
            damaged = line[:at] + stray + line[at + draw.randrange(2):]
            for text in line, damaged:
                if re.search(r"\de\d{3}", text):
                    continue  # only Python takes a number that is too large for a double
                lines.append(text)
                try:
                    record = json.loads(text, parse_int=str, parse_float=str)
                except ValueError:
                    continue
                keys += [record["r"]["k"]] if record.get("r", {}).get("k") else []
        self.assertGreater(len(lines) - len(keys), 3000)
        padding = [""] * 100 * (len(lines) - len(keys))  # or too many would be unreadable
        self.assertEqual(self.rows(lines + padding, key="r.k"), keys)


if __name__ == "__main__":
    main()
