"""trace_file on text with one key a line."""

from harness import SqlTest, main


class Lines(SqlTest):
    def test_line_ends_and_blanks_are_dropped(self):
        (self.folder / "t").write_bytes(b"\xef\xbb\xbf a \r\n\nb\rc")
        self.assertEqual(self.db.column("SELECT key FROM trace_file('t')"), ["a", "b", "c"])


if __name__ == "__main__":
    main()
