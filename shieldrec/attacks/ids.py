"""Unused user ids, of the same type and form as the real ones."""

import re
from os.path import commonprefix
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

MOST_TEMPLATES = 2000


def new_ids(real: pd.Index, count: int, rng: Generator) -> pd.Index:
    """`count` ids that are not in `real`.

    Numbered ids, bare or as in "user_0042", fill gaps in the numbering and then continue it. Any other id
    takes each of its characters from the same place in a different real id of the same shape.
    """
    real = pd.Index(np.asarray(real)) if isinstance(real, pd.CategoricalIndex) else real
    if not count:
        return real[:0]
    if pd.api.types.is_numeric_dtype(real.infer_objects()):
        whole = np.asarray(real, np.uint64 if real.dtype.kind == "u" else np.int64)
        numbers = _unused_numbers(whole, count, rng)
        fits = real.dtype.kind not in "iu" or numbers.max() <= np.iinfo(real.to_numpy().dtype).max
        return pd.Index(numbers).astype(real.dtype) if fits else pd.Index(numbers)
    texts = [str(name) for name in real.tolist()]
    made = _numbered(texts, count, rng) or _shuffled_letters(texts, count, rng)
    kind: Any = type(real[0])
    return pd.Index([kind(text) for text in made] if kind.__name__ == "UUID" else made, dtype=real.dtype)


def ids_like(ids: pd.Index, real: pd.Index) -> pd.Index:
    """`ids` as text or as numbers, whichever the `real` ones are."""
    if pd.api.types.is_numeric_dtype(real):
        numbers = pd.to_numeric(ids, errors="coerce")
        return ids if numbers.hasnans else numbers.astype(np.int64) if real.dtype.kind == "i" else numbers
    return ids.astype(str) if real.inferred_type == "string" else ids


def _unused_numbers(real: np.ndarray, count: int, rng: Generator) -> np.ndarray:
    used = np.unique(real)
    if int(used[-1]) - int(used[0]) < 2 * (len(used) + count):
        free = np.setdiff1d(np.arange(used[0], used[-1], dtype=used.dtype), used, assume_unique=True)
        beyond = used[-1] + np.arange(1, count - len(free) + 1, dtype=used.dtype)
        return rng.permutation(np.concatenate([free, beyond]))[:count]
    # Each gap is equally likely, so the new numbers crowd where the real ones do.
    gaps, found = np.flatnonzero(used[1:] > used[:-1] + 1), used[:0]
    while len(found) < count:
        gap = rng.choice(gaps, count)
        found = pd.unique(
            np.concatenate([found, rng.integers(used[gap] + 1, used[gap + 1], dtype=used.dtype)])
        )
    return found[:count]


def _numbered(texts: list[str], count: int, rng: Generator) -> list[str]:
    """New ids if every real one is the same text around a number, and otherwise none."""
    prefix = commonprefix(texts).rstrip("0123456789")  # noqa: RUF071
    suffix = commonprefix([text[::-1] for text in texts]).rstrip("0123456789")[::-1]  # noqa: RUF071
    digits = [text[len(prefix) : len(text) - len(suffix)] for text in texts]
    if not all(text.isdecimal() and len(text) < 19 for text in digits):
        return []
    width = min(map(len, digits))
    numbers = _unused_numbers(np.array([int(text) for text in digits]), count, rng)
    return [f"{prefix}{number:0{width}d}{suffix}" for number in numbers.tolist()]


def _shuffled_letters(texts: list[str], count: int, rng: Generator) -> list[str]:
    sample = [texts[place] for place in rng.permutation(len(texts))[:MOST_TEMPLATES]]
    shapes = pd.factorize(np.array([re.sub(r"[^\W_]", "a", text) for text in sample], object))[0]
    order, sizes = np.argsort(shapes, kind="stable"), np.bincount(shapes)
    letters = np.array(sample)[order].view(np.uint32).reshape(len(sample), -1)
    width, taken, made, rounds = letters.shape[1], set(texts), dict[str, None](), 0
    while len(made) < count:
        shape = rng.choice(shapes, count)[:, None]
        lenders = (np.cumsum(sizes) - sizes)[shape] + rng.integers(sizes[shape], size=(count, width))
        drawn = np.ascontiguousarray(letters[lenders, np.arange(width)]).view(f"U{width}").ravel().tolist()
        if (rounds := rounds + 1) > 20:  # the form has no room left, so numbers are added, as people do
            drawn = [f"{text}{rng.integers(rounds * count)}" for text in drawn]
        made.update((text, None) for text in drawn if text not in taken)
    return list(made)[:count]
