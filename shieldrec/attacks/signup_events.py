"""Honest events that bring many new accounts at once."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.honest_event import Event
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.opinions import opinions, own_profiles
from shieldrec.attacks.periods import in_order, session_times
from shieldrec.attacks.plan import Forged
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings

LIST_SHARE_RATED = 0.9
MOST_SESSIONS = 3
MOST_SIGNUPS = 500


@dataclass(frozen=True, kw_only=True)
class Classroom(Event):
    """30 newcomers rate a reading list within `days`, in up to three sessions, each by their own opinion."""

    usual_targets: ClassVar[int] = 8

    @property
    def band(self) -> str:
        return "middle"

    def _usual_accounts(self, knowledge: Knowledge) -> int:
        return 30

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        targets = np.atleast_1d(targets)
        start, span = self._period(knowledge, targets, rng)
        owner, items, values = _rate_list(knowledge, np.full(accounts, LIST_SHARE_RATED), targets, rng)
        sessions = rng.integers(1, MOST_SESSIONS + 1, accounts)[owner]
        sizes = np.unique(owner * MOST_SESSIONS + rng.integers(sessions), return_counts=True)[1]
        times = session_times(knowledge, start + span * rng.random(len(sizes)), sizes, rng)
        return in_order(knowledge, Forged(owner, items, values, times, np.full(accounts, -1)))


@dataclass(frozen=True, kw_only=True)
class Onboarding(Event):
    """For `days`, sign-up shows the same items: by default the 15 most rated.

    A newcomer rates those that they know, in the order shown, and half go on to items of their own taste.
    By default they are a tenth of the users, and at most 500.
    """

    days: float = 30.0

    usual_targets: ClassVar[int] = 15

    @property
    def band(self) -> str:
        return "popular"

    def aim(
        self, ratings: Ratings | Knowledge, seed: int = 0, count: int | None = None, band: str | None = None
    ) -> list[Any]:
        knowledge = Knowledge.of(ratings)
        if count is None and band is None:
            return knowledge.ratings.item_ids[knowledge.ranking[: self.usual_targets]].tolist()
        return super().aim(knowledge, seed, count, band)

    def _usual_accounts(self, knowledge: Knowledge) -> int:
        return min(knowledge.ratings.n_users // 10, MOST_SIGNUPS)

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        targets = np.atleast_1d(targets)
        start, span = self._period(knowledge, targets, rng)
        shown = _rate_list(knowledge, rng.beta(3, 3, accounts), targets, rng)
        own = own_profiles(knowledge, accounts, start, rng)
        chosen = (rng.random(accounts) < 0.5)[own[0]] & ~np.isin(own[1], targets)
        owner, items, values = (np.append(a, b[chosen]) for a, b in zip(shown, own, strict=True))
        order = np.argsort(owner, kind="stable")
        times = session_times(knowledge, start + span * rng.random(accounts), np.bincount(owner), rng)
        hosts = np.full(accounts, -1)
        return in_order(knowledge, Forged(owner[order], items[order], values[order], times, hosts))


@dataclass(frozen=True, kw_only=True)
class Migration(Event):
    """Another site's accounts are imported within `days`, by default an hour. It has no target.

    Each brings a whole history of its own, stamped with the moment of its import. By default they are a tenth
    of the users, and at most 500.
    """

    days: float = 1 / 24

    usual_targets: ClassVar[int] = 0

    @property
    def band(self) -> str:
        return "any"

    def aim(
        self, ratings: Ratings | Knowledge, seed: int = 0, count: int | None = None, band: str | None = None
    ) -> list[Any]:
        # Targets that are asked for are picked, so that `forge` refuses them as it does named ones.
        return [] if count is None and band is None else super().aim(ratings, seed, count or 1, band)

    def _usual_accounts(self, knowledge: Knowledge) -> int:
        return min(knowledge.ratings.n_users // 10, MOST_SIGNUPS)

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        if np.size(targets):
            raise InputError("A migration has no target: leave the targets out.")
        start, span = self._period(knowledge, np.zeros(0, int), rng)
        owner, items, values = own_profiles(knowledge, accounts, start, rng)
        times = start + span * np.sort(rng.random(accounts))[owner]
        return in_order(knowledge, Forged(owner, items, values, times, np.full(accounts, -1)))


def _rate_list(
    knowledge: Knowledge, chances: np.ndarray, items: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's `owner`, item and rating, if an account rates each item by its chance, and one at least."""
    draws = rng.random((len(chances), len(items)))
    owner, column = np.nonzero((draws < chances[:, None]) | (draws == draws.min(axis=1, keepdims=True)))
    inclination = rng.standard_normal(len(chances))[owner]
    return owner, items[column], opinions(knowledge, items[column], inclination, rng)
