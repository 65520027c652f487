"""Simulated campaigns, and simulated honest enthusiasm, staged on the log's own items."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from shieldrec.detection.accounts import Accounts
from shieldrec.detection.audiences import COLUMNS, Audiences
from shieldrec.detection.groups import BANDS, LENGTH, in_band
from shieldrec.detection.sparring import ACCOUNTS
from shieldrec.signals.catalogue import DAY

SMALLEST, LARGEST = 5, 2000
MOST_HIJACKED = 60
BAND_SHARES = (0.4, 0.32, 0.2, 0.08)
NARROW_SHARES = (0.7, 0, 0.3, 0)
DISSENT = (0.04, 0.2)  # the range of the share of a loved item's other raters who do not like it


@dataclass(frozen=True, eq=False)
class Staged:
    """Audiences with simulated rows. Each member stands for `weights` of them; `bands` says which group of
    each audience holds a campaign, or is -1 where all is honest."""

    audiences: Audiences
    weights: np.ndarray
    bands: np.ndarray


Scene = Callable[[Generator], Staged]


@dataclass(frozen=True, eq=False)
class Stage:
    """`hosts` are real audiences. Rows `real` of `accounts` are real users."""

    hosts: Audiences
    accounts: Accounts
    real: np.ndarray
    population: int
    clock: np.ndarray
    implicit: bool

    def honest_scenes(self) -> list[Scene]:
        crowds = partial(self.blockbusters, 400) if self.implicit else partial(self.releases, 320)
        return [partial(self.favourites, 250), crowds]

    def overt(self, fakes: np.ndarray, rng: Generator) -> Staged:
        return self.campaigns(900, fakes, 6.0, SMALLEST, rng)

    def covert(self, fakes: np.ndarray, rng: Generator) -> Staged:
        return self.campaigns(600, fakes, 1.5, SMALLEST + 1, rng)

    def hijacks(self, rng: Generator) -> Staged:
        return self.campaigns(600, None, 0.7, 2 * SMALLEST - 2, rng)

    def blunt_hijacks(self, rng: Generator) -> Staged:
        """Hijacks in which every account gives the extreme rating. Well disguised fakes look the same."""
        return self.campaigns(300, None, 0.7, SMALLEST + 1, rng, NARROW_SHARES)

    def campaigns(
        self,
        count: int,
        fakes: np.ndarray | None,
        company: float,
        smallest: int,
        rng: Generator,
        shares: tuple[float, ...] = BAND_SHARES,
    ) -> Staged:
        """Campaigns by the `fakes` of one script, or a few; for None, by hijacked real users. Each goes to an
        item that has up to `company` genuine ratings in the band for every one of the campaign's."""
        largest, hijacked = np.clip(0.3 * self.population, 4 * SMALLEST, LARGEST), fakes is None
        sizes = np.exp(np.log(smallest) + np.log(largest / smallest) * rng.random(count) ** 1.6).astype(int)
        rows = np.minimum(sizes, min(MOST_HIJACKED, len(self.real)) if hijacked else ACCOUNTS)
        bands = np.zeros(count, int) if self.implicit else rng.choice(4, count, p=shares)
        hosts = self._hosts(sizes * company, bands, rng)
        banded = np.choose(bands[hosts.owners], [in_band(hosts.levels, band) for band in range(len(BANDS))])
        hosts = hosts.where(~banded | (rng.random(len(banded)) < (rows / sizes)[hosts.owners]))
        owners, places = np.repeat(np.arange(count), rows), _places(rows)
        if fakes is None:
            users = rng.permutation(self.real)[
                (rng.integers(len(self.real), size=count)[owners] + places) % len(self.real)
            ]
        else:
            scripts = len(fakes) // ACCOUNTS
            mixed = (rng.random(count) < 0.12)[owners] * (places % 3)
            script = rng.integers(scripts, size=(count, 3))[owners, mixed]
            users = (
                fakes[0]
                + script * ACCOUNTS
                + (rng.integers(ACCOUNTS, size=count)[owners] + places) % ACCOUNTS
            )
        short = rng.random(len(owners)) < (bands % 2 * rng.uniform(0.15, 1.3, count))[owners]
        levels = np.where(short, self._step_short(), 1)
        levels = np.where(bands[owners] < 2, levels, 1 - levels)
        bursts = rng.random(count) < 0.3
        pauses = rng.choice(self.hosts.pauses, len(owners))
        if hijacked and not np.isnan(self.clock[0]):
            late = (rng.random(count) < 0.5)[owners]
            away = np.abs(rng.choice(self.clock, len(owners)) - rng.choice(self.clock, len(owners)))
            pauses = np.where(late, np.log1p(away), pauses)
        added = self._audiences(hosts, rows, users, levels, self._times(owners, bursts, rng), pauses)
        return Staged(_shuffled([hosts, added], rng), sizes / rows, bands)

    def favourites(self, count: int, rng: Generator) -> Staged:
        """Real audiences that love their item, came all at once, or both: cults and waves of newcomers."""
        sizes = np.diff(self.hosts.starts)
        hosts = self.hosts.take(
            rng.choice(len(sizes), count, p=(chance := np.minimum(sizes, 30.0) ** 2) / chance.sum())
        )
        owners = hosts.owners
        levels = np.where(
            (rng.random(count) < 0.7)[owners],
            self._praise(owners, rng.uniform(0.4, 0.85, count), rng),
            hosts.levels,
        )
        rush = rng.random(count) < 0.5
        times = np.where(rush[owners], self._times(owners, rush, rng, shortest=DAY), hosts.times)
        loved = self._audiences(hosts, np.diff(hosts.starts), hosts.users, levels, times, hosts.pauses)
        return _honest(loved)

    def passers_by(self, count: int, rng: Generator) -> Staged:
        """Small real audiences with their ratings dealt to other real users, the least active first."""
        sizes = np.diff(self.hosts.starts)
        chance = np.minimum(sizes, 15.0) ** 3 / np.maximum(sizes, 15.0) ** 2
        hosts = self.hosts.take(rng.choice(len(sizes), count, p=chance / chance.sum()))
        idlest = self.real[np.argsort(self.accounts.traits[self.real, LENGTH], kind="stable")]
        ranks = rng.random(len(hosts.users)) ** rng.uniform(1, 2.5, count)[hosts.owners]
        users = np.where(
            rng.random(len(ranks)) < 0.4 + 0.5 * hosts.levels,
            idlest[(ranks * len(idlest)).astype(int)],
            hosts.users,
        )
        return _honest(replace(hosts, users=users.astype(np.int32)))

    def blockbusters(self, count: int, rng: Generator) -> Staged:
        """The larger real audiences, taken to be larger still, so that size alone is no sign of attack."""
        sizes = np.diff(self.hosts.starts)
        chance = np.minimum(sizes, 100.0) ** 3
        hosts = self.hosts.take(rng.choice(len(sizes), count, p=chance / chance.sum()))
        hosts = _shuffled([hosts], rng)
        hosts = hosts.where(_places(np.diff(hosts.starts)) < 100)
        return replace(_honest(hosts), weights=np.exp(rng.uniform(0, np.log(LARGEST / 100), count)))

    def releases(self, count: int, rng: Generator) -> Staged:
        """New items that real users of any taste rush to rate highly, or that users of one taste adore."""
        hosts = self.hosts.take(rng.integers(len(self.hosts), size=count))
        rows = np.minimum(np.exp(rng.uniform(np.log(8), np.log(300), count)).astype(int), len(self.real) // 2)
        crowd, cult = self.accounts.take(self.real), np.arange(count) % 2
        taste = crowd.positions[rng.integers(len(crowd), size=count)] @ crowd.positions.T
        keenness = (
            rng.uniform(0, 1, (count, 1)) * crowd.traits[:, LENGTH]
            + (cult * rng.uniform(4, 20, count))[:, None] * taste
        )
        ranked = np.argsort(-keenness - rng.gumbel(size=keenness.shape), axis=1)
        rows = np.where(cult, np.minimum(rows, len(crowd) // 10 + 1), rows)
        owners = np.repeat(np.arange(count), rows)
        times = self._times(owners, rng.random(count) < 1 - 0.7 * cult, rng, shortest=DAY)
        away = np.log1p(np.abs(times - rng.choice(self.clock, len(owners))))
        pauses = np.where(
            (rng.random(count) < 0.5)[owners], np.nan_to_num(away), rng.choice(self.hosts.pauses, len(owners))
        )
        users = self.real[ranked[owners, _places(rows)]]
        released = self._audiences(
            hosts,
            rows,
            users,
            self._praise(owners, rng.uniform(0.3, 0.7, count) + 0.3 * cult, rng),
            times,
            pauses,
        )
        return _honest(released)

    def _hosts(self, most: np.ndarray, bands: np.ndarray, rng: Generator) -> Audiences:
        """For each campaign, an item with at most `most` real ratings in its band."""
        chosen = np.zeros(len(bands), int)
        sizes = np.diff(self.hosts.starts)
        for band in range(len(BANDS)):
            counts = np.bincount(self.hosts.owners, in_band(self.hosts.levels, band), len(sizes))
            order = np.argsort(counts, kind="stable")
            chances = np.cumsum(np.sqrt(np.minimum(sizes[order], 100)))
            reach = chances[np.maximum(np.searchsorted(counts[order], most[bands == band], "right") - 1, 0)]
            chosen[bands == band] = order[np.searchsorted(chances, rng.random(len(reach)) * reach)]
        return self.hosts.take(chosen)

    def _step_short(self) -> float:
        """The level that is in the wide band and not in the narrow one."""
        wide = self.hosts.levels[in_band(self.hosts.levels, 1) & ~in_band(self.hosts.levels, 0)]
        return float(np.median(wide)) if len(wide) else 1.0

    def _praise(self, owners: np.ndarray, tops: np.ndarray, rng: Generator) -> np.ndarray:
        """Real levels from the upper part of their distribution, with a few dissenters."""
        ordered = np.sort(rng.choice(self.hosts.levels, 1000))
        wide, narrow = (np.count_nonzero(~in_band(ordered, band)) for band in (1, 0))
        top = rng.random(len(owners)) < tops[owners]
        dissent = rng.random(len(owners)) < rng.uniform(*DISSENT, len(tops))[owners]
        low, high = (
            np.where(top, narrow, np.where(dissent, wide // 8, wide)),
            np.where(top, 1000, np.where(dissent, wide, narrow)),
        )
        return ordered[np.minimum(low + rng.random(len(owners)) * (high - low), 999).astype(int)]

    def _times(
        self, owners: np.ndarray, bursts: np.ndarray, rng: Generator, shortest: float = 600
    ) -> np.ndarray:
        """Times that follow the log's activity from some moment on or, for `bursts`, fall close together."""
        grid = np.linspace(0, 1, len(self.clock))
        since = (rng.random(len(bursts)) * rng.choice([0, 0.8], len(bursts)))[owners]
        steady = np.interp(since + (1 - since) * rng.random(len(owners)), grid, self.clock)
        spans = np.exp(rng.uniform(np.log(shortest), np.log(30 * DAY), len(bursts)))
        sudden = np.interp(rng.random(len(bursts)), grid, self.clock)[owners] + spans[owners] * rng.random(
            len(owners)
        )
        return np.where(bursts[owners], sudden, steady)

    def _audiences(self, hosts: Audiences, sizes: np.ndarray, *columns: np.ndarray) -> Audiences:
        typed = (
            column.astype(getattr(hosts, name).dtype) for name, column in zip(COLUMNS, columns, strict=True)
        )
        return Audiences(hosts.items, np.concatenate([[0], np.cumsum(sizes)]), *typed)


def _honest(audiences: Audiences) -> Staged:
    return Staged(audiences, np.ones(len(audiences)), np.full(len(audiences), -1))


def _places(sizes: np.ndarray) -> np.ndarray:
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def _shuffled(parts: list[Audiences], rng: Generator) -> Audiences:
    """Merged, with each audience's rows in random order, as those of a real one are."""
    merged = Audiences.merge(parts)
    rows = np.argsort(merged.owners + rng.random(len(merged.users)))
    return Audiences(merged.items, merged.starts, *(getattr(merged, name)[rows] for name in COLUMNS))
