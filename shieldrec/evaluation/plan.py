"""From an experiment to its cells, and to the clean models that they compare themselves with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from shieldrec.evaluation.campaigns import campaigns
from shieldrec.evaluation.cells import Baseline, Cell
from shieldrec.evaluation.experiment import Experiment
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.trial import Trial


def plan(experiment: Experiment, logs: Mapping[str | None, Log], first_seed: int) -> Iterator[Cell]:
    """For each trial, the clean cell and then one per campaign."""
    parts = experiment.recommenders, experiment.defences
    names: list[str | None] = [files.name for files in experiment.logs]
    for name in names or [None]:
        log = logs[name]
        if experiment.only_on not in (None, log.kind):
            continue
        for trial in _trials(experiment, name, log, first_seed):
            planned = list(campaigns(experiment, log, trial.split(log).train, trial.seed))
            if experiment.clean:
                watched = tuple(dict.fromkeys(one.targets for one in planned if one.targets))
                yield Cell(trial, *parts, watched=watched if experiment.recommenders else ())
            yield from (Cell(trial, *parts, one, (one.targets,) if one.targets else ()) for one in planned)


def baselines_of(cells: list[Cell]) -> dict[Cell, list[Baseline]]:
    """A `Baseline` for each recommender of each cell. All the cells of a trial share it, and its targets."""
    targets: dict[Any, dict[Any, None]] = defaultdict(dict)
    for cell in cells:
        for part in cell.recommenders:
            targets[cell.trial, part] |= dict.fromkeys(cell.targets)
    return {
        cell: [Baseline(cell.trial, part, tuple(targets[cell.trial, part])) for part in cell.recommenders]
        for cell in cells
    }


def _trials(experiment: Experiment, name: str | None, log: Log, first_seed: int) -> Iterator[Trial]:
    timings = dict.fromkeys(timed and log.ratings.times is not None for timed in experiment.timestamps)
    seeds = range(first_seed, first_seed + experiment.seeds)
    folds = range(experiment.folds) if experiment.folds else [None]
    for sample, timed, seed, fold in product(experiment.samples, timings, seeds, folds):
        yield Trial(
            seed=seed,
            log=name,
            sample=None if sample.use is None else sample,
            timestamps=timed,
            method=experiment.split,
            test_share=experiment.test_share,
            folds=experiment.folds,
            fold=fold,
            test_users=experiment.test_users,
            audience=experiment.audience,
            top=experiment.top,
        )
