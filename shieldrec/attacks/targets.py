"""Targets picked from a band: a range of popularity, which some bands narrow by rating or by age."""

from typing import Any

import numpy as np

from shieldrec.attacks.checks import check_count, look_up
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings

BANDS = {
    "tail": (0.75, 1.0),
    "middle": (0.35, 0.65),
    "popular": (0.0, 0.1),
    "any": (0.0, 1.0),
    "poor": (0.35, 1.0),
    "loved": (0.2, 0.65),
    "new": (0.0, 1.0),
    "dormant": (0.35, 1.0),
}
FEWEST_RATINGS = 5


def usual_band(nuke: bool) -> str:
    """Only a little-known item needs a push, and only a well-known one is worth a nuke."""
    return "popular" if nuke else "tail"


def pick_targets(
    ratings: Ratings | Knowledge, count: int = 1, band: str = "tail", seed: int = 0
) -> list[Any]:
    """The ids of `count` random items from a band.

    Among the items with at least five ratings (or all, if under 20 have), "tail" is the least rated quarter,
    "middle" the middle 30%, "popular" the most rated tenth, and "any" the lot. The others are a tenth of a
    range: "poor" has the lowest means and "dormant" the oldest last ratings outside the most rated 35%,
    "loved" the highest means from 20% to 65%, and "new" the latest first ratings. A log without the ratings
    or the times to tell gives the whole range.
    """
    check_count("The number of targets", count, 1)
    check_count("seed", seed)
    knowledge = Knowledge.of(ratings)
    pool = band_items(knowledge, band, count)
    if count > len(pool):
        raise InputError(
            f"The {band} band has {len(pool)} items, too few for {count} targets: ask for fewer."
        )
    return knowledge.ratings.item_ids[np.random.default_rng(seed).choice(pool, count, replace=False)].tolist()


def band_items(knowledge: Knowledge, band: str, least: int) -> np.ndarray:
    """The codes of a band's items. A narrowed band keeps `least` of them, if its range has as many."""
    low, high = look_up("band", band, BANDS)
    # Ties go by id, so that the choice does not depend on the order of the rows.
    ranking = np.lexsort((np.asarray(knowledge.ratings.item_ids, str), -knowledge.counts))
    known = int((knowledge.counts >= FEWEST_RATINGS).sum())
    known = known if known >= 20 else len(ranking)
    pool = ranking[int(low * known) : int(np.ceil(high * known))]
    if band in ("poor", "loved") and knowledge.ratings.scale:
        key = knowledge.damped_means.round(9) * (1 if band == "poor" else -1)
    elif band in ("new", "dormant") and knowledge.timed:
        key = -knowledge.appears if band == "new" else knowledge.last_rated
    else:
        return pool
    return pool[np.argsort(key[pool], kind="stable")[: max(len(pool) // 10, least)]]
