"""The logs of a suite, with what is known of them: a given split, labels, and attacks that others made."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.datasets import load
from shieldrec.errors import InputError
from shieldrec.evaluation.checks import refuse_unknown
from shieldrec.files import read_labels
from shieldrec.files.rating_sources import Reading
from shieldrec.ratings import Ratings
from shieldrec.scale import Scale

CATALOGUE = Path(__file__).with_name("logs.toml")
FACTS = ("file", "split", "labels", "marks", "injected", "attacks", "targets")
SPARSE_PROFILE = 10
# An item counts as attacked if it has this many ratings, and over this share of them is marked as fake.
JUDGED_RATINGS, MARKED_SHARE = 20, 0.3


@dataclass(frozen=True, eq=False)
class Log:
    """`test` marks the rows of a given test part. `labels` and `item_labels` are 1 for fraud and 0 for none.

    `recorded` holds the rows of others' attacks by name, and `targets` their items, where those are stated.
    """

    ratings: Ratings
    test: np.ndarray | None = None
    labels: pd.Series | None = None
    item_labels: pd.Series | None = None
    recorded: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    targets: tuple[Any, ...] = ()

    @property
    def kind(self) -> str:
        """One of "clicks", "sparse ratings" (the median user has under ten) and "dense ratings"."""
        if self.ratings.scale is None:
            return "clicks"
        sparse = np.median(np.bincount(self.ratings.users)) < SPARSE_PROFILE
        return "sparse ratings" if sparse else "dense ratings"


@dataclass(frozen=True, eq=False)
class LogFiles:
    """Where a log lies and how it is read: a `[log.NAME]` table, whose keys docs/benchmarks.md describes."""

    name: str
    table: Mapping[str, Any]
    folder: Path

    @classmethod
    def define(cls, name: str, table: Any, folder: Path) -> LogFiles:
        """`table` adds to the catalogue's entry of that name, if there is one."""
        own = dict(table) if isinstance(table, Mapping) else {"file": table}
        table = {"file": name} | tomllib.loads(CATALOGUE.read_text(encoding="utf-8")).get(name, {}) | own
        refuse_unknown("log key", table, [*FACTS, *Reading.__annotations__])
        if table.get("injected") == "labels" and not {"labels", "marks"} & {*table}:
            raise InputError(f'The log {name} has injected = "labels": give its `labels` too.')
        if "marks" in table and not (isinstance(table["marks"], Mapping) and "column" in table["marks"]):
            raise InputError(f'The log {name} has marks = {table["marks"]!r}: give {{column = "NAME"}}.')
        return cls(name, table, folder)

    def read(self, data_folder: Path | None = None) -> Log:
        """Files are looked for beside the suite, and then in `data_folder`, by default SHIELDREC_DATA."""
        table = self.table
        places = [self.folder, data_folder or os.environ.get("SHIELDREC_DATA")]

        def find(file: str) -> Path | str:
            paths = (Path(place, Path(file).expanduser()) for place in places if place)
            return next((path for path in paths if path.exists()), file)

        file = find(table["file"])
        options: Any = {key: value for key, value in table.items() if key not in FACTS}
        try:
            log = Log(load(file, **options))
            if "split" in table:
                log = replace(log, test=_test_rows(log.ratings, _text(file, table["split"]), table["split"]))
            if "marks" in table:
                column = {"rating": table["marks"]["column"], "implicit": False}
                log = _marked(log, load(file, **options | column), table["marks"].get("fake", 1))
            if "labels" in table:
                form = table["labels"]
                form = dict(form) if isinstance(form, Mapping) else {"file": form}
                log = replace(log, labels=pd.Series(read_labels(find(form.pop("file")), **form)))
            if table.get("injected") == "labels":
                log = _without_fakes(log)
            elif "injected" in table:
                log = replace(log, recorded=_recorded(find(table["injected"]), table.get("attacks")))
            if "targets" in table:
                log = replace(log, targets=tuple(_text(find(table["targets"]), "item")["item"].unique()))
        except (InputError, FileNotFoundError) as error:
            raise InputError(
                f"The log {self.name}, looked for beside the suite and in SHIELDREC_DATA: {error}"
            ) from error
        return log


def _text(file: Path | str, *columns: str) -> pd.DataFrame:
    table = pd.read_csv(file, dtype=str, keep_default_na=False)
    refuse_unknown(f"column in {Path(file).name} named", columns, list(table))
    return table


def _test_rows(ratings: Ratings, rows: pd.DataFrame, column: str) -> np.ndarray:
    refuse_unknown("column", ["user", "item"], list(rows))
    test = pd.MultiIndex.from_frame(rows.loc[rows[column] == "test", ["user", "item"]])
    marked = pd.MultiIndex.from_frame(ratings.to_frame()[["user", "item"]]).isin(test)
    if marked.all() or not marked.any():
        raise InputError(f"the column {column!r} must hold the word test in some rows, and not in all.")
    return marked


def _marked(log: Log, marks: Ratings, fake: float) -> Log:
    """A user is fake if any of their ratings is marked."""
    rows = marks.to_frame().assign(fake=marks.values == fake)
    items = rows.groupby("item")["fake"].agg(["mean", "size"])
    attacked = items.loc[items["size"] >= JUDGED_RATINGS, "mean"] > MARKED_SHARE
    return replace(log, labels=rows.groupby("user")["fake"].max().astype(int), item_labels=attacked)


def _without_fakes(log: Log) -> Log:
    """The labelled fakes become a recorded attack, and the rest the clean log."""
    assert log.labels is not None
    ratings = log.ratings
    fake = ratings.user_ids.isin(log.labels.index[log.labels == 1])[ratings.users]
    genuine = ratings.take(~fake)
    if genuine.scale is not None and genuine.values is not None:
        genuine = replace(genuine, scale=Scale.of(genuine.values))
    test = None if log.test is None else log.test[~fake]
    return Log(genuine, test, recorded={"labelled": ratings.take(fake).to_frame()})


def _recorded(file: Path | str, names: list[str] | None) -> dict[str, pd.DataFrame]:
    rows = _text(file, "attack", "user", "item")
    refuse_unknown("recorded attack", names or [], list(rows["attack"].unique()))
    rows = rows[
        ["user", "item", *(name for name in ("rating", "time", "timestamp") if name in rows)]
    ].groupby(rows["attack"], sort=False)
    return {
        name: Ratings.from_frame(part, implicit=False if "rating" in part else None).to_frame()
        for name, part in rows
        if names is None or name in names
    }
