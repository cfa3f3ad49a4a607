"""A plain LRU web cache with known rules, which writes the log that nginx or Varnish would."""

import collections
import dataclasses
import random
import time

START = 1709287200
BROWSERS = {"Chrome/126.0": "br, zstd", "Chrome/125.0": "br, zstd", "Firefox/127.0": "br, zstd",
            "Chrome/120.0": "br", "Safari/17.5": "br", "okhttp/4": "gzip"}
FORMAT = ('$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
          '"$http_referer" "$http_user_agent" $upstream_cache_status')
HEADERS = FORMAT + (' "$upstream_http_cache_control" "$upstream_http_set_cookie" '
                    '"$upstream_http_vary" "$http_accept_encoding"')


@dataclasses.dataclass
class Section:
    """`count` URLs, of which the nth is `url` with {} filled in. A `ttl` of 0 is never stored."""
    url: str
    count: int
    ttl: int
    varies: bool = False
    status: int = 200
    cookie_every: int = 0  # one URL in this many sets a cookie
    bypassed: float = 0    # the share of reads by visitors who are logged in
    weight: float = 1


@dataclasses.dataclass
class Cache:
    entries: int
    is_varnish: bool = False
    min_uses: int = 1
    serves_stale: bool = False
    edges: int = 1

    def __post_init__(self):
        self.stores = [collections.OrderedDict() for _ in range(self.edges)]

    def serve(self, key, ttl, now, edge):
        store = self.stores[edge]
        uses, stored = store.pop(key, (0, None))
        if stored is None:
            status = "MISS"
        elif now - stored < ttl:
            status = "HIT"
        elif self.is_varnish:
            status = "STALE" if now - stored < ttl + 10 else "MISS"
        else:
            status = "STALE" if self.serves_stale else "EXPIRED"
        if ttl > 0:
            is_stored = status != "HIT" and uses + 1 >= self.min_uses
            store[key] = (uses + 1, now if is_stored else stored)
        if len(store) > self.entries:
            store.popitem(last=False)
        return {"STALE": "hit"}.get(status, status.lower()) if self.is_varnish else status


def run(sections, cache, reads=12000, seconds=3600, seed=1, headers=False):
    """The log's lines, from an empty cache, and the share of them that hit."""
    rng, lines, hits = random.Random(seed), [], 0
    for now in sorted(rng.uniform(0, seconds) for _ in range(reads)):
        [section] = rng.choices(sections, [section.weight for section in sections])
        number = int((section.count + 1) ** rng.random())
        agent, edge = rng.choice(list(BROWSERS)), rng.randrange(cache.edges)
        url = section.url.format(number)
        has_cookie = section.cookie_every and number % section.cookie_every == 0
        if rng.random() < section.bypassed:
            status = "pass" if cache.is_varnish else "BYPASS"
        else:
            key = url, section.varies and not cache.is_varnish and BROWSERS[agent]
            status = cache.serve(key, 0 if has_cookie else section.ttl, now, edge)
        hits += status in ("HIT", "STALE", "hit")
        date = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(START + now))
        line = (f'192.0.2.1 - - [{date}] "GET {url} HTTP/1.1" {section.status} 1000 "-" '
                f'"Mozilla/5.0 (X11; {rng.randrange(99)}) {agent}" {status}')
        if headers:
            control = f"public, max-age={section.ttl}" if section.ttl else "no-store"
            vary = "Accept-Encoding" if section.varies else "-"
            line += f' "{control}" "{"id=1" if has_cookie else "-"}" "{vary}" "{BROWSERS[agent]}"'
        lines.append(line + (f" edge{edge}" if cache.edges > 1 else ""))
    return lines, hits / reads
