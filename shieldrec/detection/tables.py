"""Write a decision up as a verdict's tables."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit

from shieldrec.detection.accounts.labelled import learn_labels
from shieldrec.detection.accounts.table import KEPT
from shieldrec.detection.assessment import Assessment
from shieldrec.detection.decision import Decision
from shieldrec.detection.explanations import account_reasons, group_reasons
from shieldrec.detection.log import BATCH_USERS, Log
from shieldrec.detection.settings import CAMPAIGN, SUSPECT, Settings
from shieldrec.detection.side_information import SideInformation
from shieldrec.signals.item_statistics import COUNT
from shieldrec.signals.neighbours import unit_rows
from shieldrec.verdict import CAMPAIGN_COLUMNS, ITEM_COLUMNS, Verdict

DIRECTIONS = {True: "push", False: "nuke"}
SINGLE_WEIGHT, LOGIT_WEIGHT = 30, 0.3  # in the score of a clear item
SHOWN = {
    "copy of another user": "logit of being a copy",
    "fit of items to its taste": "mean of fit to the user's taste",
    "popularity of its items": "mean of item popularity",
}


def as_verdict(
    log: Log,
    seen: Assessment,
    unexplained: pd.DataFrame,
    decision: Decision,
    side: SideInformation,
    settings: Settings,
) -> Verdict:
    """`unexplained` are the groups as they are without the fake accounts. `seen` is of no use afterwards."""
    accounts, rows, targets = seen.accounts, log.places, _targets(decision)
    users, flagged = _users(log, seen, decision, targets, side, settings)
    dropped = decision.removed[~flagged[decision.removed["user"]]]
    items = _items(log, seen, unexplained, targets, decision.reasons)
    evidence = {
        "likeness to simulated fakes": accounts.logits[rows],
        "likeness to paid reviewers": accounts.paid[rows],
        "number of ratings": accounts.lengths[rows],
    }
    evidence |= {name: accounts.features[rows, KEPT.index(feature)] for name, feature in SHOWN.items()}
    return Verdict(
        users=users,
        campaigns=targets.assign(item=log.item_ids[targets["item"]])[CAMPAIGN_COLUMNS],
        dropped=pd.DataFrame(
            {
                "user": log.user_ids[dropped["user"]],
                "item": log.item_ids[dropped["item"]],
                "campaign": dropped["campaign"].to_numpy(),
            }
        ),
        items=items,
        timed=log.timed,
        evidence=pd.DataFrame(evidence, copy=False),
        positions=_made_directions(accounts.positions, rows),
        notes=side.notes,
    )


def _made_directions(positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those `rows` at length 1. It overwrites `positions`, which is the largest array of a shop's scan."""
    for block in np.array_split(positions, len(rows) // BATCH_USERS + 1):
        block[:] = unit_rows(block)
    for columns in np.array_split(positions, 4, axis=1):
        columns[:] = columns[rows]
    return positions


def as_scores(logits: np.ndarray) -> np.ndarray:
    """Logits as scores from 0 to 1. Unlike the logistic curve, this one keeps extreme logits apart."""
    return 0.5 + np.arctan(logits / 4) / np.pi


def unflagged_scores(logits: np.ndarray) -> np.ndarray:
    return as_scores(logits) ** 2 / 2


def _targets(decision: Decision) -> pd.DataFrame:
    """A row per campaign and target, with the item's code. A period leaves out the ratings that lie far from
    the rest, by Tukey's outer fences, so that a bystander does not stretch it."""
    removed, keys = decision.removed, ["campaign", "item", "push"]
    low, high = (removed.groupby(keys)["time"].transform("quantile", q) for q in (0.25, 0.75))
    removed = removed.assign(
        time=removed["time"].where(removed["time"].between(4 * low - 3 * high, 4 * high - 3 * low))
    )
    targets = removed.groupby(keys, sort=False, as_index=False).agg(
        ratings=("user", "size"), start=("time", "min"), end=("time", "max"), logit=("logit", "max")
    )
    flagged = np.bincount(decision.campaigns, decision.flagged).astype(int)
    return targets.assign(
        direction=targets["push"].map(DIRECTIONS),
        accounts=pd.Series(flagged).reindex(targets["campaign"], fill_value=0).to_numpy(),
        confidence=expit(targets["logit"]),
    ).sort_values("campaign", kind="stable", ignore_index=True)


def _users(
    log: Log,
    seen: Assessment,
    decision: Decision,
    targets: pd.DataFrame,
    side: SideInformation,
    settings: Settings,
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table in the caller's order, and the flags in the log's. Flagged users score above a half, and all
    others below it."""
    logits = seen.accounts.own_logits() + 3 * ~seen.counted + 5 * decision.probabilities
    logits, alike = learn_labels(log, seen.accounts, side, logits, settings)
    flagged, scores = decision.flagged | (alike & ~side.trusted) | side.condemned, unflagged_scores(logits)
    scores = np.where(flagged, 0.5 + 0.45 * decision.probabilities + 0.1 * scores, scores)

    reasons = np.full(len(flagged), "", object)
    reasons[flagged] = "It behaves as the labelled fakes do, and rates the same items."
    reasons[side.condemned] = "It is labelled fake."
    for target in targets.drop_duplicates("campaign").itertuples():
        members = decision.campaigns == target.campaign
        aim = f"{target.direction} item {log.item_ids[target.item]}"
        reasons[members & ~flagged] = f"The account stays, and loses only its part in a campaign to {aim}."
        reasons[members & decision.flagged] = (
            f"One of {target.accounts:,} accounts that acted together to {aim}."
        )
    if len(fakes := np.flatnonzero(decision.flagged)):
        explained = seen.account_scorer.explain(log.take(fakes), log.keys[fakes])
        reasons[fakes] += np.array(account_reasons(*explained), object)
        reasons[fakes[side.outside[fakes] > 1.5]] += " The outside evidence ranks it high."
    reasons[side.blocked] = "It is on the block-list."
    scores[side.trusted], scores[side.condemned] = 0, 1
    rows, campaigns = log.places, decision.campaigns[log.places]
    columns = {
        "user": log.user_ids[rows],
        "score": scores[rows],
        "flagged": flagged[rows],
        "campaign": pd.arrays.IntegerArray(campaigns, campaigns == 0),
        "reason": reasons[rows],
    }
    return pd.DataFrame(columns, copy=False), flagged


def _items(
    log: Log, seen: Assessment, unexplained: pd.DataFrame, targets: pd.DataFrame, reasons: dict[int, str]
) -> pd.DataFrame:
    """Highest score first. An item scores by its most suspect group, and above a half if that would be acted
    on. Among clear items, those rank higher whose raters have rated nothing else."""
    targets = targets.drop_duplicates("item").set_index("item")
    firsts = [seen.groups.merge(targets["push"].reset_index()), unexplained.drop_duplicates("item")]
    groups = pd.concat(firsts).drop_duplicates("item")
    codes = np.flatnonzero(seen.statistics.sums[:, COUNT])
    items = groups.set_index("item")[["logit", "push", "start", "end"]].reindex(codes)
    queued = groups[(groups["logit"] > SUSPECT) | groups["item"].isin(targets.index)]
    items["reason"] = pd.Series(group_reasons(queued, seen.group_scorer), queued["item"], object)
    items.loc[list(reasons), "reason"] = list(reasons.values())
    items["direction"] = items["push"].map(DIRECTIONS).where(items["reason"].notna())
    items[["start", "end"]] = items[["start", "end"]].where(
        np.isfinite(items["start"]) & items["reason"].notna()
    )
    items["status"] = np.select(
        [items.index.isin(targets.index), items["reason"].notna()], ["removed", "review"], "clear"
    )
    items = items.astype({"direction": object})
    items.loc[targets.index, ["direction", "start", "end"]] = targets[["direction", "start", "end"]]
    logits = np.fmax(items["logit"], targets["logit"].reindex(codes)).fillna(-30)

    single = groups.set_index("item")["single"].reindex(codes)
    likeness = SINGLE_WEIGHT * (single - single.median()).fillna(0) + LOGIT_WEIGHT * logits
    logits = logits.where(logits > SUSPECT, SUSPECT + log_expit(likeness))
    items["score"] = as_scores(logits - CAMPAIGN)
    items = items.assign(item=log.item_ids[codes], reason=items["reason"].fillna(""))
    return items.sort_values("score", ascending=False, kind="stable", ignore_index=True)[ITEM_COLUMNS]
