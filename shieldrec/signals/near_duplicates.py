"""Near-duplicates: the user whose profile another most plausibly copies."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldrec.compiled import compiled
from shieldrec.signals.timelines import Timelines, group_rows

DUPLICATE_FEATURES = (
    "logit of being a copy",
    "share of items in its match",
    "share of ratings equal to its match's",
)
RAREST = 12  # a profile's rarest items nominate the candidates
SHORTEST = 3  # a profile of fewer ratings matches many by chance
MOST_RATERS = 1500  # an item with more raters nominates too many
SAME, DIFFERENT, MISSING = 0.9, -0.4, -1.0  # log likelihood ratios, copy against chance


@dataclass(frozen=True, eq=False)
class DuplicateIndex:
    """The raters of each item among `sources`, the users who might have been copied."""

    sources: Timelines
    starts: np.ndarray
    raters: np.ndarray
    levels: np.ndarray

    @classmethod
    def of(cls, sources: Timelines) -> DuplicateIndex:
        starts, rows = group_rows(sources.items, int(sources.items.max()) + 1)
        return cls(sources, starts, sources.owners[rows], sources.levels[rows])

    def search(self, timelines: Timelines, skip: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each user's likeliest source other than the row in `skip` (-1 for none), and the
        `DUPLICATE_FEATURES`.

        By chance v would hold item i with probability min(1, ratings of v * raters of i / all ratings).
        Each shared item adds minus the logarithm of that, and more if the two ratings are equal.
        """
        rarity = np.log(len(self.raters) / np.maximum(np.diff(self.starts), 1)).astype(np.float32)
        log_lengths = np.log(self.sources.lengths).astype(np.float32)
        asked = (timelines.starts, timelines.items, timelines.levels)
        matches, features = np.full(len(timelines), -1, np.int32), np.zeros((len(timelines), 3), np.float32)
        scratch = np.zeros_like(log_lengths), *np.zeros((2, RAREST + 1), np.int64)
        _nominate(*asked, self.starts, self.raters, self.levels, rarity, log_lengths, skip, *scratch, matches)
        known = (self.sources.starts, self.sources.items, self.sources.levels)
        latest = np.full(max(len(rarity), timelines.items.max() + 1), -1, np.int32)
        _compare(*asked, *known, rarity, log_lengths, matches, latest, features)
        return matches, features


@compiled()
def _shared(rarity: float, log_lengths: float, equal: bool) -> float:
    return max(rarity - log_lengths, 0.0) + (SAME if equal else DIFFERENT) - MISSING


@compiled()
def _nominate(
    starts: np.ndarray,
    items: np.ndarray,
    levels: np.ndarray,
    item_starts: np.ndarray,
    raters: np.ndarray,
    rater_levels: np.ndarray,
    rarity: np.ndarray,
    log_lengths: np.ndarray,
    skip: np.ndarray,
    logit: np.ndarray,
    rarest: np.ndarray,
    counts: np.ndarray,
    matches: np.ndarray,
) -> None:
    for user in range(len(starts) - 1):
        held = 0
        for row in range(starts[user], starts[user + 1] * (starts[user + 1] - starts[user] >= SHORTEST)):
            count = item_starts[items[row] + 1] - item_starts[items[row]] if items[row] < len(rarity) else 0
            if (skip[user] >= 0) < count <= MOST_RATERS:
                place = held
                while place and counts[place - 1] > count:
                    rarest[place], counts[place] = rarest[place - 1], counts[place - 1]
                    place -= 1
                rarest[place], counts[place] = row, count
                held = min(held + 1, RAREST)
        best = 0.0
        for place in range(held):
            item, level = items[rarest[place]], levels[rarest[place]]
            for entry in range(item_starts[item], item_starts[item + 1]):
                rater = raters[entry]
                logit[rater] += _shared(rarity[item], log_lengths[rater], rater_levels[entry] == level)
                if logit[rater] > best and rater != skip[user]:
                    best, matches[user] = logit[rater], rater
        for place in range(held):
            item = items[rarest[place]]
            for entry in range(item_starts[item], item_starts[item + 1]):
                logit[raters[entry]] = 0


@compiled()
def _compare(
    starts: np.ndarray,
    items: np.ndarray,
    levels: np.ndarray,
    source_starts: np.ndarray,
    source_items: np.ndarray,
    source_levels: np.ndarray,
    rarity: np.ndarray,
    log_lengths: np.ndarray,
    matches: np.ndarray,
    latest: np.ndarray,
    features: np.ndarray,
) -> None:
    for user in range(len(matches)):
        match, length = matches[user], starts[user + 1] - starts[user]
        logit, shared, equal = MISSING * length, 0, 0
        if match >= 0:
            for row in range(starts[user], starts[user + 1]):
                latest[items[row]] = row
            for other in range(source_starts[match], source_starts[match + 1]):
                row = latest[source_items[other]]
                if row >= starts[user]:
                    shared += 1
                    equal += levels[row] == source_levels[other]
                    logit += _shared(
                        rarity[items[row]], log_lengths[match], levels[row] == source_levels[other]
                    )
        features[user, 0] = logit / np.sqrt(length)
        features[user, 1] = shared / length
        features[user, 2] = equal / (shared + 2)
