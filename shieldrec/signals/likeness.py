"""How much two timelines have in common, in order."""

import numpy as np

from shieldrec.compiled import compiled
from shieldrec.signals.timelines import Timelines


def sequence_likeness(timelines: Timelines, others: Timelines, partners: np.ndarray) -> np.ndarray:
    """For user u and each row `partners[u, k]` of `others` (-1 for none): the length of the longest
    common subsequence of their items, as a share of u's timeline.

    This is the paper's subsequence, not the substring of Cresci's digital DNA. A user rates an item once,
    so it equals the longest increasing run of places (Hunt and Szymanski, 1977), found in n log n.
    """
    size = int(max(timelines.items.max(), others.items.max())) + 1
    return _likeness(timelines.starts, timelines.items, others.starts, others.items, partners, size)


@compiled()
def _likeness(
    starts: np.ndarray,
    items: np.ndarray,
    other_starts: np.ndarray,
    other_items: np.ndarray,
    partners: np.ndarray,
    size: int,
) -> np.ndarray:
    likeness = np.zeros(partners.shape, np.float32)
    latest = np.full(size, -1, np.int32)
    tails = np.empty(np.diff(starts).max() + 1, np.int32)
    for user in range(len(starts) - 1):
        for row in range(starts[user], starts[user + 1]):
            latest[items[row]] = row
        for slot, partner in enumerate(partners[user]):
            if partner < 0:
                continue
            longest = 0
            for other in range(other_starts[partner], other_starts[partner + 1]):
                row = latest[other_items[other]]
                if row >= starts[user]:
                    low, high = 0, longest
                    while low < high:
                        middle = (low + high) // 2
                        low, high = (middle + 1, high) if tails[middle] < row else (low, middle)
                    tails[low] = row
                    longest = max(longest, low + 1)
            likeness[user, slot] = longest / (starts[user + 1] - starts[user])
    return likeness
