"""Read a host library's own training data, whose values that library has already accepted."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.matching import id_column
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale

MOST_STARS = 12
NO_TIMES = "This Surprise trainset has no times. Ratings.to_surprise() gives a Dataset whose folds keep them."
UNREAD_TIMES = "The times are in no known unit, so the scan went without them. Give seconds since 1970."


def native_ratings(rows: pd.DataFrame, weights: bool = False) -> Ratings:
    """`rows`, for libraries that keep ratings, counts and bare interactions in the same column.

    Values that are all equal are interactions. Those of many levels are counts if they have a long tail, or
    if the library treats them as `weights`. Nothing is refused as ambiguous: there is no place to settle it.
    """
    if rows.empty:
        raise InputError("The training set is empty: give at least one rating.")
    values = rows.get("rating")
    if values is None or (levels := values.nunique(dropna=False)) == 1:
        return _read(rows.drop(columns="rating", errors="ignore"))
    if levels > MOST_STARS and values.min() >= 0 and (weights or values.median() <= values.max() / 8):
        return _read(rows, implicit=True)
    return stated_ratings(rows)


def stated_ratings(rows: pd.DataFrame, ends: tuple[float, ...] = (), **meaning: str) -> Ratings:
    """`rows`, with each value taken as a rating on the smallest scale that holds them all and `ends`."""
    values = rows["rating"].to_numpy(float)
    if not np.isfinite(values).all():
        user, item, value = rows.loc[~np.isfinite(values), ["user", "item", "rating"]].astype(str).iloc[0]
        raise InputError(f"The rating of user {user} for item {item} is {value}: remove it from the data.")
    return _read(rows, scale=Scale.of(np.append(values, ends)), **meaning)


def own_rows(data: Any, ratings: Ratings) -> Ratings:
    """Every rated row of the frame `data`, whose reading `ratings` holds only one row of a repeated pair."""
    if not hasattr(data, "columns") or len(data) == len(ratings):
        return ratings
    frame = data.copy() if isinstance(data, pd.DataFrame) else data.to_pandas()
    column = id_column(frame, "item")
    frame[column.name] = np.arange(len(frame))  # With its row's number for an item, no pair repeats.
    rows = Ratings.from_frame(frame)
    items, item_ids = pd.factorize(pd.Index(column)[rows.item_ids[rows.items]])
    return replace(rows, items=items.astype(np.int32), item_ids=pd.Index(np.asarray(item_ids)))


def _read(rows: pd.DataFrame, **meaning: Any) -> Ratings:
    """To these libraries a time is only an order, so its unit may be one that cannot be told."""
    try:
        return Ratings.from_frame(rows, **meaning)
    except InputError:
        ratings = Ratings.from_frame(rows.drop(columns="timestamp", errors="ignore"), **meaning)
        return replace(ratings, notes=(*ratings.notes, UNREAD_TIMES))
