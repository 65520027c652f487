"""Attacks of detector.toml, with items that no named kind picks."""

import numpy as np
from numpy.random import Generator

from shieldrec import attacks
from shieldrec.attacks.items import EMPTY, fill
from shieldrec.attacks.plan import Fillers, Plan


def one_list(plan: Plan, rng: Generator) -> Fillers:
    """Each account draws from one short list of items."""
    weights = np.full(plan.knowledge.ratings.n_items, 1e-6)
    weights[rng.choice(plan.knowledge.ranking[:600], 80, replace=False)] = 1
    return _drawn(plan, weights, rng)


def worst_rated(plan: Plan, rng: Generator) -> Fillers:
    ratings, counts = plan.knowledge.ratings, plan.knowledge.counts
    return _drawn(plan, np.exp(-2 * np.bincount(ratings.items, ratings.values) / counts) * counts, rng)


def newest(plan: Plan, rng: Generator) -> Fillers:
    return _drawn(plan, (np.argsort(plan.knowledge.by_appearance) + 1.0) ** 3 * plan.knowledge.counts, rng)


def random_walk(plan: Plan, rng: Generator) -> Fillers:
    """The next item is the one that some real user rated after the last."""
    knowledge, ratings = plan.knowledge, plan.knowledge.ratings
    order = np.lexsort((rng.random(len(ratings)), knowledge.times, ratings.users))
    after = np.empty(len(ratings), int)
    after[order] = np.roll(ratings.items[order], -1)
    items = []
    for length in plan.lengths:
        item, seen = rng.choice(ratings.items), set()
        for _ in range(length):
            item = after[
                knowledge.by_item.rows[knowledge.by_item.starts[item] + rng.integers(knowledge.counts[item])]
            ]
            items.append(item if plan.allowed[item] and item not in seen else EMPTY)
            seen.add(item)
    return Fillers(fill(plan, np.array(items), knowledge.counts, rng))


def _drawn(plan: Plan, weights: np.ndarray, rng: Generator) -> Fillers:
    return Fillers(fill(plan, np.full(len(plan.owner), EMPTY), weights, rng))


ONE_LIST = attacks.Attack(items=one_list, length=40)
WORST_RATED = attacks.Attack(items=worst_rated)
NEWEST = attacks.Attack(items=newest, length=30)
RANDOM_WALK = attacks.Attack(items=random_walk)
