"""The live cache: an operation must not cost more in a larger cache."""

from bench import Bench

ACCESSES = 120_000
CAPACITIES = 400, 40_000
POLICIES = "lru", "fifo", "clock", "sieve", "s3fifo"
REPEATS = 15
REQUESTS = f"FROM trace WHERE rowid <= {ACCESSES}"
PUT_EACH_MISS = [f"INSERT INTO c SELECT key, rowid {REQUESTS} AND lru_get('c', key) IS NULL"]
PUT_ALL_THEN_GET = [f"INSERT INTO c SELECT key, rowid {REQUESTS}",
                    f"SELECT count(lru_get('c', key)) {REQUESTS}"]


def compare_capacities(bench: Bench, work: str, policy: str, statements: list[str],
                       at_most: float) -> None:
    turn = []
    for capacity in CAPACITIES:
        turn += [f"CREATE VIRTUAL TABLE temp.c USING lru_cache({capacity}, {policy})",
                 "; ".join(statements), "DROP TABLE c"]
    small, large = bench.seconds(*turn, repeats=REPEATS)[1::3]
    bench.report(f"live {policy}, {work}, 40,000 against 400", large / small, "times",
                 at_most=at_most, note=f"{large:.3f} s / {small:.3f} s")


def delete_first_rows(bench: Bench) -> None:
    """A trigger runs the statement once for each entry."""
    setup = """CREATE VIRTUAL TABLE temp.c USING lru_cache(200000);
        CREATE TEMP VIEW pops AS SELECT 0;
        CREATE TEMP TRIGGER pop INSTEAD OF INSERT ON pops BEGIN
            DELETE FROM c WHERE key = (SELECT key FROM c LIMIT 1);
        END;"""
    turn = []
    for entries in 20_000, 200_000:
        turn += [f"INSERT INTO c SELECT value, 0 FROM generate_series(1, {entries})",
                 f"INSERT INTO pops SELECT 0 FROM generate_series(1, {entries})"]
    small, large = bench.seconds(*turn, setup=setup)[1::2]
    bench.report("live, delete each first row, 200,000 against 20,000", large / small, "times",
                 at_most=15, note=f"{large:.3f} s / {small:.3f} s")


def run(bench: Bench) -> None:
    for policy in POLICIES:
        compare_capacities(bench, "put each miss", policy, PUT_EACH_MISS, at_most=1.5)
        compare_capacities(bench, "put all, get all", policy, PUT_ALL_THEN_GET, at_most=2)
    delete_first_rows(bench)
