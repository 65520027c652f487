from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shieldrec import Ratings, Scale, Verdict
from shieldrec.report.scan_page import write_report
from shieldrec.report.suspects import leading_suspects, timeline_rows
from shieldrec.report.user_map import flatten


@pytest.fixture
def page_of(tmp_path):
    def build(verdict, ratings, **options):
        write_report(tmp_path / "report.html", verdict, ratings, **options)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        for blank in (">nan<", " nan", "nan%", "&lt;NA&gt;", "NaT", ">None<"):
            assert blank not in page
        return page

    return build


def test_a_clean_log_says_so(case, page_of):
    verdict, ratings = case
    page = page_of(Verdict(verdict.users.assign(flagged=False, campaign=pd.NA, reason="")), ratings)
    assert "<h1>No campaign found; none of 230 accounts is flagged.</h1>" in page
    assert "<h2>Timelines" not in page
    assert page.index("Nothing was removed, and no item needs a look") < page.index("What was checked")
    assert "the log has no times" not in page


def test_a_queue_is_no_all_clear(case, page_of):
    verdict, ratings = case
    users = verdict.users.assign(flagged=False, campaign=pd.NA, reason="")
    page = page_of(Verdict(users, items=verdict.items[verdict.items["status"] != "removed"]), ratings)
    assert "is flagged. 8 items need a look.</h1>" in page
    assert "Nothing was removed" not in page


def test_a_state_adds_commands_and_what_was_cleared(case, page_of):
    verdict, ratings = case
    assert "shieldrec review" not in page_of(verdict, ratings)
    queued, cleared = verdict.items["item"][7], verdict.items["item"].iloc[-1]
    rows = {"id": "9", "user": ratings.user_ids[:3], "item": cleared, "newcomer": [False, True, True]}
    campaigns = verdict.campaigns.assign(status="known", decision="confirmed")
    page = page_of(
        replace(verdict, state="st", campaigns=campaigns, cleared=pd.DataFrame(rows).assign(decided=0.0)),
        ratings,
    )
    for part in (
        "shieldrec review st --reject 3<",
        f"shieldrec review st --confirm item:{queued}<",
        "Campaign 1 (known, confirmed) pushes",
        f"Campaign 9: item {cleared}",
        "2 of the accounts came after the decision",
        "shieldrec review st --confirm 9<",
    ):
        assert part in page


def test_flagged_users_need_no_campaign(case, page_of):
    verdict, ratings = case
    page = page_of(Verdict(verdict.users.assign(campaign=pd.NA), positions=verdict.positions), ratings)
    assert "No campaign found; 30 of 230 accounts are flagged." in page
    assert "otherwise flagged" in page


def test_everybody_may_be_flagged(case, page_of):
    verdict, ratings = case
    assert "230 of 230 accounts" in page_of(
        replace(verdict, users=verdict.users.assign(flagged=True)), ratings
    )


def test_a_campaign_of_hijacked_accounts_says_why_they_stay(case, page_of):
    assert page_of(*case).count("Why no account is flagged") == 1


def test_titles_name_the_targets(case, page_of):
    target = case[0].campaigns["item"][0]
    assert f"Campaign 1 pushes Night Train (item {target})" in page_of(*case, titles={target: "Night Train"})


def test_a_log_without_times_has_no_time_chart(case, page_of):
    verdict, ratings = case
    verdict = replace(verdict, campaigns=verdict.campaigns.assign(start=np.nan, end=np.nan), timed=False)
    for times in (None, np.full(len(ratings), np.nan)):
        page = page_of(verdict, replace(ratings, times=times))
        assert "period unknown" in page
        assert "its age: the log has no times" in page
        assert "Ratings over time" not in page


def test_implicit_data_has_ranks_and_no_means(case, page_of):
    verdict, ratings = case
    for values in (None, ratings.values * 100):
        page = page_of(verdict, replace(ratings, values=values, scale=None))
        assert "by number of raters" in page
        assert "the log has no ratings" in page
        assert "Mean rating" not in page


def test_equal_ratings_times_and_vectors(case, page_of):
    verdict, ratings = case
    ones = np.ones(len(ratings))
    verdict = replace(verdict, positions=np.ones_like(verdict.positions))
    assert "Ratings over time" in page_of(
        verdict, replace(ratings, values=ones, times=ones, scale=Scale(1, 1))
    )


def test_every_campaign_is_among_the_leading_suspects():
    users = pd.DataFrame({"score": [0.9, 0.99, 0.95, 0.6, 1.0, 0.7], "flagged": [True] * 4 + [False, True]})
    users["campaign"] = pd.array([1, 1, 1, 2, None, None], "Int64")
    assert leading_suspects(users, 4).tolist() == [1, 5, 3, 2]


def test_suspects_stand_beside_their_nearest_unflagged_users(case):
    verdict, ratings = case
    vectors = pd.DataFrame(verdict.positions, index=verdict.users["user"])
    vectors = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    for suspect, *neighbours in timeline_rows(verdict, ratings):
        cosines = vectors.drop(verdict.flagged) @ vectors.loc[suspect.user]
        assert [one.user for one in neighbours] == cosines.nlargest(3).index.tolist()


def test_the_map_keeps_groups_together():
    random = np.random.default_rng(0)
    groups = np.arange(400) % 8
    x, y = flatten(np.eye(32)[groups] + random.normal(0, 0.1, (400, 32)), random)
    distances = np.hypot(x - x[:, None], y - y[:, None]) + np.eye(400) * 9
    assert (groups[distances.argmin(axis=1)] == groups).mean() > 0.95


def test_the_page_stays_under_5_mb_for_a_million_users(page_of):
    random, size = np.random.default_rng(0), 1_000_000
    ids = pd.Index([f"{user:036}" for user in range(size)])
    rows = np.arange(size, dtype=np.int32)
    values, times = random.integers(1, 6, size).astype(float), random.uniform(1e9, 1.1e9, size)
    ratings = Ratings(rows, rows % 5000, values, times, ids, ids[:5000], Scale(1, 5, 1))
    flagged = rows < 100_000
    campaign = pd.Series(rows % 1000 + 1, dtype="Int64").where(flagged)
    users = pd.DataFrame(
        {"user": ids, "score": random.random(size), "flagged": flagged, "campaign": campaign}
    )
    campaigns = pd.DataFrame({"campaign": rows[:5000] % 1000 + 1, "item": ids[:5000], "direction": "push"})
    verdict = Verdict(
        users.assign(reason="a long reason " * 20),
        campaigns.assign(accounts=100, ratings=20, start=1e9, end=1.1e9, confidence=0.9),
        pd.DataFrame({"user": ids[-50_000:], "item": ids[0], "campaign": 1}),
        evidence=pd.DataFrame(random.random((size, 4))).add_prefix("signal "),
        positions=random.standard_normal((size, 8), np.float32),
        items=pd.DataFrame(
            {"item": ids[:5000], "score": 0.9, "status": ["removed", "review"] * 2500, "direction": "push"}
        ).assign(start=1e9, end=1.1e9, reason="a long reason " * 20),
    )
    page = page_of(verdict, ratings, titles=dict.fromkeys(ids[:5000], "Долгое <имя> " * 50))
    assert "100,000 of 1,000,000 accounts are flagged" in page
    assert len(page.encode()) < 5_000_000
