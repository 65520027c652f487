"""A source of ratings as parts that workers can load."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
from dask import delayed
from dask.delayed import Delayed

from shieldrec.errors import InputError
from shieldrec.tables.frames import with_named_levels

PART_ROWS = 2_000_000
ROW_BYTES = 64  # wider rows, such as those with a review's text, count for several

Rows = pa.Table | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Source:
    """Each part gives an Arrow table, whose ids are read as text, or a frame, whose ids keep their type."""

    name: str
    parts: list[Delayed]


def is_parquet(data: Any) -> bool:
    if not isinstance(data, str | os.PathLike):
        return False
    path = Path(data).expanduser()
    return any(path.glob("**/*.parquet")) or (path.suffix.lower() in (".parquet", ".pq") and path.is_file())


def parquet_source(path: str | os.PathLike[str]) -> Source:
    """Runs of row groups, in the order in which `read_ratings` would read them."""
    name = os.fspath(path)
    try:
        files = pyarrow.dataset.dataset(Path(path).expanduser().resolve(), partitioning="hive")
        groups = [group for file in files.get_fragments() for group in file.split_by_row_group()]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {error}") from error
    runs: list[list[Any]] = []
    room = 0
    for group in groups:
        size = max(group.row_groups[0].num_rows, group.row_groups[0].total_byte_size // ROW_BYTES)
        if size > room or not runs:
            runs.append([])
            room = PART_ROWS
        runs[-1].append(group)
        room -= size
    return Source(name, [delayed(_read)(run, files.schema, name) for run in runs])


def frame_source(frame: Any) -> Source:
    if getattr(frame, "ndim", None) != 2 or not hasattr(frame, "columns"):
        raise InputError(f"The ratings are a Dask {type(frame).__name__}. Give a Dask DataFrame.")
    return Source("the Dask frame", [delayed(with_named_levels)(part) for part in frame.to_delayed()])


def _read(groups: list[Any], schema: pa.Schema, name: str) -> pa.Table:
    columns = [column for column in schema.names if not column.startswith("__index_level")]
    try:
        return pa.concat_tables(group.to_table(schema, columns, use_threads=False) for group in groups)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"A worker cannot read {name} as Parquet: {error}. Check that the files are whole, and that "
            "every worker has them under the same path."
        ) from error
