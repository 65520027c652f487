"""Load no more of a library than a command needs."""

import sys
from importlib import import_module


def load_lightgbm_alone() -> None:
    """LightGBM loads scikit-learn wherever that is installed, which takes longer than a small scan. Without
    it, only its scikit-learn estimators are missing. So this is for commands, and not for the library."""
    if "sklearn" in sys.modules:
        return
    sys.modules["sklearn"] = None  # type: ignore[assignment]  # Python's way to make an import fail
    try:
        import_module("lightgbm")
    finally:
        del sys.modules["sklearn"]
