"""Find the campaigns in one suspect audience, and what of them may be removed."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.campaigns.accomplices import Accomplices
from shieldrec.detection.campaigns.fakes import judge_profiles
from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.campaigns.membership import Link, find_members
from shieldrec.detection.campaigns.targets import (
    anchor_holders,
    common_list,
    favour,
    shared_items,
    targets_among,
    votes,
)
from shieldrec.detection.log import Log
from shieldrec.detection.settings import (
    BLATANT,
    CAMPAIGN,
    HOLD_OUT_BIAS,
    LEAST_GAIN,
    SUSPECT,
    THREATS,
    TOP_GAIN,
)
from shieldrec.signals.timelines import Timelines

FEWEST_FAKES = 3
ANCHORED = 3  # the z-score at which a group's anchor says who its members are
IMPARTIAL = 0.08  # the favour under which accounts that share a list rate it as others do


def examine(
    log: Log,
    seen: Assessment,
    item: int,
    push: bool,
    accomplices: Accomplices,
    acquitted: np.ndarray,
    threshold: float,
) -> Iterator[Finding]:
    """The findings on one item in one direction. A campaign may be of several kinds of account, so what each
    finding leaves of the audience is judged again."""
    while True:
        groups = seen.groups[(seen.groups["item"] == item) & (seen.groups["push"] == push)]
        if not groups["logit"].max() > threshold:
            return
        if not (finding := _find(log, seen, groups, accomplices, acquitted, threshold)):
            return
        yield finding
        # Real accounts that were spared a rating must not be tried again. Among fakes they have not been yet.
        judged = finding.ratings.query("excess")["user"].unique() if finding.fake else finding.likely
        if not len(judged) or groups["members"].max() - len(judged) < FEWEST:
            return
        seen = seen.without(log, judged, np.array([item]))


def _find(
    log: Log,
    seen: Assessment,
    groups: pd.DataFrame,
    accomplices: Accomplices,
    acquitted: np.ndarray,
    threshold: float,
) -> Finding | None:
    """None where the log cannot tell the `groups` from honest raters, or nothing of them may be removed."""
    scorer, standing = seen.group_scorer, seen.group_scorer.baseline.standing
    # A period says most about who took part, unless it is only a weak slice of a longer campaign.
    covers = groups["members"] >= groups["members"].max() / 2
    group = groups[groups["logit"] > np.where(covers, SUSPECT, threshold)].sort_values("start")
    group = group.assign(odd=groups["fake accounts"].max() > threshold).iloc[-1]
    audience = log.audiences(np.array([group["item"]]))
    audience = audience.where(seen.accounts.present[audience.users])
    links = []
    if scorer.peers.z_scores(groups)["anchor"].max() > ANCHORED:
        holders = anchor_holders(log.take(audience.users), group["item"], seen.statistics, len(log.keys))
        links.append(Link(holders, scorer.peers.usual_share("anchor", group)))
    if groups["accomplices"].notna().any():
        links.append(Link(accomplices.users[audience.users], accomplices.usual))
    membership = find_members(audience, group, seen.accounts, scorer.baseline, scorer.peers, links)
    if len(users := membership.users) < FEWEST_FAKES:
        return None
    members = log.take(users)
    ratings, listed = votes(members, users), common_list(members, seen.statistics, len(log.keys))
    shared = shared_items(ratings, seen.statistics, standing)
    fake, profiled = judge_profiles(log, seen, groups, users, members, shared, threshold)
    fake &= acquitted[users].mean() < 0.5
    scripted = fake and not len(listed)
    flaggable = profiled & membership.excess & scripted
    flagging = flaggable.sum() >= FEWEST_FAKES and len(users) >= FEWEST

    # Complaints by established accounts may be about a broken product.
    excess = users[membership.excess & (group["push"] | membership.new | scripted)]
    if flagging:
        targets = targets_among(shared)
    else:
        targets, theirs = groups[:1], audience.levels[np.isin(audience.users, users)]
        gain = standing.gain(
            *np.array([len(audience.users), audience.levels.sum(), len(theirs), theirs.sum()])
        )
        least_gain = LEAST_GAIN if scripted else _least_gain(seen, groups, members, listed, threshold)
        if len(excess) < (FEWEST_FAKES if fake else FEWEST) or (2 * group["push"] - 1) * gain < least_gain:
            return None
    ratings = targets[["item", "push"]].merge(ratings)
    ratings["excess"] = ratings["user"].isin(excess)
    odd = groups["fake accounts"].max() > CAMPAIGN + HOLD_OUT_BIAS and not len(listed)
    logit, flaggable = groups["logit"].max(), flaggable & flagging
    return Finding(users, membership.probabilities, fake, flaggable, ratings, logit, group["item"], odd=odd)


def _least_gain(
    seen: Assessment, groups: pd.DataFrame, members: Timelines, listed: np.ndarray, threshold: float
) -> float:
    """The gain for which accounts that may be real lose a rating.

    It is high for those who share the items `listed`, as a class does, unless they look paid or favour the
    list. Those who are merely odd may have rated as anybody might, so the weaker that evidence, the more must
    be at stake. It counts for less while some users are held out of the training.
    """
    logits, baseline = groups[list(THREATS)].max(), seen.group_scorer.baseline
    odd = logits.pop("fake accounts") - HOLD_OUT_BIAS * (not seen.counted.all())
    if len(listed):
        partial = (
            baseline.opinions and abs(favour(members, listed, seen.statistics, baseline.standing)) > IMPARTIAL
        )
        return LEAST_GAIN if (logits.max() if partial else logits["paid accounts"]) > threshold else TOP_GAIN
    if logits.max() > SUSPECT:
        return LEAST_GAIN
    return float(np.interp(odd - threshold, (0, BLATANT), (TOP_GAIN, LEAST_GAIN), left=np.inf))
