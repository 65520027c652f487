"""A training log with the truth about it: which rows an attack added, or which users are labelled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.attacks import Fakes, inject
from shieldrec.evaluation.logs import Log
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Poisoned:
    """`clean` with the rows of `campaigns`, which are attacks or honest events, after its own.

    With no campaign, the truth is that of the labels of `log`, if it has any.
    """

    log: Log
    clean: Ratings
    campaigns: tuple[Fakes, ...] = ()

    @cached_property
    def ratings(self) -> Ratings:
        ratings = inject(self.clean, *self.campaigns)
        scale, values = ratings.scale, ratings.values
        if scale is None or values is None:
            return ratings
        # Others' attacks can rate off the scale, and a scan of the file would take the wider one.
        ends = {"low": min(scale.low, float(values.min())), "high": max(scale.high, float(values.max()))}
        return replace(ratings, scale=replace(scale, **ends))

    @cached_property
    def added(self) -> np.ndarray:
        """For each row, whether a campaign added it."""
        return np.arange(len(self.ratings)) >= len(self.clean)

    @property
    def labelled(self) -> bool:
        return self.log.labels is not None and not self.campaigns

    @cached_property
    def known(self) -> np.ndarray:
        """For each user, whether the truth is known."""
        ids, labels = self.ratings.user_ids, self.log.labels
        return ids.isin(labels.index) if self.labelled and labels is not None else np.ones(len(ids), bool)

    @cached_property
    def fake(self) -> np.ndarray:
        """For each row, whether it is fake."""
        ratings, labels = self.ratings, self.log.labels
        if self.labelled and labels is not None:
            return ratings.user_ids.isin(labels.index[labels == 1])[ratings.users]
        sizes = [len(self.clean), *map(len, self.campaigns)]
        return np.repeat([False, *(not rows.honest for rows in self.campaigns)], sizes)

    @cached_property
    def real(self) -> np.ndarray:
        """For each row, whether it is known to be a real person's own."""
        return ~self.fake & self.known[self.ratings.users]

    @property
    def involved(self) -> np.ndarray:
        """For each user, whether the account holds a fake rating, be it new or hijacked."""
        return self.authors(self.fake)

    @property
    def genuine(self) -> np.ndarray:
        """For each user, whether a real person owns the account."""
        return self.authors(self.real)

    @property
    def directions(self) -> dict[Any, str]:
        """Each target of an attack, with "push" or "nuke"."""
        return {item: rows.direction for rows in self.campaigns if not rows.honest for item in rows.targets}

    def authors(self, rows: np.ndarray) -> np.ndarray:
        """For each user, whether any of the marked rows is theirs."""
        return np.bincount(self.ratings.users[rows], minlength=self.ratings.n_users) > 0

    def user_scores(self, verdict: Verdict) -> pd.Series:
        """The verdict's score of each user, and NaN for one whom it leaves out."""
        return verdict.users.set_index("user")["score"].reindex(self.ratings.user_ids)
