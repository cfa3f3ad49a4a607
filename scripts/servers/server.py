"""A real server, private to one run, and the paced cache-aside client that drives it.

A driver is a subclass of Server in a file server_NAME.py:

    with Redis(["maxmemory 4mb"]) as server:
        hit_rate = drive(server, workload.requests()).hit_rate
"""

import math
import os
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, Iterable, NamedTuple, Optional, Sequence, TypeVar

from workload import Request

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LRUBLOOM_BUILD", ROOT / "build"))
PATIENCE = 120  # seconds to wait for a server on a loaded machine
TICK = 0.01  # the client sleeps at least this long, and then sends all that is due

Cache = dict[str, Any]  # a description, as lru_replay takes it
AnyServer = TypeVar("AnyServer", bound="Server")


class Server(ABC):
    """Runs inside a `with`, in the temporary folder `home`, listening only on `socket_path`."""

    name: str  # in tables and fixtures

    def __init__(self, settings: Sequence[str], log: Optional[Path] = None) -> None:
        """`settings` are in the server's own words. It writes its own log of requests to `log`."""
        self.settings = settings
        self.log = log
        self.cleanup = ExitStack()

    @classmethod
    @abstractmethod
    def install(cls) -> None:
        """Installs the program, unless it is there."""

    @classmethod
    @abstractmethod
    def settings_for(cls, cache: Cache, capacity: int) -> list[str]:
        """The settings that make the server what this description models."""

    @abstractmethod
    def command(self) -> list[str]:
        """Writes any files that the server needs, and returns what runs it in the foreground."""

    def prepare(self) -> None:
        """Called once the server accepts connections, before any request."""

    @abstractmethod
    def version(self) -> str:
        """The running server's."""

    @abstractmethod
    def get(self, request: Request) -> bool:
        """Whether the key was there. If not, this stores it, as an application would."""

    @abstractmethod
    def set(self, request: Request) -> None:
        """Stores the key, unless the server refuses."""

    @abstractmethod
    def delete(self, request: Request) -> None:
        """Removes the key."""

    def used_bytes(self) -> int:
        """The server's own figure to compare with peak_bytes after a run, or 0 if it has none."""
        return 0

    def spawn(self, command: Sequence[str], output: Path) -> "subprocess.Popen[bytes]":
        """Starts a program that is stopped with the server."""
        with output.open("wb") as file:
            process = subprocess.Popen(command, cwd=self.home, stdin=subprocess.DEVNULL,
                                       stdout=file, stderr=file)
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.terminate)
        return process

    def connect(self, process: "subprocess.Popen[bytes]") -> None:
        """Opens `connection` to send on and `replies` to read, as soon as the server listens."""
        self.connection = self.cleanup.enter_context(socket.socket(socket.AF_UNIX))
        deadline = time.monotonic() + PATIENCE
        while self.connection.connect_ex(str(self.socket_path)) != 0:
            if process.poll() is not None or time.monotonic() > deadline:
                output = (self.home / "output").read_text()
                raise RuntimeError(f"{self.name} did not start:\n{output}")
            time.sleep(0.02)
        self.replies: BinaryIO = self.connection.makefile("rb")
        self.cleanup.enter_context(self.replies)

    def __enter__(self: AnyServer) -> AnyServer:
        try:
            # TMPDIR may be too long for a socket's path.
            self.home = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
            self.socket_path = self.home / "socket"
            self.connect(self.spawn(self.command(), self.home / "output"))
            self.prepare()
        except BaseException:
            self.cleanup.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup.close()


def require(*packages: str) -> None:
    """Installs Debian packages."""
    subprocess.run([str(ROOT / "scripts/require"), *packages], check=True)


class Drive(NamedTuple):
    hit_rate: float
    trace: list[Request]  # with the times at which they were really sent
    lag: float  # the furthest that the client fell behind, in seconds
    start: int  # the Unix time of the trace's time 0


def drive(server: Server, requests: Iterable[Request]) -> Drive:
    """Sends each request when it is due, one at a time, over one connection.

    Time 0 is a whole second of the wall clock, since the servers' own clocks count those."""
    schedule = list(requests)
    start = math.ceil(time.time())
    trace = []
    hits = reads = 0
    lag = 0.0
    for request in schedule:
        now = time.time() - start
        if now < request.time:
            time.sleep(max(request.time - now, TICK))
            now = time.time() - start
        if request.op == "get":
            hits += server.get(request)
            reads += 1
        elif request.op == "set":
            server.set(request)
        else:
            server.delete(request)
        trace.append(Request(now, *request[1:]))
        lag = max(lag, now - request.time)
    return Drive(hits / reads, trace, lag, start)
