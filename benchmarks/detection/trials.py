"""What every measurement of the detector shares: the data, one attack with its scan, and the harm done."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
import surprise
from sklearn.metrics import roc_auc_score

from shieldrec import Detector, Ratings, Verdict, read_ratings
from shieldrec.attacks import Attack, Fakes, inject, pick_targets
from shieldrec.attacks.targets import usual_band
from shieldrec.evaluation.models import Trained, train_model
from shieldrec.evaluation.protocol import reach

FILES = {
    "ml-100k": "ml-100k/u.data",
    "ml-latest-small": "ml-latest-small/ratings.csv",
    "ml-1m-subset": "ml-1m/ratings-subset.dat.gz",
    "ml-1m-untimed": "ml-1m/ratings-untimed.tsv.gz",
    "filmtrust": "filmtrust/ratings.txt",
    "jester": "jester/ratings.csv.gz",
    "lastfm-hetrec": "lastfm-hetrec/user_artists.dat",
    "amazon-instruments": "amazon-instruments/reviews.csv",
}
MAIN = tuple(FILES)[:3]
# The detector was tuned on seeds under 4,000. A seed also picks the target.
SEEDS = range(4001, 4006)


def shelf(name: str) -> Path:
    return Path(os.environ["SHIELDREC_DATA"], name)


@cache
def load(name: str, timed: bool = True) -> Ratings:
    return read_ratings(shelf(FILES.get(name, name))) if timed else replace(load(name), times=None)


def scan(ratings: Ratings, seed: int, labels: dict | None = None, without: tuple[str, ...] = ()) -> Verdict:
    return Detector(seed, threads=1, without=without).fit_scan(ratings, labels)


def f1(truth, found) -> float:
    return 2 * len(set(truth) & set(found)) / max(len(truth) + len(found), 1)


def graded(verdict: Verdict, fakes, created=None) -> dict[str, float]:
    """Hijacked accounts are those of `fakes` that were not `created`: they should only lose a rating."""
    created = fakes if created is None else created
    found = verdict.flagged if len(created) else verdict.dropped["user"].unique()
    truth = verdict.users["user"].isin(list(fakes))
    return {
        "f1": f1(fakes, found),
        "auc": roc_auc_score(truth, verdict.users["score"]),
        "profile_auc": roc_auc_score(truth, verdict.evidence["likeness to simulated fakes"]),
        "genuine_flagged": len(set(verdict.flagged) - set(created)),
    }


def svd(ratings: Ratings, verdict: Verdict | None = None) -> Trained:
    return train_model(surprise.SVD(random_state=0), ratings, verdict)


@cache
def unattacked(data: str) -> Trained:
    return svd(load(data))


def forge(genuine: Ratings, attack: Attack, seed: int, band: str | None = None) -> Fakes:
    return attack(genuine, pick_targets(genuine, 1, band or usual_band(attack.nuke), seed), seed=seed)


def trial(
    data: str,
    attack: Attack,
    seed: int,
    timed: bool = True,
    without: tuple[str, ...] = (),
    harm: bool = False,
    band: str | None = None,
) -> dict[str, float]:
    """With `harm`, also the target's hit ratio at 10 under SVD."""
    genuine = load(data, timed)
    fakes = forge(genuine, attack, seed, band)
    poisoned = inject(genuine, fakes)
    verdict = scan(poisoned, seed, without=without)
    row = graded(verdict, fakes.user_ids, fakes.created)
    if harm:
        models = {"before": unattacked(data), "attacked": svd(poisoned), "shielded": svd(poisoned, verdict)}
        row |= {name: reach(model, genuine, fakes.targets[0]) for name, model in models.items()}
    return row


def labels_of(verdict: Verdict, labels: dict) -> pd.DataFrame:
    """`score`, `flagged` and `label` of the labelled users who have ratings."""
    return verdict.users.set_index("user").join(pd.Series(labels, name="label"), how="inner")
