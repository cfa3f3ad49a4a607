"""bloom_set at fpr=0.001, beside a WITHOUT ROWID table with a primary key, each in its own file.

Keys that come in order are a B-tree's best case, since its path stays in the processor's cache.
"""

import statistics

from bench import Bench

TABLES = {"set": "CREATE VIRTUAL TABLE set_db.t USING bloom_set(fpr=0.001)",
          "plain": "CREATE TABLE plain_db.t(key TEXT PRIMARY KEY) WITHOUT ROWID"}
ORDERS = {"scattered": "'user:' || (value * 2654435761 % 4294967296)",
          "in order": "'user:' || value"}
ATTACH = "".join(f"ATTACH '{name}.db' AS {name}_db; PRAGMA {name}_db.synchronous = OFF;"
                 for name in TABLES)


def remove_files(bench: Bench) -> None:
    for name in TABLES:
        (bench.folder / f"{name}.db").unlink(missing_ok=True)


def compare(bench: Bench, work: str, statement: str, repeats: int) -> None:
    """Times a statement on each {table}."""
    ours, plain = bench.seconds(*(statement.format(table=f"{name}_db.t") for name in TABLES),
                                setup=ATTACH, repeats=repeats)
    bench.report(work, plain / ours, "times", at_least=1,
                 note=f"{ours:.3f} s against {plain:.3f} s")


def report_size(bench: Bench, work: str, keys: int) -> None:
    ours, plain = ((bench.folder / f"{name}.db").stat().st_size / keys for name in TABLES)
    bench.report(work, ours, "bytes", 4, note=f"the table takes {plain:.1f}")


def report_pages(bench: Bench, work: str) -> None:
    """In WAL mode, a checkpoint says how many pages the last commit wrote."""
    commits = "".join(f"INSERT INTO t VALUES ('new:{i}'); PRAGMA set_db.wal_checkpoint;\n"
                      for i in range(640))
    output = bench.sql(f"{ATTACH} PRAGMA set_db.journal_mode = WAL; {commits}")
    pages = [int(line.split("|")[1]) for line in output.splitlines()[1:]]
    bench.report(work, statistics.mean(pages), "pages", 5, note=f"at most {max(pages)}")


def measure(bench: Bench, keys: int, order: str) -> None:
    label = f"{keys // 10**6}M keys, {order}"
    key = ORDERS[order]
    remove_files(bench)
    bench.sql(ATTACH + ";".join(TABLES.values()))
    compare(bench, f"Inserts, {label}",
            f"INSERT INTO {{table}} SELECT {key} FROM generate_series(1, {keys})", 1)
    report_size(bench, f"File size a key, {label}", keys)
    for work, first in ("Hits", 1), ("Misses", keys + 1):
        compare(bench, f"{work}, {label}",
                f"""SELECT count(*) FROM generate_series({first}, {first + keys - 1})
                    JOIN {{table}} ON key = {key}""", 3 if keys <= 10**6 else 1)
    report_pages(bench, f"One insert and its commit, {label}")
    remove_files(bench)


def run(bench: Bench) -> None:
    for keys in 10**6, 10**7:
        for order in ORDERS:
            measure(bench, keys, order)
