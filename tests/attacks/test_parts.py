import uuid
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldrec import InputError, attacks
from shieldrec.attacks import Attack, Average, Fillers, Hijack, Knowledge, Sampling, inject, pick_targets
from shieldrec.attacks.ids import new_ids

ITEMS = [
    attacks.Uniform(0.1),
    attacks.ByPopularity(2),
    attacks.FromAudience(),
    attacks.Copied(0.6),
    attacks.Spliced(),
]
VALUES = [attacks.GlobalNormal(), attacks.ItemNormal(0), attacks.CopiedRatings(), attacks.Fixed(0.5)]


def fillers_of(fakes):
    return fakes.to_frame().query("item not in @fakes.targets")


@given(
    items=st.sampled_from(ITEMS),
    values=st.sampled_from(VALUES),
    timing=st.sampled_from(list(attacks.TIMINGS)),
    length=st.integers(0, 200),
    seed=st.integers(0, 100),
)
def test_parts_combine_freely(log, items, values, timing, length, seed):
    knowledge = Knowledge.of(log)
    attack = Attack(items=items, values=values, timing=timing, length=length)
    owner, codes, _, times, _ = attack.forge(knowledge, 9, [seed], np.random.default_rng(seed))
    assert len(set(zip(owner, codes, strict=True))) == len(owner) == 9 * (length + 1)
    assert (times >= knowledge.appears[codes]).all()


def test_average_follows_each_items_mean_and_spread(log):
    real = log.to_frame().groupby("item")["rating"].agg(["mean", "std", "size"]).query("size >= 30")
    fake = fillers_of(Average(accounts=300, filler=1.0)(log)).groupby("item")["rating"].agg(["mean", "std"])
    assert (fake["mean"] - real["mean"]).abs().mean() < 0.1
    assert (fake["std"] - real["std"]).abs().mean() < 0.1


def test_bandwagon_and_its_reverse_select_from_the_data(log):
    items = log.to_frame().groupby("item")["rating"].agg(["mean", "size"])
    liked = fillers_of(attacks.Bandwagon(length=0)(log))
    assert sorted(items.loc[liked["item"].unique(), "size"]) == sorted(items["size"].nlargest(5))
    assert (liked["rating"] == log.scale.high).all()
    disliked = fillers_of(attacks.ReverseBandwagon(length=0)(log))
    assert (items.loc[disliked["item"], "mean"] < log.values.mean()).all()
    assert (disliked["rating"] == log.scale.low).all()


def test_a_segment_can_be_named(log):
    fakes = attacks.Segment(selected=attacks.Given(list(log.item_ids[:2])))(log, log.item_ids[9])
    frame = fillers_of(fakes)
    assert (
        frame["rating"] == np.where(frame["item"].isin(log.item_ids[:2]), log.scale.high, log.scale.low)
    ).all()


def test_sampling_copies_real_profiles(log):
    log = replace(log, times=None)
    real = [set(zip(rows["item"], rows["rating"], strict=True)) for _, rows in log.to_frame().groupby("user")]
    for _, rows in fillers_of(Sampling()(log)).groupby("user"):
        copy = set(zip(rows["item"], rows["rating"], strict=True))
        assert any(copy < profile and len(profile) == len(copy) + 1 for profile in real)


def test_disguises(log):
    plain = Attack(values=attacks.Fixed(0.5), accounts=20)
    assert fillers_of(plain(log))["rating"].nunique() == 1
    assert (fillers_of(replace(plain, noise=1)(log)).groupby("user")["rating"].nunique() > 1).all()
    shifted = fillers_of(replace(plain, user_shift=1)(log))
    assert shifted.groupby("user")["rating"].nunique().max() == 1 < shifted["rating"].nunique()
    assert set(Attack(length=0, target_shift=1)(log).values) == {log.scale.high - log.scale.step}


def test_burst_drip_and_place(log):
    burst, drip = (Average(timing=timing, place=1)(log) for timing in ("burst", "drip"))
    assert np.ptp(burst.times) < 7 * 3600 and np.ptp(drip.times) > 30 * 86400
    assert set(drip.to_frame().groupby("user")["item"].last()) == set(drip.targets)


def test_own_parts(log):
    attack = Attack(
        length=lambda knowledge, accounts, rng: np.full(accounts, 2),
        items=lambda plan, rng: Fillers(np.tile([3, 4], plan.accounts)),
        values=lambda plan, fillers, rng: fillers.items - 0.9,
        timing=lambda plan, rng: np.full(plan.sizes.sum(), plan.knowledge.end),
    )
    frame = fillers_of(attack(log, log.item_ids[0]))
    assert frame.iloc[0, 1:].tolist() == [log.item_ids[3], 2, log.times.max()]
    with pytest.raises(InputError, match="distinct"):
        attack(log, log.item_ids[3])


def test_campaigns_beside_each_other_share_no_account(log):
    made = []
    for attack in (Average(), Average(), Hijack(size=0.3), Hijack(size=0.3)):
        made.append(attack(log, beside=made))
    assert len({user for fakes in made for user in fakes.user_ids}) == sum(fakes.n_users for fakes in made)
    assert len(inject(log, *made)) == len(log) + sum(map(len, made))
    for fakes in made[1:3]:
        with pytest.raises(InputError, match="beside"):
            inject(log, fakes, fakes)


def test_bands_ascend_and_ignore_row_order(log):
    counts = log.to_frame()["item"].value_counts()
    tail, middle, popular = (counts[pick_targets(log, 5, band)] for band in ("tail", "middle", "popular"))
    assert 5 <= tail.min() <= tail.max() < middle.min() <= middle.max() < popular.min()
    assert pick_targets(log.take(np.arange(len(log))[::-1]), 5) == list(tail.index)


@pytest.mark.parametrize(
    ("real", "form"),
    [
        (range(1, 200), r"2\d\d"),
        (np.arange(1, 127, dtype=np.int8), r"1\d\d"),
        (np.arange(100, dtype=np.uint64) * 1000 + 2**63, r"92233720368\d{8}"),
        ([str(n) for n in range(1000, 9000, 7)], r"[1-8]\d{3}"),
        (pd.Categorical([f"user_{n:05d}" for n in range(100)]), r"user_001\d\d"),
        ([uuid.uuid5(uuid.NAMESPACE_OID, str(n)) for n in range(99)], r"[\da-f]{8}-[\da-f]{4}-5[\da-f-]{21}"),
        (
            [f"{uuid.uuid5(uuid.NAMESPACE_OID, str(n)).hex[: 4 + n % 3]}@b.example" for n in range(99)],
            r"\w{4,6}@b\.example",
        ),
        (["é", "ü"], r"[éü]\d+"),
    ],
)
def test_new_ids_have_the_real_type_and_form(real, form):
    real = pd.Index(real)
    made = new_ids(real, 40, np.random.default_rng(0))
    assert len(set(made) - set(real)) == 40
    assert type(made.tolist()[0]) is type(real.tolist()[0])
    assert made.astype(str).str.fullmatch(form).all()


@pytest.mark.parametrize(
    ("settings", "targets", "message"),
    [
        ({}, ["nothing"], "target 'nothing' is not an item"),
        ({}, [], "targets is empty"),
        ({"size": 5}, None, "for 5% give 0.05"),
        ({"size": 0}, None, "size is 0"),
        ({"size": float("nan")}, None, "size is nan"),
        ({"filler": 2000}, None, "filler is 2000"),
        ({"length": 2000}, None, "2000 fillers"),
        ({"length": "long"}, None, "length"),
        ({"timing": "soon"}, None, "borrowed, burst, drip"),
        ({"noise": -1}, None, "noise is -1"),
    ],
)
def test_an_impossible_request_is_named(log, settings, targets, message):
    with pytest.raises(InputError, match=message):
        Average(**settings)(log, targets)


def test_too_many_hijacked_accounts(log):
    with pytest.raises(InputError, match="hijacked accounts"):
        Hijack(size=1.0)(log)
