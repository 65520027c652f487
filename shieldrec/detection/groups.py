"""Evidence pooled over a group: all who gave one item a rating in one band at an end of the scale.

Every campaign must meet at its target, so its accounts stand together in such a group, however well
each is disguised.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldrec.detection.accounts import TRAITS
from shieldrec.signals.timelines import Timelines

# A band is a direction, and the least level in that direction. The wide ones catch a target shift.
BANDS = ((1, 0.87), (1, 0.72), (-1, 0.87), (-1, 0.72))
FEWEST = 5
TIERS = (0.015, 0.05, 0.15)  # the most suspect shares of the real users
LENGTH, TOP, BOTTOM, MEAN, COPY, COMPANY = (
    TRAITS.index(name)
    for name in (
        "length",
        "share of top ratings",
        "share of bottom ratings",
        "mean of rating",
        "odds of being a copy",
        "share of companion items",
    )
)
# Each measure, and the way in which it may move the odds of a campaign.
MEASURES = {
    "members": 1,
    "other raters": 0,
    "share of the raters": 1,
    "excess over the usual share": 1,
    "disagreement of the other raters": 1,
    "gap beside the band": 1,
    "sameness of the ratings": 1,
    "unanimity": 1,
    "unanimity past the keenest": 1,
    "band": 0,
    "members' habit of such ratings": -1,
    "members' odds": 1,
    "share of suspect members": 1,
    "weight of the members' odds": 1,
    "surprise at the suspect members": 1,
    "odds of the most suspect members": 1,
    "members' odds over the other raters'": 1,
    "members' odds of being copies": 1,
    "members' lack of companion items": 1,
    "members' length": -1,
    "members' length against the other raters'": -1,
    "members' oddness": 1,
    "members' uniformity": 1,
    "members' most uniform trait": 1,
    "shared taste": 0,
    "taste shared with the other raters": -1,
    "rare items in common": 0,
    "burst": 1,
    "burst against the other raters'": 1,
    "isolation in the authors' timelines": 1,
}
# The measures that rest on the account model, and those by which a kind of fake may differ from the next.
ODDS = (
    "members' odds",
    "share of suspect members",
    "weight of the members' odds",
    "surprise at the suspect members",
    "odds of the most suspect members",
    "members' odds over the other raters'",
)
LOOKS = (
    "members' odds of being copies",
    "members' lack of companion items",
    "shared taste",
    "taste shared with the other raters",
    "rare items in common",
)
# What each expert sees. Hijacked accounts are a fair sample of the users, which no small item's raters are.
OVERT = {name: way for name, way in MEASURES.items() if name not in LOOKS}
COVERT = {name: way for name, way in MEASURES.items() if name not in ODDS}
HIJACKED = {name: way for name, way in COVERT.items() if name not in LOOKS and "uniform" not in name} | {
    "members' oddness": -1,
    "shared taste": -1,
    "taste shared with the other raters": -1,
}
HIJACKED |= {"burst": 0, "burst against the other raters'": 0}


@dataclass(frozen=True, eq=False)
class Groups:
    """A row per group: which audience it is part of, its band, and its `MEASURES`."""

    audiences: np.ndarray
    bands: np.ndarray
    measures: np.ndarray

    def __getitem__(self, measure: str) -> np.ndarray:
        return self.measures[:, list(MEASURES).index(measure)]


@dataclass(frozen=True, eq=False)
class Norms:
    """Each band's share of all ratings, quantiles of the ratings' times, and the odds at the `TIERS`.
    `nuanced` says for each end of the scale whether raters commonly stop short of it."""

    shares: np.ndarray
    clock: np.ndarray
    bars: np.ndarray
    nuanced: np.ndarray

    @classmethod
    def of(cls, sample: Timelines, odds: np.ndarray) -> Norms:
        shares = np.array([in_band(sample.levels, band).mean() for band in range(len(BANDS))])
        times = sample.times[~np.isnan(sample.times)]
        times = times[:: len(times) // 50_000 + 1]
        clock = np.quantile(times, np.linspace(0, 1, 129)) if len(times) else np.full(2, np.nan)
        return cls(shares, clock, np.quantile(odds, 1 - np.array(TIERS)), shares[::2] < 0.6 * shares[1::2])


def facing(levels: np.ndarray, band: int) -> np.ndarray:
    """Levels turned so that 1 is the band's end of the scale."""
    return levels if BANDS[band][0] > 0 else 1 - levels


def in_band(levels: np.ndarray, band: int) -> np.ndarray:
    return facing(levels, band) >= BANDS[band][1]
