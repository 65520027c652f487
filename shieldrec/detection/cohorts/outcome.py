"""Add the cohorts to what the ratings alone have shown."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from shieldrec.detection.campaigns.search import Finding
from shieldrec.detection.cohorts.search import Cohort
from shieldrec.detection.settings import CAMPAIGN
from shieldrec.detection.tables import DIRECTIONS, as_scores
from shieldrec.verdict import Verdict


def with_cohorts(findings: list[Finding], cohorts: list[Cohort]) -> list[Finding]:
    """A cohort that is a campaign loses its ratings of the item. Nobody is flagged for a key or a date,
    which honest people can share.

    Where the ratings alone had to guess whose they were, the cohort's take the place of as many guesses.
    """
    campaigns = [one for one in cohorts if one.campaign]
    if not campaigns:
        return findings
    known = pd.concat([one.votes for one in campaigns])

    def revised(found: Finding) -> Finding:
        ratings, excess = found.ratings, found.ratings["excess"].copy()
        for (item, push), users in known.groupby(["item", "push"])["user"]:
            aimed = (ratings["item"] == item) & (ratings["push"] == push) & excess
            others = ratings.loc[aimed & ~ratings["user"].isin(users), "user"]
            surest = found.users[np.isin(found.users, others)][: max(aimed.sum() - len(users), 0)]
            excess[others.index] = others.isin(surest)
        return replace(found, ratings=ratings.assign(excess=excess))

    return [*map(revised, findings), *map(_as_finding, campaigns)]


def _as_finding(cohort: Cohort) -> Finding:
    users = cohort.votes["user"].to_numpy()
    sure, flaggable = np.ones(len(users)), np.zeros(len(users), bool)
    return Finding(users, sure, False, flaggable, cohort.votes.assign(excess=True), cohort.logit, cohort.item)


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
