"""One experiment of a suite: the grid that it spans, and how it splits the data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from shieldrec.attacks import BANDS
from shieldrec.errors import InputError
from shieldrec.evaluation.checks import refuse_unknown
from shieldrec.evaluation.logs import LogFiles
from shieldrec.evaluation.parts import BUILT_IN, Part

Rule = tuple[Callable[[Any], bool], str]


def _one_of(*choices: str) -> Rule:
    return lambda value: value in choices, f"one of {', '.join(choices)}"


ROLES = (*BUILT_IN, "log")
MAY_BE_EMPTY = ("recommenders", "attacks", "logs", "tags")
COUNT: Rule = (lambda value: type(value) is int and value > 0, "a whole number of at least 1")
SHARE: Rule = (lambda value: type(value) in (int, float) and 0 < value <= 1, "shares such as 0.05 for 5%")
NAME: Rule = (lambda value: isinstance(value, str), "names in quotes")
SWITCH: Rule = (lambda value: isinstance(value, bool), "true or false")
LISTS: dict[str, Rule] = {
    "recommenders": NAME,
    "attacks": NAME,
    "defences": NAME,
    "logs": NAME,
    "samples": NAME,
    "tags": NAME,
    "sizes": SHARE,
    "fillers": SHARE,
    "top": COUNT,
    "timestamps": (lambda value: isinstance(value, bool), "true, false or both"),
}
SINGLES: dict[str, Rule] = {
    "seeds": COUNT,
    "targets": (
        lambda value: COUNT[0](value) or (isinstance(value, list) and bool(value)),
        "a count or item ids",
    ),
    "band": _one_of(*BANDS),
    "split": _one_of("random", "time", "last", "given", "none"),
    "only_on": _one_of("dense ratings", "sparse ratings", "clicks"),
    "clean": SWITCH,
    "rotate_sizes": SWITCH,
    "test_share": (lambda value: type(value) is float and 0 < value < 1, "a share such as 0.2"),
    "folds": (lambda value: type(value) is int and value > 1, "a whole number of at least 2"),
    "test_users": COUNT,
    "audience": COUNT,
}
SETTINGS = (*LISTS, *SINGLES)


@dataclass(frozen=True)
class Experiment:
    """Every combination of the listed values, on each seed and target, beside the same on the clean log.

    The data is split by `test_users` or into `folds` if one is set, and otherwise as `split` says.
    A size, filler or band of None is the attack's own. docs/benchmarks.md describes each key.
    """

    name: str
    description: str = ""
    recommenders: tuple[Part, ...] = ()
    attacks: tuple[Part, ...] = ()
    defences: tuple[Part, ...] = ()
    logs: tuple[LogFiles, ...] = ()
    samples: tuple[Part, ...] = ()
    tags: tuple[str, ...] = ()
    sizes: tuple[float | None, ...] = (None,)
    fillers: tuple[float | None, ...] = (None,)
    top: tuple[int, ...] = (10,)
    timestamps: tuple[bool, ...] = (True,)
    seeds: int = 1
    targets: int | list[Any] = 5
    band: str | None = None
    split: str = "random"
    only_on: str | None = None
    clean: bool = True
    rotate_sizes: bool = False
    test_share: float = 0.2
    folds: int | None = None
    test_users: int | None = None
    audience: int | None = None

    @classmethod
    def parse(cls, table: Mapping[str, Any], parts: Callable[[str, str], list[Any]]) -> Experiment:
        """Check `table`, and replace each name by what `parts(role, name)` gives."""
        refuse_unknown("experiment key", table, ["name", "description", *SETTINGS])
        values = {"defences": ["none"], "samples": ["whole"], **table, "name": str(table["name"])}
        for key in (key for key in SETTINGS if key in values):
            valid, remedy = (LISTS | SINGLES)[key]
            listed = key in LISTS and isinstance(values[key], list | tuple)
            entries = values[key] if listed else [values[key]]
            if not all(map(valid, entries)) or not (entries or key in MAY_BE_EMPTY):
                raise InputError(
                    f"In the experiment {values['name']}, {key} is {values[key]!r}: give {remedy}."
                )
            if key in LISTS:
                values[key] = tuple(dict.fromkeys(entries))
        for role in ROLES:
            values[f"{role}s"] = tuple(
                part for name in values.get(f"{role}s", ()) for part in parts(role, name)
            )
        experiment = cls(**values)
        if sum(map(bool, (experiment.folds, experiment.test_users, experiment.split != "random"))) > 1:
            raise InputError(
                f"The experiment {experiment.name} sets two of split, folds and test_users: choose one."
            )
        tested = not experiment.test_users and experiment.split != "none"
        scored = experiment.recommenders and (experiment.attacks or tested)
        defended = any(defence.use is not None or defence.told for defence in experiment.defences)
        if not (scored or defended) or not (experiment.clean or experiment.attacks):
            raise InputError(
                f"The experiment {experiment.name} measures nothing: list `recommenders` or `defences`, "
                "and `attacks` if it has no test ratings or skips the clean log."
            )
        return experiment
