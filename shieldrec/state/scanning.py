"""The state that users hold."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from shieldrec.errors import InputError
from shieldrec.files import as_ratings
from shieldrec.files.accounts import as_accounts
from shieldrec.matching import positions
from shieldrec.ratings import Ratings
from shieldrec.state import last_scan
from shieldrec.state.records import CONFIRMED, REJECTED, Decision, Record
from shieldrec.state.rejections import clear
from shieldrec.state.rows import Rows, union
from shieldrec.state.store import scan_lock, transaction
from shieldrec.state.tables import rewritten
from shieldrec.state.targets import targets_of
from shieldrec.state.tracking import hold_confirmed, identify, update
from shieldrec.verdict import QUEUED, Verdict

Judge = Callable[..., Verdict]


class State:
    """A folder that keeps, between scans of one growing log, the fitted detector with its settings, the
    campaigns under stable ids, and the decisions on them. After a scan, `detector` is the folder's."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.detector: Any = None

    @contextmanager
    def scan(
        self,
        ratings: Any,
        labels: Mapping[Any, int] | None = None,
        genres: Mapping[Any, Iterable[str]] | None = None,
        evidence: Mapping[Any, float] | None = None,
        settings: Mapping[str, Any] | None = None,
        judge: Judge | None = None,
        alerts: bool = True,
        accounts: Any = None,
    ) -> Iterator[Verdict]:
        """Judge `ratings`, apply the decisions, store the verdict and yield it. Another scan waits meanwhile.

        Raise the alert within the block: new and grown campaigns become known only if it ends without an
        error, and never without `alerts`. `settings` are a `Detector`'s arguments. They and the `labels` hold
        until others are given. `judge(ratings, **hints)` takes the place of the folder's detector, and then
        only the lists among the `settings` count, for this scan alone. Nothing of `accounts` is stored.
        """
        from shieldrec.detection.side_information import SideInformation

        ratings, settings = as_ratings(ratings), dict(settings or {})
        with scan_lock(self.folder):
            with transaction(self.folder, create=True) as store:
                now, records = time.time(), store.records()
                last, kept = store.entry("scan"), store.entry("settings") or {}
            log = Rows(ratings, _stored_row_keys(last, records))
            if any(record.decision for record in records):
                last_scan.check_same_log(last, log, self.folder)
            hints: dict[str, Any] = {"labels": labels, "genres": genres, "evidence": evidence}
            hints["accounts"] = None if accounts is None else as_accounts(accounts)
            hints = {name: hint for name, hint in hints.items() if hint is not None}
            own = judge is None
            if judge is None:
                from shieldrec.state.kept_detector import KeptDetector

                hints = _applicable_hints({"labels": kept.get("labels")}, ratings) | hints
                judge = KeptDetector(self.folder, settings := kept.get("detector", {}) | settings)
                self.detector = judge.detector
            verdict = judge(ratings, **hints)

            allow, block = (tuple(settings.get(name, ())) for name in ("allow", "block"))
            side = SideInformation.of(ratings.user_ids, hints.get("labels"), None, allow, block)
            targets, cleared = clear(targets_of(verdict, log), records, log, partial(_rescan, judge, hints))
            targets = hold_confirmed(identify(targets, records, log), records, log, side.trusted)
            seen = update(targets, records, log, now)
            verdict = rewritten(verdict, targets, cleared, records, log, side)

            kept |= _settings_to_store(self.detector, labels) if own else {}
            with transaction(self.folder, write=True) as store:
                store.write_records([one for one in records if one.seen == now or one.outcome == CONFIRMED])
                store.write_entries(last_scan.entries(verdict, log, now) | {"settings": kept})
            yield replace(verdict, state=str(self.folder))
            if alerts:
                self._mark_reported([one for one in seen if one.campaign and one.status != "known"])

    def review(self, confirm: Iterable[Any] = (), reject: Iterable[Any] = ()) -> list[Record]:
        """Store all of these decisions or none, and return their findings. An id is a campaign's number, or
        "item:" and a queued item's id. A decision replaces an earlier one, and acts from the next scan on."""
        with transaction(self.folder, write=True) as store:
            records = store.records()
            confirmed, rejected = (
                [self._named(str(one), records) for one in ([ids] if isinstance(ids, str | int) else ids)]
                for ids in (confirm, reject)
            )
            for record in set(confirmed) & set(rejected):
                raise InputError(f"{record.id} is to be both confirmed and rejected: choose one.")
            for outcome, chosen in ((CONFIRMED, confirmed), (REJECTED, rejected)):
                for record in chosen:
                    record.decision = Decision(outcome, time.time(), record.extent)
                    store.write_decision(record.key, record.decision)
        return list(dict.fromkeys(confirmed + rejected))

    def findings(self) -> list[Record]:
        """The campaigns and queued items of the last scan, and all that were decided."""
        with transaction(self.folder) as store:
            last = store.entry("scan")
            return [record for record in store.records() if record.decision or record.seen == last["time"]]

    def last_verdict(self, ratings: Ratings | None = None) -> Verdict:
        """The last scan's verdict, less its `positions`. Its ids are text, or else those of `ratings`."""
        with transaction(self.folder) as store:
            return last_scan.read_verdict(store, self.folder, ratings)

    @property
    def scanned(self) -> float | None:
        """When the last scan began, in seconds since 1970."""
        with transaction(self.folder) as store:
            return (store.entry("scan") or {}).get("time")

    def _mark_reported(self, records: list[Record]) -> None:
        with transaction(self.folder, write=True) as store:
            store.write_records(
                [replace(one, reported=np.union1d(one.reported, one.extent.context)) for one in records]
            )

    def _named(self, name: str, records: list[Record]) -> Record:
        items = {f"{QUEUED}{record.queued}": record for record in records if record.queued is not None}
        named = items | {record.id: record for record in records if record.campaign}
        if record := named.get(name) or named.get(QUEUED + name):
            return record
        raise InputError(
            f"The state in {self.folder} has no finding {name!r}: give a campaign's number, or {QUEUED}ID "
            "for a queued item. `shieldrec review` with the folder alone lists them."
        )


def _stored_row_keys(last: dict[str, Any] | None, records: list[Record]) -> np.ndarray:
    extents = [record.extent for record in records] + [one.decision.extent for one in records if one.decision]
    return union([last_scan.sample_keys(last), *(extent.context for extent in extents)], np.uint64)


def _rescan(judge: Judge, hints: Mapping[str, Any], ratings: Ratings) -> Verdict | None:
    """None if too little is left to judge."""
    with suppress(InputError):
        return judge(ratings, **_applicable_hints(hints, ratings))
    return None


def _applicable_hints(hints: Mapping[str, Any], ratings: Ratings) -> dict[str, Any]:
    """`hints` less those on users who are all absent, which a detector would refuse."""

    def matches(name: str, hint: Any) -> bool:
        ids = hint.user_ids if name == "accounts" else dict(hint)
        return name == "genres" or bool((positions(ids, ratings.user_ids) >= 0).any())

    return {name: hint for name, hint in hints.items() if hint is not None and matches(name, hint)}


def _settings_to_store(detector: Any, labels: Mapping[Any, int] | None) -> dict[str, Any]:
    lists = {name: [str(one) for one in getattr(detector, name)] for name in ("allow", "block", "without")}
    kept = {"detector": {"seed": int(detector.seed), "false_alarms": float(detector.false_alarms), **lists}}
    return kept if labels is None else kept | {"labels": {str(user): float(y) for user, y in labels.items()}}
