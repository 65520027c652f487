"""`shieldrec social`: find fake accounts in a social network."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.cli.command import add_command
from shieldrec.cli.reading import add_form_options, add_label_options, form_options, load_labels

if TYPE_CHECKING:
    import pandas as pd

# What each method finds, what its file holds, and what its labels mark.
METHODS = {
    "links": ("accounts that link at random", "an edge list: source, target", "accounts"),
    "bridges": ("the bridges of known spammers", "an edge list: follower, followed", "spammers"),
    "cascades": ("suspicious trees and their accounts", "message, parent, user, time", "first messages"),
    "profiles": ("fake profiles", "a table with a row per account", "accounts"),
    "friends": ("friends to restrict", "user, friend, and counts of what they share", "friends"),
}

EXAMPLES = """\
examples:
  shieldrec social links follows.csv --out out/links
  shieldrec scan ratings.csv --evidence out/links/evidence.csv
  shieldrec social bridges follows.csv --labels spammers.csv
  shieldrec social cascades forwards.csv --labels rumours.csv
  shieldrec social profiles accounts.csv --labels labels.csv --drop lang time_zone
  shieldrec social friends friendships.csv"""


def add_parser(commands: Any) -> None:
    summary = "find fake accounts in a follower graph, a forwarding log, profiles or friend lists"
    parser = add_command(
        commands,
        "social",
        run,
        summary,
        "Score a network's accounts. Writes report.html, scores.csv and evidence.csv.",
        EXAMPLES,
    )
    methods = parser.add_subparsers(dest="method", required=True)
    for name, (finds, holds, marks) in METHODS.items():
        examples = "\n".join(line for line in EXAMPLES.splitlines() if f"social {name}" in line)
        method = methods.add_parser(
            name, help=finds, description=f"Find {finds}.", epilog=f"example:{examples}"
        )
        add = method.add_argument
        add("file", type=Path, metavar="FILE", help=holds)
        needed = name in ("bridges", "cascades")
        add(
            "--labels",
            type=Path,
            required=needed,
            metavar="FILE",
            help=f"{marks}: id, 1 (fake) or 0 (genuine)",
        )
        add_label_options(method)
        add("--out", type=Path, default=Path("out") / name, metavar="DIR", help="default: %(default)s")
        add("--seed", type=int, default=0, metavar="N", help="default: 0")
        _add_own_options(name, add)
        if name == "profiles":
            method.set_defaults(progress=True)
        add_form_options(method)


def _add_own_options(name: str, add: Any) -> None:
    if name in ("links", "bridges"):
        usual = "directed" if name == "bridges" else "undirected if every link or none is listed both ways"
        add("--directed", action="store_true", default=name == "bridges" or None, help=f"default: {usual}")
        add("--undirected", dest="directed", action="store_false", help="every link runs both ways")
    if name == "bridges":
        strategies = ("smote", "costs", "smote-costs", "rejection")
        add(
            "--strategy",
            choices=strategies,
            default="smote-costs",
            help="for rare fakes; default: %(default)s",
        )
    if name == "profiles":
        add(
            "--pooling",
            choices=("dynamic", "max", "average", "none"),
            default="dynamic",
            help="default: dynamic",
        )
        add("--id-column", metavar="NAME", help="default: found by its name, or else the row number from 1")
        add("--label-column", metavar="NAME", help="labels that stand in the table; default: found by name")
        add("--drop", nargs="+", default=(), metavar="NAME", help="columns not to learn from")


def run(args: argparse.Namespace) -> None:
    from shieldrec import social
    from shieldrec.files import output_folder, write_csv
    from shieldrec.report.social_page import headline, write_social_report

    data = _read(args)
    print(*data.attrs.get("notes", ()), sep="\n", file=sys.stderr)
    labels = load_labels(args.labels, args) if args.labels else None
    own = ("directed", "strategy", "pooling", "drop", "progress")
    options = {name: getattr(args, name) for name in own if name in args}
    with output_folder(args.out, inputs=[args.file, args.labels]) as staging:
        found = getattr(social, args.method)(data, labels, seed=args.seed, **options)
        tables = {"scores": found.scores, "features": found.features.reset_index(), **found.tables}
        for name, table in tables.items():
            write_csv(table, staging / f"{name}.csv", spreadsheet=True)
        # For `scan`, ids must be exact; the tables above guard one like "@name" from a spreadsheet.
        write_csv(found.accounts[["id", "score"]], staging / "evidence.csv", spreadsheet=False)
        title = f"{METHODS[args.method][0].capitalize()}: {args.file.name}"
        write_social_report(staging / "report.html", title, args.method, found, data, labels)
    lead = headline(args.method, found)
    print(
        *(note for note in found.notes if note not in lead),
        lead,
        f"Report: {args.out / 'report.html'}",
        sep="\n",
    )


def _read(args: argparse.Namespace) -> pd.DataFrame:
    from shieldrec.files import read_edges, read_forwards, read_profiles

    form = form_options(args)
    if args.method == "profiles":
        table = read_profiles(
            args.file, id=args.id_column, label=args.label_column, fake=args.fake_label, **form
        )
        return table.set_axis(table.index + 1)
    if args.method == "friends":
        # The reader keeps one column's ids as written, and this table has two.
        users = read_profiles(args.file, id="user", **form)
        pairs = read_profiles(args.file, id="friend", **form)
        pairs[users.attrs["id"]] = users[users.attrs["id"]]
        return pairs.rename(columns=lambda name: name.lower().replace("-", "_").replace(" ", "_"))
    return (read_forwards if args.method == "cascades" else read_edges)(
        args.file, time_format=args.time_format, **form
    )
