"""What honest people rate, and how: their own profiles and their own opinions."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import ndtr

from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.ragged import owners, starts
from shieldrec.attacks.templates import draw_users

PRIOR_RATINGS = 3
INCLINATION_WEIGHT = 0.5
NEIGHBOURS = 20


def opinions(knowledge: Knowledge, items: np.ndarray, inclination: np.ndarray, rng: Generator) -> np.ndarray:
    """A rating of each of `items`, by a rater with that `inclination` to like it, in standard deviations.

    This is a Gaussian copula: the rating is quantile Phi(z) of the item's real ratings, where z is standard
    normal and correlates 0.5 with the inclination. With chance 3 / (ratings + 3), all the log's ratings stand
    in for the item's, so that an item with few ratings still divides opinion.
    """
    weight = INCLINATION_WEIGHT
    shares = ndtr(weight * inclination + np.sqrt(1 - weight**2) * rng.standard_normal(len(items)))
    distinct, which = np.unique(items, return_inverse=True)
    counts, given = knowledge.counts[distinct], knowledge.values[knowledge.by_item.rows_of(distinct)]
    given, size = given[np.lexsort((given, owners(counts)))], counts[which]
    own = given[starts(counts)[which] + np.minimum((shares * size).astype(int), size - 1)]
    general = np.quantile(knowledge.values, shares, method="inverted_cdf")
    return np.where(rng.random(len(items)) * (size + PRIOR_RATINGS) < size, own, general)


def residuals(knowledge: Knowledge) -> np.ndarray:
    """Per row, the rating less its item's mean, in standard deviations."""
    return _standardised(knowledge.values - knowledge.item_means[knowledge.ratings.items])


def leniency(knowledge: Knowledge) -> np.ndarray:
    """Per user, how far above the items' means they rate, damped for short profiles and standardised."""
    totals = np.bincount(knowledge.ratings.users, residuals(knowledge))
    return _standardised(totals / (knowledge.by_user.sizes + PRIOR_RATINGS))


def own_profiles(
    knowledge: Knowledge, accounts: int, moment: float, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `owner`, item and rating of each row of new profiles that have a taste, and copy nobody.

    Each is as long as a real user's was at `moment`. It draws its rows from those of that user's 20 nearest
    neighbours, and is inclined by the user's leniency and by the neighbour's rating.
    """
    ratings, sizes, by_then = knowledge.ratings, knowledge.by_user.sizes, knowledge.times <= moment
    lengths = np.bincount(ratings.users[by_then], minlength=ratings.n_users)
    models = draw_users(np.flatnonzero(lengths), accounts, rng)
    by_item, profiles = knowledge.tastes.T.tocsr(), []
    for model in models:
        near = knowledge.tastes[model] @ by_item
        users = np.union1d(near.indices[np.argsort(-near.data, kind="stable")[:NEIGHBOURS]], model)
        rows = knowledge.by_user.rows_of(users)
        rows = rows[knowledge.appears[ratings.items[rows]] <= moment]
        _, which, holders = np.unique(ratings.items[rows], return_inverse=True, return_counts=True)
        # Each neighbour has the same say, however long their profile. An item that over a quarter of them
        # hold counts more: without that, dense logs get profiles unlike anybody's.
        weights = np.maximum(holders[which], NEIGHBOURS / 4) / sizes[ratings.users[rows]]
        rows = rows[np.argsort(rng.standard_exponential(len(rows)) / weights)]
        profiles.append(rows[~pd.Index(ratings.items[rows]).duplicated()][: lengths[model]])
    owner, rows = owners(np.array([len(rows) for rows in profiles])), np.concatenate(profiles)
    inclination = (leniency(knowledge)[models[owner]] + residuals(knowledge)[rows]) / np.sqrt(2)
    return owner, ratings.items[rows], opinions(knowledge, ratings.items[rows], inclination, rng)


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)
