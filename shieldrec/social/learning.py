"""Learning from labels, so that no row is scored by a model that saw its label."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from shieldrec.errors import InputError
from shieldrec.progress import track

UNKNOWN = -1
FOLDS = 5
FEWEST = 3

Labels = Mapping[Any, int]
Learner = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes the rows to learn from and the rows to score; returns the scores."""


def align(labels: Labels | None, ids: Any, what: str) -> np.ndarray:
    """1, 0 or UNKNOWN for each id. Ids are matched as text, so a labels file fits a frame of numbers."""
    if labels is None:
        return np.full(len(ids), UNKNOWN)
    for name, label in labels.items():
        if label not in (0, 1):
            raise InputError(f"labels gives {name!r} the value {label!r}; use 1 for fake and 0 for genuine")
    as_text = {str(name): int(label) for name, label in labels.items()}
    truth = pd.Series(pd.Index(ids).astype(str)).map(as_text).fillna(UNKNOWN).to_numpy(int)
    if (truth == UNKNOWN).all():
        raise InputError(
            f"none of the {len(as_text)} ids in labels is one of the {what}, such as {next(iter(ids))!r}; "
            f"label the {what} by those ids"
        )
    return truth


def cross_fit(
    learn: Learner,
    truth: np.ndarray,
    seed: int,
    groups: np.ndarray | None = None,
    fewest: int = FEWEST,
    progress: bool = False,
) -> np.ndarray:
    """Score labelled rows out of fold, and the others by the mean of the folds' models.

    Rows of one group stay in one fold.
    """
    groups = np.arange(len(truth)) if groups is None else groups
    known, unknown = np.flatnonzero(truth != UNKNOWN), np.flatnonzero(truth == UNKNOWN)
    classes = pd.Series(truth[known]).groupby(groups[known]).max()
    fake, genuine = int(classes.sum()), int((classes == 0).sum())
    if min(fake, genuine) < fewest:
        raise InputError(
            f"labels mark {fake} as fake and {genuine} as genuine; "
            f"a classifier needs at least {fewest} of each, so label more"
        )
    folds = min(FOLDS, fake, genuine)
    scores = np.zeros(len(truth))
    splits = StratifiedKFold(folds, shuffle=True, random_state=seed).split(classes, classes)
    for _, held in track(splits, "Folds", progress, folds):
        out = np.isin(groups[known], classes.index[held])
        found = learn(known[~out], np.concatenate([known[out], unknown]))
        scores[known[out]] = found[: out.sum()]
        scores[unknown] += found[out.sum() :] / folds
    return scores


def boosted_scores(known: np.ndarray, truth: np.ndarray, asked: np.ndarray, seed: int) -> np.ndarray:
    """The chance that each row of `asked` is fake, from boosted trees fitted to `known`."""
    import lightgbm

    settings = {
        "objective": "binary",
        "learning_rate": 0.06,
        "num_leaves": 15,
        "min_data_in_leaf": int(np.clip(np.bincount(truth).min() // 4, 1, 20)),
        "min_data_in_bin": 1,
        "max_bin": 63,
        "feature_fraction": 0.6,
        "lambda_l2": 1.0,
        "num_threads": 1,
        "seed": seed,
        "verbose": -1,
    }
    return np.asarray(lightgbm.train(settings, lightgbm.Dataset(known, truth), 150).predict(asked))


def boosted(features: pd.DataFrame, truth: np.ndarray, seed: int) -> Learner:
    """Boosted trees on a fixed table."""
    table = features.to_numpy(float)
    return lambda train, asked: boosted_scores(table[train], truth[train], table[asked], seed)
