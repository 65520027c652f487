"""What workers do to their shards of users and of items."""

from __future__ import annotations

from dataclasses import fields, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pandas as pd

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.cluster.tasks import count_memory
from shieldrec.detection.log import ItemWork, UserWork
from shieldrec.detection.workers import Result, keep_to_one_thread
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale
from shieldrec.signals.item_statistics import COUNT, ItemStatistics
from shieldrec.signals.timelines import Timelines, to_levels

Runs = TypeVar("Runs", Timelines, Audiences)

count_memory(Timelines, Audiences, Accounts)


def arrange(shard: Ratings, item_keys: np.ndarray, scale: Scale | None, timed: bool) -> Timelines:
    """A shard whose ids are keys, as timelines in order of key."""
    users = np.argsort(shard.user_ids.argsort()).astype(np.int32)[shard.users]
    items = pd.Index(item_keys).get_indexer(shard.item_ids)[shard.items]
    levels = to_levels(shard.values, scale, len(shard))
    return Timelines.arrange(
        users, items, levels, shard.times if timed else None, shard.n_users, shard.events, shard.order
    )


def join(*pieces: Runs) -> Runs:
    """Timelines, or audiences, end to end."""
    starts = np.cumsum(np.concatenate([[0], *(np.diff(piece.starts) for piece in pieces)]))
    names = [field.name for field in fields(pieces[0]) if field.name != "starts"]
    names = [name for name in names if getattr(pieces[0], name) is not None]
    columns = {name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in names}
    return type(pieces[0])(starts=starts, **columns)


def take(
    shard: Timelines | Audiences | Accounts, places: np.ndarray | range
) -> Timelines | Audiences | Accounts:
    return shard.take(np.asarray(places))


def item_sums(shard: Timelines, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """The items that the shard's users rated, and their rows of the statistics."""
    sums = ItemStatistics.of(shard, np.zeros(n_items, np.uint64)).sums
    items = np.flatnonzero(sums[:, COUNT])
    return items, sums[items]


def turn(shard: Timelines, first_user: int, item_starts: np.ndarray) -> list[Audiences]:
    """What a shard of users has for each shard of items."""
    audiences = Audiences.of(shard, item_starts[-1], first_user)
    return [audiences.take(np.arange(*ends)) for ends in pairwise(item_starts)]


def merge(*parts: Audiences) -> Audiences:
    return Audiences.merge(parts)


def judge_users(
    work: UserWork[Result], cuts: np.ndarray, keys: np.ndarray, *pieces: Timelines
) -> list[Result]:
    """`work` on each batch of a run of users. Batches begin at `cuts`."""
    keep_to_one_thread()
    timelines = join(*pieces)
    batches = (np.arange(*ends) for ends in pairwise(cuts))
    return [work(timelines.take(users), keys[users]) for users in batches]


def raters(shard: Audiences) -> np.ndarray:
    return np.sort(pd.unique(shard.users))


def accounts_of(block: Accounts, first_user: int, raters: np.ndarray) -> Accounts:
    """The rows of a block of accounts that belong to `raters`."""
    start, stop = np.searchsorted(raters, [first_user, first_user + len(block)])
    return block.take(raters[start:stop] - first_user)


def judge_items(
    work: ItemWork, cuts: np.ndarray, shard: Audiences, raters: np.ndarray, *pieces: Accounts
) -> list[pd.DataFrame]:
    """`work` on each batch of a shard of items. `pieces` hold the accounts of its `raters`."""
    keep_to_one_thread()
    accounts = Accounts.gather(pieces, len(raters))
    shard = replace(shard, users=pd.Index(raters).get_indexer(shard.users).astype(np.int32))
    return [work(shard.take(np.arange(*ends)), accounts) for ends in pairwise(cuts)]
