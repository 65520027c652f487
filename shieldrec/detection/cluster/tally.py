"""The scale of ratings that no one process holds, from a count of each value."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from shieldrec.detection.cluster.reading import Numbered, Reader
from shieldrec.tables.event_rows import are_events, first_places
from shieldrec.tables.rating_table import UNRATED, scales, set_aside

__all__ = ["first_places", "scale_of", "tally"]

MOST_LEVELS = 5000
MINIATURE_ROWS = 2_000_000


def tally(ratings: Numbered) -> pd.DataFrame:
    """A row per `value`, NaN included, with its `count` and its first `row`."""
    values = ratings.values if ratings.stars is None else ratings.stars
    if values is None:
        return pd.DataFrame()
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    firsts = ratings.rows[first_places(codes)]
    return _thinned(pd.DataFrame({"value": levels, "count": np.bincount(codes), "row": firsts}))


def scale_of(tallies: Iterable[pd.DataFrame], reader: Reader) -> tuple[dict[str, Any], np.ndarray, list[str]]:
    """The `scales`, ratings in the log's proportions, and the notes. The usual rules run on those."""
    levels = pd.concat(tallies).groupby("value", dropna=False).agg({"count": "sum", "row": "min"})
    levels = levels.sort_values("row")
    unrated = levels["count"][levels.index.isna()].sum() * (not are_events(reader.columns))
    repeats = np.ceil(levels["count"] * min(MINIATURE_ROWS / levels["count"].sum(), 1)).to_numpy(int)
    values, rows = levels.index.to_numpy(float).repeat(repeats), levels["row"].to_numpy().repeat(repeats)
    table = replace(
        reader.table,
        columns=[pa.chunked_array([values])] * (reader.columns["rating"] + 1),
        place=lambda row: f"row {rows[row] + 1}",
        notes=set_aside(unrated, UNRATED),
    )
    return scales(table, reader.columns, reader.options, values), values[~np.isnan(values)], table.notes


def _thinned(levels: pd.DataFrame) -> pd.DataFrame:
    """On a continuous scale, runs of values count as their first. The ends, which the rules read, stay."""
    if len(levels) <= MOST_LEVELS:
        return levels
    places = np.arange(len(levels))
    ends = np.minimum(places, places[::-1]) < 4
    runs = np.cumsum(ends | (places % (len(levels) // MOST_LEVELS + 1) == 0) | (places == 4))
    return levels.sort_values("value").groupby(runs).agg({"value": "first", "count": "sum", "row": "first"})
