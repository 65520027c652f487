"""`links` and `bridges`, measured."""

from pathlib import Path

import numpy as np
import pandas as pd

from shieldrec.evaluation.social.rows import Row, Rows, judged
from shieldrec.files import read_edges, read_labels
from shieldrec.social.bridge_rule import bridge_chances, community_bridges, cut_off, spam_followers
from shieldrec.social.graph import Graph
from shieldrec.social.imbalance import STRATEGIES, svm
from shieldrec.social.learning import UNKNOWN, align, cross_fit
from shieldrec.social.link_anomalies import (
    CUT,
    FEWEST_LINKS,
    VERTEX_FEATURES,
    describe_vertices,
    link_score,
    vertex_classifier,
)
from shieldrec.social.simulate import random_linkers, spam_network
from shieldrec.social.social_bridges import svm_features
from shieldrec.social.structure import communities

LINK_RUNS = 5
NETWORKS = {
    "spam network": {"careless": 0.0},
    "spam network, victims anywhere": {"careless": 1.0},
    "spam network, victims anywhere, loose bridges": {"careless": 1.0, "ties": 0.5},
}


def links(path: Path, seed: int) -> Rows:
    """Kagan et al.'s protocol: add 10% random linkers; test 900 real and 100 added with over three links."""
    edges = read_edges(path)
    for run in range(seed, seed + LINK_RUNS):
        mixed, labels = random_linkers(edges, seed=run)
        graph = Graph.from_frame(mixed)
        truth, features = align(labels, graph.ids, "vertices"), describe_vertices(graph, run)
        scores = link_score(features)
        pool = np.random.default_rng(run).permutation(np.flatnonzero(graph.out_degree >= FEWEST_LINKS))
        tested = np.r_[pool[truth[pool] == 0][:900], pool[truth[pool] == 1][:100]]
        known, seen = truth[tested], features.iloc[tested]
        variants = {
            "no labels: mean chance": judged(known, seen["mean_chance"], CUT),
            "no labels: link score (default)": judged(known, scores[tested], CUT),
            "no labels: link score, vertices of any degree": {"auc": judged(truth, scores)["auc"]},
        }
        for name, table in (("seven features", seen[VERTEX_FEATURES]), ("ten features (default)", seen)):
            variants[f"classifier: {name}"] = judged(
                known, cross_fit(vertex_classifier(table, known), known, run)
            )
        yield from (Row(path.parent.name, name, figures, True) for name, figures in variants.items())


def planted_bridges(seed: int, users: int = 304_000) -> Rows:
    """Bridges from the known spammers alone, beside two plain rules; then the SVM on the first network."""
    for name, settings in NETWORKS.items():
        edges, roles = spam_network(users, **settings, seed=seed)
        graph = Graph.from_frame(edges, directed=True)
        spammers, planted = (roles[graph.ids].to_numpy() == role for role in ("spammer", "bridge"))
        followers = spam_followers(graph, spammers)
        start = community_bridges(graph, spammers, communities(graph, seed))
        found = bridge_chances(graph, spammers, start) >= 0.5
        rules = {
            "every spam follower": followers,
            "spam followers with an outside follower": followers
            & (graph.links.T @ (~followers & ~spammers).astype(int) > 0),
            "community rule (source)": start,
            "refined rule (default)": found,
        }
        before = cut_off(graph, spammers, found).iloc[0, 1:].to_dict()
        yield Row(name, "nothing removed", before | {"users": len(graph), "links": graph.links.nnz}, True)
        for rule, chosen in rules.items():
            figures = {key: value for key, value in judged(planted, chosen).items() if key != "auc"}
            yield Row(name, rule, figures | cut_off(graph, spammers, chosen).iloc[1, 1:].to_dict(), True)
        if not settings["careless"]:
            yield from _strategies(name, svm_features(graph, seed), (spammers | planted) * 1, seed, True)


def bitcoin_otc(path: Path, seed: int) -> Rows:
    """Real fraud. Its labels come from the signed ratings, so features that use signs are favoured."""
    edges, labels = read_edges(path), read_labels(path.with_name("otc_gt.csv"), fake=-1)
    signed, unsigned = Graph.from_frame(edges), Graph.from_frame(edges[["source", "target"]])
    truth, features = align(labels, signed.ids, "vertices"), svm_features(signed, seed)
    tables = {
        "six features, signs ignored": svm_features(unsigned, seed),
        "six features, positive links": features.iloc[:, :6],
        "six features and distrust (default)": features,
    }
    for name, table in tables.items():
        for run in range(seed, seed + 3):
            yield from _strategies(f"bitcoin-otc, {name}", table, truth, run, False)


def _strategies(data: str, features: pd.DataFrame, truth: np.ndarray, seed: int, simulated: bool) -> Rows:
    known = truth != UNKNOWN
    for strategy in STRATEGIES:
        margins = cross_fit(svm(features, truth, strategy, seed), truth, seed)
        yield Row(data, f"SVM: {strategy}", judged(truth[known], margins[known], cut=0), simulated)
