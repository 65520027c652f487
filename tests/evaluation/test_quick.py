"""`quick` fits itself to a log, and its page opens with the answer."""

import re

import numpy as np
import pytest

from shieldrec.datasets import synthetic
from shieldrec.evaluation import load_suite, run_suite
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.plan import plan
from shieldrec.ratings import Ratings
from shieldrec.report.benchmark_answer import answer
from shieldrec.report.benchmark_plots import plot


@pytest.fixture(scope="module")
def log():
    return synthetic(users=150, items=200, seed=4)


def results_with(shield, log, **more):
    suite = {
        "recommenders": ["svd", "top-rated"],
        "attacks": ["drive-by", "hijack"],
        "sizes": 0.4,
        "targets": 1,
    }
    return run_suite(suite | {"defence": {"shield": shield}, "defences": ["none", "shield"]} | more, log)


def test_each_kind_of_log_gets_one_experiment(log):
    shop, clicks = synthetic(users=400, shape="shop"), Ratings.from_frame(log.to_frame()[["user", "item"]])
    for ratings, name in ((log, "quick"), (shop, "shop"), (clicks, "clicks")):
        planned = [
            one.name for one in load_suite("quick").experiments if any(plan(one, {None: Log(ratings)}, 0))
        ]
        assert planned == [name]


def test_the_answer_names_the_model_the_miss_and_the_cost(log):
    results = results_with(lambda ratings: ~ratings.user_ids.isin(log.user_ids), log)
    text = answer(results).text
    assert re.match(r"The most exposed model is SVD: the \S+ attack puts its target in \d+% of top-10", text)
    assert "none of" in text and text.endswith("it removes nothing, so it costs no accuracy.")

    mae = results[results["metric"] == "mae"]
    (image,) = plot(mae.assign(value=0.75 + 0.003 * (np.arange(len(mae)) == 0)), "mae")[0].axes[0].images
    assert image.norm(0.753) < 0.05


def test_the_answer_gives_the_price_of_false_alarms(log):
    text = answer(
        results_with(lambda ratings: np.arange(len(ratings)) % 2 == 0, log, attacks="drive-by")
    ).text
    assert re.search(r"removes 50.0\d% of the ratings, which changes SVD's error \(MAE\) by \+\d", text)


def test_the_answer_turns_to_the_shelf_if_there_is_no_model(log):
    text = answer(
        results_with(lambda ratings: ~ratings.user_ids.isin(log.user_ids), log, recommenders="top-rated")
    ).text
    assert text.startswith('The most exposed shelf is "top rated"')


def test_there_is_no_answer_from_a_nuke_or_a_failed_shield(log):
    shelf = {"recommenders": "top-rated", "attacks": "reverse-bandwagon"}
    assert answer(results_with(lambda ratings: ratings.user_ids.isin([]), log, **shelf)) is None
    with pytest.warns(UserWarning, match="failed"):
        assert answer(results_with(lambda ratings: None, log, recommenders="top-rated")) is None
