"""DeepWalk (Perozzi, Al-Rfou and Skiena, 2014): skip-gram over truncated random walks."""

import numpy as np
from scipy.sparse import csr_matrix

from shieldrec.compiled import compiled

FIRST_RATE, LAST_RATE = 0.05, 1e-4
# As in word2vec, the sigmoid comes from a table, and a logit beyond its ends teaches nothing.
LARGEST_LOGIT, SIGMOID_STEPS = 6, 1000


def random_walks(graph: csr_matrix, walks: int, length: int, seed: int = 0) -> np.ndarray:
    """`walks` walks of `length` nodes from every node, a row each. A step follows an edge with a chance
    in proportion to its weight; a node without edges stays where it is."""
    rng = np.random.default_rng(seed)
    reach = np.concatenate([[0], np.cumsum(graph.data, dtype=np.float64)])
    before, after = reach[graph.indptr[:-1]], reach[graph.indptr[1:]]
    paths = np.empty((walks * graph.shape[0], length), np.int32)
    paths[:, 0] = np.concatenate([rng.permutation(graph.shape[0]) for _ in range(walks)])
    for step in range(1, length):
        paths[:, step] = paths[:, step - 1]
        moving = np.flatnonzero((after > before)[paths[:, step]])
        here = paths[moving, step]
        edges = np.searchsorted(reach, rng.uniform(before[here], after[here]), side="right") - 1
        paths[moving, step] = graph.indices[np.minimum(edges, graph.indptr[here + 1] - 1)]
    return paths


def deepwalk(
    graph: csr_matrix, dimensions: int = 32, walks: int = 5, length: int = 20, window: int = 4, seed: int = 0
) -> np.ndarray:
    """One float32 vector per node, from skip-gram with hierarchical softmax (Mikolov and others, 2013).

    Each node within a random reach of up to `window` steps predicts the turns from the root of a binary tree
    to the current node's leaf. The tree is balanced, not Huffman's, since nodes are visited about equally.
    """
    rng, nodes = np.random.default_rng([seed, 1]), graph.shape[0]
    paths = random_walks(graph, walks, length, seed)
    vectors = (rng.uniform(-1, 1, (nodes, dimensions)) / dimensions).astype(np.float32)
    reaches = rng.integers(1, window + 1, paths.shape)
    rates = np.linspace(FIRST_RATE, LAST_RATE, len(paths), dtype=np.float32)
    logits = np.linspace(-LARGEST_LOGIT, LARGEST_LOGIT, SIGMOID_STEPS + 1, dtype=np.float32)
    # Leaves in the order of the nodes would make neighbours of consecutive ids.
    tree = nodes + rng.permutation(nodes), np.zeros_like(vectors)
    _skip_gram(paths, reaches, rates, 1 / (1 + np.exp(-logits)), *tree, vectors, np.zeros(dimensions, "f"))
    return vectors


@compiled(fastmath=True)
def _skip_gram(
    paths: np.ndarray,
    reaches: np.ndarray,
    rates: np.ndarray,
    sigmoid: np.ndarray,
    leaves: np.ndarray,
    forks: np.ndarray,
    vectors: np.ndarray,
    change: np.ndarray,
) -> None:
    """The tree is laid out as a heap: the children of fork f are 2f and 2f + 1."""
    for walk in range(len(paths)):
        for step in range(paths.shape[1]):
            for other in range(step - reaches[walk, step], step + reaches[walk, step] + 1):
                if other == step or not 0 <= other < paths.shape[1]:
                    continue
                node, child = paths[walk, other], leaves[paths[walk, step]]
                while child > 1:
                    fork, logit = child >> 1, np.float32(0)
                    for axis in range(len(change)):
                        logit += vectors[node, axis] * forks[fork, axis]
                    if abs(logit) < LARGEST_LOGIT:
                        place = int((logit + LARGEST_LOGIT) * (SIGMOID_STEPS / 2 / LARGEST_LOGIT) + 0.5)
                        error = (np.float32(child & 1) - sigmoid[place]) * rates[walk]
                        for axis in range(len(change)):
                            change[axis] += error * forks[fork, axis]
                            forks[fork, axis] += error * vectors[node, axis]
                    child = fork
                for axis in range(len(change)):
                    vectors[node, axis] += change[axis]
                    change[axis] = 0
