"""Turn a table into the arrays of a log, whether it came from a file or from memory."""

from dataclasses import replace
from typing import TypedDict, TypeVar, Unpack

import numpy as np

from shieldrec.tables.columns import Column, describe_columns
from shieldrec.tables.ids import id_codes
from shieldrec.tables.pairs import Pairs
from shieldrec.tables.rating_columns import rating_columns
from shieldrec.tables.rating_values import Marks, Range, find_scale, rated_rows, rating_values
from shieldrec.tables.table import Table
from shieldrec.tables.times import times

Log = TypeVar("Log", bound=Pairs)


class Meaning(TypedDict, total=False):
    """What a rating table's columns mean. `read_ratings` describes each."""

    user: Column
    item: Column
    rating: Column
    timestamp: Column
    scale: Range | None
    implicit: bool | None
    unrated: Marks | None
    time_format: str | None
    skip_missing_ids: bool
    repeats: bool
    infer: bool


def id_pairs(table: Table, found: dict[str, int], meaning: Meaning) -> tuple[Pairs, np.ndarray]:
    """The user and item of every row, and which rows have both. The code of a missing id is -1."""
    remedy = " Or set such rows aside with skip_missing_ids=True (--skip-missing-ids)."
    (users, user_ids), (items, item_ids) = (
        id_codes(table, found[role], bool(meaning.get("skip_missing_ids")), remedy)
        for role in ("user", "item")
    )
    return Pairs(users, items, None, None, user_ids, item_ids, None), (users >= 0) & (items >= 0)


def to_ratings(table: Table, **meaning: Unpack[Meaning]) -> tuple[Pairs, Pairs]:
    """`id_pairs` of all the table's rows, and the ratings that they hold."""
    if unknown := meaning.keys() - Meaning.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    found = rating_columns(table, meaning)
    pairs, keep = id_pairs(table, found, meaning)
    if not keep.any():
        raise table.error("no row has both a user and an item. Check the export.")
    values = seconds = scale = None
    if not keep.all():
        table.notes.append(f"Set aside {len(keep) - keep.sum():,} row(s) without a user or an item.")
    if "rating" in found:
        values = rating_values(table, found["rating"])
        keep = rated_rows(table, found["rating"], values, meaning.get("unrated"), keep)
        marked = values if keep.all() else np.where(keep, values, np.nan)
        scale = find_scale(table, found["rating"], marked, meaning)
    if "timestamp" in found:
        seconds = times(table, found["timestamp"], meaning.get("time_format"))
        seconds = None if np.isnan(seconds).all() else seconds
    ratings = replace(pairs, values=values, times=seconds, scale=scale)
    ratings = ratings if keep.all() else ratings.take(keep)
    distinct = ratings if meaning.get("repeats") else without_repeats(ratings)
    if repeats := len(ratings) - len(distinct):
        table.notes.append(
            f"Set aside {repeats:,} row(s) that repeat a user-item pair; kept the latest, then the highest."
        )
    notes = _summary(distinct, table.source), describe_columns(table, found), *table.notes
    return pairs, replace(distinct, notes=notes)


def without_repeats(ratings: Log) -> Log:
    """Of a pair's rows, the latest, then the highest. A row without a time counts as the earliest."""
    # Sorting values is several times faster than sorting positions, and in 32 bits twice as fast again.
    ordered = ratings.users.astype("i4" if ratings.n_users * ratings.n_items < 2**31 else "i8")
    ordered *= ratings.n_items
    ordered += ratings.items
    ordered.sort()
    repeated = ordered[1:][ordered[1:] == ordered[:-1]].astype(np.int64)
    if not len(repeated):
        return ratings
    rows = np.flatnonzero(np.isin(ratings.users, repeated // ratings.n_items, kind="table"))
    ranks = [
        np.nan_to_num(key[rows], nan=-np.inf) for key in (ratings.values, ratings.times) if key is not None
    ]
    pairs = ratings.users[rows].astype(np.int64) * ratings.n_items + ratings.items[rows]
    order = np.lexsort((*ranks, pairs))
    keep = np.ones(len(ratings), bool)
    keep[rows[order[:-1][np.diff(pairs[order]) == 0]]] = False
    return ratings.take(keep)


def _summary(ratings: Pairs, source: str) -> str:
    what = "interactions" if ratings.values is None else "ratings" if ratings.scale else "counts"
    scale = f", on a scale {ratings.scale}" if ratings.scale else ""
    span = "no times"
    if ratings.times is not None and not np.isnan(ratings.times).all():
        ends = np.clip([np.fmin.reduce(ratings.times), np.fmax.reduce(ratings.times)], -1e15, 1e15)
        span = "times from {} to {}".format(*ends.astype("datetime64[s]").astype("datetime64[D]"))
        span += f" ({untimed:,} row(s) have none)" if (untimed := np.isnan(ratings.times).sum()) else ""
    counts = f"{len(ratings):,} {what} by {ratings.n_users:,} users of {ratings.n_items:,} items"
    return f"Read {source}: {counts}{scale}; {span}."
