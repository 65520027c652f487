"""The items that a set of accounts has in common, and what each has gained by them."""

import numpy as np
import pandas as pd

from shieldrec.detection.audiences.groups import facing
from shieldrec.detection.audiences.standing import Standing
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.settings import LEAST_GAIN
from shieldrec.signals.item_statistics import COUNT, HIGH, LEVELS, ItemStatistics
from shieldrec.signals.timelines import Timelines

WIDELY = 0.25  # of the votes for the item that has most
LISTED, LIFT, LIST_SHARE = 0.25, 5, 0.22  # of the accounts; times the usual share; of their ratings
FEWEST_LISTED, MOST_LISTED = 3, 40  # people do not work through a longer list


def votes(members: Timelines, users: np.ndarray) -> pd.DataFrame:
    """The ratings of `users` at either end of the scale: `user`, `item`, `push`, `level` and `time`."""
    push = members.levels > 0.5
    columns = {"user": users[members.owners], "item": members.items, "push": push}
    ratings = pd.DataFrame(columns | {"level": members.levels, "time": members.times})
    return ratings[facing(members.levels, push) >= HIGH]


def shared_items(ratings: pd.DataFrame, statistics: ItemStatistics, standing: Standing) -> pd.DataFrame:
    """A row for each `item` and direction (`push`) that has many of these `votes`, with the `gain` in
    standing that they brought, and their `departure` from its merit without them: on clicks, their share of
    its raters."""
    shared = ratings.groupby(["item", "push"], as_index=False)["level"].agg(votes="size", levels="sum")
    shared = shared[shared["votes"] >= WIDELY * shared["votes"].max()]
    totals, theirs = (
        statistics.sums[shared["item"]][:, [COUNT, LEVELS]].T,
        shared[["votes", "levels"]].to_numpy().T,
    )
    side = np.where(shared["push"], 1, -1)
    others = totals - theirs
    clicks = standing.mean_level is None
    departure = theirs[0] / totals[0] if clicks else theirs[1] / theirs[0] - standing.merit(*others)
    return shared.assign(gain=side * standing.gain(*totals, *theirs), departure=side * departure)


def targets_among(shared: pd.DataFrame) -> pd.DataFrame:
    """Those that were moved about as far as the one moved furthest, which is first. Camouflage, such as top
    marks for a bestseller or for an audience's favourites, is shared as widely as a target but moves
    little."""
    most = shared["votes"].max()
    shared = shared[shared["votes"] >= max(0.4 * most, min(FEWEST, most))]
    moved = shared["votes"] * shared["gain"].clip(1e-3) * shared["departure"].clip(0.01)
    shared = shared.loc[moved[moved >= 0.35 * moved.max()].sort_values(ascending=False, kind="stable").index]
    shared = shared[shared["departure"].clip(0.01) >= 0.6 * shared["departure"].max()]
    return shared[shared["gain"] >= min(LEAST_GAIN, shared["gain"].max())]


def anchor_holders(raters: Timelines, item: int, statistics: ItemStatistics, users: int) -> np.ndarray:
    """Which of an item's `raters` hold their commonest other item, or another that is peculiar to them."""
    others = raters.items != item
    anchors = [
        np.bincount(raters.items, others).argmax(),
        *_peculiar_items(raters, statistics, users, LIFT / 2),
    ]
    return np.bincount(raters.owners, others & np.isin(raters.items, anchors)) > 0


def common_list(members: Timelines, statistics: ItemStatistics, users: int) -> np.ndarray:
    """The items peculiar to `members`, if these make up much of their ratings, as a reading list, a product's
    variants or a town's places do. Such profiles look scripted, and prove nothing about their owners."""
    listed = _peculiar_items(members, statistics, users, LIFT)
    shares = np.bincount(members.owners, np.isin(members.items, listed)) / members.lengths
    is_list = FEWEST_LISTED <= len(listed) <= MOST_LISTED and np.median(shares) >= LIST_SHARE
    return listed if is_list else listed[:0]


def favour(members: Timelines, items: np.ndarray, statistics: ItemStatistics, standing: Standing) -> float:
    """The mean level by which `members` rate `items` above their merits without them."""
    rated = np.isin(members.items, items)
    theirs = pd.Series(members.levels[rated]).groupby(members.items[rated]).agg(["size", "sum"])
    others = statistics.sums[theirs.index][:, [COUNT, LEVELS]] - theirs.to_numpy()
    return float((theirs["sum"].sum() - theirs["size"] @ standing.merit(*others.T)) / rated.sum())


def _peculiar_items(members: Timelines, statistics: ItemStatistics, users: int, lift: float) -> np.ndarray:
    """Those that `members` have in common `lift` times as often as the log's `users` do."""
    items, raters = np.unique(members.items, return_counts=True)
    per_rater = max(1 / users, members.lengths.mean() / statistics.sums[:, COUNT].sum())
    usual = statistics.sums[items, COUNT] * per_rater
    return items[raters >= np.maximum(FEWEST_LISTED, len(members) * np.maximum(LISTED, lift * usual))]
