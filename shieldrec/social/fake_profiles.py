"""Fake accounts from their profiles, by DeepProfile's network."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.social.findings import Findings, conclude
from shieldrec.social.learning import UNKNOWN, Labels, align, cross_fit
from shieldrec.social.profile_columns import encode
from shieldrec.threads import single_threaded


@single_threaded()
def profiles(
    table: pd.DataFrame,
    labels: Labels | None = None,
    pooling: str = "dynamic",
    drop: Sequence[str] = (),
    seed: int = 0,
    progress: bool = False,
) -> Findings:
    """Score each row of a table of numeric, category and text columns, other than those in `drop`.

    Ids and, failing `labels`, the labels come from the columns that `read_profiles` found, or else from
    `id` (or `user` or `account`) and `label`. Neither is ever a feature. Without ids, the index serves.
    `progress` shows bars for the folds and their training steps.
    """
    from shieldrec.social.profile_network import network  # only this method pays for importing torch

    if strangers := [name for name in drop if name not in table]:
        raise InputError(f"drop names {strangers[0]!r}, but the columns are {list(table)}")
    labels = labels_in(table) if labels is None else labels
    table = by_id(table).drop(columns=[*drop, _label_column(table)], errors="ignore")
    table = table.iloc[table.index.astype(str).argsort()]  # row order plays no part
    truth = align(labels, table.index, "profiles")
    columns = encode(table, seed)
    scores = cross_fit(network(columns, truth, pooling, seed, progress), truth, seed, progress=progress)
    notes = [f"There are {len(table):,} profiles, described by {', '.join(map(str, table))}."]
    notes += _giveaways(columns.values[truth != UNKNOWN], truth[truth != UNKNOWN])
    return conclude(columns.values, scores, scores >= 0.5, truth, notes)


def by_id(table: pd.DataFrame) -> pd.DataFrame:
    """`table`, indexed by its accounts' ids."""
    if ids := [name for name in (table.attrs.get("id"), "id", "user", "account") if name in table]:
        table = table.set_index(ids[0])
    if table.index.has_duplicates:
        raise InputError(f"the id {table.index[table.index.duplicated()][0]!r} has two profiles; keep one")
    return table


def labels_in(table: pd.DataFrame) -> Labels:
    profiles, column = by_id(table), _label_column(table)
    if column not in profiles:
        raise InputError("profiles learns from labels: give some, or add a column named label")
    return profiles[column].dropna().to_dict()


def _label_column(table: pd.DataFrame) -> str:
    return table.attrs.get("label") or "label"


def _giveaways(values: pd.DataFrame, truth: np.ndarray) -> list[str]:
    return [
        f"The column {name} splits the labels exactly. If it was derived from them, drop it."
        for name, column in values.items()
        if column.nunique(dropna=False) == 2 and column.groupby(truth).nunique(dropna=False).max() == 1
    ]
