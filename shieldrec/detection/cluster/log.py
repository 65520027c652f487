"""The detector's view of a log on a cluster."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from operator import getitem
from typing import Any

import numpy as np
import pandas as pd
from distributed import Future

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.cluster import shards
from shieldrec.detection.cluster.spread import Spread
from shieldrec.detection.cluster.tasks import Cluster
from shieldrec.detection.log import ItemWork, Log, UserWork, batches, code_items
from shieldrec.detection.workers import Result, Workers
from shieldrec.scale import Scale
from shieldrec.signals.item_statistics import ItemStatistics
from shieldrec.signals.timelines import Timelines

BATCHES_PER_TASK = 10
BLOCK_USERS = 250_000
MOST_RUNS = 256


@dataclass(frozen=True, eq=False)
class Shelf:
    """Shard s holds the users, or items, from `starts[s]` to `starts[s + 1]`."""

    cluster: Cluster
    shards: list[Future]
    starts: np.ndarray

    def pieces(self, ordered: np.ndarray) -> Iterator[Future]:
        for shard, start, ends in zip(
            self.shards, self.starts, pairwise(np.searchsorted(ordered, self.starts)), strict=False
        ):
            if ends[0] < ends[1]:
                yield self.cluster.submit(shards.take, shard, ordered[slice(*ends)] - start)

    def take(self, chosen: np.ndarray) -> Any:
        # With nothing chosen, one row is fetched all the same, for the types of its columns.
        ordered, places = np.unique(chosen if len(chosen) else [0], return_inverse=True)
        return shards.join(*self.cluster.results(self.pieces(ordered))).take(places[: len(chosen)])


@dataclass(frozen=True, eq=False)
class ClusterLog(Log):
    """Workers hold the ratings twice, by user and by item, and this process a row per user and per item.

    Work is cut into the batches that one process would use, so that even the rounding is the same.
    """

    cluster: Cluster
    by_user: Shelf
    item_counts: np.ndarray

    @classmethod
    def of(
        cls,
        spread: Spread,
        workers: Workers,
        known_items: np.ndarray | None,
        scale: Scale | None,
        untimed: bool,
    ) -> ClusterLog:
        cluster, timed = spread.cluster, spread.timed and not untimed
        codes, item_ids, item_keys = code_items(spread.item_ids, spread.item_counts, known_items)
        counts = np.bincount(codes, spread.item_counts, len(item_keys)).astype(np.int64)
        shared = cluster.share(item_keys)
        timelines = [cluster.submit(shards.arrange, shard, shared, scale, timed) for shard in spread.shards]
        users = (spread.user_ids, spread.keys, spread.places, spread.lengths)
        by_user = Shelf(cluster, timelines, spread.starts)
        return cls(*users, item_ids, item_keys, scale, timed, workers, cluster, by_user, counts)

    @cached_property
    def by_item(self) -> Shelf:
        submit, runs = self.cluster.submit, _runs(self.item_counts)
        starts = np.array([0, *(cuts[-1] for cuts in runs)])
        turned = [
            submit(shards.turn, shard, int(first), starts)
            for shard, first in zip(self.by_user.shards, self.by_user.starts, strict=False)
        ]
        parcels = [[submit(getitem, part, run) for run in range(len(runs))] for part in turned]
        return Shelf(
            self.cluster, [submit(shards.merge, *parts) for parts in zip(*parcels, strict=True)], starts
        )

    def take(self, users: np.ndarray) -> Timelines:
        return self.by_user.take(users)

    def audiences(self, items: np.ndarray) -> Audiences:
        return self.by_item.take(items)

    def statistics(self, genres: np.ndarray) -> ItemStatistics:
        tasks = (self.cluster.submit(shards.item_sums, shard, len(genres)) for shard in self.by_user.shards)
        statistics = ItemStatistics.of(self.take(np.zeros(0, int)), genres)
        for items, sums in self.cluster.results(tasks):
            statistics.sums[items] += sums
        return statistics

    def map_users(self, work: UserWork[Result]) -> list[Result]:
        shared, runs = self.cluster.share(work), _runs(self.lengths)

        def start(cuts: np.ndarray) -> Future:
            users = np.arange(cuts[0], cuts[-1])
            known = (cuts - cuts[0], self.keys[users])
            return self.cluster.submit(shards.judge_users, shared, *known, *self.by_user.pieces(users))

        return list(chain(*self.cluster.results(map(start, runs), "Judging accounts", len(runs))))

    def map_items(self, work: ItemWork, accounts: Accounts) -> list[pd.DataFrame]:
        share, submit, runs = self.cluster.share, self.cluster.submit, _runs(self.item_counts)
        users = np.array_split(np.arange(len(accounts)), len(accounts) // BLOCK_USERS + 1)
        shared, blocks = share(work), {int(block[0]): share(accounts.take(block)) for block in users}

        def start(shard: Future, cuts: np.ndarray) -> Future:
            raters = submit(shards.raters, shard)
            pieces = [submit(shards.accounts_of, block, first, raters) for first, block in blocks.items()]
            return submit(shards.judge_items, shared, cuts - cuts[0], shard, raters, *pieces)

        return list(
            chain(*self.cluster.results(map(start, self.by_item.shards, runs), "Judging items", len(runs)))
        )


def _runs(sizes: np.ndarray) -> list[np.ndarray]:
    """For each task, where its batches begin and the last one ends."""
    cuts = np.cumsum([0, *map(len, batches(sizes))])
    step = max(BATCHES_PER_TASK, len(cuts) // MOST_RUNS + 1)
    return [cuts[first : first + step + 1] for first in range(0, len(cuts) - 1, step)]
