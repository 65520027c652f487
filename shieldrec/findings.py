"""A verdict in plain words, for the terminal, notebooks, the report and the JSON summary."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.verdict_tables import VerdictTables

MOST_LINES = 10
LONGEST_NAME = 120
UNITS = (("year", 365.25 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))
Titles = Mapping[Any, str]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name(raw: Any) -> str:
    """An id or title, cut to a readable length and without control characters that a terminal would obey."""
    text = str(raw)
    return printable(text if len(text) <= LONGEST_NAME else text[:LONGEST_NAME] + "...")


def printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def item_name(item: Any, titles: Titles | None = None) -> str:
    return f"{name(titles[item])} (item {name(item)})" if titles and item in titles else f"item {name(item)}"


def moment(seconds: float) -> str:
    """A time in UTC, to the second; empty for NaN."""
    return "" if pd.isna(seconds) else str(np.datetime64(int(seconds), "s")).replace("T", " ")


def period(start: float, end: float) -> str:
    first, last = moment(start)[:-3], moment(end)[:-3]
    if not first or not last:
        return ""
    return f"{first} UTC" if first == last else f"{first} to {last.removeprefix(first[:-5])} UTC"


def duration(seconds: float) -> str:
    """In the largest unit of which there are three."""
    unit, length = next((one for one in UNITS if seconds >= 3 * one[1]), ("second", 1))
    return count(max(round(seconds / length), 1), unit)


def pace(ratings: int, seconds: float, noun: str = "rating") -> str:
    """Such as "57 ratings in 163 seconds", from the time between the first and the last (NaN if unknown)."""
    if ratings < 2 or pd.isna(seconds):
        return count(ratings, noun)
    return f"{count(ratings, noun)} {f'in {duration(seconds)}' if seconds else 'with one timestamp'}"


def aims(targets: pd.DataFrame, titles: Titles | None = None) -> str:
    """What some rows of `Verdict.campaigns` do: "pushes item 7", or "pushes 3 items and nukes item 9"."""
    parts = []
    for direction, verb in (("push", "pushes"), ("nuke", "nukes")):
        items = targets.loc[targets["direction"] == direction, "item"].tolist()
        if items:
            parts.append(f"{verb} {count(len(items), 'item') if items[1:] else item_name(items[0], titles)}")
    return " and ".join(parts)


def headline(verdict: VerdictTables, titles: Titles | None = None) -> str:
    """The finding in one sentence."""
    campaigns, flagged = verdict.campaigns["campaign"].nunique(), int(verdict.users["flagged"].sum())
    if campaigns == 0:
        found = "No campaign found"
    elif campaigns == 1:
        found = f"One campaign {aims(verdict.campaigns, titles)}"
    else:
        found = f"{campaigns:,} campaigns target {count(verdict.campaigns['item'].nunique(), 'item')}"
    accounts = f"{f'{flagged:,}' if flagged else 'none'} of {count(len(verdict.users), 'account')}"
    outcome = f"{accounts} {'are' if flagged > 1 else 'is'} flagged"
    if len(verdict.dropped):
        verb = "are" if len(verdict.dropped) > 1 else "is"
        outcome += f", and {count(len(verdict.dropped), 'single rating')} {verb} dropped"
    return f"{found}{':' if campaigns else ';'} {outcome}."


def waiting(verdict: VerdictTables) -> str:
    """A sentence on the items to review; empty without any."""
    queued = int((verdict.items["status"] == "review").sum())
    return f"{count(queued, 'item')} need{'s' * (queued == 1)} a look." if queued else ""


def remarks(verdict: VerdictTables) -> list[str]:
    """The scan's notes, with a word on drift if they have none."""
    unsaid = verdict.drifted and not any("fit" in note for note in verdict.notes)
    return [*verdict.notes, *["The ratings have drifted since the detector's fit: fit a new one."] * unsaid]


def details(verdict: VerdictTables, titles: Titles | None = None) -> list[str]:
    """A line for each of the first targets, and the remarks."""
    lines = [_target_line(target, titles) for target in verdict.campaigns.head(MOST_LINES).itertuples()]
    if len(verdict.campaigns) > MOST_LINES:
        lines.append(f"... and {count(len(verdict.campaigns) - MOST_LINES, 'more target')}.")
    if len(queued := verdict.items.loc[verdict.items["status"] == "review", "item"]):
        highest = item_name(queued.iloc[0], titles)
        lines.append(f"To review: {count(len(queued), 'item')}; {highest} has the highest score.")
    return lines + remarks(verdict)


def overview(verdict: VerdictTables, titles: Titles | None = None) -> str:
    """The headline over the details."""
    return "\n  ".join([headline(verdict, titles), *details(verdict, titles)])


def _target_line(target: Any, titles: Titles | None) -> str:
    facts = [
        f"{target.direction} of {item_name(target.item, titles)}",
        count(int(target.accounts), "flagged account"),
        f"{count(int(target.ratings), 'rating')} of it removed",
        period(target.start, target.end),
    ]
    return f"Campaign {target.campaign}{memory(target)}: {', '.join(filter(None, facts))}."


def memory(target: Any) -> str:
    """What a state adds to a row of `Verdict.campaigns`, such as " (known, confirmed)"."""
    known = ", ".join(filter(None, [getattr(target, column, "") for column in ("status", "decision")]))
    return f" ({known})" if known else ""


def standing(evidence: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """For each signal, its value and the shares of `evidence` below and above it; the most unusual first."""
    values = values.dropna().astype(float)
    table = values.to_frame("value")
    for side, compare in (("below", np.less), ("above", np.greater)):
        table[side] = [
            compare(evidence[signal].to_numpy(float), value).sum() / max(evidence[signal].count(), 1)
            for signal, value in values.items()
        ]
    return table.iloc[np.argsort(-np.abs(table["below"] - table["above"]).to_numpy(), kind="stable")]


def comparison(below: float, above: float) -> str:
    """Shares are rounded down, so that nearly all never reads as 100%."""
    word, share = ("higher", below) if below >= above else ("lower", above)
    return f"{word} than all" if share == 1 else f"{word} than {np.floor(share * 1000 + 1e-9) / 10:g}%"


def explanation(verdict: VerdictTables, row: int) -> str:
    """All that the verdict knows about the user in `row` of `Verdict.users`."""
    user, score, flagged, campaign, reason = (
        verdict.users[column].iloc[row] for column in ("user", "score", "flagged", "campaign", "reason")
    )
    lines = [f"User {name(user)} is {'flagged' if flagged else 'not flagged'}, with a score of {score:.3f}."]
    if isinstance(reason, str) and reason:
        lines.append(f"Reason: {printable(reason)}")  # It may quote an item's id.
    if pd.notna(campaign):
        targets = verdict.campaigns[verdict.campaigns["campaign"] == campaign]
        lines += [_target_line(target, None) for target in targets.head(MOST_LINES).itertuples()]
    lines += [
        f"The rating of {item_name(lost.item)} is dropped, as part of campaign {lost.campaign}."
        for lost in verdict.dropped[verdict.dropped["user"] == user].itertuples()
    ]
    if verdict.evidence is not None:
        lines.append("Evidence, the most unusual first:")
        # Whole numbers are counts. The other signals have no unit, and only their place means anything.
        counts = verdict.evidence.select_dtypes("integer").columns
        lines += [
            f"  {signal}: {f'{value:,.0f}, ' * (signal in counts)}"
            + (f"{comparison(below, above)} of users" if below or above else "the same for all users")
            for signal, value, below, above in standing(
                verdict.evidence, verdict.evidence.iloc[row]
            ).itertuples()
        ]
    return "\n".join(lines)


def item_explanation(verdict: VerdictTables, row: int) -> str:
    """All that the verdict knows about the item in `row` of `Verdict.items`."""
    item = next(verdict.items.iloc[[row]].itertuples())
    status = {"removed": "has lost ratings", "review": "needs a review", "clear": "is clear"}[item.status]
    place = f"place {row + 1:,} of {len(verdict.items):,}"
    lines = [f"Item {name(item.item)} {status}, with a score of {item.score:.3f}: {place}."]
    lines += [f"Reason: {printable(item.reason)}"] * bool(item.reason)
    targeted = verdict.campaigns[verdict.campaigns["item"] == item.item]
    return "\n".join(lines + [_target_line(target, None) for target in targeted.itertuples()])


def summary(verdict: VerdictTables, titles: Titles | None = None) -> dict[str, Any]:
    def plain(table: pd.DataFrame | pd.Series) -> list[Any]:
        return json.loads(table.to_json(orient="records", default_handler=str, date_format="iso"))

    flagged = verdict.users.loc[verdict.users["flagged"], "user"]
    return {
        "finding": headline(verdict, titles),
        "counts": {
            "users": len(verdict.users),
            "flagged": len(flagged),
            "campaigns": int(verdict.campaigns["campaign"].nunique()),
            "dropped": len(verdict.dropped),
            "review": int((verdict.items["status"] == "review").sum()),
            "cleared": int(verdict.cleared["id"].nunique()),
        },
        "timed": bool(verdict.timed),
        "drifted": bool(verdict.drifted),
        "notes": remarks(verdict),
        "campaigns": plain(verdict.campaigns),
        "flagged": plain(flagged),
        "dropped": plain(verdict.dropped),
    }
