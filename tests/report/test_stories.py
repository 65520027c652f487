"""Stories of a log that is small enough to check on paper."""

import numpy as np
import pandas as pd
import pytest

from shieldrec import Ratings, Verdict, attacks, datasets
from shieldrec.findings import duration
from shieldrec.report.account_stories import with_own_reasons
from shieldrec.report.copies import find_copies
from shieldrec.report.item_stories import item_stories
from shieldrec.report.outcome import Outcome
from shieldrec.report.queue import entries, queue
from shieldrec.verdict import ITEM_COLUMNS

DAY = 86400


@pytest.fixture(scope="module")
def outcome():
    """Ten users rate a, b and c 2, 3 and 4, ten days apart. On day 50, three fakes push a."""
    rows = [(f"u{n}", item, value, n * 10 * DAY) for n in range(10) for value, item in enumerate("abc", 2)]
    rows += [(f"f{n}", "a", 5, 50 * DAY + n * 3600) for n in range(3)] + [("f0", "c", 1, 50 * DAY + 163)]
    ratings = Ratings.from_frame(pd.DataFrame(rows, columns=["user", "item", "rating", "timestamp"]))
    flagged = ratings.user_ids.str.startswith("f")
    users = pd.DataFrame({"user": ratings.user_ids, "flagged": flagged, "campaign": 1, "reason": "shared"})
    items = [("a", 0.9, "removed", "push", 50 * DAY, 50 * DAY + 7200, "")]
    items += [(item, 0.1, "clear", None, np.nan, np.nan, "") for item in "bc"]
    campaigns = pd.DataFrame({"campaign": [1], "item": "a"})
    return Outcome(Verdict(users, campaigns, items=pd.DataFrame(items, columns=ITEM_COLUMNS)), ratings)


def test_an_item_is_set_against_its_other_ratings_and_its_peers(outcome):
    (story,) = item_stories(outcome, queue(outcome, "removed", 5))
    assert story.entry.subject == "3 removed ratings"
    assert story.entry.means == pytest.approx((35 / 13, 2))
    assert story.rate.endswith(
        "4 ratings in all, against less than 0.1 at its rate otherwise since 1970-01-01."
    )
    assert list(story.comparison) == ["these", "its others", "2 items of its size"]
    assert story.comparison.loc["Mean rating"].tolist() == ["5.00", "2.00", "3.50"]
    assert story.comparison.loc["Accounts with no other item"].tolist() == ["67%", "0%", "0%"]


def test_a_clear_item_has_a_story_of_its_busiest_days_or_of_those_asked_for(outcome):
    clear = outcome.verdict.items.iloc[[2]]
    assert entries(outcome, clear)[0].subject == "3 ratings of its busiest 30 days"
    (entry,) = entries(outcome, clear, since=50 * DAY)
    assert (entry.subject, entry.means) == ("6 ratings since 1970-02-20", pytest.approx((41 / 11, 4)))
    (entry,) = entries(outcome, clear, since=0)
    assert entry.ranks == (1, None)


def test_the_queue_weighs_evidence_by_its_effect_on_rank(case):
    verdict, ratings = case
    queued = queue(Outcome(verdict, ratings), "review", 100)  # All have the same score.
    effects = [abs(np.log((entry.ranks[1] + 10) / (entry.ranks[0] + 10))) for entry in queued]
    assert effects == sorted(effects, reverse=True)
    assert effects[0] > effects[-1]
    assert all(entry.rows.loc[entry.examined, "value"].max() <= 2 for entry in queued)


def test_each_account_has_a_reason_of_its_own_facts(outcome):
    reasons = with_own_reasons(outcome.verdict, outcome.ratings).users.set_index("user")["reason"]
    assert reasons["f0"] == (
        "It gave 5 out of 5 to item a on 1970-02-20 00:00 UTC, where other accounts give 2.0. "
        "It has 2 ratings in 163 seconds. They average 3.0 (the median account: 3.0)."
    )
    assert reasons["f1"].endswith("01:00 UTC, where other accounts give 2.0. That is its only rating.")
    assert reasons["u0"] == "shared"


def test_copies_name_their_originals_and_honest_accounts_nobody():
    genuine = datasets.synthetic(users=200, items=300, seed=1)
    fakes = attacks.Sampling(size=0.1)(genuine, targets=genuine.item_ids[:1], seed=1)
    ratings = attacks.inject(genuine, fakes)
    users = pd.DataFrame({"user": ratings.user_ids, "flagged": ratings.user_ids.isin(fakes.created)})
    outcome = Outcome(Verdict(users), ratings)
    copies = find_copies(outcome, np.flatnonzero(outcome.flagged))
    assert len(copies) >= 18
    assert not outcome.flagged[copies["source"]].any()
    held = ratings.to_matrix().astype(bool)
    assert (held[copies.index].multiply(held[copies["source"]]).getnnz(axis=1) == copies["shared"]).all()
    assert find_copies(Outcome(Verdict(users[~users["flagged"]]), genuine), np.arange(200)).empty


@pytest.mark.parametrize(("seconds", "words"), [(163, "163 seconds"), (600, "10 minutes"), (4e5, "5 days")])
def test_durations(seconds, words):
    assert duration(seconds) == words
