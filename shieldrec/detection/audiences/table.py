"""The log turned round: each item with its raters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shieldrec.compiled import compiled
from shieldrec.signals.timelines import Timelines, gather_rows, group_rows, sort_by_time

FEWEST = 5  # raters who can be judged together
STRIDE = 8
COLUMNS = ("users", "levels", "times", "gaps", "adjacent", "events")


@dataclass(frozen=True, eq=False)
class Audiences:
    """Audience a rated `items[a]` in the rows `starts[a]:starts[a + 1]`, which are in order of user.

    `adjacent` is the item that the same user rated nearest in time, and `gaps` the seconds between the two;
    -1 and NaN where there is none. `events` are those of `Ratings`, or 0.
    """

    items: np.ndarray
    starts: np.ndarray
    users: np.ndarray
    levels: np.ndarray
    times: np.ndarray
    gaps: np.ndarray
    adjacent: np.ndarray
    events: np.ndarray

    @classmethod
    def of(cls, timelines: Timelines, n_items: int, first_user: int = 0) -> Audiences:
        table = ItemIndex.of(timelines, n_items).take(np.arange(n_items))
        return replace(table, users=table.users + np.int32(first_user))

    @classmethod
    def merge(cls, parts: Sequence[Audiences]) -> Audiences:
        """Parts that list the same items for different users, as one."""
        starts, rows = group_rows(np.concatenate([part.owners for part in parts]), len(parts[0]))
        columns = (np.concatenate([getattr(part, name) for part in parts])[rows] for name in COLUMNS)
        return cls(parts[0].items, starts, *columns)

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    def take(self, chosen: np.ndarray) -> Audiences:
        starts, rows = gather_rows(self.starts, chosen)
        return Audiences(self.items[chosen], starts, *(getattr(self, name)[rows] for name in COLUMNS))

    def in_time_order(self) -> Audiences:
        """The same with each audience's rows in order of time, those without one first."""
        rows = np.arange(len(self.users))
        sort_by_time(self.starts, rows, self.times, rows.copy())
        return Audiences(self.items, self.starts, *(getattr(self, name)[rows] for name in COLUMNS))

    def holding(self, fewest: int) -> Audiences:
        """The audiences of at least `fewest` ratings."""
        enough = np.diff(self.starts) >= fewest
        return self if enough.all() else self.take(np.flatnonzero(enough))

    def where(self, kept: np.ndarray) -> Audiences:
        """The same items, with only the rows that a mask keeps."""
        if len(rows := np.flatnonzero(kept)) == len(kept):
            return self
        starts = np.searchsorted(rows, self.starts)
        return Audiences(self.items, starts, *(getattr(self, name)[rows] for name in COLUMNS))


@dataclass(frozen=True, eq=False)
class ItemIndex:
    """Item i has the rows `rows[starts[i]:starts[i + 1]]` of `timelines`. `landmarks` has the user of every
    `STRIDE`-th row. This takes a sixth of the memory of all the audiences."""

    timelines: Timelines
    starts: np.ndarray
    rows: np.ndarray
    landmarks: np.ndarray

    @classmethod
    def of(cls, timelines: Timelines, n_items: int) -> ItemIndex:
        starts, rows = group_rows(timelines.items, n_items)
        return cls(timelines, starts, rows, timelines.owners[::STRIDE].copy())

    def take(self, items: np.ndarray) -> Audiences:
        starts, entries = gather_rows(self.starts, items)
        rows, log = self.rows[entries], self.timelines
        users = self.landmarks.take(rows // STRIDE)
        gaps, adjacent = np.full(len(rows), np.nan, np.float32), np.full(len(rows), -1, np.int32)
        levels, times = log.levels.take(rows), log.times.take(rows)
        _nearest(log.starts, log.items, log.times, rows, users, gaps, adjacent)
        events = np.zeros(len(rows), np.uint8) if log.events is None else log.events[rows]
        return Audiences(np.asarray(items, int), starts, users, levels, times, gaps, adjacent, events)


@compiled()
def _nearest(
    starts: np.ndarray,
    items: np.ndarray,
    times: np.ndarray,
    rows: np.ndarray,
    users: np.ndarray,
    gaps: np.ndarray,
    adjacent: np.ndarray,
) -> None:
    """`users` comes with a user at or before each row's, and leaves with the row's own."""
    for entry in range(len(rows)):
        row, least = rows[entry], np.inf
        while starts[users[entry] + 1] <= row:
            users[entry] += 1
        user = users[entry]
        for other in range(row - 1, row + 2, 2):
            if starts[user] <= other < starts[user + 1] and abs(times[other] - times[row]) < least:
                least = abs(times[other] - times[row])
                gaps[entry], adjacent[entry] = least, items[other]
