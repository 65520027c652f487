"""The files that a scan leaves."""

import json
from pathlib import Path

import pandas as pd

from shieldrec import findings
from shieldrec.files import write_csv
from shieldrec.findings import Titles
from shieldrec.report.scan_page import readable
from shieldrec.verdict import Verdict

FOR_PROGRAMS = "clean.csv"


def write_findings(folder: Path, verdict: Verdict, effects: pd.DataFrame, titles: Titles | None) -> None:
    """Four tables for spreadsheets and, with ids kept exactly, `summary.json`."""
    tables = {
        "users.csv": verdict.users.astype({"flagged": int}),
        "campaigns.csv": readable(effects, titles),
        "items.csv": readable(verdict.items, titles),
        "dropped.csv": readable(verdict.dropped, titles),
    }
    for name, table in tables.items():
        write_csv(table, folder / name, spreadsheet=True)
    summary = json.dumps(findings.summary(verdict, titles), indent=2)
    (folder / "summary.json").write_text(summary + "\n", encoding="utf-8")
