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
    """Each figure is a mean and, given several seeds, half the width of its 95% interval."""
    path.write_text("\n\n".join([PREAMBLE, *map(_table, tables)]) + "\n", encoding="utf-8")


def _table(table: Table) -> str:
    rows = table.rows
    # An interval is cut off at the ends of a metric's range, so its wider side is the true half.
    halves = pd.concat([rows["high"] - rows["value"], rows["value"] - rows["low"]], axis=1).max(axis=1)
    shown = overview(rows.assign(figure=list(map(_figure, rows["value"], halves))), table.metrics, "figure")
    conditions = [column in rows for column in shown]
    lines = [
        " & ".join(
            "" if pd.isna(cell) else _text(cell) if condition else cell
            for cell, condition in zip(row, conditions, strict=True)
        )
        for row in shown.itertuples(index=False)
    ]
    header = " & ".join(_text(column.replace("_", " ")) for column in shown)
    spread = r", with 95\% intervals over seeds" if halves.notna().any() else ""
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


def _figure(value: float, half: float) -> str:
    digits = 3 if abs(value) < 10 else 1
    return f"${value:z.{digits}f}" + ("$" if pd.isna(half) else rf" \pm {half:.{digits}f}$")


def _text(value: object) -> str:
    """In braces, since a row that began with [ or * would be read as an option of the line break."""
    return "{" + re.sub(r"[\s\x00-\x1f]+", " ", str(value)).translate(ESCAPES) + "}"
