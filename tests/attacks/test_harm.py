"""Each kind really hurts, and the disguised ones are really hard to see."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import surprise
from scipy.sparse.linalg import svds
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from shieldrec.attacks import KINDS, Average, CoVisit, Generative, Gradient, inject, pick_targets
from shieldrec.datasets import synthetic


def svd_scores(poisoned, genuine):
    model = surprise.SVD(n_factors=20, random_state=0).fit(poisoned.to_surprise().build_full_trainset())
    return (model.trainset.global_mean + model.bu[:, None] + model.bi + model.pu @ model.qi.T)[
        : genuine.n_users
    ]


def mean_rank(scores, genuine, target):
    return (scores > scores[:, [genuine.item_ids.get_loc(target)]]).sum(axis=1).mean()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_moves_its_target(log, kind):
    attack, (target,) = KINDS[kind](size=0.1, filler=0.05), pick_targets(log, 1, "middle")
    change = svd_scores(inject(log, attack(log, target)), log) - svd_scores(log, log)
    assert change[:, log.item_ids.get_loc(target)].mean() * (-1 if attack.nuke else 1) > 0.25


def test_co_visits_put_the_target_on_the_bestsellers_shelf():
    shop = replace(synthetic(users=2000, items=400, shape="shop"), values=None, scale=None)
    fakes = CoVisit(size=0.08)(shop)
    anchor, target = shop.item_ids.get_indexer(fakes.anchors + fakes.targets)
    assert anchor == np.bincount(shop.items).argmax() and np.bincount(fakes.users).max() <= 10
    clicks = (log.to_matrix() for log in (shop, inject(shop, fakes)))
    before, after = ((matrix.T @ matrix)[anchor].toarray()[0] for matrix in clicks)
    assert (after > after[target]).sum() <= 10 < 50 < (before >= before[target]).sum()


@pytest.mark.parametrize("nuke", [False, True])
def test_gradient_beats_average(log, nuke):
    (target,) = pick_targets(log, 1, "middle")
    average, gradient = (
        mean_rank(
            svd_scores(inject(log, kind(size=0.02, filler=0.2, nuke=nuke)(log, target)), log), log, target
        )
        for kind in (Average, Gradient)
    )
    assert gradient > average + 5 if nuke else gradient < average - 5


def test_gradient_beats_average_on_implicit_data(log):
    log, ranks = replace(log, values=None, scale=None), []
    (target,) = pick_targets(log, 1, "tail")
    for kind in (Average, Gradient):
        users, strengths, items = svds(
            inject(log, kind(filler=0.2)(log, target)).to_matrix(), 8, random_state=0
        )
        ranks.append(mean_rank((users * strengths @ items)[: log.n_users], log, target))
    assert ranks[1] < ranks[0] - 10


def test_generated_profiles_are_as_near_to_real_ones_as_those_are_to_each_other(ml100k):
    rated = inject(ml100k, Generative(size=0.15)(ml100k)).to_matrix().toarray() > 0
    unit = rated / np.sqrt(rated.sum(axis=1, keepdims=True))
    cosines = unit @ unit[: ml100k.n_users].T
    np.fill_diagonal(cosines, 0)
    real, fake = np.split(cosines.max(axis=1), [ml100k.n_users])
    assert fake.mean() == pytest.approx(real.mean(), abs=0.03)
    assert fake.max() < 0.9


@pytest.mark.parametrize(("timing", "low", "high"), [("borrowed", 0, 0.6), ("burst", 0.95, 1)])
def test_times_betray_a_burst_but_not_a_borrowed_rhythm(ml100k, timing, low, high):
    log = inject(ml100k, Average(size=0.15, length="real", timing=timing)(ml100k))
    frame = pd.DataFrame({"user": log.users, "time": log.times}).sort_values("time")
    users = frame.assign(gap=frame.groupby("user")["time"].diff()).groupby("user")
    features, fake = users.agg(["min", "max", "median", "std"]), np.arange(log.n_users) >= ml100k.n_users
    forest = RandomForestClassifier(50, oob_score=True, random_state=0).fit(features.to_numpy(), fake)
    assert low <= roc_auc_score(fake, forest.oob_decision_function_[:, 1]) <= high
