"""Read a host library's own training data, whose values that library has already accepted."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale, stray_levels

MOST_STARS = 12
NO_TIMES = "This Surprise trainset has no times. Ratings.to_surprise() gives a Dataset whose folds keep them."
STRAYS = "A few ratings lie off the scale of the rest. The scan took them as its nearest end."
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
    """`rows`, with each value taken as a rating on the smallest scale that holds them and `ends`.

    Without `ends`, a few strays such as a mistyped 7 are clipped, so that they do not set the scale.
    """
    values = rows["rating"].to_numpy(float)
    if not np.isfinite(values).all():
        user, item, value = rows.loc[~np.isfinite(values), ["user", "item", "rating"]].astype(str).iloc[0]
        raise InputError(f"The rating of user {user} for item {item} is {value}: remove it from the data.")
    levels, counts = np.unique(values, return_counts=True)
    strays = [] if ends else stray_levels(levels, counts)
    scale = Scale.of(np.append(np.setdiff1d(levels, strays), ends))
    ratings = _read(rows.assign(rating=values.clip(scale.low, scale.high)), scale=scale, **meaning)
    return replace(ratings, notes=(*ratings.notes, STRAYS)) if strays else ratings


def _read(rows: pd.DataFrame, **meaning: Any) -> Ratings:
    """To these libraries a time is only an order, so its unit may be one that cannot be told."""
    try:
        return Ratings.from_frame(rows, **meaning)
    except InputError:
        ratings = Ratings.from_frame(rows.drop(columns="timestamp", errors="ignore"), **meaning)
        return replace(ratings, notes=(*ratings.notes, UNREAD_TIMES))
