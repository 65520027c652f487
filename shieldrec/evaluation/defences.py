"""Run a defence, telling it only what its part declares."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.detection.classic.flags import flagging
from shieldrec.evaluation.grading import grade, standing
from shieldrec.evaluation.parts import SOME_LABELS, Part
from shieldrec.evaluation.poisoned import Poisoned
from shieldrec.hosts import as_verdict
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict

LABEL_FOLDS = 5
KNOWN_SHARE = 0.1


def defend(defence: Part, poisoned: Poisoned, seed: int) -> tuple[Verdict, dict[str, float]]:
    """The defence's verdict and its metrics.

    Told "size", it gets `accounts`, the number of accounts in the attack. Told "some fakes", "100 labels" or
    "80% of labels", it gets `labels` for a tenth of the fakes or for so many random users, whom the metrics
    then leave out. Told "labels", it judges each fifth of the users with `labels` for the other four.
    """
    ids = poisoned.ratings.user_ids
    if defence.use is None and not defence.told:
        return flagging(ids, False), standing(poisoned, np.ones(len(poisoned.ratings), bool))
    hints: dict[str, Any] = {"accounts": int(poisoned.involved.sum())} if "size" in defence.told else {}
    shown = np.zeros(len(ids), bool)
    if defence.use is None:
        verdict = _oracle(poisoned)
    elif "labels" in defence.told:
        verdict = _cross_validate(defence, poisoned, seed, hints)
    else:
        for hint in sorted({*defence.told} - {"size"}):
            shown[_shown(hint, poisoned, seed)] = True
            hints["labels"] = _labels(poisoned, shown)
        verdict = _scan(defence, poisoned.ratings, seed, hints)
    return verdict, grade(verdict, poisoned, ~shown)


def _shown(hint: str, poisoned: Poisoned, seed: int) -> np.ndarray:
    """The users whose labels `hint` gives away."""
    stated = SOME_LABELS.fullmatch(hint)
    users = np.flatnonzero(poisoned.known if stated else poisoned.involved)
    if stated and stated["count"]:
        count = int(stated["count"])
    else:
        count = int(np.ceil((float(stated["percent"]) / 100 if stated else KNOWN_SHARE) * len(users)))
    return np.random.default_rng(seed).permutation(users)[:count]


def _labels(poisoned: Poisoned, users: np.ndarray) -> dict[Any, int]:
    users = users & poisoned.known
    return dict(
        zip(poisoned.ratings.user_ids[users], poisoned.involved[users].astype(int).tolist(), strict=True)
    )


def _scan(defence: Part, ratings: Ratings, seed: int, hints: dict[str, Any]) -> Verdict:
    detector = deepcopy(defence.build(seed=seed))
    method = "scan" if getattr(detector, "fitted", False) else "fit_scan"
    return as_verdict(getattr(detector, method, detector)(ratings, **hints), ratings)


def _oracle(poisoned: Poisoned) -> Verdict:
    log, genuine = poisoned.ratings, poisoned.genuine
    hijacked = log.take(poisoned.fake & genuine[log.users]).to_frame()[["user", "item"]]
    return Verdict(
        flagging(log.user_ids, poisoned.involved & ~genuine, poisoned.involved).users,
        dropped=hijacked.assign(campaign=1),
    )


def _cross_validate(defence: Part, poisoned: Poisoned, seed: int, hints: dict[str, Any]) -> Verdict:
    ids, involved = poisoned.ratings.user_ids, poisoned.involved
    folds = np.lexsort((np.random.default_rng(seed).random(len(ids)), involved)).argsort() % LABEL_FOLDS
    users, dropped = [], []
    for fold in range(LABEL_FOLDS):
        verdict = _scan(defence, poisoned.ratings, seed, hints | {"labels": _labels(poisoned, folds != fold)})
        users.append(verdict.users[verdict.users["user"].isin(ids[folds == fold])])
        dropped.append(verdict.dropped[verdict.dropped["user"].isin(ids[folds == fold])])
    return Verdict(pd.concat(users, ignore_index=True), dropped=pd.concat(dropped, ignore_index=True))
