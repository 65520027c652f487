"""Protect collaborative-filtering recommenders from shilling attacks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shieldrec import attacks, datasets, evaluation, recommenders, social
    from shieldrec.detection.detector import Detector, scan
    from shieldrec.errors import InputError
    from shieldrec.evaluation.audit.prices import audit
    from shieldrec.files import read_ratings
    from shieldrec.hosts import shield
    from shieldrec.ratings import Ratings
    from shieldrec.scale import Scale
    from shieldrec.verdict import Verdict

__version__ = "0.1.0"
__all__ = [
    "Detector",
    "InputError",
    "Ratings",
    "Scale",
    "Verdict",
    "attacks",
    "audit",
    "datasets",
    "evaluation",
    "read_ratings",
    "recommenders",
    "scan",
    "shield",
    "social",
]

# Names load on first use, so that importing the package does not pay for torch.
_HOMES = {
    "Detector": "detection.detector",
    "InputError": "errors",
    "Ratings": "ratings",
    "Scale": "scale",
    "Verdict": "verdict",
    "audit": "evaluation.audit.prices",
    "read_ratings": "files",
    "scan": "detection.detector",
    "shield": "hosts",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"shieldrec.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"shieldrec.{name}")
    raise AttributeError(f"module 'shieldrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
