"""Drivers for Redis and Valkey. Settings are lines of redis.conf, and the log is from MONITOR."""

import subprocess
import time
from pathlib import Path
from typing import Optional

from server import BUILD, PATIENCE, Cache, Server, require
from workload import Request


class Redis(Server):
    """Debian's build."""

    name = "redis-7"
    cache: Cache = {"server": "redis"}  # the model of this build

    @classmethod
    def install(cls) -> None:
        require("redis-server")

    @classmethod
    def settings_for(cls, cache: Cache, capacity: int) -> list[str]:
        return [f"maxmemory {capacity}", f"maxmemory-policy {cache.get('policy', 'allkeys-lru')}",
                f"maxmemory-samples {cache.get('samples', 5)}"]

    def program(self, role: str) -> str:
        return f"redis-{role}"

    def command(self) -> list[str]:
        lines = ["port 0", f"unixsocket {self.socket_path}", 'save ""', *self.settings]
        (self.home / "redis.conf").write_text("\n".join(lines) + "\n")
        return [self.program("server"), "redis.conf"]

    def prepare(self) -> None:
        self.version()  # the first use of a command takes memory, so INFO's comes before the run
        if self.log:
            self.spawn([self.program("cli"), "-s", str(self.socket_path), "monitor"], self.log)
            self.await_log(self.log, b"OK\n")
            self.cleanup.callback(self.finish_log, self.log)

    def finish_log(self, log: Path) -> None:
        self.call(b"ECHO", b"end of log")
        self.await_log(log, b'"end of log"\n')

    def await_log(self, log: Path, ending: bytes) -> None:
        deadline = time.monotonic() + PATIENCE
        while not log.read_bytes().endswith(ending):
            if time.monotonic() > deadline:
                raise RuntimeError(f"{log} does not end with {ending!r}")
            time.sleep(0.1)

    def call(self, *words: bytes) -> Optional[bytes]:
        """Sends a command whose reply is one value. A write refused for memory gives None."""
        self.connection.sendall(b"*%d\r\n" % len(words)
                                + b"".join([b"$%d\r\n%b\r\n" % (len(w), w) for w in words]))
        line = self.replies.readline()
        if line.startswith((b"$-1", b"-OOM")):
            return None
        if line.startswith(b"$"):
            return self.replies.read(int(line[1:]) + 2)[:-2]
        if not line.startswith((b"+", b":")):
            raise RuntimeError(f"{self.name} answered {words[0]!r} with {line!r}")
        return line[1:-2]

    def info(self, section: str) -> dict[str, str]:
        lines = (self.call(b"INFO", section.encode()) or b"").decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def version(self) -> str:
        info = self.info("server")
        return info.get("valkey_version", info["redis_version"])

    def get(self, request: Request) -> bool:
        is_hit = self.call(b"GET", request.key.encode()) is not None
        if not is_hit:
            self.set(request)
        return is_hit

    def set(self, request: Request) -> None:
        expiry = [b"EX", b"%d" % request.ttl] if request.ttl else []
        self.call(b"SET", request.key.encode(), self.value(request.size), *expiry)

    def value(self, size: int) -> bytes:
        return b"v" * size

    def delete(self, request: Request) -> None:
        self.call(b"DEL", request.key.encode())

    def used_bytes(self) -> int:
        return int(self.info("memory")["used_memory"])


class CondaRedis(Redis):
    """A build from conda-forge, installed in the build folder."""

    package: str

    @classmethod
    def prefix(cls) -> Path:
        return BUILD / "fidelity" / cls.package.replace("=", "-")

    @classmethod
    def install(cls) -> None:
        if not cls.prefix().exists():
            subprocess.run(["micromamba", "create", "--yes", "--quiet", f"--prefix={cls.prefix()}",
                            "--override-channels", "--channel=conda-forge", cls.package],
                           check=True)

    def program(self, role: str) -> str:
        return str(self.prefix() / "bin" / f"{self.cache['server']}-{role}")


class Redis72(CondaRedis):
    name = "redis-7.2"
    cache = {"server": "redis", "version": 7.2}
    package = "redis-server=7.2.11"


class Redis74(CondaRedis):
    name = "redis-7.4"
    cache = {"server": "redis", "version": 7.4}
    package = "redis-server=7.4.7"


class Redis8(CondaRedis):
    name = "redis-8"
    cache = {"server": "redis", "version": 8}
    package = "redis-server=8.8.0"


class Valkey(CondaRedis):
    name = "valkey-9"
    cache = {"server": "valkey"}
    package = "valkey-server=9.1.0"


class RedisOfIntegers(Redis):
    name = "redis-7-integers"
    cache = {"server": "redis", "values": "integers"}

    def value(self, size: int) -> bytes:
        return b"7" * size


class ValkeyOfIntegers(Valkey, RedisOfIntegers):
    name = "valkey-9-integers"
    cache = {"server": "valkey", "values": "integers"}
