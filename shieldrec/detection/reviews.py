"""Judge the reviews among a log's events by their stars, and add that verdict to the one on the events.

The scan of the events sees who came to an item, and not what they said of it. So the reviews are scanned
again as a log of ratings, in which a push or a bomb shows as it does in any other.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.detection.log import Log
from shieldrec.detection.pipeline import detect
from shieldrec.detection.settings import FEWEST_ITEMS, FEWEST_RATINGS, FEWEST_USERS, Settings
from shieldrec.detection.side_information import SideInformation
from shieldrec.errors import InputError
from shieldrec.signals.timelines import id_keys
from shieldrec.verdict import Verdict

TOO_FEW = (
    f"The reviews' stars were not judged: that takes {FEWEST_RATINGS} reviews, by {FEWEST_USERS} users, "
    f"of {FEWEST_ITEMS} items."
)
SPARED = "The account stays, and loses only its reviews in a campaign."
SEVERITY = {"clear": 0, "review": 1, "removed": 2}


def with_reviews(
    verdict: Verdict, log: Log, reviews: Log | None, side: SideInformation, accounts: Any, settings: Settings
) -> Verdict:
    """`verdict` on `log`, and what a detector that is trained on its `reviews` finds in them."""
    if reviews is None:
        return verdict
    sizes = np.array([reviews.lengths.sum(), len(reviews.keys), len(reviews.item_keys)])
    if (sizes < (FEWEST_RATINGS, FEWEST_USERS, FEWEST_ITEMS)).any():
        return replace(verdict, notes=(*verdict.notes, TOO_FEW))
    authors = np.searchsorted(log.keys, reviews.keys)
    genres = np.zeros(len(reviews.item_keys), np.uint64)
    found, _ = detect(reviews, genres, _side_of(side, authors, reviews, accounts), settings)
    mostly_reviews = (2 * reviews.lengths >= log.lengths[authors])[reviews.places]
    rows = np.argsort(log.places)[authors[reviews.places]]
    found = _renumbered(found, verdict)
    found = _spared(found, ~mostly_reviews & ~verdict.users["flagged"].to_numpy()[rows], reviews)
    return _joined(verdict, found, rows, log)


def _side_of(side: SideInformation, authors: np.ndarray, reviews: Log, accounts: Any) -> SideInformation:
    try:
        own = SideInformation.of(reviews.user_ids, None, None, (), (), accounts)
    except InputError:  # The scan of the events took these accounts, so they only lack every reviewer.
        own = SideInformation.of(reviews.user_ids, None, None, (), ())
    names = ("labels", "outside", "allowed", "blocked")
    return replace(own, **{name: getattr(side, name)[authors] for name in names})


def _renumbered(found: Verdict, verdict: Verdict) -> Verdict:
    """A campaign that shares a target with one of `verdict` is that one. The others follow those."""
    shared = verdict.campaigns.drop_duplicates("item").set_index("item")["campaign"]
    numbers = found.campaigns["item"].map(shared).astype(float).groupby(found.campaigns["campaign"]).min()
    numbers = numbers.fillna(numbers.isna().cumsum() + max(verdict.campaigns["campaign"], default=0))
    tables = {name: getattr(found, name) for name in ("users", "campaigns", "dropped")}
    return replace(
        found,
        **{
            name: table.assign(campaign=table["campaign"].map(numbers).astype(table["campaign"].dtype))
            for name, table in tables.items()
        },
    )


def _spared(found: Verdict, stays: np.ndarray, reviews: Log) -> Verdict:
    """An account whose reviews are the lesser part of its history is not flagged for them alone: it loses
    those of its campaign's targets."""
    users, spared = found.users.copy(), found.users["flagged"].to_numpy() & stays
    if not spared.any():
        return found
    lost = _raters(reviews, found.campaigns).merge(users.loc[spared, ["user", "campaign"]])
    users.loc[spared, "flagged"] = False
    users.loc[spared, "score"] /= 2
    users.loc[spared, "reason"] = np.where(users.loc[spared, "campaign"].isna(), "", SPARED)
    return replace(found, users=users, dropped=_stacked(found.dropped, lost))


def _joined(verdict: Verdict, found: Verdict, rows: np.ndarray, log: Log) -> Verdict:
    """Of each user and item, the graver finding, and on a tie that of the stars, which know the direction.
    `rows` places the users of `found` among those of `verdict`."""
    users, before = verdict.users.copy(), verdict.users.iloc[rows]
    gravity = [
        2 * one["flagged"].to_numpy() + one["campaign"].notna().to_numpy() for one in (before, found.users)
    ]
    graver = (gravity[1] >= gravity[0]) & (gravity[1] > 0)
    for column in ("flagged", "campaign", "reason"):
        users.loc[rows[graver], column] = found.users[column].array[graver]
    users.loc[rows, "score"] = np.fmax(before["score"].to_numpy(), found.users["score"].to_numpy())
    flagged = users.loc[users["flagged"], ["user", "campaign"]]
    dropped = _stacked(found.dropped, verdict.dropped).drop_duplicates(["user", "item"])
    dropped = dropped[~dropped["user"].isin(flagged["user"])].reset_index(drop=True)

    others = verdict.campaigns[~verdict.campaigns["item"].isin(found.campaigns["item"])]
    campaigns = _stacked(found.campaigns, others).drop_duplicates(["campaign", "item", "direction"])
    campaigns = campaigns.sort_values("campaign", kind="stable", ignore_index=True)
    if len(found.campaigns):
        removed = _stacked(dropped, _raters(log, campaigns).merge(flagged))
        counts = removed.groupby(["campaign", "item"]).size()
        targets = pd.MultiIndex.from_frame(campaigns[["campaign", "item"]])
        campaigns["ratings"] = counts.reindex(targets, fill_value=0).to_numpy()
        campaigns["accounts"] = (
            campaigns["campaign"].map(flagged["campaign"].value_counts()).fillna(0).astype(int)
        )

    items = _stacked(found.items, verdict.items)
    items["score"] = items.groupby("item", sort=False, observed=True)["score"].transform("max")
    items = items.iloc[np.argsort(-items["status"].map(SEVERITY).to_numpy(int), kind="stable")]
    items = items.drop_duplicates("item").sort_values(
        "score", ascending=False, kind="stable", ignore_index=True
    )
    return replace(verdict, users=users, campaigns=campaigns, dropped=dropped, items=items)


def _raters(log: Log, campaigns: pd.DataFrame) -> pd.DataFrame:
    """A `user`, `item` and `campaign` for each rater of each of the campaigns' targets."""
    targets = campaigns.drop_duplicates(["campaign", "item"])
    audiences = log.audiences(pd.Index(log.item_keys).get_indexer(id_keys(pd.Index(targets["item"]))))
    raters = targets[["item", "campaign"]].iloc[audiences.owners].reset_index(drop=True)
    return raters.assign(user=log.user_ids[audiences.users])[["user", "item", "campaign"]]


def _stacked(*tables: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
