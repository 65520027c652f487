"""The detector in a state's folder: fitted at the first scan, and again when the log has left it behind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from shieldrec.detection.detector import Detector, Evidence, Genres, Labels
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict

FILE = "detector.npz"


class KeptDetector:
    def __init__(self, folder: Path, settings: Mapping[str, Any]) -> None:
        self.path, self.detector, self._current = folder / FILE, Detector(**settings), False
        if self.path.exists():
            self.detector.model = Detector.load(self.path).model

    def __call__(
        self,
        ratings: Ratings,
        labels: Labels = None,
        genres: Genres = None,
        evidence: Evidence = None,
        accounts: Any = None,
    ) -> Verdict:
        """Only the first call, which has the whole log, may replace the fit."""
        if self._current:
            return self.detector.scan(ratings, labels, evidence, accounts)
        self._current, causes = True, []
        if self.detector.fitted:
            try:
                verdict = self.detector.scan(ratings, labels, evidence, accounts)
            except InputError as error:  # Ratings of another form. Any other fault stops the fit too.
                causes = [f"{str(error).partition(':')[0]}."]
            else:
                if not verdict.drifted:
                    return verdict
                causes = list(verdict.notes)
        verdict = self.detector.fit_scan(ratings, labels, genres, evidence, accounts)
        self.detector.save(self.path)
        causes = [cause.partition(": ")[2] or cause for cause in causes if cause not in verdict.notes]
        refits = [f"The detector was trained anew: {cause[0].lower()}{cause[1:]}" for cause in causes]
        return replace(verdict, notes=(*refits, *verdict.notes))
