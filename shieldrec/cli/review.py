"""`shieldrec review`: list the findings in a state, and confirm or reject them."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.cli.command import add_command

if TYPE_CHECKING:
    from shieldrec.state.records import Record

MOST_TARGETS = 3

DESCRIPTION = """\
Decide on what `shieldrec scan --state` has found. With no option, list what is open.
An ID is a campaign's number, or item:ID for a queued item. A decision replaces an
earlier one, and takes effect at the next scan."""

EXAMPLES = """\
examples:
  shieldrec review state
  shieldrec review state --confirm 1 --reject item:242"""


def add_parser(commands: Any) -> None:
    summary = "list the campaigns and queued items in a state, and confirm or reject them"
    parser = add_command(commands, "review", run, summary, DESCRIPTION, EXAMPLES)
    parser.add_argument("state", type=Path, metavar="STATE", help="the folder given to scan as --state")
    for name, effect in (
        ("confirm", "its accounts and ratings stay removed"),
        ("reject", "it stays cleared"),
    ):
        parser.add_argument(
            f"--{name}", action="append", default=[], metavar="ID", help=f"{effect}; may repeat"
        )


def run(args: argparse.Namespace) -> None:
    from shieldrec.state import State

    state = State(args.state)
    if args.confirm or args.reject:
        print(*map(_line, state.review(args.confirm, args.reject)), sep="\n")
        print("This takes effect at the next scan.")
        return
    records = sorted(state.findings(), key=lambda record: record.campaign is None)
    waiting = [_line(record) for record in records if not record.decision]
    print("Open:" if waiting else "Nothing is open.", *waiting, sep="\n  ")
    if decided := [_line(record) for record in records if record.decision]:
        print("Decided:", *decided, sep="\n  ")


def _line(record: Record) -> str:
    from shieldrec.findings import count, item_name, moment, name

    extent, decision = record.extent, record.decision
    facts = [f"{direction} of {item_name(item)}" for item, direction, *_ in extent.targets[:MOST_TARGETS]]
    if more := len(extent.targets[MOST_TARGETS:]):
        facts.append(count(more, "more target"))
    facts += [count(len(extent.accounts), "account")] * bool(len(extent.accounts))
    facts.append(count(len(extent.ratings), "suspect rating"))
    if decision:
        standing = f"{decision.outcome} {moment(decision.time)[:10]}"
    else:
        standing = f"{record.status} campaign" if record.campaign else "queued"
    return f"{name(record.id)}  {standing}: {', '.join(facts)}."
