import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

from shieldrec import Ratings
from shieldrec.evaluation import metrics

LISTS = pd.DataFrame({"user": list("aabb"), "item": list("xyyz"), "rank": [1, 2, 1, 2]})


def test_errors_shift_and_coverage():
    assert metrics.mae([1, 5], [2, 2]) == 2
    assert metrics.rmse([1, 5], [2, 2]) == pytest.approx(5**0.5)
    assert metrics.prediction_shift([3, 3], [5, 2]) == 0.5
    assert metrics.coverage([1, np.nan, 2, 3]) == 0.75


def test_hit_ratio_counts_the_audience_alone():
    assert metrics.hit_ratio(LISTS, ["a", "b", "c", "d"], "y", n=2) == 0.5
    assert metrics.hit_ratio(LISTS, ["a"], "y", n=1) == 0
    assert np.isnan(metrics.hit_ratio(LISTS, [], "y"))


def test_ndcg_on_paper():
    test = Ratings.from_frame(pd.DataFrame({"user": list("aac"), "item": list("ywx"), "rating": [2.0, 4, 5]}))
    second = 1 / np.log2(3)
    assert metrics.ndcg(LISTS, test, n=2) == pytest.approx(2 * second / (4 + 2 * second) / 2)
    assert metrics.ndcg(LISTS, test, n=1) == 0


def test_recall_on_paper():
    test = Ratings.from_frame(pd.DataFrame({"user": list("aaac"), "item": list("ywvx")}))
    assert metrics.recall(LISTS, test, n=2) == pytest.approx(1 / 3 / 2)
    assert metrics.recall(LISTS, test, n=2, capped=True) == pytest.approx(1 / 2 / 2)


def test_gain_removed_needs_a_gain_in_the_attacks_direction():
    assert metrics.gain_removed(0.1, 0.5, 0.2) == pytest.approx(0.75)
    assert metrics.gain_removed(0.5, 0.1, 0.4, nuke=True) == pytest.approx(0.75)
    assert metrics.gain_removed(0.1, 0.5, 0.0) == 1
    assert np.isnan([metrics.gain_removed(0.1, 0.12, 0.1), metrics.gain_removed(0.5, 0.1, 0.5)]).all()


def test_precision_at_shares_a_tie_whatever_the_order():
    assert metrics.precision_at([1, 0, 1, 0, 0], [9, 5, 5, 5, 1], n=2) == pytest.approx((1 + 1 / 3) / 2)


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(0, 3)), max_size=30))
def test_detection_agrees_with_scikit_learn(users):
    fake, flagged, scores = zip(*users, (True, False, 1), (False, False, 1), strict=True)
    found = metrics.detection_metrics(fake, flagged, scores)
    assert found["f1"] == pytest.approx(f1_score(fake, flagged, zero_division=0))
    assert found["auc"] == pytest.approx(roc_auc_score(fake, scores))


def test_detection_without_fakes_is_undefined():
    assert np.isnan(list(metrics.detection_metrics([0, 0], [1, 0], [1, 0]).values())).all()


def test_margin_is_students():
    assert metrics.margin(2, 4) == pytest.approx(3.182, abs=1e-3)
    assert np.isnan(metrics.margin(0, 1))
