"""trace_file: its arguments, and the lines, oracleGeneral, arc and lirs formats."""

import random
import re

from harness.files import MIB, FileTest, records, zstd
from harness.shell import main


class Arguments(FileTest):
    def test_the_name_chooses_the_format_in_any_letter_case(self):
        for name in "t.CSV", "t.tsv", "t.lis.Csv":
            self.assertEqual(self.keys(name, "key\n1 2 0 0\n"), ["1 2 0 0"])
        for name in "t", "csv", "t.csv.txt", "t.trace", "t.bin":
            self.assertEqual(self.keys(name, "key\n1 2 0 0\n"), ["key", "1 2 0 0"])
        self.assertEqual(self.keys("t.LIS", "1 2 0 0\n"), ["1", "2"])
        for name in "t.oracleGeneral", "t.ORACLEGENERAL.bin":
            self.assertEqual(self.keys(name, records((1, 2, 3))), ["2"])

    def test_the_names_of_public_datasets_choose_oracle_general(self):
        content = records((1, 2, 3))
        for name in "c18.oracleGeneral.sample10", "w1_oraclegeneral.bin.1":
            self.assertEqual(self.keys(name, content), ["2"])
            self.assertEqual(self.keys(name + ".zst", zstd(content)), ["2"])
        self.assertEqual(self.keys("c18.oracleGeneral.txt", "a\n"), ["a"])
        (self.folder / "oracleGeneral").mkdir()
        self.assertRefused("oracleGeneral/t", content, "binary data")

    def test_a_chosen_column_means_delimited_text_whatever_the_name(self):
        self.assertEqual(self.keys("t", "a,b\n", 2), ["b"])
        for content in "key,size\na,1\n", "key\na\n", "Title\n\nsize;Key\n1;a\n":
            self.assertEqual(self.keys("t", content, "key"), ["a"])
        self.assertEqual(self.keys("t", "key,size\na,1\n"), ["key,size", "a,1"])

    def test_format_overrides_the_name(self):
        self.assertEqual(self.keys("t.csv", "a,b\n", None, None, None, "LINES"), ["a,b"])
        self.write("t", "key,size\na,1\n")
        self.assertEqual(self.db.column("SELECT key FROM trace_file('t') WHERE format = 'csv'"),
                         ["a"])
        self.assertRefused("t", "", "unknown format 'xml'", "oracleGeneral",
                           arguments=[None, None, None, "xml"])

    def test_a_path_is_taken_as_it_is(self):
        self.assertEqual(self.keys("it's a \"naïve\" $path?.txt", "a"), ["a"])

    def test_an_unreadable_path_is_named_with_the_cause(self):
        self.assertFails("SELECT * FROM trace_file('no.txt')", "'no.txt'", "No such file")
        self.assertFails("SELECT * FROM trace_file('.')", "'.'", "Is a directory")
        self.assertFails(f"SELECT * FROM trace_file('{'deep/' * 40}no.txt')", "'...", "/no.txt'")
        self.assertFails("SELECT * FROM trace_file(NULL)", "path must be text")
        self.assertFails("SELECT * FROM trace_file()", "path is missing")

    def test_a_column_is_a_name_or_a_position(self):
        for column in 0, -1, 1.5, "", " ", b"key":
            self.assertRefused("t.csv", "key\na\n", "key_column must be", arguments=[column])

    def test_formats_without_columns_offer_no_choice(self):
        self.assertRefused("t", "a,b\n", "read as lines", "key_column",
                           arguments=[2, None, None, "lines"])
        self.assertRefused("t.lis", "1 1 0 0\n", "size_column", arguments=[None, "size"])
        self.assertEqual(self.keys("t.txt", "a,b\nkey\n", "key"), ["a,b", "key"])
        found = self.accesses("t.oracleGeneral", records((1, 2, 3)), "key", "SIZE", "time")
        self.assertEqual(found, [("2", 3, 1)])

    def test_a_stored_view_cannot_read_files(self):
        self.write("t", "a")
        self.assertFails("CREATE VIEW v AS SELECT * FROM trace_file('t'); SELECT * FROM v",
                         "unsafe use")

    def test_a_join_reads_several_files_and_closes_each(self):
        self.write("a", "1\n2")
        self.write("b", "3")
        query = """SELECT value, n, t.key FROM json_each('["a", "b"]'), trace_file(value) t"""
        self.assertEqual(self.db.rows(query), [("a", 1, "1"), ("a", 2, "2"), ("b", 1, "3")])
        self.assertEqual(self.db.value("""SELECT count(*) FROM generate_series(1, 30000)
                                          CROSS JOIN trace_file('b')"""), 30000)


class Lines(FileTest):
    def test_rows_are_numbered_and_have_only_keys(self):
        self.assertEqual(self.db.rows(self.query("*", "t", "a\n\nb\n", [])),
                         [(1, "a", None, None, None), (2, "b", None, None, None)])

    def test_a_bom_line_ends_and_blanks_are_dropped(self):
        self.assertEqual(self.keys("t", "\ufeff a \r\n\n \t\nb c\r\td\r\r\ne"),
                         ["a", "b c", "d", "e"])

    def test_files_joined_end_to_end_may_each_have_a_bom(self):
        self.assertEqual(self.keys("t", "\ufeffa\nb\n" * 9), ["a", "b"] * 9)
        self.assertEqual(self.keys("t.csv", '\ufeffa,1\n\ufeff"b,\n\ufeff",2\n' * 2, 1),
                         ["a", "b,\n\ufeff"] * 2)

    def test_a_file_of_no_keys_has_no_rows(self):
        for content in "", "\n", "\ufeff", " \r\n\r":
            self.assertEqual(self.keys("t", content), [])

    def test_punctuation_and_leading_zeros_are_part_of_the_key(self):
        keys = ['"a"', '"b', "c,d", "e|f", "g\x1fh", "#", "*", "010", "8", "08", "09", "é", "("]
        self.assertEqual(self.keys("t", "\n".join(keys)), keys)

    def test_random_text_across_many_reads(self):
        generator = random.Random(1)
        pieces = ["a", "key:", "é", "0123456789", " ", "\t", "\n", "\n", "\r\n", "\r"]
        text = "".join(generator.choices(pieces, k=200_000))
        expected = [key for line in re.split("[\r\n]", text) if (key := line.strip())]
        self.assertEqual(self.keys("t", text), expected)

    def test_crlf_is_one_line_end_wherever_a_read_stops(self):
        for lead in "", "x", "xx":
            self.assertRefused("t", lead + "a\r\n" * 50_000 + "\0", "line 50001 of 't'")

    def test_utf16_and_binary_data_are_refused(self):
        for encoding in "utf-16", "utf-16-le", "utf-16-be", "utf-32":
            self.assertRefused("t", "a\nb\n".encode(encoding), "line 1", "UTF-16")
        self.assertRefused("t", "\ufeff日本".encode("utf-16-be"), "UTF-16")
        self.assertRefused("t.bin", records((1, 2, 3)), "binary data")

    def test_a_line_may_take_a_mebibyte(self):
        for ending in "", "\n", "\r\n":
            query = self.query("length(key)", "t", "\ufeff" + "k" * MIB + ending, [])
            self.assertEqual(self.db.column(query), [MIB])
            self.assertRefused("t", "a\n" + "k" * (MIB + 1) + ending, "line 2", "1 MiB")


class OracleGeneral(FileTest):
    def test_fields_are_unsigned_and_empty_records_are_no_requests(self):
        content = records((0, 0, 1), (5, 9, 0), (2**32 - 1, 2**64 - 1, 2**32 - 1), (6, 9, 0))
        self.assertEqual(self.accesses("t.oracleGeneral", content),
                         [("0", 1, 0), (str(2**64 - 1), 2**32 - 1, 2**32 - 1)])

    def test_records_straddle_reads(self):
        generator = random.Random(2)
        requests = [(n, generator.getrandbits(n % 64 + 1), n + 1) for n in range(9000)]
        self.assertEqual(self.accesses("t.oracleGeneral", records(*requests)),
                         [(str(key), size, time) for time, key, size in requests])

    def test_a_cut_record_is_an_error(self):
        for size in 1, 23, 25, 47:
            self.assertRefused("t.oracleGeneral", records((1, 2, 3), (4, 5, 6))[:size],
                               "is truncated", f"{size % 24} of 24 bytes")


class Arc(FileTest):
    def test_a_line_stands_for_a_run_of_blocks(self):
        self.assertEqual(self.keys("t.lis", "9 3 0 0\r\n\n5 0 0 1\n 2\t1  -1 2"),
                         ["9", "10", "11", "2"])

    def test_any_other_line_is_an_error(self):
        for line in ("1 2 3", "1 2 3 4 5", "a 1 0 0", "1 -1 0 0", "-1 1 0 0", "1 1.5 0 0",
                     "1 1 0-0", f"{2**64} 1 0 0", f"{10**19 - 1} {10**19 - 1} 0 0"):
            self.assertRefused("t.lis", f"1 1 0 0\n{line}\n", "line 2 of 't.lis'", f"'{line}'")
        self.assertRefused("t.lis", "1 1 0 0\n23 4", "line 2", "truncated")

    def test_a_huge_count_is_refused_at_once(self):
        self.assertRefused("t.lis", f"0 {10**18} 0 0\n", "line 1", "lrubloom_config")


class Lirs(FileTest):
    FORMAT = [None, None, None, "lirs"]

    def test_stars_and_blank_lines_are_no_requests(self):
        self.assertEqual(self.keys("t", "*\n1\r\n\r\n*\r\n20\n1", *self.FORMAT), ["1", "20", "1"])

    def test_any_other_line_is_an_error(self):
        for line in "a", "1 2", "**", "-1":
            self.assertRefused("t", f"1\n{line}\n", "line 2", f"'{line}'", arguments=self.FORMAT)
        self.assertRefused("t", "1\n\0", "binary", arguments=self.FORMAT)


if __name__ == "__main__":
    main()
