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
from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.files.rating_sources import Reading, without_options
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale
from shieldrec.signals.timelines import id_keys
from shieldrec.tables.columns import describe_columns
from shieldrec.tables.event_rows import are_events, event_rows
from shieldrec.tables.rating_table import NO_IDS, NO_WEIGHT, WITHOUT_IDS, repeats_note, set_aside

SHARD_ROWS = 2_000_000
MOST_SHARDS = 256  # a shuffle takes the square of this in tasks


@dataclass(frozen=True, eq=False)
class Spread:
    """Users are in order of `keys`, and shard s holds those from `starts[s]` to `starts[s + 1]`. `places`
    puts them in order of appearance. `values` are ratings in the log's proportions. `parts` can read the
    source again."""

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
    scale: Scale | None = None
    star_scale: Scale | None = None
    values: np.ndarray | None = None
    ordered: bool = False
    notes: tuple[str, ...] = ()

    @property
    def npartitions(self) -> int:
        """As on a Dask frame, which is how a detector knows data that lives on a cluster."""
        return len(self.shards)

    def reviews(self) -> Spread | None:
        """As `Ratings.reviews`."""
        if self.star_scale is None:
            return None
        shards = [self.cluster.submit(_starred, shard) for shard in self.shards]
        counts = list(self.cluster.results(self.cluster.submit(_counts, shard) for shard in shards))
        lengths, raters = (pd.concat(side).groupby(level=0).sum() for side in zip(*counts, strict=True))
        if lengths.empty:
            return None
        users = np.searchsorted(self.keys, lengths.index.to_numpy())
        return replace(
            self,
            shards=shards,
            starts=np.searchsorted(users, self.starts),
            user_ids=self.user_ids[users],
            keys=self.keys[users],
            places=np.argsort(np.argsort(self.places)[users]).astype(np.int32),
            lengths=lengths.to_numpy(copy=True),
            item_ids=self.item_ids[pd.Index(id_keys(self.item_ids)).get_indexer(raters.index)],
            item_counts=raters.to_numpy(),
            scale=self.star_scale,
            star_scale=None,
        )


@contextmanager
def spread(data: Any, scheduler: str | None, progress: bool, **options: Unpack[Reading]) -> Iterator[Spread]:
    """Workers read a Dask frame or Parquet files themselves. Anything else is read here and sent to them."""
    if isinstance(data, Spread):
        yield data
        return
    with connect(scheduler, progress) as cluster:
        if not is_parquet(data) and not hasattr(data, "npartitions"):
            yield _send(cluster, as_ratings(data))
            return
        try:
            read = _read(cluster, parquet_source(data) if is_parquet(data) else frame_source(data), options)
        except InputError as error:
            if options:  # Only the command gives any, and it always does.
                raise
            reader = "read_ratings" if is_parquet(data) else "Ratings.from_frame"
            raise without_options(error, reader, " On a cluster, `shieldrec scan` takes them.") from None
        yield read


def _read(cluster: Cluster, source: Source, options: Reading) -> Spread:
    glimpses = cluster.client.compute([delayed(glimpse)(part, len(source.parts)) for part in source.parts])
    reader = Reader.of(source.name, list(cluster.results(glimpses, "Sampling", len(glimpses))), options)
    found, events = reader.columns, are_events(reader.columns)
    shared = cluster.share(reader)
    numbers = np.flatnonzero(np.diff(reader.starts)).tolist()
    parts = [delayed(Reader.read)(shared, source.parts[number], number) for number in numbers]
    shards, censuses, tallies = _shuffle(cluster, parts, int(reader.starts[-1]))
    identified = sum(rows for rows, _ in tallies)
    if not identified:
        raise reader.table.error(NO_IDS)
    notes = [describe_columns(reader.table, found), *set_aside(reader.starts[-1] - identified, WITHOUT_IDS)]
    if events:
        event_rows(reader.table, found, options, np.zeros(len(reader.table), bool))
        notes += reader.table.notes
    scales: dict[str, Any] = {}
    values = None
    if "rating" in found:
        scales, values, remarks = scale_of((levels for _, levels in tallies), reader)
        notes += remarks
    read, rows = _assemble(cluster, parts, shards, censuses)
    if not (pairs := int(read.lengths.sum())):
        raise reader.table.error(NO_WEIGHT)
    read = replace(read, **scales, values=values, ordered=bool(options.get("order")))
    if (reviews := read.reviews()) and reviews.lengths.sum() == pairs:
        read = reviews
    sizes = f"{pairs:,} rows by {len(read.keys):,} users of {len(read.item_ids):,} items"
    sizes += (f", on a scale {read.scale}" if read.scale else "") + ("" if read.timed else "; no times")
    return replace(read, notes=(f"Read on the cluster: {sizes}.", *notes, *repeats_note(rows, pairs, events)))


def _send(cluster: Cluster, ratings: Ratings) -> Spread:
    own = {field.name: getattr(ratings, field.name) for field in fields(Ratings)}
    whole = Numbered(**own, rows=np.arange(len(ratings)))
    runs = np.array_split(whole.rows, len(whole) // SHARD_ROWS + 1)
    parts = [delayed(cluster.share(whole.take(rows))) for rows in runs]
    sent, _ = _assemble(cluster, parts, *_shuffle(cluster, parts, len(whole))[:2])
    return replace(
        sent,
        places=np.searchsorted(sent.keys, id_keys(ratings.user_ids)).astype(np.int32),
        scale=ratings.scale,
        star_scale=ratings.star_scale,
        values=ratings.values,
        ordered=ratings.ordered,
    )


def _shuffle(
    cluster: Cluster, parts: list[Delayed], rows: int
) -> tuple[list[Future], list[Future], list[Any]]:
    """The shards and their censuses, and each part's length and tally. The earliest fault is raised."""
    count = min(rows // SHARD_ROWS + 1, MOST_SHARDS)
    packed = [delayed(_tally_and_pack)(part, count) for part in parts]
    unpacked = [delayed(unpack)(*(part[shard + 1] for part in packed)) for shard in range(count)]
    tasks = cluster.client.compute([*(s[side] for side in (0, 1) for s in unpacked), *(p[0] for p in packed)])
    tallies = list(cluster.results(tasks[2 * count :], "Reading", len(parts)))
    return tasks[:count], tasks[count : 2 * count], tallies


def _tally_and_pack(ratings: Numbered, shards: int) -> tuple[Any, ...]:
    return (len(ratings), tally(ratings)), *pack(ratings, shards)


def _assemble(
    cluster: Cluster, parts: list[Delayed], shards: list[Future], tasks: list[Future]
) -> tuple[Spread, int]:
    """The ratings without a scale or notes, and their number of rows before repeated pairs were merged."""
    users, item_ids, repeats, timed = [], [], 0, False
    counts = pd.Series(dtype=int, index=np.zeros(0, np.uint64))
    census: Census
    for census in cluster.results(tasks, "Sorting by user", len(tasks)):
        users.append(census.users)
        item_ids.append(census.item_ids)
        repeats += len(census.repeats)
        counts = pd.concat([counts, census.item_counts]).groupby(level=0, sort=False).sum()
        timed |= census.timed
    people, items = (pd.concat([one for one in table if len(one)] or table) for table in (users, item_ids))
    items = items[counts.index.get_indexer(items.index) >= 0]  # An item's every purchase may be cancelled.
    read = Spread(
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
    )
    return read, int(counts.sum()) + repeats


def _starred(shard: Numbered) -> Numbered:
    return shard.starred()


def _counts(shard: Numbered) -> tuple[pd.Series, pd.Series]:
    """The number of rows of each user and of each item, by key."""
    return pd.Series(np.bincount(shard.users), shard.user_ids), pd.Series(
        np.bincount(shard.items), shard.item_ids
    )


def _as_ids(ids: pd.Series) -> pd.Index:
    return pd.Index(ids.to_numpy(object) if isinstance(ids.dtype, pd.StringDtype) else ids.array)
