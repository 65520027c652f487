"""The page of an audit, and its gist for a terminal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from shieldrec.evaluation.audit.prices import Audited
from shieldrec.evaluation.audit.search import SEEDS
from shieldrec.evaluation.audit.space import describe
from shieldrec.findings import count, name
from shieldrec.report.page import Section, write_page

UPPER_BOUND = "A price is an upper bound: an attack that was not tried may be cheaper."
MOST_PLOTTED = 12
SIDES = {False: ("bare", "#d6402f"), True: ("shielded", "#1f56b3")}


def write_audit_page(path: Path, title: str, audited: Sequence[Audited]) -> None:
    ranked = sorted(audited, key=_cost)
    searched = [one for one in ranked if one.search.record.outcomes][:MOST_PLOTTED]
    rule = (
        f"{_goal(audited[0])} An attack counts if it does so on {SEEDS} seeds in a row, with at most "
        f"{count(audited[0].search.budget, 'account')}. {UPPER_BOUND}"
    )
    sections = [Section("The items that are cheapest to rig", rule, pd.DataFrame(map(_row, ranked)))]
    if unfinished := [one for one in audited if one.search.untried]:
        untried = [{"item": name(one.item), "reason": "; ".join(one.search.untried)} for one in unfinished]
        text = "Time ran out before these attacks. The same command goes on from here."
        sections.append(
            Section("Left untried", text, pd.DataFrame(untried).rename(columns={"reason": "attacks"}))
        )
    if searched:
        text = (
            "Each dot is one run, and a line joins the best so far. The dashed line is the goal. A cross is "
            "an attack that the shield cut so far that no model was trained, drawn at the honest reach."
        )
        sections.append(Section("Reach against accounts", text, figure=_curves(searched)))
    write_page(path, title, headline(audited), sections)


def headline(audited: Sequence[Audited]) -> str:
    """The cheapest item that has not met the goal already, and whether the search was whole."""
    searched = [one for one in audited if one.price(False) != 0]
    if not searched:
        reason = "no list holds these items" if audited[0].goal.nuke else "these items meet the goal already"
        return f"No attack is needed: {reason}."
    cheapest, sentences = min(searched, key=_cost), []
    if unfinished := sum(bool(one.search.untried) for one in audited):
        sentences.append(f"The search is unfinished for {unfinished:,} of {count(len(audited), 'item')}.")
    if cheapest.search.best:
        sentences.append(f"The cheapest to rig is {item_line(cheapest)}")
    budget = count(cheapest.search.budget, "account")
    return " ".join(sentences) or f"No attack held within {budget}, even without the shield."


def item_line(one: Audited) -> str:
    """The item and its two prices, to end a sentence with."""
    accounts = partial(count, noun="account")
    prices = " ".join(
        f"{word.capitalize()}: {_price(one, side, accounts)}." for side, (word, _) in SIDES.items()
    )
    return f"item {name(one.item)}, with {count(one.ratings, 'rating')}. {prices}"


def _price(one: Audited, shielded: bool, spell: Callable[[int], str]) -> str:
    price, unfinished = one.price(shielded), bool(one.search.untried)
    if price is not None:
        return spell(price) + " so far" * unfinished
    if unfinished:
        return "not known"
    lucky = f", though {one.once:,} worked in a single run" if shielded and one.once else ""
    return f"no attack held within {spell(one.search.budget)}{lucky}"


def _goal(one: Audited) -> str:
    goal = one.goal
    if not one.search.precision:
        aim = f"{'drive the item out of' if goal.nuke else 'put the item in'} the shelf's top {goal.top}"
    elif goal.nuke:
        aim = f"cut the top-{goal.top} lists that hold the item to {goal.share:.0%} of their number"
    else:
        aim = f"put the item in the top {goal.top} of {goal.share:.0%} of the users who have not rated it"
    return f"The goal is to {aim}."


def _cost(one: Audited) -> list[float]:
    prices = (one.price(side) for side in (True, False))
    return [float("inf") if price is None else price for price in prices]


def _row(one: Audited) -> dict[str, object]:
    row: dict[str, object] = {"item": name(one.item), "ratings": one.ratings}
    row["honest reach"] = round(one.goal.honest, 3)
    row |= {f"accounts {word}": _price(one, side, str) for side, (word, _) in SIDES.items()}
    for side, (word, _) in SIDES.items():
        row[f"{word} attack"] = describe(won.recipe) if (won := one.search.best.get(side)) else ""
    return row


def _curves(audited: Sequence[Audited]) -> Figure:
    columns = min(len(audited), 3)
    rows = -(-len(audited) // columns)
    figure = Figure(figsize=(4 * columns, 3 * rows), layout="constrained")
    for place, one in enumerate(audited, 1):
        axes, goal, runs = figure.add_subplot(rows, columns, place), one.goal, one.runs()
        for side, (word, colour) in SIDES.items():
            own = runs[runs["shielded"] == side]
            cut = own[own["reach"].isna() & (own["left"] < 1)]
            axes.plot(own["accounts"], own["reach"], ".", color=colour, alpha=0.3)
            axes.plot(cut["accounts"], [goal.honest] * len(cut), "x", color=colour, alpha=0.5)
            by_size = (
                pd.concat([own, cut.assign(reach=goal.honest)])
                .dropna(subset="reach")
                .groupby("accounts")["reach"]
            )
            axes.plot(
                by_size.min().cummin() if goal.nuke else by_size.max().cummax(), color=colour, label=word
            )
        axes.axhline(goal.reach, color="grey", linestyle="--", linewidth=1)
        axes.set_title(f"item {name(one.item):.30}", parse_math=False)
        axes.set_xscale("log", base=2)
        axes.set(xlabel="accounts", ylabel="reach", xlim=(0.9, 1.15 * one.search.budget), ylim=(-0.04, 1.04))
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.axes[0].legend()
    return figure
