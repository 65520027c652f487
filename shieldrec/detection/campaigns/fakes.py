"""Whether a campaign's accounts were made for it, or are real ones."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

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
    own_logits = _own_logits(
        own, members.lengths, groups["members"].max(), MOST_PRIOR_ODDS[log.scale is None]
    )
    # Among more groups, a few odd users meet more often by chance.
    certain = logit > CAMPAIGN + HOLD_OUT_BIAS + max(np.log(len(seen.groups) / MANY_GROUPS), 0)
    return bool(np.median(own) + support > FAKE_DEVIATE), (expit(own_logits) > CERTAIN) & certain


def _own_logits(deviates: np.ndarray, lengths: np.ndarray, raters: int, most_odds: float) -> np.ndarray:
    """For each of a campaign's accounts in a group of `raters`, the logit that it is fake.

    Real accounts' deviates are standard normal, and fakes' are shifted. A campaign may hold both, so the
    shift is also read off its upper fifth, and its real accounts are counted from the excess of negative
    deviates, as Storey (2002) counts true null hypotheses.
    """
    shift = min(max(np.median(deviates), np.quantile(deviates, 0.8) - ndtri(0.8)), 2.5)
    real = 2 * max(np.sum(deviates < 0) - len(deviates) * ndtr(-shift), 0)
    fakes = max(len(deviates) - real, 0.1)
    odds = min(fakes / max(raters - fakes, 1), most_odds)
    # The busier a real user, the likelier to have rated the item anyway. And real users' deviates have a long
    # tail: one far beyond the campaign's own is no more likely to be its.
    odds *= np.minimum(np.quantile(lengths, 0.9) / lengths, 1) ** 2
    return np.log(odds) + shift * np.minimum(deviates, shift + 0.5) - shift**2 / 2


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
