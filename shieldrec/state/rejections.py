"""Keep what an analyst has rejected out of a scan's findings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from shieldrec.ratings import Ratings
from shieldrec.state.records import REJECTED, Record, decided
from shieldrec.state.rows import Rows, union
from shieldrec.state.targets import Target, targets_of
from shieldrec.verdict import Verdict

FEWEST = 3  # ratings that can be evidence of anything
CLEARED = {"id": object, "row": np.intp, "newcomer": bool, "decided": float}


def clear(
    targets: list[Target], records: list[Record], log: Rows, rescan: Callable[[Ratings], Verdict | None]
) -> tuple[list[Target], pd.DataFrame]:
    """The `targets` that are left, and the rows that were cleared, with the columns of `CLEARED`.

    A rejection covers a target that it named, or, if it was of a campaign, one that mostly its members rated.
    Ratings that came after it are cleared too, unless they stand alone: a scan without the rejected
    evidence finds the same target, and rests mostly on them. A cleared account is never flagged again.
    """
    rejected = decided(records, REJECTED)
    extents = [decision.extent for _, decision in rejected]
    aims, contexts = [set(one.aims(log)) for one in extents], [log.find(one.context) for one in extents]
    members = [
        decision.extent.members(log) if record.campaign else union([]) for record, decision in rejected
    ]
    cleared = [log.find(extent.ratings) for extent in extents]
    innocent = union([log.find_users(extent.accounts) for extent in extents])

    @cache
    def without_rejected() -> dict[tuple[int, str], Target]:
        rest = np.ones(len(log.keys), bool)
        rest[union([log.find(extent.evidence) for extent in extents])] = False
        verdict = rescan(log.ratings.take(rest))
        found = [] if verdict is None else targets_of(verdict, log)
        return {one.aim: replace(one, rows=one.rows[rest[one.rows]]) for one in reversed(found)}

    left = []
    for target in targets:
        authors = log.authors(target.rows)
        covering = [
            at
            for at in range(len(rejected))
            if target.aim in aims[at] or 2 * np.isin(authors, members[at]).sum() > len(authors)
        ]
        kept: Target | None = target
        if covering:
            old = union([contexts[at] for at in covering])
            alone = (
                without_rejected().get(target.aim) if len(np.setdiff1d(target.rows, old)) >= FEWEST else None
            )
            kept = alone and _since_rejection(target, alone, old, log)
            freed = np.setdiff1d(target.rows, kept.rows) if kept else target.rows
            freed = np.setdiff1d(freed, union([cleared[at] for at in covering]))
            cleared[covering[-1]] = np.union1d(cleared[covering[-1]], freed)
        if kept:
            left.append(replace(kept, accounts=np.setdiff1d(kept.accounts, innocent)))
    parts = [pd.DataFrame({name: np.zeros(0, kind) for name, kind in CLEARED.items()})] + [
        pd.DataFrame(
            {"id": record.id, "row": rows, "newcomer": ~np.isin(rows, old), "decided": decision.time}
        )
        for (record, decision), rows, old in zip(rejected, cleared, contexts, strict=True)
    ]
    return left, pd.concat([part.astype(CLEARED) for part in parts], ignore_index=True)


def _since_rejection(target: Target, alone: Target, old: np.ndarray, log: Rows) -> Target | None:
    """`target` less the `old` rows, if the others carry it `alone`. A campaign needs both scans."""
    if len(np.setdiff1d(alone.rows, old)) < max(FEWEST, len(alone.rows) / 2):
        return None
    rows = np.setdiff1d(target.rows, old)
    fresh = replace(target, start=alone.start, end=alone.end, rows=rows)
    if alone.campaign is None:
        return replace(fresh, campaign=None, accounts=alone.accounts)
    accounts = np.intersect1d(target.accounts, np.union1d(log.authors(rows), alone.accounts))
    return replace(fresh, accounts=accounts)
