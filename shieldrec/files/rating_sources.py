"""Ratings from a file, a frame or a matrix."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from shieldrec.errors import InputError
from shieldrec.files.formats import open_table
from shieldrec.files.names import RATINGS
from shieldrec.files.rating_table import Meaning, to_ratings
from shieldrec.files.source import Source
from shieldrec.files.table import Form, Table
from shieldrec.ratings import Ratings


class Reading(Form, Meaning, total=False):
    """Every option of `read_ratings`."""


def read_ratings(path: Source, **options: Unpack[Reading]) -> Ratings:
    """Read a rating log from delimited text, JSON Lines, Parquet or xlsx, plain or compressed.

    Columns are found by their usual names or, without a header, in the order user, item, rating, time.
    Ids are text, as written. Of a repeated pair the latest rating is kept, then the highest. `notes` on the
    result says what was read. What is ambiguous raises `InputError`, which names one of these options:

    user, item, rating, timestamp: a column's name or its position from 1; False if there is none.
    scale: (low, high) or (low, high, step). By default, the range of the ratings, unless a few stray.
    implicit: True if the values are counts, False if they are ratings.
    unrated: a value, or several, for "not rated". Those rows are set aside, and so are those with no rating.
    skip_missing_ids: True to set aside the rows that lack a user or an item.
    repeats: True to keep every row of a repeated pair, for training. A scan needs one row a pair.
    infer: False to take the columns that have usual names, and their values, without looking at the rest.
    time_format: "s", "ms", "us", "ns", "excel", "day-first", "month-first" or a strptime pattern.
    encoding, separator, header, quoted, decimal, sheet: how the file is written.
    """
    ratings = read_rows(path, **options)[2]
    pa.default_memory_pool().release_unused()  # the columns of text, which were several times the result
    return ratings


def read_rows(path: Source, **options: Unpack[Reading]) -> tuple[Table, Ratings, Ratings]:
    """The file's table, the user and item of each of its rows, and the result of `read_ratings`."""
    form = cast(Form, {name: value for name, value in options.items() if name not in Meaning.__annotations__})
    meaning = cast(Meaning, {name: value for name, value in options.items() if name not in form})
    table = open_table(path, RATINGS, **form)
    return table, *to_ratings(table, **meaning)


def as_ratings(data: Any, repeats: bool = False) -> Ratings:
    """Take `Ratings`, a path, a pandas, polars or Arrow frame, or a SciPy users-by-items matrix."""
    if isinstance(data, Ratings):
        return data
    is_path = isinstance(data, str | os.PathLike)
    read: Any = read_ratings if is_path else from_matrix if hasattr(data, "tocoo") else from_frame
    try:
        return read(os.fspath(data) if is_path else data, repeats=repeats)
    except InputError as error:
        message, options = re.subn(r" \(--[^)]*\)", "", str(error))
        if not options:
            raise
        reader = f"shieldrec.{'' if is_path else 'Ratings.'}{read.__name__}"  # our caller has no such options
        raise InputError(
            f"{message} Such options go to {reader}(...): pass its result as the data."
        ) from None


def from_frame(frame: Any, **meaning: Unpack[Meaning]) -> Ratings:
    if not isinstance(frame, pd.DataFrame):
        if not hasattr(frame, "__arrow_c_stream__") or not hasattr(frame, "columns"):
            raise InputError(
                f"The ratings are a {type(frame).__name__}. Give Ratings, a path, a SciPy sparse matrix, "
                "or a pandas or polars frame with the columns user, item and, if any, rating and timestamp."
            )
        frame = frame.to_pandas()
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame, index = frame.reset_index(levels) if levels else frame, frame.index
    table = Table.of_frame("the frame", frame, lambda row: f"row {index[row]}")
    if not len(table):
        raise table.error("there are no rows. Give at least one rating.")
    return to_ratings(table, **meaning)[1]


def from_matrix(
    matrix: Any,
    user_ids: Sequence[Any] | None = None,
    item_ids: Sequence[Any] | None = None,
    transposed: bool = False,
    **meaning: Unpack[Meaning],
) -> Ratings:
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
