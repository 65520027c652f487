"""Ratings that have been read, checked and sorted by user on a cluster."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from dask import delayed
from dask.delayed import Delayed
from distributed import Future

from shieldrec.detection.cluster.reading import Numbered, Reader, glimpse
from shieldrec.detection.cluster.shuffle import Census, pack, unpack
from shieldrec.detection.cluster.sources import Source, frame_source, is_parquet, parquet_source
from shieldrec.detection.cluster.tally import scale_of, tally
from shieldrec.detection.cluster.tasks import Cluster, connect
from shieldrec.files import as_ratings
from shieldrec.files.rating_sources import Reading
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale
from shieldrec.signals.timelines import id_keys
from shieldrec.tables.columns import describe_columns

SHARD_ROWS = 2_000_000
MOST_SHARDS = 256  # a shuffle takes the square of this in tasks


@dataclass(frozen=True, eq=False)
class Spread:
    """Users are in order of `keys`, and shard s holds those from `starts[s]` to `starts[s + 1]`. `places`
    puts them in order of appearance. `values` are ratings in the log's proportions. `parts` can read the
    source again, and `repeats` are its rows that were set aside for repeating a pair."""

    cluster: Cluster
    shards: list[Future]
    starts: np.ndarray
    user_ids: pd.Index
    keys: np.ndarray
    places: np.ndarray
    lengths: np.ndarray
    item_ids: pd.Index
    item_counts: np.ndarray
    timed: bool
    parts: list[Delayed]
    repeats: np.ndarray
    scale: Scale | None
    values: np.ndarray | None
    notes: tuple[str, ...]

    @property
    def npartitions(self) -> int:
        """As on a Dask frame, which is how a detector knows data that lives on a cluster."""
        return len(self.shards)


@contextmanager
def spread(data: Any, scheduler: str | None, progress: bool, **options: Unpack[Reading]) -> Iterator[Spread]:
    """Workers read a Dask frame or Parquet files themselves. Anything else is read here and sent to them."""
    if isinstance(data, Spread):
        yield data
        return
    with connect(scheduler, progress) as cluster:
        if is_parquet(data):
            yield _read(cluster, parquet_source(data), options)
        elif hasattr(data, "npartitions"):
            yield _read(cluster, frame_source(data), options)
        else:
            yield _send(cluster, as_ratings(data))


def _read(cluster: Cluster, source: Source, options: Reading) -> Spread:
    glimpses = cluster.client.compute([delayed(glimpse)(part, len(source.parts)) for part in source.parts])
    reader = Reader.of(source.name, list(cluster.results(glimpses, "Sampling", len(glimpses))), options)
    notes = [describe_columns(reader.table, reader.columns)]
    shared = cluster.share(reader)
    numbers = np.flatnonzero(np.diff(reader.starts)).tolist()
    parts = [delayed(Reader.read)(shared, source.parts[number], number) for number in numbers]
    shards, censuses, tallies = _shuffle(cluster, parts, int(reader.starts[-1]))
    scale = values = None
    if "rating" in reader.columns:
        scale, values, remarks = scale_of(tallies, reader)
        notes += remarks
    return _assemble(cluster, parts, shards, censuses, scale, values, notes)


def _send(cluster: Cluster, ratings: Ratings) -> Spread:
    own = {field.name: getattr(ratings, field.name) for field in fields(Ratings)}
    whole = Numbered(**own, rows=np.arange(len(ratings)))
    runs = np.array_split(whole.rows, len(whole) // SHARD_ROWS + 1)
    parts = [delayed(cluster.share(whole.take(rows))) for rows in runs]
    shards, censuses, _ = _shuffle(cluster, parts, len(whole))
    sent = _assemble(cluster, parts, shards, censuses, ratings.scale, ratings.values, [])
    return replace(sent, places=np.searchsorted(sent.keys, id_keys(ratings.user_ids)).astype(np.int32))


def _shuffle(
    cluster: Cluster, parts: list[Delayed], rows: int
) -> tuple[list[Future], list[Future], list[Any]]:
    """The shards and their censuses, and each part's tally. Of several faults, the earliest is raised."""
    count = min(rows // SHARD_ROWS + 1, MOST_SHARDS)
    packed = [delayed(_tally_and_pack)(part, count) for part in parts]
    unpacked = [delayed(unpack)(*(part[shard + 1] for part in packed)) for shard in range(count)]
    tasks = cluster.client.compute([*(s[side] for side in (0, 1) for s in unpacked), *(p[0] for p in packed)])
    tallies = list(cluster.results(tasks[2 * count :], "Reading", len(parts)))
    return tasks[:count], tasks[count : 2 * count], tallies


def _tally_and_pack(ratings: Numbered, shards: int) -> tuple[Any, ...]:
    return tally(ratings), *pack(ratings, shards)


def _assemble(
    cluster: Cluster,
    parts: list[Delayed],
    shards: list[Future],
    tasks: list[Future],
    scale: Scale | None,
    values: np.ndarray | None,
    notes: list[str],
) -> Spread:
    users, item_ids, repeats, counts, timed = (
        [],
        [],
        [],
        pd.Series(dtype=int, index=np.zeros(0, np.uint64)),
        False,
    )
    census: Census
    for census in cluster.results(tasks, "Sorting by user", len(tasks)):
        users.append(census.users)
        item_ids.append(census.item_ids)
        repeats.append(census.repeats)
        counts = pd.concat([counts, census.item_counts]).groupby(level=0, sort=False).sum()
        timed |= census.timed
    people, items = (pd.concat([part for part in table if len(part)]) for table in (users, item_ids))
    if repeated := sum(map(len, repeats)):
        notes.append(
            f"Set aside {repeated:,} row(s) that repeat a user-item pair; kept the latest, then the highest."
        )
    sizes = f"{counts.sum():,} rows by {len(people):,} users of {len(items):,} items"
    sizes += (f", on a scale {scale}" if scale else "") + ("" if timed else "; no times")
    return Spread(
        cluster,
        shards,
        np.cumsum([0, *map(len, users)]),
        _as_ids(people["id"]),
        people.index.to_numpy(),
        np.argsort(people["row"].to_numpy()).astype(np.int32),
        people["length"].to_numpy(copy=True),
        _as_ids(items),
        counts.reindex(items.index).to_numpy(),
        timed,
        parts,
        np.sort(np.concatenate(repeats)),
        scale,
        values,
        (f"Read on the cluster: {sizes}.", *notes),
    )


def _as_ids(ids: pd.Series) -> pd.Index:
    return pd.Index(ids.to_numpy(object) if isinstance(ids.dtype, pd.StringDtype) else ids.array)
