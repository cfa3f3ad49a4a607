"""Advice for a web cache that is already running, end to end.

A real server serves a made-up site for two hours. The advice reads the log of the second hour and
the configuration, and is asked about other sizes. The server then starts again with the printed
lines, and its second hour is compared with the promise.
"""

import hashlib
import json
import pickle
import re
import statistics
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

import rig_nginx
import rig_varnish
import site_forum
import site_gallery
import site_manuals
import site_maps
import site_news
import site_shop
from fidelity import Fidelity
from rig import Run, Site
from server import BUILD

HOUR = 3600
FACTORS = [0.25, 1, 4]  # of the present size
# By the evidence in the log: the most error in points at or below the present size, and above it.
MOST_ERROR = {"headers": (1, 1.5), "status": (2, 2.5)}
MOST_WIDTH = 5  # of the range, in points, at or below the present size
LEAST_COVERED = 0.9


class Deployment(NamedTuple):
    name: str
    site: Site
    mebibytes: int
    inactive: str  # for nginx


DEPLOYMENTS = [Deployment("shop", site_shop, 32, "60m"), Deployment("news", site_news, 16, "60m"),
               Deployment("manuals", site_manuals, 32, "10m"),
               Deployment("maps", site_maps, 12, "1d"),
               Deployment("gallery", site_gallery, 24, "30m"),
               Deployment("forum", site_forum, 12, "60m")]


class Outcome(NamedTuple):
    """Hit rates, in percent."""
    evidence: str
    factor: float
    promised: float
    low: float
    high: float
    real: float


def real_run(fidelity: Fidelity, server: str, deployment: Deployment, settings: list[str]) -> Run:
    """Each set of settings is run once, or with --reuse once for all."""
    digest = hashlib.sha256(" ".join(settings).encode()).hexdigest()[:10]
    folder = BUILD / "fidelity" / f"{server}-{deployment.name}-{digest}"
    saved = folder / "run.pickle"
    if not saved.exists():
        rig = rig_nginx if server == "nginx" else rig_varnish
        saved.write_bytes(pickle.dumps(rig.run(deployment.site, folder, settings, 2 * HOUR)))
    run: Run = pickle.loads(saved.read_bytes())
    return run


def present_settings(server: str, deployment: Deployment) -> list[str]:
    size = f"{deployment.mebibytes}m"
    if server == "nginx":
        return rig_nginx.usual_settings(size, deployment.inactive)
    return rig_varnish.usual_settings(size)


def second_hour(log: Path) -> Path:
    """The rig's clock starts at 10:00."""
    warm = log.with_suffix(".warm.log")
    warm.write_text("".join(line for line in log.open() if re.search(r"\[\S+:11:\d\d:\d\d ", line)))
    return warm


def advice_for(present: Run, evidence: str, *options: str) -> Any:
    folder = present.current.parent / "advice"
    subprocess.run([BUILD / "lrubloom-advise", "--current", present.current, "--out", folder,
                    *options, second_hour(present.log(evidence))],
                   check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "advice.json").read_text())


def try_sizes(fidelity: Fidelity, server: str, deployment: Deployment) -> list[Outcome]:
    present = real_run(fidelity, server, deployment, present_settings(server, deployment))
    print(f"{server} before {deployment.name} hits {100 * present.hit_rate(HOUR):.2f}% now")
    outcomes = []
    for evidence in MOST_ERROR:
        for factor in FACTORS:
            capacity = f"--capacity={factor * deployment.mebibytes:g}MiB"
            answer = advice_for(present, evidence, capacity)["recommendation"]
            real = real_run(fidelity, server, deployment, answer["settings"]).hit_rate(HOUR)
            rates = (answer["hit_rate"], answer["hit_rate_low"], answer["hit_rate_high"], real)
            outcome = Outcome(evidence, factor, *(100 * rate for rate in rates))
            print(f"  {evidence:<8}{factor:5g} times the size: promised {outcome.promised:5.2f} "
                  f"({outcome.low:5.2f} to {outcome.high:5.2f}), real {outcome.real:5.2f}, "
                  f"error {outcome.promised - outcome.real:+5.2f}", flush=True)
            outcomes.append(outcome)
    return outcomes


def judge(fidelity: Fidelity, claim: str, is_met: bool) -> None:
    print(f"{claim}: {'ok' if is_met else 'MISSED'}")
    fidelity.missed += [] if is_met else [claim]


def judge_sizes(fidelity: Fidelity, server: str, outcomes: list[Outcome]) -> None:
    for evidence, limits in MOST_ERROR.items():
        for is_above, most in enumerate(limits):
            errors = [abs(each.promised - each.real) for each in outcomes
                      if each.evidence == evidence and (each.factor > 1) == is_above]
            judge(fidelity, f"{server}, {evidence}, {'above' if is_above else 'up to'} the present "
                  f"size: mean error {statistics.mean(errors):.2f}, worst {max(errors):.2f}, "
                  f"at most {most}", max(errors) <= most)
    covered = sum(each.low <= each.real <= each.high for each in outcomes)
    judge(fidelity, f"{server}: {covered} of {len(outcomes)} ranges hold the truth",
          covered >= LEAST_COVERED * len(outcomes))
    width = max(each.high - each.low for each in outcomes if each.factor <= 1)
    judge(fidelity, f"{server}: the widest range up to the present size is {width:.2f} points",
          width <= MOST_WIDTH)


def run(fidelity: Fidelity) -> None:
    for server in "nginx", "varnish":
        judge_sizes(fidelity, server, [outcome for deployment in DEPLOYMENTS
                                       for outcome in try_sizes(fidelity, server, deployment)])
