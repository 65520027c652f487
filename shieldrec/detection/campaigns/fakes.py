"""Whether a campaign's accounts were made for it, or are real ones."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from shieldrec.detection.accounts.scoring import deviates
from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.bursts import LONGEST
from shieldrec.detection.log import Log
from shieldrec.detection.settings import (
    CAMPAIGN,
    CERTAIN,
    FAKE_DEVIATE,
    HOLD_OUT_BIAS,
    LEAST_GAIN,
    MOST_PRIOR_ODDS,
    SUPPORT,
    SUSPECT,
)
from shieldrec.signals.timelines import Timelines

MANY_GROUPS = 10_000
NO_HISTORY = 2.1  # the highest deviate of an account that has no other ratings: everybody starts so


def judge_profiles(
    log: Log,
    seen: Assessment,
    groups: pd.DataFrame,
    users: np.ndarray,
    members: Timelines,
    shared: pd.DataFrame,
    threshold: float,
) -> tuple[bool, np.ndarray]:
    """Whether the accounts were made for the campaign, and which of them bear that out by their own profile.

    Accounts that a burst explains better, or that are much older than their burst, may be paid ones. And a
    click is no opinion: accounts that merely click the same items are fakes only if one of those gains.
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
    burst = groups.loc[groups["sudden ratings"] > CAMPAIGN, "start"].max()
    support *= np.mean(seen.accounts.joined[users] < burst - LONGEST) < 0.5
    shift = min(float(np.median(own)), 2.5)
    odds = min(len(users) / max(groups["members"].max() - len(users), 1), MOST_PRIOR_ODDS)
    # The busier a real user, the likelier to have rated the item anyway. And real users' deviates have a long
    # tail: one far beyond the campaign's own is no more likely to be its.
    odds *= np.minimum(np.quantile(members.lengths, 0.9) / members.lengths, 1) ** 2
    own_logits = np.log(odds) + shift * np.minimum(own, shift + 0.5) - shift**2 / 2
    # Among more groups, a few odd users meet more often by chance.
    certain = logit > CAMPAIGN + HOLD_OUT_BIAS + max(np.log(len(seen.groups) / MANY_GROUPS), 0)
    return bool(np.median(own) + support > FAKE_DEVIATE), (expit(own_logits) > CERTAIN) & certain


def _deviates_without(
    log: Log, seen: Assessment, users: np.ndarray, members: Timelines, items: np.ndarray
) -> np.ndarray:
    """How fake each account looks without its ratings of `items`, which a stolen account has as well. An
    account that has no others is as suspect as such short ones are rare."""
    rest, usual = ~np.isin(members.items, items), np.sort(log.lengths[seen.counted])
    found = ndtri(1 - (np.searchsorted(usual, members.lengths, "right") + 1) / (len(usual) + 2))
    found = found.clip(max=NO_HISTORY)
    lengths = np.bincount(members.owners[rest], minlength=len(users))
    if (judged := lengths > 0).any():
        starts = np.append(0, np.cumsum(lengths[judged]))
        profiles = Timelines(starts, members.items[rest], members.levels[rest], members.times[rest])
        logits = seen.account_scorer(profiles, log.keys[users[judged]]).logits
        found[judged] = deviates(logits + seen.accounts.outside[users[judged]], seen.accounts, seen.counted)
    return found
