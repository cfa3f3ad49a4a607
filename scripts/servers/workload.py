"""Seeded workloads. The same description gives the same requests in every version of Python."""

import bisect
import itertools
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple, Optional


class Request(NamedTuple):
    time: float  # in seconds from the start
    op: str  # get, set or delete
    key: str
    size: int  # of the value that a set, or a get that misses, stores
    ttl: int  # in seconds, or 0 for none


@dataclass(frozen=True)
class Workload:
    name: str  # also the seed
    keys: int
    sizes: tuple[int, int]  # each value's size is log-uniform between these
    skew: float = 0.9  # Zipf's exponent
    seconds: int = 40
    rate: int = 1000  # requests a second
    key_length: int = 12
    ttls: tuple[int, ...] = (0,)  # each key has one of these
    sets: float = 0  # a share of the requests; a set draws a new size
    deletes: float = 0
    scan: float = 0  # the share of the run, around its middle, that reads new keys once each
    shift: bool = False  # the second half asks for other keys
    later_sizes: Optional[tuple[int, int]] = None  # for values first made in the second half
    loop: bool = False  # the keys are asked for in turn

    def requests(self) -> Iterator[Request]:
        draw = random.Random(self.name).random
        weights = list(itertools.accumulate(rank ** -self.skew for rank in range(1, self.keys + 1)))
        values: dict[int, tuple[int, int]] = {}  # the size and TTL of each key
        count = self.seconds * self.rate
        for n in range(count):
            is_late = 2 * n >= count
            if abs(n / count - 0.5) < self.scan / 2:
                op, key = "get", 2 * self.keys + n
            else:
                kind = draw()
                op = "set" if kind < self.sets else "delete" if kind >= 1 - self.deletes else "get"
                key = n % self.keys if self.loop else bisect.bisect(weights, draw() * weights[-1])
                key += self.keys if self.shift and is_late else 0
            if key not in values or op == "set":
                low, high = self.later_sizes if self.later_sizes and is_late else self.sizes
                values[key] = round(low * (high / low) ** draw()), self.ttls[key % len(self.ttls)]
            yield Request(n / self.rate, op, f"k{key:0{self.key_length - 1}}", *values[key])


def write_trace(path: Path, requests: Iterable[Request], start: int = 0) -> None:
    """Writes a CSV file that lrubloom reads as {"file": path}. `start` is added to the times."""
    with path.open("w") as file:
        file.write("time,op,key,size,ttl\n")
        file.writelines(f"{start + time:.4f},{op},{key},{size},{ttl}\n"
                        for time, op, key, size, ttl in requests)
