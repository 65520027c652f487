"""Train the CNN to tell item timelines with a simulated campaign from the log's own."""

import numpy as np

from shieldrec.detection.accounts.table import Accounts
from shieldrec.detection.audiences.features import Baseline
from shieldrec.detection.audiences.groups import Groups, find_groups
from shieldrec.detection.audiences.images import group_images
from shieldrec.detection.audiences.table import FEWEST
from shieldrec.detection.log import Log
from shieldrec.detection.simulation.campaigns import simulate_campaigns
from shieldrec.signals.cnn import ImageNetwork

EXAMPLES = 1000  # items of either kind
MOST_RATERS = 1000


def train_network(
    log: Log,
    accounts: Accounts,
    baseline: Baseline,
    counted: np.ndarray,
    suspected_items: np.ndarray,
    seed: int,
) -> ImageNetwork | None:
    """It learns from the `counted` users, on other items than the suspected. None where the log has no
    times, or no group to learn from."""
    rng, clock, raters = np.random.default_rng(seed), baseline.clock, baseline.raters.copy()
    if clock is None:
        return None
    raters[suspected_items] = 0
    eligible = np.flatnonzero((raters >= FEWEST) & (raters <= max(MOST_RATERS, np.median(raters))))
    real = log.audiences(np.sort(rng.permutation(eligible)[:EXAMPLES]))
    real = real.where(counted[real.users]).holding(FEWEST).in_time_order()
    groups = find_groups(real, clock, [True])[1]
    if not len(groups.push):
        return None
    negatives = group_images(groups, real, accounts, clock)
    negatives = negatives[np.arange(max(len(negatives), EXAMPLES)) % len(negatives)]

    little_rated = np.flatnonzero((raters > 0) & (raters <= max(30, np.quantile(raters[raters > 0], 0.3))))
    hosts = log.audiences(rng.choice(little_rated, EXAMPLES))
    hosts = hosts.where(counted[hosts.users]).holding(1)
    table, everyone, periods = simulate_campaigns(hosts, accounts, *log.sample(counted), clock, rng)
    groups = Groups.of(table, np.arange(len(table)), np.ones(len(table), bool), *periods)
    positives = group_images(groups, table, everyone, clock)
    fake = np.arange(len(negatives) + len(positives)) >= len(negatives)
    return ImageNetwork.train(np.concatenate([negatives, positives]), fake, seed, log.workers.device)
