"""A log in the detector's own order, and the few things that the detector does to the whole of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.table import Audiences, ItemIndex
from shieldrec.detection.workers import Result, Workers
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale
from shieldrec.signals.item_statistics import ItemStatistics
from shieldrec.signals.timelines import Timelines, id_keys, popularity_ranks, to_levels

BATCH_RATINGS = 120_000
BATCH_USERS = 8192
SAMPLE_RATINGS = 150_000

UserWork = Callable[[Timelines, np.ndarray], Result]
ItemWork = Callable[[Audiences, Accounts], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Log(ABC):
    """Users are in order of the hash of their ids, so the first n are a fair sample whatever the order of
    the rows. Items are coded from the most rated. `places` gives the row of each of the caller's users."""

    user_ids: pd.Index
    keys: np.ndarray
    places: np.ndarray
    lengths: np.ndarray
    item_ids: pd.Index
    item_keys: np.ndarray
    scale: Scale | None
    timed: bool
    workers: Workers

    def sample(self, eligible: np.ndarray, ratings: int = SAMPLE_RATINGS) -> tuple[np.ndarray, Timelines]:
        """The first of the users that a mask selects, up to so many `ratings`, and their timelines."""
        users = np.flatnonzero(eligible)
        users = users[: np.searchsorted(np.cumsum(self.lengths[users]), ratings) + 1]
        return users, self.take(users)

    @abstractmethod
    def take(self, users: np.ndarray) -> Timelines: ...

    @abstractmethod
    def audiences(self, items: np.ndarray) -> Audiences: ...

    @abstractmethod
    def statistics(self, genres: np.ndarray) -> ItemStatistics: ...

    @abstractmethod
    def map_users(self, work: UserWork[Result]) -> Iterable[Result]:
        """`work(timelines, keys)` for each batch of users. On a cluster, `work` is pickled."""

    @abstractmethod
    def map_items(self, work: ItemWork, accounts: Accounts) -> list[pd.DataFrame]:
        """`work(audiences, accounts)` for each batch of items. A cluster gives it only the accounts of those
        items' raters, renumbered in the same order: it must not count them, or return their numbers."""


@dataclass(frozen=True, eq=False)
class MemoryLog(Log):
    """A log that this process holds."""

    timelines: Timelines

    @classmethod
    def of(
        cls, ratings: Ratings, workers: Workers, known_items: np.ndarray | None, scale: Scale | None
    ) -> MemoryLog:
        keys = id_keys(ratings.user_ids)
        order = np.argsort(keys)
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        codes, item_ids, item_keys = code_items(ratings.item_ids, np.bincount(ratings.items), known_items)
        levels = to_levels(ratings.values, scale, len(ratings))
        timelines = Timelines.arrange(
            places[ratings.users],
            codes[ratings.items],
            levels,
            ratings.times,
            len(order),
            ratings.events,
            ratings.order,
            each=workers.map,
        )
        users = (ratings.user_ids[order], keys[order], places, timelines.lengths)
        timed = not np.isnan(timelines.times).all()
        return cls(*users, item_ids, item_keys, scale, timed, workers, timelines)

    @cached_property
    def _by_item(self) -> ItemIndex:
        return ItemIndex.of(self.timelines, len(self.item_keys))

    def take(self, users: np.ndarray) -> Timelines:
        return self.timelines.take(users)

    def audiences(self, items: np.ndarray) -> Audiences:
        return self._by_item.take(items)

    def statistics(self, genres: np.ndarray) -> ItemStatistics:
        return ItemStatistics.of(self.timelines, genres)

    def map_users(self, work: UserWork[Result]) -> Iterable[Result]:
        def run(users: np.ndarray) -> Result:
            return work(self.take(users), self.keys[users])

        return self.workers.stream(run, batches(self.lengths), "Judging accounts")

    def map_items(self, work: ItemWork, accounts: Accounts) -> list[pd.DataFrame]:
        tasks = batches(np.diff(self._by_item.starts))
        return self.workers.map(lambda items: work(self.audiences(items), accounts), tasks, "Judging items")


def code_items(
    ids: pd.Index, counts: np.ndarray, known: np.ndarray | None
) -> tuple[np.ndarray, pd.Index, np.ndarray]:
    """Each item's code, and each code's id and key. Items that a fit has seen keep their codes."""
    keys = id_keys(ids)
    ranked = keys[np.argsort(popularity_ranks(counts, keys))]
    ranked = pd.unique(ranked if known is None else np.concatenate([known, ranked]))
    codes = pd.Index(ranked).get_indexer(keys).astype(np.int32)
    places = np.zeros(len(ranked), np.intp)
    places[codes] = np.arange(len(codes))
    return codes, ids[places], ranked


def batches(sizes: np.ndarray) -> list[np.ndarray]:
    """Runs of rows of bounded total size and count."""
    cost = np.cumsum(np.maximum(sizes, BATCH_RATINGS // BATCH_USERS)) // BATCH_RATINGS
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(cost)) + 1)
