"""A made-up forum on an old PHP script: ids in the query, many members, and threads that fade."""

import random

from rig import Answer, WebRequest
from traffic import Browser, Route, Visit, answer_by, fading, in_order, zipf

HOST = "forum.example"
BROWSERS = [Browser("Mozilla/5.0 (Windows NT 10.0) Firefox/115.0", "gzip, deflate, br", 3),
            Browser("Mozilla/5.0 (Windows NT 10.0) Edg/126.0", "gzip, deflate, br, zstd", 6),
            Browser("FeedReader/1.9", "", 1)]
ROUTES = [Route(r"/index\.php", 50_000, "max-age=30", True),
          Route(r"/viewforum\.php", 60_000, "max-age=60", True),
          Route(r"/viewtopic\.php", 90_000, "max-age=420", True),
          Route(r"/ucp\.php", 8000, None, cookie_share=1),
          Route(r"/avatars/\d+\.png", 9000, "max-age=2400"),
          Route(r"/files/\d+/\w+\.jpg", 110_000, "max-age=86400", size_spread=0.8),
          Route(r"/styles/.*", 20_000),
          Route(r"/smilies/.*", 900, "max-age=604800")]


def answer(host: str, url: str, accept_encoding: str) -> Answer:
    return answer_by(ROUTES, url, accept_encoding)


def requests(seconds: int) -> list[WebRequest]:
    rng = random.Random(15)
    out: list[WebRequest] = []
    fresh, archived = fading(rng, 90, 4000), zipf(rng, 8000, 0.7)
    board, member, smiley = zipf(rng, 25, 1), zipf(rng, 2500, 1.05), zipf(rng, 40, 1.3)
    for _ in range(seconds // 5):
        visit = Visit(rng, out, seconds, BROWSERS, 0.55)
        cookie = {"Cookie": "login=1"} if rng.random() < 0.3 else {}
        for view in visit.views(3, 35):
            kind = rng.random()
            if kind < 0.35:
                pages = ["/index.php", f"/viewforum.php?f={board()}", "/ucp.php?mode=login"]
                visit.get(HOST, rng.choices(pages, [3, 5, 1])[0], cookie)
            else:
                topic = fresh(visit.at) if kind < 0.8 else archived()
                start = "&start=20" * (rng.random() < 0.2)
                visit.get(HOST, f"/viewtopic.php?t={topic}{start}", cookie)
                for _ in range(3):
                    visit.asset(HOST, f"/avatars/{member()}.png")
                visit.asset(HOST, f"/smilies/icon_{smiley()}.gif")
                if topic % 3 == 0:
                    visit.asset(HOST, f"/files/{topic}/photo.jpg")
            for name in "theme.css", "forum.js":
                visit.asset(HOST, "/styles/silver/" + name)
    return in_order(out, seconds)
