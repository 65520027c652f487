"""A seeded rating log with the traits of a real one."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd

from shieldrec.datasets.synthetic_parameters import (
    DAY,
    DAYS,
    FIRST_DAY,
    SHAPES,
    ItemModel,
    Shape,
    log_size,
    profile_lengths,
)
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale

BATCH_RATINGS = 200_000


def synthetic(
    users: int | None = None,
    items: int | None = None,
    ratings: int | None = None,
    shape: str = "movies",
    seed: int = 0,
) -> Ratings:
    """Make a log of 1 to 5 star ratings with times, from nothing but a seed.

    `shape` is "movies" (long profiles, like MovieLens) or "shop" (a few ratings each, and a few
    blockbusters). Sizes left out follow from those given; with none, there are 600 users and 800 items.
    The counts of users and ratings are exact. Items that nobody rated are left out.

    rating = round(mean + item bias + user bias + user factors . item factors + noise)
    """
    if shape not in SHAPES:
        raise InputError(f"shape is {shape!r}: choose {' or '.join(map(repr, SHAPES))}.")
    form, rng = SHAPES[shape], np.random.default_rng(seed)
    users, items, ratings = log_size(form, users, items, ratings)
    item_model = ItemModel.draw(form, items, rng)
    lengths = profile_lengths(form, users, items, ratings, rng)
    first_row = np.append(0, np.cumsum(lengths))
    rated, values, times = np.empty(ratings, np.int32), np.empty(ratings), np.empty(ratings)
    bounds = np.unique(np.append(np.searchsorted(first_row, np.arange(0, ratings, BATCH_RATINGS)), users))
    for start, stop in pairwise(bounds):
        rows = slice(first_row[start], first_row[stop])
        rated[rows], values[rows], times[rows] = _profiles(form, item_model, lengths[start:stop], rng)
    codes, kept = pd.factorize(rated)
    # The catalogue is in order of release, which the ids must not tell.
    item_numbers = rng.permutation(items)[kept]
    return Ratings(
        np.repeat(np.arange(users, dtype=np.int32), lengths),
        codes.astype(np.int32),
        values,
        times,
        pd.Index([str(number) for number in range(1, users + 1)]),
        pd.Index([str(number) for number in (item_numbers + 1).tolist()]),
        Scale(1.0, 5.0, 1.0),
        (f"Made a synthetic log of {ratings:,} ratings ({shape}, seed {seed}).",),
    )


def _profiles(
    form: Shape, item_model: ItemModel, lengths: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The items, ratings and times of some users, each user's in order of time."""
    count = len(lengths)
    clusters = rng.integers(len(item_model.clusters), size=(count, 2))
    returns = rng.random(count) < form.returning * (lengths / lengths.mean()) ** 0.3
    sessions = 1 + returns * (1 + rng.poisson(lengths**0.5 / 3))
    starts = _session_starts(sessions, rng)
    session, item = _choose(item_model, clusters, lengths, sessions, starts, rng)
    user = np.repeat(np.arange(count), lengths)

    taste = 0.7 * item_model.clusters[clusters[:, 0]] + 0.3 * item_model.clusters[clusters[:, 1]]
    taste += rng.normal(0, 0.5, taste.shape)
    affinity = 0.55 * np.einsum("ij,ij->i", taste[user], item_model.factors[item])
    noise = rng.normal(size=len(user)) * rng.lognormal(-0.25, 0.25, count)[user]
    score = form.mean_rating + item_model.quality[item] + rng.normal(0, 0.4, count)[user] + affinity + noise

    # People rate a page at a time: what is on one page shares its second.
    new_page = rng.random(len(user)) < rng.beta(4, 4, count)[user]
    clock = np.cumsum(
        new_page * np.ceil(rng.lognormal(3.1, 0.9, len(user)) * rng.lognormal(0, 0.4, count)[user])
    )
    opened = np.maximum.accumulate(np.where(np.diff(session, prepend=-1) > 0, clock, 0))
    return item, np.clip(np.round(score), 1, 5), starts[session] + clock - opened


def _session_starts(sessions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """When each session begins: days to months apart, mostly in the evening."""
    first = np.cumsum(sessions) - sessions
    days = np.cumsum(np.ceil(np.minimum(rng.lognormal(1.8, 1.3, sessions.sum()), 200)))
    days -= np.repeat(days[first], sessions)
    spans = days[first + sessions - 1]
    joined = np.floor(rng.random(len(sessions)) * np.maximum(DAYS - spans, 0))
    hours = rng.normal(19, 4.5, len(days)) % 24
    return (FIRST_DAY + np.repeat(joined, sessions) + days) * DAY + np.round(hours * 3600)


def _choose(
    item_model: ItemModel,
    clusters: np.ndarray,
    lengths: np.ndarray,
    sessions: np.ndarray,
    starts: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Each rating's session and item, in order of session. An item picked twice is drawn again."""
    first, on_offer = np.cumsum(sessions) - sessions, np.searchsorted(item_model.released, starts)
    user = np.repeat(np.arange(len(lengths)), lengths)
    session = first[user] + (rng.random(len(user)) ** 2.5 * sessions[user]).astype(np.int64)
    cluster = clusters[user, (rng.random(len(user)) < 0.3).astype(np.int64)]
    item = np.empty(len(user), np.int64)
    redraw = unsettled = np.arange(len(user))
    attempt = 0
    while len(redraw):
        offered = on_offer[session[redraw]]
        if attempt < 8:
            item[redraw] = item_model.pick(cluster[redraw], offered, rng)
        else:
            item[redraw] = rng.integers(offered)
        repeated = pd.Index(user[unsettled] * len(item_model.released) + item[unsettled]).duplicated()
        redraw = unsettled[repeated]
        unsettled = unsettled[np.bincount(user[redraw], minlength=len(lengths))[user[unsettled]] > 0]
        attempt += 1
    order = np.argsort(session + 0.5 * rng.random(len(user)))
    return session[order], item[order]
