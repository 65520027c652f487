"""What a group's measures say without any simulation. The learned odds level off where their examples end,
and a large attack can teach a model to accept it; these rules do neither."""

import numpy as np

from shieldrec.detection.groups import FEWEST, Groups

LOCKSTEP, UNANIMITY, SUSPECT = 2.0, 1.4, 2.6
MOST_ADDED = 6.0
HABIT, EXCUSE = 1.0, 3.0
COINCIDENCE = 1.5
TOTAL, CERTAIN = 0.04, 10.0  # the surprise per member where 98.5% give one rating, and the most that it earns


def with_plain_signs(groups: Groups, odds: np.ndarray) -> np.ndarray:
    """`odds`, raised for groups that no honest audience resembles, and lowered for those that many do."""
    sizes = np.exp(groups["members"])
    # Users who rate everything at one end meet on every item, even on one that gets few such ratings.
    habitual = np.minimum(
        groups["members' habit of such ratings"] - HABIT, -groups["excess over the usual share"]
    )
    odds = odds - EXCUSE * habitual.clip(min=0)
    # The smallest groups are so many that a few odd users will meet in one by chance.
    odds = odds - np.float32(COINCIDENCE) * (sizes < FEWEST + 0.5)
    surprise = np.expm1(groups["unanimity past the keenest"])
    unanimous = 1.2 * (surprise - 1.4)
    odds = odds + unanimous.clip(0, MOST_ADDED)
    # A favourite with thousands of raters can be as surprising in sum, but not member for member.
    total = (unanimous > MOST_ADDED) & (surprise > TOTAL * sizes)
    odds = np.where(total, np.maximum(odds, unanimous.clip(max=CERTAIN)), odds)
    # Groups this much alike, or this unanimous, are at least suspects, to be held out of a second round.
    alike = (groups["members' uniformity"] > LOCKSTEP) | (
        (groups["unanimity"] > UNANIMITY) & (groups["share of the raters"] > 0.75)
    )
    return np.where(alike, np.maximum(odds, SUSPECT), odds)
