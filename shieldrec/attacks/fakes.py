"""Injected ratings with their ground truth, and how they join a log."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec.attacks.budget import Budget
from shieldrec.attacks.ids import ids_like, new_ids
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.plan import Forged
from shieldrec.errors import InputError
from shieldrec.events import REVIEWED, VIEWED
from shieldrec.ratings import Ratings


@dataclass(frozen=True, eq=False, repr=False)
class Fakes(Ratings):
    """The rows that an attack or an honest event adds, and nothing else.

    `user_ids` are all the accounts that it uses. Those of an attack are `created`, or are real users who were
    `hijacked`. `targets` are the ids of the items pushed or, if `nuke`, nuked, and `anchors` those of the
    selected items that every profile holds. `event` and `budget` are the attack's.

    An event is `honest`, so it has neither created nor hijacked accounts. Its `targets` are the items that it
    is about, and the log lacks its `newcomers` and `new_items`.
    """

    created: tuple[Any, ...] = ()
    hijacked: tuple[Any, ...] = ()
    targets: tuple[Any, ...] = ()
    nuke: bool = False
    anchors: tuple[Any, ...] = ()
    honest: bool = False
    newcomers: tuple[Any, ...] = ()
    new_items: tuple[Any, ...] = ()
    event: str | None = None
    budget: Budget = Budget()  # noqa: RUF009 (it is frozen)

    @property
    def direction(self) -> str:
        return "nuke" if self.nuke else "push"


def name_accounts(
    ratings: Ratings, forged: Forged, earlier: Sequence[Fakes], reserved: Any, rng: Generator
) -> Fakes:
    """`forged` with ids in place of codes. New ids avoid the `reserved` and the `earlier` attacks'."""
    new, taken, taken_items = forged.hosts < 0, ratings.user_ids, ratings.item_ids
    if len(reserved):
        taken = taken.append(ids_like(pd.Index(reserved).dropna(), taken)).unique()
    for fakes in earlier:
        taken = taken.append(fakes.user_ids).unique()
        taken_items = taken_items.append(fakes.item_ids).unique()
    created, hijacked = new_ids(taken, int(new.sum()), rng), ratings.user_ids[forged.hosts[~new]]
    users = np.where(new, np.cumsum(new), new.sum() + np.cumsum(~new)) - 1
    items, kept = pd.factorize(forged.items)
    new_items = new_ids(taken_items, max(int(kept.max()) + 1 - ratings.n_items, 0), rng)
    item_ids = (ratings.item_ids.append(new_items) if len(new_items) else ratings.item_ids)[kept]
    times = forged.times
    if ratings.times is not None and (untimed := np.isnan(ratings.times).mean()):
        times = np.where(rng.random(len(items)) < untimed, np.nan, 0.0 if times is None else times)
    return Fakes(
        users[forged.owner].astype(np.int32),
        items.astype(np.int32),
        forged.values,
        times,
        created.append(hijacked) if len(hijacked) else created,
        item_ids,
        ratings.scale,
        order=None if ratings.order is None else _places(ratings, forged, rng),
        created=tuple(created.tolist()),
        hijacked=tuple(hijacked.tolist()),
        new_items=tuple(new_items[new_items.isin(item_ids)].tolist()),
    )


def _places(ratings: Ratings, forged: Forged, rng: Generator) -> np.ndarray:
    """Each row's `order`: a new account's from 1, and a real account's at random among its own."""
    own = pd.Series(ratings.order).groupby(ratings.users).agg(["min", "max"]).to_numpy()
    first, last = own[forged.hosts[forged.owner]].T
    among_own = first - 0.5 + rng.integers(np.nan_to_num(last - first).astype(int) + 2)
    numbered = pd.Series(forged.owner).groupby(forged.owner).cumcount() + 1
    return np.where(forged.hosts[forged.owner] < 0, numbered, among_own)


def inject(ratings: Ratings, *attacks: Fakes) -> Ratings:
    """The poisoned log: the genuine rows first, unchanged and in their order, then each attack's.

    Where the log has events and an attack's rows have none, they are views, or reviews without a purchase.
    """
    log = Knowledge.of(ratings).ratings
    for fakes in attacks:
        users, items = log.user_ids.get_indexer(fakes.user_ids), log.item_ids.get_indexer(fakes.item_ids)
        unknown, novel = items < 0, fakes.item_ids.isin(fakes.new_items)
        same_columns = (log.values is None, log.times is None) == (fakes.values is None, fakes.times is None)
        if (unknown & ~novel).any() or not same_columns:
            raise InputError("These fakes were made for another log: run the attack on this one.")
        if (novel & ~unknown).any():
            raise InputError(
                f"The new item {fakes.new_items[0]!r} of an event is already in use: "
                "run each further event with beside=[the earlier ones]."
            )
        if unknown.any():
            items[unknown] = log.n_items + np.arange(unknown.sum())
            log = replace(log, item_ids=log.item_ids.append(fakes.item_ids[unknown]))
        if (users >= 0).any():
            _refuse_clash(log, fakes, users, items)
        new = users < 0
        users[new] = log.n_users + np.arange(new.sum())
        plain = np.full(len(fakes), REVIEWED if log.scale else VIEWED, np.uint8)
        added = {"events": plain, "stars": np.full(len(fakes), np.nan), "order": np.arange(len(fakes))}
        added |= fakes.arrays
        columns: Any = {name: np.append(column, added[name]) for name, column in log.arrays.items()}
        log = replace(
            log,
            users=np.concatenate([log.users, users[fakes.users]], dtype=np.int32),
            items=np.concatenate([log.items, items[fakes.items]], dtype=np.int32),
            user_ids=log.user_ids.append(fakes.user_ids[new]) if new.any() else log.user_ids,
            **columns,
        )
    return log


def _refuse_clash(log: Ratings, fakes: Fakes, users: np.ndarray, items: np.ndarray) -> None:
    rows = np.isin(log.users, users)
    pairs = log.users[rows].astype(np.int64) * log.n_items + log.items[rows]
    repeats = np.isin(users[fakes.users] * log.n_items + items[fakes.items], pairs)
    clashes = fakes.user_ids.isin(fakes.created + fakes.newcomers) & (users >= 0)
    clashes[fakes.users[repeats]] = True
    if clashes.any():
        raise InputError(
            f"The account {fakes.user_ids[clashes].tolist()[0]!r} of an attack is already in use: "
            "run each further attack with beside=[the earlier fakes]."
        )
