"""Finished cells on disk, so that an interrupted run can resume."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from platform import python_version
from typing import Any, Protocol

import joblib
import pandas as pd

from shieldrec import __version__
from shieldrec.evaluation.cells import FAILED
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.parts import Part
from shieldrec.evaluation.trial import Row, Trial
from shieldrec.files import atomic_file
from shieldrec.ratings import Ratings

LIBRARIES = (
    "cornac",
    "implicit",
    "lenskit",
    "lightgbm",
    "numba",
    "numpy",
    "pandas",
    "scikit-learn",
    "scikit-surprise",
    "scipy",
    "torch",
    "torch-geometric",
)


class Work(Protocol):
    """A frozen dataclass whose fields settle the rows that `run` makes of a log."""

    @property
    def trial(self) -> Trial: ...

    @property
    def run(self) -> Callable[..., list[Row]]: ...


def versions() -> dict[str, str]:
    """Those of everything installed that can change a result."""
    installed = {name: found.version for name in LIBRARIES for found in distributions(name=name)}
    return {"shieldrec": __version__, "python": python_version()} | installed


def digest(ratings: Ratings) -> str:
    """A SHA-256 of the log's rows, in order, and its scale."""
    rows = pd.util.hash_pandas_object(ratings.to_frame(), index=False).to_numpy()
    return hashlib.sha256(rows.tobytes() + repr(ratings.scale).encode()).hexdigest()


class Checkpoint:
    """A file per cell in `folder`, named by a hash of its log, its settings, the versions and our code."""

    def __init__(self, folder: str | Path, logs: Mapping[str | None, Log]) -> None:
        self.folder = Path(folder)
        code = [file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py"))]
        self._context = joblib.hash((versions(), code))
        self._logs = {name: _log_hash(log) for name, log in logs.items()}
        self._fingerprint = cache(Part.fingerprint)

    def load(self, cell: Work) -> list[Row] | None:
        path = self._path(cell)
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None

    def save(self, cell: Work, rows: list[Row]) -> None:
        """A cell with a failure is not saved, so the next run tries it again."""
        if all(row["metric"] != FAILED for row in rows):
            with atomic_file(self._path(cell)) as path:
                path.write_text(json.dumps(rows), encoding="utf-8")

    def _path(self, cell: Work) -> Path:
        key = joblib.hash((self._context, self._logs[cell.trial.log], self._describe(cell)))
        return self.folder / f"{key}.json"

    def _describe(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return [self._describe(entry) for entry in value]
        if isinstance(value, Part):
            return self._fingerprint(value)
        if is_dataclass(value):
            return [self._describe(getattr(value, field.name)) for field in fields(value)]
        return repr(value)


def _log_hash(log: Log) -> str:
    tables = [table for table in (log.labels, log.item_labels, *log.recorded.values()) if table is not None]
    facts = [pd.util.hash_pandas_object(table).to_numpy() for table in tables]
    return joblib.hash((digest(log.ratings), log.test, facts, repr(log.targets)))
