import numpy as np
import pandas as pd
import pytest

from shieldrec import InputError, attacks
from shieldrec.attacks.time_cells import append_times

DAY = 86_400


@pytest.fixture(scope="module")
def honest(log):
    return attacks.simulate_accounts(log)


def first_ratings(ratings):
    return ratings.to_frame().groupby("user")["timestamp"].min()


def added_rows(honest, *fakes):
    table = attacks.inject_accounts(honest, *fakes)
    pd.testing.assert_frame_equal(table[: len(honest)], honest)
    return table[len(honest) :].set_index("user")


def test_an_honest_table_has_households_an_office_and_a_carrier(log, honest):
    sharers = honest["ip"].value_counts()
    assert sharers.iloc[:2].tolist() == [40, 20]
    assert sharers.iloc[2] <= 5 and sharers[sharers.between(2, 5)].sum() in (29, 30)
    assert honest["device"].value_counts().max() in range(2, 6)
    assert (first_ratings(log) >= honest.set_index("user")["created"].sort_index()).all()
    staff = attacks.simulate_accounts(log, office=log.user_ids[:7])["ip"]
    assert (staff == staff[0]).tolist() == [True] * 7 + [False] * (log.n_users - 7)


def test_the_budget_shows_in_the_accounts_and_not_in_the_ratings(log, honest):
    rich = attacks.Sampling(accounts=20, timing="burst")(log)
    poor = attacks.Sampling(accounts=20, timing="burst", devices=3, aged=5, signup_days=2)(log)
    pd.testing.assert_frame_equal(rich.to_frame(), poor.to_frame())
    rows = added_rows(honest, rich)
    assert rows["device"].is_unique and (first_ratings(rich) - rows["created"]).between(0, 3600).all()
    rows = added_rows(honest, poor)
    assert sorted(rows["device"].value_counts()) == [6, 7, 7] and rows["ip"].nunique() <= 3
    assert (
        rows["device"].str.fullmatch("[0-9a-f]{12}").all() and not rows["device"].isin(honest["device"]).any()
    )
    lead = first_ratings(poor).min() - rows["created"]
    assert lead.between(0, 2 * DAY).sum() == 15 and (lead > 7 * DAY).sum() == 5


def test_hijacked_accounts_change_only_under_a_budget_of_devices(log, honest):
    assert added_rows(honest, attacks.Stolen(accounts=10)(log)).empty
    stolen = attacks.Stolen(accounts=10, devices=2)(log)
    table = attacks.inject_accounts(honest, stolen)
    moved = table["device"] != honest["device"]
    assert set(table["user"][moved]) == set(stolen.hijacked) and table["device"][moved].nunique() == 2
    assert table["created"].equals(honest["created"])


def test_campaigns_and_newcomers_share_no_device(log, honest):
    one = attacks.Average(accounts=5, devices=1)(log)
    two = attacks.Average(accounts=5, devices=1)(log, beside=[one])
    pupils = attacks.Classroom(accounts=4)(log, beside=[one, two])
    assert added_rows(honest, one, two, pupils)["device"].value_counts().tolist() == [5, 5, 1, 1, 1, 1]


def test_public_and_missing_keys_are_copied(log, honest):
    table = honest.assign(country=np.resize(["de", "fr"], len(honest)), card=None)
    rows = added_rows(table, attacks.Average(accounts=20)(log))
    assert set(rows["country"]) == {"de", "fr"} and rows["card"].isna().all()


def test_an_account_without_ratings_keeps_its_id(log, honest):
    attack = attacks.Average(accounts=3)
    table = pd.concat([honest, honest[:1].assign(user=attack(log).created[0])], ignore_index=True)
    with pytest.raises(InputError, match="reserved="):
        attacks.inject_accounts(table, attack(log))
    assert len(added_rows(table, attack(log, reserved=table["user"]))) == 3


@pytest.mark.parametrize("setting", [{"devices": 0}, {"aged": 0.5}, {"signup_days": -1}])
def test_a_bad_budget_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        attacks.Average(**setting)


@pytest.mark.parametrize(
    "cells",
    [
        [1_579_046_400, 1_579_132_800],
        ["1579046400000", "1579132800000"],
        ["2020-01-15", "2020-01-16"],
        ["15.01.2020 00:00", "16.01.2020 00:00"],
        ["2020-01-15T00:00:00Z", "2020-01-16T00:00:00Z"],
        ["2020-01-15T00:00:00.000+00:00", "2020-01-16T00:00:00.000+00:00"],
        ["2020-01-15 00:00:00 UTC", "2020-01-16 00:00:00 UTC"],
        pd.to_datetime(["2020-01-15", "2020-01-16"]),
        pd.to_datetime(["2020-01-15", "2020-01-16"], utc=True).tz_convert("Asia/Tokyo"),
    ],
)
def test_an_added_time_has_the_form_of_the_real_ones(cells):
    cells, seconds = pd.Series(cells), np.array([1_579_046_400.0])
    pd.testing.assert_series_equal(append_times(cells[:1], seconds, seconds + DAY), cells)


def test_times_in_no_one_form_all_become_seconds():
    cells, seconds = pd.Series(["2020-01-15", "Jan 16, 2020"]), 1_579_046_400 + DAY * np.arange(3.0)
    assert append_times(cells, seconds[:2], seconds[2:]).tolist() == seconds.tolist()
