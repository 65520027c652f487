"""A shield takes the frame and the options of a scan."""

import pickle
from inspect import signature

import pandas as pd
import pytest
from surprise import BaselineOnly

from shieldrec import InputError, scan, shield
from shieldrec.hosts import Listed, recommend

EVENTS = pd.DataFrame(
    [
        ("ann", "pen", "view", None),
        ("ann", "pen", "purchase", None),
        ("ann", "pen", "review", 5),
        ("ann", "ink", "purchase", None),
        ("ann", "ink", "return", None),
        ("bob", "pen", "view", None),
        ("bob", "pad", "review", 2),
        ("bob", "ink", "view", None),
        ("bob", "ink", "cart", None),
        (None, "ink", "view", None),
        ("eve", "pad", "review", 1),
        ("eve", "ink", "view", None),
    ],
    columns=["user", "item", "event", "stars"],
)
REMOVED = Listed(["eve"], [("bob", "ink")])


class Keeper:
    def fit(self, frame):
        self.frame = frame


def test_a_model_of_ones_own_gets_the_callers_rows():
    assert shield(Keeper(), REMOVED).fit(EVENTS).frame.equals(EVENTS.drop([7, 8, 10, 11]))


def test_als_trains_on_the_sums_of_the_weights():
    als = pytest.importorskip("implicit.als").AlternatingLeastSquares
    model = shield(als(factors=2, iterations=1), REMOVED).fit(EVENTS)
    histories = pd.DataFrame(model._histories.toarray(), model.user_ids_, model.item_ids_)
    assert histories.loc[["ann", "bob"], ["pen", "pad", "ink"]].to_numpy().tolist() == [[8, 0, 0], [1, 2, 0]]
    assert recommend(model, ["ann"])["item"].tolist() == ["pad"]


def test_surprise_trains_on_the_stars():
    model = shield(BaselineOnly(verbose=False), REMOVED).fit(EVENTS)
    assert model.model_.trainset.global_mean == (5 + 2) / 2
    assert model.predict("eve", "pen").est < model.predict("ann", "pen").est


def test_a_dask_frame_is_told_what_to_do():
    parts = pytest.importorskip("dask.dataframe").from_pandas(EVENTS, 2)
    with pytest.raises(InputError, match=r"compute\(\)"):
        shield(Keeper(), REMOVED).fit(parts)


def test_every_option_of_a_scan_is_one_of_a_shield():
    assert set(signature(scan).parameters) - {"ratings"} <= set(signature(shield).parameters)
    with pytest.raises(InputError, match="false_alarms"):
        shield(Keeper(), false_alarms=7).fit(EVENTS)
    with pytest.raises(InputError, match=r"Detector\(threads="):
        shield(Keeper(), REMOVED, threads=1)


def test_accounts_reach_the_detector_and_their_keys_no_pickle():
    def detector(ratings, accounts):
        return pd.Series(True, accounts.user_ids[accounts.created > 1.65e9])

    accounts = pd.DataFrame({"user": ["ann", "eve"], "created": [1.6e9, 1.7e9], "ip": "203.0.113.9"})
    assert shield(Keeper(), detector, accounts=accounts).fit(EVENTS).verdict_.flagged == ["eve"]
    assert b"203.0.113.9" not in pickle.dumps(shield(Keeper(), REMOVED, accounts=accounts).fit(EVENTS))
