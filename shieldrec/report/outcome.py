"""A verdict beside its log, with the totals that the report's parts share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.findings import Titles, moment
from shieldrec.ratings import Ratings
from shieldrec.report.effects import item_totals
from shieldrec.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays by account or by item follow `ratings.user_ids` and `ratings.item_ids`."""

    verdict: Verdict
    ratings: Ratings
    titles: Titles | None = None

    @property
    def noun(self) -> str:
        """What a row of the log is."""
        return "rating" if self.ratings.scale else "interaction"

    @cached_property
    def keep(self) -> np.ndarray:
        return self.verdict.keeps_rows(self.ratings)

    @cached_property
    def flagged(self) -> np.ndarray:
        return self.ratings.user_ids.isin(self.verdict.flagged)

    @cached_property
    def totals(self) -> np.ndarray:
        return item_totals(self.ratings, slice(None))

    @cached_property
    def kept_totals(self) -> np.ndarray:
        return self.totals - item_totals(self.ratings, np.flatnonzero(~self.keep))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.bincount(self.ratings.users, minlength=self.ratings.n_users)

    @cached_property
    def first(self) -> np.ndarray:
        """The time of each account's first rating, or NaN."""
        return self._extreme_times(np.fmin)

    @cached_property
    def last(self) -> np.ndarray:
        return self._extreme_times(np.fmax)

    @cached_property
    def period(self) -> tuple[float, float]:
        """The log's first and last time, or NaNs."""
        return float(np.fmin.reduce(self.first)), float(np.fmax.reduce(self.last))

    @property
    def timed(self) -> bool:
        return not np.isnan(self.period[0])

    def frame(self, rows: np.ndarray) -> pd.DataFrame:
        """Some rows of the log: `user` and `item` codes, `value`, `stars` and `time` (NaN if absent), and
        `kept`."""
        ratings = self.ratings
        return pd.DataFrame(
            {
                "user": ratings.users[rows],
                "item": ratings.items[rows],
                "value": np.nan if ratings.values is None else ratings.values[rows],
                "stars": np.nan if ratings.stars is None else ratings.stars[rows],
                "time": np.nan if ratings.times is None else ratings.times[rows],
                "kept": self.keep[rows],
            }
        )

    def of_users(self, users: np.ndarray) -> pd.DataFrame:
        return self.frame(_rows(self.ratings.users, self.ratings.n_users, users))

    def of_items(self, items: np.ndarray) -> pd.DataFrame:
        return self.frame(_rows(self.ratings.items, self.ratings.n_items, items))

    def listing(self, rows: pd.DataFrame, **leading: Any) -> pd.DataFrame:
        """The `rows` of a `frame` for a reader, after the `leading` columns."""
        table = pd.DataFrame(leading, rows.index)
        if self.ratings.values is not None:
            table["rating" if self.ratings.scale else "count"] = rows["value"]
        if self.ratings.stars is not None:
            table["stars"] = rows["stars"]
        if self.timed:
            table["time (UTC)"] = rows["time"].map(moment)
        return table.assign(removed=~rows["kept"])

    def _extreme_times(self, extreme: np.ufunc) -> np.ndarray:
        times = np.full(self.ratings.n_users, np.nan)
        if self.ratings.times is not None:
            extreme.at(times, self.ratings.users, self.ratings.times)
        return times


def _rows(codes: np.ndarray, count: int, wanted: np.ndarray) -> np.ndarray:
    chosen = np.zeros(count, bool)
    chosen[wanted] = True
    return np.flatnonzero(chosen[codes])
