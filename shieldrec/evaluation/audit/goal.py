"""What an attack must achieve, and how many accounts a few runs suggest that it takes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import logit

from shieldrec.evaluation.audit.runs import Outcome

# Until it is measured: the rise in an attack's lead when its accounts grow e-fold.
SLOPE = 3.0
# Beyond this lead, reach is too near 0 or 1 to extrapolate from.
NEAR = 4.0
FAR = 8.0
STRIDE = 3.0


@dataclass(frozen=True)
class Goal:
    """A push must reach a `share` of the users' `top` lists, and a nuke cut the `honest` reach to that share
    of itself. On a shelf, a push must enter the top and a nuke must drive the item out.
    """

    share: float
    top: int
    nuke: bool
    honest: float

    @property
    def reach(self) -> float:
        return self.share * self.honest if self.nuke else self.share

    def met(self, reach: float) -> bool:
        return reach <= self.reach if self.nuke else reach >= self.reach

    def lead(self, outcome: Outcome) -> float:
        """At least 0 if the goal is met, and the larger the more easily.

        It is logit(effect) - logit(the goal's effect), where the effect is the share of the way from the
        honest reach to 1, or for a nuke to 0. On a shelf it is the logarithm of the rank's ratio to the cut.
        """
        if math.isnan(outcome.reach):
            return -FAR
        if math.isnan(outcome.rank):
            effects = (np.array([outcome.reach, self.reach]) - self.honest) / ((not self.nuke) - self.honest)
            distance = np.subtract(*logit(effects.clip(1e-4, 1 - 1e-4)))
        else:
            distance = math.log(outcome.rank / (self.top + 0.25))
        return min(abs(float(distance)) + 1e-9, FAR) * (1 if self.met(outcome.reach) else -1)


@dataclass(frozen=True)
class Bracket:
    """One attack's lead by number of accounts. It fell short with `low`, and met the goal with `high`.

    The lead is taken to be linear in the logarithm of the accounts, with `slope`. That only steers the
    search: every price is measured.
    """

    leads: Mapping[int, float]
    slope: float

    @property
    def high(self) -> float:
        return min((size for size, lead in self.leads.items() if lead >= 0), default=math.inf)

    @property
    def low(self) -> int:
        return max((size for size in self.leads if size < self.high), default=0)

    @property
    def nearest(self) -> int:
        """The end whose run came closer to the goal."""
        ends = (size for size in self.leads if size in (self.low, self.high))
        return min(ends, key=lambda size: abs(self.leads[size]))

    @property
    def rough(self) -> bool:
        """Whether the estimate is no more than a guess."""
        return abs(self.leads[self.nearest]) > NEAR and self.high > 1.3 * self.low + 1

    @property
    def estimate(self) -> int:
        """The accounts that just meet the goal: extrapolated from a near miss, or else by bisection."""
        if abs(lead := self.leads[self.nearest]) <= NEAR:
            size = self.nearest * math.exp(-lead / self.slope)
        elif self.low and self.high < math.inf:
            size = math.sqrt(self.low * self.high)
        else:
            size = self.low * STRIDE or self.high / STRIDE
        return int(min(max(round(size), self.low + 1), self.high))

    def far_above(self, accounts: int) -> bool:
        """Whether the attack won so narrowly, with over twice `accounts`, that those would fall short even at
        a third of the slope."""
        if not 2 * accounts < self.high < math.inf:
            return False
        return self.leads[int(self.high)] < self.slope / 3 * math.log(self.high / accounts)


def typical_slope(curves: Iterable[Mapping[int, float]], otherwise: float) -> float:
    """The median slope between runs of one attack that differ clearly in size (Theil and Sen), at least 1."""
    slopes = [
        (leads[large] - leads[small]) / math.log(large / small)
        for leads in curves
        for small, large in combinations(sorted(leads), 2)
        if large > 1.3 * small and max(abs(leads[small]), abs(leads[large])) <= NEAR
    ]
    return max(float(np.median(slopes or [otherwise])), 1)
