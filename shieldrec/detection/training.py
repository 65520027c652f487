"""Self-training: learn to tell simulated campaigns from the log that was given."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator

from shieldrec.detection.accounts import AccountModel, Accounts
from shieldrec.detection.group_training import train_groups
from shieldrec.detection.log import Log
from shieldrec.detection.model import AccountJudge, Background, Model
from shieldrec.detection.reference import Reference, find
from shieldrec.detection.sparring import ACCOUNTS, Sparring
from shieldrec.signals.companions import Companions
from shieldrec.signals.tastes import embed_users
from shieldrec.signals.timelines import Timelines

# The bounds that keep the cost of training the same for any size of log.
SAMPLE_RATINGS = 1_200_000
SAMPLE_USERS = 30_000
LONGEST_SAMPLED = 20_000
NODES = 1500
REAL_EXAMPLES = 1800


def train(
    log: Log, background: Background, earlier: Model | None, without: frozenset[str], seed: int
) -> tuple[Model, Accounts]:
    """A model that takes `background` for genuine, and its judgement of every account.

    An `earlier` model of the same log lends its DeepWalk vectors and companion items.
    """
    workers, rng = log.workers, np.random.default_rng(seed)
    counted, catalogue = background.counted, background.catalogue
    eligible = np.flatnonzero(counted & (log.lengths <= max(LONGEST_SAMPLED, np.median(log.lengths))))
    users = eligible[:SAMPLE_USERS][np.cumsum(log.lengths[eligible[:SAMPLE_USERS]]) <= SAMPLE_RATINGS]
    sample, keys = log.take(users), log.keys[users]
    jobs: list[Any] = [
        lambda: _embed(sample, keys, len(log.item_keys), earlier, seed),
        lambda: _spar(sample, earlier, log.scale is None, without, seed, rng),
    ]
    (nodes, vectors), (companions, sparring) = workers.map(lambda job: job(), jobs, "DeepWalk")
    reference = Reference(catalogue, sample, keys, nodes, vectors, companions)

    real, fakes = np.sort(rng.permutation(users)[:REAL_EXAMPLES]), sparring.timelines
    fake_keys = rng.integers(2**63, size=len(fakes)).astype(np.uint64)
    sides = [(log.take(real), log.keys[real], counted[real]), (fakes, fake_keys, np.zeros(len(fakes), bool))]
    seen_real, seen_fake = workers.map(lambda side: reference.observe(*side), sides, "Drawing timelines")
    fake = np.arange(len(real) + len(fakes)) >= len(real)
    model = AccountModel.train(
        seen_real + seen_fake, fake, np.append(log.keys[real], fake_keys), without, seed, workers
    )
    accounts = AccountJudge(reference, model, workers.device).everyone(log, counted)

    partners = model.judge(fakes, seen_fake, fake_keys, workers.device)
    partners.rarest[partners.rarest == np.repeat(sparring.targets, ACCOUNTS)[:, None]] = -1
    groups = train_groups(log, reference, counted, accounts, real, partners, seed, rng)
    return Model(
        reference, model, groups, log.item_keys, log.keys[~counted], background.suspected_items, log.scale
    ), accounts


def _embed(
    sample: Timelines, keys: np.ndarray, n_items: int, earlier: Model | None, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the sample that make up the graph, and their vectors. Busy users link it best."""
    if earlier:
        nodes = find(keys, earlier.reference.keys[earlier.reference.nodes])
        return nodes[nodes >= 0], earlier.reference.vectors[nodes >= 0]
    nodes = np.sort(np.argsort(keys / np.minimum(sample.lengths, 30.0) ** 2)[:NODES])
    return nodes, embed_users(sample.take(nodes), n_items, seed)


def _spar(
    sample: Timelines,
    earlier: Model | None,
    implicit: bool,
    without: frozenset[str],
    seed: int,
    rng: Generator,
) -> tuple[Companions, Sparring]:
    busy = np.argsort(sample.lengths < 10, kind="stable")[:NODES]
    companions = earlier.reference.companions if earlier else Companions.of(sample.take(busy), seed)
    return companions, Sparring.against(sample, companions, implicit, without, rng)
