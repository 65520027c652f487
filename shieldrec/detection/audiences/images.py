"""A group's part of its item's timeline as a grayscale image."""

import math

import numpy as np

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.bursts import Clock
from shieldrec.detection.audiences.groups import Groups, facing
from shieldrec.detection.audiences.table import Audiences
from shieldrec.signals.images import render, shown_rows
from shieldrec.signals.item_statistics import DAY

ROWS = (
    "rating",
    "gap since the item's last rating",
    "that gap against the item's usual one",
    "age of the item",
    "age of the account",
    "length of the account",
    "gap to the account's nearest other rating",
    "generosity of the account",
)


def group_images(groups: Groups, table: Audiences, accounts: Accounts, clock: Clock) -> np.ndarray:
    """An image per group: a row per name in `ROWS`, and a column per rating of its period, earliest first.
    `table` is in time order."""
    filled, shown = shown_rows(groups.raters.indptr)
    rows, places = _distinct(groups.raters.indices[shown], len(table.users))
    all_times = np.where(np.isnan(table.times), clock.quantiles[0], table.times)
    opened = all_times[table.starts[:-1]]
    owners, users, times = table.owners[rows], table.users[rows], all_times[rows]
    previous = all_times[rows - (rows > table.starts[owners])]
    usual = ((1.01 - clock(opened)) / np.diff(table.starts))[owners]
    columns = [
        table.levels[rows],
        _shade(times - previous, 60),
        0.75 + np.log((clock(times) - clock(previous)).clip(0) / usual + 0.003) / 8,
        _shade(times - opened[owners], DAY),
        _shade(times - accounts.joined.take(users), 3600),
        np.log(accounts.lengths.take(users)) / 7,
        _shade(table.gaps[rows], 1),
        0.5 + accounts.generosity.take(users),
    ]
    features = np.array(columns, np.float32).take(places, axis=1)
    features[0] = facing(features[0], np.repeat(groups.push, filled.sum(axis=1)))
    return render(filled, features.T)


def _distinct(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` with its inverse, without sorting."""
    used = np.zeros(count, bool)
    used[rows] = True
    return np.flatnonzero(used), np.cumsum(used)[rows] - 1


def _shade(seconds: np.ndarray, unit: float) -> np.ndarray:
    """From 0 for no time to 1 for ten years or none known, on a logarithmic scale from `unit` up."""
    return np.fmin(np.log1p(seconds.clip(0).astype(np.float32) / unit) / math.log(3650 * DAY / unit), 1)
