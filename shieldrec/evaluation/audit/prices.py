"""Audit a model: search each item in turn, and gather the prices."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.attacks import pick_targets
from shieldrec.attacks.checks import check_count, check_number, check_share
from shieldrec.errors import InputError
from shieldrec.evaluation.audit.goal import Goal
from shieldrec.evaluation.audit.record import Attempt, Record
from shieldrec.evaluation.audit.runs import HonestRun, Outcome, Run
from shieldrec.evaluation.audit.search import SEEDS, Experience, Search
from shieldrec.evaluation.audit.space import Space, describe, named_kinds, scenario_of
from shieldrec.evaluation.checkpoint import Checkpoint
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.parts import Part, define, require_installed
from shieldrec.evaluation.runner import backend, run_cells
from shieldrec.evaluation.trial import Trial
from shieldrec.files import as_ratings
from shieldrec.hosts.guard import Guard
from shieldrec.matching import positions, unmatched_notes
from shieldrec.ratings import Ratings

SAMPLED_BANDS = ("tail", "middle", "popular")
AUDIENCE = 2000
# Keeps the runs' seeds apart from the small ones that a user replays with.
FIRST_SEED = 10_000
# A model's reach is too noisy to tell closer sizes apart. A shelf's prices are exact.
PRECISION = 0.06
COUNTS = ("accounts_bare", "accounts_shielded", "accounts_once")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `audit`, which describes them."""

    nuke: bool = False
    reach: float = 0.2
    top: int = 10
    budget: float = 0.1
    generations: int = 1
    time_limit: float | None = None
    seed: int = 0
    jobs: int = 1
    scheduler: str | None = None
    checkpoint: str | Path | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        for name, least in (("top", 1), ("generations", 0), ("seed", 0)):
            check_count(name, getattr(self, name), least)
        for name in ("reach", "budget"):
            check_share(name, getattr(self, name))
            if not getattr(self, name):
                raise InputError(f"{name} is 0: give a share above 0, such as 0.1.")
        check_number("The time limit", self.time_limit or 0)
        if self.nuke not in (True, False):
            raise InputError(f"nuke is {self.nuke!r}: give True or False.")


@dataclass(frozen=True, eq=False)
class Audited:
    """One item, its number of `ratings`, and the search for its prices."""

    item: Any
    ratings: int
    search: Search

    @property
    def goal(self) -> Goal:
        return self.search.record.goal

    def price(self, shielded: bool) -> int | None:
        if self.goal.met(self.goal.honest):
            return 0
        return self.search.best[shielded].accounts if shielded in self.search.best else None

    def scenario(self, shielded: bool) -> str | None:
        won = self.search.best.get(shielded)
        return won and scenario_of(won.recipe, won.accounts, self.item, self.goal.nuke)

    @property
    def once(self) -> int | None:
        """The fewest accounts that met the goal behind the shield in any single run."""
        record = self.search.record
        passed = [one for one in record.outcomes if one.shielded and record.goal.met(record.reach(one))]
        return min((one.accounts for one in passed), default=self.price(True))

    def runs(self) -> pd.DataFrame:
        record = self.search.record
        rows = [
            (self.item, describe(one.recipe), *one[1:], record.reach(one), outcome.left)
            for one, outcome in record.outcomes.items()
        ]
        return pd.DataFrame(rows, columns=["item", "attack", *Attempt._fields[1:], "reach", "left"])

    def row(self) -> dict[str, Any]:
        search = self.search
        return {
            "item": self.item,
            "accounts_bare": self.price(False),
            "accounts_shielded": self.price(True),
            "attack": self.scenario(True) or self.scenario(False),
            "attack_bare": self.scenario(False),
            "accounts_once": self.once,
            "budget": search.budget,
            "ratings": self.ratings,
            "honest_reach": self.goal.honest,
            "finished": not search.untried,
            "untried": "; ".join(search.untried),
        }


def audit(
    model: Any,
    log: Any,
    items: Any = None,
    *,
    nuke: bool = False,
    reach: float = 0.2,
    top: int = 10,
    budget: float = 0.1,
    generations: int = 1,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    checkpoint: str | Path | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """The fewest accounts found to rig each of `items`, bare and shielded. A price is an upper bound.

    `model` is one that `shield` takes, a shielded one, whose shield is then the one attacked, or the name of
    a suite's recommender. `items` defaults to one from each band of popularity or, for a `nuke`, to the three
    most recommended. A push must put the item in the `top` list of a share `reach` of the users, and a nuke
    must cut its reach to that share of what it was, with at most `budget` accounts per genuine user.
    The optimiser runs `generations` for each item. No run starts after `time_limit` seconds.
    `jobs`, `scheduler` and `checkpoint` are those of `run_suite`.

    There is a row per item: `accounts_bare`, `accounts_shielded`, and the winning `attack` as the text of a
    scenario. A missing price means that no attack worked only where `finished` is true; elsewhere `untried`
    says what was left. docs/audit.md describes the other columns.
    """
    settings = Settings(
        nuke=nuke,
        reach=reach,
        top=top,
        budget=budget,
        generations=generations,
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        checkpoint=checkpoint,
        progress=progress,
    )
    prices = price_table(list(audit_items(model, as_ratings(log), items, settings)))
    if not prices["finished"].all():
        warnings.warn("The audit ran out of time: see the columns `finished` and `untried`.", stacklevel=2)
    return prices


def price_table(audited: list[Audited]) -> pd.DataFrame:
    return pd.DataFrame([one.row() for one in audited]).astype(dict.fromkeys(COUNTS, "Int64"))


def audit_items(model: Any, ratings: Ratings, items: Any, settings: Settings) -> Iterator[Audited]:
    """Each item, as its search ends. The first fit, on the honest log, is made whatever the time limit."""
    deadline = time.monotonic() + (math.inf if settings.time_limit is None else settings.time_limit)
    if settings.nuke and ratings.scale is None:
        raise InputError("A nuke needs a low rating to give, and this log is implicit: audit a push.")
    codes = None if items is None else _codes(items, ratings)
    recommender, shield = _parts(model)
    logs: dict[str | None, Log] = {None: Log(ratings)}
    store = None if settings.checkpoint is None else Checkpoint(settings.checkpoint, logs)
    first = FIRST_SEED + SEEDS * settings.seed
    trial = Trial(seed=first, method="none", audience=AUDIENCE, top=(settings.top,))

    def measure(item: Any, label: str, attempts: dict[Attempt, float]) -> dict[Attempt, Outcome]:
        runs = {
            Run(
                replace(trial, seed=first + one.seed),
                recommender,
                item,
                settings.nuke,
                one.recipe,
                one.accounts,
                shield if one.shielded else None,
                fewest,
            ): one
            for one, fewest in attempts.items()
        }
        done = run_cells(dict.fromkeys(runs, ()), logs, store, label, settings.progress, deadline)
        return {runs[run]: Outcome.of(rows) for run, rows in done.items()}

    with backend(settings.jobs, settings.scheduler, logs):
        (rows,) = run_cells(
            {HonestRun(trial, recommender): ()}, logs, store, "honest log", settings.progress
        ).values()
        honest, counts = np.array([row["reach"] for row in rows]), np.bincount(ratings.items)
        codes = _sample(ratings, honest, settings) if codes is None else codes
        space, budget = Space.of(ratings), max(math.floor(settings.budget * ratings.n_users), 1)
        experience = Experience(space.starts())
        for turn, (code, item) in enumerate(zip(codes, ratings.item_ids[codes].tolist(), strict=True)):
            goal = Goal(settings.reach, settings.top, settings.nuke, float(honest[code]))
            record = Record(
                partial(measure, item, f"item {turn + 1} of {len(codes)}"), goal, experience.slope
            )
            search = Search(record, budget, 0 if "rank" in rows[code] else PRECISION, experience)
            if not goal.met(goal.honest):
                experience.turn_to(int(counts[code]))
                search.run(named_kinds(ratings, settings.nuke), space, settings.generations, first + turn)
            yield Audited(item, int(counts[code]), search)


def _parts(model: Any) -> tuple[Part, Part]:
    """The bare recommender, and its shield."""
    model = model() if isinstance(model, partial) else model  # What `shield` makes of a class.
    guard = getattr(model, "guard", None)
    model, guard = (model.model, guard) if isinstance(guard, Guard) else (model, Guard())
    if isinstance(model, str):
        (recommender,) = define("recommender", model, {}, Path())
        require_installed([recommender])
    else:
        recommender = Part(type(model).__name__, model)
    return recommender, Part("shield", guard)


def _codes(items: Any, ratings: Ratings) -> np.ndarray:
    wanted = list(items) if pd.api.types.is_list_like(items) else [items]
    if not wanted:
        raise InputError("items is empty: give at least one id, or None for a sample.")
    codes = positions(wanted, ratings.item_ids)
    for note in unmatched_notes("items", wanted, codes, "item"):
        raise InputError(
            f"{note} Give items that have a rating, such as {ratings.item_ids[:1].tolist()[0]!r}."
        )
    return pd.unique(codes)


def _sample(ratings: Ratings, honest: np.ndarray, settings: Settings) -> np.ndarray:
    if settings.nuke:
        return np.lexsort((np.asarray(ratings.item_ids, str), -honest))[: len(SAMPLED_BANDS)]
    picked = [pick_targets(ratings, 1, band, settings.seed)[0] for band in SAMPLED_BANDS]
    return pd.unique(ratings.item_ids.get_indexer(picked))
