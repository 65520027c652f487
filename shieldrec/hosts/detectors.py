"""Detectors other than ShieldRec's: a decision already made, and a function of the caller's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.hosts.ids import id_list
from shieldrec.matching import positions, unmatched_notes
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict

OUTLIER_DEVIATIONS = 3.5
FORMS = (
    "return a Verdict; a frame of user (the log's own ids), item if it judges single ratings, and flagged "
    "or score; a Series by user; or an array with a flag or a score for each user or each rating."
)


class Scanner(Protocol):
    """What a shield needs of a detector. Its hints, and `accounts` beside them, come only if given."""

    @property
    def fitted(self) -> bool: ...

    def fit_scan(
        self, ratings: Ratings, labels: Any = None, genres: Any = None, evidence: Any = None
    ) -> Verdict: ...

    def scan(self, ratings: Ratings, labels: Any = None, evidence: Any = None) -> Verdict: ...


class Listed:
    """Flags exactly `users`, and drops the single ratings `pairs` (user, item), without judging anybody."""

    fitted = True

    def __init__(self, users: Iterable[Any] = (), pairs: Iterable[tuple[Any, Any]] = ()) -> None:
        self.users, self.pairs = id_list("users", users), list(pairs)

    def scan(
        self, ratings: Ratings, labels: Any = None, evidence: Any = None, accounts: Any = None
    ) -> Verdict:
        authors, items = ([pair[side] for pair in self.pairs] for side in (0, 1))
        named, rows = positions(self.users, ratings.user_ids), positions(authors, ratings.user_ids)
        columns, flagged = positions(items, ratings.item_ids), np.isin(np.arange(ratings.n_users), named)
        pairs = np.array([rows, columns])[:, (rows >= 0) & (columns >= 0)]
        notes = unmatched_notes("users", self.users, named) + unmatched_notes("pairs", authors, rows)
        notes += unmatched_notes("pairs", items, columns, "item")
        return replace(_verdict(ratings, flagged, flagged, pairs, "Listed by the operator."), notes=notes)

    def fit_scan(
        self,
        ratings: Ratings,
        labels: Any = None,
        genres: Any = None,
        evidence: Any = None,
        accounts: Any = None,
    ) -> Any:
        return self.scan(ratings)


def judge(detector: Any, ratings: Any, **hints: Any) -> Any:
    """What a function or a `Scanner` finds in `ratings`. A scanner is fitted on them unless it has a fit."""
    if not hasattr(detector, "fit_scan"):
        return detector(ratings, **hints)
    if not detector.fitted:
        return detector.fit_scan(ratings, **hints)
    hints.pop("genres", None)
    return detector.scan(ratings, **hints)


def as_verdict(found: Any, ratings: Ratings) -> Verdict:
    """What a detector has `found` in `ratings`, as a `Verdict`.

    `found` is a `Verdict`; a frame of `user`, of `item` if single ratings are judged, and of `flagged`,
    `score`, both or neither (every row is flagged); a Series or mapping by user; or an array with a value for
    each user or each rating. Booleans are flags and numbers are scores, of which the outliers are flagged.
    A user's score is their highest, as a percentile rank unless all scores lie between 0 and 1.
    """
    if isinstance(found, Verdict):
        _positions(found.users, "user", ratings.user_ids)
        return found
    table, notes = _table(found, ratings), []
    rows = _positions(table, "user", ratings.user_ids)
    try:
        scores = table.get("score", table.get("flagged", pd.Series(1, table.index))).astype(float)
        flags = table.get("flagged", pd.Series(1, table.index)).astype(float).to_numpy() > 0
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The detector's flags or scores are not numbers ({error}). It must {FORMS}"
        ) from None
    probabilities = scores.dropna().between(0, 1).all()
    judged = len(ratings) if "item" in table else ratings.n_users
    if "score" in table and "flagged" not in table:
        # A probability may be given for the suspects alone, and is 0 for the rest.
        everyone = pd.Series(np.append(scores, np.zeros(max(judged - len(scores), 0))))
        cut = max(_outlier_cut(everyone), 0.5) if probabilities else _outlier_cut(scores)
        flags = (scores > cut).to_numpy()
        notes.append(f"The detector gave only scores. Those above {cut:.4g} are outliers, and were flagged.")
    by_user = np.zeros(ratings.n_users)
    np.fmax.at(by_user, rows, (scores if probabilities else scores.rank(pct=True)).to_numpy())
    flagged, pairs = np.isin(np.arange(ratings.n_users), rows[flags]), np.empty((2, 0), int)
    if "item" in table:
        flagged[:], pairs = False, np.array([rows, _positions(table, "item", ratings.item_ids)])[:, flags]
    return replace(_verdict(ratings, by_user, flagged, pairs, "Flagged by the detector."), notes=tuple(notes))


def _table(found: Any, ratings: Ratings) -> pd.DataFrame:
    if isinstance(found, pd.DataFrame):
        if "user" not in found or not ({"flagged", "score"} & {*found} or {*found} <= {"user", "item"}):
            raise InputError(f"The detector returned the columns {list(found)}. It must {FORMS}")
        return found
    if isinstance(found, Mapping | pd.Series):
        found = pd.Series(found)
        table = found.index.set_names(["user", "item"][: found.index.nlevels]).to_frame(index=False)
    elif np.shape(found) == (ratings.n_users,):
        table = pd.DataFrame({"user": ratings.user_ids})
    elif np.shape(found) == (len(ratings),):
        table = ratings.to_frame()[["user", "item"]]
    else:
        raise InputError(f"The detector returned a {type(found).__name__} {np.shape(found)}. It must {FORMS}")
    values = np.asarray(found)
    return table.assign(**{"flagged" if values.dtype == bool else "score": values})


def _positions(table: pd.DataFrame, role: str, ids: pd.Index) -> np.ndarray:
    found = positions(table[role], ids)
    for note in unmatched_notes("the detector's result", table[role], found, role):
        raise InputError(f"{note} It must {FORMS}")
    return found


def _outlier_cut(scores: pd.Series) -> float:
    """median + 3.5 * MAD / 0.6745: the modified z-score of Iglewicz and Hoaglin (1993), on the high side."""
    return scores.median() + OUTLIER_DEVIATIONS * (scores - scores.median()).abs().median() / 0.6745


def _verdict(ratings: Ratings, scores: Any, flagged: np.ndarray, pairs: np.ndarray, reason: str) -> Verdict:
    users = pd.DataFrame({"user": ratings.user_ids, "score": scores.astype(float), "flagged": flagged})
    users = users.assign(
        campaign=pd.Series(pd.NA, users.index, "Int64"), reason=np.where(flagged, reason, "")
    )
    dropped = pd.DataFrame({"user": ratings.user_ids[pairs[0]], "item": ratings.item_ids[pairs[1]]})
    return Verdict(users, dropped=dropped.assign(campaign=pd.NA), timed=ratings.times is not None)
