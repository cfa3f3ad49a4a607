"""Real Varnish in the rig. Its settings are varnishd's arguments, as the advice prints them."""

import shlex
import tempfile
import time
from pathlib import Path

from rig import Rig, Run, Site, parse_reads, wait_until

PROGRAM = "/usr/sbin/varnishd"
PLAIN = '%h %l %u %t "%r" %s %b "%{Referer}i" "%{User-agent}i"'  # varnishncsa's default
STATUS = PLAIN + " %{Varnish:handling}x"
HEADERS = STATUS + (' "%{Cache-Control}o" "%{Set-Cookie}o" "%{Vary}o" "%{Accept-Encoding}i" '
                    '%{Content-Length}o "%{Content-Range}o" %{Age}o')
LOG_FORMATS = {"plain": PLAIN, "status": STATUS, "headers": HEADERS}

# A hit in grace starts a fetch that goes on after the answer. The header tells the client of it,
# and the closing of the connection that it is over.
VCL = """\
vcl 4.1;
backend origin {{ .path = "{scratch}/origin"; }}
sub vcl_recv {{ if (req.url == "/rig-marker") {{ return (synth(204)); }} }}
sub vcl_deliver {{ if (obj.hits > 0 && obj.ttl <= 0s) {{ set resp.http.In-Grace = "1"; }} }}
sub vcl_backend_fetch {{ if (bereq.is_bgfetch) {{ set bereq.http.Connection = "close"; }} }}
{more}
"""

# The clock may leap by hours while a connection is idle.
PARAMETERS = ["timeout_idle=2000000", "backend_idle_timeout=2000000", "send_timeout=2000000",
              "thread_pools=1", "thread_pool_min=20", "vsl_space=64m",
              "cc_command=exec cc -w -fpic -shared -o %o %s"]


def usual_settings(size: str) -> list[str]:
    return [f"-s malloc,{size}"]


def run(site: Site, folder: Path, settings: list[str], seconds: int = 7200) -> Run:
    folder.mkdir(parents=True, exist_ok=True)
    current = folder.resolve() / "varnishd.args"
    current.write_text(" ".join(["varnishd", *settings]) + "\n")
    with Rig(site) as rig:
        # Varnish loads its compiled VCL from this folder, which /dev/shm may forbid.
        home = rig.enter_context(tempfile.TemporaryDirectory())
        vcl, log = rig.scratch / "rig.vcl", rig.scratch / "log"
        vcl.write_text(VCL.format(scratch=rig.scratch, more=getattr(site, "VCL", "")))
        log.touch()
        rig.set_time(0)
        varnish = rig.spawn([PROGRAM, "-F", "-j", "none", "-T", "none", "-n", home, "-f", vcl,
                             "-a", rig.scratch / "front", *(f"-p{each}" for each in PARAMETERS),
                             *shlex.split(" ".join(settings))])
        # One line has all three formats, with a tab where the shorter ones end.
        rig.spawn(["varnishncsa", "-n", home, "-t", "off", "-w", log, "-F", "\t".join(
            [PLAIN, STATUS.removeprefix(PLAIN), HEADERS.removeprefix(STATUS)])], on_clock=False)

        def logs_marker(agent: str) -> bool:
            if varnish.poll() is not None:
                raise RuntimeError("Varnish has stopped:\n" + (rig.scratch / "output").read_text())
            try:
                rig.send((0, "GET", "rig", "/rig-marker", {"User-Agent": agent}))
            except OSError:
                rig.disconnect()
            time.sleep(0.1)
            return agent.encode() in log.read_bytes()

        wait_until(lambda: logs_marker("rig-begins"), "Varnish and its log")
        for request in site.requests(seconds):
            rig.set_time(request[0])
            hang_ups = rig.hang_ups
            if b"In-Grace" in rig.send(request):
                while rig.hang_ups == hang_ups:
                    rig.serve_origin()
        wait_until(lambda: logs_marker("rig-ends"), "the end of the log")
        lines = [line.split("\t") for line in log.read_text().splitlines()
                 if "/rig-marker" not in line]
    for parts, name in enumerate(LOG_FORMATS, 1):
        (folder / f"{name}.log").write_text("".join("".join(line[:parts]) + "\n" for line in lines))
    return Run(current, LOG_FORMATS, parse_reads(folder / "status.log"))
