"""The eviction policies in plain Python, written from their rules with no regard for speed.

A dict serves as a queue, oldest first, from each key to its size. models.policies.Cache calls
hit, miss, evict, insert and remove, and tells a policy the current row through `self.cache`.
"""

from collections import Counter

MASK = 2**64 - 1


def mix(x):
    """SplitMix64's finaliser."""
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9 & MASK
    x = (x ^ x >> 27) * 0x94d049bb133111eb & MASK
    return x ^ x >> 31


def splitmix(state):
    while True:
        state = state + 0x9e3779b97f4a7c15 & MASK
        yield mix(state)


def oldest(queue):
    return next(iter(queue))


def total(*queues):
    return sum(sum(queue.values()) for queue in queues)


def take(queue, into=None):
    key = oldest(queue)
    size = queue.pop(key)
    if into is not None:
        into[key] = size
    return key


def refresh(queue, key):
    queue[key] = queue.pop(key)


class Order:
    """`self.queues` are those that hold residents."""

    def __init__(self, cache):
        self.cache, self.capacity = cache, cache.capacity
        self.queues = self.start()

    def home(self, key):
        return next(queue for queue in self.queues if key in queue)

    def resize(self, key, size):
        self.home(key)[key] = size

    def hit(self, key):
        pass

    def miss(self, key):
        pass

    def remove(self, key):
        del self.home(key)[key]


class Fifo(Order):
    def start(self):
        self.queue, self.hits = {}, Counter()
        return [self.queue]

    def victim(self):
        return oldest(self.queue)

    def evict(self, incoming):
        key = self.victim()
        self.remove(key)
        return key

    def insert(self, key, size):
        self.queue[key], self.hits[key] = size, 0


class Lru(Fifo):
    def hit(self, key):
        refresh(self.queue, key)
        self.hits[key] += 1


class Clock(Fifo):
    def hit(self, key):
        self.hits[key] = 1

    def victim(self):
        while self.hits.pop(oldest(self.queue), 0):
            refresh(self.queue, oldest(self.queue))
        return oldest(self.queue)


class Sieve(Clock):
    hand = None

    def victim(self):
        order = list(self.queue)
        at = 0 if self.hand is None else order.index(self.hand)
        while self.hits.pop(order[at], 0):
            at = (at + 1) % len(order)
        self.hand = order[at]
        return self.hand

    def remove(self, key):
        if key == self.hand:
            order = [*self.queue, None]
            self.hand = order[order.index(key) + 1]
        super().remove(key)


class Lfu(Lru):
    def victim(self):
        return min(self.queue, key=self.hits.__getitem__)


class Gdsf(Lru):
    def start(self):
        self.clock, self.priorities = 0.0, {}
        return super().start()

    def rank(self, key):
        cost = 1 if self.cache.row.cost is None else self.cache.row.cost
        self.priorities[key] = self.clock + (self.hits[key] + 1) * cost / max(self.queue[key], 1)

    def hit(self, key):
        super().hit(key)
        self.rank(key)

    def insert(self, key, size):
        super().insert(key, size)
        self.rank(key)

    def victim(self):
        key = min(self.queue, key=self.priorities.__getitem__)
        self.clock = self.priorities[key]
        return key


class Optimal(Lru):
    """Of values that can answer no further get, the one idle longest goes first."""

    def start(self):
        self.future, self.next_get = {}, {}
        for position, row in reversed(list(enumerate(self.cache.rows))):
            if row.op != "pass":
                self.future.setdefault(row.key, []).append(position)
        return super().start()

    def look_ahead(self, key):
        cache, future = self.cache, self.future[key]
        while future and future[-1] <= cache.position:
            future.pop()
        row = cache.rows[future[-1]] if future else None
        answers = (row and row.op == "get"
                   and (key not in cache.deadlines or row.time < cache.deadlines[key]))
        self.next_get[key] = future[-1] if answers else len(cache.rows)

    def hit(self, key):
        super().hit(key)
        self.look_ahead(key)

    def insert(self, key, size):
        super().insert(key, size)
        self.look_ahead(key)

    def victim(self):
        return max(self.queue, key=self.next_get.__getitem__)


class S3Fifo(Order):
    def start(self):
        self.small, self.main, self.ghost, self.counter = {}, {}, {}, {}
        self.s, self.g = max(1, self.capacity // 10), 9 * self.capacity // 10
        self.has_stepped = False
        return [self.small, self.main]

    def hit(self, key):
        self.counter[key] = min(3, self.counter[key] + 1)

    def miss(self, key):
        self.returning = self.ghost.pop(key, None) is not None

    def evict(self, incoming):
        self.has_stepped = True
        if total(self.main) > self.capacity - self.s or not self.small:
            while self.counter[oldest(self.main)] > 0:
                self.counter[oldest(self.main)] -= 1
                refresh(self.main, oldest(self.main))
            return take(self.main)
        while self.small and self.counter[oldest(self.small)] >= 2:
            self.counter[take(self.small, self.main)] = 0
        if not self.small:
            return self.evict(incoming)
        size = self.small[oldest(self.small)]
        if size > self.g:
            return take(self.small)
        while total(self.ghost) + size > self.g:
            take(self.ghost)
        return take(self.small, self.ghost)

    def insert(self, key, size):
        filling = not self.has_stepped and total(self.small) >= self.s
        (self.main if self.returning or filling else self.small)[key] = size
        self.counter[key] = 0


class Arc(Order):
    def start(self):
        self.t1, self.t2, self.b1, self.b2, self.p = {}, {}, {}, {}, 0.0
        return [self.t1, self.t2]

    def hit(self, key):
        self.t2[key] = self.home(key).pop(key)
        self.found = "resident"

    def miss(self, key):
        self.found = "b1" if key in self.b1 else "b2" if key in self.b2 else None
        b1, b2 = max(total(self.b1), 1), max(total(self.b2), 1)
        if self.found == "b1":
            self.p = min(self.capacity, self.p + max(1, b2 / b1))
            del self.b1[key]
        elif self.found == "b2":
            self.p = max(0, self.p - max(1, b1 / b2))
            del self.b2[key]

    def evict(self, incoming):
        t1, t2, b1, b2 = self.t1, self.t2, self.b1, self.b2
        if not self.found and total(t1, b1) >= self.capacity:
            if not b1:
                return take(t1)
            take(b1)
        elif not self.found and total(t1, t2, b1, b2) >= 2 * self.capacity and b2:
            take(b2)
        if not t2 or t1 and (total(t1) > self.p or total(t1) == self.p and self.found == "b2"):
            return take(t1, b1)
        return take(t2, b2)

    def insert(self, key, size):
        (self.t2 if self.found else self.t1)[key] = size


class TwoQueue(Order):
    def start(self):
        self.fresh, self.hot, self.out = {}, {}, {}
        return [self.fresh, self.hot]

    def hit(self, key):
        if key in self.hot:
            refresh(self.hot, key)

    def miss(self, key):
        self.was_out = self.out.pop(key, None) is not None

    def evict(self, incoming):
        if total(self.fresh) <= self.capacity // 4 and self.hot:
            return take(self.hot)
        size, kout = self.fresh[oldest(self.fresh)], self.capacity // 2
        if kout == 0 or size > kout:
            return take(self.fresh)
        while total(self.out) + size > kout:
            take(self.out)
        return take(self.fresh, self.out)

    def insert(self, key, size):
        (self.hot if self.was_out else self.fresh)[key] = size


class Lirs(Order):
    def start(self):
        self.stack, self.cold, self.hot, self.last = {}, {}, {}, None
        self.hot_capacity = self.capacity - max(2, self.capacity // 100)
        return [self.hot, self.cold]

    def prune(self):
        while self.stack and oldest(self.stack) not in self.hot:
            take(self.stack)

    def cool(self):
        key = take(self.stack)
        self.cold[key] = self.hot.pop(key)
        self.prune()

    def push(self, key, size, is_hot):
        self.stack.pop(key, None)
        self.stack[key], self.last = None, key
        (self.hot if is_hot else self.cold)[key] = size
        self.prune()
        while total(self.hot) > self.hot_capacity:
            self.cool()

    def hit(self, key):
        if key in self.hot or key != self.last:
            self.push(key, self.home(key).pop(key), key in self.stack)

    def evict(self, incoming):
        if not self.cold:
            self.cool()
        return take(self.cold)

    def insert(self, key, size):
        self.push(key, size, key in self.stack or total(self.hot) + size <= self.hot_capacity)

    def remove(self, key):
        super().remove(key)
        self.stack.pop(key, None)
        self.prune()


class TinyLfu(Order):
    """With the sketch's hash as docs/reference/policies.md gives it."""

    def start(self):
        self.window, self.probation, self.protected = {}, {}, {}
        self.main_capacity = self.capacity - max(1, self.capacity - 99 * self.capacity // 100)
        self.counters, self.increments = Counter(), 0
        sizes = [self.cache.room(row) for row in self.cache.rows if row.op in ("get", "set")]
        entries = self.capacity * len(sizes) // max(sum(sizes), 1)
        self.entries = max(1, min(entries, len(self.cache.ids)))
        blocks = max(1, (1 << (self.entries - 1).bit_length()) // 8)
        self.cells = {key: [((x >> 32) % blocks, row, (x >> 8 * row) % 32) for row in range(4)]
                      for key, number in self.cache.ids.items() for x in [mix(number + 1)]}
        return [self.window, self.probation, self.protected]

    def estimate(self, key):
        return min(self.counters[cell] for cell in self.cells[key])

    def miss(self, key):
        self.increments += self.estimate(key) < 15
        for cell in self.cells[key]:
            self.counters[cell] = min(15, self.counters[cell] + 1)
        if self.increments == 10 * self.entries:
            self.counters = Counter({cell: n // 2 for cell, n in self.counters.items()})
            self.increments //= 2

    def hit(self, key):
        self.miss(key)
        home = self.home(key)
        (self.protected if home is self.probation else home)[key] = home.pop(key)
        while total(self.protected) > self.main_capacity * 8 // 10:
            take(self.protected, self.probation)

    def overflows(self, incoming):
        return self.window and total(self.window) + incoming > self.capacity - self.main_capacity

    def evict(self, incoming):
        while (self.overflows(incoming) and self.window[oldest(self.window)]
               + total(self.probation, self.protected) <= self.main_capacity):
            take(self.window, self.probation)
        rivals = self.probation or self.protected
        if not rivals or self.overflows(incoming) and (self.estimate(oldest(self.window))
                                                       <= self.estimate(oldest(rivals))):
            return take(self.window)
        return take(rivals)

    def insert(self, key, size):
        while self.overflows(size):
            take(self.window, self.probation)
        self.window[key] = size
