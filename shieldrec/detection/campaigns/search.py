"""Take the suspect groups in turn, strongest first, and find the campaign in each."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.random_fillers import of_one_script
from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.campaigns.accomplices import Accomplices
from shieldrec.detection.campaigns.examination import examine
from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.campaigns.influence import find_influence
from shieldrec.detection.campaigns.targets import (
    shared_items,
    targets_among,
    votes,
)
from shieldrec.detection.log import Log
from shieldrec.detection.settings import (
    CAMPAIGN,
    SUSPECT,
    Settings,
)

MOST_ITEMS = 5000  # that are scored again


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
        finding = examine(log, seen, groups, acquitted, threshold)
        left = random_fillers & seen.accounts.present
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

    users = of_one_script(np.flatnonzero(random_fillers & seen.accounts.present), seen.accounts)
    if len(users) >= FEWEST:
        ratings = votes(log.take(users), users)
        targets = targets_among(shared_items(ratings, seen.statistics, seen.group_scorer.baseline.standing))
        findings.append(Finding.certain(users, targets[["item", "push"]].merge(ratings), CAMPAIGN, fake=True))
        seen = _without(log, seen, users)
    if log.scale and "influence" not in settings.without:
        findings += find_influence(log, seen, threshold)
    return findings, seen.groups


def _without(log: Log, seen: Assessment, users: np.ndarray) -> Assessment:
    present, groups, scorer = seen.accounts.present.copy(), seen.groups, seen.group_scorer
    present[users] = False
    accounts = replace(seen.accounts, present=present)
    items = groups.loc[groups["logit"] > SUSPECT, "item"].unique()[:MOST_ITEMS]
    again = scorer.baseline(log.audiences(items), accounts)
    groups = pd.concat([groups.loc[~groups["item"].isin(items), again.columns], again], ignore_index=True)
    return replace(seen, accounts=accounts, groups=scorer.score(groups))
