"""The scale of ratings that no one process holds, from a count of each value."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from shieldrec.detection.cluster.reading import Numbered, Reader
from shieldrec.scale import Scale
from shieldrec.tables.rating_values import find_scale, rated_rows

MOST_LEVELS = 5000
MINIATURE_ROWS = 2_000_000


def tally(ratings: Numbered) -> pd.DataFrame:
    """A row per `value`, NaN included, with its `count` and its first `row`."""
    if ratings.values is None:
        return pd.DataFrame()
    codes, levels = pd.factorize(ratings.values, use_na_sentinel=False)
    firsts = ratings.rows[first_places(codes)]
    return _thinned(pd.DataFrame({"value": levels, "count": np.bincount(codes), "row": firsts}))


def first_places(codes: np.ndarray) -> np.ndarray:
    """Where each code first occurs, given that they are numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def scale_of(tallies: Iterable[pd.DataFrame], reader: Reader) -> tuple[Scale | None, np.ndarray, list[str]]:
    """The scale, ratings in the log's proportions, and the notes. The usual rules run on that miniature."""
    levels = pd.concat(tallies).groupby("value", dropna=False).agg({"count": "sum", "row": "min"})
    levels = levels.sort_values("row")
    unrated = levels["count"][levels.index.isna()].sum()
    repeats = np.ceil(levels["count"] * min(MINIATURE_ROWS / levels["count"].sum(), 1)).to_numpy(int)
    values, rows = levels.index.to_numpy(float).repeat(repeats), levels["row"].to_numpy().repeat(repeats)
    column, options = reader.columns["rating"], reader.options
    table = replace(
        reader.table,
        columns=[pa.chunked_array([values])] * (column + 1),
        place=lambda row: f"row {rows[row] + 1}",
        notes=[f"Set aside {unrated:,} row(s) that are marked as not rated."] * bool(unrated),
    )
    rated_rows(replace(table, notes=[]), column, values, options.get("unrated"))
    scale = find_scale(table, column, values, options)
    return scale, values[~np.isnan(values)], table.notes


def _thinned(levels: pd.DataFrame) -> pd.DataFrame:
    """On a continuous scale, runs of values count as their first. The ends, which the rules read, stay."""
    if len(levels) <= MOST_LEVELS:
        return levels
    places = np.arange(len(levels))
    ends = np.minimum(places, places[::-1]) < 4
    runs = np.cumsum(ends | (places % (len(levels) // MOST_LEVELS + 1) == 0) | (places == 4))
    return levels.sort_values("value").groupby(runs).agg({"value": "first", "count": "sum", "row": "first"})
