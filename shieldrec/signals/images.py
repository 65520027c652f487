"""Timelines as grayscale images."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.ratings import Ratings
from shieldrec.signals.item_statistics import ItemStatistics, genre_bits
from shieldrec.signals.rating_features import ROWS, rating_features
from shieldrec.signals.tastes import DIMENSIONS, Tastes
from shieldrec.signals.timelines import Timelines, id_keys, popularity_ranks, to_levels

__all__ = ["ROWS", "WIDTH", "render", "shown_rows", "timeline_images"]

WIDTH = 48
MOST_NODES = 2000


def shown_rows(starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each timeline and column of its image, whether that holds a rating; and the rows of those ratings.
    A timeline longer than the image is sampled evenly."""
    lengths, columns = np.diff(starts).astype(np.int64)[:, None], np.arange(WIDTH)
    filled = columns < lengths
    return filled, (starts[:-1, None] + columns * (lengths.clip(WIDTH) - 1) // (WIDTH - 1))[filled]


def render(filled: np.ndarray, features: np.ndarray) -> np.ndarray:
    """One image per timeline, from the `features` of its `shown_rows`: a row per feature, a column per
    rating, earliest first, and black (0) on the right. The paper gives no layout: this one is ours."""
    images = np.zeros((features.shape[1], filled.size), np.uint8)
    places = np.flatnonzero(filled)
    for row, values in zip(images, features.T, strict=True):
        row[places] = 1 + (254 * values.clip(0, 1)).astype(np.uint8)
    return images.reshape(len(images), *filled.shape).swapaxes(0, 1)


def timeline_images(
    ratings: Ratings,
    users: Iterable[Any],
    positions: np.ndarray | None = None,
    genres: Mapping[Any, Iterable[str]] | None = None,
) -> np.ndarray:
    """The images of `users`, drawn against the whole log.

    The two rows about taste need `positions`, a DeepWalk vector for each of `ratings.user_ids`, such as
    a verdict's. Without them those rows are an even gray.
    """
    ids = pd.Index(list(users))
    chosen = ratings.user_ids.get_indexer(ids)
    if (chosen < 0).any():
        raise InputError(f"User {ids[chosen < 0][0]!r} has no ratings here: check the id and its type.")
    if not len(chosen):
        return np.zeros((0, len(ROWS), WIDTH), np.uint8)
    ranks = popularity_ranks(np.bincount(ratings.items), id_keys(ratings.item_ids))
    levels = to_levels(ratings.values, ratings.scale, len(ratings))
    everyone = Timelines.arrange(ratings.users, ranks[ratings.items], levels, ratings.times, ratings.n_users)
    statistics = ItemStatistics.of(everyone, genre_bits(ratings.item_ids, genres)[np.argsort(ranks)])
    nodes = np.argsort(-everyone.lengths, kind="stable")[:MOST_NODES]
    vectors = np.zeros((len(nodes), DIMENSIONS)) if positions is None else positions[nodes]
    tastes = Tastes.of(everyone.take(nodes), vectors, ratings.n_items)
    drawn = everyone.take(chosen)
    features, _ = rating_features(
        drawn, statistics, np.ones(len(drawn), bool), tastes, pd.Index(nodes).get_indexer(chosen)
    )
    filled, rows = shown_rows(drawn.starts)
    return render(filled, features[rows])
