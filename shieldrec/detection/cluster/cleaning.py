"""Write the source's rows that stay, a part at a time."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from dask import delayed

from shieldrec.detection.cluster.reading import Numbered, rated
from shieldrec.detection.cluster.spread import Spread
from shieldrec.files.input_rows import header_line, kept_lines, text_batches
from shieldrec.verdict import Verdict


def write_clean(path: Path, verdict: Verdict, spread: Spread) -> np.ndarray:
    """Workers make the text and this process writes it, so they need no access to `path`.

    Returns the totals of the whole log and of the rows removed: each item's raters, over their ratings' sum.
    """
    cluster, users = spread.cluster, verdict.users
    brief = Verdict(users[users["flagged"]], dropped=verdict.dropped)
    shared = cluster.share(brief), cluster.share(spread.repeats)
    tasks = (cluster.client.compute(delayed(_clean)(part, *shared)) for part in spread.parts)
    totals = np.zeros((2, 2, len(spread.item_ids)))
    with path.open("wb") as file:
        for header, text, item_ids, sums in cluster.results(tasks, "Writing", len(spread.parts)):
            file.writelines(text if file.tell() else [header, *text])
            totals[:, :, spread.item_ids.get_indexer(item_ids)] += sums
    return totals


def _clean(
    part: Numbered, verdict: Verdict, repeats: np.ndarray
) -> tuple[bytes, list[bytes], pd.Index, np.ndarray]:
    assert part.source is not None
    table, pairs = part.source
    text = list(kept_lines(text_batches(table), pairs, verdict))
    part = rated(part.take(~np.isin(part.rows, repeats)))
    keep = verdict.keeps_rows(part)
    values = 1 if part.values is None else part.values
    sums = [
        [np.bincount(part.items, chosen * weight, part.n_items) for weight in (1, values)]
        for chosen in (np.ones(len(part)), ~keep)
    ]
    return header_line(table), text, part.item_ids, np.array(sums)
