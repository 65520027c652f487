"""From findings to campaigns, within the budget of false alarms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from shieldrec.detection.accounts import oddness
from shieldrec.detection.campaigns import Finding
from shieldrec.detection.groups import BANDS, in_band
from shieldrec.detection.investigation import Case
from shieldrec.detection.log import Log
from shieldrec.detection.targets import Target, find_targets
from shieldrec.signals.catalogue import Catalogue

USUAL_BUDGET = 0.002
USUAL_THRESHOLD = 5.3  # above the log-odds that honest groups reach
EVEN_ODDS = 2.5  # about where an honest group and a campaign are equally likely


def threshold_for(false_alarms: float) -> float:
    """The log-odds that a group must pass. A budget ten times as tight asks for ten times the odds."""
    return float(USUAL_THRESHOLD + np.log(USUAL_BUDGET / false_alarms)) if false_alarms else np.inf


@dataclass(frozen=True, eq=False)
class Campaign:
    """`fakes` are flagged; `dropped` has a row (user, item) for each rating removed from an account that
    stays. A swarm has no `findings`."""

    findings: list[Finding]
    fakes: np.ndarray
    dropped: np.ndarray
    targets: list[Target]
    confidence: float


def chances_of(case: Case) -> np.ndarray:
    """Each account's chance of being a fake of some campaign that was found."""
    chances = np.zeros(len(case.swarm))
    if case.swarm.any():
        # A few genuine users pick as blindly by chance, but they are unlike the rest in other ways.
        unlike = oddness(case.accounts.traits[case.swarm], np.ones(case.swarm.sum(), bool)) + 1e-6
        chances[case.swarm] = expit(6 * np.log(5 * np.median(unlike) / unlike))
    for finding in case.findings:
        fakes = np.isin(finding.members.users, finding.fakes)
        chances[finding.fakes] = np.maximum(chances[finding.fakes], finding.members.chances[fakes])
    return chances


def within_budget(chances: np.ndarray, false_alarms: float) -> np.ndarray:
    """A mask of the surest accounts, as many as keep the expected number of genuine ones among them within
    a share `false_alarms` of all users."""
    suspects = np.flatnonzero(chances > 0.5)
    suspects = suspects[np.argsort(-chances[suspects], kind="stable")]
    flagged = np.zeros(len(chances), bool)
    flagged[suspects[np.cumsum(1 - chances[suspects]) < false_alarms * len(chances)]] = True
    return flagged


def gather_campaigns(
    log: Log, case: Case, everyone: Catalogue, flagged: np.ndarray, trusted: np.ndarray
) -> list[Campaign]:
    """Findings that involve the same accounts or the same target are one campaign."""
    campaigns: list[Campaign] = []
    swarm = flagged.copy()
    for finding in case.findings:
        campaign = _campaign(log, everyone, [finding], flagged, trusted)
        same = next((other for other in campaigns if _same(other, campaign)), None)
        if same:
            campaigns[campaigns.index(same)] = _campaign(
                log, everyone, [*same.findings, finding], flagged, trusted
            )
        elif campaign.targets:
            campaigns.append(campaign)
        swarm[campaign.fakes] = False
    if swarm.any():
        fakes = np.flatnonzero(swarm)
        targets = find_targets(log.take(fakes), everyone, log.scale is None)
        campaigns.append(
            Campaign([], fakes, np.zeros((0, 2), int), targets, float(chances_of(case)[fakes].mean()))
        )
    return campaigns


def _campaign(
    log: Log, everyone: Catalogue, findings: list[Finding], flagged: np.ndarray, trusted: np.ndarray
) -> Campaign:
    fakes = np.unique(np.concatenate([finding.fakes for finding in findings]))
    fakes = fakes[flagged[fakes]]
    targets = find_targets(log.take(fakes), everyone, log.scale is None) if len(fakes) else []
    dropped = []
    for finding in findings:
        involved = finding.involved[~trusted[finding.involved]]
        kept = involved[~flagged[involved]]
        push = BANDS[finding.band][0] > 0
        aimed = [
            place
            for place, target in enumerate(targets)
            if (target.item, target.push) == (finding.item, push)
        ]
        # A group of fakes may have been found on their camouflage, where the other raters did no wrong.
        if len(involved) and (aimed or not len(finding.fakes) or not targets):
            audience = log.audiences(np.array([finding.item]))
            theirs = np.isin(audience.users, np.append(kept, fakes)) & in_band(
                audience.levels, finding.band | 1
            )
            dropped.append(np.column_stack([kept, np.full(len(kept), finding.item)]))
            if theirs.any():
                place = aimed[0] if aimed else len(targets)
                targets[place : place + 1] = [Target.of(finding.item, push, audience.times[theirs])]
    confidence = float(expit(max(finding.odds for finding in findings) - EVEN_ODDS))
    return Campaign(findings, fakes, np.concatenate([np.zeros((0, 2), int), *dropped]), targets, confidence)


def _same(one: Campaign, other: Campaign) -> bool:
    if other.targets and (other.targets[0].item, other.targets[0].push) in {
        (t.item, t.push) for t in one.targets
    }:
        return True
    ours, theirs = (np.union1d(campaign.fakes, campaign.dropped[:, 0]) for campaign in (one, other))
    return len(np.intersect1d(ours, theirs)) > len(theirs) / 2
