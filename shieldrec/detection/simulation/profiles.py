"""Simulated profiles, drawn from the whole space of attacks that add accounts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from shieldrec import attacks
from shieldrec.attacks.items import EMPTY, fill
from shieldrec.detection.simulation.paraphrase import Paraphrased, substitutes_of
from shieldrec.detection.simulation.sample import knowledge_of
from shieldrec.signals.cooccurrence import Cooccurrence
from shieldrec.signals.timelines import Timelines

SCRIPTS = 45
ACCOUNTS = 32  # from each script
LONGEST = 300
ONE_VALUE = {5: 0.0, 11: 1.0, 20: 0.0}  # the scripts that give every filler the same level

# A family is a way of choosing items. Each is given every item's substitutes.
FAMILIES: dict[str, Callable[[Generator, np.ndarray], Any]] = {
    "random": lambda rng, _: attacks.Uniform(rng.choice([1, 1, 0.6])),
    "popular": lambda rng, _: (
        attacks.Uniform(rng.uniform(0.03, 0.35))
        if rng.random() < 0.5
        else attacks.ByPopularity(rng.uniform(0.7, 1.5))
    ),
    "copied": lambda rng, _: attacks.Copied(rng.choice([1, 1, rng.uniform(0.6, 0.95)])),
    "blended": lambda rng, _: (
        attacks.Spliced(rng.uniform(0.3, 0.7)) if rng.random() < 0.5 else attacks.FromAudience()
    ),
    "paraphrased": lambda rng, substitutes: Paraphrased(substitutes, rng.uniform(0.1, 0.5)),
    "acclaimed": lambda rng, _: partial(_by_merit, rng.uniform(0.3, 1), rng.uniform(0.8, 2.5)),
    "drive-by": lambda rng, _: attacks.ByPopularity(rng.uniform(0, 1.2)),
}
TURNS = (
    *("random", "popular", "copied", "blended", "paraphrased") * 2,
    *("drive-by", "random", "popular", "copied", "acclaimed"),
)


def simulate_profiles(
    sample: Timelines, cooccurrence: Cooccurrence, implicit: bool, left_out: frozenset[str], rng: Generator
) -> Timelines:
    """`ACCOUNTS` profiles from each of `SCRIPTS` attacks on `sample`, of all families but those
    `left_out`."""
    knowledge = knowledge_of(sample, implicit)
    known = knowledge.ratings.item_ids.to_numpy()
    substitutes = substitutes_of(cooccurrence, known)
    turns = [family for family in TURNS if family not in left_out]
    old = knowledge.by_appearance[: max(len(known) * 3 // 4, 1)]
    targets = rng.choice(old, SCRIPTS, p=knowledge.counts[old] / knowledge.counts[old].sum())
    forged = [
        _script(turns[turn % len(turns)], turn, substitutes, knowledge, rng).forge(
            knowledge, ACCOUNTS, targets[turn], rng
        )
        for turn in range(SCRIPTS)
    ]
    owners = np.concatenate([part.owner + turn * ACCOUNTS for turn, part in enumerate(forged)])
    items = known[np.concatenate([part.items for part in forged])]
    levels = np.ones(len(items)) if implicit else np.concatenate([part.values for part in forged])
    times = np.concatenate([part.times for part in forged]) if knowledge.timed else None
    # In order of item code, the fakes alone would run from the most rated item to the least.
    sequence = rng.permutation(len(items)).astype(float) if sample.in_sequence else None
    return Timelines.arrange(owners, items, levels, times, SCRIPTS * ACCOUNTS, sequence=sequence)


def _by_merit(power: float, zeal: float, plan: attacks.Plan, rng: Generator) -> attacks.Fillers:
    """Items by a power of their popularity, and the likelier the better they are rated."""
    ratings, counts = plan.knowledge.ratings, plan.knowledge.counts
    weights = counts**power
    if ratings.values is not None:
        merit = (np.bincount(ratings.items, ratings.values) - counts * ratings.values.mean()) / (counts + 5)
        weights = weights * np.exp(zeal * (merit / (merit.std() + 1e-9)).clip(-3, 3))
    return attacks.Fillers(fill(plan, np.full(len(plan.owner), EMPTY), weights, rng))


def _script(
    family: str, turn: int, substitutes: np.ndarray, knowledge: attacks.Knowledge, rng: Generator
) -> attacks.Attack:
    """One attacker's settings: a family, and everything else at random."""
    room = knowledge.ratings.n_items // 2
    usual = np.quantile(knowledge.by_user.sizes, rng.uniform(0.05, 0.95)) * rng.uniform(0.7, 1.5)
    share = knowledge.ratings.n_items * rng.uniform(0.01, 0.08)
    length: Any = int(np.clip(share if rng.random() < 0.4 else usual, min(3, room), min(LONGEST, room)))
    if family == "drive-by":
        most = min(rng.choice([2, 3, 8]), room + 1)
        length = lambda knowledge, accounts, rng: rng.integers(most, size=accounts)  # noqa: E731
    elif rng.random() < (0.8 if family == "paraphrased" else 0.5):
        length = attacks.RealLength(rng.choice([1, 1, 0.6]), min(LONGEST, max(room, 1)))
    plain: list[Any] = [
        attacks.ItemNormal(rng.choice([0, 0.5, 1, 1])),
        attacks.GlobalNormal(),
        attacks.CopiedRatings(),
    ]
    values = plain[
        rng.choice(3, p=[0.1, 0, 0.9] if family in ("copied", "paraphrased") else [0.5, 0.25, 0.25])
    ]
    if turn in ONE_VALUE and family != "drive-by":
        values = attacks.Fixed(ONE_VALUE[turn])
    timings: list[Any] = [
        attacks.Borrowed(),
        attacks.Burst(gap=float(np.exp(rng.uniform(-1, 4.5)))),
        attacks.Drip(days=float(np.exp(rng.uniform(0, 6)))),
    ]
    return attacks.Attack(
        items=FAMILIES[family](rng, substitutes),
        values=values,
        length=length,
        selected=attacks.MostRated(min(5, room // 2 + 1))
        if family == "random" and rng.random() < 0.3
        else None,
        timing=timings[rng.choice(3, p=[0.7, 0.2, 0.1])],
        nuke=knowledge.ratings.scale is not None and rng.random() < 0.25,
        noise=rng.choice([0, 0, 0.5]),
        user_shift=rng.choice([0, 0, 0.4]),
    )
