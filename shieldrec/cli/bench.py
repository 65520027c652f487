"""`shieldrec bench`: run a suite, and write its tables, plots and page."""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from shieldrec.cli.command import add_command
from shieldrec.cli.reading import add_reading_options, load_ratings
from shieldrec.errors import InputError

DESCRIPTION = """\
Measure recommenders under attacks and defences. SUITE is a TOML file of your own, or one of

  quick       how exposed a log's models are, and what the shield changes; on a synthetic log without --data
  threats     the attacks that real sites suffer, on public logs; --only daily takes five minutes
  paper       the experiments and claims of the DeepWalk defence paper
  robustness  attacks x sizes x recommenders x defences
  detection   the shield beside five earlier detectors
  social      the social-network detectors
  speed       time and memory beside peers

It writes results.csv, runs.csv, scans.csv, claims.csv, results.tex, manifest.json, report.html and the plots.
The same command resumes an interrupted run. If a part fails, the rest finishes and the exit status is 1."""
EXAMPLES = """\
examples:
  shieldrec bench quick --data ratings.csv
  shieldrec bench paper --data ml-100k --out out/paper
  shieldrec bench threats --data FOLDER --only daily
  shieldrec bench my-suite.toml --jobs 4"""
SEPARATE = ("social", "speed")
CHECKPOINT = ".unfinished"


def add_parser(commands: Any) -> None:
    summary = "measure recommenders under attacks and defences"
    parser = add_command(commands, "bench", run, summary, DESCRIPTION, EXAMPLES)
    add = parser.add_argument
    add("suite", metavar="SUITE")
    add(
        "--data",
        metavar="NAME_OR_PATH",
        help="a log or a data set's name, or the folder of a suite's own logs",
    )
    add("--only", nargs="+", default=[], metavar="EXPERIMENT", help="run only these experiments, or tags")
    add("--logs", nargs="+", default=[], metavar="NAME", help="run only on these of the suite's own logs")
    add("--seeds", type=int, metavar="N", help="how many seeds; default: the suite's own")
    add("--jobs", type=int, default=-1, metavar="N", help="processes; default: one per core")
    add("--scheduler", metavar="ADDRESS", help="run the cells on this Dask cluster")
    add("--seed", type=int, default=0, metavar="N", help="the first seed; default: %(default)s")
    add("--out", type=Path, metavar="DIR", help="default: out/SUITE")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    args.out = (args.out or Path("out", Path(args.suite).stem)).expanduser()
    if args.suite in SEPARATE:
        return _run_separate(args)

    from shieldrec.datasets.loading import SYNTHETIC
    from shieldrec.evaluation import by_scan, judge, load_suite, summarise
    from shieldrec.evaluation.checkpoint import digest, versions
    from shieldrec.evaluation.results import failures
    from shieldrec.evaluation.runner import measure, read_logs
    from shieldrec.files import output_folder, write_csv
    from shieldrec.report.benchmark import summary, write_benchmark

    suite = load_suite(args.suite, args.only, args.logs, args.seeds)
    source = args.data or suite.data
    logs = read_logs(suite, args.data, lambda path: load_ratings(path, args))
    made_up = source in SYNTHETIC and not Path(source).is_file()
    given = f"a synthetic log ({source})" if made_up else Path(source).resolve().name
    read = {
        name: {
            "name": name or given,
            "ratings": len(log.ratings),
            "users": log.ratings.n_users,
            "digest": digest(log.ratings),
        }
        for name, log in logs.items()
    }
    data = f"{len(logs)} logs" if len(logs) > 1 else next(iter(logs)) or given
    checkpoint = args.out / CHECKPOINT
    if args.out.is_file():
        raise InputError(f"{args.out} is a file: give --out a folder.")
    if checkpoint.is_dir():
        print(f"Resuming from the finished cells in {checkpoint}.", file=sys.stderr)

    runs = measure(suite, logs, args.seed, args.jobs, args.scheduler, checkpoint, progress=True)
    results, claims = summarise(runs), judge(suite.claims, runs)
    manifest: dict[str, Any] = {
        "suite": suite.name,
        "data": read.pop(None, None),
        "logs": list(read.values()),
        "seeds": {one.name: list(range(args.seed, args.seed + one.seeds)) for one in suite.experiments},
        "versions": versions(),
    }
    with output_folder(args.out, inputs=[source if None in logs else None, args.suite]) as staging:
        # The claims are written even if there are none, or an earlier run's would pass for this one's.
        for name, table in (
            ("results", results),
            ("runs", runs),
            ("scans", by_scan(runs)),
            ("claims", claims),
        ):
            write_csv(table.round(6), staging / f"{name}.csv", spreadsheet=True)
        write_benchmark(staging, suite, results, claims, data)
        manifest["files"] = sorted(file.name for file in staging.iterdir())
        (staging / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")

    print(summary(suite, results, claims, data))
    print(f"\nWrote {args.out / 'results.csv'} and {args.out / 'report.html'}.")
    failed = failures(results)
    for error, rows in failed.groupby("error", sort=False):
        names = rows[["experiment", "log", "attack", "defence", "recommender"]].iloc[0].dropna()
        print(f"shieldrec: {rows['runs'].sum()} failed, first {' / '.join(names)}: {error}", file=sys.stderr)
    if failed.empty:
        # Left in place, the cells would outlive changes to code of the user's that their names do not cover.
        shutil.rmtree(checkpoint, ignore_errors=True)
    return int(not failed.empty)


def _run_separate(args: argparse.Namespace) -> int:
    """The suites that are code rather than TOML. `--only` names some of their `PARTS`."""
    from shieldrec.evaluation.checks import refuse_unknown

    if args.logs or args.seeds is not None:
        raise InputError(f"bench {args.suite} has logs and seeds of its own: drop --logs and --seeds.")
    if args.scheduler:
        raise InputError(f"bench {args.suite} runs on this machine: drop --scheduler.")
    module = import_module(f"shieldrec.cli.bench_{args.suite}")
    refuse_unknown("experiment", args.only, list(module.PARTS))
    args.parts = args.only
    return module.run(args) or 0
