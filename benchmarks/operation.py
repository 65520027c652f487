"""Parts for the shield at work: campaigns side by side, a detector fitted in the past, and false alarms."""

import numpy as np

from shieldrec import Detector
from shieldrec.attacks import scenario
from shieldrec.evaluation.protocol import draw_users

CAMPAIGNS = [
    {"kind": "average", "size": 0.05, "filler": 0.05},
    {"kind": "sampling", "size": 0.03},
    {"kind": "popular", "size": 0.04, "filler": 0.05, "nuke": True},
]


def three_campaigns(ratings, targets, seed, size):
    """Each has its own size and target."""
    return scenario.launch(ratings, CAMPAIGNS, seed)


def fitted_earlier(ratings, seed, share=0.8):
    """Fit on the first `share` of the log by time, and scan all of it."""
    past = ratings.take(ratings.times <= np.quantile(ratings.times, share))
    return Detector(seed, threads=1).fit(past).scan(ratings)


def flag_audience(ratings, seed, audience):
    """Flag the users whom an experiment with that `audience` measures on."""
    return draw_users(ratings, audience, seed)
