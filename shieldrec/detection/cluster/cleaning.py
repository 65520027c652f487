"""Write the source's rows that stay, a part at a time."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from dask import delayed

from shieldrec.detection.cluster.reading import Numbered
from shieldrec.detection.cluster.spread import Spread
from shieldrec.files.input_rows import header_line, kept_lines, text_batches
from shieldrec.signals.timelines import id_keys
from shieldrec.verdict import Verdict


def write_clean(path: Path, verdict: Verdict, spread: Spread) -> np.ndarray:
    """Workers make the text and this process writes it, so they need no access to `path`.

    Returns the totals of the whole log and of the rows removed: each item's raters, over their ratings' sum.
    """
    cluster, dropped = spread.cluster, verdict.dropped
    flagged = verdict.users[verdict.users["flagged"]]
    by_id = cluster.share(Verdict(flagged, dropped=dropped))
    tasks = (cluster.client.compute(delayed(_clean)(part, by_id)) for part in spread.parts)
    with path.open("wb") as file:
        for header, text in cluster.results(tasks, "Writing", len(spread.parts)):
            file.writelines(text if file.tell() else [header, *text])

    by_key = cluster.share(Verdict(_keyed(flagged, "user"), dropped=_keyed(dropped, "user", "item")))
    totals, items = np.zeros((2, 2, len(spread.item_ids))), pd.Index(id_keys(spread.item_ids))
    for keys, sums in cluster.results(cluster.submit(_totals, shard, by_key) for shard in spread.shards):
        totals[:, :, items.get_indexer(keys)] += sums
    return totals


def _clean(part: Numbered, verdict: Verdict) -> tuple[bytes, list[bytes]]:
    assert part.source is not None
    table, pairs = part.source
    return header_line(table), list(kept_lines(text_batches(table), pairs, verdict))


def _keyed(table: pd.DataFrame, *roles: str) -> pd.DataFrame:
    """With keys for ids, as a shard has them."""
    return table.assign(**{role: id_keys(pd.Index(table[role])) for role in roles})


def _totals(shard: Numbered, verdict: Verdict) -> tuple[pd.Index, np.ndarray]:
    values = 1 if shard.values is None else shard.values
    sums = [
        [np.bincount(shard.items, chosen * weight, shard.n_items) for weight in (1, values)]
        for chosen in (np.ones(len(shard)), ~verdict.keeps_rows(shard))
    ]
    return shard.item_ids, np.array(sums)
