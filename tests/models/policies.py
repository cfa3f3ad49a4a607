"""A cache in plain Python: operations, expiry and admission around any of the model policies."""

import math
from collections import Counter, namedtuple
from itertools import islice

from models import orders
from models.lhd import Lhd

Row = namedtuple("Row", "key size time op ttl cost", defaults=(None, None, "get", None, None))

# What one row did. `cause` is None for a hit or a write.
Event = namedtuple("Event", "hit evicted cause expirations bytes_written")

POLICIES = {"lru": orders.Lru, "fifo": orders.Fifo, "clock": orders.Clock, "sieve": orders.Sieve,
            "s3fifo": orders.S3Fifo, "arc": orders.Arc, "2q": orders.TwoQueue, "lfu": orders.Lfu,
            "lirs": orders.Lirs, "tinylfu": orders.TinyLfu, "gdsf": orders.Gdsf, "lhd": Lhd,
            "optimal": orders.Optimal}

# In bytes `optimal` is a bound, and no cache.
BYTE_POLICIES = [name for name in POLICIES if name != "optimal"]


class Cache:
    """The keyword arguments are a description's members, and the `ttl` argument as stale_after."""

    def __init__(self, rows, capacity, in_bytes=False, policy="lru", ttl=None, min_uses=1,
                 doorkeeper=0, max_object=math.inf, writes="store", stale_after=None,
                 expiry="prompt", idle=None):
        self.ids = {key: n for n, key in enumerate(dict.fromkeys(row.key for row in rows))}
        self.rows, self.in_bytes = rows, in_bytes
        self.capacity = capacity if in_bytes else min(capacity, len(self.ids))
        self.ttl, self.min_uses, self.max_object, self.writes = ttl, min_uses, max_object, writes
        self.door_bits, self.stale_after = 8 * doorkeeper, stale_after
        self.idle, self.used_at = idle, {}
        self.is_lazy = expiry == "lazy"
        self.sizes, self.deadlines, self.stale_at, self.causes = {}, {}, {}, {}
        self.uses, self.door = Counter(), set()
        too_small = self.capacity < (3 if policy == "lirs" else 1)
        self.order = (orders.Lru if too_small else POLICIES[policy])(self)

    def room(self, row):
        return row.size if self.in_bytes else 1

    def can_store(self, row):
        return 0 < self.capacity >= self.room(row) and (row.size or 0) <= self.max_object

    def admits(self, key):
        self.uses[key] += 1
        if not self.door_bits:
            return self.uses[key] >= self.min_uses
        bits = {x * self.door_bits >> 64 for x in islice(orders.splitmix(self.ids[key]), 4)}
        is_known = bits <= self.door
        self.door |= bits
        if 2 * len(self.door) >= self.door_bits:
            self.door.clear()
        return is_known and self.uses[key] >= self.min_uses

    def forget(self, key, cause):
        del self.sizes[key]
        self.deadlines.pop(key, None)
        self.used_at.pop(key, None)
        self.causes[key] = cause

    def remove(self, key, cause):
        self.order.remove(key)
        self.forget(key, cause)

    def make_room(self, incoming):
        while sum(self.sizes.values()) + incoming > self.capacity:
            self.evicted.append(self.order.evict(incoming))
            self.forget(self.evicted[-1], "evicted")

    def load(self, row):
        ttl = (row.ttl or self.ttl) if self.is_lazy else self.stale_after
        self.stale_at[row.key] = None if ttl is None else row.time + ttl
        self.written += row.size or 0

    def store(self, row):
        self.sizes[row.key] = self.room(row)
        self.load(row)
        self.deadlines.pop(row.key, None)
        if (ttl := row.ttl or self.ttl) is not None and not self.is_lazy:
            self.deadlines[row.key] = row.time + ttl

    def offer(self, row, is_admitted):
        self.order.miss(row.key)
        if is_admitted and self.can_store(row):
            self.make_room(self.room(row))
            self.store(row)
            self.order.insert(row.key, self.room(row))
        else:
            self.causes[row.key] = "refused"

    def get(self, row):
        is_admitted = self.admits(row.key)
        if row.key not in self.sizes:
            cause = self.causes.get(row.key, "first")
            self.offer(row, is_admitted)
            return cause
        self.order.hit(row.key)
        if self.stale_at[row.key] is None or row.time < self.stale_at[row.key]:
            return None
        self.load(row)
        self.expirations += 1
        return "expired"

    def write(self, row):
        if row.op == "delete" or self.writes == "invalidate":
            if row.key in self.sizes:
                self.remove(row.key, "deleted")
        elif row.key not in self.sizes:
            self.offer(row, True)
        elif not self.can_store(row):
            self.remove(row.key, "refused")
        else:
            self.store(row)
            self.order.resize(row.key, self.room(row))
            self.order.hit(row.key)
            self.make_room(0)

    def serve(self, position):
        self.position, self.row = position, self.rows[position]
        row, self.evicted, self.written = self.row, [], 0
        expired = [key for key, deadline in self.deadlines.items() if deadline <= row.time]
        self.expirations = len(expired)
        for key in sorted(expired, key=self.deadlines.get):
            self.remove(key, "expired")
        for key in [key for key in self.used_at if self.used_at[key] + self.idle <= row.time]:
            self.expirations += 1
            self.remove(key, "expired")
        cause = {"get": self.get, "pass": lambda row: "pass"}.get(row.op, self.write)(row)
        if self.idle is not None and row.key in self.sizes and row.op != "pass":
            self.used_at.pop(row.key, None)
            self.used_at[row.key] = row.time
        return Event(row.op == "get" and not cause, self.evicted, cause, self.expirations,
                     self.written)

    def run(self, end=None):
        """An Event for each row."""
        return [self.serve(position) for position in range(len(self.rows))[:end]]

    def residents(self):
        return [key for queue in self.order.queues for key in queue]


def pfoo_l(keys, sizes, capacity):
    """The paper's bound on the hits, for gets of objects that keep their sizes."""
    last, volumes = {}, []
    for n, (key, size) in enumerate(zip(keys, sizes)):
        if key in last and size <= capacity:
            volumes.append(size * (n - last[key]))
        last[key] = n
    budget, taken = capacity * len(keys), 0
    for volume in sorted(volumes):
        budget -= volume
        taken += budget >= 0
    return taken


def cache_of_gets(keys, capacity, policy, sizes=None, times=None, ttl=None):
    """With sizes, the capacity is in bytes. With a `ttl`, entries go stale in place."""
    rows = [Row(key, sizes and sizes[n], times and times[n]) for n, key in enumerate(keys)]
    return Cache(rows, capacity, bool(sizes), policy, stale_after=ttl)


def replay(keys, capacity, policy="lru", sizes=None, times=None, ttl=None):
    return cache_of_gets(keys, capacity, policy, sizes, times, ttl).run()


def hits(keys, capacity, policy="lru"):
    return sum(event.hit for event in replay(keys, capacity, policy))


def contents(keys, capacity, policy="lru", upto=None, sizes=None):
    cache = cache_of_gets(keys, capacity, policy, sizes)
    cache.run(upto)
    return cache.residents()


def pipeline(members, requests, bloom, capacity, policy="lru"):
    """pipeline_sim's row. `bloom` is the members' filter."""
    members = set(members)
    passed = [key for key in requests if key in bloom]
    alone = len(requests) - hits(requests, capacity, policy)
    calls = [key for key, event in zip(passed, replay(passed, capacity, policy)) if not event.hit]
    return (len(requests), alone, len(calls), alone - len(calls),
            sum(key not in members for key in calls))
