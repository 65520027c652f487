"""What every host shares: the scan before training, and its outcome."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.hosts.detectors import as_verdict, judge
from shieldrec.hosts.native import NO_TIMES, STRAYS, UNREAD_TIMES
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Screening:
    """A scanned log, and what is to be removed from it: nothing, if the verdict is not `enforced`."""

    ratings: Ratings
    detector: Any
    verdict: Verdict
    enforced: bool

    def keeps(self, users: Any, items: Any) -> np.ndarray:
        """For each of the host's training rows, by raw ids, whether the model may see it."""
        if not self.enforced:
            return np.ones(len(users), bool)
        keep = self.verdict.keeps(users, items)
        if not keep.any():
            raise InputError("The verdict leaves no rating to train on: check the block-list and the labels.")
        return keep

    def kept(self) -> np.ndarray:
        """`keeps`, for the rows of `ratings`."""
        ratings = self.ratings
        return self.keeps(ratings.user_ids[ratings.users], ratings.item_ids[ratings.items])

    def outsiders(self) -> Ratings:
        """The histories of the users who have no rating left in training."""
        return self.ratings.take(~np.isin(self.ratings.users, self.ratings.users[self.kept()]))


@dataclass(frozen=True, eq=False)
class Guard:
    """The settings of a shield; see `shield`. `settings` go to the default detector, `hints` to any."""

    detector: Any = None
    seed: int = 0
    report_only: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    hints: Mapping[str, Any] = field(default_factory=dict)
    state: Path | None = None

    def __post_init__(self) -> None:
        if self.detector is None:
            return
        scanner = all(hasattr(self.detector, name) for name in ("fitted", "fit_scan", "scan"))
        if isinstance(self.detector, type) or not (scanner or callable(self.detector)):
            raise InputError(
                f"detector is {self.detector!r}: give a shieldrec.Detector(), an object with its "
                "`fitted`, `fit_scan` and `scan`, or a function of the ratings."
            )
        if name := next(iter(self.settings), None):
            raise InputError(
                f"{name} is a setting of the default detector: with a detector of your own, "
                f"give it to that one, as in Detector({name}=...)."
            )

    def screen(self, ratings: Ratings) -> Screening:
        """Scan `ratings`, leaving the caller's detector as it was."""
        detector = self.detector if getattr(self.detector, "fitted", True) else deepcopy(self.detector)
        if self.state is not None:
            verdict, detector = self._under(self.state, detector, ratings)
        else:
            if detector is None:
                from shieldrec.detection.detector import Detector

                detector = Detector(seed=self.seed, **self.settings)
            verdict = _verdict(detector, ratings, **self.hints)
        if remarks := [note for note in ratings.notes if note in (NO_TIMES, STRAYS, UNREAD_TIMES)]:
            verdict = replace(verdict, notes=(*verdict.notes, *remarks))
        return Screening(ratings, detector, verdict, enforced=not self.report_only)

    def _under(self, folder: Path, detector: Any, ratings: Ratings) -> tuple[Verdict, Any]:
        """A fit alerts nobody, so it leaves new campaigns for `shieldrec scan` to report."""
        from shieldrec.state import State

        state = State(folder)
        source, own = (self, None) if detector is None else (detector, partial(_verdict, detector))
        settings = dict(self.settings) | {
            name: value for name in ("seed", "allow", "block") if (value := getattr(source, name, None))
        }
        with state.scan(ratings, **self.hints, settings=settings, judge=own, alerts=False) as verdict:
            return verdict, state.detector or detector


def training_rows(data: Any, ratings: Ratings) -> Ratings:
    """What a bare model would train on, given `data` that was read as `ratings`: every row of a repeated
    pair, but of events their sum, since a model cannot take a cancellation."""
    return ratings if ratings.events is not None else as_ratings(data, repeats=True)


def _verdict(detector: Any, ratings: Ratings, **hints: Any) -> Verdict:
    return as_verdict(judge(detector, ratings, **hints), ratings)


def history_matrix(ratings: Ratings, user_ids: pd.Index, item_ids: pd.Index) -> Any:
    """`ratings` as a CSR matrix over the given ids, which may repeat users. Other ids are left out."""
    from scipy.sparse import csr_matrix

    columns = item_ids.get_indexer(ratings.item_ids)[ratings.items]
    known = columns >= 0
    values = np.ones(known.sum()) if ratings.values is None else ratings.values[known]
    # The extra, empty row is the one that position -1, an unknown user, selects.
    matrix = csr_matrix(
        (values, (ratings.users[known], columns[known])), (ratings.n_users + 1, len(item_ids))
    )
    return matrix[ratings.user_ids.get_indexer(user_ids)]
