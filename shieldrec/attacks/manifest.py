"""The record from which a poisoned data set can be rebuilt, byte for byte."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from shieldrec import __version__
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.layouts import write_data_set
from shieldrec.attacks.mix import Mix
from shieldrec.attacks.scenario import Campaign, launch
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings

NAME = "manifest.json"
FORMAT = 2
LIBRARIES = ("numpy", "pandas", "pyarrow", "torch")


@dataclass(frozen=True)
class Manifest:
    """What was asked for, down to `renumber`; then what `make` found. `files` maps names to hashes.

    A manifest without a `format` has format 1: its rows are shuffled, and its fillers default to 5%.
    """

    input: str
    reading: dict[str, Any]
    campaigns: list[Any]
    seed: int
    layout: str
    renumber: bool
    input_sha256: str = ""
    version: str = ""
    libraries: dict[str, str] = field(default_factory=dict)
    results: list[Any] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    @classmethod
    def read(cls, path: str | Path) -> Manifest:
        try:
            manifest = cls(**{"format": 1} | json.loads(Path(path).read_bytes()))
            if manifest.format not in range(1, FORMAT + 1):
                raise ValueError(f"its format is {manifest.format!r}, and this version reads up to {FORMAT}")
            for name, kind in get_type_hints(cls).items():
                if not isinstance(getattr(manifest, name), get_origin(kind) or kind):
                    raise TypeError(f"{name} has the wrong type")
            if not (
                manifest.files and manifest.campaigns and all(isinstance(c, dict) for c in manifest.campaigns)
            ):
                raise ValueError("it lists no files or no campaigns")
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{path} is not a manifest ({error}): give a {NAME} of `shieldrec attack`."
            ) from error
        return manifest

    @property
    def reading_options(self) -> dict[str, Any]:
        """How to read the input. Format 1 was made by a reader that inferred less, and always took quotes."""
        return self.reading | ({"infer": False, "quoted": True} if self.format == 1 else {})

    def make(self, ratings: Ratings, source: str, folder: Path) -> Manifest:
        """Write the data set and its manifest into the empty `folder`. `ratings` were read from `source`.

        A manifest that has been made before insists on the same input and on the same files.
        """
        file = Path(source).expanduser()
        digest = _hash_file(file) if file.is_file() else _hash_ratings(ratings)
        if self.files and digest != self.input_sha256:
            raise InputError(
                f"{source} differs from the manifest's input: give the {self.input} it was made from."
            )
        first = self.format == 1
        attacks = launch(ratings, [_format_1(c) if first else c for c in self.campaigns], self.seed)
        write_data_set(ratings, attacks, folder, self.layout, self.renumber, self.seed, shuffle=first)
        made = replace(
            self,
            input_sha256=digest,
            version=__version__,
            libraries={name: version(name) for name in LIBRARIES},
            results=[_result(fakes) for fakes in attacks],
            files={
                path.relative_to(folder).as_posix(): _hash_file(path) for path in sorted(folder.rglob("*.*"))
            },
        )
        if self.files and made.files != self.files:
            raise InputError(
                "The rebuilt files differ from those in the manifest. Leave its settings as they were, and "
                f"use shieldrec {self.version} with {self.libraries}."
            )
        record = asdict(self if self.files else made)
        if first:
            del record["format"]
        (folder / NAME).write_text(json.dumps(record, indent=2) + "\n", newline="\n")
        return made


def _format_1(campaign: Campaign) -> Campaign:
    """`campaign` with the length that format 1 implies: 5% filler, except for whole profiles."""
    kind = campaign.get("kind")
    if kind == "mix" and isinstance(members := campaign.get("kinds", Mix.kinds), list | tuple):
        return {**campaign, "kinds": [_format_1({"kind": member}) for member in members]}
    return campaign if kind in ("sampling", "generative") else {"filler": 0.05, **campaign}


def _result(fakes: Fakes) -> dict[str, Any]:
    return {
        "targets": [str(target) for target in fakes.targets],
        "direction": fakes.direction,
        "created": len(fakes.created),
        "hijacked": len(fakes.hijacked),
        "honest": fakes.n_users if fakes.honest else 0,
        "ratings": len(fakes),
    }


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_ratings(ratings: Ratings) -> str:
    """For a named data set or a folder, which has no one file."""
    digest = hashlib.sha256(repr((ratings.user_ids.tolist(), ratings.item_ids.tolist())).encode())
    for column in (ratings.users, ratings.items, ratings.values, ratings.times):
        digest.update(b"" if column is None else column.tobytes())
    return digest.hexdigest()
