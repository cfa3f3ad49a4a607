"""A made-up newspaper on two hosts: stories that fade, a metered paywall, and links from feeds."""

import random

from rig import Answer, WebRequest
from traffic import Browser, Route, Visit, answer_by, fading, in_order, slug, token, zipf

PAGES, IMAGES = "www.news.example", "img.news.example"
BROWSERS = [Browser("Mozilla/5.0 (iPhone) Safari/604.1", "gzip, deflate, br", 4),
            Browser("Mozilla/5.0 (Android 14) Chrome/125.0", "gzip, deflate, br, zstd", 3),
            Browser("Mozilla/5.0 (Windows NT 10.0) Chrome/126.0", "gzip, deflate, br, zstd", 2),
            Browser("Mozilla/5.0 (X11; Linux) Firefox/115.0", "gzip, deflate, br", 1)]
SECTIONS = "world politics sport business culture science travel opinion".split()
ROUTES = [Route("/", 140_000, "public, max-age=20", True),
          Route(r"/section/\w+", 110_000, "public, max-age=90", True),
          Route(r"/2024/\d+/\d+/[\w-]+", 70_000, "public, max-age=300", True, cookie_share=0.15),
          Route(r"/comments/\d+", 6000, "no-cache"),
          Route("/live/ticker.json", 2000, "max-age=5"),
          Route(r"/assets/.*", 90_000, "public, max-age=31536000, immutable", True),
          Route(r"/photo/\w+/\d+\.jpg", 30_000, "public, max-age=604800")]


def answer(host: str, url: str, accept_encoding: str) -> Answer:
    return answer_by(ROUTES, url, accept_encoding)


def requests(seconds: int) -> list[WebRequest]:
    rng = random.Random(11)
    out: list[WebRequest] = []
    story, section = fading(rng, 12, 1500), zipf(rng, len(SECTIONS), 1)
    for _ in range(int(seconds / 3.5)):
        visit = Visit(rng, out, seconds, BROWSERS, 0.45)
        cookie = {"Cookie": "login=1"} if rng.random() < 0.08 else {}
        for view in visit.views(1.8, 40):
            item, kind = story(visit.at), rng.random()
            if kind < 0.3:
                visit.get(PAGES, "/" if kind < 0.18 else f"/section/{SECTIONS[section() - 1]}",
                          cookie)
                visit.get(PAGES, "/live/ticker.json")
            else:
                url = f"/2024/03/{item // 7200 % 28 + 1:02}/{slug(item)}"
                if view == 0 and rng.random() < 0.35:
                    url += f"?fbclid={rng.getrandbits(64):x}"
                visit.get(PAGES, url, cookie)
                visit.asset(IMAGES, f"/photo/{token(item, 12)}/1200.jpg")
                if rng.random() < 0.4:
                    visit.get(PAGES, f"/comments/{item}")
            for _ in range(5 if kind < 0.3 else 2):
                visit.asset(IMAGES, f"/photo/{token(story(visit.at), 12)}/320.jpg")
            for name in "site.5d41402a.css", "site.7d793037.js":
                visit.asset(PAGES, "/assets/" + name)
    return in_order(out, seconds)
