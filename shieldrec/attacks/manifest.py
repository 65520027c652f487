"""The record from which a poisoned data set can be rebuilt, byte for byte."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from shieldrec import __version__
from shieldrec.attacks.accounts import simulate_accounts
from shieldrec.attacks.budget import Budget
from shieldrec.attacks.data_set import Genuine, write_data_set
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.mix import Mix
from shieldrec.attacks.scenario import Campaign, launch
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings
from shieldrec.tables.table import Table

NAME = "manifest.json"
FORMAT = 3
# The fields that each format lacks.
LATER_FIELDS = {1: ("format", "accounts", "accounts_sha256"), 2: ("accounts", "accounts_sha256")}
BUDGET = {one.name for one in fields(Budget)}
LIBRARIES = ("numpy", "pandas", "pyarrow", "torch")


@dataclass(frozen=True)
class Manifest:
    """What was asked for, down to `accounts`; then what `make` found. `files` maps names to hashes.

    A manifest without a `format` has format 1: its rows are shuffled, and its fillers default to 5%.
    Formats 1 and 2 take events as bare interactions, and write one row for each pair.
    """

    input: str
    reading: dict[str, Any]
    campaigns: list[Any]
    seed: int
    layout: str
    renumber: bool
    accounts: str = ""
    input_sha256: str = ""
    accounts_sha256: str = ""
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
        first = {"infer": False, "quoted": True} if self.format == 1 else {}
        return self.reading | first | ({"event_column": False} if self.format < 3 else {})

    def make(self, genuine: Genuine, source: str, accounts: str, folder: Path) -> Manifest:
        """Write the data set and its manifest into the empty `folder`.

        `genuine` was read from `source` and any `accounts`. Without those, a campaign's budget gets simulated
        ones. A manifest that has been made before insists on the same input and on the same files.
        """
        file, first = Path(source).expanduser(), self.format == 1
        digest = _hash_file(file) if file.is_file() else _hash_ratings(genuine.ratings)
        accounts_digest = (
            _hash_file(Path(accounts).expanduser()) if Path(accounts).expanduser().is_file() else ""
        )
        for given, then, differs in (
            (source, self.input, digest != self.input_sha256),
            (accounts, self.accounts, accounts_digest != self.accounts_sha256),
        ):
            if self.files and differs:
                raise InputError(
                    f"{given} differs from the manifest's input: give the {then} it was made from."
                )
        genuine = genuine if self.format >= 3 else Genuine(genuine.ratings)
        if not accounts and any(BUDGET & campaign.keys() for campaign in self.campaigns):
            simulated = simulate_accounts(genuine.ratings, seed=self.seed).convert_dtypes()
            genuine = replace(genuine, accounts=Table.of_frame("the simulated accounts", simulated, str))
        campaigns = [_format_1(campaign) if first else campaign for campaign in self.campaigns]
        attacks = launch(genuine.ratings, campaigns, self.seed, genuine.unrated_ids)
        write_data_set(genuine, attacks, folder, self.layout, self.renumber, self.seed, shuffle=first)
        made = replace(
            self,
            input_sha256=digest,
            accounts_sha256=accounts_digest,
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
        for name in LATER_FIELDS.get(self.format, ()):
            del record[name]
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
