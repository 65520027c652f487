"""Each rating of a timeline as features from 0 to 1: a column of its image."""

import numpy as np

from shieldrec.compiled import compiled
from shieldrec.signals.item_statistics import COUNT, DAY, DAYS, LEVELS, SQUARED_DAYS, TIMED, ItemStatistics
from shieldrec.signals.tastes import PRIOR_RATERS, Tastes
from shieldrec.signals.timelines import Timelines

ROWS = (
    "rating",
    "departure from the item's mean",
    "item popularity",
    "item mean",
    "pause before it",
    "lateness among the item's raters",
    "fit to the user's taste",
    "likeness to the item before",
    "genre shared with the item before",
)
RATING, DEPARTURE, POPULARITY, ITEM_MEAN, PAUSE, LATENESS, FIT, SEQUEL, GENRE = range(len(ROWS))
LONGEST_PAUSE = float(np.log1p(1e8))


def rating_features(
    timelines: Timelines, statistics: ItemStatistics, counted: np.ndarray, tastes: Tastes, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The features of every rating, and each user's position in the DeepWalk space.

    A user never vouches for themselves: their own share is taken out of the item statistics where `counted`
    says that it is in there, and out of the items' positions where `nodes` (-1 for none) gives their
    row in the graph. Members of the log and newcomers are thereby judged alike.
    """
    features = np.zeros((len(timelines.items), len(ROWS)), np.float32)
    rows = (timelines.starts, timelines.items)
    scale = np.log1p(max(statistics.sums[:, COUNT].max(), 1))
    against = (statistics.sums, statistics.genres, counted)
    _against_items(*rows, timelines.levels, timelines.times, *against, statistics.mean_level, scale, features)
    positions = np.zeros((len(timelines), tastes.vectors.shape[1]), np.float32)
    places = np.zeros((timelines.lengths.max() + 1, positions.shape[1]), np.float32)
    _against_tastes(*rows, tastes.vectors, tastes.sums, tastes.counts, nodes, places, positions, features)
    return features, positions


@compiled()
def _against_items(
    starts: np.ndarray,
    items: np.ndarray,
    levels: np.ndarray,
    times: np.ndarray,
    sums: np.ndarray,
    genres: np.ndarray,
    counted: np.ndarray,
    mean_level: float,
    scale: float,
    features: np.ndarray,
) -> None:
    for user in range(len(starts) - 1):
        own = 1.0 if counted[user] else 0.0
        for row in range(starts[user], starts[user + 1]):
            item, level = items[row], levels[row]
            raters = max(sums[item, COUNT] - own, 0.0)
            total = min(max(sums[item, LEVELS] - own * level, 0.0), raters)
            mean = (total + 2 * mean_level) / (raters + 2)
            features[row, RATING] = level
            features[row, DEPARTURE] = 0.5 + (level - mean) / 2
            # No simulated profile has an item to itself, so that must not mark a profile as genuine.
            features[row, POPULARITY] = np.log(max(raters, 1.0) + 1) / scale
            features[row, ITEM_MEAN] = mean
            timed = sums[item, TIMED] - own
            if not np.isnan(times[row]):
                features[row, LATENESS] = 0.5
                if timed > 0:
                    day = np.floor(times[row] / DAY)
                    centre = (sums[item, DAYS] - own * day) / timed
                    spread = max((sums[item, SQUARED_DAYS] - own * day * day) / timed - centre * centre, 0.0)
                    late = (day - centre) / np.sqrt(spread + 1 + 1e4 / (timed * timed))
                    features[row, LATENESS] += late / (2 + 2 * abs(late))
            if row > starts[user]:
                pause = times[row] - times[row - 1]
                if pause > 0:
                    features[row, PAUSE] = min(np.log(pause + 1) / LONGEST_PAUSE, 1.0)
                here, before = genres[item], genres[items[row - 1]]
                features[row, GENRE] = 0.5 * ((here & before) != 0) + 0.5 * (here == before and here != 0)


@compiled(fastmath=True)
def _against_tastes(
    starts: np.ndarray,
    items: np.ndarray,
    vectors: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
    nodes: np.ndarray,
    places: np.ndarray,
    positions: np.ndarray,
    features: np.ndarray,
) -> None:
    size, tiny = vectors.shape[1], np.float32(1e-9)
    for user in range(len(starts) - 1):
        first, length, node = starts[user], starts[user + 1] - starts[user], max(nodes[user], 0)
        own = np.float32(nodes[user] >= 0)
        for step in range(length):
            item = items[first + step]
            others = counts[item] - own if item < len(counts) else np.float32(0)
            if others > 0:
                weight = np.float32(1) / (others + np.float32(PRIOR_RATERS))
                for axis in range(size):
                    places[step + 1, axis] = (sums[item, axis] - own * vectors[node, axis]) * weight
                    positions[user, axis] += places[step + 1, axis]
            else:
                for axis in range(size):
                    places[step + 1, axis] = 0
        before = tiny
        for step in range(length):
            here, rest, fit, sequel = tiny, tiny, np.float32(0), np.float32(0)
            for axis in range(size):
                place = places[step + 1, axis]
                remainder = positions[user, axis] - place
                here += place * place
                rest += remainder * remainder
                fit += place * remainder
                sequel += place * places[step, axis]
            features[first + step, FIT] = 0.5 + 0.5 * fit / np.sqrt(here * rest)
            features[first + step, SEQUEL] = 0.5 + 0.5 * sequel / np.sqrt(here * before)
            before = here
