"""Which items a fake profile rates as fillers. Each part prefers items that existed when the account did."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec.attacks.checks import check_number, check_share
from shieldrec.attacks.knowledge import Groups
from shieldrec.attacks.plan import Fillers, Plan
from shieldrec.attacks.ragged import owners, positions, starts
from shieldrec.attacks.selected import audience_counts

EMPTY = -1


@dataclass(frozen=True)
class Uniform:
    """Equally likely items, from the most rated `top` share; the share widens if a profile needs more."""

    top: float = 1.0

    def __post_init__(self) -> None:
        check_share("top", self.top)

    def __call__(self, plan: Plan, rng: Generator) -> Fillers:
        ranking = plan.knowledge.ranking
        count = max(round(self.top * len(ranking)), plan.sizes.max())
        wanted = plan.allowed.copy()
        wanted[ranking[count:]] = False
        pool, reach = _pool(plan, wanted)
        draws = [rng.choice(n, k, replace=False) for n, k in zip(reach, plan.lengths, strict=True)]
        return Fillers(pool[np.concatenate(draws)])


@dataclass(frozen=True)
class ByPopularity:
    """Items with a chance proportional to their number of ratings raised to `power`."""

    power: float = 1.0

    def __post_init__(self) -> None:
        check_number("power", self.power, -5, 5)

    def __call__(self, plan: Plan, rng: Generator) -> Fillers:
        weights = plan.knowledge.counts ** float(self.power)
        return Fillers(fill(plan, np.full(len(plan.owner), EMPTY), weights, rng))


@dataclass(frozen=True)
class FromAudience:
    """Items as often as the targets' own audience rates them, so that the fakes seem to belong to it."""

    def __call__(self, plan: Plan, rng: Generator) -> Fillers:
        knowledge = plan.knowledge
        weights = audience_counts(knowledge, plan.targets) + knowledge.counts / knowledge.ratings.n_users
        return Fillers(fill(plan, np.full(len(plan.owner), EMPTY), weights, rng))


@dataclass(frozen=True)
class Copied:
    """The model's items in the model's order. A share `keep` stays; popular items replace the others."""

    keep: float = 1.0

    def __post_init__(self) -> None:
        check_share("keep", self.keep)

    def __call__(self, plan: Plan, rng: Generator) -> Fillers:
        rows = _spread(plan, plan.timelines, rng)
        rows[rng.random(len(rows)) >= self.keep] = EMPTY
        return _copy(plan, rows, rng)


@dataclass(frozen=True)
class Spliced:
    """A `share` of the profile from the model, and the rest from a user who rated one of its rarer items."""

    share: float = 0.5

    def __post_init__(self) -> None:
        check_share("share", self.share)

    def __call__(self, plan: Plan, rng: Generator) -> Fillers:
        knowledge, ratings, own = plan.knowledge, plan.knowledge.ratings, plan.timelines
        tried = ratings.items[own.rows[own.starts + rng.integers(own.sizes, size=(4, plan.accounts))]]
        raters = np.where(knowledge.counts[tried] > 1, knowledge.counts[tried], len(ratings))
        shared = tried[raters.argmin(axis=0), np.arange(plan.accounts)]
        first, count = knowledge.by_item.starts[shared], knowledge.counts[shared]
        turn = rng.integers(count)
        one, other = (ratings.users[knowledge.by_item.rows[first + (turn + step) % count]] for step in (0, 1))
        partners = knowledge.timelines(np.where(one == plan.models, other, one))
        early = positions(plan.lengths) < self.share * plan.lengths[plan.owner]
        rows = np.where(early, _spread(plan, own, rng), _spread(plan, partners, rng))
        rows[pd.Index(plan.owner * ratings.n_items + ratings.items[rows]).duplicated()] = EMPTY
        return _copy(plan, rows, rng)


def fill(plan: Plan, items: np.ndarray, weights: np.ndarray, rng: Generator) -> np.ndarray:
    """`items` with each `EMPTY` replaced by a draw, by `weights`, among those its account does not hold."""
    empty = items == EMPTY
    if not empty.any():
        return items
    pool, reach = _pool(plan, plan.allowed)
    totals, width = np.cumsum(weights[pool]), len(weights)
    needed = np.bincount(plan.owner[empty], minlength=plan.accounts)
    # Drawing with replacement and dropping repeats is the same as drawing without, and needs no loop.
    drawer = owners(np.where(needed > 0, needed + needed // 2 + 12, 0))
    drawn = pool[np.searchsorted(totals, rng.random(len(drawer)) * totals[reach - 1][drawer])]
    held = plan.owner[~empty] * width + items[~empty]
    finder, found = np.divmod(pd.unique(np.concatenate([held, drawer * width + drawn]))[len(held) :], width)
    got = np.bincount(finder, minlength=plan.accounts)
    gaps, items = np.flatnonzero(empty), items.copy()
    items[gaps[positions(needed) < np.repeat(got, needed)]] = found[positions(got) < needed[finder]]
    first = starts(plan.lengths)
    for account in np.flatnonzero(got < needed):
        profile = items[first[account] : first[account] + plan.lengths[account]]
        free = np.ones(width, bool)
        free[profile[profile != EMPTY]] = False
        left = pool[: reach[account]][free[pool[: reach[account]]]]
        race = rng.standard_exponential(len(left)) / weights[left]
        profile[profile == EMPTY] = left[np.argsort(race)[: needed[account] - got[account]]]
    return items


def _pool(plan: Plan, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The wanted items, oldest first, and how many of them each account may draw from."""
    pool = plan.knowledge.by_appearance[wanted[plan.knowledge.by_appearance]]
    return pool, np.maximum(np.searchsorted(plan.knowledge.appears[pool], plan.opens, "right"), plan.lengths)


def _spread(plan: Plan, timelines: Groups, rng: Generator) -> np.ndarray:
    """For each filler, a row from the matching stretch of its account's timeline, or `EMPTY`."""
    usable = plan.allowed[plan.knowledge.ratings.items[timelines.rows]]
    before = np.concatenate([[0], np.cumsum(usable)])
    first = before[timelines.starts]
    stride = ((before[timelines.starts + timelines.sizes] - first) / np.maximum(plan.lengths, 1))[plan.owner]
    place = positions(plan.lengths)
    low, high = (place * stride + 1e-9).astype(int), ((place + 1) * stride + 1e-9).astype(int)
    chosen = first[plan.owner] + low + (rng.random(len(low)) * (high - low)).astype(int)
    return np.append(timelines.rows[usable], EMPTY)[np.where(high > low, chosen, -1)]


def _copy(plan: Plan, rows: np.ndarray, rng: Generator) -> Fillers:
    knowledge = plan.knowledge
    items = knowledge.ratings.items[rows]
    kept = (rows != EMPTY) & (knowledge.appears[items] <= plan.closes[plan.owner])
    items = fill(plan, np.where(kept, items, EMPTY), knowledge.counts, rng)
    return Fillers(items, np.where(kept, knowledge.values[rows], np.nan))
