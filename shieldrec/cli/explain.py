"""`shieldrec explain`: the story of one item or one account."""

from __future__ import annotations

import argparse
import shlex
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from shieldrec.cli.command import add_command
from shieldrec.cli.libraries import load_lightgbm_alone
from shieldrec.cli.reading import FORM, MEANING, ROLES, add_reading_options, load_ratings, side_file
from shieldrec.cli.side_files import ACCOUNTS_HELP, load_accounts, read_titles
from shieldrec.errors import InputError

if TYPE_CHECKING:
    from shieldrec.ratings import Ratings
    from shieldrec.verdict import Verdict

DESCRIPTION = """\
Tell the story of any item or account, suspect or not. Writes report.html, and prints
the gist. The findings are those of a state's last scan, or else of a fresh scan."""

EXAMPLES = """\
examples:
  shieldrec explain ratings.csv --item 1177 --items movies.csv
  shieldrec explain ratings.csv --item 1177 --since 2024-03-01 --state state
  shieldrec explain ratings.csv --user 42 --out out/user-42"""


def add_parser(commands: Any) -> None:
    summary = "tell the story of one item or one account"
    parser = add_command(commands, "explain", run, summary, DESCRIPTION, EXAMPLES)
    parser.add_argument("file", metavar="FILE", help="a rating file, or a MovieLens name such as ml-100k")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--item", metavar="ID", help="the item to explain")
    add("--user", metavar="ID", help="the account to explain")
    add = parser.add_argument
    add("--since", type=_seconds, metavar="DATE", help="examine the ratings from this date on, as 2024-03-01")
    add("--items", type=Path, metavar="FILE", help="item titles for the page, and genres for the detector")
    add("--accounts", type=Path, metavar="FILE", help=f"for a fresh scan: {ACCOUNTS_HELP}")
    add("--out", type=Path, default=Path("out/explain"), metavar="DIR", help="default: %(default)s")
    add("--seed", type=int, metavar="N", help="of a fresh scan; default: 0")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--state", type=Path, metavar="DIR", help="take the findings from this state's last scan")
    add("--detector", type=Path, metavar="FILE", help="scan with a saved detector, without training")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from shieldrec import findings
    from shieldrec.files import output_folder
    from shieldrec.matching import positions
    from shieldrec.report.outcome import Outcome
    from shieldrec.report.story_pages import write_account_story, write_item_story

    load_lightgbm_alone()
    form: dict[str, Any] = {"encoding": args.encoding} if args.encoding else {}
    with side_file("item,title,genres"):
        titles, genres = read_titles(args.items, **form) if args.items else (None, None)
    accounts = load_accounts(args.accounts, **form) if args.accounts and not args.state else None
    ratings = load_ratings(args.file, args)
    role, wanted, ids, write = ("item", args.item, ratings.item_ids, write_item_story)
    if args.item is None:
        role, wanted, ids, write = ("user", args.user, ratings.user_ids, write_account_story)
    (code,) = positions([wanted], ids)
    if code < 0:
        example = findings.name(ids[0])
        raise InputError(
            f"{args.file} has no {role} {wanted!r}: give an id as it is there, such as {example}."
        )
    if args.since is not None and ratings.times is None:
        raise InputError(f"{args.file} has no times: leave out --since.")
    inputs = [Path(source) for source in (args.file, args.items, args.accounts, args.detector) if source]
    with output_folder(args.out, inputs=inputs) as staging:
        outcome = Outcome(_verdict(args, ratings, genres, accounts), ratings, titles)
        if args.since is not None and not args.since <= outcome.period[1]:
            last = findings.moment(outcome.period[1])
            raise InputError(
                f"--since is after the last time in {args.file}, {last} UTC: give an earlier date."
            )
        gist = write(staging / "report.html", outcome, int(code), args.since, f"From {inputs[0].name}")
    lines = [*gist, *findings.remarks(outcome.verdict)]
    print("\n  ".join(lines), f"Report: {args.out / 'report.html'}", sep="\n")


def explain_command(args: argparse.Namespace) -> str:
    """The command, short of `--item` or `--user`, that reads what a scan with these `args` read."""
    words = ["shieldrec", "explain", str(args.file)]
    source = ["state"] if getattr(args, "state", None) else ["detector", "seed", "accounts"]
    for name in (*source, "items", *FORM, *MEANING, *(f"{role}_column" for role in ROLES)):
        flag, value = f"--{name.replace('_', '-')}", getattr(args, name, None)
        if value is False:
            negated = f"{flag}=none" if name.endswith("_column") else f"--no-{name}"
            words.append("--explicit" if name == "implicit" else negated)
        elif value is True:
            words.append(flag)
        elif name == "scale" and value:
            words += [flag, *map(str, value)]
        elif value is not None:
            words += [f"{flag}={one}" for one in (value if isinstance(value, list) else [value])]
    return shlex.join(words)


def _verdict(args: argparse.Namespace, ratings: Ratings, genres: Any, accounts: Any) -> Verdict:
    if args.state:
        from shieldrec.findings import moment
        from shieldrec.state import State

        state = State(args.state)
        verdict = state.last_verdict(ratings)
        source = f"The findings are those of the scan of {moment(cast(float, state.scanned))[:-3]} UTC."
        return replace(verdict, notes=(source, *verdict.notes))
    from shieldrec.detection.detector import Detector

    if args.detector:
        return Detector.load(args.detector).scan(ratings, accounts=accounts)
    return Detector(args.seed or 0, progress=True).fit_scan(ratings, genres=genres, accounts=accounts)


def _seconds(text: str) -> float:
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is no date: write 2024-03-01 or 2024-03-01T18:30"
        ) from None
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
