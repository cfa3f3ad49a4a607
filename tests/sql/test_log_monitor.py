"""The output of redis-cli monitor."""

from harness.files import MIB
from harness.logs import START, LogTest
from harness.shell import main


def line(command, at=0, client="192.0.2.1:5000", database=0):
    return f"{START + at:.6f} [{database} {client}] " + " ".join(f'"{word}"'
                                                                 for word in command.split())


class MonitorTest(LogTest):
    def effects(self, *commands, columns="op, key, size, ttl"):
        return self.rows([each if '"' in each else line(each) for each in commands], columns)


class Commands(MonitorTest):
    def test_reads(self):
        commands = ["GET a", "getex b EX 5", "MGet c d", "HGET e f", "HGETALL f", "HMGET g x y",
                    "LRANGE h 0 -1", "SMEMBERS i", "SISMEMBER j x", "ZRANGE k 0 1", "SINTER l m"]
        self.assertEqual(self.effects(*commands),
                         [("get", key, None, None) for key in "abcdefghijklm"])

    def test_what_is_no_request(self):
        commands = ["EXISTS a", "TTL a", "PING", "SELECT 1", "MULTI", "EVALSHA 0a 1 a",
                    "SET a b EX 0",
                    "SETEX a soon b", "EXPIRE a soon", "GEORADIUSBYMEMBER_RO a"]
        others = ["Warning: Using a password with '-a' or '-u' option on the command line", "OK"]
        self.assertEqual(self.counts([*others, *map(line, commands), line("GET a")[:-1],
                                      line("SET a"),
                                      "Error: Server closed the connection"]),
                         ("monitor", 0, 13, 2))

    def test_writes(self):
        self.assertEqual(self.effects(
            "SET a xx", "set b xx nx ex 5", "SET c ex GET PX 250", f"SET d x EXAT {START + 9}",
            f"SET e x PXAT {START}500", "SETEX f 7 xxx", "PSETEX g 500 x", "SETNX h x",
            "MSET i x j xx"),
            [("set", *row) for row in [
                ("a", 2, None), ("b", 2, 5), ("c", 2, 0.25), ("d", 1, 9), ("e", 1, 0.5),
                ("f", 3, 7),
                ("g", 1, 0.5), ("h", 1, None), ("i", 1, None), ("j", 2, None)]])

    def test_deletes(self):
        self.assertEqual(self.effects("DEL a b", "UNLINK c", "GETDEL d", "EXPIRE e 0",
                                      "SET f x EXAT 1",
                                      columns="op || ' ' || key"),
                         ["delete a", "delete b", "delete c", "get d", "delete d", "delete e",
                          "delete f"])

    def test_a_key_is_its_own_bytes(self):
        self.assertEqual(self.effects(
            r'1.5 [0 lua] "GET" "a \"\\\t\xc3\xa9"', r'+1.5 [12 [::1]:1] "GET" "\x00\xde"',
            r'1.5 [0 unix:/a b] "GET" ""',
            columns="key, fields ->> 'client', fields ->> 'command'"),
            [('a "\\\té', "lua", "get"), (b"12:\0\xde", "[::1]:1", "get"),
             ("", "unix:/a b", "get")])

    def test_a_value_may_take_megabytes_but_not_a_key(self):
        self.assertEqual(self.effects("SET a " + r"x\xde" * 2 * MIB, "GET a", columns="size"),
                         [4 * MIB, None])
        self.assertNotRead([line("GET " + "x" * (MIB + 1))], "line 1", "key longer than the limit")


class Fills(MonitorTest):
    def test_a_write_that_answers_the_clients_last_read(self):
        for commands, ops in [
                (["GET a", "SET a x", "SET a x"], "get fill set"),
                (["GET a", "PING", "SET b x", "SETEX a 5 x"], "get set fill"),
                (["GET a", "GET b", "SET a x"], "get get fill"),
                (["GET a", line("GET b", 2), line("SET a x", 2)], "get get set"),
                (["MGET a b a", "MSET b x c x a x a x"], "get get get fill set fill set"),
                (["GET a", line("SET a x", client="lua"), "SET a x"], "get set fill"),
                (["GET a", line("SET a x", database=1)], "get set"),
                (["GET a", "DEL a", "SET a x"], "get delete set"),
                (["HGETALL a", "HSET a f x"], "get fill")]:
            self.assertEqual(self.effects(*commands, columns="op"), ops.split(), commands)

    def test_a_fill_tells_the_size_and_ttl_and_is_not_replayed(self):
        self.save([line("GET a"), line("SETEX a 5 xyz"), line("GET a", 1), line("GET a", 6)])
        self.assertEqual(self.loaded("op, size, ttl", file="log"), [("get", 3, 5)] * 3)
        self.assertEqual(self.db.column("SELECT cause FROM lru_events('file:log', 9)"),
                         ["first", None, "expired"])

    def test_many_clients_at_once(self):
        lines = [line(f"{verb} k{n} x"[:None if verb == "SET" else -2], client=f"h:{n}")
                 for verb in ("GET", "SET") for n in range(3000)]
        self.assertEqual(self.rows(lines, "op"), ["get"] * 3000 + ["fill"] * 3000)


class Expiry(MonitorTest):
    def test_an_expire_gives_its_ttl_to_the_write_before_it(self):
        for commands, ttls in [
                (["SET a x", "GET b", "SET b x", "EXPIRE a 9"], [9, None, None]),
                (["SET a x", "SET a x", "PEXPIRE a 500"], [None, 0.5]),
                (["HSET a f x", f"EXPIREAT a {START + 7}"], [7]),
                (["SET a x", "DEL a", "EXPIRE a 9"], [None, None]),
                (["SET a x", line("EXPIRE a 9", 61)], [None]),
                (["SET a x EX 5", "EXPIRE a 9 NX", "EXPIRE a 3 GT"], [5]),
                (["SET a x EX 5", "EXPIRE a 9 XX", "EXPIRE a 7 LT"], [7])]:
            self.assertEqual(self.effects(*commands, columns="ttl"), ttls, commands)

    def test_a_change_keeps_the_expiry_that_the_key_has(self):
        self.assertEqual(self.effects(
            "SETEX a 9 x", line("APPEND a xy", 1), line("SET a x KEEPTTL", 2),
            line("APPEND a xy", 9),
            "SETEX b 9 1", "SET b 1", "INCR b", columns="size, ttl"),
            [(1, 9), (3, 8), (1, 7), (2, None), (1, 9), (1, None), (1, None)])

    def test_a_collection_is_as_large_as_its_largest_burst(self):
        self.assertEqual(self.effects("HSET a f xx", "HSET a g xxx", line("HSET a f x", 5),
                                      "INCR n",
                                      columns="size"), [3, 7, 7, 8])

    def test_more_keys_than_are_remembered(self):
        lines = [line(command) for n in range(70_000)
                 for command in (f"SET k{n} x", f"EXPIRE k{n - 100} {n + 1}")]
        self.assertEqual(self.rows(lines, "sum(ttl = n + 100), count(*)"), [(69_900, 70_000)])


if __name__ == "__main__":
    main()
