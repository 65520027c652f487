"""Checks of an attack's settings, each with a message that names the setting."""

from collections.abc import Mapping
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any, TypeVar

import pandas as pd

from shieldrec.errors import InputError

T = TypeVar("T")


def check_number(name: str, value: Any, least: float = 0, most: float = inf) -> None:
    if not (isinstance(value, Real) and isfinite(value) and least <= value <= most):  # type: ignore[operator]
        bounds = f"of at least {least:g}" if most == inf else f"from {least:g} to {most:g}"
        raise InputError(f"{name} is {value!r}: give a number {bounds}.")


def check_share(name: str, value: Any) -> None:
    if isinstance(value, int | float) and 1 < value <= 100:
        raise InputError(
            f"{name} is {value:g}, but it is a share from 0 to 1: for {value:g}% give {value / 100:g}."
        )
    check_number(name, value, 0, 1)


def check_count(name: str, value: Any, least: int = 0) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}: give a whole number of at least {least}.")


def check_size(size: Any, accounts: Any) -> None:
    check_share("size", size)
    if accounts is not None:
        check_count("accounts", accounts, 1)
    elif not size:
        raise InputError(f"size is {size}, which adds no account: give a share such as 0.05.")


def check_frame(name: str, value: Any) -> None:
    if not isinstance(value, pd.DataFrame) or value.empty:
        raise InputError(f"{name} is a {type(value).__name__}: give a pandas frame with at least one row.")


def look_up(name: str, value: Any, choices: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}: choose from {', '.join(choices)}.")
    return choices[value]
