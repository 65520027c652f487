"""A poisoned log in the layouts that other tools read."""

import csv
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from shieldrec.errors import InputError
from shieldrec.files import write_csv

LISTS = "lists.txt"
RECBOLE_NAMES = {
    "user": "user_id:token",
    "item": "item_id:token",
    "rating": "rating:float",
    "timestamp": "timestamp:float",
}


def _csv(frame: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    write_csv(frame, folder / "ratings.csv")


def _parquet(frame: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    frame.to_parquet(folder / "ratings.parquet", index=False)


def _surprise(frame: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    _write_unquoted(_rated(frame).dropna(axis=1), folder / "ratings.tsv", "\t", r"[\t\r\n]|^\s|\s$")


def _recbole(frame: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    header = [RECBOLE_NAMES[name] for name in frame.columns]
    (folder / "poisoned").mkdir()
    _write_unquoted(frame, folder / "poisoned" / "poisoned.inter", "\t", r'[\t\r\n]|^"', header)


def _sdlib(frame: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    _write_unquoted(_rated(frame)[["user", "item", "rating"]], folder / "ratings.txt", " ", r"[\s,]")
    _write_unquoted(labels, folder / "labels.txt", " ", r"[\s,]")


def _lists(frame: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    path = folder / LISTS
    _check_ids(frame, path, r"\s")
    lists = frame["item"].astype(str).groupby(frame["user"], sort=False).agg(" ".join)
    path.write_text("".join(f"{user} {items}\n" for user, items in lists.items()), "utf-8", newline="\n")


def _rated(frame: pd.DataFrame) -> pd.DataFrame:
    """With a rating of 1 for bare interactions."""
    return frame if "rating" in frame else frame.assign(rating=1).filter(list(RECBOLE_NAMES))


def _check_ids(frame: pd.DataFrame, path: Path, unfit: str) -> None:
    """These tools split lines without regard to quotes, so an id that matches `unfit` cannot be written."""
    for name, column in frame.filter(["user", "item"]).items():
        ids = pd.Index(column.unique()).astype(str)
        if len(bad := ids[ids.str.contains(unfit)]):
            raise InputError(
                f"{path.name} cannot hold the {name} id {bad[0]!r}: use the csv or parquet layout."
            )


def _write_unquoted(
    frame: pd.DataFrame, path: Path, separator: str, unfit: str, header: list[str] | bool = False
) -> None:
    _check_ids(frame, path, unfit)
    frame.to_csv(
        path,
        sep=separator,
        header=header,
        index=False,
        quoting=csv.QUOTE_NONE,
        quotechar=None,
        float_format=lambda value: repr(float(value)).removesuffix(".0"),
        lineterminator="\n",
    )


LAYOUTS: dict[str, Callable[[pd.DataFrame, pd.DataFrame, Path], None]] = {
    "csv": _csv,
    "parquet": _parquet,
    "surprise": _surprise,
    "recbole": _recbole,
    "sdlib": _sdlib,
    "lists": _lists,
}
