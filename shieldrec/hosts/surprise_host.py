"""The shield for Surprise algorithms."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from surprise import AlgoBase, Dataset, Prediction, Trainset

from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.hosts import surprise_data
from shieldrec.hosts.guard import Guard, history_matrix, training_rows
from shieldrec.hosts.native import NO_TIMES, stated_ratings
from shieldrec.hosts.shielded import Shielded, recommend
from shieldrec.hosts.stand_ins import StandIns
from shieldrec.hosts.surprise_folding import can_fold, fold_in
from shieldrec.hosts.surprise_scores import estimates, scorer
from shieldrec.ratings import Ratings


def wrap(model: Any, guard: Guard) -> ShieldedAlgo:
    if not isinstance(model, AlgoBase):
        raise InputError(f"model is a {type(model).__name__}: give a Surprise algorithm, such as SVD().")
    return ShieldedAlgo(model, guard)


class ShieldedAlgo(Shielded, AlgoBase):
    """A Surprise algorithm that trains on the ratings a scan leaves.

    `trainset` is the full one, so that anti-testsets hold everybody, and inner ids given to or returned by
    this object refer to it. The fitted arrays of `model_` follow the inner ids of `model_.trainset`.
    """

    trainset: Any = None
    recommend = recommend
    _renumbers, _settings, _served = True, frozenset({"sim_options", "bsl_options"}), frozenset[Any]()

    def fit(self, trainset: Any) -> ShieldedAlgo:
        """Scan and train on a `Trainset`, a `Dataset`, `Ratings` or a frame."""
        trainset, ratings, rows = _training_data(trainset)
        screening = replace(self.guard.screen(ratings), ratings=ratings.reviews() or ratings)
        keep, model = screening.keeps(rows["user"], rows["item"]), deepcopy(self.model)
        model.fit(surprise_data.select(trainset, keep))
        self.trainset, self._keep = trainset, keep
        self._record(model, screening, surprise_data.raw_ids(model.trainset)[1])
        self._serve(model.trainset, screening.outsiders())
        return self

    def _serve(self, clean: Trainset, outsiders: Ratings) -> None:
        histories = history_matrix(outsiders, outsiders.user_ids, self._item_ids)
        usable = np.diff(histories.indptr) > 0
        user_ids, histories = outsiders.user_ids[usable], histories[usable]
        self._stand_ins: StandIns | None = None
        self._stood_in: dict[Any, int] = {}
        if len(user_ids) and can_fold(self.model_):
            fold_in(self.model_, user_ids, histories)
        elif len(user_ids):
            matrix = surprise_data.stack(clean.ur, clean.all_users(), clean.n_items)
            self._stand_ins = StandIns(histories, matrix, partial(estimates, self.model_))
            self._stood_in = {user: row for row, user in enumerate(user_ids)}
        self._served_ids = surprise_data.raw_ids(clean)[0]
        self._served, self._rated = frozenset(self._served_ids), frozenset(self._item_ids)

    def predict(
        self, uid: Any, iid: Any, r_ui: Any = None, clip: bool = True, verbose: bool = False
    ) -> Prediction:
        """As Surprise's, except that an id of the wrong type is an error and not a stranger."""
        if uid in self._served and iid in self._rated:
            return self.model_.predict(uid, iid, r_ui, clip, verbose)
        self._require_fit()
        self._users.check(uid)
        self._items.check(iid)
        if self._stand_ins is None or uid not in self._stood_in:
            return self.model_.predict(uid, iid, r_ui, clip, verbose)

        def theirs(users: np.ndarray) -> list[float]:
            return [self.model_.predict(user, iid, clip=False).est for user in self._served_ids[users]]

        estimate = float(self._stand_ins.blend(self._stood_in[uid], theirs))
        if clip:
            estimate = float(np.clip(estimate, *self.trainset.rating_scale))
        prediction = Prediction(uid, iid, r_ui, estimate, {"was_impossible": False})
        if verbose:
            print(prediction)
        return prediction

    def estimate(self, u: Any, i: Any) -> float:
        """The unclipped estimate for inner ids of `trainset`."""
        self._require_fit()
        user = self.trainset.to_raw_uid(u) if self.trainset.knows_user(u) else u
        item = self.trainset.to_raw_iid(i) if self.trainset.knows_item(i) else i
        source = self if user in self._stood_in and item in self._rated else self.model_
        return source.predict(user, item, clip=False).est

    def default_prediction(self) -> float:
        self._require_fit()
        return self.model_.default_prediction()

    def compute_baselines(self) -> Any:
        """As Surprise's, by the inner ids of `trainset`. The removed ratings play no part."""
        return self._on_kept_rows().compute_baselines()

    def compute_similarities(self) -> Any:
        """As Surprise's, by the inner ids of `trainset`. The removed ratings play no part."""
        return self._on_kept_rows().compute_similarities()

    def _on_kept_rows(self) -> AlgoBase:
        self._require_fit()
        algo, (users, items) = copy(self.model_), surprise_data.raw_ids(self.trainset)
        algo.trainset = surprise_data.select(self.trainset, self._keep, renumber=False)
        if algo.bu is not None:
            algo.bu = np.append(algo.bu, 0)[self._served_ids.get_indexer(users)]
            algo.bi = np.append(algo.bi, 0)[self._item_ids.get_indexer(items)]
        return algo

    def _scorer(self, user_ids: pd.Index) -> Callable[[np.ndarray], np.ndarray]:
        """Unclipped estimates. A new user gets the algorithm's cold-start ones."""
        inner, score = self._served_ids.get_indexer(user_ids), scorer(self.model_)

        def block(rows: np.ndarray) -> np.ndarray:
            served = inner[rows] >= 0
            if served.all():
                return score(inner[rows])
            scores = np.empty((len(rows), len(self._item_ids)))
            if served.any():
                scores[served] = score(inner[rows[served]])
            for row, user in zip(np.flatnonzero(~served), user_ids[rows[~served]], strict=True):
                if self._stand_ins is not None and user in self._stood_in:
                    scores[row] = self._stand_ins.blend(self._stood_in[user], score)
                else:
                    scores[row] = [self.model_.predict(user, item, clip=False).est for item in self._item_ids]
            return scores

        return block

    def get_neighbors(self, iid: int, k: int) -> list[int]:
        """The `k` nearest users or items, by inner ids of `trainset`. No flagged user is among them."""
        self._require_fit()
        model, full = self.model_, self.trainset
        if not hasattr(model, "sim"):
            raise InputError(f"{type(model).__name__} has no similarities: use a kNN algorithm.")
        if model.sim_options["user_based"]:
            raw, known, to_full = full.to_raw_uid(iid), self._served_ids, full.to_inner_uid
        else:
            raw, known, to_full = full.to_raw_iid(iid), self._item_ids, full.to_inner_iid
        if raw in known:
            inner = known.get_loc(raw)
            order = np.argsort(-model.sim[inner], kind="stable")
            nearest = order[order != inner]
        elif self._stand_ins is not None and model.sim_options["user_based"] and raw in self._stood_in:
            nearest = self._stand_ins.users[self._stood_in[raw]]
        else:
            return []
        return [to_full(neighbour) for neighbour in known[nearest[:k]]]


def _training_data(data: Any) -> tuple[Trainset, Ratings, pd.DataFrame]:
    """The full trainset, the same log for the detector, and the trainset's rows."""
    if isinstance(data, Dataset):
        if not hasattr(data, "build_full_trainset"):
            raise InputError("This Dataset has predefined folds: pass one of its trainsets to fit.")
        data, raw_rows = data.build_full_trainset(), data.raw_ratings
        data.raw_rows = list(raw_rows)
    if isinstance(data, Trainset):
        rows = surprise_data.to_frame(data)
        if hasattr(data, "from_ratings"):
            return data, stated_ratings(rows, data.rating_scale, time_format="s"), rows
        ratings = stated_ratings(rows)  # A Reader's scale is often left at its default.
        return (
            data,
            ratings if "timestamp" in rows else replace(ratings, notes=(*ratings.notes, NO_TIMES)),
            rows,
        )
    ratings = as_ratings(data)
    trainset = training_rows(data, ratings).to_surprise().build_full_trainset()
    return trainset, ratings, surprise_data.to_frame(trainset)
