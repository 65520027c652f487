"""DeepWalk beside PecanPy, on one graph of a log's users.

The graph is made from 70% of the ratings. Each user's ten nearest users in the embedding are judged twice:
by the share of them that the graph links to the user, and by the cosine between their held-out items.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, load_npz, save_npz

from shieldrec.evaluation.speed.costs import Cost, apart, command, timed
from shieldrec.evaluation.speed.logs import Stored
from shieldrec.evaluation.speed.rows import FASTER, Row

NEIGHBOURS = 10
HELD_OUT = 0.3
QUALITIES = ("neighbours that the graph links", "neighbours' likeness in held-out items")
Settings = dict[str, int]
# Our defaults against PecanPy with the same settings, and then with twice the walking at each step.
LADDER = {
    f"PecanPy, {walks} walks of {length}": {
        "dim": 32,
        "num_walks": walks,
        "walk_length": length,
        "window_size": 4,
    }
    for walks, length in ((5, 20), (10, 20), (10, 40), (10, 80))
}
# PecanPy's defaults on both sides, except that our window stays.
LONG = {"dimensions": 128, "walks": 10, "length": 80}


def compare(
    log: Stored, seed: int, feature: str, settings: Settings, peers: dict[str, Settings]
) -> Iterator[Row]:
    """`peers` are tried in turn until one beats our quality. The target applies to the one before that.

    PECANPY_PYTHON names an interpreter that has PecanPy. Without one, only our side is measured.
    """
    python = os.environ.get("PECANPY_PYTHON")
    graph, held, vectors = (log.path.with_suffix(end) for end in (".graph.npz", ".held.npz", ".npy"))
    apart(_split, log, graph, held, seed)
    cost = apart(_embed, graph, vectors, settings, seed)
    ours = apart(_qualities, graph, held, vectors)
    yield from (Row(feature, log, cost, measure=name, value=ours[name]) for name in QUALITIES)
    if not python:
        print("PECANPY_PYTHON is not set, so DeepWalk has no peer.", file=sys.stderr)
        return
    matched = None
    for peer, peer_settings in peers.items():
        script = Path(__file__).with_name("pecanpy_run.py")
        whole, printed = command(python, "-I", script, graph, vectors, json.dumps(peer_settings))
        (wall, cpu), compiling = json.loads(printed.splitlines()[-1])
        theirs = apart(_qualities, graph, held, vectors)
        row = Row(feature, log, cost, peer, Cost(wall, cpu, whole.peak_mb), FASTER)
        net = Cost(max(wall - compiling[0], 0), max(cpu - compiling[1], 0), whole.peak_mb)
        yield from (row, replace(row, peer=f"{peer}, less its compiling", peer_cost=net))
        yield from (
            Row(feature, log, None, peer, None, f"the peer's {name}", theirs[name]) for name in QUALITIES
        )
        if any(theirs[name] > ours[name] for name in QUALITIES):
            break
        matched = row
    equal = Row(feature, log, cost, measure=f"{FASTER}, at equal or better quality", value=0, at_least=2)
    if matched and matched.peer_cost:
        faster = matched.peer_cost.seconds / cost.seconds
        equal = replace(equal, peer=matched.peer, peer_cost=matched.peer_cost, value=faster)
    yield equal


def _split(log: Stored, graph: Path, held: Path, seed: int) -> None:
    from shieldrec.signals.graph import user_graph

    ratings = log.load()
    hidden = np.random.default_rng(seed).random(len(ratings)) < HELD_OUT
    shown, rest = (
        csr_matrix(
            (np.ones(rows.sum()), (ratings.users[rows], ratings.items[rows])),
            (ratings.n_users, ratings.n_items),
        )
        for rows in (~hidden, hidden)
    )
    save_npz(graph, user_graph(shown, seed=seed))
    save_npz(held, rest)


def _embed(graph: Path, vectors: Path, settings: dict[str, int], seed: int) -> Cost:
    from shieldrec.signals.deepwalk import deepwalk

    links = load_npz(graph)
    deepwalk(links, walks=1, length=2)
    cost, result = timed(partial(deepwalk, links, seed=seed, **settings))
    np.save(vectors, result)
    return cost


def _qualities(graph: Path, held: Path, vectors: Path) -> dict[str, float]:
    from sklearn.preprocessing import normalize

    from shieldrec.signals.neighbours import nearest

    points, items = np.load(vectors), normalize(load_npz(held))
    points, users = points - points.mean(axis=0), np.arange(len(points))
    closest = nearest(points, points, NEIGHBOURS + 1)[0]
    askers, found = users.repeat(NEIGHBOURS + 1), closest.ravel()
    askers, found = askers[askers != found], found[askers != found]
    linked = (np.asarray(load_npz(graph)[askers, found]) > 0).mean()
    return dict(
        zip(QUALITIES, (linked, items[askers].multiply(items[found]).sum() / len(found)), strict=True)
    )
