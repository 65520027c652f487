"""Which real accounts take part in an attack or an event."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.knowledge import Knowledge
from shieldrec.errors import InputError

NEAREST_PER_ACCOUNT = 2

Draw = Callable[[Knowledge, np.ndarray, int, np.ndarray, Generator], np.ndarray]


def at_random(
    knowledge: Knowledge, users: np.ndarray, count: int, items: np.ndarray, rng: Generator
) -> np.ndarray:
    return rng.choice(users, count, replace=False)


def by_activity(
    knowledge: Knowledge, users: np.ndarray, count: int, items: np.ndarray, rng: Generator
) -> np.ndarray:
    """With chances in proportion to their numbers of ratings."""
    sizes = knowledge.by_user.sizes[users]
    return rng.choice(users, count, replace=False, p=sizes / sizes.sum())


def by_taste(
    knowledge: Knowledge, users: np.ndarray, count: int, items: np.ndarray, rng: Generator
) -> np.ndarray:
    """A random half of those whose other items are most like those of the fans of `items`.

    The likeness of user u is the sum over fans f of x_u . x_f, with x from `Knowledge.tastes`. A fan rated
    one of `items` at or above its mean.
    """
    ratings, rows = knowledge.ratings, knowledge.by_item.rows_of(items)
    fans = ratings.users[rows[knowledge.values[rows] >= knowledge.item_means[ratings.items[rows]] - 1e-9]]
    centre = np.asarray(knowledge.tastes[fans].sum(axis=0)).ravel()
    centre[items] = 0
    users = rng.permutation(users)
    nearest = users[np.argsort(-(knowledge.tastes @ centre)[users], kind="stable")]
    return rng.choice(nearest[: NEAREST_PER_ACCOUNT * count], count, replace=False)


DRAWS: dict[str, Draw] = {"random": at_random, "activity": by_activity, "taste": by_taste}


def free_users(knowledge: Knowledge, count: int, spared: Any, unrated: Any = ()) -> np.ndarray:
    """Per user, whether they are not `spared` and have rated none of `unrated`. At least `count` must be."""
    free = np.ones(knowledge.ratings.n_users, bool)
    free[knowledge.ratings.users[knowledge.by_item.rows_of(np.asarray(unrated, int))]] = False
    free[np.asarray(spared, int)] = False
    if free.sum() < count:
        raise InputError(
            f"The size asks for {count} existing or hijacked accounts, but only {free.sum()} users have "
            "rated no target and are not yet in use: ask for fewer."
        )
    return free


def best_suited(free: np.ndarray, count: int, preferences: Sequence[np.ndarray]) -> np.ndarray:
    """The codes of the `free` users, narrowed in turn by each of `preferences` that leaves `count`."""
    for preference in preferences:
        free = free & preference if (free & preference).sum() >= count else free
    return np.flatnonzero(free)


def present(knowledge: Knowledge, moment: float) -> list[np.ndarray]:
    """The preferences that a user had joined by `moment`, and had not yet left."""
    return [knowledge.joins <= moment, knowledge.leaves >= moment]
