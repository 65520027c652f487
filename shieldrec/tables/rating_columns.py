"""Find the user, item, rating, time and events of a rating table, and refuse to guess."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from shieldrec.errors import InputError
from shieldrec.tables.column_contents import Sample
from shieldrec.tables.columns import Column, how_to_name, listing, named_columns, spare_columns
from shieldrec.tables.event_rows import are_events
from shieldrec.tables.names import (
    CONTEXT,
    COUNTS,
    EVENT,
    ITEM,
    NOT_RATINGS,
    NOT_STARS,
    PURCHASED,
    QUANTITY,
    RATINGS,
    TIME,
    USER,
    matches,
)
from shieldrec.tables.table import Table, is_empty, shorten

NONE = {
    "rating": "If every row simply shows interest, give rating=False (--rating-column none).",
    "timestamp": "If the rows have no time, give timestamp=False (--timestamp-column none).",
}
CLICKS = "If 0 means no interaction, add unrated=0 and implicit=True (--unrated 0 --implicit)."
POSITIONS = (
    "Add a header. Or give the positions, from 1, with user=, item=, rating= and timestamp= (--user-column, "
    "--item-column, --rating-column, --timestamp-column), and False (none) for a column that is not there."
)
RATED = ".*(rating|stars).* overall"
# Names that could mean the same role, other than its own, which settles the matter.
RIVALS = {"user": USER[2], "item": " ".join(ITEM[1:4]).removesuffix(" rated items")}


def rating_columns(table: Table, options: Mapping[str, Any]) -> dict[str, int]:
    """The position of each role's column, given the options of `read_ratings`."""
    chosen: dict[str, Column] = {role: options.get(role) for role in (*RATINGS, "event", "quantity")}
    if (order := options.get("order")) not in (None, False):
        chosen |= {"timestamp": chosen["timestamp"] or False, "order": None if order is True else order}
        if chosen["timestamp"]:
            raise table.error("order is for a log without times. Give a timestamp or an order, not both.")
    found, sample = named_columns(table, RATINGS, chosen), Sample(table)
    if table.names and "timestamp" in found and chosen["timestamp"] is None:
        name = table.names[found["timestamp"]]
        if not matches(name, " ".join(TIME[:3])) and not sample.may_be_times(found["timestamp"], name):
            del found["timestamp"]  # such as watch_time, or a day of the week
    missing = [role for role in RATINGS if role not in found and chosen[role] is not False]
    if "user" not in (*found, *missing) or "item" not in (*found, *missing):
        raise table.error("user and item cannot be left out. Name their columns.")
    if not table.names:
        _by_position(sample, found, missing, options.get("infer", True))
        found = _with_events(sample, found, options)
        guessed = "event" in found and "rating" in missing and "rating" in found
        if guessed and sample.follows(found["rating"], found["item"]):
            del found["rating"]  # the item's category or price
        return found
    spare = spare_columns(table, found)
    for role, other in (("user", "item"), ("item", "user")):
        if role not in found:
            if other not in found or len(spare) != 1 or sample.kind(spare[0]) in ("time", "date", "event"):
                wide = " For a users-by-items grid, write one rating per row." if len(spare) > 12 else ""
                raise table.error(f"found no {role} column among {listing(table)}.{wide} {how_to_name(role)}")
            found[role] = spare.pop()
    found = _with_events(sample, found, options)
    if options.get("infer", True):
        _check_spare(sample, found, {role for role, choice in chosen.items() if choice is None})
    return found


def _with_events(sample: Sample, found: dict[str, int], options: Mapping[str, Any]) -> dict[str, int]:
    """`found` and the columns of events, of their quantities and of reviewers' purchases."""
    table, names = sample.table, sample.table.names or [""] * len(sample.table.columns)
    if options.get("event") is not False:
        if "event" not in found and (rivals := _event_columns(sample, found, names, options)):
            if rivals[1:]:
                both = " and ".join(map(table.title, rivals[:2]))
                raise table.error(f"{both} could both be the event. {how_to_name('event')}")
            found["event"] = rivals[0]
        found = _with_quantity(table, found, names, options)
        marks = [at for at in spare_columns(table, found) if matches(names[at], PURCHASED)]
        if marks and "rating" in found and not are_events(found):
            found["purchase"] = marks[0]
    if options.get("weights") and "event" not in found:
        problem = f"there are weights, but no column of events among {listing(table)}."
        raise table.error(f"{problem} {how_to_name('event')}")
    return found


def _event_columns(
    sample: Sample, found: dict[str, int], names: list[str], options: Mapping[str, Any]
) -> list[int]:
    """Those that have an event's name and its usual words, or else either."""
    spare = spare_columns(sample.table, found)
    named = [at for at in spare if matches(names[at], EVENT) and sample.has_few_values(at)]
    worded = [
        at
        for at in named or (spare if options.get("infer", True) else [])
        if not matches(names[at], CONTEXT)
        and sample.kind(at) == "event"
        and (named or not sample.follows(at, found["item"]))
        and (named or "rating" not in found or sample.explains(at, found["rating"]))
    ]
    return worded or named


def _with_quantity(
    table: Table, found: dict[str, int], names: list[str], options: Mapping[str, Any]
) -> dict[str, int]:
    """A column that was taken for the rating by its name may hold quantities, or beside events a price."""
    counts = QUANTITY + f" {COUNTS}" * ("event" in found)
    if "rating" in found and options.get("implicit") is not False and options.get("scale") is None:
        name, guessed = names[found["rating"]], options.get("rating") is None
        if "event" in found and options.get("implicit"):
            found.setdefault("quantity", found.pop("rating"))
        elif guessed and matches(name, counts + f" {NOT_STARS}" * ("event" in found)):
            del found["rating"]
    spare = [at for at in spare_columns(table, found) if matches(names[at], counts)]
    if spare and options.get("quantity") is None and ("event" in found or "rating" not in found):
        found.setdefault("quantity", spare[0])
    return found


def _check_spare(sample: Sample, found: dict[str, int], open_roles: set[str]) -> None:
    """Leave out no column that could change what a row means. The only column of dates joins `found`."""
    table, names = sample.table, sample.table.names or []

    def ask(role: str, *rivals: int) -> InputError:
        could = " and ".join(map(table.title, rivals[:2])) + (" could both be" if rivals[1:] else " may be")
        return table.error(f"{could} the {role}. {how_to_name(role)} {NONE.get(role, '')}".strip())

    def of_the_row(at: int) -> bool:
        return not any(sample.follows(at, found[role]) for role in ("user", "item"))

    known = " ".join((NOT_RATINGS, *RIVALS.values()))
    spare = {at: names[at] for at in spare_columns(table, found) if not matches(names[at], known)}
    for role, at in product(sorted(open_roles & RIVALS.keys()), spare_columns(table, found)):
        alike = all(matches(names[column], RIVALS[role]) for column in (found[role], at))
        if alike and not sample.one_to_one(found[role], at):
            raise ask(role, found[role], at)
    if "timestamp" in open_roles - found.keys():
        clocks = [at for at, name in spare.items() if sample.holds_moments(at, name) and of_the_row(at)]
        if len(clocks) > 1 or (clocks and sample.kind(clocks[0]) != "date"):
            raise ask("timestamp", *clocks)
        found.update(zip(["timestamp"], clocks, strict=False))
    for at, name in spare.items() if "rating" in open_roles else ():
        if "rating" in found:
            if matches(name, RATED) and not matches(names[found["rating"]], RATED) and of_the_row(at):
                raise ask("rating", found["rating"], at)
        elif are_events(found) and not matches(name, RATED):
            continue  # a price, say
        elif (values := sample.opinions(at, name)) and of_the_row(at):
            shown = ", ".join(map(shorten, values[:6])) + ", ..." * (len(values) > 6)
            problem = f"{table.title(at)} holds {shown}, and may be the rating or change what a row means."
            clicks = f" {CLICKS}" if "0" in values and len(values) == 2 else ""
            raise table.error(f"{problem} {how_to_name('rating')}{clicks} {NONE['rating']}")


def _by_position(sample: Sample, found: dict[str, int], missing: list[str], infer: bool) -> None:
    """User, item, rating and time, in that order. A yes-or-no column after the rating is passed over."""
    table = sample.table
    spare = spare_columns(table, found)
    if len(table.columns) > 4 and all(is_empty(table.cells(at)) for at in range(1, len(table.columns), 2)):
        spare = [at for at in spare if at % 2 == 0]  # the separator is doubled
    for role in ("user", "item"):
        if role in missing:
            if not spare:
                raise table.error(f"found no {role} column among {listing(table)}. {how_to_name(role)}")
            found[role] = at = spare.pop(0)
            if sample.kind(at) == "date":
                raise table.error(f"{table.title(at)} holds dates, not ids. {POSITIONS}")
            if (
                infer
                and spare
                and sample.is_category(at, ids=spare[:2] if role == "user" else [found["user"], spare[0]])
            ):
                raise table.error(f"{table.title(at)} holds a few words, not ids. {POSITIONS}")
    kinds = {at: sample.kind(at) for at in spare[:12]}
    clocks = [at for at, kind in kinds.items() if kind in ("time", "date")]
    rest = [at for at in spare if at not in clocks and kinds.get(at) != "event"]
    if "timestamp" in missing and len(clocks) > 1:
        raise table.error(f"{len(clocks)} columns could be the time. {how_to_name('timestamp')}")
    if "timestamp" in missing and clocks:
        found["timestamp"] = clocks[0]
    if "rating" in missing and rest:
        found["rating"] = rest.pop(0)
    elif "rating" not in found:  # the caller wants the column in the rating's place left out
        rest = rest[1:]
    unexplained = [at for at in rest if kinds.get(at) != "flag" or (len(rest) > 1 and not clocks)]
    if unexplained and ("rating" in missing or ("timestamp" in missing and not clocks)):
        order = "does not fit the order user, item, rating, time"
        raise table.error(f"there is no header, and {table.title(unexplained[0])} {order}. {POSITIONS}")
