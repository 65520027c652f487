"""`shieldrec scan`: find the campaigns in a rating file."""

from __future__ import annotations

import argparse
import json
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.cli.command import add_command
from shieldrec.cli.libraries import load_lightgbm_alone
from shieldrec.cli.reading import add_label_options, add_reading_options, load_labels, side_file
from shieldrec.cli.side_files import ACCOUNTS_HELP, load_accounts, read_ids, read_titles
from shieldrec.errors import InputError

if TYPE_CHECKING:
    from shieldrec.detection.detector import Detector
    from shieldrec.verdict import Verdict

CAMPAIGN_FOUND = 3

DESCRIPTION = """\
Find shilling campaigns in a rating file. No labels are needed. Writes report.html,
users.csv, items.csv, campaigns.csv, dropped.csv, clean.csv and summary.json."""

EXAMPLES = f"""\
examples:
  shieldrec scan ratings.csv --out out/scan
  shieldrec scan ratings.csv --items movies.csv --allow staff.txt
  shieldrec scan events.csv --accounts accounts.csv
  shieldrec scan ratings.csv --save-detector detector.zip
  shieldrec scan tonight.csv --state state --fail-on-campaign

exit codes: 0 done, 2 bad input, {CAMPAIGN_FOUND} campaign found (with --fail-on-campaign), 130 interrupted"""


def add_parser(commands: Any) -> None:
    summary = "find campaigns in a rating file, and write a report and the clean ratings"
    parser = add_command(commands, "scan", run, summary, DESCRIPTION, EXAMPLES)
    parser.add_argument("file", metavar="FILE", help="a rating file, or a MovieLens name such as ml-100k")
    add = parser.add_argument
    add("--out", type=Path, default=Path("out/scan"), metavar="DIR", help="default: %(default)s")
    add("--json", action="store_true", help="print the summary as one line of JSON")
    add("--state", type=Path, metavar="DIR", help="keep the detector, campaigns and decisions between scans")
    alert = f"exit with {CAMPAIGN_FOUND} if one is found; with --state, only if it is new or has grown"
    add("--fail-on-campaign", action="store_true", help=alert)

    known = parser.add_argument_group("what you already know")
    add = known.add_argument
    add("--items", type=Path, metavar="FILE", help="item titles for the report, and genres for the detector")
    add("--accounts", type=Path, metavar="FILE", help=ACCOUNTS_HELP)
    add("--allow", type=Path, metavar="FILE", help="users never to flag, one id a line")
    add("--block", type=Path, metavar="FILE", help="users always to flag, one id a line")
    add("--labels", type=Path, metavar="FILE", help="user and 1 (fake) or 0 (genuine), for some users")
    add_label_options(known)
    add("--evidence", type=Path, metavar="FILE", help="user and score, such as social's evidence.csv")

    group = parser.add_argument_group("the detector")
    add = group.add_mutually_exclusive_group().add_argument
    add("--save-detector", type=Path, metavar="FILE", help="save the fitted detector")
    add("--detector", type=Path, metavar="FILE", help="scan with a saved detector, without training")
    add = group.add_argument
    add("--false-alarms", type=float, metavar="SHARE", help="the share of genuine users you can bear to lose")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--threads", type=int, metavar="N", help="default: every core")
    add("--device", help="for the neural network, such as cpu or cuda; default: cpu")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to spread the scan over")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    from shieldrec import findings
    from shieldrec.files import atomic_file, output_folder, read_scores

    load_lightgbm_alone()
    sources = (args.file, args.items, args.allow, args.block, args.labels, args.evidence, args.detector)
    inputs = [Path(source) for source in (*sources, args.accounts) if source]
    _check_destination(args.save_detector, inputs)
    form: dict[str, Any] = {"encoding": args.encoding} if args.encoding else {}
    with side_file("item,title,genres"):
        titles, genres = read_titles(args.items, **form) if args.items else (None, None)
    with side_file("user,score"):
        evidence = read_scores(args.evidence, **form) if args.evidence else None
    lists = {name: read_ids(path, **form) for name in ("allow", "block") if (path := getattr(args, name))}
    labels = load_labels(args.labels, args) if args.labels else None
    accounts = load_accounts(args.accounts, **form) if args.accounts else None

    # Both places are opened before the scan. A detector inside --out is replaced together with the results,
    # and one elsewhere after them.
    with ExitStack() as memory, ExitStack() as stack:
        saved, out = (path and path.expanduser().resolve() for path in (args.save_detector, args.out))
        inside = saved and saved.parent == out
        detector_file = stack.enter_context(atomic_file(args.save_detector)) if saved and not inside else None
        staging = stack.enter_context(output_folder(args.out, inputs=inputs))
        ratings, write = stack.enter_context(_open_ratings(args, staging))
        hints = {"labels": labels, "genres": genres, "evidence": evidence, "accounts": accounts}
        verdict, detector = _scan(args, ratings, lists, hints, memory)
        write(verdict, titles, genres, f"Scan of {inputs[0].name}")
        if saved:
            detector.save(detector_file or staging / saved.name)
        stack.close()  # The state closes later, so that a campaign stays new until it has been reported.
        if args.json:
            print(json.dumps(findings.summary(verdict, titles)), flush=True)
        else:
            print(f"{findings.overview(verdict, titles)}\nReport: {args.out / 'report.html'}", flush=True)
    news = verdict.campaigns[verdict.campaigns["status"] != "known"] if args.state else verdict.campaigns
    return CAMPAIGN_FOUND if args.fail_on_campaign and len(news) else 0


def _open_ratings(args: argparse.Namespace, folder: Path) -> AbstractContextManager[Any]:
    if args.scheduler:
        from shieldrec.cli import scan_cluster
        from shieldrec.detection.cluster.sources import is_parquet

        if is_parquet(args.file):
            if args.state:
                raise InputError(
                    "--state needs the ratings in this process, and --scheduler leaves Parquet files on the "
                    "cluster: leave out one of the two."
                )
            return scan_cluster.open_ratings(args, folder)
    from shieldrec.cli import scan_local

    return scan_local.open_ratings(args, folder)


def _scan(
    args: argparse.Namespace,
    ratings: Any,
    lists: dict[str, list[str]],
    hints: dict[str, Any],
    memory: ExitStack,
) -> tuple[Verdict, Detector]:
    from shieldrec.detection.detector import Detector
    from shieldrec.hosts.detectors import judge
    from shieldrec.state import State

    given = {name: getattr(args, name) for name in ("seed", "false_alarms", "threads", "device", "scheduler")}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None} | lists
    settings["progress"] = True
    if args.state and not args.detector:
        state = State(args.state)
        return memory.enter_context(state.scan(ratings, **hints, settings=settings)), state.detector
    detector = Detector.load(args.detector) if args.detector else Detector(**settings)
    vars(detector).update(settings)
    if not args.state:
        return judge(detector, ratings, **hints), detector
    scan = State(args.state).scan(ratings, **hints, settings=vars(detector), judge=partial(judge, detector))
    return memory.enter_context(scan), detector


def _check_destination(path: Path | None, inputs: list[Path]) -> None:
    """Before the scan, so that a slip does not cost its time."""
    if path is not None and (path.is_dir() or path.resolve() in {source.resolve() for source in inputs}):
        raise InputError(f"--save-detector {path} is an input or a folder: name a new file.")
