"""Run a suite's cells in parallel, and gather their rows."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from shieldrec.attacks.checks import check_count
from shieldrec.datasets import load
from shieldrec.errors import InputError
from shieldrec.evaluation.checkpoint import Checkpoint, Work
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.parts import require_installed
from shieldrec.evaluation.plan import baselines_of, plan
from shieldrec.evaluation.results import failures, runs_frame, summarise
from shieldrec.evaluation.suite import Suite, load_suite
from shieldrec.evaluation.trial import Row
from shieldrec.files import as_ratings
from shieldrec.progress import track

Source = str | Path | Mapping[str, Any] | Suite
Logs = Mapping[str | None, Log]


def run_suite(
    suite: Source,
    data: Any = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """The tidy results of a suite: each metric's mean, with its 95% interval over the seeds.

    `suite` is a built-in name, a TOML file or a mapping; `data` is `Ratings`, a frame, a path or a data set's
    name or, for a suite that names all its logs, their folder. `jobs` counts processes (-1: one per core),
    unless `scheduler` gives a Dask cluster's address.
    Cells found in the folder `checkpoint` are not run again. A part that fails leaves a row whose metric is
    "failed", and a warning.
    """
    results = summarise(measure_suite(suite, data, seed, jobs, scheduler, checkpoint, progress))
    if len(failed := failures(results)):
        warnings.warn(f"Part of the suite failed, first with {failed['error'].iloc[0]}", stacklevel=2)
    return results


def measure_suite(
    suite: Source,
    data: Any = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """As `run_suite`, but with a row for each seed, fold and target."""
    suite = load_suite(suite)
    return measure(suite, read_logs(suite, data), seed, jobs, scheduler, checkpoint, progress)


def read_logs(suite: Suite, data: Any, read: Callable[[Any], Any] = load) -> Logs:
    """The logs that the experiments name and, under None, `data` for those that name none."""
    named = {files.name: files for one in suite.experiments for files in one.logs}
    if all(one.logs for one in suite.experiments):
        folder = Path(data).expanduser() if isinstance(data, str | Path) else None
        if data is not None and not (folder and folder.is_dir()):
            raise InputError(
                f"The suite {suite.name} names its own logs: give the folder that holds them, "
                "or run `quick` on a log of your own."
            )
        return {name: files.read(folder) for name, files in named.items()}
    data = suite.data if data is None else data
    given = Log(read(data) if isinstance(data, str | Path) else as_ratings(data))
    return {None: given, **{name: files.read() for name, files in named.items()}}


def measure(
    suite: Suite,
    logs: Logs,
    seed: int,
    jobs: int,
    scheduler: str | None,
    checkpoint: str | Path | None,
    progress: bool,
) -> pd.DataFrame:
    """`measure_suite`, on logs that have been read."""
    check_count("seed", seed)
    planned = [(one.name, cell) for one in suite.experiments for cell in plan(one, logs, int(seed))]
    if not planned:
        raise InputError(f"No experiment of the suite {suite.name} fits this log: see their `only_on`.")
    require_installed(part for _, cell in planned for part in cell.recommenders)
    needs = baselines_of([cell for _, cell in planned])
    store = None if checkpoint is None else Checkpoint(checkpoint, logs)
    with backend(jobs, scheduler, logs):
        first: dict[Any, tuple] = {baseline: () for baselines in needs.values() for baseline in baselines}
        baselines = run_cells(first, logs, store, "clean models", progress)
        second = {cell: ([baselines[baseline] for baseline in needed],) for cell, needed in needs.items()}
        rows = run_cells(second, logs, store, "cells", progress)
    runs = runs_frame((name, cell, rows[cell]) for name, cell in planned)
    if runs.empty:
        raise InputError(f"The suite {suite.name} measures nothing: a shelf needs `attacks`.")
    return runs


def run_cells(
    arguments: Mapping[Any, tuple],
    logs: Logs,
    store: Checkpoint | None,
    label: str,
    progress: bool,
    deadline: float = math.inf,
) -> dict[Any, list[Row]]:
    """The rows of each cell, less those not begun when `time.monotonic` passed `deadline`."""
    done = {cell: rows for cell in arguments if store and (rows := store.load(cell)) is not None}
    waiting = [cell for cell in arguments if cell not in done]
    calls = (
        delayed(_run)(number, cell, logs[cell.trial.log], arguments[cell])
        for number, cell in enumerate(waiting)
        if time.monotonic() < deadline
    )
    parallel = Parallel(return_as="generator_unordered", batch_size=1)
    for number, rows in track(parallel(calls), label, progress, len(waiting)) if waiting else ():
        done[waiting[number]] = rows
        if store:
            store.save(waiting[number], rows)
    return done


def _run(number: int, cell: Work, log: Log, arguments: tuple) -> tuple[int, list[Row]]:
    # Sums depend on the number of threads, and a result must not depend on where its cell ran.
    with threadpool_limits(1):
        return number, cell.run(log, *arguments)


@contextmanager
def backend(jobs: int, scheduler: str | None, logs: Logs) -> Iterator[None]:
    """Where `run_cells` runs them: in `jobs` processes, or on the Dask cluster at `scheduler`."""
    if not isinstance(jobs, Integral) or not jobs:
        raise InputError(f"jobs is {jobs!r}: give a number of processes, or -1 for one per core.")
    if scheduler is None:
        try:
            with parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1):
                yield
        except BrokenExecutor as error:
            raise InputError(
                "A worker process died, most often for want of memory: run again with fewer jobs."
            ) from error
        return
    from shieldrec.detection.cluster.tasks import connect

    with (
        connect(scheduler, False) as cluster,
        parallel_config("dask", n_jobs=-1, client=cluster.client, scatter=list(logs.values())),
    ):
        yield
