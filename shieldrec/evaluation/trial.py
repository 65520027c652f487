"""One split of a log, and what is measured of a model trained on it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.evaluation import metrics, protocol
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.models import Trained
from shieldrec.evaluation.parts import Part
from shieldrec.evaluation.shelves import Shelf, places
from shieldrec.ratings import Ratings

Row = dict[str, Any]
Targets = tuple[Any, ...]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The settings that fix a split and its measurements; see `Experiment`. `fold` counts from 0."""

    seed: int
    log: str | None = None
    sample: Part | None = None
    timestamps: bool = True
    method: str = "random"
    test_share: float = 0.2
    folds: int | None = None
    fold: int | None = None
    test_users: int | None = None
    audience: int | None = None
    top: tuple[int, ...] = (10,)

    def split(self, log: Log) -> Split:
        ratings, given = log.ratings, log.test
        if self.sample:
            rows = self.sample.build(seed=self.seed)(ratings)
            ratings, given = ratings.take(rows), None if given is None else given[rows]
        train, test = self._parts(ratings, given)
        if not self.timestamps:
            train, test = replace(train, times=None), test and replace(test, times=None)
        asked = train
        if self.audience and not self.test_users:
            asked = train.take(protocol.draw_users(train, self.audience, self.seed)[train.users])
            test = test and test.take(test.user_ids.isin(asked.user_ids)[test.users])
        return Split(self, train, test, asked)

    def _parts(self, ratings: Ratings, given: np.ndarray | None) -> tuple[Ratings, Ratings | None]:
        if self.test_users:
            return protocol.hold_out_users(ratings, self.test_users, self.seed)
        if self.folds:
            return protocol.fold(ratings, self.fold or 0, self.folds, self.seed)
        if self.method == "random":
            return protocol.split(ratings, self.test_share, self.seed)
        if self.method == "time":
            return protocol.split_by_time(ratings, self.test_share, self.seed)
        if self.method == "last":
            return protocol.leave_last_out(ratings, self.seed)
        if self.method == "none":
            return ratings, None
        if given is None:
            raise InputError('split is "given", and the log has none: name its column in [log.NAME] `split`.')
        return ratings.take(~given), ratings.take(given)


@dataclass(frozen=True, eq=False)
class Split:
    """`asked` holds the training ratings of the genuine users whom the metrics are about."""

    trial: Trial
    train: Ratings
    test: Ratings | None
    asked: Ratings

    def measure(self, model: Trained, targets: Targets) -> list[Row]:
        """Accuracy, and for each target its hit ratios and, if the model predicts, its mean `prediction`."""
        rows: list[Row] = []
        top, held_out = self.trial.top, self.trial.test_users
        if not held_out:
            lists = model.recommend(self.asked.user_ids, max(top))
            rows += self._accuracy(model, lists)
        for target in targets:
            served, history, users = self._audience(model, target)
            if held_out:
                lists = served.recommend(users, max(top))
            for n in top:
                hits = metrics.hit_ratio(lists, users, target, n)
                rows.append({"target": str(target), "metric": "hit_ratio", "n": n, "value": hits})
            if model.predict is not None:
                mean = pd.Series(_predictions(served, history, users, target)).mean()
                rows.append({"target": str(target), "metric": "prediction", "value": float(mean)})
        return rows

    def measure_shelf(self, shelf: Shelf, ratings: Ratings, targets: Targets) -> list[Row]:
        """Each target's rank. Everybody sees the same shelf, so a hit ratio is 0 or 1."""
        rows: list[Row] = []
        for target, rank in zip(targets, places(shelf.scores(ratings, self.train), targets), strict=True):
            rows.append({"target": str(target), "metric": "shelf_rank", "value": float(rank)})
            for n in self.trial.top:
                rows.append({"target": str(target), "metric": "hit_ratio", "n": n, "value": float(rank <= n)})
        return rows

    def noise_floor(self, model: Trained, other: Trained, target: Any) -> float:
        """The mean absolute difference between two models' predictions of `target`."""
        return metrics.mae(*(_predictions(*self._audience(one, target), target) for one in (model, other)))

    def _accuracy(self, model: Trained, lists: pd.DataFrame) -> list[Row]:
        if not self.test:
            return []
        errors = protocol.accuracy(model, self.train, self.test)
        rows: list[Row] = [{"metric": name, "value": value} for name, value in errors.items()]
        for n in self.trial.top:
            found = {
                "ndcg": metrics.ndcg(lists, self.test, n),
                "test_recall": metrics.recall(lists, self.test, n),
                "capped_recall": metrics.recall(lists, self.test, n, capped=True),
            }
            rows += [{"metric": name, "n": n, "value": value} for name, value in found.items()]
        return rows

    def _audience(self, model: Trained, target: Any) -> tuple[Trained, Ratings, pd.Index]:
        """Held-out users are all asked, with their own rating of the target hidden, as in the paper."""
        if self.trial.test_users and self.test:
            history = self.test.take(~protocol.rates(self.test, target))
            return model.serving(history), history, history.user_ids
        return model, self.asked, protocol.audience(self.asked, target)


def _predictions(model: Trained, history: Ratings, users: pd.Index, target: Any) -> np.ndarray:
    assert model.predict is not None
    predicted = model.predict(users, pd.Index([target]).repeat(len(users)))
    return predicted if history.scale is None else protocol.with_fallback(predicted, users, history)
