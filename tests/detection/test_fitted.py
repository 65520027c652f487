"""A fitted detector: saved, loaded, and given new ratings."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from shieldrec import Detector, InputError, attacks, read_ratings

VERSION_1 = Path(__file__).parent / "version-1"


@pytest.fixture(scope="module")
def saved(fitted, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "detector.npz"
    fitted[0].save(path)
    return path


@pytest.fixture(scope="module")
def watchman(genuine):
    return Detector().fit(genuine)


def test_fitting_and_scanning_again_agree(fitted, poisoned, saved):
    for detector in (fitted[0], Detector.load(saved)):
        verdict = detector.scan(poisoned)
        assert_frame_equal(verdict.users, fitted[1].users)
        assert not verdict.drifted


def test_a_file_of_version_1_opens_with_its_settings_and_ranks_profiles_as_it_did():
    """The files were made from a synthetic log, and must never be replaced."""
    detector, profiles = Detector.load(VERSION_1 / "detector.npz"), read_ratings(VERSION_1 / "profiles.csv")
    assert (detector.seed, detector.false_alarms, detector.block) == (5, 0.004, ("banned",))
    expected = pd.read_csv(VERSION_1 / "scores.csv", dtype={"user": str})
    scores = detector.score(profiles)
    assert scores["user"].tolist() == expected["user"].tolist()
    assert scores["score"].corr(expected["score"], method="spearman") > 0.5


def rewritten(saved, path, entry, **changes):
    arrays = dict(np.load(saved, allow_pickle=False))
    text = json.dumps(json.loads(arrays[entry].tobytes()) | changes)
    np.savez(path, **arrays | {entry: np.frombuffer(text.encode(), np.uint8)})
    return path


def test_a_file_with_other_features_is_retrained_from_its_sample(saved, tmp_path, poisoned, campaign):
    detector = Detector.load(rewritten(saved, tmp_path / "older.npz", "model", inputs={}, trees=[]))
    verdict = detector.scan(poisoned)
    assert not verdict.drifted
    assert set(verdict.flagged) == set(campaign.created)


def test_a_part_of_the_log_is_searched_as_a_fresh_scan_would(watchman, genuine, campaign):
    part = pd.concat([genuine.take(genuine.users < 180).to_frame(), campaign.to_frame()])
    verdict = watchman.scan(part)
    assert verdict.drifted
    assert_frame_equal(verdict.users, Detector().fit_scan(part).users)
    assert len(set(verdict.flagged) & set(campaign.created)) > 25


def test_users_labelled_genuine_stay_cleared_after_a_save_and_load(poisoned, campaign, tmp_path):
    Detector().fit(poisoned, labels={campaign.created[0]: 0}).save(tmp_path / "detector.npz")
    flagged = set(Detector.load(tmp_path / "detector.npz").scan(poisoned).flagged)
    assert flagged <= set(campaign.created[1:]) and len(flagged) > 0.8 * len(campaign.created)


def test_a_log_too_small_to_search_is_refused(watchman, genuine):
    with pytest.raises(InputError, match="Too little data"):
        watchman.scan(genuine.take(genuine.users < 6))


def test_damaged_and_foreign_files_are_refused(saved, tmp_path):
    whole, path = saved.read_bytes(), tmp_path / "other.npz"
    np.savez(path, weights=np.ones(3))
    for content in (path.read_bytes(), b"", b"user,item\n", whole[: len(whole) // 2]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a whole ShieldRec detector"):
            Detector.load(path)


def test_a_newer_file_asks_for_an_upgrade(saved, tmp_path):
    with pytest.raises(InputError, match="upgrade ShieldRec"):
        Detector.load(rewritten(saved, tmp_path / "newer.npz", "header", version=3))


def test_new_fake_profiles_score_above_most_users(watchman, genuine, campaign):
    usual = watchman.score(genuine)["score"]
    assert watchman.score(campaign)["score"].median() > usual.quantile(0.9)


def test_a_campaign_is_seen_before_its_tenth_account(watchman, genuine):
    fakes = attacks.Average(accounts=9, filler=0.08)(genuine, seed=2)
    flagged = watchman.scan(attacks.inject(genuine, fakes)).flagged
    assert set(flagged) <= set(fakes.created)
    assert len(flagged) >= 7


def test_a_new_catalogue_asks_for_a_new_fit(watchman, genuine):
    renamed = genuine.item_ids.where(np.arange(genuine.n_items) % 3 > 0, "new " + genuine.item_ids)
    verdict = watchman.scan(replace(genuine, item_ids=renamed))
    assert verdict.drifted
    assert "never saw" in verdict.notes[0]
    assert verdict.flagged == []


def test_ratings_of_another_form_are_refused(watchman, genuine):
    with pytest.raises(InputError, match="these have none"):
        watchman.scan(replace(genuine, times=None))
    with pytest.raises(InputError, match="from 1 to 5"):
        watchman.scan(genuine.to_frame().assign(rating=genuine.values * 2))
