"""What the removed ratings did to their targets."""

from typing import Any

import numpy as np
import pandas as pd

from shieldrec.ranking import shrunk_means
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict


def target_effects(verdict: Verdict, ratings: Ratings, keep: np.ndarray) -> pd.DataFrame:
    """`verdict.campaigns` and each target's `raters`, `mean` and `rank`, `_with` and `_without` the fakes.

    Items rank by `ranking.shrunk_means`, or on implicit data by raters. Ties share the better rank, and an
    unrated item has none.
    """
    return effects_of_totals(
        verdict, ratings, item_totals(ratings, slice(None)), item_totals(ratings, np.flatnonzero(~keep))
    )


def effects_of_totals(verdict: Verdict, ratings: Any, whole: np.ndarray, removed: np.ndarray) -> pd.DataFrame:
    """The same from each item's raters and sum of ratings. `ratings` may be on a cluster."""
    effects = verdict.campaigns.reset_index(drop=True)
    targets = ratings.item_ids.get_indexer(effects["item"])
    sides = {"with": standings(whole, ratings), "without": standings(whole - removed, ratings)}
    columns = {
        f"{measure}_{side}": table[measure].reindex(targets).array
        for measure in ("raters", "mean", "rank")
        for side, table in sides.items()
    }
    return effects.assign(**columns)


def item_totals(ratings: Ratings, rows: slice | np.ndarray) -> np.ndarray:
    """Each item's number of raters, over the sum of its ratings."""
    items = ratings.items[rows].astype(np.intp)
    weights = None if ratings.values is None else ratings.values[rows]
    return np.stack([np.bincount(items, weight, ratings.n_items) for weight in (None, weights)])


def rank_of(item: int, totals: np.ndarray, ratings: Ratings) -> int | None:
    """One item's rank under these `item_totals`, without sorting the others."""
    merits = _merits(totals, ratings)
    return None if np.isnan(merits[item]) else 1 + int(np.count_nonzero(merits > merits[item]))


def _merits(totals: np.ndarray, ratings: Ratings) -> np.ndarray:
    raters, sums = totals
    return np.where(raters > 0, raters if ratings.scale is None else shrunk_means(raters, sums), np.nan)


def standings(totals: np.ndarray, ratings: Ratings) -> pd.DataFrame:
    raters, sums = totals
    mean = sums / pd.Series(raters).where((raters > 0) & (ratings.scale is not None))
    rank = pd.Series(_merits(totals, ratings)).rank(method="min", ascending=False).astype("Int64")
    return pd.DataFrame({"raters": raters.astype(np.int64), "mean": mean, "rank": rank})
