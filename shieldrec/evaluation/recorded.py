"""Attacks that others made, replayed on the log that they came with."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.attacks import Fakes
from shieldrec.attacks.checks import check_number, check_share
from shieldrec.evaluation.logs import Log
from shieldrec.ratings import Ratings

DAY = 86400


@dataclass(frozen=True, kw_only=True)
class Recorded:
    """Stands in a suite for each of a log's recorded attacks, as it came or disguised.

    Each rating is put off by a random number of days below `days`. The share `target_shift` of the ratings
    of targets falls one step. `snap` puts all ratings on the log's own scale.
    """

    days: int = 0
    target_shift: float = 0.0
    snap: bool = False

    def __post_init__(self) -> None:
        check_number("days", self.days)
        check_share("target_shift", self.target_shift)

    def replay(self, log: Log, name: str, train: Ratings, seed: int) -> Fakes:
        """The rows of the attack `name`, less any pair that `train` holds already."""
        rows, rng = log.recorded[name], np.random.default_rng(seed)
        targets = recorded_targets(log, name, train)
        own = train.take(train.user_ids.isin(rows["user"])[train.users]).to_frame()
        pairs, taken = (pd.MultiIndex.from_frame(frame[["user", "item"]]) for frame in (rows, own))
        fakes = as_fakes(rows[~pairs.isin(taken)], train, targets)
        if self.days and fakes.times is not None:
            fakes = replace(fakes, times=fakes.times + DAY * rng.integers(self.days, size=len(fakes)))
        if train.scale is None or fakes.values is None:
            return fakes
        short = fakes.item_ids.isin(targets)[fakes.items] & (rng.random(len(fakes)) < self.target_shift)
        values = fakes.values - short * (train.scale.step or 1)
        return replace(fakes, values=train.scale.snap(values) if self.snap else values)


def recorded_targets(log: Log, name: str, train: Ratings) -> tuple[Any, ...]:
    """Those stated, or else the items given the attack's top rating or, on clicks, its most frequent one."""
    rows = log.recorded[name]
    if log.targets:
        targets = pd.Index(log.targets)
    elif log.ratings.scale is None:
        targets = pd.Index(rows["item"].mode())
    else:
        targets = pd.Index(rows.loc[rows["rating"] == rows["rating"].max(), "item"].unique())
    return tuple(targets[targets.isin(train.item_ids)].tolist())


def as_fakes(rows: pd.DataFrame, train: Ratings, targets: tuple[Any, ...]) -> Fakes:
    """A frame of fake ratings, with the columns that `train` has. Users of `train` count as hijacked."""
    users, user_ids = pd.factorize(rows["user"])
    items, item_ids = pd.factorize(rows["item"])

    def column(name: str, wanted: np.ndarray | None, default: float) -> np.ndarray | None:
        if wanted is None:
            return None
        return rows[name].to_numpy(float) if name in rows else np.full(len(rows), default)

    real = user_ids.isin(train.user_ids)
    return Fakes(
        users.astype(np.int32),
        items.astype(np.int32),
        column("rating", train.values, 1.0 if train.scale is None else train.scale.high),
        column("timestamp", train.times, np.nan),
        user_ids,
        item_ids,
        train.scale,
        created=tuple(user_ids[~real].tolist()),
        hijacked=tuple(user_ids[real].tolist()),
        targets=targets,
        new_items=tuple(item_ids[~item_ids.isin(train.item_ids)].tolist()),
    )
