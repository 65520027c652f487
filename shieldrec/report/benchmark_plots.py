"""A figure for one metric of one experiment. Its form follows from what the experiment varies."""

from __future__ import annotations

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")
MARKERS = "os^Dv<>P"
MODEL = ["recommender", "settings", "defence"]
ATTACK = ["log", "sample", "attack", "size", "filler", "timestamps", "n"]
AXES = {
    "n": "List length N",
    "filler": "Filler, share of the items",
    "size": "Attack size, share of the users",
}
TITLES = {
    "mae": "Mean absolute error",
    "ndcg": "NDCG",
    "hit_ratio": "Hit ratio of the target",
    "prediction_shift": "Prediction shift",
    "f1": "F1 of the defence",
    "auc": "AUC of the defence",
    "target_ratings_removed": "Target ratings removed",
    "genuine_users_lost": "Genuine users lost",
}
HIGHER_IS_BETTER = ("f1", "auc", "ndcg", "target_ratings_removed")
WORDS: dict[str, Any] = {
    "attack": lambda name: "no attack" if name == "none" else name,
    "size": lambda size: f"{size * 100:g}%" if size else "",
    "filler": lambda filler: f"{filler * 100:g}% filler",
    "timestamps": lambda timed: "" if timed else "no times",
    "n": lambda n: f"top {n}",
    "defence": lambda name: "no defence" if name == "none" else name,
}


def plot(rows: pd.DataFrame, metric: str) -> tuple[Figure, bool]:
    """Curves along a numeric setting with three values or more, points for one condition, or else a grid.

    The second value says whether the figure shows intervals.
    """
    spread = bool(rows["low"].notna().any())
    attacked = rows[rows["attack"] != "none"]
    title = TITLES[metric] + (f" at {rows['n'].iloc[0]}" if rows["n"].nunique() == 1 else "")
    swept = rows["settings"].astype("string").str.extract(r"^(\w+)=([\d.]+)$")
    axis = next((column for column in AXES if attacked[column].nunique() > 2), None)
    with rc_context({"text.parse_math": False}):  # A dollar sign in a user's name is not a formula.
        if swept[0].notna().all() and swept[0].nunique() == 1 and rows[ATTACK].nunique().max() == 1:
            along = rows.assign(x=swept[1].astype(float), settings=None)
            return _curves(along, "x", swept[0].iloc[0], title), spread
        if axis and attacked[axis].notna().all() and len(attacked[MODEL].drop_duplicates()) <= len(COLOURS):
            return _curves(attacked, axis, AXES[axis], title), spread
        if len(rows[ATTACK].drop_duplicates()) == 1:
            return _points(rows, title), spread
        return _grid(rows, title), False


def usual_length(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows`, with those about lists kept only at the length nearest 10."""
    n = min(rows["n"].dropna().unique(), key=lambda length: abs(length - 10), default=0)
    return rows[rows["n"].fillna(n) == n]


def labels(rows: pd.DataFrame, columns: list[str], separator: str = ", ", always: str = "") -> pd.Series:
    """A name for each row, from `always` and those of `columns` that tell rows apart."""
    attacked = rows[rows["attack"] != "none"]
    telling = [
        c
        for c in columns
        if c == always or (attacked if c in ("size", "filler") else rows)[c].nunique(dropna=False) > 1
    ]
    telling = telling or [column for column in columns if rows[column].notna().any()][:1]
    words = [rows[c].astype(object).map(WORDS.get(c, str), na_action="ignore") for c in telling]
    names = [
        separator.join(word for word in row if isinstance(word, str) and word)
        for row in zip(*words, strict=True)
    ]
    return pd.Series(names or "", rows.index)


def _curves(rows: pd.DataFrame, x: str, name: str, title: str) -> Figure:
    panels = list(rows.groupby(labels(rows, [column for column in ATTACK if column != x]), sort=False))
    across = min(len(panels), 3)
    down = -(-len(panels) // across)
    figure = Figure(figsize=(3.2 + 3.8 * across, 0.6 + 3.2 * down), layout="constrained")
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    series = labels(rows, MODEL)
    for axes, (panel, part) in zip(grid, panels, strict=False):
        for number, label in enumerate(series.unique()):
            line = part[series[part.index] == label].sort_values(x)
            colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
            places = line[x].to_numpy(float)
            axes.plot(places, line["value"], color=colour, marker=marker, markersize=5, label=label)
            axes.fill_between(places, line["low"], line["high"], color=colour, alpha=0.13, linewidth=0)
        ticks = np.unique(part[x].to_numpy(float))
        if ticks[-1] >= 15 * ticks[0] > 0:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xticks(
            ticks, [f"{tick * 100:g}%" if x in ("size", "filler") else f"{tick:g}" for tick in ticks]
        )
        axes.set(xlabel=name[:1].upper() + name[1:], title=panel)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
    for axes in grid[len(panels) :]:
        axes.remove()
    grid[0].set_ylabel(title)
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _points(rows: pd.DataFrame, title: str) -> Figure:
    figure = Figure(figsize=(7, 1 + 0.28 * len(rows)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(rows))
    axes.hlines(places, rows["low"], rows["high"], color=COLOURS[0])
    axes.plot(rows["value"], places, "o", color=COLOURS[0])
    axes.set_yticks(places, labels(rows, MODEL))
    axes.set(xlabel=title, ylim=(len(rows) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x", alpha=0.25)
    return figure


def _grid(rows: pd.DataFrame, title: str) -> Figure:
    down, across = labels(rows, ATTACK), labels(rows, MODEL, "\n")
    order = across[
        rows.groupby("recommender", sort=False, dropna=False).ngroup().sort_values(kind="stable").index
    ]
    table = rows["value"].groupby([down, across]).mean().unstack().loc[down.unique(), order.unique()]
    values, metric = table.to_numpy(float), rows["metric"].iloc[0]
    low, high = _shaded_range(metric, np.abs(values))
    figure = Figure(figsize=(2.6 + 0.95 * values.shape[1], 1.3 + 0.3 * len(values)), layout="constrained")
    axes = figure.subplots()
    shades = "Blues" if metric in HIGHER_IS_BETTER else "Oranges"
    image = axes.imshow(np.abs(values), cmap=shades, vmin=low, vmax=high, aspect="auto")
    digits = {"genuine_users_lost": 1, "mae": 3, "ndcg": 3}.get(metric, 2)
    for row, column in np.argwhere(np.isfinite(values)):
        value = values[row, column]
        ink = "white" if np.asarray(image.norm(abs(value))) > 0.6 else "black"
        axes.text(column, row, f"{value:z.{digits}f}", ha="center", va="center", color=ink, fontsize=9)
    headings = ["\n".join(fill(line, 13) for line in label.split("\n")) for label in table.columns]
    axes.set_xticks(range(values.shape[1]), headings, fontsize=9)
    axes.set_yticks(range(len(values)), table.index, fontsize=9)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.set_title(title, fontsize=11)
    return figure


def _shaded_range(metric: str, sizes: np.ndarray) -> tuple[float, float]:
    """The darkest shade is kept for a figure that matters, so that a trifling difference stays pale."""
    least, most = float(np.nanmin(sizes)), float(np.nanmax(sizes))
    low, high = {
        "mae": (least, 1.5 * least),
        "auc": (0.5, 1),
        "ndcg": (0, 0.1),
        "genuine_users_lost": (0, 20),
    }.get(metric, (0, 1))
    return low, max(high, most)
