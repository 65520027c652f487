"""A Surprise `Trainset` as rows, and the same trainset less some of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, compress

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from surprise import Dataset, Reader, Trainset


def raw_ids(trainset: Trainset) -> tuple[pd.Index, pd.Index]:
    """The raw user and item ids, in the order of their inner ids."""
    users = [trainset.to_raw_uid(user) for user in trainset.all_users()]
    items = [trainset.to_raw_iid(item) for item in trainset.all_items()]
    return pd.Index(users, tupleize_cols=False), pd.Index(items, tupleize_cols=False)


def stack(lists: dict[int, list[tuple[int, float]]], keys: Iterable[int], width: int) -> csr_matrix:
    """The rows `keys` of a trainset's `ur` or `ir`. Each keeps its order, which decides ties in kNN."""
    rows = [lists.get(key, []) for key in keys]
    starts = np.cumsum([0, *map(len, rows)])
    pairs = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), float, 2 * starts[-1])
    return csr_matrix((pairs[1::2].copy(), pairs[::2].astype(np.int32), starts), (len(rows), width))


def to_frame(trainset: Trainset) -> pd.DataFrame:
    """A trainset's rows: in their first order if it remembers them, or else by user and without times."""
    if hasattr(trainset, "raw_rows"):
        frame = pd.DataFrame(trainset.raw_rows, columns=["user", "item", "rating", "timestamp"])
        return frame if frame["timestamp"].notna().any() else frame.drop(columns="timestamp")
    user_ids, item_ids = raw_ids(trainset)
    rows = stack(trainset.ur, trainset.all_users(), trainset.n_items).tocoo()
    return pd.DataFrame({"user": user_ids[rows.row], "item": item_ids[rows.col], "rating": rows.data})


def select(trainset: Trainset, keep: np.ndarray, renumber: bool = True) -> Trainset:
    """The trainset of the rows of `to_frame(trainset)` that `keep` marks.

    Seeded algorithms depend on the order of ids and rows, so it is kept as far as `trainset` records it.
    Unless it may `renumber`, users and items without rows keep their inner ids.
    """
    if keep.all():
        return trainset
    if renumber and hasattr(trainset, "raw_rows"):
        rows = list(compress(trainset.raw_rows, keep))
        return Dataset(Reader(rating_scale=trainset.rating_scale)).construct_trainset(rows)

    frame, (user_ids, item_ids) = to_frame(trainset), raw_ids(trainset)
    pairs = np.array([user_ids.get_indexer(frame["user"]), item_ids.get_indexer(frame["item"])])
    removed, numbered = (
        set(zip(*pairs[:, ~keep].tolist(), strict=True)),
        pairs[:, keep] if renumber else pairs,
    )
    users, items = ({old: new for new, old in enumerate(np.unique(side).tolist())} for side in numbered)
    by_user = {users[u]: [(items[i], r) for i, r in trainset.ur[u] if (u, i) not in removed] for u in users}
    by_item = {items[i]: [(users[u], r) for u, r in trainset.ir[i] if (u, i) not in removed] for i in items}
    return Trainset(
        defaultdict(list, by_user),
        defaultdict(list, by_item),
        len(users),
        len(items),
        int(keep.sum()),
        trainset.rating_scale,
        {trainset.to_raw_uid(old): new for old, new in users.items()},
        {trainset.to_raw_iid(old): new for old, new in items.items()},
    )
