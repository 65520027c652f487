"""One-file pages that work offline and show users' text as text."""

from __future__ import annotations

import base64
import io
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from shieldrec import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 2000
SEARCHED = ("account", "message", "user", "friend", "item", "title")


@dataclass(frozen=True, eq=False)
class Section:
    """A heading over some text, a figure and a sortable table, each of which may be absent.

    A table shows its first `MOST_ROWS` rows and not its index.
    """

    heading: str
    text: str = ""
    table: pd.DataFrame | None = None
    figure: Figure | None = None


def write_page(
    path: str | Path, title: str, lead: str, sections: Sequence[Section], search: str = ""
) -> None:
    """Write a page that opens with the sentence `lead`. With `search`, the words for what can be found,
    it has a box that filters the tables' rows by their `SEARCHED` columns."""
    render(path, "page.html", title=title, lead=lead, sections=sections, search=search)


def render(path: str | Path, template: str, **values: Any) -> None:
    """Fill one of the package's templates, escaping every value, and write it to `path`."""
    pages = Environment(
        loader=PackageLoader("shieldrec.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(cell=_cell, png=_png, quoted=shlex.quote, numeric=pd.api.types.is_numeric_dtype)
    written = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
    pages.globals.update(version=__version__, most_rows=MOST_ROWS, searched=SEARCHED, written=written)
    pages.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "allow_nan": False,
        "ensure_ascii": False,
    }
    Path(path).write_text(pages.get_template(template).render(values), encoding="utf-8")


def _cell(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{value:.0f}" if abs(float(value)) >= 1000 else f"{value:.4g}"
    return str(value)


def _png(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=144, bbox_inches="tight")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
