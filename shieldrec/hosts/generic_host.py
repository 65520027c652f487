"""The shield for any object with `fit(DataFrame)`."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.hosts.guard import Guard, Screening
from shieldrec.hosts.native import native_ratings
from shieldrec.hosts.shielded import Shielded, recommend
from shieldrec.matching import id_column
from shieldrec.ranking import BLOCK_CELLS
from shieldrec.ratings import Ratings


def wrap(model: Any, guard: Guard) -> ShieldedModel:
    if not callable(getattr(model, "fit", None)):
        raise InputError(
            f"model is a {type(model).__name__}, which has no fit method. Give a Surprise, implicit or "
            "Cornac model, a LensKit pipeline or an object with fit(DataFrame); or train it yourself on "
            "shieldrec.scan(frame).clean(frame)."
        )
    if hasattr(model, "__sklearn_clone__") and any(name.endswith("_") for name in vars(model)):
        model = model.__sklearn_clone__()  # With a warm start, it would resume from an unscanned fit.
    if not hasattr(model, "score_histories"):
        return ShieldedModel(model, guard)
    return (ShieldedScorer if hasattr(model, "predict") else ShieldedRanker)(model, guard)


class ShieldedModel(Shielded):
    """Trains a copy of the model on the caller's frame less the removed rows. Flagged users are new to it."""

    def fit(self, data: Any, *arguments: Any, **options: Any) -> ShieldedModel:
        """Scan and train on a frame or on `Ratings`.

        Further arguments go to the model's `fit`. Those with an entry for each row lose the same rows, as in
        scikit-learn. Beside a frame without ratings, numbers in `y` are scanned as its ratings.
        """
        data = as_ratings(data) if isinstance(data, str | PathLike) else data
        ratings, y = as_ratings(data), arguments[0] if arguments else options.get("y", ())
        if hasattr(data, "tocoo"):
            screening = self.guard.screen(ratings)
            data = data if screening.kept().all() else screening.verdict.clean(data)
        else:
            if ratings.values is None and np.shape(y) == (len(data),) and np.asarray(y).dtype.kind in "iuf":
                ratings = native_ratings(as_ratings(data, repeats=True).to_frame().assign(rating=np.array(y)))
            screening = self.guard.screen(ratings)
            if not (keep := screening.kept()).all():
                if not isinstance(data, Ratings):
                    keep = screening.keeps(id_column(data, "user"), id_column(data, "item"))
                data, arguments = _rows(data, keep), tuple(_rows(one, keep) for one in arguments)
                options = {name: _rows(one, keep) for name, one in options.items()}
        # ShieldRec's own models take Ratings, whose scale a frame would lose.
        if not any(kind.__module__.startswith("shieldrec.") for kind in type(self.model).__mro__):
            data = data.to_frame() if isinstance(data, Ratings) else deepcopy(data)
        model = deepcopy(self.model)
        model.fit(data, *arguments, **options)
        self._record(model, screening)
        return self

    def get_params(self, *arguments: Any, **options: Any) -> Any:
        return self.model.get_params(*arguments, **options)

    def set_params(self, **settings: Any) -> ShieldedModel:
        for model in self._copies():
            model.set_params(**deepcopy(settings))
        return self

    def __sklearn_clone__(self) -> ShieldedModel:
        return type(self)(self.model, self.guard)

    def __sklearn_tags__(self) -> Any:
        return self.model.__sklearn_tags__()

    def _lists(self, user_ids: pd.Index, n: int) -> pd.DataFrame:
        return self.model_.recommend(user_ids.tolist(), n)


def _rows(values: Any, keep: np.ndarray) -> Any:
    """The entries of `values` that `keep` marks, if it has one for each row."""
    if isinstance(values, list | tuple):
        return type(values)(compress(values, keep)) if len(values) == len(keep) else values
    if not isinstance(values, Ratings) and getattr(values, "shape", ())[:1] != keep.shape:
        return values
    rows = np.flatnonzero(keep)
    takes_rows = hasattr(values, "take") and not isinstance(values, np.ndarray)
    return values.take(rows) if takes_rows else values[rows]


class ShieldedRanker(ShieldedModel):
    """For a model that can score a history, as ShieldRec's own can. It serves flagged users that way.

    The model has `recommend(users, n)` and `score_histories(Ratings)`, whose rows are the histories'
    `user_ids` and whose columns are the model's `item_ids_`.
    """

    recommend = recommend

    def _record(self, model: Any, screening: Screening, item_ids: Any = ()) -> None:
        if not hasattr(model, "item_ids_"):
            raise InputError("model has score_histories: name that method's columns in `item_ids_` in fit.")
        super()._record(model, screening, model.item_ids_)
        self._outsiders = screening.outsiders()
        self._flagged = frozenset(self._outsiders.user_ids)

    def _lists(self, user_ids: pd.Index, n: int) -> pd.DataFrame:
        users = user_ids.unique()
        flagged = users.isin(self._flagged)
        if not flagged.any():
            return super()._lists(users, n)
        lists = Shielded._lists(self, users[flagged], n)
        if not flagged.all():
            lists = pd.concat([super()._lists(users[~flagged], n), lists])
        return lists.iloc[np.argsort(users.get_indexer(lists["user"]), kind="stable")].reset_index(drop=True)

    def _scorer(self, user_ids: pd.Index, **options: Any) -> Callable[[Any], np.ndarray]:
        def block(rows: Any) -> np.ndarray:
            users, outsiders = user_ids[rows], self._outsiders
            histories = outsiders.take(outsiders.user_ids.isin(users)[outsiders.users])
            scores = np.asarray(self.model_.score_histories(histories, **options))
            return scores[histories.user_ids.get_indexer(users)]

        return block


class ShieldedScorer(ShieldedRanker):
    """For such a model that also has `predict(users, items)`."""

    def predict(self, users: Any, items: Any, **options: Any) -> Any:
        """The model's estimate for each pair. `options` go to its `predict` and its `score_histories`."""
        self._require_fit()
        user_list, item_list = self._users.checked(users), self._items.checked(items)
        estimates = self.model_.predict(users, items, **options)
        if self._flagged.isdisjoint(user_list):
            return estimates
        shape, estimates = np.shape(estimates), np.array(estimates, float).ravel()
        users, items = (
            pd.Index(ids * len(estimates) if len(ids) == 1 else ids) for ids in (user_list, item_list)
        )
        columns = self._item_ids.get_indexer(items)
        pairs = np.flatnonzero(users.isin(self._flagged) & (columns >= 0))
        rows, outsiders = pd.factorize(users[pairs])
        step = max(1, BLOCK_CELLS // len(self._item_ids))
        for start in range(0, len(outsiders), step):
            here = (start <= rows) & (rows < start + step)
            block = self._scorer(outsiders, **options)(slice(start, start + step))
            scores = block[rows[here] - start, columns[pairs[here]]]
            if self._outsiders.scale is not None:
                scores = np.clip(scores, self._outsiders.scale.low, self._outsiders.scale.high)
            estimates[pairs[here]] = scores
        return estimates.reshape(shape)
