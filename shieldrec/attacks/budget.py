"""What an attacker can afford, as a site's table of accounts would show it."""

from dataclasses import dataclass

from shieldrec.attacks.checks import check_count, check_number


@dataclass(frozen=True)
class Budget:
    """The accounts share `devices`, or have one each. `aged` of them were bought, and are old.

    The others sign up within `signup_days` before the campaign's first rating, or each just before its own.
    """

    devices: int | None = None
    aged: int = 0
    signup_days: float | None = None

    def __post_init__(self) -> None:
        if self.devices is not None:
            check_count("devices", self.devices, 1)
        check_count("aged", self.aged)
        check_number("signup_days", self.signup_days or 0)
