"""The search for one item's two prices.

Each attack is first sized against the bare model, which takes a fit or two. Only those that could undercut
the shielded price so far are scanned, at the size that they need: a larger attack is easier to detect.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import differential_evolution

from shieldrec.evaluation.audit.goal import SLOPE
from shieldrec.evaluation.audit.record import Attempt, OutOfTimeError, Record
from shieldrec.evaluation.audit.space import Recipe, Space, describe

# An attack must meet the goal on this many seeds in a row. If all seeds are alike, the size that satisfies
# six satisfies a seventh in at least 6 cases of 7.
SEEDS = 6
# A rival must undercut a shielded price by this factor. Any saving lowers a bare price.
UNDERCUT = 0.9
# A shielded attack is resized with accounts to spare, since each size means scanning every seed again.
SPARE = 1.12
# An attack of which a smaller share passes the shield is given up.
CAUGHT = 1 / 3
# A first fit has this share of the accounts that the attack is expected to need: a near miss tells as much
# as a win, and rules out every smaller size too.
SHORT = 0.85
# As a multiple of the bare price, for an attack that no earlier item has sized.
USUAL_NEED = 3.2
MOST_SIZES = 4
SCANS_AT_ONCE = 3
FLOODS = 2


@dataclass
class Experience:
    """What earlier items taught: the last `winners`, the accounts that each attack needed as a multiple of
    the bare price, and the optimiser's population, with the losses of the members that were `caught`."""

    population: np.ndarray
    slope: float = SLOPE
    winners: list[Recipe] = field(default_factory=list)
    needs: dict[Recipe, float] = field(default_factory=dict)
    caught: dict[Recipe, float] = field(default_factory=dict)
    _ratings: int = 0

    def turn_to(self, ratings: int) -> None:
        """An item with over twice the `ratings` of those before may hide an attack that they did not."""
        if ratings > 2 * self._ratings:
            self.caught, self._ratings = {}, ratings


@dataclass
class Search:
    """`best` holds the cheapest attack that met the goal on every seed, by whether it was shielded.

    Sizes that differ by less than the share `precision` are not told apart. `untried` names what is still to
    be done, and is empty once the search has finished.
    """

    record: Record
    budget: int
    precision: float
    experience: Experience
    best: dict[bool, Attempt] = field(default_factory=dict)
    untried: list[str] = field(default_factory=list)
    _done: list[Recipe] = field(default_factory=list)

    def run(self, kinds: list[Recipe], space: Space, generations: int, seed: int) -> None:
        experience = self.experience
        members = map(space.recipe, [*space.starts(), *experience.population])
        hopeful = [recipe for recipe in members if recipe not in experience.caught]
        known = list(dict.fromkeys([*experience.winners, *hopeful, *kinds]))
        try:
            self._consider(experience.winners or known[:1])
            self._consider(known)
            self._optimise(space, generations, seed)
            self._flood()
        except OutOfTimeError:
            self.untried = [describe(recipe) for recipe in known if recipe not in self._done]
            self.untried.append("further combinations of parts")
        self._remember()

    def _consider(self, recipes: Sequence[Recipe]) -> None:
        recipes = [recipe for recipe in dict.fromkeys(recipes) if recipe not in self._done]
        self._size(recipes)
        for recipe in self._by_need(recipes):
            self._price_bare(recipe)
        self._price_shielded({recipe: size for recipe in recipes if (size := self._first_size(recipe))})
        self._done += [recipe for recipe in recipes if recipe not in self._done]

    def _size(self, recipes: Sequence[Recipe]) -> None:
        """Fit until each attack's need is known roughly, or known to be too great to matter."""
        ceiling, needs = max(self._ceiling(True), self._ceiling(False), 1), self.experience.needs
        price = self.best[False].accounts if False in self.best else math.sqrt(self.budget) / 2
        sizes = {recipe: max(round(SHORT * price * needs.get(recipe, USUAL_NEED)), 1) for recipe in recipes}
        while sizes:
            self.record.make(Attempt(recipe, min(size, ceiling)) for recipe, size in sizes.items())
            brackets = {recipe: self.record.bracket(recipe) for recipe in sizes}
            sizes = {key: one.estimate for key, one in brackets.items() if one.rough and one.low < ceiling}

    def _price_bare(self, recipe: Recipe) -> None:
        """Bisect on one seed, then enlarge for each seed that fails, taking more accounts to do no less."""
        ceiling, record = self._ceiling(False), self.record
        bracket = record.bracket(recipe)
        if bracket.low >= ceiling or (self.precision and bracket.far_above(ceiling)):
            return
        doubtful = bracket.high > ceiling and (False in self.best or bracket.estimate * 1.3 > ceiling)
        if doubtful and any(record.lead(Attempt(recipe, ceiling, seed)) < 0 for seed in range(2)):
            return
        while (bracket := record.bracket(recipe)).high > (least := self._above(bracket.low)):
            if bracket.low >= ceiling:
                return
            size = max(min(bracket.estimate, bracket.high / (1 + self.precision), bracket.high - 1), least)
            record.make([Attempt(recipe, min(int(size), ceiling))])
        size = int(bracket.high)
        for seed in range(1, SEEDS):
            while size <= ceiling and (lead := record.lead(Attempt(recipe, size, seed))) < 0:
                larger = max(round(record.needed(size, max(lead, -1))), self._above(size))
                size = max(min(larger, ceiling), size + 1)
        if size <= ceiling:
            self.best[False] = Attempt(recipe, size)

    def _first_size(self, recipe: Recipe) -> int | None:
        """The size at which to scan an attack, unless it needs too many accounts to be the cheapest."""
        bracket, ceiling, bare = self.record.bracket(recipe), self._ceiling(True), self.best.get(False)
        size = bare.accounts if bare and bare.recipe == recipe else bracket.estimate
        return min(size, ceiling) if bracket.low < ceiling and size * UNDERCUT <= ceiling else None

    def _price_shielded(self, sizes: dict[Recipe, int]) -> None:
        """Always try the smallest attack next, so that the first to hold rules out most of the others."""
        turns: Counter[Recipe] = Counter()
        while sizes:
            ceiling = self._ceiling(True)
            sizes = {
                recipe: min(size, ceiling) for recipe, size in sizes.items() if size * UNDERCUT <= ceiling
            }
            batch = sorted(sizes, key=sizes.__getitem__)[:SCANS_AT_ONCE]
            self.record.make(Attempt(recipe, sizes[recipe], 0, True) for recipe in batch)
            for recipe in batch:
                turns[recipe] += 1
                size = sizes.pop(recipe)
                larger = self._hold(recipe, size, turns[recipe] == 1) if size <= self._ceiling(True) else None
                if larger and turns[recipe] < MOST_SIZES:
                    sizes[recipe] = larger
                elif recipe not in self._done:
                    self._done.append(recipe)

    def _hold(self, recipe: Recipe, size: int, may_shrink: bool) -> int | None:
        """Try every seed. If the attack passes the shield and falls short, the size to try next."""
        record = self.record
        lead = record.lead(Attempt(recipe, size, 0, True))
        if lead >= 0 and may_shrink and self.best.get(False) != Attempt(recipe, size):
            smaller = max(math.ceil(SPARE * record.needed(size, lead)), record.bracket(recipe).low + 1)
            size = smaller if smaller <= UNDERCUT * size else size
        attempts = (Attempt(recipe, size, seed, True) for seed in range(SEEDS))
        failure = next((attempt for attempt in attempts if record.lead(attempt) < 0), None)
        if failure is None:
            self.best[True] = Attempt(recipe, size, 0, True)
            if size <= self._ceiling(False):
                self.best[False] = Attempt(recipe, size)
            return None
        outcome = record.outcomes[failure]
        if outcome.left < CAUGHT or size == self._ceiling(True):
            return None
        if outcome.left < 1:
            needed = max(size, record.bracket(recipe).estimate) / outcome.left
        else:
            needed = record.needed(size, record.lead(failure))
        larger = max(round(SPARE * needed), size + 1)
        return larger if True in self.best else min(larger, self.budget)

    def _optimise(self, space: Space, generations: int, seed: int) -> None:
        """Differential evolution (Storn and Price, 1997) over the parts, from where the last item left it."""
        caught = self.experience.caught

        def losses(points: np.ndarray) -> np.ndarray:
            recipes = [space.recipe(point) for point in points.T]
            self._consider([recipe for recipe in recipes if recipe not in caught])
            return np.array([self._loss(one) if one in self._done else caught[one] for one in recipes])

        self.experience.population = differential_evolution(
            losses,
            space.bounds,
            strategy="rand1bin",
            maxiter=generations,
            tol=0,
            recombination=0.4,
            seed=seed,
            polish=False,
            init=self.experience.population,
            updating="deferred",
            integrality=True,
            vectorized=True,
        ).population

    def _loss(self, recipe: Recipe) -> float:
        """log(the accounts that an attack needs bare / the share that passes the shield / the bare price)."""
        passing = max(float(np.mean(self.record.left(recipe) or [1])), 0.05)
        return math.log(self._need(recipe) / passing)

    def _flood(self) -> None:
        """If nothing has passed, spend the whole budget on the best attacks: a crowd may seem normal."""
        working = [recipe for recipe in self._done if self.record.left(recipe)]
        for recipe in sorted(working, key=self._loss)[:FLOODS]:
            if True not in self.best:
                self._price_shielded({recipe: self.budget})

    def _remember(self) -> None:
        experience = self.experience
        experience.slope = self.record.slope
        experience.winners = (
            list(dict.fromkeys(one.recipe for one in self.best.values())) or experience.winners
        )
        for recipe in self._done:
            experience.needs[recipe] = self._need(recipe)
            if (left := self.record.left(recipe)) and not any(left):
                experience.caught[recipe] = self._loss(recipe)

    def _need(self, recipe: Recipe) -> float:
        """The accounts that an attack needs bare, as a multiple of the price."""
        return self.record.bracket(recipe).estimate / (self._ceiling(False) + 1)

    def _by_need(self, recipes: Iterable[Recipe]) -> list[Recipe]:
        return sorted(recipes, key=self._need)

    def _ceiling(self, shielded: bool) -> int:
        """The most accounts with which an attack would lower the price."""
        if shielded not in self.best:
            return self.budget
        price = self.best[shielded].accounts
        return math.floor(price * UNDERCUT) if shielded else price - 1

    def _above(self, size: int) -> int:
        """The next size that is told apart from `size`."""
        return max(size + 1, math.floor(size * (1 + self.precision)))
