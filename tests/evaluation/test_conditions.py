"""Shelves, models that rank, honest events, samples, others' attacks and labelled fraud in a suite."""

import numpy as np
import pandas as pd
import pytest

from shieldrec import InputError, Ratings
from shieldrec.datasets import synthetic
from shieldrec.evaluation import by_scan, load_suite, measure_suite, metrics, split, train_model, victims
from shieldrec.evaluation.samples import period, some_users
from shieldrec.evaluation.shelves import AlsoBought, TopRated, places
from shieldrec.hosts import Listed

WHOLE = {"split": "none", "targets": 1}


@pytest.fixture(scope="module")
def log():
    return synthetic(users=150, items=200, seed=4)


@pytest.fixture(scope="module")
def clicks(log):
    return Ratings.from_frame(log.to_frame().drop(columns="rating"))


def scans(suite, data=None):
    runs = measure_suite(suite, data)
    assert runs["error"].dropna().tolist() == []
    return by_scan(runs).set_index(["attack", "defence"]).sort_index()


def test_shelves_on_paper():
    log = Ratings.from_frame(
        pd.DataFrame({"user": list("abcabd"), "item": list("xxxyyz"), "rating": [1.0, 2, 3, 4, 3, 5]})
    )
    assert TopRated().scores(log, log).tolist() == pytest.approx([36 / 13, 37 / 12, 35 / 11])
    shared = AlsoBought().scores(log, log)
    assert shared.to_dict() == {"x": 0, "y": 2, "z": 0}
    assert places(shared, ("y", "z", "gone")).tolist() == [1, 2.5, 4]


def test_an_attack_climbs_a_shelf_and_a_ring_is_one_run(log, clicks):
    suite = WHOLE | {"defences": ["none", "oracle"], "sizes": 1, "band": "tail"}
    for data, attack, shelf in ((log, "one-review", "top-rated"), (clicks, "co-visit", "also-bought")):
        found = scans(suite | {"attacks": attack, "recommenders": shelf}, data).loc[attack]
        assert found.loc["none", f"shelf_rank, {shelf}"] <= 10 < found.loc["oracle", f"shelf_rank, {shelf}"]
        assert found[f"gain_removed at 10, {shelf}"].tolist() == [0, 1]
    ring = {"attacks": "ring", "attack": {"ring": {"target_count": 6}}, "defences": "oracle", "clean": False}
    (targets,) = scans(WHOLE | ring, log)["target"]
    assert len(targets.split()) == 6


def test_a_model_that_only_ranks_has_recall_and_no_mae(log):
    class Bestsellers:
        def fit(self, frame):
            self.best = frame["item"].value_counts().index

        def recommend(self, users, n):
            rows = [(user, item, rank) for user in users for rank, item in enumerate(self.best[:n], 1)]
            return pd.DataFrame(rows, columns=["user", "item", "rank"])

    suite = {"recommender": {"best": Bestsellers}, "recommenders": "best", "attacks": "average", "targets": 1}
    measured = set(measure_suite(suite, log)["metric"])
    assert {"test_recall", "ndcg", "hit_ratio"} <= measured
    assert not {"mae", "prediction_shift", "noise_floor", "failed"} & measured


def test_als_scores_as_in_implicits_own_evaluation(clicks):
    evaluation = pytest.importorskip("implicit.evaluation")
    train, test = split(clicks)
    test = test.take(test.item_ids.isin(train.item_ids)[test.items])
    held = train.to_matrix().tolil() * 0
    held[
        train.user_ids.get_indexer(test.user_ids)[test.users],
        train.item_ids.get_indexer(test.item_ids)[test.items],
    ] = 1
    bare = victims.als()
    bare.fit(train.to_matrix(), show_progress=False)
    theirs = evaluation.ndcg_at_k(bare, train.to_matrix(), held.tocsr(), show_progress=False)
    lists = train_model(victims.als(), train).recommend(train.user_ids, 10)
    assert metrics.ndcg(lists, test) == pytest.approx(theirs, rel=0.01)


def test_a_missing_library_is_named_unless_the_model_is_optional(log):
    absent = {"use": "svd", "needs": "no_such_library"}
    suite = {"recommenders": ["far", "user-knn"], "recommender": {"far": absent}}
    with pytest.raises(InputError, match="far needs no_such_library"):
        measure_suite(suite, log)
    (experiment,) = load_suite(suite | {"recommender": {"far": absent | {"optional": True}}}).experiments
    assert [part.name for part in experiment.recommenders] == ["user-knn"]


def test_an_events_rows_are_genuine(log):
    def newcomers(ratings):
        return ~ratings.user_ids.isin(log.user_ids)

    suite = {"attacks": "class", "attack": {"class": {"accounts": 12}}, "defence": {"new": newcomers}}
    found = scans(WHOLE | suite | {"defences": ["new", "oracle"]}, log).loc["class"]
    assert found["genuine_users_lost"].tolist() == [12, 0] and "f1" not in found
    assert found.loc["new", "event_ratings_lost"] == found.loc["new", "genuine_ratings_lost"] > 0


def test_stripping_real_praise_shows_as_overshoot(log):
    target = TopRated().scores(log, log).idxmax()

    def strip(ratings):
        rows = ratings.to_frame()
        return rows.loc[(rows["item"] == target) & (rows["rating"] >= 4), ["user", "item"]]

    suite = {
        "attacks": "framing",
        "targets": [target],
        "defence": {"strip": strip},
        "defences": ["none", "strip"],
    }
    found = scans(WHOLE | suite, log).loc["framing"]
    assert found.loc["none", "mean_shift"] > 0 == found.loc["none", "overshoot"]
    assert found.loc["strip", "overshoot"] == -found.loc["strip", "mean_shift"] > 0.1


def test_swept_defences_are_compared_with_the_first(log):
    def first(ratings, count):
        return np.arange(len(ratings)) < count

    found = scans(
        WHOLE | {"defence": {"first": {"use": first, "sweep": {"count": [4, 8]}}}, "defences": "first"}, log
    )
    assert found.loc[("none", "first, count=8"), "agreement"] == 0.5


def test_samples_keep_whole_profiles_or_one_stretch_of_time(log):
    kept = log.take(some_users(log, 0, share=1, most_ratings=1000))
    assert 0 < len(kept) <= 1000
    assert (np.bincount(kept.users) == np.bincount(log.users)[log.user_ids.get_indexer(kept.user_ids)]).all()
    inside = period(log, 0, share=0.3)
    outside = log.times[~inside]
    assert inside.mean() == pytest.approx(0.3, abs=0.01)
    assert not ((log.times[inside].min() <= outside) & (outside <= log.times[inside].max())).any()


@pytest.fixture
def files(log, tmp_path, monkeypatch):
    """A log with a test part and marked rows, its labels, and two attacks: by new and by real accounts."""
    monkeypatch.setenv("SHIELDREC_DATA", str(tmp_path))
    frame, spammers = log.to_frame(), log.user_ids[:10]
    frame["part"] = np.where(np.arange(len(frame)) % 4, "train", "test")
    frame.assign(filtered=frame["user"].isin(spammers).astype(int)).to_csv(tmp_path / "log.csv", index=False)
    known = log.user_ids[:100]
    pd.DataFrame({"user": known, "label": known.isin(spammers).astype(int)}).to_csv(
        tmp_path / "labels.csv", index=False
    )
    target = log.item_ids[np.bincount(log.items).argmin()]
    real = log.user_ids.difference(frame.loc[frame["item"] == target, "user"])[:3]
    attacks = pd.DataFrame({"attack": ["new"] * 2 + ["real"] * 3, "user": ["f1", "f2", *real]})
    attacks.assign(item=target, rating=5, time=int(log.times.max())).to_csv(
        tmp_path / "injected.csv", index=False
    )
    return spammers


def test_recorded_attacks_are_conditions(files, log):
    seen = []

    def spy(ratings):
        seen.append(ratings)
        return Listed().scan(ratings)

    suite = {
        "log": {"mine": {"file": "log.csv", "injected": "injected.csv", "split": "part"}},
        "attack": {"slow": {"use": "recorded", "days": 30, "target_shift": 1}},
        "defence": {"spy": spy},
    }
    lists = {"logs": "mine", "attacks": ["recorded", "slow"], "defences": ["oracle", "spy"], "split": "given"}
    found = scans(suite | lists).xs("oracle", level="defence").drop("none")
    assert found.index.tolist() == ["recorded new", "recorded real", "slow new", "slow real"]
    assert (found["target_ratings_removed"] == 1).all() and (found["genuine_users_lost"] == 0).all()
    clean, slow = seen[0], seen[-1].to_frame().tail(3)
    assert len(clean) == pytest.approx(0.75 * len(log), abs=1)
    assert set(slow["rating"]) == {4} and slow["timestamp"].nunique() > 1


@pytest.mark.parametrize(
    ("truth", "flagged"), [({"labels": "labels.csv"}, 0), ({"marks": {"column": "filtered"}}, 1)]
)
def test_labelled_fraud_is_judged_on_the_labelled(files, log, truth, flagged):
    def knows(ratings):
        return ratings.user_ids.isin([*files, log.user_ids[-1]])

    suite = {"log": {"mine": {"file": "log.csv", **truth}}, "logs": "mine", "defence": {"knows": knows}}
    (found,) = scans(WHOLE | suite | {"defences": "knows"}).itertuples()
    assert (found.recall, found.genuine_users_lost) == (1, flagged)
    assert found.precision_at_100 == pytest.approx(0.1)


def test_labelled_fakes_can_be_taken_as_the_attack(files):
    mine = {"file": "log.csv", "labels": "labels.csv", "injected": "labels"}
    found = scans(
        WHOLE | {"log": {"mine": mine}, "logs": "mine", "attacks": "recorded", "defences": "oracle"}
    )
    assert found.loc[("recorded labelled", "oracle"), ["f1", "mean_shift"]].tolist() == [1, 0]
