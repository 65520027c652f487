"""On a log of events, what the added accounts do with each item: view it, buy it, review it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec.attacks.fakes import Fakes
from shieldrec.errors import InputError
from shieldrec.events import ENGAGED, REVIEWED, VIEWED
from shieldrec.ratings import Ratings
from shieldrec.tables.event_types import TYPES

EVENT_KINDS = {name: TYPES[name].bit for name in ("view", "cart", "purchase", "review")}


def with_events(fakes: Fakes, log: Ratings, rng: Generator) -> Fakes:
    """`fakes` with the `events` and `stars` that `log` has.

    Each pair does what a real pair of its weight did, on the same item where there is one. Given
    `fakes.event`, each is one such event instead. An attack's reviews of its targets get the extreme stars.
    """
    kind = EVENT_KINDS[fakes.event] if fakes.event else 0
    if log.events is None and not kind:
        return fakes
    if log.events is None or (log.scale and kind in (VIEWED, ENGAGED)):
        raise InputError(f"event is {fakes.event!r}, but the log has no such events: leave it out.")
    items = log.item_ids.get_indexer(fakes.item_ids)[fakes.items]
    if not kind:
        real = draw_alike([log.values, log.items], [fakes.values, items], rng)
        fakes = replace(fakes, events=log.events[real], stars=None if log.stars is None else log.stars[real])
    elif log.scale:
        fakes = replace(fakes, events=np.full(len(fakes), kind | REVIEWED, np.uint8))
    else:
        fakes = _single_events(fakes, log, items, kind, rng)
    if fakes.stars is None or log.star_scale is None:
        return fakes
    aimed = fakes.item_ids.isin(() if fakes.honest else fakes.targets)[fakes.items] & ~np.isnan(fakes.stars)
    extreme = log.star_scale.low if fakes.nuke else log.star_scale.high
    return replace(fakes, stars=np.where(aimed, extreme, fakes.stars), star_scale=log.star_scale)


def draw_alike(real: Sequence[Any], wanted: Sequence[Any], rng: Generator) -> np.ndarray:
    """For each row of the columns `wanted`, a random one of `real` that shares the most leading columns."""
    count, sizes = len(real[0]), []
    key = np.zeros(count + len(wanted[0]), np.int64)
    for columns in zip(real, wanted, strict=True):
        codes, distinct = pd.factorize(np.concatenate(columns), use_na_sentinel=False)
        key = key * len(distinct) + codes
        sizes.append(len(distinct))
    order = np.argsort(key[:count], kind="stable")
    ordered, asked = key[order], key[count:]
    low, high = np.zeros(len(asked), int), np.full(len(asked), count)
    for agreeing in range(1, len(sizes) + 1):
        width = int(np.prod(sizes[agreeing:]))
        first, last = (np.searchsorted(ordered, (asked // width + end) * width) for end in (0, 1))
        low, high = np.where(first < last, [first, last], [low, high])
    return order[rng.integers(low, high)]


def _single_events(fakes: Fakes, log: Ratings, items: np.ndarray, kind: int, rng: Generator) -> Fakes:
    """One event of `kind` for each pair. It weighs what a real pair with that event alone does at least."""
    if not (np.asarray(log.events) & kind).any():
        raise InputError(f"event is {fakes.event!r}, but the log has no such events: choose another.")
    stars = None if log.stars is None else np.full(len(fakes), np.nan)
    if kind == REVIEWED and log.stars is not None:
        starred = ~np.isnan(log.stars)
        stars = log.stars[starred][draw_alike([log.items[starred]], [items], rng)]
    weights = np.asarray(log.values)[log.events == kind]
    values = np.full(len(fakes), weights.min() if len(weights) else float(TYPES[str(fakes.event)].weight))
    return replace(fakes, values=values, events=np.full(len(fakes), kind, np.uint8), stars=stars)
