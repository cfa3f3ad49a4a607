"""Advice for a web cache that is already running, end to end.

A real server serves a made-up site for two hours. The advice reads the log of the second hour and
the configuration, and is asked about other sizes. The server then starts again with the printed
lines, and its second hour is compared with the promise. So is each of the first three changes that
the advice suggests, made for real.
"""

import hashlib
import json
import pickle
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple, Optional

import rig_nginx
import rig_varnish
import site_forum
import site_gallery
import site_manuals
import site_maps
import site_news
import site_shop
from fidelity import Fidelity
from changed_site import ChangedSite
from rig import Run, Site
from server import BUILD, require

STARTED = time.time()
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


def real_run(fidelity: Fidelity, server: str, deployment: Deployment, settings: list[str],
             change: Optional[Any] = None) -> Run:
    """Each case is run once, or with --reuse once for all."""
    site = deployment.site
    case = [settings, *(change[field] for field in ("change", "family", "lines") if change)]
    if change:
        site = ChangedSite(site, server, change)
        settings = site.settings(settings)
    digest = hashlib.sha256(json.dumps(case).encode()).hexdigest()[:10]
    folder = BUILD / "fidelity" / f"{server}-{deployment.name}-{digest}"
    saved = folder / "run.pickle"
    if not saved.exists() or not (fidelity.reuse or saved.stat().st_mtime > STARTED):
        rig = rig_nginx if server == "nginx" else rig_varnish
        saved.write_bytes(pickle.dumps(rig.run(site, folder, settings, 2 * HOUR)))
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


def try_changes(fidelity: Fidelity, server: str, deployment: Deployment) -> list[bool]:
    """Whether each gains within a third of what was promised, or within a point."""
    present = real_run(fidelity, server, deployment, present_settings(server, deployment))
    verdicts = []
    for evidence in MOST_ERROR:
        advice = advice_for(present, evidence, f"--capacity={deployment.mebibytes}MiB")
        settings = advice["recommendation"]["settings"]
        before = real_run(fidelity, server, deployment, settings).hit_rate(HOUR)
        for change in [change for change in advice["what_if"] if change["risk"]][:3]:
            after = real_run(fidelity, server, deployment, settings, change).hit_rate(HOUR)
            promised, real = 100 * change["gain"], 100 * (after - before)
            verdicts.append(abs(real - promised) <= max(promised / 3, 1))
            print(f"  {evidence:<8}{change['change']} {change['family'] or ''}: promised "
                  f"{promised:+.2f}, real {real:+.2f}{'' if verdicts[-1] else ', MISSED'}",
                  flush=True)
    return verdicts


def judge_sizes(fidelity: Fidelity, server: str, outcomes: list[Outcome]) -> None:
    for evidence, limits in MOST_ERROR.items():
        for is_above, most in enumerate(limits):
            errors = [abs(each.promised - each.real) for each in outcomes
                      if each.evidence == evidence and (each.factor > 1) == is_above]
            fidelity.judge(f"{server}, {evidence}, {'above' if is_above else 'up to'} the present "
                           f"size: mean error {statistics.mean(errors):.2f}, "
                           f"worst {max(errors):.2f}, at most {most}", max(errors) <= most)
    covered = sum(each.low <= each.real <= each.high for each in outcomes)
    fidelity.judge(f"{server}: {covered} of {len(outcomes)} ranges hold the truth",
                   covered >= LEAST_COVERED * len(outcomes))
    width = max(each.high - each.low for each in outcomes if each.factor <= 1)
    fidelity.judge(f"{server}: the widest range up to the present size is {width:.2f} points",
                   width <= MOST_WIDTH)


def run(fidelity: Fidelity) -> None:
    require("nginx-light", "varnish")
    for server in "nginx", "varnish":
        outcomes, verdicts = [], []
        for deployment in DEPLOYMENTS:
            outcomes += try_sizes(fidelity, server, deployment)
            verdicts += try_changes(fidelity, server, deployment)
        judge_sizes(fidelity, server, outcomes)
        fidelity.judge(f"{server}: {sum(verdicts)} of {len(verdicts)} changes gain as promised",
                       all(verdicts))
