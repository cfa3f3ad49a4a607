"""What the made-up sites share: popularity, browsers, and answers that depend only on the path."""

import bisect
import itertools
import math
import random
import re
import zlib
from typing import Callable, Iterator, NamedTuple, Optional, Sequence

from rig import Answer, WebRequest


class Browser(NamedTuple):
    agent: str
    accept_encoding: str
    share: float


class Route(NamedTuple):
    """How the origin answers the paths that match a regular expression."""
    pattern: str
    median_size: int
    cache_control: Optional[str] = None
    is_compressed: bool = False
    cookie_share: float = 0  # of the paths, which always set one
    status: int = 200
    size_spread: float = 0.6  # the standard deviation of a size's logarithm


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def etag(url: str) -> str:
    return f'"{checksum(url.split("?")[0]):x}"'


def answer_by(routes: Sequence[Route], url: str, accept_encoding: str) -> Answer:
    path = url.split("?")[0]
    route = next((route for route in routes if re.fullmatch(route.pattern, path)), None)
    if not route:
        return 404, 700, []
    rng = random.Random(checksum(path))
    size = 150 + min(int(route.median_size * rng.lognormvariate(0, route.size_spread)), 8_000_000)
    lines = ["ETag: " + etag(path), "Accept-Ranges: bytes"]
    if route.cache_control:
        lines.append("Cache-Control: " + route.cache_control)
    if rng.random() < route.cookie_share:
        lines.append("Set-Cookie: seen=1")
    if route.is_compressed:
        lines.append("Vary: Accept-Encoding")
        size //= 4 if "gzip" in accept_encoding else 1
    return route.status, size, lines


def zipf(rng: random.Random, count: int, alpha: float) -> Callable[[], int]:
    """Draws ranks from 1 to `count`."""
    weights = list(itertools.accumulate(rank ** -alpha for rank in range(1, count + 1)))
    return lambda: bisect.bisect(weights, rng.random() * weights[-1]) + 1


def fading(rng: random.Random, interval: float, half_life: float) -> Callable[[float], int]:
    """Draws the number of an item at a given time. A new one comes out every `interval` seconds,
    with an appeal of its own. Half of its requests come within `half_life`, and the rest tail off
    by a power law."""
    def draw(at: float) -> int:
        while True:
            age = half_life * (rng.paretovariate(1) - 1)
            item = 100_000 + math.floor((at - age) / interval)
            appeal = (checksum(f"appeal {item}") / 2 ** 32) ** 3
            if item > 0 and rng.random() < appeal:
                return item
    return draw


def slug(number: int) -> str:
    words = ("about after bridge city council early field garden harbour island late market night "
             "open plan river school storm train under valley water winter young").split()
    rng = random.Random(number)
    return "-".join(rng.sample(words, rng.randint(3, 5)))


def token(number: int, digits: int) -> str:
    return f"{random.Random(number).getrandbits(4 * digits):0{digits}x}"


class Visit:
    """One browser's requests, which it adds to `out`. It keeps the assets that it has fetched, and
    if it has been here before it may hold others already, or ask whether they have changed."""

    def __init__(self, rng: random.Random, out: list[WebRequest], seconds: float,
                 browsers: Sequence[Browser], returning_share: float = 0.3) -> None:
        browser, = rng.choices(browsers, [browser.share for browser in browsers])
        self.headers = {"User-Agent": browser.agent}
        if browser.accept_encoding:
            self.headers["Accept-Encoding"] = browser.accept_encoding
        self.rng, self.out = rng, out
        self.at = rng.uniform(0, seconds)
        self.is_returning = rng.random() < returning_share
        self.assets: set[str] = set()

    def get(self, host: str, url: str, headers: Optional[dict[str, str]] = None,
            method: str = "GET") -> None:
        self.at += self.rng.uniform(0.01, 0.15)
        self.out.append((self.at, method, host, url, {**self.headers, **(headers or {})}))

    def asset(self, host: str, url: str) -> None:
        if url in self.assets:
            return
        self.assets.add(url)
        if not self.is_returning or self.rng.random() < 0.4:
            self.get(host, url)
        elif self.rng.random() < 0.5:
            self.get(host, url, {"If-None-Match": etag(url)})

    def views(self, mean: float, mean_pause: float) -> Iterator[int]:
        """Counts the pages of the visit from 0, with a pause after each."""
        for view in range(1 + int(self.rng.expovariate(1 / mean))):
            yield view
            self.at += self.rng.expovariate(1 / mean_pause)


def in_order(requests: list[WebRequest], seconds: float) -> list[WebRequest]:
    return sorted((row for row in requests if row[0] < seconds), key=lambda row: row[0])
