"""Moved to `shieldrec.tables.rating_table`."""

from shieldrec.tables.rating_table import without_repeats

__all__ = ["without_repeats"]
