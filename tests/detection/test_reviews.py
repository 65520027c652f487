"""Scans of events with reviews among them, in one process and on a cluster."""

import numpy as np
import pandas as pd
import pytest

import shieldrec
from shieldrec import InputError, Ratings, attacks
from shieldrec.datasets import synthetic
from shieldrec.detection.intake import open_log
from shieldrec.detection.reviews import TOO_FEW
from shieldrec.detection.workers import Workers


@pytest.fixture(scope="module")
def bombed():
    """Each rating is a purchase and a review, among as many views. The bombers only review."""
    log, rng = synthetic(users=400, items=400, ratings=14_000, seed=3), np.random.default_rng(0)
    fakes = attacks.Average(accounts=30, nuke=True)(log, seed=1)
    rows = log.to_frame()
    bought = rows.assign(event="purchase", rating=np.nan, timestamp=rows["timestamp"] - 60)
    views = bought.assign(event="view", item=rng.permutation(rows["item"]))
    returned = bought[:50].assign(item=rows["item"].max() + rows["item"][:50])
    reviews = pd.concat([rows, fakes.to_frame()]).assign(event="review")
    frame = pd.concat([reviews, bought, views, views[::3], returned, returned.assign(event="return")])
    return frame.sample(frac=1, random_state=0, ignore_index=True), fakes


@pytest.fixture(scope="module")
def verdict(bombed):
    return shieldrec.scan(bombed[0])


@pytest.fixture(scope="module")
def address():
    distributed = pytest.importorskip("distributed")
    from shieldrec.detection.cluster import sources, spread

    quiet = {
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "silence_logs": 50,
    }
    local = distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp://", host="127.0.0.1", **quiet
    )
    with local, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "PART_ROWS", 15_000)
        patch.setattr(spread, "SHARD_ROWS", 25_000)
        yield local.scheduler_address


def test_a_bomb_by_the_stars_is_removed(bombed, verdict):
    frame, fakes = bombed
    clean, (target,) = verdict.clean(frame), fakes.targets
    fake = frame["user"].isin(fakes.created)
    assert verdict.campaigns[["item", "direction"]].to_numpy().tolist() == [[target, "nuke"]]
    assert verdict.items.iloc[0][["item", "status", "direction"]].tolist() == [target, "removed", "nuke"]
    assert (fake & (frame["item"] == target))[clean.index].sum() <= 0.1 * len(fakes.created)
    assert (~fake)[clean.index].sum() >= 0.998 * (~fake).sum()
    lost = frame.drop(clean.index).query("item == @target")
    assert verdict.campaigns["ratings"].tolist() == [lost["user"].nunique()]


def test_accounts_that_mostly_browse_lose_only_their_reviews_of_the_target(bombed):
    frame, fakes = bombed
    views = frame[frame["event"] == "view"]
    heavy = views["user"].value_counts().index[: len(fakes.created)]
    owners = dict(zip(heavy, fakes.created, strict=True))
    reviews = frame[~frame["user"].isin(heavy)]
    frame = pd.concat(
        [reviews, views[views["user"].isin(heavy)].replace({"user": owners})], ignore_index=True
    )
    verdict = shieldrec.scan(frame)
    assert len(verdict.flagged) < 0.2 * len(heavy)
    assert verdict.dropped["user"].isin(fakes.created).sum() >= 0.7 * len(heavy)
    assert set(verdict.dropped["item"]) == set(fakes.targets)


def test_a_few_reviews_are_said_to_be_too_few(bombed):
    frame = bombed[0][:6000]
    assert TOO_FEW in shieldrec.scan(frame[(frame["event"] != "review") | (frame.index < 200)]).notes


def test_a_cluster_gives_the_same_verdict_and_rows(bombed, verdict, address, tmp_path):
    import dask.dataframe as dd

    from shieldrec.detection.cluster.cleaning import write_clean
    from shieldrec.detection.cluster.spread import spread

    with spread(dd.from_pandas(bombed[0], 3), address, False) as shared:
        found = shieldrec.scan(shared)
        totals = write_clean(tmp_path / "clean.csv", found, shared)
    for table in ("users", "campaigns", "dropped", "items"):
        pd.testing.assert_frame_equal(getattr(found, table), getattr(verdict, table))
    log = Ratings.from_frame(bombed[0])
    assert totals[:, 0].sum(axis=1).tolist() == [len(log), (~verdict.keeps_rows(log)).sum()]
    assert pd.read_csv(tmp_path / "clean.csv")["event"].tolist() == verdict.clean(bombed[0])["event"].tolist()


FORMS = {
    "mixed": lambda frame: frame.assign(user=frame["user"].astype(str).where(frame.index % 9 > 0)),
    "no stars": lambda frame: frame.assign(rating=np.nan),
    "only reviews": lambda frame: frame[frame["event"] == "review"],
    "verified": lambda frame: frame.dropna().drop(columns="event").assign(verified=lambda f: f.index % 2),
    "invoices": lambda frame: frame[["user", "item"]].assign(quantity=frame.index % 5 - 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_parquet_is_read_as_in_one_process(bombed, address, tmp_path, form):
    def contents(data, scheduler):
        with open_log(data, Workers(), scheduler) as opened:
            logs = filter(None, [opened(None, False), opened.reviews(False)])
            return [
                (log.keys, log.item_keys, log.scale, vars(log.take(np.arange(len(log.keys))))) for log in logs
            ]

    FORMS[form](bombed[0]).to_parquet(path := tmp_path / "log.parquet", row_group_size=10_000)
    expected = contents(path, None)
    np.testing.assert_equal(contents(path, address), expected)
    np.testing.assert_equal(contents(shieldrec.read_ratings(path), address), expected)


def test_the_order_of_rows_survives_the_shuffle(bombed, address, tmp_path):
    from shieldrec.detection.cluster.spread import spread

    bombed[0].drop(columns="timestamp").to_parquet(path := tmp_path / "log.parquet", row_group_size=10_000)
    lines = []
    with spread(path, address, False, order=True) as shared:
        for data in (shared, shieldrec.read_ratings(path, order=True)):
            with open_log(data, Workers(), None) as opened:
                lines.append(opened(None, False).take(np.arange(100)))
    assert lines[0].in_sequence and lines[0].items.tolist() == lines[1].items.tolist()


def test_a_clusters_error_says_where_its_options_go(bombed, address, tmp_path):
    bombed[0].replace({"event": {"return": "ping"}}).to_parquet(path := tmp_path / "log.parquet")
    with pytest.raises(InputError, match=r"'ping'.*weights=\. .*read_ratings"):
        shieldrec.scan(path, scheduler=address)
