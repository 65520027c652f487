"""The headline tables of a suite, which the terminal and `results.tex` share."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from shieldrec.evaluation.results import CONDITIONS, metric_names, side_by_side
from shieldrec.report.benchmark_plots import usual_length

HARM = ["hit_ratio", "gain_removed", "shelf_rank", "prediction_shift", "noise_floor"]
ACCURACY = ["mae", "test_recall", "ndcg"]
DETECTION = ["f1", "auc", "precision_at_100", "item_auc", "target_ratings_removed", "overshoot"]
LOSSES = ["genuine_users_lost", "genuine_ratings_lost"]
HEADLINES = HARM + ACCURACY + DETECTION + LOSSES


@dataclass(frozen=True, eq=False)
class Table:
    """Some `rows` of the results, all of them about `metrics`."""

    heading: str
    rows: pd.DataFrame
    metrics: list[str]


def headline_tables(results: pd.DataFrame) -> list[Table]:
    """For each experiment: harm, accuracy on the clean log, and detection, as far as it measured them."""
    tables = []
    for name, rows in results[results["value"].notna()].groupby("experiment", sort=False):
        modelled = rows["recommender"].notna()
        for heading, part, metrics in (
            ("the target", rows[modelled], HARM),
            ("accuracy with no attack", rows[modelled & (rows["attack"] == "none")], ACCURACY),
            ("the defences", rows[~modelled & (rows["defence"] != "none")], DETECTION + LOSSES),
        ):
            if len(part := part[part["metric"].isin(metrics)]):
                tables.append(Table(f"{name}: {heading}", part, metrics))
    return tables


def overview(results: pd.DataFrame, metrics: list[str], column: str = "value") -> pd.DataFrame:
    """`metrics`, a column each, by the conditions that vary, at the list length nearest 10."""
    rows = usual_length(results[results["metric"].isin(metrics)])
    always = [
        "recommender",
        "attack",
        "defence",
        "log",
        *(["told"] if (rows["told"] != "nothing").any() else []),
    ]
    varying = [name for name in CONDITIONS[1:] if rows[name].nunique() > 1 or name in always]
    shown = [name for name in dict.fromkeys(["log", "sample", *varying]) if rows[name].notna().any()]
    shown = [name for name in shown if name != "sample" or rows[name].nunique(dropna=False) > 1]
    names = metric_names(rows)
    order = names[rows["metric"].map(metrics.index).sort_values(kind="stable").index].unique()
    return side_by_side(rows, shown, names, column)[[*shown, *order]]
