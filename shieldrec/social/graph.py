"""An edge list as a sparse matrix."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from shieldrec.errors import InputError

OUT, IN, BOTH = 1, 2, 3


@dataclass(frozen=True, eq=False)
class Graph:
    """A simple graph. `links[u, v]` is 1 where `ids[u]` follows `ids[v]`; if undirected, it is symmetric.

    `distrust` holds the links of negative weight, which are not among `links`.
    """

    ids: pd.Index
    links: csr_matrix
    distrust: csr_matrix
    directed: bool
    notes: tuple[str, ...] = ()

    @classmethod
    def from_frame(cls, edges: pd.DataFrame, directed: bool | None = None) -> Graph:
        """Take the columns `source`, `target` and, for its sign only, `weight`.

        Self-loops and repeats are set aside, and a row without a target names an isolated vertex. Unless
        `directed` says otherwise, a list that gives every link both ways, or none, is undirected.
        """
        if not {"source", "target"} <= set(edges):
            raise InputError(f"edges has the columns {list(edges)}; name two of them source and target")
        ends = pd.concat([edges["source"].astype(object), edges["target"].astype(object)])
        codes, ids = pd.factorize(ends.mask(ends == ""), sort=True)  # sorted: row order plays no part
        sources, targets = codes.reshape(2, -1)
        proper = (sources >= 0) & (targets >= 0) & (sources != targets)
        negative = np.zeros(len(edges), bool)
        if "weight" in edges:
            negative = pd.to_numeric(edges["weight"], errors="coerce").to_numpy(float) < 0
        links, distrust = (
            adjacency(sources[rows], targets[rows], len(ids))
            for rows in (proper & ~negative, proper & negative)
        )
        if not links.nnz:
            raise InputError(f"none of the {len(edges)} rows of edges links two accounts; give source,target")
        unused = len(edges) - links.nnz - distrust.nnz
        if directed is None:
            directed = 0 < links.multiply(links.T).nnz < links.nnz
        if not directed:
            links, distrust = links.maximum(links.T), distrust.maximum(distrust.T)
        count = f"{links.nnz:,} directed" if directed else f"{links.nnz // 2:,} undirected"
        notes = [f"The graph has {len(ids):,} accounts and {count} links."]
        if unused:
            notes.append(f"{unused:,} rows add no link: they are self-loops, repeats, or lack an end.")
        if distrust.nnz:
            notes.append(f"{negative.sum():,} rows of negative weight count as distrust, not as links.")
        return cls(ids, links, distrust, directed, tuple(notes))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def neighbours(self) -> csr_matrix:
        """Links in either direction, each marked OUT, IN or BOTH as seen from its row."""
        return (OUT * self.links + IN * self.links.T).tocsr()

    @cached_property
    def out_degree(self) -> np.ndarray:
        return np.diff(self.links.indptr)

    @cached_property
    def in_degree(self) -> np.ndarray:
        return np.bincount(self.links.indices, minlength=len(self))

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The source and the target of every link, by source. An undirected link appears from both ends."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.out_degree), self.links.indices


def adjacency(sources: np.ndarray, targets: np.ndarray, size: int) -> csr_matrix:
    """A square matrix with a 1 for each pair, however often it is given."""
    return csr_matrix((np.ones(len(sources), bool), (sources, targets)), shape=(size, size)).astype(np.int8)
