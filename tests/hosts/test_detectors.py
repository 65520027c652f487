import numpy as np
import pandas as pd
import pytest
import surprise

from shieldrec import InputError, Ratings, shield
from shieldrec.hosts import Listed, as_verdict


def suspicion(ids):
    ids = np.asarray(ids)
    return np.where(ids >= 1000, 50.0, ids % 7)


BY_USER = {
    "flags": lambda ratings: np.asarray(ratings.user_ids >= 1000),
    "scores": lambda ratings: suspicion(ratings.user_ids),
    "probabilities": lambda ratings: list(
        np.where(ratings.user_ids == 3, 0.4, suspicion(ratings.user_ids) / 60)
    ),
    "series": lambda ratings: pd.Series(suspicion(ratings.user_ids), ratings.user_ids).sort_index(),
    "mapping": lambda ratings: {str(user): True for user in range(1000, 1012)},
    "suspects": lambda ratings: {**dict.fromkeys(range(1000, 1012), 0.9), 3: 0.2},
    "users": lambda ratings: pd.DataFrame({"user": range(1000, 1012)}),
    "score frame": lambda ratings: pd.DataFrame(
        {"user": ratings.user_ids, "score": suspicion(ratings.user_ids)}
    ),
    "flag frame": lambda ratings: pd.DataFrame({"user": range(1000, 1012), "flagged": 1, "score": -3.0}),
    "verdict": Listed(range(1000, 1012)).scan,
}
BY_RATING = {
    "flags": lambda ratings: np.asarray(ratings.item_ids[ratings.items] == 999),
    "scores": lambda ratings: ratings.item_ids[ratings.items].to_numpy(),
    "pairs": lambda ratings: ratings.to_frame().query("item == 999")[["user", "item"]],
    "frame": lambda ratings: ratings.to_frame().eval("score = item"),
    "series": lambda ratings: ratings.to_frame().eval("score = item").set_index(["user", "item"])["score"],
}


@pytest.mark.parametrize("form", BY_USER)
def test_a_function_judges_users(log, attack, form):
    model = shield(surprise.SlopeOne(), BY_USER[form]).fit(log)
    assert sorted(model.verdict_.flagged) == attack.fakes and model.model_.trainset.n_ratings == 60 * 14
    scores = model.verdict_.users.groupby("flagged")["score"]
    assert 0 <= scores.max()[False] < scores.min()[True] <= 1


@pytest.mark.parametrize("form", BY_RATING)
def test_a_function_judges_single_ratings(log, attack, form):
    verdict = shield(surprise.SlopeOne(), BY_RATING[form]).fit(log).verdict_
    assert not verdict.flagged and verdict.clean(log).equals(log[log["item"] != attack.planted])
    assert sorted(verdict.users.nlargest(12, "score")["user"]) == attack.fakes


def test_scores_without_outliers_flag_nobody(log):
    ratings = Ratings.from_frame(log)
    for scores in (np.linspace(0, 1, 72), np.arange(72), np.ones(72), np.full(72, np.nan)):
        verdict = as_verdict(scores, ratings)
        assert not verdict.flagged and "only scores" in verdict.notes[0]


def test_a_function_gets_the_hints(log):
    assert shield(surprise.SlopeOne(), lambda ratings, labels: labels, labels={1: True}).fit(
        log
    ).verdict_.flagged == [1]


@pytest.mark.parametrize(
    "found",
    [
        None,
        [1000],
        {5000: True},
        {1: "fake"},
        pd.DataFrame({"id": [1]}),
        pd.DataFrame({"user": [1], "scores": [0]}),
    ],
)
def test_a_result_that_cannot_be_read_gets_advice(log, found):
    with pytest.raises(InputError, match="must return a Verdict"):
        as_verdict(found, Ratings.from_frame(log))
