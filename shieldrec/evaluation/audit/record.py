"""The attempts made on one item, and what they say of each attack."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from shieldrec.evaluation.audit.goal import SLOPE, Bracket, Goal, typical_slope
from shieldrec.evaluation.audit.runs import Outcome
from shieldrec.evaluation.audit.space import Recipe

ENOUGH = 0.7


class Attempt(NamedTuple):
    recipe: Recipe
    accounts: int
    seed: int = 0
    shielded: bool = False


class OutOfTimeError(Exception):
    """The time limit passed before an attempt could be made."""


@dataclass
class Record:
    """`measure` makes attempts, each with the fewest of its ratings that must pass the shield for a fit to be
    worth making. It leaves out those for which there was no time. No attempt is made twice.
    """

    measure: Callable[[dict[Attempt, float]], dict[Attempt, Outcome]]
    goal: Goal
    slope: float = SLOPE
    outcomes: dict[Attempt, Outcome] = field(default_factory=dict)
    _leads: dict[tuple[Recipe, int], dict[int, float]] = field(default_factory=lambda: defaultdict(dict))

    def make(self, attempts: Iterable[Attempt]) -> None:
        """An attack that the shield has cut to under a share `ENOUGH` of its bare need is not fitted."""
        wanted = {
            attempt: self.bracket(attempt.recipe).estimate * ENOUGH if attempt.shielded else 0
            for attempt in attempts
            if attempt not in self.outcomes
        }
        made = self.measure(wanted) if wanted else {}
        for attempt in filter(made.__contains__, wanted):
            self.outcomes[attempt] = made[attempt]
            if not attempt.shielded:
                self._leads[attempt.recipe, attempt.seed][attempt.accounts] = self.goal.lead(made[attempt])
        self.slope = typical_slope(self._leads.values(), self.slope)
        if len(made) < len(wanted):
            raise OutOfTimeError

    def lead(self, attempt: Attempt) -> float:
        """Where the shield removes nothing, a bare run that won with no more accounts spares the fit."""
        self.make([attempt])
        if not self.outcomes[attempt].intact:
            return self.goal.lead(self.outcomes[attempt])
        bracket = self.bracket(attempt.recipe, attempt.seed)
        if bracket.high <= attempt.accounts:
            return bracket.leads[int(bracket.high)]
        return self.lead(attempt._replace(shielded=False))

    def bracket(self, recipe: Recipe, seed: int = 0) -> Bracket:
        """That of the bare runs."""
        return Bracket(self._leads[recipe, seed], self.slope)

    def needed(self, accounts: int, lead: float) -> float:
        """The accounts with which a run that had `lead` should just meet the goal, within a factor of two."""
        return accounts * min(max(math.exp(-lead / self.slope), 0.5), 2)

    def reach(self, attempt: Attempt) -> float:
        """That of a finished attempt, or NaN. If the shield removed nothing it is the best of the bare runs
        with no more accounts."""
        if not self.outcomes[attempt].intact:
            return self.outcomes[attempt].reach
        sizes = [size for size in self._leads[attempt.recipe, attempt.seed] if size <= attempt.accounts]
        bare = (self.outcomes[attempt._replace(accounts=size, shielded=False)].reach for size in sizes)
        return (min if self.goal.nuke else max)(bare, default=math.nan)

    def left(self, recipe: Recipe) -> list[float]:
        """For each scan of an attack, the share that passed."""
        return [
            one.left
            for attempt, one in self.outcomes.items()
            if attempt.shielded and attempt.recipe == recipe
        ]
