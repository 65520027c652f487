"""What a shield forwards to the model that it wraps, under one rule for all hosts."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from inspect import signature
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.hosts.guard import Guard, Screening, history_matrix
from shieldrec.hosts.ids import KnownIds
from shieldrec.ranking import recommendations
from shieldrec.verdict import Verdict

RESULTS = ("model_", "verdict_", "detector_")
UNTRAINED = "This shielded model has not been trained: fit it first."


class Shielded:
    """A shield holds `model`, a copy of the caller's, and `model_`, a copy of that trained on clean rows.

    The names that its class defines are the shield's. Every other public name is the model's:

    - It is read from the trained copy. Before a fit only settings can be read: the constructor's arguments,
      and whatever was assigned. Anything else could stem from a fit that was not scanned.
    - It is assigned on both copies, so that it acts now and in later fits, as on the bare model.
    - A method that would train past the scan, such as `partial_fit`, is refused.
    - Where the host `_renumbers` users and items, arrays and methods are withheld: their indices differ.
    """

    model: Any = None
    guard: Guard = Guard()
    model_: Any
    verdict_: Verdict
    detector_: Any
    _renumbers = False
    _settings: frozenset[str] = frozenset()
    _serving: Any = None  # A view of `model_` that also knows the flagged users, in a host that needs one.

    def __init__(self, model: Any, guard: Guard) -> None:
        self.model, self.guard = deepcopy(model), guard
        ancestors: Any = type(model).__mro__
        for ancestor in ancestors:
            with suppress(ValueError):  # A compiled constructor may have no signature.
                self._settings = self._settings.union(signature(ancestor.__init__).parameters)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Copying and unpickling ask for these, of an empty shell.
            raise AttributeError(name)
        if callable(getattr(type(self.model), name, None)):
            if re.match("(partial_|re)?fit(_|$)", name):
                return partial(_refuse, f"{name} would learn from data that was not scanned: call fit.")
            if "model_" not in vars(self):
                return partial(_refuse, UNTRAINED)
        if "model_" not in vars(self) and name not in self._settings:
            raise AttributeError(f"{name} is no setting of the model. {UNTRAINED}")
        value = getattr(self._copies()[-1], name)
        composite = callable(value) or (hasattr(value, "__len__") and not isinstance(value, str))
        if self._renumbers and composite and (name not in self._settings or hasattr(value, "shape")):
            raise AttributeError(f"{name} follows the indices of the clean training set: use .model_.{name}.")
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name in RESULTS or hasattr(type(self), name):
            return super().__setattr__(name, value)
        holders = [model for model in self._copies() if hasattr(model, name)]
        if not holders:
            _refuse(f"{type(self.model).__name__} has no setting {name!r}. The shield's own go to shield().")
        for model in holders:
            setattr(model, name, value)
        self._settings |= {name}

    def __repr__(self) -> str:
        return f"shield({type(self.model).__name__})"

    def _copies(self) -> list[Any]:
        return [model for model in (self.model, vars(self).get("model_"), self._serving) if model is not None]

    def _require_fit(self) -> None:
        if "model_" not in vars(self):
            _refuse(UNTRAINED)

    def _record(self, model: Any, screening: Screening, item_ids: Any = ()) -> None:
        """Keep the outcome of a fit. `item_ids` are the items that `_scorer` scores."""
        for name in self._settings:  # Both copies share a dict of options, so that an edit in place lasts.
            options = getattr(self.model, name, None)
            plain = isinstance(options, dict) and all(map(np.isscalar, options.values()))
            if plain and repr(options) == repr(getattr(model, "__dict__", {}).get(name)):
                vars(model)[name] = options
        self.model_, self.verdict_, self.detector_ = model, screening.verdict, screening.detector
        ratings = self._ratings = screening.ratings
        self._users, self._items = KnownIds("user", ratings.user_ids), KnownIds("item", ratings.item_ids)
        self._item_ids = pd.Index(item_ids, tupleize_cols=False)

    def _scorer(self, user_ids: pd.Index) -> Callable[[np.ndarray], np.ndarray]:
        """A function from positions in `user_ids` to those users' scores for `_item_ids`."""
        raise NotImplementedError

    def _lists(self, user_ids: pd.Index, n: int) -> pd.DataFrame:
        seen = history_matrix(self._ratings, user_ids, self._item_ids)
        return recommendations(self._scorer(user_ids), seen, n, user_ids, self._item_ids)


def recommend(shielded: Shielded, users: Any = None, n: int = 10) -> pd.DataFrame:
    """The `n` best unrated items of `users` (default: all), from a trained shield of any library.

    The columns are `user`, `item`, `rank` and `score`, with raw ids.
    """
    if not isinstance(shielded, Shielded):
        _refuse(f"shielded is a {type(shielded).__name__}: give what shield(model) returned, once trained.")
    shielded._require_fit()
    return shielded._lists(shielded._ratings.user_ids if users is None else shielded._users.index(users), n)


def _refuse(message: str, *arguments: Any, **options: Any) -> NoReturn:
    raise InputError(message)
