"""Write the followed targets back into a verdict's tables."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shieldrec.matching import positions
from shieldrec.state.records import CONFIRMED, Record, decided
from shieldrec.state.rows import Rows, union
from shieldrec.state.targets import Target
from shieldrec.verdict import CAMPAIGN_COLUMNS, CLEARED_COLUMNS, Verdict

if TYPE_CHECKING:
    from shieldrec.detection.side_information import SideInformation

CONFIRMED_REASON = "It is part of a campaign that a review has confirmed."
CLEARED_REASON = "A review has cleared it."


def rewritten(
    verdict: Verdict,
    targets: list[Target],
    cleared: pd.DataFrame,
    records: list[Record],
    log: Rows,
    side: SideInformation,
) -> Verdict:
    """`verdict` with `targets` for its campaigns and queue. Whatever it removes outside a campaign, or
    for the lists and labels, stays removed."""
    ratings, found = log.ratings, [target for target in targets if target.campaign is not None]
    numbers, flagged = np.zeros(ratings.n_users, int), np.zeros(ratings.n_users, bool)
    for target in reversed(found):
        numbers[log.authors(target.rows)] = target.campaign
    for target in reversed(found):
        numbers[target.accounts], flagged[target.accounts] = target.campaign, True
    for _, decision in decided(records, CONFIRMED):  # Their targets may have left the log.
        flagged[log.find_users(decision.extent.accounts)] = True
    flagged &= ~side.trusted
    accounts = np.bincount(numbers[flagged], minlength=len(records) + 1)
    users = _users(verdict, numbers, flagged, side.condemned, log)
    flagged[positions(users.loc[users["flagged"], "user"], ratings.user_ids)] = True

    rows = np.concatenate([union([]), *(target.rows for target in found)])
    dropped = _pairs(rows, log).assign(
        campaign=np.repeat(np.array([one.campaign for one in found], int), [len(one.rows) for one in found])
    )
    dropped = dropped[~flagged[log.authors(rows)] & ~pd.Index(rows).duplicated()].reset_index(drop=True)
    if len(loose := verdict.dropped[~verdict.dropped["campaign"].isin(verdict.campaigns["campaign"])]):
        dropped = pd.concat([dropped, loose.assign(campaign=pd.NA)], ignore_index=True)
    cleared = cleared[~flagged[log.authors(cleared["row"].to_numpy())] & ~cleared["row"].isin(rows)]
    cleared = _pairs(cleared["row"].to_numpy(), log).join(cleared.reset_index(drop=True))

    record = {record.campaign: record for record in records}
    campaigns = pd.DataFrame(
        [
            vars(one)
            | {"accounts": accounts[one.campaign], "ratings": len(one.rows)}
            | {"status": record[one.campaign].status, "decision": record[one.campaign].outcome}
            for one in found
        ],
        columns=[*CAMPAIGN_COLUMNS, "status", "decision"],
    ).astype({"campaign": int, "item": int, "start": float, "end": float})
    return replace(
        verdict,
        users=users,
        campaigns=campaigns.assign(item=ratings.item_ids[campaigns["item"]]),
        dropped=dropped,
        items=_items(verdict.items, targets, log),
        cleared=cleared[CLEARED_COLUMNS],
    )


def _pairs(rows: np.ndarray, log: Rows) -> pd.DataFrame:
    ratings = log.ratings
    users, items = ratings.user_ids[ratings.users[rows]], ratings.item_ids[ratings.items[rows]]
    return pd.DataFrame({"user": users, "item": items})


def _users(
    verdict: Verdict, numbers: np.ndarray, flagged: np.ndarray, condemned: np.ndarray, log: Rows
) -> pd.DataFrame:
    """A user whom a decision has cleared scores 0, and one whom it has flagged 1, as under the lists."""
    users = verdict.users
    codes, was_flagged = positions(users["user"], log.ratings.user_ids), users["flagged"].to_numpy(bool)
    was_member = users["campaign"].isin(verdict.campaigns["campaign"]).to_numpy(bool)
    numbers, flagged = numbers[codes], flagged[codes] | (was_flagged & (condemned[codes] | ~was_member))
    freed = (was_flagged | (was_member & (numbers == 0))) & ~flagged
    held = (flagged & ~was_flagged) | ((numbers > 0) & ~was_member & ~was_flagged)
    reasons = users["reason"].mask(freed, CLEARED_REASON).mask(held, CONFIRMED_REASON)
    return users.assign(
        score=users["score"].mask(freed, 0.0).mask(held & flagged, 1.0),
        flagged=flagged,
        campaign=pd.arrays.IntegerArray(numbers, numbers == 0),
        reason=reasons,
    )


def _items(items: pd.DataFrame, targets: list[Target], log: Rows) -> pd.DataFrame:
    if items.empty:
        return items
    items = items.set_axis(positions(items["item"], log.ratings.item_ids)).astype({"direction": object})
    first = {target.item: target for target in reversed(targets)}
    freed = (items["status"] != "clear") & ~items.index.isin(first)
    items.loc[freed, ["status", "direction", "start", "end", "reason"]] = (
        "clear",
        *[np.nan] * 3,
        CLEARED_REASON,
    )
    items.loc[freed, "score"] = 0.0
    for item in items.index.intersection(list(first)):
        target, (was, reason) = first[item], items.loc[item, ["status", "reason"]]
        status = "review" if target.campaign is None else "removed"
        items.loc[item, ["status", "direction", "start", "end"]] = (
            status,
            target.direction,
            target.start,
            target.end,
        )
        if status == "removed" != was:
            items.loc[item, ["score", "reason"]] = 1.0, f"{reason} A review has confirmed it.".lstrip()
    return items.sort_values("score", ascending=False, kind="stable", ignore_index=True)
