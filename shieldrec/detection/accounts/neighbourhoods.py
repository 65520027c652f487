"""Neighbourhood means: what the other raters of an account's items are like."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldrec.signals.timelines import Timelines


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """Ratings sorted into `cells`: the authors of one cell's ratings are neighbours."""

    starts: np.ndarray
    owners: np.ndarray
    cells: np.ndarray

    @classmethod
    def of_items(cls, timelines: Timelines) -> Neighbourhoods:
        return cls(timelines.starts[:-1], timelines.owners, timelines.items)

    @classmethod
    def of_opinions(cls, timelines: Timelines) -> Neighbourhoods:
        """Those who gave an item about the same rating."""
        return cls(
            timelines.starts[:-1],
            timelines.owners,
            timelines.items * 5 + np.round(timelines.levels * 4).astype(np.int32),
        )

    @classmethod
    def of_periods(cls, timelines: Timelines, seconds: float) -> Neighbourhoods:
        """Those who rated an item in the same period."""
        periods = np.nan_to_num(timelines.times // seconds).astype(np.int64)
        return cls(
            timelines.starts[:-1],
            timelines.owners,
            np.unique((periods << 32) + timelines.items, return_inverse=True)[1],
        )

    def around(self, values: np.ndarray, known: np.ndarray | None = None, prior: float = 3) -> np.ndarray:
        """For each rating, the mean of `values` (one per user) over the others in its cell who are
        `known`, with `prior` imagined raters at the overall mean."""
        known = np.ones(len(values), bool) if known is None else known
        weights, own = known[self.owners], np.where(known, values, 0)[self.owners]
        total = np.bincount(self.cells, own)[self.cells] - own + prior * values[known].mean()
        return total / (np.bincount(self.cells, weights)[self.cells] - weights + prior)

    def mean(self, per_rating: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners, per_rating) / np.bincount(self.owners)
