"""What is known of each account."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

import numpy as np

# The features that are kept of each account, for its audiences to be compared by.
KEPT = (
    "length",
    "mean of item popularity",
    "spread of item popularity",
    "spread of rating",
    "agreement with item means",
    "mean of item mean",
    "mean of fit to the user's taste",
    "logit of being a copy",
    "share of co-occurring items",
)


@dataclass(frozen=True, eq=False)
class Accounts:
    """A row per account.

    `logits` is its likeness to a simulated profile, `deviates` the same among ordinary users, and `paid` its
    likeness to a paid reviewer. `features` holds those `KEPT`, standardised. `positions` is its place in the
    DeepWalk space, and `nodes` its row in the user graph, or -1. `rows` is its row among the log's users.
    `generosity` is its mean level above the items' means, and `joined` the time of its first rating.
    `outside` is the caller's score, as a deviate. Audiences count only the accounts that are `present`.
    `created` and `keys` are those of its `Identities`.
    """

    logits: np.ndarray
    paid: np.ndarray
    features: np.ndarray
    positions: np.ndarray
    nodes: np.ndarray
    rows: np.ndarray
    lengths: np.ndarray
    generosity: np.ndarray
    joined: np.ndarray
    deviates: np.ndarray
    outside: np.ndarray
    present: np.ndarray
    created: np.ndarray
    keys: np.ndarray

    @classmethod
    def gather(cls, parts: Iterable[Accounts], count: int) -> Accounts:
        """`count` accounts from batches that are let go as they come, so that none is held twice."""
        columns: list[np.ndarray] = []
        start = 0
        for part in parts:
            pieces = [getattr(part, field.name) for field in fields(cls)]
            columns = columns or [np.empty((count, *piece.shape[1:]), piece.dtype) for piece in pieces]
            for column, piece in zip(columns, pieces, strict=True):
                column[start : start + len(part)] = piece
            start += len(part)
        return cls(*columns)

    def take(self, rows: np.ndarray) -> Accounts:
        return Accounts(*(getattr(self, field.name)[rows] for field in fields(self)))

    def without(self, users: np.ndarray) -> Accounts:
        """The same accounts, of which `users` are no longer `present`."""
        present = self.present.copy()
        present[users] = False
        return replace(self, present=present)

    def own_logits(self) -> np.ndarray:
        """From each account alone: it resembles a simulated fake, or a paid reviewer. Both are held low,
        since neither convicts without a campaign. The first says more of long profiles."""
        long = self.lengths / (self.lengths + 20)
        return np.logaddexp(long * self.logits, 10 * self.paid) + self.outside - 7

    def __len__(self) -> int:
        return len(self.logits)
