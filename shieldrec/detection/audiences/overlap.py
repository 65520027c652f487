"""What else a group's members rated.

Honest raters of an item also meet on many others. Stolen accounts do not, and the members of a paid ring, or
the copied profiles of a co-visitation attack, meet only on the clients or the anchor.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from shieldrec.compiled import compiled
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.signals.timelines import Timelines

SAMPLE_RATINGS = 1_000_000
MOST_READ, FEWEST_READ = 4000, 10  # the ratings, and the profiles, that are read for one group
WIDELY = 0.1
SHORT = 3  # profiles of no more ratings have no room to meet
MISFIT = 0.03  # the lift of a random draw that favours busy users more, or less, than items do


@dataclass(frozen=True, eq=False)
class Profiles:
    """The items of the log's first users, and how many of these users hold each item."""

    starts: np.ndarray
    items: np.ndarray
    raters: np.ndarray

    @classmethod
    def of(cls, sample: Timelines) -> Profiles:
        return cls(sample.starts, sample.items, np.bincount(sample.items))

    def features(self, members: csr_matrix, rows: np.ndarray) -> dict[str, np.ndarray]:
        """`rows` gives each rating's author among the log's users. NaN for a group with too few here.

        `anchor` is the share of the members who hold their commonest other item. The rest leave out the items
        that over `WIDELY` of them hold. If c members and n of all users hold an item, the lift is the sum of
        c (c - 1) / (n - 1) over what a random draw of as many ratings would give. Its standard error is then
        sqrt(2 * items) / ratings, as for Pearson's chi-square, and `unrelated` is -log(log lift + error +
        `MISFIT`). `obscurity` is the negative of the mean log n.
        """
        sampled = rows[members.indices] < len(self.starts) - 1
        users, cuts = rows[members.indices[sampled]], np.append(0, sampled.cumsum())[members.indptr]
        lengths = np.diff(np.append(0, np.diff(self.starts)[users].cumsum())[cuts])
        steps = np.minimum(lengths // MOST_READ + 1, np.diff(cuts) // FEWEST_READ).clip(1)
        sums, shared = np.zeros((len(steps), 8)), self.raters[self.raters > 1]
        scratch = np.zeros((2, len(self.raters) + 1), np.int32)
        _tally(
            cuts, users, steps, self.starts, self.items, self.raters, np.log1p(self.raters), *scratch, sums
        )
        profiles, ratings, squares, anchor, left_out, read, pairs, popularity = np.where(
            sums[:, 0] >= FEWEST, sums.T + 1e-9, np.nan
        )
        expected = read**2 * (1 - squares / ratings**2) / (shared.sum() - left_out + 1)
        lift, error = np.log((pairs + 0.1) / (expected + 0.1)), np.sqrt(2 * len(shared)) / read.clip(1)
        return {
            "anchor": np.arcsin(np.sqrt(anchor / profiles)),
            "unrelated": np.where(ratings > SHORT * profiles, -np.log(lift.clip(0) + error + MISFIT), np.nan),
            "obscurity": np.where(read > FEWEST, -popularity / read, np.nan),
        }


@compiled()
def _tally(
    cuts: np.ndarray,
    users: np.ndarray,
    steps: np.ndarray,
    starts: np.ndarray,
    items: np.ndarray,
    raters: np.ndarray,
    popularity: np.ndarray,
    counts: np.ndarray,
    seen: np.ndarray,
    sums: np.ndarray,
) -> None:
    for group in range(len(steps)):
        distinct = profiles = ratings = squares = 0
        for member in range(cuts[group], cuts[group + 1], steps[group]):
            first, end = starts[users[member]], starts[users[member] + 1]
            profiles, ratings, squares = profiles + 1, ratings + end - first, squares + (end - first) ** 2
            for row in range(first, end):
                seen[distinct] = items[row]
                distinct += counts[items[row]] == 0
                counts[items[row]] += 1
        own = anchor = left_out = read = pairs = popular = 0.0
        for place in range(distinct):
            item = seen[place]
            count, counts[item] = float(counts[item]), 0
            if count > anchor:
                own, anchor = max(own, count), min(own, count)
            if count >= FEWEST and count > WIDELY * profiles:
                left_out += raters[item]
            elif raters[item] > 1:
                read, popular = read + count, popular + count * popularity[item]
                pairs += count * (count - 1) / (raters[item] - 1)
        sums[group, 0], sums[group, 1], sums[group, 2], sums[group, 3] = profiles, ratings, squares, anchor
        sums[group, 4], sums[group, 5], sums[group, 6], sums[group, 7] = left_out, read, pairs, popular
