"""Rating profiles, how alike they are, and what a weighted set of them says about each item."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csc_matrix, csr_matrix

from shieldrec.compiled import compiled


def centre(matrix: csr_matrix, default: float) -> tuple[np.ndarray, csr_matrix]:
    """Each row's mean (`default` for an empty row) and its deviations from it. Zeros stay stored."""
    counts = np.diff(matrix.indptr)
    totals = np.asarray(matrix.sum(axis=1)).ravel()
    means = np.where(counts > 0, totals / np.maximum(counts, 1), default)
    return means, with_values(matrix, matrix.data - np.repeat(means, counts))


def with_values(matrix: csr_matrix, values: np.ndarray) -> csr_matrix:
    """The pattern of `matrix`, holding `values`."""
    return csr_matrix((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def pearson(queries: csr_matrix, profiles: csc_matrix, significance: int) -> np.ndarray:
    """Queries by profiles: the correlation of two sets of deviations over their n common items.

    It is scaled by min(n, significance) / significance, or two items in common could make a perfect match.
    """
    rows = (queries.indptr, queries.indices, queries.data)
    columns = (profiles.indptr, profiles.indices, profiles.data)
    return _pearson(rows, columns, profiles.shape[0], max(significance, 1))


def strongest(similarities: np.ndarray, count: int, least: float) -> np.ndarray:
    """Zero all but each row's `count` highest values of at least `least`.

    Ties for the last place all stay, so that neither ids nor row order choose a neighbour.
    """
    floor = np.full((len(similarities), 1), least)
    if count < similarities.shape[1]:
        floor = np.maximum(floor, np.partition(similarities, -count, axis=1)[:, [-count]])
    return np.where(similarities >= floor, similarities, 0.0)


def weighted_deviations(
    weights: np.ndarray, profiles: csr_matrix, damping: float, empty: float
) -> np.ndarray:
    """Queries by items: sum(w * deviation) / (sum(w) + damping) over the profiles that hold the item.

    It is `empty` where no weighted profile does.
    """
    rows = (profiles.indptr, profiles.indices, profiles.data)
    return _weighted_deviations(weights, rows, profiles.shape[1], float(damping), empty)


@compiled()
def _pearson(rows: tuple, columns: tuple, n_profiles: int, significance: int) -> np.ndarray:
    starts, items, own = rows
    column_starts, holders, theirs = columns
    result = np.zeros((len(starts) - 1, n_profiles))
    sums = np.empty((n_profiles, 4))
    for query in range(len(result)):
        sums[:] = 0
        for entry in range(starts[query], starts[query + 1]):
            x = own[entry]
            for other in range(column_starts[items[entry]], column_starts[items[entry] + 1]):
                profile, y = holders[other], theirs[other]
                sums[profile, 0] += x * y
                sums[profile, 1] += x * x
                sums[profile, 2] += y * y
                sums[profile, 3] += 1
        for profile in range(n_profiles):
            spread = np.sqrt(sums[profile, 1] * sums[profile, 2])
            if spread > 1e-12:
                result[query, profile] = sums[profile, 0] / spread * min(sums[profile, 3] / significance, 1.0)
    return result


@compiled()
def _weighted_deviations(
    weights: np.ndarray, rows: tuple, n_items: int, damping: float, empty: float
) -> np.ndarray:
    starts, items, deviations = rows
    result = np.full((len(weights), n_items), empty)
    sums = np.empty((n_items, 2))
    for query in range(len(weights)):
        sums[:] = 0
        for profile in np.flatnonzero(weights[query]):
            weight = weights[query, profile]
            for entry in range(starts[profile], starts[profile + 1]):
                sums[items[entry], 0] += weight * deviations[entry]
                sums[items[entry], 1] += weight
        for item in range(n_items):
            if sums[item, 1] > 0:
                result[query, item] = sums[item, 0] / (sums[item, 1] + damping)
    return result
