"""Take the suspect groups in turn, strongest first, and find the campaign in each."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from shieldrec.detection.accounts.scoring import deviates
from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.campaigns.accomplices import Accomplices
from shieldrec.detection.campaigns.influence import influential_votes
from shieldrec.detection.campaigns.membership import find_members
from shieldrec.detection.campaigns.targets import (
    anchor_holders,
    common_list,
    shared_items,
    targets_among,
    votes,
)
from shieldrec.detection.log import Log
from shieldrec.detection.settings import (
    BLATANT,
    CAMPAIGN,
    CERTAIN,
    FAKE_DEVIATE,
    HOLD_OUT_BIAS,
    INFLUENCE,
    LEAST_GAIN,
    MOST_PRIOR_ODDS,
    SUPPORT,
    SUSPECT,
    THREATS,
    TOP_GAIN,
    Settings,
)
from shieldrec.findings import count
from shieldrec.signals.timelines import Timelines

FEWEST_DROPPED = 3
ANCHORED = 3  # the z-score at which a group's anchor says who its members are
TYPICAL = 0.7  # of the median deviate
STANDS_OUT = 4  # times the usual gain of a common list, for one of its clicks to be taken back
MOST_ITEMS = 5000  # that are scored again


@dataclass(frozen=True, eq=False)
class Finding:
    """The accounts behind one group, with the probability that each is the campaign's. `fake` says that
    they look made for it, and `flaggable` marks those whose own profile bears that out. `ratings` holds their
    `votes` for its targets, and marks those that are `excess`: they go even if the account stays. A finding
    that rests on no group has its own `reason`."""

    users: np.ndarray
    probabilities: np.ndarray
    fake: bool
    flaggable: np.ndarray
    ratings: pd.DataFrame
    logit: float
    item: int = -1
    reason: str = ""

    @classmethod
    def certain(
        cls, users: np.ndarray, ratings: pd.DataFrame, logit: float, fake: bool = False, item: int = -1
    ) -> Finding:
        """Where there is no doubt who took part, all their `ratings` of the targets are excess."""
        everyone = np.ones(len(users), bool)
        return cls(users, 1.0 * everyone, fake, everyone & fake, ratings.assign(excess=True), logit, item)


def find_campaigns(
    log: Log, seen: Assessment, random_fillers: np.ndarray, acquitted: np.ndarray, settings: Settings
) -> tuple[list[Finding], pd.DataFrame]:
    """The findings, and the groups as they are in their light.

    Fake accounts are set aside once found, and the suspect groups scored again: their camouflage is then no
    campaign of its own, and what is left of their target's audience may hold more fakes. Accounts that stay
    are accomplices on the other items that they rated. Those with `random_fillers` are fakes even if they
    have no target in common, and the `acquitted` are none.
    """
    findings, examined, threshold = list[Finding](), set(), settings.threshold
    accomplices = Accomplices.none(len(log.keys))
    while True:
        strong = seen.groups.loc[seen.groups["logit"] > threshold, ["item", "push"]].itertuples(index=False)
        if (aim := next((aim for aim in strong if aim not in examined), None)) is None:
            break
        examined.add(aim)
        groups = seen.groups[(seen.groups["item"] == aim.item) & (seen.groups["push"] == aim.push)]
        finding, left = (
            _examine(log, seen, groups, acquitted, threshold),
            random_fillers & seen.accounts.present,
        )
        # A few of the many accounts with random fillers meet on any item by chance.
        if not finding or (left[finding.users].mean() > 0.5 and len(finding.users) < left.sum() / 6):
            continue
        findings.append(finding)
        if finding.flaggable.any():
            seen = _without(log, seen, finding.users)
            examined.remove(aim)
        else:
            accomplices = accomplices.joined_by(log, finding.users[finding.probabilities > 0.5], finding.item)
            seen = replace(seen, groups=accomplices.rescored(seen.groups, seen.group_scorer))
    if not np.isfinite(threshold):
        return findings, seen.groups

    # Lovers of obscure items look random too, but less fake than the rest of that class.
    users = np.flatnonzero(random_fillers & seen.accounts.present)
    found = seen.accounts.deviates[users]
    users = users[found > max(FAKE_DEVIATE - CAMPAIGN * SUPPORT, TYPICAL * np.median([*found, 0]))]
    if len(users) >= FEWEST:
        ratings = votes(log.take(users), users)
        targets = targets_among(shared_items(ratings, seen.statistics, seen.group_scorer.baseline.standing))
        findings.append(Finding.certain(users, targets[["item", "push"]].merge(ratings), CAMPAIGN, fake=True))
        seen = _without(log, seen, users)
    if log.scale and "influence" not in settings.without:
        harsh = influential_votes(log, seen)
        for item, ratings in harsh[harsh["influence"] > INFLUENCE * threshold / CAMPAIGN].groupby("item"):
            finding = Finding.certain(ratings["user"].to_numpy(), ratings, threshold, item=item)
            why = "came from accounts that rate nearly everything else low, which counts for many."
            findings.append(replace(finding, reason=f"{count(len(ratings), 'high rating')} {why}"))
    return findings, seen.groups


def _without(log: Log, seen: Assessment, users: np.ndarray) -> Assessment:
    present, groups, scorer = seen.accounts.present.copy(), seen.groups, seen.group_scorer
    present[users] = False
    accounts = replace(seen.accounts, present=present)
    items = groups.loc[groups["logit"] > SUSPECT, "item"].unique()[:MOST_ITEMS]
    again = scorer.baseline(log.audiences(items), accounts)
    groups = pd.concat([groups.loc[~groups["item"].isin(items), again.columns], again], ignore_index=True)
    return replace(seen, accounts=accounts, groups=scorer.score(groups))


def _examine(
    log: Log, seen: Assessment, groups: pd.DataFrame, acquitted: np.ndarray, threshold: float
) -> Finding | None:
    """The finding in the `groups` of one item and direction. None where the log cannot tell them from honest
    raters, or nothing of them may be removed."""
    scorer, clicks = seen.group_scorer, log.scale is None
    # A period says most about who took part, unless it is only a weak slice of a longer campaign.
    covers = groups["members"] >= groups["members"].max() / 2
    group = groups[groups["logit"] > np.where(covers, SUSPECT, threshold)].sort_values("start")
    group = group.assign(odd=groups["fake accounts"].max() > SUSPECT).iloc[-1]
    audience = log.audiences(np.array([group["item"]]))
    audience = audience.where(seen.accounts.present[audience.users])
    anchored = scorer.peers.z_scores(groups)["anchor"].min() > ANCHORED
    holders = anchor_holders(log.take(audience.users), group["item"]) if anchored else None
    membership = find_members(audience, group, seen.accounts, scorer.baseline, scorer.peers, holders)
    if len(users := membership.users) < FEWEST_DROPPED:
        return None
    members = log.take(users)
    ratings, listed = votes(members, users), common_list(members, seen.statistics, len(log.keys))
    shared = shared_items(ratings, seen.statistics, scorer.baseline.standing)
    fake, profiled = _judge_profiles(log, seen, groups, users, members, shared, threshold)
    fake &= acquitted[users].mean() < 0.5
    flagging = fake and not len(listed) and len(users) >= FEWEST

    # Complaints by established accounts may be about a broken product.
    blatant = groups["fake accounts"].max() > BLATANT and not len(listed)
    excess = users[membership.excess & (group["push"] | flagging | blatant | membership.new)]
    targets = shared[(shared["item"] == group["item"]) & (shared["push"] == group["push"])]
    if flagging:
        targets = targets_among(shared)
    elif len(excess) < FEWEST_DROPPED or targets["gain"].sum() < _least_gain(
        groups, shared, listed, clicks, threshold
    ):
        return None
    ratings = targets[["item", "push"]].merge(ratings)
    ratings["excess"] = (ratings["item"] != group["item"]) | ratings["user"].isin(excess)
    flaggable, logit = flagging & profiled & membership.excess, groups["logit"].max()
    return Finding(users, membership.probabilities, fake, flaggable, ratings, logit, group["item"])


def _least_gain(
    groups: pd.DataFrame, shared: pd.DataFrame, listed: np.ndarray, clicks: bool, threshold: float
) -> float:
    """The gain for which accounts that stay lose a rating. It is higher where they are merely odd, since they
    may have rated as anybody might, and where they share a list, which may be a reading list."""
    logits = groups[list(THREATS)].max()
    odd = logits.pop("fake accounts")
    if not len(listed):
        return LEAST_GAIN if logits.max() > SUSPECT or odd > BLATANT else TOP_GAIN
    if (logits["paid accounts"] if clicks else logits.max()) > threshold:
        return LEAST_GAIN
    usual = shared.loc[shared["item"].isin(listed), "gain"].median()
    return float(np.fmin(np.maximum(STANDS_OUT * usual, TOP_GAIN / 2), TOP_GAIN))


def _judge_profiles(
    log: Log,
    seen: Assessment,
    groups: pd.DataFrame,
    users: np.ndarray,
    members: Timelines,
    shared: pd.DataFrame,
    threshold: float,
) -> tuple[bool, np.ndarray]:
    """Whether the accounts were made for the campaign, and which of them bear that out by their own profile.

    Accounts that a burst explains better may be paid ones. And a click is no opinion: accounts that merely
    click the same items are fakes only if one of those gains.
    """
    gainers = shared.loc[shared["gain"] > LEAST_GAIN, "item"]
    logit, is_held = groups["fake accounts"].max(), seen.counted[users].mean() < 0.5
    threshold = max(threshold + HOLD_OUT_BIAS * is_held, groups["sudden ratings"].max() - CAMPAIGN)
    if logit <= threshold or (log.scale is None and not len(gainers)):
        return False, np.zeros(len(users), bool)
    suspect_items = np.append(gainers, seen.groups.loc[seen.groups["logit"] > SUSPECT, "item"])
    own = _deviates_without(log, seen, users, members, suspect_items)
    opinions = np.nan_to_num(seen.group_scorer.peers.z_scores(groups)["opinions"].max())
    margin = 0 if is_held else logit - threshold - 2 * CAMPAIGN
    support = np.clip([opinions, groups["stolen accounts"].max(), margin], 0, CAMPAIGN).sum() * SUPPORT
    shift = min(float(np.median(own)), 2.5)
    odds = min(len(users) / max(groups["members"].max() - len(users), 1), MOST_PRIOR_ODDS)
    # The busier a real user, the likelier to have rated the item anyway. And real users' deviates have a long
    # tail: one far beyond the campaign's own is no more likely to be its.
    odds *= np.minimum(np.median(members.lengths) / members.lengths, 1)
    own_logits = np.log(odds) + shift * np.minimum(own, shift + 0.5) - shift**2 / 2
    return bool(np.median(own) + support > FAKE_DEVIATE), expit(own_logits) > CERTAIN


def _deviates_without(
    log: Log, seen: Assessment, users: np.ndarray, members: Timelines, items: np.ndarray
) -> np.ndarray:
    """How fake each account looks without its ratings of `items`, which a stolen account has as well. An
    account that has no others is as suspect as such short ones are rare."""
    rest, usual = ~np.isin(members.items, items), np.sort(log.lengths[seen.counted])
    found = ndtri(1 - (np.searchsorted(usual, members.lengths, "right") + 1) / (len(usual) + 2))
    lengths = np.bincount(members.owners[rest], minlength=len(users))
    if (judged := lengths > 0).any():
        starts = np.append(0, np.cumsum(lengths[judged]))
        profiles = Timelines(starts, members.items[rest], members.levels[rest], members.times[rest])
        logits = seen.account_scorer(profiles, log.keys[users[judged]]).logits
        found[judged] = deviates(logits + seen.accounts.outside[users[judged]], seen.accounts, seen.counted)
    return found
