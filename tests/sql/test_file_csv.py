"""trace_file on CSV: a clean file's result, or a message that names the cause and the line."""

import csv
import io
import json
import random
import subprocess

from harness.files import MIB, DescriptionTest, FileTest
from harness.shell import SHELL, main

CLEAN = [("a", 10, 1), ("007", 2000, 2.5)]


class Headers(FileTest):
    def test_spreadsheet_exports_read_as_the_clean_file(self):
        exports = {
            "clean": "key,size,time\na,10,1\n007,2000,2.5\n",
            "BOM, CRLF, no last line end": "\ufeffkey,size,time\r\na,10,1\r\n007,2000,2.5",
            "CR": "key,size,time\ra,10,1\r007,2000,2.5\r",
            "semicolons and decimal commas": "time;Key;SIZE\n1;a;10,0\n2,5;007;2000\n",
            "tabs, and an unnamed column": "\tkey\tsize\ttime\n0\ta\t10\t1\n1\t007\t2000\t2.5\n",
            "titles": 'sep=;\nKeys, by "day";;\n"Two\nkey\nlines";;\n"5" disks\n;;\n'
                      "key;size;time\na;10;1\n007;2000;2.5\n",
            "blanks": ' key , " size" ,\ttime\n a ,10 , 1\n "007" , 2e3,2.50\n',
            "empty rows": '\n,,\nkey,size,time\n\na,10,1\n,,\n"",""\n \n007,2000,2.5\n,,,,\n',
            "empty columns": "key,size,time,,\na,10,1\n007,2000,2.5,,,,\n",
            "all quoted": '"key","size","time"\n"a","10","1"\n"007","2000","2.5"\n',
            "a header of two lines": 'key,"a\nnote",size,time\na,,10,1\n007,,2000,2.5\n',
            "two files": "\ufeffkey,size,time\na,10,1\n\ufeffkey,size,time\n007,2000,2.5\n",
        }
        for form, content in exports.items():
            with self.subTest(form):
                self.assertEqual(self.accesses("t.csv", content), CLEAN)

    def test_columns_are_chosen_by_name_or_position(self):
        content = "title\nwhen,key,id,bytes\n1,x,a,10\n2.5,y,007,2000\n"
        for columns in ("ID", "bytes", "when"), (3, "bytes", 1), ("id", "4", "1"), (3, 4, "when"):
            self.assertEqual(self.accesses("t.csv", content, *columns), CLEAN)
        self.assertEqual(self.accesses("t.csv", content, None, 4)[0], ("x", 10, None))

    def test_a_lone_column_keeps_all_its_keys(self):
        self.assertEqual(self.keys("t.csv", 'key\nkey\na;b\n"c,d"\n'), ["key", "a;b", "c,d"])
        self.assertEqual(self.keys("t.tsv", "key\na,b\n"), ["a,b"])

    def test_a_file_without_rows_has_no_accesses(self):
        for content in "", "\n;;\n", "key,size\n", "key":
            self.assertEqual(self.keys("t.csv", content), [])

    def test_a_missing_header_shows_the_likeliest(self):
        self.assertRefused("t.csv", "title\nid,bytes\na,1\n", "no header", "'key'",
                           "line 2 is 'id,bytes'", "position")
        self.assertRefused("t.csv", "a,1\n" * 5000 + "key,1\nb,1\n", "no header", "1,000 rows")
        self.assertEqual(self.keys("t.csv", "title\n" * 1000 + "key\na\n"), ["a"])

    def test_a_chosen_column_must_exist(self):
        content = "\nkey,bytes\na,1\n"
        self.assertRefused("t.csv", content, "line 2", "no column called 'size'", "'key,bytes'",
                           arguments=[None, "size"])
        self.assertRefused("t.csv", content, "no column 3", "time_column",
                           arguments=[None, None, 3])

    def test_a_name_must_be_unique(self):
        self.assertRefused("t.csv", "key,KEY\na,b\n", "line 1", "two columns called 'key'")


class Positions(FileTest):
    def test_no_row_is_taken_for_a_header(self):
        self.assertEqual(self.accesses("t.csv", "key,size\na,1\n", 1),
                         [("key", None, None), ("a", None, None)])
        self.assertEqual(self.keys("t.csv", "010\n8\n\n08\n09", 1), ["010", "8", "08", "09"])

    def test_the_separator_is_the_one_that_cuts_the_rows_alike(self):
        for content, keys in [("\n;;\n1;a\n2;b,c\n", ["a", "b,c"]), ("1\ta\n", ["a"]),
                              ("1,a;b;c\n\n2,d\n", ["a;b;c", "d"]), ("1,5;a\n2;b\n", ["a", "b"]),
                              ('1,"a;b"\n2,"c;d"\n', ["a;b", "c;d"]), ('"1";"a,b"\n', ["a,b"])]:
            self.assertEqual(self.keys("t.csv", content, 2), keys)

    def test_a_doubtful_separator_is_not_guessed(self):
        self.assertRefused("t.csv", "a;1,5\nb;2,5\n", "line 1", "more than one", arguments=[1])
        self.assertEqual(self.keys("t.csv", "a;1,5;3\nb;2,5;4\n", 1, 3), ["a", "b"])
        self.assertEqual(self.keys("t.tsv", "a,b\t1\nc,d\t2\n", 1), ["a,b", "c,d"])


class Rows(FileTest):
    def test_a_value_that_is_no_size_or_time_is_null(self):
        sizes = ["", "-1", "1.5", "n/a", "1 200", "2.000", "2,000", "1.234", str(2**63), "0x10"]
        times = ["", "-1", "12:30", "2024-01-05", "inf", "NaN", "1e999", "1,2,3", "1.000,5", "x"]
        rows = "".join(f"k;{size};{time}\n" for size, time in zip(sizes, times))
        self.assertEqual(self.accesses("t.csv", "key;size;time\n" + rows), [("k", None, None)] * 10)
        self.assertEqual(self.accesses("t.csv", 'key,time\nk,"1,5"\n'), [("k", None, None)])
        self.assertEqual(self.accesses("t.csv", "key,size\nk,2.000\n"), [("k", 2, None)])

    def test_a_time_is_an_integer_only_where_that_is_exact(self):
        content = f"key,size,time\na,{2**63 - 1},{2**53 - 1}\nb,0,{2**53 + 1}\n"
        self.assertEqual(self.db.rows(self.query("size, typeof(time)", "t.csv", content, [])),
                         [(2**63 - 1, "integer"), (0, "real")])

    def test_a_quote_inside_a_bare_cell_is_kept(self):
        self.assertEqual(self.keys("t.csv", 'key,size\n5" disk,1\n'), ['5" disk'])
        self.assertEqual(self.keys("t.csv", 'key,note\na"b,1\na"b,"1,2"\n'), ['a"b'] * 2)

    def test_faulty_rows_name_their_line(self):
        for row, phrase in [("a,b,1\n", "has 3 cells where line 1 has 2"), (",1\n", "has no key"),
                            ("Total: 2\n", "has 1 cell "), ("a", "truncated"),
                            ('"a"b,1\n', "stray quote"), ('"a,1\nb,2\n"c",3\n', "stray quote"),
                            ('"a,1\nb,2', "truncated"), ("a\0,1", "binary")]:
            self.assertRefused("t.csv", 'key,size\n"two\r\nlines",1\n' + row, "line 4 of", phrase)
        self.assertRefused("t.csv", "1,a,5\n2,b,c,5\n", "line 2", "4 cells", arguments=[2, 3])
        self.assertRefused("t.csv", '"a"b\n', "line 1", "stray quote", arguments=[1])
        self.assertRefused("t.csv", "key\na\n".encode("utf-16"), "UTF-16")

    def test_a_row_may_take_a_mebibyte(self):
        content = 'key\n"' + "k\n" * (MIB // 2 - 1) + '"\n'
        self.assertEqual(self.db.column(self.query("length(key)", "t.csv", content, [])), [MIB - 2])
        self.assertRefused("t.csv", 'key\n"' + "k\n" * MIB, "line 2", "1 MiB", "quote")

    def test_fields_nest_as_json(self):
        self.assertEqual(self.db.value(self.query("json_array(fields)", "t.csv", "a,1,", [1])),
                         '[["a","1",""]]')

    def test_what_python_writes_reads_back(self):
        generator = random.Random(3)
        pieces = ["a", "é", "12", ",", ";", "\t", '"', "\\", "\r\n", "\n", "\x01", " "]
        for separator in ",;\t":
            for quoting in csv.QUOTE_MINIMAL, csv.QUOTE_ALL:
                rows = [["".join(generator.choices(pieces, k=generator.randrange(6)))
                         for _ in range(20)] for _ in range(1000)]
                if quoting == csv.QUOTE_MINIMAL:
                    rows = [[cell.strip() for cell in row] for row in rows]
                rows = [row for row in rows if row[1]]
                text = io.StringIO()
                csv.writer(text, delimiter=separator, quoting=quoting).writerows(
                    [["id", "key", *range(18)], *rows])
                found = self.db.rows(self.query("key, fields", "t.csv", text.getvalue(), []))
                self.assertEqual([(key, json.loads(fields)) for key, fields in found],
                                 [(row[1], row) for row in rows])


class Comments(DescriptionTest):
    def test_a_header_may_have_comments_above_it_or_a_hash_in_front(self):
        rows = "1,a,10\n2.5,007,2000\n"
        for top in ["# columns: time,key,size\ntime,key,size\n", "#time,key,size\n",
                    "# time, key, size\n", "# Columns: time,key,size\n# by night\n\n",
                    "#time,key,size\n\n# note\ntime,key,size\n", "# key\n#time,key,size\n",
                    '# an "open, "quote\ntime,key,size\n# units: s,-,bytes\n']:
            with self.subTest(top):
                self.assertEqual(self.accesses("t.csv", top + rows), CLEAN)
                self.assertEqual(self.accesses("t.csv", (top + rows).replace(",", ";")), CLEAN)
        self.assertEqual(self.accesses("t.csv", ("#time,key,size\n" + rows) * 2), CLEAN * 2)
        self.assertEqual(self.keys("t.csv", "#id,size\n#id,size\na,1\n", "id"), ["a"])
        self.assertEqual(self.keys("t.csv", "#id,size\na,1\n", "#id"), ["a"])

    def test_comments_are_no_requests_where_columns_go_by_position(self):
        for comment in ["# time, obj, size", "#time,obj,size", "#made today", "#", '# "a,"b',
                        "# one, two, three, four"]:
            with self.subTest(comment):
                content = f"{comment}\n1,a,10\n{comment}\n2.5,007,2000\n"
                self.assertEqual(self.accesses("t.csv", content, 2, 3, 1), CLEAN)
                self.assertEqual(self.keys("t.csv", f"{comment}\n1;a\n2;b\n", 2), ["a", "b"])
        self.assertEqual(self.keys("t.csv", "#time,obj\n1,a\n", 2), ["a"])
        self.assertEqual(self.keys("t.csv", "# obj, size\na,1\n", 1), ["a"])
        self.assertEqual(self.keys("t.csv", "#obj,size\na,1\n", 1, 2), ["a"])

    def test_a_key_that_begins_with_a_hash_stays_a_key(self):
        self.assertEqual(self.keys("t.csv", "#a,1\nb,2\n#c,3\n", 1, 2), ["#a", "b", "#c"])
        self.assertEqual(self.keys("t.csv", "#a\n#b\n", 1), ["#a", "#b"])
        self.assertEqual(self.keys("t.csv", "#chat,a\n#news,b\nall,c\n", 2), ["a", "b", "c"])
        self.assertEqual(self.keys("t.csv", 'key,size\n#a,n/a\n# 1,5\n"# b",x\n# c, said he\n'),
                         ["#a", "# 1", "# b"])
        self.assertRefused("t.csv", "key,size\n#a,b,1\n", "has 3 cells")

    def test_titles_headers_and_comments_count_as_skipped(self):
        self.write("t.csv", "title\n# note\n\nkey,size\na,1\n# note\nkey,size\nb,1\n")
        self.assertEqual(self.stats("format, accesses, skipped", file="t.csv"), ("csv", 2, 5))


class Separators(DescriptionTest):
    def test_any_character_may_be_given(self):
        self.write("t", 'key|size|time\na,b;c|10|1\n"x|y" | 2|3\n')
        self.assertEqual(self.read("key, size", file="t", separator="|"),
                         [("a,b;c", 10), ("x|y", 2)])

    def test_a_blank_is_any_run_of_blanks(self):
        rows = '  1 \t a  10 \n2.5 "007" 2000\n'
        for top, columns in [("", {"time": 1, "key": 2, "size": 3}), ("time key size\n", {}),
                             ("# time key size\n", {}), ("#Fields: time key size\n", {}),
                             ("# time id size\n", {"time": 1, "key": 2, "size": 3})]:
            self.write("t", top + rows)
            self.assertEqual(self.read("key, size, time", file="t", separator=" ", **columns),
                             CLEAN)
        self.write("t", "time id size\n1 a 100\n")
        self.assertNotLoaded("no column 2", '{"separator": " "}', file="t", key=2)
        self.assertNotLoaded("no header", '{"separator": " "}', file="t", key="id")
        self.write("t", '"a"b 1\n')
        self.assertNotLoaded("stray quote", file="t", separator=" ", key=1)

    def test_standard_input_is_known_by_its_header_or_its_chosen_column(self):
        for source in ["trace_file('/dev/stdin', 'key')", "trace_rows('file:/dev/stdin')",
                       f"trace_rows({self.source(file='/dev/stdin', key='key')})"]:
            printed = subprocess.check_output([*SHELL, ":memory:",
                                               f"SELECT key, size FROM {source}"],
                                              input="size,key\n5,a\n", text=True)
            self.assertEqual(printed, "a|5\n")


if __name__ == "__main__":
    main()
