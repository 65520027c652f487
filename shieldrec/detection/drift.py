"""Whether a fitted model still describes the log."""

from dataclasses import replace

import numpy as np

from shieldrec.detection.accounts.table import KEPT
from shieldrec.detection.log import Log
from shieldrec.detection.model import Model
from shieldrec.signals.item_statistics import COUNT, padded

MOST_UNSEEN = 0.1  # of the ratings
MOST_GROWTH = 2.0  # or shrinkage
MOST_SHIFT = 0.6  # deviations


def signs_of_drift(model: Model, log: Log) -> list[str]:
    """A sentence for each way in which the log has left the fit behind."""
    fitted, counted = model.scorer.statistics, ~np.isin(log.keys, model.held_out)
    now = log.statistics(padded(fitted.genres, len(log.item_keys)))
    counts, shifts = now.sums[:, COUNT], np.zeros(len(KEPT))
    unseen, growth = (
        counts[len(model.item_keys) :].sum() / max(counts.sum(), 1),
        counts.sum() / fitted.sums[:, COUNT].sum(),
    )
    if counted.sum() >= 100:
        users, sample = log.sample(counted)
        shifts = np.abs(replace(model.scorer, statistics=now)(sample, log.keys[users]).features.mean(axis=0))
    signs = {
        f"{unseen:.0%} of the ratings are of items that the fit never saw": unseen > MOST_UNSEEN,
        f"the log has {growth:.2g} times the ratings that were fitted": not 1 / MOST_GROWTH
        <= growth
        <= MOST_GROWTH,
        f"the users' {KEPT[shifts.argmax()]} has moved by {shifts.max():.1f} deviations": shifts.max()
        > MOST_SHIFT,
    }
    return [f"The detector needs a new fit: {sign}." for sign, holds in signs.items() if holds]
