"""The arrays of a log."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from shieldrec.scale import Scale

Log = TypeVar("Log", bound="Pairs")


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    """Rows of a user and an item, in which a pair may still be repeated. `Ratings` describes the fields."""

    users: np.ndarray
    items: np.ndarray
    values: np.ndarray | None
    times: np.ndarray | None
    user_ids: pd.Index
    item_ids: pd.Index
    scale: Scale | None
    notes: tuple[str, ...] = field(default=())
    events: np.ndarray | None = field(default=None, kw_only=True)
    stars: np.ndarray | None = field(default=None, kw_only=True)
    order: np.ndarray | None = field(default=None, kw_only=True)
    star_scale: Scale | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def arrays(self) -> dict[str, Any]:
        """Those of the optional arrays with an entry for each row that this log has, by name."""
        names = ("values", "times", "events", "stars", "order")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    @property
    def ordered(self) -> bool:
        return self.order is not None

    def take(self, rows: np.ndarray) -> Self:
        """The rows that a mask or an index array selects. Ids left without a rating are forgotten."""
        users, kept_users = pd.factorize(self.users[rows])
        items, kept_items = pd.factorize(self.items[rows])
        return replace(
            self,
            users=users.astype(np.int32),
            items=items.astype(np.int32),
            user_ids=self.user_ids[kept_users],
            item_ids=self.item_ids[kept_items],
            **{name: column[rows] for name, column in self.arrays.items()},
        )

    def starred(self) -> Self:
        """The rows that have stars, with those as their ratings."""
        stars = np.full(len(self), np.nan) if self.stars is None else self.stars
        return replace(self, values=stars, scale=self.star_scale, stars=None, star_scale=None).take(
            ~np.isnan(stars)
        )
