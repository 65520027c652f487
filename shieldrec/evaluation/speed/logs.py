"""The logs to measure on. They are made in other processes, so that the measuring one stays small."""

from __future__ import annotations

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shieldrec import attacks, datasets
from shieldrec.files import write_csv
from shieldrec.ratings import Ratings

CAMPAIGN = attacks.Average(accounts=500, length="real")


@dataclass(frozen=True)
class Stored:
    """A log in a scratch folder. `fakes` are the accounts that were planted in it."""

    name: str
    ratings: int
    path: Path
    fakes: frozenset[Any] = frozenset()

    def load(self) -> Ratings:
        with self.path.open("rb") as file:
            return pickle.load(file)


def store_file(source: Path, path: Path) -> Stored:
    return _store(datasets.load(source), f"{source.parent.name}/{source.name}", path)


def store_synthetic(shape: str, size: int, attacked: bool, seed: int, path: Path) -> Stored:
    ratings = datasets.synthetic(ratings=size, shape=shape, seed=seed)
    if not attacked:
        return _store(ratings, f"synthetic {shape}", path)
    fakes = CAMPAIGN(ratings, seed=seed)
    return _store(
        attacks.inject(ratings, fakes), f"synthetic {shape}, attacked", path, frozenset(fakes.created)
    )


def as_csv(log: Stored) -> Path:
    path = log.path.with_suffix(".csv")
    if not path.exists():
        write_csv(log.load().to_frame(), path)
    return path


def f1(flagged: list[Any], fakes: frozenset[Any]) -> float:
    return 2 * len(fakes.intersection(flagged)) / (len(flagged) + len(fakes))


def _store(ratings: Ratings, name: str, path: Path, fakes: frozenset[Any] = frozenset()) -> Stored:
    with path.open("wb") as file:
        pickle.dump(ratings, file, pickle.HIGHEST_PROTOCOL)
    return Stored(name, len(ratings), path, fakes)
