"""The attacks that an audit tries: the named kinds, and any combination of their parts."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tomlkit

from shieldrec.attacks import KINDS
from shieldrec.ratings import Ratings

# A scenario's campaign without its size, target and direction, as JSON so that it can be a key.
Recipe = str

# The optimiser steps between neighbouring choices, so each list runs from crude to disguised.
CHOICES: dict[str, list[Any]] = {
    "source": ["new", "new and stolen", "stolen", "ring"],
    "items": [
        "optimised",
        "uniform",
        {"part": "uniform", "top": 0.05},
        "by-popularity",
        "from-audience",
        "generated",
        "spliced",
        "copied",
    ],
    "length": [0, 3, 10, "real", 30, 100, 300],
    "selected": [None, {"part": "most-rated", "count": 1}, "most-rated", "favourites", "disliked"],
    "drawn": [None, "activity", "taste"],
    "values": ["opposite", {"part": "fixed", "level": 0.5}, "global-normal", "item-normal", "copied"],
    "noise": [None, 0.5],
    "user_shift": [None, 0.5],
    "stars": [None, "mixed"],
    "target_shift": [None, 0.3],
    "timing": ["burst", "drip", {"part": "drip", "days": 365}, "borrowed", "sessions"],
    "place": [None, 0, 1],
    "days": [7, 21, 90, 365],
}
NEED_RATINGS = ("values", "noise", "user_shift", "stars", "target_shift")
NEED_TIMES = ("timing", "days")
TARGET_RATING = ("stars", "target_shift")
PROFILE = ("items", "length", "selected", "values", "noise", "user_shift", "place")
# What the kinds `sampling` and `hijack` do unless told otherwise.
IMPLIED = {"items": "copied", "length": "real", "values": "copied", "timing": "borrowed"}
# The optimiser's first population, as departures from `IMPLIED` and from each list's first choice.
STARTS: list[dict[str, Any]] = [
    {"items": "optimised", "length": 300},
    {"items": {"part": "uniform", "top": 0.05}, "values": "opposite", "length": 100},
    {"items": "spliced"},
    {"items": "from-audience", "length": 10, "timing": "drip"},
    {"source": "stolen", "drawn": "taste", "timing": "sessions"},
    {"source": "new and stolen", "drawn": "taste", "timing": "sessions"},
]


@dataclass(frozen=True)
class Space:
    """The `CHOICES` that make a difference on one log. A point holds a position in each list."""

    choices: Mapping[str, list[Any]]

    @classmethod
    def of(cls, ratings: Ratings) -> Space:
        idle = NEED_RATINGS * (ratings.scale is None) + NEED_TIMES * (ratings.times is None)
        lengths = [n for n in CHOICES["length"] if n == "real" or n <= ratings.n_items // 2]
        return cls({name: one for name, one in CHOICES.items() if name not in idle} | {"length": lengths})

    @property
    def bounds(self) -> list[tuple[int, int]]:
        return [(0, len(options) - 1) for options in self.choices.values()]

    def starts(self) -> np.ndarray:
        """The points of `STARTS`. A length that the catalogue is too small for becomes the greatest."""
        points = [
            [CHOICES[name].index((IMPLIED | start).get(name, CHOICES[name][0])) for name in self.choices]
            for start in STARTS
        ]
        return np.minimum(points, [high for _, high in self.bounds])

    def recipe(self, point: Sequence[float]) -> Recipe:
        """Settings that make no difference are left out, so that equal attacks are run once."""
        chosen = {name: one[round(at)] for (name, one), at in zip(self.choices.items(), point, strict=True)}

        def campaign(kind: str, *names: str) -> dict[str, Any]:
            given = {name: chosen.get(name) for name in (*names, *TARGET_RATING)}
            return {"kind": kind} | {
                name: value for name, value in given.items() if value not in (None, IMPLIED.get(name))
            }

        new = campaign("sampling", *(PROFILE if chosen["length"] else ("length", "selected")), "timing")
        stolen = campaign("hijack", "drawn", "timing")
        by_source = {
            "new": new,
            "new and stolen": {"kind": "mix", "kinds": [new, stolen]},
            "stolen": stolen,
            "ring": campaign("ring", "days") | {"drawn": chosen["drawn"] or "random"},
        }
        return json.dumps(by_source[chosen["source"]])


def named_kinds(ratings: Ratings, nuke: bool) -> list[Recipe]:
    """Each of `KINDS` with its own settings, less those that equal another here or cannot push."""
    spare = {"framing"} | (set() if nuke else {"reverse-bandwagon"})
    if ratings.scale is None:
        spare |= {"random", "love-hate"}
    return [json.dumps({"kind": kind}) for kind in KINDS if kind not in spare]


def campaign_of(recipe: Recipe, accounts: int, item: Any, nuke: bool) -> dict[str, Any]:
    return json.loads(recipe) | {"accounts": accounts, "targets": [item], "nuke": nuke}


def scenario_of(recipe: Recipe, accounts: int, item: Any, nuke: bool) -> str:
    """The text of a file for `shieldrec attack --scenario`."""
    return tomlkit.dumps({"campaign": [campaign_of(recipe, accounts, str(item), nuke)]})


def describe(recipe: Recipe) -> str:
    """Such as "hijack (drawn taste, timing sessions)"."""
    return _words(json.loads(recipe))


def _words(setting: Any) -> str:
    if isinstance(setting, list):
        return " and ".join(map(_words, setting))
    if not isinstance(setting, dict):
        return str(setting)
    (_, name), *others = setting.items()
    return f"{name} ({', '.join(f'{key} {_words(value)}' for key, value in others)})" if others else name
