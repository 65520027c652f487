"""What one round of the pipeline makes of every account and every audience."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.scoring import AccountScorer
from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.scoring import GroupScorer
from shieldrec.detection.log import Log
from shieldrec.signals.item_statistics import ItemStatistics


@dataclass(frozen=True, eq=False)
class Assessment:
    """`counted` marks the users that the round took for genuine. `statistics` are those of all users."""

    counted: np.ndarray
    statistics: ItemStatistics
    account_scorer: AccountScorer
    accounts: Accounts
    group_scorer: GroupScorer
    groups: pd.DataFrame

    def without(self, log: Log, users: np.ndarray, items: np.ndarray) -> Assessment:
        """That of `items` alone, with `users` left out of their audiences."""
        accounts, scorer = self.accounts.without(users), self.group_scorer
        groups = scorer.score(scorer.baseline(log.audiences(items), accounts))
        return replace(self, accounts=accounts, groups=groups)
