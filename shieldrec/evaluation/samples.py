"""Parts of a log, drawn anew for each seed. Each function returns a mask of the rows that it keeps."""

from __future__ import annotations

import numpy as np

from shieldrec.errors import InputError
from shieldrec.ratings import Ratings

# Keeps a sample's draws apart from those of the split, which has the same seed.
STREAM = 1


def some_ratings(ratings: Ratings, seed: int, share: float = 0.8) -> np.ndarray:
    """A random `share` of the ratings."""
    return np.random.default_rng([seed, STREAM]).permutation(len(ratings)) < share * len(ratings)


def some_users(
    ratings: Ratings, seed: int, share: float = 0.5, most_users: float = np.inf, most_ratings: float = np.inf
) -> np.ndarray:
    """Whole profiles of random users: `share` of them, or as many as the two limits allow."""
    order = np.random.default_rng([seed, STREAM]).permutation(ratings.n_users)
    fitting = np.searchsorted(np.cumsum(np.bincount(ratings.users)[order]), most_ratings, "right")
    count = min(round(share * ratings.n_users), most_users, max(int(fitting), 1))
    return np.isin(ratings.users, order[: int(count)])


def period(ratings: Ratings, seed: int, share: float = 0.5) -> np.ndarray:
    """An unbroken stretch of time, at a random place, that holds `share` of the ratings."""
    if ratings.times is None:
        raise InputError("A log without times has no period to sample: sample its users or its ratings.")
    start = np.random.default_rng([seed, STREAM]).uniform(0, 1 - share)
    first, last = np.nanquantile(ratings.times, [start, start + share])
    return (first <= ratings.times) & (ratings.times <= last)
