"""`shieldrec scan` on Parquet files that stay on a cluster."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from shieldrec.cli.reading import meaning_options
from shieldrec.detection.cluster.cleaning import write_clean
from shieldrec.detection.cluster.spread import Spread, spread
from shieldrec.findings import Titles
from shieldrec.report.effects import effects_of_totals
from shieldrec.report.results import FOR_PROGRAMS, write_findings
from shieldrec.report.scan_page import write_brief_report
from shieldrec.verdict import Verdict


@contextmanager
def open_ratings(args: argparse.Namespace, folder: Path) -> Iterator[tuple[Spread, Callable[..., None]]]:
    """The ratings as the workers read them, and the function that writes their results into `folder`."""
    options = meaning_options(args) | {"decimal": args.decimal}
    with spread(args.file, args.scheduler, True, **options) as ratings:
        print(*ratings.notes, sep="\n", file=sys.stderr)
        yield ratings, partial(_write_results, folder, ratings)


def _write_results(
    folder: Path, ratings: Spread, verdict: Verdict, titles: Titles | None, genres: Any, title: str
) -> None:
    """The files of any scan. The report leaves out the charts and images, which need the ratings."""
    effects = effects_of_totals(verdict, ratings, *write_clean(folder / FOR_PROGRAMS, verdict, ratings))
    write_findings(folder, verdict, effects, titles)
    write_brief_report(folder / "report.html", verdict, effects, ratings.notes, titles, title)
