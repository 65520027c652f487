"""Find the campaign in one suspect audience, and what of it may be removed."""

from __future__ import annotations

import numpy as np
import pandas as pd

from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.campaigns.fakes import judge_profiles
from shieldrec.detection.campaigns.finding import Finding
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
    HOLD_OUT_BIAS,
    LEAST_GAIN,
    SUSPECT,
    THREATS,
    TOP_GAIN,
)

FEWEST_FAKES = 3
ANCHORED = 3  # the z-score at which a group's anchor says who its members are
STANDS_OUT = 4  # times the usual gain of a common list, for one of its ratings to be taken back


def examine(
    log: Log, seen: Assessment, groups: pd.DataFrame, acquitted: np.ndarray, threshold: float
) -> Finding | None:
    """The finding in the `groups` of one item and direction. None where the log cannot tell them from honest
    raters, or nothing of them may be removed."""
    scorer = seen.group_scorer
    # A period says most about who took part, unless it is only a weak slice of a longer campaign.
    covers = groups["members"] >= groups["members"].max() / 2
    group = groups[groups["logit"] > np.where(covers, SUSPECT, threshold)].sort_values("start")
    group = group.assign(odd=groups["fake accounts"].max() > threshold).iloc[-1]
    audience = log.audiences(np.array([group["item"]]))
    audience = audience.where(seen.accounts.present[audience.users])
    holders = None
    if scorer.peers.z_scores(groups)["anchor"].max() > ANCHORED:
        holders = anchor_holders(log.take(audience.users), group["item"], seen.statistics, len(log.keys))
    membership = find_members(audience, group, seen.accounts, scorer.baseline, scorer.peers, holders)
    if len(users := membership.users) < FEWEST_FAKES:
        return None
    members = log.take(users)
    ratings, listed = votes(members, users), common_list(members, seen.statistics, len(log.keys))
    shared = shared_items(ratings, seen.statistics, scorer.baseline.standing)
    fake, profiled = judge_profiles(log, seen, groups, users, members, shared, threshold)
    fake &= acquitted[users].mean() < 0.5
    flaggable = profiled & membership.excess & (fake and not len(listed))
    flagging = flaggable.sum() >= FEWEST_FAKES and len(users) >= FEWEST

    # Complaints by established accounts may be about a broken product.
    blatant = (fake or groups["fake accounts"].max() > BLATANT) and not len(listed)
    excess = users[membership.excess & (group["push"] | blatant | membership.new)]
    targets = shared[(shared["item"] == group["item"]) & (shared["push"] == group["push"])]
    if flagging:
        targets = targets_among(shared)
    else:
        gains = shared.loc[shared["item"].isin(listed), "gain"] if len(listed) else None
        least_gain = LEAST_GAIN if blatant else _least_gain(seen, groups, gains, threshold)
        if len(excess) < (FEWEST_FAKES if fake else FEWEST) or targets["gain"].sum() < least_gain:
            return None
    ratings = targets[["item", "push"]].merge(ratings)
    ratings["excess"] = (ratings["item"] != group["item"]) | ratings["user"].isin(excess)
    logit = groups["logit"].max()
    return Finding(users, membership.probabilities, fake, flaggable & flagging, ratings, logit, group["item"])


def _least_gain(seen: Assessment, groups: pd.DataFrame, listed: pd.Series | None, threshold: float) -> float:
    """The gain for which real accounts lose a rating.

    It is higher where they are merely odd, since they may have rated as anybody might, and oddness counts for
    less while some users are held out of the training. It is higher too where they share a list, whose items
    have the gains `listed`: that may be a reading list.
    """
    logits = groups[list(THREATS)].max()
    odd = logits.pop("fake accounts")
    if listed is None:
        if logits.max() > SUSPECT:
            return LEAST_GAIN
        return TOP_GAIN if seen.counted.all() or odd > threshold + HOLD_OUT_BIAS else np.inf
    clicks = seen.group_scorer.baseline.opinions is None
    if (logits["paid accounts"] if clicks else logits.max()) > threshold:
        return LEAST_GAIN
    return float(np.fmin(np.maximum(STANDS_OUT * listed.median(), TOP_GAIN / 2), TOP_GAIN))
