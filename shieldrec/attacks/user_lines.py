"""A poisoned copy of a file with a line for each user, in which the real lines are untouched."""

import re

import numpy as np
from numpy.random import Generator

_ID = re.compile(rb"[^\s,]+")


def first_id(line: bytes) -> str:
    """The line's user, or nothing if it is blank."""
    found = _ID.search(line)
    return found[0].decode() if found else ""


def merge_lines(real: bytes, poisoned: bytes, changed: set[str], rng: Generator) -> bytes:
    """The `real` lines in their order, but those of the `changed` users from `poisoned`.

    These get the separator and the ending of the longest real line. A new user's line goes where its number
    belongs if the real ones ascend, and otherwise anywhere.
    """
    model = max(real.splitlines(), key=len)
    separator = _ID.split(model)[1]
    ending = b"\r\n" if b"\r\n" in real else b"\n"
    written = {
        user: separator.join(line.split()) + _ID.split(model)[-1]
        for line in poisoned.splitlines()
        if (user := first_id(line)) in changed
    }
    lines = [
        written.pop(user) if user in written else line
        for line in real.splitlines()
        if (user := first_id(line)) in written or user not in changed
    ]
    users = [first_id(line) for line in lines]
    places = rng.integers(len(lines) + 1, size=len(written))
    if all(user.isdecimal() for user in [*users, *written]):
        numbers = np.array([int(user) for user in users])
        if (numbers[1:] > numbers[:-1]).all():
            written = dict(sorted(written.items(), key=lambda entry: int(entry[0])))
            places = np.searchsorted(numbers, [int(user) for user in written])
    return b"".join(
        line + ending for line in np.insert(np.array(lines, object), places, list(written.values()))
    )
