"""Claims that a suite states in advance, and whether its results bear them out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pandas as pd

from shieldrec.errors import InputError
from shieldrec.evaluation.checks import refuse_unknown
from shieldrec.evaluation.metrics import margin
from shieldrec.evaluation.results import KEYS, REPEATS


@dataclass(frozen=True)
class Claim:
    """In `experiment`, `metric` rises along `ascending`, whose entries select rows by their columns."""

    text: str
    experiment: str
    metric: str
    ascending: tuple[Mapping[str, Any], ...]
    where: Mapping[str, Any]

    @classmethod
    def parse(cls, table: Mapping[str, Any], experiments: list[str]) -> Claim:
        """A bare name in `ascending` stands for a recommender."""
        refuse_unknown("claim key", table, ["text", "experiment", "metric", "ascending", "where"])
        order, where = table.get("ascending"), table.get("where", {})
        complete = {"text", "metric"} <= {*table} and isinstance(where, Mapping)
        if not complete or not isinstance(order, list) or len(order) < 2:
            raise InputError(
                f"The claim {dict(table)!r} needs `text`, `metric` and two or more in `ascending`."
            )
        experiment = table.get("experiment", experiments[0])
        refuse_unknown("experiment", [experiment], experiments)
        entries = tuple(entry if isinstance(entry, Mapping) else {"recommender": entry} for entry in order)
        refuse_unknown("column", [column for entry in (*entries, where) for column in entry], KEYS)
        return cls(str(table["text"]), experiment, table["metric"], entries, where)


def judge(claims: Iterable[Claim], runs: pd.DataFrame) -> pd.DataFrame:
    """For each claim its `outcome`, the `means` compared, and the `differences` between neighbours.

    Runs are paired by seed, fold and target. A claim "holds" if the 95% interval of every difference, over
    the seeds, lies above zero, "does not hold" if one lies below, and is otherwise "not shown".
    """
    return pd.DataFrame(
        [_judge(claim, runs) for claim in claims], columns=["claim", "outcome", "means", "differences"]
    )


def _judge(claim: Claim, runs: pd.DataFrame) -> tuple[str, str, str, str]:
    common = {"experiment": claim.experiment, "metric": claim.metric, **claim.where}
    samples = [_select(runs, common | dict(entry)) for entry in claim.ascending]
    names = [" with ".join(map(str, entry.values())) for entry in claim.ascending]
    means = "; ".join(f"{name} {sample.mean():.4f}" for name, sample in zip(names, samples, strict=True))
    gaps = [(higher - lower).dropna().groupby("seed").mean() for lower, higher in pairwise(samples)]
    intervals = [(gap.mean(), float(margin(gap.std(), len(gap)))) for gap in gaps]
    if any(gap.empty for gap in gaps):
        outcome = "not measured"
    elif all(mean > half for mean, half in intervals):
        outcome = "holds"
    else:
        outcome = "does not hold" if any(mean < -half for mean, half in intervals) else "not shown"
    return claim.text, outcome, means, "; ".join(f"by {mean:.4f} ± {half:.4f}" for mean, half in intervals)


def _select(runs: pd.DataFrame, wanted: Mapping[str, Any]) -> pd.Series:
    for column, value in wanted.items():
        runs = runs[runs[column].isin([value])]
    return runs.groupby([runs[column].astype("string").fillna("") for column in REPEATS])["value"].mean()
