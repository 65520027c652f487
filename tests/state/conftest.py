"""A log to which campaigns are added by hand, and a judge whose rule can be worked out on paper."""

import numpy as np
import pandas as pd
import pytest

from shieldrec import Ratings, Verdict
from shieldrec.state import State
from shieldrec.verdict import CAMPAIGN_COLUMNS, ITEM_COLUMNS


def five_stars(ratings, labels=None):
    """Five top ratings of an item named t... or q... are a campaign or a queued item. A campaign's users
    named f... are flagged, and its others lose that rating. Campaigns are numbered by size."""
    frame = ratings.to_frame()
    top = frame[(frame["rating"] == 5) & frame["item"].str.match("[tq]")]
    sizes = top["item"].value_counts().loc[lambda size: size >= 5]
    numbers = {item: at for at, item in enumerate(filter(lambda item: item[0] == "t", sizes.index), 1)}
    hits = top[top["item"].isin(numbers)].assign(campaign=lambda rows: rows["item"].map(numbers))
    users = pd.DataFrame({"user": ratings.user_ids, "reason": ""})
    users["campaign"] = users["user"].map(hits.groupby("user")["campaign"].min()).astype("Int64")
    users["flagged"] = users["campaign"].notna() & users["user"].str.startswith("f")
    campaigns = [(at, item, "push", 0, sizes[item], np.nan, np.nan, 0.9) for item, at in numbers.items()]
    statuses = {item: "removed" if item in numbers else "review" for item in sizes.index}
    items = [
        (item, 0.6, statuses.get(item, "clear"), "push", np.nan, np.nan, "") for item in ratings.item_ids
    ]
    return Verdict(
        users.assign(score=0.1 + 0.8 * users["flagged"]),
        pd.DataFrame(campaigns, columns=CAMPAIGN_COLUMNS),
        hits.loc[~hits["user"].str.startswith("f"), ["user", "item", "campaign"]],
        items=pd.DataFrame(items, columns=ITEM_COLUMNS),
    )


class Site:
    judge = staticmethod(five_stars)

    def __init__(self, folder):
        self.state = State(folder)
        self.rows = [
            (f"u{user}", f"i{item}", 1 + (user + item) % 5) for user in range(30) for item in range(8)
        ]

    def add(self, prefix, numbers, item):
        users = [f"{prefix}{number}" for number in numbers]
        self.rows += [(user, item, 5) for user in users] + [(user, "filler", 3) for user in users]
        return users

    @property
    def frame(self):
        return pd.DataFrame(dict.fromkeys(self.rows).keys(), columns=["user", "item", "rating"])

    def scan(self, frame=None, judge=five_stars, **options):
        ratings = Ratings.from_frame(self.frame if frame is None else frame)
        with self.state.scan(ratings, judge=judge, **options) as verdict:
            return verdict

    def news(self, **options):
        campaigns = self.scan(**options).campaigns
        return {row.item: (row.campaign, row.status) for row in campaigns.itertuples()}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "state")
