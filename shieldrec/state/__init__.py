"""Kept between scans: the fitted detector, campaigns under stable ids, and the decisions on them."""

from shieldrec.state.scanning import State

__all__ = ["State"]
