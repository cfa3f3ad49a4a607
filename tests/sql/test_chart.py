"""lru_chart's drawings, read back as a reader would: by their ticks, lines and legend."""

import calendar
import math
import random
import re
import sys
import unicodedata
from xml.etree import ElementTree

from harness.shell import SqlTest, literal, main

HOSTILE = ["</text><script>alert(1)</script>", "a & b &amp; ]]> <!--", "\"' onload=\"x", "%s%n {0}",
           "漢字 🙂 e\u0301"]


def columns(line):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
               for c in line)


def tick_value(text):
    if text[-1] in "kMGTPE":
        return float(text[:-1]) * 1000 ** ("kMGTPE".index(text[-1]) + 1)
    return float(text)


class Svg:
    def __init__(self, source):
        self.source = source
        self.root = ElementTree.fromstring(source)
        self.lines = [[tuple(map(float, pair.split(","))) for pair in line.get("points").split()]
                      for line in self.find("plot", "polyline")]

    def find(self, group, tag):
        return self.root.findall(f".//*[@class='{group}']/{{*}}{tag}")

    def texts(self, group=None):
        found = self.find(group, "text") if group else self.root.findall("{*}text")
        return [text.text for text in found]

    def read(self, name, pixel, scale=float):
        """The value at a pixel, by the first and last ticks of the x or y axis."""
        first, *_, last = self.find(f"{name}-ticks", "text")
        start, end = (float(tick.get(name)) - 5 * (name == "y") for tick in (first, last))
        low, high = (scale(tick_value(tick.text)) for tick in (first, last))
        return low + (high - low) * (pixel - start) / (end - start)


class ChartTest(SqlTest):
    def draw(self, rows, *options):
        self.db.table("points", rows, "s, x, y")
        arguments = ", ".join(["s, x, y", *map(literal, options)])
        return self.db.value(f"SELECT lru_chart({arguments}) FROM points")

    def svg(self, rows, *labels):
        return Svg(self.draw(rows, "svg", *labels))

    def x_ticks(self, xs, scale=None):
        return self.svg([("a", x, 1) for x in xs], None, None, None, scale).texts("x-ticks")

    def y_ticks(self, *ys):
        return self.svg([("a", x, y) for x, y in enumerate(ys)]).texts("y-ticks")


class Axes(ChartTest):
    def test_points_lie_where_the_ticks_say(self):
        rng = random.Random(1)
        for scale, xs in (float, range(-30, 90, 7)), (math.log10, [3 * 4**i for i in range(11)]):
            points = [(x, rng.uniform(-20, 80)) for x in xs]
            svg = self.svg([("a", *point) for point in points])
            [line] = svg.lines
            self.assertEqual(len(line), len(points))
            for (x, y), (across, down) in zip(points, line):
                self.assertAlmostEqual(svg.read("x", across, scale), scale(x),
                                       delta=(scale(xs[-1]) - scale(xs[0])) / 1000)
                self.assertAlmostEqual(svg.read("y", down), y, delta=0.1)

    def test_y_ticks_are_round_and_enclose_the_data(self):
        self.assertEqual(self.y_ticks(0.07, 0.93), "0 0.2 0.4 0.6 0.8 1.0".split())
        self.assertEqual(self.y_ticks(0.81, 0.99), "0.80 0.85 0.90 0.95 1.00".split())
        self.assertEqual(self.y_ticks(-12, 17), "-15 -10 -5 0 5 10 15 20".split())
        self.assertEqual(self.y_ticks(10, 1_900_000), "0 500k 1M 1.5M 2M".split())
        self.assertEqual(self.y_ticks(100_000, 100_004), [str(100_000 + i) for i in range(5)])
        for flat in 0, 1:
            self.assertEqual(self.y_ticks(flat, flat), "0 0.2 0.4 0.6 0.8 1.0".split())

    def test_x_is_logarithmic_when_the_range_calls_for_it(self):
        self.assertEqual(self.x_ticks([1, 1e6]), "1 10 100 1k 10k 100k 1M".split())
        self.assertEqual(self.x_ticks([10, 1000]), "10 20 50 100 200 500 1k".split())
        self.assertEqual(self.x_ticks([0, 10, 100, 1e4]), "0 10 20 50 100 200 500 1k 2k 5k 10k"
                         .split())
        self.assertEqual(self.x_ticks([1, 2, 3]), ["1", "2", "3"])
        self.assertEqual(self.x_ticks(range(501)), [str(x) for x in range(0, 501, 50)])
        self.assertEqual(self.x_ticks([-1, 1, 1000])[:2], ["0", "100"])

    def test_the_scale_can_be_chosen(self):
        self.assertEqual(self.x_ticks([1, 1e6], "linear")[-2:], ["900k", "1M"])
        self.assertEqual(self.x_ticks([10, 50], "LOG"), ["10", "20", "50"])
        self.assertEqual(self.x_ticks([2**18, 2**28], "bytes"),
                         ["256 KiB", "1 MiB", "4 MiB", "16 MiB", "64 MiB", "256 MiB"])
        self.assertEqual(self.x_ticks([2**29, 2**31 + 2**29], "bytes"),
                         ["512 MiB", "1 GiB", "1.5 GiB", "2 GiB", "2.5 GiB"])

    def test_times_fall_on_the_clock_and_the_calendar(self):
        start = calendar.timegm((2024, 2, 28, 22, 0, 0))
        for seconds, expected in [(3, "22:00:00,22:00:01,22:00:02,22:00:03"),
                                  (5 * 3600, "22:00,23:00,Feb 29,01:00,02:00,03:00"),
                                  (6 * 86400, "Feb 29,Mar 1,Mar 2,Mar 3,Mar 4,Mar 5"),
                                  (160 * 86400, "2024-03,2024-04,2024-05,2024-06,2024-07,2024-08"),
                                  (1500 * 86400, "2025,2026,2027,2028")]:
            self.assertEqual(",".join(self.x_ticks([start, start + seconds], "time")), expected)
        self.assertEqual(self.svg([("a", start, 1)], None, "hour", None, "time").texts(),
                         ["hour (UTC, from 2024-02-28)"])

    def test_any_finite_numbers_stay_inside_the_frame(self):
        rng = random.Random(2)
        edges = [0, 1, 0.1, 5e-324, 1e-310, 1e-300, 1e-289, 1.7e9, 2**63 - 1, sys.float_info.max]

        def numbers(scale):
            base = rng.choice([*edges, 10 ** rng.uniform(-12, 20)])
            near = [base, base * (1 - 10 ** -rng.uniform(0, 17)), rng.choice(edges)]
            found = [rng.choice(near) * rng.choice([1, 1, -1]) for _ in range(3)]
            fit = {"log": abs, "time": lambda x: math.fmod(x, 2.5e11)}.get(scale, float)
            return map(fit, found[:rng.randint(1, 3)])

        for scale in ["auto", "linear", "log", "bytes", "time"] * 300:
            rows = [("a", x, y) for x, y in zip(numbers(scale), numbers("linear"))]
            with self.subTest(rows=rows, scale=scale):
                svg = self.svg(rows, None, None, None, scale)
                self.assertNotRegex(svg.source, "NaN|Inf")
                self.assertTrue(all(0 <= x <= 600 and 0 <= y <= 280 for x, y in svg.lines[0]))
                for ticks in svg.texts("x-ticks"), svg.texts("y-ticks"):
                    self.assertTrue(1 <= len(set(ticks)) == len(ticks) or scale == "time", ticks)
                text = self.draw(rows, "text", None, None, None, scale)
                self.assertLess(max(map(len, text.splitlines())), 80)
                self.assertRegex(text, r"[|+].*\*")


class Lines(ChartTest):
    def test_the_order_of_rows_does_not_show(self):
        rng = random.Random(3)
        rows = [("a", rng.randint(1, 2000), rng.randint(0, 9)) for _ in range(5000)]
        for form in "svg", "text":
            self.assertEqual(self.draw(rows, form), self.draw(sorted(rows), form))

    def test_a_long_curve_is_thinned_but_keeps_its_shape_and_spikes(self):
        svg = Svg(self.db.value("""
            SELECT lru_chart('a', value, iif(value = 77777, 0, pow(value / 1e5, 0.3)))
            FROM generate_series(1, 100000)"""))
        [line] = svg.lines
        self.assertLess(len(line), 100)
        points = [(10 ** svg.read("x", x, math.log10), svg.read("y", y)) for x, y in line]
        [spike] = [x for x, y in points if abs(y) < 0.001]
        self.assertAlmostEqual(spike, 77777, delta=200)
        for (x1, y1), (x2, y2) in zip(points, points[1:]):
            if spike not in (x1, x2):
                self.assertAlmostEqual((y1 + y2) / 2, (math.sqrt(x1 * x2) / 1e5) ** 0.3,
                                       delta=0.002)

    def test_a_lone_point_gets_a_marker(self):
        svg = self.svg([("a", 5, 0.5)] * 100)
        [[(x, y)]] = svg.lines
        self.assertTrue(svg.find("plot", "path")[-1].get("d").startswith(f"M{x:g} {y:g}m"))

    def test_every_series_looks_different_and_is_in_the_legend(self):
        names = [f"series {35 - i}" for i in range(35)]
        rows = [(name, x, i) for x in (1, 2) for i, name in enumerate(names)]
        svg = self.svg(rows)
        styles = [[(line.get("stroke"), line.get("stroke-dasharray"))
                   for line in svg.find(group, "polyline")] for group in ("plot", "legend")]
        self.assertEqual(styles[0], styles[1])
        self.assertEqual(len(set(styles[0])), 35)
        self.assertEqual(svg.texts("legend"), names)
        legend = dict(re.findall(r"(\S) (series \d+)", self.draw(rows, "text")))
        self.assertEqual(list(legend.values()), names)

    def test_rows_without_x_or_y_are_skipped(self):
        rows = [("a", 1, 1), ("a", "2", "3.5")]
        self.assertEqual(self.draw([("b", None, 9), *rows, ("a", 9, None)]), self.draw(rows))
        self.assertIsNone(self.draw([("a", None, 1)]))
        self.assertIsNone(self.draw([]))

    def test_text_form(self):
        rows = [("up", 0, 0), ("up", 4, 4), ("flat", 0, 3), ("flat", 4, 3)]
        title, y_label, *plot, rule, ticks, x_label, legend = self.draw(
            rows, "text", "Title", "across", "upwards").split("\n")
        self.assertEqual([title, y_label, x_label.strip(), legend.split()],
                         ["Title", "upwards", "across", ["*", "up", "o", "flat"]])
        self.assertEqual([row[:3] for row in plot[::4]], ["4 +", "3 +", "2 +", "1 +", "0 +"])
        self.assertRegex(plot[4], r"^3 \+o+\*+o+$")
        for value in range(5):
            column = ticks.index(str(value))
            self.assertEqual((rule[column], plot[16 - 4 * value][column]), ("+", "*"))


class Labels(ChartTest):
    def test_markup_stays_text(self):
        for label in HOSTILE:
            svg = self.svg([(label, 1, 1)], label, label, label)
            self.assertEqual(svg.texts() + svg.texts("legend"), [label] * 4)
            self.assertEqual(self.draw([(label, 1, 1)], "text", label).count(label), 2)
            self.assertEqual({element.tag.split("}")[1] for element in svg.root.iter()},
                             {"svg", "title", "rect", "g", "path", "polyline", "text"})

    def test_what_cannot_be_printed_is_replaced(self):
        for label, shown in [("a\nb\tc", "a b c"), ("\x1b[2J\0\x9b", "�[2J��"),
                             ("\u202eab\uffff", "�ab�"), (b"\xff\xed\xa0\x80a\xe6\xbc", "����a��")]:
            self.assertEqual(self.svg([(label, 1, 1)]).texts("legend"), [shown])
            self.assertTrue(self.draw([(label, 1, 1)], "text").endswith(f"* {shown}"))

    def test_long_labels_are_cut_to_fit(self):
        for label in "w" * 100_000, "漢" * 100, "e" + "\u0301" * 1000:
            rows = [(label, 1, 1), (label + "2", 2, 2)]
            text = self.draw(rows, "text", label, label, label)
            self.assertEqual(text.count("…"), 5)
            self.assertLess(max(map(columns, text.splitlines())), 80)
            svg = self.svg(rows, label, label, label)
            for shown in svg.texts() + svg.texts("legend"):
                self.assertTrue(shown.endswith("…") and label.startswith(shown[:-1]))
                self.assertLess(columns(shown), 80)

    def test_a_lone_series_without_a_name_has_no_legend(self):
        self.assertEqual(self.svg([(None, 1, 1)]).texts("legend"), [])
        self.assertEqual(self.svg([(None, 1, 1), (0.5, 1, 1)]).texts("legend"),
                         ["(no name)", "0.5"])

    def test_nothing_can_clash_with_a_page(self):
        svg = self.svg([("a", 1, 1), ("a", 1000, 2)])
        self.assertEqual(svg.texts(), ["log scale"])
        self.assertRegex(svg.root.get("viewBox"), r"^0 0 640 \d+$")
        self.assertNotRegex(svg.source, r"\bid=|<style|href|url\(")


class Refusals(ChartTest):
    def test_bad_arguments(self):
        for arguments, message in [
                ("'a', 'noon', 1", "x must be a number, not 'noon'"),
                ("'a', 1, 9e999", "y must be a number, not Inf"),
                ("'a', 1, 1, 'png'", "unknown format 'png'; choose from svg, text"),
                ("'a', 1, 1, 'svg', '', '', '', 'ln'", "unknown x_scale 'ln'; choose from auto,"),
                ("'a', -1, 1, 'svg', '', '', '', 'log'", "x is -1, which a log scale cannot"),
                ("'a', 1.7e12, 1, 'svg', '', '', '', 'time'", "x is 1700000000000, which is too"),
                ("value, 1, 1", "series '36' is one more than the 35"),
                ("'a', 1, 1, iif(value < 3, 'svg', 'text')", "format must be the same in every"),
                ("'a', 1, 1, 'svg', value", "title must be the same in every row, but it became 2"),
                ("'a', 1, 1, 'svg', zeroblob(2e6)", "a key of 2000000 bytes is over the limit")]:
            self.assertFails(f"SELECT lru_chart({arguments}) FROM generate_series(1, 40)",
                             f"lru_chart: {message}")

    def test_endless_rows_stop_at_the_memory_budget(self):
        self.assertFails("""SELECT lrubloom_config('memory', 1e6);
                            SELECT lru_chart('a', value, 1) FROM generate_series(1, 1e9)""",
                         "lru_chart: this needs more than the memory budget")


if __name__ == "__main__":
    main()
