"""The analyst's report of a scan."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shieldrec import findings
from shieldrec.findings import Titles
from shieldrec.ranking import PRIOR_RATINGS
from shieldrec.ratings import Ratings
from shieldrec.report.account_stories import account_stories
from shieldrec.report.campaigns import Card, campaign_cards
from shieldrec.report.coverage import blind_spots, checked
from shieldrec.report.effects import target_effects
from shieldrec.report.item_stories import item_stories
from shieldrec.report.lookup import lookup
from shieldrec.report.outcome import Outcome
from shieldrec.report.page import Section, render, write_page
from shieldrec.report.queue import queue
from shieldrec.report.suspects import Genres, leading_suspects, timeline_rows
from shieldrec.report.user_map import user_map
from shieldrec.signals.images import ROWS
from shieldrec.verdict import Verdict

MOST_BYTES = 5_000_000
MOST_FLAGGED = 1500
MOST_OTHERS = 25
MOST_LISTED = 500
MOST_QUEUED = {"removed": 100, "review": 100, "clear": 5}
MOST_STORIES = 25
MOST_NAMED = 20


def write_report(
    path: str | Path,
    verdict: Verdict,
    ratings: Ratings,
    titles: Titles | None = None,
    genres: Genres | None = None,
    title: str = "Scan report",
    opening: Sequence[Section] = (),
    explain: str = "shieldrec explain FILE",
) -> None:
    """Write the page for `verdict`, the outcome of scanning `ratings`.

    `titles` and `genres` are by item id. The sections in `opening` go before the campaigns. `explain` starts
    the command that the page offers for any item or account. Every list on the page is capped, and the caps
    are halved for as long as long ids and titles take it over `MOST_BYTES`.
    """
    outcome = Outcome(verdict, ratings, titles)
    effects = target_effects(verdict, ratings, outcome.keep)
    cards = campaign_cards(verdict, ratings, outcome.keep, effects, titles)
    parts = {
        "title": title,
        "lead": _lead(verdict, titles),
        "words": findings,
        "outcome": outcome,
        "opening": opening,
        "explain": explain,
        "checked": checked(outcome),
        "blind_spots": blind_spots(outcome),
        "cards": cards,
        "prior_ratings": PRIOR_RATINGS,
        "points": user_map(verdict),
        "timelines": timeline_rows(verdict, ratings, genres),
        "image_rows": ROWS,
    }
    for share in 0.5 ** np.arange(8):
        render(path, "scan.html", **parts, **_lists(outcome, effects, cards, share))
        if Path(path).stat().st_size < MOST_BYTES:
            break


def _lists(outcome: Outcome, effects: pd.DataFrame, cards: list[Card], share: float) -> dict[str, Any]:
    """The parts of the page that are cut to a `share` of their caps."""
    verdict, titles, most = outcome.verdict, outcome.titles, int(MOST_LISTED * share)
    queued = {status: queue(outcome, status, int(cap * share)) for status, cap in MOST_QUEUED.items()}
    stories = item_stories(outcome, [entry for some in queued.values() for entry in some[:MOST_STORIES]])
    codes = [entry.code for some in queued.values() for entry in some]
    anchors = {code: f"item-{place}" for place, code in enumerate(codes, 1)}
    cleared = [rows for _, rows in verdict.cleared.groupby("id", sort=False)][: most // 10]

    # Every account that the page names can be looked up. A queued item's raters are not named: they have
    # lost nothing, and many are bystanders.
    scores = verdict.users["score"].set_axis(verdict.users["user"])
    raters = {
        one.entry.code: scores.loc[outcome.ratings.user_ids[one.raters["user"]]].nlargest(MOST_NAMED).index
        for one in stories
        if one.entry.status == "removed"
    }
    named = [user for some in raters.values() for user in some]
    named += [user for rows in cleared for user in rows["user"].drop_duplicates().head(MOST_NAMED)]
    listed = _listed_accounts(verdict, share)
    typical = np.array([card.typical for card in cards if card.typical is not None], int)
    rows = pd.unique(np.r_[listed, typical, np.flatnonzero(verdict.users["user"].isin(named))])
    accounts = account_stories(outcome, verdict.users.iloc[rows]).set_axis(rows)
    return {
        "queued": queued,
        "stories": {story.entry.code: story for story in stories},
        "anchors": anchors,
        "cleared": cleared,
        "most_named": MOST_NAMED,
        "raters": raters,
        "reasons": accounts["reason"],
        "accounts": accounts.head(len(listed)),
        "targets": _listing(readable(effects.head(most), titles)),
        "dropped": _listing(readable(verdict.dropped.head(most), titles)),
        "lookup": lookup(outcome, accounts, anchors, share),
    }


def readable(table: pd.DataFrame, titles: Titles | None) -> pd.DataFrame:
    """`table` with its times written out in UTC, and a last column of its items' titles if there are any."""
    table = table.assign(**{end: table[end].map(findings.moment) for end in ("start", "end") if end in table})
    return table.assign(title=[titles.get(item, "") for item in table["item"]]) if titles else table


def write_brief_report(
    path: Path,
    verdict: Verdict,
    effects: pd.DataFrame,
    notes: Sequence[str],
    titles: Titles | None,
    title: str,
) -> None:
    """The finding and the tables, for a log that is not at hand to draw."""
    items, accounts = verdict.items, verdict.users.iloc[_listed_accounts(verdict, 1)]
    listed = {
        "Campaigns": readable(effects.head(MOST_LISTED), titles),
        "Items that need a look": readable(items[items["status"] == "review"].head(MOST_LISTED), titles),
        "Accounts": accounts[["user", "score", "flagged", "campaign", "reason"]].round({"score": 3}),
        "Single ratings dropped": readable(verdict.dropped.head(MOST_LISTED), titles),
    }
    sections = [Section(heading, table=_listing(table)) for heading, table in listed.items() if len(table)]
    remarks = [*notes, *findings.remarks(verdict), "Long lists are cut; the CSV files are complete."]
    sections.append(Section("The scan", " ".join(remarks)))
    write_page(path, title, _lead(verdict, titles), sections, "an id or a title")


def _lead(verdict: Verdict, titles: Titles | None) -> str:
    return f"{findings.headline(verdict, titles)} {findings.waiting(verdict)}".strip()


def _listed_accounts(verdict: Verdict, share: float) -> np.ndarray:
    """Rows of `verdict.users`: the flagged, those who lost a rating, and the highest scores of the rest."""
    users = verdict.users.reset_index(drop=True)
    flagged = users["flagged"].to_numpy(bool)
    lost = users["user"].isin(verdict.dropped["user"].head(int(MOST_LISTED * share))).to_numpy() & ~flagged
    suspects = users["score"].iloc[leading_suspects(users, int(MOST_FLAGGED * share))]
    others = users.loc[~flagged & ~users["user"].isin(verdict.dropped["user"]), "score"].nlargest(MOST_OTHERS)
    parts = suspects, users.loc[lost, "score"], others
    return np.concatenate([part.sort_values(ascending=False, kind="stable").index for part in parts])


def _listing(table: pd.DataFrame) -> pd.DataFrame:
    names = {
        column: table[column].map(findings.name) for column in ("user", "item", "title") if column in table
    }
    table = table.assign(**names).rename(columns={"user": "account"})
    return table.rename(columns=lambda column: column.replace("_", " "))
