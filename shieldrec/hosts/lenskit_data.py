"""Between `Ratings` and LensKit's `Dataset`, and the same dataset less some rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from lenskit.data import Dataset, DatasetBuilder, from_interactions_df
from lenskit.data.container import DataContainer

from shieldrec.ratings import Ratings


def to_dataset(ratings: Ratings, source: Any = None) -> Dataset:
    """`ratings` as a LensKit `Dataset`, with the times and other typed columns of their `source` frame."""
    frame = ratings.to_frame().rename(columns={"user": "user_id", "item": "item_id"})
    if isinstance(source, pd.DataFrame) and len(source) == len(frame):
        own = source.select_dtypes(exclude=["object", "string"]).reset_index(drop=True).rename(columns=str)
        frame = own.assign(**{name: frame[name] for name in frame if name != "timestamp" or name not in own})
    return from_interactions_df(frame)


def to_frame(data: Dataset) -> pd.DataFrame:
    """The rows of the default interaction class, in stored order, under raw ids and our column names."""
    table = DatasetBuilder(data).build_container().tables[data.default_interaction_class()]
    frame = table.select([name for name in ("rating", "count", "timestamp") if name in table.column_names])
    users, items = (
        data.users.index[table["user_num"].to_numpy()],
        data.items.index[table["item_num"].to_numpy()],
    )
    return pd.DataFrame(
        {"user": users, "item": items, **{name: frame[name].to_pandas() for name in frame.column_names}}
    )


def select(data: Dataset, keep: np.ndarray) -> Dataset:
    """`data` with only the rows of `to_frame(data)` that `keep` marks.

    Users and items that lose all their rows leave the vocabularies, and every other relationship, so
    models treat them as unknown. The attributes of the rest stay.
    """
    if keep.all():
        return data
    container = DatasetBuilder(data).build_container()
    tables, scanned = dict(container.tables), data.default_interaction_class()
    rows, tables[scanned] = tables[scanned], tables[scanned].filter(keep)
    for entity in ("user", "item"):
        numbers = rows[f"{entity}_num"].to_numpy()
        stays = np.ones(tables[entity].num_rows, bool)
        stays[numbers] = False
        stays[numbers[keep]] = True
        tables[entity] = tables[entity].filter(stays)
        for name, relationship in container.schema.relationships.items():
            for alias, kind in relationship.entities.items():
                if (kind or alias) == entity:
                    tables[name] = _renumber(tables[name], f"{alias}_num", stays)
    return Dataset(DataContainer(container.schema, tables))  # type: ignore[abstract]


def _renumber(table: pa.Table, column: str, stays: np.ndarray) -> pa.Table:
    old = table[column].to_numpy()
    new = pa.array((np.cumsum(stays) - 1)[old], table[column].type)
    return table.set_column(table.column_names.index(column), column, new).filter(stays[old])
