"""The steps that judge accounts alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shieldrec import InputError, Ratings
from shieldrec.detection.accounts.classifier import Classifier
from shieldrec.detection.accounts.random_fillers import find_random_fillers, of_one_script
from shieldrec.detection.accounts.scoring import deviates
from shieldrec.detection.log import MemoryLog
from shieldrec.detection.side_information import SideInformation
from shieldrec.detection.workers import Workers


def test_the_classifier_learns_either_side_of_a_feature():
    features = np.random.default_rng(0).normal(size=(900, 3)).astype(np.float32)
    positive, keys = np.abs(features[:, 1]) > 1, np.arange(900)
    classifier = Classifier.train(features, positive, keys, Workers(), 0, rounds=30, penalty=1)
    standard = classifier.standardised(features)
    assert np.mean((classifier.logits(standard, keys) > 0) == positive) > 0.95
    assert np.abs(classifier.contributions(standard, keys)).mean(axis=0).argmax() == 1


def test_deviates_are_normal_scores_that_go_on_past_the_sample(accounts_of):
    logits = 3 * np.random.default_rng(0).normal(size=20_000) - 4
    accounts = replace(accounts_of(len(logits)), logits=logits)
    found = deviates(np.array([-4.0, -1, 2, 11]), accounts, np.ones(len(logits), bool))
    np.testing.assert_allclose(found, [0, 1, 2, 5], atol=0.15)


def test_a_class_that_picks_items_uniformly_is_found():
    rng, popularity = np.random.default_rng(0), 1 / np.arange(1, 1501) ** 1.4
    picks = [rng.choice(1500, 25, replace=False, p=popularity / popularity.sum()) for _ in range(1500)]
    picks += [rng.choice(1500, 90, replace=False) for _ in range(30)]
    users = np.repeat(np.arange(len(picks)), [len(items) for items in picks])
    ratings = Ratings.from_frame(pd.DataFrame({"user": users, "item": np.concatenate(picks)}))
    log = MemoryLog.of(ratings, Workers(), None, None)
    found = find_random_fillers(log, log.statistics(np.zeros(ratings.n_items, np.uint64)))
    assert sorted(log.user_ids[found]) == list(range(1500, 1530))


def test_listed_ids_match_a_column_of_floats_and_strays_are_noted():
    side = SideInformation.of(pd.Index([1.0, 2.0, 3.0]), {"3": 1}, None, [1, 99], ["2"])
    assert (side.trusted.tolist(), side.condemned.tolist()) == ([True, False, False], [False, True, True])
    assert side.notes == ("1 id in allow matches no user of these ratings: 99.",)


def test_a_label_is_one_or_zero():
    with pytest.raises(InputError, match="the value 2"):
        SideInformation.of(pd.Index([1, 2]), {1: 2}, None, (), ())


def test_real_users_in_a_class_of_random_fillers_are_told_by_length_or_deviate(accounts_of):
    lengths, deviates = np.array([*range(55, 75), 12, 200, 64]), np.array([3.0] * 22 + [0.5])
    accounts = replace(accounts_of(23), lengths=lengths, deviates=deviates)
    assert of_one_script(np.arange(23), accounts).tolist() == list(range(20))
    assert not len(of_one_script(np.arange(23), replace(accounts, deviates=np.zeros(23))))
