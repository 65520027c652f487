"""Accuracy, harm and detection, as functions of predictions, top-N lists and flags.

A set of lists is a frame with the columns `user`, `item` and `rank` (from 1), as `recommend` returns it.
A metric with nothing to measure, such as recall without fakes, is NaN.
"""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from shieldrec.ratings import Ratings

LEAST_GAIN = 0.05


def mae(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Mean absolute error."""
    return _mean(np.abs(_difference(predicted, truth)))


def rmse(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Root mean squared error."""
    return _mean(_difference(predicted, truth) ** 2) ** 0.5


def coverage(predicted: ArrayLike) -> float:
    """The share of predictions for which the model had an opinion, that is, which are not NaN."""
    return _mean(~np.isnan(np.asarray(predicted, dtype=float)))


def ndcg(lists: pd.DataFrame, test: Ratings, n: int = 10) -> float:
    """The mean over test users of DCG / ideal DCG, with DCG = sum of gain / log2(rank + 1) to rank `n`.

    The gain is the test rating, counted from the bottom of the scale where that is negative, and 1 on
    implicit data. A test user without a list scores 0.
    """
    gain = 1.0 if test.scale is None or test.values is None else test.values - min(test.scale.low, 0)
    truth = test.to_frame()[["user", "item"]].assign(gain=gain)
    ideal = truth.assign(rank=truth.groupby("user")["gain"].rank(method="first", ascending=False))

    def dcg(ranked: pd.DataFrame) -> pd.Series:
        ranked = ranked[ranked["rank"] <= n]
        return (ranked["gain"] / np.log2(ranked["rank"] + 1)).groupby(ranked["user"]).sum()

    best = dcg(ideal)
    best = best[best > 0]
    return _mean(dcg(lists.merge(truth, on=["user", "item"])).reindex(best.index, fill_value=0) / best)


def recall(lists: pd.DataFrame, test: Ratings, n: int = 10, capped: bool = False) -> float:
    """The mean over test users of their test items in the top `n`, as a share of all their test items.

    `capped` divides by `n` where a user has more, as LensKit does. A test user without a list scores 0.
    """
    truth = test.to_frame()[["user", "item"]]
    wanted = truth["user"].value_counts()
    found = lists[lists["rank"] <= n].merge(truth, on=["user", "item"])["user"].value_counts()
    return _mean(found.reindex(wanted.index, fill_value=0) / wanted.clip(upper=n if capped else None))


def hit_ratio(lists: pd.DataFrame, audience: ArrayLike, target: Hashable, n: int = 10) -> float:
    """The share of `audience`, the genuine users who have not rated `target`, whose top `n` holds it."""
    reached = lists.loc[(lists["item"] == target) & (lists["rank"] <= n), "user"]
    return _mean(pd.Index(audience).isin(reached))


def prediction_shift(before: ArrayLike, after: ArrayLike) -> float:
    """The mean change in the target's prediction, over the same genuine users."""
    return _mean(_difference(after, before))


def gain_removed(before: float, attacked: float, defended: float, nuke: bool = False) -> float:
    """(attacked - defended) / (attacked - before), at most 1, from a target's three hit ratios.

    It is NaN where the attack gained under 0.05, which is within the noise of training again.
    """
    gain = attacked - before
    return min((attacked - defended) / gain, 1.0) if (-gain if nuke else gain) >= LEAST_GAIN else np.nan


def precision_at(fake: ArrayLike, scores: ArrayLike, n: int = 100) -> float:
    """The share of fakes among the `n` highest scores. Users tied across the cut count in proportion."""
    ranks = pd.Series(np.asarray(scores, dtype=float)).rank
    first, last = (ranks(method=method, ascending=False).to_numpy() for method in ("min", "max"))
    inside = np.clip((n - first + 1) / (last - first + 1), 0, 1)
    return float(inside @ np.asarray(fake, dtype=float) / inside.sum()) if len(inside) else np.nan


def detection_metrics(fake: ArrayLike, flagged: ArrayLike, scores: ArrayLike) -> dict[str, float]:
    """Precision, recall, F1 and AUC, from one entry per user. Flagging nobody has F1 0 and no precision."""
    fake, flagged = np.asarray(fake, dtype=bool), np.asarray(flagged, dtype=bool)
    fakes, genuine, caught = int(fake.sum()), int((~fake).sum()), int((fake & flagged).sum())
    if not fakes or not genuine:
        return dict.fromkeys(("precision", "recall", "f1", "auc"), np.nan)
    ranks = pd.Series(np.asarray(scores, dtype=float)).rank().to_numpy()
    return {
        "precision": _mean(fake[flagged]),
        "recall": caught / fakes,
        "f1": 2 * caught / (fakes + int(flagged.sum())),
        "auc": float(ranks[fake].sum() - fakes * (fakes + 1) / 2) / (fakes * genuine),
    }


def margin(deviation: ArrayLike, runs: ArrayLike, level: float = 0.95) -> np.ndarray:
    """Half the width of Student's confidence interval for a mean; NaN for a single run."""
    runs = np.asarray(runs, dtype=float)
    return stdtrit(runs - 1, (1 + level) / 2) * np.asarray(deviation, dtype=float) / np.sqrt(runs)


def _difference(left: ArrayLike, right: ArrayLike) -> np.ndarray:
    return np.asarray(left, dtype=float) - np.asarray(right, dtype=float)


def _mean(values: np.ndarray) -> float:
    return float(np.mean(values)) if len(values) else np.nan
