"""Turn a table into the arrays of a log, whether it came from a file or from memory."""

from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from shieldrec.tables.columns import Column, describe_columns
from shieldrec.tables.event_rows import added_up, are_events, event_rows, purchase_marks
from shieldrec.tables.event_types import Weights
from shieldrec.tables.ids import id_codes
from shieldrec.tables.numbers import numbers
from shieldrec.tables.pairs import Log, Pairs
from shieldrec.tables.rating_columns import rating_columns
from shieldrec.tables.rating_values import Marks, Range, find_scale, rating_values, refuse_missing
from shieldrec.tables.table import Table
from shieldrec.tables.times import times

NO_IDS = "no row has both a user and an item. Check the export."
NO_WEIGHT = "every event is cancelled or weighs nothing. Check the export, and weights= (--weight)."
WITHOUT_IDS = "without a user or an item"
UNRATED = "that are marked as not rated"


class Meaning(TypedDict, total=False):
    """What a rating table's columns mean. `read_ratings` describes each."""

    user: Column
    item: Column
    rating: Column
    timestamp: Column
    event: Column
    quantity: Column
    weights: Weights | None
    order: Column
    scale: Range | None
    implicit: bool | None
    unrated: Marks | None
    time_format: str | None
    skip_missing_ids: bool
    repeats: bool
    infer: bool


def id_pairs(table: Table, found: dict[str, int], meaning: Meaning) -> tuple[Pairs, np.ndarray]:
    """The user and item of every row, and which rows have both. The code of a missing id is -1.

    Events often lack one: a guest has no user id, and a search no item.
    """
    remedy = " Or set such rows aside with skip_missing_ids=True (--skip-missing-ids)."
    skip = are_events(found) if (given := meaning.get("skip_missing_ids")) is None else given
    (users, user_ids), (items, item_ids) = (
        id_codes(table, found[role], skip, remedy) for role in ("user", "item")
    )
    return Pairs(users, items, None, None, user_ids, item_ids, None), (users >= 0) & (items >= 0)


def row_arrays(
    table: Table, found: dict[str, int], meaning: Meaning, among: np.ndarray, first_row: int = 0
) -> dict[str, Any]:
    """The `Pairs.arrays` of all the table's rows. A value is NaN where it is marked as not rated."""
    arrays = {}
    if are_events(found):
        arrays = event_rows(table, found, meaning, among)
    elif "rating" in found:
        values, unrated = rating_values(table, found["rating"]), meaning.get("unrated")
        if unrated is None:
            refuse_missing(table, found["rating"], np.isnan(values) & among)
        arrays = {"values": values if unrated is None else np.where(np.isin(values, unrated), np.nan, values)}
    if "purchase" in found:
        arrays["events"] = purchase_marks(table, found["purchase"])
    if "timestamp" in found:
        arrays["times"] = times(table, found["timestamp"], meaning.get("time_format"))
    if "order" in found:
        arrays["order"] = numbers(table, found["order"])
        placed = (arrays["order"] == arrays["order"].round()) & (np.abs(arrays["order"]) < 1e10)
        table.refuse(among & ~placed, found["order"], "which is no place. Give whole numbers under 10^10.")
    elif meaning.get("order") is True:
        arrays["order"] = np.arange(first_row, first_row + len(table), dtype=float)
    return arrays


def scales(table: Table, found: dict[str, int], meaning: Meaning, ratings: np.ndarray) -> dict[str, Any]:
    """The `scale` of `ratings`, or among events their `star_scale`. NaN is no rating."""
    if not np.isnan(ratings).all():
        if are_events(found):
            return {"star_scale": find_scale(table, found["rating"], ratings, {**meaning, "implicit": False})}
        return {"scale": find_scale(table, found["rating"], ratings, meaning)}
    if are_events(found):
        return {}
    unrated = meaning.get("unrated")
    raise table.error(f"every rating is missing or is {unrated}, which unrated= (--unrated) sets aside.")


def to_ratings(table: Table, **meaning: Unpack[Meaning]) -> tuple[Pairs, Pairs]:
    """`id_pairs` of all the table's rows, and the ratings that they hold."""
    if unknown := meaning.keys() - Meaning.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    found = rating_columns(table, meaning)
    pairs, keep = id_pairs(table, found, meaning)
    if not keep.any():
        raise table.error(NO_IDS)
    table.notes += set_aside(len(keep) - keep.sum(), WITHOUT_IDS)
    rows = replace(pairs, **row_arrays(table, found, meaning, keep))
    if rows.times is not None and np.isnan(rows.times).all():
        rows = replace(rows, times=None)
    if "rating" in found:
        assert rows.values is not None
        table.notes += set_aside((unrated := keep & np.isnan(rows.values)).sum(), UNRATED)
        keep, given = keep & ~unrated, rows.values if rows.stars is None else rows.stars
        rows = replace(
            rows, **scales(table, found, meaning, given if keep.all() else np.where(keep, given, np.nan))
        )
    rows = rows if keep.all() else rows.take(keep)
    distinct = rows if meaning.get("repeats") else without_repeats(rows)
    if not len(distinct):
        raise table.error(NO_WEIGHT)
    table.notes += repeats_note(len(rows), len(distinct), are_events(found) and distinct is not rows)
    if distinct.stars is not None and not np.isnan(distinct.stars).any():
        distinct = distinct.starred()
    notes = _summary(distinct, table.source), describe_columns(table, found), *table.notes
    return pairs, replace(distinct, notes=notes)


def set_aside(count: int, why: str) -> list[str]:
    return [f"Set aside {count:,} row(s) {why}."] if count else []


def repeats_note(rows: int, pairs: int, events: bool) -> list[str]:
    if events:
        return [f"Added up {rows:,} events to {pairs:,} user-item pairs; one with no weight left is none."]
    return set_aside(rows - pairs, "that repeat a user-item pair; kept the latest, then the highest")


def without_repeats(ratings: Log) -> Log:
    """Of a pair's rows, the latest, then the highest. A row without a time counts as the earliest.

    Rows of events, which alone have `stars`, are added up instead.
    """
    if ratings.stars is not None:
        return added_up(ratings)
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
        np.nan_to_num(key[rows], nan=-np.inf)
        for key in (ratings.values, ratings.times, ratings.order)
        if key is not None
    ]
    pairs = ratings.users[rows].astype(np.int64) * ratings.n_items + ratings.items[rows]
    order = np.lexsort((*ranks, pairs))
    keep = np.ones(len(ratings), bool)
    keep[rows[order[:-1][np.diff(pairs[order]) == 0]]] = False
    return ratings.take(keep)


def _summary(ratings: Pairs, source: str) -> str:
    counted = ratings.values is not None and ratings.events is None
    what = "ratings" if ratings.scale else "counts" if counted else "interactions"
    scale = f", on a scale {ratings.scale}" if ratings.scale else ""
    if ratings.stars is not None and ratings.star_scale:
        scale = f", {np.isfinite(ratings.stars).sum():,} with stars {ratings.star_scale}"
    span = "no times" if ratings.order is None else "each user's in order, without times"
    if ratings.times is not None and not np.isnan(ratings.times).all():
        ends = np.clip([np.fmin.reduce(ratings.times), np.fmax.reduce(ratings.times)], -1e15, 1e15)
        span = "times from {} to {}".format(*ends.astype("datetime64[s]").astype("datetime64[D]"))
        span += f" ({untimed:,} row(s) have none)" if (untimed := np.isnan(ratings.times).sum()) else ""
    counts = f"{len(ratings):,} {what} by {ratings.n_users:,} users of {ratings.n_items:,} items"
    return f"Read {source}: {counts}{scale}; {span}."
