"""From a plan to rows: run an attack's parts, and set the targets among the fillers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.plan import Fillers, Forged, Plan
from shieldrec.attacks.ragged import owners, starts
from shieldrec.attacks.settings import Settings
from shieldrec.attacks.timing import snap_to_log, timing_of
from shieldrec.attacks.values import CopiedRatings
from shieldrec.errors import InputError

COUNTS_TRIED = 20
MODEL_ITEMS = 10


def assemble(attack: Settings, plan: Plan, rng: Generator) -> Forged:
    """The times come first, so that the items can be ones that existed by then."""
    knowledge, sizes = plan.knowledge, plan.sizes
    starred = knowledge.ratings.star_scale is not None
    if plan.nuke and knowledge.ratings.scale is None and not (starred and attack.event == "review"):
        remedy = 'set event to "review"' if starred else "use a push"
        raise InputError(f"A nuke needs a low rating to give, and this log is implicit: {remedy}.")
    owner, times, values = owners(sizes), None, None
    if knowledge.timed:
        times = _numbers(timing_of(attack.timing)(plan, rng), len(owner), "timing", "rating")
        plan.opens, plan.closes = times[starts(sizes)], times[np.cumsum(sizes) - 1]
    fillers = attack.items(plan, rng) if len(plan.owner) else Fillers(plan.owner)
    _numbers(fillers.items, len(plan.owner), "items", "filler")
    slots = _slots(attack, plan, owner, times, rng)
    items = np.insert(fillers.items, slots, np.tile(plan.required, plan.accounts))
    if knowledge.ratings.values is not None:
        # Counts are not ratings, so implicit data gets real ones.
        choose = attack.values if knowledge.ratings.scale else CopiedRatings()
        values = _numbers(choose(plan, fillers, rng), len(plan.owner), "values", "filler")
        values = np.insert(values, slots, _required_values(attack, plan, rng).ravel())
        if (attack.noise or attack.user_shift) and knowledge.ratings.scale:
            shifts = rng.normal(0, attack.user_shift, plan.accounts)
            change = knowledge.deviation * (rng.normal(0, attack.noise, len(owner)) + shifts[owner])
            values += np.where(np.isin(items, plan.targets), 0, change)
        values = knowledge.snap(values)
    if times is not None:
        times = snap_to_log(knowledge, times, items, sizes)
    return Forged(owner, items, values, times, np.full(plan.accounts, -1))


def _slots(
    attack: Settings, plan: Plan, owner: np.ndarray, times: np.ndarray | None, rng: Generator
) -> np.ndarray:
    """For each account and required item, the filler before which it goes."""
    shares = rng.random((plan.accounts, len(plan.required)))
    if attack.place is not None:
        shares[:, : len(plan.targets)] = attack.place
    too_soon = owner[:0] if times is None else owner[times < plan.knowledge.appears[plan.required].max()]
    first, last = np.bincount(too_soon, minlength=plan.accounts)[:, None], plan.lengths[:, None]
    places = np.minimum(first + (shares * np.maximum(last - first + 1, 0)).astype(int), last)
    return (starts(plan.lengths)[:, None] + places).ravel()


def _required_values(attack: Settings, plan: Plan, rng: Generator) -> np.ndarray:
    """Accounts by required items. Counts have no top, so each is the highest of a few real ones."""
    scale, shape = plan.knowledge.ratings.scale, (plan.accounts, len(plan.required))
    if scale is None:
        return rng.choice(plan.knowledge.values, (*shape, COUNTS_TRIED)).max(axis=2)
    values = np.full(shape, scale.high if attack.selected and attack.selected.liked else scale.low, float)
    step = scale.step or (scale.high - scale.low) / 10
    short = step * (rng.random((plan.accounts, 1)) < attack.target_shift)
    stars = STARS[attack.stars](plan, rng)
    values[:, : len(plan.targets)] = stars + short if plan.nuke else stars - short
    return values


def _extreme_stars(plan: Plan, rng: Generator) -> np.ndarray:
    scale: Any = plan.knowledge.ratings.scale
    return np.array(scale.low if plan.nuke else scale.high)


def _mixed_stars(plan: Plan, rng: Generator) -> np.ndarray:
    """Real ratings of the best items, or for a nuke the worst, from the attack's half of the scale."""
    knowledge, sign = plan.knowledge, -1 if plan.nuke else 1
    items = np.argsort(-sign * knowledge.damped_means, kind="stable")[:MODEL_ITEMS]
    given = np.sort(knowledge.values[knowledge.by_item.rows_of(items)])
    given = given[sign * (given - knowledge.levels[[0, -1]].mean()) > 0]
    return rng.choice(np.append(given, _extreme_stars(plan, rng)), (plan.accounts, len(plan.targets)))


STARS = {"extreme": _extreme_stars, "mixed": _mixed_stars}


def _numbers(given: np.ndarray, count: int, part: str, each: str) -> np.ndarray:
    numbers = np.asarray(given, float)
    if numbers.shape != (count,) or not np.isfinite(numbers).all():
        raise InputError(f"The {part} part must give one finite number for each {each}: {count} in all.")
    return numbers
