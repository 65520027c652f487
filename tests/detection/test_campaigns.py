"""From a suspect group to its members, its targets and the decision."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shieldrec.detection.audiences.features import Baseline
from shieldrec.detection.audiences.peers import Peers
from shieldrec.detection.audiences.standing import Standing
from shieldrec.detection.campaigns.finding import Finding
from shieldrec.detection.campaigns.membership import Link, find_members
from shieldrec.detection.campaigns.targets import common_list, shared_items, targets_among, votes
from shieldrec.detection.decision import decide, within_budget
from shieldrec.detection.settings import Settings
from shieldrec.detection.suspects import Suspects
from shieldrec.signals.item_statistics import ItemStatistics
from shieldrec.signals.timelines import Timelines

DAY = 86400


def members_on_clicks(audience, accounts, links=(), **group):
    usual = pd.DataFrame(
        {"taste": -2.0, "context": np.nan, "newcomers": 0.0, "sessions": 0.0, "anchor": 0.5}, [50]
    )
    whole = {"start": -np.inf, "end": np.inf, "expected": np.nan, "taste": np.nan, "context": np.nan}
    group = pd.Series(
        whole | {"push": True, "members": len(accounts), "threat": "fake accounts", "odd": False} | group
    )
    baseline = Baseline(np.ones(1), Standing(None, np.ones(1)), None, None, None, None)
    return find_members(audience, group, accounts, baseline, Peers({True: usual}, {}), links)


def test_members_are_the_accounts_that_look_fake(audience_of, accounts_of):
    shifts = np.append(np.full(20, 4), np.random.default_rng(0).normal(size=30).clip(max=1.5))
    found = members_on_clicks(audience_of(np.ones(50)), replace(accounts_of(50), deviates=shifts))
    assert sorted(found.users[found.probabilities > 0.9]) == list(range(20))


def test_members_are_those_of_the_period(audience_of, accounts_of):
    audience = audience_of(np.ones(30), [*[500] * 15, *range(0, 450, 30)])
    found = members_on_clicks(
        audience, accounts_of(30), members=15, start=500 * DAY, end=500 * DAY, expected=0.05
    )
    assert sorted(found.users) == list(range(15))


def test_members_are_those_who_hold_the_anchor(audience_of, accounts_of):
    found = members_on_clicks(audience_of(np.ones(50)), accounts_of(50), [Link(np.arange(50) < 40, 0.23)])
    assert set(found.users) <= set(range(40))
    assert len(found.users) > 35


def test_a_shared_taste_vouches_for_part_of_an_audience(audience_of, accounts_of):
    none, some = (
        len(
            members_on_clicks(
                audience_of(np.ones(50)), accounts_of(50), taste=t, threat="stolen accounts"
            ).users
        )
        for t in (0, -1.6)
    )
    assert none > 42
    assert some < 25


def log_with(profiles):
    """100 users give item 0 top marks and items 1 to 40 ever lower ones; ten accounts add `profiles`."""
    rows = [(user, item, 1 - item / 50) for item in range(41) for user in range(100 if item < 40 else 5)]
    rows += [(100 + user, item, level) for user in range(10) for item, level in profiles(user)]
    timelines = Timelines.arrange(*map(np.array, zip(*rows, strict=True)), None, 110)
    return timelines.take(np.arange(100, 110)), ItemStatistics.of(timelines, np.zeros(60, np.uint64))


def test_camouflage_is_no_target():
    members, statistics = log_with(lambda user: [(0, 1), (40, 1), (user + 5, 1)])
    shared = shared_items(votes(members, np.arange(10)), statistics, Standing.of(statistics, implicit=False))
    assert sorted(shared["item"]) == [0, 40]
    assert targets_among(shared)[["item", "push"]].to_numpy().tolist() == [[40, True]]


@pytest.mark.parametrize(("items", "listed"), [([50, 51, 52], [50, 51, 52]), ([1, 2, 3], []), ([50, 51], [])])
def test_a_list_is_several_items_that_few_others_have(items, listed):
    members, statistics = log_with(lambda user: [(item, 1) for item in items])
    assert common_list(members, statistics, 110).tolist() == listed


def finding(users, item, flaggable):
    ratings = pd.DataFrame(
        {"user": users, "item": item, "push": True, "time": 0.0, "excess": np.arange(len(users)) > 0}
    )
    return Finding(
        np.array(users), np.ones(len(users)), flaggable, np.full(len(users), flaggable), ratings, 5.0, item
    )


def test_fakes_lose_everything_and_real_accounts_only_their_excess():
    decision = decide(
        [finding([0, 1, 2], 7, True), finding([3, 4, 5], 8, False), finding([4, 5, 6], 9, False)], 10, 0.002
    )
    assert np.flatnonzero(decision.flagged).tolist() == [0, 1, 2]
    assert decision.removed.groupby("item")["user"].agg(list).to_dict() == {
        7: [0, 1, 2],
        8: [4, 5],
        9: [5, 6],
    }
    assert decision.campaigns.tolist() == [1, 1, 1, 0, 2, 2, 2, 0, 0, 0]


def test_the_surest_are_flagged_while_the_expected_mistakes_fit_the_budget():
    probabilities = np.append([0.92, 0.99, 0.95, 0.6], np.zeros(96))
    assert np.flatnonzero(within_budget(probabilities, 0.003)).tolist() == [1, 2]
    assert np.flatnonzero(within_budget(probabilities, 0.1)).tolist() == [0, 1, 2]


def test_a_tighter_budget_asks_for_higher_odds():
    usual, tight, none = (Settings(0, budget, frozenset()).threshold for budget in (0.002, 0.0002, 0))
    assert tight - usual == pytest.approx(np.log(10))
    assert none == np.inf


def test_a_round_is_repeated_only_for_enough_other_suspects():
    nobody, few, many = (Suspects(np.arange(100) < count) for count in (0, 3, 20))
    assert few.same_users(nobody)
    assert not many.same_users(nobody)
