import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shieldrec import InputError, Ratings, shield
from shieldrec.hosts import Listed
from shieldrec.recommenders import UserKNN
from shieldrec.state.rows import Rows
from shieldrec.state.targets import group

BLIND = Listed().scan


def test_ids_hold_while_the_detectors_numbers_shift(site):
    assert site.news() == {}
    site.add("fa", range(6), "t1")
    assert site.news() == {"t1": (1, "new")}
    assert site.news() == {"t1": (1, "known")}
    larger = site.add("fb", range(9), "t2")
    verdict = site.scan()
    assert verdict.campaigns[["campaign", "accounts", "status"]].values.tolist() == [
        [1, 6, "known"],
        [2, 9, "new"],
    ]
    assert verdict.users.loc[verdict.users["campaign"].isin([2]), "user"].tolist() == larger
    site.add("fa", [6], "t1")
    assert site.news() == {"t1": (1, "grown"), "t2": (2, "known")}
    assert site.news(judge=BLIND) == {}
    assert site.news() == {"t1": (1, "known"), "t2": (2, "known")}


def test_ids_hold_when_the_detector_merges_two_campaigns(site):
    def merging(ratings):
        found = site.judge(ratings)
        users = found.users.assign(campaign=found.users["campaign"].clip(upper=1))
        return replace(found, users=users, campaigns=found.campaigns.assign(campaign=1))

    site.add("fa", range(9), "t1"), site.add("fb", range(6), "t2")
    site.scan()
    assert site.news(judge=merging) == {"t1": (1, "known"), "t2": (2, "known")}


def test_the_same_members_on_a_new_target_are_growth(site):
    site.add("u", range(8), "t1")
    site.scan()
    site.add("u", range(8), "t2")
    assert site.news() == {"t1": (1, "grown"), "t2": (1, "grown")}


def test_second_thoughts_and_a_bystander_are_no_growth_but_a_trickle_adds_up(site):
    site.add("u", range(12), "t1")
    site.scan(judge=lambda ratings: site.judge(ratings.take(ratings.users >= 6)))
    statuses = []
    for user in range(12, 16):
        statuses.append(site.news()["t1"][1])
        site.add("u", [user], "t1")
    assert statuses == ["known", "known", "known", "grown"]


@pytest.mark.parametrize("prefix", ["f", "u"])
def test_a_confirmed_campaign_stays_removed(site, prefix):
    site.add(prefix, range(6), "t1")
    before = site.scan().clean(site.frame)
    site.state.review(confirm=[1])
    verdict = site.scan(judge=BLIND)
    assert verdict.clean(site.frame).equals(before) and len(before) < len(site.frame)
    assert verdict.campaigns[["campaign", "status", "decision"]].values.tolist() == [
        [1, "known", "confirmed"]
    ]


def test_confirmed_accounts_stay_removed_when_their_target_has_gone(site):
    users = site.add("f", range(6), "t1")
    site.scan()
    site.state.review(confirm=[1])
    assert site.scan(site.frame.query("item != 't1'")).flagged == users


@pytest.mark.parametrize("prefix", ["f", "u"])
def test_a_rejected_campaign_stays_cleared_until_fresh_evidence_stands_alone(site, prefix):
    cleared = site.add(prefix, range(8), "t1")
    site.scan()
    site.state.review(reject=[1])
    newcomers = site.add(prefix, range(8, 12), "t1")
    verdict = site.scan()
    assert verdict.campaigns.empty and verdict.clean(site.frame).equals(site.frame)
    assert verdict.users["score"].max() < 0.5 and set(verdict.items["status"]) == {"clear"}
    assert verdict.cleared.groupby("newcomer")["user"].agg(list).tolist() == [cleared, newcomers]

    newcomers += site.add(prefix, range(12, 15), "t1")
    verdict = site.scan()
    assert verdict.campaigns[["campaign", "status"]].values.tolist() == [[2, "new"]]
    assert verdict.flagged + verdict.dropped["user"].tolist() == newcomers
    assert site.news() == {"t1": (2, "known")}


def test_cleared_accounts_lose_a_later_push_and_keep_the_rest(site):
    users = site.add("f", range(8), "t1")
    site.scan()
    site.state.review(reject=[1])
    site.add("f", range(8), "t2")

    def together(ratings):
        found = site.judge(ratings)
        return replace(found, campaigns=found.campaigns.assign(campaign=1))

    verdict = site.scan(judge=together)
    assert not verdict.flagged
    assert verdict.dropped.values.tolist() == [[user, "t2", 2] for user in users]


def test_queued_items_are_confirmed_rejected_and_reconsidered(site):
    site.add("u", range(6), "q1"), site.add("u", range(6), "q2")
    site.scan()
    assert [record.id for record in site.state.findings()] == ["item:q1", "item:q2"]
    site.state.review(confirm="item:q1", reject="q2")
    site.add("u", [7], "q2")
    verdict = site.scan()
    assert verdict.items.set_index("item").loc[["q1", "q2"], "status"].tolist() == ["removed", "clear"]
    assert verdict.dropped["item"].tolist() == ["q1"] * 6 and set(verdict.cleared["id"]) == {"item:q2"}
    assert site.news() == {"q1": (1, "known")}
    site.state.review(reject="item:q1", confirm="item:q2")
    assert site.scan().dropped["item"].tolist() == ["q2"] * 6


def test_the_lists_outrank_decisions(site):
    confirmed = site.add("fa", range(9), "t1")
    site.add("fb", range(6), "t2")
    site.scan()
    site.state.review(confirm=[1], reject=[2])
    verdict = site.scan(judge=Listed(["fb0"]).scan, settings={"allow": ["fa0"]})
    assert verdict.flagged == [*confirmed[1:], "fb0"]
    assert site.scan(settings={"block": ["fb1"]}).flagged == [*confirmed, "fb1"]


def test_a_scan_of_part_of_the_log_forgets_no_member(site):
    users = site.add("f", range(12), "t1")
    site.scan()
    site.scan(site.frame[~site.frame["user"].isin(users[:5])])
    site.state.review(confirm=[1])
    assert site.scan(judge=BLIND).flagged == users


def test_decisions_are_not_applied_to_another_log(site):
    site.add("u", range(6), "t1")
    site.scan()
    site.state.review(confirm=[1])
    with pytest.raises(InputError, match="kept for another log"):
        site.scan(site.frame.assign(item=site.frame["item"] + "x"))


def test_a_shield_applies_the_decisions_and_leaves_the_alert(site):
    fakes = site.add("f", range(6), "t1")
    model = shield(UserKNN(), site.judge, state=site.state.folder)
    assert model.fit(site.frame).verdict_.flagged == fakes
    assert site.news() == {"t1": (1, "new")}
    site.state.review(reject=[1])
    assert pickle.loads(pickle.dumps(model)).fit(site.frame).verdict_.flagged == []


def test_a_nuke_among_events_rests_on_the_low_stars():
    events = {"user": list("abcd"), "item": "q", "event": ["review", "review", "view", "purchase"]}
    ratings = Ratings.from_frame(pd.DataFrame(events | {"rating": [1, 5, None, None]}))
    rows = group(Rows(ratings, np.zeros(0, np.uint64)), 0, "nuke", np.nan, np.nan)
    assert ratings.user_ids[ratings.users[rows]].tolist() == ["a"]
