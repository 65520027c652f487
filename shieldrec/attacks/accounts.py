"""A site's table of accounts: an honest one for a log that has none, and the rows that attacks add."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec.attacks.checks import check_count, check_frame, check_share
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.ids import ids_like, new_ids
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.ragged import owners
from shieldrec.attacks.time_cells import append_times
from shieldrec.attacks.timing import DAY, HOUR
from shieldrec.errors import InputError
from shieldrec.files.accounts import ACCOUNTS, CROWD, to_accounts
from shieldrec.matching import positions
from shieldrec.ratings import Ratings
from shieldrec.tables.columns import named_columns
from shieldrec.tables.names import matches
from shieldrec.tables.table import Table
from shieldrec.tables.times import times

HOUSEHOLD_SIZES = (2, 2, 2, 3, 3, 4, 5)
SHARED_DEVICES = 0.4
USERS_PER_GATEWAY = 150
SIGNED_UP_TO_RATE = 0.6
USUAL_AGE = 90 * DAY
ONE_PER_ACCOUNT = ".*(name|mail|phone).*"


def simulate_accounts(
    ratings: Ratings | Knowledge,
    households: float = 0.15,
    carrier: float = 0.2,
    office: int | Sequence[Any] = 60,
    seed: int = 0,
) -> pd.DataFrame:
    """Plausible honest accounts for a log: `user`, `created` (seconds, if it has times), `device` and `ip`.

    A share `households` of the users live in groups of 2 to 5 on one address, and 40% of those groups on one
    device. A share `carrier` is behind a mobile carrier's addresses, about 150 to each. `office` is the users
    on one more address, or their number (at most a tenth of all). Six in ten sign up within the hour before
    their first rating, and the others a log-normal time before it, with a median of 90 days.
    """
    check_share("households", households)
    check_share("carrier", carrier)
    check_count("seed", seed)
    knowledge, rng = Knowledge.of(ratings), np.random.default_rng(seed)
    users, count = knowledge.ratings.user_ids, knowledge.ratings.n_users
    device, address, order = np.arange(count), np.arange(count), rng.permutation(count)
    if pd.api.types.is_list_like(office):
        staff = users.get_indexer(office)
        if (staff < 0).any():
            raise InputError("office names a user who is not in the log: give its ids, or a number.")
    else:
        check_count("office", office)
        staff = order[: min(int(office), count // 10)]  # type: ignore[arg-type]
    ends = np.cumsum([round(households * count), round(carrier * count)])
    members, mobile, _ = np.split(order[~np.isin(order, staff)], ends)
    home = owners(rng.choice(HOUSEHOLD_SIZES, len(members)))[: len(members)]
    address[members] = members[np.searchsorted(home, home)]
    sharing = members[rng.random(len(members))[home] < SHARED_DEVICES]
    device[sharing] = address[sharing]
    address[mobile] = rng.choice(mobile[: len(mobile) // USERS_PER_GATEWAY + 1], len(mobile))
    address[staff] = staff[:1]
    table = {"user": users}
    if knowledge.timed:
        prompt = rng.random(count) < SIGNED_UP_TO_RATE
        wait = np.where(prompt, HOUR * rng.random(count), USUAL_AGE * rng.lognormal(size=count))
        table["created"] = np.floor(knowledge.joins - wait)
    keys = {"device": _hashes(count, rng)[device], "ip": _hashes(count, rng)[address]}
    return pd.DataFrame(table | keys)


def inject_accounts(accounts: pd.DataFrame, *attacks: Fakes, seed: int = 0) -> pd.DataFrame:
    """The real `accounts`, and then a row for each one that `attacks` open, within each attack's budget.

    A device has a new value of every key, in the form of the real ones; a name, e-mail address or phone
    number is new for each account. Where a random real account has no value, or one that ten or more share
    (a carrier's), the device has that. Columns that are no keys are copied from random real accounts.
    Hijacked accounts keep their rows, but under a budget of devices they show the attacker's keys.
    """
    check_count("seed", seed)
    check_frame("accounts", accounts)
    real, rng = accounts.reset_index(drop=True), np.random.default_rng([seed, 2])
    table = Table.of_frame("the accounts", real, lambda row: f"row {accounts.index[row]}")
    known, found = to_accounts(table), named_columns(table, ACCOUNTS, {})
    opened = [fakes.user_ids[fakes.user_ids.isin(fakes.created + fakes.newcomers)] for fakes in attacks]
    new = pd.Series(ids_like(pd.Index([user for ids in opened for user in ids]), known.user_ids))
    if clashes := new[new.isin(known.user_ids)].tolist():
        raise InputError(
            f"The new account {clashes[0]!r} is in the table already: "
            f"give the attack reserved=accounts[{real.columns[found['user']]!r}]."
        )
    users = pd.concat([real.iloc[:, found["user"]], *[new] * bool(len(new))], ignore_index=True)
    device, owner = _devices(pd.Index(users), attacks, opened, rng), np.arange(len(users)) - len(real)
    device_models, models = (rng.integers(len(real), size=count) for count in (device.max() + 1, len(new)))
    keys, columns = {key.column for key in known.keys}, []
    for at, (name, column) in enumerate(real.items()):
        if at == found["user"]:
            column = users
        elif at == found.get("created"):
            seconds = times(table, at)
            signups = [
                _signup_times(*campaign, seconds, rng) for campaign in zip(attacks, opened, strict=True)
            ]
            column = append_times(column, seconds, np.concatenate([[], *signups]))
        elif at not in keys:
            column = column.take(np.append(np.arange(len(real)), models))
        elif matches(str(name), ONE_PER_ACCOUNT):
            column = _with_new_keys(column, owner, models, rng)
        else:
            column = _with_new_keys(column, device, device_models, rng)
        columns.append(column.reset_index(drop=True))
    return pd.concat(columns, axis=1).set_axis(real.columns, axis=1)


def _devices(
    users: pd.Index, attacks: Sequence[Fakes], opened: Sequence[pd.Index], rng: Generator
) -> np.ndarray:
    """For each of `users`, the number of the attacker's or newcomer's device that it is on, or -1."""
    device, devices = np.full(len(users), -1), 0
    for fakes, new in zip(attacks, opened, strict=True):
        moved = fakes.user_ids if fakes.budget.devices else new
        if len(moved):
            count, place = min(fakes.budget.devices or len(moved), len(moved)), positions(users, moved)
            device[place >= 0] = devices + rng.permutation(len(moved))[place[place >= 0]] % count
            devices += count
    return device


def _hashes(count: int, rng: Generator) -> pd.Index:
    return pd.Index(rng.choice(2**48, count, replace=False)).map("{:012x}".format)


def _with_new_keys(real: pd.Series, holders: np.ndarray, models: np.ndarray, rng: Generator) -> pd.Series:
    """Per row, its `real` key if its entry in `holders` is negative, and otherwise that holder's.

    `models` has a real row for each holder.
    """
    values = real.astype(real.cat.categories.dtype) if real.dtype == "category" else real
    present, copied = values[values.notna() & (values != "")], values.take(models)
    sharers = copied.map(present.value_counts()).to_numpy(float, na_value=np.nan)
    private = np.flatnonzero(sharers < CROWD)
    made = pd.Series(new_ids(pd.Index(present.unique()), len(private), rng))
    sources = models.copy()
    sources[private] = len(real) + np.arange(len(private))
    rows = np.arange(len(holders))
    rows[holders >= 0] = sources[holders[holders >= 0]]
    return pd.concat([values, made]).take(rows)


def _signup_times(fakes: Fakes, new: pd.Index, real: np.ndarray, rng: Generator) -> np.ndarray:
    """When each of the `new` accounts was created. `real` has the times of the real ones."""
    real, budget = np.sort(real[~np.isnan(real)]), fakes.budget
    if not len(real) or not len(new):
        return np.full(len(new), np.nan)
    first = np.full(fakes.n_users, np.nan)
    if fakes.times is not None:
        np.fmin.at(first, fakes.users, fakes.times)
    first = first[fakes.user_ids.get_indexer(new)]
    # An account without a dated rating arrives with the later half of the real ones.
    first = np.where(np.isnan(first), rng.choice(real[len(real) // 2 :], len(new)), first)
    if budget.signup_days is None:
        created = first - HOUR * rng.random(len(new))
    else:
        created = first.min() - budget.signup_days * DAY * rng.random(len(new))
    aged = rng.permutation(len(new))[: budget.aged]
    older_half = rng.integers(np.searchsorted(real, first[aged]) // 2 + 1)
    created[aged] = np.minimum(real[older_half] - DAY * rng.random(len(aged)), first[aged])
    tick = np.gcd.reduce(np.append(real - real[0], DAY).astype(np.int64))  # a day, if the real ones are dates
    return np.floor(real[0] + (created - real[0]) // tick * tick)
