"""A real web cache before a made-up site, on private Unix sockets and a clock that the client sets.

rig_nginx.py and rig_varnish.py each have

    run(site, folder, settings, seconds) -> Run

which replays the site's requests in a few seconds and leaves in the folder the server's
configuration and three logs of the same requests: plain.log, status.log and headers.log.
"""

import functools
import mmap
import os
import re
import select
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Callable, Iterable, NamedTuple, Optional, Protocol, Sequence

from server import PATIENCE

START = 1709287200  # the Unix time of a site's time 0
BODY = memoryview(bytes(16 << 20))  # no answer may be larger

Headers = dict[str, str]
WebRequest = tuple[float, str, str, str, Headers]  # time, method, host, URL and headers
Answer = tuple[int, int, list[str]]  # status, size of the body and header lines


class Site(Protocol):
    """A module will do. It may also have LOCATIONS, with more of nginx's location blocks, in which
    `proxy_pass http://origin;` reaches the site, and VCL, with subroutines for Varnish."""

    def answer(self, host: str, url: str, accept_encoding: str) -> Answer:
        """The origin's answer, which is the same every time."""

    def requests(self, seconds: int) -> Iterable[WebRequest]:
        """In order of time."""


class Read(NamedTuple):
    """A GET or a HEAD, as the server logged it."""
    time: float
    url: str
    sent_bytes: int
    cache_status: str  # in capitals


class Run(NamedTuple):
    current: Path  # the configuration, as --current takes it
    log_formats: dict[str, str]  # by the log's name: plain, status or headers
    reads: list[Read]

    def log(self, name: str) -> Path:
        return self.current.with_name(f"{name}.log")

    def hit_rate(self, since: float = 0, until: float = float("inf")) -> float:
        statuses = [read.cache_status for read in self.reads if since <= read.time < until]
        return sum(status in ("HIT", "STALE", "UPDATING") for status in statuses) / len(statuses)


def parse_reads(status_log: Path) -> list[Read]:
    """For logs of under a month, since START is on the first of one."""
    pattern = re.compile(r'\[(\d+)/\w+/\d+:(\d+):(\d+):(\d+) \S+ "(?:GET|HEAD) '
                         r'(?:http://[^/]*)?(\S+) \S+ \d+ (\S+) .* (\S+)$', re.M)
    return [Read((((int(day) - 1) * 24 + int(hour)) * 60 + int(minute)) * 60 + int(second)
                 - START % 86400, url, int(sent.strip("-") or 0), status.upper())
            for day, hour, minute, second, url, sent, status
            in pattern.findall(status_log.read_text())]


def wait_until(is_done: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)


def header_of(head: bytes, name: bytes) -> bytes:
    """A header's value, or nothing. `name` is in lower case."""
    at = head.lower().find(b"\n" + name + b":")
    return head[at + len(name) + 2:head.index(b"\r", at)].strip() if at >= 0 else b""


class Rig(ExitStack):
    """The clock, the origin and the client, all in one thread. They last as long as a `with`.

    `scratch` is a folder in memory, with the origin's socket `origin`. The server is to listen on
    the socket `front` there."""

    def __init__(self, site: Site) -> None:
        super().__init__()
        self.answer = functools.lru_cache(maxsize=None)(site.answer)
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        (self.scratch / "clock").write_bytes(bytes(8))
        for name in ("alarm", "wake"):
            os.mkfifo(self.scratch / name)
        with (self.scratch / "clock").open("r+b") as file:
            self.clock = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        self.listener = self.enter_context(
            socket.create_server(str(self.scratch / "origin"), family=socket.AF_UNIX))
        self.poll = select.poll()
        self.poll.register(self.listener, select.POLLIN)
        self.fetchers: dict[int, socket.socket] = {}  # the server's connections to the origin
        self.hang_ups = 0  # how many of them it has closed
        self.client: Optional[socket.socket] = None
        self.callback(self.disconnect)
        self.buffer = bytearray(1 << 20)

    def set_time(self, seconds: float) -> None:
        self.clock[0] = round(1000 * (START + seconds))

    def spawn(self, command: Sequence[object], on_clock: bool = True) -> "subprocess.Popen[bytes]":
        """Starts a program that is stopped with the rig. It prints to the scratch file `output`."""
        environment = dict(os.environ, TZ="UTC")
        if on_clock:
            # /dev/shm may forbid running what it holds.
            library = Path(self.enter_context(tempfile.TemporaryDirectory()), "clock.so")
            subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library,
                            Path(__file__).with_name("rig_clock.c")], check=True)
            environment.update(LD_PRELOAD=str(library), RIG_CLOCK=str(self.scratch))
        with (self.scratch / "output").open("ab") as output:
            process = subprocess.Popen(list(map(str, command)), env=environment, cwd=self.scratch,
                                       stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        self.callback(process.wait)
        self.callback(process.terminate)
        return process

    def serve_fetch(self, fetcher: socket.socket) -> None:
        """Answers one request as the origin, which sends whole bodies and honours an ETag."""
        head = fetcher.recv(65536)
        if not head:
            raise ConnectionResetError
        method, url, _ = head.split(b" ", 2)
        status, size, lines = self.answer(header_of(head, b"host").decode(), url.decode(),
                                          header_of(head, b"accept-encoding").decode())
        if status == 200 and f"ETag: {header_of(head, b'if-none-match').decode()}" in lines:
            status, size = 304, 0
        length = [] if status == 304 else [f"Content-Length: {size}"]
        reply = [f"HTTP/1.1 {status} X", "Content-Type: text/html; charset=utf-8", *lines, *length]
        fetcher.sendmsg(["\r\n".join([*reply, "", ""]).encode(),
                         BODY[:0 if method == b"HEAD" else size]])

    def serve_origin(self) -> bool:
        """Waits for the server, and serves its fetches. Returns whether the client can read."""
        events = self.poll.poll(1000 * PATIENCE)
        if not events:
            raise TimeoutError("the server does not answer")
        can_read = False
        for number, _ in events:
            if number in self.fetchers:
                try:
                    self.serve_fetch(self.fetchers[number])
                except ConnectionError:
                    self.poll.unregister(number)
                    self.fetchers.pop(number).close()
                    self.hang_ups += 1
            elif number == self.listener.fileno():
                fetcher = self.enter_context(self.listener.accept()[0])
                fetcher.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, len(BODY))
                self.fetchers[fetcher.fileno()] = fetcher
                self.poll.register(fetcher, select.POLLIN)
            else:
                can_read = True
        return can_read

    def disconnect(self) -> None:
        if self.client:
            self.poll.unregister(self.client)
            self.client.close()
            self.client = None

    def receive(self, client: socket.socket) -> int:
        """Reads into `buffer`, and returns how much: 0 if the server has hung up."""
        while not self.serve_origin():
            pass
        with suppress(ConnectionResetError):
            return client.recv_into(self.buffer)
        return 0

    def send(self, request: WebRequest) -> bytes:
        """Sends a request, whatever its time. Returns the answer's head, having read its body."""
        _, method, host, url, headers = request
        if self.client and select.select([self.client], [], [], 0)[0]:
            self.disconnect()  # the server has hung up since its last answer
        if not self.client:
            self.client = socket.socket(socket.AF_UNIX)
            self.poll.register(self.client, select.POLLIN)
            self.client.connect(str(self.scratch / "front"))
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
        self.client.sendall(f"{method} {url} HTTP/1.1\r\nHost: {host}\r\n{lines}\r\n".encode())
        count = self.receive(self.client)
        head = bytes(self.buffer[:self.buffer.find(b"\r\n\r\n", 0, count) + 4])
        has_body = count > 0 and method != "HEAD" and head[9:12] not in (b"204", b"304")
        left = len(head) + int(header_of(head, b"content-length")) - count if has_body else 0
        while left > 0 and count > 0:
            count = self.receive(self.client)
            left -= count
        if count == 0 or b"Connection: close" in head:  # Varnish hangs up if it finds no room
            self.disconnect()
        return head
