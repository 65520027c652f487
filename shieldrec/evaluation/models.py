"""Train any model behind a given verdict, and ask them all in one way."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.hosts import Listed, recommend, shield
from shieldrec.hosts.guard import history_matrix
from shieldrec.hosts.wrapping import library_of
from shieldrec.ranking import recommendations
from shieldrec.ratings import Ratings
from shieldrec.recommenders import Recommender
from shieldrec.verdict import Verdict


@dataclass(frozen=True)
class Trained:
    """A trained model of any kind.

    `predict(users, items)` gives a rating per pair, NaN for no opinion; it is None for a model that only
    ranks. `recommend(users, n)` gives lists. `serving(newcomers)` is the same model, answering for users who
    have no part in its training.
    """

    predict: Callable[[pd.Index, pd.Index], np.ndarray] | None
    recommend: Callable[[pd.Index, int], pd.DataFrame]
    serving: Callable[[Ratings], Trained]


def train_model(model: Any, ratings: Ratings, verdict: Verdict | None = None, seed: int = 0) -> Trained:
    """Train a copy of `model` on what `verdict` leaves of `ratings`, exactly as a shield would.

    `model` is one of `shieldrec.recommenders`, a model of a library that `shield` knows, or an object with
    `fit(DataFrame)` and `recommend(users, n)`, `predict(users, items)` or both. Flagged
    users are served from their histories. `seed` is for LensKit, whose models hold none of their own.
    """
    if not isinstance(model, Recommender):
        pairs = [] if verdict is None else verdict.dropped[["user", "item"]].to_numpy(object).tolist()
        return _through_shield(model, ratings, [] if verdict is None else verdict.flagged, pairs, seed)
    if verdict is None:
        return _own(deepcopy(model).fit(ratings))
    return _own(deepcopy(model).fit(verdict.clean(ratings)).serving(ratings))


def _own(model: Recommender) -> Trained:
    return Trained(
        partial(model.predict, fallback=False), model.recommend, lambda users: _own(model.serving(users))
    )


def _through_shield(model: Any, ratings: Ratings, flagged: list[Any], pairs: list[Any], seed: int) -> Trained:
    shielded = shield(model, detector=Listed(flagged, pairs))
    library = library_of(model)
    if library == "generic" and not (hasattr(model, "recommend") or hasattr(model, "predict")):
        raise InputError(
            f"A {type(model).__name__} cannot be evaluated: give a model of a library that `shield` knows, "
            "or an object with fit(frame), and recommend(users, n) or predict(users, items)."
        )
    if library == "lenskit":
        import torch
        from lenskit.training import TrainingOptions

        with torch.random.fork_rng():  # LightGCN draws its first weights from torch's global state.
            torch.manual_seed(seed)
            shielded.fit(ratings, TrainingOptions(rng=seed))
    else:
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Method expects CSR"
            )  # implicit's item-item trips its own check
            shielded.fit(ratings)

    def serving(newcomers: Ratings) -> Trained:
        # A shield serves flagged users without training on them, which is what newcomers need.
        if library == "generic" and not hasattr(model, "score_histories"):
            raise InputError(
                f"A {type(model).__name__} cannot score held-out users: give it score_histories(ratings), "
                "or split by ratings."
            )
        rows = pd.concat([ratings.to_frame(), newcomers.to_frame()], join="inner")
        joined = Ratings.from_frame(rows, scale=ratings.scale, implicit=ratings.scale is None)
        return _through_shield(model, joined, [*flagged, *newcomers.user_ids], pairs, seed)

    predict = _predictor(shielded, library)
    if library == "generic" and not hasattr(model, "recommend"):
        return Trained(predict, partial(_best_predicted, predict, ratings), serving)
    return Trained(predict, partial(recommend, shielded), serving)


def _best_predicted(predict: Any, ratings: Ratings, users: pd.Index, n: int) -> pd.DataFrame:
    items = ratings.item_ids

    def scores(rows: np.ndarray) -> np.ndarray:
        columns = np.tile(np.arange(len(items)), len(rows))
        return predict(users[rows].repeat(len(items)), items[columns]).reshape(len(rows), -1)

    return recommendations(scores, history_matrix(ratings, users, items), n, users, items)


def _predictor(shielded: Any, library: str) -> Callable[[pd.Index, pd.Index], np.ndarray] | None:
    """Cornac does not say which of its models predict ratings, so all count as ranking."""
    if library == "surprise":
        return partial(_surprise_predictions, shielded)
    if library == "lenskit" and shielded.node("rating-predictor", missing="none") is not None:
        return partial(_lenskit_predictions, shielded)
    if library == "generic" and hasattr(shielded.model, "predict"):
        return lambda users, items: np.asarray(shielded.predict(users, items), float)
    return None


def _surprise_predictions(algo: Any, users: pd.Index, items: pd.Index) -> np.ndarray:
    predictions = map(algo.predict, users.tolist(), items.tolist())
    return np.array([np.nan if made.details.get("was_impossible") else made.est for made in predictions])


def _lenskit_predictions(pipeline: Any, users: pd.Index, items: pd.Index) -> np.ndarray:
    from lenskit import predict

    predicted = np.full(len(users), np.nan)
    for user, rows in pd.Series(users).groupby(users).indices.items():
        predicted[rows] = predict(pipeline, user, items[rows].to_numpy()).scores()
    return predicted
