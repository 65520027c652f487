"""Sixty nights of one state: when alerts come, whether ids hold, and whether kills lose a decision.

    python benchmarks/replay.py ml-100k --seed 11

The genuine log grows over its last sixty days. Each campaign arrives in waves, whose ratings are moved into
the day of their arrival. The first is confirmed and the second rejected, a night after each is found. On the
nights of the kills, `shieldrec scan` is killed at a random point before the night's scan is run again.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from time import monotonic

import numpy as np
import pandas as pd

from shieldrec import Ratings, datasets
from shieldrec.attacks import scenario
from shieldrec.state import State

NIGHTS, DAY = 60, 86400
KILLS = range(22, NIGHTS, 4)
# A campaign, the share of its accounts that arrives on each night, and the analyst's decision.
CAMPAIGNS = [
    ({"kind": "bandwagon", "size": 0.06, "filler": 0.03, "target_count": 2}, {8: 0.7, 30: 0.3}, "confirm"),
    ({"kind": "average", "size": 0.05, "filler": 0.05}, {17: 0.9, 24: 0.05, 45: 0.05}, "reject"),
    ({"kind": "sampling", "size": 0.08, "nuke": True, "band": "popular"}, {36: 0.7, 51: 0.3}, None),
]


def whole_log(genuine, attacks, start, rng):
    parts = [genuine.to_frame()]
    for fakes, (_, waves, _) in zip(attacks, CAMPAIGNS, strict=True):
        places = rng.permutation(fakes.n_users) / fakes.n_users
        nights = np.array(list(waves))[np.searchsorted(np.cumsum(list(waves.values())), places, "right")]
        arrivals = start + DAY * (nights - rng.uniform(0.2, 0.9, fakes.n_users))
        rows = fakes.to_frame()
        since = rows["timestamp"] - rows.groupby("user")["timestamp"].transform("min")
        parts.append(rows.assign(timestamp=(arrivals[fakes.users] + since % (DAY / 10)).round()))
    return pd.concat(parts, ignore_index=True)


def run_scan(log, folder, seconds=None):
    """The command's duration, or None if it was killed after `seconds`."""
    log.to_csv(folder / "ratings.csv", index=False)
    command = [sys.executable, "-m", "shieldrec", "scan", "ratings.csv", "--state", "state", "--threads", "1"]
    began = monotonic()
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(command, cwd=folder, timeout=seconds, check=True, capture_output=True)
        return monotonic() - began


def replay(genuine, seed, folder):
    rng, state = np.random.default_rng(seed), State(folder / "state")
    attacks = scenario.launch(genuine, [campaign for campaign, _, _ in CAMPAIGNS], seed)
    start = genuine.times.max() - NIGHTS * DAY
    whole, ids, alerts = whole_log(genuine, attacks, start, rng), {}, {}
    aims = {target: place for place, fakes in enumerate(attacks) for target in fakes.targets}
    decided, duration, kills, lost = {}, None, 0, 0
    for night in range(1, NIGHTS + 1):
        log = whole[whole["timestamp"] <= start + night * DAY]
        if night in KILLS and duration:
            kills += run_scan(log, folder, duration * rng.uniform(0.3, 0.9)) is None
            lost += len(decided.keys() - {record.campaign for record in state.findings() if record.decision})
        with state.scan(Ratings.from_frame(log), settings={"seed": seed, "threads": 1}) as verdict:
            campaigns = verdict.campaigns
        if night in KILLS and not duration:
            duration = run_scan(log, folder)
        for number, targets in campaigns.groupby("campaign"):
            place = next((aims[item] for item in targets["item"] if item in aims), f"stray {number}")
            ids.setdefault(place, set()).add(number)
            if (status := targets["status"].iloc[0]) != "known":
                alerts.setdefault(place, []).append(f"{night} {status}")
            elif place in aims.values() and (decision := CAMPAIGNS[place][2]) and number not in decided:
                state.review(**{decision: [number]})
                decided[number] = night
    for place in [*range(len(CAMPAIGNS)), *ids.keys() - aims.values()]:
        plan, waves, decision = CAMPAIGNS[place] if place in aims.values() else ({"kind": place}, {}, None)
        print(f"{plan['kind']}: waves {list(waves)}, {decision or 'open'}, ids {sorted(ids.get(place, ()))},")
        print(f"  alerts {alerts.get(place, [])}")
    print(f"{kills} scans killed, {lost} decisions lost")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", help="a rating file with times, or a MovieLens name")
    parser.add_argument("--seed", type=int, default=11)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        replay(datasets.load(args.log), args.seed, Path(folder))
