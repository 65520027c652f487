"""The features of a group, on cases small enough to work out on paper."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

from shieldrec.detection.audiences.bursts import Clock, busiest_periods
from shieldrec.detection.audiences.groups import find_groups
from shieldrec.detection.audiences.images import ROWS, group_images
from shieldrec.detection.audiences.opinions import OpinionModel
from shieldrec.detection.audiences.overlap import Profiles
from shieldrec.detection.audiences.peers import Peers
from shieldrec.detection.audiences.standing import Standing
from shieldrec.detection.audiences.table import Audiences
from shieldrec.detection.audiences.taste import coherence
from shieldrec.detection.settings import EVIDENCE, Settings
from shieldrec.detection.simulation.campaigns import simulate_campaigns
from shieldrec.signals.item_statistics import ItemStatistics
from shieldrec.signals.timelines import Timelines

DAY = 86400
STEADY = Clock.of(np.arange(1000.0) * DAY)


def test_a_rating_knows_its_authors_nearest_other():
    timelines = Timelines.arrange(
        np.array([0, 0, 0, 1]), np.array([0, 1, 2, 1]), np.ones(4), np.array([0, 50, 60, 9.0]), 2
    )
    table = Audiences.of(timelines, 3)
    assert table.adjacent.tolist() == [1, 2, -1, 1]
    np.testing.assert_array_equal(table.gaps, [50, 10, np.nan, 10])


def test_a_group_is_one_end_of_the_scale_ever_or_in_its_busiest_period(audience_of):
    table = audience_of([1, 0, 0.5] * 2 + [1, 0.75] * 4, [100, 200, 300, 400, 500, 600] + [450] * 8)
    found, groups = find_groups(table, STEADY, [True, False])
    assert found[["push", "start"]].to_numpy().tolist() == [[True, -np.inf], [True, 450 * DAY]]
    assert groups.sizes.tolist() == [10, 8]
    assert groups.mean(table.levels)[1] == 0.875


@pytest.mark.parametrize(
    ("days", "sudden"),
    [
        ([*range(0, 1000, 60), *[500] * 12], True),
        ([*[0] * 12, *range(60, 1000, 60)], False),
        ([*range(0, 500, 60), *range(500, 900)], False),
    ],
    ids=["burst", "release", "lasting rise"],
)
def test_a_burst_stands_out_from_the_time_before_and_after(audience_of, days, sudden):
    ratio = busiest_periods(audience_of(np.ones(len(days)), days), np.zeros(1), STEADY)[0, 2]
    assert ratio > 30 if sudden else ratio < 3


def test_a_busy_day_of_the_whole_site_is_no_burst(audience_of):
    clock = Clock.of(np.append(np.arange(1000.0), np.full(1000, 500)) * DAY)
    days = [*range(0, 1000, 60), *[500] * 12]
    assert busiest_periods(audience_of(np.ones(len(days)), days), np.zeros(1), clock)[0, 2] < 3


def test_coherence_is_the_log_of_the_size_for_one_taste_and_zero_for_none():
    vectors = np.vstack([np.tile([1.0, 0, 0, 0], (4, 1)), np.eye(4), np.zeros((4, 4))])
    np.testing.assert_allclose(
        coherence(csr_matrix(np.kron(np.eye(3), np.ones(4))), vectors), [np.log(4), 0, np.nan]
    )


@pytest.mark.parametrize(
    ("choose", "related", "anchored"),
    [
        (lambda rng: rng.choice(np.arange(2, 400), 12, replace=False), False, False),
        (lambda rng: [1, *rng.choice(np.arange(2, 400), 12, replace=False)], False, True),
        (lambda rng: rng.choice(np.arange(2, 150), 12, replace=False), True, False),
    ],
    ids=["a random draw", "a random draw with an anchor", "a shared taste"],
)
def test_overlap_tells_a_shared_taste_from_an_anchor(choose, related, anchored):
    rng = np.random.default_rng(0)
    profiles = [[0, *choose(rng)] for _ in range(200)]
    profiles += [rng.choice(np.arange(2, 400), 12, replace=False) for _ in range(4000)]
    owners = np.repeat(np.arange(len(profiles)), [len(items) for items in profiles])
    sample = Timelines.arrange(owners, np.concatenate(profiles), np.ones(len(owners)), None, len(profiles))
    found = Profiles.of(sample).features(csr_matrix(np.ones((1, 200))), np.arange(200))
    assert (np.exp(-found["unrelated"][0]) > 0.3) == related
    assert (np.sin(found["anchor"][0]) ** 2 > 0.99) == anchored


def test_gain_is_the_log_ratio_of_ranks():
    clicks = Standing(None, np.arange(1.0, 1001))
    np.testing.assert_allclose(clicks.gain(*np.array([[1000], [0], [90], [0]])), np.log(100 / 10))


def test_ratings_that_ignore_their_authors_habits_are_no_opinions(audience_of, accounts_of):
    rng = np.random.default_rng(0)
    generosity, quality = rng.normal(0, 0.15, 400), rng.normal(0.6, 0.12, 50)
    users, items = np.repeat(np.arange(400), 20), rng.integers(50, size=8000)
    levels = (np.round(4 * (generosity[users] + quality[items] + rng.normal(0, 0.15, 8000))) / 4).clip(0, 1)
    sample, accounts = (
        Timelines.arrange(users, items, levels, None, 400),
        replace(accounts_of(400), generosity=generosity),
    )
    model = OpinionModel.of(sample, accounts, ItemStatistics.of(sample, np.zeros(50, np.uint64)))

    def evidence(levels):
        table = audience_of(levels)
        return model.evidence(find_groups(table, None, [True])[1], model.cells(table, accounts))[0]

    loved = (np.round(4 * (generosity[:60] + 0.85 + rng.normal(0, 0.15, 60))) / 4).clip(0, 1)
    assert evidence(loved) < 1 < 3 < evidence([0.25] * 5 + [1] * 55)


def test_an_image_has_a_column_per_rating_facing_the_groups_end(audience_of, accounts_of):
    table = audience_of([0, 0.25, 0, 0, 0, 1], [600, 100, 200, 300, 400, 500])
    groups = find_groups(table, STEADY, [False])[1]
    image = group_images(groups, table, accounts_of(6), STEADY)[0]
    assert image[ROWS.index("rating"), :7].tolist() == [191, 255, 255, 255, 1, 255, 0]
    assert (np.diff(image[ROWS.index("age of the item"), :6].astype(int)) > 0).all()


def test_a_simulated_push_adds_praise_within_its_period(audience_of, accounts_of):
    rng, hosts = np.random.default_rng(0), audience_of([0.25, 0.5], [10, 20]).take(np.zeros(40, int))
    sample = Timelines.arrange(
        np.arange(1000) % 50, np.arange(1000), np.arange(1000) % 5 / 4, np.arange(1000.0) * DAY, 50
    )
    table, accounts, (starts, ends) = simulate_campaigns(
        hosts, accounts_of(50), np.arange(50), sample, STEADY, rng
    )
    added = table.levels > 0.5
    assert np.bincount(table.owners, ~added).tolist() == [2] * 40
    assert ((table.times >= starts[table.owners]) & (table.times <= ends[table.owners]))[added].all()
    assert len(accounts) == len(table.users)


def test_a_group_is_held_against_peers_of_its_size_whatever_the_outliers():
    members, noise = np.repeat([10, 100], 300), np.random.default_rng(0).normal(size=600)
    columns = dict.fromkeys([*EVIDENCE, "sessions"], np.nan) | {
        "members": members,
        "taste": members / 10 + noise,
    }
    groups = pd.DataFrame(columns | {"push": True, "start": -np.inf})
    groups.loc[:20, "taste"] = 99
    asked = groups.iloc[[30, 400]].assign(taste=4.0)
    np.testing.assert_allclose(Peers.of(groups).z_scores(asked)["taste"], [3, -6], rtol=0.2)


def test_evidence_is_switched_off_by_its_name_or_its_stage():
    used = Settings(0, 0.002, frozenset({"deepwalk", "cnn"})).evidence
    assert set(EVIDENCE) - set(used) == {"taste", "randomness", "context", "cnn"}
