"""Whose profile an account repeats."""

import numpy as np
import pandas as pd

from shieldrec.report.outcome import Outcome
from shieldrec.signals.near_duplicates import SAME, DuplicateIndex
from shieldrec.signals.timelines import Timelines

LEAST_SHARED = 0.6
LEAST_EQUAL = 0.8
CHANCE = 1e-6  # that an account meets so close a match among all the others, if items were independent


def find_copies(outcome: Outcome, users: np.ndarray) -> pd.DataFrame:
    """For those of `users` (codes) who repeat another's profile: that `source`, the number of items that are
    `shared`, and how many of those have `equal` ratings.

    Copies of one original match each other too, so a source that is not flagged comes first.
    """
    everyone = Timelines.of(outcome.ratings)
    asked, lengths, found = everyone.take(users), outcome.lengths[users], []
    pools = [np.flatnonzero(~outcome.flagged)] * int(0 < outcome.flagged.sum() < len(everyone))
    for pool in [*pools, np.arange(len(everyone))]:
        index = DuplicateIndex.of(everyone.take(pool) if len(pool) < len(everyone) else everyone)
        matches, features = index.search(asked, pd.Index(pool).get_indexer(users))
        shared = np.rint(features[:, 1] * lengths).astype(int)
        equal = np.rint(features[:, 2] * (shared + 2)).astype(int)
        # Without ratings every shared item counts as equal, which then is no evidence.
        logit = features[:, 0] * np.sqrt(lengths) - SAME * shared * (outcome.ratings.scale is None)
        close = (shared >= LEAST_SHARED * lengths) & (equal >= LEAST_EQUAL * shared)
        table = pd.DataFrame({"source": pool[matches], "shared": shared, "equal": equal}, users)
        found.append(table[close & (logit > np.log(len(everyone) / CHANCE))])
    copies = pd.concat(found)
    return copies[~copies.index.duplicated()]
