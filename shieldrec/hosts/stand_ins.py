"""Serve an outsider from a model that is a black box, through the trained users most like them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from shieldrec.hosts.folding import NOISE_SHARE, with_values
from shieldrec.ranking import BLOCK_CELLS, top_n

COUNT = 20
PROBES = 20
# The prior deviation of an outsider's offset, in units of the ratings' own.
OFFSET_SPREAD = 0.3


class StandIns:
    """An outsider's score is sum(weight * a stand-in's score) + offset.

    `histories` (outsiders) and `clean` (the training data) are matrices over the model's items. The
    stand-ins, `users`, are the rows of `clean` whose rated items are most alike by cosine, and their
    `weights` follow that cosine. `score(user, items)` gives the model's scores by those positions. If they
    are ratings, the weights and the offset are tuned on the outsider's own ratings, at first use, by ridge
    regression towards the cosine weights.
    """

    def __init__(
        self, histories: csr_matrix, clean: csr_matrix, score: Callable[[int, np.ndarray], Any] | None = None
    ) -> None:
        self.users, self.weights = _most_alike(histories, clean)
        self._histories, self._variance = histories, float(clean.data.var())
        self._score = score if score is not None and _predicts_ratings(score, clean) else None
        self._tuned: dict[int, tuple[np.ndarray, float]] = {}

    def blend(self, outsider: int, score: Callable[[np.ndarray], Any]) -> np.ndarray:
        """An outsider's scores, given a function from stand-ins to their scores. NaN is no opinion."""
        if outsider not in self._tuned:
            self._tuned[outsider] = self._tune(outsider)
        shifts, offset = self._tuned[outsider]
        mean, deviations = _consensus(score(self.users[outsider]), self.weights[outsider])
        return mean + np.tensordot(shifts, deviations, 1) + offset

    def _tune(self, outsider: int) -> tuple[np.ndarray, float]:
        history, weights = self._histories[outsider], self.weights[outsider]
        if self._score is None or not history.nnz:
            return np.zeros(len(weights)), 0.0
        scores = [self._score(user, history.indices) for user in self.users[outsider]]
        mean, deviations = _consensus(scores, weights)
        known = ~np.isnan(mean)
        spreads = np.sqrt(np.append(weights, OFFSET_SPREAD**2 * self._variance))
        features = spreads[:, None] * np.vstack([deviations, np.ones(len(mean))])[:, known]
        system = features @ features.T + NOISE_SHARE * self._variance * np.eye(len(spreads))
        solution = spreads * np.linalg.solve(system, features @ (history.data - mean)[known])
        return solution[:-1], solution[-1]


def _consensus(scores: Any, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stand-ins' weighted mean, and their deviations from it: zero for one without an opinion."""
    scores = np.asarray(scores, float)
    with np.errstate(invalid="ignore"):
        mean = np.tensordot(weights, np.nan_to_num(scores), 1) / np.tensordot(weights, ~np.isnan(scores), 1)
    return mean, np.nan_to_num(scores - mean)


def _most_alike(histories: csr_matrix, clean: csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.diff(clean.indptr)
    own, theirs = with_values(histories, 1.0), with_values(clean, np.repeat(sizes, sizes) ** -0.5).T.tocsr()
    count = min(COUNT, int(np.count_nonzero(sizes)))
    users, weights = np.empty((own.shape[0], count), np.intp), np.empty((own.shape[0], count))
    step = max(1, BLOCK_CELLS // len(sizes))
    for start in range(0, len(users), step):
        rows = slice(start, start + step)
        likeness = (own[rows] @ theirs).toarray()
        # Ties go by the stand-in alone, so that one outsider's choice does not depend on the others.
        users[rows] = top_n(likeness, np.broadcast_to(sizes == 0, likeness.shape), count, [0] * len(likeness))
        weights[rows] = np.take_along_axis(likeness, users[rows], axis=1) + 1e-9
    return users, weights / weights.sum(axis=1, keepdims=True)


def _predicts_ratings(score: Callable[[int, np.ndarray], Any], clean: csr_matrix) -> bool:
    """Whether the model fits some of its training ratings better than their mean does, as no ranker would."""
    users = np.flatnonzero(np.diff(clean.indptr))
    users = users[:: max(1, len(users) // PROBES)]
    sample = clean[users]
    scores = np.concatenate(
        [score(user, row.indices) for user, row in zip(users.tolist(), sample, strict=True)]
    )
    errors, spreads = scores - sample.data, clean.data.mean() - sample.data
    known = ~np.isnan(errors)
    return bool(clean.data.var() > 0 and np.sum(errors[known] ** 2) < np.sum(spreads[known] ** 2))
