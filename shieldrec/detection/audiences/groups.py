"""The groups to test: those who rated one item at one end of the scale, ever or within its busiest period.

A campaign's accounts must meet at its target, so they stand together in such a group however well each is
disguised.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.special import rel_entr

from shieldrec.detection.audiences.bursts import Clock, busiest_periods
from shieldrec.detection.audiences.table import FEWEST, Audiences
from shieldrec.signals.item_statistics import HIGH
from shieldrec.signals.timelines import gather_rows

HALF_SIZE = 100  # members at which an item's own peculiarities weigh as much as chance


@dataclass(frozen=True, eq=False)
class Groups:
    """Group g is part of audience `audiences[g]`, from `starts[g]` to `ends[g]` (infinite for all time).

    `raters` has a row per group and a column per rating of the audiences, and marks the ratings of the
    group's period. `members` marks those of them at its end of the scale: the top if `push`.
    """

    audiences: np.ndarray
    push: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    raters: csr_matrix
    members: csr_matrix

    @classmethod
    def of(
        cls, table: Audiences, audiences: np.ndarray, push: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> Groups:
        begins, rows = gather_rows(table.starts, audiences)
        lengths = np.diff(begins)
        during = within(table.times[rows], np.repeat(starts, lengths), np.repeat(ends, lengths))

        def marking(kept: np.ndarray) -> csr_matrix:
            kept = np.flatnonzero(kept)
            entries = np.ones(len(kept), np.float32), rows[kept], np.searchsorted(kept, begins)
            return csr_matrix(entries, shape=(len(audiences), len(table.users)))

        extreme = facing(table.levels[rows], np.repeat(push, lengths)) >= HIGH
        return cls(audiences, push, starts, ends, marking(during), marking(during & extreme))

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.members.indptr)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The mean over each group's members of a value per rating."""
        return ((self.members @ values).T / np.maximum(self.sizes, 1)).T

    def variance(self, values: np.ndarray) -> np.ndarray:
        return (self.mean(values**2) - self.mean(values) ** 2).clip(0)


def find_groups(table: Audiences, clock: Clock | None, directions: list[bool]) -> tuple[pd.DataFrame, Groups]:
    """The groups of at least `FEWEST` members in a `table` that is in time order, and a row for each: `item`,
    `push`, `start`, `end` and, for a period, its `burst` (the root of twice its log likelihood ratio) and the
    members `expected` in it."""
    parts = []
    for push in directions:
        members = table.where(facing(table.levels, push) >= HIGH)
        periods = [np.tile([-np.inf, np.inf, np.nan, np.nan], (len(table), 1))]
        if clock and len(table):
            periods.append(busiest_periods(members, np.fmin.reduceat(table.times, table.starts[:-1]), clock))
        for rows in periods:
            part = pd.DataFrame(rows, columns=["start", "end", "burst", "expected"])
            parts.append(part.assign(item=table.items, push=push)[np.diff(members.starts) >= FEWEST])
    found = pd.concat(parts).dropna(subset="start")
    groups = Groups.of(
        table, found.index.to_numpy(), *(found[name].to_numpy() for name in ("push", "start", "end"))
    )
    return found.assign(burst=np.sqrt(2 * found["burst"].clip(0)), members=groups.sizes).reset_index(
        drop=True
    ), groups


def within(times: np.ndarray, start: np.ndarray | float, end: np.ndarray | float) -> np.ndarray:
    """A rating without a time lies only in the period of all time."""
    return np.isinf(start) | ((times >= start) & (times <= end))


def facing(levels: np.ndarray, push: np.ndarray | bool) -> np.ndarray:
    """Levels turned so that 1 is the end of the scale that a push, or a nuke, aims at."""
    return np.where(push, levels, 1 - levels)


def divergence(share: np.ndarray, usual: np.ndarray | float) -> np.ndarray:
    """KL(Bernoulli(`share`), Bernoulli(`usual`)). Times n, it is the binomial log likelihood ratio."""
    return rel_entr(share, usual) + rel_entr(1 - share, 1 - usual)


def tempered(sizes: np.ndarray | int) -> np.ndarray | float:
    """The weight of each of n ratings of one item, which are not independent: 1 / (1 + n / `HALF_SIZE`).
    This is the inverse of Kish's design effect."""
    return 1 / (1 + sizes / HALF_SIZE)
