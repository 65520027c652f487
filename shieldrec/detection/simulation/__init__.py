"""Simulated attacks, from which the detector's models learn."""
