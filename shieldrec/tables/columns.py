"""Decide which column plays which role."""

from collections.abc import Mapping

from shieldrec.tables.names import Vocabulary, matches
from shieldrec.tables.table import Table, shorten

# A column's name, its position from 1, False for "there is none", or None to have it found.
Column = str | int | None
COMMAND_ROLES = ("user", "item", "rating", "timestamp", "event", "quantity", "order")


def named_columns(table: Table, vocabulary: Vocabulary, chosen: Mapping[str, Column]) -> dict[str, int]:
    """The columns that the caller chose, and for the other roles those with a usual name."""
    found = {
        role: _find(table, role, choice)
        for role, choice in chosen.items()
        if choice not in (None, "") and choice is not False
    }
    if len(set(found.values())) < len(found):
        raise table.error(f"one column is given for two of {', '.join(found)}. Give each its own.")
    for role, tiers in vocabulary.items():
        if role in found or chosen.get(role) is False:
            continue
        free = [(at, name) for at, name in enumerate(table.names or []) if at not in found.values()]
        for tier in tiers:
            fits = [at for at, name in free if matches(name, tier)]
            if len(fits) > 1:
                rivals = " and ".join(map(table.title, fits[:2]))
                raise table.error(f"{rivals} could both be the {role}. {how_to_name(role)}")
            if fits:
                found[role] = fits[0]
                break
    return found


def find_columns(
    table: Table, vocabulary: Vocabulary, chosen: Mapping[str, Column], needed: int
) -> dict[str, int]:
    """Columns by name, of which the first `needed` roles must be found.

    Those without a usual name are taken in order, if there is no header or there are no spare columns.
    """
    found = named_columns(table, vocabulary, chosen)
    missing = [role for role in list(vocabulary)[:needed] if role not in found]
    free = spare_columns(table, found)
    if len(free) < len(missing) or (missing and table.names and len(free) > len(missing)):
        raise table.error(f"found no {missing[0]} column among {listing(table)}. {how_to_name(missing[0])}")
    return found | dict(zip(missing, free, strict=False))


def spare_columns(table: Table, found: Mapping[str, int]) -> list[int]:
    """The columns with no role. One without a name under a header is a saved index."""
    return [
        at
        for at in range(len(table.columns))
        if at not in found.values() and (not table.names or table.names[at])
    ]


def listing(table: Table) -> str:
    if not table.names:
        return f"its {len(table.columns)} columns"
    return ", ".join(map(shorten, table.names[:12])) + (", ..." if len(table.names) > 12 else "")


def how_to_name(role: str) -> str:
    flag = f" (--{role}-column)" if role in COMMAND_ROLES else ""
    return f"Head the column {role!r}. Or give its name, or its position from 1, with {role}={flag}."


def describe_columns(table: Table, found: Mapping[str, int]) -> str:
    used = ", ".join(
        f"{role} from {table.title(at)}" for role, at in sorted(found.items(), key=lambda pair: pair[1])
    )
    unused = [table.title(at) for at in spare_columns(table, found)]
    left = f" Not used: {', '.join(unused[:8])}{', ...' if len(unused) > 8 else ''}." if unused else ""
    return f"Took {used}.{left}"


def _find(table: Table, role: str, choice: Column) -> int:
    names = table.names or []
    if isinstance(choice, str):
        for fits in ([name == choice for name in names], [name.lower() == choice.lower() for name in names]):
            if sum(fits) == 1:
                return fits.index(True)
    if str(choice).isdecimal() and 1 <= int(str(choice)) <= len(table.columns):
        return int(str(choice)) - 1
    raise table.error(
        f"{role} is {choice!r}, which is not one of {listing(table)}. Give a name, or a position from 1."
    )
