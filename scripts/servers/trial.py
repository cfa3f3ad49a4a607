"""A trial is one workload on one real server at one capacity. Its result can be recorded."""

import csv
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, NamedTuple

from server import BUILD, ROOT, Cache, Server, drive
from workload import Workload, write_trace

RECORDINGS = ROOT / "tests/fixtures/servers"


@dataclass(frozen=True)
class Trial:
    server: type[Server]
    workload: Workload
    cache: Cache
    capacity: int
    logged: bool = False  # the server writes its own log of the requests
    settings: tuple[str, ...] = ()  # in place of those that `cache` and `capacity` stand for

    @property
    def name(self) -> str:
        members = [f"{value}" if member == "policy" else f"{member}={value}"
                   for member, value in self.cache.items() if member not in ("server", "version")]
        return " ".join([self.server.name, self.workload.name, *members, str(self.capacity),
                         *["logged"] * self.logged])

    @property
    def folder(self) -> Path:
        return BUILD / "fidelity/trials" / re.sub(r"[^\w.=-]", "_", self.name)

    @property
    def trace(self) -> Path:
        """What the client sent, and when."""
        return self.folder / "trace.csv"

    @property
    def log(self) -> Path:
        return self.folder / "server.log"


class Result(NamedTuple):
    version: str
    hit_rate: float
    used_bytes: int
    lag: float
    start: int = 0  # the Unix time; Redis's LFU counters decay when the wall clock's minute turns


def kept_pace(trial: Trial, result: Result) -> bool:
    """Whether the client was never behind by more than half a second or a 20th of the run."""
    return result.lag <= max(0.5, trial.workload.seconds / 20)


def run_trial(trial: Trial, reuse: bool) -> Result:
    """Runs the real server. With `reuse`, an earlier run that kept its pace will do."""
    saved = trial.folder / "result.json"
    if reuse and saved.exists():
        result = Result(*json.loads(saved.read_text()))
        if kept_pace(trial, result):
            return result
    trial.folder.mkdir(parents=True, exist_ok=True)
    saved.unlink(missing_ok=True)
    settings = trial.settings or trial.server.settings_for(trial.cache, trial.capacity)
    with trial.server(settings, trial.log if trial.logged else None) as server:
        hit_rate, trace, lag, start = drive(server, trial.workload.requests())
        result = Result(server.version(), round(hit_rate, 5), server.used_bytes(), round(lag, 2),
                        start)
    write_trace(trial.trace, trace, start)
    saved.write_text(json.dumps(result))
    return result


def delays_of(trial: Trial, result: Result) -> list[int]:
    """How late the client sent each second's first request, and its last, in hundredths."""
    rate = trial.workload.rate
    times = [float(line.split(",")[0]) for line in trial.trace.read_text().splitlines()[1:]]
    return [round(100 * (time - result.start - second))
            for second, time in enumerate([*times[::rate], times[-1] + 1 / rate])]


def write_recording(name: str, results: Iterable[tuple[Trial, Result]]) -> None:
    RECORDINGS.mkdir(exist_ok=True)
    with (RECORDINGS / f"{name}.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["trial", *Result._fields, "delays"])
        writer.writerows([trial.name, *result, " ".join(map(str, delays_of(trial, result)))]
                         for trial, result in results)


def recorded_rows(name: str) -> list[dict[str, str]]:
    with (RECORDINGS / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def read_recording(name: str) -> dict[str, Result]:
    """The results in tests/fixtures/servers/NAME.csv, by the trial's name."""
    return {row["trial"]: Result(row["version"], float(row["hit_rate"]), int(row["used_bytes"]),
                                 float(row["lag"]), int(row["start"]))
            for row in recorded_rows(name)}


def read_send_times(name: str) -> dict[str, list[float]]:
    """For each recorded trial, the Unix times at which the seconds of its schedule began."""
    return {row["trial"]: [int(row["start"]) + second + int(delay) / 100
                           for second, delay in enumerate(row["delays"].split())]
            for row in recorded_rows(name)}
