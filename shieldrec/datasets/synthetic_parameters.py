"""What a synthetic log is drawn from: its size, its catalogue and the lengths of its profiles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldrec.errors import InputError

DAY = 86_400
FIRST_DAY = 18_262  # 1 January 2020
DAYS = 730
FACTORS = 6
TASTE_CLUSTERS = 24


@dataclass(frozen=True)
class Shape:
    """The habits of one kind of site."""

    mean_length: float  # ratings per user in a log of 30,000
    length_growth: float  # profiles lengthen with this power of the log's size
    shortest: int
    items: float  # in a log of 30,000
    item_growth: float
    head: float  # the share of items that are about equally popular, before the power law sets in
    tail: float  # its exponent
    returning: float  # the share of users who come back for another session
    mean_rating: float


SHAPES = {
    "movies": Shape(50, 0.18, 20, 800, 0.6, head=0.08, tail=2.0, returning=0.42, mean_rating=3.05),
    "shop": Shape(5, 0, 1, 1500, 0.85, head=0, tail=0.9, returning=0.45, mean_rating=3.7),
}


def log_size(form: Shape, users: int | None, items: int | None, ratings: int | None) -> tuple[int, int, int]:
    """The counts of users, items and ratings, with those left out derived from the rest."""
    for name, count in {"users": users, "items": items, "ratings": ratings}.items():
        if count is not None and not (count >= 1 and count == int(count)):
            raise InputError(f"{name} is {count!r}: give a whole number of 1 or more.")
    if users is None and ratings is None:
        users, items = 600, items or 800
    wanted = ratings or (users or 0) * form.mean_length
    growth = wanted / 30_000
    items = int(items or max(form.items * growth**form.item_growth, 4 * wanted / (users or wanted), 100))
    usual = max(1, min(form.mean_length * growth**form.length_growth, items / 4))
    users = int(users or max(1, round(wanted / usual)))
    ratings = int(ratings or users * max(1, min(form.mean_length, items // 4)))
    if not users <= ratings <= users * _longest(items):
        raise InputError(
            f"ratings is {ratings:,}: with {users:,} users and {items:,} items, "
            f"give {users:,} to {users * _longest(items):,}, or leave the other sizes out."
        )
    return users, items, ratings


def profile_lengths(
    form: Shape, users: int, items: int, ratings: int, rng: np.random.Generator
) -> np.ndarray:
    """Log-normal lengths that add up to `ratings`."""
    lengths = np.full(users, max(1, min(form.shortest, int(0.4 * ratings / users))))
    activity = rng.lognormal(0, 1.15, users)
    while spare := ratings - lengths.sum():
        weights = activity * (lengths < _longest(items))
        lengths = np.minimum(lengths + rng.multinomial(spare, weights / weights.sum()), _longest(items))
    return lengths


def _longest(items: int) -> int:
    return max(1, items // 2)


@dataclass(frozen=True)
class ItemModel:
    """Items in order of release, and the taste clusters that prefer some of them."""

    released: np.ndarray
    quality: np.ndarray
    factors: np.ndarray
    clusters: np.ndarray
    cumulative_shares: (
        np.ndarray
    )  # clusters x items: each row's running share of attention, plus the row's number

    @classmethod
    def draw(cls, form: Shape, items: int, rng: np.random.Generator) -> ItemModel:
        # Most of the catalogue predates the log, so that even the longest profile can be filled on day one.
        released = (FIRST_DAY + np.linspace(-4 * DAYS, 0.9 * DAYS, items)) * DAY
        rank = rng.permutation(items) + 1.0
        popularity = (rank + form.head * items**0.75 * 800**0.25) ** -form.tail * np.exp(
            -2 * (rank / items) ** 3
        )
        quality = 0.6 * (0.5 - rank / items) + rng.normal(0, 0.38, items)
        factors = rng.normal(0, FACTORS**-0.5, (items, FACTORS))
        clusters = rng.normal(size=(TASTE_CLUSTERS, FACTORS))
        clusters *= FACTORS**0.5 / np.linalg.norm(clusters, axis=1, keepdims=True)
        cumulative_shares = np.cumsum(popularity * np.exp(clusters @ factors.T), axis=1)
        return cls(
            released,
            quality,
            factors,
            clusters,
            cumulative_shares / cumulative_shares[:, -1:] + np.arange(TASTE_CLUSTERS)[:, None],
        )

    def pick(self, cluster: np.ndarray, offered: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One of the first `offered` items for each draw, by its share in the draw's cluster."""
        points = cluster + rng.random(len(cluster)) * (self.cumulative_shares[cluster, offered - 1] - cluster)
        order = np.argsort(points)  # a search for sorted points stays in the cache
        picks = np.empty(len(points), np.int64)
        picks[order] = np.searchsorted(self.cumulative_shares.ravel(), points[order])
        return np.clip(picks - cluster * len(self.released), 0, offered - 1)
