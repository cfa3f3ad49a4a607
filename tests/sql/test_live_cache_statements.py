"""Generated statements on a live cache, against a plain model."""

import random

from harness.shell import SANITIZED, SqlTest, literal, main
from models.live import POLICIES, Cache, key_bytes

VALUES = [0, 0.0, "", b"", None, 1, -1, 2**63 - 1, 0.1, 1e308, "0", "é☃", "it's", b"\xff\0a",
          "x" * 40, "y" * 300]
ALIKE = ["", "007", "7", 7, 7.0, b"7", 42, "42", 42.0, "42.0", -3, -3.0, "-3.0", 0.5, "0.5", 1e-05,
         "1.0e-05", 0.3, 0.1 + 0.2, "a", "A", b"a", "a ", "é", "e\u0301", "'", b"\xff"]
KEYS = ALIKE + [f"k{n}" for n in range(30)]
STEPS = 400 if SANITIZED else 1000


def typed(rows):
    """Python holds 0 equal to 0.0."""
    return [[(type(value), value) for value in row] for row in rows]


def spelled(key):
    """A key as a person would type it."""
    return repr(key) if isinstance(key, float) else literal(key)


def random_equality(chance, keys):
    """A condition that holds for just these keys."""
    listed = [spelled(key) for key in keys]
    forms = [f"key IN ({', '.join(listed)})",
             f"key IN (VALUES ({'), ('.join(listed)}))",
             f"key IN (SELECT {' UNION ALL SELECT '.join(listed)})",
             " OR ".join(f"key = {key}" for key in listed),
             " OR ".join(f"{key} IS key" for key in listed)]
    return chance.choice(forms)


def random_condition(chance):
    """A WHERE clause, and the same as a function of a row's key bytes and value."""
    keys = chance.choices(ALIKE + [None], k=chance.choice([1, 1, 2, 3, 9]))
    names = {key_bytes(key) for key in keys if key is not None}
    equality, other = random_equality(chance, keys), chance.choice(ALIKE)
    text, name = spelled(other), key_bytes(other)
    listed = ", ".join(map(spelled, [*keys, None]))
    # SQLite itself also holds <> against the text of a real number.
    excluded = chance.choice([key for key in ALIKE if not isinstance(key, float) or key == 7])
    but, but_name = spelled(excluded), key_bytes(excluded)
    return chance.choice([
        (equality, lambda k, v: k in names),
        (equality, lambda k, v: k in names),
        (f"key IN ({listed}) AND key <> {but}", lambda k, v: k in names and k != but_name),
        (f"({equality}) AND value NOT NULL", lambda k, v: k in names and v is not None),
        (f"key = {text} OR value = 1", lambda k, v: k == name or v == 1),
        (f"key IS NOT {but} AND value IS NULL", lambda k, v: k != but_name and v is None)])


class Steps:
    """Each step applies an operation to the model, and gives its SQL and the rows that are due."""

    def __init__(self, chance, model):
        self.chance, self.model = chance, model

    def random(self):
        self.key, self.value = self.chance.choice(KEYS), self.chance.choice(VALUES)
        self.k, self.v = spelled(self.key), literal(self.value)
        weights = {self.get: 35, self.put: 25, self.call_put: 10, self.add: 5, self.select: 15,
                   self.delete: 2, self.call_delete: 1, self.delete_first: 1, self.update: 4,
                   self.rekey: 4, self.join: 2, self.list: 3}
        return self.chance.choices(list(weights), weights.values())[0]()

    def matching(self):
        condition, holds = random_condition(self.chance)
        return condition, [row for row in self.model.rows() if holds(key_bytes(row[0]), row[1])]

    def get(self):
        return f"SELECT lru_get('c', {self.k})", [(self.model.get(self.key),)]

    def put(self):
        self.model.put(self.key, self.value)
        verb = self.chance.choice(["INSERT", "REPLACE"])
        return f"{verb} INTO c(key, value) VALUES ({self.k}, {self.v}); SELECT changes()", [(1,)]

    def call_put(self):
        self.model.put(self.key, self.value)
        return f"SELECT lru_put('c', {self.k}, {self.v})", [(self.value,)]

    def add(self):
        is_new = self.key not in self.model
        if is_new:
            self.model.put(self.key, self.value)
        return (f"INSERT OR IGNORE INTO c VALUES (NULL, 0), ({self.k}, {self.v}); SELECT changes()",
                [(int(is_new),)])

    def select(self):
        condition, rows = self.matching()
        return (f"SELECT * FROM c WHERE {condition} ORDER BY hex(key)",
                sorted(rows, key=lambda row: key_bytes(row[0])))

    def join(self):
        keys = self.chance.choices(ALIKE, k=6)
        rows = "), (".join(map(spelled, keys))
        return (f"SELECT count(c.key) FROM (VALUES ({rows})) LEFT JOIN c ON key = column1",
                [(sum(key in self.model for key in keys),)])

    def delete(self):
        condition, rows = self.matching()
        count = sum(self.model.delete(key) for key, _ in rows)
        return f"DELETE FROM c WHERE {condition}; SELECT changes()", [(count,)]

    def call_delete(self):
        return f"SELECT lru_delete('c', {self.k})", [(self.model.delete(self.key),)]

    def delete_first(self):
        count = sum(self.model.delete(key) for key, _ in self.model.rows()[:1])
        return "DELETE FROM c WHERE key = (SELECT key FROM c LIMIT 1); SELECT changes()", [(count,)]

    def update(self):
        """The order in which several rows are put is SQLite's to choose, so there is one."""
        condition, rows = self.matching()
        if len(rows) > 1:
            return self.list()
        for key, _ in rows:
            self.model.put(key, self.value)
        return f"UPDATE c SET value = {self.v} WHERE {condition}; SELECT changes()", [(len(rows),)]

    def rekey(self):
        new, rule = self.chance.choice(KEYS), self.chance.choice(["IGNORE", "REPLACE"])
        is_same = key_bytes(new) == key_bytes(self.key)
        changes = self.key in self.model and (is_same or rule == "REPLACE" or new not in self.model)
        if changes and not is_same:
            self.model.delete(self.key)
            self.model.delete(new)
        if changes:
            self.model.put(new, self.value)
        return (f"UPDATE OR {rule} c SET key = {spelled(new)}, value = {self.v} "
                f"WHERE key = {self.k}; SELECT changes()", [(int(changes),)])

    def list(self):
        return ("SELECT key, value FROM c; SELECT * FROM lru_cache_stats('c')",
                [*self.model.rows(), self.model.stats()])


class Statements(SqlTest):
    def check(self, policy, capacity):
        steps = Steps(random.Random(f"{policy} {capacity}"), Cache(capacity, policy))
        script = [steps.random() for _ in range(STEPS)]
        self.db.text(f"""DROP TABLE IF EXISTS c;
                         CREATE VIRTUAL TABLE c USING lru_cache({capacity!r}, {policy})""")
        rows = iter(self.db.rows("".join(f"{sql}; SELECT 'end';\n" for sql, _ in script)))
        for sql, due in script:
            self.assertEqual(typed(iter(rows.__next__, ("end",))), typed(due), sql)

    def test_in_entries(self):
        for policy in POLICIES:
            for capacity in 0, 1, 2, 7, 30, 1000:
                with self.subTest(policy=policy, capacity=capacity):
                    self.check(policy, capacity)

    def test_in_bytes(self):
        for policy in POLICIES:
            for capacity in "0B", "9B", "100B", "320B", "700B":
                with self.subTest(policy=policy, capacity=capacity):
                    self.check(policy, capacity)


if __name__ == "__main__":
    main()
