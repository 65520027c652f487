"""Between `Ratings` and Cornac's `Dataset`, and the same dataset less some rows."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from cornac.data import Dataset, Modality, SequentialDataset

from shieldrec.ratings import Ratings


def to_dataset(ratings: Ratings, sequential: bool = False) -> Dataset:
    """`ratings` as Cornac would take them: in the same order, with the first row of a repeated pair.

    If `sequential`, each user is one session that holds all their rows, in the order of their times.
    """
    if not sequential:
        ratings = ratings.take(~pd.MultiIndex.from_arrays([ratings.users, ratings.items]).duplicated())
    elif ratings.times is not None:
        ratings = ratings.take(np.argsort(ratings.times, kind="stable"))
    values = np.ones(len(ratings)) if ratings.values is None or sequential else ratings.values
    rows = ratings.users.astype(int), ratings.items.astype(int), values
    times = None if ratings.times is None or np.isnan(ratings.times).any() else ratings.times.astype(int)
    users, items = _positions(ratings.user_ids), _positions(ratings.item_ids)
    if sequential:
        return SequentialDataset(
            len(users), len(users), len(items), users, users, items, rows, rows[0], times
        )
    return Dataset(len(users), len(items), users, items, rows, times)


def to_frame(dataset: Dataset) -> pd.DataFrame:
    """A dataset's rows under their raw ids. Where sessions have no users, each session counts as one."""
    users, items, values = dataset.uir_tuple
    anonymous = isinstance(dataset, SequentialDataset) and None in dataset.uid_map
    users = (
        _raw_ids(dataset.sid_map)[dataset.session_indices] if anonymous else _raw_ids(dataset.uid_map)[users]
    )
    frame = pd.DataFrame({"user": users, "item": _raw_ids(dataset.iid_map)[items], "rating": values})
    return frame if dataset.timestamps is None else frame.assign(timestamp=dataset.timestamps)


def _positions(ids: pd.Index) -> OrderedDict[Any, int]:
    return OrderedDict(zip(ids.tolist(), range(len(ids)), strict=True))


def _raw_ids(positions: dict[Any, int]) -> pd.Index:
    return pd.Index(sorted(positions, key=positions.__getitem__), tupleize_cols=False)


@dataclass(frozen=True, eq=False)
class Renumbering:
    """The indices that users, or items, have once some rows are gone.

    `new` maps each old index to its new one, or to -1 if all its rows went; `old` is its inverse. Cornac
    numbers the `trained` ones by first appearance, and after them those it knows only from other splits.
    """

    new: np.ndarray
    old: np.ndarray
    positions: dict[Any, int]
    trained: int

    @classmethod
    def of(
        cls, positions: dict[Any, int], count: int, rows: np.ndarray, keep: np.ndarray, fixed: bool
    ) -> Renumbering:
        """With `fixed`, indices stay as they are, as side information that follows them requires."""
        everyone, stayers = np.arange(len(positions)), pd.unique(rows[keep])
        gone = np.setdiff1d(rows, stayers)
        if fixed or keep.all():
            return cls(np.where(np.isin(everyone, gone), -1, everyone), everyone, positions, count)
        old = np.concatenate([stayers, np.setdiff1d(everyone, rows)])
        new = np.full(len(positions), -1)
        new[old] = np.arange(len(old))
        return cls(new, old, _positions(_raw_ids(positions)[old]), count - len(gone))


def modalities(dataset: Dataset) -> dict[str, Any]:
    """The side information attached to `dataset`."""
    return {name: part for name, part in vars(dataset).items() if isinstance(part, Modality)}


def select(
    dataset: Dataset, users: Renumbering, items: Renumbering, keep: np.ndarray | None = None
) -> Dataset | None:
    """The training rows that `keep` marks, renumbered; or, without it, what is left of a held-out split."""
    old_users, old_items, values = dataset.uir_tuple
    new_users, new_items = users.new[old_users], items.new[old_items]
    n_users, n_items = (len(users.old), len(items.old)) if keep is None else (users.trained, items.trained)
    rows = (new_users >= 0) & (new_items >= 0) if keep is None else keep
    if not rows.any():
        return None
    times = None if dataset.timestamps is None else dataset.timestamps[rows]
    ratings = new_users[rows], new_items[rows], values[rows]
    if isinstance(dataset, SequentialDataset):
        sessions, extra = dataset.session_indices[rows], dataset.extra_data
        sizes, maps = (
            (n_users, len(set(sessions)), n_items),
            (users.positions, dataset.sid_map, items.positions),
        )
        extra = extra and list(compress(extra, rows))
        selected = SequentialDataset(*sizes, *maps, ratings, sessions, times, extra, dataset.seed)
    else:
        selected = Dataset(n_users, n_items, users.positions, items.positions, ratings, times, dataset.seed)
    selected.add_modalities(**modalities(dataset))
    return selected
