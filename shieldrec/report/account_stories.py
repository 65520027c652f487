"""An account's story: its ratings, and a reason made of its own facts."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.findings import Titles, count, item_name, moment, name, pace
from shieldrec.ratings import Ratings
from shieldrec.report.copies import find_copies
from shieldrec.report.outcome import Outcome
from shieldrec.verdict import Verdict

HOUR = 3600
FEWEST = 3  # ratings that make a habit
UNUSUAL = 3  # times more or less than the log's median account


def with_own_reasons(verdict: Verdict, ratings: Ratings, titles: Titles | None = None) -> Verdict:
    """`verdict`, with a reason of its own facts for each account that is flagged or has lost a rating."""
    users = verdict.users
    acted = (users["flagged"] | users["user"].isin(verdict.dropped["user"])).to_numpy(bool)
    reasons = users["reason"].to_numpy(object, copy=True)
    reasons[acted] = account_stories(Outcome(verdict, ratings, titles), users[acted])["reason"]
    return replace(verdict, users=users.assign(reason=reasons))


def account_stories(outcome: Outcome, users: pd.DataFrame) -> pd.DataFrame:
    """Some rows of `Verdict.users` with each account's `code` in the log, `status` and own `reason`. The
    verdict's reason becomes the `note`."""
    codes = outcome.ratings.user_ids.get_indexer(users["user"])
    stories = users.assign(code=codes, note=users["reason"].fillna(""), status="", reason="")
    if stories.empty:
        return stories
    rows = outcome.of_users(codes).sort_values(["user", "time"], ignore_index=True)
    facts = (
        _facts(outcome, rows).join([_leading_ratings(outcome, rows), find_copies(outcome, codes)]).loc[codes]
    )
    usual = _usual(outcome)
    # Outside a campaign, what flags an account is a list or a label, which its ratings cannot tell.
    told = stories["note"].where(stories["flagged"] & stories["campaign"].isna(), "")
    reasons = [
        " ".join(filter(None, [note, _aim(one, outcome), *_habits(one, usual, outcome), _copy(one, outcome)]))
        for note, one in zip(told, facts.itertuples(), strict=True)
    ]
    status = np.select([stories["flagged"], facts["lost"] > 0], ["flagged", "lost a rating"], "not flagged")
    return stories.assign(status=status, reason=reasons)


def _facts(outcome: Outcome, rows: pd.DataFrame) -> pd.DataFrame:
    """By account, from its `rows` in order of time. `departure` is from its items' other ratings."""
    raters, sums = outcome.totals[:, rows["item"]]
    times = rows["time"].fillna(np.inf).to_numpy() - outcome.period[0]
    # One clock on which accounts follow each other, so that a single search finds everybody's windows.
    clock = rows["user"].to_numpy() * (np.ptp(outcome.period) + 2 * HOUR) + times
    known = np.isfinite(clock)
    in_hour = np.zeros(len(rows), int)
    in_hour[known] = np.searchsorted(clock[known], clock[known] + HOUR) - np.arange(known.sum())
    rows = rows.assign(
        raters=raters,
        departure=(rows["value"] - (sums - rows["value"]) / np.where(raters > 1, raters - 1, np.nan)).abs(),
        in_hour=in_hour,
        lost=~rows["kept"],
    )
    return rows.groupby("user").agg(
        ratings=("item", "size"),
        dated=("time", "count"),
        first=("time", "min"),
        last=("time", "max"),
        in_hour=("in_hour", "max"),
        mean=("value", "mean"),
        low=("value", "min"),
        high=("value", "max"),
        raters=("raters", "median"),
        departure=("departure", "mean"),
        lost=("lost", "sum"),
    )


def _usual(outcome: Outcome) -> Any:
    """The median of `_facts` over an even sample of the accounts."""
    users = np.arange(0, outcome.ratings.n_users, len(outcome.ratings) // 100_000 + 1)
    facts = _facts(outcome, outcome.of_users(users).sort_values(["user", "time"], ignore_index=True))
    return facts[["raters", "departure", "mean"]].dropna(axis=1, how="all").median()


def _leading_ratings(outcome: Outcome, rows: pd.DataFrame) -> pd.DataFrame:
    """By account, the `item`, `value` and `time` of the rating that says most, with the `others`' mean, and
    the number of campaigns' `targets` of which it lost a rating.

    That rating is of the first such target. Failing one, it is of the first queued item, or in a short
    profile the one furthest from the others.
    """
    verdict, ids = outcome.verdict, outcome.ratings.item_ids
    targets = ids.get_indexer(verdict.campaigns["item"])
    queued = ids.get_indexer(verdict.items.loc[verdict.items["status"] == "review", "item"])
    lost = ~rows["kept"] & rows["item"].isin(targets)
    rows = rows.assign(lost=lost)[lost | rows["item"].isin(queued) | (outcome.lengths[rows["user"]] < FEWEST)]
    places = pd.Index(pd.unique(np.r_[targets, queued])).get_indexer(rows["item"])
    raters, sums = outcome.kept_totals[:, rows["item"]]
    raters, sums = raters - rows["kept"], sums - rows["kept"] * rows["value"]
    rows = rows.assign(place=np.where(places < 0, np.inf, places), others=sums / raters.where(raters > 0))
    rows = rows.assign(distance=(rows["value"] - rows["others"]).abs())
    rows = rows.sort_values(["lost", "place", "distance"], ascending=[False, True, False])
    leading = rows.drop_duplicates("user").set_index("user")[["item", "value", "time", "others"]]
    return leading.assign(targets=rows.groupby("user")["lost"].sum())


def _aim(one: Any, outcome: Outcome) -> str:
    if pd.isna(one.item):
        return ""
    item, scale = item_name(outcome.ratings.item_ids[int(one.item)], outcome.titles), outcome.ratings.scale
    did = f"It gave {one.value:g} out of {scale.high:g} to {item}" if scale else f"It interacted with {item}"
    when = "" if pd.isna(one.time) else f" on {moment(one.time)[:-3]} UTC"
    usual = f", where other accounts give {one.others:.1f}" if scale and pd.notna(one.others) else ""
    more = f" That is one of {one.targets:,.0f} targets in its profile." if one.targets > 1 else ""
    return f"{did}{when}{usual}.{more}"


def _habits(one: Any, usual: pd.Series, outcome: Outcome) -> list[str]:
    """Its number of ratings and their pace, and whatever else lies far from the median account."""
    if one.ratings == 1:
        return [f"That is its only {outcome.noun}."]
    seconds = one.last - one.first if one.dated == one.ratings else np.nan
    rush = f", {one.in_hour:,} of them within an hour" if seconds > HOUR and one.in_hour >= 10 else ""
    lines = [f"It has {pace(one.ratings, seconds, outcome.noun)}{rush}."]
    if outcome.ratings.scale and one.low == one.high:
        lines.append(f"Every one is a {one.low:g}.")
    elif outcome.ratings.scale:
        lines.append(f"They average {one.mean:.1f} (the median account: {usual['mean']:.1f}).")
    if one.ratings < FEWEST:
        return lines
    if outcome.ratings.scale and _is_far(one.departure, usual.get("departure", np.nan), UNUSUAL / 2):
        lines.append(
            f"They lie {one.departure:.2f} from their items' means "
            f"(the median account: {usual['departure']:.2f})."
        )
    if _is_far(one.raters, usual["raters"], UNUSUAL):
        lines.append(
            f"Its median item has {count(round(one.raters), 'rater')} "
            f"(the median account: {usual['raters']:,.0f})."
        )
    return lines


def _is_far(value: float, usual: float, factor: float) -> bool:
    return value > factor * usual or value < usual / factor


def _copy(one: Any, outcome: Outcome) -> str:
    if pd.isna(one.source):
        return ""
    source = int(one.source)
    # A match does not say which of the two is the original.
    verb = "appears to copy" if outcome.flagged[one.Index] > outcome.flagged[source] else "closely matches"
    equal = f", {one.equal:,.0f} with the same rating" if outcome.ratings.scale else ""
    return (
        f"It {verb} account {name(outcome.ratings.user_ids[source])}, "
        f"which has {one.shared:,.0f} of its {one.ratings:,} items{equal}."
    )
