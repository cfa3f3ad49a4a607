"""The live cache: a get, and a put after each miss, must not cost more in a larger cache."""

from bench import Bench

ACCESSES = 120_000
CAPACITIES = 400, 40_000
REPEATS = 9
REPLAY = ("INSERT INTO c SELECT key, rowid FROM trace "
          f"WHERE rowid <= {ACCESSES} AND lru_get('c', key) IS NULL")


def run(bench: Bench) -> None:
    for policy in "lru", "fifo":
        statements = []
        for capacity in CAPACITIES:
            statements += [f"CREATE VIRTUAL TABLE temp.c USING lru_cache({capacity}, {policy})",
                           REPLAY, "DROP TABLE c"]
        small, large = bench.seconds(*statements, repeats=REPEATS)[1::3]
        bench.report(f"live {policy} cache, capacity 40,000 against 400", large / small, "times",
                     at_most=1.5, note=f"{large:.3f} s / {small:.3f} s")
