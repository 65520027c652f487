"""The sample of ordinary users that every profile is held against."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shieldrec.signals.cooccurrence import COOCCURRENCE_FEATURES, Cooccurrence
from shieldrec.signals.item_statistics import ItemStatistics
from shieldrec.signals.near_duplicates import DUPLICATE_FEATURES, DuplicateIndex
from shieldrec.signals.profile_features import PROFILE_FEATURES, profile_features
from shieldrec.signals.rating_features import DEPARTURE, rating_features
from shieldrec.signals.tastes import Tastes
from shieldrec.signals.timelines import Timelines

FEATURES = (*PROFILE_FEATURES, "strength of taste", *DUPLICATE_FEATURES, *COOCCURRENCE_FEATURES)


@dataclass(frozen=True, eq=False)
class Reference:
    """`sample` is a bounded sample of the log's users, in order of `keys`. Its rows `nodes` make up the
    user graph, and `vectors` are their DeepWalk vectors."""

    sample: Timelines
    keys: np.ndarray
    nodes: np.ndarray
    vectors: np.ndarray
    cooccurrence: Cooccurrence

    @cached_property
    def tastes(self) -> Tastes:
        return Tastes.of(self.sample.take(self.nodes), self.vectors, int(self.sample.items.max()) + 1)

    @cached_property
    def duplicates(self) -> DuplicateIndex:
        return DuplicateIndex.of(self.sample)

    def nodes_of(self, keys: np.ndarray) -> np.ndarray:
        """Each user's row in the graph, or -1."""
        return find(self.keys[self.nodes], keys)

    def features(
        self, timelines: Timelines, keys: np.ndarray, statistics: ItemStatistics, counted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each profile's `FEATURES`, and its position in the DeepWalk space. `counted` marks the profiles
        whose ratings are in `statistics`."""
        ratings, positions = rating_features(timelines, statistics, counted, self.tastes, self.nodes_of(keys))
        blocks = [
            profile_features(timelines.starts, ratings),
            np.linalg.norm(positions, axis=1) / timelines.lengths.astype(np.float32),
            self.duplicates.search(timelines, find(self.keys, keys))[1],
            self.cooccurrence.features(timelines, ratings[:, DEPARTURE] - np.float32(0.5)),
        ]
        return np.column_stack(blocks), positions


def find(ordered: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The place of each key in a sorted array, or -1."""
    places = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    return np.where(ordered[places] == keys, places, -1)
