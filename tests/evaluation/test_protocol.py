import numpy as np
import pandas as pd
import pytest
import surprise

from shieldrec import InputError, Ratings
from shieldrec.datasets import synthetic
from shieldrec.evaluation import (
    accuracy,
    audience,
    fold,
    hold_out_users,
    leave_last_out,
    split,
    split_by_time,
    train_model,
)
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.trial import Trial
from shieldrec.recommenders import UserKNN


@pytest.fixture(scope="module")
def log():
    return synthetic(users=90, items=120, seed=3)


def pairs(ratings):
    return set(zip(ratings.user_ids[ratings.users], ratings.item_ids[ratings.items], strict=True))


def test_splits_are_partitions(log):
    train, test = split(log, 0.25)
    assert len(test) == round(len(log) / 4)
    assert pairs(train) | pairs(test) == pairs(log) and not pairs(train) & pairs(test)
    tests = [pairs(fold(log, number, 3)[1]) for number in range(3)]
    assert sum(map(len, tests)) == len(log) and set().union(*tests) == pairs(log)


def test_splits_by_time_test_only_what_came_later(log):
    train, test = split_by_time(log, 0.25)
    assert len(test) == round(len(log) / 4) and train.times.max() <= test.times.min()
    train, test = (part.to_frame().groupby("user")["timestamp"] for part in leave_last_out(log))
    assert (test.size() == 1).all() and len(test) == log.n_users and (train.max() <= test.min()).all()


def test_without_times_the_last_row_is_left_out():
    log = Ratings.from_frame(pd.DataFrame({"user": list("abaca"), "item": list("xxzyy")}))
    assert pairs(leave_last_out(log)[1]) == {("a", "y")}
    with pytest.raises(InputError, match="without times"):
        split_by_time(log)


def test_held_out_users_are_whole_and_mirror_the_rest(log):
    train, test = hold_out_users(log, 15)
    assert test.n_users == 15 and not test.user_ids.isin(train.user_ids).any()
    assert np.median(np.bincount(test.users)) == pytest.approx(np.median(np.bincount(log.users)), rel=0.2)


def test_impossible_splits_are_named(log):
    for call in (lambda: split(log, 20), lambda: fold(log, 5, 5), lambda: hold_out_users(log, 90)):
        with pytest.raises(InputError, match="give"):
            call()


def test_the_audience_has_not_rated_the_target(log):
    target = log.item_ids[0]
    assert set(audience(log, target)) == set(log.user_ids) - {u for u, i in pairs(log) if i == target}


@pytest.mark.parametrize("algo", [surprise.SVD(random_state=0), surprise.KNNWithMeans(verbose=False)])
def test_mae_and_lists_agree_with_surprises_own(log, algo):
    train, test = split(log)
    test = test.take(test.item_ids.isin(train.item_ids)[test.items])
    ours = train_model(algo, train)
    trainset = train.to_surprise().build_full_trainset()
    algo.fit(trainset)
    theirs = algo.test(test.to_frame()[["user", "item", "rating"]].to_numpy().tolist())
    assert accuracy(ours, train, test)["mae"] == pytest.approx(surprise.accuracy.mae(theirs, verbose=False))
    unrated = pd.DataFrame([algo.predict(*pair[:2], clip=False) for pair in trainset.build_anti_testset()])
    best = unrated.sort_values("est", ascending=False).groupby("uid").head(10).groupby("uid")["est"].agg(list)
    lists = ours.recommend(train.user_ids, 10).merge(
        unrated, left_on=["user", "item"], right_on=["uid", "iid"]
    )
    for user, own in lists.groupby("user"):
        assert own["est"].tolist() == pytest.approx(best[user])


def test_a_held_out_users_own_rating_of_the_target_is_hidden(log):
    trial = Trial(seed=0, test_users=15, top=(log.n_items,))
    parts = trial.split(Log(log))
    target = parts.test.item_ids[np.bincount(parts.test.items).argmax()]
    for model in (UserKNN(), surprise.BaselineOnly(verbose=False)):
        rows = parts.measure(train_model(model, parts.train), (target,))
        assert [row["value"] for row in rows if row["metric"] == "hit_ratio"] == [1]


def test_newcomers_are_served_on_a_scale_that_could_not_be_guessed(log):
    frame = log.to_frame()
    frame.loc[frame.index[::50], "rating"] = 99.0
    train, test = hold_out_users(Ratings.from_frame(frame, scale=(1, 99)), 10)
    served = train_model(surprise.BaselineOnly(verbose=False), train).serving(test)
    assert set(served.recommend(test.user_ids, 3)["user"]) == set(test.user_ids)
