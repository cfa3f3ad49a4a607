"""The model of Varnish, on cases small enough to work out by hand, and its arguments."""

from harness.advice import AdviceTest
from harness.shell import main


class Model(AdviceTest):
    def hits(self, rows, capacity="1MB", **members):
        """A 1 for each hit among rows of key, time and perhaps size and op."""
        self.db.table("t", [(*row, *(1000, "get")[len(row) - 2:]) for row in rows],
                      "key, time, size, op")
        cache = '{"server": "varnish"' + "".join(f', "{n}": {v}' for n, v in members.items()) + "}"
        return "".join(map(str, self.db.column(
            "SELECT hit FROM lru_events('t', {}, {}) WHERE hit IS NOT NULL", capacity, cache)))

    def test_a_hit_in_grace_fetches_afresh(self):
        times = 0, 119, 125, 244, 376
        self.assertEqual(self.hits([("a", time) for time in times]), "01110")
        self.assertEqual(self.hits([("a", time) for time in times], grace=0), "01010")

    def test_a_fetch_evicts_the_oldest_at_once(self):
        rows = [(key, 5 * n, 400_000) for n, key in enumerate("abacab")]
        self.assertEqual(self.hits(rows), "001010")

    def test_a_hit_within_two_seconds_does_not_move_its_object(self):
        rows = [(key, n / 10, 400_000) for n, key in enumerate("abacab")]
        self.assertEqual(self.hits(rows), "001000")

    def test_a_fetch_fails_past_the_nuke_limit(self):
        rows = [*((n, n, 90_000) for n in range(10)), ("big", 20, 900_000), ("big", 21, 900_000)]
        self.assertEqual([self.hits(rows, nuke_limit=limit)[-1] for limit in (3, 50)], ["0", "1"])

    def test_a_pass_stores_nothing_and_a_delete_purges(self):
        ops = "pass", "get", "get", "delete", "get"
        self.assertEqual(self.hits([("a", n, 9, op) for n, op in enumerate(ops)]), "0010")


class Arguments(AdviceTest):
    def ask(self, current, *options):
        self.write("log.csv", range(400), [f"/{n % 9}" for n in range(400)], [5000] * 400,
                   header="time,key,size")
        return self.command("log.csv", "--current", current, "--capacity=64MiB", *options)

    def test_the_users_own_storage_and_parameters_are_kept(self):
        unit = "[Service]\nExecStart=/usr/sbin/varnishd -a :80 \\\n -s main=malloc,1G -t 5m\n"
        (self.folder / "varnish.service").write_text(unit)
        advice = self.advice(self.ask("varnish.service"))
        self.assertEqual((advice["now"]["capacity"], advice["now"]["cache"]),
                         (1 << 30, {"server": "varnish", "ttl": 300}))
        self.assertIn("-s main=malloc,64m", advice["recommendation"]["settings"])

    def test_what_cannot_be_read_is_an_error_with_its_line(self):
        for text, reason in [("varnishd\n-s malloc,lots", "the size in -s"),
                             ("varnishd\n-p default_ttl=soon", "must be in seconds"),
                             ("\nvcl 4.1;\nsub vcl_recv {}", "VCL has no size")]:
            (self.folder / "args").write_text(text)
            run = self.ask("args")
            self.assertEqual(run.returncode, 1)
            self.assertRegex(run.stderr, f"line 2 of .*{reason}")


if __name__ == "__main__":
    main()
