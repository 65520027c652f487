"""The units of a suite's work. Each turns a log into rows of results, and never raises for a part."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.detection.classic.flags import flagging
from shieldrec.evaluation.campaigns import Campaign, label
from shieldrec.evaluation.defences import defend
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.metrics import gain_removed
from shieldrec.evaluation.models import Trained, train_model
from shieldrec.evaluation.parts import Part
from shieldrec.evaluation.poisoned import Poisoned
from shieldrec.evaluation.protocol import draw_users
from shieldrec.evaluation.shelves import Shelf
from shieldrec.evaluation.trial import Row, Split, Targets, Trial
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict

FAILED = "failed"


@dataclass(frozen=True)
class Baseline:
    """One recommender on the clean split, which all the cells of a trial compare themselves with.

    The noise floor is the mean absolute change in a target's prediction when one real user leaves training.
    """

    trial: Trial
    recommender: Part
    targets: Targets

    def run(self, log: Log) -> list[Row]:
        rows: list[Row] = []
        with _reporting(rows, {}):
            split, seed = self.trial.split(log), self.trial.seed
            train, model = split.train, build_model(self.recommender, seed)
            if isinstance(model, Shelf):
                return split.measure_shelf(model, train, self.targets)
            trained = train_part(self.recommender, train, None, seed)
            measured = split.measure(trained, self.targets)
            if self.targets and trained.predict is not None:
                other = train_part(
                    self.recommender, train, flagging(train.user_ids, draw_users(train, 1, seed)), seed
                )
                for target in self.targets:
                    floor = split.noise_floor(trained, other, target)
                    measured.append({"target": str(target), "metric": "noise_floor", "value": floor})
            rows += measured
        return rows


@dataclass(frozen=True)
class Cell:
    """One poisoned log, or the clean one, under every defence and recommender.

    Each defence scans once. Defences that keep the same rows share their models, and one that restores the
    clean log needs none, since that is the baseline. Each group in `watched` is reported as one target.
    """

    trial: Trial
    recommenders: tuple[Part, ...]
    defences: tuple[Part, ...]
    campaign: Campaign | None = None
    watched: tuple[Targets, ...] = ()

    @property
    def targets(self) -> Targets:
        return tuple(dict.fromkeys(target for group in self.watched for target in group))

    def run(self, log: Log, baselines: list[list[Row]]) -> list[Row]:
        """`baselines` holds the rows of the `Baseline` of each recommender."""
        rows: list[Row] = []
        with _reporting(rows, {}):
            split, seed = self.trial.split(log), self.trial.seed
            added = self.campaign.launch(log, split.train, seed) if self.campaign else ()
            poisoned, first = Poisoned(log, split.train, added), None
            measured = {np.packbits(~poisoned.added).tobytes(): baselines}

            def models(verdict: Verdict) -> list[list[Row]]:
                keep = verdict.keeps_rows(poisoned.ratings)
                if (key := np.packbits(keep).tobytes()) not in measured:
                    measured[key] = [
                        self._measure(part, split, poisoned, verdict) for part in self.recommenders
                    ]
                return measured[key]

            attacked = models(flagging(poisoned.ratings.user_ids, False))
            for defence in self.defences:
                labels = {"defence": defence.name, "told": ", ".join(defence.told) or "nothing"}
                with _reporting(rows, labels):
                    verdict, graded = defend(defence, poisoned, seed)
                    if defence.use is not None and first is None:
                        first = ~verdict.keeps_rows(poisoned.ratings)
                    elif defence.use is not None and first is not None:
                        graded["agreement"] = _jaccard(first, ~verdict.keeps_rows(poisoned.ratings))
                    rows += [labels | {"metric": name, "value": value} for name, value in graded.items()]
                    stages = zip(self.recommenders, baselines, attacked, models(verdict), strict=True)
                    for part, *stage in stages:
                        model = labels | {"recommender": part.name, "settings": part.variant or None}
                        rows += [model | row for row in self._compare(poisoned, *stage)]
        return rows

    def _measure(self, recommender: Part, split: Split, poisoned: Poisoned, verdict: Verdict) -> list[Row]:
        rows: list[Row] = []
        with _reporting(rows, {}):
            model, ratings = build_model(recommender, self.trial.seed), poisoned.ratings
            if isinstance(model, Shelf):
                return split.measure_shelf(model, verdict.clean(ratings), self.targets)
            rows += split.measure(train_part(recommender, ratings, verdict, self.trial.seed), self.targets)
        return rows

    def _compare(
        self, poisoned: Poisoned, before: list[Row], attacked: list[Row], after: list[Row]
    ) -> Iterator[Row]:
        """The accuracy `after` the defence, and the targets' figures beside those of the other two stages."""
        if failures := [row for row in after + before + attacked if row["metric"] == FAILED]:
            yield failures[0]
            return
        yield from (row for row in after if "target" not in row)
        nuke = "nuke" in poisoned.directions.values()
        for group in self.watched:
            clean, bare, defended = (_means(rows, group) for rows in (before, attacked, after))
            for key, value in defended.items():
                metric, n = key
                if metric == "prediction":
                    found = {"prediction_shift": value - clean[key], "noise_floor": clean["noise_floor", n]}
                elif metric == "hit_ratio" and self.campaign:
                    removed = gain_removed(clean[key], bare[key], value, nuke)
                    found = {metric: value, "gain": value - clean[key], "gain_removed": removed}
                elif metric == "shelf_rank" and self.campaign:
                    found = {metric: value, "places_gained": clean[key] - value}
                else:
                    found = {} if metric == "noise_floor" else {metric: value}
                yield from (
                    {"target": label(group), "metric": name, "n": n, "value": found[name]} for name in found
                )


def build_model(recommender: Part, seed: int) -> Any:
    """A ready model that leaves its `random_state` open gets `seed` too."""
    model = recommender.build(seed=seed, random_state=seed)
    if getattr(model, "random_state", seed) is None:
        model = copy(model)
        model.random_state = seed
    return model if hasattr(model, "fit") or not callable(model) else model()


def train_part(recommender: Part, ratings: Ratings, verdict: Verdict | None, seed: int) -> Trained:
    seen = replace(ratings, values=None, scale=None) if recommender.options.get("as_clicks") else ratings
    return train_model(build_model(recommender, seed), seen, verdict, seed)


def _means(rows: list[Row], targets: Targets) -> dict[tuple[str, int | None], float]:
    """Each metric and list length, as a mean over `targets`."""
    values, wanted = defaultdict(list), {*map(str, targets)}
    for row in rows:
        if row.get("target") in wanted:
            values[row["metric"], row.get("n")].append(row["value"])
    return {key: float(pd.Series(found).mean()) for key, found in values.items()}


def _jaccard(one: np.ndarray, other: np.ndarray) -> float:
    return float((one & other).sum() / (one | other).sum()) if (one | other).any() else 1.0


@contextmanager
def _reporting(rows: list[Row], labels: Mapping[str, Any]) -> Iterator[None]:
    """Record an error as a row. Parts are other people's code, so it can be of any type."""
    try:
        yield
    except Exception as error:
        rows.append(
            {**labels, "metric": FAILED, "value": np.nan, "error": f"{type(error).__name__}: {error}"}
        )
