"""A suite: experiments and claims, read from TOML and checked before anything runs."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from shieldrec.errors import InputError
from shieldrec.evaluation.checks import refuse_unknown
from shieldrec.evaluation.claims import Claim
from shieldrec.evaluation.experiment import ROLES, SETTINGS, Experiment
from shieldrec.evaluation.logs import LogFiles
from shieldrec.evaluation.parts import define

SUITES = Path(__file__).parent / "suites"


@dataclass(frozen=True)
class Suite:
    """`data` is the log of the experiments that list no `logs`, unless another is given."""

    name: str
    description: str
    data: str
    experiments: tuple[Experiment, ...]
    claims: tuple[Claim, ...]


def suite_names() -> list[str]:
    """The suites that come with the package."""
    return sorted(path.stem for path in SUITES.glob("*.toml"))


def load_suite(
    source: str | Path | Mapping[str, Any] | Suite, only: Any = (), logs: Any = (), seeds: int | None = None
) -> Suite:
    """A built-in suite by name, a TOML file or a mapping of that shape.

    `only` keeps the experiments of those names or tags, `logs` keeps those logs, and `seeds` replaces every
    experiment's number of seeds.
    """
    if isinstance(source, Suite):
        suite = source
    elif isinstance(source, Mapping):
        suite = _parse(source, "suite", Path.cwd())
    else:
        path = SUITES / f"{source}.toml" if source in suite_names() else Path(source)
        if not path.is_file():
            raise InputError(
                f"There is no suite {str(source)!r}: give {', '.join(suite_names())} or a TOML file."
            )
        suite = _parse(_read(path), path.stem, path.parent)
    experiments = suite.experiments
    only, logs = ([names] if isinstance(names, str) else names for names in (only, logs))
    if only:
        known = dict.fromkeys(name for one in experiments for name in (one.name, *one.tags))
        refuse_unknown("experiment", only, list(known))
        experiments = tuple(one for one in experiments if {one.name, *one.tags} & {*only})
    if logs:
        known = dict.fromkeys(log.name for one in experiments for log in one.logs)
        if not known:
            raise InputError(f"The suite {suite.name} names no logs to choose from: give it one with --data.")
        refuse_unknown("log", logs, list(known))
        narrowed = (
            replace(one, logs=tuple(log for log in one.logs if log.name in logs)) for one in experiments
        )
        experiments = tuple(one for one in narrowed if one.logs)
    if seeds is not None:
        if type(seeds) is not int or seeds < 1:
            raise InputError(f"seeds is {seeds!r}: give a whole number of at least 1.")
        experiments = tuple(replace(one, seeds=seeds) for one in experiments)
    claims = tuple(claim for claim in suite.claims if claim.experiment in [one.name for one in experiments])
    return replace(suite, experiments=experiments, claims=claims)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML: {error}.") from error


def _parse(table: Mapping[str, Any], name: str, folder: Path) -> Suite:
    refuse_unknown(
        "suite key",
        table,
        ["name", "description", "data", "extends", "experiment", "claim", *ROLES, *SETTINGS],
    )
    for role in ROLES:
        if not isinstance(table.get(role, {}), Mapping):
            raise InputError(
                f"{role} is {table[role]!r}: define one as [{role}.NAME], and list it in `{role}s`."
            )
    if "extends" in table:
        refuse_unknown("built-in suite", [table["extends"]], suite_names())
        base = _read(SUITES / f"{table['extends']}.toml")
        table = base | dict(table) | {role: {**base.get(role, {}), **table.get(role, {})} for role in ROLES}

    @cache  # Experiments that name one part get one object, by which their common cells are recognised.
    def parts(role: str, name: str) -> list[Any]:
        own = table.get(role, {}).get(name, {})
        return [LogFiles.define(name, own, folder)] if role == "log" else define(role, name, own, folder)

    name = str(table.get("name", name))
    shared = {key: table[key] for key in SETTINGS if key in table}
    experiments = tuple(
        Experiment.parse({"name": name, **shared, **own}, parts)
        for own in _tables(table, "experiment") or [{}]
    )
    names = [experiment.name for experiment in experiments]
    if len(set(names)) < len(names):
        raise InputError(f"The experiments are named {names}: give each a `name` of its own.")
    claims = tuple(Claim.parse(claim, names) for claim in _tables(table, "claim"))
    data = str(table.get("data", "synthetic"))
    data = str(folder / data) if (folder / data).exists() else data
    return Suite(name, str(table.get("description", "")), data, experiments, claims)


def _tables(table: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    tables = table.get(key, [])
    if not isinstance(tables, list) or not all(isinstance(entry, Mapping) for entry in tables):
        raise InputError(f"{key} is {tables!r}: write each as a table headed [[{key}]].")
    return tables
