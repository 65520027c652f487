"""The pages of `shieldrec explain`: one item's story, or one account's."""

from pathlib import Path

import numpy as np
import pandas as pd

from shieldrec import findings
from shieldrec.report.account_stories import account_stories
from shieldrec.report.charts import by_level, over_time
from shieldrec.report.item_stories import item_stories
from shieldrec.report.outcome import Outcome
from shieldrec.report.page import render
from shieldrec.report.queue import entries

NOT_SCANNED = "not scanned"
STANDS = {
    "removed": "has lost ratings",
    "review": "needs a look",
    "clear": "is clear",
    "flagged": "is flagged",
    "lost a rating": "stays, but has lost a rating",
    "not flagged": "is not flagged",
    NOT_SCANNED: "came after the last scan",
}


def write_item_story(path: Path, outcome: Outcome, code: int, since: float | None, title: str) -> list[str]:
    """Write the page of the item with this code, and return its gist."""
    item, items = outcome.ratings.item_ids[code], outcome.verdict.items
    row = items[items["item"] == item]
    if row.empty:
        row = pd.DataFrame([{"item": item, "status": NOT_SCANNED, "reason": ""}], columns=items.columns)
    (story,) = item_stories(outcome, entries(outcome, row, since))
    entry, called = story.entry, findings.item_name(item, outcome.titles)
    lead = f"{called if outcome.titles and item in outcome.titles else called[0].upper() + called[1:]} "
    lead += f"{STANDS[entry.status]}."
    render(path, "item.html", title=title, lead=lead, words=findings, outcome=outcome, story=story)
    within, without = (f"{rank:,}" if rank else "none" for rank in entry.ranks)
    effect = f"Examined: {entry.subject}. Its rank is {within} with them and {without} without."
    table = story.comparison.to_string().splitlines()
    return [lead, *filter(None, [findings.printable(entry.reason), effect, story.rate]), *table]


def write_account_story(
    path: Path, outcome: Outcome, code: int, since: float | None, title: str
) -> list[str]:
    """Write the page of the account with this code, and return its gist."""
    ratings, users = outcome.ratings, outcome.verdict.users
    user = ratings.user_ids[code]
    scanned = users[users["user"] == user]
    unknown = pd.DataFrame([{"user": user, "flagged": False, "campaign": None, "reason": ""}])
    story = next(account_stories(outcome, scanned if len(scanned) else unknown).itertuples())
    lead = f"Account {findings.name(user)} {STANDS[story.status if len(scanned) else NOT_SCANNED]}."
    rows = outcome.of_users(np.array([code])).sort_values(["kept", "time"], kind="stable")
    rows = rows if since is None else rows[rows["time"] >= since]
    items = [findings.item_name(item, outcome.titles) for item in ratings.item_ids[rows["item"]]]
    kept = rows["kept"].to_numpy()
    render(
        path,
        "account.html",
        title=title,
        lead=lead,
        words=findings,
        outcome=outcome,
        story=story,
        since="" if since is None else findings.moment(since),
        over_time=over_time(rows["time"].to_numpy(), kept),
        by_level=by_level(rows["value"].to_numpy(), kept, ratings.scale) if ratings.scale else None,
        listing=outcome.listing(rows, item=items),
    )
    return [lead, findings.printable(story.reason)]
