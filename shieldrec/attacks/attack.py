"""An attack, composed of independent parts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from shieldrec.attacks.assembly import STARS, assemble
from shieldrec.attacks.budget import Budget
from shieldrec.attacks.checks import check_count, check_number, check_share, check_size, look_up
from shieldrec.attacks.event_kinds import EVENT_KINDS
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.injection import Injection
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.plan import Forged, Plan
from shieldrec.attacks.settings import Settings
from shieldrec.attacks.targets import usual_band
from shieldrec.attacks.templates import RealLength, active_users, draw_users, users_of_length
from shieldrec.attacks.timing import timing_of
from shieldrec.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Attack(Settings, Injection):
    """A campaign's settings. Call it on a log to get the fakes.

    `size` is a share of the genuine users, unless `accounts` gives their number. A profile is as long as a
    real one, unless `filler` gives the fillers as a share of the items, or `length` as a number, a
    `RealLength` or a function. `items` and `values` choose the fillers and their ratings, and `selected` the
    items that all profiles rate. `timing` is a part or its name. `place` puts the targets in the timeline,
    from 0 (first) to 1; by default anywhere.

    The disguises: `noise` on each rating and `user_shift` on each account are normal, with deviations in
    units of the log's own, and spare the targets. The targets' `stars` are "extreme", or "mixed" like those
    of the ten best items (for a nuke, the worst). A share `target_shift` of the accounts stop one step short.

    On a log of events, `event` makes every pair one "view", "cart", "purchase" or "review".
    `devices`, `aged` and `signup_days` are the `Budget`, which shows in `inject_accounts` alone.
    """

    usual_length: ClassVar[RealLength] = RealLength()
    learned: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_size(self.size, self.accounts)
        check_share("filler", self.filler or 0)
        check_share("target_shift", self.target_shift)
        check_number("place", self.place or 0, 0, 1)
        check_number("noise", self.noise)
        check_number("user_shift", self.user_shift)
        timing_of(self.timing)
        if self.event is not None:
            look_up("event", self.event, EVENT_KINDS)
        self._budget()
        look_up("stars", self.stars, STARS)
        if not (self.length in (None, "real") or isinstance(self.length, RealLength | Callable)):
            check_count('length, if not "real",', self.length)
        if self.nuke not in (True, False):
            raise InputError(f"nuke is {self.nuke!r}: give true or false.")

    @property
    def band(self) -> str:
        return usual_band(self.nuke)

    def forge(
        self, knowledge: Knowledge, accounts: int, targets: Any, rng: Generator, spared: Any = ()
    ) -> Forged:
        """The campaign as arrays, for `targets` given as item codes. `spared` users are never hijacked."""
        targets = np.atleast_1d(targets)
        required = self._required(knowledge, targets)
        moment, room = knowledge.appears[required].max(), knowledge.ratings.n_items - len(required)
        users, length = self._candidates(knowledge, moment), self._length(knowledge, room)
        if isinstance(length, RealLength):
            models = draw_users(users, accounts, rng)
            lengths = np.maximum(length.sizes(knowledge, models) - len(required), 0)
        else:
            lengths = np.full(accounts, length(knowledge, accounts, rng) if callable(length) else length)
            if lengths.max() > room:
                raise InputError(
                    f"length asks for {lengths.max()} fillers, but the log has only {room} items besides "
                    "the targets and selected ones: ask for fewer."
                )
            models = users_of_length(knowledge, users, lengths + len(required), rng)
        enough_items = knowledge.appears[knowledge.by_appearance[lengths + len(required) - 1]]
        plan = Plan(
            knowledge, targets, required, self.nuke, lengths, models, np.maximum(moment, enough_items)
        )
        return assemble(self, plan, rng)

    def _accounts(self, knowledge: Knowledge) -> int:
        return self.accounts or max(round(self.size * knowledge.ratings.n_users), 1)

    def _with_truth(self, fakes: Fakes, knowledge: Knowledge, targets: np.ndarray) -> Fakes:
        ids = tuple(knowledge.ratings.item_ids[self._required(knowledge, targets)].tolist())
        fakes = replace(fakes, targets=ids[: len(targets)], anchors=ids[len(targets) :], nuke=bool(self.nuke))
        return replace(fakes, event=self.event, budget=self._budget())

    def _budget(self) -> Budget:
        return Budget(self.devices, self.aged, self.signup_days)

    def _required(self, knowledge: Knowledge, targets: np.ndarray) -> np.ndarray:
        """The items in every profile: the targets, then the selected ones."""
        return np.append(targets, self.selected(knowledge, targets)) if self.selected else targets

    def _candidates(self, knowledge: Knowledge, moment: float) -> np.ndarray:
        """The users who may serve as models, shortest profile first."""
        return active_users(knowledge, moment)

    def _length(self, knowledge: Knowledge, room: int) -> Any:
        """The fillers per account: a number, a `RealLength` or a `Length`."""
        if self.length is not None:
            return RealLength() if self.length == "real" else self.length
        if self.filler is None:
            return self.usual_length
        return min(round(self.filler * knowledge.ratings.n_items), room)
