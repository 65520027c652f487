"""What the log says of each item."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.compiled import compiled
from shieldrec.matching import positions
from shieldrec.signals.timelines import Timelines

COUNT, LEVELS, TIMED, DAYS, SQUARED_DAYS, PRAISE = range(6)
HIGH = 0.72  # the least level that counts as praise
DAY = 86400.0


@dataclass(frozen=True, eq=False)
class ItemStatistics:
    """`sums` has a row per item: raters; their levels; the count, sum and squares of their days;
    and the raters' shares of high ratings.

    Sums add across parts of a log, and let a user be judged against everybody but themselves.
    `genres` holds a bit for each of an item's genres.
    """

    sums: np.ndarray
    genres: np.ndarray

    @classmethod
    def of(cls, timelines: Timelines, genres: np.ndarray) -> ItemStatistics:
        sums = np.zeros((len(genres), 6))
        _add_up(timelines.starts, timelines.items, timelines.levels, timelines.times, sums)
        return cls(sums, genres)

    @property
    def mean_level(self) -> float:
        return float(self.sums[:, LEVELS].sum() / max(self.sums[:, COUNT].sum(), 1))


def genre_bits(item_ids: pd.Index, genres: Mapping[Any, Iterable[str]] | None) -> np.ndarray:
    """A 64-bit mask per item. Genres past the 64th share bits."""
    listed = {item: set(names) for item, names in dict(genres if genres is not None else {}).items()}
    bit = {name: 1 << place % 64 for place, name in enumerate(sorted(set().union(*listed.values())))}
    masks = np.zeros(len(item_ids) + 1, np.uint64)  # the last place takes the items that the log lacks
    masks[positions(listed, item_ids)] = [sum({bit[name] for name in names}) for names in listed.values()]
    return masks[:-1]


def padded(table: np.ndarray, rows: int) -> np.ndarray:
    """`table` with zeros for the items that it has not seen."""
    missing = rows - len(table)
    return (
        table if missing <= 0 else np.concatenate([table, np.zeros((missing, *table.shape[1:]), table.dtype)])
    )


@compiled()
def _add_up(
    starts: np.ndarray, items: np.ndarray, levels: np.ndarray, times: np.ndarray, sums: np.ndarray
) -> None:
    # Every term is a whole multiple of a power of two, so that sums are exact in any order.
    for user in range(len(starts) - 1):
        high = 0
        for row in range(starts[user], starts[user + 1]):
            high += levels[row] >= HIGH
        praise = np.floor(high / (starts[user + 1] - starts[user]) * 4096.0) / 4096.0
        for row in range(starts[user], starts[user + 1]):
            item = items[row]
            sums[item, COUNT] += 1
            sums[item, PRAISE] += praise
            sums[item, LEVELS] += np.floor(levels[row] * 4096.0) / 4096.0
            if not np.isnan(times[row]):
                day = np.floor(times[row] / DAY)
                sums[item, TIMED] += 1
                sums[item, DAYS] += day
                sums[item, SQUARED_DAYS] += day * day
