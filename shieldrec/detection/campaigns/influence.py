"""Praise from accounts that scorn everything else.

A recommender that learns each user's bias reads a top rating from such an account as several from anybody
else. So two or three of them, too few to form a group, can lift an item to the top.
"""

from dataclasses import replace

import numpy as np

from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.standing import PRIOR_RATINGS
from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.campaigns.targets import votes
from shieldrec.detection.log import Log
from shieldrec.detection.settings import CAMPAIGN, HARSH, INFLUENCE
from shieldrec.findings import count
from shieldrec.signals.item_statistics import COUNT, LEVELS

MOST_ACCOUNTS = 5000
MOST_BIAS = 1.0  # many harsh raters of a well-known item count as no more


def find_influence(log: Log, seen: Assessment, threshold: float) -> list[Finding]:
    """A finding for each item on which the accounts of `HARSH` bias have much influence: the gain that it
    owes to their high ratings, times the sum of their biases.

    An account's bias is its generosity, shrunk as in the baseline predictor of Koren (2008). In the gain, its
    rating counts with that bias taken away.
    """
    accounts, standing = seen.accounts, seen.group_scorer.baseline.standing
    bias = accounts.generosity * accounts.lengths / (accounts.lengths + PRIOR_RATINGS)
    harsh = np.flatnonzero(accounts.present & (bias < -HARSH))
    harsh = harsh[np.argsort(bias[harsh], kind="stable")[:MOST_ACCOUNTS]]
    ratings = votes(log.take(harsh), harsh).query("push")
    by_item = ratings.assign(bias=bias[ratings["user"]], count=1).groupby("item")
    praises, levels, biases = by_item[["count", "level", "bias"]].transform("sum").to_numpy(float).T
    raters, totals = seen.statistics.sums[ratings["item"]][:, [COUNT, LEVELS]].T
    gain = standing.gain(raters, totals - biases, praises, levels - biases)
    influential = ratings[gain * np.minimum(-biases, MOST_BIAS) > INFLUENCE * threshold / CAMPAIGN]
    return [
        replace(
            Finding.certain(theirs["user"].to_numpy(), theirs, threshold, item=item),
            reason=f"{count(len(theirs), 'high rating')} came from accounts that rate nearly all else low.",
        )
        for item, theirs in influential.groupby("item")
    ]
