"""`shieldrec demo`: attack a log in two ways, and compare a recommender before, attacked and shielded."""

from __future__ import annotations

import argparse
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from shieldrec.cli.command import add_command
from shieldrec.cli.reading import add_reading_options, load_ratings
from shieldrec.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from shieldrec.attacks import Fakes
    from shieldrec.ratings import Ratings
    from shieldrec.verdict import Verdict

DESCRIPTION = """\
Push one little-rated item with a textbook average attack, and five others with a paid ring of
real accounts. Compare Surprise's SVD before, attacked, and shielded. Writes report.html.
--size, --filler and --target set the average attack."""

EXAMPLES = """\
examples:
  shieldrec demo
  shieldrec demo --data ml-100k --size 0.15
  shieldrec demo --data ratings.csv --target 1177 --out out/mine"""

RING_CLIENTS = 5
LEGEND = (
    "MAE: the error on a held-out fifth of the ratings.\n"
    "Hit ratio: the share of genuine users, yet to rate a target, who have it in their top 10."
)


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
    from shieldrec import Detector, attacks, datasets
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
    ring = attacks.Ring(share=0.8)
    clients = [item for item in ring.aim(train, args.seed + 1) if item not in fakes.targets][:RING_CLIENTS]
    paid = ring(train, targets=clients, seed=args.seed, beside=[fakes])
    poisoned = attacks.inject(train, fakes, paid)
    source = Path(args.data).name if args.data else "a synthetic log"
    with output_folder(args.out, inputs=[args.data] if args.data else []) as staging:
        verdict = detector.fit_scan(poisoned)
        table = _compare(train, test, poisoned, verdict, {"average attack": fakes, "ring": paid}, args.seed)
        story = _story(source, train, fakes, paid, verdict)
        opening = Section("What the attacks do to Surprise's SVD", f"{story} {LEGEND}", table)
        write_report(staging / "report.html", verdict, poisoned, title=f"Demo on {source}", opening=[opening])
    widths = [max(len(name), 6) + 2 for name in table.columns]
    shown = table.to_string(index=False, float_format="{:.3f}".format, col_space=widths)
    print(story, shown, LEGEND, f"Report: {args.out / 'report.html'}", sep="\n\n")


def _story(source: str, train: Ratings, fakes: Fakes, paid: Fakes, verdict: Verdict) -> str:
    from shieldrec.findings import count, item_name

    caught = len(set(verdict.flagged) & set(fakes.created))
    return (
        f"An average attack added {count(len(fakes.created), 'fake account')} to the {train.n_users:,} "
        f"genuine ones of {source}, to push {item_name(fakes.targets[0])}.\n"
        f"A ring paid {count(paid.n_users, 'real user')} for {count(len(paid), 'rating')} of "
        f"{count(len(paid.targets), 'other item')}.\n"
        f"Told nothing of either, the scan flagged {caught:,} of the fakes and "
        f"{count(len(verdict.flagged) - caught, 'real account')}.\n"
        f"It removed {(~verdict.keeps_rows(paid)).sum():,} of the paid ratings and "
        f"{count(int((~verdict.keeps_rows(train)).sum()), 'genuine rating')}."
    )


def _compare(
    train: Ratings, test: Ratings, poisoned: Ratings, verdict: Verdict, campaigns: dict[str, Fakes], seed: int
) -> pd.DataFrame:
    """A row for each stage. A campaign's hit ratio is the mean over its targets."""
    import pandas as pd
    from surprise import SVD

    from shieldrec.evaluation import accuracy, reach, train_model
    from shieldrec.progress import track

    stages = {"before": (train, None), "attacked": (poisoned, None), "shielded": (poisoned, verdict)}
    rows = []
    for stage in track(stages, "Training SVD", True):
        model = train_model(SVD(random_state=seed), *stages[stage])
        hit_ratios = {
            f"hit ratio: {name}": fmean(reach(model, train, target) for target in fakes.targets)
            for name, fakes in campaigns.items()
        }
        rows.append({"SVD": stage, "MAE": accuracy(model, train, test)["mae"], **hit_ratios})
    return pd.DataFrame(rows).round(3)
