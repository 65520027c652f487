"""`shieldrec demo`: attack a log, and compare a recommender before, attacked and shielded."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.cli.command import add_command
from shieldrec.cli.reading import add_reading_options, load_ratings
from shieldrec.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from shieldrec.ratings import Ratings
    from shieldrec.verdict import Verdict

DESCRIPTION = """\
Push a little-rated item with an average attack, and compare Surprise's SVD before
the attack, attacked, and attacked but shielded. Writes report.html."""

EXAMPLES = """\
examples:
  shieldrec demo
  shieldrec demo --data ml-100k --size 0.15
  shieldrec demo --data ratings.csv --target 1177 --out out/mine"""


def add_parser(commands: Any) -> None:
    summary = "attack a log and show what the shield does about it"
    parser = add_command(commands, "demo", run, summary, DESCRIPTION, EXAMPLES)
    add = parser.add_argument
    add("--data", metavar="FILE", help="a rating file or a MovieLens name; default: a synthetic log")
    add("--size", type=float, default=0.05, metavar="SHARE", help="fakes per genuine user (%(default)s)")
    add("--filler", type=float, default=0.05, metavar="SHARE", help="of the items, per fake (%(default)s)")
    add("--target", metavar="ID", help="the item to push; default: a random little-rated one")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add("--out", type=Path, default=Path("out/demo"), metavar="DIR", help="default: %(default)s")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from shieldrec import Detector, attacks, datasets, findings
    from shieldrec.files import output_folder

    detector = Detector(args.seed, progress=True)
    attack = attacks.Average(size=args.size, filler=args.filler)
    ratings = load_ratings(args.data, args) if args.data else datasets.synthetic(seed=args.seed)
    if ratings.scale is None:
        raise InputError(f"{args.data} has no ratings for SVD to predict: use `shieldrec scan` on such data.")

    from shieldrec.evaluation import split
    from shieldrec.report.page import Section
    from shieldrec.report.scan_page import write_report

    train, test = split(ratings, seed=args.seed)
    target = args.target or attacks.pick_targets(train, band="tail", seed=args.seed)[0]
    fakes = attack(train, targets=[target], seed=args.seed)
    poisoned = attacks.inject(train, fakes)
    source = Path(args.data).name if args.data else "a synthetic log"
    with output_folder(args.out, inputs=[args.data] if args.data else []) as staging:
        verdict = detector.fit_scan(poisoned)
        table = _compare(train, test, poisoned, verdict, target, args.seed)
        caught = len(set(verdict.flagged) & set(fakes.created))
        story = (
            f"An average attack added {findings.count(len(fakes.created), 'fake account')} to the "
            f"{train.n_users:,} genuine ones of {source}, to push {findings.item_name(target)}.\n"
            f"Told nothing of it, the scan flagged {caught:,} of the fakes and "
            f"{findings.count(len(verdict.flagged) - caught, 'genuine account')}."
        )
        legend = (
            "MAE: the error on a held-out fifth of the ratings.\n"
            "Hit ratio: the share of genuine users, yet to rate the target, who have it in their top 10."
        )
        opening = Section("What the attack does to Surprise's SVD", f"{story} {legend}", table)
        write_report(staging / "report.html", verdict, poisoned, title=f"Demo on {source}", opening=[opening])
    shown = table.to_string(index=False, float_format="{:.3f}".format, col_space=10)
    print(story, shown, legend, f"Report: {args.out / 'report.html'}", sep="\n\n")


def _compare(
    train: Ratings, test: Ratings, poisoned: Ratings, verdict: Verdict, target: Any, seed: int
) -> pd.DataFrame:
    import pandas as pd
    from surprise import SVD

    from shieldrec.evaluation import accuracy, reach, train_model
    from shieldrec.progress import track

    stages = {"before": (train, None), "attacked": (poisoned, None), "shielded": (poisoned, verdict)}
    rows = []
    for stage in track(stages, "Training SVD", True):
        model = train_model(SVD(random_state=seed), *stages[stage])
        rows.append((stage, accuracy(model, train, test)["mae"], reach(model, train, target)))
    return pd.DataFrame(rows, columns=["SVD", "MAE", "hit ratio"]).round(3)
