"""A fitted Surprise algorithm's estimates for many users at once, from its fitted attributes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import surprise
from scipy.sparse import csr_matrix

from shieldrec.hosts.folding import with_values
from shieldrec.hosts.surprise_data import stack

NEIGHBOURHOODS = (surprise.KNNBasic, surprise.KNNWithMeans, surprise.KNNWithZScore, surprise.KNNBaseline)
FACTORISATIONS = (surprise.SVD, surprise.SVDpp, surprise.NMF)
OTHERS = (surprise.BaselineOnly, surprise.SlopeOne, surprise.CoClustering, surprise.NormalPredictor)


def family(algo: Any) -> type | None:
    """The built-in algorithm whose formula `algo` uses, or None if it predicts in a way of its own."""
    own = type(algo)
    if own.predict is not surprise.AlgoBase.predict:
        return None
    built_in = (*NEIGHBOURHOODS, *FACTORISATIONS, *OTHERS)
    return next((kind for kind in built_in if own.estimate is kind.estimate), None)


def scorer(algo: Any) -> Callable[[np.ndarray], np.ndarray]:
    """A function from inner user ids to their unclipped estimates of all inner item ids.

    They equal `algo.predict(..., clip=False).est` up to rounding. An algorithm with an `estimate` of its own
    is asked pair by pair.
    """
    kind = family(algo)
    if kind in NEIGHBOURHOODS:
        from shieldrec.hosts.surprise_neighbours import neighbour_scorer

        return neighbour_scorer(algo, kind)
    if kind in FACTORISATIONS:
        return partial(_factors, algo)
    formulas: dict[Any, Callable[[Any, np.ndarray], np.ndarray]] = {
        surprise.BaselineOnly: baselines,
        surprise.SlopeOne: _slope_one,
        surprise.CoClustering: _co_clustering,
    }
    return partial(formulas.get(kind, _pair_by_pair), algo)


def baselines(algo: Any, users: np.ndarray) -> np.ndarray:
    """mu + b_u + b_i."""
    return (algo.trainset.global_mean + algo.bu[users])[:, None] + algo.bi


def implicit_feedback(algo: Any, histories: csr_matrix) -> np.ndarray:
    """The part of SVD++'s user vectors that comes from which items were rated: sum(y_j) / sqrt(count)."""
    return with_values(histories, 1.0) @ algo.yj / np.sqrt(np.diff(histories.indptr))[:, None]


def _factors(algo: Any, users: np.ndarray) -> np.ndarray:
    vectors = algo.pu[users]
    if family(algo) is surprise.SVDpp:
        vectors = vectors + implicit_feedback(algo, stack(algo.trainset.ur, users, algo.trainset.n_items))
    scores = vectors @ algo.qi.T
    if getattr(algo, "biased", True):
        scores += baselines(algo, users)
    return scores


def _slope_one(algo: Any, users: np.ndarray) -> np.ndarray:
    rated = with_values(stack(algo.trainset.ur, users, algo.trainset.n_items), 1.0)
    items = np.unique(rated.indices)
    rated, shared = rated[:, items], algo.freq[items] > 0
    # dev is antisymmetric, so its rows serve as its columns, and those are the faster to gather.
    deviations = rated @ np.where(shared, -algo.dev[items], 0)
    return np.asarray(algo.user_mean)[users, None] + deviations / np.maximum(rated @ shared.astype(float), 1)


def cluster_profiles(algo: Any) -> np.ndarray:
    """Co-clustering's estimates less the user's mean, for user clusters by items."""
    items = algo.item_mean - algo.avg_cltr_i[algo.cltr_i]
    return algo.avg_cocltr[:, algo.cltr_i] - algo.avg_cltr_u[:, None] + items


def _co_clustering(algo: Any, users: np.ndarray) -> np.ndarray:
    return algo.user_mean[users, None] + cluster_profiles(algo)[algo.cltr_u[users]]


def estimates(algo: Any, user: int, items: Iterable[int]) -> list[float]:
    """Unclipped estimates by inner ids, asked for one at a time."""
    raw_user, raw_items = algo.trainset.to_raw_uid(user), map(algo.trainset.to_raw_iid, items)
    return [algo.predict(raw_user, item, clip=False).est for item in raw_items]


def _pair_by_pair(algo: Any, users: np.ndarray) -> np.ndarray:
    scores = [estimates(algo, user, algo.trainset.all_items()) for user in users]
    return np.array(scores, float).reshape(len(users), algo.trainset.n_items)
