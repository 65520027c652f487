"""The tables of a social network: links, forwards and account profiles."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from shieldrec.files.formats import open_table
from shieldrec.files.labels import label_values
from shieldrec.files.source import Source
from shieldrec.matching import among
from shieldrec.tables.column_contents import Sample
from shieldrec.tables.columns import Column, describe_columns, find_columns, named_columns, spare_columns
from shieldrec.tables.ids import distinct_texts, ids, mask_of
from shieldrec.tables.names import EDGES, FORWARDS, PROFILES
from shieldrec.tables.numbers import MISSING, numbers, try_numbers
from shieldrec.tables.table import Form, Table
from shieldrec.tables.times import times


def read_edges(
    path: Source,
    *,
    source: Column = None,
    target: Column = None,
    time_format: str | None = None,
    **form: Unpack[Form],
) -> pd.DataFrame:
    """The columns `source` and `target` and, where the file has them, `weight` and `time` (seconds)."""
    table = open_table(path, EDGES, **form)
    found = find_columns(table, EDGES, {"source": source, "target": target}, needed=2)
    for at in spare_columns(table, found)[:2] if table.names is None else ():
        if (kind := Sample(table).kind(at)) not in ("text", "event"):
            found.setdefault("time" if kind in ("time", "date") else "weight", at)
    columns: dict[str, Any] = {role: ids(table, found[role]) for role in ("source", "target")}
    if "weight" in found:
        columns["weight"] = numbers(table, found["weight"])
    if "time" in found:
        columns["time"] = times(table, found["time"], time_format)
    return _frame(table, columns, f"{len(table):,} links. {describe_columns(table, found)}")


def read_forwards(
    path: Source,
    *,
    message: Column = None,
    parent: Column = None,
    user: Column = None,
    time: Column = None,
    time_format: str | None = None,
    **form: Unpack[Form],
) -> pd.DataFrame:
    """The columns `message`, `parent` (missing at a root), `user` and `time` (seconds, NaN for none)."""
    table = open_table(path, FORWARDS, **form)
    found = find_columns(
        table, FORWARDS, {"message": message, "parent": parent, "user": user, "time": time}, needed=4
    )
    messages, parents = ids(table, found["message"]), ids(table, found["parent"], may_be_blank=True)
    columns = {
        "message": messages,
        "parent": _as_messages(parents, messages),
        "user": ids(table, found["user"]),
        "time": times(table, found["time"], time_format),
    }
    return _frame(table, columns, f"{len(table):,} messages. {describe_columns(table, found)}")


def read_profiles(
    path: Source,
    *,
    id: Column = None,
    label: Column = None,
    fake: str | int | None = None,
    **form: Unpack[Form],
) -> pd.DataFrame:
    """One row per account, under the file's own column names.

    The id column is text, the label column 1, 0 or NaN, and any other is numbers if it can be and else text.
    `attrs["id"]` and `attrs["label"]` name the first two, or are None.
    """
    table = open_table(path, PROFILES, **form)
    names = table.names or []
    if not names and form.get("header") is not False:
        raise table.error("found no header. Name the columns in the first row, or give header= (--header).")
    names = names or [str(at + 1) for at in range(len(table.columns))]
    found = named_columns(table, PROFILES, {"id": id, "label": label})
    columns: dict[str, Any] = {}
    for at in sorted((*found.values(), *spare_columns(table, found))):
        if names[at] in columns:
            raise table.error(f"two columns are named {names[at]!r}. Rename one.")
        if at == found.get("id"):
            columns[names[at]] = ids(table, at)
        elif at == found.get("label"):
            columns[names[at]] = label_values(table, at, fake)
        elif not table.cells(at).type.num_fields:
            columns[names[at]] = _feature(table, at)
    frame = _frame(table, columns, f"{len(table):,} profiles with {len(columns)} columns.")
    frame.attrs |= {role: names[found[role]] if role in found else None for role in PROFILES}
    return frame


def _as_messages(parents: pd.Index, messages: pd.Index) -> pd.Index:
    """Where no message has such an id, NULL means a root, and 12.0 is a 12 that gaps made a float."""
    strays = np.flatnonzero(~among(parents, messages) & parents.notna())  # on pandas 3, isin is slow for text
    mended = parents.to_numpy(object, copy=True)
    spellings = parents[strays].astype(object)
    mended[strays] = spellings.str.replace(r"^(\d+)\.0$", r"\1", regex=True).where(
        ~spellings.str.lower().str.match(MISSING)
    )
    return pd.Index(mended)


def _feature(table: Table, column: int) -> np.ndarray:
    values, bad = try_numbers(table, column)
    good = np.isfinite(values).sum()
    if bad.sum() <= max(0.05 * good, good > 1):  # a slip among numbers must not turn them all into text
        return numbers(table, column) if bad.any() else values
    codes, texts = distinct_texts(table, column)
    if (mask_of(texts, "^(yes|no)$") | mask_of(texts, MISSING)).all():
        return np.where(mask_of(texts, MISSING), np.nan, mask_of(texts, "^yes$"))[codes]
    return np.where(mask_of(texts, "^$"), None, texts.to_numpy(zero_copy_only=False))[codes]


def _frame(table: Table, columns: dict[str, Any], summary: str) -> pd.DataFrame:
    frame = pd.DataFrame(columns)
    frame.attrs["notes"] = (f"Read {table.source}: {summary}", *table.notes)
    return frame
