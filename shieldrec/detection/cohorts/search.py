"""Take the cohorts that meet on an item in turn, and tell campaigns from offices, classes and waves."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.identities import Identities
from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.features import is_new
from shieldrec.detection.audiences.groups import within
from shieldrec.detection.audiences.marks import is_young
from shieldrec.detection.campaigns.targets import shared_items, targets_among, votes
from shieldrec.detection.cohorts.candidates import STRONG, Measure, candidates, sides
from shieldrec.detection.cohorts.sign_ups import SignUps, log_ratio
from shieldrec.detection.log import Log
from shieldrec.detection.settings import BYSTANDERS, CONTRARY, FEWEST_COHORT, MOST_TARGETS, Settings
from shieldrec.findings import count, period
from shieldrec.signals.item_statistics import COUNT, DAY
from shieldrec.signals.timelines import Timelines

MOST_EXAMINED = 500
MOST_ACCOUNTS = 3000  # of a cohort, whose other ratings are looked at
CURRENT = 3 * DAY  # before and after a cohort's ratings
PASSES = 5  # over one item, for a campaign that came in batches


@dataclass(frozen=True, eq=False)
class Cohort:
    """The `votes` of a cohort for one item, the `logit` that they are no chance, and the `reason` in words.
    They are dropped if it is a `campaign`, and else only queued."""

    item: int
    push: bool
    votes: pd.DataFrame
    logit: float
    campaign: bool
    reason: str


def find_cohorts(log: Log, seen: Assessment, identities: Identities, settings: Settings) -> list[Cohort]:
    """Campaigns first, and the strongest first. An item that loses ratings is searched again without them."""
    dated = "sign-ups" not in settings.without and not np.isnan(identities.created).all()
    keys = identities.columns[: 0 if "shared-keys" in settings.without else None]
    if not dated and keys.empty:
        return []
    sign_ups = SignUps.of(log, identities.created) if dated else None
    measure, cohorts = Measure(log.scale is None, sign_ups, keys["holders"].to_numpy()), list[Cohort]()
    rows = pd.concat(log.map_items(measure, seen.accounts), ignore_index=True)
    items = rows["item"].unique()
    for _ in range(PASSES):
        found: dict[tuple[int, bool], Cohort] = {}
        suspects = candidates(rows, keys, len(log.keys))
        for suspect in suspects[suspects["item"].isin(items)][:MOST_EXAMINED].itertuples():
            earlier = found.get(aim := (suspect.item, suspect.push))
            if earlier and earlier.campaign:
                continue
            cohort = _examine(log, seen, suspect, *_linked(seen, suspect, rows, keys), settings)
            if cohort and (cohort.campaign or not (earlier or cohorts)):
                found[aim] = cohort
        cohorts += found.values()
        if not (campaigns := [one for one in found.values() if one.campaign]):
            break
        items, members = np.unique([one.item for one in campaigns]), [one.votes["user"] for one in campaigns]
        seen = replace(seen, accounts=seen.accounts.without(np.concatenate(members)))
        rows = pd.concat([rows[~rows["item"].isin(items)], measure(log.audiences(items), seen.accounts)])
    # A campaign's accounts also meet elsewhere, which is no news.
    cohorts = [
        one for one in cohorts if one.campaign or seen.accounts.present[one.votes["user"]].mean() > 0.5
    ]
    return sorted(cohorts, key=lambda one: (not one.campaign, -one.logit))


def _linked(seen: Assessment, suspect: Any, rows: pd.DataFrame, keys: pd.DataFrame) -> tuple[np.ndarray, str]:
    """A mask of the accounts of a suspect's span or keys, and what links them, in words that name no key."""
    accounts = seen.accounts
    if not suspect.column:
        signed_up = (accounts.created >= suspect.first) & (accounts.created <= suspect.last)
        return signed_up, f"signed up together ({period(suspect.first, suspect.last)})"
    met = rows[(rows["item"] == suspect.item) & (rows["push"] == suspect.push)]
    least = np.maximum(suspect.tier, suspect.turnout * met["key"].map(keys["holders"]))
    met = met.loc[(met["reach"] == suspect.reach) & (met["members"] >= least), "key"]
    shared = met[met.isin(keys.index[keys["name"] == suspect.column])].to_numpy(int)
    holders = np.asarray(np.isin(accounts.keys, shared).any(axis=1))
    return holders, f"share {count(len(shared), 'key')} ({suspect.column})"


def _examine(
    log: Log, seen: Assessment, suspect: Any, linked: np.ndarray, link: str, settings: Settings
) -> Cohort | None:
    """None if the item is only the camouflage of the `linked` accounts, or their common taste.

    They are no campaign if many of their ratings are likely to be honest, if they disagree about the item, or
    if it is one of many that they favour. Nor are established accounts on one address, which may be an
    office, or newcomers drawn by an item that older accounts are rating too.
    """
    item, push, audience = int(suspect.item), bool(suspect.push), log.audiences(np.array([suspect.item]))
    audience = audience.where(seen.accounts.present[audience.users])
    inside, agree = linked[audience.users], sides(audience, min(suspect.reach, STRONG)) == push
    voters = audience.where(inside & (sides(audience, suspect.reach) == push))
    if len(users := voters.users) < FEWEST_COHORT:
        return None
    members = log.take(users)
    own = pd.DataFrame(
        {"user": users, "item": item, "push": push, "level": voters.levels, "time": voters.times}
    )
    ratings = pd.concat([own, votes(members, users).query("item != @item")])
    shared = shared_items(ratings, seen.statistics, seen.group_scorer.baseline.standing)
    aimed = (shared["item"] == item) & (shared["push"] == push)
    moved = (shared["departure"] > CONTRARY) & (shared["gain"] >= shared["gain"].max() / 5)
    contrary = log.scale is not None and moved[aimed].any()
    if not contrary and not aimed[targets_among(shared).index].any():
        return None

    created = seen.accounts.created[users]
    new = np.where(np.isnan(created), is_new(voters, seen.accounts), is_young(voters.times, created))
    young = new.mean() > 1 - BYSTANDERS and "account-age" not in settings.without
    office, personal = suspect.address and not young, bool(suspect.column) and not suspect.address
    current = within(audience.times, own["time"].min() - CURRENT, own["time"].max() + CURRENT)
    drawn = young and not suspect.column and np.sum(current & agree & ~inside) >= len(own) / 2
    share = max(linked.mean(), log.lengths[linked].sum() / log.lengths.sum())
    favourites, optional = _favourites(log, seen, linked, share, members, item)
    listed = favourites > MOST_TARGETS[not personal] or (optional > 0 and not personal)
    # A span also holds bystanders, who rate the item as anybody does.
    dissent = np.sum(inside & ~agree) - 2 * share * np.sum(~inside & ~agree)
    honest = max(suspect.expected, dissent) > BYSTANDERS * len(own) or (listed and not contrary)
    if honest and listed and (office or dissent > 0):
        return None
    noun = ("low rating", "high rating")[push] if log.scale else "interaction"
    reason = f"{count(len(own), noun)} came from {'new ' * bool(young)}accounts that {link}."
    campaign = suspect.logit > settings.threshold and not (honest or office or drawn)
    return Cohort(item, push, own, suspect.logit, bool(campaign), reason)


def _favourites(
    log: Log, seen: Assessment, linked: np.ndarray, share: float, members: Timelines, item: int
) -> tuple[int, int]:
    """The number of items that the `linked` accounts rate far beyond their `share` of the log, with at least
    a third of the log likelihood ratio of `item`; and of those that a third of its `members` left out."""
    users, raters = np.flatnonzero(linked), seen.statistics.sums[:, COUNT]
    theirs = np.bincount(log.take(users[:MOST_ACCOUNTS]).items, minlength=len(raters))
    ratios = log_ratio(theirs, raters, share * min(MOST_ACCOUNTS / len(users), 1))
    turnout = np.bincount(members.items, minlength=len(raters))[ratios >= ratios[item] / 3] / len(members)
    turnout = turnout[turnout >= 0.2]  # the other favourites are those of bystanders
    return len(turnout), int(np.sum(turnout < 2 / 3))
