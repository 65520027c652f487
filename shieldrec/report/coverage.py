"""What a scan checked, and what its log cannot show."""

import numpy as np

from shieldrec.findings import count
from shieldrec.report.charts import DAY
from shieldrec.report.outcome import Outcome

SAMPLE = 10_000


def checked(outcome: Outcome) -> list[str]:
    lines = [
        "Each item's raters against those of other items of its size: their shared taste, how alike their "
        "profiles are, and how many have no history.",
        "Each account against simulated fakes, and for copies of another account.",
    ]
    if outcome.ratings.scale:
        lines.append("High and low ratings apart, for pushes and nukes, against their authors' habits.")
    if outcome.timed:
        lines.append("Each item's busiest period against the time before and after it.")
    return lines


def blind_spots(outcome: Outcome) -> list[str]:
    # Importing the detector takes longer than an item's story, which does without these lines.
    from shieldrec.detection.audiences.table import FEWEST
    from shieldrec.signals.near_duplicates import SHORTEST

    ratings, noun, lines = outcome.ratings, outcome.noun, []
    if ratings.times is None or not outcome.timed:
        lines.append("Bursts, an account's pace and its age: the log has no times.")
    else:
        undated = np.isnan(ratings.times)
        if undated.any():
            lines.append(f"Bursts among the {count(int(undated.sum()), noun)} without a time.")
        if not (ratings.times[~undated][:: len(ratings) // SAMPLE + 1] % DAY).any():
            lines.append("An account's pace within a day: the log has dates and no times of day.")
    if ratings.scale is None:
        lines.append("Nukes, and opinions that do not fit an item: the log has no ratings.")
    if few := int((outcome.totals[0] < FEWEST).sum()):
        lines.append(
            f"A campaign on an item with fewer than {FEWEST} {noun}s: {few:,} of "
            f"{count(ratings.n_items, 'item')}."
        )
    if short := int((outcome.lengths < SHORTEST).sum()):
        lines.append(
            f"Much about an account with fewer than {SHORTEST} {noun}s: {short:,} of "
            f"{count(ratings.n_users, 'account')}."
        )
    return [
        *lines,
        "Who is behind an account. Paid or stolen accounts that act as others do, a few at a time, can pass, "
        "and so can fraud that is usual across the log.",
    ]
