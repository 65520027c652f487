"""The steps of a scan, in order."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from shieldrec.detection import spilling
from shieldrec.detection.accounts.random_fillers import find_random_fillers
from shieldrec.detection.accounts.scoring import score_accounts
from shieldrec.detection.accounts.training import sample_reference, train_scorer
from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.features import Baseline
from shieldrec.detection.audiences.marks import known_marks
from shieldrec.detection.audiences.overlap import SAMPLE_RATINGS, Profiles
from shieldrec.detection.audiences.scoring import score_groups
from shieldrec.detection.audiences.training import train_network
from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.campaigns.search import find_campaigns
from shieldrec.detection.cohorts.outcome import with_cohort_reasons, with_cohorts
from shieldrec.detection.cohorts.search import find_cohorts
from shieldrec.detection.decision import decide
from shieldrec.detection.log import Log
from shieldrec.detection.model import Model
from shieldrec.detection.settings import FEWEST_ITEMS, FEWEST_RATINGS, FEWEST_USERS, ROUNDS, Settings
from shieldrec.detection.side_information import SideInformation
from shieldrec.detection.suspects import Suspects
from shieldrec.detection.tables import as_verdict
from shieldrec.errors import InputError
from shieldrec.verdict import Verdict


class Round(NamedTuple):
    held: Suspects
    seen: Assessment
    findings: list[Finding]
    unexplained: pd.DataFrame


def detect(
    log: Log, genres: np.ndarray, side: SideInformation, settings: Settings, fitted: Model | None = None
) -> tuple[Verdict, Model]:
    """Judge `log` with the `fitted` model, or else with one trained on it. Each round leaves the suspects of
    the last out of what it takes for usual, until they stay the same; a log without any needs one round."""
    seed, without = settings.seed, settings.without
    _require_enough(log)
    statistics = log.statistics(genres)
    random_fillers = find_random_fillers(log, statistics) & ~side.trusted & ("random-fillers" not in without)
    suspects = Suspects(random_fillers)
    if fitted:
        users, items = random_fillers | np.isin(log.keys, fitted.held_out), fitted.suspected_items
        suspects = Suspects(users, items, tuple(items))
    profiles = Profiles.of(log.sample(np.ones(len(log.keys), bool), SAMPLE_RATINGS)[1])
    marks = known_marks(log, side.identities, settings.evidence)
    rounds, acquitted = list[Round](), np.zeros(len(log.keys), bool)

    while True:
        # 1. Score each account alone: DeepWalk, near-duplicates and profile features, against simulated ones.
        if earlier := next((done.seen for done in rounds if suspects.same_users(done.held)), None):
            counted, account_scorer, accounts = earlier.counted, earlier.account_scorer, earlier.accounts
        else:
            counted = ~suspects.users
            if fitted:
                account_scorer = replace(fitted.scorer, statistics=statistics)
            else:
                first = rounds[0].seen.account_scorer.reference if rounds else None
                reference = sample_reference(log, counted, first, seed)
                account_scorer = train_scorer(log, reference, statistics, without, seed)
            accounts = score_accounts(log, account_scorer, counted, side)

        # 2. Measure each audience: its accounts, taste, opinions and bursts, and the CNN on its timeline.
        tastes = None if "deepwalk" in without else account_scorer.reference.tastes
        baseline = Baseline.of(log, accounts, tastes, statistics, counted, profiles)
        network = fitted.network if fitted else None
        if not fitted and "cnn" not in without:
            network = train_network(log, accounts, baseline, counted, suspects.items, seed)
        baseline = replace(baseline, network=network, marks=marks)

        # 3. Hold it against its peers, for the logit that it holds a campaign.
        scored = score_groups(log, accounts, baseline, counted, suspects.items, settings.evidence)
        seen = Assessment(counted, statistics, account_scorer, accounts, *scored)

        # 4. Give each rating of a suspect audience a probability, and find the campaigns' targets.
        findings, unexplained = find_campaigns(log, seen, random_fillers, acquitted, settings)
        acquitted |= suspects.acquitted(findings)
        rounds.append(Round(suspects, seen, findings, unexplained))
        suspects = suspects.revised(log, seen, findings, random_fillers, last=len(rounds) == ROUNDS - 1)
        final = next((done for done in rounds[::-1] if suspects.same_as(done.held, len(genres))), None)
        if final or len(rounds) == (1 if "hold-out" in without else ROUNDS):
            break
        if len(log.keys) > spilling.MANY_USERS:
            seen, unexplained = spilling.spilled(seen, unexplained)
            rounds[-1] = rounds[-1]._replace(seen=seen, unexplained=unexplained)
            del accounts, scored
            spilling.release_freed_memory()

    # 5. Add the cohorts that sign-up times and shared keys give away. Flag, drop, and queue what is left.
    held, seen, findings, unexplained = final or rounds[-1]
    del rounds, final, earlier, accounts, scored
    if any(found.fake and acquitted[found.users].mean() >= 0.5 for found in findings):
        findings, unexplained = find_campaigns(log, seen, random_fillers, acquitted, settings)
    cohorts = find_cohorts(log, seen, side.identities, settings)
    findings = with_cohorts(log, seen, findings, cohorts, settings.threshold)
    decision = decide(findings, len(log.keys), settings.false_alarms)
    network = seen.group_scorer.baseline.network
    model = Model(
        seen.account_scorer,
        network,
        log.item_keys,
        log.keys[~seen.counted],
        held.items,
        log.keys[side.labels == 0],
        log.scale,
    )
    if len(log.keys) > spilling.MANY_USERS:
        seen, unexplained = spilling.spilled(seen, unexplained)
        spilling.release_freed_memory()
    verdict = as_verdict(log, seen, unexplained, decision, side, settings)
    return with_cohort_reasons(verdict, cohorts, log.item_ids), model


def _require_enough(log: Log) -> None:
    users, items, ratings = len(log.keys), len(log.item_keys), int(np.sum(log.lengths))
    if users < FEWEST_USERS or items < FEWEST_ITEMS or ratings < FEWEST_RATINGS:
        raise InputError(
            f"Too little data to judge: {ratings:,} ratings by {users:,} users of {items:,} items. Give "
            f"at least {FEWEST_RATINGS} ratings, {FEWEST_USERS} users and {FEWEST_ITEMS} items."
        )
