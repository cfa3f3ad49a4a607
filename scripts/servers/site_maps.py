"""A made-up API for apps: map tiles, short-lived prices, private profiles, and a parameter that
defeats the cache. Nothing varies by browser."""

import random

from rig import Answer, WebRequest
from traffic import Browser, Route, Visit, answer_by, in_order, token, zipf

HOST = "api.maps.example"
APPS = [Browser("okhttp/4.12.0", "gzip", 5), Browser("Maps/7.2 CFNetwork/1494", "gzip, br", 4),
        Browser("python-requests/2.31", "gzip, deflate", 1)]
ROUTES = [Route(r"/v2/tiles/\d+/\d+/\d+\.pbf", 14_000, "public, max-age=21600", size_spread=1),
          Route(r"/v2/places/[\w-]+", 5000, "public, max-age=900"),
          Route(r"/v2/places/[\w-]+/prices", 600, "public, max-age=15"),
          Route(r"/v2/places/[\w-]+/reviews", 12_000, "public, max-age=180"),
          Route(r"/v2/users/\d+", 1500, "private, max-age=60"),
          Route("/v2/style.json", 40_000, "public, max-age=600"),
          Route(r"/v2/tiles/none/.*", 100, "public, max-age=3600", status=404)]


def answer(host: str, url: str, accept_encoding: str) -> Answer:
    return answer_by(ROUTES, url, accept_encoding)


def uuid(number: int) -> str:
    digits = token(number, 32)
    return "-".join([digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])


def requests(seconds: int) -> list[WebRequest]:
    rng = random.Random(13)
    out: list[WebRequest] = []
    town, place, user = zipf(rng, 400, 1.15), zipf(rng, 5000, 0.95), zipf(rng, 9000, 0.4)
    for _ in range(seconds // 5):
        visit = Visit(rng, out, seconds, APPS, 0)
        visit.get(HOST, f"/v2/users/{user()}")
        visit.get(HOST, "/v2/style.json" + f"?_={int(visit.at * 1000)}" * (rng.random() < 0.6))
        here = town()
        for _ in visit.views(3, 12):
            zoom = rng.choice([11, 12, 12, 13])
            x, y = (97 * here + round(rng.gauss(0, 2 ** (zoom - 12) * 0.8)) for _ in range(2))
            for tile in f"{x}/{y}", f"{x + 1}/{y}", f"{x}/{y + 1}":
                visit.asset(HOST, f"/v2/tiles/{zoom if here % 9 else 'none'}/{tile}.pbf")
            url = f"/v2/places/{uuid(place())}"
            visit.get(HOST, url + rng.choice(["?lang=en"] * 3 + ["?lang=fr"]))
            visit.get(HOST, url + rng.choice(["/prices", "/prices", "/reviews?page=1"]))
    return in_order(out, seconds)
