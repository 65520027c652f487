"""Score each account alone, by its likeness to simulated profiles."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from shieldrec.detection.accounts.classifier import Classifier
from shieldrec.detection.accounts.reference import FEATURES, Reference
from shieldrec.detection.accounts.table import KEPT, Accounts
from shieldrec.detection.log import Log
from shieldrec.detection.side_information import SideInformation
from shieldrec.signals.item_statistics import ItemStatistics
from shieldrec.signals.paid_reviews import paid_likeness
from shieldrec.signals.timelines import Timelines

DEVIATES = np.linspace(-2.25, 2.25, 19)
MOST_RANKED = 100_000
GENEROSITY = FEATURES.index("mean of departure from the item's mean")


@dataclass(frozen=True, eq=False)
class AccountScorer:
    """Scores batches of profiles. It holds no part of the log, so it can be sent to other machines.
    `used` masks the features of the evidence that is switched off."""

    reference: Reference
    statistics: ItemStatistics
    classifier: Classifier
    used: np.ndarray

    def __call__(self, timelines: Timelines, keys: np.ndarray, counted: np.ndarray | bool = True) -> Accounts:
        """`counted` marks the profiles whose ratings are in the item statistics."""
        counted = np.full(len(keys), counted)
        features, positions = self.reference.features(timelines, keys, self.statistics, counted)
        standard = self.classifier.standardised(features * self.used)
        return Accounts(
            logits=self.classifier.logits(standard, keys),
            paid=paid_likeness(timelines, self.statistics, counted, features),
            features=standard[:, [FEATURES.index(name) for name in KEPT]],
            positions=positions,
            nodes=self.reference.nodes_of(keys).astype(np.int32),
            rows=np.arange(len(keys), dtype=np.int32),
            lengths=timelines.lengths.astype(np.int32),
            generosity=2 * features[:, GENEROSITY] - 1,
            joined=np.fmin.reduceat(timelines.times, timelines.starts[:-1]),
            deviates=np.zeros(len(keys), np.float32),
            outside=np.zeros(len(keys), np.float32),
            present=np.ones(len(keys), bool),
            created=np.full(len(keys), np.nan),
            keys=np.zeros((len(keys), 0), np.int32),
        )

    def explain(self, timelines: Timelines, keys: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each profile's standardised `FEATURES`, and what each adds to its logit."""
        features, _ = self.reference.features(timelines, keys, self.statistics, np.ones(len(keys), bool))
        standard = self.classifier.standardised(features * self.used)
        return standard, self.classifier.contributions(standard, keys)


def score_accounts(log: Log, scorer: AccountScorer, counted: np.ndarray, side: SideInformation) -> Accounts:
    """Every account, with its deviate among the `counted` ones. Outside scores take part in that rank, so
    worthless ones blur it and accuse nobody."""
    accounts, rows = Accounts.gather(log.map_users(scorer), len(counted)), np.arange(len(counted), dtype="i4")
    accounts = replace(accounts, rows=rows, outside=side.outside, present=~side.trusted)
    accounts = replace(accounts, created=side.identities.created, keys=side.identities.keys)
    return replace(accounts, deviates=deviates(accounts.logits + side.outside, accounts, counted))


def deviates(logits: np.ndarray, accounts: Accounts, counted: np.ndarray) -> np.ndarray:
    """The normal deviate of each logit's rank among the `counted` accounts. Beyond their top hundredth the
    line goes on.

    An honest audience favours busy users, and stolen accounts need not. So the rank is the lower of that
    among the users and that among their ratings.
    """
    usual, lengths = (
        (accounts.logits + accounts.outside)[counted][:MOST_RANKED],
        accounts.lengths[counted][:MOST_RANKED],
    )
    weightings = np.ones(len(usual)), lengths.clip(max=np.quantile(lengths, 0.95))
    quantiles = np.max(
        [np.quantile(usual, ndtr(DEVIATES), weights=w, method="inverted_cdf") for w in weightings], axis=0
    )
    slope = DEVIATES[-1] / (quantiles[-1] - np.median(quantiles) + 1e-3)
    ranks = np.interp(logits, quantiles + np.arange(len(DEVIATES)) * 1e-4, DEVIATES)
    return (ranks + slope * np.maximum(logits - quantiles[-1], 0)).astype(np.float32)
