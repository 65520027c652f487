"""What the report's search knows: the listed accounts with their ratings, and the items."""

from typing import Any

import numpy as np
import pandas as pd

from shieldrec.findings import moment, name
from shieldrec.report.effects import standings
from shieldrec.report.outcome import Outcome

MOST_ITEMS = 20_000
MOST_RATINGS = 60_000
FEWEST_EACH = 5


def lookup(outcome: Outcome, accounts: pd.DataFrame, anchors: dict[int, str], share: float) -> dict[str, Any]:
    """`accounts` are `account_stories`, and `anchors` the places of items on the page, by code. The lists
    are cut to a `share` of their caps. A rating names its item by its place in `items`."""
    ratings, verdict, titles = outcome.ratings, outcome.verdict, outcome.titles or {}
    rows = outcome.of_users(accounts["code"].to_numpy()).sort_values(["kept", "time"], kind="stable")
    turns = rows.groupby("user").cumcount()
    rows = rows[turns <= max(np.searchsorted(np.bincount(turns).cumsum(), MOST_RATINGS * share), FEWEST_EACH)]

    scanned = ratings.item_ids.get_indexer(verdict.items["item"])
    targets = ratings.item_ids.get_indexer(verdict.campaigns["item"])
    others = pd.unique(np.r_[targets, scanned, np.arange(ratings.n_items)])[: int(MOST_ITEMS * share)]
    codes = pd.unique(np.r_[np.array(list(anchors), int), rows["item"], others])
    status = pd.Series(verdict.items["status"].to_numpy(), scanned).reindex(codes, fill_value="clear")
    status[status.index.isin(targets)] = "removed"
    items = standings(outcome.totals, ratings).iloc[codes].assign(status=status.array).round(2)

    rows["place"] = pd.Index(codes).get_indexer(rows["item"])
    rated: dict[int, list[Any]] = {code: [] for code in accounts["code"]}
    for user, *row in zip(
        *(rows[c].tolist() for c in ("user", "place", "value", "time", "kept")), strict=True
    ):
        place, value, time, kept = row
        rated[user].append([place, "" if np.isnan(value) else f"{value:g}", moment(time), int(not kept)])
    return {
        "accounts": [
            [str(one.user), one.status, one.reason, one.note, int(outcome.lengths[one.code]), rated[one.code]]
            for one in accounts.itertuples()
        ],
        "items": [
            [str(item), name(titles.get(item, "")), one.status, one.raters, _mean(one.mean), int(one.rank)]
            for item, one in zip(ratings.item_ids[codes], items.itertuples(), strict=True)
        ],
        "anchors": list(anchors.values()),
    }


def _mean(mean: float) -> float | None:
    return None if np.isnan(mean) else mean
