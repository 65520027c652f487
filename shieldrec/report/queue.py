"""The items that lost ratings or need a look, in the order in which to take them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.findings import count, moment
from shieldrec.report.charts import DAY
from shieldrec.report.effects import rank_of
from shieldrec.report.outcome import Outcome
from shieldrec.signals.item_statistics import HIGH
from shieldrec.signals.timelines import to_levels

BUSIEST_DAYS = 30
TOP_PLACES = 10  # added to both ranks, so that a move from 2 to 1 does not outweigh one from 200 to 100


@dataclass(frozen=True, eq=False)
class Entry:
    """An item's `rows`, of which the `examined` ones are in question; `subject` says which those are.

    `ranks` and `means` are the item's with and without them. For an item that lost ratings, "without" is
    the log less all that was removed. For any other, that cleaned log is "with".
    """

    item: Any
    code: int
    status: str
    direction: str
    score: float
    reason: str
    campaigns: list[int]
    rows: pd.DataFrame
    examined: np.ndarray
    subject: str
    start: float
    end: float
    ranks: tuple[int | None, int | None]
    means: tuple[float, float]


def queue(outcome: Outcome, status: str, most: int) -> list[Entry]:
    """The `most` items of this status with the highest scores, in order of evidence times effect:
    score * |log((rank without + 10) / (rank with + 10))|."""

    def priority(entry: Entry) -> float:
        within, without = ((rank or outcome.ratings.n_items) + TOP_PLACES for rank in entry.ranks)
        return entry.score * abs(np.log(without / within))

    items = outcome.verdict.items
    return sorted(entries(outcome, items[items["status"] == status].head(most)), key=priority, reverse=True)


def entries(outcome: Outcome, items: pd.DataFrame, since: float | None = None) -> list[Entry]:
    """For rows of `Verdict.items`. With `since`, the ratings in question are those from that time on."""
    codes = outcome.ratings.item_ids.get_indexer(items["item"])
    rows = outcome.of_items(codes).groupby("item")
    return [
        _entry(outcome, item, code, rows.get_group(code), since)
        for item, code in zip(items.itertuples(), codes, strict=True)
    ]


def _entry(outcome: Outcome, item: Any, code: int, rows: pd.DataFrame, since: float | None) -> Entry:
    mask, subject, start, end = _examined_rows(outcome, item, rows, since)
    examined, within, without = mask.to_numpy(), outcome.totals, outcome.kept_totals
    if since is not None or item.status != "removed":
        within = within if since is not None else without
        without = within.astype(float)
        without[:, code] -= examined.sum(), rows.loc[examined, "value"].sum()
    means = [total / raters if raters else np.nan for raters, total in (within[:, code], without[:, code])]
    campaigns = outcome.verdict.campaigns
    return Entry(
        item=item.item,
        code=code,
        status=item.status,
        direction="" if pd.isna(item.direction) else item.direction,
        score=item.score,
        reason=item.reason,
        campaigns=campaigns.loc[campaigns["item"] == item.item, "campaign"].unique().tolist(),
        rows=rows,
        examined=examined,
        subject=subject,
        start=start,
        end=end,
        ranks=(rank_of(code, within, outcome.ratings), rank_of(code, without, outcome.ratings)),
        means=(means[0], means[1]),
    )


def _examined_rows(
    outcome: Outcome, item: Any, rows: pd.DataFrame, since: float | None
) -> tuple[pd.Series, str, float, float]:
    """A mask of `rows`, the words for them, and their period. Of a clear item, they are its busiest
    period's, or without times its high ones."""
    times, kept, scale, start, end = rows["time"], rows["kept"], outcome.ratings.scale, item.start, item.end

    def named(mask: pd.Series, kind: str = "", when: str = "") -> tuple[pd.Series, str, float, float]:
        return mask, count(int(mask.sum()), kind + outcome.noun) + when, start, end

    if since is not None:
        start, end = since, outcome.period[1]
        return named(times >= since, when=f" since {moment(since).removesuffix(' 00:00:00')}")
    if item.status == "removed":
        return named(~kept, "removed ")
    if item.status != "review" and len(known := np.sort(times[kept].dropna())):
        ends = np.searchsorted(known, known + BUSIEST_DAYS * DAY)
        start = known[np.argmax(ends - np.arange(len(known)))]
        end = min(start + BUSIEST_DAYS * DAY - 1, outcome.period[1])
        return named(kept & times.between(start, end), when=f" of its busiest {BUSIEST_DAYS} days")
    if pd.notna(start):
        kept = kept & times.between(start, end + 1, "left")  # The detector counts in whole seconds.
    values, nuke = rows["value"], str(item.direction) == "nuke"
    if nuke and scale is None:  # among events, only reviews can nuke
        values, scale = rows["stars"], outcome.ratings.star_scale
    if scale is None:
        return named(kept)
    levels = to_levels(values.to_numpy(), scale, len(rows))
    return named(kept & ((1 - levels if nuke else levels) >= HIGH), "low " if nuke else "high ")
