"""What a capture costs a real Redis of ten million keys, and what it costs itself."""

import csv
import subprocess
import tempfile
import time
from pathlib import Path

from bench import BUILD, ROOT, Bench, Command
from bench_advise import usage_of

KEYS = 10_000_000


def worst_p99(socket: Path, requests: int) -> float:
    """In milliseconds, of GET and SET from one client, which leaves the server half idle."""
    table = subprocess.check_output(
        ["redis-benchmark", "-s", socket, "--csv", "-t", "get,set", "-c", "1", "-d", "100",
         "-r", "100000", "-n", str(requests)], text=True)
    return max(float(row["p99_latency_ms"]) for row in csv.DictReader(table.splitlines()))


def report_latency(bench: Bench, work: str, capture: Command, socket: Path) -> None:
    before = worst_p99(socket, 50_000)
    with subprocess.Popen(capture, stdout=subprocess.DEVNULL) as running:
        time.sleep(2)
        during = worst_p99(socket, 50_000)
        running.terminate()
    bench.report(f"The 99th percentile {work}", during, "ms", note=f"{before} ms without")


def run(bench: Bench) -> None:
    subprocess.run([ROOT / "scripts/require", "redis-server"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        capture: Command = [BUILD / "lrubloom-capture", f"redis+unix://{socket}"]
        with subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", socket, "--save", "",
                               "--enable-debug-command", "yes"],
                              stdout=subprocess.DEVNULL) as server:
            try:
                time.sleep(1)
                report_latency(bench, "after the census", capture, socket)
                subprocess.run(["redis-cli", "-s", socket, "DEBUG", "POPULATE", str(KEYS)],
                               check=True, stdout=subprocess.DEVNULL)
                report_latency(bench, "during the census", capture, socket)
                usage = usage_of(capture)
            finally:
                server.kill()
    bench.report(f"A capture of {KEYS:,} keys", usage.seconds, "s", 120)
    bench.report("Its peak memory", usage.peak_bytes / 1e6, "MB", 256)
