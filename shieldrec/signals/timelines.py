"""Each user's ratings in the order they were given."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from shieldrec.compiled import compiled
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale

TIE_BITS = 28
SORTED_AT_ONCE = 1 << 16  # rows: they should stay in the processor's cache

Each = Callable[..., Iterable[None]]  # `map`, or one that shares its tasks among threads


@dataclass(frozen=True, eq=False)
class Timelines:
    """User u's ratings are the rows `starts[u]:starts[u + 1]` of the other arrays.

    `levels` are ratings from 0 (the scale's lowest) to 1, all 1 for implicit data. `times` are whole
    seconds, NaN where unknown. Rows of the same second, or without a time, are in order of item code,
    unless they were arranged by a `sequence`. `events` are those of `Ratings`.
    """

    starts: np.ndarray
    items: np.ndarray
    levels: np.ndarray
    times: np.ndarray
    events: np.ndarray | None = None

    @classmethod
    def arrange(
        cls,
        owners: np.ndarray,
        items: np.ndarray,
        levels: np.ndarray,
        times: np.ndarray | None,
        count: int,
        events: np.ndarray | None = None,
        sequence: np.ndarray | None = None,
        each: Each = map,
    ) -> Timelines:
        """The timelines of `count` users, from rows in any order. `sequence` orders rows without times."""
        items = items.astype(np.int32, copy=False)
        starts, order = group_rows(owners, count)
        seconds = np.full(len(owners), np.nan)
        untimed = seconds if sequence is None else sequence
        sort_by_time(starts, order, untimed if times is None else times, items, each)
        if times is not None:
            np.floor(times[order], out=seconds)
        events = None if events is None else events[order]
        return cls(starts, items[order], levels.astype(np.float32, copy=False)[order], seconds, events)

    @classmethod
    def of(cls, ratings: Ratings) -> Timelines:
        """In the order of `ratings.user_ids`, with items coded by `popularity_ranks`."""
        ranks = popularity_ranks(np.bincount(ratings.items), id_keys(ratings.item_ids))
        levels = to_levels(ratings.values, ratings.scale, len(ratings))
        return cls.arrange(ratings.users, ranks[ratings.items], levels, ratings.times, ratings.n_users)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def in_sequence(self) -> bool:
        """Whether the rows have an order of their own, and no times."""
        falls = (np.diff(self.items) < 0) & (np.diff(self.owners) == 0)
        return bool(np.isnan(self.times).all() and falls.any())

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def take(self, users: np.ndarray) -> Timelines:
        starts, rows = gather_rows(self.starts, users)
        events = None if self.events is None else self.events[rows]
        return Timelines(starts, self.items[rows], self.levels[rows], self.times[rows], events)


def id_keys(ids: pd.Index) -> np.ndarray:
    """A hash of each id's text. Sorting by it gives an order that owes nothing to rows or id values."""
    return pd.util.hash_array(np.asarray(ids.astype(str), dtype=object), categorize=False)


def popularity_ranks(counts: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each item's place from the most rated, ties broken by key."""
    return np.argsort(np.lexsort((keys, -counts))).astype(np.int32)


def to_levels(values: np.ndarray | None, scale: Scale | None, count: int) -> np.ndarray:
    if values is None or scale is None or scale.high == scale.low:
        return np.ones(count, np.float32)
    return np.clip(((values - scale.low) / (scale.high - scale.low)).astype(np.float32), 0, 1)


def gather_rows(starts: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the chosen groups, end to end, and where each begins."""
    lengths = starts[groups + 1] - starts[groups]
    begins = np.concatenate([[0], np.cumsum(lengths)])
    return begins, np.repeat(starts[groups] - begins[:-1], lengths) + np.arange(begins[-1])


def group_rows(codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort: where each code's rows begin, and the rows."""
    starts, order = np.zeros(count + 2, np.int64), np.empty(len(codes), np.int32)
    _count_and_place(np.require(codes, np.int32, ["C", "W"]), starts, order)
    return starts[:-1], order


@compiled()
def _count_and_place(codes: np.ndarray, starts: np.ndarray, order: np.ndarray) -> None:
    for row in range(len(codes)):
        starts[codes[row] + 2] += 1
    for code in range(2, len(starts)):
        starts[code] += starts[code - 1]
    for row in range(len(codes)):
        order[starts[codes[row] + 1]] = row
        starts[codes[row] + 1] += 1


def sort_by_time(
    starts: np.ndarray, order: np.ndarray, times: np.ndarray, ties: np.ndarray, each: Each = map
) -> None:
    """Sort each group `order[starts[g]:starts[g + 1]]` of rows in place, by the second and then by `ties`.
    A row without a time counts as of second 0."""

    def sort(groups: tuple[int, int]) -> None:
        first, end = groups
        rows, sizes = order[starts[first] : starts[end]], np.diff(starts[first : end + 1])
        seconds = np.floor(times.take(rows))
        seconds[np.isnan(seconds)] = 0
        by_time = np.argsort((seconds.astype(np.int64) << TIE_BITS) + ties.take(rows))
        owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        rows[:] = rows.take(by_time.take(group_rows(owners.take(by_time), len(sizes))[1]))

    cuts = np.searchsorted(starts, np.arange(0, len(order), SORTED_AT_ONCE))
    list(each(sort, pairwise([*cuts, len(starts) - 1])))
