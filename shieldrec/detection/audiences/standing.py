"""An item's place among all items, which is what an attack is after."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldrec.signals.item_statistics import COUNT, LEVELS, ItemStatistics

PRIOR_RATINGS = 10
SHELF = 10  # places
LEAST_RANGE = 4.5  # the gain from last place to first, however few items there are


@dataclass(frozen=True, eq=False)
class Standing:
    """Items rank by (sum of levels + 10 * `mean_level`) / (raters + 10), or on implicit data (no
    `mean_level`) by their raters. `merits` holds that of every item, in order."""

    mean_level: float | None
    merits: np.ndarray

    @classmethod
    def of(cls, statistics: ItemStatistics, implicit: bool) -> Standing:
        mean, sums = None if implicit else statistics.mean_level, statistics.sums
        return cls(mean, np.sort(cls(mean, sums).merit(sums[:, COUNT], sums[:, LEVELS])))

    def merit(self, raters: np.ndarray, levels: np.ndarray) -> np.ndarray:
        if self.mean_level is None:
            return raters
        return (levels + PRIOR_RATINGS * self.mean_level) / (raters + PRIOR_RATINGS)

    def gain(self, raters: np.ndarray, levels: np.ndarray, fewer: np.ndarray, less: np.ndarray) -> np.ndarray:
        """log((rank without + 10) / (rank with + 10)), for items with these totals and without `fewer`
        ratings whose levels sum to `less`. Praise for a bestseller, or scorn for a flop, gains nothing."""
        merits = self.merit(raters - fewer, levels - less), self.merit(raters, levels)
        without, within = (
            len(self.merits) - np.searchsorted(self.merits, m, "right") + SHELF for m in merits
        )
        return np.log(without / within) * max(LEAST_RANGE / np.log1p(len(self.merits) / SHELF), 1)
