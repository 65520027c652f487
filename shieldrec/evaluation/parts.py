"""A suite's recommenders, attacks, defences and samples: built in, or the user's own by import path."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import joblib

from shieldrec.attacks import EVENTS, KINDS, Attack, scenario
from shieldrec.errors import InputError

HINTS = ("size", "labels", "some fakes")
SOME_LABELS = re.compile(r"(?P<count>\d+) labels|(?P<percent>\d{1,2})% of labels")
OPTIONS = {"attack": ("band", "target_count"), "recommender": ("as_clicks", "optional", "needs")}
VICTIMS = "shieldrec.evaluation.victims"
BUILT_IN: dict[str, dict[str, dict[str, Any]]] = {
    "recommender": {
        "user-knn": {"use": "shieldrec.recommenders:UserKNN"},
        "k-means": {"use": "shieldrec.recommenders:KMeansSegments"},
        "plsa": {"use": "shieldrec.recommenders:PLSASegments"},
        "deepwalk": {"use": "shieldrec.recommenders:DeepWalkNeighbours"},
        "svd": {"use": "surprise:SVD"},
        "nmf": {"use": "surprise:NMF"},
        "slope-one": {"use": "surprise:SlopeOne"},
        "knn-with-means": {"use": "surprise:KNNWithMeans", "verbose": False},
        "item-knn": {"use": "surprise:KNNWithMeans", "verbose": False, "sim_options": {"user_based": False}},
        "als": {"use": f"{VICTIMS}:als", "as_clicks": True, "needs": "implicit"},
        "bpr": {"use": f"{VICTIMS}:bpr", "as_clicks": True, "needs": "implicit"},
        "item-item": {"use": f"{VICTIMS}:item_item", "as_clicks": True, "needs": "implicit"},
        "ease": {"use": f"{VICTIMS}:ease", "as_clicks": True, "needs": "cornac"},
        "sasrec": {"use": f"{VICTIMS}:sasrec", "as_clicks": True, "needs": "cornac"},
        "lightgcn": {"use": f"{VICTIMS}:lightgcn", "as_clicks": True, "needs": "torch_geometric"},
        "top-rated": {"use": "shieldrec.evaluation.shelves:TopRated"},
        "also-bought": {"use": "shieldrec.evaluation.shelves:AlsoBought"},
    },
    "attack": {name: {"use": kind} for name, kind in (KINDS | EVENTS).items()}
    | {"recorded": {"use": "shieldrec.evaluation.recorded:Recorded"}},
    "sample": {
        "whole": {"use": None},
        "ratings": {"use": "shieldrec.evaluation.samples:some_ratings"},
        "users": {"use": "shieldrec.evaluation.samples:some_users"},
        "period": {"use": "shieldrec.evaluation.samples:period"},
    },
    "defence": {
        "none": {"use": None},
        "oracle": {"use": None, "told": ["the truth"]},
        "shield": {"use": "shieldrec:Detector", "threads": 1},
        "pca": {"use": "shieldrec.detection.classic:pca_selection", "told": ["size"]},
        "rdma": {"use": "shieldrec.detection.classic:rdma_attributes", "told": ["labels"]},
        "degree-sad": {"use": "shieldrec.detection.classic:degree_sad", "told": ["labels"]},
        "fap": {"use": "shieldrec.detection.classic:fap", "told": ["some fakes", "size"]},
        "fraudar": {"use": "shieldrec.detection.classic:fraudar"},
    },
}


@dataclass(frozen=True, eq=False)
class Part:
    """`use` is a class, a function, a ready object or an import path, which is looked for in `folder` first.

    `told` lists what a defence may know of the attack. `variant` spells out the settings that a sweep chose.
    `options` holds the keys of `OPTIONS`, which are for the harness and not for `use`.
    """

    name: str
    use: Any
    settings: Mapping[str, Any] = field(default_factory=dict)
    told: tuple[str, ...] = ()
    variant: str = ""
    folder: str = "."
    options: Mapping[str, Any] = field(default_factory=dict)

    def resolve(self) -> Any:
        """What `use` names."""
        if not isinstance(self.use, str):
            return self.use
        sys.path.insert(0, self.folder)
        try:
            return resolve_name(self.use)
        except (ImportError, AttributeError, ValueError, SyntaxError) as error:
            raise InputError(
                f"{self.name} uses {self.use!r}, which cannot be imported ({error}): "
                'give "module:Name", for a module that is installed or lies beside the suite.'
            ) from error
        finally:
            sys.path.remove(self.folder)

    @property
    def missing(self) -> str | None:
        """The library that the part needs, if it is not installed."""
        library = self.options.get("needs")
        return library if library and find_spec(library) is None else None

    def build(self, **offered: Any) -> Any:
        """An instance, or a function with its settings bound. It gets what it accepts of `offered`."""
        made = self.resolve()
        if not (inspect.isclass(made) or inspect.isfunction(made)):
            return made
        accepted = inspect.signature(made).parameters
        settings = {name: value for name, value in offered.items() if name in accepted} | dict(self.settings)
        return made(**settings) if inspect.isclass(made) else partial(made, **settings)

    def fingerprint(self) -> str:
        """Changes with the settings and with the code: a source file, or a notebook's definition."""
        made = self.resolve()
        source = getattr(inspect.getmodule(made), "__file__", None)
        code = Path(source).read_bytes() if source and Path(source).is_file() else None
        # Plain pickling would refuse a lambda, and know a notebook's function by its name alone.
        definition = joblib.wrap_non_picklable_objects((made, dict(self.settings)))
        return joblib.hash((self.name, definition, self.told, self.variant, self.options, code))


def define(role: str, name: str, table: Any, folder: Path) -> list[Part]:
    """The part that a suite's table describes, or one for each combination in its `sweep`."""
    table = dict(table) if isinstance(table, Mapping) else {"use": table}
    use, known = table.pop("use", name), BUILT_IN[role]
    built_in = known.get(use) if isinstance(use, str) else None
    if isinstance(use, str) and built_in is None and ":" not in use:
        raise InputError(
            f'There is no {role} {use!r}: give one of {", ".join(known)}, or "module:Name" for your own.'
        )
    told = table.get("told", [])
    if not isinstance(told, list) or not all(map(_is_hint, told)) or (told and role != "defence"):
        raise InputError(
            f"{name} has told = {told!r}: only a defence is told, a list out of {HINTS}, "
            'or some labels, as in "100 labels" or "80% of labels".'
        )
    settings = (built_in or {"use": use}) | table
    use, told, sweep = settings.pop("use"), settings.pop("told", ()), settings.pop("sweep", {})
    if not isinstance(sweep, Mapping) or not all(
        values and isinstance(values, list) for values in sweep.values()
    ):
        raise InputError(f"{name} has sweep = {sweep!r}: give lists of values, such as {{k = [10, 20]}}.")
    parts = []
    for values in product(*sweep.values()):
        choice = dict(zip(sweep, values, strict=True))
        variant = ", ".join(f"{key}={value}" for key, value in choice.items())
        # Results have a column for a recommender's settings. Other variants go by their names.
        label = f"{name}, {variant}" if variant and role != "recommender" else name
        own = settings | choice
        options = {key: own.pop(key) for key in OPTIONS.get(role, ()) if key in own}
        part = Part(label, use, own, tuple(told), variant, str(folder.resolve()), options)
        parts.append(_with_attack_parts(part) if role == "attack" else part)
    if built_in is None or table:
        _check_settings(parts[0], list(parts[0].settings))
    return [part for part in parts if not (part.options.get("optional") and part.missing)]


def require_installed(recommenders: Iterable[Part]) -> None:
    if absent := next((part for part in recommenders if part.missing), None):
        raise InputError(
            f"The recommender {absent.name} needs {absent.missing}, which is not installed: "
            "see the extras in docs/benchmarks.md."
        )


def _is_hint(hint: Any) -> bool:
    return hint in HINTS or bool(SOME_LABELS.fullmatch(str(hint)))


def _with_attack_parts(part: Part) -> Part:
    """`part`, with an `Attack`'s own parts built from names and tables as in a scenario."""
    made = part.resolve()
    if not (inspect.isclass(made) and issubclass(made, Attack)):
        return part
    given = {key: part.settings.get(key) for key in (*scenario.PARTS, "kinds")}
    plain = {key: value for key, value in given.items() if isinstance(value, dict | list | str)}
    built = scenario.build({"kind": "mix", **plain})
    return replace(part, settings={**part.settings, **{key: getattr(built, key) for key in plain}})


def _check_settings(part: Part, names: list[str]) -> None:
    made = part.resolve()
    configurable = inspect.isclass(made) or inspect.isfunction(made)
    accepted = inspect.signature(made).parameters if configurable else {}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        return
    for name in names:
        if name not in accepted:
            remedy = f"its settings are {', '.join(accepted)}" if accepted else "it takes none"
            raise InputError(f"{part.name} has no setting {name!r}: {remedy}.")
