"""A scan on a local Dask cluster gives what one process gives."""

import filecmp
import os
import re
import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import shieldrec
from shieldrec import Detector, InputError, attacks
from shieldrec.cli.main import main
from shieldrec.datasets import synthetic
from shieldrec.detection import log as logs
from shieldrec.detection.intake import open_log
from shieldrec.detection.workers import Workers

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")

from shieldrec.detection.cluster import log as cluster_logs  # noqa: E402
from shieldrec.detection.cluster import sources, spread  # noqa: E402


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=50,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as local:
        yield local


@pytest.fixture
def address(cluster):
    return cluster.scheduler_address


@pytest.fixture(scope="module", autouse=True)
def small_pieces():
    """So that a small log has several parts, shards, batches and blocks, none of which line up."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "PART_ROWS", 9000)
        patch.setattr(spread, "SHARD_ROWS", 11_000)
        patch.setattr(logs, "BATCH_RATINGS", 4000)
        patch.setattr(cluster_logs, "BATCHES_PER_TASK", 3)
        patch.setattr(cluster_logs, "BLOCK_USERS", 250)
        yield


@pytest.fixture(scope="module")
def fakes():
    log = synthetic(seed=3)
    return log, attacks.Average(size=0.08)(log, seed=1)


@pytest.fixture(scope="module")
def frame(fakes):
    """An attacked log in no order, with some pairs rated again."""
    rows = attacks.inject(*fakes).to_frame()
    again = rows[::40].assign(rating=3.0, timestamp=lambda old: old["timestamp"] + old.index % 3 - 1)
    return pd.concat([rows, again]).sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture(scope="module")
def folder(frame, tmp_path_factory):
    return as_folder(frame, tmp_path_factory.mktemp("log"))


@pytest.fixture(scope="module")
def alone(folder):
    detector = Detector(seed=2)
    return detector, detector.fit_scan(folder)


def as_folder(frame, folder, files=3):
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), files)):
        frame.iloc[rows].to_parquet(folder / f"part-{number}.parquet", row_group_size=4000)
    return folder


def assert_same(verdict, expected):
    for table in ("users", "campaigns", "dropped", "items", "evidence"):
        pd.testing.assert_frame_equal(getattr(verdict, table), getattr(expected, table), check_exact=True)
    assert (verdict.timed, verdict.notes) == (expected.timed, expected.notes)


def contents(data, scheduler):
    """All that the detector can learn of a log."""
    with open_log(data, Workers(), scheduler) as log_for:
        log = log_for(None, False)
        users, items = np.arange(len(log.keys))[::-1], np.arange(len(log.item_keys))[::-1]
        return {
            "ids": (log.user_ids[log.places].tolist(), log.item_ids.tolist()),
            "form": (log.scale, log.timed, log.lengths, log.keys, log.item_keys),
            "timelines": vars(log.take(np.append(users, 0))),
            "audiences": vars(log.audiences(np.append(items, 0))),
            "nobody": (vars(log.take(users[:0])), vars(log.audiences(items[:0]))),
            "sums": log.statistics(np.zeros(len(items), np.uint64)).sums,
        }


def test_a_folder_gets_the_verdict_of_one_process(folder, address, alone, fakes):
    verdict = shieldrec.scan(folder, seed=2, scheduler=address)
    assert_same(verdict, alone[1])
    assert len(set(verdict.flagged) & set(fakes[1].created)) > 0.8 * len(fakes[1].created)


def test_labels_count_as_in_one_process(folder, address, alone, fakes):
    labels = dict.fromkeys(fakes[1].created[:10], 1) | dict.fromkeys(fakes[0].user_ids[:100], 0)
    detector = Detector(seed=2, scheduler=address)
    detector.model = alone[0].model
    assert_same(detector.scan(folder, labels), alone[0].scan(folder, labels))


def test_accounts_and_events_count_as_in_one_process(fakes, address, tmp_path):
    log = fakes[0]
    ring = attacks.Stolen(accounts=12, devices=3)(log, seed=1)
    batch = attacks.Sampling(accounts=12, signup_days=2)(log, seed=2, beside=[ring])
    accounts = attacks.inject_accounts(attacks.simulate_accounts(log), ring, batch)
    rows = attacks.inject(log, ring, batch).to_frame()
    rows["verified_purchase"] = (rows.index % 4 > 0) & (rows.index < len(log))
    folder = as_folder(rows, tmp_path)
    verdict = shieldrec.scan(folder, accounts=dd.from_pandas(accounts, 2), scheduler=address)
    assert_same(verdict, shieldrec.scan(folder, accounts=accounts[::-1]))
    reasons = " ".join(verdict.items["reason"])
    assert all(words in reasons for words in ("share 3 keys", "signed up together", "reviewers bought"))


def test_a_fit_scores_profiles_with_new_items(frame, address, alone):
    profiles = frame[:900].replace({"item": {frame["item"][0]: "new"}})
    detector = Detector(seed=2, scheduler=address)
    detector.model = alone[0].model
    pd.testing.assert_frame_equal(detector.score(profiles), alone[0].score(profiles), check_exact=True)
    with pytest.raises(InputError, match="fitted on ratings with times"):
        detector.score(dd.from_pandas(profiles.drop(columns="timestamp"), 2))


def dated(frame):
    """Only the last rows say that the day comes first."""
    days = np.where(np.arange(len(frame)) < 0.8 * len(frame), "03/04/2021", "23/04/2021")
    return frame.assign(timestamp=days)


FORMS = {
    "other names": lambda frame: frame.set_axis(["userId", "movieId", "stars", "date"], axis=1),
    "number ids": lambda frame: frame.astype({"user": int, "item": "int32", "rating": "float32"}),
    "bare": lambda frame: frame[["user", "item"]],
    "counts": lambda frame: frame.rename(columns={"rating": "plays"}),
    "continuous": lambda frame: frame.assign(rating=np.random.default_rng(0).normal(size=len(frame))),
    "a scale that no part spans": lambda frame: frame.sort_values("rating"),
    "dates": dated,
    "some times": lambda frame: frame.assign(timestamp=frame["timestamp"].where(frame.index > 20_000)),
}


@pytest.mark.parametrize("form", FORMS)
def test_parquet_is_read_as_in_one_process(frame, address, tmp_path, form):
    folder = as_folder(FORMS[form](frame), tmp_path)
    np.testing.assert_equal(contents(folder, address), contents(folder, None))


def test_ratings_in_memory_are_sent_and_keep_their_order_of_users(fakes, address):
    log = fakes[0]
    turned = replace(log, users=log.n_users - 1 - log.users)
    np.testing.assert_equal(contents(turned, address), contents(turned, None))


def test_folder_names_are_columns(frame, address, tmp_path):
    frame.astype({"rating": int}).to_parquet(tmp_path, partition_cols=["rating"])
    np.testing.assert_equal(contents(tmp_path, address), contents(tmp_path, None))


@pytest.mark.parametrize("ids", [str, int, "category"])
def test_a_dask_frame_keeps_its_ids(frame, address, ids):
    frame = frame.astype({"user": ids})
    with_an_empty_part = dd.from_pandas(frame, 4).query("index > 9000")
    np.testing.assert_equal(contents(with_an_empty_part, address), contents(frame[9001:], None))


def test_the_current_client_serves_and_stays_open(frame, address, alone):
    with distributed.Client(address):
        held = dd.from_pandas(frame, 3).persist()
        np.testing.assert_equal(contents(held, None), contents(frame, None))
        clean = held.map_partitions(alone[1].clean, meta=held).compute()
    assert clean.index.equals(alone[1].clean(frame).index)


@pytest.mark.parametrize(
    ("column", "value"), [("rating", 99.0), ("rating", np.nan), ("rating", np.inf), ("user", None)]
)
def test_a_bad_value_gets_the_message_of_one_process(frame, address, tmp_path, column, value):
    frame = frame.copy()
    frame.loc[20_001, column] = value
    folder = as_folder(frame, tmp_path)
    with pytest.raises(InputError, match="row 20002") as expected:
        shieldrec.files.as_ratings(folder)
    with pytest.raises(InputError, match=re.escape(str(expected.value))):
        shieldrec.scan(folder, scheduler=address)


def test_unusable_sources_get_one_message(frame, address, tmp_path):
    parts = dd.from_pandas(frame, 2)
    (tmp_path / "broken.parquet").write_text("user,item")
    for data, scheduler, message in [
        (parts, None, "needs a cluster"),
        (parts, "nowhere://127.0.0.1:1", "No scheduler answers"),
        (parts["user"], address, "Give a Dask DataFrame"),
        (parts.query("rating > 5"), address, "no rows"),
        (parts[["rating"]], address, "no user column"),
        (tmp_path, address, "cannot be read as Parquet"),
    ]:
        with pytest.raises(InputError, match=message):
            shieldrec.scan(data, scheduler=scheduler)


def test_the_command_writes_the_same_files_without_loading_the_log(
    frame, address, tmp_path, monkeypatch, capsys
):
    odd = frame.rename(columns={"user": "who"}).assign(rating=frame["rating"].where(frame.index % 50 > 0, 99))
    (tmp_path / "log").mkdir()
    words = [
        "scan",
        str(as_folder(odd, tmp_path / "log")),
        "--user-column",
        "who",
        "--unrated",
        "99",
        "--out",
    ]
    assert main([*words, str(tmp_path / "alone")]) == 0
    monkeypatch.delattr("shieldrec.files.formats._parquet")
    capsys.readouterr()
    assert main([*words, str(tmp_path / "cluster"), "--scheduler", address, "--fail-on-campaign"]) == 3
    assert f"Set aside {len(frame[::50]):,} row(s) that are marked as not rated" in capsys.readouterr().err
    for name in ("items.csv", "campaigns.csv", "dropped.csv", "clean.csv", "summary.json"):
        assert filecmp.cmp(tmp_path / "alone" / name, tmp_path / "cluster" / name, shallow=False), name
    users = [pd.read_csv(tmp_path / run / "users.csv").drop(columns="reason") for run in ("alone", "cluster")]
    pd.testing.assert_frame_equal(*users)
    assert "One campaign pushes" in (tmp_path / "cluster" / "report.html").read_text()


def test_a_killed_worker_changes_nothing(folder, address, alone, monkeypatch):
    """It dies holding shards of users and of items, and the model."""
    map_items, killed = cluster_logs.ClusterLog.map_items, []

    def kill_first(log, work, accounts):
        if not killed:
            client = log.cluster.client
            client.gather(log.by_item.shards)
            holder = client.who_has(log.by_user.shards[:1])[log.by_user.shards[0].key][0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], signal.SIGKILL)
        return map_items(log, work, accounts)

    monkeypatch.setattr(cluster_logs.ClusterLog, "map_items", kill_first)
    assert_same(shieldrec.scan(folder, seed=2, scheduler=address), alone[1])
    assert killed
