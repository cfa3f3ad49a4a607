"""A made-up shop for the rig: long-lived assets, short-lived pages, private APIs, Vary, 304s,
ranges, tracking parameters and a crawl."""

import bisect
import itertools
import math
import random
import zlib
from typing import Callable

from rig import Answer, Headers, WebRequest

HOST = "shop.example"
BROWSERS = ([("Chrome/126", "gzip, deflate, br, zstd")] * 6
            + [("Safari/17", "gzip, deflate, br")] * 3 + [("okhttp/4", "gzip")])

# By a path's start: median bytes, whether it is text, and Cache-Control
KINDS = {"/static/": (60_000, True, "public, max-age=31536000, immutable"),
         "/img/": (18_000, False, "public, max-age=86400"),
         "/media/": (1_500_000, False, "max-age=86400"),
         "/product/": (60_000, True, "public, max-age=60"),
         "/category/": (80_000, True, "public, max-age=120"),
         "/blog/": (40_000, True, "public, max-age=600"),
         "/legacy/": (20_000, True, ""),
         "/account/": (30_000, True, "private, max-age=0"),
         "/api/cart": (900, False, "private, no-cache"),
         "/api/session": (900, False, ""),
         "/api/search": (900, False, "no-store"),
         "/api/stock/": (900, False, "public, max-age=10"),
         "/api/config": (900, False, "public, max-age=300"),
         "/home": (90_000, True, "public, max-age=30")}


def etag(path: str) -> str:
    return f'"{zlib.crc32(path.encode()):x}"'


def answer(host: str, url: str, accept_encoding: str) -> Answer:
    path = url.split("?")[0]
    kind = next((kind for start, kind in KINDS.items() if path.startswith(start)), None)
    if not kind:
        return 404, 600, ["Cache-Control: max-age=300"] * path.endswith(".png")
    (median, is_text, control), seed = kind, zlib.crc32(path.encode())
    size = 200 + int(median * math.exp(random.Random(seed).gauss(0, 0.5)))
    sets_cookie = path == "/api/session" or path.startswith("/product/") and seed % 10 == 0
    lines = ["ETag: " + etag(path), "Accept-Ranges: bytes",
             *[f"Cache-Control: {control}"] * bool(control), *["Set-Cookie: a=1"] * sets_cookie,
             *["Vary: Accept-Encoding"] * is_text]
    return 200, size // 4 if is_text and "gzip" in accept_encoding else size, lines


def zipf(rng: random.Random, count: int, skew: float = 1.0) -> Callable[[], int]:
    """Draws ranks from 1 to `count`."""
    weights = list(itertools.accumulate(rank ** -skew for rank in range(1, count + 1)))
    return lambda: bisect.bisect(weights, rng.random() * weights[-1]) + 1


def requests(seconds: int, seed: int = 1) -> list[WebRequest]:
    rng = random.Random(seed)
    rows: list[WebRequest] = []
    product, category, blog, video, legacy, word, chunk = (
        zipf(rng, count) for count in (2500, 60, 300, 30, 200, 2000, 120))

    def visit() -> None:
        at, (agent, encoding) = rng.uniform(0, seconds), rng.choice(BROWSERS)
        is_back, is_member = rng.random() < 0.3, rng.random() < 0.12
        seen: set[str] = set()

        def get(delay: float, url: str, headers: Headers = {}, method: str = "GET") -> None:
            rows.append((at + delay, method, HOST, url,
                         {"User-Agent": agent, "Accept-Encoding": encoding, **headers}))

        def asset(url: str) -> None:
            if url not in seen and (not is_back or rng.random() < 0.65):
                get(0.2 + rng.random(), url,
                    {"If-None-Match": etag(url)} if is_back and rng.random() < 0.5 else {})
            seen.add(url)

        for view in range(1 + int(rng.expovariate(1 / 2.6))):
            item = product()
            pages = [("/home", 3), (f"/product/{item}", 0),
                     (f"/category/{category()}" + rng.choice(["", "", "?page=2"]), 5),
                     (f"/blog/{blog()}", 0), (f"/legacy/{legacy()}.html", 0),
                     ("/account/orders", 0)]
            url, thumbnails = rng.choices(pages, (15, 45, 18, 10, 6, 6))[0]
            if view == 0 and rng.random() < 0.3:
                url += "&" if "?" in url else "?"
                url += rng.choice(["utm_source=mail", f"gclid={rng.getrandbits(48):x}"])
            get(0, url, {"Cookie": "login=1"} if is_member else {})
            images = [f"{product()}-0" for _ in range(thumbnails)]
            if url.startswith("/product/"):
                get(0.5, f"/api/stock/{item}")
                images = [f"{item}-{n}" for n in range(3)]
            for name in images:
                asset(f"/img/{name}.jpg")
            for name in ("app.3f2a.js", "vendor.9c1d.js", "main.77be.css", f"chunk.{chunk()}.js"):
                asset("/static/" + name)
            calls = ["/api/cart"] + ["/api/session", "/api/config", "/touch-icon.png"] * (view == 0)
            for url in calls + [f"/api/search?q=w{word()}"] * (rng.random() < 0.2):
                get(0.6, url)
            if rng.random() < 0.04:
                get(5, "/api/cart", method="POST")
            parts = [f"/media/{video()}.mp4"] * rng.randint(1, 2) * (rng.random() < 0.04)
            for part, url in enumerate(parts):
                get(2 + 3 * part, url, {"Range": f"bytes={part << 17}-{(part + 1 << 17) - 1}"})
            at += rng.expovariate(1 / 25)

    for _ in range(seconds // 4):
        visit()
    rows += [(seconds * 0.6 + n / 2, "GET", HOST, f"/product/{2500 - n}",
              {"User-Agent": "ExampleBot/2.1"}) for n in range(1200)]
    return sorted((row for row in rows if row[0] < seconds), key=lambda row: row[0])
