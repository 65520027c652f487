"""A detector for when the decision has been made already."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.hosts.ids import id_list
from shieldrec.matching import positions, unmatched_notes
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict


class Listed:
    """Flags exactly `users`, and drops the single ratings `pairs` (user, item), without judging anybody."""

    fitted = True

    def __init__(self, users: Iterable[Any] = (), pairs: Iterable[tuple[Any, Any]] = ()) -> None:
        self.users, self.pairs = id_list("users", users), list(pairs)

    def scan(self, ratings: Ratings, labels: Any = None, evidence: Any = None) -> Verdict:
        named = positions(self.users, ratings.user_ids)
        flagged = np.isin(np.arange(ratings.n_users), named)
        users = pd.DataFrame({"user": ratings.user_ids, "score": flagged.astype(float), "flagged": flagged})
        users["campaign"] = pd.Series(pd.NA, users.index, "Int64")
        users["reason"] = np.where(flagged, "Listed by the operator.", "")
        authors, items = ([pair[side] for pair in self.pairs] for side in (0, 1))
        rows, columns = positions(authors, ratings.user_ids), positions(items, ratings.item_ids)
        known = (rows >= 0) & (columns >= 0)
        dropped = {"user": ratings.user_ids[rows[known]], "item": ratings.item_ids[columns[known]]}
        notes = (
            *unmatched_notes("users", self.users, named),
            *unmatched_notes("pairs", authors, rows),
            *unmatched_notes("pairs", items, columns, "item"),
        )
        return Verdict(
            users,
            dropped=pd.DataFrame(dropped).assign(campaign=pd.NA),
            timed=ratings.times is not None,
            notes=notes,
        )

    def fit_scan(
        self, ratings: Ratings, labels: Any = None, genres: Any = None, evidence: Any = None
    ) -> Verdict:
        return self.scan(ratings)
