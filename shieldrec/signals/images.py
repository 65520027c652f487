"""Timelines as grayscale images."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.compiled import compiled
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings
from shieldrec.signals.item_statistics import ItemStatistics, genre_bits
from shieldrec.signals.rating_features import ROWS, rating_features
from shieldrec.signals.tastes import DIMENSIONS, Tastes
from shieldrec.signals.timelines import Timelines, id_keys, popularity_ranks, to_levels

__all__ = ["ROWS", "WIDTH", "render", "timeline_images"]

WIDTH = 48
MOST_NODES = 2000


@compiled()
def render(starts: np.ndarray, features: np.ndarray) -> np.ndarray:
    """One image per user: a row per name in `ROWS`, a column per rating, earliest first.

    A profile longer than the image is sampled evenly; a shorter one leaves black (0) on the right.
    The paper gives no layout: this one is ours.
    """
    images = np.zeros((len(starts) - 1, features.shape[1], WIDTH), np.uint8)
    for user in range(len(starts) - 1):
        length = starts[user + 1] - starts[user]
        for column in range(min(length, WIDTH)):
            row = starts[user] + (column if length <= WIDTH else column * (length - 1) // (WIDTH - 1))
            for kind in range(features.shape[1]):
                images[user, kind, column] = 1 + int(254 * min(max(features[row, kind], 0), 1))
    return images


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
    return render(drawn.starts, features)
