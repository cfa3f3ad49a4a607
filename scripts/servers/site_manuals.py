"""A made-up documentation site: pages with no Cache-Control, rules that go by a file's ending,
redirects, resumed downloads, and a crawler that never stops."""

import random

from rig import Answer, WebRequest
from traffic import Browser, Route, Visit, answer_by, in_order, slug, zipf

HOST = "docs.example"
BROWSERS = [Browser("Mozilla/5.0 (Macintosh) Chrome/126.0", "gzip, deflate, br, zstd", 5),
            Browser("Mozilla/5.0 (X11; Linux) Firefox/127.0", "gzip, deflate, br, zstd", 3),
            Browser("Mozilla/5.0 (Macintosh) Safari/605.1", "gzip, deflate, br", 2)]
TOOLS = [Browser("curl/8.5.0", "", 2), Browser("Wget/1.21", "identity", 1)]
ROUTES = [Route(r"/\w\w/[\d.]+/.*\.html", 45_000),
          Route(r"/\w\w/[\d.]+/.*\.png", 25_000, "max-age=7200", size_spread=0.9),
          Route(r"/\w\w/[\d.]+/.*\.(css|js)", 50_000, "max-age=1800", True),
          Route(r"/\w\w/latest/.*", 100, "max-age=120", status=302),
          Route("/search", 9000, "no-store"),
          Route("/versions.json", 800, "max-age=60"),
          Route(r"/download/.*", 900_000, "max-age=2592000")]


def answer(host: str, url: str, accept_encoding: str) -> Answer:
    return answer_by(ROUTES, url, accept_encoding)


def requests(seconds: int) -> list[WebRequest]:
    rng = random.Random(12)
    out: list[WebRequest] = []
    page, version, package = zipf(rng, 900, 0.85), zipf(rng, 6, 2), zipf(rng, 60, 1.2)
    for _ in range(seconds // 3):
        visit = Visit(rng, out, seconds, BROWSERS)
        language, = rng.choices(["en", "de", "ja"], [8, 1, 1])
        root = f"/{language}/3.{13 - version()}"
        for view in visit.views(2.2, 30):
            number = page()
            name = f"{['guide', 'api', 'howto'][number % 3]}/{slug(number)}"
            if view == 0 and rng.random() < 0.25:
                visit.get(HOST, f"/{language}/latest/{name}.html")
            visit.get(HOST, f"{root}/{name}.html")
            for figure in range(number % 4 // 2 * 2):
                visit.asset(HOST, f"{root}/{name}-{figure}.png")
            for asset in "theme.css", "search.js":
                visit.asset(HOST, f"{root}/{asset}")
            visit.asset(HOST, "/versions.json")
            if rng.random() < 0.15:
                visit.get(HOST, f"/search?q={slug(page())[:9]}")
            if rng.random() < 0.03:
                visit.get(HOST, f"/old/{slug(page())}.htm")
    for _ in range(seconds // 25):
        visit = Visit(rng, out, seconds, TOOLS)
        url = f"/download/tool-1.{package()}.tar.gz"
        if rng.random() < 0.3:
            visit.get(HOST, url, method="HEAD")
        visit.get(HOST, url, {"Range": "bytes=65536-"} if rng.random() < 0.2 else {})
    out += [(at, "GET", HOST, f"/en/3.{7 + at // 2700 % 6}/api/{slug(at // 3 % 900)}.html",
             {"User-Agent": "ExampleBot/2.1"}) for at in range(0, seconds, 3)]
    return in_order(out, seconds)
