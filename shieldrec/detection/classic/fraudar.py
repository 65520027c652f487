"""Fraudar (Hooi, Song, Beutel, Shah, Shin and Faloutsos, 2016)."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from shieldrec.compiled import compiled
from shieldrec.detection.classic.flags import flagging
from shieldrec.files import as_ratings
from shieldrec.verdict import Verdict


def fraudar(ratings: Any) -> Verdict:
    """Flag the users of the densest block of the user-item graph, found by greedy peeling.

    An edge weighs 1 / log(5 + its item's count), so that rating popular items is no camouflage. A block's
    density is its edge weight over its number of users and items. The paper gives only the block; the
    score here is the highest density of any block that held the user, as a share of the best.
    """
    log = as_ratings(ratings)
    weights = 1 / np.log(5 + np.bincount(log.items))[log.items]
    size = log.n_users + log.n_items
    edges = csr_matrix((weights, (log.users, log.items + log.n_users)), (size, size))
    graph = edges + edges.T
    densities = _peel(graph.indptr, graph.indices, graph.data, np.asarray(graph.sum(axis=1)).ravel())
    scores = densities[: log.n_users] / densities.max()
    return flagging(log.user_ids, scores == 1, scores)


@compiled()
def _peel(starts: np.ndarray, others: np.ndarray, weights: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """For each node, the best density seen up to its removal. The lightest node always goes next."""
    size = len(degrees)
    # A tournament tree: each inner entry is the lightest node below it, and the root is entry 1.
    tree = np.concatenate((np.zeros(size, np.int64), np.arange(size)))
    for entry in range(size - 1, 0, -1):
        tree[entry] = _lighter(tree, entry, degrees)
    seen, total, best = np.zeros(size), degrees.sum() / 2, 0.0
    for remaining in range(size, 0, -1):
        node = tree[1]
        seen[node] = best = max(best, total / remaining)
        total -= degrees[node]
        degrees[node] = np.inf
        entry = (size + node) // 2
        while entry:
            tree[entry] = _lighter(tree, entry, degrees)
            entry //= 2
        for edge in range(starts[node], starts[node + 1]):
            other = others[edge]
            degrees[other] -= weights[edge]
            entry = (size + other) // 2
            while entry and degrees[other] <= degrees[tree[entry]] and degrees[other] < np.inf:
                tree[entry] = other
                entry //= 2
    return seen


@compiled()
def _lighter(tree: np.ndarray, entry: int, degrees: np.ndarray) -> int:
    left, right = tree[2 * entry], tree[2 * entry + 1]
    return left if degrees[left] <= degrees[right] else right
