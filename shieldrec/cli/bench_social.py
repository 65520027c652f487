"""`shieldrec bench social`. It measures chosen parts, and keeps the others' results."""

from __future__ import annotations

import argparse
import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldrec.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PARTS = ("links", "bridges", "cascades", "profiles", "friends", "evidence")
KEYS = ["part", "data", "simulated", "variant"]
LEAD = (
    "Means over runs, with folds held out wherever labels are learned from. Where the fakes are simulated, "
    "a figure describes their generator as much as the detector."
)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from shieldrec.files import output_folder, write_csv
    from shieldrec.report.page import Section, write_page

    folder = args.data or os.environ.get("SHIELDREC_DATA")
    if folder and not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder; give --data the folder that holds the data sets")
    parts, out = getattr(args, "parts", None) or PARTS, Path(args.out)
    with output_folder(out) as staging:
        results, skipped = _measure(parts, Path(folder) if folder else None, args.seed or 0)
        if set(parts) != set(PARTS) and (out / "results.csv").exists():
            earlier = pd.read_csv(out / "results.csv", dtype={"simulated": bool})
            results = pd.concat([earlier[~earlier["data"].isin(results["data"])], results])
        tables = {part: results[results["part"] == part] for part in PARTS if part in set(results["part"])}
        write_csv(pd.concat(tables.values()), staging / "results.csv")
        sections = [
            Section(part, table=rows.iloc[:, 1:].dropna(axis=1, how="all")) for part, rows in tables.items()
        ]
        write_page(staging / "report.html", "Social detectors", f"{LEAD} {skipped}", sections)
    for section in sections:
        if section.heading in parts and section.table is not None:
            print(section.heading, section.table.to_string(index=False, na_rep=""), "", sep="\n")
    print(f"{skipped}\nReport: {out / 'report.html'}".strip())


def _measure(parts: Any, folder: Path | None, seed: int) -> tuple[pd.DataFrame, str]:
    import pandas as pd

    records, missing = [], []
    for part, file, measure in _steps():
        if part not in parts:
            continue
        if file and not (folder and (folder / file).exists()):
            missing.append(file)
            continue
        print(f"Measuring {part} on {file or 'simulated data'}", file=sys.stderr)
        for row in (partial(measure, folder / file) if folder and file else measure)(seed):
            records.append(
                dict(zip(KEYS, (part, row.data, row.simulated, row.variant), strict=True)) | row.figures
            )
    skipped = (
        f"Skipped, for want of a file under --data or SHIELDREC_DATA: {', '.join(missing)}."
        if missing
        else ""
    )
    if not records:
        raise InputError(skipped)
    runs = pd.DataFrame(records).groupby(KEYS, sort=False)
    results = runs.mean().round(4)
    results.insert(0, "runs", runs.size())
    return results.reset_index(), skipped


def _steps() -> list[tuple[str, str | None, Any]]:
    """Each step's part, the file that it needs, and the function that measures it."""
    from shieldrec.evaluation.social import evidence, graphs, tables

    return [
        ("links", "anybeat/anybeat.txt", graphs.links),
        ("links", "ca-hepph/ca-HepPh.txt", graphs.links),
        ("bridges", None, graphs.planted_bridges),
        ("bridges", "bitcoin-otc/otc_network.csv", graphs.bitcoin_otc),
        ("cascades", None, tables.planted_cascades),
        ("cascades", "weibo-cascades/forwards.csv.gz", tables.weibo),
        ("profiles", "twitter-fake-followers/profiles.csv", tables.twitter),
        ("profiles", "instafake/fakeAccountData.json", tables.instafake),
        ("friends", None, tables.planted_friends),
        ("evidence", "filmtrust/ratings.txt", evidence.filmtrust),
    ]
