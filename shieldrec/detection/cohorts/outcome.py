"""Add the cohorts to what the ratings alone have shown."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from shieldrec.detection.assessment import Assessment
from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.cohorts.search import Cohort
from shieldrec.detection.log import Log
from shieldrec.detection.settings import CAMPAIGN, HOLD_OUT_BIAS
from shieldrec.detection.tables import DIRECTIONS, as_scores
from shieldrec.verdict import Verdict


def with_cohorts(
    log: Log, seen: Assessment, findings: list[Finding], cohorts: list[Cohort], threshold: float
) -> list[Finding]:
    """A cohort that is a campaign loses its ratings of the item. Nobody is flagged for a key or a date,
    which honest people can share.

    The ratings alone had to guess who took part. So if an item is no longer suspect without the cohort, its
    finding keeps only the cohort's accounts, and praising a rival's item cannot cost it its real praise.
    """
    campaigns = [one for one in cohorts if one.campaign]
    if not campaigns:
        return findings
    members = np.concatenate([one.votes["user"] for one in campaigns])
    items = np.unique([one.item for one in campaigns])
    left = seen.without(log, members, items).groups
    logits = left.groupby("item")["logit"].max().reindex(items, fill_value=-np.inf)
    findings = [
        found
        if logits.get(found.item, np.inf) > threshold + HOLD_OUT_BIAS * found.fake
        else _among(found, members)
        for found in findings
    ]
    return [*(found for found in findings if len(found.users)), *map(_as_finding, campaigns)]


def _among(found: Finding, users: np.ndarray) -> Finding:
    kept = np.isin(found.users, users)
    columns = {name: getattr(found, name)[kept] for name in ("users", "probabilities", "flaggable")}
    return replace(found, **columns, ratings=found.ratings[found.ratings["user"].isin(users)])


def _as_finding(cohort: Cohort) -> Finding:
    return Finding.certain(cohort.votes["user"].to_numpy(), cohort.votes, cohort.logit, item=cohort.item)


def with_cohort_reasons(verdict: Verdict, cohorts: list[Cohort], item_ids: pd.Index) -> Verdict:
    """`verdict` with the cohorts' items in its queue, and their reasons. Those that lose nothing score under
    a half."""
    if not cohorts:
        return verdict
    items = verdict.items.copy()
    rows = pd.Index(items["item"]).get_indexer(item_ids[[one.item for one in cohorts]])
    for row, one in zip(rows[::-1], cohorts[::-1], strict=True):
        logit = one.logit if one.campaign else CAMPAIGN * one.logit / (one.logit + CAMPAIGN)
        items.loc[row, "score"] = max(items.loc[row, "score"], as_scores(np.array(logit - CAMPAIGN)))
        items.loc[row, "reason"] = f"{one.reason} {items.loc[row, 'reason']}".strip()
        if items.loc[row, "status"] == "clear":
            times = one.votes["time"]
            items.loc[row, ["status", "direction", "start", "end"]] = (
                "review",
                DIRECTIONS[one.push],
                times.min(),
                times.max(),
            )
    return replace(
        verdict, items=items.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    )
