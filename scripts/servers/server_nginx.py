"""The driver for nginx's proxy_cache. Settings are directives, and the log is its access log.

The same nginx is also the origin, which serves a sparse file of each size that is asked for."""

import getpass
import hashlib
import math
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from server import Cache, Server, require
from workload import Request

BLOCK = 4096

CONFIGURATION = """
daemon off;
user {user};
pid pid;
error_log manager.log debug_http;
events {{}}
http {{
    error_log stderr;
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path {files}/temp;
    fastcgi_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    client_header_timeout 1h;
    keepalive_requests 1000000000;
    {settings}
    upstream origin {{
        server unix:{home}/origin;
        keepalive 1;
    }}
    server {{
        listen unix:{home}/origin;
        root {files}/bodies;
        try_files /$http_size =404;
        add_header X-Accel-Expires $http_ttl;
    }}
    server {{
        listen unix:{home}/socket;
        access_log {log};
        add_header Cache-Status $upstream_cache_status;
        location / {{
            proxy_pass http://origin;
            proxy_http_version 1.1;
            proxy_set_header Connection "";
            proxy_cache {zone};
            proxy_cache_key $request_uri;
            proxy_cache_bypass $http_refresh;
        }}
    }}
}}
"""


class Nginx(Server):
    name = "nginx"
    warm_up = 62  # seconds; until its loader has run, at 60, nginx ignores min_uses

    @classmethod
    def install(cls) -> None:
        require("nginx-light")

    @classmethod
    def settings_for(cls, cache: Cache, capacity: int) -> list[str]:
        return [f"proxy_cache_path cache keys_zone=cache:{cache.get('keys_zone', '32m')} "
                f"max_size={capacity} inactive={cache.get('inactive', 600)};",
                f"proxy_cache_valid {cache['valid']};",
                f"proxy_cache_min_uses {cache.get('min_uses', 1)};"]

    def command(self) -> list[str]:
        """Whatever path the settings name, the cache is on tmpfs: a busy disk delays a client."""
        self.files = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        settings = re.sub(r"(proxy_cache_path\s+)\S+", rf"\1{self.files}/cache",
                          "\n".join(self.settings))
        (self.home / "nginx.conf").write_text(CONFIGURATION.format(
            user=getpass.getuser(), home=self.home, files=self.files, settings=settings,
            zone=re.findall(r"keys_zone=([^:]+)", settings)[0],
            log=f'"{self.log}" combined buffer=64k' if self.log else "off"))
        (self.files / "bodies").mkdir()
        if self.log:
            self.log.write_bytes(b"")
        return ["/usr/sbin/nginx", "-p", str(self.home), "-c", "nginx.conf", "-e", "stderr"]

    def prepare(self) -> None:
        self.body_sizes: set[int] = set()
        time.sleep(self.warm_up)

    def version(self) -> str:
        banner = subprocess.run(["/usr/sbin/nginx", "-v"], check=True, text=True,
                                stderr=subprocess.PIPE).stderr
        return banner.split("/")[1].split()[0]

    def fetch(self, request: Request, *headers: str) -> bytes:
        """Returns the answer's header."""
        if request.size not in self.body_sizes:
            self.body_sizes.add(request.size)
            with (self.files / "bodies" / str(request.size)).open("wb") as body:
                body.truncate(request.size)
        lines = [f"GET /{request.key} HTTP/1.1", "Host: cache", f"Size: {request.size}",
                 f"TTL: {request.ttl or ''}", *headers, "\r\n"]
        self.connection.sendall("\r\n".join(lines).encode())
        header = self.replies.readline()
        if not header.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{self.name} answered {lines[0]!r} with {header!r}")
        header += b"".join(iter(self.replies.readline, b"\r\n"))
        self.replies.read(int(re.findall(rb"Content-Length: (\d+)", header)[0]))
        return header

    def get(self, request: Request) -> bool:
        return b"Cache-Status: HIT" in self.fetch(request)

    def set(self, request: Request) -> None:
        self.fetch(request, "Refresh: 1")

    def delete(self, request: Request) -> None:
        """nginx has no purge of its own, so people remove the file."""
        name = hashlib.md5(f"/{request.key}".encode()).hexdigest()
        (self.files / "cache" / name).unlink(missing_ok=True)

    def used_bytes(self) -> int:
        """The most that the manager found when it woke, or that is on the disk now.

        It logs a size only after removing inactive files, so a short `inactive` hides the peak."""
        found = re.findall(r"cache size: (\d+)", (self.home / "manager.log").read_text())
        now = 0
        for file in (self.files / "cache").rglob("*"):
            with suppress(FileNotFoundError):  # the manager is at work
                now += math.ceil(file.stat().st_size / BLOCK) if file.is_file() else 0
        return BLOCK * max([now, *map(int, found)])
