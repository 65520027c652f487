"""What every kind promises, on every shape of data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shieldrec import Ratings, Scale
from shieldrec.attacks import EVENTS, KINDS, TIMINGS, Generated, Optimised, Ring, inject, pick_targets
from shieldrec.datasets import synthetic

SHAPES = ["stars", "half stars", "continuous", "no zero", "untimed", "daily", "gaps", "counts", "bare"]
QUICK = {"generative": {"items": Generated(steps=3)}, "gradient": {"items": Optimised(steps=2)}}


def reshape(log, shape):
    rng = np.random.default_rng(0)
    stars, size = np.round(log.values), len(log)
    changes = {
        "stars": {"values": stars, "scale": Scale(1, 5, 1)},
        "half stars": {"values": stars - rng.choice([0, 0.5], size), "scale": Scale(0.5, 5, 0.5)},
        "continuous": {
            "values": np.round(4 * stars - 12 + rng.uniform(-2, 2, size), 2),
            "scale": Scale(-10, 10),
        },
        "no zero": {"values": np.where(stars > 3, stars - 3, stars - 4), "scale": Scale(-3, 2, 1)},
        "untimed": {"times": None},
        "daily": {"times": log.times // 86400 * 86400 + 18000},
        "gaps": {"times": np.where(rng.random(size) < 0.1, np.nan, log.times)},
        "counts": {"values": rng.geometric(0.05, size).astype(float), "scale": None},
        "bare": {"values": None, "scale": None},
    }
    return replace(log, **changes[shape])


def check(log, attack, fakes, accounts, targets):
    frame = fakes.to_frame()
    assert frame["user"].nunique() == len(fakes.created) + len(fakes.hijacked) == accounts
    assert not log.user_ids.isin(fakes.created).any()
    assert set(fakes.hijacked) <= set(log.user_ids)
    aimed = frame[frame["item"].isin(targets)]
    assert len(aimed) == accounts * (1 if isinstance(attack, Ring) else len(targets))
    if log.scale and attack.stars == "extreme":
        assert (aimed["rating"] == (log.scale.low if fakes.nuke else log.scale.high)).all()
    elif log.scale:
        assert ((aimed["rating"] < (log.scale.low + log.scale.high) / 2) == fakes.nuke).all()
    check_rows(log, fakes)


def check_rows(log, fakes):
    real, frame = log.to_frame(), fakes.to_frame()
    assert list(frame.columns) == list(real.columns)
    poisoned = inject(log, fakes).to_frame()
    assert not poisoned.duplicated(["user", "item"]).any()
    pd.testing.assert_frame_equal(poisoned[: len(log)], real)
    pd.testing.assert_frame_equal(poisoned[len(log) :].reset_index(drop=True), frame)
    if log.scale:
        assert frame["rating"].isin([*log.values, log.scale.low, log.scale.high]).all()
    elif log.values is not None:
        assert frame["rating"].isin(log.values).all()
    if log.times is not None:
        assert not (frame["timestamp"] < frame["item"].map(real.groupby("item")["timestamp"].min())).any()
        assert not (frame["timestamp"] < frame["user"].map(real.groupby("user")["timestamp"].min())).any()
        assert frame["timestamp"].max() <= real["timestamp"].max()
        assert (frame["timestamp"].dropna() % 1 == 0).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_keeps_the_contract(log, kind, shape):
    log = reshape(log, shape)
    before, targets = log.to_frame().copy(), pick_targets(log, 2, "middle")
    attack = KINDS[kind](size=0.1, filler=0.1, **QUICK.get(kind, {}))
    if attack.nuke and log.scale is None:
        with pytest.raises(ValueError, match="implicit"):
            attack(log, targets)
        return
    fakes = attack(log, targets, seed=1)
    check(log, attack, fakes, round(0.1 * log.n_users), targets)
    fillers = round(0.1 * log.n_items)
    sizes = {"hijack": {0}, "drive-by": {0, 1, 2}, "mix": {fillers, fillers + 5}}
    sizes |= {"stolen": {0}, "ring": {-1}, "one-review": {0}, "co-visit": {fillers + 1}}
    assert set(np.bincount(fakes.users) - 2) == sizes.get(kind, {fillers + 5 * bool(attack.selected)})
    if shape == "daily":
        assert (fakes.times % 86400 == 18000).all()
    pd.testing.assert_frame_equal(log.to_frame(), before)
    assert fakes.to_frame().equals(attack(log, targets, seed=1).to_frame())
    assert not fakes.to_frame().equals(attack(log, targets, seed=2).to_frame())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", EVENTS)
def test_every_event_keeps_the_contract(log, name, shape):
    log, event = reshape(log, shape), EVENTS[name](accounts=20)
    rows = event(log, seed=1)
    check_rows(log, rows)
    assert rows.honest and not rows.created and not rows.hijacked
    assert rows.n_users == len(set(rows.users)) == 20
    assert set(rows.newcomers) == set(rows.user_ids) - set(log.user_ids)
    assert set(rows.new_items) == set(rows.item_ids) - set(log.item_ids)
    assert set(rows.targets) <= set(rows.item_ids)
    assert rows.to_frame().equals(event(log, event.aim(log, seed=1), seed=1).to_frame())
    assert not rows.to_frame().equals(event(log, seed=2).to_frame())


@pytest.mark.parametrize("shape", ["stars", "untimed", "bare"])
def test_everything_runs_side_by_side_with_its_defaults_on_a_sparse_shop(shape):
    shop, made = reshape(synthetic(users=1500, items=300, shape="shop"), shape), []
    for name, kind in (KINDS | EVENTS).items():
        if name not in QUICK and (shop.scale or name != "reverse-bandwagon"):
            made.append(kind()(shop, seed=len(made), beside=made))
            check_rows(shop, made[-1])
            extra = np.median(np.bincount(made[-1].users)) - np.median(np.bincount(shop.users))
            assert extra <= 8 or name in ("power-user", "onboarding")
    assert len(inject(shop, *made)) == len(shop) + sum(map(len, made))


@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("length", [0, "real", "all"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_nukes_with_any_timing_length_and_disguise(log, kind, length, timing):
    settings = {"filler": 1.0} if length == "all" else {"length": length}
    attack = KINDS[kind](
        accounts=7, nuke=True, timing=timing, noise=0.5, user_shift=0.5, **settings, **QUICK.get(kind, {})
    )
    targets = pick_targets(log, seed=4)
    check(log, attack, attack(log, targets), 7, targets)


@pytest.mark.parametrize("kind", KINDS | EVENTS)
def test_every_kind_works_on_a_tiny_log(kind):
    frame = pd.DataFrame(
        {
            "user": [*"aabbc"],
            "item": [*"xyyzx"],
            "rating": [1, 2, 3, 5, 4],
            "timestamp": range(10**9, 10**9 + 5),
        }
    )
    log = Ratings.from_frame(frame)
    if kind in EVENTS:
        check_rows(log, EVENTS[kind]()(log))
        return
    attack = KINDS[kind](accounts=2, filler=1.0, **QUICK.get(kind, {}))
    check(log, attack, attack(log, ["z"]), 2, ["z"])
