"""Rows of events: their types, weights and stars, and their sum for each user-item pair."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.events import BOUGHT, CANCELLED, ENGAGED, REVIEWED, VIEWED
from shieldrec.tables.event_types import TYPES, EventType, EventTypes
from shieldrec.tables.ids import distinct_texts, mask_of
from shieldrec.tables.names import matches
from shieldrec.tables.numbers import MISSING, numbers, plain_numbers
from shieldrec.tables.pairs import Log
from shieldrec.tables.rating_values import rating_values
from shieldrec.tables.table import Table, shorten

MOST_NAMED = 12
MOST_WORDS = 1000


def are_events(found: Mapping[str, int]) -> bool:
    return "event" in found or "quantity" in found


def event_rows(
    table: Table, found: Mapping[str, int], options: Mapping[str, Any], among: np.ndarray
) -> dict[str, np.ndarray]:
    """Each row's weight in `values`, its bits in `events`, and its `stars`, which are NaN if it has none.

    A row's weight is its type's times its quantity. A purchase of a negative quantity is a cancellation.
    Without a column of types, every row is a purchase that weighs its quantity. An unknown type is an
    error only `among` those rows.
    """
    stars = np.broadcast_to(np.nan, len(table))
    if "rating" in found:
        stars, unrated = rating_values(table, found["rating"]), options.get("unrated")
        stars = np.where(np.isin(stars, [] if unrated is None else unrated), np.nan, stars)
    if "event" in found:
        codes, types = _types(table, found["event"], stars, among, EventTypes(options.get("weights")))
    else:
        codes, types = np.zeros(len(table), np.int8), [TYPES["purchase"]._replace(weight=1)]
    bits = np.array([kind.bit for kind in types], np.uint8)[codes]
    weights = np.array([kind.weight for kind in types], float)[codes]
    if "quantity" in found:
        quantities = _quantities(table, found["quantity"])
        returned = (quantities < 0) & (bits == BOUGHT)
        bits[returned] = CANCELLED
        units = np.where(weights < 0, np.abs(quantities), quantities)  # a return may have either sign
        # Exports leave the quantity of a view empty, or 0.
        weights *= np.where(np.isnan(units) | ((units == 0) & (bits != BOUGHT)), 1, units)
    if "rating" in found:
        if any(kind.bit == REVIEWED for kind in types):
            stars[(stars == 0) & (bits != REVIEWED)] = np.nan
        # An export may repeat a review's stars on its author's other rows, which stay what they are.
        bits[~np.isnan(stars) & (bits == BOUGHT)] |= REVIEWED
    return {"values": weights, "events": bits, "stars": stars}


def _quantities(table: Table, column: int) -> np.ndarray:
    """Accounting writes -4 as (4) or 4-."""
    cells = table.cells(column)
    if pa.types.is_string(cells.type) and plain_numbers(table, column) is None:
        signed = pc.replace_substring_regex(cells, r"^\s*(?:\((.+)\)|(.+)-)\s*$", r"-\1\2")
        table = replace(table, columns=[signed] * (column + 1))
    return numbers(table, column)


def _types(
    table: Table, column: int, stars: np.ndarray, among: np.ndarray, known: EventTypes
) -> tuple[np.ndarray, list[EventType]]:
    """Each row's position among the column's words, and their types. Stars without a word are a review."""
    codes, texts = distinct_texts(table, column)
    words, blank = texts[:MOST_WORDS].to_pylist(), mask_of(texts, MISSING)
    types = [known.of(word) for word in words] + [None] * (len(texts) - len(words))
    strange = np.array([kind is None for kind in types])
    if strange.any() and (bad := among & strange[codes] & ~(blank[codes] & ~np.isnan(stars))).any():
        named = texts.take(pd.unique(codes[bad])[:MOST_NAMED]).to_pylist()
        others = f" Nor is {', '.join(map(shorten, named[1:]))}." * bool(named[1:])
        problem = (
            f"which is no known event.{others} Give each a weight, or a type such as view, cart, purchase or "
            "ignore, with weights= (--weight EVENT=WEIGHT). "
            "If the column does not matter, give event=False (--event-column none)."
        )
        table.refuse(bad, column, problem)
    found = [kind or known.usual("review") for kind in types]
    if matches((table.names or [""] * (column + 1))[column], ".*stat(us|e)"):
        # The status is that of the row's own order, so a cancelled one has no other row to take back.
        found = [kind._replace(weight=0) if kind.bit == CANCELLED else kind for kind in found]
    meanings = sorted(
        f"{shorten(word)} as {kind.name} ({kind.weight:g})"
        for word, kind, odd in zip(words, found, strange, strict=False)
        if not odd
    )
    more = ", ..." * (len(meanings) > MOST_NAMED)
    table.notes.append(f"Weighed {', '.join(meanings[:MOST_NAMED])}{more}.")
    return codes, found


def added_up(rows: Log) -> Log:
    """A row for each pair of `event_rows` that has stars, or weight left.

    Cancellations take back purchases and no more. A pair's stars are its latest review's, then the highest.
    Its time is that review's, or else its first event's. Row order plays no part.
    """
    assert rows.values is not None and rows.events is not None and rows.stars is not None
    pairs, distinct = pd.factorize(rows.users.astype(np.int64) * rows.n_items + rows.items)
    count, trade = len(distinct), (rows.events & (BOUGHT | CANCELLED)) > 0
    sums = np.bincount(2 * pairs + trade, rows.values, 2 * count).round(9).clip(0)
    events = np.zeros(count, np.uint8)
    for bit in (VIEWED, ENGAGED, BOUGHT, REVIEWED, CANCELLED):
        events[pairs[(rows.events & bit) > 0]] |= bit
    events[(sums[1::2] == 0) & ((events & CANCELLED) > 0)] &= ~np.uint8(BOUGHT)

    starred = np.flatnonzero(~np.isnan(rows.stars))
    dated = np.where(
        rows.events[starred] & REVIEWED, 0.0 if rows.times is None else rows.times[starred], np.nan
    )
    starred = starred[np.lexsort((rows.stars[starred], np.nan_to_num(dated, nan=-np.inf), pairs[starred]))]
    starred = starred[np.diff(pairs[starred], append=-1) != 0]
    stars, times = np.full(count, np.nan), None
    stars[pairs[starred]] = rows.stars[starred]
    events[pairs[starred]] |= REVIEWED
    if rows.times is not None:
        times = _least(pairs, np.where(rows.values > 0, rows.times, np.nan))
        times[pairs[starred]] = rows.times[starred]

    values = sums[::2] + sums[1::2]
    keep = (values > 0) | ~np.isnan(stars)
    merged = rows.take(first_places(pairs)[keep])
    if rows.order is not None:
        merged = replace(merged, order=_least(pairs, rows.order)[keep])
    return replace(
        merged,
        values=values[keep],
        times=None if times is None else times[keep],
        events=events[keep],
        stars=stars[keep] if len(starred) else None,
    )


def _least(pairs: np.ndarray, values: np.ndarray) -> np.ndarray:
    least = np.full(pairs.max(initial=-1) + 1, np.nan)
    np.fmin.at(least, pairs, values)
    return least


def first_places(codes: np.ndarray) -> np.ndarray:
    """Where each code first occurs, given that they are numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def purchase_marks(table: Table, column: int) -> np.ndarray:
    """The bits of reviews, from a column that says whether each one's author bought the item."""
    codes, texts = distinct_texts(table, column)
    bought = mask_of(texts, r"^(1(\.0)?|true|t|yes|y|verified.*)$")
    return np.where(bought, REVIEWED | BOUGHT, REVIEWED).astype(np.uint8)[codes]
