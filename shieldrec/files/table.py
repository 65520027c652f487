"""Moved to `shieldrec.tables.table`."""

from shieldrec.tables.table import Table

__all__ = ["Table"]
