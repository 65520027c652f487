"""Tables of items, with their titles and genres."""

import re
from pathlib import PurePath
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from shieldrec.files.formats import open_table
from shieldrec.files.source import Source, read_bytes
from shieldrec.tables.columns import Column, find_columns, spare_columns
from shieldrec.tables.ids import distinct_texts, ids
from shieldrec.tables.names import ITEMS
from shieldrec.tables.table import Form, Table

# MovieLens 100K has a column of 0 or 1 for each of these, after five others.
GENRES_100K = np.array(
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "  # noqa: SIM905
    "Musical Mystery Romance Sci-Fi Thriller War Western".split()
)
NO_GENRE = ("", "unknown", "(no genres listed)")


def read_items(
    path: Source, *, item: Column = None, title: Column = None, genres: Column = None, **form: Unpack[Form]
) -> pd.DataFrame:
    """The columns `item`, `title` (the id, where there is none) and `genres` (a list, perhaps empty)."""
    if _is_latin_movielens(path):
        form.setdefault("encoding", "latin-1")
    table = open_table(path, ITEMS, **form)
    found = find_columns(table, ITEMS, {"item": item, "title": title, "genres": genres}, needed=1)
    flags = table.names is None and len(table.columns) >= len(GENRES_100K) + 2 and genres is None
    if table.names is None:
        spare = spare_columns(table, found)
        wanted = [role for role, choice in (("title", title), ("genres", genres)) if choice is None]
        if len(spare) > len(wanted) and wanted and not flags:
            raise table.error(
                "there is no header, and over three columns. Give positions with title= and genres=."
            )
        found |= dict(zip(wanted, spare, strict=False))
    names = ids(table, found["item"])
    lists = _flagged_genres(table) if flags else _listed_genres(table, found.get("genres"))
    titles = _texts(table, found["title"]) if "title" in found else names
    frame = pd.DataFrame(
        {
            "item": names,
            "title": titles,
            "genres": [[genre for genre in row if genre not in NO_GENRE] for row in lists],
        }
    )
    copies = frame.assign(genres=frame["genres"].map(tuple)).duplicated().to_numpy()
    table.refuse(
        names.duplicated() & ~copies, found["item"], "which an earlier row describes differently. Keep one."
    )
    return frame[~copies].reset_index(drop=True)


def _is_latin_movielens(path: Source) -> bool:
    """u.item, and the movies.dat of MovieLens 1M. That of 10M is UTF-8, and has over 10,000 lines."""
    name = PurePath(str(path)).name
    return name == "u.item" or (name == "movies.dat" and read_bytes(path)[0].count(b"\n") == 3883)


def _texts(table: Table, column: int) -> np.ndarray:
    codes, texts = distinct_texts(table, column)
    return texts.to_numpy(zero_copy_only=False)[codes]


def _flagged_genres(table: Table) -> list[list[str]]:
    columns = range(len(table.columns) - len(GENRES_100K), len(table.columns))
    flags = np.column_stack([_texts(table, column) for column in columns])
    if not np.isin(flags, ("0", "1")).all():
        raise table.error("there is no header, and this is not MovieLens's u.item. Give title= and genres=.")
    return [GENRES_100K[row].tolist() for row in flags == "1"]


def _listed_genres(table: Table, column: int | None) -> list[list[str]]:
    if column is None:
        return [[]] * len(table)
    cells = table.cells(column)
    if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type):
        return [[str(genre) for genre in row or []] for row in cells.to_pylist()]
    texts = _texts(table, column)
    mark = next((mark for mark in "|;" if any(mark in text for text in texts)), ",")
    lists = (
        re.findall(r'"([^"]*)"', text) if text[:2] == '["' else re.sub(r"^\[(.*)\]$", r"\1", text).split(mark)
        for text in texts
    )
    return [[genre.strip(" '\"") for genre in row] for row in lists]
