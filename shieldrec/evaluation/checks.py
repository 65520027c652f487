"""The check of names that every table of a suite needs."""

from collections.abc import Iterable

from shieldrec.errors import InputError


def refuse_unknown(kind: str, given: Iterable[str], known: list[str]) -> None:
    """Raise for the first of `given` that is not `known`."""
    for name in given:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r}: give one of {', '.join(known)}.")
