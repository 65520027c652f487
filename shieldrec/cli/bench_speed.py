"""`shieldrec bench speed`. It measures chosen parts, and keeps the others' results in the same folder."""

from __future__ import annotations

import argparse
import os
import platform
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from joblib import cpu_count

from shieldrec.errors import InputError
from shieldrec.evaluation.speed import parts
from shieldrec.evaluation.speed.bench import Bench
from shieldrec.evaluation.speed.rows import as_table
from shieldrec.files import output_folder, write_csv
from shieldrec.report.page import Section, write_page

PARTS = (*parts.GROUPS, *parts.PARTS)
LEAD = (
    "Each figure comes from a process of its own, whose peak memory includes its libraries. A call is timed "
    "after they have loaded, a command from start to exit. Ratios are of wall time, within one run."
)
SHOWN = ["feature", "data", "ratings", "seconds", "peak_mb", "peer", "measure", "value", "target", "met"]


def run(args: argparse.Namespace) -> None:
    chosen = {part for name in args.only or ["small"] for part in parts.GROUPS.get(name, [name])}
    source, out = args.data or os.environ.get("SHIELDREC_DATA"), Path(args.out)
    data = Path(source).expanduser() if source else None
    if data and not data.exists():
        raise InputError(f"{data} does not exist: give --data a rating file, or the folder of the data sets.")
    tables = _earlier(out)
    with tempfile.TemporaryDirectory(prefix="shieldrec-") as scratch:
        bench = Bench(data, Path(scratch), args.seed)
        for name in filter(chosen.__contains__, parts.PARTS):
            start = time.perf_counter()
            print(f"Measuring {name}", file=sys.stderr)
            tables[name] = as_table(name, parts.PARTS[name](bench))
            # After every part, so that an interruption costs only the one in hand.
            _write(out, {part: tables[part] for part in PARTS if part in tables}, data)
            print(f"{name} ({time.perf_counter() - start:.0f} s)", _as_text(tables[name]), "", sep="\n")
    print(f"Wrote {out / 'results.csv'} and {out / 'report.html'}.")


def _earlier(out: Path) -> dict[str, pd.DataFrame]:
    if out.is_file():
        raise InputError(f"{out} is a file: give --out a folder.")
    if not (out / "results.csv").exists():
        return {}
    results = pd.read_csv(out / "results.csv")
    if not {"part", *SHOWN} <= set(results.columns):
        raise InputError(f"{out / 'results.csv'} holds other results than these: give --out another folder.")
    return {str(part): rows for part, rows in results.groupby("part")}


def _write(out: Path, tables: dict[str, pd.DataFrame], data: Path | None) -> None:
    results = pd.DataFrame([row for table in tables.values() for row in table.to_dict("records")])
    met, missed = (int((results["met"] == word).sum()) for word in ("yes", "no"))
    machine = f"{cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}"
    sections = [Section(part, table=_filled(rows.iloc[:, 1:])) for part, rows in tables.items()]
    with output_folder(out, inputs=[data]) as staging:
        write_csv(results, staging / "results.csv", spreadsheet=True)
        lead = f"{met} of {met + missed} targets are met, on {machine}. {LEAD}"
        write_page(staging / "report.html", "Speed and memory", lead, sections)


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table.astype(str) != "")).any()]


def _as_text(table: pd.DataFrame) -> str:
    shown = _filled(table[SHOWN]).astype(object)
    return shown.where(shown.notna(), "").to_string(index=False)
