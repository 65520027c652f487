"""Top-N lists from blocks of scores, under one neutral rule for ties.

Scores that agree to nine decimals are tied. Each user sees tied items in a pseudo-random order of their own,
drawn from a hash of the user's and the item's ids. So no item gains from its id or its place in the file, and
a list is the same on every run, in any batch.
"""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError

DECIMALS = 9
BLOCK_CELLS = 2_000_000
PRIOR_RATINGS = 10


def shrunk_means(raters: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Per item, (sum + 10 * the log's mean) / (raters + 10), so that one top rating does not put it first."""
    return (sums + PRIOR_RATINGS * sums.sum() / max(raters.sum(), 1)) / (raters + PRIOR_RATINGS)


def top_n(scores: np.ndarray, seen: Any, n: int, user_ids: Any = None, item_ids: Any = None) -> np.ndarray:
    """The columns of each row's `n` best scores, best first, padded with -1 where there are too few.

    Left out are NaN and -inf scores, and the pairs in `seen`: a mask, a sparse matrix (whose stored zeros
    count) or None. The raw ids of the rows and columns decide ties; without them, their positions do.
    """
    rows, columns = np.shape(scores)
    user_keys = _keys(range(rows) if user_ids is None else user_ids)
    item_keys = _keys(range(columns) if item_ids is None else item_ids)
    return _best(scores, seen, _length(n), user_keys, item_keys)


def recommendations(
    score: Callable[[np.ndarray], np.ndarray], seen: Any, n: int, user_ids: pd.Index, item_ids: pd.Index
) -> pd.DataFrame:
    """The lists of `user_ids` as a frame of `user`, `item`, `rank` (from 1) and `score`.

    `score` maps positions in `user_ids` to a block over `item_ids`, and is asked for a bounded block at a
    time. `seen` has a row for each of `user_ids`.
    """
    n = min(_length(n), len(item_ids))
    user_keys, item_keys = _keys(user_ids), _keys(item_ids)
    best = np.empty((len(user_ids), n), np.intp)
    scores = np.empty(best.shape)
    step = max(1, BLOCK_CELLS // len(item_ids))
    for start in range(0, len(user_ids), step):
        rows = np.arange(start, min(start + step, len(user_ids)))
        block = score(rows)
        best[rows] = _best(block, None if seen is None else seen[rows], n, user_keys[rows], item_keys)
        scores[rows] = np.take_along_axis(block, best[rows], axis=1)
    rows, ranks = np.nonzero(best >= 0)
    items = item_ids[best[rows, ranks]]
    return pd.DataFrame(
        {"user": user_ids[rows], "item": items, "rank": ranks + 1, "score": scores[rows, ranks]}
    )


def _length(n: int) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"n is {n!r}: give the length of each list, a whole number of at least 1.")
    return int(n)


def _keys(ids: Any) -> np.ndarray:
    return pd.util.hash_array(pd.Index(ids).astype(str).to_numpy(object), categorize=False)


def _best(scores: np.ndarray, seen: Any, n: int, user_keys: np.ndarray, item_keys: np.ndarray) -> np.ndarray:
    costs = np.negative(scores, dtype=float, order="C")
    costs.round(DECIMALS, out=costs)
    if hasattr(seen, "tocoo"):
        pairs = seen.tocoo()
        costs[pairs.row, pairs.col] = np.inf
    elif seen is not None:
        costs[np.asarray(seen, bool)] = np.inf
    best = np.full((len(costs), n), -1, np.intp)
    if not costs.size:
        return best

    last = min(n, costs.shape[1]) - 1
    limits = np.fmin(np.partition(costs, last, axis=1)[:, last], np.finfo(float).max)
    rows, columns = np.divmod(np.flatnonzero(costs <= limits[:, None]), costs.shape[1])
    # Hashing the user's key once more keeps the pairs (a, b) and (b, a) apart.
    lots = pd.util.hash_array(pd.util.hash_array(user_keys)[rows] ^ item_keys[columns])
    columns = columns[np.lexsort((lots, costs[rows, columns], rows))]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, np.arange(len(costs)))[rows]
    listed = ranks < n
    best[rows[listed], ranks[listed]] = columns[listed]
    return best
