"""The rows of a frame or a matrix."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.tables.pairs import Pairs
from shieldrec.tables.rating_table import Meaning, to_ratings
from shieldrec.tables.table import Table


def frame_pairs(frame: Any, **meaning: Unpack[Meaning]) -> Pairs:
    if hasattr(type(frame), "npartitions"):
        raise InputError(
            "This needs the ratings in one process: give the Dask frame's compute(). Or scan it on the "
            "cluster, and train on verdict.clean(frame)."
        )
    if not isinstance(frame, pd.DataFrame):
        if not hasattr(frame, "__arrow_c_stream__") or not hasattr(frame, "columns"):
            raise InputError(
                f"The ratings are a {type(frame).__name__}. Give Ratings, a path, a SciPy sparse matrix, "
                "or a pandas or polars frame with the columns user, item and, if any, rating and timestamp."
            )
        frame = frame.to_pandas()
    table = Table.of_frame("the frame", with_named_levels(frame), lambda row: f"row {frame.index[row]}")
    if not len(table):
        raise table.error("there are no rows. Give at least one rating.")
    return to_ratings(table, **meaning)[1]


def with_named_levels(frame: pd.DataFrame) -> pd.DataFrame:
    """The levels of the index that have a name, as columns."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def matrix_pairs(
    matrix: Any,
    user_ids: Sequence[Any] | None = None,
    item_ids: Sequence[Any] | None = None,
    transposed: bool = False,
    **meaning: Unpack[Meaning],
) -> Pairs:
    if not hasattr(matrix, "tocoo") or matrix.ndim != 2:
        raise InputError(
            f"The matrix is a {type(matrix).__name__}. Give a two-dimensional SciPy sparse matrix."
        )
    entries = (matrix.T if transposed else matrix).tocoo()
    columns = {}
    for axis, (role, names) in enumerate({"user": user_ids, "item": item_ids}.items()):
        index = pd.Index(np.arange(entries.shape[axis]) if names is None else names)
        if len(index) != entries.shape[axis]:
            turn = (
                f" If users are its {'rows' if transposed else 'columns'}, give transposed={not transposed}."
            )
            raise InputError(
                f"{role}_ids has {len(index):,} ids, but the matrix has {entries.shape[axis]:,} {role}s."
                + (turn if len(index) == entries.shape[1 - axis] else " Give one id for each.")
            )
        if not index.is_unique:
            raise InputError(f"{role}_ids holds {index[index.duplicated()][0]!r} twice. Give each id once.")
        columns[role] = index[entries.coords[axis]]
    if meaning.get("scale") is not None or not (entries.data == 1).all():
        columns["rating"] = entries.data
    if not entries.nnz:
        raise InputError("The matrix has no stored entries. Give at least one rating.")
    frame = pd.DataFrame(columns, copy=False)
    table = Table.of_frame("the matrix", frame, lambda row: f"user {frame.user[row]}, item {frame.item[row]}")
    ratings = to_ratings(table, **meaning)[1]
    axes = "Took rows as {} and columns as {}.".format(*("users", "items")[:: -1 if transposed else 1])
    return replace(ratings, notes=(ratings.notes[0], axes, *ratings.notes[2:]))
