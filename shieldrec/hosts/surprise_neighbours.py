"""The estimates of Surprise's four kNN algorithms, a block at a time.

In Surprise's terms, x is the side that has similarities (users, if `user_based`) and y is the other. Each
algorithm is centre(x, y) + spread(x) * the weighted mean of its k neighbours' standardised ratings.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import surprise
from scipy.sparse import csr_matrix

from shieldrec.compiled import compiled
from shieldrec.hosts.surprise_data import stack

SORTED_ROWS = 256


def neighbour_scorer(algo: Any, kind: Any) -> Callable[[np.ndarray], np.ndarray]:
    """A function from inner user ids to their estimates for all items."""
    items = np.arange(algo.trainset.n_items)
    if algo.sim_options["user_based"]:
        return partial(_estimates, algo, kind, items, stack(algo.yr, items, algo.sim.shape[1]))
    return lambda users: _estimates(algo, kind, users, stack(algo.yr, users, len(items)), items).T


def _centre(algo: Any, kind: Any, xs: np.ndarray, ys: np.ndarray) -> Any:
    if kind is surprise.KNNBaseline:
        return algo.trainset.global_mean + algo.bx[xs] + algo.by[ys]
    return 0.0 if kind is surprise.KNNBasic else algo.means[xs]


def _spread(algo: Any, kind: Any, xs: np.ndarray) -> Any:
    return algo.sigmas[xs] if kind is surprise.KNNWithZScore else 1.0


def _estimates(algo: Any, kind: Any, ys: np.ndarray, rated: csr_matrix, xs: np.ndarray) -> np.ndarray:
    """Estimates for `xs` by `ys`, where `rated` holds the ratings of each of `ys`."""
    counts = np.diff(rated.indptr)
    centres = _centre(algo, kind, rated.indices, np.repeat(ys, counts))
    values = (rated.data - centres) / _spread(algo, kind, rated.indices)
    candidates, columns = np.unique(rated.indices, return_inverse=True)
    crowded = np.flatnonzero(counts > algo.k)
    by_candidate = csr_matrix((values, columns, rated.indptr), (len(ys), len(candidates)))[crowded].tocsc()
    # Unsigned positions spare the compiled loops their checks for negative ones.
    lists = rated.indptr.astype(np.uint64), columns.astype(np.uint32), values
    crowds = by_candidate.indptr.astype(np.uint64), crowded[by_candidate.indices].astype(np.uint32)

    means = np.empty((len(xs), len(ys)))
    for start in range(0, len(xs), SORTED_ROWS):
        rows = slice(start, start + SORTED_ROWS)
        similarities = algo.sim[np.ix_(xs[rows], candidates)]
        order = np.argsort(-similarities, axis=1)
        _weighted_means(similarities, order, *lists, *crowds, algo.k, max(algo.min_k, 1), means[rows])
    means[np.isnan(means)] = algo.default_prediction() if kind is surprise.KNNBasic else 0.0
    return _centre(algo, kind, xs[:, None], ys) + _spread(algo, kind, xs[:, None]) * means


@compiled()
def _weighted_means(
    similarities: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    values: np.ndarray,
    crowd_starts: np.ndarray,
    crowds: np.ndarray,
    k: int,
    min_k: int,
    means: np.ndarray,
) -> None:
    """Fill `means`, with NaN where fewer than `min_k` neighbours have a positive similarity.

    One walk down x's candidates, most similar first, finds the k-th similarity of every y at once, so no
    pair needs a selection of its own. Neighbours tied at that floor count in the order of y's ratings.
    """
    for x in range(len(similarities)):
        row = similarities[x]
        met = np.zeros(len(starts) - 1, np.int32)
        floors = np.zeros(len(starts) - 1)
        for candidate in order[x]:
            similarity = row[candidate]
            if not similarity > 0:
                break
            for at in range(crowd_starts[candidate], crowd_starts[candidate + 1]):
                y = crowds[at]
                met[y] += 1
                if met[y] == k:
                    floors[y] = similarity

        for y in range(len(floors)):
            floor, total, weight, taken = floors[y], 0.0, 0.0, 0
            for at in range(starts[y], starts[y + 1]):
                similarity = row[neighbours[at]]
                above = similarity > floor
                share = max(0.0, similarity) * above
                total += share * values[at]
                weight += share
                taken += above
            if floor > 0:
                for at in range(starts[y], starts[y + 1]):
                    if row[neighbours[at]] == floor:
                        total += floor * values[at]
                        weight += floor
                        taken += 1
                        if taken == k:
                            break
            means[x, y] = total / weight if taken >= min_k else np.nan
