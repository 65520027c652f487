"""`shieldrec scan` on ratings that this process reads."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from shieldrec.cli.explain import explain_command
from shieldrec.cli.reading import form_options, meaning_options
from shieldrec.datasets.loading import load_rows
from shieldrec.files.input_rows import header_line, kept_lines, text_batches
from shieldrec.progress import track
from shieldrec.ratings import Ratings
from shieldrec.verdict import Verdict


@contextmanager
def open_ratings(args: argparse.Namespace, folder: Path) -> Iterator[tuple[Ratings, Callable[..., None]]]:
    """The ratings, and the function that writes their results into `folder`.

    The input's cells are several times the size of the ratings, so they wait on that disk during the scan.
    """
    options = form_options(args) | meaning_options(args)
    table, pairs, ratings = load_rows(args.file, progress=sys.stderr.isatty(), **options)
    print(*ratings.notes, sep="\n", file=sys.stderr)
    with tempfile.TemporaryFile(dir=folder) as cells:
        header = header_line(table)
        schema = pa.schema([(str(at), pa.string()) for at in range(len(table.columns))])
        with pa.ipc.new_stream(cells, schema) as stream:
            for batch in text_batches(table):
                stream.write(batch)
        del table, batch
        pa.default_memory_pool().release_unused()

        def write(verdict: Verdict, titles: Any, genres: Any, title: str) -> None:
            from shieldrec.report.account_stories import with_own_reasons
            from shieldrec.report.effects import target_effects
            from shieldrec.report.results import FOR_PROGRAMS, write_findings
            from shieldrec.report.scan_page import write_report

            effects = target_effects(verdict, ratings, verdict.keeps_rows(ratings))
            write_findings(folder, with_own_reasons(verdict, ratings, titles), effects, titles)
            cells.seek(0)
            for lines in track([kept_lines(pa.ipc.open_stream(cells), pairs, verdict)], "Writing", True):
                with (folder / FOR_PROGRAMS).open("wb") as file:
                    file.write(header)
                    file.writelines(lines)
            write_report(
                folder / "report.html", verdict, ratings, titles, genres, title, explain=explain_command(args)
            )

        yield ratings, write
