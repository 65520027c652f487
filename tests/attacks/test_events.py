"""Honest events look as honest crowds do."""

import numpy as np
import pytest

from shieldrec import InputError
from shieldrec.attacks import Breakage, Classroom, Cult, Migration, Onboarding, Release, inject

DAY = 86400


def test_a_release_fades_and_is_rated_like_its_predecessor(log):
    real = log.to_frame()
    before = real["item"].value_counts().index[0]
    rows = Release(accounts=150, days=20, newcomers=0.5)(log, before)
    days = (rows.times - rows.times.min()) / DAY
    assert len(rows.newcomers) == 75 and rows.targets == rows.new_items == tuple(rows.item_ids)
    assert days.max() <= 20.01 and (days < 10).mean() > 0.7
    given = real.query("item == @before")["rating"]
    assert (rows.values.mean(), rows.values.std()) == pytest.approx((given.mean(), given.std()), abs=0.25)


def test_a_cult_adores_a_series(log):
    rows = Cult(accounts=20, count=6)(log)
    assert len(rows.new_items) == 6 and not rows.newcomers
    assert 80 < len(rows) < 120 and (rows.values == 5).mean() > 0.6


def test_two_events_cannot_claim_one_new_item(log):
    first = Release()(log)
    assert inject(log, first, Cult()(log, beside=[first])).n_items == log.n_items + 2
    with pytest.raises(InputError, match="beside"):
        inject(log, first, first)


def test_a_class_has_its_own_opinions(log):
    rows = Classroom(accounts=200)(log)
    pupils, real = (part.to_frame().groupby("item")["rating"] for part in (rows, log))
    assert len(rows.targets) == rows.n_items == 8 and np.ptp(rows.times) < 7.1 * DAY
    assert (pupils.mean() - real.mean()).abs().mean() < 0.2 and pupils.std().min() > 0.5


def test_established_users_complain_of_a_broken_product(log):
    rows = Breakage(accounts=30)(log)
    history = log.to_frame().query("timestamp <= @rows.times.min()")["user"].value_counts()
    assert rows.nuke and (history[rows.user_ids] > 1).all()
    assert 0.5 < (rows.values == 1).mean() < 0.9 and np.ptp(rows.times) < 3.1 * DAY


def test_onboarding_begins_with_the_items_shown(log):
    rows = Onboarding(accounts=60)(log)
    frame = rows.to_frame()
    shown = frame["item"].isin(rows.targets).groupby(frame["user"])
    assert (
        np.bincount(log.items)[log.item_ids.get_indexer(rows.targets)].min()
        == np.sort(np.bincount(log.items))[-15]
    )
    assert shown.first().all() and shown.is_monotonic_decreasing.all() and 0.3 < shown.all().mean() < 0.7


def test_migrated_histories_share_a_moment_and_copy_nobody(log):
    rows = Migration(accounts=60)(log)
    assert rows.targets == () and np.ptp(rows.times) <= 3600
    assert (rows.to_frame().groupby("user")["timestamp"].nunique() == 1).all()
    rated = inject(log, rows).to_matrix().sign().toarray()
    unit = rated / np.sqrt(rated.sum(axis=1, keepdims=True))
    cosines = unit @ unit[: log.n_users].T
    np.fill_diagonal(cosines, 0)
    real, imported = np.split(cosines.max(axis=1), [log.n_users])
    assert imported.mean() == pytest.approx(real.mean(), abs=0.05)
