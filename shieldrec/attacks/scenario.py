"""Campaigns described as plain data, as in a TOML scenario or a manifest."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from shieldrec.attacks import items, learned, selected, timing, values
from shieldrec.attacks.checks import check_count, look_up
from shieldrec.attacks.fakes import Fakes
from shieldrec.attacks.injection import Injection
from shieldrec.attacks.knowledge import Knowledge
from shieldrec.attacks.mix import EVENTS, KINDS
from shieldrec.attacks.templates import RealLength
from shieldrec.errors import InputError
from shieldrec.ratings import Ratings

Campaign = Mapping[str, Any]

AIMING = ("targets", "target_count", "band")
SEED_STRIDE = 1_000_003
PARTS: dict[str, dict[str, type]] = {
    "items": {
        "uniform": items.Uniform,
        "by-popularity": items.ByPopularity,
        "from-audience": items.FromAudience,
        "copied": items.Copied,
        "spliced": items.Spliced,
        "generated": learned.Generated,
        "optimised": learned.Optimised,
    },
    "values": {
        "global-normal": values.GlobalNormal,
        "item-normal": values.ItemNormal,
        "copied": values.CopiedRatings,
        "fixed": values.Fixed,
        "opposite": values.Opposite,
    },
    "selected": {
        "most-rated": selected.MostRated,
        "disliked": selected.Disliked,
        "favourites": selected.Favourites,
        "given": selected.Given,
    },
    "timing": {
        "borrowed": timing.Borrowed,
        "burst": timing.Burst,
        "drip": timing.Drip,
        "sessions": timing.Sessions,
    },
    "length": {"real": RealLength},
}


def read_scenario(path: str | Path) -> list[Campaign]:
    """The `[[campaign]]` tables of a TOML file."""
    try:
        scenario = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not a TOML scenario: {error}.") from error
    campaigns = scenario.pop("campaign", None)
    if scenario or not (campaigns and isinstance(campaigns, list) and isinstance(campaigns[0], dict)):
        raise InputError(
            f"{path} must hold [[campaign]] tables and nothing else: put each setting under one."
        )
    return campaigns


def build(campaign: Campaign) -> Injection:
    """The attack or event that `campaign` describes.

    A part is its name, or a table of `part` and its settings. One of a mix's `kinds` is its name, or a table
    of `kind` and its settings.
    """
    settings = {name: value for name, value in campaign.items() if name not in AIMING}
    kind = look_up("kind", settings.pop("kind", "average"), KINDS | EVENTS)
    if isinstance(settings.get("kinds"), list):
        settings["kinds"] = [build(one) if isinstance(one, dict) else one for one in settings["kinds"]]
    for role, choices in PARTS.items():
        if role in settings and (role != "length" or isinstance(settings[role], dict)):
            part = dict(settings[role]) if isinstance(settings[role], dict) else {"part": settings[role]}
            settings[role] = _construct(look_up(role, part.pop("part", None), choices), part)
    return _construct(kind, settings)


def launch(
    ratings: Ratings | Knowledge, campaigns: Sequence[Campaign], seed: int = 0, reserved: Any = ()
) -> list[Fakes]:
    """Run `campaigns` side by side: each is sized by the genuine log, and no two share an account."""
    check_count("seed", seed)
    knowledge, attacks = Knowledge.of(ratings), [build(campaign) for campaign in campaigns]
    results: list[Fakes] = []
    for campaign, attack in zip(campaigns, attacks, strict=True):
        own_seed, targets = seed + SEED_STRIDE * len(results), campaign.get("targets")
        if targets is None:
            targets = attack.aim(knowledge, own_seed, campaign.get("target_count"), campaign.get("band"))
        elif "band" in campaign or "target_count" in campaign:
            raise InputError(
                "The targets are named, and also picked by band or count: give one or the other."
            )
        results.append(attack(knowledge, targets, own_seed, results, reserved))
    return results


def _construct(kind: Any, settings: dict[str, Any]) -> Any:
    try:
        return kind(**settings)
    except TypeError as error:
        takes = ", ".join(field.name for field in fields(kind))
        raise InputError(
            f"{kind.__name__} cannot take {settings}: its settings are {takes or 'none'}."
        ) from error
