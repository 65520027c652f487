"""An attack's rows as events, in the columns and spellings of the log's own table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec.attacks.checks import check_count, check_frame
from shieldrec.attacks.event_kinds import draw_alike
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.ids import ids_like
from shieldrec.attacks.knowledge import Groups
from shieldrec.attacks.ragged import owners, starts
from shieldrec.attacks.row_order import NEARLY_ALL
from shieldrec.attacks.time_cells import append_times
from shieldrec.errors import InputError
from shieldrec.events import REVIEWED
from shieldrec.matching import positions
from shieldrec.tables.event_rows import added_up, are_events
from shieldrec.tables.pairs import Pairs
from shieldrec.tables.rating_columns import rating_columns
from shieldrec.tables.rating_table import Meaning, id_pairs, row_arrays
from shieldrec.tables.table import Table


def inject_events(
    events: pd.DataFrame, *attacks: Fakes, seed: int = 0, **meaning: Unpack[Meaning]
) -> pd.DataFrame:
    """The real `events`, and then those of each of `attacks` in the same columns.

    An added pair repeats the rows of a real pair that did the same, with their quantities and pauses. Under
    an attack's `event` it has one row. Columns that describe the item are the item's, and any others are
    copied with the rows. `meaning` is the options with which the attacked `Ratings` were read.
    """
    check_count("seed", seed)
    check_frame("events", events)
    table = Table.of_frame("the events", events, lambda row: f"row {events.index[row]}")
    return append_events(events, table, meaning, attacks, seed)[0]


def append_events(
    cells: pd.DataFrame, table: Table, meaning: Meaning, attacks: Sequence[Fakes], seed: int
) -> tuple[pd.DataFrame, np.ndarray | None]:
    """`inject_events` for the `cells` of `table`; and each row's time in seconds, if it has times."""
    found, rng = rating_columns(table, meaning), np.random.default_rng([seed, 3])
    if not are_events(found) or not attacks or any(fakes.events is None or fakes.scale for fakes in attacks):
        raise InputError(
            f"{table.source}: give events, and the attacks made on them. For ratings, use inject."
        )
    ids, whole = id_pairs(table, found, meaning)
    log = replace(ids, **row_arrays(table, found, meaning, whole))
    rows = np.flatnonzero(whole)
    real = replace(
        log, users=log.users[rows], items=log.items[rows], **{k: v[rows] for k, v in log.arrays.items()}
    )
    drawn = [_draw_rows(real, fakes, rng) for fakes in attacks]
    added = pd.concat(drawn, ignore_index=True)
    copied = rows[added["row"]]
    items = positions(added["item"], log.item_ids)
    of_item = np.where(items < 0, copied, rows[draw_alike([real.items], [items], rng)])
    columns = []
    for at, (_, column) in enumerate(cells.reset_index(drop=True).items()):
        role = next((role for role, place in found.items() if place == at), None)
        if role in ("user", "item"):
            new = pd.Series(ids_like(pd.Index(added[role]), ids.user_ids if role == "user" else ids.item_ids))
            columns.append(pd.concat([column, new], ignore_index=True))
        elif role == "timestamp":
            columns.append(append_times(column, np.asarray(log.times), added["time"].to_numpy()))
        elif role == "order":
            places = added["order"].astype(float).map("{:.15g}".format)
            places = pd.to_numeric(places) if column.dtype.kind in "iuf" else places
            columns.append(pd.concat([column, places], ignore_index=True))
        else:
            describes_item = role is None and _follows(column.iloc[rows], real.items)
            source = of_item if describes_item else copied
            if role == "rating":
                source = rows[_rows_with_stars(real, added, rng)]
            columns.append(column.take(np.append(np.arange(len(column)), source)).reset_index(drop=True))
    poisoned = pd.concat(columns, axis=1).set_axis(cells.columns, axis=1)
    return poisoned, None if log.times is None else np.append(log.times, added["time"])


def _draw_rows(real: Pairs, fakes: Fakes, rng: Generator) -> pd.DataFrame:
    """For each event to add, the `row` of `real` to copy, and its user, item, time, order and stars."""
    items = positions(fakes.item_ids, real.item_ids)[fakes.items]
    if fakes.event:
        pair = np.arange(len(fakes))
        rows = draw_alike([real.events, real.values, real.items], [fakes.events, fakes.values, items], rng)
    else:
        pair, rows = _histories(real, fakes, items, rng)
    times = np.full(len(rows), np.nan)
    if real.times is not None and fakes.times is not None:
        first = starts(np.bincount(pair))
        pauses = np.nan_to_num(real.times[rows] - np.fmin.reduceat(real.times[rows], first)[pair])
        # A history that would outlast the log is squeezed into the time that is left.
        room, span = np.fmax.reduce(real.times) - fakes.times, np.maximum.reduceat(pauses, first)
        pauses = np.where((span > room)[pair], np.floor(pauses * (room / np.maximum(span, 1))[pair]), pauses)
        times = fakes.times[pair] + pauses
    return pd.DataFrame(
        {
            "row": rows,
            "user": fakes.user_ids[fakes.users[pair]],
            "item": fakes.item_ids[fakes.items[pair]],
            "time": times,
            "order": np.nan if fakes.order is None else fakes.order[pair],
            "stars": np.nan if fakes.stars is None else fakes.stars[pair],
        }
    )


def _histories(real: Pairs, fakes: Fakes, items: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of `fakes`, all the rows of a real pair with the same events and weight."""
    codes, distinct = pd.factorize(real.users.astype(np.int64) * real.n_items + real.items)
    # With the pair's code as its user, the sums name the pairs that they belong to.
    summed = added_up(replace(real, users=codes.astype(np.int32), user_ids=pd.RangeIndex(len(distinct))))
    pairs = summed.user_ids.to_numpy()[summed.users]
    starred = [
        np.zeros(len(log), bool) if log.stars is None else ~np.isnan(log.stars) for log in (summed, fakes)
    ]
    known = [summed.events, starred[0], summed.values, distinct[pairs] % real.n_items]
    chosen = pairs[draw_alike(known, [fakes.events, starred[1], fakes.values, items], rng)]
    by_pair = Groups.of(codes, len(distinct))
    return owners(by_pair.sizes[chosen]), by_pair.rows_of(chosen)


def _rows_with_stars(real: Pairs, added: pd.DataFrame, rng: Generator) -> np.ndarray:
    """The row to copy each added event's stars from: one with the nearest stars, if the event has any."""
    stars, rows = np.asarray(real.stars), added["row"].to_numpy().copy()
    reviews = np.flatnonzero(
        ~np.isnan(stars[rows]) | ((np.asarray(real.events)[rows] == REVIEWED) & added["stars"].notna())
    )
    if len(reviews) and len(levels := np.unique(stars[~np.isnan(stars)])):
        wanted = added["stars"].to_numpy()[reviews]
        nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, wanted)]
        rows[reviews] = draw_alike([stars], [np.where(np.isnan(wanted), np.nan, nearest)], rng)
    return rows


def _follows(column: pd.Series, items: np.ndarray) -> bool:
    """Whether nearly every item has one value in `column`."""
    return bool((column.astype(str).groupby(items).nunique() == 1).mean() >= NEARLY_ALL)
