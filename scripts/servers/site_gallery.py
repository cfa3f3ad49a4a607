"""A made-up site for photos and clips: uploads that fade fast, sizes with a heavy tail, video in
segments, and a busy and a quiet half of each hour."""

import math
import random

from rig import Answer, WebRequest
from traffic import Browser, Route, Visit, answer_by, fading, in_order, token, zipf

HOST = "gallery.example"
BROWSERS = [Browser("Mozilla/5.0 (Android 13) Chrome/120.0", "gzip, deflate, br", 3),
            Browser("Mozilla/5.0 (Android 14) Chrome/126.0", "gzip, deflate, br, zstd", 4),
            Browser("Mozilla/5.0 (iPhone) Safari/604.1", "gzip, deflate, br", 3),
            Browser("Gallery/3.1 Dalvik/2.1", "gzip", 2)]
ROUTES = [Route(r"/p/\w+", 30_000, "s-maxage=45, max-age=0", True),
          Route(r"/@\w+", 35_000, "max-age=240", True, cookie_share=0.25),
          Route(r"/t/\w\w/\w+_s\.webp", 7000, "max-age=31536000"),
          Route(r"/t/\w\w/\w+_l\.webp", 60_000, "max-age=31536000", size_spread=1.1),
          Route(r"/hls/\w+/index\.m3u8", 500, "max-age=30"),
          Route(r"/hls/\w+/seg\d+\.ts", 150_000, "max-age=1200", size_spread=0.3),
          Route("/graphql", 4000, "private, no-store"),
          Route(r"/build/.*", 120_000, None, True)]


def answer(host: str, url: str, accept_encoding: str) -> Answer:
    return answer_by(ROUTES, url, accept_encoding)


def image(item: int, size: str) -> str:
    name = token(item, 20)
    return f"/t/{name[:2]}/{name}_{size}.webp"


def requests(seconds: int) -> list[WebRequest]:
    rng = random.Random(14)
    out: list[WebRequest] = []
    upload, classic, author = fading(rng, 8, 500), zipf(rng, 3000, 1), zipf(rng, 700, 1.1)
    for _ in range(seconds // 3):
        visit = Visit(rng, out, seconds, BROWSERS, 0.5)
        if rng.random() > 0.7 + 0.3 * math.sin(2 * math.pi * visit.at / 3600):
            continue
        visit.asset(HOST, "/build/bundle.js")
        for view in visit.views(2.5, 15):
            item = upload(visit.at) if rng.random() < 0.65 else classic()
            if rng.random() < 0.2:
                visit.get(HOST, f"/@user{author()}")
            else:
                shared = view == 0 and rng.random() < 0.4
                visit.get(HOST, f"/p/{token(item, 9)}" + f"?si={rng.getrandbits(40):x}" * shared)
                if item % 7:
                    visit.asset(HOST, image(item, "l"))
                else:
                    visit.get(HOST, f"/hls/{token(item, 9)}/index.m3u8")
                    for segment in range(rng.randint(1, 5)):
                        visit.get(HOST, f"/hls/{token(item, 9)}/seg{segment}.ts")
            for _ in range(3):
                visit.asset(HOST, image(upload(visit.at) if view % 2 else classic(), "s"))
            if rng.random() < 0.5:
                visit.get(HOST, "/graphql?op=likes")
    return in_order(out, seconds)
