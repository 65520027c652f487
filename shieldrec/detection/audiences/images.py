"""A group's part of its item's timeline as a grayscale image."""

import numpy as np

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.bursts import Clock
from shieldrec.detection.audiences.groups import Groups, facing
from shieldrec.detection.audiences.table import Audiences
from shieldrec.signals.images import render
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
    owners, times = table.owners, np.nan_to_num(table.times, nan=clock.quantiles[0])
    opened = times[table.starts[:-1]]
    previous = np.maximum(np.where(np.diff(owners, prepend=-1), -np.inf, np.roll(times, 1)), opened[owners])
    usual = ((1.01 - clock(opened)) / np.diff(table.starts))[owners]
    columns = np.column_stack(
        [
            table.levels,
            _shade(times - previous, 60),
            0.75 + np.log((clock(times) - clock(previous)).clip(0) / usual + 0.003) / 8,
            _shade(times - opened[owners], DAY),
            _shade(times - accounts.joined[table.users], 3600),
            np.log(accounts.lengths[table.users]) / 7,
            _shade(table.gaps, 1),
            0.5 + accounts.generosity[table.users],
        ]
    ).astype(np.float32)
    columns = columns[groups.raters.indices]
    columns[:, 0] = facing(columns[:, 0], np.repeat(groups.push, np.diff(groups.raters.indptr)))
    return render(groups.raters.indptr.astype(np.int64), columns)


def _shade(seconds: np.ndarray, unit: float) -> np.ndarray:
    """From 0 for no time to 1 for ten years or none known, on a logarithmic scale from `unit` up."""
    return np.nan_to_num(
        np.log1p(seconds.clip(0).astype(np.float32) / unit) / np.log(3650 * DAY / unit), nan=1
    )
