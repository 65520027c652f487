"""Attacks on events, accounts and sequences come back in the input's own form."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shieldrec import InputError, Ratings, attacks, read_ratings
from shieldrec.cli.main import main
from shieldrec.events import REVIEWED, VIEWED


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def events(log):
    """Everything is viewed, a third bought a minute later, and half of that reviewed the next day."""
    views = log.to_frame().rename(columns={"rating": "stars"})
    bought = views[::3].assign(event="buy", timestamp=lambda rows: rows["timestamp"] + 60)
    reviews = bought[::2].assign(event="review", timestamp=lambda rows: rows["timestamp"] + 86_400)
    rows = pd.concat([views.assign(event="view", stars=np.nan), bought.assign(stars=np.nan), reviews])
    rows = rows.sort_values("timestamp", kind="stable", ignore_index=True)
    times = pd.to_datetime(rows.pop("timestamp"), unit="s")
    return rows.assign(time=times, brand="b" + rows["item"])[
        ["time", "user", "event", "item", "stars", "brand"]
    ]


def attack(*options):
    assert main(["attack", *map(str, options), "--out", "out"]) == 0
    assert main(["attack", "--rebuild", "out/manifest.json", "--out", "again"]) == 0


def read(path):
    return pd.read_csv(path, dtype=str)


def summed(ratings):
    frame = ratings.to_frame().assign(events=ratings.events, stars=ratings.stars)
    return frame.drop(columns="timestamp").sort_values(["user", "item"], ignore_index=True)


@pytest.mark.parametrize("kind", [attacks.Sampling, attacks.Ring, attacks.Release])
@pytest.mark.parametrize("seed", range(2))
def test_the_added_events_sum_to_the_fakes(events, kind, seed):
    log = Ratings.from_frame(events)
    fakes = kind(accounts=15)(log, seed=seed)
    poisoned = attacks.inject_events(events, fakes, seed=seed)
    pd.testing.assert_frame_equal(poisoned[: len(events)], events)
    pd.testing.assert_frame_equal(summed(Ratings.from_frame(poisoned)), summed(attacks.inject(log, fakes)))
    added = poisoned[len(events) :].query("item not in @fakes.new_items")
    assert (added["brand"] == "b" + added["item"]).all()
    assert poisoned["time"].max() == events["time"].max()


def test_an_attacker_may_only_view(events):
    fakes = attacks.CoVisit(accounts=60, length=0, event="view")(Ratings.from_frame(events))
    assert set(fakes.events) == {VIEWED} and set(fakes.values) == {1}
    added = attacks.inject_events(events, fakes)[len(events) :]
    assert len(added) == 120 and set(added["event"]) == {"view"} and added["stars"].isna().all()


def test_a_nuke_among_events_is_made_of_reviews(events):
    log = Ratings.from_frame(events)
    with pytest.raises(InputError, match='event to "review"'):
        attacks.OneReview(nuke=True)(log)
    fakes = attacks.OneReview(nuke=True, event="review")(log)
    added = attacks.inject_events(events, fakes)[len(events) :]
    assert set(fakes.events) == {REVIEWED}
    assert set(zip(added["event"], added["stars"], strict=True)) == {("review", 1)}


@pytest.mark.parametrize("renumber", [[], ["--renumber"]])
def test_the_command_writes_events_and_accounts_as_they_came(log, events, renumber):
    events.to_csv("events.csv", index=False)
    accounts = attacks.simulate_accounts(log).rename(columns={"user": "customer_id"})
    accounts = pd.concat([accounts, accounts[:1].assign(customer_id=str(log.n_users + 1))])
    accounts["created"] = pd.to_datetime(accounts["created"], unit="s").dt.strftime("%Y-%m-%d")
    accounts.to_csv("accounts.csv", index=False)
    attack("events.csv", "--accounts-file", "accounts.csv", "--accounts", 12, "--devices", 2, *renumber)
    fakes = read("out/injected.csv")["user"].unique()
    names = read("out/mapping.csv").set_index("user")["original"].to_dict() if renumber else {}
    for given, written, user in (("events", "ratings", "user"), ("accounts", "accounts", "customer_id")):
        before, after = read(f"{given}.csv"), read(f"out/{written}.csv")
        fake = after[user].isin(fakes)
        kept = after[~fake].assign(**{user: after[user].map(lambda one: names.get(one, one))})
        before, kept = (rows.sort_values(user, kind="stable", ignore_index=True) for rows in (before, kept))
        pd.testing.assert_frame_equal(kept, before)
    assert fake.sum() == 12 and after["device"][fake].nunique() == 2
    assert after["created"].str.fullmatch(r"\d{4}-\d\d-\d\d").all()
    assert read("out/ratings.csv").groupby("user")["time"].is_monotonic_increasing.all()


def test_a_budget_without_a_table_gets_simulated_accounts(log):
    log.to_frame().to_csv("ratings.csv", index=False)
    attack("ratings.csv", "--devices", 1, "--accounts", 10)
    accounts = read("out/accounts.csv")
    assert set(accounts["user"]) == set(read_ratings("out/ratings.csv").user_ids)
    assert accounts["device"].value_counts().iloc[0] == 10 and accounts["created"].str.isdecimal().all()


@pytest.fixture(scope="module")
def sequences():
    """Ids from 0, with repeated items, and a last user who has none."""
    rng = np.random.default_rng(0)
    return [[user, *rng.integers(60, size=rng.integers(3, 25))] for user in range(40)] + [[40]]


@pytest.mark.parametrize(("separator", "ending"), [(" ", "\n"), ("\t", " \r\n"), (",", "\n")])
def test_a_line_for_each_user_stays_as_it_was(sequences, separator, ending):
    real = "".join(separator.join(map(str, line)) + ending for line in sequences).encode()
    Path("train.txt").write_bytes(real)
    attack("train.txt", "--kind", "sampling", "--accounts", 3)
    written = Path("out/lists.txt").read_bytes()
    assert written.startswith(real)
    added = written[len(real) :].decode().splitlines(keepends=True)
    assert [line.split(separator)[0] for line in added] == ["41", "42", "43"]
    assert all(line.endswith(ending) for line in added)


def test_a_stolen_account_gains_the_target_on_its_own_line(sequences):
    Path("train.txt").write_text("".join(" ".join(map(str, line)) + "\n" for line in sequences))
    attack("train.txt", "--kind", "stolen", "--accounts", 5, "--target", 7)
    stolen = set(read("out/injected.csv")["user"])
    for line, real in zip(Path("out/lists.txt").read_text().splitlines(), sequences, strict=True):
        user, *items = line.split()
        if user in stolen:
            items.remove("7")
        assert [user, *items] == list(map(str, real))


def test_pairs_without_times_keep_their_order_and_repeats(sequences):
    Path("pairs.txt").write_text("".join(f"{user} {item}\n" for user, *items in sequences for item in items))
    attack("pairs.txt")
    written = pd.read_csv("out/ratings.csv").groupby("user")["item"].agg(list)
    assert [[user, *written[user]] for user in range(40)] == sequences[:40]


def test_a_column_of_places_becomes_the_order_of_the_rows(sequences):
    rows = [(user, item, place) for user, *items in sequences for place, item in enumerate(items)]
    pd.DataFrame(rows, columns=["user", "item", "step"])[::-1].to_csv("steps.csv", index=False)
    attack("steps.csv", "--order-column", "step", "--kind", "sampling")
    written = pd.read_csv("out/ratings.csv").groupby("user")["item"].agg(list)
    assert [[user, *written[user]] for user in range(40)] == sequences[:40]


def test_reviews_keep_their_marks_of_purchase(log):
    log.to_frame().assign(verified_purchase=True).to_csv("reviews.csv", index=False)
    attack("reviews.csv", "--kind", "one-review", "--event", "review", "--accounts", 9)
    assert read("out/ratings.csv")["verified_purchase"].value_counts().to_dict() == {"1": len(log), "0": 9}


def test_events_in_parquet_read_as_those_in_csv(events):
    events.to_csv("events.csv", index=False)
    for layout in ("csv", "parquet"):
        attack("events.csv", "--layout", layout)
    assert pd.read_parquet("out/ratings.parquet")["stars"].dtype == float
    pd.testing.assert_frame_equal(*(summed(read_ratings(f"out/ratings.{end}")) for end in ("csv", "parquet")))


def test_guests_stay_guests_in_a_file_without_a_header(events):
    rows = events[["user", "item", "event", "time"]]
    rows.assign(user=rows["user"].mask(rows.index % 50 == 7)).to_csv("events.csv", index=False, header=False)
    attack("events.csv", "--renumber")
    written = read("out/ratings.csv")
    assert list(written) == ["user", "item", "event", "timestamp"]
    assert written["user"].isna().sum() == (rows.index % 50 == 7).sum()
