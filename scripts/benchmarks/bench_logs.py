"""An LRU replay in bytes of servers' logs, beside the time that cut and wc take on each."""

import json
import shlex
import statistics
import subprocess
import time
from pathlib import Path

from bench import Bench, Command, literal

LINES = 3_000_000
REPEATS = 3
AGENT = ("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
         "Chrome/122.0.0.0 Safari/537.36")
LOG_FORMAT = ('$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
              '"$http_referer" "$http_user_agent"')

# Each is SQL for a line of about 250 bytes. Of the web requests, 1 in 25 is a POST, 1 in 10 a 304
# and 1 in 50 a 404. They are logged when they end, so their times are a little out of order.
COMBINED = f"""printf('198.51.100.%d - - [01/Mar/2024:%s +0000] "%s /assets/images/%d.jpg '
    || 'HTTP/1.1" %d %d "https://shop.example/catalog/%d" "{AGENT}"',
    n % 250, time(at, 'unixepoch'), method, id, status, size, n % 1000)"""
JSON = """printf('{"level":"info","ts":%.6f,"logger":"http.log.access","msg":"handled request",'
    || '"request":{"remote_ip":"198.51.100.%d","method":"%s","host":"shop.example",'
    || '"uri":"/assets/images/%d.jpg"},"duration":0.000%d,"size":%d,"status":%d}',
    at, n % 250, method, id, 100 + n % 900, size, status)"""
OWN_LAYOUT = f"""printf('%s|shop.example|%s|/assets/images/%d.jpg|0.%03d|%d|198.51.100.%d|%d|'
    || 'https://shop.example/catalog/%d|{AGENT}',
    strftime('%Y-%m-%dT%H:%M:%S+00:00', at, 'unixepoch'),
    method, id, n * 7 % 997, status, n % 250, iif(status = 304, 0, size), n % 1000)"""
OWN_JSON = """printf('{"@timestamp":"%s","vhost":"shop.example","verb":"%s","took":0.%03d,'
    || '"path":"/assets/images/%d.jpg","code":"%d","peer":"198.51.100.%d","sent":"%d",'
    || '"from":"https://shop.example/catalog/%d","ua":"curl/8.5.0"}',
    strftime('%Y-%m-%dT%H:%M:%fZ', at, 'unixepoch'), method, n * 7 % 997, id, status, n % 250, size,
    n % 1000)"""
MONITOR = """printf('%.6f [0 198.51.100.7:%d] ', 1709287200 + n / 1000.0, 50000 + n / 3 % 200)
    || iif(n % 3 = 2, printf('"SET" "user:%d" "{\\"name\\":\\"%.*c\\"}" "EX" "3600"',
                             iif(n % 2, lag(id) OVER (), id), 350 + id % 400, 'v'),
           printf('"GET" "user:%d"', id))"""


def log_file(bench: Bench, name: str, line: str) -> Path:
    return bench.file(name, f"""SELECT {line} FROM (
        SELECT n, key AS id, 1709287200 + n / 1000.0 + (n % 20 = 0) * (n % 3) AS at,
               iif(n % 25 = 1, 'POST', 'GET') AS method, 1000 + key % 40000 AS size,
               iif(n % 10 = 2, 304, iif(n % 50 = 3, 404, 200)) AS status
        FROM trace_zipf({LINES}, {LINES // 10}))""")


def replay(source: str) -> str:
    return f"SELECT hits FROM lru_replay({literal(source)}, '100MB')"


def seconds_in_turn(*commands: Command) -> list[float]:
    """The median wall time of each program. They take turns, so that noise hits all alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(REPEATS):
        for command, taken in zip(commands, times):
            start = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def compare(bench: Bench, work: str, path: Path, source: str, at_most: float) -> None:
    separator = {"own.log": "|", "own.json": ","}.get(path.name, " ")
    cut, count, ours = seconds_in_turn(["cut", "-d", separator, "-f7", path], ["wc", "-l", path],
                                       [*bench.shell(), replay(source)])
    bench.report(f"{work}, {path.stat().st_size // LINES} bytes a line", ours / cut, "cuts",
                 at_most,
                 note=f"{ours:.3f} s / {cut:.3f} s; {ours / count:.1f} times wc -l")


def piped(bench: Bench, path: Path, lines: int) -> tuple[float, float]:
    """The seconds and peak megabytes that it takes to replay the first lines from a pipe."""
    shell = [*bench.shell(), replay("file:/dev/stdin"), ".shell cat /proc/$PPID/status"]
    start = time.perf_counter()
    status = subprocess.check_output(f"head -n {lines} {shlex.quote(str(path))} | "
                                     + shlex.join(shell), shell=True, text=True)
    return time.perf_counter() - start, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def check_growth(bench: Bench, work: str, path: Path) -> None:
    (tenth_seconds, tenth_megabytes), (seconds, megabytes) = (
        min(piped(bench, path, lines) for _ in range(3)) for lines in (LINES // 10, LINES))
    bench.report(f"{work}: time for ten times the lines", seconds / tenth_seconds, "times", 12,
                 note=f"{seconds:.3f} s / {tenth_seconds:.3f} s")
    bench.report(f"{work}: memory for ten times the lines", megabytes / tenth_megabytes, "times",
                 12,
                 note=f"{megabytes:.0f} MB / {tenth_megabytes:.0f} MB")


def run(bench: Bench) -> None:
    for work, name, line, at_most in [("Combined log", "access.log", COMBINED, 0.5),
                                      ("A layout of its own", "own.log", OWN_LAYOUT, 0.8),
                                      ("Caddy's JSON", "caddy.log", JSON, 1.2),
                                      ("JSON of its own", "own.json", OWN_JSON, 1.2),
                                      ("MONITOR", "monitor.txt", MONITOR, 1.5)]:
        path = log_file(bench, name, line)
        compare(bench, work, path, f"file:{path}", at_most)
        if line == COMBINED:
            described = json.dumps({"file": str(path), "log_format": LOG_FORMAT})
            compare(bench, "That log by its log_format", path, described, 1.5)
        check_growth(bench, work, path)
        path.unlink()  # together they would take over 3 GB
