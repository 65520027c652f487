"""Keep a small campaign out of the honest examples of the group model.

Its accounts meet on their camouflage as well as on their target. Shown as honest, those groups would vouch
for one another. Odd but honest users meet only in part, so their other groups stay, and teach that such
users are usual.
"""

import numpy as np

from shieldrec.detection.accounts import Accounts
from shieldrec.detection.audiences import Audiences
from shieldrec.detection.groups import FEWEST, Groups, Norms, in_band
from shieldrec.detection.measuring import measure_groups

MOST_CLIQUES, CANDIDATES = 2, 20
SURPRISE = 11.0  # about the most that a clean log of explicit ratings reaches
LEAST_ODDS = 1.0
SHORTEST = 8  # ratings; shops list one review under each variant of a product, which makes cliques of fewer
MEETING = 0.75  # the share of a clique that must have rated an item


def without_cliques(
    hosts: Audiences, accounts: Accounts, lengths: np.ndarray, norms: Norms
) -> tuple[Audiences, Groups]:
    """`hosts` less the suspects of its most surprising groups wherever they meet, and the groups left."""
    groups = measure_groups(hosts, accounts, norms)
    surprise = np.expm1(groups["surprise at the suspect members"])
    cliques = 0
    for group in np.argsort(-surprise, kind="stable")[:CANDIDATES]:
        if surprise[group] < SURPRISE or cliques == MOST_CLIQUES:
            break
        audience = hosts.take(groups.audiences[[group]])
        members = audience.users[in_band(audience.levels, groups.bands[group])]
        odds = np.where(lengths[members] >= SHORTEST, accounts.odds[members], -np.inf)
        core, clique = members[odds > max(norms.bars[1], LEAST_ODDS)], members[odds > norms.bars[2]]
        if len(core) >= FEWEST:
            met = np.bincount(hosts.owners, np.isin(hosts.users, core), len(hosts)) >= MEETING * len(core)
            hosts = hosts.where(~(met[hosts.owners] & np.isin(hosts.users, clique)))
            cliques += 1
    return hosts, measure_groups(hosts, accounts, norms) if cliques else groups
