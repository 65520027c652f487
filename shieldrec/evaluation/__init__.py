"""Metrics, the attack protocol, and benchmark suites."""

from shieldrec.evaluation import metrics
from shieldrec.evaluation.claims import judge
from shieldrec.evaluation.models import Trained, train_model
from shieldrec.evaluation.protocol import (
    accuracy,
    audience,
    fold,
    hold_out_users,
    leave_last_out,
    reach,
    split,
    split_by_time,
)
from shieldrec.evaluation.results import by_scan, summarise
from shieldrec.evaluation.runner import measure_suite, run_suite
from shieldrec.evaluation.suite import Suite, load_suite, suite_names

__all__ = [
    "Suite",
    "Trained",
    "accuracy",
    "audience",
    "by_scan",
    "fold",
    "hold_out_users",
    "judge",
    "leave_last_out",
    "load_suite",
    "measure_suite",
    "metrics",
    "reach",
    "run_suite",
    "split",
    "split_by_time",
    "suite_names",
    "summarise",
    "train_model",
]
