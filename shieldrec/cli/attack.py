"""`shieldrec attack`: write a rating file with fake profiles in it."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.cli.command import add_command
from shieldrec.cli.reading import add_reading_options, form_options, meaning_options, side_file
from shieldrec.errors import InputError

if TYPE_CHECKING:
    from shieldrec.attacks.data_set import Genuine
    from shieldrec.attacks.manifest import Manifest

DESCRIPTION = """\
Add simulated shilling campaigns to a copy of a rating file. Writes ratings.csv (real and
fake), labels.csv (per user), injected.csv (per rating) and manifest.json.
With --accounts-file or a budget it also writes accounts.csv.

kinds: random, average, bandwagon, reverse-bandwagon, segment, love-hate, popular, sampling,
       power-user, drive-by, hijack, mix, generative, gradient, stolen, ring, one-review,
       co-visit, framing
honest events, listed in events.csv: release, cult, class, breakage, onboarding, migration"""

EXAMPLES = """\
examples:
  shieldrec attack ratings.csv --kind average --size 0.05 --filler 0.05 --out out/attack
  shieldrec attack ratings.csv --kind love-hate --target 50 --nuke --timing burst
  shieldrec attack ratings.csv --kind stolen --drawn taste --target-count 3
  shieldrec attack ratings.csv --scenario attacks/three-campaigns.toml --layout recbole
  shieldrec attack events.csv --kind co-visit --event view --accounts-file accounts.csv --devices 3
  shieldrec attack --rebuild out/attack/manifest.json --out out/again"""


def add_parser(commands: Any) -> None:
    summary = "write a copy of a rating file with fake profiles, their labels and a manifest"
    parser = add_command(commands, "attack", run, summary, DESCRIPTION, EXAMPLES)
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a rating file, or a MovieLens name such as ml-100k")
    add("--out", type=Path, default=Path("out/attack"), metavar="DIR", help="default: %(default)s")
    add("--rebuild", type=Path, metavar="MANIFEST", help="make the same files again; give FILE if it moved")
    add("--scenario", type=Path, metavar="TOML", help="take the campaigns from this file")
    add(
        "--accounts-file",
        metavar="FILE",
        help="a table of accounts to add to; default: simulated, given a budget",
    )
    _add_output_options(parser)
    _add_campaign_options(parser)
    add_reading_options(parser)


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=int, metavar="N", help="default: 0")
    add(
        "--layout",
        choices=("csv", "parquet", "surprise", "recbole", "sdlib", "lists"),
        help="default: csv, or lists for such a FILE",
    )
    add("--renumber", action="store_true", default=None, help="number all users anew; writes mapping.csv")


def _add_campaign_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the campaign")
    add = group.add_argument
    add("--kind", help="one of the kinds or events above (default: average)")
    either = group.add_mutually_exclusive_group().add_argument
    either("--size", type=float, metavar="SHARE", help="fake accounts per genuine user (default: 0.05)")
    either("--accounts", type=_account_count, metavar="N", help="the size as a number of accounts")
    either = group.add_mutually_exclusive_group().add_argument
    either("--filler", type=float, metavar="SHARE", help="the fillers as a share of the items")
    either("--length", type=_length, metavar="N", help="or as a number (default: real, as real users)")
    add("--target", dest="targets", nargs="+", action="extend", metavar="ID", help="the items to attack")
    add("--target-count", type=int, metavar="N", help="or pick this many (default: 1; for a ring, 20)")
    add("--band", help="from tail, middle, popular, any, poor, loved, new or dormant (default: by kind)")
    add("--nuke", action="store_true", default=None, help="give the targets the bottom rating, not the top")
    add("--timing", help="borrowed (from real users; the default), burst, drip or sessions")
    add("--days", type=float, metavar="N", help="how long an event lasts, or a ring serves each target")
    add("--drawn", help="how real accounts are chosen: random, activity or taste")
    add("--stars", help="on the targets: extreme, or mixed like a loved item's")
    add("--noise", type=float, metavar="X", help="blur each rating, by X times the log's deviation")
    add("--user-shift", type=float, metavar="X", help="shift each account's ratings, in the same unit")
    add("--target-shift", type=float, metavar="SHARE", help="the accounts that stop one step short")
    add("--event", help="among events, do only this: view, cart, purchase or review (default: as real users)")
    add = parser.add_argument_group("the attacker's budget, for accounts.csv").add_argument
    add("--devices", type=int, metavar="N", help="how many the accounts share (default: one each)")
    add("--aged", type=int, metavar="N", help="how many of the accounts are bought, and old (default: 0)")
    add("--signup-days", type=float, metavar="N", help="the others sign up within N days before the campaign")


def run(args: argparse.Namespace) -> None:
    from shieldrec.attacks.scenario import build
    from shieldrec.files import output_folder

    manifest = _manifest(args)
    # A bad setting is reported before a large file is read.
    for campaign in manifest.campaigns:
        build(campaign)
    source, accounts = args.file or manifest.input, args.accounts_file or manifest.accounts
    genuine = _read(source, accounts, argparse.Namespace(**manifest.reading_options))
    if not manifest.layout:
        manifest = replace(manifest, layout="lists" if genuine.table and genuine.table.lines else "csv")
    with output_folder(args.out, inputs=[source, accounts or None, args.scenario]) as staging:
        made = manifest.make(genuine, source, accounts, staging)
    for campaign, result in zip(made.campaigns, made.results, strict=True):
        accounts = " and ".join(f"{result[k]:,} {k}" for k in ("created", "hijacked", "honest") if result[k])
        verb = "rate" if result["honest"] else result["direction"]
        print(
            f"{campaign.get('kind', 'average')}: {accounts} accounts {verb} "
            f"{', '.join(result['targets']) or 'their own items'} with {result['ratings']:,} ratings."
        )
    print(f"Wrote {', '.join(made.files)} and manifest.json to {args.out}.")
    if not made.renumber and any(result["created"] for result in made.results):
        print("Genuine ids are kept. If they run without gaps, --renumber hides which accounts are new.")


def _read(source: str, accounts: str, reading: argparse.Namespace) -> Genuine:
    from shieldrec.attacks.data_set import Genuine
    from shieldrec.datasets.loading import load_rows
    from shieldrec.files.accounts import ACCOUNTS, to_accounts
    from shieldrec.files.formats import open_table

    form, meaning, accounts_table = form_options(reading), meaning_options(reading), None
    if accounts:
        with side_file("user,created,device"):
            accounts_table = open_table(accounts, ACCOUNTS, encoding=form.get("encoding", "utf-8"))
            print(*to_accounts(accounts_table).notes, sep="\n", file=sys.stderr)
    table, _, ratings = load_rows(source, progress=sys.stderr.isatty(), **form, **meaning)
    print(*ratings.notes, sep="\n", file=sys.stderr)
    # The cells are several times the size of the ratings, and needed only for events and sequences.
    needed = ratings.values is None or (ratings.events is not None and not ratings.scale)
    return Genuine(ratings, table if needed else None, meaning, accounts_table)  # type: ignore[arg-type]


def _manifest(args: argparse.Namespace) -> Manifest:
    from shieldrec.attacks.manifest import Manifest
    from shieldrec.attacks.scenario import read_scenario

    campaign, output = _given(args, _add_campaign_options), _given(args, _add_output_options)
    reading = _given(args, add_reading_options)
    if args.rebuild:
        _refuse("--rebuild", campaign | output | reading | ({"scenario": True} if args.scenario else {}))
        manifest = Manifest.read(args.rebuild)
        _refuse("--rebuild", {"accounts": True} if args.accounts_file and not manifest.accounts else {})
        return manifest
    if not args.file:
        raise InputError("There is no FILE: name a rating file, or give --rebuild MANIFEST.")
    if args.scenario:
        _refuse("--scenario", campaign)
    campaigns = read_scenario(args.scenario) if args.scenario else [{"kind": "average"} | campaign]
    layout, accounts = args.layout or "", args.accounts_file or ""
    return Manifest(args.file, reading, campaigns, args.seed or 0, layout, bool(args.renumber), accounts)


def _given(args: argparse.Namespace, add_options: Any) -> dict[str, Any]:
    """Those of the options that `add_options` defines which the user gave."""
    add_options(parser := argparse.ArgumentParser())
    return {name: vars(args)[name] for name in vars(parser.parse_args([])) if vars(args)[name] is not None}


def _refuse(option: str, others: dict[str, Any]) -> None:
    if others:
        raise InputError(
            f"{option} already settles the {next(iter(others)).replace('_', ' ')}: drop that option."
        )


def _account_count(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is no number; a table goes to --accounts-file") from None


def _length(text: str) -> int | str:
    return int(text) if text.isdecimal() else text
