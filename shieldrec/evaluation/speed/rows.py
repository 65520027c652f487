"""One measurement, beside its peer and its target."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from shieldrec.evaluation.speed.costs import Cost
from shieldrec.evaluation.speed.logs import Stored

SLOWER, FASTER = "time over the peer's", "times faster than the peer"


@dataclass(frozen=True)
class Row:
    """`value` is the `measure`, which should be `at_most` or `at_least` some target. A measure of time
    follows from the two costs."""

    feature: str
    log: Stored | None
    cost: Cost | None
    peer: str = ""
    peer_cost: Cost | None = None
    measure: str = SLOWER
    value: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    def record(self) -> dict[str, object]:
        value, ours, theirs = self.value, self.cost, self.peer_cost
        if value is None and ours and theirs:
            value = theirs.seconds / ours.seconds if self.measure == FASTER else ours.seconds / theirs.seconds
        target, met = "", None
        if value is not None and self.at_most is not None:
            target, met = f"at most {self.at_most:g}", value <= self.at_most
        if value is not None and self.at_least is not None:
            target, met = f"at least {self.at_least:g}", value >= self.at_least
        return {
            "feature": self.feature,
            "data": self.log.name if self.log else "",
            "ratings": self.log and self.log.ratings,
            "seconds": ours and ours.seconds,
            "cpu_seconds": ours and ours.cpu_seconds,
            "peak_mb": ours and round(ours.peak_mb),
            "peer": self.peer,
            "peer_seconds": theirs and theirs.seconds,
            "peer_cpu_seconds": theirs and theirs.cpu_seconds,
            "peer_peak_mb": theirs and round(theirs.peak_mb),
            "measure": "" if value is None else self.measure,
            "value": value,
            "target": target,
            "met": "" if met is None else "yes" if met else "no",
        }


def as_table(part: str, rows: Iterable[Row]) -> pd.DataFrame:
    table = pd.DataFrame([{"part": part} | row.record() for row in rows])
    times = [name for name in table.columns if name.endswith("seconds")]
    whole = dict.fromkeys(("ratings", "peak_mb", "peer_peak_mb"), "Int64")
    return table.astype(dict.fromkeys([*times, "value"], float) | whole).round(4)
