"""Prints LRU's hit rate on a trace file. Needs a Python that can load extensions, as Debian's can.

    /usr/bin/python3 hit_rate.py trace.txt 1000
"""

import sqlite3
import sys

path, capacity = sys.argv[1:]

db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension("lrubloom")  # or a path, such as "build/lrubloom"
db.enable_load_extension(False)

[(rate,)] = db.execute("SELECT hit_rate FROM lru_replay('file:' || ?, ?)", (path, capacity))
print(f"{rate:.4f}")
