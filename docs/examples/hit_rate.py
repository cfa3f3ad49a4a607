"""Prints LRU's hit rate on a log or a trace file.

    python3 hit_rate.py access.log 1000
"""

import sqlite3
import sys

import lrubloom

path, capacity = sys.argv[1:]

db = sqlite3.connect(":memory:")
lrubloom.load(db)

[(rate,)] = db.execute("SELECT hit_rate FROM lru_replay('file:' || ?, ?)", (path, capacity))
print(f"{rate:.4f}")
