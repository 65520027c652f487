"""The DeepWalk space, and the place in it of any profile, seen before or not."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from shieldrec.signals.deepwalk import deepwalk
from shieldrec.signals.graph import user_graph
from shieldrec.signals.neighbours import unit_rows
from shieldrec.signals.timelines import Timelines

DIMENSIONS = 16
PRIOR_RATERS = 5  # at the origin, so that one rater does not place an item


@dataclass(frozen=True, eq=False)
class Tastes:
    """`vectors` are the DeepWalk vectors of the graph's users. An item lies at the mean of its raters
    among them (`sums` over `counts`), and a profile at the sum of its items."""

    vectors: np.ndarray
    sums: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, nodes: Timelines, vectors: np.ndarray, n_items: int) -> Tastes:
        centred = unit_rows(vectors) - unit_rows(vectors).mean(axis=0)
        left, strengths, _ = np.linalg.svd(centred, full_matrices=False)
        vectors = np.zeros_like(centred)
        vectors[:, : len(strengths)] = unit_rows(left * np.sqrt(strengths))
        # The busiest users would draw every item their way: put the average rater at the origin.
        vectors -= np.average(vectors, axis=0, weights=nodes.lengths).astype(np.float32)
        rated = _rated(nodes, n_items)
        return cls(vectors, rated.T @ vectors, np.bincount(nodes.items, minlength=n_items).astype(np.float32))


def embed_users(nodes: Timelines, n_items: int, seed: int) -> np.ndarray:
    """DeepWalk vectors on the graph of who rated the same items; rarer items weigh more."""
    rated = _rated(nodes, n_items)
    raters = np.bincount(nodes.items, minlength=n_items)
    rated.data *= np.log1p(len(nodes) / raters[nodes.items]) * (raters[nodes.items] > 1)
    graph = user_graph(rated[:, np.flatnonzero(raters)], neighbours=8, seed=seed)
    return deepwalk(graph, DIMENSIONS, walks=4, length=16, window=3, seed=seed)


def _rated(nodes: Timelines, n_items: int) -> csr_matrix:
    ones = np.ones(len(nodes.items), np.float32)
    return csr_matrix((ones, nodes.items.copy(), nodes.starts), shape=(len(nodes), n_items))
