"""The shield for Cornac models."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from cornac.data import Dataset, SequentialDataset
from cornac.exception import ScoreException
from cornac.models import NextBasketRecommender, NextItemRecommender, Recommender

from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.hosts.cornac_data import Renumbering, modalities, select, to_dataset, to_frame
from shieldrec.hosts.guard import Guard, training_rows
from shieldrec.hosts.native import native_ratings
from shieldrec.hosts.shielded import Shielded
from shieldrec.hosts.stand_ins import StandIns


def wrap(model: Any, guard: Guard) -> ShieldedCornac:
    if not isinstance(model, Recommender) or isinstance(model, NextBasketRecommender):
        raise InputError(
            f"model is a {type(model).__name__}: give a Cornac model such as MF, EASE or SASRec. "
            "For next-basket models, filter the log with verdict.clean(frame)."
        )
    if model.is_fitted:  # It would resume from its factors or, once loaded, keep them.
        model = model.clone({"trainable": True})
    if not model.trainable and "trainable" in model._get_init_params():
        raise InputError("model has trainable=False, so it would not learn from the clean data: give True.")
    return (ShieldedSequence if isinstance(model, NextItemRecommender) else ShieldedCornac)(model, guard)


class ShieldedCornac(Shielded, Recommender):
    """A Cornac model that trains on the ratings a scan leaves.

    Indices given to or returned by this object are those of the full training set, as evaluation needs.
    `model_` has indices of its own, in its `uid_map` and `iid_map`.
    """

    _renumbers = True
    # What Cornac keeps on any model, and here describes the shield.
    name = load_from = train_set = val_set = user_ids = item_ids = None
    uid_map = iid_map = num_users = num_items = cast(Any, None)
    is_fitted, trainable, ignored_attrs = False, True, ("train_set", "val_set", "test_set")

    def __init__(self, model: Recommender, guard: Guard) -> None:
        super().__init__(model, guard)
        self.name = f"Shielded{model.name}"
        self._new_user = self._new_item = dict[int, int]()

    def clone(self, new_params: dict[str, Any] | None = None) -> ShieldedCornac:
        """An unfitted shield, in which `new_params` are settings of the wrapped model."""
        return wrap(self.model.clone(new_params), self.guard)

    def fit(self, train_set: Any, val_set: Dataset | None = None) -> ShieldedCornac:
        """Scan and train on a `Dataset`, on `Ratings` or on a frame."""
        native, sequential = isinstance(train_set, Dataset), isinstance(self, ShieldedSequence)
        if native and type(train_set) is not (kind := SequentialDataset if sequential else Dataset):
            raise InputError(
                f"train_set is a {type(train_set).__name__}: give a cornac.data.{kind.__name__}."
            )
        ratings = native_ratings(to_frame(train_set)) if native else as_ratings(train_set)
        train_set = train_set if native else to_dataset(training_rows(train_set, ratings), sequential)
        screening, rows = self.guard.screen(ratings), to_frame(train_set)
        keep, (user_rows, item_rows, _) = screening.keeps(rows["user"], rows["item"]), train_set.uir_tuple
        fixed = bool(modalities(train_set) or getattr(self.model, "init_params", None))
        users = Renumbering.of(train_set.uid_map, train_set.num_users, user_rows, keep, fixed)
        items = Renumbering.of(train_set.iid_map, train_set.num_items, item_rows, keep, fixed)

        model = deepcopy(self.model)
        clean: Any = train_set if keep.all() else select(train_set, users, items, keep)
        model.fit(clean, val_set if keep.all() or val_set is None else select(val_set, users, items))

        self._columns = np.unique(item_rows[keep])
        self._record(model, screening, [train_set.item_ids[item] for item in self._columns])
        for name in ("uid_map", "iid_map", "num_users", "num_items", "user_ids", "item_ids"):
            setattr(self, name, getattr(train_set, name))
        self.train_set, self.val_set, self.is_fitted = train_set, val_set, True
        self._user_map, self._item_map, self._filtered = users, items, not keep.all()
        self._new_user, self._new_item = (dict(enumerate(side.new.tolist())) for side in (users, items))
        self._same_items = np.array_equal(items.new, np.arange(len(items.new)))
        outsiders = np.flatnonzero(users.new < 0)
        self._stood_in = {user: row for row, user in enumerate(outsiders.tolist())}
        if len(outsiders):
            histories = train_set.csr_matrix[outsiders][:, items.old[: items.trained]]
            self._stand_ins = StandIns(
                histories, clean.csr_matrix, None if sequential else partial(_scores, model)
            )
        if sequential:
            served = keep | (users.new[user_rows] < 0)
            self._histories = pd.Series(item_rows[served]).groupby(user_rows[served]).agg(list).to_dict()
        return self

    def transform(self, test_set: Dataset) -> None:
        selected = select(test_set, self._user_map, self._item_map) if self._filtered else test_set
        if selected is not None:
            self.model_.transform(selected)

    def score(self, user_idx: int, item_idx: int | None = None, **options: Any) -> Any:
        """As Cornac's. An item rated only by flagged users is unknown, and lowest among all the scores."""
        self._require_fit()
        item = () if item_idx is None else (self._item(item_idx),)

        def score(user: int) -> Any:
            return self.model_.score(user, *item, **options)

        if (row := self._stood_in.get(user_idx)) is None:
            scores = score(self._user(user_idx))
        else:
            scores = self._stand_ins.blend(row, lambda users: [score(user) for user in users])
        return scores if item else self._in_full(scores)

    def rate(self, user_idx: int, item_idx: int, clipping: bool = True) -> Any:
        user, item = self._new_user.get(user_idx, -1), self._new_item.get(item_idx, -1)
        if user >= 0 and item >= 0:
            return self.model_.rate(user, item, clipping)
        return Recommender.rate(self, user_idx, item_idx, clipping)

    def rank(self, user_idx: int, item_indices: Any = None, k: int = -1, **options: Any) -> Any:
        self._require_fit()
        if user_idx in self._stood_in:
            return Recommender.rank(self, user_idx, item_indices, k, **options)
        if self._same_items:
            return self.model_.rank(self._user(user_idx), item_indices, k, **options)
        indices = np.arange(self.num_items) if item_indices is None else np.asarray(item_indices)
        new = self._item_map.new[indices]
        known = new >= 0
        if not known.any():
            return Recommender.rank(self, user_idx, indices, k, **options)
        ranked, known_scores = self.model_.rank(
            self._user(user_idx), new[known], min(k, known.sum()), **options
        )
        scores = np.full(len(indices), _below(known_scores))
        scores[known] = known_scores
        return np.concatenate([self._item_map.old[ranked], indices[~known]]), scores

    def recommend(self, user_id: Any, *arguments: Any, **options: Any) -> list[Any]:
        self._require_fit()
        self._users.check(user_id)
        return Recommender.recommend(self, user_id, *arguments, **options)

    def default_score(self) -> Any:
        return self.model_.default_score()

    def _user(self, index: int) -> int:
        return self._new_user.get(_index("user", index), self.model_.total_users)

    def _item(self, index: int) -> int:
        new = self._new_item.get(_index("item", index), -1)
        if new < 0:
            raise ScoreException(f"The item {index} has no rating in the clean training set.")
        return new

    def _in_full(self, scores: np.ndarray) -> np.ndarray:
        """The trained copy's `scores` for all items, by the indices of the full training set."""
        if self._same_items:
            return scores
        new = self._item_map.new[: self.num_items]
        return np.where(new >= 0, np.ravel(scores)[new], _below(scores))

    def _scorer(self, user_ids: pd.Index) -> Callable[[np.ndarray], np.ndarray]:
        def scores(user: Any) -> np.ndarray:
            known = user in self.uid_map
            return _scores(self, self.uid_map[user], self._columns) if known else self._columns * np.nan

        return lambda rows: np.array([scores(user) for user in user_ids[rows]])


class ShieldedSequence(ShieldedCornac, NextItemRecommender):
    """A next-item model. It scores from a history, so flagged users need little more than their own."""

    rank = Recommender.rank

    def score(self, user_idx: int, history_items: Any = None, **options: Any) -> Any:  # type: ignore[override]
        """As Cornac's. The history defaults to the user's rows in the training set."""
        self._require_fit()
        history = self._histories.get(user_idx, []) if history_items is None else history_items
        known = [new for item in history if (new := self._new_item.get(item, -1)) >= 0]
        row = self._stood_in.get(user_idx)
        user = self._user(user_idx) if row is None else self._stand_ins.users[row, 0]
        return self._in_full(self.model_.score(user, history_items=known, **options))


def _scores(model: Recommender, user: int, items: np.ndarray) -> np.ndarray:
    return model.rank(user, items)[1]


def _below(scores: np.ndarray) -> Any:
    return np.nextafter(np.nanmin(scores), -np.inf)


def _index(role: str, index: Any) -> int:
    if isinstance(index, str):
        raise InputError(
            f"{role}_idx is {index!r}, but Cornac takes indices here: use .{role[0]}id_map[{index!r}]."
        )
    return index
