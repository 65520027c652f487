"""Tell ratings from counts and from marks for "not rated", and find their scale."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from shieldrec.scale import Scale, stray_levels, unrated_marks, usual_levels
from shieldrec.tables.ids import distinct_texts, mask_of
from shieldrec.tables.names import COUNTS, matches
from shieldrec.tables.numbers import MISSING, try_numbers, worded_ratings
from shieldrec.tables.table import Table

Range = Scale | tuple[float, float] | tuple[float, float, float]
Marks = float | Sequence[float]


def rating_values(table: Table, column: int) -> np.ndarray:
    """Numbers or, if most cells are worded, such words as "4 stars" and "up". NaN is no rating."""
    values, bad = try_numbers(table, column)
    if bad.sum() > np.isfinite(values).sum() and not table.cells(column).type.num_fields:
        codes, texts = distinct_texts(table, column)
        tops = pc.extract_regex(texts, r"(?i)(?:/|of) ?(?P<top>\d+)").drop_null().field("top").unique()
        if len(tops) < 2:  # 4/5 and 4/10 are not one rating
            values = worded_ratings(texts)[codes]
            bad = np.isnan(values) & ~mask_of(texts, MISSING)[codes]
    table.refuse(bad, column, "which is not a finite number. Write it as one, or name another column.")
    return values


def refuse_missing(table: Table, column: int, missing: np.ndarray) -> None:
    remedy = (
        "Fill it in. If such rows are views or purchases, name the column that says which with event= "
        "(--event-column). Or set such rows aside with unrated=nan (--unrated nan)."
    )
    table.refuse(missing, column, f"where a rating is needed. {remedy}")


def find_scale(table: Table, column: int, values: np.ndarray, options: Mapping[str, Any]) -> Scale | None:
    """The scale of `values`, in which rows set aside are NaN, or None if they are counts."""
    scale, implicit, infer = options.get("scale"), options.get("implicit"), options.get("infer", True)
    tally = pd.Series(values).value_counts(sort=False).sort_index()
    levels, counts = tally.index.to_numpy(float), tally.to_numpy()
    usual = usual_levels(levels, counts) if infer else levels
    if scale is not None and implicit:
        raise table.error("counts have no scale. Give scale= (--scale) or implicit= (--implicit).")
    if scale is not None:
        return _stated(table, column, values, usual, scale)
    counted = implicit or (implicit is None and table.names and matches(table.names[column], COUNTS))
    strays = stray_levels(levels, counts) if infer and not counted else []
    if counted or (implicit is None and not strays and _are_counts(values, levels)):
        remedy = "For ratings, give implicit=False (--explicit)."
        table.refuse(values < 0, column, f"which cannot be a count. {remedy}")
        note = f"The values in {table.title(column)} look like counts; if not, give scale= (--scale)."
        table.notes += [] if implicit else [note]
        return None
    if marks := strays or (unrated_marks(levels, counts) if infer else []):
        low, high = np.setdiff1d(levels, marks)[[0, -1]]
        listed = [str(float(mark)).removesuffix(".0") for mark in marks[:10]]
        given = f"[{', '.join(listed)}]" if listed[1:] else listed[0]
        problem = (
            f"which stands apart from the other ratings ({low:g} to {high:g}). If it is a slip or means 'not "
            f"rated', set it aside with unrated={given} (--unrated={' --unrated='.join(listed)}). If it is "
            "a rating, give scale= (--scale). If these are counts, give implicit=True (--implicit)."
        )
        table.refuse(np.isin(values, marks), column, problem)
    if levels[0] == 0 and len(levels) > 2:
        table.notes.append("0 is taken as a rating. If it means 'not rated', give unrated=0 (--unrated 0).")
    if len(levels) == 1:
        table.notes.append(
            "All ratings are equal. If they are interactions, give implicit=True (--implicit)."
        )
    return Scale.of(usual)


def _stated(table: Table, column: int, values: np.ndarray, levels: np.ndarray, scale: Range) -> Scale:
    if not isinstance(scale, Scale):
        try:
            scale = Scale(*map(float, scale))
        except (TypeError, ValueError):
            remedy = "give (low, high) or (low, high, step), lowest first."
            raise table.error(f"scale is {scale!r}: {remedy}") from None
        if scale.step is None:
            step = Scale.of(np.append(levels, (scale.low, scale.high))).step
            # Ratings of 1 and 5 alone on a scale from 1 to 5 do not make its step 4.
            scale = Scale(scale.low, scale.high, 1.0 if step and len(levels) < 3 and step % 1 == 0 else step)
    problem = f"outside the scale {scale}. Widen scale= (--scale), or set it aside with unrated= (--unrated)."
    table.refuse((values < scale.low) | (values > scale.high), column, problem)
    return scale


def _are_counts(values: np.ndarray, levels: np.ndarray) -> bool:
    """By a long tail: whole numbers whose median is a small part of the largest."""
    if len(levels) <= 12 or levels[0] < 0 or levels[-2] <= 20 or (levels % 1).any():
        return False
    return bool(np.nanmedian(values) <= levels[-2] / 8 or levels[-2] > 1000)
