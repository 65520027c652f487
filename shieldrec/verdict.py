"""What a scan found."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from html import escape
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from shieldrec import findings
from shieldrec.errors import InputError
from shieldrec.matching import among, as_index, check_types, id_column, positions
from shieldrec.ratings import Ratings
from shieldrec.tables.pairs import Pairs
from shieldrec.verdict_tables import CAMPAIGN_COLUMNS, CLEARED_COLUMNS, ITEM_COLUMNS, VerdictTables

__all__ = ["CAMPAIGN_COLUMNS", "CLEARED_COLUMNS", "ITEM_COLUMNS", "QUEUED", "Verdict"]

Data = TypeVar("Data")

QUEUED = "item:"  # before an item's id, where it names a queued item and not a campaign


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(VerdictTables):
    """The outcome of a scan.

    `users` has a row per user: `user`, `score` (0 to 1, higher is more suspicious), `flagged`, `campaign`
    (nullable) and `reason`. `campaigns` has a row per campaign and target: `campaign` (from 1), `item`,
    `direction` (push or nuke), `accounts` (flagged ones), `ratings` (of the target, removed), `start` and
    `end` (seconds, NaN without times) and `confidence`. `dropped` lists by `user`, `item` and `campaign` the
    single ratings removed from accounts that stay, such as hijacked ones. `items` has a row per item, highest
    `score` first. Its `status` is `removed` (a campaign's ratings of it were), `review` (it is suspect, and
    has lost nothing) or `clear`; the first two have a `direction`, a `reason` and perhaps a period.

    `evidence` (one column per signal) and `positions` (DeepWalk vectors) follow the rows of `users`.
    `timed` says whether the log had times; `notes` holds remarks, such as that the detector needs a new fit.

    Under a `state` (its folder), campaigns keep their numbers from scan to scan, and have a `status` (new,
    grown or known) and a `decision` (confirmed, or empty). `cleared` has the ratings that a rejection keeps:
    the finding's `id`, `user`, `item`, whether it is a `newcomer` since, and when it was `decided` (seconds).
    """

    @property
    def flagged(self) -> list[Any]:
        """The ids of the flagged users."""
        return self.users.loc[self.users["flagged"], "user"].tolist()

    def explain(self, user: Any = None, item: Any = None) -> str:
        """Why `user` was flagged or not, and where their evidence stands among all users; or what became of
        `item`, and why."""
        if (user is None) == (item is None):
            raise InputError("Give explain either a user or item=.")
        if item is not None:
            (row,) = positions([item], self.items["item"])
            if row < 0:
                raise InputError(f"The item {item!r} was not in the scanned ratings: see verdict.items.")
            return findings.item_explanation(self, int(row))
        (row,) = positions([user], self.users["user"])
        if row < 0:
            raise InputError(f"The user {user!r} was not in the scanned ratings: see verdict.users.")
        return findings.explanation(self, int(row))

    def summary(self) -> dict[str, Any]:
        """The finding, its counts, campaigns and exact ids, as values that `json.dumps` takes."""
        return findings.summary(self)

    def review_command(self, decision: str, campaign: Any = None, item: Any = None) -> str:
        """The shell command to "confirm" or "reject" a `campaign` or a queued `item` in this scan's state."""
        if self.state is None:
            raise InputError("This scan kept no state, so there is nothing to review: scan with a state.")
        finding = str(campaign) if item is None else f"{QUEUED}{item}"
        return shlex.join(["shieldrec", "review", self.state, f"--{decision}", finding])

    def keeps(self, users: Any, items: Any) -> np.ndarray:
        """For each pair of raw ids, whether its rating stays. Ids that the scan never saw stay."""
        codes, user_ids = pd.factorize(as_index(users))
        items = as_index(items)
        if len(items) != len(codes):
            raise InputError(f"There are {len(codes)} users and {len(items)} items: give one item per user.")
        keep, doubtful = self._by_user(codes, pd.Index(user_ids))
        keep[doubtful] = ~self._is_dropped(user_ids[codes[doubtful]], items[doubtful])
        return keep

    def keeps_rows(self, ratings: Pairs) -> np.ndarray:
        """For each row of `ratings`, whether it stays."""
        keep, doubtful = self._by_user(ratings.users, ratings.user_ids)
        doubtful = doubtful[ratings.items[doubtful] >= 0]  # A table's row may lack its item.
        users, items = ratings.user_ids[ratings.users[doubtful]], ratings.item_ids[ratings.items[doubtful]]
        keep[doubtful] = ~self._is_dropped(users, items)
        return keep

    def clean(self, data: Data, user: str | None = None, item: str | None = None) -> Data:
        """`data` less the removed ratings, in its own type and order.

        `data` is `Ratings`, a pandas, polars, Arrow or Dask frame, or a SciPy matrix of users by items, which
        keeps its shape. `user` and `item` name a frame's id columns or index levels, unless they have usual
        names such as `userId`.
        """
        rows: Any = data
        if isinstance(data, Ratings):
            return rows.take(self.keeps_rows(data))
        if hasattr(rows, "tocoo"):
            cells = rows.tocoo()
            keep = self.keeps(cells.row, cells.col)
            kept = type(cells)((cells.data[keep], (cells.row[keep], cells.col[keep])), shape=cells.shape)
            return kept.asformat(rows.format)
        if hasattr(rows, "map_partitions"):
            brief = replace(self, evidence=None, positions=None)
            return rows.map_partitions(brief.clean, user, item, meta=rows)
        if not hasattr(rows, "__arrow_c_stream__") or not hasattr(rows, "columns"):
            kind = type(data).__name__
            raise InputError(f"Cannot clean a {kind}: give Ratings, a DataFrame or a SciPy sparse matrix.")
        keep = self.keeps(id_column(rows, "user", user), id_column(rows, "item", item))
        return rows.take(np.flatnonzero(keep)) if isinstance(data, pd.DataFrame) else rows.filter(keep)

    def __repr__(self) -> str:
        return findings.overview(self)

    def _repr_html_(self) -> str:
        points = "".join(f"<li>{escape(line)}</li>" for line in findings.details(self))
        return f"<p><b>{escape(findings.headline(self))}</b></p><ul>{points}</ul>"

    def _by_user(self, codes: np.ndarray, user_ids: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """Whether each row's author stays, and the rows of authors who stay but lose some rating."""
        scanned = pd.Index(self.users["user"])
        check_types("user", user_ids, scanned)
        # The place after the last id answers for code -1, a missing id.
        stays = np.append(~among(user_ids, scanned[self.users["flagged"].to_numpy(bool)]), True)
        if self.dropped.empty:
            return stays[codes], np.empty(0, np.intp)
        loses = np.append(among(user_ids, self.dropped["user"]), False) & stays
        return stays[codes], np.flatnonzero(loses[codes])

    def _is_dropped(self, users: pd.Index, items: pd.Index) -> np.ndarray:
        if not len(users):
            return np.zeros(0, bool)
        check_types("item", items, pd.Index(self.dropped["item"]))
        dropped = pd.MultiIndex.from_frame(self.dropped[["user", "item"]].astype(object))
        return pd.MultiIndex.from_arrays([users.astype(object), items.astype(object)]).isin(dropped)
