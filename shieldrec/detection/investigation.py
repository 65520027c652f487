"""The rounds of a scan: judge the log, hold the suspects out, and judge it again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shieldrec.detection.accounts import Accounts
from shieldrec.detection.advice import Advice
from shieldrec.detection.campaigns import Finding, Ranking, find_campaigns
from shieldrec.detection.consensus import find_consensus
from shieldrec.detection.log import Log
from shieldrec.detection.model import Background, Model
from shieldrec.detection.swarm import beyond_chance, find_swarm
from shieldrec.signals.catalogue import Catalogue

HOLD_FROM = 2.0  # log-odds
POISON_SHARE, POISON_COUNT = 0.015, 14  # a smaller campaign does not sway the training
PREJUDICE = 0.5  # log-odds more are asked of a group that was held out, which raises an honest one's too
MOST_HELD_OUT = 0.5
ROUNDS = 3

Judge = Callable[[Background, Model | None], tuple[Model, Accounts]]


@dataclass(frozen=True, eq=False)
class Case:
    """What the deciding round saw. `counted` marks the users that it took for genuine."""

    model: Model
    accounts: Accounts
    ranking: Ranking
    counted: np.ndarray
    swarm: np.ndarray
    findings: list[Finding]


def investigate(
    log: Log, judge: Judge, everyone: Catalogue, advice: Advice, fitted: Model | None, threshold: float
) -> Case:
    """`judge` gives a model and its view of every account, from a background and its last model.

    A large campaign in the log is at first taken for genuine, and the model learns to accept it. Its
    group still stands out enough to be suspected, though not always enough to be convicted. So large
    suspect groups are held out of a second round, and let back in unless that round convicts them.
    """
    swarm = find_swarm(log, everyone) & ~advice.trusted & np.isfinite(threshold)
    fewest = max(POISON_SHARE * len(swarm), POISON_COUNT)
    known = swarm | (advice.condemned & (advice.labels == 1))

    def search(
        model: Model, accounts: Accounts, ranking: Ranking, least: float, size: float
    ) -> list[Finding]:
        found = beyond_chance(log, swarm, find_campaigns(log, model.groups, accounts, ranking, least, size))
        return found + find_consensus(log, accounts, ranking, model.groups.norms, found, least)

    def play(held: np.ndarray, targets: np.ndarray, last: Model | None) -> Case:
        counted = ~held | (held.mean() > MOST_HELD_OUT)
        catalogue = everyone if counted.all() else log.catalogue(everyone.genres, counted)
        # Without its suspects, an item would look obscure, and they guilty for having rated it.
        catalogue.sums[targets] = everyone.sums[targets]
        model, accounts = judge(Background(counted, targets, catalogue), last)
        accounts = advice.weigh(accounts)
        ranking = Ranking.of(log, model.groups, accounts)
        findings = search(model, accounts, ranking, threshold, 0)
        findings = [
            finding
            for finding in findings
            if finding.odds > threshold + PREJUDICE or counted[finding.involved].mean() > 0.5
        ]
        return Case(model, accounts, ranking, counted, swarm, findings)

    def suspects(findings: list[Finding]) -> tuple[np.ndarray, np.ndarray]:
        held, targets = known.copy(), []
        for finding in findings:
            if len(finding.involved) >= fewest and held.sum() + len(finding.involved) <= MOST_HELD_OUT * len(
                held
            ):
                held[finding.involved] = True
                targets.append(finding.item)
        return held, np.array(targets, int)

    if fitted:
        cases = [play(known | np.isin(log.keys, fitted.held_out), fitted.suspected_items, None)]
        if np.array_equal(cases[0].model.reference.catalogue.sums, fitted.reference.catalogue.sums):
            return cases[0]
    else:
        cases = [play(known, np.zeros(0, int), None)]
    case = cases[0]
    if np.isinf(threshold):
        return case
    findings = search(case.model, case.accounts, case.ranking, min(HOLD_FROM, threshold), fewest)
    while len(cases) < ROUNDS:
        held, targets = suspects(findings)
        if len(cases) > 1 and len(targets) and np.count_nonzero(held & case.counted) < fewest:
            return case
        for earlier in reversed(cases):
            if np.count_nonzero(held == earlier.counted) < max(fewest, 0.25 * held.sum()):
                return earlier
        case = play(held, targets, case.model)
        cases.append(case)
        findings = case.findings
    return case
