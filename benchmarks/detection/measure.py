"""Measure the detector, and write a CSV file per part. It needs SHIELDREC_DATA.

python benchmarks/detection/measure.py [PART ...]
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from adaptive import search
from enthusiasm import SAMPLES, SCENES
from joblib import Parallel, delayed
from operation import day_by_day, three_campaigns
from real import judged
from strangers import STRANGERS
from trials import FILES, MAIN, SEEDS, load, scan, svd, trial

from shieldrec import Ratings
from shieldrec.attacks import KINDS
from shieldrec.evaluation.protocol import accuracy, split
from shieldrec.progress import track

RESULTS = Path(__file__).parents[1] / "results" / "detection"
SIZES = (0.03, 0.05, 0.1, 0.15, 0.25)
FAMILY_KINDS = {
    "random": ("random", "average", "bandwagon", "segment", "love-hate"),
    "popular": ("popular",),
    "copied": ("sampling", "power-user"),
    "paraphrased": ("generative",),
    "drive-by": ("drive-by",),
}
OMISSIONS = ("nothing", "deepwalk", "cnn", "likeness", "twins", "companions", "time", "campaigns")

Runs = Iterator[tuple[dict, Callable]]


def textbook() -> Runs:
    for kind, size, timing, seed in product(
        list(KINDS)[:3], (0.01, 0.05, 0.15), ("burst", "borrowed"), SEEDS
    ):
        harm = kind == "average" and size > 0.01 and timing == "borrowed"
        attack = KINDS[kind](size=size, filler=0.05, timing=timing)
        keys = {"kind": kind, "size": size, "timing": timing, "seed": seed}
        yield keys, partial(trial, "ml-100k", attack, seed, harm=harm)


def kinds() -> Runs:
    """Each seed runs at 1% and at one of `SIZES`, which it takes in turn from kind to kind."""
    for data, (turn, kind), timed, seed in product(MAIN, enumerate(KINDS), (True, False), SEEDS):
        for size in (0.01, SIZES[(seed + turn) % len(SIZES)]):
            keys = {"data": data, "kind": kind, "size": size, "timed": timed, "seed": seed}
            yield keys, partial(trial, data, KINDS[kind](size=size), seed, timed, harm=timed and size > 0.01)


def families() -> Runs:
    for data, (family, members), seed in product(MAIN, FAMILY_KINDS.items(), SEEDS):
        kind = members[seed % len(members)]
        keys = {"data": data, "left_out": family, "kind": kind, "seed": seed}
        yield keys, partial(trial, data, KINDS[kind](size=0.05), seed, without=(family,))


def strangers() -> Runs:
    for data, (name, (attack, band)), seed in product(MAIN[:2], STRANGERS.items(), SEEDS):
        yield (
            {"data": data, "attack": name, "seed": seed},
            partial(trial, data, attack, seed, harm=True, band=band),
        )


def ablation() -> Runs:
    """At 1% size, where the detector has the least to go on."""
    hard = ("average", "popular", "sampling", "generative")
    for omitted, data, kind, timed, seed in product(OMISSIONS, MAIN[:2], hard, (True, False), SEEDS):
        keys = {"without": omitted, "data": data, "kind": kind, "timed": timed, "seed": seed}
        without = tuple({omitted} - {"nothing"})
        yield keys, partial(trial, data, KINDS[kind](size=0.01), seed, timed, without)


def adaptive() -> Runs:
    for data, seed in zip(MAIN[::-1], SEEDS, strict=False):
        yield {"data": data, "seed": seed}, partial(search, data, seed)


def clean() -> Runs:
    for data, seed in product(FILES, SEEDS):
        yield {"data": data, "scene": "as it is", "seed": seed}, partial(_lost, data, None, seed)
    for data, scene, seed in [*product(FILES, SAMPLES, SEEDS), *product(MAIN, SCENES, SEEDS)]:
        yield {"data": data, "scene": scene.__name__, "seed": seed}, partial(_lost, data, scene, seed)


def accuracy_kept() -> Runs:
    for data in sorted(FILES.keys() - {"lastfm-hetrec"}):
        yield {"data": data, "seed": SEEDS[0]}, partial(_errors, data, SEEDS[0])


def real() -> Runs:
    attacked = ("attacked-filmtrust", "attacked-filmtrust, 5 lowered to 4", "attacked-beauty")
    fraud = ("amazon-spammers", "yelpchi", "bitcoin-otc")
    cases = [*product(attacked + fraud, ["none"]), (fraud[0], "100"), *product(fraud, ["5-fold"])]
    for (data, labels), seed in product(cases, SEEDS):
        yield {"data": data, "labels": labels, "seed": seed}, partial(judged, data, seed, labels)


def campaigns() -> Runs:
    return (({"seed": seed}, partial(three_campaigns, seed)) for seed in SEEDS)


def daily() -> Runs:
    for kind, seed in product(("average", "popular"), SEEDS):
        yield {"kind": kind, "seed": seed}, partial(day_by_day, kind, seed)


def _lost(data: str, scene: Callable | None, seed: int) -> dict[str, float]:
    log = load(data)
    if scene:
        log = Ratings.from_frame(scene(log.to_frame(), np.random.default_rng(seed)))
    verdict = scan(log, seed)
    return {"users": log.n_users, "flagged": len(verdict.flagged), "dropped": len(verdict.dropped)}


def _errors(data: str, seed: int) -> dict[str, float]:
    train, test = split(load(data), seed=seed)
    verdicts = {"bare_mae": None, "shielded_mae": scan(train, seed)}
    return {name: accuracy(svd(train, verdict), train, test)["mae"] for name, verdict in verdicts.items()}


def _rows(keys: dict, run: Callable) -> list[dict]:
    found = run()
    return [keys | row for row in (found if isinstance(found, list) else [found])]


PARTS = {
    part.__name__: part
    for part in (
        clean,
        real,
        textbook,
        campaigns,
        daily,
        accuracy_kept,
        families,
        strangers,
        kinds,
        ablation,
        adaptive,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    RESULTS.mkdir(exist_ok=True)
    for name in args.parts or PARTS:
        runs = list(PARTS[name]())
        done = Parallel(args.jobs, return_as="generator")(delayed(_rows)(*run) for run in runs)
        table = pd.DataFrame([row for rows in track(done, name, True, len(runs)) for row in rows])
        table.round(4).to_csv(RESULTS / f"{name}.csv", index=False)
