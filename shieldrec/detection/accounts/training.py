"""Self-training: learn to tell simulated profiles from the log's own."""

from __future__ import annotations

import numpy as np

from shieldrec.detection.accounts.classifier import Classifier
from shieldrec.detection.accounts.reference import FEATURES, Reference, find
from shieldrec.detection.accounts.scoring import AccountScorer
from shieldrec.detection.log import Log
from shieldrec.detection.simulation.profiles import simulate_profiles
from shieldrec.signals.cooccurrence import Cooccurrence
from shieldrec.signals.item_statistics import ItemStatistics
from shieldrec.signals.tastes import embed_users
from shieldrec.signals.timelines import Timelines

# The bounds that keep the cost of training the same for any size of log.
SAMPLE_RATINGS, SAMPLE_USERS, LONGEST_SAMPLED = 1_200_000, 30_000, 20_000
NODES = 1500
REAL_EXAMPLES = 1800
# The features that each kind of evidence supplies, by a word in their names.
SUPPLIED = {
    "deepwalk": ("taste", "likeness to the item before"),
    "near-duplicates": ("copy", "match"),
    "co-occurrence": ("co-occurring",),
}


def sample_reference(log: Log, counted: np.ndarray, earlier: Reference | None, seed: int) -> Reference:
    """A sample of the `counted` users, with DeepWalk on the graph of the busier ones, who link it best.
    An `earlier` reference of the same log lends its vectors and its co-occurrences."""
    eligible = np.flatnonzero(counted & (log.lengths <= max(LONGEST_SAMPLED, np.median(log.lengths))))
    users = eligible[:SAMPLE_USERS][np.cumsum(log.lengths[eligible[:SAMPLE_USERS]]) <= SAMPLE_RATINGS]
    sample, keys = log.take(users), log.keys[users]
    if earlier:
        nodes = find(keys, earlier.keys[earlier.nodes])
        return Reference(sample, keys, nodes[nodes >= 0], earlier.vectors[nodes >= 0], earlier.cooccurrence)
    nodes = np.sort(np.argsort(keys / np.minimum(sample.lengths, 30.0) ** 2)[:NODES])
    graph_users = sample.take(nodes)
    vectors, cooccurrence = log.workers.run(
        lambda: embed_users(graph_users, len(log.item_keys), seed), lambda: Cooccurrence.of(graph_users, seed)
    )
    return Reference(sample, keys, nodes, vectors, cooccurrence)


def train_scorer(
    log: Log, reference: Reference, statistics: ItemStatistics, without: frozenset[str], seed: int
) -> AccountScorer:
    """The reference users are unlabelled, not genuine: an attack in the log is among them."""
    rng = np.random.default_rng(seed)
    real = np.arange(min(REAL_EXAMPLES, len(reference.keys)))

    def describe(profiles: Timelines, keys: np.ndarray, counted: bool) -> tuple[np.ndarray, np.ndarray]:
        return reference.features(profiles, keys, statistics, np.full(len(keys), counted))[0], keys

    def simulate() -> tuple[np.ndarray, np.ndarray]:
        fakes = simulate_profiles(reference.sample, reference.cooccurrence, log.scale is None, without, rng)
        return describe(fakes, rng.integers(2**63, size=len(fakes)).astype(np.uint64), False)

    sides = log.workers.run(
        lambda: describe(reference.sample.take(real), reference.keys[real], True), simulate
    )
    features, keys = map(np.concatenate, zip(*sides, strict=True))
    fake = np.arange(len(keys)) >= len(real)
    used = used_features(without)
    classifier = Classifier.train(features * used, fake, keys, log.workers, seed, rounds=50, penalty=20)
    return AccountScorer(reference, statistics, classifier, used)


def used_features(without: frozenset[str]) -> np.ndarray:
    words = [word for name in without & SUPPLIED.keys() for word in SUPPLIED[name]]
    return np.array([not any(word in name for word in words) for name in FEATURES], np.float32)
