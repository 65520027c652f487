"""A sentence of raw facts for each account or tree that a social detector has scored."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.findings import count, duration, name
from shieldrec.social.findings import Findings

BINS = 8
MOST_COLUMNS = 3


def link_reasons(found: Findings, ids: Sequence[Any]) -> list[str]:
    usual = found.features.loc[found.features["links"] > 0, "mean_chance"].median()
    return [
        f"It makes {count(int(one.links), 'link')} and gets {one.followers:,.0f}. Of those it makes, "
        f"{one.odd_links:,.0f} would be very unlikely for a real account, and the mean chance that one "
        f"should not exist is {one.mean_chance:.0%} (the median account: {usual:.0%})."
        if one.links
        else "It makes no link, so there is little to judge."
        for one in found.features.loc[ids].itertuples()
    ]


def bridge_reasons(found: Findings, ids: Sequence[Any]) -> list[str]:
    bridges, communities = (
        set(found.tables["bridges"]["id"]),
        found.tables["communities"].set_index("community"),
    )
    reasons = []
    for one in found.features.loc[ids].itertuples():
        members, spammers = communities.loc[one.community, ["members", "spammers"]]
        reasons.append(
            "It is a bridge: it follows a known spammer, and its links stay among spammers and bridges. "
            * (one.Index in bridges)
            + f"It follows {count(int(one.out_degree), 'account')} and has "
            f"{count(int(one.in_degree), 'follower')}. Its community of {members:,} holds "
            f"{count(int(spammers), 'known spammer')}."
        )
    return reasons


def tree_reasons(found: Findings, ids: Sequence[Any]) -> list[str]:
    return [
        f"It has {count(int(one.size) - 1, 'forward')} in {count(int(one.depth), 'layer')}, "
        f"{one.layer_relation:.0%} straight from the first message"
        + ("" if pd.isna(one.speed) else f" and half within {duration(3600 / one.speed)}")
        + f". Of its accounts, {one.returning_share:.0%} are in other trees too."
        if one.size > 1
        else "Nobody forwarded it."
        for one in found.features.loc[ids].itertuples()
    ]


def forwarder_reasons(accounts: pd.DataFrame) -> list[str]:
    """For rows of the `accounts` table of `cascades`."""
    return [
        f"It is in {count(one.trees, 'tree')}, {one.suspicious_trees:,} of them suspicious."
        + f" It keeps meeting {count(one.partners, 'other suspect account')} in those." * bool(one.partners)
        for one in accounts.itertuples()
    ]


def friend_reasons(found: Findings, ids: Sequence[Any]) -> list[str]:
    pairs = found.tables["restrictions"].groupby("friend")["restrict"].agg(["size", "sum"])
    usual = found.features["strength"].median()
    return [
        f"It is a friend of {count(int(one.size), 'user')}, and proposed for restriction to {one.sum:,}. "
        f"Its mean connection strength is {one.strength:,.1f} (the median account: {usual:,.1f}), with "
        f"{one.common_friends:,.1f} friends in common."
        for one in found.features.loc[ids].join(pairs).itertuples()
    ]


def profile_reasons(found: Findings, ids: Sequence[Any], profiles: pd.DataFrame) -> list[str]:
    """The cells of `profiles` (by id) that are most typical of the account's side, flagged or not: by the log
    ratio of the two sides' shares in the cell's category or bin. Text is binned by its length."""
    flagged = found.scores.set_index("id")["flagged"].reindex(found.features.index)
    columns = {c: f for c in profiles for f in (str(c), f"{c}: length") if f in found.features}
    ratios, usual = {}, {}
    for column, feature in columns.items():
        values, numeric = found.features[feature], pd.api.types.is_numeric_dtype(profiles[column])
        if numeric or feature != str(column):
            values = np.ceil(values.rank(method="min", pct=True) * BINS)
        counts = pd.crosstab(values.fillna(-1), flagged).reindex(columns=[False, True], fill_value=0) + 1
        shares = counts / counts.sum()
        ratios[column] = values.fillna(-1).map(np.log(shares.iloc[:, 1] / shares.iloc[:, 0]))
        median = found.features.loc[~flagged, feature].median()
        usual[column] = f" (the median unflagged account: {_cell(median)})" * (numeric and pd.notna(median))
    typical = pd.DataFrame(ratios).loc[ids].mul(np.where(flagged.loc[ids], 1, -1), axis=0)
    return [
        "Its "
        + "; ".join(
            f"{name(column)} is {_cell(profiles.at[one, column])}{usual[column]}"
            for column in row.nlargest(MOST_COLUMNS).index
        )
        + "."
        for one, row in typical.iterrows()
    ]


def _cell(value: Any) -> str:
    if pd.isna(value) or value == "":
        return "empty"
    return f"{value:,.10g}" if isinstance(value, float | np.number) else name(value)
