"""Accounts that pick their items blindly. This evidence needs neither simulation nor a common target."""

from functools import partial

import numpy as np
from scipy.stats import poisson

from shieldrec.detection.campaigns import Finding
from shieldrec.detection.groups import in_band
from shieldrec.detection.log import Log
from shieldrec.signals.catalogue import COUNT, Catalogue
from shieldrec.signals.timelines import Timelines

FEWEST = 12
PRECISION = 0.09  # the largest standard error at which a profile can be judged


def find_swarm(log: Log, catalogue: Catalogue) -> np.ndarray:
    """A mask of the users whose items are a uniform draw from the catalogue, if they form a class apart.

    Each user's mean of log(raters of the item) is put on a scale from 0, as expected
    of a uniform draw, to 1, as expected of the log's ratings. Lovers of obscure items also lie low on that
    scale, but they shade into everybody else, whereas a swarm leaves a gap.
    """
    counts = catalogue.sums[:, COUNT]
    popularity = np.concatenate([*log.map_users(partial(_mean_of, np.log(counts.clip(1))), log.keys)])
    counts, lengths = counts[counts > 0], log.lengths
    logs = np.log(counts)
    span = np.average(logs, weights=counts) - logs.mean() + 1e-9
    place, error = (popularity - logs.mean()) / span, logs.std() / span / np.sqrt(lengths)
    judged = error < PRECISION
    blind = judged & (np.abs(place) < 3.5 * error + 0.02)
    edge = np.median(3.5 * error[blind] + 0.02) if blind.any() else 0
    near = judged & ~blind & (np.abs(place) < 2 * edge)
    return blind & (blind.sum() >= max(FEWEST, 5 * near.sum()))


def beyond_chance(log: Log, swarm: np.ndarray, findings: list[Finding]) -> list[Finding]:
    """The findings, less those where accounts of the swarm merely happened to meet."""
    if not swarm.any():
        return findings
    levels, items = log.take(np.flatnonzero(swarm)).levels, len(log.item_keys)

    def by_chance(finding: Finding) -> bool:
        met, expected = swarm[finding.involved].sum(), in_band(levels, finding.band | 1).sum() / items
        return 3 * met > len(finding.involved) and poisson.sf(met - 1, 3 * expected) > 1e-3 / items

    return [finding for finding in findings if not by_chance(finding)]


def _mean_of(per_item: np.ndarray, timelines: Timelines, *_: np.ndarray) -> np.ndarray:
    return np.add.reduceat(per_item[timelines.items], timelines.starts[:-1]) / timelines.lengths
