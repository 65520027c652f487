"""The semi-supervised stage: spread what is known of a few accounts to the rest."""

from __future__ import annotations

import numpy as np
from scipy.special import logit

from shieldrec.detection.accounts.classifier import Classifier
from shieldrec.detection.accounts.neighbourhoods import Neighbourhoods
from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.log import Log
from shieldrec.detection.settings import Settings
from shieldrec.detection.side_information import SideInformation
from shieldrec.signals.item_statistics import DAY
from shieldrec.signals.timelines import Timelines

FOLDS = 5
FEWEST = 3  # of a class, to learn from
STAND_INS = 500  # unlabelled accounts that stand in for a class with too few labels


def learn_labels(
    log: Log, accounts: Accounts, side: SideInformation, unlabelled: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """A new logit for every account, and a mask of the unlabelled ones to flag. `unlabelled` holds the logits
    that the scan gave without the labels.

    A flag must outrank enough of the known genuine accounts, each judged without its own label, that the
    expected number of genuine accounts flagged stays within `false_alarms` of all (a conformal bound). So a
    few labels improve the ranking, and only many add flags.
    """
    labels, rng = side.labels, np.random.default_rng(settings.seed)
    known, counts, nobody = (
        labels >= 0,
        np.bincount(labels[labels >= 0], minlength=2),
        np.zeros(len(labels), bool),
    )
    taught = labels.copy()
    if counts.min() < FEWEST <= counts.max():
        taught[rng.permutation(np.flatnonzero(~known))[:STAND_INS]] = counts.argmin()
    rows = np.flatnonzero(taught >= 0)
    if known.all() or np.bincount(taught[rows], minlength=2).min() < FEWEST:
        return unlabelled, nobody
    rows = rows[np.argsort(taught[rows] + rng.random(len(rows)))]
    fake, turns = taught[rows] == 1, np.arange(len(rows))

    timelines = log.take(np.arange(len(labels)))
    kinds = [Neighbourhoods.of_items(timelines), Neighbourhoods.of_opinions(timelines)]
    kinds += [Neighbourhoods.of_periods(timelines, days * DAY) for days in (7, 120) if log.timed]
    own = np.column_stack(
        [
            accounts.logits,
            accounts.paid,
            accounts.features,
            accounts.positions / accounts.lengths[:, None],
            accounts.generosity,
            side.outside,
            _habits(timelines, kinds),
        ]
    )
    features = np.column_stack([own, _propagated(kinds, taught)]).astype(np.float32)
    examples = features[rows]
    for fold in range(FOLDS):
        hidden = taught.copy()
        hidden[rows[fold::FOLDS]] = -1
        examples[fold::FOLDS, own.shape[1] :] = _propagated(kinds, hidden)[rows[fold::FOLDS]]
    rounds = int(np.clip(np.sqrt(len(rows)), 10, 150))
    classifier = Classifier.train(examples, fake, turns, log.workers, settings.seed, rounds, penalty=5)
    logits = classifier.mean_logits(classifier.standardised(features))
    logits[rows] = classifier.logits(classifier.standardised(examples), turns)
    logits += (unlabelled - np.median(unlabelled)) * 8 / (8 + counts.min())

    genuine = np.sort(logits[labels == 0])[::-1]
    unknown_genuine = max(np.count_nonzero(~known) * (1 - fake.mean()), 1)
    outranked = int(settings.false_alarms * len(labels) / unknown_genuine * (len(genuine) + 1)) - 1
    if outranked < 0 or counts.min() < FEWEST:
        return logits, nobody
    return logits, ~known & (logits > max(genuine[min(outranked, len(genuine) - 1)], 0))


def _habits(timelines: Timelines, kinds: list[Neighbourhoods]) -> np.ndarray:
    """What each account and its neighbours are like, whatever their labels."""
    items, levels = kinds[0], timelines.levels
    habits = [1 / timelines.lengths, items.mean(levels), items.mean(np.abs(levels - 0.5))]
    columns = [
        *habits,
        items.mean(levels > 0.87),
        items.mean(levels < 0.13),
        np.minimum.reduceat(levels, items.starts),
    ]
    columns += [kind.mean(kind.around(habit)) for kind in kinds for habit in habits]
    columns += [kind.mean(np.log(np.bincount(kind.cells)[kind.cells])) for kind in kinds]
    times = np.nan_to_num(timelines.times)
    span = np.maximum.reduceat(times, items.starts) - np.minimum.reduceat(times, items.starts)
    return np.column_stack([*columns, items.mean(times), np.log1p(span)])


def _propagated(kinds: list[Neighbourhoods], labels: np.ndarray) -> np.ndarray:
    """The share of fakes among each account's known neighbours, and again after several steps outward."""
    known, columns = labels >= 0, []
    for kind in kinds:
        around = logit(kind.around(labels, known, prior=2).clip(0.01, 0.99))
        columns += [
            kind.mean(around),
            *(end.reduceat(around, kind.starts) for end in (np.maximum, np.minimum)),
        ]
    for kind in kinds[:2]:
        beliefs = np.where(known, labels - labels[known].mean(), 0)
        for _ in range(4):
            reached = kind.mean(kind.around(beliefs, prior=0.5))
            beliefs = np.where(known, beliefs, reached)
        columns.append(reached / (reached.std() + 1e-9))
    return np.column_stack(columns)
