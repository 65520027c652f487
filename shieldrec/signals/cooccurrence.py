"""Residual co-occurrence: items that go together beyond what taste explains, such as a film and its sequel.

Real users rate such pairs together. A profile drawn from a model of tastes, however good, does not.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from shieldrec.compiled import compiled
from shieldrec.signals.neighbours import nearest
from shieldrec.signals.svd import randomised_svd
from shieldrec.signals.timelines import Timelines

COOCCURRENCE_FEATURES = ("share of co-occurring items", "agreement on co-occurring items")
ITEMS = 1000
RANK = 12
PARTNERS = 3
FEWEST_RATERS = 15


@dataclass(frozen=True, eq=False)
class Cooccurrence:
    """A row for each of the most rated items. A linear model of taste gives a profile's chance of holding
    an item as its share of the users (`shares`) plus the projection on `factors`. `partners` are the items
    that correlate most with it once that is taken away, and `weights` the squares of those correlations."""

    shares: np.ndarray
    factors: np.ndarray
    partners: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, users: Timelines, seed: int = 0) -> Cooccurrence:
        ones = np.ones(len(users.items), np.float32)
        rated = csr_matrix((ones, users.items, users.starts))[:, :ITEMS].toarray()
        shares = rated.mean(axis=0)
        rated -= shares
        tastes, factors = randomised_svd(rated, RANK, seed)
        rest = (rated - tastes @ factors.T).T
        partners, correlations = nearest(rest, rest, PARTNERS, skip=np.arange(len(rest)))
        # The best of many correlations between rare items is high by chance.
        raters = np.minimum(shares[:, None], shares[partners]) * len(users)
        chance = 3 / np.sqrt(len(users)) + 1 / np.sqrt(raters + 1) / 2
        weights = np.where((correlations > chance) & (raters >= FEWEST_RATERS), correlations**2, 0)
        weights = weights * raters / (raters + 10)
        return cls(shares, np.ascontiguousarray(factors), partners.clip(0), weights.astype(np.float32))

    def features(self, timelines: Timelines, departures: np.ndarray) -> np.ndarray:
        """The `COOCCURRENCE_FEATURES` of each profile. `departures` are its ratings less the items' means."""
        features = np.zeros((len(timelines), 2), np.float32)
        model = self.shares, self.factors, self.shares @ self.factors, self.partners, self.weights
        scratch = np.full(len(self.shares), -1, np.int32), np.zeros(self.factors.shape[1], np.float32)
        _features(timelines.starts, timelines.items, departures, *model, *scratch, features)
        return features


@compiled(fastmath=True)
def _features(
    starts: np.ndarray,
    items: np.ndarray,
    departures: np.ndarray,
    shares: np.ndarray,
    factors: np.ndarray,
    centre: np.ndarray,
    partners: np.ndarray,
    weights: np.ndarray,
    latest: np.ndarray,
    taste: np.ndarray,
    features: np.ndarray,
) -> None:
    for user in range(len(starts) - 1):
        first, end = starts[user], starts[user + 1]
        for axis in range(len(taste)):
            taste[axis] = -centre[axis]
        bias = 0.0
        for row in range(first, end):
            bias += departures[row] / (end - first)
            if items[row] < len(shares):
                latest[items[row]] = row
                for axis in range(len(taste)):
                    taste[axis] += factors[items[row], axis]
        together = usual = agreement = spread = 0.0
        for row in range(first, end):
            item = items[row]
            for slot in range(partners.shape[1] if item < len(shares) else 0):
                partner, weight = partners[item, slot], weights[item, slot]
                if weight > 0:
                    own, other = shares[item], shares[partner]
                    for axis in range(len(taste)):
                        own += taste[axis] * factors[item, axis]
                        other += taste[axis] * factors[partner, axis]
                    surprise = max(1 - own, 0.0)
                    together += weight * surprise * ((latest[partner] >= first) - other)
                    usual += weight * np.sqrt(weight) * surprise * surprise
                    if latest[partner] >= first:
                        here, there = departures[row] - bias, departures[latest[partner]] - bias
                        agreement += weight * here * there
                        spread += weight * (here * here + there * there) / 2
        features[user, 0] = (together - 0.8 * usual) / np.sqrt(usual + 0.1)
        features[user, 1] = (agreement - 0.4 * spread) / (spread + 0.005)
