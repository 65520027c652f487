"""The files that `scan` and `explain` take beside the ratings."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.cli.reading import side_file

if TYPE_CHECKING:
    from shieldrec.files.accounts import AccountTable

ACCOUNTS_HELP = "user, created, and keys that accounts may share, such as device or ip"


def read_titles(path: Path, **form: Any) -> tuple[dict[str, str] | None, dict[str, list[str]] | None]:
    from shieldrec.files import read_items

    items = read_items(path, **form).set_index("item")
    titles = {item: title for item, title in items["title"].items() if title and title != item}
    genres = {item: names for item, names in items["genres"].items() if names}
    return titles or None, genres or None


def load_accounts(path: Path, **form: Any) -> AccountTable:
    """Read a table of accounts, and say on standard error what was read."""
    from shieldrec.files.accounts import read_accounts

    with side_file("user,created,device, with dates as 2024-03-01,"):
        accounts = read_accounts(path, **form)
    print(*accounts.notes, sep="\n", file=sys.stderr)
    return accounts


def read_ids(path: Path, encoding: str = "utf-8") -> list[str]:
    from shieldrec.files.source import read_bytes, to_utf8

    lines = to_utf8(read_bytes(path)[0], str(path), encoding).decode().splitlines()
    return [line.strip() for line in lines if line.strip()]
