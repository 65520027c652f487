"""What the caller knows of some users: labels, lists, outside scores and their accounts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from shieldrec.detection.accounts.identities import Identities
from shieldrec.errors import InputError
from shieldrec.matching import positions, unmatched_notes


@dataclass(frozen=True, eq=False)
class SideInformation:
    """A row per user of the log. `labels` is 1, 0 or -1 (unknown); `outside` is the rank of the outside
    score as a normal deviate, 0 where there is none. `notes` name the ids that match nobody."""

    labels: np.ndarray
    outside: np.ndarray
    allowed: np.ndarray
    blocked: np.ndarray
    identities: Identities
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        users: pd.Index,
        labels: Mapping[Any, int] | None,
        evidence: Mapping[Any, float] | None,
        allow: Sequence[Any],
        block: Sequence[Any],
        accounts: Any = None,
    ) -> SideInformation:
        given = {
            "labels": labels,
            "evidence": evidence,
            "allow": dict.fromkeys(allow, 1),
            "block": dict.fromkeys(block, 1),
        }
        columns, notes = zip(
            *(_aligned(name, mapping, users) for name, mapping in given.items()), strict=True
        )
        known, scores, allowed, blocked = columns
        if len(odd := known[~np.isin(known, (0, 1)) & ~np.isnan(known)]):
            raise InputError(
                f"labels holds the value {odd[0]:g}: give 1 for a fake and 0 for a genuine user."
            )
        ranks = pd.Series(scores).rank()
        outside = np.nan_to_num(ndtri((ranks - 0.5) / max(ranks.count(), 1)).to_numpy(np.float32))
        known, identities = np.nan_to_num(known, nan=-1).astype(np.int8), Identities.of(accounts, users)
        return cls(known, outside, allowed == 1, blocked == 1, identities, sum(notes, identities.notes))

    @property
    def trusted(self) -> np.ndarray:
        """Users who keep every rating. The lists outrank the labels."""
        return self.allowed | ((self.labels == 0) & ~self.blocked)

    @property
    def condemned(self) -> np.ndarray:
        return self.blocked | ((self.labels == 1) & ~self.allowed)


def check_lists(allow: Sequence[Any], block: Sequence[Any]) -> None:
    if allow and block:
        both = np.flatnonzero(positions(allow, pd.unique(np.array(block, object).astype(str))) >= 0)
        if len(both):
            raise InputError(f"User {allow[both[0]]!r} is in both allow and block: take it out of one.")


def _aligned(name: str, mapping: Any, users: pd.Index) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each user's value in `mapping`, or NaN, and a note on its ids that are no user's."""
    try:
        given = {user: float(value) for user, value in ({} if mapping is None else mapping).items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{name} must map user ids to numbers, such as {{'196': 1}}: {error}.") from error
    values = np.full(len(users) + 1, np.nan)  # the last place takes the ids that match nobody
    if not given:
        return values[:-1], ()
    found = positions(given, users)
    if name in ("labels", "evidence") and (found < 0).all():
        raise InputError(
            f"No id in {name} is a user of these ratings: {name} has {next(iter(given))!r}, "
            f"and the ratings have {users[0]!r}. Give the same ids in both."
        )
    values[found] = list(given.values())
    return values[:-1], unmatched_notes(name, given, found)
