"""A site's table of accounts: an honest one for a log that has none, and the rows that attacks add."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from shieldrec.attacks.checks import check_count, check_share
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.ids import new_ids
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.ragged import owners
from shieldrec.attacks.time_cells import append_times
from shieldrec.attacks.timing import DAY, HOUR
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings
from shieldrec.tables.table import Table
from shieldrec.tables.times import times

HOUSEHOLD_SIZES = (2, 2, 2, 3, 3, 4, 5)
SHARED_DEVICES = 0.4
USERS_PER_GATEWAY = 150
SIGNED_UP_TO_RATE = 0.6
USUAL_AGE = 90 * DAY
PUBLIC_KEY_ACCOUNTS = 10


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

    A device has a new value of every key, in the form of the real ones. Where a random real account has no
    value, or one that ten or more share (a carrier, a country), the device has that. Hijacked accounts keep
    their rows, but under a budget of devices they show the attacker's keys.
    """
    check_count("seed", seed)
    rng = np.random.default_rng([seed, 2])
    if "user" not in accounts or accounts.empty:
        raise InputError("The accounts need a column 'user', and at least one row.")
    user, created = "user", "created" if "created" in accounts else None
    table = Table.of_frame("the accounts", accounts, lambda row: f"row {row}")
    real = accounts.reset_index(drop=True)
    keys = real.columns.difference([user, created], sort=False)
    opened = [pd.Index(fakes.created + fakes.newcomers, dtype=fakes.user_ids.dtype) for fakes in attacks]
    users = pd.Index(real[user]).append([ids for ids in opened if len(ids)])
    if (clashes := users[len(real) :].intersection(real[user])).size:
        raise InputError(
            f"The new account {clashes[0]!r} is in the table already: "
            f"give the attack reserved=accounts[{user!r}]."
        )
    device, devices = np.full(len(users), -1), 0
    for fakes, new in zip(attacks, opened, strict=True):
        moved = fakes.user_ids if fakes.budget.devices else new
        count = min(fakes.budget.devices or len(moved), len(moved))
        dealt, place = devices + rng.permutation(len(moved)) % max(count, 1), moved.get_indexer(users)
        device[place >= 0] = dealt[place[place >= 0]]
        devices += count
    models, rows = (
        rng.integers(len(real), size=devices),
        np.where(device < 0, np.arange(len(users)), len(real) + device),
    )
    columns = {key: _with_devices(real[key], models, rng).take(rows).array for key in keys}
    if created is not None:
        seconds = times(table, real.columns.get_loc(created))
        signups = [
            _signup_times(fakes, new, seconds, rng) for fakes, new in zip(attacks, opened, strict=True)
        ]
        columns[created] = append_times(real[created], seconds, np.concatenate([[], *signups])).array
    return pd.DataFrame({user: users} | columns)[real.columns]


def _hashes(count: int, rng: Generator) -> pd.Index:
    return pd.Index(rng.choice(2**48, count, replace=False)).map("{:012x}".format)


def _with_devices(real: pd.Series, models: np.ndarray, rng: Generator) -> pd.Series:
    """A key's `real` values, and then that of each device. `models` has a real account for each."""
    values = real.astype(real.cat.categories.dtype) if real.dtype == "category" else real
    present, copied = values[values.notna() & (values != "")], values.take(models)
    sharers = copied.map(present.value_counts()).to_numpy(float, na_value=np.nan)
    private = np.flatnonzero(sharers < PUBLIC_KEY_ACCOUNTS)
    made = pd.Series(new_ids(pd.Index(present.unique()), len(private), rng))
    rows = np.append(np.arange(len(real)), models)
    rows[len(real) + private] = len(real) + np.arange(len(private))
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
    return np.floor(created)
