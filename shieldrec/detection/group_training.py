"""Learn to tell the groups of simulated campaigns from the log's own, and from honest enthusiasm."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from shieldrec.detection.accounts import Accounts
from shieldrec.detection.classifier import REACH, Classifier
from shieldrec.detection.cliques import without_cliques
from shieldrec.detection.groups import COVERT, FEWEST, HIJACKED, MEASURES, OVERT, Norms
from shieldrec.detection.log import Log
from shieldrec.detection.measuring import measure_groups
from shieldrec.detection.model import GroupModel
from shieldrec.detection.reference import Reference
from shieldrec.detection.rehearsal import Scene, Stage
from shieldrec.detection.sparring import ACCOUNTS
from shieldrec.detection.workers import Workers
from shieldrec.signals.catalogue import COUNT
from shieldrec.signals.neighbours import unit_rows

HOST_ITEMS = 4000
HOST_RATINGS = 500_000
# The log-odds of a usual log's twelfth most suspect honest group, and their rise with e times the groups.
TAIL, USUAL_TAIL, TAIL_SCALE = 12, 0.7, 0.9

Examples = tuple[np.ndarray, np.ndarray]  # groups' measures, and their items


class Lesson(NamedTuple):
    """What one expert learns from. `ways` has the measures that it sees, and how each may move the odds."""

    honest: list[Examples]
    campaigns: Examples
    ways: dict[str, int]


def train_groups(
    log: Log,
    reference: Reference,
    counted: np.ndarray,
    accounts: Accounts,
    real: np.ndarray,
    partners: Accounts,
    seed: int,
    rng: Generator,
) -> GroupModel:
    counts, sample = reference.catalogue.sums[:, COUNT], reference.sample
    rated = np.flatnonzero(counts)
    items = rated[np.argsort(rng.standard_exponential(len(rated)) / np.minimum(counts[rated], 20))][
        :HOST_ITEMS
    ]
    hosts = log.audiences(np.sort(items[np.cumsum(np.minimum(counts[items], 500)) <= HOST_RATINGS]))
    hosts = hosts.where(counted[hosts.users])
    norms = Norms.of(sample, accounts.odds[real])

    cast = np.union1d(hosts.users, real)
    hosts, real = (
        replace(hosts, users=np.searchsorted(cast, hosts.users).astype(np.int32)),
        np.searchsorted(cast, real),
    )
    everyone = Accounts.join([accounts.take(cast), _estranged(partners, rng)])
    hosts, own = without_cliques(hosts, everyone, log.lengths[cast], norms)
    fakes = np.arange(len(cast), len(everyone))
    stage = Stage(hosts, everyone, real, int(counted.sum()), norms.clock, log.scale is None)
    scenes: list[list[Scene]] = [
        stage.honest_scenes(),
        [partial(stage.passers_by, 200)],
        [partial(stage.overt, fakes)],
        [partial(stage.covert, fakes), *[stage.blunt_hijacks] * (not stage.implicit)],
    ]
    # In implicit data, hijacked accounts of every taste are just what a blockbuster's audience is.
    scenes += [] if stage.implicit else [[stage.hijacks]]

    def examples(job: tuple[list[Scene], Generator]) -> Examples:
        rows = []
        for staged in (scene(job[1]) for scene in job[0]):
            groups = measure_groups(staged.audiences, everyone, norms, staged.weights)
            kept = (staged.bands[groups.audiences] < 0) | (staged.bands[groups.audiences] == groups.bands)
            rows.append((groups.measures[kept], staged.audiences.items[groups.audiences[kept]]))
        return np.concatenate([row[0] for row in rows]), np.concatenate([row[1] for row in rows])

    honest, casual, overt, covert, *hijacks = log.workers.map(
        examples, zip(scenes, rng.spawn(len(scenes)), strict=True), "Rehearsing campaigns"
    )
    logged = (own.measures, hosts.items[own.audiences])
    lessons = [
        Lesson([logged, honest, casual], overt, OVERT),
        Lesson([logged, honest], covert, COVERT),
        *(Lesson([logged, honest], hijacked, HIJACKED) for hijacked in hijacks),
    ]
    experts = log.workers.map(partial(_expert, seed), lessons)
    model = GroupModel(tuple(experts), norms)
    odds = np.sort(model.learned_odds(*logged))
    if len(odds) < TAIL:
        return model
    unseen = np.log((counts >= FEWEST).sum() / (counts[hosts.items] >= FEWEST).sum())
    return replace(model, caution=max(float(odds[-TAIL] + TAIL_SCALE * unseen) - USUAL_TAIL, 0.0))


def _expert(seed: int, lesson: Lesson) -> Classifier:
    features, keys = map(np.concatenate, zip(*lesson.honest, lesson.campaigns, strict=True))
    features[:, [name not in lesson.ways for name in MEASURES]] = 0
    answers = np.arange(len(keys)) >= len(keys) - len(lesson.campaigns[1])
    rising = [lesson.ways.get(name, 0) for name in MEASURES]
    return Classifier.train(
        features, answers, keys, keys >= 0, Workers(), seed, 60, stiffness=3, rising=rising
    )


def _estranged(partners: Accounts, rng: Generator) -> Accounts:
    """The sparring accounts, a third of the scripts with traits and tastes moved at random, so that the group
    model does not acquit a campaign for being unlike all that were simulated."""
    scripts = len(partners) // ACCOUNTS
    moved = np.repeat(rng.permutation(scripts) < scripts / 3, ACCOUNTS)[:, None]

    def each(values: np.ndarray) -> np.ndarray:
        return np.repeat(values, ACCOUNTS, axis=0).astype(np.float32)

    shape = (scripts, partners.traits.shape[1])
    traits = partners.traits * each(rng.uniform(0.2, 0.9, (scripts, 1)))
    traits += each(rng.normal(0, 1, shape) * rng.uniform(0.5, 2.5, (scripts, 1)))
    pull = unit_rows(rng.normal(size=(scripts, partners.positions.shape[1]))) * rng.uniform(
        0, 3, (scripts, 1)
    )
    positions = unit_rows(partners.positions + each(pull)) * partners.positions.any(axis=1, keepdims=True)
    return replace(
        partners,
        traits=np.where(moved, traits.clip(-REACH, REACH) * partners.traits.any(axis=0), partners.traits),
        positions=np.where(moved, positions, partners.positions),
    )
