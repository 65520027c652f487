import numpy as np
import pandas as pd
import pytest
import surprise

from shieldrec import InputError, Scale, shield
from shieldrec.hosts import Listed
from shieldrec.hosts.native import native_ratings


def rows(values):
    return pd.DataFrame({"user": range(len(values)), "item": 0, "rating": values})


@pytest.mark.parametrize(
    ("values", "weights", "scale"),
    [
        ([1, 2, 4, 5], True, Scale(1, 5, 1)),
        ([1, 1, 1], False, None),
        (2 ** np.arange(20), False, None),
        (np.arange(20) / 4, True, None),
        (np.arange(20) / 4, False, Scale(0, 4.75, 0.25)),
        (np.arange(20) - 5, True, Scale(-5, 14, 1)),
    ],
)
def test_ratings_are_told_from_counts_and_weights(values, weights, scale):
    assert native_ratings(rows(values), weights).scale == scale


def test_what_surprise_takes_as_a_rating_is_one():
    mostly_zero = rows([0] * 200 + [1, 2, 3, 10])
    data = surprise.Dataset.load_from_df(mostly_zero, surprise.Reader(rating_scale=(0, 10)))
    assert len(shield(surprise.SlopeOne(), Listed()).fit(data).verdict_.users) == 204


def test_a_missing_rating_is_named():
    with pytest.raises(InputError, match="user 1 for item 0 is nan"):
        native_ratings(rows([1, np.nan, 3]))


def test_a_stray_rating_does_not_set_the_scale_of_the_scan(log):
    log.loc[0, "rating"], seen = 7, []
    data = surprise.Dataset.load_from_df(log[["user", "item", "rating"]], surprise.Reader())
    model = shield(surprise.SlopeOne(), lambda ratings: seen.append(ratings) or {}).fit(data)
    assert seen[0].scale == Scale(1, 5, 1) and seen[0].values[0] == 5
    assert any("off the scale" in note for note in model.verdict_.notes)
    assert model.model_.trainset.ur[0][0] == (0, 7)
