"""Honest events in the life of an item, in which established users take part."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.checks import check_count, check_share
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.honest_event import Event
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.opinions import leniency, opinions
from shieldrec.attacks.participants import best_suited, by_taste, free_users, present
from shieldrec.attacks.periods import in_order, near_own_visits
from shieldrec.attacks.plan import Forged
from shieldrec.attacks.ragged import owners

CULT_INCLINATION = 3.0  # in standard deviations
SERIES_SHARE_RATED = 0.85


@dataclass(frozen=True, kw_only=True)
class Release(Event):
    """A new item, like the target, is rated in a rush that fades over `days`.

    Its raters have the taste of the target's fans, except for a share of `newcomers` who sign up for it.
    By default they are as many as a bestseller's, and at most a tenth of the users.
    """

    days: float = 14.0
    newcomers: float = 0.15

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("newcomers", self.newcomers)

    @property
    def band(self) -> str:
        return "loved"

    def _usual_accounts(self, knowledge: Knowledge) -> int:
        return min(int(np.quantile(knowledge.counts, 0.998)), knowledge.ratings.n_users // 10)

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        targets, regulars = np.atleast_1d(targets), accounts - round(self.newcomers * accounts)
        start, span = self._period(knowledge, targets, rng)
        users = best_suited(free_users(knowledge, regulars, spared), regulars, present(knowledge, start))
        fans = by_taste(knowledge, users, regulars, targets, rng)
        hosts = np.append(fans, np.full(accounts - regulars, -1))
        inclination = np.append(leniency(knowledge)[fans], rng.standard_normal(accounts - regulars))
        values = opinions(knowledge, rng.choice(targets, accounts), inclination, rng)
        times = start + span * rng.beta(1, 3, accounts)
        if regulars:
            times[:regulars] = near_own_visits(knowledge, fans, times[:regulars], start, start + span, rng)
        items = np.full(accounts, knowledge.ratings.n_items)
        return in_order(knowledge, Forged(np.arange(accounts), items, values, times, hosts))


@dataclass(frozen=True, kw_only=True)
class Cult(Event):
    """A small circle with the taste of the target's fans finds a new item over `days`, and adores it.

    With a `count` above 1 it is a series, of which each member rates most. By default the circle is 3% of the
    users, and at most 60.
    """

    days: float = 365.0
    count: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("count", self.count, 1)

    @property
    def band(self) -> str:
        return "loved"

    def _usual_accounts(self, knowledge: Knowledge) -> int:
        return min(round(0.03 * knowledge.ratings.n_users), 60)

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        targets = np.atleast_1d(targets)
        start, span = self._period(knowledge, targets, rng)
        wishes = [knowledge.leaves >= start, knowledge.joins <= start + span]
        users = best_suited(free_users(knowledge, accounts, spared), accounts, wishes)
        hosts = by_taste(knowledge, users, accounts, targets, rng)
        owner, part = owners(np.full(accounts, self.count)), np.tile(np.arange(self.count), accounts)
        inclination = leniency(knowledge)[hosts[owner]] + CULT_INCLINATION
        values = opinions(knowledge, rng.choice(targets, len(owner)), inclination, rng)
        wanted = start + span * np.sort(rng.random((accounts, self.count))).ravel()
        times = near_own_visits(knowledge, hosts[owner], wanted, start, start + span, rng)
        kept = (part == 0) | (rng.random(len(owner)) < SERIES_SHARE_RATED)
        return in_order(
            knowledge, Forged(owner, knowledge.ratings.n_items + part, values, times, hosts), kept
        )


@dataclass(frozen=True, kw_only=True)
class Breakage(Event):
    """A product breaks. Established buyers of such products rate it within `days`, and most complain.

    A share `affected` complain, three in four of them with the bottom of five stars. The others rate it as
    before. On implicit data they all just visit it. By default they are 60, and at most a tenth of the users.
    """

    days: float = 3.0
    affected: float = 0.9

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("affected", self.affected)

    @property
    def band(self) -> str:
        return "popular"

    def _usual_accounts(self, knowledge: Knowledge) -> int:
        return min(60, knowledge.ratings.n_users // 10)

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        targets, scale = np.atleast_1d(targets), knowledge.ratings.scale
        start, span = self._period(knowledge, targets, rng)
        history = np.bincount(knowledge.ratings.users, knowledge.times <= start)
        wishes = [history > 1, *present(knowledge, start)]
        users = best_suited(free_users(knowledge, accounts, spared, targets), accounts, wishes)
        hosts = by_taste(knowledge, users, accounts, targets, rng)
        owner, items = owners(np.full(accounts, len(targets))), np.tile(targets, accounts)
        values = opinions(knowledge, items, leniency(knowledge)[hosts[owner]], rng)
        if scale:
            complaints = knowledge.snap(scale.low + (scale.high - scale.low) * rng.beta(0.5, 5, len(owner)))
            values = np.where((rng.random(accounts) < self.affected)[owner], complaints, values)
        wanted = start + span * rng.beta(1, 2, len(owner))
        times = near_own_visits(knowledge, hosts[owner], wanted, start, start + span, rng)
        return in_order(knowledge, Forged(owner, items, values, times, hosts))

    def _with_truth(self, fakes: Fakes, knowledge: Knowledge, targets: np.ndarray) -> Fakes:
        return replace(super()._with_truth(fakes, knowledge, targets), nuke=fakes.scale is not None)
