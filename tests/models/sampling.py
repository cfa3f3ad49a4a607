"""Sampling in plain Python, from the rules in docs/reference/sampling.md."""

import functools
import math
from collections import Counter

from models import hll
from models.bloom import xxhash
from models.packed import bits, varint
from models.policies import Cache


def mix(x):
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9 % 2**64
    x = (x ^ x >> 27) * 0x94d049bb133111eb % 2**64
    return x ^ x >> 31


@functools.cache
def hash_of(key, seed=0):
    return mix(xxhash("XXH3_64bits", key.encode()) ^ mix(seed + 1))


def keeps(key, rate, seed=0):
    return hash_of(key, seed) <= rate * 2**64


@functools.cache
def scale_of(keys, rate):
    """`keys` is a frozenset of all the source's."""
    kept = sum(keeps(key, rate) for key in keys)
    counted = hll.best(hll.registers(map(hash_of, keys), 18))
    weights = 2**18 / 1.04**2, kept / (1 - rate)
    return kept / round((counted * weights[0] + kept / rate * weights[1]) / sum(weights))


def estimated_misses(rows, rate, capacity, **cache):
    """For rows without deletes, and no warm-up."""
    kept = [row for row in rows if keeps(row.key, rate)]
    scale = scale_of(frozenset(row.key for row in rows), rate)
    events = Cache(kept, math.floor(capacity * scale + 0.5), **cache).run()
    gets = Counter(row.key for row in kept if row.op == "get")
    squares = sum(n * n for n in gets.values())
    lacking = sum(row.op == "get" for row in rows) - sum(gets.values()) / scale
    variance = (1 - scale) * squares / scale**2
    tilt = min(1, 4 * variance / lacking**2) * lacking * scale / squares
    return sum(row.op == "pass" for row in rows) + sum(
        max(1, (1 + tilt * gets[row.key]) / scale)
        for row, event in zip(kept, events) if row.op == "get" and not event.hit)


def stored_sample(rate, milestones, shortest_ttl=0, error=0, size_classes=None, scale=0.5):
    """The end of a packed sample. `milestones` are what each adds; `size_classes` are by bits."""
    classes = sorted((size_classes or {}).items())
    return b"".join(map(varint, [
        *(bits(real) % 2**64 for real in (rate, scale, shortest_ttl)), error,
        sum(1 << n for n, _ in classes),
        *(value for _, values in classes for value in values),
        len(milestones), *(value for added in milestones for value in added)]))
