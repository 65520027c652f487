"""How much an account behaves as paid reviewers do. They look nothing like simulated profiles."""

import numpy as np

from shieldrec.signals.item_statistics import COUNT, HIGH, PRAISE, ItemStatistics
from shieldrec.signals.profile_features import PROFILE_FEATURES
from shieldrec.signals.timelines import Timelines

# What marks the review of a throw-away account, per unit of each statistic.
THROW_AWAY_REVIEW = {
    "largest departure": 1.2,
    "share of top ratings": 0.1,
    "share of bottom ratings": 0.1,
    "mean of item popularity": -0.25,
    "mean of lateness among the item's raters": -0.1,
}
CREW, CREW_PRIOR = 6, 4  # the weight of the neighbours' praise, and the length at which it counts half
MOST_ALONE = 0.6
THROW_AWAY = 0.45
LONG_LIVED = -0.25


def paid_likeness(
    timelines: Timelines, statistics: ItemStatistics, counted: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """A number near 0 for an ordinary account, and up to about 1. It ranks accounts and never flags one.

    It adds two patterns. Hired crews meet on items whose other raters never criticise anything. And
    throw-away accounts live briefly, to give one extreme rating, against the consensus, to a small item.
    """
    starts, lengths, sums = timelines.starts[:-1], timelines.lengths, statistics.sums
    usual = sums[:, PRAISE].sum() / max(sums[:, COUNT].sum(), 1)
    praise = np.add.reduceat(timelines.levels >= HIGH, starts, dtype=float) / lengths
    others = np.maximum(sums[timelines.items, COUNT] - np.repeat(counted, lengths), 0)
    theirs = np.clip(sums[timelines.items, PRAISE] - np.repeat(counted * praise, lengths), 0, others)
    neighbours = np.add.reduceat((theirs + 3 * usual) / (others + 3), starts) / lengths - usual
    review = THROW_AWAY + sum(
        weight * features[:, PROFILE_FEATURES.index(name)] for name, weight in THROW_AWAY_REVIEW.items()
    )
    alone = review / lengths + LONG_LIVED * features[:, PROFILE_FEATURES.index("longest pause")]
    crew = CREW * neighbours.clip(min=-0.05) * lengths / (lengths + CREW_PRIOR)
    return (crew + MOST_ALONE * np.tanh(alone / MOST_ALONE)).astype(np.float32)
