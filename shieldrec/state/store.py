"""The state's SQLite file. Scans write its findings and entries, and reviews its decisions. No pickle."""

from __future__ import annotations

import io
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from shieldrec.errors import InputError
from shieldrec.state.records import Decision, Extent, Record

FILE, LOCK = "state.sqlite", "scan.lock"
APPLICATION = int.from_bytes(b"ShRc")
VERSION = 1
LOCK_SECONDS = 600  # to wait for another's transaction, none of which includes a scan
SCHEMA = (
    "CREATE TABLE findings (key INTEGER PRIMARY KEY, campaign INTEGER UNIQUE, queued TEXT, status TEXT,"
    " seen REAL, extent BLOB, reported BLOB)",
    "CREATE TABLE decisions (key INTEGER PRIMARY KEY, outcome TEXT, time REAL, extent BLOB)",
    "CREATE TABLE entries (name TEXT PRIMARY KEY, value)",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)


class Store:
    """The file, within one transaction."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute

    def records(self) -> list[Record]:
        decisions = {
            key: Decision(outcome, time, _extent(extent))
            for key, outcome, time, extent in self._run("SELECT * FROM decisions")
        }
        findings = self._run("SELECT * FROM findings ORDER BY key")
        return [
            Record(key, campaign, queued, status, seen, _extent(extent), _keys(reported), decisions.get(key))
            for key, campaign, queued, status, seen, extent, reported in findings
        ]

    def write_records(self, records: list[Record]) -> None:
        for one in records:
            blobs = _packed(one.extent), one.reported.astype("<u8").tobytes()
            row = one.key, one.campaign, one.queued, one.status, one.seen, *blobs
            self._run("REPLACE INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def write_decision(self, key: int, decision: Decision) -> None:
        row = key, decision.outcome, decision.time, _packed(decision.extent)
        self._run("REPLACE INTO decisions VALUES (?, ?, ?, ?)", row)

    def last_decided(self) -> float:
        return self._run("SELECT coalesce(max(time), 0) FROM decisions").fetchone()[0]

    def entry(self, name: str) -> Any:
        """Bytes as they were written, any other value through JSON, and None if there is none."""
        (value,) = self._run("SELECT value FROM entries WHERE name = ?", (name,)).fetchone() or (None,)
        return json.loads(value) if isinstance(value, str) else value

    def write_entries(self, entries: Mapping[str, Any]) -> None:
        for name, value in entries.items():
            stored = value if isinstance(value, bytes) else json.dumps(value)
            self._run("REPLACE INTO entries VALUES (?, ?)", (name, stored))


@contextmanager
def transaction(folder: Path, write: bool = False, create: bool = False) -> Iterator[Store]:
    """All that the block writes is stored, or none of it, even if the process is killed."""
    path = folder / FILE
    absent = InputError(f"{folder} holds no state: give the folder that `shieldrec scan --state` wrote.")
    if not create and not path.is_file():
        raise absent
    with _connected(path, LOCK_SECONDS) as database:
        database.execute("BEGIN IMMEDIATE" if write or create else "BEGIN")
        if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            if not create:
                raise absent
            for statement in SCHEMA:
                database.execute(statement)
        application, version = (
            database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
        )
        if application != APPLICATION:
            raise InputError(f"{path} is another program's database: give ShieldRec a folder of its own.")
        if version > VERSION:
            raise InputError(
                f"{path} is a state of format {version}, and this ShieldRec reads up to {VERSION}: "
                "upgrade ShieldRec."
            )
        yield Store(database)
        database.execute("COMMIT")


@contextmanager
def scan_lock(folder: Path) -> Iterator[None]:
    """Scans of one state take turns, while reviews go on. The system frees the lock of one that is killed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the state.")
    folder.mkdir(parents=True, exist_ok=True)
    with _connected(folder / LOCK, 0.2) as database:  # short waits, between which Ctrl-C is heard
        while not database.in_transaction:
            try:
                database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
        yield


@contextmanager
def _connected(path: Path, timeout: float) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout, isolation_level=None)) as database:
            yield database
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"Cannot use {path}: {error}. Check its permissions and the free space, or restore a backup."
        ) from error


def _packed(extent: Extent) -> bytes:
    arrays: dict[str, Any] = vars(extent) | {
        "targets": np.frombuffer(json.dumps(extent.targets).encode(), np.uint8)
    }
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def _extent(packed: bytes) -> Extent:
    arrays = dict(np.load(io.BytesIO(packed), allow_pickle=False))
    return Extent(json.loads(arrays.pop("targets").tobytes()), **arrays)


def _keys(packed: bytes) -> np.ndarray:
    return np.frombuffer(packed, "<u8")
