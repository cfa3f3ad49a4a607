"""The advice as WebAssembly, in Node.js, beside the native command on one thread."""

import json
import subprocess

from bench import BUILD, ROOT, Bench, Command
from bench_advise import TURNS, usage_of
from bench_logs import COMBINED, log_file

LINES = 1_000_000
QUESTIONS: dict[str, dict[str, str]] = {
    "an ideal cache": {}, "nginx": {"server": "nginx", "ttl": "10m", "target": "50%"}}


def run(bench: Bench) -> None:
    subprocess.run([ROOT / "scripts/web"], check=True, stdout=subprocess.DEVNULL)
    whole, log = log_file(bench, "access.log", COMBINED), bench.folder / "million.log"
    with log.open("w") as part:
        subprocess.run(["head", f"-{LINES}", whole], check=True, stdout=part)
    whole.unlink()
    ask: Command = ["node", ROOT / "bindings/web/run.js", BUILD / "web/module/lrubloom.wasm", log]
    for name, question in QUESTIONS.items():
        native: Command = [BUILD / "lrubloom-advise", "--threads=1", "--out",
                           bench.folder / "advice",
                           *(f"--{flag}={value}" for flag, value in question.items()), log]
        turns = [[usage_of(command).processor_seconds
                  for command in ([*ask, json.dumps(question)], native)] for _ in range(TURNS)]
        ours, theirs = (sorted(times)[TURNS // 2] for times in zip(*turns))
        bench.report(f"Processor time against native, for {name}", ours / theirs, "times", 2.2,
                     note=f"{ours:.2f} s / {theirs:.2f} s")
        replies = subprocess.check_output(
            [*ask, json.dumps(question), json.dumps(question | {"target": "40%"})])
        bench.report(f"A second question, for {name}",
                     json.loads(replies.splitlines()[1])["seconds"], "s", 1)
    log.unlink()
