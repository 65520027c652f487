"""The calls that are timed. Each gets a new process, and loads its libraries before the clock runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count
from threadpoolctl import threadpool_limits

import shieldrec
from shieldrec import attacks, datasets
from shieldrec.evaluation.speed.costs import Cost, peak_mb, timed
from shieldrec.evaluation.speed.logs import Removal, Stored, removal
from shieldrec.files import write_csv

PROFILES = 1000
SMALL = 1_500_000  # ratings, up to which a call is short enough to be repeated


@dataclass(frozen=True)
class Scanned:
    """`idle_mb` is what the process held before it loaded the log."""

    cost: Cost
    idle_mb: float
    removal: Removal | None
    uses: dict[str, Cost]


def scan(log: Stored, seed: int, uses: bool) -> Scanned:
    """A whole default scan and, with `uses`, what can be done after one."""
    _warm_up()
    idle, ratings, detector = peak_mb(), log.load(), shieldrec.Detector(seed)
    cost, verdict = timed(partial(detector.fit_scan, ratings), 2 if len(ratings) <= SMALL else 1)
    costs = {}
    if uses:
        middle = pd.Series(ratings.users).value_counts().index[ratings.n_users // 2]
        costs["score"] = timed(partial(detector.score, ratings.take(ratings.users == middle)), 20)[0]
        costs["scan"] = timed(partial(detector.scan, ratings))[0]
        costs["clean"] = timed(partial(verdict.clean, ratings), 3)[0]
    return Scanned(cost, idle, removal(verdict, ratings, log.planted) if log.planted else None, costs)


def on_devices(log: Stored, seed: int) -> tuple[Cost, Cost, int]:
    """A scan on the GPU and on the CPU, and the users whom only one of the two flags."""
    ratings = log.load()
    (gpu, one), (cpu, other) = (
        timed(partial(shieldrec.scan, ratings, seed=seed, device=device), 4) for device in ("cuda", "cpu")
    )
    return gpu, cpu, len(set(one.flagged) ^ set(other.flagged))


def svd_fit(log: Stored) -> Cost:
    """The fit alone, on a trainset that is already built."""
    import surprise

    trainset = log.load().to_surprise().build_full_trainset()
    return timed(partial(surprise.SVD(random_state=0).fit, trainset), 2 if log.ratings <= SMALL / 5 else 1)[0]


def als_fit(log: Stored) -> Cost | None:
    """The yardstick: the fit alone, with 64 factors on every core and, as implicit asks, BLAS on one. None
    without that library."""
    if not find_spec("implicit"):
        return None
    from implicit.cpu.als import AlternatingLeastSquares

    matrix = log.load().to_matrix().astype("float32")
    with threadpool_limits(1, "blas"):
        model = partial(AlternatingLeastSquares, 64, num_threads=cpu_count(), random_state=0)
        return timed(lambda: model().fit(matrix, show_progress=False), 2 if log.ratings <= SMALL else 1)[0]


def shielded_svd(log: Stored) -> tuple[Cost, Cost]:
    """The fit, from `Ratings`, and the top 10 for every user."""
    import surprise

    _warm_up()
    model = shieldrec.shield(surprise.SVD(random_state=0))
    return timed(partial(model.fit, log.load()))[0], timed(model.recommend, 2)[0]


def attack(log: Stored, learned: bool, seed: int) -> dict[str, Cost]:
    """Each kind. Every run works out the log's statistics anew."""
    ratings, tiny = log.load(), datasets.synthetic()
    targets, costs = attacks.pick_targets(ratings, seed=seed), {}
    for name, kind in attacks.KINDS.items():
        if kind.learned == learned:
            if learned:
                import torch  # noqa: F401 (loading it is not timed)
            else:
                kind()(tiny)
            work = partial(kind(accounts=min(PROFILES, ratings.n_users // 2)), ratings, targets, seed)
            costs[name] = timed(work, 1 if learned else 3)[0]
    return costs


def read(reader: Callable[..., Any], path: Path, options: dict[str, Any], repeats: int) -> Cost:
    return timed(partial(reader, path, **options), repeats)[0]


def write(log: Stored, with_pandas: bool) -> Cost:
    frame, path = log.load().to_frame(), log.path.with_suffix(".written")
    return timed(
        partial(frame.to_csv, path, index=False) if with_pandas else partial(write_csv, frame, path)
    )[0]


def _warm_up() -> None:
    """A scan that finds a campaign has run every compiled function."""
    tiny = datasets.synthetic(users=200, items=300)
    shieldrec.scan(attacks.inject(tiny, attacks.Average(size=0.15)(tiny)))
