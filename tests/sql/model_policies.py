"""The eviction policies in plain Python, written from their rules with no regard for speed.

A dict serves as a queue, oldest first. Each request() says whether it hit, and adds the keys that
left the cache to self.evicted.
"""

from collections import Counter, namedtuple

Event = namedtuple("Event", "hit evicted")


def oldest(queue):
    return next(iter(queue))


def take(queue):
    key = oldest(queue)
    return key, queue.pop(key)


def refresh(queue, key):
    queue[key] = queue.pop(key)


class Policy:
    def __init__(self, capacity, keys):
        self.capacity, self.keys, self.evicted = capacity, keys, []
        self.start()


class Fifo(Policy):
    def start(self):
        self.queue, self.marked = {}, set()

    def touch(self, key):
        pass

    def victim(self):
        return oldest(self.queue)

    def request(self, key, size):
        if key in self.queue:
            self.touch(key)
            return True
        if 0 < self.capacity >= size:
            while sum(self.queue.values()) + size > self.capacity:
                self.evicted.append(self.victim())
                del self.queue[self.evicted[-1]]
            self.queue[key] = size
        return False

    def residents(self):
        return list(self.queue)


class Lru(Fifo):
    def touch(self, key):
        refresh(self.queue, key)


class Clock(Fifo):
    def touch(self, key):
        self.marked.add(key)

    def victim(self):
        while oldest(self.queue) in self.marked:
            self.marked.remove(oldest(self.queue))
            refresh(self.queue, oldest(self.queue))
        return oldest(self.queue)


class Sieve(Clock):
    hand = None

    def victim(self):
        order = list(self.queue)
        at = 0 if self.hand is None else order.index(self.hand)
        while order[at] in self.marked:
            self.marked.remove(order[at])
            at = (at + 1) % len(order)
        self.hand = order[at + 1] if at + 1 < len(order) else None
        return order[at]


class S3Fifo(Policy):
    def start(self):
        self.small, self.main, self.ghost, self.counter = {}, {}, {}, {}
        self.s, self.g = max(1, self.capacity // 10), 9 * self.capacity // 10
        self.has_stepped = False

    def step(self):
        self.has_stepped = True
        if sum(self.main.values()) > self.capacity - self.s or not self.small:
            while self.counter[oldest(self.main)] > 0:
                self.counter[oldest(self.main)] -= 1
                refresh(self.main, oldest(self.main))
            self.evicted.append(take(self.main)[0])
            return
        while self.small:
            key, size = take(self.small)
            if self.counter[key] >= 2:
                self.main[key], self.counter[key] = size, 0
                continue
            self.evicted.append(key)
            if size <= self.g:
                while sum(self.ghost.values()) + size > self.g:
                    take(self.ghost)
                self.ghost[key] = size
            return

    def request(self, key, size):
        if key in self.small or key in self.main:
            self.counter[key] = min(3, self.counter[key] + 1)
            return True
        returning = self.ghost.pop(key, None) is not None
        if size <= self.capacity:
            while sum(self.small.values()) + sum(self.main.values()) + size > self.capacity:
                self.step()
            filling = not self.has_stepped and sum(self.small.values()) >= self.s
            (self.main if returning or filling else self.small)[key] = size
            self.counter[key] = 0
        return False

    def residents(self):
        return [*self.small, *self.main]


class Arc(Policy):
    def start(self):
        self.t1, self.t2, self.b1, self.b2, self.p = {}, {}, {}, {}, 0.0

    def demote(self, in_b2):
        t1 = len(self.t1)
        from_t1 = not self.t2 or t1 and (t1 > self.p or t1 == self.p and in_b2)
        key, _ = take(self.t1 if from_t1 else self.t2)
        (self.b1 if from_t1 else self.b2)[key] = 1
        self.evicted.append(key)

    def request(self, key, size):
        c, t1, t2, b1, b2 = self.capacity, self.t1, self.t2, self.b1, self.b2
        if key in t1 or key in t2:
            t2[key] = (t1 if key in t1 else t2).pop(key)
            return True
        full = len(t1) + len(t2) == c
        if key in b1 or key in b2:
            in_b2 = key in b2
            self.p = (max(0, self.p - max(1, len(b1) / len(b2))) if in_b2
                      else min(c, self.p + max(1, len(b2) / len(b1))))
            del (b2 if in_b2 else b1)[key]
            if full:
                self.demote(in_b2)
            t2[key] = 1
            return False
        if full and len(t1) + len(b1) >= c:
            if b1:
                take(b1)
                self.demote(False)
            else:
                self.evicted.append(take(t1)[0])
        elif full:
            if len(t1) + len(t2) + len(b1) + len(b2) >= 2 * c and b2:
                take(b2)
            self.demote(False)
        t1[key] = 1
        return False

    def residents(self):
        return [*self.t1, *self.t2]


class TwoQueue(Policy):
    def start(self):
        self.fresh, self.hot, self.out = {}, {}, {}

    def request(self, key, size):
        if key in self.hot:
            refresh(self.hot, key)
        if key in self.hot or key in self.fresh:
            return True
        was_out = self.out.pop(key, None)
        if len(self.fresh) + len(self.hot) == self.capacity:
            if len(self.fresh) > self.capacity // 4 or not self.hot:
                self.evicted.append(take(self.fresh)[0])
                if self.capacity // 2 > 0:
                    if len(self.out) == self.capacity // 2:
                        take(self.out)
                    self.out[self.evicted[-1]] = 1
            else:
                self.evicted.append(take(self.hot)[0])
        (self.hot if was_out else self.fresh)[key] = 1
        return False

    def residents(self):
        return [*self.fresh, *self.hot]


class Lfu(Lru):
    def start(self):
        self.queue, self.hits = {}, Counter()

    def touch(self, key):
        refresh(self.queue, key)
        self.hits[key] += 1

    def victim(self):
        key = min(self.queue, key=self.hits.__getitem__)
        del self.hits[key]
        return key


class Lirs(Policy):
    def start(self):
        self.stack, self.cold, self.hot, self.last = {}, {}, set(), None
        self.h = max(2, self.capacity // 100)

    def prune(self):
        while oldest(self.stack) not in self.hot:
            take(self.stack)

    def append_cold(self, key):
        if len(self.cold) == self.h:
            self.evicted.append(take(self.cold)[0])
        self.cold[key] = 1

    def request(self, key, size):
        if key == self.last:
            return True
        self.last = key
        hit = key in self.hot or key in self.cold
        if key in self.hot:
            refresh(self.stack, key)
            self.prune()
        elif key in self.stack:
            self.cold.pop(key, None)
            refresh(self.stack, key)
            self.hot.add(key)
            stalest, _ = take(self.stack)
            self.hot.remove(stalest)
            self.append_cold(stalest)
            self.prune()
        else:
            self.stack[key] = 1
            if key in self.cold:
                refresh(self.cold, key)
            elif len(self.hot) < self.capacity - self.h:
                self.hot.add(key)
            else:
                self.append_cold(key)
        return hit

    def residents(self):
        return [*self.hot, *self.cold]


class TinyLfu(Policy):
    """With the sketch's hash as docs/policies.md gives it."""

    def start(self):
        self.window, self.probation, self.protected = {}, {}, {}
        self.main_capacity = self.capacity - max(1, self.capacity - 99 * self.capacity // 100)
        self.counters, self.increments = Counter(), 0
        blocks = max(1, (1 << (self.capacity - 1).bit_length()) // 8)
        self.cells = {}
        for x, key in enumerate(dict.fromkeys(self.keys), 1):
            x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9 % 2**64
            x = (x ^ x >> 27) * 0x94d049bb133111eb % 2**64
            x ^= x >> 31
            self.cells[key] = [((x >> 32) % blocks, row, (x >> 8 * row) % 32) for row in range(4)]

    def estimate(self, key):
        return min(self.counters[cell] for cell in self.cells[key])

    def count(self, key):
        self.increments += self.estimate(key) < 15
        for cell in self.cells[key]:
            self.counters[cell] = min(15, self.counters[cell] + 1)
        if self.increments == 10 * self.capacity:
            self.counters = Counter({cell: n // 2 for cell, n in self.counters.items()})
            self.increments //= 2

    def request(self, key, size):
        self.count(key)
        for queue in self.window, self.protected:
            if key in queue:
                refresh(queue, key)
                return True
        if key in self.probation:
            self.protected[key] = self.probation.pop(key)
            if len(self.protected) > self.main_capacity * 8 // 10:
                self.probation[take(self.protected)[0]] = 1
            return True
        self.window[key] = 1
        if len(self.window) > self.capacity - self.main_capacity:
            candidate, _ = take(self.window)
            self.probation[candidate] = 1
            if len(self.probation) + len(self.protected) > self.main_capacity:
                rival = oldest(self.probation)
                wins = self.estimate(candidate) > self.estimate(rival)
                self.evicted.append(rival if wins else candidate)
                del self.probation[self.evicted[-1]]
        return False

    def residents(self):
        return [*self.window, *self.probation, *self.protected]


class Optimal(Lru):
    """Of keys that never return, the one idle longest goes first."""

    def start(self):
        self.queue, self.future = {}, {}
        for position, key in reversed(list(enumerate(self.keys))):
            self.future.setdefault(key, [len(self.keys)]).append(position)

    def request(self, key, size):
        self.future[key].pop()
        return super().request(key, size)

    def victim(self):
        return max(self.queue, key=lambda key: self.future[key][-1])


POLICIES = {"lru": Lru, "fifo": Fifo, "clock": Clock, "sieve": Sieve, "s3fifo": S3Fifo, "arc": Arc,
            "2q": TwoQueue, "lfu": Lfu, "lirs": Lirs, "tinylfu": TinyLfu, "optimal": Optimal}
BYTE_POLICIES = ["lru", "fifo", "clock", "sieve", "s3fifo"]


def new_cache(policy, capacity, keys):
    too_small = capacity < (3 if policy == "lirs" else 1)
    return (Lru if too_small else POLICIES[policy])(capacity, keys)


def replay(keys, capacity, policy="lru", sizes=None, times=None, ttl=None):
    """An Event for each access. With sizes, the capacity is in bytes."""
    cache, loaded, events = new_cache(policy, capacity, keys), {}, []
    for n, key in enumerate(keys):
        cache.evicted = []
        hit = cache.request(key, sizes[n] if sizes else 1)
        if ttl is not None and not (hit and times[n] < loaded[key] + ttl):
            hit, loaded[key] = False, times[n]
        events.append(Event(hit, cache.evicted))
    return events


def hits(keys, capacity, policy="lru"):
    return sum(event.hit for event in replay(keys, capacity, policy))


def contents(keys, capacity, policy="lru", upto=None, sizes=None):
    cache = new_cache(policy, capacity, keys)
    for n, key in enumerate(keys[:upto]):
        cache.request(key, sizes[n] if sizes else 1)
    return cache.residents()


def pipeline(members, requests, bloom, capacity, policy="lru"):
    """pipeline_sim's row. `bloom` is the members' filter."""
    members = set(members)
    passed = [key for key in requests if key in bloom]
    alone = len(requests) - hits(requests, capacity, policy)
    calls = [key for key, event in zip(passed, replay(passed, capacity, policy)) if not event.hit]
    return (len(requests), alone, len(calls), alone - len(calls),
            sum(key not in members for key in calls))
