"""The detector that users hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.detection import storage
from shieldrec.detection.accounts.reference import find
from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.drift import signs_of_drift
from shieldrec.detection.intake import Opened, open_log
from shieldrec.detection.log import Log
from shieldrec.detection.model import Model
from shieldrec.detection.pipeline import detect
from shieldrec.detection.reviews import with_reviews
from shieldrec.detection.settings import (
    FALSE_ALARMS,
    Settings,
    as_tuple,
)
from shieldrec.detection.side_information import SideInformation, check_lists
from shieldrec.detection.tables import unflagged_scores
from shieldrec.detection.workers import Workers
from shieldrec.errors import InputError
from shieldrec.signals.item_statistics import ItemStatistics, genre_bits, padded
from shieldrec.verdict import Verdict

Labels = Mapping[Any, int] | None
Genres = Mapping[Any, Iterable[str]] | None
Evidence = Mapping[Any, float] | None


class Detector:
    """Finds campaigns of fake profiles in a rating log, without labels or the attack's size.

    `false_alarms` is the share of the users that a scan may flag wrongly. Users in `allow`
    keep every rating, and those in `block` are always flagged. `threads` defaults to every core, and
    `device` to the CPU. `scheduler` is a Dask scheduler's address. `without` names stages,
    kinds of evidence or families of simulated attacks, to leave out for an ablation.

    Wherever ratings are asked for, give `Ratings`, a frame, a sparse matrix, a file, a Dask frame or a folder
    of Parquet files. `labels` maps some users to 1 (fake) or 0 (genuine), `genres` maps items to lists of
    names, and `evidence` maps users to an outside score, higher being more suspicious. `accounts` is a frame
    or a file of `user`, `created` and any keys that accounts may share, such as `device` or `ip`.
    """

    def __init__(
        self,
        seed: int = 0,
        false_alarms: float = FALSE_ALARMS,
        allow: Iterable[Any] = (),
        block: Iterable[Any] = (),
        threads: int | None = None,
        device: str | None = None,
        progress: bool = False,
        scheduler: str | None = None,
        without: Iterable[str] = (),
    ) -> None:
        self.seed, self.false_alarms, self.without = seed, false_alarms, as_tuple("without", without)
        self.allow, self.block = as_tuple("allow", allow), as_tuple("block", block)
        self.threads, self.device, self.progress, self.scheduler = threads, device, progress, scheduler
        self.model: Model | None = None
        self._settings()

    def __repr__(self) -> str:
        return f"Detector(seed={self.seed}, false_alarms={self.false_alarms}, fitted={self.fitted})"

    @property
    def fitted(self) -> bool:
        return self.model is not None

    def fit(
        self,
        ratings: Any,
        labels: Labels = None,
        genres: Genres = None,
        evidence: Evidence = None,
        accounts: Any = None,
    ) -> Detector:
        """Train on `ratings`, which may be under attack. An earlier fit is forgotten."""
        self.fit_scan(ratings, labels, genres, evidence, accounts)
        return self

    def fit_scan(
        self,
        ratings: Any,
        labels: Labels = None,
        genres: Genres = None,
        evidence: Evidence = None,
        accounts: Any = None,
    ) -> Verdict:
        """Train on `ratings` and judge them."""
        with self._open(ratings) as opened:
            log = opened(None, "time" in self.without)
            side = self._side(log, labels, evidence, accounts)
            verdict, self.model = detect(log, genre_bits(log.item_ids, genres), side, self._settings())
            reviews = opened.reviews("time" in self.without)
            return with_reviews(verdict, log, reviews, side, accounts, self._settings())

    def scan(
        self, ratings: Any, labels: Labels = None, evidence: Evidence = None, accounts: Any = None
    ) -> Verdict:
        """Judge `ratings`, such as the fitted log with the days since, without training again.

        To a model that the log has drifted from, genuine users look strange. Such a log, or a mere part of
        the fitted one, is judged by a fresh training, which is not kept. Users whom the fit had labelled
        genuine stay cleared.
        """
        model = self._fitted()
        with self._open(ratings) as opened:
            log = opened(model, not model.timed)
            if drift := signs_of_drift(model, log):
                log = opened(None, "time" in self.without)
            genres = np.append(model.scorer.statistics.genres, np.uint64(0))
            genres = genres[pd.Index(model.item_keys).get_indexer(log.item_keys)]
            side = self._side(log, labels, evidence, accounts)
            side = replace(side, allowed=side.allowed | (np.isin(log.keys, model.cleared) & ~side.condemned))
            verdict, _ = detect(log, genres, side, self._settings(), None if drift else model)
            reviews = opened.reviews("time" in self.without)
            verdict = with_reviews(verdict, log, reviews, side, accounts, self._settings())
        return replace(verdict, drifted=bool(drift), notes=(*drift, *verdict.notes))

    def score(self, profiles: Any) -> pd.DataFrame:
        """`user` and `score` for whole profiles, new or updated, each judged alone against the fit.

        Scores lie under a half, as those of unflagged users do: only `scan` sees campaigns, and flags.
        """
        model = self._fitted()
        with self._open(profiles) as opened:
            log, fitted = opened(model, not model.timed), model.scorer.statistics
            statistics = ItemStatistics(
                *(padded(table, len(log.item_keys)) for table in (fitted.sums, fitted.genres))
            )
            scorer = replace(model.scorer, statistics=statistics)
            scored = log.map_users(
                lambda lines, keys: scorer(lines, keys, find(scorer.reference.keys, keys) >= 0)
            )
            scores = unflagged_scores(Accounts.gather(scored, len(log.keys)).own_logits())
        return pd.DataFrame({"user": log.user_ids[log.places], "score": scores[log.places]})

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit and the settings that bear on a verdict. The file holds a sample of the ratings,
        under hashed ids: keep it as private as the log."""
        lists = {
            name: [str(entry) for entry in getattr(self, name)] for name in ("allow", "block", "without")
        }
        storage.save(
            path, {"seed": int(self.seed), "false_alarms": float(self.false_alarms), **lists}, self._fitted()
        )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Detector:
        settings, model = storage.load(path)
        detector = cls(**settings)
        detector.model = model
        return detector

    def _fitted(self) -> Model:
        if self.model is None:
            raise InputError("This detector is not fitted: call fit(ratings) first, or use shieldrec.scan.")
        return self.model

    def _settings(self) -> Settings:
        check_lists(self.allow, self.block)
        return Settings(self.seed, self.false_alarms, frozenset(self.without))

    def _open(self, ratings: Any) -> AbstractContextManager[Opened]:
        return open_log(ratings, Workers.of(self.threads, self.device, self.progress), self.scheduler)

    def _side(self, log: Log, labels: Labels, evidence: Evidence, accounts: Any) -> SideInformation:
        return SideInformation.of(log.user_ids, labels, evidence, self.allow, self.block, accounts)


def scan(
    ratings: Any,
    labels: Labels = None,
    *,
    genres: Genres = None,
    evidence: Evidence = None,
    accounts: Any = None,
    seed: int = 0,
    false_alarms: float = FALSE_ALARMS,
    allow: Iterable[Any] = (),
    block: Iterable[Any] = (),
    threads: int | None = None,
    device: str | None = None,
    progress: bool = False,
    scheduler: str | None = None,
) -> Verdict:
    """Fit a `Detector`, which describes the arguments, on `ratings` and judge them."""
    detector = Detector(seed, false_alarms, allow, block, threads, device, progress, scheduler)
    return detector.fit_scan(ratings, labels, genres, evidence, accounts)
