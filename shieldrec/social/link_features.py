"""The link features of Kagan, Elovici and Fire: 8 for undirected graphs, 16 for directed ones."""

import numpy as np
import pandas as pd

from shieldrec.compiled import compiled
from shieldrec.social.graph import BOTH, IN, OUT, Graph


def link_features(graph: Graph, sources: np.ndarray, targets: np.ndarray) -> pd.DataFrame:
    """A row for each pair (u, v) of positions in `graph.ids`.

    With N the neighbours in either direction and w = 1 / sqrt(1 + degree): common friends |N(u) & N(v)|,
    total friends |N(u) | N(v)|, Jaccard their ratio, preferential attachment |N(u)| |N(v)|, Adamic-Adar the
    sum of 1 / log |N(z)| over common friends z, and transitive friends the paths u -> z -> v.

    Unlike the source, we describe a pair as if its own link were absent. Otherwise a link raises its ends'
    degrees, and a random link that exists never looks like the random pairs that the forest learned from.
    """
    near = graph.neighbours
    degree = np.diff(near.indptr)
    # Marking the busier end once and scanning the quieter keeps a hub from costing its degree squared.
    hubs = np.where(degree[sources] >= degree[targets], sources, targets)
    rarity = 1 / np.log(np.maximum(degree, 2))
    overlaps, adamic_adar = _overlaps(
        near.indptr, near.indices, near.data, rarity, sources, targets, hubs, np.argsort(hubs)
    )
    tie, common, common_in, common_out, common_both, transitive = overlaps.T
    own = tie == OUT if graph.directed else tie > 0
    first, second = degree[sources] - own * 1.0, degree[targets] - own * 1.0
    opposite = tie & IN > 0
    total = first + second - common
    columns = {
        "total_friends": total,
        "jaccard": common / np.maximum(total, 1),
        "preferential_attachment": first * second,
    }
    if not graph.directed:
        columns |= {"common_friends": common, "adamic_adar": adamic_adar, "degree_sum": first + second}
        return pd.DataFrame(columns | _weights("weight", first, second), dtype=np.float32)
    columns |= {
        "common_in": common_in,
        "common_out": common_out,
        "common_two_way": common_both,
        "transitive_friends": transitive,
        "opposite_link": opposite,
    }
    of_source = {"in": graph.in_degree[sources], "out": graph.out_degree[sources] - (tie & OUT)}
    of_target = {"in": graph.in_degree[targets] - (tie & OUT), "out": graph.out_degree[targets]}
    for left, first in of_source.items():
        for right, second in of_target.items():
            columns |= _weights(f"{left}_{right}_weight", first, second)
    return pd.DataFrame(columns, dtype=np.float32)


def _weights(name: str, first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    first, second = 1 / np.sqrt(1 + first), 1 / np.sqrt(1 + second)
    return {f"{name}_sum": first + second, f"{name}_product": first * second}


@compiled()
def _overlaps(
    starts: np.ndarray,
    others: np.ndarray,
    kinds: np.ndarray,
    rarity: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    hubs: np.ndarray,
    order: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Per pair: its own tie; common friends of any kind, in, out and two-way; paths; and Adamic-Adar."""
    counts = np.zeros((len(sources), 6), np.int32)
    adamic_adar = np.zeros(len(sources))
    marks = np.zeros(len(rarity), np.int8)
    marked = 0
    marks[others[: starts[1]]] = kinds[: starts[1]]
    for pair in order:
        hub = hubs[pair]
        if hub != marked:
            for at in range(starts[marked], starts[marked + 1]):
                marks[others[at]] = 0
            for at in range(starts[hub], starts[hub + 1]):
                marks[others[at]] = kinds[at]
            marked = hub
        forward = hub == sources[pair]
        quiet = targets[pair] if forward else sources[pair]
        tie = marks[quiet]
        counts[pair, 0] = tie if forward or tie % BOTH == 0 else BOTH - tie
        for at in range(starts[quiet], starts[quiet + 1]):
            mark, kind = marks[others[at]], kinds[at]
            if mark:
                of_source, of_target = (mark, kind) if forward else (kind, mark)
                counts[pair, 1] += 1
                counts[pair, 2] += mark & kind & IN > 0
                counts[pair, 3] += mark & kind & OUT > 0
                counts[pair, 4] += mark & kind == BOTH
                counts[pair, 5] += of_source & OUT > 0 and of_target & IN > 0
                adamic_adar[pair] += rarity[others[at]]
    return counts, adamic_adar
