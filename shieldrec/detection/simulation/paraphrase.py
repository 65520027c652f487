"""Profiles with a real user's taste, order and ratings but other items, as a generative model's have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec.attacks.items import EMPTY, Copied, fill
from shieldrec.attacks.plan import Fillers, Plan
from shieldrec.signals.cooccurrence import Cooccurrence
from shieldrec.signals.neighbours import nearest, unit_rows

SUBSTITUTES = 24


def substitutes_of(cooccurrence: Cooccurrence, known: np.ndarray) -> np.ndarray:
    """For each of the item codes in `known`, the places in `known` of items of about the same audience and
    popularity. An item that `cooccurrence` lacks stands in for itself."""
    substitutes = np.repeat(np.arange(len(known))[:, None], SUBSTITUTES, axis=1)
    modelled = known[known < len(cooccurrence.shares)]
    turn = 0.5 * np.log(cooccurrence.shares[modelled] + 1e-3)
    vectors = np.column_stack([unit_rows(cooccurrence.factors[modelled]), np.cos(turn), np.sin(turn)])
    found, _ = nearest(vectors, vectors, SUBSTITUTES)
    substitutes[: len(modelled)] = np.where(found < 0, substitutes[: len(modelled)], found)
    return substitutes


@dataclass(frozen=True, eq=False)
class Paraphrased:
    """An attack's choice of items: a copy in which all but a share `keep` give way to substitutes."""

    substitutes: np.ndarray
    keep: float

    def __call__(self, plan: Plan, rng: Generator) -> Fillers:
        copy, knowledge = Copied()(plan, rng), plan.knowledge
        items = copy.items.copy()
        waiting = rng.random(len(items)) >= self.keep
        for _ in range(3):
            other = self.substitutes[copy.items, rng.integers(SUBSTITUTES, size=len(items))]
            fits = waiting & plan.allowed[other] & (knowledge.appears[other] <= plan.closes[plan.owner])
            items[fits] = other[fits]
            waiting = pd.Index(plan.owner * len(self.substitutes) + items).duplicated()
        return Fillers(fill(plan, np.where(waiting, EMPTY, items), knowledge.counts, rng), copy.copied)
