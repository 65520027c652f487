"""Spammers and their social bridges (Gogoglou et al.)."""

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.social.bridge_rule import bridge_chances, community_bridges, cut_off, spam_followers
from shieldrec.social.centrality import centralities
from shieldrec.social.findings import Findings, conclude, ranked
from shieldrec.social.graph import Graph
from shieldrec.social.imbalance import svm_chances
from shieldrec.social.learning import FEWEST, UNKNOWN, Labels, align
from shieldrec.social.structure import structure
from shieldrec.threads import single_threaded

FEWEST_HONEST = 20


@single_threaded()
def bridges(
    edges: pd.DataFrame, labels: Labels, strategy: str = "smote-costs", directed: bool = True, seed: int = 0
) -> Findings:
    """Find the bridges of the spammers in `labels`, and score everyone by an SVM on their centralities.

    A row of `edges` says that `source` follows `target`. The SVM learns from the labels if at least 20 are
    honest, and otherwise from spammers and bridges against everyone else. An unlabelled account's score is
    the higher of the SVM's and its chance of being a bridge. The tables are `bridges`, `cut` (see
    `cut_off`) and `communities`.
    """
    graph = Graph.from_frame(edges, directed)
    truth = align(labels, graph.ids, "accounts")
    spammers, notes = truth == 1, list(graph.notes)
    if not spammers.any():
        raise InputError("bridges starts from known spammers, and labels marks none; give some the label 1")
    parts = structure(graph, seed)
    start = community_bridges(graph, spammers, parts["community"].to_numpy())
    chances = bridge_chances(graph, spammers, start) * (truth == UNKNOWN)
    found = chances >= 0.5

    features = svm_features(graph, seed)
    lesson = truth
    if (truth == 0).sum() < FEWEST_HONEST:
        lesson = (spammers | found).astype(int)
        notes.append("Few labels are honest, so the SVM took all but spammers and bridges as honest.")
    if np.bincount(lesson[lesson != UNKNOWN], minlength=2).min() >= FEWEST:
        scores = np.maximum(svm_chances(features, lesson, strategy, seed), chances)
    else:
        scores = np.maximum(spammers, chances)
        notes.append(f"No SVM was trained: it needs {FEWEST} malicious and {FEWEST} honest accounts.")
    followers = spam_followers(graph, spammers)
    notes.append(f"{found.sum():,} of the spammers' {followers.sum():,} followers are bridges.")
    members = pd.DataFrame({"members": 1, "spammers": spammers, "followers": followers, "bridges": found})
    return conclude(
        features.join(parts.set_axis(graph.ids)),
        scores,
        scores >= 0.5,
        truth,
        notes,
        bridges=ranked(graph.ids[found], chances[found], found[found]),
        cut=cut_off(graph, spammers, found),
        communities=members.groupby(parts["community"]).sum().reset_index(),
    )


def svm_features(graph: Graph, seed: int) -> pd.DataFrame:
    """The six centralities and, in a signed graph, the distrust that each account receives and gives."""
    features = centralities(graph, seed=seed)
    if graph.distrust.nnz:
        features["distrusted_by"] = graph.distrust.getnnz(axis=0)
        features["distrusts"] = graph.distrust.getnnz(axis=1)
    return features
