"""`shieldrec audit`: how many accounts it takes to rig a recommender, bare and shielded."""

from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.cli.command import add_command
from shieldrec.cli.reading import add_reading_options, load_ratings
from shieldrec.errors import InputError

if TYPE_CHECKING:
    from shieldrec.evaluation.audit.prices import Audited

DESCRIPTION = """\
Search for the fewest accounts that put an item on a fifth of the users' top 10, or on a shelf,
without the shield and with it. A price is an upper bound. Writes audit.csv, runs.csv,
report.html and, in scenarios/, the winning attacks for `shieldrec attack --scenario`.
The same command resumes a run that was interrupted or ran out of time."""
EXAMPLES = """\
examples:
  shieldrec audit ratings.csv --out out/audit
  shieldrec audit ratings.csv --model top-rated --item 50 181 --nuke
  shieldrec audit clicks.csv --model item-item --time-limit 600"""
CHECKPOINT = ".unfinished"
SETTINGS = ("nuke", "reach", "top", "budget", "generations", "time_limit", "seed", "jobs", "scheduler")


def add_parser(commands: Any) -> None:
    summary = "find how many accounts it takes to rig a recommender, bare and shielded"
    parser = add_command(commands, "audit", run, summary, DESCRIPTION, EXAMPLES)
    add = parser.add_argument
    add("file", metavar="FILE", help="a rating file, or a MovieLens name such as ml-100k")
    add(
        "--model", metavar="NAME", help="a suite's recommender or module:Name; default: svd, or als on clicks"
    )
    add("--item", nargs="+", action="extend", metavar="ID", help="default: one from each band of popularity")
    add("--out", type=Path, default=Path("out/audit"), metavar="DIR", help="default: %(default)s")
    add("--nuke", action="store_true", help="drive the items off the lists; default items: the top three")
    add(
        "--reach",
        type=float,
        metavar="SHARE",
        help="of the users, or for a nuke of the item's lists; default: 0.2",
    )
    add("--top", type=int, metavar="N", help="the length of a list; default: 10")
    add("--budget", type=float, metavar="SHARE", help="the most accounts per genuine user; default: 0.1")
    add("--generations", type=int, metavar="N", help="of the optimiser, for each item; default: 1")
    add("--time-limit", type=float, metavar="SECONDS", help="start no run after this long")
    add("--jobs", type=int, default=-1, metavar="N", help="processes; default: one per core")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--seed", type=int, metavar="N", help="default: 0")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from shieldrec.evaluation.audit.prices import Settings, audit_items
    from shieldrec.files import output_folder
    from shieldrec.report.audit_page import UPPER_BOUND, headline, item_line, write_audit_page

    out = args.out.expanduser()
    if out.is_file():
        raise InputError(f"{out} is a file: give --out a folder.")
    given = {name: value for name in SETTINGS if (value := getattr(args, name)) is not None}
    settings = Settings(**given, checkpoint=out / CHECKPOINT, progress=True)
    ratings = load_ratings(args.file, args)
    model = args.model or ("svd" if ratings.scale else "als")
    if (out / CHECKPOINT).is_dir():
        print(f"Resuming from the finished runs in {out / CHECKPOINT}.", file=sys.stderr)

    audited = []
    for one in audit_items(model, ratings, args.item, settings):
        print(f"Audited {item_line(one)}", flush=True)
        audited.append(one)
    with output_folder(out, inputs=[args.file]) as staging:
        _write_tables(staging, audited)
        write_audit_page(staging / "report.html", f"Audit: {model} on {Path(args.file).name}", audited)
    print(f"\n{headline(audited)}\n{UPPER_BOUND}\nWrote {out / 'audit.csv'} and {out / 'report.html'}.")
    if any(one.search.untried for one in audited):
        print("The column `untried` says what was left. Run the same command to go on.")
    else:
        shutil.rmtree(out / CHECKPOINT, ignore_errors=True)


def _write_tables(folder: Path, audited: list[Audited]) -> None:
    """In audit.csv an attack is its scenario's path. An id may hold anything, so files go by row number."""
    import pandas as pd

    from shieldrec.evaluation.audit.prices import price_table
    from shieldrec.files import write_csv

    prices = price_table(audited)
    (folder / "scenarios").mkdir()
    for column, suffix in (("attack", ""), ("attack_bare", "-bare")):
        for row, scenario in prices[column].dropna().items():
            prices.loc[row, column] = path = f"scenarios/{row + 1}{suffix}.toml"
            (folder / path).write_text(scenario, encoding="utf-8")
    write_csv(prices.round(6), folder / "audit.csv", spreadsheet=True)
    runs = [table for one in audited if len(table := one.runs())] or [audited[0].runs()]
    write_csv(pd.concat(runs).round(6), folder / "runs.csv", spreadsheet=True)
