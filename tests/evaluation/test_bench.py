"""Whole runs of `shieldrec bench`."""

import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from shieldrec import InputError
from shieldrec.cli import bench_social
from shieldrec.cli.main import main
from shieldrec.datasets import synthetic
from shieldrec.evaluation import run_suite

SUITE = """
data = "log.csv"
recommenders = ["plsa", "<b>$mine$"]
attacks = ["average"]
defences = ["none", "pca"]
sizes = [0.05, 0.1, 0.2]
targets = 2
recommender."<b>$mine$" = { use = "mortal:Model", neighbours = 30 }
"""
MODULE = """
import os, signal
from shieldrec.recommenders import UserKNN

class Model(UserKNN):
    fits = []

    def fit(self, ratings):
        self.fits.append(1)
        if str(len(self.fits)) == os.environ.get("KILL_AT_FIT"):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(ratings)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    synthetic(users=100, items=150, seed=5).to_frame().to_csv(folder / "log.csv", index=False)
    (folder / "suite.toml").write_text(SUITE)
    (folder / "mortal.py").write_text(MODULE)
    assert main(bench(folder, "whole")) == 0
    return folder


def bench(folder, out):
    return ["bench", str(folder / "suite.toml"), "--jobs", "1", "--out", str(folder / out)]


def test_the_files_of_a_run(folder):
    out = folder / "whole"
    results = pd.read_csv(out / "results.csv")
    assert {"recommender", "attack", "size", "filler", "defence", "metric", "value"} <= {*results}
    manifest = json.loads((out / "manifest.json").read_text())
    assert manifest["seeds"] == {"suite": [0]} and "numpy" in manifest["versions"]
    assert (out / "suite-hit_ratio.png").read_bytes().startswith(b"\x89PNG")
    assert "&lt;b&gt;$mine$" in (out / "report.html").read_text(encoding="utf-8")
    assert not (out / ".unfinished").exists()
    assert r"{\textless{}b\textgreater{}\$mine\$} & {average}" in (out / "results.tex").read_text(
        encoding="utf-8"
    )
    assert len(pd.read_csv(out / "scans.csv").query("defence == 'pca'")) == 1 + 3 * 2
    assert "interval" not in (out / "report.html").read_text(encoding="utf-8")  # one seed gives none


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_bytes(folder, monkeypatch):
    fits = sys.modules["mortal"].Model.fits
    command = [sys.executable, "-c", "from shieldrec.cli.main import main; main()", *bench(folder, "broken")]
    with monkeypatch.context() as patch:
        patch.setenv("KILL_AT_FIT", "9")
        assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert not (folder / "broken" / "results.csv").exists()
    whole = len(fits)
    assert main(bench(folder, "broken")) == 0
    assert 0 < len(fits) - whole <= whole - 6
    for name in ("results.csv", "runs.csv"):
        assert (folder / "broken" / name).read_bytes() == (folder / "whole" / name).read_bytes()


def test_processes_and_a_cluster_give_the_same_results(folder, tmp_path):
    distributed = pytest.importorskip("distributed")
    suite = {"recommenders": "user-knn", "attacks": "average", "targets": 2}
    alone = run_suite(suite, folder / "log.csv")
    pd.testing.assert_frame_equal(run_suite(suite, folder / "log.csv", jobs=2), alone)
    # Given a single thread in all, joblib would run the cells in this process.
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_port=0, dashboard_address=None
    ) as cluster:
        (tmp_path / "suite.toml").write_text('recommenders = "user-knn"\nattacks = "average"\ntargets = 2')
        options = ["--data", str(folder / "log.csv"), "--scheduler", cluster.scheduler_address]
        assert main([*bench(tmp_path, "out"), *options]) == 0
        assert cluster.scheduler.n_tasks >= 4
    there = pd.read_csv(tmp_path / "out" / "results.csv")
    assert there["value"].tolist() == alone["value"].round(6).tolist()


def test_a_dead_worker_gets_one_message(folder):
    suite = {"defences": "fatal", "defence": {"fatal": lambda ratings: os._exit(1)}}
    with pytest.raises(InputError, match="A worker process died"):
        run_suite(suite, folder / "log.csv", jobs=2)


def test_the_social_suite_runs_the_parts_named(tmp_path, monkeypatch):
    row = SimpleNamespace(data="made up", simulated=True, variant="", figures={"auc": 1.0})
    steps = [(part, None, lambda seed: [row]) for part in bench_social.PARTS]
    monkeypatch.setattr(bench_social, "_steps", lambda: steps)
    assert main(["bench", "social", "--only", "friends", "--out", str(tmp_path)]) == 0
    assert set(pd.read_csv(tmp_path / "results.csv")["part"]) == {"friends"}


def test_a_failure_is_reported_and_the_rest_is_written(tmp_path, capsys):
    suite = 'recommenders = "user-knn"\nattacks = ["hijack"]\nsizes = [0.05, 1]\ntargets = 1'
    (tmp_path / "suite.toml").write_text(suite)
    assert main(bench(tmp_path, "out")) == 1
    printed = capsys.readouterr()
    assert "on a synthetic log" in printed.out and "1 failed, first suite / hijack" in printed.err
    assert "prediction_shift  noise_floor" in printed.out
    results = pd.read_csv(tmp_path / "out" / "results.csv")
    assert results.query("metric == 'failed'")["size"].tolist() == [1]
    assert results.query("metric == 'hit_ratio'")["size"].tolist() == [0, 0.05]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quik"], "no suite 'quik': give detection, paper, quick, robustness, threats"),
        (["quick", "--only", "x"], "no experiment 'x'"),
        (["social", "--only", "x"], "no experiment 'x': give one of links"),
        (["speed", "--only", "x"], "no experiment 'x'"),
        (["social", "--scheduler", "x"], "drop --scheduler"),
        (["threats", "--data", "ratings.csv"], "names its own logs"),
        (["threats", "--logs", "x"], "no log 'x'"),
        (["quick", "--seeds", "0"], "seeds is 0"),
        (["quick", "--jobs", "0"], "jobs is 0"),
        (["quick", "--seed", "-1"], "seed is -1"),
    ],
)
def test_bad_arguments_get_one_message(arguments, message, tmp_path, capsys):
    assert main(["bench", *arguments, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
