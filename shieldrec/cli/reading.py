"""The options that say how to read a file, shared by the commands."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.errors import InputError

if TYPE_CHECKING:
    from shieldrec.ratings import Ratings

ROLES = ("user", "item", "rating", "timestamp", "event", "quantity", "order")
FORM = ("encoding", "separator", "header", "quoted", "decimal", "sheet")
MEANING = ("scale", "implicit", "unrated", "time_format", "skip_missing_ids", "infer", "weight", "ordered")
# How a reader's message names an option, or several: `unrated=0 (--unrated 0)`.
_KEYWORD = r"\w+=(?:\[[^]]*\]|[-+.\w]*\w)?"
_OPTION = re.compile(rf"{_KEYWORD}(?:(?:,| and) {_KEYWORD})* \((--[^)]*)\)")


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """The options of a command that reads ratings with `load_ratings`."""
    add = parser.add_argument_group("what the ratings mean (a usual file needs none of these)").add_argument
    for role in ROLES:
        none = ", or none" if role in ROLES[2:] else ""
        add(f"--{role}-column", type=_column, metavar="NAME", help=f"its name, or its position from 1{none}")
    add("--ordered", action="store_true", default=None, help="no times, but each user's rows are in sequence")
    add("--scale", nargs=2, type=float, metavar=("LOW", "HIGH"), help="default: the range of the ratings")
    add("--implicit", action="store_true", default=None, help="the values are counts, such as plays")
    add("--explicit", dest="implicit", action="store_false", default=None, help="the values are ratings")
    add(
        "--unrated",
        type=float,
        action="append",
        metavar="VALUE",
        help="set aside the rows with this value, or with none; may be repeated",
    )
    add(
        "--weight",
        action="append",
        metavar="EVENT=WEIGHT",
        help="an event's weight, or its type, as in purchase=10 or page_ping=ignore; may be repeated",
    )
    add("--skip-missing-ids", action="store_true", default=None, help="set aside rows with no user or item")
    add_form_options(parser)


def add_form_options(parser: argparse.ArgumentParser) -> None:
    """The options that fit any kind of table. `form_options` gathers them for a reader."""
    add = parser.add_argument_group("how the file is written").add_argument
    add("--encoding", metavar="NAME", help="such as cp1252, latin-1 or utf-16 (default: utf-8)")
    add("--separator", type=_separator, metavar="TEXT", help="the text between fields, or tab or space")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")
    add("--quoted", action=argparse.BooleanOptionalAction, help="whether quotation marks enclose fields")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add(
        "--time-format",
        metavar="FORMAT",
        help="s, ms, us, ns, excel, day-first, month-first, or like %%d.%%m.%%Y",
    )


def add_label_options(parser: argparse._ActionsContainer) -> None:
    """The option of a command that reads labels with `load_labels`."""
    parser.add_argument(
        "--fake-label", metavar="VALUE", help="the label that means fake, such as -1 (default: 1)"
    )


def form_options(args: argparse.Namespace) -> dict[str, Any]:
    return _given(args, FORM)


def meaning_options(args: argparse.Namespace) -> dict[str, Any]:
    options = _given(args, MEANING) | {role: getattr(args, f"{role}_column", None) for role in ROLES}
    if options.pop("ordered", False):
        options["order"] = options["order"] or True
    if weights := options.pop("weight", None):
        options["weights"] = dict(map(_weight, weights))
    return options


def load_ratings(path_or_name: str | Path, args: argparse.Namespace) -> Ratings:
    """Read a file or a named data set, and say on standard error what was read."""
    from shieldrec.datasets import load

    ratings = load(path_or_name, progress=sys.stderr.isatty(), **form_options(args), **meaning_options(args))
    print(*ratings.notes, sep="\n", file=sys.stderr)
    return ratings


def load_labels(path: str | Path, args: argparse.Namespace) -> dict[str, int]:
    """Read a labels file, and say on standard error what was read."""
    from shieldrec.files import read_labels

    with side_file("user,label"):
        labels = read_labels(path, fake=getattr(args, "fake_label", None), **_given(args, ("encoding",)))
    print(f"Read {path}: {len(labels):,} labels, {sum(labels.values()):,} of them fake.", file=sys.stderr)
    return labels


def for_command(message: str, options: Collection[str]) -> str:
    """A reader's message with flags in place of keywords, less the advice that needs other `options`."""

    def fits(sentence: str) -> bool:
        if not (named := _OPTION.findall(sentence)):
            return not re.search(r"\b(with|[Gg]ive) \w+=[. ]", sentence)
        return any(
            re.split("[ ,=]", flag)[0][2:].removeprefix("no-").replace("-", "_") in options for flag in named
        )

    problem, *advice = re.split(r"(?<=\.) (?=[A-Z])", message)
    return _OPTION.sub(r"\1", " ".join([problem, *filter(fits, advice)]))


@contextmanager
def side_file(header: str) -> Iterator[None]:
    """The reading options are for the main file, so advice about another must do without them."""
    try:
        yield
    except InputError as error:
        message = for_command(str(error), ("encoding", "fake_label"))
        if message == _OPTION.sub(r"\1", str(error)):
            raise
        raise InputError(f"{message} A comma-separated file headed {header} needs no option.") from None


def _given(args: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}


def _column(text: str) -> str | bool:
    return False if text.lower() == "none" else text


def _weight(text: str) -> tuple[str, float | str]:
    event, equals, weight = text.rpartition("=")
    if not equals:
        raise InputError(f"--weight is {text!r}: give an event and its weight, as in --weight purchase=10.")
    try:
        return event, float(weight)
    except ValueError:
        return event, weight


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
