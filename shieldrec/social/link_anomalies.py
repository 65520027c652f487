"""Anomalous vertices by link prediction (Kagan, Elovici and Fire): fakes link to others at random."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shieldrec.errors import InputError
from shieldrec.social.findings import Findings, conclude
from shieldrec.social.graph import Graph
from shieldrec.social.learning import Labels, Learner, align, cross_fit
from shieldrec.social.link_features import link_features
from shieldrec.threads import single_threaded

VERTEX_FEATURES = [
    "mean_chance",
    "chance_deviation",
    "median_chance",
    "odd_links",
    "odd_share",
    "odd_deviation",
    "links",
]
ODD = 0.8
FEWEST_LINKS = 4
CUT = 0.6
EXAMPLES = 10_000
BLOCK = 250_000


@single_threaded()
def links(
    edges: pd.DataFrame, labels: Labels | None = None, directed: bool | None = None, seed: int = 0
) -> Findings:
    """Score each vertex of an edge list (`source`, `target`) by how unlikely its links are.

    Without labels the score is `link_score`, and vertices with more than three links are flagged from 0.6.
    With labels it is a classifier's, on the seven vertex features and three that describe the surroundings.
    """
    graph = Graph.from_frame(edges, directed)
    truth = align(labels, graph.ids, "accounts")
    features = describe_vertices(graph, seed)
    if labels is None:
        scores = link_score(features)
        flagged = (scores >= CUT) & (graph.out_degree >= FEWEST_LINKS)
    else:
        scores = cross_fit(vertex_classifier(features, truth), truth, seed)
        flagged = (scores >= 0.5) & (graph.out_degree > 0)
    unjudged = tuple(graph.ids[graph.out_degree == 0]) if labels is None else ()
    return replace(conclude(features, scores, flagged, truth, graph.notes), unjudged=unjudged)


def describe_vertices(graph: Graph, seed: int) -> pd.DataFrame:
    """The seven vertex features, then followers, the mean log degree of the targets, and the least chance."""
    rng = np.random.default_rng(seed)
    sources, targets = graph.pairs()
    chances = link_chances(graph, np.ones(len(graph), bool), rng)
    features = vertex_features(sources, chances, len(graph))
    if graph.directed:
        # Accounts that follow many and have no followers are mostly fakes, so the first forests learn that
        # odd links are normal for them. The second ones take no example of a real link from a suspect.
        suspects = (features["mean_chance"] > 0.5) & (features["links"] >= FEWEST_LINKS)
        chances = link_chances(graph, ~suspects.to_numpy(), rng)
        features = vertex_features(sources, chances, len(graph))
    reach = np.log(graph.in_degree + graph.out_degree, where=graph.in_degree > 0, out=np.zeros(len(graph)))
    features["followers"] = graph.in_degree
    features["target_log_degree"] = pd.Series(reach[targets]).groupby(sources).mean()
    features["least_chance"] = pd.Series(chances).groupby(sources).min()
    return features.fillna(0).set_axis(graph.ids)


def link_chances(graph: Graph, trusted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of `graph.pairs()`, the chance that it should not exist.

    Each half of the vertices is judged by a forest that learned from pairs within the other half.
    """
    sources, targets = graph.pairs()
    first_half = np.zeros(len(graph), bool)
    first_half[rng.permutation(np.flatnonzero(graph.out_degree))[::2]] = True
    first_half[rng.permutation(np.flatnonzero(graph.out_degree == 0))[::2]] = True
    chances = np.zeros(len(sources))
    for half in (first_half, ~first_half):
        forest = _link_forest(graph, ~half, trusted, rng)
        rows = np.flatnonzero(half[sources])
        for block in np.split(rows, range(BLOCK, len(rows), BLOCK)):
            chances[block] = forest.predict_proba(link_features(graph, sources[block], targets[block]))[:, 1]
    return chances


def _link_forest(
    graph: Graph, inside: np.ndarray, trusted: np.ndarray, rng: np.random.Generator
) -> RandomForestClassifier:
    """Tell links from absent ones. Both start at evenly drawn vertices, so the test is whom they choose."""
    sources, targets = graph.pairs()
    usable = np.flatnonzero(inside[sources] & inside[targets] & trusted[sources])
    if len(usable) < 50:  # a small graph, or a star, has next to no links within a half
        usable = np.flatnonzero(inside[sources])
    count = min(EXAMPLES, 4 * len(usable))
    linkers = np.flatnonzero(inside & (graph.out_degree > 0))
    absent = np.zeros((2, 0), int)
    if count:
        absent = np.array([rng.choice(linkers, count), rng.choice(np.flatnonzero(inside), count)])
        absent = absent[:, (absent[0] != absent[1]) & (graph.links[absent[0], absent[1]].A1 == 0)]
    if not absent.size:
        raise InputError(
            f"a graph of {len(graph)} accounts and {len(sources)} links is too small or too dense to learn "
            "which links are likely; give a larger part of the network"
        )
    weights = 1 / graph.out_degree[sources[usable]]
    real = rng.choice(usable, absent.shape[1], p=weights / weights.sum())
    examples = link_features(graph, np.r_[sources[real], absent[0]], np.r_[targets[real], absent[1]])
    leaf = int(np.clip(count // 100, 2, 20))
    forest = RandomForestClassifier(50, min_samples_leaf=leaf, random_state=int(rng.integers(2**31)))
    return forest.fit(examples, np.repeat([0, 1], len(real)))


def vertex_features(sources: np.ndarray, chances: np.ndarray, size: int) -> pd.DataFrame:
    """Mean, deviation and median of a vertex's chances; sum, mean and deviation of chance >= 0.8; count."""
    chance, odd = pd.Series(chances).groupby(sources), pd.Series(chances >= ODD).groupby(sources)
    columns = [chance.mean(), chance.std(ddof=0), chance.median(), odd.sum(), odd.mean(), odd.std(ddof=0)]
    return pd.concat([*columns, chance.size()], axis=1, keys=VERTEX_FEATURES).reindex(
        range(size), fill_value=0
    )


def link_score(features: pd.DataFrame) -> np.ndarray:
    """The mean chance after adding two average links: one odd link proves little. Without links, 0."""
    count, mean = features["links"].to_numpy(), features["mean_chance"].to_numpy()
    return (count * mean + 2 * np.average(mean, weights=count)) / (count + 2) * (count > 0)


def vertex_classifier(features: pd.DataFrame, truth: np.ndarray) -> Learner:
    """Logistic regression, with counts on a log scale. It needs fewer labels than a forest does."""
    table = features.to_numpy(float, copy=True)
    counts = features.columns.isin(["odd_links", "links", "followers"])
    table[:, counts] = np.log1p(table[:, counts])

    def learn(train: np.ndarray, asked: np.ndarray) -> np.ndarray:
        model = make_pipeline(StandardScaler(), LogisticRegression(C=3, max_iter=500))
        return model.fit(table[train], truth[train]).predict_proba(table[asked])[:, 1]

    return learn
