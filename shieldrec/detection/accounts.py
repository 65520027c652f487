"""The evidence about each account, taken one at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numba import njit

from shieldrec.detection.classifier import Classifier
from shieldrec.detection.reference import SIGNS, Observations
from shieldrec.detection.workers import Workers
from shieldrec.signals.cnn import ImageNetwork
from shieldrec.signals.neighbours import unit_rows
from shieldrec.signals.shades import ROWS
from shieldrec.signals.timelines import Timelines

IMAGE = "timeline image"
FEATURES = (*SIGNS, IMAGE)
# What is kept of each account. The rest of the features only feed its odds.
TRAITS = (
    "length",
    "mean of item popularity",
    "spread of item popularity",
    "mean of rating",
    "spread of rating",
    "share of top ratings",
    "share of bottom ratings",
    "spread of departure from the item's mean",
    "agreement with item means",
    "mean of item mean",
    "mean of pause before it",
    "longest pause",
    "mean of lateness among the item's raters",
    "mean of fit to the user's taste",
    "mean of likeness to the item before",
    "odds of being a copy",
    "share of companion items",
    "sequence likeness to neighbours",
    "sequence likeness to its twin",
    IMAGE,
)
KEPT = [FEATURES.index(name) for name in TRAITS]
RAREST = 10
ODDEST = 0.1
# The features that each stage supplies, by a word in their names, for ablations.
STAGES = {
    "deepwalk": ("taste", "neighbours", "likeness to the item before"),
    "cnn": (IMAGE,),
    "likeness": ("sequence likeness",),
    "twins": ("copy", "twin"),
    "companions": ("companion",),
}


@dataclass(frozen=True, eq=False)
class Accounts:
    """A row per account: log-odds of being fake, `TRAITS` in deviations from the usual, the position in
    the DeepWalk space, its `RAREST` items (-1 where it has fewer), and its likeness to a paid reviewer.
    `hints` are the log-odds that the caller's labels add; `outside` is their evidence, as a deviate."""

    odds: np.ndarray
    traits: np.ndarray
    positions: np.ndarray
    rarest: np.ndarray
    conduct: np.ndarray
    hints: np.ndarray
    outside: np.ndarray

    @classmethod
    def join(cls, parts: Sequence[Accounts]) -> Accounts:
        return cls.gather(parts, sum(map(len, parts)))

    @classmethod
    def gather(cls, parts: Iterable[Accounts], count: int) -> Accounts:
        """`count` accounts from batches that are let go as they come, so that none is held twice."""
        columns: list[np.ndarray] = []
        start = 0
        for part in parts:
            pieces = [getattr(part, field.name) for field in fields(cls)]
            columns = columns or [np.empty((count, *piece.shape[1:]), piece.dtype) for piece in pieces]
            for column, piece in zip(columns, pieces, strict=True):
                column[start : start + len(part)] = piece
            start += len(part)
        return cls(*columns)

    def take(self, rows: np.ndarray) -> Accounts:
        return Accounts(*(getattr(self, field.name)[rows] for field in fields(self)))

    def without_hints(self) -> Accounts:
        return replace(self, odds=self.odds - self.hints, hints=np.zeros_like(self.hints))

    def __len__(self) -> int:
        return len(self.odds)


@dataclass(frozen=True, eq=False)
class AccountModel:
    """The CNN reads the image, and a classifier weighs its answer with the other signs.

    `turn` whitens real users' positions (its last row is their mean). `used` masks the features of the
    stages that are left out.
    """

    network: ImageNetwork
    classifier: Classifier
    turn: np.ndarray
    used: np.ndarray

    @classmethod
    def train(
        cls,
        seen: Observations,
        fake: np.ndarray,
        keys: np.ndarray,
        without: frozenset[str],
        seed: int,
        workers: Workers,
    ) -> AccountModel:
        words = [word for stage in without & STAGES.keys() for word in STAGES[stage]]
        used = np.array([not any(word in name for word in words) for name in FEATURES], np.float32)
        # An attack that is already in the log is labelled genuine. Its accounts are often among the oddest,
        # so those are not shown as examples of anything; the classifier has its doubts about more.
        odd = oddness((seen.signs * used[:-1])[:, KEPT[:-1]], ~fake)
        shown = fake | (odd <= np.quantile(odd[~fake], 1 - ODDEST))
        network = ImageNetwork.train(_images(seen, used)[shown], fake[shown], seed, workers.device)
        features = _features(seen, network, used, workers.device)
        classifier = Classifier.train(
            features, fake, keys, ~fake, workers, seed, rounds=50, stiffness=40, doubt=0.3, shown=shown
        )
        positions = seen.positions[~fake]
        spreads, axes = np.linalg.eigh(np.cov(positions.T))
        turn = np.vstack([axes / (spreads.clip(0) + 0.01) ** 0.25, positions.mean(axis=0)])
        return cls(network, classifier, turn.astype(np.float32), used)

    def features(self, seen: Observations, device: str) -> np.ndarray:
        """The `FEATURES`, in deviations from the usual."""
        return self.classifier.standard(_features(seen, self.network, self.used, device))

    def judge(self, timelines: Timelines, seen: Observations, keys: np.ndarray, device: str) -> Accounts:
        features = self.features(seen, device)
        positions = unit_rows((seen.positions - self.turn[-1]) @ self.turn[:-1])
        positions *= (
            seen.positions.any(axis=1, keepdims=True) * self.used[FEATURES.index("strength of taste")]
        )
        rarest = _rarest(timelines.starts, timelines.items)
        odds = self.classifier.odds(features, keys)
        return Accounts(
            odds, features[:, KEPT], positions, rarest, seen.conduct, *np.zeros((2, len(odds)), np.float32)
        )


def oddness(traits: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The mean square of the distances from the real users' median, in units that outliers sway little."""
    low, median, high = np.quantile(traits[real], [0.25, 0.5, 0.75], axis=0)
    spread = ((high - low) / 1.35 + traits[real].std(axis=0)) / 2 + 1e-3
    return np.minimum(((traits - median) / spread) ** 2, 36).mean(axis=1)


def _images(seen: Observations, used: np.ndarray) -> np.ndarray:
    return seen.images * used[: 3 * len(ROWS) : 3, None].astype(np.uint8)


def _features(seen: Observations, network: ImageNetwork, used: np.ndarray, device: str) -> np.ndarray:
    return np.column_stack([seen.signs, network.score(_images(seen, used), device)]) * used


@njit(cache=True, nogil=True)
def _rarest(starts: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Item codes run from the most rated, so the rarest are the highest."""
    rarest = np.full((len(starts) - 1, RAREST), -1, np.int32)
    for user in range(len(starts) - 1):
        for item in items[starts[user] : starts[user + 1]]:
            place = RAREST - 1
            if item > rarest[user, place]:
                while place and rarest[user, place - 1] < item:
                    rarest[user, place] = rarest[user, place - 1]
                    place -= 1
                rarest[user, place] = item
    return rarest
