"""The page of a suite, its plots as files, and its summary for a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from shieldrec.evaluation.experiment import Experiment
from shieldrec.evaluation.results import failures
from shieldrec.evaluation.suite import Suite
from shieldrec.report.benchmark_answer import answer
from shieldrec.report.benchmark_plots import TITLES, plot
from shieldrec.report.benchmark_tables import HEADLINES, headline_tables, overview
from shieldrec.report.benchmark_tex import write_tex
from shieldrec.report.page import Section, write_page

MOST_PLOTTED = 600
NOTES = {
    "hit_ratio": "The share of the genuine users asked whose list holds the target. A push raises it.",
    "prediction_shift": "The mean change in the target's predicted rating.",
    "f1": "1 means that exactly the attack's accounts were flagged or lost a rating.",
    "target_ratings_removed": "The share of the attack's ratings of its targets that the defence removed.",
}
NOISE_FLOOR = "The noise floor is how far predictions move when one real user leaves the clean log."


def write_benchmark(
    folder: Path, suite: Suite, results: pd.DataFrame, claims: pd.DataFrame, data: str
) -> None:
    """Write `report.html` and `results.tex` into `folder`, and each plot as EXPERIMENT-METRIC.png."""
    ran = [one for one in suite.experiments if (results["experiment"] == one.name).any()]
    lead, sections = f"{suite.description} Data: {data}.".strip(), []
    if len(failed := failures(results)):
        sections.append(
            Section("Failures", "The figures below leave these out.", failed.dropna(axis=1, how="all"))
        )
    if found := answer(results):
        runs = f"Figures are means over {ran[0].seeds} seeds." if ran[0].seeds > 1 else ""
        method = Section("What was measured", " ".join(filter(None, [lead, ran[0].description, runs])))
        lead, sections = found.text, [*sections, *found.sections, method]
    if len(claims):
        rule = "A claim holds if the 95% interval of each paired difference, over the seeds, lies above zero."
        sections.append(Section("Claims", rule, claims))
    for one in ran:
        rows = results[(results["experiment"] == one.name) & results["value"].notna()]
        sections += _sections(folder, one, rows, "" if found else one.description)
    write_page(folder / "report.html", f"Benchmark: {suite.name} on {data}", lead, sections)
    write_tex(folder / "results.tex", headline_tables(results))


def summary(suite: Suite, results: pd.DataFrame, claims: pd.DataFrame, data: str) -> str:
    """The headline figures, the claims and the answer, as text for a terminal."""
    parts = [f"{suite.name} on {data}"]
    for table in headline_tables(results):
        means = overview(table.rows, table.metrics)
        text = means.to_string(index=False, na_rep="", float_format="{:z.3f}".format, max_rows=60)
        parts.append(f"{table.heading}\n{text}")
    parts += [f"{claim.claim}\n  {claim.outcome}: {claim.means}" for claim in claims.itertuples()]
    return "\n\n".join([*parts, found.text] if (found := answer(results)) else parts)


def _plotted(experiment: Experiment) -> list[str]:
    """The metrics that an experiment is about."""
    if not experiment.recommenders:
        return ["f1", "auc", "target_ratings_removed", "genuine_users_lost"]
    if not experiment.attacks:
        return ["mae", "ndcg"]
    scans = any(defence.use is not None for defence in experiment.defences)
    return ["hit_ratio", "prediction_shift", *(["mae", "f1", "genuine_users_lost"] if scans else [])]


def _sections(
    folder: Path, experiment: Experiment, results: pd.DataFrame, introduction: str
) -> Iterator[Section]:
    for metric in _plotted(experiment):
        rows = results[results["metric"] == metric]
        if 0 < len(rows) <= MOST_PLOTTED:
            figure, intervals = plot(rows, metric)
            name = re.sub(r"[^\w-]+", "-", f"{experiment.name}-{metric}")
            figure.savefig(folder / f"{name}.png", dpi=110)
            bars = "Bands and bars are 95% intervals over the seeds." if intervals else ""
            text = " ".join(filter(None, [introduction, NOTES.get(metric), bars]))
            yield Section(f"{experiment.name}: {TITLES[metric]}", text, figure=figure)
            introduction = ""
    modelled = results["recommender"].notna()
    for heading, rows in (("the models", results[modelled]), ("the defences", results[~modelled])):
        measured = rows["metric"].unique().tolist()
        if metrics := [name for name in dict.fromkeys([*HEADLINES, *measured]) if name in measured]:
            means = "Means; results.csv has their intervals." if rows["low"].notna().any() else "Means."
            text = " ".join(filter(None, [introduction, means, NOISE_FLOOR * ("noise_floor" in metrics)]))
            yield Section(f"{experiment.name}: {heading}", text, overview(rows, metrics))
            introduction = ""
