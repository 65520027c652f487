"""A rating log as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from shieldrec.tables.frames import frame_pairs, matrix_pairs
from shieldrec.tables.pairs import Pairs
from shieldrec.tables.rating_table import Meaning

if TYPE_CHECKING:
    from collections.abc import Sequence

    from scipy.sparse import csr_matrix


@dataclass(frozen=True, eq=False)
class Ratings(Pairs):
    """One row per user-item pair, in the order given.

    `users` and `items` are int32 positions in `user_ids` and `item_ids`, each of which has a rating.
    `values` is float64, or None for bare interactions. `times` is float64 seconds since 1970 (NaN where
    a row has none), or None. `scale` is None for implicit data, whose values, if any, are counts.
    `notes` says what was read and what was set aside.

    In a log of events, `values` are the sums of each pair's weights, and `events` (uint8) holds the bits of
    `shieldrec.events`. `stars` are its reviews' ratings on `star_scale`, NaN for a pair without one.
    `order` (float64) is there only if the caller said that a log without times is in sequence. It rises with
    each of a user's interactions, and means nothing between users.
    """

    @classmethod
    def from_frame(cls, frame: Any, **meaning: Unpack[Meaning]) -> Ratings:
        """Take `user`, `item` and, if present, `rating` and `timestamp` from a pandas or polars frame.

        The usual other names, the checks and the options are those of `read_ratings`. Ids keep their type.
        """
        return cls(**vars(frame_pairs(frame, **meaning)))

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
        return cls(**vars(matrix_pairs(matrix, user_ids, item_ids, transposed, **meaning)))

    def __repr__(self) -> str:
        scale = f"scale {self.scale}" if self.scale else "implicit"
        return f"Ratings({len(self):,} rows, {self.n_users:,} users, {self.n_items:,} items, {scale})"

    def reviews(self) -> Ratings | None:
        """The pairs of a log of events that have stars, as a log of ratings. None if there are none."""
        return None if self.stars is None or np.isnan(self.stars).all() else self.starred()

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
        """A Surprise `Dataset` whose folds carry their own timestamps. Of events, it has the reviews."""
        from shieldrec.surprise_dataset import to_dataset

        return to_dataset(self.reviews() or self)
