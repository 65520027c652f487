"""A Surprise `Dataset` that keeps its times."""

from __future__ import annotations

from typing import Any

from surprise import Dataset, Reader, Trainset
from surprise.dataset import DatasetAutoFolds

from shieldrec.errors import InputError
from shieldrec.scale import Scale
from shieldrec.tables.pairs import Pairs

Row = tuple[Any, Any, float, float | None]


class TimedDataset(DatasetAutoFolds):
    """A `Dataset` whose trainsets remember their own rows, in order and with their times.

    Every splitter builds its folds through `construct_trainset`, so a fold never holds a test row.
    """

    def __init__(self, rows: list[Row], rating_scale: tuple[float, float]) -> None:
        Dataset.__init__(self, Reader(rating_scale=rating_scale))
        self.has_been_split = False
        self.raw_ratings = rows

    def construct_trainset(self, raw_trainset: list[Row]) -> Trainset:
        trainset = super().construct_trainset(raw_trainset)
        trainset.raw_rows, trainset.from_ratings = list(raw_trainset), True
        return trainset


def to_dataset(ratings: Pairs) -> TimedDataset:
    """`ratings` as a Surprise `Dataset`, in the same order."""
    if ratings.values is None:
        raise InputError("Surprise needs a rating column, and this log has none: use the implicit library.")
    scale = ratings.scale or Scale.of(ratings.values)
    users, items = ratings.user_ids[ratings.users].tolist(), ratings.item_ids[ratings.items].tolist()
    times = [None] * len(ratings) if ratings.times is None else ratings.times.tolist()
    rows = list(zip(users, items, ratings.values.tolist(), times, strict=True))
    return TimedDataset(rows, (scale.low, scale.high))
