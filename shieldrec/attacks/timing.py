"""When a fake profile's ratings arrive. All times lie within the log's own period."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.checks import check_number, look_up
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.plan import Plan, Timing
from shieldrec.attacks.ragged import owners, positions, running_totals, starts

HOUR = 3600.0
DAY = 24 * HOUR


@dataclass(frozen=True)
class Burst:
    """A script: all accounts open within `hours`, and each rates about every `gap` seconds.

    `start` places the burst in the period in which it is possible, from 0 to 1; by default at random.
    """

    hours: float = 6.0
    gap: float = 3.0
    start: float | None = None

    def __post_init__(self) -> None:
        check_number("hours", self.hours)
        check_number("gap", self.gap)
        check_number("start", self.start or 0, 0, 1)

    def __call__(self, plan: Plan, rng: Generator) -> np.ndarray:
        sizes = plan.sizes
        elapsed = running_totals(self.gap * rng.uniform(0.5, 1.5, sizes.sum()), sizes)
        times = np.repeat(self.hours * HOUR * rng.random(plan.accounts), sizes) + elapsed
        latest = plan.knowledge.end - times.max()
        first = min(plan.earliest.max(), latest)
        return times + first + (latest - first) * (rng.random() if self.start is None else self.start)


@dataclass(frozen=True)
class Drip:
    """Accounts open one by one over the log's period, and each spreads its ratings over `days`."""

    days: float = 30.0

    def __post_init__(self) -> None:
        check_number("days", self.days)

    def __call__(self, plan: Plan, rng: Generator) -> np.ndarray:
        sizes, room = plan.sizes, plan.knowledge.end - plan.earliest
        spans = np.minimum(self.days * DAY, room / 2)
        opens = plan.earliest + rng.random(plan.accounts) * (room - spans)
        elapsed = running_totals(rng.standard_exponential(sizes.sum()), sizes)
        pace = spans / np.maximum(elapsed[np.cumsum(sizes) - 1], 1e-9)
        return np.repeat(opens, sizes) + elapsed * np.repeat(pace, sizes)


@dataclass(frozen=True)
class Borrowed:
    """The times of the account's model, up to `hours` later.

    A shorter profile takes an unbroken stretch of them. A longer one repeats the model's short pauses.
    """

    hours: float = 1.0

    def __post_init__(self) -> None:
        check_number("hours", self.hours)

    def __call__(self, plan: Plan, rng: Generator) -> np.ndarray:
        sizes, lines = plan.sizes, plan.timelines
        owner, place, real = owners(sizes), positions(sizes), plan.knowledge.times[lines.rows]
        spare = np.maximum(lines.sizes - sizes, 0)
        skip = rng.integers(spare + 1)
        too_early = real[lines.starts + skip + lines.sizes - spare - 1] < plan.earliest
        first = lines.starts + np.where(too_early, spare, skip)
        rows = first[owner] + place % lines.sizes[owner]
        gaps = np.diff(real, prepend=real[0])[rows]
        gaps[(rows == first[owner]) | ((place >= lines.sizes[owner]) & (gaps > HOUR))] = 0
        elapsed = running_totals(gaps, sizes)
        spans = elapsed[np.cumsum(sizes) - 1]
        opens = real[first] + self.hours * HOUR * rng.random(plan.accounts)
        # A model who had left before the target appeared lends the rhythm alone, not the date.
        late = plan.earliest + rng.random(plan.accounts) * (plan.knowledge.end - plan.earliest)
        opens = np.where(opens + spans < plan.earliest, late - spans, opens)
        return np.minimum(opens, plan.knowledge.end - spans)[owner] + elapsed


@dataclass(frozen=True)
class Sessions:
    """During the model's own sessions: each rating follows a random one of theirs by up to `minutes`."""

    minutes: float = 2.0

    def __post_init__(self) -> None:
        check_number("minutes", self.minutes)

    def delays(self, count: int, rng: Generator) -> np.ndarray:
        return 60 * self.minutes * rng.random(count)

    def __call__(self, plan: Plan, rng: Generator) -> np.ndarray:
        knowledge, lines, owner = plan.knowledge, plan.timelines, owners(plan.sizes)
        first = knowledge.first_from(lines, plan.models, plan.earliest)
        left = lines.starts + lines.sizes - first
        rows = np.minimum(first[owner] + rng.random(len(owner)) * left[owner], len(lines.rows) - 1).astype(
            int
        )
        # A model who had left before the target appeared comes back once.
        returns = plan.earliest + rng.random(plan.accounts) * (knowledge.end - plan.earliest)
        times = np.where(left[owner] > 0, knowledge.times[lines.rows[rows]], returns[owner])
        times += self.delays(len(owner), rng)
        return times[np.lexsort((times, owner))]


TIMINGS: dict[str, Timing] = {
    "borrowed": Borrowed(),
    "burst": Burst(),
    "drip": Drip(),
    "sessions": Sessions(),
}


def timing_of(timing: str | Timing) -> Timing:
    return timing if callable(timing) else look_up("timing", timing, TIMINGS)


def snap_to_log(knowledge: Knowledge, times: np.ndarray, items: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`times` on the log's clock, with each account delayed until none of its items is rated too early."""
    first, appears = starts(sizes), knowledge.appears[items]
    wait = np.minimum(np.maximum.reduceat(appears - times, first), knowledge.end - times[first + sizes - 1])
    return np.maximum(knowledge.snap_times(times + np.repeat(np.maximum(wait, 0), sizes)), appears)
