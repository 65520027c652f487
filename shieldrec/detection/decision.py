"""From findings to campaigns, flagged accounts and dropped ratings, within the budget of false alarms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.settings import CERTAIN

OVERLAP = 0.2  # the share of their accounts that two findings of one campaign have in common
MARGIN = 1 / 3  # of the budget that is spent in expectation, since every scan must stay within it
REMOVED = {"user": int, "item": int, "push": bool, "time": float, "campaign": int, "logit": float}


@dataclass(frozen=True, eq=False)
class Decision:
    """For each user: whether they are `flagged` as a campaign's, the `probabilities` that they took part in
    one, and its number (from 1; 0 for none). `removed` has a row per rating of a target that goes: `user`,
    `item`, `push`, `time`, `campaign` and the `logit` of its group. `reasons` are the findings' own, by
    item."""

    flagged: np.ndarray
    probabilities: np.ndarray
    campaigns: np.ndarray
    removed: pd.DataFrame
    reasons: dict[int, str]


def decide(findings: list[Finding], users: int, false_alarms: float) -> Decision:
    """A fake account loses every rating, if it is all but certain. Any other loses only its excess ones."""
    probabilities, campaigns = np.zeros((2, users)), np.zeros(users, int)
    for finding in findings:
        np.maximum.at(probabilities, (finding.flaggable.astype(int), finding.users), finding.probabilities)
    flagged = within_budget(probabilities[1], false_alarms)
    parts = [pd.DataFrame({name: np.zeros(0, kind) for name, kind in REMOVED.items()})]
    for finding, number in zip(findings, campaign_numbers(findings, users), strict=True):
        ratings = finding.ratings[finding.ratings["excess"] | flagged[finding.ratings["user"]]]
        parts.append(ratings.assign(campaign=number, logit=finding.logit)[list(REMOVED)].astype(REMOVED))
        involved = np.append(ratings["user"], finding.users[flagged[finding.users]]).astype(int)
        campaigns[involved[campaigns[involved] == 0]] = number
    removed = pd.concat(parts).drop_duplicates(["user", "item"], ignore_index=True)
    reasons = {finding.item: finding.reason for finding in findings if finding.reason}
    return Decision(flagged, probabilities.max(axis=0), campaigns, removed, reasons)


def within_budget(probabilities: np.ndarray, false_alarms: float) -> np.ndarray:
    """A mask of the surest accounts, as many as keep the expected number of genuine ones among them well
    within a share `false_alarms` of all users."""
    suspects = np.flatnonzero(probabilities > CERTAIN)
    suspects = suspects[np.argsort(-probabilities[suspects], kind="stable")]
    flagged = np.zeros(len(probabilities), bool)
    flagged[suspects[np.cumsum(1 - probabilities[suspects]) < MARGIN * false_alarms * len(probabilities)]] = (
        True
    )
    return flagged


def campaign_numbers(findings: list[Finding], users: int) -> np.ndarray:
    """Findings that share many accounts, as a paid ring's clients do, or their first target, are one
    campaign."""
    if not findings:
        return np.zeros(0, int)
    sizes, members = np.array([len(f.users) for f in findings]), np.concatenate([f.users for f in findings])
    members = csr_matrix((np.ones(len(members)), members, np.append(0, sizes.cumsum())), (len(sizes), users))
    linked = (members @ members.T).toarray() >= OVERLAP * np.maximum.outer(sizes, sizes)
    targets = np.array([(2 * f.ratings["item"] + f.ratings["push"])[:1].sum() for f in findings])
    return connected_components(linked | np.equal.outer(targets, targets))[1] + 1
