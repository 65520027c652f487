"""Recommenders whose profiles are the averages of user segments."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from shieldrec.compiled import compiled
from shieldrec.ratings import Ratings
from shieldrec.recommenders.base import Recommender
from shieldrec.recommenders.profiles import pearson, with_values
from shieldrec.threads import single_threaded


@dataclass(eq=False, kw_only=True)
class Segments(Recommender):
    """A segment's profile is sum(m * deviation) / (sum(m) + shrinkage), over its members who rated the item.

    m is the user's membership. A user is compared with the `segments` profiles by Pearson correlation.
    """

    neighbours: int = 10
    least_similarity: float = 0.1
    damping: float = 0.3
    segments: int = 30
    shrinkage: float = 0.5
    iterations: int = 50
    seed: int = 0

    @abstractmethod
    def _memberships(self, deviations: csr_matrix, ratings: Ratings) -> csr_matrix:
        """Users by segments."""

    def _learn(self, deviations: csr_matrix, ratings: Ratings) -> csr_matrix:
        self.memberships_ = self._memberships(deviations, ratings)
        members = self.memberships_.toarray()
        support, totals = (
            (with_values(deviations, np.ones(deviations.nnz)).T @ members).T,
            (deviations.T @ members).T,
        )
        held = np.nonzero(support)
        profiles = csr_matrix((totals[held] / (support[held] + self.shrinkage), held), support.shape)
        self._columns = profiles.tocsc()
        return profiles

    def _similarities(self, deviations: csr_matrix, own: np.ndarray) -> np.ndarray:
        return pearson(deviations, self._columns, significance=1)


@dataclass(eq=False, kw_only=True)
class KMeansSegments(Segments):
    """Each user belongs to one k-means cluster of the centred rating vectors, scaled to length 1."""

    @single_threaded()  # OpenMP's threads spin, which is ten times slower beside other work
    def _memberships(self, deviations: csr_matrix, ratings: Ratings) -> csr_matrix:
        count = min(self.segments, ratings.n_users)
        clusters = KMeans(count, init="random", n_init=1, max_iter=self.iterations, random_state=self.seed)
        labels = clusters.fit_predict(normalize(deviations))
        return csr_matrix((np.ones(len(labels)), (np.arange(len(labels)), labels)), (len(labels), count))


@dataclass(eq=False, kw_only=True)
class PLSASegments(Segments):
    """A user belongs, with weight P(z|u), to each latent class z for which that reaches `threshold`.

    Hofmann's aspect model P(i|u) = sum over z of P(z|u) P(i|z) is fitted by EM. A rating counts as that
    many observations of its pair, on a scale moved to run from 1 to 5.
    """

    shrinkage: float = 0.1
    threshold: float = 0.035

    def _memberships(self, deviations: csr_matrix, ratings: Ratings) -> csr_matrix:
        matrix, rng = ratings.to_matrix(), np.random.default_rng(self.seed)
        counts = np.interp(matrix.data, (self.scale_.low, self.scale_.high), (1, 5)).astype(np.float32)
        users, items = (
            rng.uniform(0.1, 1, (size, self.segments)).astype(np.float32) for size in matrix.shape
        )
        for _ in range(self.iterations):
            users, items = _expected_counts(matrix.indptr, matrix.indices, counts, users, items)
            # The floor keeps the numbers clear of subnormals, on which arithmetic is many times slower.
            users = np.maximum(users / users.sum(axis=1, keepdims=True), 1e-12)
            items = np.maximum(items / items.sum(axis=0), 1e-12)
        return csr_matrix(np.where(users >= self.threshold, users, 0), dtype=float)


@compiled(fastmath=True)
def _expected_counts(
    starts: np.ndarray, columns: np.ndarray, counts: np.ndarray, users: np.ndarray, items: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One E-step, summed at once into users by classes and items by classes."""
    by_user, by_item = np.zeros_like(users), np.zeros_like(items)
    for user in range(len(users)):
        for entry in range(starts[user], starts[user + 1]):
            item, likelihood = columns[entry], np.float32(0)
            for z in range(users.shape[1]):
                likelihood += users[user, z] * items[item, z]
            weight = counts[entry] / likelihood
            for z in range(users.shape[1]):
                by_user[user, z] += weight * items[item, z]
            for z in range(users.shape[1]):
                by_item[item, z] += weight * users[user, z]
    return by_user * users, by_item * items
