"""A paid ring has many clients. Once one is found, its raters are evidence about the rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from shieldrec.detection.audiences.groups import divergence
from shieldrec.detection.audiences.scoring import GroupScorer, ranked
from shieldrec.detection.campaigns.targets import votes
from shieldrec.detection.log import Log

LIKE_MINDED = 3  # the odds ratio by which any set of users may prefer an item


@dataclass(frozen=True, eq=False)
class Accomplices:
    """A mask of the `users` who took part in a campaign, their `share` of the log's ratings, and the `counts`
    of their other votes by item and direction."""

    users: np.ndarray
    share: float = 0
    counts: pd.Series | None = None

    @classmethod
    def none(cls, users: int) -> Accomplices:
        return cls(np.zeros(users, bool))

    @property
    def usual(self) -> float:
        """Their share of an honest audience: their `share`, at `LIKE_MINDED` times the odds."""
        return float(expit(logit(np.clip(self.share, 1e-4, 0.99)) + np.log(LIKE_MINDED)))

    def joined_by(self, log: Log, users: np.ndarray, item: int) -> Accomplices:
        """With `users`, who were found on `item`."""
        users, everyone = users[~self.users[users]], self.users.copy()
        everyone[users] = True
        counts = votes(log.take(users), users).query("item != @item").value_counts(["item", "push"])
        counts = counts if self.counts is None else counts.add(self.counts, fill_value=0)
        return Accomplices(everyone, log.lengths[everyone].sum() / log.lengths.sum(), counts)

    def rescored(self, groups: pd.DataFrame, scorer: GroupScorer) -> pd.DataFrame:
        """`groups` with the evidence `accomplices`: the root of 2 n KL(their share of the item's n votes,
        the `usual` one)."""
        assert self.counts is not None
        found = groups.join(self.counts.rename("found"), on=["item", "push"])["found"]
        near = groups[found >= 2]
        sizes = near.groupby(["item", "push"])["members"].transform("max")
        share = (found[near.index] / sizes).clip(self.usual, 1)
        near = scorer.score(near.assign(accomplices=np.sqrt(2 * sizes * divergence(share, self.usual))))
        return ranked(pd.concat([groups[~(found >= 2)], near]))
