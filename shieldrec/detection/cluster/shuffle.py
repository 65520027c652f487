"""Bring each user's ratings together: shard s of n holds the s-th n-th of the range of keys."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.detection.cluster.reading import Numbered, rated
from shieldrec.detection.cluster.tally import first_places
from shieldrec.detection.cluster.tasks import count_memory
from shieldrec.signals.timelines import group_rows, id_keys
from shieldrec.tables.rating_table import without_repeats


@dataclass(frozen=True, eq=False)
class Parcel:
    """What one part has for one shard. The rows name `users` and `items` by key. The ids travel apart, as
    series by key, each to the shard of its own key."""

    users: np.ndarray
    items: np.ndarray
    arrays: dict[str, np.ndarray]
    user_ids: pd.Series
    item_ids: pd.Series


@dataclass(frozen=True, eq=False)
class Census:
    """What the client needs of a shard: each user's id, length and first row, by key; the shard's share of
    the item ids; its count of each item; and the rows that were set aside as repeats."""

    users: pd.DataFrame
    item_ids: pd.Series
    item_counts: pd.Series
    repeats: np.ndarray
    timed: bool


count_memory(Parcel, Numbered, Census)


def pack(ratings: Numbered, shards: int) -> list[Parcel]:
    ratings = rated(ratings)
    user_ids, item_ids = (_by_key(ids) for ids in (ratings.user_ids, ratings.item_ids))
    users, items = user_ids.index.to_numpy()[ratings.users], item_ids.index.to_numpy()[ratings.items]
    arrays = ratings.arrays | {"rows": ratings.rows}
    splits = (_split(keys, shards) for keys in (users, user_ids.index.to_numpy(), item_ids.index.to_numpy()))
    return [
        Parcel(
            users[rows],
            items[rows],
            {name: array[rows] for name, array in arrays.items()},
            user_ids.iloc[who],
            item_ids.iloc[what],
        )
        for rows, who, what in zip(*splits, strict=True)
    ]


def unpack(*parcels: Parcel) -> tuple[Numbered, Census]:
    """A shard without repeated pairs, in the source's order. Its ids are keys."""
    users, items = (np.concatenate([getattr(p, name) for p in parcels]) for name in ("users", "items"))
    arrays: dict[str, Any] = {"values": None, "times": None, "scale": None}
    arrays |= {name: np.concatenate([p.arrays[name] for p in parcels]) for name in parcels[0].arrays}
    (users, user_keys), (items, item_keys) = pd.factorize(users), pd.factorize(items)
    codes = (users.astype(np.int32), items.astype(np.int32))
    given = Numbered(*codes, user_ids=pd.Index(user_keys), item_ids=pd.Index(item_keys), **arrays)
    shard = without_repeats(given)
    people = pd.DataFrame(
        {"length": np.bincount(shard.users), "row": shard.rows[first_places(shard.users)]}, shard.user_ids
    )
    people["id"] = _distinct([parcel.user_ids for parcel in parcels])
    return shard, Census(
        people.sort_index(),
        _distinct([parcel.item_ids for parcel in parcels]),
        pd.Series(np.bincount(shard.items), shard.item_ids),
        np.delete(given.rows, np.searchsorted(given.rows, shard.rows)),
        shard.times is not None and not np.isnan(shard.times).all(),
    )


def _by_key(ids: pd.Index) -> pd.Series:
    """Text goes in Arrow's form, which is a fifth of the size of Python's and needs no pickling."""
    return pd.Series(ids, id_keys(ids), "string[pyarrow]" if ids.inferred_type == "string" else ids.dtype)


def _split(keys: np.ndarray, shards: int) -> list[np.ndarray]:
    starts, rows = group_rows((((keys >> 32) * shards) >> 32).astype(np.int32), shards)
    return np.split(rows, starts[1:-1])


def _distinct(parts: list[pd.Series]) -> pd.Series:
    ids = pd.concat([part for part in parts if len(part)] or parts[:1])
    return ids[~ids.index.duplicated()]
