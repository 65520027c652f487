"""Find a data set by its name, its folder or its archive."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePath
from typing import Unpack

import pandas as pd

from shieldrec.datasets.movielens import CHECKSUMS, fetch
from shieldrec.datasets.synthetic_log import synthetic
from shieldrec.errors import InputError
from shieldrec.files import read_items, read_ratings
from shieldrec.files.rating_sources import Reading, read_rows
from shieldrec.files.source import Source
from shieldrec.ratings import Ratings
from shieldrec.tables.pairs import Pairs
from shieldrec.tables.table import Table

SYNTHETIC = {"synthetic": "movies", "synthetic-shop": "shop"}
NAMES = (*CHECKSUMS, *SYNTHETIC)

# File names to look for in a folder or an archive, best first.
RATING_FILES = (r"u\.data(\..*)?", r"ratings\..*", r"(?!readme|licen[cs]e|labels|.*_gt\.|\.).*")
ITEM_FILES = (r"u\.item", r"(movies|items)\..*")


def load(name_or_path: str | Path, *, progress: bool = False, **options: Unpack[Reading]) -> Ratings:
    """The ratings of a file, a data set's folder or zip, or one of `NAMES`, with `read_ratings`'s options.

    A name is looked for in the folder SHIELDREC_DATA first; MovieLens is otherwise downloaded, once.
    """
    if is_synthetic(name_or_path):
        return synthetic(shape=SYNTHETIC[str(name_or_path)])
    with rating_file(name_or_path, progress) as file:
        return read_ratings(file, **options)


def load_rows(
    name_or_path: str | Path, *, progress: bool = False, **options: Unpack[Reading]
) -> tuple[Table, Pairs, Ratings]:
    """The table that `load` reads, the user and item of each of its rows, and the ratings."""
    if is_synthetic(name_or_path):
        ratings = load(name_or_path)
        return Table.of_frame(str(name_or_path), ratings.to_frame().convert_dtypes(), str), ratings, ratings
    with rating_file(name_or_path, progress) as file:
        return read_rows(file, **options)


def is_synthetic(name_or_path: str | Path) -> bool:
    return name_or_path in SYNTHETIC and not Path(name_or_path).is_file()


def rating_file(name_or_path: str | Path, progress: bool) -> AbstractContextManager[Source]:
    """The file that `load` reads, which may lie in an open archive."""
    return _member(_locate(name_or_path, progress), RATING_FILES, "rating")


def load_items(name_or_path: str | Path, *, progress: bool = False) -> pd.DataFrame:
    """The titles and genres that go with `load`, as `read_items` gives them."""
    with _member(_locate(name_or_path, progress), ITEM_FILES, "item") as file:
        return read_items(file)


def _locate(name_or_path: str | Path, progress: bool) -> Path:
    path, name = Path(name_or_path).expanduser(), str(name_or_path)
    if path.exists():
        return path
    if re.fullmatch(r"[\w-]+", name):
        if shelf := os.environ.get("SHIELDREC_DATA"):
            for place in (Path(shelf, name), Path(shelf, f"{name}.zip")):
                if place.exists():
                    return place
        if name in CHECKSUMS:
            return fetch(name, progress)
        raise InputError(
            f"{name}: there is no such file or data set. Give a path, or one of {', '.join(NAMES)}."
        )
    return path  # the reader says that it is missing


@contextmanager
def _member(path: Path, patterns: tuple[str, ...], kind: str) -> Iterator[Source]:
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        try:
            archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile as error:
            raise InputError(f"{path} cannot be read: {error}. Check that it is whole.") from error
        with archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            yield zipfile.Path(archive, _choose(path, names, patterns, kind))
    elif path.is_dir():
        files = [file for pattern in ("*", f"{path.name}/*") for file in path.glob(pattern) if file.is_file()]
        names = sorted(str(file.relative_to(path)) for file in files)
        parts = any(path.rglob("*.parquet")) and not any(
            re.fullmatch("|".join(patterns[:2]), name) for name in names
        )
        yield path if parts else path / _choose(path, names, patterns, kind)
    else:
        yield path


def _choose(place: Path, names: list[str], patterns: tuple[str, ...], kind: str) -> str:
    for pattern in patterns:
        found = [name for name in names if re.fullmatch(pattern, PurePath(name).name.lower())]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{place} holds several files ({', '.join(found[:6])}). Name the {kind} file itself."
            )
    raise InputError(f"{place} holds no {kind} file. Name the file itself.")
