"""The public functions and commands whose work grows with their input, ready to be timed at any size.

A size is a number of ratings. The social detectors get about a tenth as many links, forwards or friendships,
and a hundredth as many profiles.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import shieldrec
from shieldrec import attacks, datasets, evaluation, files, recommenders
from shieldrec.evaluation.speed.costs import Cost, timed

Calls = Iterator[tuple[str, Callable[[], Any]]]
WARM_UP = 20_000


def measure(group: str, size: int, seed: int, folder: Path) -> dict[str, Cost]:
    """Each call of one of the `GROUPS`, after a smaller one has loaded and compiled what it needs."""
    for _, call in GROUPS[group](min(size, WARM_UP), seed, folder):
        call()
    return {name: timed(call)[0] for name, call in GROUPS[group](size, seed, folder)}


def command_lines(size: int, seed: int, folder: Path) -> dict[str, list[str | Path]]:
    """The words of each command, in an order in which they can run. Their inputs are left in `folder`."""
    path, state = folder / f"ratings-{size}.csv", folder / f"state-{size}"
    ratings, out = _attacked(size, seed)[0], ["--out", folder / "out"]
    files.write_csv(ratings.to_frame(), path)
    lines: dict[str, list[Any]] = {
        "scan": [path, *out],
        "scan --state": [state, path, *out],
        "review": [state],
        "explain": [path, "--item", str(ratings.item_ids[0]), *out],
        "attack": [path, *out],
    }
    for method, (table, labels) in _social_inputs(size, seed).items():
        data, known = (folder / f"{method}-{size}-{part}.csv" for part in ("data", "labels"))
        files.write_csv(table, data)
        files.write_csv(pd.DataFrame(list(labels.items()), columns=["id", "label"]), known)
        lines[f"social {method}"] = [data, "--labels", known, *out]
    return {name: [*name.split(), *words] for name, words in lines.items()}


def _attacked(size: int, seed: int) -> tuple[shieldrec.Ratings, attacks.Fakes]:
    ratings = datasets.synthetic(ratings=size, seed=seed)
    fakes = attacks.Average(size=0.05, length="real")(ratings, seed=seed)
    return attacks.inject(ratings, fakes), fakes


def _detection(size: int, seed: int, folder: Path) -> Calls:
    from shieldrec.detection import classic

    (ratings, fakes), detector = _attacked(size, seed), shieldrec.Detector(seed)
    frame, created = ratings.to_frame(), set(fakes.created)
    labels = {user: int(user in created) for user in ratings.user_ids[::3]}
    verdicts: list[shieldrec.Verdict] = []
    yield "scan with labels", partial(shieldrec.scan, ratings, labels)
    yield "Detector.fit_scan", lambda: verdicts.append(detector.fit_scan(ratings))
    yield "Detector.scan", partial(detector.scan, ratings)
    yield "Detector.score", partial(detector.score, ratings)
    yield "Detector.save", partial(detector.save, folder / "detector.npz")
    yield "Detector.load", partial(shieldrec.Detector.load, folder / "detector.npz")
    yield "Verdict.clean", partial(verdicts[0].clean, frame)
    yield "Verdict.summary", verdicts[0].summary
    yield "pca_selection", partial(classic.pca_selection, ratings, len(created))
    yield "fap", partial(classic.fap, ratings, labels, len(created))
    yield "degree_sad", partial(classic.degree_sad, ratings, labels)
    yield "rdma_attributes", partial(classic.rdma_attributes, ratings, labels)
    yield "fraudar", partial(classic.fraudar, ratings)


def _data(size: int, seed: int, folder: Path) -> Calls:
    ratings = datasets.synthetic(ratings=size, seed=seed)
    frame = ratings.to_frame()
    yield "synthetic", partial(datasets.synthetic, ratings=size, seed=seed)
    yield "write_csv", partial(files.write_csv, frame, folder / "written.csv")
    yield "read_ratings", partial(files.read_ratings, folder / "written.csv")
    yield "Ratings.from_frame", partial(shieldrec.Ratings.from_frame, frame)
    yield "Ratings.from_matrix", partial(shieldrec.Ratings.from_matrix, ratings.to_matrix())
    yield "Ratings.to_surprise", ratings.to_surprise
    for split in (evaluation.split, evaluation.split_by_time, evaluation.leave_last_out):
        yield split.__name__, partial(split, ratings)
    yield "simulate_accounts", partial(attacks.simulate_accounts, ratings)
    for kind in (*attacks.KINDS.values(), *attacks.EVENTS.values()):
        yield f"attacks.{kind.__name__}", partial(kind(), ratings, seed=seed)


def _models(size: int, seed: int, folder: Path) -> Calls:
    ratings = datasets.synthetic(ratings=size, seed=seed)
    for name in ("UserKNN", "DeepWalkNeighbours", "KMeansSegments", "PLSASegments"):
        model = getattr(recommenders, name)()
        yield f"{name}.fit", partial(model.fit, ratings)
        yield f"{name}.recommend, 100 users", partial(model.recommend, ratings.user_ids[:100])


def _social(size: int, seed: int, folder: Path) -> Calls:
    for method, (table, labels) in _social_inputs(size, seed).items():
        yield f"social.{method}", partial(getattr(shieldrec.social, method), table, labels)


def _social_inputs(size: int, seed: int) -> dict[str, tuple[pd.DataFrame, dict[Any, int]]]:
    simulate, rng = shieldrec.social.simulate, np.random.default_rng(seed)
    edges, roles = simulate.spam_network(max(size // 30, 2000), seed=seed)
    spammers = (roles == "spammer").astype(int).to_dict()
    fake = rng.random(size // 100) < 0.3
    table = pd.DataFrame(rng.poisson(5 + fake[:, None], (len(fake), 12))).add_prefix("count ")
    return {
        "profiles": (table.reset_index(names="id"), dict(enumerate(fake.astype(int).tolist()))),
        "links": (edges, spammers),
        "bridges": (edges, spammers),
        "cascades": simulate.forward_log(max(size // 500, 60), seed=seed)[:2],
        "friends": simulate.friendships(size // 1000, seed=seed),
    }


GROUPS: dict[str, Callable[[int, int, Path], Calls]] = {
    "social": _social,
    "detection": _detection,
    "models": _models,
    "data": _data,
}
