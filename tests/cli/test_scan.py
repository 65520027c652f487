import json
import shutil
import signal
from types import SimpleNamespace

import pandas as pd
import pytest

from shieldrec import attacks, datasets, read_ratings
from shieldrec.cli.main import main

FILES = ["campaigns.csv", "clean.csv", "dropped.csv", "items.csv", "report.html", "summary.json", "users.csv"]
ODD_IDS = {"1": "=1+1", "2": "<script>", "3": "007", "4": "NA"}


def scan(*arguments):
    return main(["scan", *map(str, arguments)])


def table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One scan of an attacked log, which leaves a detector for the other tests."""
    folder = tmp_path_factory.mktemp("scan")
    genuine = datasets.synthetic(users=300, items=400, seed=3)
    [target] = attacks.pick_targets(genuine, seed=3)
    fakes = attacks.Average(size=0.1, filler=0.05)(genuine, targets=[target], seed=3)
    run = SimpleNamespace(target=target, fakes=set(fakes.created), out=folder / "out")
    run.file, run.genuine, run.detector = folder / "ratings.csv", folder / "genuine.csv", folder / "d.zip"
    attacks.inject(genuine, fakes).to_frame().replace({"user": ODD_IDS}).to_csv(run.file, index=False)
    genuine.to_frame().to_csv(run.genuine, index=False)
    (folder / "items.csv").write_text(f"item,title,genres\n{target},=2+2 <b>,Drama|War\n")
    run.before = run.file.read_bytes()
    run.code = scan(
        run.file, "--items", folder / "items.csv", "--save-detector", run.detector, "--out", run.out
    )
    return run


@pytest.fixture
def rescan(run, tmp_path):
    def again(*options, file=run.file):
        return scan(file, "--detector", run.detector, "--out", tmp_path / "out", *options)

    return again


def test_a_scan_writes_its_files_and_leaves_its_input(run):
    assert run.code == 0
    assert sorted(contents(run.out)) == FILES
    assert run.file.read_bytes() == run.before


def test_the_files_agree_on_the_campaign(run):
    users, campaigns = table(run.out / "users.csv"), table(run.out / "campaigns.csv")
    summary = json.loads((run.out / "summary.json").read_text())
    assert list(users) == ["user", "score", "flagged", "campaign", "reason"]
    flagged = users[users["flagged"] == "1"]
    assert len(set(flagged["user"]) ^ run.fakes) <= 2
    assert (flagged["reason"] != "").all()
    assert summary["flagged"] == flagged["user"].tolist()
    assert campaigns[["item", "direction"]].to_numpy().tolist() == [[run.target, "push"]]
    assert float(campaigns["mean_with"][0]) > float(campaigns["mean_without"][0])


def test_clean_is_the_input_less_what_was_removed(run):
    summary = json.loads((run.out / "summary.json").read_text())
    dropped = {(lost["user"], lost["item"]) for lost in summary["dropped"]}
    rows, clean = read_ratings(run.file).to_frame(), read_ratings(run.out / "clean.csv").to_frame()
    stays = [
        row.user not in summary["flagged"] and (row.user, row.item) not in dropped
        for row in rows.itertuples()
    ]
    pd.testing.assert_frame_equal(clean, rows[stays].reset_index(drop=True))


def test_formulas_and_markup_stay_text(run):
    assert {"'=1+1", "<script>", "007", "NA"} <= set(table(run.out / "users.csv")["user"])
    assert table(run.out / "campaigns.csv")["title"][0] == "'=2+2 <b>"
    assert set(ODD_IDS.values()) <= set(table(run.out / "clean.csv")["user"])
    assert "One campaign pushes =2+2 &lt;b&gt;" in (run.out / "report.html").read_text(encoding="utf-8")


def test_a_campaign_has_its_own_exit_code_when_asked(run, rescan, tmp_path, capsys):
    assert rescan("--fail-on-campaign", "--json", "--threads", 1, "--device", "cpu") == 3
    summary = json.loads(capsys.readouterr().out)
    assert summary == json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["flagged"] == json.loads((run.out / "summary.json").read_text())["flagged"]
    assert rescan("--fail-on-campaign", file=run.genuine) == 0
    assert capsys.readouterr().out.startswith("No campaign found")


def test_lists_overrule_the_detector(run, rescan, tmp_path, capsys):
    spared = min(run.fakes)
    (tmp_path / "allow.txt").write_text(f"\ufeff{spared}\r\n\r\nnobody\r\n", encoding="utf-8")
    (tmp_path / "block.txt").write_text("=1+1\n007\n")
    assert rescan("--allow", tmp_path / "allow.txt", "--block", tmp_path / "block.txt", "--json") == 0
    summary = json.loads(capsys.readouterr().out)
    assert spared not in summary["flagged"]
    assert {"=1+1", "007"} <= set(summary["flagged"])
    assert any("'nobody'" in note for note in summary["notes"])


def test_labels_and_evidence_reach_the_detector(rescan, tmp_path, monkeypatch):
    from shieldrec import Detector

    def spy(self, ratings, **hints):
        seen.update(hints, false_alarms=self.false_alarms)
        return real(self, ratings, **hints)

    seen, real = {}, Detector.scan
    monkeypatch.setattr(Detector, "scan", spy)
    (tmp_path / "labels.csv").write_text("user,label\n007,-1\n5,1\n")
    (tmp_path / "scores.csv").write_text("id,score,flagged\n007,0.9,1\n5,0.1,0\n")
    hints = "--labels", tmp_path / "labels.csv", "--fake-label=-1", "--evidence", tmp_path / "scores.csv"
    assert rescan(*hints, "--false-alarms", 0.01) == 0
    expected = {"labels": {"007": 1, "5": 0}, "evidence": {"007": 0.9, "5": 0.1}, "false_alarms": 0.01}
    assert seen == expected | {"accounts": None}


@pytest.mark.parametrize(
    "content",
    [None, b"", b"\0\xff\xfe\x01" * 50, b"user,item,rating\n1,2,nan\n", b"user,item,rating\n1,2,3\n2,2,4\n"],
)
def test_a_bad_file_is_one_message_and_no_output(content, tmp_path, capsys):
    if content is not None:
        (tmp_path / "ratings.csv").write_bytes(content)
    assert scan(tmp_path / "ratings.csv", "--out", tmp_path / "out") == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.count("shieldrec: ") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("option", ["--items", "--allow", "--block", "--labels", "--evidence", "--detector"])
def test_a_missing_or_foreign_side_file_is_named(option, run, tmp_path, capsys):
    (tmp_path / "foreign").write_bytes(b"\x89\0\xff\x01" * 50)
    for name in ("missing", "foreign"):
        assert scan(run.file, option, tmp_path / name, "--out", tmp_path / "out") == 2
        assert str(tmp_path / name) in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("option", ["--false-alarms=2", "--threads=0", "--device=abacus", "--seed=-1"])
def test_a_bad_setting_is_refused_with_or_without_a_saved_detector(option, run, rescan, tmp_path):
    assert scan(run.file, option, "--out", tmp_path / "out") == 2
    assert rescan(option) == 2


def test_no_input_is_overwritten(run, rescan, tmp_path):
    assert scan(run.file, "--save-detector", run.file, "--out", tmp_path / "out") == 2
    assert run.file.read_bytes() == run.before
    shutil.copytree(run.out, tmp_path / "out")
    assert rescan(file=tmp_path / "out" / "clean.csv") == 2
    assert contents(tmp_path / "out") == contents(run.out)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_earlier_output_intact(stop, run, rescan, tmp_path, monkeypatch, capsys):
    shutil.copytree(run.out, tmp_path / "out")
    monkeypatch.setattr("shieldrec.report.scan_page.write_report", lambda *_, **__: signal.raise_signal(stop))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs start ignoring it
    try:
        assert rescan(file=run.genuine) == 130
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert capsys.readouterr().err.endswith("shieldrec: interrupted\n")
    assert contents(tmp_path / "out") == contents(run.out)


def test_a_full_disk_leaves_earlier_output_intact(run, rescan, tmp_path, capsys):
    resource = pytest.importorskip("resource")
    shutil.copytree(run.out, tmp_path / "out")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))  # room for users.csv, not for clean.csv
    try:
        code = rescan(file=run.genuine)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert code == 2
    assert "Earlier output is intact" in capsys.readouterr().err
    assert contents(tmp_path / "out") == contents(run.out)


def test_the_encoding_applies_to_every_text_file(run, rescan, tmp_path, capsys):
    files = {
        "ratings": run.file.read_text().replace("\n007,", "\nZoë,"),
        "--items": f"item,title\n{run.target},Amélie\n",
        "--block": "Zoë\n",
        "--labels": "user,label\nZoë,1\n",
        "--evidence": "id,score\nZoë,0.9\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="cp1252")
    options = [f"{name}={tmp_path / name}" for name in files if name != "ratings"]
    assert rescan(*options, "--encoding", "cp1252", "--json", file=tmp_path / "ratings") == 0
    summary = json.loads(capsys.readouterr().out)
    assert "Zoë" in summary["flagged"]
    assert "Amélie" in summary["finding"]
