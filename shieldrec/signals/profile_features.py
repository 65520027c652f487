"""Plain statistics of each profile."""

import numpy as np

from shieldrec.compiled import compiled
from shieldrec.signals.rating_features import DEPARTURE, ITEM_MEAN, PAUSE, POPULARITY, RATING, ROWS

MOMENTS = ("mean", "spread", "persistence")
EXTRAS = (
    "length",
    "share of top ratings",
    "share of bottom ratings",
    "agreement with item means",
    "share of ratings at one moment",
    "longest pause",
    "share of obscure items",
    "largest departure",
)
PROFILE_FEATURES = (*(f"{moment} of {row}" for row in ROWS for moment in MOMENTS), *EXTRAS)


def profile_features(starts: np.ndarray, features: np.ndarray) -> np.ndarray:
    """A row per user, in the order of `PROFILE_FEATURES`. Persistence is the correlation of a feature with
    the one before it; length is a logarithm."""
    table = np.zeros((len(starts) - 1, len(PROFILE_FEATURES)), np.float32)
    _describe(starts, features, *np.zeros((3, len(ROWS))), table)
    return table


@compiled(fastmath=True)
def _describe(
    starts: np.ndarray,
    features: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    lagged: np.ndarray,
    table: np.ndarray,
) -> None:
    rows = len(ROWS)
    for user in range(len(starts) - 1):
        first, end = starts[user], starts[user + 1]
        length = end - first
        for kind in range(rows):
            total = square[kind] = lagged[kind] = 0.0
            for row in range(first, end):
                total += features[row, kind]
            mean[kind] = total / length
        top = bottom = cross = instant = pause = obscure = departure = 0.0
        for row in range(first, end):
            for kind in range(rows):
                offset = features[row, kind] - mean[kind]
                square[kind] += offset * offset
                if row > first:
                    lagged[kind] += offset * (features[row - 1, kind] - mean[kind])
            top += features[row, RATING] > 0.87
            bottom += features[row, RATING] < 0.13
            cross += (features[row, RATING] - mean[RATING]) * (features[row, ITEM_MEAN] - mean[ITEM_MEAN])
            instant += features[row, PAUSE] == 0
            pause = max(pause, features[row, PAUSE])
            obscure += features[row, POPULARITY] < 0.5
            departure = max(departure, abs(features[row, DEPARTURE] - 0.5))
        for kind in range(rows):
            table[user, 3 * kind] = mean[kind]
            table[user, 3 * kind + 1] = np.sqrt(square[kind] / length)
            table[user, 3 * kind + 2] = lagged[kind] / (square[kind] + 1e-6)
        agreement = cross / np.sqrt(square[RATING] * square[ITEM_MEAN] + 1e-9)
        extras = (
            np.log(length),
            top / length,
            bottom / length,
            agreement,
            instant / length,
            pause,
            obscure / length,
            departure,
        )
        for place in range(len(extras)):
            table[user, 3 * rows + place] = extras[place]
