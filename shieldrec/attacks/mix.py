"""Every kind and event by name, and the kinds that are made of others."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from shieldrec.attacks import item_events, kinds, learned, real_accounts, signup_events
from shieldrec.attacks.attack import Attack
from shieldrec.attacks.checks import look_up
from shieldrec.attacks.honest_event import Event
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.plan import Forged
from shieldrec.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Mix(Attack):
    """The accounts shared equally among `kinds`, which are names or attacks, at the same targets.

    The mix decides the size, direction, event and budget. Any other setting given to it overrides theirs.
    """

    kinds: Sequence[str | Attack] = ("random", "average", "bandwagon", "popular", "sampling")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.kinds, list | tuple) or not self.kinds:
            raise InputError(f'kinds is {self.kinds!r}: give a list, such as ["average", "sampling"].')
        self._members()

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        parts, members = [], self._members()
        for member, numbers in zip(members, np.array_split(np.arange(accounts), len(members)), strict=True):
            if len(numbers):
                part = member.forge(knowledge, len(numbers), targets, rng, spared)
                spared = np.append(spared, part.hosts[part.hosts >= 0])
                parts.append(part._replace(owner=numbers[part.owner]))
        columns: Any = (
            None if part[0] is None else np.concatenate(part) for part in zip(*parts, strict=True)
        )
        return Forged(*columns)

    def _members(self) -> list[Attack]:
        given = {f.name: getattr(self, f.name) for f in fields(Attack) if getattr(self, f.name) != f.default}
        given["nuke"] = self.nuke
        members = [
            kind if isinstance(kind, Attack) else look_up("kind", kind, KINDS)() for kind in self.kinds
        ]
        return [replace(member, **given) for member in members]


@dataclass(frozen=True, kw_only=True)
class Framing(Mix):
    """Fakes praise a rival's good item, so that a defence strips its real praise too.

    The mirror, with `nuke`, attacks one's own poor item, so that a defence strips its real complaints.
    `kinds` names the accounts: new ones in any disguise, or "stolen".
    """

    size: float = 0.03
    kinds: Sequence[str | Attack] = ("sampling",)

    @property
    def band(self) -> str:
        return "poor" if self.nuke else "loved"


KINDS: dict[str, type[Attack]] = {
    "random": kinds.Random,
    "average": kinds.Average,
    "bandwagon": kinds.Bandwagon,
    "reverse-bandwagon": kinds.ReverseBandwagon,
    "segment": kinds.Segment,
    "love-hate": kinds.LoveHate,
    "popular": kinds.Popular,
    "sampling": kinds.Sampling,
    "power-user": kinds.PowerUser,
    "drive-by": kinds.DriveBy,
    "hijack": real_accounts.Hijack,
    "mix": Mix,
    "generative": learned.Generative,
    "gradient": learned.Gradient,
    "stolen": real_accounts.Stolen,
    "ring": real_accounts.Ring,
    "one-review": kinds.OneReview,
    "co-visit": kinds.CoVisit,
    "framing": Framing,
}
EVENTS: dict[str, type[Event]] = {
    "release": item_events.Release,
    "cult": item_events.Cult,
    "class": signup_events.Classroom,
    "breakage": item_events.Breakage,
    "onboarding": signup_events.Onboarding,
    "migration": signup_events.Migration,
}
