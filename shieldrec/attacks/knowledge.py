"""What an attacker knows of a log: statistics that are computed on first use and then kept."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from shieldrec import matching
from shieldrec.attacks.ragged import positions, starts
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings

MICROSECONDS = 1e6
DAMPING = 10


@dataclass(frozen=True, eq=False)
class Groups:
    """The log's rows by user or by item: group `g` is `rows[starts[g] : starts[g] + sizes[g]]`."""

    rows: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, count: int) -> Groups:
        # Transposing a matrix with one entry a row is a counting sort, far quicker than argsort.
        entries = (np.ones(len(codes), bool), codes, np.arange(len(codes) + 1, dtype=np.int32))
        columns = csr_matrix(entries, shape=(len(codes), count)).tocsc()
        return cls(columns.indices, columns.indptr[:-1], np.diff(columns.indptr))

    def rows_of(self, groups: np.ndarray) -> np.ndarray:
        """The rows of `groups`, one group after another."""
        sizes = self.sizes[groups]
        return self.rows[np.repeat(self.starts[groups], sizes) + positions(sizes)]


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Statistics of `ratings`, by item code and user code. Keep one to attack the same log many times."""

    ratings: Ratings

    @classmethod
    def of(cls, ratings: Ratings | Knowledge) -> Knowledge:
        """`ratings` itself if it is a `Knowledge`, or else a new one."""
        if isinstance(ratings, Knowledge):
            return ratings
        if not isinstance(ratings, Ratings):
            from shieldrec.files import as_ratings

            ratings = as_ratings(ratings)
        if not len(ratings):
            raise InputError("There are no ratings to attack: give a log with at least one.")
        return cls(ratings)

    def item_codes(self, ids: object, name: str) -> np.ndarray:
        """The codes of one item id or of several, each once. `name` is what an error calls them."""
        known = self.ratings.item_ids
        wanted = list(ids) if pd.api.types.is_list_like(ids) else [ids]  # type: ignore[call-overload]
        codes = matching.positions(wanted, known)
        if (codes < 0).any():
            unknown, example = wanted[int(codes.argmin())], known[:1].tolist()[0]
            raise InputError(
                f"The {name} {unknown!r} is not an item of the log: give an id like {example!r}."
            )
        return pd.unique(codes)

    @cached_property
    def counts(self) -> np.ndarray:
        """Ratings per item."""
        return np.bincount(self.ratings.items, minlength=self.ratings.n_items)

    @cached_property
    def ranking(self) -> np.ndarray:
        """The items, most rated first."""
        return np.argsort(-self.counts, kind="stable")

    @cached_property
    def by_user(self) -> Groups:
        return Groups.of(self.ratings.users, self.ratings.n_users)

    @cached_property
    def by_item(self) -> Groups:
        return Groups.of(self.ratings.items, self.ratings.n_items)

    @cached_property
    def by_length(self) -> np.ndarray:
        """The users, shortest profile first."""
        return np.argsort(self.by_user.sizes, kind="stable")

    @cached_property
    def connections(self) -> np.ndarray:
        """Per user, the number of ratings by other users of the items that this one rated."""
        return np.bincount(self.ratings.users, (self.counts - 1.0)[self.ratings.items])

    @cached_property
    def values(self) -> np.ndarray:
        """The ratings or counts; ones for bare interactions."""
        return np.ones(len(self.ratings)) if self.ratings.values is None else self.ratings.values

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean())

    @cached_property
    def deviation(self) -> float:
        return float(self.values.std())

    @cached_property
    def item_means(self) -> np.ndarray:
        return np.bincount(self.ratings.items, self.values) / self.counts

    @cached_property
    def damped_means(self) -> np.ndarray:
        """Item means, as if each item had ten more ratings at the global mean."""
        return (self.item_means * self.counts + DAMPING * self.mean) / (self.counts + DAMPING)

    @cached_property
    def tastes(self) -> csr_matrix:
        """Users by items: 1 / sqrt(the user's ratings x the item's), so that rare shared items count most."""
        users, items = self.ratings.users, self.ratings.items
        weights = 1 / np.sqrt(self.by_user.sizes[users] * self.counts[items].astype(float))
        return csr_matrix((weights, (users, items)), shape=(self.ratings.n_users, self.ratings.n_items))

    @cached_property
    def item_deviations(self) -> np.ndarray:
        """With the global variance as one more observation, so that an item rated once still has a spread."""
        squares = np.bincount(self.ratings.items, self.values**2) - self.counts * self.item_means**2
        return np.sqrt((np.maximum(squares, 0) + self.deviation**2) / self.counts)

    @cached_property
    def levels(self) -> np.ndarray:
        """The values that a fake may give, ascending: those that real users give, and the scale's ends."""
        scale = self.ratings.scale
        return np.union1d(pd.unique(self.values), [] if scale is None else [scale.low, scale.high])

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest of `levels`. A step that nobody uses, or a decimal too many, would betray a fake."""
        return self.levels[np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, values)]

    @cached_property
    def timed(self) -> bool:
        return self.ratings.times is not None and not np.isnan(self.ratings.times).all()

    @cached_property
    def times(self) -> np.ndarray:
        """Each row's time. A missing one counts as its user's first, and all as 0 in an untimed log."""
        times = self.ratings.times
        if times is None or not self.timed:
            return np.zeros(len(self.ratings))
        missing = np.isnan(times)
        return np.where(missing, self.joins[self.ratings.users], times) if missing.any() else times

    @cached_property
    def appears(self) -> np.ndarray:
        """Per item, the time of its first rating."""
        return self._extreme_times(np.fmin, self.ratings.items, self.ratings.n_items)

    @cached_property
    def last_rated(self) -> np.ndarray:
        """Per item, the time of its last rating."""
        return self._extreme_times(np.fmax, self.ratings.items, self.ratings.n_items)

    @cached_property
    def joins(self) -> np.ndarray:
        """Per user, the time of the first rating."""
        return self._extreme_times(np.fmin, self.ratings.users, self.ratings.n_users)

    @cached_property
    def leaves(self) -> np.ndarray:
        """Per user, the time of the last rating."""
        return self._extreme_times(np.fmax, self.ratings.users, self.ratings.n_users)

    @cached_property
    def by_appearance(self) -> np.ndarray:
        """The items, oldest first."""
        return np.argsort(self.appears, kind="stable")

    @cached_property
    def start(self) -> float:
        return float(np.fmin.reduce(np.asarray(self.ratings.times))) if self.timed else 0.0

    @cached_property
    def end(self) -> float:
        return float(self.times.max())

    @cached_property
    def tick(self) -> int:
        """The resolution of the log's times, in microseconds."""
        moments = np.round(np.concatenate([self.appears, self.leaves]) * MICROSECONDS).astype(np.int64)
        return int(np.gcd.reduce(moments - moments[0])) or int(MICROSECONDS)

    def snap_times(self, times: np.ndarray) -> np.ndarray:
        """The nearest times that the log could hold."""
        ticks = np.round((np.clip(times, self.start, self.end) - self.start) * (MICROSECONDS / self.tick))
        return (np.round(self.start * MICROSECONDS) + ticks * self.tick) / MICROSECONDS

    def timelines(self, users: np.ndarray) -> Groups:
        """Group `g` holds the rows of `users[g]` in time order, with ties by item code."""
        distinct, which = np.unique(users, return_inverse=True)
        rows, sizes = self.by_user.rows_of(distinct), self.by_user.sizes[distinct]
        owner = np.repeat(np.arange(len(distinct)), sizes)
        rows = rows[np.argsort(owner * self.ratings.n_items + self.ratings.items[rows])]
        if self.timed:
            rows = rows[np.argsort(owner + 1j * self.times[rows], kind="stable")]
        return Groups(rows, starts(sizes)[which], sizes[which])

    def first_from(self, lines: Groups, users: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """Where in `lines.rows`, the `timelines` of `users`, each user's ratings from their moment begin."""
        # Complex numbers sort by their real part, and then by the imaginary one.
        keys = self.ratings.users[lines.rows] + 1j * self.times[lines.rows]
        return np.searchsorted(keys, users + 1j * moments)

    def _extreme_times(self, extreme: np.ufunc, codes: np.ndarray, count: int) -> np.ndarray:
        if not self.timed:
            return np.zeros(count)
        found = np.full(count, np.nan)
        extreme.at(found, codes, self.ratings.times)
        return np.where(np.isnan(found), self.start, found)
