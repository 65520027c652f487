"""The attacks that add ratings to real accounts, stolen or paid, and create none."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.assembly import assemble
from shieldrec.attacks.attack import Attack
from shieldrec.attacks.checks import check_number, check_share, look_up
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.participants import DRAWS, best_suited, free_users, present
from shieldrec.attacks.periods import busy_moment, in_order, near_own_visits
from shieldrec.attacks.plan import Forged, Plan, Timing
from shieldrec.attacks.timing import DAY, Borrowed, Sessions, timing_of


@dataclass(frozen=True, kw_only=True)
class Hijack(Attack):
    """Real accounts that have rated no target gain a rating of each, and nothing else.

    They are `drawn` at "random", by "activity", or by "taste": from those most like the targets' fans.
    """

    drawn: str = "random"

    def __post_init__(self) -> None:
        super().__post_init__()
        look_up("drawn", self.drawn, DRAWS)

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        targets = np.atleast_1d(targets)
        free, moment = free_users(knowledge, accounts, spared, targets), knowledge.appears[targets].max()
        if isinstance(timing_of(self.timing), Borrowed | Sessions):
            preference = knowledge.leaves >= moment
        else:
            preference = knowledge.joins <= rng.uniform(moment, knowledge.end)
        return self._rate(knowledge, best_suited(free, accounts, [preference]), accounts, targets, rng)

    def _rate(
        self, knowledge: Knowledge, users: np.ndarray, accounts: int, targets: np.ndarray, rng: Generator
    ) -> Forged:
        """A rating of every target by `accounts` of `users`."""
        hosts = DRAWS[self.drawn](knowledge, users, accounts, targets, rng)
        earliest = np.maximum(knowledge.appears[targets].max(), knowledge.joins[hosts])
        plan = Plan(knowledge, targets, targets, self.nuke, np.zeros(accounts, int), hosts, earliest)
        return assemble(self, plan, rng)._replace(hosts=hosts)

    def _required(self, knowledge: Knowledge, targets: np.ndarray) -> np.ndarray:
        return targets


@dataclass(frozen=True, kw_only=True)
class Stolen(Hijack):
    """A careful `Hijack`: busy accounts rate during their own sessions, with a loved item's mix of stars."""

    drawn: str = "activity"
    timing: str | Timing = "sessions"
    stars: str = "mixed"


@dataclass(frozen=True, kw_only=True)
class Ring(Hijack):
    """A pool of paid real accounts. Each rates a `share` of the targets, and each target gets `days` days.

    Those lie in the later half of the log. A member rates during a session of their own if one falls
    in them. `timing` plays no part.
    """

    size: float = 0.08
    drawn: str = "activity"
    share: float = 0.4
    days: float = 21.0

    usual_targets: ClassVar[int] = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("share", self.share)
        check_number("days", self.days)

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        targets, span = np.atleast_1d(targets), self.days * DAY
        rated = knowledge.tastes[:, targets] > 0
        free = free_users(
            knowledge, accounts, np.append(spared, np.flatnonzero(rated.getnnz(1) == len(targets)))
        )
        founded = float(np.median(knowledge.times))
        users = best_suited(free, accounts, present(knowledge, founded))
        owner, items, values, _, hosts = self._rate(knowledge, users, accounts, targets, rng)
        clients = np.argsort(targets)[np.searchsorted(np.sort(targets), items)]
        kept = _jobs(rated[hosts].toarray(), max(round(self.share * len(targets)), 1), rng)[owner, clients]
        starts = [busy_moment(knowledge, max(founded, t), span, rng) for t in knowledge.appears[targets]]
        opens = np.array(starts)[clients]
        spans = np.minimum(span, knowledge.end - opens)
        wanted = opens + spans * rng.random(len(opens))
        times = near_own_visits(knowledge, hosts[owner], wanted, opens, opens + spans, rng)
        return in_order(knowledge, Forged(owner, items, values, times, hosts), kept)


def _jobs(rated: np.ndarray, each: int, rng: Generator) -> np.ndarray:
    """Members by clients: up to `each` that a member has not rated, preferring those served least so far."""
    jobs, served = np.zeros_like(rated), np.zeros(rated.shape[1])
    for member, known in enumerate(rated):
        # The noise spans a few jobs, so that members do not fall into teams with the same clients.
        turn = np.argsort(np.where(known, np.inf, served + 3 * rng.random(len(served))))
        jobs[member, turn[: min(each, (~known).sum())]] = True
        served += jobs[member]
    return jobs
