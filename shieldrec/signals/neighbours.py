"""Nearest neighbours by cosine."""

import numpy as np

from shieldrec.compiled import compiled
from shieldrec.threads import single_threaded

BLOCK_CELLS = 1 << 19  # similarities held at once: they should stay in the processor's cache
EXACT_UP_TO = 8192
CELL_SIZE = 512
CELLS_PROBED = 8


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """`vectors` as float32, each of length 1; a zero vector stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)


@single_threaded()
def nearest(
    queries: np.ndarray, reference: np.ndarray, count: int, skip: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` rows of `reference` closest to each query, best first, and their cosines.

    `skip` names for each query one row that may not be chosen (itself), or -1. Places that cannot be
    filled hold -1. The search is exact up to 8,192 reference rows. Beyond that the rows are split into
    k-means cells, and each query looks in its eight closest.
    """
    queries, reference = unit_rows(queries), unit_rows(reference)
    skip = np.full(len(queries), -1) if skip is None else skip.astype(np.int64)
    found = np.full((len(queries), count), -1, np.int32)
    cosines = np.full((len(queries), count), -2, np.float32)
    for askers, rows in _cells(queries, reference):
        columns = np.ascontiguousarray(reference[rows].T)
        step = max(BLOCK_CELLS // max(len(rows), 1), 1)
        for start in range(0, len(askers), step):
            block = askers[start : start + step]
            _keep_best(queries[block] @ columns, block, rows, skip, found, cosines)
    return found, np.where(found < 0, 0, cosines)


def _cells(queries: np.ndarray, reference: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pairs of query rows and the reference rows that they are to be compared with."""
    if len(reference) <= EXACT_UP_TO:
        return [(np.arange(len(queries)), np.arange(len(reference)))]
    from sklearn.cluster import MiniBatchKMeans

    cells = min(len(reference) // CELL_SIZE, EXACT_UP_TO)
    centres = MiniBatchKMeans(
        cells, init="random", n_init=1, max_iter=3, random_state=0, compute_labels=False
    )
    with single_threaded():  # scikit-learn may have loaded only now
        centres = centres.fit(reference).cluster_centers_
    homes = _members(nearest(reference, centres, 1)[0], cells)
    return list(zip(_members(nearest(queries, centres, CELLS_PROBED)[0], cells), homes, strict=True))


def _members(choices: np.ndarray, cells: int) -> list[np.ndarray]:
    order = np.argsort(choices, axis=None, kind="stable")
    return np.split(order // choices.shape[1], np.searchsorted(choices.ravel()[order], np.arange(1, cells)))


@compiled()
def _keep_best(
    block: np.ndarray,
    askers: np.ndarray,
    rows: np.ndarray,
    skip: np.ndarray,
    found: np.ndarray,
    cosines: np.ndarray,
) -> None:
    last = found.shape[1] - 1
    for a in range(len(askers)):
        asker = askers[a]
        worst = cosines[asker, last]
        for column in range(len(rows)):
            cosine = block[a, column]
            if cosine > worst and rows[column] != skip[asker]:
                place = last
                while place and cosines[asker, place - 1] < cosine:
                    cosines[asker, place] = cosines[asker, place - 1]
                    found[asker, place] = found[asker, place - 1]
                    place -= 1
                cosines[asker, place], found[asker, place] = cosine, rows[column]
                worst = cosines[asker, last]
