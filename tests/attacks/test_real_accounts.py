import numpy as np
import pandas as pd
import pytest

from shieldrec import Ratings
from shieldrec.attacks import Average, Framing, OneReview, Ring, Stolen, pick_targets

DAY = 86400


def test_profiles_are_as_long_as_real_ones_by_default(log):
    assert set(np.bincount(Average(size=0.5)(log).users)) <= set(np.bincount(log.users))


def test_stolen_accounts_rate_in_their_own_sessions_with_mixed_praise(log):
    fakes = Stolen(size=0.3)(log, pick_targets(log, 2, "tail")).to_frame()
    pairs = fakes.merge(log.to_frame(), on="user", suffixes=("", "_own"))
    near = (pairs["timestamp"] - pairs["timestamp_own"]).between(0, 120)
    assert near.groupby([pairs["user"], pairs["item"]]).any().all()
    assert set(fakes["rating"]) == {4, 5}


def test_accounts_drawn_by_activity_are_busier(log):
    sizes = log.to_frame()["user"].value_counts()
    plain, busy = (
        np.mean([sizes[list(Stolen(drawn=drawn)(log, seed=seed).hijacked)].mean() for seed in range(10)])
        for drawn in ("random", "activity")
    )
    assert busy > 1.2 * plain


def test_accounts_drawn_by_taste_resemble_the_fans_and_not_the_critics():
    rows = [(user, f"{'ab'[user % 2]}{item}", 3) for user in range(60) for item in range(3)]
    rows += [(0, "target", 5), (2, "target", 5), (1, "target", 1), (3, "target", 1), (5, "target", 1)]
    log = Ratings.from_frame(pd.DataFrame(rows, columns=["user", "item", "rating"]))
    assert {user % 2 for user in Stolen(accounts=10, drawn="taste")(log, "target").hijacked} == {0}


def test_a_ring_serves_each_client_in_weeks_of_its_own(log):
    fakes = Ring(accounts=30, share=0.4, days=14)(log)
    clients = fakes.to_frame().groupby("item")["timestamp"].agg(["min", "max", "size"])
    assert len(clients) == len(fakes.targets) and not fakes.created
    assert set(np.bincount(fakes.users)) == {round(0.4 * len(clients))}
    assert clients["size"].between(9, 15).all()
    assert (clients["max"] - clients["min"]).max() <= 14 * DAY + 120 < np.ptp(clients["min"]) / 4


def test_bands_by_rating_and_by_age(log):
    items = log.to_frame().groupby("item").agg({"rating": "mean", "timestamp": ["min", "max"]})
    mean, first, last = items.rank(pct=True).set_axis(["mean", "first", "last"], axis=1).items()
    for band, (_, rank), high in [
        ("poor", mean, 0),
        ("loved", mean, 1),
        ("new", first, 1),
        ("dormant", last, 0),
    ]:
        assert rank[pick_targets(log, 5, band)].mean() == pytest.approx(high, abs=0.3)


@pytest.mark.parametrize("nuke", [False, True])
def test_framing_agrees_with_an_items_real_raters_and_a_burst_contradicts_them(log, nuke):
    means = log.to_frame().groupby("item")["rating"].mean()
    framed, burst = Framing(kinds=["stolen"], nuke=nuke)(log), OneReview(nuke=nuke)(log)
    assert framed.hijacked and not framed.created
    assert (means[framed.targets[0]] < means.median()) == nuke == (means[burst.targets[0]] > means.median())
    assert len(burst) == burst.n_users and np.ptp(burst.times) <= 5 * DAY
