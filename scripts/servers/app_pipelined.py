"""A cache-aside client that multiplexes: it sends a batch of reads, and then their fills.

Its arguments are servers' URLs, and each line of its input is a batch (see check_capture.py)."""

import json
import socket
import sys
from typing import Optional

Read = tuple[str, Optional[int], int]


def resp(*words: bytes) -> bytes:
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in words)


class Client:
    def __init__(self, url: str) -> None:
        self.is_redis = url.startswith("redis")
        self.connection = socket.socket(socket.AF_UNIX)
        self.connection.connect(url.split("://")[1])
        self.replies = self.connection.makefile("rb")

    def take_hit(self) -> bool:
        line = self.replies.readline()
        if line.startswith((b"$-1", b"END")):
            return False
        self.replies.read(int(line[1:]) + 2 if self.is_redis else int(line.split()[3]) + 7)
        return True

    def store(self, key: bytes, value: bytes, ttl: int) -> bytes:
        if self.is_redis:
            return resp(b"SET", key, value, *([b"EX", b"%d" % ttl] if ttl else []))
        return b"set %b 0 %d %d\r\n%b\r\n" % (key, ttl, len(value), value)

    def serve(self, reads: list[Read]) -> None:
        keys = [key.encode() for key, _, _ in reads]
        self.connection.sendall(b"".join(resp(b"GET", key) if self.is_redis else b"get %b\r\n" % key
                                         for key in keys))
        fills = {key: self.store(key, b"v" * size, ttl) for key, (_, size, ttl) in zip(keys, reads)
                 if not self.take_hit() and size}
        self.connection.sendall(b"".join(fills.values()))
        for _ in fills:
            self.replies.readline()


if __name__ == "__main__":
    clients = [Client(url) for url in sys.argv[1:]]
    for batch in map(json.loads, sys.stdin):
        for client in clients:
            client.serve(batch)
