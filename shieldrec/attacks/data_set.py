"""A poisoned data set as files: the ratings, the ground truth and any accounts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.random import Generator

from shieldrec.attacks.accounts import inject_accounts
from shieldrec.attacks.checks import look_up
from shieldrec.attacks.event_rows import append_events
from shieldrec.attacks.fakes import Fakes, inject
from shieldrec.attacks.layouts import LAYOUTS, LISTS
from shieldrec.attacks.row_order import interleave
from shieldrec.attacks.user_lines import first_id, merge_lines
from shieldrec.events import BOUGHT
from shieldrec.files import write_csv
from shieldrec.files.accounts import ACCOUNTS, to_accounts
from shieldrec.files.input_rows import text_batches
from shieldrec.ratings import Ratings
from shieldrec.tables.columns import named_columns
from shieldrec.tables.ids import id_codes
from shieldrec.tables.rating_columns import rating_columns
from shieldrec.tables.rating_table import Meaning, to_ratings
from shieldrec.tables.table import Table


@dataclass(frozen=True)
class Genuine:
    """What is attacked: `ratings`, read from `table` under `meaning`, and a table of `accounts`.

    Without `table`, the ratings alone are written, with one row for each pair.
    """

    ratings: Ratings
    table: Table | None = None
    meaning: Meaning = field(default_factory=Meaning)
    accounts: Table | None = None

    @cached_property
    def unrated_ids(self) -> pd.Index:
        """The ids in use that `ratings` lacks, such as those of accounts that have rated nothing."""
        ids: list[Any] = []
        if (table := self.table) is not None and table.lines is not None:
            ids += filter(None, map(first_id, table.lines.splitlines()))
        elif table is not None:
            ids += id_codes(table, rating_columns(table, self.meaning)["user"], True)[1].tolist()
        if self.accounts is not None:
            ids += to_accounts(self.accounts).user_ids.tolist()
        return pd.Index(ids, dtype=object).difference(self.ratings.user_ids, sort=False)

    @cached_property
    def rows(self) -> Ratings:
        """`ratings`, but with every repeat of a bare interaction, since a sequence may return to an item."""
        if self.table is None or self.ratings.values is not None:
            return self.ratings
        return Ratings(**vars(to_ratings(self.table, **self.meaning | {"repeats": True})[1]))


def write_data_set(
    genuine: Genuine,
    attacks: Sequence[Fakes],
    folder: Path,
    layout: str = "csv",
    renumber: bool = False,
    seed: int = 0,
    shuffle: bool = False,
) -> None:
    """Write the poisoned ratings, `labels.csv`, `injected.csv` and any `events.csv` and `accounts.csv`.

    The users' rows are mixed at random, and each real user's stay in order unless `shuffle` is set. With
    `renumber`, all users get the numbers from 1 at random, and `mapping.csv` gives the old ids.
    """
    write, ratings, table = look_up("layout", layout, LAYOUTS), genuine.rows, genuine.table
    # A stream of its own: the attacks have used the plain seed.
    log, rng = inject(ratings, *attacks), np.random.default_rng([seed, 1])
    numbers = None
    if renumber:
        everyone = log.user_ids.append(genuine.unrated_ids)
        numbers = pd.Series(rng.permutation(len(everyone)) + 1, everyone)
        log = replace(log, user_ids=pd.Index(numbers.to_numpy()[: log.n_users]))
        real = numbers.drop(everyone[ratings.n_users : log.n_users])
        write_csv(pd.DataFrame({"user": real.to_numpy(), "original": real.index}), folder / "mapping.csv")
    aimed = np.concatenate([fakes.item_ids.isin(fakes.targets)[fakes.items] for fakes in attacks])
    labels = _write_truth(log, ratings, attacks, aimed, folder, rng)
    with_events = log.events is not None and layout in ("csv", "parquet")
    if with_events and table is not None and not log.scale:
        write(_events(table, genuine.meaning, attacks, numbers, layout, seed, rng), labels, folder)
    else:
        frame = log.to_frame()
        if with_events:
            frame["verified_purchase"] = (np.asarray(log.events) & BOUGHT) > 0
        rows = rng.permutation(len(log)) if shuffle else interleave(log, len(ratings), aimed, rng)
        write(frame.take(rows), labels, folder)
    if table is not None and table.lines is not None and layout == "lists" and not renumber:
        changed = {str(user) for fakes in attacks for user in fakes.user_ids}
        (folder / LISTS).write_bytes(merge_lines(table.lines, (folder / LISTS).read_bytes(), changed, rng))
    if genuine.accounts is not None:
        found = named_columns(genuine.accounts, ACCOUNTS, {})
        accounts = inject_accounts(_cells(genuine.accounts, found), *attacks, seed=seed)
        accounts = _renumbered(accounts, found["user"], numbers)
        write_csv(accounts.take(rng.permutation(len(accounts))), folder / "accounts.csv")


def _write_truth(
    log: Ratings, genuine: Ratings, attacks: Sequence[Fakes], aimed: np.ndarray, folder: Path, rng: Generator
) -> pd.DataFrame:
    """Write the files that say which rows of `log` were added, and return the users' labels."""
    campaigns = np.repeat(np.arange(len(attacks) + 1), [len(part) for part in (genuine, *attacks)])
    honest = np.array([False, *(fakes.honest for fakes in attacks)])[campaigns]
    pairs, injected = log.to_frame()[["user", "item"]], (campaigns > 0) & ~honest
    if honest.any():
        write_csv(pairs[honest].assign(campaign=campaigns[honest]), folder / "events.csv")
    truth = pairs[injected].assign(
        campaign=campaigns[injected],
        target=aimed[injected[len(genuine) :]].astype(int),
        hijacked=(log.users[injected] < genuine.n_users).astype(int),
    )
    labels = pd.DataFrame({"user": log.user_ids, "label": log.user_ids.isin(truth["user"]).astype(int)})
    labels = labels.take(rng.permutation(len(labels)))
    write_csv(truth, folder / "injected.csv")
    write_csv(labels, folder / "labels.csv")
    return labels


def _events(
    table: Table,
    meaning: Meaning,
    attacks: Sequence[Fakes],
    numbers: pd.Series | None,
    layout: str,
    seed: int,
    rng: Generator,
) -> pd.DataFrame:
    """The poisoned events in the columns of `table`, with the users mixed."""
    found = rating_columns(table, meaning)
    events, times = append_events(_cells(table, found), table, meaning, attacks, seed)
    (users, user_ids), (items, item_ids) = (
        pd.factorize(events.iloc[:, found[role]]) for role in ("user", "item")
    )
    log = Ratings(users, items, None, times, user_ids, item_ids, None)
    rows = interleave(log, len(table), np.ones(len(log) - len(table), bool), rng)
    for role in found.keys() & {"rating", "timestamp", "quantity", "order"} if layout == "parquet" else ():
        with suppress(ValueError):  # dates and worded ratings stay text
            events.isetitem(found[role], pd.to_numeric(events.iloc[:, found[role]]))
    return _renumbered(events, found["user"], numbers).take(rows)


def _cells(table: Table, found: dict[str, int]) -> pd.DataFrame:
    """Every cell as text, with ids as they were read. Without a header, `found` names the columns."""
    cells = pa.Table.from_batches(text_batches(table)).to_pandas()
    for role in found.keys() & {"user", "item"}:
        codes, ids = id_codes(table, found[role], True)
        cells.isetitem(found[role], np.append(ids.astype(str), "")[codes])
    roles = {at: role for role, at in found.items()}
    names = table.heading or table.names or [roles.get(at, f"column{at + 1}") for at in range(cells.shape[1])]
    return cells.set_axis(names[: cells.shape[1]], axis=1)


def _renumbered(cells: pd.DataFrame, column: int, numbers: pd.Series | None) -> pd.DataFrame:
    """A guest's rows, which have no user, get no number."""
    if numbers is not None:
        cells.isetitem(column, cells.iloc[:, column].map(numbers.astype(str)).fillna(""))
    return cells
