"""Real nginx in the rig. Its settings are lines of the http block, as the advice prints them."""

import getpass
import os
import re
import struct
import subprocess
from pathlib import Path

from rig import START, Rig, Run, Site, parse_reads, wait_until

PROGRAM = "/usr/sbin/nginx"
PLAIN = ('$host $remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
         '"$http_referer" "$http_user_agent"')
STATUS = PLAIN + " $upstream_cache_status"
HEADERS = STATUS + (' "$upstream_http_cache_control" "$upstream_http_set_cookie" '
                    '"$upstream_http_vary" "$http_accept_encoding" $upstream_http_content_length')
LOG_FORMATS = {"plain": PLAIN, "status": STATUS, "headers": HEADERS}

CONFIGURATION = """\
user {user};
daemon off;
pid pid;
error_log error.log notice;
events {{}}
http {{
    {temporary}
    {logs}
    sendfile on;
    keepalive_requests 1000000000;
    keepalive_timeout 20d;
    keepalive_time 20d;
    proxy_read_timeout 20d;
    proxy_buffers 8 256k;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    proxy_set_header Host $host;

    {settings}

    upstream origin {{
        server unix:{scratch}/origin;
        keepalive 4;
        keepalive_timeout 20d;
        keepalive_time 20d;
    }}
    server {{
        listen unix:{scratch}/front;
        location / {{
            proxy_pass http://origin;
            proxy_cache {zone};
            proxy_cache_bypass $cookie_login;
            proxy_no_cache $cookie_login;
        }}
        {locations}
    }}
}}
"""


def usual_settings(max_size: str, inactive: str = "60m") -> list[str]:
    return [f"proxy_cache_path cache levels=1:2 keys_zone=cache:10m max_size={max_size} "
            f"inactive={inactive};",
            "proxy_cache_key $scheme$host$request_uri;",
            "proxy_cache_valid 200 301 302 10m;"]


def configuration(site: Site, folder: Path, scratch: Path, settings: list[str]) -> str:
    """Whatever path the settings name, the cache is in the scratch folder."""
    text = re.sub(r'(proxy_cache_path\s+)("(\\.|[^"])*"|\S+)', r"\1cache", "\n    ".join(settings))
    return CONFIGURATION.format(
        user=getpass.getuser(), scratch=scratch, settings=text,
        zone=re.findall(r"keys_zone=([^:]+)", text)[0], locations=getattr(site, "LOCATIONS", ""),
        temporary="\n    ".join(f"{module}_temp_path temp;" for module in
                                ("proxy", "client_body", "fastcgi", "uwsgi", "scgi")),
        logs="\n    ".join(f"log_format {name} '{text}';\n    "
                           f'access_log "{folder}/{name}.log" {name} buffer=64k;'
                           for name, text in LOG_FORMATS.items()))


def run(site: Site, folder: Path, settings: list[str], seconds: int = 7200,
        head_start: float = 5) -> Run:
    """nginx starts `head_start` seconds before time 0, which decides when its manager wakes."""
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    current = folder / "nginx.conf"
    for name in LOG_FORMATS:
        (folder / f"{name}.log").write_bytes(b"")
    with Rig(site) as rig:
        current.write_text(configuration(site, folder, rig.scratch, settings))
        command = [PROGRAM, "-p", str(rig.scratch), "-e", "stderr", "-c", str(current)]
        subprocess.run([*command, "-qt"], check=True)
        alarms, wakes = (rig.enter_context(open(rig.scratch / name, "r+b", buffering=0))
                         for name in ("alarm", "wake"))
        rig.set_time(-head_start)
        nginx = rig.spawn(command)
        rig.callback(os.write, wakes.fileno(), b"x" * 100)  # lets the manager see its signal
        rig.callback(nginx.terminate)
        wait_until(lambda: "bsize" in (rig.scratch / "error.log").read_text(), "nginx's loader")
        alarm, = struct.unpack("q", alarms.read(8))
        for request in site.requests(seconds):
            while alarm <= 1000 * (START + request[0]):
                rig.clock[0] = alarm
                wakes.write(b"x")
                alarm, = struct.unpack("q", alarms.read(8))
            rig.set_time(request[0])
            rig.send(request)
    return Run(current, LOG_FORMATS, parse_reads(folder / "status.log"))
