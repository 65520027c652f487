"""The report's card for each campaign: who, what, when, why, and to what effect."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.findings import Titles, aims, memory, period, standing
from shieldrec.ratings import Ratings
from shieldrec.report.charts import Bars, by_level, over_time
from shieldrec.verdict import Verdict

MOST_CARDS = 50
MOST_TARGETS = 3
MOST_SIGNALS = 4
MOST_COMPARED = 100_000


@dataclass(frozen=True, eq=False)
class Target:
    """`effect` is a row of `target_effects`."""

    effect: Any
    over_time: Bars | None
    by_level: Bars | None


@dataclass(frozen=True, eq=False)
class Card:
    """`typical` is the row in `Verdict.users` of the middle account by score, if any is flagged;
    `signals` is the median account's `standing`."""

    number: int
    aims: str
    memory: str
    accounts: int
    dropped: int
    period: str
    confidence: float
    typical: int | None
    signals: pd.DataFrame | None
    targets: list[Target]
    more_targets: int


def campaign_cards(
    verdict: Verdict, ratings: Ratings, keep: np.ndarray, effects: pd.DataFrame, titles: Titles | None
) -> list[Card]:
    effects = effects[effects["campaign"].isin(effects["campaign"].unique()[:MOST_CARDS])]
    if effects.empty:
        return []
    wanted = np.zeros(ratings.n_items, bool)
    wanted[ratings.item_ids.get_indexer(effects["item"])] = True
    rows = np.flatnonzero(wanted[ratings.items])
    targeted, keep = ratings.take(rows), keep[rows]
    users, evidence = verdict.users, verdict.evidence
    flagged = users["flagged"].to_numpy(bool)
    memberships = users["campaign"].to_numpy(float, na_value=np.nan)
    others = np.flatnonzero(~flagged)
    compared = None if evidence is None else evidence.iloc[others[:: len(others) // MOST_COMPARED + 1]]
    cards = []
    for number, targets in effects.groupby("campaign"):
        members = np.flatnonzero(flagged & (memberships == number))
        typical, signals = None, None
        if len(members):
            by_score = members[np.argsort(users["score"].to_numpy()[members], kind="stable")]
            typical = int(by_score[len(members) // 2])
            if evidence is not None and compared is not None:
                signals = standing(compared, evidence.iloc[members].median()).head(MOST_SIGNALS)
        card = Card(
            number=int(number),
            aims=aims(targets, titles),
            memory=memory(next(targets.itertuples())),
            accounts=len(members),
            dropped=int((verdict.dropped["campaign"] == number).sum()),
            period=period(targets["start"].min(), targets["end"].max()),
            confidence=targets["confidence"].max(),
            typical=typical,
            signals=signals,
            targets=[_target(effect, targeted, keep) for effect in targets.head(MOST_TARGETS).itertuples()],
            more_targets=max(len(targets) - MOST_TARGETS, 0),
        )
        cards.append(card)
    return cards


def _target(effect: Any, ratings: Ratings, keep: np.ndarray) -> Target:
    rows = np.flatnonzero(ratings.items == ratings.item_ids.get_indexer([effect.item])[0])
    times, values, scale = ratings.times, ratings.values, ratings.scale
    return Target(
        effect,
        None if times is None else over_time(times[rows], keep[rows]),
        None if values is None or scale is None else by_level(values[rows], keep[rows], scale),
    )
