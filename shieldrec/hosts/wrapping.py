"""Choose the wrapper that speaks a model's own library."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from shieldrec.errors import InputError
from shieldrec.files.accounts import as_accounts
from shieldrec.hosts.detectors import Scanner
from shieldrec.hosts.guard import Guard
from shieldrec.hosts.ids import id_list

LIBRARIES = ("surprise", "implicit", "lenskit", "cornac")


def shield(
    model: Any,
    detector: Scanner | Callable[..., Any] | None = None,
    seed: int = 0,
    report_only: bool = False,
    *,
    allow: Iterable[Any] = (),
    block: Iterable[Any] = (),
    labels: Mapping[Any, int] | None = None,
    genres: Mapping[Any, list[str]] | None = None,
    evidence: Mapping[Any, float] | None = None,
    accounts: Any = None,
    state: str | PathLike[str] | None = None,
    false_alarms: float | None = None,
    threads: int | None = None,
    device: str | None = None,
    progress: bool = False,
    scheduler: str | None = None,
) -> Any:
    """Wrap `model`, so that each fit scans its data and trains a copy of `model` on what is clean.

    `model` is a Surprise algorithm, an implicit or Cornac model, a LensKit pipeline, or any object with
    `fit(DataFrame)`. The result speaks the same API, and after a fit has `verdict_`, `detector_` and the
    trained copy `model_`. Flagged users are still served, from their own ratings, but influence nobody.
    Given a class, `shield` returns a stand-in for that class, as `GridSearchCV` needs.

    An unfitted `detector` is copied and fitted each time; a fitted one only scans; a function of the ratings
    returns what `as_verdict` takes. Without one, `seed`, `allow` (users never flagged), `block` (users
    always flagged) and the options from `false_alarms` on configure the default, as they do in `scan`.
    `labels` (user -> 0 or 1), `genres` (item -> names), `evidence` (user -> suspicion) and `accounts` (a
    table, or a path that each fit reads anew) go to the detector.
    With `report_only`, the verdict is recorded but the model trains on everything.
    `state` is the folder of `shieldrec scan --state`: each fit uses its detector and applies its decisions.
    """
    lists = {"allow": id_list("allow", allow), "block": id_list("block", block)}
    running = {"threads": threads, "device": device, "progress": progress or None, "scheduler": scheduler}
    settings = {name: ids or None for name, ids in lists.items()} | running | {"false_alarms": false_alarms}
    hints = {"labels": labels, "genres": genres, "evidence": evidence, "accounts": _without_keys(accounts)}
    folder = None if state is None else Path(state).expanduser().absolute()
    guard = Guard(detector, seed, report_only, _given(settings), _given(hints), folder)
    return partial(_build, model, guard) if isinstance(model, type) else _wrap(model, guard)


def library_of(model: Any) -> str:
    """One of `LIBRARIES`, or "generic". Going by the names of the model's ancestors imports none of them."""
    packages = {ancestor.__module__.partition(".")[0] for ancestor in type(model).__mro__}
    return next((name for name in LIBRARIES if name in packages), "generic")


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _without_keys(accounts: Any) -> Any:
    """A shield may be pickled, so it holds a table's keys as codes, and never as text."""
    return accounts if accounts is None or isinstance(accounts, str | PathLike) else as_accounts(accounts)


def _build(model_class: type, guard: Guard, /, *arguments: Any, **settings: Any) -> Any:
    return _wrap(model_class(*arguments, **settings), guard)


def _wrap(model: Any, guard: Guard) -> Any:
    if isinstance(getattr(model, "guard", None), Guard):
        raise InputError("model is shielded already: pass the bare model, which is its `.model`.")
    library = library_of(model)
    try:
        host = import_module(f"shieldrec.hosts.{library}_host")
    except ImportError as error:
        if library in ("generic", "surprise"):
            raise
        raise InputError(
            f"model comes from {library}, whose support could not be loaded ({error}): "
            f"run pip install 'shieldrec[{library}]'."
        ) from error
    return host.wrap(model, guard)
