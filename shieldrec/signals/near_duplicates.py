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
UNIT = 2.0**-16
EQUAL_BONUS = int((SAME - DIFFERENT) / UNIT)


@dataclass(frozen=True, eq=False)
class DuplicateIndex:
    """The raters of each item among `sources`, the users who might have been copied. `surprises` holds what
    sharing that item with that rater adds to the logit of a copy, in whole `UNIT`s."""

    sources: Timelines
    starts: np.ndarray
    raters: np.ndarray
    levels: np.ndarray
    rarity: np.ndarray
    log_lengths: np.ndarray
    surprises: np.ndarray

    @classmethod
    def of(cls, sources: Timelines) -> DuplicateIndex:
        starts, rows = group_rows(sources.items, int(sources.items.max()) + 1)
        raters, counts = sources.owners.take(rows), np.diff(starts)
        rarity = np.log(len(raters) / np.maximum(counts, 1)).astype(np.float32)
        log_lengths = np.log(sources.lengths).astype(np.float32)
        surprises = (np.repeat(rarity, counts) - log_lengths.take(raters)).clip(0) + (DIFFERENT - MISSING)
        surprises = (surprises / UNIT).astype(np.int32)
        return cls(
            sources, starts, raters.view(np.uint32), sources.levels[rows], rarity, log_lengths, surprises
        )

    def search(self, timelines: Timelines, skip: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each user's likeliest source other than the row in `skip` (-1 for none), and the
        `DUPLICATE_FEATURES`.

        By chance v would hold item i with probability min(1, ratings of v * raters of i / all ratings).
        Each shared item adds minus the logarithm of that, and more if the two ratings are equal.
        """
        asked = (timelines.starts, timelines.items, timelines.levels)
        matches, features = np.full(len(timelines), -1, np.int32), np.zeros((len(timelines), 3), np.float32)
        scratch = np.zeros(len(self.sources), np.int64), *np.zeros((2, RAREST + 1), np.int64)
        _nominate(*asked, self.starts, self.raters, self.levels, self.surprises, skip, *scratch, matches)
        known = (self.sources.starts, self.sources.items, self.sources.levels, self.rarity, self.log_lengths)
        latest = np.full(max(len(self.rarity), timelines.items.max() + 1), -1, np.int32)
        _compare(*asked, *known, matches, latest, features)
        return matches, features


@compiled()
def _nominate(
    starts: np.ndarray,
    items: np.ndarray,
    levels: np.ndarray,
    item_starts: np.ndarray,
    raters: np.ndarray,
    rater_levels: np.ndarray,
    surprises: np.ndarray,
    skip: np.ndarray,
    logit: np.ndarray,
    rarest: np.ndarray,
    counts: np.ndarray,
    matches: np.ndarray,
) -> None:
    for user in range(len(starts) - 1):
        held = 0
        for row in range(starts[user], starts[user + 1] * (starts[user + 1] - starts[user] >= SHORTEST)):
            item = items[row]
            count = item_starts[item + 1] - item_starts[item] if item + 1 < len(item_starts) else 0
            if (skip[user] >= 0) < count <= MOST_RATERS:
                place = held
                while place and counts[place - 1] > count:
                    rarest[place], counts[place] = rarest[place - 1], counts[place - 1]
                    place -= 1
                rarest[place], counts[place] = row, count
                held = min(held + 1, RAREST)
        # Each user's logits start from a higher floor than the last one's reached, so none need clearing.
        best = floor = user << 32
        for place in range(held):
            item, level = items[rarest[place]], levels[rarest[place]]
            for entry in range(np.uint64(item_starts[item]), np.uint64(item_starts[item + 1])):
                rater, bonus = raters[entry], EQUAL_BONUS * (rater_levels[entry] == level)
                total = logit[rater] = max(logit[rater], floor) + surprises[entry] + bonus
                if total > best and rater != skip[user]:
                    best, matches[user] = total, rater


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
                    same = levels[row] == source_levels[other]
                    shared, equal = shared + 1, equal + same
                    logit += max(rarity[items[row]] - log_lengths[match], 0.0)
                    logit += (SAME if same else DIFFERENT) - MISSING
        features[user, 0] = logit / np.sqrt(length)
        features[user, 1] = shared / length
        features[user, 2] = equal / (shared + 2)
