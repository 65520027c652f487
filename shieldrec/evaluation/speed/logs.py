"""The logs to measure on. They are made in other processes, so that the measuring one stays small."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shieldrec import attacks, datasets
from shieldrec.files import write_csv
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict

MOST_FAKES = 500  # in an attacked log, which has one for every 20 users if that is fewer


class Removal(NamedTuple):
    """F1 is over accounts. An account may stay, and lose only its rating of the target."""

    f1: float
    target_ratings_removed: float
    genuine_ratings_removed: int


@dataclass(frozen=True)
class Stored:
    """A log in a scratch folder. Its last `planted` rows are those of an attack."""

    name: str
    ratings: int
    path: Path
    planted: int = 0

    def load(self) -> Ratings:
        with self.path.open("rb") as file:
            return pickle.load(file)


def store_file(source: Path, attacked: bool, seed: int, path: Path) -> Stored:
    return _store(datasets.load(source), f"{source.parent.name}/{source.name}", attacked, seed, path)


def store_synthetic(shape: str, size: int, attacked: bool, seed: int, path: Path) -> Stored:
    """Clicks are the movies' log without its ratings."""
    ratings = datasets.synthetic(ratings=size, shape="movies" if shape == "clicks" else shape, seed=seed)
    if shape == "clicks":
        ratings = replace(ratings, values=None, scale=None)
    return _store(ratings, f"synthetic {shape}", attacked, seed, path)


def as_csv(log: Stored) -> Path:
    path = log.path.with_suffix(".csv")
    if not path.exists():
        write_csv(log.load().to_frame(), path)
    return path


def removal(verdict: Verdict, ratings: Ratings, planted: int) -> Removal:
    """What `verdict` does to `ratings`, of which the last `planted` are an attack's."""
    kept, genuine = verdict.keeps_rows(ratings), len(ratings) - planted
    fakes = ratings.user_ids[np.unique(ratings.users[genuine:])].astype(str)
    found = fakes.isin([str(user) for user in verdict.flagged]).sum()
    on_target = ratings.items[genuine:] == np.bincount(ratings.items[genuine:]).argmax()
    return Removal(
        float(2 * found / (len(verdict.flagged) + len(fakes))),
        float(np.mean(~kept[genuine:][on_target])),
        int(np.sum(~kept[:genuine])),
    )


def _store(ratings: Ratings, name: str, attacked: bool, seed: int, path: Path) -> Stored:
    genuine = len(ratings)
    if attacked:
        campaign = attacks.Average(accounts=min(MOST_FAKES, ratings.n_users // 20), length="real")
        ratings, name = attacks.inject(ratings, campaign(ratings, seed=seed)), f"{name}, attacked"
    with path.open("wb") as file:
        pickle.dump(ratings, file, pickle.HIGHEST_PROTOCOL)
    return Stored(name, len(ratings), path, len(ratings) - genuine)
