"""A rating log as arrays."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from shieldrec.scale import Scale

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scipy.sparse import csr_matrix

    from shieldrec.files.rating_table import Meaning


@dataclass(frozen=True, eq=False)
class Ratings:
    """One row per user-item pair, in the order given.

    `users` and `items` are int32 positions in `user_ids` and `item_ids`, each of which has a rating.
    `values` is float64, or None for bare interactions. `times` is float64 seconds since 1970 (NaN where
    a row has none), or None. `scale` is None for implicit data, whose values, if any, are counts.
    `notes` says what was read and what was set aside.

    In a log of events, `values` are the sums of each pair's weights, and `events` (uint8) holds the bits of
    `shieldrec.events`. `stars` are its reviews' ratings on `star_scale`, NaN for a pair without one.
    """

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
    star_scale: Scale | None = field(default=None, kw_only=True)

    @classmethod
    def from_frame(cls, frame: Any, **meaning: Unpack[Meaning]) -> Ratings:
        """Take `user`, `item` and, if present, `rating` and `timestamp` from a pandas or polars frame.

        The usual other names, the checks and the options are those of `read_ratings`. Ids keep their type.
        """
        from shieldrec.files.rating_sources import from_frame

        return from_frame(frame, **meaning)

    @classmethod
    def from_matrix(
        cls,
        matrix: Any,
        user_ids: Sequence[Any] | None = None,
        item_ids: Sequence[Any] | None = None,
        transposed: bool = False,
        **meaning: Unpack[Meaning],
    ) -> Ratings:
        """Take the stored entries of a SciPy matrix: users by items or, if `transposed`, items by users.

        Ids default to positions. A stored 0 is a rating, and a matrix of ones is bare interactions.
        """
        from shieldrec.files.rating_sources import from_matrix

        return from_matrix(matrix, user_ids, item_ids, transposed, **meaning)

    def __len__(self) -> int:
        return len(self.users)

    def __repr__(self) -> str:
        scale = f"scale {self.scale}" if self.scale else "implicit"
        return f"Ratings({len(self):,} rows, {self.n_users:,} users, {self.n_items:,} items, {scale})"

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def arrays(self) -> dict[str, Any]:
        """Those of the optional arrays with an entry for each row that this log has, by name."""
        names = ("values", "times", "events", "stars")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def take(self, rows: np.ndarray) -> Ratings:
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

    def reviews(self) -> Ratings | None:
        """The pairs of a log of events that have stars, as a log of ratings. None if there are none."""
        if self.stars is None or np.isnan(self.stars).all():
            return None
        rated = replace(self, values=self.stars, scale=self.star_scale, stars=None, star_scale=None)
        return rated.take(~np.isnan(self.stars))

    def to_frame(self) -> pd.DataFrame:
        """The columns `user`, `item` and, where there are any, `rating` and `timestamp` (seconds)."""
        columns = {
            "user": self.user_ids[self.users],
            "item": self.item_ids[self.items],
            "rating": self.values,
            "timestamp": self.times,
        }
        return pd.DataFrame({name: column for name, column in columns.items() if column is not None})

    def to_matrix(self) -> csr_matrix:
        """Users by items, in the order of `user_ids` and `item_ids`."""
        from scipy.sparse import csr_matrix

        values = np.ones(len(self)) if self.values is None else self.values
        return csr_matrix((values, (self.users, self.items)), shape=(self.n_users, self.n_items))

    def to_surprise(self) -> Any:
        """A Surprise `Dataset` whose folds carry their own timestamps."""
        from shieldrec.hosts.surprise_data import to_dataset

        return to_dataset(self)
