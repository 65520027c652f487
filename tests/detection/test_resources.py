"""What a scan loads, where it runs, and what it keeps in memory."""

import subprocess
import sys

import pandas as pd
import pytest
import torch

import shieldrec
from shieldrec.detection import spilling
from shieldrec.files import write_csv


def test_the_command_loads_no_library_that_takes_longer_than_the_scan(poisoned, tmp_path):
    write_csv(poisoned.to_frame(), tmp_path / "log.csv")
    program = "import sys; from shieldrec.cli.main import main; assert not main(); print(*sys.modules)"
    words = [sys.executable, "-c", program, "scan", tmp_path / "log.csv", "--out", tmp_path / "out"]
    loaded = set(subprocess.run(words, capture_output=True, text=True, check=True).stdout.split())
    assert "lightgbm" in loaded
    assert not loaded & {"torch", "sklearn", "scipy.stats", "scipy.optimize", "matplotlib"}


def test_rounds_on_disk_give_the_same_verdict(poisoned, fitted, monkeypatch):
    mapped, original = [], spilling._mapped
    monkeypatch.setattr(spilling, "MANY_USERS", 0)
    monkeypatch.setattr(spilling, "_mapped", lambda array: mapped.append(array) or original(array))
    pd.testing.assert_frame_equal(shieldrec.scan(poisoned).users, fitted[1].users)
    assert mapped


@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch has no GPU here")
def test_a_fit_on_a_gpu_repeats_and_serves_on_the_cpu(poisoned, tmp_path):
    detector = shieldrec.Detector(device="cuda")
    verdict = detector.fit_scan(poisoned)
    pd.testing.assert_frame_equal(shieldrec.scan(poisoned, device="cuda").items, verdict.items)
    detector.save(tmp_path / "detector.npz")
    again = shieldrec.Detector.load(tmp_path / "detector.npz").scan(poisoned)
    assert again.flagged == verdict.flagged == shieldrec.scan(poisoned).flagged != []
