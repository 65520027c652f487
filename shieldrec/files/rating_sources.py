"""Ratings from a file, or from whatever the caller has."""

import os
import re
from typing import Any, Unpack, cast

import pyarrow as pa

from shieldrec.errors import InputError
from shieldrec.files.formats import open_table
from shieldrec.files.source import Source
from shieldrec.ratings import Ratings
from shieldrec.tables.names import RATINGS
from shieldrec.tables.rating_table import Meaning, to_ratings
from shieldrec.tables.table import Form, Table


class Reading(Form, Meaning, total=False):
    """Every option of `read_ratings`."""


def read_ratings(path: Source, **options: Unpack[Reading]) -> Ratings:
    """Read a rating log from delimited text, JSON Lines, Parquet or xlsx, plain or compressed.

    Columns are found by their usual names or, without a header, in the order user, item, rating, time.
    Ids are text, as written. Of a repeated pair the latest rating is kept, then the highest; events add up.
    `notes` on the result says what was read. What is ambiguous raises `InputError`, which names an option:

    user, item, rating, timestamp, event, quantity: a column's name or position from 1; False for none.
    weights: a weight or a usual type for some events, such as {"purchase": 10, "page_ping": "ignore"}.
    order: for a log without times, True if each user's rows are in sequence, or the column of their places.
    scale: (low, high) or (low, high, step). By default, the range of the ratings, unless a few stray.
    implicit: True if the values are counts, False if they are ratings.
    unrated: a value, or several, for "not rated". Those rows are set aside, and so are those with no rating.
    skip_missing_ids: True to set aside the rows that lack a user or an item, as is usual for events.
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
    pairs, ratings = (Ratings(**vars(rows)) for rows in to_ratings(table, **meaning))
    return table, pairs, ratings


def as_ratings(data: Any, repeats: bool = False) -> Ratings:
    """Take `Ratings`, a path, a pandas, polars or Arrow frame, or a SciPy users-by-items matrix."""
    if isinstance(data, Ratings):
        return data
    is_path = isinstance(data, str | os.PathLike)
    in_memory = Ratings.from_matrix if hasattr(data, "tocoo") else Ratings.from_frame
    read: Any = read_ratings if is_path else in_memory
    try:
        return read(os.fspath(data) if is_path else data, repeats=repeats)
    except InputError as error:
        raise without_options(error, f"{'' if is_path else 'Ratings.'}{read.__name__}") from None


def without_options(error: InputError, reader: str, otherwise: str = "") -> InputError:
    """A reader's `error`, for a function that takes no reading options."""
    message, options = re.subn(r" \(--[^)]*\)", "", str(error))
    remedy = f"Such options go to shieldrec.{reader}(...): pass its result as the data."
    return InputError(f"{message} {remedy}{otherwise}") if options else error
