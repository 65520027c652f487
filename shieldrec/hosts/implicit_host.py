"""The shield for models of the implicit library."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy, deepcopy
from typing import Any

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from implicit.recommender_base import RecommenderBase
from scipy.sparse import csr_matrix, issparse

from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.hosts.guard import Guard, training_rows
from shieldrec.hosts.native import native_ratings
from shieldrec.hosts.shielded import Shielded
from shieldrec.hosts.stand_ins import StandIns


def wrap(model: Any, guard: Guard) -> ShieldedImplicit:
    if not isinstance(model, RecommenderBase) or isinstance(getattr(model, "model", None), RecommenderBase):
        raise InputError(
            f"model is a {type(model).__name__}: give an exact ALS, BPR, LMF or item-item model. "
            "An approximate index can be built on its factors after the fit."
        )
    return ShieldedImplicit(model, guard)


class ShieldedImplicit(Shielded, RecommenderBase):
    """An implicit model that trains on the interactions a scan leaves.

    Rows and columns are ids here, so the matrix keeps its shape and flagged users' rows are emptied.
    `user_ids_` and `item_ids_` name the rows and columns, which matters after a fit on `Ratings` or a frame.
    """

    user_ids_: Any = None
    item_ids_: Any = None

    def fit(self, user_items: Any, show_progress: bool = False, callback: Any = None) -> ShieldedImplicit:
        """Scan and train on a sparse matrix of users by items, on `Ratings` or on a frame."""
        if issparse(user_items):
            ratings, matrix = None, csr_matrix(user_items)
            user_ids, item_ids = map(pd.RangeIndex, matrix.shape)
        else:
            ratings = as_ratings(user_items)
            own = training_rows(user_items, ratings)
            matrix, user_ids, item_ids = own.to_matrix(), own.user_ids, own.item_ids
        cells = matrix.tocoo()
        rows = pd.DataFrame({"user": user_ids[cells.row], "item": item_ids[cells.col], "rating": cells.data})
        screening = self.guard.screen(native_ratings(rows, weights=True) if ratings is None else ratings)
        keep = screening.keeps(rows["user"], rows["item"])
        # The cells must go altogether: BPR takes a stored zero for an interaction.
        starts = np.append(0, np.cumsum(keep))[matrix.indptr]
        clean = csr_matrix((matrix.data[keep], matrix.indices[keep], starts), matrix.shape)

        model = deepcopy(self.model)
        if hasattr(model, "user_factors"):
            model.user_factors = model.item_factors = None  # Or it would resume from an unscanned fit.
        model.fit(clean, show_progress=show_progress, callback=callback)
        self._columns = np.unique(clean.indices)
        self._record(model, screening, item_ids[self._columns])
        self.user_ids_, self.item_ids_ = user_ids, item_ids
        self._outsiders = np.flatnonzero((np.diff(starts) == 0) & (np.diff(matrix.indptr) > 0))
        self._serving = _fold_in(model, self._outsiders, matrix, clean)
        self._histories = clean + matrix.multiply(np.diff(starts)[:, None] == 0).tocsr()
        return self

    def recommend(self, userid: Any, user_items: Any, *arguments: Any, **options: Any) -> Any:
        """As implicit's."""
        self._check("userid", userid)
        return self._serving.recommend(userid, user_items, *arguments, **options)

    def similar_users(self, userid: Any, N: int = 10, filter_users: Any = None, users: Any = None) -> Any:
        """As implicit's, leaving out flagged users."""
        self._check("userid", userid)
        if len(self._outsiders) and users is not None:
            users = np.setdiff1d(users, self._outsiders)
            if not len(users):
                return np.empty((*np.shape(userid), 0), np.int32), np.empty(
                    (*np.shape(userid), 0), np.float32
                )
        elif len(self._outsiders):
            filter_users = [*self._outsiders, *(() if filter_users is None else filter_users)]
        return self._serving.similar_users(userid, N, filter_users, users)

    def similar_items(self, itemid: Any, *arguments: Any, **options: Any) -> Any:
        """As implicit's."""
        self._check("itemid", itemid)
        return self.model_.similar_items(itemid, *arguments, **options)

    def recalculate_item(self, itemid: Any, item_users: Any) -> Any:
        """As implicit's, from the trained users alone."""
        self._check("itemid", itemid)
        return self.model_.recalculate_item(itemid, item_users)

    def partial_fit_users(self, userids: Any, user_items: Any) -> None:
        """As implicit's. It needs no scan, since it changes nobody else's results."""
        self._check("userid", userids)
        self._serving.partial_fit_users(userids, user_items)

    def save(self, file: Any) -> None:
        """Save a native model, with flagged users folded in, for its own class's `load`."""
        self._require_fit()
        self._serving.save(file)

    def _check(self, name: str, ids: Any) -> None:
        self._require_fit()
        if not isinstance(ids, int | np.integer) and np.size(ids) and np.asarray(ids).dtype.kind not in "iu":
            raise InputError(
                f"{name} is {ids!r}, but implicit takes positions in the matrix: "
                f"look them up with .{name[:4]}_ids_.get_indexer([...])."
            )

    def _scorer(self, user_ids: pd.Index) -> Callable[[np.ndarray], np.ndarray]:
        model = self._serving.to_cpu() if hasattr(self._serving, "to_cpu") else self._serving
        users = self.user_ids_.get_indexer(user_ids)

        def block(rows: np.ndarray) -> np.ndarray:
            if hasattr(model, "similarity"):  # It has no opinion on an item that is like none in the history.
                scores = (self._histories[users[rows]] @ model.similarity).toarray()
                scores[scores == 0] = np.nan
            else:
                scores = model.user_factors[users[rows]] @ model.item_factors.T
            return np.where(users[rows, None] >= 0, scores[:, self._columns], np.nan)

        return block


def _fold_in(model: Any, outsiders: np.ndarray, matrix: csr_matrix, clean: csr_matrix) -> Any:
    """A view of `model` in which `outsiders` have factors. Item-item models read the history at each call."""
    if not len(outsiders) or not hasattr(model, "user_factors"):
        return model
    serving = model.to_cpu() if hasattr(model, "to_cpu") else copy(model)
    factors = serving.user_factors.copy()
    if isinstance(serving, AlternatingLeastSquares):
        factors[outsiders] = serving.recalculate_user(outsiders, matrix[outsiders])
        serving._XtX = serving.XtX
    else:
        stand_ins = StandIns(matrix[outsiders], clean)
        factors[outsiders] = np.einsum("us,usf->uf", stand_ins.weights, factors[stand_ins.users])
    serving.user_factors, serving._user_norms = factors, None
    return serving
