"""A suite's tables in LaTeX, for a paper."""

from __future__ import annotations

import re
from pathlib import Path

import pandas as pd

from shieldrec.report.benchmark_tables import Table, overview

PREAMBLE = "% Written by ShieldRec. Needs \\usepackage{booktabs,longtable}."
SPELLED = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
ESCAPES = str.maketrans(SPELLED | {character: f"\\{character}" for character in "&%$#_{}"})


def write_tex(path: Path, tables: list[Table]) -> None:
    """Each figure is a mean and, given several seeds, its 95% interval in brackets."""
    path.write_text("\n\n".join([PREAMBLE, *map(_table, tables)]) + "\n", encoding="utf-8")


def _table(table: Table) -> str:
    rows = table.rows
    figures = list(map(_figure, rows["value"], rows["low"], rows["high"]))
    shown = overview(rows.assign(figure=figures), table.metrics, "figure")
    conditions = [column in rows for column in shown]
    lines = [
        " & ".join(
            "" if pd.isna(cell) else _text(cell) if condition else cell
            for cell, condition in zip(row, conditions, strict=True)
        )
        for row in shown.itertuples(index=False)
    ]
    header = " & ".join(_text(column.replace("_", " ")) for column in shown)
    spread = r", with 95\% intervals over seeds" if rows["low"].notna().any() else ""
    return "\n".join(
        [
            rf"\begin{{longtable}}{{{''.join('l' if condition else 'r' for condition in conditions)}}}",
            rf"\caption{{{_text(table.heading)}. Means{spread}.}} \\",
            rf"\toprule {header} \\ \midrule \endfirsthead",
            rf"\toprule {header} \\ \midrule \endhead",
            *(rf"{line} \\" for line in lines),
            r"\bottomrule",
            r"\end{longtable}",
        ]
    )


def _figure(value: float, low: float, high: float) -> str:
    form = "z.3f" if abs(value) < 10 else "z.1f"
    return f"${value:{form}}$" + (
        "" if pd.isna(low) else rf" {{\scriptsize $[{low:{form}}, {high:{form}}]$}}"
    )


def _text(value: object) -> str:
    """In braces, since a row that began with [ or * would be read as an option of the line break."""
    return "{" + re.sub(r"[\s\x00-\x1f]+", " ", str(value)).translate(ESCAPES) + "}"
