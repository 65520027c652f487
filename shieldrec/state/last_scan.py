"""The latest verdict as a state's entries, and the sample by which its log is known again."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shieldrec.errors import InputError
from shieldrec.matching import positions
from shieldrec.ratings import Ratings
from shieldrec.state.rows import Rows
from shieldrec.state.store import Store
from shieldrec.verdict import Verdict

TABLES = ("users", "campaigns", "dropped", "items", "cleared", "evidence")
SAMPLE, FEWEST_SAMPLED = 500, 20


def entries(verdict: Verdict, log: Rows, now: float) -> dict[str, Any]:
    """Each table as Parquet, with its ids as text, and the rest under `scan`."""
    sample = np.random.default_rng(0).choice(len(log.keys), min(SAMPLE, len(log.keys)), replace=False)
    times = log.ratings.times
    scan = {
        "time": now,
        "timed": bool(verdict.timed),
        "drifted": bool(verdict.drifted),
        "notes": verdict.notes,
        "ratings": len(log.keys),
        "checksum": int(log.keys.sum()),
        "sample keys": log.keys[sample].tolist(),
        "sample times": None if times is None else times[sample].tolist(),
    }
    return {"scan": scan} | {name: _parquet(getattr(verdict, name)) for name in TABLES}


def sample_keys(scan: dict[str, Any] | None) -> np.ndarray:
    return np.array(scan["sample keys"] if scan else [], np.uint64)


def check_same_log(scan: dict[str, Any], log: Rows, folder: Path) -> None:
    """Decisions go by id, so in another log they would fall on other people. Of the sampled ratings within
    this log's period, it must hold half as many as a random part of the last log would."""
    keys, times = sample_keys(scan), log.ratings.times
    if times is not None and scan["sample times"]:
        then = np.array(scan["sample times"])
        keys = keys[~((then < np.fmin.reduce(times)) | (then > np.fmax.reduce(times)))]
    expected = min(len(keys), len(log.keys) * len(scan["sample keys"]) / scan["ratings"])
    if expected >= FEWEST_SAMPLED and (held := len(log.find(keys))) < expected / 2:
        raise InputError(
            f"The state in {folder} was kept for another log: these ratings hold only {held} of {len(keys)} "
            "sampled from it. Give that log, under the same ids, or another folder for the state."
        )


def read_verdict(store: Store, folder: Path, ratings: Ratings | None) -> Verdict:
    if (scan := store.entry("scan")) is None:
        raise InputError(f"The state in {folder} holds no finished scan: run `shieldrec scan --state` first.")
    tables = {name: pd.read_parquet(io.BytesIO(packed)) for name in TABLES if (packed := store.entry(name))}
    notes = scan["notes"]
    if store.last_decided() > scan["time"]:
        notes.append("Decisions were made after the last scan. They take effect at the next one.")
    if ratings is not None:
        log = Rows(ratings, sample_keys(scan))
        check_same_log(scan, log, folder)
        if int(log.keys.sum()) != scan["checksum"]:
            notes.append("The ratings have changed since the last scan, and this is its verdict.")
        tables = {name: _within(table, ratings) for name, table in tables.items()}
        if "evidence" in tables:
            tables["evidence"] = tables["evidence"].loc[tables["users"].index]
    return Verdict(
        **{name: table.reset_index(drop=True) for name, table in tables.items()},
        timed=scan["timed"],
        drifted=scan["drifted"],
        notes=tuple(notes),
        state=str(folder),
    )


def _parquet(table: pd.DataFrame | None) -> bytes | None:
    if table is None:
        return None
    return table.astype({role: str for role in ("user", "item") if role in table}).to_parquet(index=False)


def _within(table: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    """The rows whose ids are in `ratings`, spelled as they are there."""
    for role, ids in (("user", ratings.user_ids), ("item", ratings.item_ids)):
        if role in table:
            codes = positions(table[role], ids)
            table = table[codes >= 0].assign(**{role: ids[codes[codes >= 0]]})
    return table
