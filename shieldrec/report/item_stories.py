"""An item's story: some of its ratings against its others and against its peers', and what they do to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.findings import count, duration, moment, period
from shieldrec.report.charts import DAY, Bars, by_level, over_time
from shieldrec.report.outcome import Outcome
from shieldrec.report.queue import Entry

MOST_PEERS = 30
FEWEST_PEERS = 3
PEER_RATINGS = 20_000


@dataclass(frozen=True, eq=False)
class ItemStory:
    """`comparison` has a column of text for the entry's ratings, the item's others, and those of its peers.
    `raters` are the entry's rows, and `rate` sets their period against the rest of the item's life."""

    entry: Entry
    over_time: Bars | None
    by_level: Bars | None
    rate: str
    comparison: pd.DataFrame
    raters: pd.DataFrame


def item_stories(outcome: Outcome, entries: Sequence[Entry]) -> list[ItemStory]:
    if not entries:
        return []
    items, raters = outcome.verdict.items, outcome.totals[0]
    suspect = [*items.loc[items["status"] != "clear", "item"], *outcome.verdict.campaigns["item"]]
    ordinary = np.flatnonzero(~outcome.ratings.item_ids.isin(suspect))
    ordinary = ordinary[np.argsort(raters[ordinary], kind="stable")]
    peers = [_peers(entry.code, ordinary, raters) for entry in entries]
    rows = outcome.of_items(np.concatenate(peers))
    rows = rows[rows["kept"]]
    return [
        _story(outcome, entry, rows[rows["item"].isin(own)], len(own))
        for entry, own in zip(entries, peers, strict=True)
    ]


def _peers(item: int, ordinary: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """Those of the `ordinary` items, which are in order of `raters`, that are nearest to `item` in number."""
    wanted = int(np.clip(PEER_RATINGS // raters[item], FEWEST_PEERS, MOST_PEERS))
    place = np.searchsorted(raters[ordinary], raters[item])
    near = ordinary[max(place - wanted - 1, 0) : place + wanted + 1]
    near = near[near != item]
    return near[np.argsort(np.abs(np.log(raters[near] / raters[item])), kind="stable")[:wanted]]


def _story(outcome: Outcome, entry: Entry, peers: pd.DataFrame, n_peers: int) -> ItemStory:
    rows, examined, scale = entry.rows, entry.examined, outcome.ratings.scale
    sides = {
        "these": rows[examined],
        "its others": rows[~examined & rows["kept"]],
        f"{count(n_peers, 'item')} of its size": peers,
    }
    return ItemStory(
        entry,
        over_time(rows["time"].to_numpy(), ~examined),
        by_level(rows["value"].to_numpy(), ~examined, scale) if scale else None,
        _rate(outcome, entry),
        pd.DataFrame({side: _describe(outcome, part) for side, part in sides.items() if len(part)}),
        rows[examined].sort_values("time", kind="stable"),
    )


def _describe(outcome: Outcome, rows: pd.DataFrame) -> dict[str, Any]:
    users = rows["user"].to_numpy()
    lengths, first, dated = outcome.lengths[users], outcome.first[users], rows["time"].notna().to_numpy()
    facts = {f"{outcome.noun.capitalize()}s": f"{len(rows):,}"}
    if outcome.ratings.scale:
        facts["Mean rating"] = f"{rows['value'].mean():.2f}"
    facts[f"{outcome.noun.capitalize()}s per account, median"] = f"{np.median(lengths):,.0f}"
    facts["Accounts with no other item"] = f"{np.mean(lengths == 1):.0%}"
    if outcome.timed:
        new, active = (rows["time"].to_numpy() - first)[dated] < DAY, (outcome.last[users] - first)[dated]
        facts["Accounts in their first day"] = f"{new.mean():.0%}" if dated.any() else ""
        facts["Accounts' active time, median"] = duration(np.median(active)) if dated.any() else ""
    facts["Accounts flagged"] = f"{outcome.flagged[users].mean():.0%}"
    return facts


def _rate(outcome: Outcome, entry: Entry) -> str:
    """All the item's ratings in the entry's period, against its rate from its first to the log's end."""
    times = entry.rows["time"].dropna()
    if times.empty or pd.isna(entry.start):
        return ""
    during, span = int(times.between(entry.start, entry.end).sum()), max(entry.end - entry.start, 1)
    rest = outcome.period[1] - times.min() - span
    found = f"{period(entry.start, entry.end)}: {count(during, outcome.noun)} in all"
    if rest < span:
        return f"{found}. That is most of the time since its first, so there is no baseline."
    expected = (len(times) - during) * span / rest
    number = "less than 0.1" if expected < 0.1 else f"{expected:,.1f}"
    return f"{found}, against {number} at its rate otherwise since {moment(times.min())[:10]}."
