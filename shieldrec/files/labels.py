"""Tables that say one thing about each id: labels and scores."""

from typing import Unpack

import numpy as np
import pandas as pd

from shieldrec.files.formats import open_table
from shieldrec.files.source import Source
from shieldrec.tables.columns import Column, find_columns
from shieldrec.tables.ids import distinct_texts, id_codes, mask_of
from shieldrec.tables.names import LABELS, SCORES
from shieldrec.tables.numbers import MISSING, numbers, spelled_numbers
from shieldrec.tables.table import Form, Table

FAKE = r"^(\+?1([.,]0+)?(e\+00)?|true|t|yes|y|fake|spam|spammer|shill|attacker|fraud|bot|rumou?r)$"
GENUINE = r"^(0([.,]0+)?(e\+00)?|false|f|no|n|genuine|real|benign|normal|honest|human)$"


def read_labels(
    path: Source,
    *,
    id: Column = None,
    label: Column = None,
    fake: str | int | None = None,
    any_fake: bool = False,
    **form: Unpack[Form],
) -> dict[str, int]:
    """Each id's label: 1 for fake, 0 for genuine. Ids with an empty label are left out.

    `fake` is the value that means fake, for files that use other values, such as -1 and +1. With `any_fake`,
    an id on several rows is fake if any of them is; otherwise its rows must agree.
    """
    table = open_table(path, LABELS, **form)
    found = find_columns(table, LABELS, {"id": id, "label": label}, needed=2)
    if not table.names and len(table.columns) > 2 and label is None:
        raise table.error(
            "there is no header, and more than two columns. Give the label's position with label=."
        )
    values = label_values(table, found["label"], fake)
    return {name: int(value) for name, value in _by_id(table, found["id"], values, any_fake).items()}


def read_scores(
    path: Source, *, id: Column = None, score: Column = None, **form: Unpack[Form]
) -> dict[str, float]:
    """Each id's score. Ids with an empty score are left out."""
    table = open_table(path, SCORES, **form)
    found = find_columns(table, SCORES, {"id": id, "score": score}, needed=2)
    return _by_id(table, found["id"], numbers(table, found["score"]), highest=False)


def label_values(table: Table, column: int, fake: str | int | None) -> np.ndarray:
    """1.0, 0.0, or NaN for a row with no label."""
    codes, texts = distinct_texts(table, column)
    missing = mask_of(texts, MISSING)
    if fake is None:
        marked = mask_of(texts, FAKE)
        unknown = ~(missing | marked | mask_of(texts, GENUINE))
        remedy = (
            "not 1 (fake) or 0 (genuine). Recode it. Or name the value for fake with fake= (--fake-label)."
        )
        table.refuse(unknown[codes], column, remedy)
    else:
        figures = spelled_numbers(texts, ".")
        words = np.char.lower(np.array(texts.to_pylist()))
        marked = (words == str(fake).lower()) | (figures == pd.to_numeric(str(fake), errors="coerce"))
        others = ~(missing | marked)
        if len(set(np.where(np.isnan(figures), words, figures.astype(str))[others])) > 1:
            raise table.error(
                f"{table.title(column)} holds several values besides {fake!r}, such as "
                f"{' and '.join(words[others][:2])}. Use one value for fake and one for genuine."
            )
    return np.where(missing, np.nan, marked)[codes]


def _by_id(table: Table, column: int, values: np.ndarray, highest: bool) -> dict[str, float]:
    codes, names = id_codes(table, column)
    most = np.full(len(names), np.nan)
    np.fmax.at(most, codes, values)
    if not highest:
        table.refuse(
            values < most[codes], column, "which has another value on another row. Keep one of them."
        )
    known = ~np.isnan(most)
    if not known.any():
        raise table.error("no row has a value beside its id. Check the export.")
    return dict(zip(names[known].tolist(), most[known].tolist(), strict=True))
