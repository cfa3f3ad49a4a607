"""What a suite works with: real runs, predictions, and tables that hold one to the other."""

import json
import os
import statistics
import subprocess
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Optional, Sequence

from server import BUILD, Cache
from trial import Result, Trial, kept_pace, run_trial, write_recording

ATTEMPTS = 3  # at a trial, until its client keeps its pace


class Target(NamedTuple):
    """The largest errors allowed: in points of hit rate, or in percent of memory."""
    mean: float
    worst: float


FROM_TRACE = Target(0.4, 1)
FROM_LOG = Target(0.5, 1.5)
MEMORY = Target(2, 5)


class Row(NamedTuple):
    label: str
    predicted: float
    real: float


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql(script: str) -> str:
    """What a script prints in a shell with lrubloom loaded."""
    shell = [os.environ.get("SQLITE3", "sqlite3"), "-batch", "-bail", "-init", os.devnull,
             "-cmd", f'.load "{BUILD}/lrubloom"']
    return subprocess.run(shell, input=script, text=True, check=True,
                          stdout=subprocess.PIPE).stdout.strip()


def predict(column: str, file: Path, cache: Cache, capacity: int) -> float:
    """A column of lru_replay, from a trace or a server's log."""
    source = literal(json.dumps({"file": str(file)}))
    return float(sql(f"SELECT {column} FROM "
                     f"lru_replay({source}, '{capacity}B', {literal(json.dumps(cache))});"))


def hit_rate_row(trial: Trial, result: Result, file: Optional[Path] = None) -> Row:
    """The prediction is from `file`, by default the client's own trace."""
    predicted = predict("hit_rate", file or trial.trace, trial.cache, trial.capacity)
    return Row(trial.name, 100 * predicted, 100 * result.hit_rate)


def memory_row(trial: Trial, result: Result) -> Row:
    predicted = predict("peak_bytes", trial.trace, trial.cache, trial.capacity)
    return Row(trial.name, predicted, result.used_bytes)


@dataclass
class Fidelity:
    jobs: int
    reuse: bool
    record: bool
    missed: list[str] = field(default_factory=list)

    def measure(self, trials: Sequence[Trial],
                recording: Optional[str] = None) -> list[tuple[Trial, Result]]:
        """Runs the real servers, `jobs` at once, and again those whose client fell behind.

        --record writes the results as `recording`, but only if every client kept its pace."""
        for server in {trial.server for trial in trials}:
            server.install()
        with ProcessPoolExecutor(self.jobs) as pool:
            for attempt in range(ATTEMPTS):
                reuse = [self.reuse or attempt > 0] * len(trials)
                results = list(zip(trials, pool.map(run_trial, trials, reuse)))
        behind = [f"the client's pace in {trial.name}: {result.lag} s behind"
                  for trial, result in results if not kept_pace(trial, result)]
        self.missed += behind
        if self.record and recording and not behind:
            write_recording(recording, results)
        return results

    def judge(self, claim: str, is_met: bool) -> None:
        print(f"{claim}: {'ok' if is_met else 'MISSED'}", flush=True)
        self.missed += [] if is_met else [claim]

    def report(self, title: str, rows: Sequence[Row], target: Optional[Target],
               relative: bool = False) -> None:
        """Prints a table. Errors are in points, or if `relative` in percent of the real figure."""
        errors = [(row.predicted - row.real) * (100 / row.real if relative else 1) for row in rows]
        digits = 0 if relative else 2
        print(f"\n{title:<68}{'predicted':>11}{'real':>11}{'error':>8}")
        for row, error in zip(rows, errors):
            print(f"  {row.label:<66}{row.predicted:11.{digits}f}{row.real:11.{digits}f}"
                  f"{error:+8.2f}")
        distances = [abs(error) for error in errors]
        mean, worst = statistics.mean(distances), max(distances)
        summary = f"  mean {mean:.2f}, worst {worst:.2f} {'percent' if relative else 'points'}"
        if target:
            is_met = mean <= target.mean and worst <= target.worst
            summary += f"; at most {target.mean:g} and {target.worst:g}: "
            summary += "ok" if is_met else "MISSED"
            self.missed += [] if is_met else [title]
        print(summary, flush=True)
