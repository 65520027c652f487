import shlex
from argparse import ArgumentParser

import pytest

from shieldrec import attacks, datasets
from shieldrec.cli import explain, scan
from shieldrec.cli.main import main
from shieldrec.cli.reading import form_options, meaning_options


@pytest.fixture(scope="module")
def attacked(tmp_path_factory):
    """A file with a push, its target, and one of its fakes."""
    genuine = datasets.synthetic(users=300, items=300, seed=1)
    (target,) = attacks.pick_targets(genuine, 1, "tail", seed=1)
    fakes = attacks.Average(size=0.1, filler=0.05)(genuine, targets=[target], seed=1)
    path = tmp_path_factory.mktemp("explain") / "ratings.csv"
    attacks.inject(genuine, fakes).to_frame().to_csv(path, index=False)
    return path, target, fakes.created[0]


@pytest.fixture(scope="module")
def state(attacked):
    folder = attacked[0].parent
    assert (
        main(["scan", str(attacked[0]), "--state", str(folder / "state"), "--out", str(folder / "scan")]) == 0
    )
    return str(folder / "state")


@pytest.fixture
def told(attacked, tmp_path, capsys):
    def run(*options, file=attacked[0]):
        capsys.readouterr()
        assert main(["explain", str(file), *options, "--out", str(tmp_path / "out")]) == 0
        return capsys.readouterr().out, (tmp_path / "out" / "report.html").read_text(encoding="utf-8")

    return run


def test_a_state_tells_what_a_fresh_scan_does_without_scanning(attacked, state, told, monkeypatch):
    fresh, _ = told("--item", attacked[1])
    assert fresh.startswith(f"Item {attacked[1]} has lost ratings.")
    monkeypatch.delattr("shieldrec.detection.detector.Detector")
    stored, page = told("--item", attacked[1], "--state", state)
    assert stored.splitlines()[:12] == fresh.splitlines()[:12]
    assert "The findings are those of the scan of 20" in stored
    assert "--reject 1<" in page


def test_an_account_is_told_with_its_ratings_and_their_titles(attacked, state, told, tmp_path):
    _, target, fake = attacked
    (tmp_path / "items.csv").write_text(f"item,title\n{target},Night Train\n")
    printed, page = told("--user", fake, "--state", state, "--items", str(tmp_path / "items.csv"))
    assert printed.startswith(
        f"Account {fake} is flagged.\n  It gave 5 out of 5 to Night Train (item {target}) on "
    )
    assert f"<td>Night Train (item {target})</td>" in page


def test_a_clear_item_and_a_date(state, told):
    printed, _ = told("--item", "153", "--state", state, "--since", "1980-01-01")
    assert printed.startswith("Item 153 is clear.")
    assert "ratings since 1980-01-01. Its rank is" in printed


def test_what_came_after_the_last_scan_is_not_called_clear(attacked, state, told, tmp_path):
    (tmp_path / "later.csv").write_text(attacked[0].read_text() + "newcomer,novelty,5,1900000000\n")
    for option, name in (("--item", "novelty"), ("--user", "newcomer")):
        printed, _ = told(option, name, "--state", state, file=tmp_path / "later.csv")
        assert f" {name} came after the last scan." in printed


def test_bad_input_is_one_message(attacked, state, tmp_path, capsys):
    for options, cause in (
        (["--item", "nothing"], "has no item 'nothing'"),
        (["--user", "nobody"], "has no user 'nobody'"),
        (["--item", "153", "--since", "2999-01-01"], "after the last time"),
        (["--item", "153", "--since", "2000-01-01", "--timestamp-column", "none"], "has no times"),
    ):
        assert (
            main(["explain", str(attacked[0]), *options, "--state", state, "--out", str(tmp_path / "o")]) == 2
        )
        assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    "options",
    [
        "--scale -10 10 --unrated 0 --unrated -99 --explicit --no-header --separator tab --seed 3",
        "--implicit --quoted --timestamp-column none --user-column 'who is' --encoding cp1252 --state st",
    ],
)
def test_the_command_on_the_page_reads_the_file_as_the_scan_did(options):
    parser = ArgumentParser()
    commands = parser.add_subparsers()
    for command in (scan, explain):
        command.add_parser(commands)
    scanned = parser.parse_args(["scan", "my ratings.csv", *shlex.split(options)])
    again = parser.parse_args([*shlex.split(explain.explain_command(scanned))[1:], "--item=-1"])
    for read in (form_options, meaning_options, lambda args: (args.file, args.state, args.seed)):
        assert read(again) == read(scanned)
