"""The six centrality features of Gogoglou et al."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from shieldrec.compiled import compiled
from shieldrec.social.graph import Graph
from shieldrec.social.structure import core_numbers

STEPS = 200_000_000


def centralities(graph: Graph, pivots: int | None = None, seed: int = 0) -> pd.DataFrame:
    """In- and out-degree, betweenness, harmonic closeness, eigenvector centrality and core number.

    Betweenness is the sum over ordered pairs of the share of their shortest paths through the vertex, over
    (n - 1)(n - 2). Closeness is the mean of 1 / distance from the others. Both come from searches that
    start at `pivots` random vertices: by default at all, which is exact, while vertices x links is under
    200 million, and beyond that at as many as the same work allows, but at least 64.
    """
    size = len(graph)
    pivots = min(size, pivots or max(64, STEPS // graph.links.nnz))
    starts = np.random.default_rng(seed).permutation(size)[:pivots]
    through, nearness = _search(graph.links.indptr, graph.links.indices, starts)
    others = np.maximum(pivots - np.isin(np.arange(size), starts), 1)
    columns = {
        "in_degree": graph.in_degree,
        "out_degree": graph.out_degree,
        "betweenness": through / others / max(size - 2, 1),
        "closeness": nearness / others,
        "eigenvector": _eigenvector(graph.links),
        "core": core_numbers(graph),
    }
    return pd.DataFrame(columns, index=graph.ids)


def _eigenvector(links: csr_matrix) -> np.ndarray:
    """Power iteration over in-links. Adding the vector to itself keeps it from swinging on a cycle."""
    incoming = links.T.astype(float).tocsr()
    vector = np.ones(links.shape[0])
    for _ in range(200):
        before, vector = vector, vector + incoming @ vector
        vector /= np.linalg.norm(vector)
        if np.abs(vector - before).max() < 1e-9:
            break
    return vector


@compiled()
def _search(starts: np.ndarray, targets: np.ndarray, pivots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Brandes's algorithm, summing 1 / distance on the way. It keeps the links that lie on shortest paths."""
    size = len(starts) - 1
    through, nearness = np.zeros(size), np.zeros(size)
    distance, queue = np.full(size, -1, np.int32), np.empty(size, np.int32)
    paths, onward = np.zeros(size), np.zeros(size)
    steps = np.empty((len(targets), 2), np.int32)
    for pivot in pivots:
        queue[0], distance[pivot], paths[pivot] = pivot, 0, 1
        head, tail, taken = 0, 1, 0
        while head < tail:
            vertex = queue[head]
            head += 1
            further = distance[vertex] + 1
            for at in range(starts[vertex], starts[vertex + 1]):
                target = targets[at]
                if distance[target] < 0:
                    distance[target], paths[target], queue[tail] = further, 0, target
                    tail += 1
                if distance[target] == further:
                    paths[target] += paths[vertex]
                    steps[taken, 0], steps[taken, 1] = vertex, target
                    taken += 1
        for step in range(taken - 1, -1, -1):
            vertex, target = steps[step, 0], steps[step, 1]
            onward[vertex] += paths[vertex] / paths[target] * (1 + onward[target])
        for vertex in queue[1:tail]:
            through[vertex] += onward[vertex]
            nearness[vertex] += 1 / distance[vertex]
            distance[vertex], onward[vertex] = -1, 0
        distance[pivot], onward[pivot] = -1, 0
    return through, nearness
