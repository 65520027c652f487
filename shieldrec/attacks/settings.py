"""The settings of a campaign, which `Attack` describes."""

# ruff: noqa: RUF009 (the parts are frozen, so instances are safe as defaults)

from dataclasses import dataclass

from shieldrec.attacks.items import Uniform
from shieldrec.attacks.plan import ItemChoice, Length, RatingChoice, Selection, Timing
from shieldrec.attacks.templates import RealLength
from shieldrec.attacks.values import ItemNormal


@dataclass(frozen=True, kw_only=True)
class Settings:
    size: float = 0.05
    accounts: int | None = None
    filler: float | None = None
    length: int | str | RealLength | Length | None = None
    nuke: bool = False
    timing: str | Timing = "borrowed"
    place: float | None = None
    noise: float = 0.0
    user_shift: float = 0.0
    target_shift: float = 0.0
    stars: str = "extreme"
    items: ItemChoice = Uniform()
    values: RatingChoice = ItemNormal()
    selected: Selection | None = None
    event: str | None = None
    devices: int | None = None
    aged: int = 0
    signup_days: float | None = None
