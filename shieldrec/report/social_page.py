"""The report of a social detector."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from shieldrec.findings import count, name
from shieldrec.report.page import MOST_ROWS, Section, write_page
from shieldrec.social import reasons
from shieldrec.social.fake_profiles import by_id, labels_in
from shieldrec.social.findings import Findings
from shieldrec.social.learning import Labels

MOST_OTHERS = 200
REASONS = {
    "links": reasons.link_reasons,
    "bridges": reasons.bridge_reasons,
    "cascades": reasons.tree_reasons,
    "friends": reasons.friend_reasons,
}
LABELLED = {0: "It is labelled genuine. ", 1: "It is labelled fake. "}


def headline(method: str, found: Findings) -> str:
    def flagged(table: pd.DataFrame, noun: str, column: str = "flagged", outcome: str = "flagged") -> str:
        number = int(table[column].sum())
        return f"{number:,} of {count(len(table), noun)} {'is' if number == 1 else 'are'} {outcome}."

    lines = [flagged(found.scores, "forwarding tree" if method == "cascades" else "account")]
    if method == "cascades":
        lines.append(flagged(found.tables["accounts"], "account"))
    if method == "friends":
        proposed = flagged(found.tables["restrictions"], "friendship", "restrict", "proposed for restriction")
        lines = [proposed, *lines[: bool(found.flagged)]]
    if found.auc is not None:
        lines.append(f"On labels that were held out, AUC is {found.auc:.4f}.")
    return " ".join(lines)


def write_social_report(
    path: Path, title: str, method: str, found: Findings, data: pd.DataFrame, labels: Labels | None
) -> None:
    """The page for what `method` has `found` in `data`."""
    top, tables = _leading(found.scores), dict(found.tables)
    if method == "profiles":
        facts = reasons.profile_reasons(found, top["id"].tolist(), by_id(data))
        labels = labels_in(data) if labels is None else labels
    else:
        facts = REASONS[method](found, top["id"].tolist())
    known = {str(one): LABELLED[int(label)] for one, label in (labels or {}).items()}
    top = top.assign(
        reason=[known.get(str(one), "") + fact for one, fact in zip(top["id"], facts, strict=True)]
    )
    if method == "cascades":
        accounts = _leading(tables.pop("accounts"))
        accounts = accounts[["id", "score", "flagged", "group"]].assign(
            reason=reasons.forwarder_reasons(accounts)
        )
        sections = [
            _suspects("Trees", top, "message", "scores"),
            _suspects("Accounts", accounts, "account", "accounts"),
        ]
    else:
        sections = [_suspects("Accounts", top, "account", "scores")]
    sections.append(Section("Scores", " ".join(found.notes), figure=_histogram(found.scores)))
    sections += [
        Section(
            heading.capitalize(), f"All rows are in {heading}.csv.", table.rename(columns={"id": "account"})
        )
        for heading, table in tables.items()
    ]
    search = "an account or a message by its id" if method == "cascades" else "an account by its id"
    write_page(path, title, headline(method, found), sections, search)


def _leading(scores: pd.DataFrame) -> pd.DataFrame:
    flagged = scores["flagged"].to_numpy(bool)
    return pd.concat([scores[flagged].head(MOST_ROWS - MOST_OTHERS), scores[~flagged].head(MOST_OTHERS)])


def _suspects(heading: str, table: pd.DataFrame, noun: str, file: str) -> Section:
    flagged = int(table["flagged"].sum())
    text = (
        f"Listed are {flagged:,} flagged, and the {len(table) - flagged:,} highest scores of the rest. "
        f"All rows are in {file}.csv."
    )
    table = table.assign(id=table["id"].map(name), score=table["score"].round(3))
    return Section(heading, text, table.rename(columns={"id": noun}))


def _histogram(scores: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(7, 2.5))
    axes = figure.subplots()
    parts = [scores.loc[scores["flagged"] == flag, "score"] for flag in (False, True)]
    axes.hist(parts, bins=40, range=(0, 1), stacked=True, log=True, label=["not flagged", "flagged"])
    axes.set(xlabel="score", ylabel="count")
    axes.legend()
    return figure
