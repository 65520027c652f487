"""Write a case up as a verdict: flags, scores, reasons and tables."""

from __future__ import annotations

import numpy as np
import pandas as pd

from shieldrec.detection.accounts import IMAGE, TRAITS, Accounts
from shieldrec.detection.advice import Advice
from shieldrec.detection.decision import Campaign, chances_of, gather_campaigns, threshold_for, within_budget
from shieldrec.detection.groups import in_band
from shieldrec.detection.investigation import Case
from shieldrec.detection.labelled import learn_labels
from shieldrec.detection.log import Log
from shieldrec.detection.reasons import account_reasons, strongest
from shieldrec.signals.catalogue import Catalogue
from shieldrec.verdict import CAMPAIGN_COLUMNS, Verdict

NEAR_MISSES = 50
SHOWN = {
    "timeline image": IMAGE,
    "copy of another user": "odds of being a copy",
    "sequence likeness to neighbours": "sequence likeness to neighbours",
    "fit of items to its taste": "mean of fit to the user's taste",
    "popularity of its items": "mean of item popularity",
    "number of ratings": "length",
}


def own_odds(accounts: Accounts, lengths: np.ndarray) -> np.ndarray:
    """Log-odds from an account alone: it resembles a simulated fake, or a paid reviewer. Both are held low,
    since neither convicts without a campaign. The first says more of long profiles, the second of short."""
    long = lengths / (lengths + 20)
    simulated, paid = long * (accounts.odds - accounts.hints) - 7, (1 - long) * 14 * accounts.conduct - 7
    return np.logaddexp(simulated, paid) + accounts.hints + accounts.outside


def own_scores(odds: np.ndarray) -> np.ndarray:
    """Log-odds as scores under a half. Unlike the logistic curve, this one keeps extreme odds apart."""
    return 0.5 * (0.5 + np.arctan(odds / 4) / np.pi) ** 2


def rule(
    log: Log, case: Case, everyone: Catalogue, advice: Advice, false_alarms: float, seed: int
) -> Verdict:
    chances = np.where(advice.trusted, 0, chances_of(case))
    flagged = within_budget(chances, false_alarms)
    campaigns = gather_campaigns(log, case, everyone, flagged, advice.trusted)
    numbers, reasons = np.zeros(len(flagged), int), np.full(len(flagged), "", object)
    for number, campaign in reversed(list(enumerate(campaigns, 1))):
        numbers[campaign.dropped[:, 0]] = numbers[campaign.fakes] = number
        _give_reasons(log, case, campaign, advice, reasons)

    odds = np.logaddexp(
        own_odds(case.accounts, log.lengths), _near_misses(log, case, threshold_for(false_alarms))
    )
    if (advice.labels >= 0).any():
        plain = case.accounts.without_hints()
        blind = odds - case.accounts.hints
        odds, alike = learn_labels(
            log.take(np.arange(len(odds))), plain, advice.labels, blind, false_alarms, log.workers, seed
        )
        reasons[alike & ~flagged & ~advice.trusted] = (
            "It behaves as the labelled fakes do, and rates the same items."
        )
        flagged |= alike & ~advice.trusted
    reasons[advice.condemned & ~flagged] = "It is labelled fake."
    reasons[advice.blocked] = "It is on the block-list."
    flagged |= advice.condemned
    # Flagged users score above a half and all others below it. The odds order each side.
    scores = own_scores(odds)
    scores = np.where(flagged, 0.5 + np.where(chances > 0, 0.45 * chances + 0.1 * scores, scores), scores)
    scores = np.select([advice.condemned, advice.trusted], [1.0, 0.0], scores)

    rows = log.places
    users = {"user": log.user_ids[rows], "score": scores[rows], "flagged": flagged[rows]}
    evidence = {
        "likeness to simulated fakes": case.accounts.odds[rows],
        "likeness to paid reviewers": case.accounts.conduct[rows],
    }
    evidence |= {name: case.accounts.traits[rows, TRAITS.index(trait)] for name, trait in SHOWN.items()}
    return Verdict(
        users=pd.DataFrame(
            users
            | {"campaign": pd.arrays.IntegerArray(numbers[rows], numbers[rows] == 0), "reason": reasons[rows]}
        ),
        campaigns=_campaign_table(log, campaigns),
        dropped=_dropped_table(log, campaigns, flagged),
        timed=log.timed and case.model.timed,
        evidence=pd.DataFrame(evidence, copy=False),
        positions=case.accounts.positions[rows],
    )


def _near_misses(log: Log, case: Case, threshold: float) -> np.ndarray:
    """Log-odds for the members of the groups that came closest to passing."""
    odds, ranking = np.full(len(case.accounts), -np.inf), case.ranking
    found = np.isin(ranking.items, [finding.item for finding in case.findings])
    close = np.flatnonzero((ranking.odds > 0) & (ranking.odds <= threshold) & ~found)
    close = close[np.argsort(ranking.odds[close])[-NEAR_MISSES:]]
    audiences = log.audiences(ranking.items[close])
    for place, group in enumerate(close):
        audience = audiences.take(np.array([place]))
        members = audience.users[in_band(audience.levels, ranking.bands[group])]
        odds[members] = ranking.odds[group] - 8 + case.accounts.odds[members] / 3
    return odds


def _give_reasons(log: Log, case: Case, campaign: Campaign, advice: Advice, reasons: np.ndarray) -> None:
    fakes, model = campaign.fakes, case.model
    aim = ""
    if campaign.targets:
        target = campaign.targets[0]
        aim = f"{'push' if target.push else 'bury'} item {log.item_ids[target.item]}"
    reasons[campaign.dropped[:, 0]] = (
        (
            f"The account stays. Its rating was dropped as part of a campaign to {aim}: it was one of "
            f"{campaign.targets[0].ratings:,} that are too alike for honest opinion."
        )
        if campaign.targets
        else ""
    )
    if not len(fakes):
        return
    reasons[fakes] = f"One of {len(fakes):,} accounts that " + (
        f"acted together to {aim}."
        if campaign.findings
        else "picked their items blindly, as no other users do."
    )
    seen = model.reference.observe(log.take(fakes), log.keys[fakes], case.counted[fakes])
    values = model.accounts.features(seen, log.workers.device)
    shares = model.accounts.classifier.contributions(values, log.keys[fakes])
    reasons[fakes] += np.array(account_reasons(shares, values), object)
    reasons[fakes[advice.outside[fakes] > 1.5]] += " The outside evidence ranks it high."
    for finding in campaign.findings:
        rows = np.isin(finding.members.users, fakes)
        users = finding.members.users[rows]
        for user, words in zip(
            users, strongest(TRAITS, finding.members.looks[rows], case.accounts.traits[users]), strict=True
        ):
            fresh = [phrase for phrase in words if phrase not in reasons[user]]
            reasons[user] += f" Like the others, it has {fresh[0]}." if fresh else ""


def _campaign_table(log: Log, campaigns: list[Campaign]) -> pd.DataFrame:
    rows = [
        (
            number,
            log.item_ids[t.item],
            "push" if t.push else "nuke",
            len(c.fakes),
            t.ratings,
            t.start,
            t.end,
            c.confidence,
        )
        for number, c in enumerate(campaigns, 1)
        for t in c.targets
    ]
    return pd.DataFrame(rows, columns=CAMPAIGN_COLUMNS)


def _dropped_table(log: Log, campaigns: list[Campaign], flagged: np.ndarray) -> pd.DataFrame:
    rows = [np.insert(campaign.dropped, 2, number, axis=1) for number, campaign in enumerate(campaigns, 1)]
    pairs = np.concatenate([np.zeros((0, 3), int), *rows])
    users, items, numbers = pairs[~flagged[pairs[:, 0]]].T
    table = pd.DataFrame({"user": log.user_ids[users], "item": log.item_ids[items], "campaign": numbers})
    return table.drop_duplicates(["user", "item"], ignore_index=True)
