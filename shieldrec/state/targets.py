"""A verdict as a list of targets, each with the rows that it rests on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from shieldrec.matching import positions
from shieldrec.signals.item_statistics import HIGH
from shieldrec.signals.timelines import to_levels
from shieldrec.state.rows import Rows
from shieldrec.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Target:
    """An item of a `campaign`, or of the queue if that is None. `rows` are its suspect ratings, and
    `accounts` the campaign's flagged users who rated it, or none of its targets. All are codes in the log."""

    campaign: int | None
    item: int
    direction: str
    start: float
    end: float
    confidence: float
    rows: np.ndarray
    accounts: np.ndarray

    @property
    def aim(self) -> tuple[int, str]:
        return self.item, self.direction


def targets_of(verdict: Verdict, log: Rows) -> list[Target]:
    """The campaigns' targets, then the queued items. `verdict` may be of a part of the log."""
    ratings, targets = log.ratings, []
    flagged, dropped = (
        table.assign(user=positions(table["user"], ratings.user_ids))
        for table in (verdict.users[verdict.users["flagged"]], verdict.dropped)
    )
    campaigns, dropped, queue = (
        table.assign(item=positions(table["item"], ratings.item_ids))
        for table in (verdict.campaigns, dropped, verdict.items[verdict.items["status"] == "review"])
    )
    for number, entries in campaigns.groupby("campaign"):
        accounts = flagged.loc[flagged["campaign"].isin([number]), "user"].to_numpy(np.intp)
        idle = np.setdiff1d(accounts, log.authors(log.of_items(entries["item"].to_numpy())))
        lost = dropped[dropped["campaign"].isin([number])]
        for entry in entries.itertuples():
            rows = log.of_items([entry.item])
            rows = rows[
                np.isin(log.authors(rows), [*accounts, *lost.loc[lost["item"] == entry.item, "user"]])
            ]
            acting = np.union1d(np.intersect1d(accounts, log.authors(rows)), idle)
            targets.append(Target(number, *_described(entry), entry.confidence, rows, acting))
    return targets + [
        Target(None, *_described(entry), entry.score, group(log, *_described(entry)), np.zeros(0, np.intp))
        for entry in queue.itertuples()
    ]


def group(log: Rows, item: int, direction: str, start: float, end: float) -> np.ndarray:
    """The item's rows at the end of the scale that `direction` aims at, within the period if there is one."""
    ratings, rows = log.ratings, log.of_items([item])
    values, scale = ratings.values, ratings.scale
    if direction == "nuke" and ratings.stars is not None:  # among events, only reviews can nuke
        values, scale = ratings.stars, ratings.star_scale
    levels = to_levels(None if values is None else values[rows], scale, len(rows))
    rows = rows[(levels if direction == "push" else 1 - levels) >= HIGH]
    if ratings.times is None or np.isnan(start):
        return rows
    return rows[(ratings.times[rows] > start - 1) & (ratings.times[rows] < end + 1)]  # a period is in seconds


def _described(entry: Any) -> tuple[int, str, float, float]:
    return int(entry.item), entry.direction, float(entry.start), float(entry.end)
