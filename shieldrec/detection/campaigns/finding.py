"""The accounts and ratings of one campaign."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Finding:
    """The accounts behind one group, with the probability that each is the campaign's. `fake` says that
    they look made for it, and `flaggable` marks those whose own profile bears that out. `ratings` holds their
    `votes` for its targets, and marks those that are `excess`: they go even if the account stays. A finding
    that rests on no group has its own `reason`. They are `odd` if they look more like fakes than being held
    out, or a list in common, can explain."""

    users: np.ndarray
    probabilities: np.ndarray
    fake: bool
    flaggable: np.ndarray
    ratings: pd.DataFrame
    logit: float
    item: int = -1
    reason: str = ""
    odd: bool = False

    @property
    def likely(self) -> np.ndarray:
        """The users who more likely took part than not."""
        return self.users[self.probabilities > 0.5]

    @classmethod
    def certain(
        cls, users: np.ndarray, ratings: pd.DataFrame, logit: float, fake: bool = False, item: int = -1
    ) -> Finding:
        """Where there is no doubt who took part, all their `ratings` of the targets are excess."""
        everyone = np.ones(len(users), bool)
        return cls(users, 1.0 * everyone, fake, everyone & fake, ratings.assign(excess=True), logit, item)
