"""The tidy tables of a suite: every run, a row per scan, and the means with their intervals."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from shieldrec.evaluation.cells import FAILED, Cell
from shieldrec.evaluation.metrics import margin
from shieldrec.evaluation.trial import Row

MODEL = ["recommender", "settings"]
CONDITIONS = [
    "experiment",
    *MODEL,
    "attack",
    "size",
    "filler",
    "timestamps",
    "defence",
    "told",
    "log",
    "sample",
]
KEYS = [*CONDITIONS, "metric", "n"]
REPEATS = ["seed", "fold", "target"]
SIGNED = ("prediction_shift", "mean_shift", "gain", "gain_removed", "places_gained")
UNBOUNDED = r"mae|rmse|noise_floor|overshoot|others_named|.*_(shift|rank|gained)|(genuine|event)_.*_lost"


def runs_frame(cells: Iterable[tuple[str, Cell, list[Row]]]) -> pd.DataFrame:
    """A row per measurement of each experiment's cells. The clean log's attack is "none"."""
    records = []
    for experiment, cell, rows in cells:
        trial = cell.trial
        labels = {
            "experiment": experiment,
            "log": trial.log,
            "sample": trial.sample.name if trial.sample else None,
            "timestamps": trial.timestamps,
            "seed": trial.seed,
            "fold": trial.fold,
        } | (cell.campaign.labels if cell.campaign else {"attack": "none", "size": 0.0})
        records += [labels | row for row in rows if _reported(row)]
    runs = pd.DataFrame(records, columns=[*KEYS, *REPEATS, "value", "error"])
    return runs.astype({"n": "Int64", "fold": "Int64", "size": float, "filler": float, "value": float})


def _reported(row: Row) -> bool:
    return row["metric"] == FAILED or not np.isnan(row["value"])


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """The mean `value`, its 95% interval `low` to `high`, and the numbers of `runs` and `seeds` behind it.

    A seed's folds and targets share their data, so they are averaged first, and the interval is over seeds.
    """
    keys = [*KEYS, "error"]
    seeds = runs.groupby([*keys, "seed"], dropna=False, sort=False)["value"].agg(value="mean", runs="size")
    results = (
        seeds.reset_index()
        .groupby(keys, dropna=False, sort=False)
        .agg(
            value=("value", "mean"), deviation=("value", "std"), runs=("runs", "sum"), seeds=("seed", "size")
        )
        .reset_index()
    )
    half, metric = margin(results["deviation"], results["seeds"]), results["metric"].astype(str)
    results["low"] = (results["value"] - half).clip(np.where(metric.isin(SIGNED), -np.inf, 0))
    results["high"] = (results["value"] + half).clip(
        upper=np.where(metric.str.fullmatch(UNBOUNDED), np.inf, 1)
    )
    return results[[*KEYS, "value", "low", "high", "runs", "seeds", "error"]]


def by_scan(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per log and defence, and a column per metric, such as `f1` or `gain_removed at 10, svd`."""
    # The clean log is scanned once, and not for each of the targets that are watched on it.
    rows = runs[(runs["metric"] != FAILED) & ((runs["attack"] != "none") | runs["target"].isna())]
    model = [(", " + rows[column].astype("string")).fillna("") for column in MODEL]
    keys = [column for column in (*CONDITIONS, *REPEATS) if column not in MODEL]
    return side_by_side(rows, keys, metric_names(rows) + model[0] + model[1])


def metric_names(rows: pd.DataFrame) -> pd.Series:
    """Each row's metric, with its list length if it has one."""
    return rows["metric"].astype("string") + (" at " + rows["n"].astype("string")).fillna("")


def side_by_side(
    rows: pd.DataFrame, keys: list[str], names: pd.Series, column: str = "value"
) -> pd.DataFrame:
    """A row per combination of `keys`, with `column` spread out under `names`. Both keep their order."""
    groups = rows.groupby(keys, dropna=False, sort=False).ngroup()
    cells = rows[column].groupby([groups, names]).first().unstack().reindex(columns=names.unique())
    return pd.concat([rows[keys].groupby(groups).first(), cells], axis=1).reset_index(drop=True)


def failures(results: pd.DataFrame) -> pd.DataFrame:
    """The rows of `results` that record an error."""
    failed = results[results["metric"] == FAILED]
    return failed[
        ["experiment", "log", "recommender", "attack", "size", "filler", "defence", "runs", "error"]
    ]
