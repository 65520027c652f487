"""What a cell adds to a log: a generated attack, a recorded one, or an honest event."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from shieldrec.attacks import Attack, Event, Fakes, Knowledge
from shieldrec.errors import InputError
from shieldrec.evaluation.experiment import Experiment
from shieldrec.evaluation.logs import Log
from shieldrec.evaluation.parts import Part
from shieldrec.evaluation.recorded import Recorded, as_fakes, recorded_targets
from shieldrec.evaluation.trial import Targets
from shieldrec.files import as_ratings
from shieldrec.ratings import Ratings


@dataclass(frozen=True)
class Campaign:
    """`size` and `filler` are the experiment's, or None where the part has its own.

    `repeat` tells apart the campaigns of one seed, and `recorded` names one of a log's recorded attacks.
    """

    part: Part
    targets: Targets = ()
    size: float | None = None
    filler: float | None = None
    repeat: int = 0
    recorded: str | None = None

    @property
    def labels(self) -> dict[str, Any]:
        """Its columns in the results."""
        name, own = self.part.name, self.part.settings
        return {
            "attack": name if self.recorded is None else f"{name} {self.recorded}",
            "size": self.size or own.get("size"),
            "filler": self.filler or own.get("filler"),
            "target": label(self.targets),
        }

    def launch(self, log: Log, train: Ratings, trial_seed: int) -> tuple[Fakes, ...]:
        """The rows to add. A function of the user's may return a list, for several attacks at once."""
        seed = int(np.random.default_rng([trial_seed, self.repeat]).integers(2**31))
        grid: dict[str, Any] = {"size": self.size, "filler": self.filler}
        grid = {name: value for name, value in grid.items() if value is not None}
        attack = replace(self.part, settings={**self.part.settings, **grid}).build()
        if self.recorded is not None:
            return (attack.replay(log, self.recorded, train, seed),)
        if isinstance(attack, Attack) and self.size:
            attack = replace(attack, accounts=None, **grid)
        targets, aiming = list(self.targets) or None, self.part.options
        if isinstance(attack, Event) and aiming:
            targets = attack.aim(train, seed, aiming.get("target_count"), aiming.get("band"))
        made = attack(train, targets=targets, seed=seed)
        return tuple(
            rows if isinstance(rows, Fakes) else as_fakes(as_ratings(rows).to_frame(), train, self.targets)
            for rows in (made if isinstance(made, list) else [made])
        )


def label(targets: Targets) -> str | None:
    return " ".join(map(str, targets)) or None


def campaigns(experiment: Experiment, log: Log, train: Ratings, seed: int) -> Iterator[Campaign]:
    """One for each attack, size, filler and target, and one for each event and recorded attack."""
    knowledge = Knowledge.of(train)
    for turn, part in enumerate(experiment.attacks):
        made, own = part.resolve(), part.settings
        kind = made if inspect.isclass(made) else type(made)
        if issubclass(kind, Event):
            yield Campaign(part)
        elif issubclass(kind, Recorded):
            if not log.recorded:
                raise InputError(
                    f"The experiment {experiment.name} lists {part.name}, and a log of it has no recorded "
                    "attack: give that log's `injected`."
                )
            for name in log.recorded:
                yield Campaign(part, recorded_targets(log, name, train), recorded=name)
        else:
            # A function has no aim or size of its own, and takes those of a plain attack.
            attack = part.build() if issubclass(kind, Attack) else Attack()
            sizes = [size or attack.size for size in experiment.sizes]
            sizes = [sizes[(seed + turn) % len(sizes)]] if experiment.rotate_sizes else sizes
            grid = product(
                [None] if {"size", "accounts"} & {*own} else sizes,
                [None] if "filler" in own else experiment.fillers,
                enumerate(_targets(experiment, part, attack, knowledge, seed)),
            )
            yield from (
                Campaign(part, targets, size, filler, repeat) for size, filler, (repeat, targets) in grid
            )


def _targets(
    experiment: Experiment, part: Part, attack: Attack, train: Knowledge, seed: int
) -> list[Targets]:
    """The targets of each campaign."""
    if isinstance(experiment.targets, int):
        band = part.options.get("band", experiment.band)
        each = len(attack.aim(train, seed, part.options.get("target_count"), band))
        picked = attack.aim(train, seed, each * experiment.targets, band)
        return [tuple(picked[start : start + each]) for start in range(0, len(picked), each)]
    ids = train.ratings.item_ids
    groups = (entry if isinstance(entry, list) else [entry] for entry in experiment.targets)
    found = []
    for wanted in dict.fromkeys(tuple(map(str, group)) for group in groups):
        positions = ids.astype(str).get_indexer(wanted)
        if (positions < 0).any():
            raise InputError(
                f"The target {wanted[positions.argmin()]!r} of the experiment {experiment.name} has no "
                f"rating in the training part of seed {seed}: give items of the log that have a few ratings."
            )
        found.append(tuple(ids[positions].tolist()))
    return found
