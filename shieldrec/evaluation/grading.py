"""What a verdict got right and what it cost, measured on the log alone. docs/benchmarks.md defines each."""

from __future__ import annotations

import numpy as np
import pandas as pd

from shieldrec.evaluation import metrics
from shieldrec.evaluation.poisoned import Poisoned
from shieldrec.evaluation.shelves import TopRated, places
from shieldrec.verdict import Verdict

REVIEWED = 100


def grade(verdict: Verdict, poisoned: Poisoned, judged: np.ndarray) -> dict[str, float]:
    """Every metric of a scan. `judged` marks the users whose label the defence was not given."""
    keep = verdict.keeps_rows(poisoned.ratings)
    found = _accounts(verdict, poisoned, judged & poisoned.known) | _losses(verdict, poisoned, keep)
    if poisoned.directions:
        found |= _targets(verdict, poisoned, keep)
    if poisoned.labelled and poisoned.log.item_labels is not None:
        found["item_auc"] = _item_auc(verdict, poisoned, poisoned.log.item_labels)
    return found | standing(poisoned, keep)


def standing(poisoned: Poisoned, keep: np.ndarray) -> dict[str, float]:
    """How far the targets' shrunk means end from their honest ones, and the furthest against the attack."""
    clean, directions = poisoned.clean, pd.Series(poisoned.directions, dtype=object)
    if directions.empty or clean.scale is None or clean.values is None:
        return {}
    honest, ended = (
        # An item with no rating left has the mean to which all are shrunk.
        TopRated().scores(log, clean).reindex(directions.index, fill_value=clean.values.mean())
        for log in (clean, poisoned.ratings.take(keep))
    )
    against = (ended - honest) * np.where(directions == "push", -1, 1)
    return {"mean_shift": float((ended - honest).mean()), "overshoot": max(float(against.max()), 0.0)}


def _accounts(verdict: Verdict, poisoned: Poisoned, judged: np.ndarray) -> dict[str, float]:
    """An account counts as caught if it is flagged or loses a rating, as a hijacked one should."""
    ids, fake = poisoned.ratings.user_ids, poisoned.involved[judged]
    caught = (ids.isin(verdict.flagged) | ids.isin(verdict.dropped["user"]))[judged]
    scores = poisoned.user_scores(verdict).fillna(-np.inf).to_numpy()[judged]
    found = metrics.detection_metrics(fake, caught, scores)
    if poisoned.labelled:
        found[f"precision_at_{REVIEWED}"] = metrics.precision_at(fake, scores, REVIEWED)
    return found


def _losses(verdict: Verdict, poisoned: Poisoned, keep: np.ndarray) -> dict[str, float]:
    users = poisoned.ratings.user_ids.isin(verdict.flagged)[poisoned.genuine]
    ratings = ~keep[poisoned.real]
    found = {
        "genuine_users_lost": float(users.sum()),
        "genuine_ratings_lost": float(ratings.sum()),
        "share_of_users_lost": float(users.sum() / max(len(users), 1)),
        "share_of_ratings_lost": float(ratings.sum() / max(len(ratings), 1)),
    }
    if any(rows.honest for rows in poisoned.campaigns):
        found["event_ratings_lost"] = float((~keep & poisoned.added & poisoned.real).sum())
    return found


def _targets(verdict: Verdict, poisoned: Poisoned, keep: np.ndarray) -> dict[str, float]:
    log, directions = poisoned.ratings, poisoned.directions
    aimed = poisoned.fake & log.item_ids.isin(directions)[log.items]
    named = set(zip(verdict.campaigns["item"], verdict.campaigns["direction"], strict=True))
    found = {
        "target_ratings_removed": float(np.mean(~keep[aimed])) if aimed.any() else np.nan,
        "targets_named": len(named & {*directions.items()}) / len(directions),
        "others_named": float(len(named - {*directions.items()})),
    }
    if (scores := _item_scores(verdict)) is not None:
        found["target_score_rank"] = float(places(scores, tuple(directions)).median())
    return found


def _item_auc(verdict: Verdict, poisoned: Poisoned, labels: pd.Series) -> float:
    """A defence that scores no items gives each the mean score of its raters."""
    log, scores = poisoned.ratings, _item_scores(verdict)
    if scores is None:
        scores = poisoned.user_scores(verdict).iloc[log.users].groupby(log.item_ids[log.items]).mean()
    labels = labels[labels.index.isin(log.item_ids)]
    return metrics.detection_metrics(labels, labels, scores.reindex(labels.index).fillna(-np.inf))["auc"]


def _item_scores(verdict: Verdict) -> pd.Series | None:
    items = getattr(verdict, "items", None)
    return None if items is None or items.empty else items.set_index("item")["score"]
