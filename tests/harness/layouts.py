"""Makes up the layout of a web log, and writes known requests in it."""

import csv
import io
import json
import random
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime
from types import SimpleNamespace

START = 1711360800  # 25 March, so that the day cannot be taken for the month
AGENTS = ["curl/8.5.0", "Mozilla/5.0 (X11; Linux x86_64; rv:126.0) Gecko/20100101 Firefox/126.0",
          "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 "
          "(KHTML, like Gecko) Mobile/15E148", "Go-http-client/1.1"]


def at(seconds, hours=0):
    return datetime.fromtimestamp(seconds, timezone(timedelta(hours=hours)))


DATES = [lambda t: at(t, 2).strftime("%d/%b/%Y:%H:%M:%S %z"), lambda t: at(t, -5).isoformat(),
         lambda t: at(t).strftime("%Y-%m-%dT%H:%M:%S.000Z"), lambda t: f"{t}.000", str,
         lambda t: str(t * 1000), lambda t: str(t * 10**9), lambda t: format_datetime(at(t), True),
         lambda t: at(t).strftime("%Y-%m-%d %H:%M:%S"), lambda t: at(t).strftime("%Y/%m/%d %T"),
         lambda t: at(t).strftime("%b %d, %Y @ %T.000"), lambda t: at(t).strftime("%d.%m.%Y %T"),
         lambda t: at(t).strftime("%m/%d/%Y %I:%M:%S %p"), lambda t: at(t).ctime()]

# The names that a column may have. Those that begin with "f" tell nothing.
NAMES = {
    "time": ["time", "@timestamp", "ts", "time_local", "EdgeStartTimestamp", "datetime", "f1"],
    "request": ["request", "request_line", "f2"], "method": ["method", "verb", "httpMethod", "f3"],
    "target": ["uri", "url", "request_uri", "path", "ClientRequestURI", "f4"],
    "host": ["host", "http_host", "vhost", "domain", "f5"],
    "status": ["status", "status_code", "code", "responseStatus", "f6"],
    "size": ["bytes", "body_bytes_sent", "size", "response_size", "bytes_out", "f7"],
    "cache": ["cache", "upstream_cache_status", "x_cache", "cacheStatus", "f8"],
    "client": ["remote_addr", "client_ip", "ip", "f9"], "agent": ["user_agent", "ua", "f10"],
    "referrer": ["referer", "http_referrer", "f11"], "seconds": ["request_time", "latency", "f12"],
    "ms": ["duration_ms", "elapsed", "f13"], "received": ["request_length", "bytes_received"],
    "port": ["remote_port", "f15"], "id": ["trace", "f16"], "pod": ["pod", "f17"],
    "upstream": ["upstream_addr", "f18"], "scheme": ["scheme", "f19"], "serial": ["conn", "f20"]}
OTHERS = list(NAMES)[list(NAMES).index("client"):]


def make_requests(chance):
    hosts = chance.sample(["shop.example", "blog.example", "www.example.com", "cdn.example.net"], 3)
    shapes = ["/img/{}.png", "/p/{}", "/search?q={}&page=2", "/a/b/{}.css?v=1,2", "/{}%20x/"]
    objects = [(chance.choice(hosts), chance.choice(shapes).format(n),
                int(chance.lognormvariate(8.5, 1.5)) + 1) for n in range(chance.randint(8, 60))]
    requests, time = [], START
    for n in range(chance.randint(60, 250)):
        host, target, size = objects[int(len(objects) * chance.random() ** 2)]
        status = chance.choices([200, 304, 404, 500], [85, 7, 6, 2])[0]
        time += chance.randint(0, 3)
        requests.append(SimpleNamespace(
            time=time, method=chance.choices(["GET", "POST", "HEAD"], [92, 6, 2])[0], host=host,
            target=target, status=status, size={200: size, 304: 0}.get(status, 153),
            cache=chance.choice(["HIT", "HIT", "MISS", "EXPIRED"]),
            client=chance.choice([f"192.0.2.{chance.randint(1, 99)}", "2001:db8::7"]),
            agent=chance.choice(AGENTS), seconds=f"{chance.expovariate(9):.3f}",
            referrer=chance.choice(["-", f"https://{host}/", "https://search.example/?q=a"]),
            ms=int(chance.expovariate(0.01)), received=chance.randint(300, 900),
            port=chance.randint(32768, 60999), id=f"{chance.getrandbits(64):016x}",
            pod=f"web-7d9f{n % 2}-x2k", upstream=f"10.0.0.{n % 3}:8080", scheme="https",
            serial=9000 + n))
    return requests


def wrap(chance, lines, times):
    """As a container's runtime, syslog or a viewer of logs would."""
    wrapper = chance.choice([
        *[lambda line, t: line] * 5,
        lambda line, t: json.dumps({"log": line + "\n", "stream": "stdout",
                                    "time": at(t).strftime("%Y-%m-%dT%TZ")}, separators=",:"),
        lambda line, t: f"{at(t):%Y-%m-%dT%T}.000000001Z stdout F {line}",
        lambda line, t: f"{at(t):%b %e %T} web1 nginx[71]: {line}",
        lambda line, t: f"<134>1 {at(t):%Y-%m-%dT%T}Z web1 nginx 71 - - {line}",
        lambda line, t: f"\x1b[36mweb-1  |\x1b[0m {line}",
        lambda line, t: f"[pod/web-7d9f-x2k/nginx] {line}"])
    return "".join(wrapper(line, time) + "\n" for line, time in zip(lines, times))


def as_text(chance, fields, names, rows):
    separator = chance.choice("     \t|;,")
    has_labels = chance.random() < 0.2
    spellings = []
    for n, field in enumerate(fields):
        holds_separator = any(separator in row[n] for row in rows)
        marks = chance.choice(['""', '""', "[]" if field == "time" else '""',
                               *([] if holds_separator else [("", "")] * 6)])
        label = names[n].strip("@") + "=" if has_labels else ""
        spellings.append(f"{label}{marks[0]}{{}}{marks[1]}")
    return [separator.join(map(str.format, spellings, row)) for row in rows]


def as_sentence(chance, fields, names, rows):
    """As an application logs: with words between the fields, and brackets around several."""
    spellings = []
    for n, name in enumerate(names):
        is_one_word = fields[n] == "time" or not any(" " in row[n] for row in rows)
        value = chance.choice(['"{}"', *["{}", "{}", "{}", "'{}'", "[{}]"] * is_one_word])
        label = chance.choice(["", "", "", "{}=", "{}: ", "'{}': "]).format(name.strip("@"))
        spellings.append(label + value + chance.choice(["", "", "", ",", " ->", " in", " |"]))
    first = chance.randrange(len(spellings) - 1)
    spellings[first] = "(" + spellings[first]
    spellings[chance.randrange(first, len(spellings))] += ")"
    return [" ".join(map(str.format, spellings, row)) for row in rows]


def as_json(chance, fields, names, rows):
    has_numbers, is_nested = chance.random() < 0.6, chance.random() < 0.3
    objects = [{name: int(value) if has_numbers and value.isdigit() else value
                for name, value in zip(names, row)} for row in rows]
    return [json.dumps({"level": "info", "http": each} if is_nested else each) for each in objects]


def as_table(chance, fields, names, rows):
    text = io.StringIO()
    csv.writer(text, delimiter=chance.choice(",,;\t"),
               quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])).writerows([names, *rows])
    return text.getvalue()


def make_log(seed, forms=(as_text, as_text, as_json, as_table)):
    """The log's text, and the key, size, time, op and cache status of each of its reads."""
    chance = random.Random(seed)
    requests = make_requests(chance)
    fields = ["time", "status", "size", *chance.choice([["request"], ["method", "target"]]),
              *[field for field in ("host", "cache") if chance.random() < 0.6],
              *chance.sample(OTHERS, chance.randint(0, 6))]
    chance.shuffle(fields)
    names = [chance.choice(NAMES[field]) for field in fields]
    spell = chance.choice(DATES)
    rows = [[str({**vars(each), "time": spell(each.time),
                  "request": f"{each.method} {each.target} HTTP/1.1"}[field]) for field in fields]
            for each in requests]
    form = chance.choice(forms)
    text = form(chance, fields, names, rows)
    if form is not as_table:
        text = wrap(chance, text, [each.time for each in requests])
    return text, [(each.host * ("host" in fields) + each.target,
                   None if each.status == 304 or (each.method, each.status) == ("HEAD", 200)
                   else each.size, each.time, "get" if each.status < 400 else "pass",
                   each.cache if "cache" in fields else None)
                  for each in requests if each.method != "POST"]
