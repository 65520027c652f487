"""The poisoned log and its ground truth as files, in the layouts that other tools read."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from shieldrec.attacks.checks import look_up
from shieldrec.attacks.fakes import Fakes, inject
from shieldrec.attacks.row_order import interleave
from shieldrec.errors import InputError
from shieldrec.files import write_csv
from shieldrec.ratings import Ratings

RECBOLE_NAMES = {
    "user": "user_id:token",
    "item": "item_id:token",
    "rating": "rating:float",
    "timestamp": "timestamp:float",
}


def write_data_set(
    ratings: Ratings,
    attacks: Sequence[Fakes],
    folder: Path,
    layout: str = "csv",
    renumber: bool = False,
    seed: int = 0,
    shuffle: bool = False,
) -> None:
    """Write the poisoned ratings, `labels.csv`, `injected.csv` and any `events.csv` into `folder`.

    The users' rows are mixed at random, and each real user's stay in order unless `shuffle` is set. With
    `renumber`, all users get the numbers from 1 at random, and `mapping.csv` gives the old ids.
    """
    write = look_up("layout", layout, LAYOUTS)
    # A stream of its own: the attacks have used the plain seed.
    log, rng = inject(ratings, *attacks), np.random.default_rng([seed, 1])
    campaigns = np.repeat(np.arange(len(attacks) + 1), [len(part) for part in (ratings, *attacks)])
    aimed = np.concatenate([fakes.item_ids.isin(fakes.targets)[fakes.items] for fakes in attacks])
    if renumber:
        log = replace(log, user_ids=pd.Index(rng.permutation(log.n_users) + 1))
        mapping = pd.DataFrame({"user": log.user_ids[: ratings.n_users], "original": ratings.user_ids})
        write_csv(mapping, folder / "mapping.csv", spreadsheet=False)
    honest = np.array([False, *(fakes.honest for fakes in attacks)])[campaigns]
    frame, injected = log.to_frame(), (campaigns > 0) & ~honest
    if honest.any():
        events = frame.loc[honest, ["user", "item"]].assign(campaign=campaigns[honest])
        write_csv(events, folder / "events.csv", spreadsheet=False)
    truth = frame.loc[injected, ["user", "item"]].assign(
        campaign=campaigns[injected],
        target=aimed[injected[len(ratings) :]].astype(int),
        hijacked=(log.users[injected] < ratings.n_users).astype(int),
    )
    labels = pd.DataFrame({"user": log.user_ids, "label": log.user_ids.isin(truth["user"]).astype(int)})
    labels = labels.take(rng.permutation(len(labels)))
    write_csv(truth, folder / "injected.csv", spreadsheet=False)
    write_csv(labels, folder / "labels.csv", spreadsheet=False)
    rows = rng.permutation(len(log)) if shuffle else interleave(log, len(ratings), aimed, rng)
    write(frame.take(rows), labels, folder)


def _csv(frame: pd.DataFrame, labels: pd.DataFrame, folder: Path) -> None:
    write_csv(frame, folder / "ratings.csv", spreadsheet=False)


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
    path = folder / "lists.txt"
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
