"""Least Hit Density in Python, with the sampling and rounding of docs/reference/policies.md."""

import math
from collections import Counter, namedtuple
from ctypes import c_float

from models.orders import MASK, Order, mix

Stay = namedtuple("Stay", "since gap kind explores")
UPDATE_EVERY = 2**20
BANDS = 129


def single(real):
    return c_float(real).value


def band(age):
    octave = (age + 1).bit_length() - 1
    return 4 * octave + (4 * (age + 1) >> octave) % 4


def band_start(number):
    return 2 ** (number // 4) * (1 + number % 4 / 4)


class Lhd(Order):
    def start(self):
        self.sizes, self.places, self.stays = {}, [], {}
        self.hits, self.departures, self.densities = Counter(), Counter(), {}
        self.clock, self.explorers_used, self.draws = 0, 0, 0
        return [self.sizes]

    def draw(self):
        """SplitMix64, from the seed 0."""
        self.draws += 1
        return mix(self.draws * 0x9e3779b97f4a7c15 & MASK)

    def learn(self):
        self.explorer_limit = band(max(64 * len(self.places), UPDATE_EVERY))
        for kind in range(18):
            hits = ends = time_left = 0
            for age in reversed(range(BANDS)):
                here = self.hits[kind, age] + self.departures[kind, age]
                hits += self.hits[kind, age]
                time_left += (band_start(age + 1) - band_start(age)) * (ends + here / 2)
                ends += here
                self.densities[kind, age] = single((hits + (2 if kind else 1))
                                                   / (time_left + band_start(age)))
        for counts in self.hits, self.departures:
            for cell in counts:
                counts[cell] *= 0.9

    def miss(self, key):
        if self.clock % UPDATE_EVERY == 0:
            self.learn()
        self.clock += 1

    def begin_stay(self, key, gap, kind):
        size = self.sizes[key]
        explores = (self.explorers_used + size <= self.capacity // 100
                    and self.draw() % 32 == 0)
        self.stays[key] = Stay(self.clock, gap, kind, size if explores else None)
        self.explorers_used += size * explores

    def end_stay(self, key, counts):
        stay = self.stays.pop(key)
        counts[stay.kind, band(self.clock - stay.since)] += 1
        self.explorers_used -= stay.explores or 0
        return stay

    def hit(self, key):
        self.miss(key)
        stay = self.end_stay(key, self.hits)
        age = self.clock - stay.since
        self.begin_stay(key, age, 1 + band(age + stay.gap) // 8)

    def hit_again(self, key, times):
        """A shortcut for a long run of hits on one key, within one period of learning. Once the
        key's class has settled, all that a hit does is count and draw a random number."""
        for _ in range(3):
            self.hit(key)
        stay, skipped = self.stays[key], times - 4
        if self.explorers_used - (stay.explores or 0) + self.sizes[key] <= self.capacity // 100:
            self.draws += skipped
        self.hits[stay.kind, band(1)] += skipped
        self.clock += skipped
        self.stays[key] = stay._replace(since=self.clock)
        self.hit(key)

    def insert(self, key, size):
        self.sizes[key] = size
        self.places.append(key)
        self.begin_stay(key, 0, 0)

    def remove(self, key):
        self.end_stay(key, self.departures)
        self.places[self.places.index(key)] = self.places[-1]
        del self.places[-1], self.sizes[key]

    def density(self, place):
        key = self.places[place]
        stay = self.stays[key]
        age = band(self.clock - stay.since)
        if stay.explores is not None:
            return math.inf if age < self.explorer_limit else 0
        return single(self.densities[stay.kind, age] * single(1 / single(max(self.sizes[key], 1))))

    def evict(self, incoming):
        sample = range(len(self.places))
        if len(sample) > 32:
            starts = [(self.draw() >> 32) * (len(sample) - 7) >> 32 for _ in range(4)]
            sample = sorted(start + i for start in starts for i in range(8))
        key = self.places[min(sample, key=self.density)]
        self.remove(key)
        return key
