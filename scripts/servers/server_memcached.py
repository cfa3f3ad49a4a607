"""The driver for memcached. Settings are its flags, and the log is from `watch`."""

import getpass
import shlex
import time
from pathlib import Path

from server import PATIENCE, Cache, Server, require
from workload import Request

MIB = 1 << 20


class Memcached(Server):
    name = "memcached"

    @classmethod
    def install(cls) -> None:
        require("memcached", "netcat-openbsd")

    @classmethod
    def settings_for(cls, cache: Cache, capacity: int) -> list[str]:
        largest = cache.get("max_object", MIB)
        return [f"-m {capacity // MIB}", f"-f {cache.get('growth_factor', 1.25)}", f"-I {largest}",
                f"-o slab_chunk_max={min(largest, MIB // 2)}"]

    def command(self) -> list[str]:
        return ["memcached", "-u", getpass.getuser(), "-s", str(self.socket_path),
                *shlex.split(" ".join(self.settings))]

    def prepare(self) -> None:
        if self.log:
            self.spawn(["sh", "-c", "exec nc -U socket <<END\nwatch fetchers mutations\nEND"],
                       self.log)
            self.await_log(self.log, b"OK")
            self.cleanup.callback(self.finish_log, self.log)

    def finish_log(self, log: Path) -> None:
        self.call(b"get end_of_log", b"END")
        self.await_log(log, b"end_of_log")

    def await_log(self, log: Path, word: bytes) -> None:
        deadline = time.monotonic() + PATIENCE
        while word not in log.read_bytes():
            if time.monotonic() > deadline:
                raise RuntimeError(f"{log} never showed {word!r}")
            time.sleep(0.1)

    def call(self, command: bytes, *answers: bytes) -> bytes:
        """Sends a command and reads one line, which must begin with one of `answers`."""
        self.connection.sendall(command + b"\r\n")
        line = self.replies.readline()
        if not line.startswith(answers):
            raise RuntimeError(f"{self.name} answered {command[:40]!r} with {line!r}")
        return line

    def stats(self, group: str = "") -> dict[str, str]:
        stats = {}
        line = self.call(f"stats {group}".encode(), b"STAT", b"END")
        while line.startswith(b"STAT"):
            _, name, value = line.decode().split(maxsplit=2)
            stats[name] = value.strip()
            line = self.replies.readline()
        return stats

    def version(self) -> str:
        return self.stats()["version"]

    def get(self, request: Request) -> bool:
        line = self.call(b"get " + request.key.encode(), b"VALUE", b"END")
        if line.startswith(b"END"):
            self.set(request)
            return False
        self.replies.read(int(line.split()[3]) + len(b"\r\nEND\r\n"))
        return True

    def set(self, request: Request) -> None:
        command = b"set %b 0 %d %d\r\n" % (request.key.encode(), request.ttl, request.size)
        self.call(command + b"v" * request.size, b"STORED", b"SERVER_ERROR object too large",
                  b"SERVER_ERROR out of memory", b"SERVER_ERROR Out of memory")

    def delete(self, request: Request) -> None:
        self.call(b"delete " + request.key.encode(), b"DELETED", b"NOT_FOUND")

    def used_bytes(self) -> int:
        return int(self.stats("slabs")["total_malloced"])
