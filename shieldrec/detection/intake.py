"""Open what the caller gave as a log, in this process or on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shieldrec.detection.log import Log, MemoryLog
from shieldrec.detection.model import Model
from shieldrec.detection.workers import Workers
from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale


@dataclass(frozen=True, eq=False)
class Opened:
    """`Ratings`, or their counterpart on a cluster."""

    ratings: Any
    workers: Workers

    def __call__(self, model: Model | None, untimed: bool) -> Log:
        """The log, coded as a fitted `model`'s log was, and without times if it is told so."""
        ratings, workers = self.ratings, self.workers
        if model and not model.timed and model.scorer.reference.sample.in_sequence != ratings.ordered:
            raise InputError(
                f"The detector was fitted on rows in {'no' if ratings.ordered else 'a stated'} order, unlike "
                "these: read both alike, with or without order= (--ordered), or fit a detector on these."
            )
        if isinstance(ratings, Ratings):
            coding = _coding(model, ratings.values, ratings.times is not None, ratings.scale)
            return MemoryLog.of(replace(ratings, times=None) if untimed else ratings, workers, *coding)
        from shieldrec.detection.cluster.log import ClusterLog

        coding = _coding(model, ratings.values, ratings.timed, ratings.scale)
        return ClusterLog.of(ratings, workers, *coding, untimed)

    def reviews(self, untimed: bool) -> Log | None:
        """The reviews among a log's events, as a log of ratings."""
        reviews = self.ratings.reviews()
        return None if reviews is None else Opened(reviews, self.workers)(None, untimed)


@contextmanager
def open_log(data: Any, workers: Workers, scheduler: str | None) -> Iterator[Opened]:
    """Reads `data` once, however many logs are made of it."""
    with workers.sole_use():
        if scheduler is None and not hasattr(data, "npartitions"):
            yield Opened(as_ratings(data), workers)
            return
        from shieldrec.detection.cluster.spread import spread

        with spread(data, scheduler, workers.progress) as shared:
            yield Opened(shared, workers)


def _coding(
    model: Model | None, values: np.ndarray | None, timed: bool, scale: Scale | None
) -> tuple[np.ndarray | None, Scale | None]:
    """The keys of the items that have codes already, and the scale to read the ratings on."""
    if model is None:
        return None, scale
    _check_alike(model, values, timed)
    return model.item_keys, model.scale


def _check_alike(model: Model, values: np.ndarray | None, timed: bool) -> None:
    """Ratings of another form than the fitted ones would all look strange, and genuine users be flagged."""
    scale, remedy = model.scale, "give ratings of the same form, or fit a detector on these."
    if model.timed and not timed:
        raise InputError(f"The detector was fitted on ratings with times, and these have none: {remedy}")
    if scale and values is None:
        raise InputError(f"The detector was fitted on ratings, and these rows have no rating: {remedy}")
    if scale and values is not None and np.mean((values < scale.low) | (values > scale.high)) > 0.05:
        raise InputError(
            f"The detector was fitted on ratings from {scale.low:g} to {scale.high:g}, and these run from "
            f"{values.min():g} to {values.max():g}: {remedy}"
        )
