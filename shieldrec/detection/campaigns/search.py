"""Take the suspect groups in turn, strongest first, and find the campaign in each."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.random_fillers import of_one_script
from shieldrec.detection.assessment import Assessment
from shieldrec.detection.audiences.scoring import ranked
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.campaigns.accomplices import Accomplices
from shieldrec.detection.campaigns.examination import examine
from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.campaigns.influence import find_influence
from shieldrec.detection.campaigns.targets import shared_items, targets_among, votes
from shieldrec.detection.log import Log
from shieldrec.detection.settings import CAMPAIGN, SUSPECT, Settings

MOST_ITEMS = 5000  # that are scored again


def find_campaigns(
    log: Log, seen: Assessment, random_fillers: np.ndarray, acquitted: np.ndarray, settings: Settings
) -> tuple[list[Finding], pd.DataFrame]:
    """The findings, and the groups as they are in their light.

    Fake accounts are set aside once found, and the suspect groups scored again: their camouflage is then no
    campaign of its own. Accounts that stay are accomplices on the other items that they rated. Those with
    `random_fillers` are fakes even if they have no target in common, and the `acquitted` are none.
    """
    findings, examined, threshold = list[Finding](), set(), settings.threshold
    accomplices = Accomplices.none(len(log.keys))
    while True:
        strong = seen.groups.loc[seen.groups["logit"] > threshold, ["item", "push"]].itertuples(index=False)
        if (aim := next((aim for aim in strong if aim not in examined), None)) is None:
            break
        examined.add(aim)
        for finding in examine(log, seen, aim.item, aim.push, accomplices, acquitted, threshold):
            findings.append(finding)
            if finding.flaggable.any():
                seen = _set_aside(log, seen, finding.likely)
            else:
                # Those who are held out have no part in the other groups.
                users = finding.likely[seen.counted[finding.likely]]
                accomplices = accomplices.joined_by(log, users, finding.item)
                seen = replace(seen, groups=accomplices.rescored(seen.groups, seen.group_scorer))
    if not np.isfinite(threshold):
        return findings, seen.groups

    users = of_one_script(np.flatnonzero(random_fillers & seen.accounts.present), seen.accounts)
    if len(users) >= FEWEST:
        ratings = votes(log.take(users), users)
        targets = targets_among(shared_items(ratings, seen.statistics, seen.group_scorer.baseline.standing))
        findings.append(Finding.certain(users, targets[["item", "push"]].merge(ratings), CAMPAIGN, fake=True))
        seen = _set_aside(log, seen, users)
    if log.scale and "influence" not in settings.without:
        findings += find_influence(log, seen, threshold)
    return findings, seen.groups


def _set_aside(log: Log, seen: Assessment, users: np.ndarray) -> Assessment:
    """`seen` with its suspect groups scored again, without `users`."""
    groups = seen.groups
    items = groups.loc[groups["logit"] > SUSPECT, "item"].unique()[:MOST_ITEMS]
    again = seen.without(log, users, items)
    return replace(again, groups=ranked(pd.concat([groups[~groups["item"].isin(items)], again.groups])))
