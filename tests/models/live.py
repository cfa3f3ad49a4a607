"""The live cache and its five policies, on plain lists that run from oldest to newest."""

from collections import Counter


def key_bytes(key):
    if isinstance(key, float) and key.is_integer():
        key = int(key)
    return key if isinstance(key, bytes) else str(key).encode()


def value_size(value):
    if isinstance(value, (int, float)):
        return 8
    return 0 if value is None else len(key_bytes(value))


class Fifo:
    """A policy keeps the order of names. `sizes` is the cache's record of each resident's size."""

    def __init__(self, capacity, sizes):
        self.queue, self.marked = [], set()

    def hit(self, name):
        pass

    def miss(self, name):
        pass

    def insert(self, name):
        self.queue.append(name)

    def remove(self, name):
        self.queue.remove(name)
        self.marked.discard(name)

    def victim(self):
        return self.queue[0]

    def order(self):
        return self.queue


class Lru(Fifo):
    def hit(self, name):
        self.remove(name)
        self.insert(name)


class Clock(Fifo):
    def hit(self, name):
        self.marked.add(name)

    def victim(self):
        while (oldest := self.queue[0]) in self.marked:
            self.remove(oldest)
            self.insert(oldest)
        return oldest


class Sieve(Clock):
    hand = 0

    def remove(self, name):
        self.hand -= self.queue.index(name) < self.hand
        super().remove(name)
        if self.hand == len(self.queue):
            self.hand = 0

    def victim(self):
        while self.queue[self.hand] in self.marked:
            self.marked.remove(self.queue[self.hand])
            self.hand = (self.hand + 1) % len(self.queue)
        return self.queue[self.hand]

    def order(self):
        return self.queue[self.hand:] + self.queue[:self.hand]


class S3Fifo:
    def __init__(self, capacity, sizes):
        self.capacity, self.small_share, self.sizes = capacity, max(1, capacity // 10), sizes
        self.small, self.main, self.ghosts, self.counters = [], [], {}, {}
        self.has_been_full = self.is_returning = False

    def total(self, queue):
        return sum(self.sizes[name] for name in queue)

    def hit(self, name):
        self.counters[name] = min(self.counters[name] + 1, 3)

    def miss(self, name):
        self.is_returning = self.ghosts.pop(name, None) is not None

    def insert(self, name):
        overflows = not self.has_been_full and self.total(self.small) >= self.small_share
        (self.main if self.is_returning or overflows else self.small).append(name)
        self.counters[name] = 0

    def remove(self, name):
        (self.small if name in self.small else self.main).remove(name)

    def remember(self, name):
        room = 9 * self.capacity // 10 - self.sizes[name]
        if room >= 0:
            while sum(self.ghosts.values()) > room:
                del self.ghosts[next(iter(self.ghosts))]
            self.ghosts[name] = self.sizes[name]

    def victim(self):
        self.has_been_full = True
        if self.total(self.main) <= self.capacity - self.small_share:
            while self.small:
                if self.counters[self.small[0]] < 2:
                    self.remember(self.small[0])
                    return self.small[0]
                self.counters[self.small[0]] = 0
                self.main.append(self.small.pop(0))
        while self.counters[self.main[0]] > 0:
            self.counters[self.main[0]] -= 1
            self.main.append(self.main.pop(0))
        return self.main[0]

    def order(self):
        return self.small + self.main


POLICIES = {"lru": Lru, "fifo": Fifo, "clock": Clock, "sieve": Sieve, "s3fifo": S3Fifo}


class Cache:
    """The capacity is a number of entries, or text such as '100B'."""

    def __init__(self, capacity, policy):
        self.in_bytes = isinstance(capacity, str)
        self.capacity = int(capacity[:-1]) if self.in_bytes else capacity
        self.items, self.sizes, self.counts = {}, {}, Counter()
        self.policy = POLICIES[policy](self.capacity, self.sizes)

    def __contains__(self, key):
        return key_bytes(key) in self.items

    def get(self, key):
        self.counts["hits" if key in self else "misses"] += 1
        if key not in self:
            return None
        self.policy.hit(key_bytes(key))
        return self.items[key_bytes(key)][1]

    def make_room(self, size):
        while sum(self.sizes.values()) + size > self.capacity:
            self.delete(self.policy.victim())
            self.counts["evictions"] += 1

    def put(self, key, value):
        name = key_bytes(key)
        size = len(name) + value_size(value) if self.in_bytes else 1
        if key not in self:
            self.policy.miss(name)
        if size > self.capacity or self.capacity == 0:
            self.delete(key)
        elif key in self:
            self.items[name], self.sizes[name] = (self.items[name][0], value), size
            self.policy.hit(name)
            self.make_room(0)
        else:
            self.make_room(size)
            self.policy.insert(name)
            shown = key if isinstance(key, bytes) else name.decode()
            self.items[name], self.sizes[name] = (shown, value), size

    def delete(self, key):
        if key not in self:
            return 0
        name = key_bytes(key)
        self.policy.remove(name)
        del self.items[name], self.sizes[name]
        return 1

    def rows(self):
        return [self.items[name] for name in self.policy.order()]

    def stats(self):
        size = sum(len(name) + value_size(value) for name, (_, value) in self.items.items())
        counts = (self.counts[name] for name in ("hits", "misses", "evictions", "expirations"))
        return (len(self.items), size, *counts)
