"""An order for a poisoned file's rows that keeps each real user's sequence, and marks no added row."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec.ratings import Ratings

NEARLY_ALL = 0.95


def interleave(log: Ratings, genuine: int, aimed: np.ndarray, rng: Generator) -> np.ndarray:
    """The rows of `log`, whose first `genuine` are real, with the users mixed at random.

    Real users' rows stay in order. Where that order follows time or item id, the added rows follow it too.
    Otherwise they go anywhere, except that without times the `aimed` ones keep their place in the profile.
    A log with an `order` comes in that.
    """
    added = np.arange(len(log)) >= genuine
    profiles = pd.Series(added).groupby([log.users, added])
    places = (profiles.cumcount() + rng.random(len(log))).to_numpy() / profiles.transform("size").to_numpy()
    loose = genuine + np.flatnonzero(~aimed | (log.times is not None))
    ordered, shuffled = (
        loose[np.lexsort((key, log.users[loose]))] for key in (loose, rng.random(len(loose)))
    )
    places[shuffled] = places[ordered]
    if (key := log.order) is None:
        key = _sort_key(log, genuine)
        # The running maximum keeps the few real rows that are out of order where they are.
        key[:genuine] = pd.Series(key[:genuine]).groupby(log.users[:genuine]).cummax()
    rows = np.empty(len(log), int)
    rows[np.argsort(rng.permutation(log.users), kind="stable")] = np.lexsort((places, key, log.users))
    return rows


def _sort_key(log: Ratings, genuine: int) -> np.ndarray:
    """Per row, that by which nearly all real users' rows ascend: time or item id, either way. Else zeros."""
    texts = pd.Series(np.asarray(log.item_ids, str))
    keys = [ids.rank().to_numpy(float)[log.items] for ids in (pd.to_numeric(texts, errors="coerce"), texts)]
    keys += [] if log.times is None else [log.times]
    rows = np.argsort(log.users[:genuine], kind="stable")
    same_user = np.diff(log.users[rows]) == 0
    keys += [-key for key in keys]
    steps = [np.diff(key[rows])[same_user] for key in keys]
    shares = [(step > 0).sum() / max((np.abs(step) > 0).sum(), 1) for step in steps]
    if max(shares) <= NEARLY_ALL:
        return np.zeros(len(log))
    return np.nan_to_num(keys[np.argmax(shares)], nan=-np.inf)
