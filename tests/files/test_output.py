import resource
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldrec import InputError, Ratings, read_ratings
from shieldrec.files import atomic_file, output_folder, write_csv

EARLIER = {"a.csv": "old a", "b.csv": "old b"}


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    for name, text in EARLIER.items():
        (tmp_path / "out" / name).write_text(text)
    return tmp_path / "out"


def test_success_replaces_only_what_was_written(out):
    (out / "a.csv").chmod(0o600)
    with output_folder(out) as staging:
        (staging / "a.csv").write_text("new")
        (staging / "more").mkdir()
        (staging / "more" / "c.csv").write_text("c")
    assert contents(out) == {"a.csv": "new", "b.csv": "old b", "more": False, "more/c.csv": "c"}
    assert (out / "a.csv").stat().st_mode & 0o777 == 0o600


def test_ctrl_c_while_writing_changes_nothing(out):
    for folder in (out, out / "not" / "yet"):
        with pytest.raises(KeyboardInterrupt), output_folder(folder) as staging:
            (staging / "a.csv").write_text("half")
            raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), atomic_file(out / "b.csv") as file:
        file.write_text("half")
        raise KeyboardInterrupt
    assert contents(out) == EARLIER


def write_run(out, text):
    with output_folder(out) as staging:
        for name in ("a.csv", "b.csv", "c.csv"):
            (staging / name).write_text(text)


def shown(out):
    return {path.name: path.read_text() for path in out.iterdir() if path.is_file()}


@pytest.fixture(params=[True, False], ids=["links", "no links"])
def links(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(Path, "symlink_to", Mock(side_effect=PermissionError))
    return request.param


NEW = dict.fromkeys(("a.csv", "b.csv", "c.csv"), "new")


@pytest.mark.parametrize("step", range(6))
def test_ctrl_c_while_moving_leaves_one_whole_run(out, monkeypatch, links, step):
    replace, calls = Path.replace, iter(range(100))

    def interrupted(path, target):
        if next(calls) == step:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_run(out, "new")
    assert contents(out) == (EARLIER if step < 3 + links else NEW)
    assert not any(path.is_symlink() for path in out.iterdir())


def test_a_kill_at_any_instant_would_leave_the_files_of_one_run(out, monkeypatch, links):
    replace, states = Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda *paths: (replace(*paths), states.append(shown(out))))
    write_run(out, "new")
    assert states[-1] == NEW
    for state in states:
        assert any(state == run if links else state.items() <= run.items() for run in (EARLIER, NEW))


def test_a_second_run_waits_for_the_first_to_move_its_files(out, monkeypatch):
    replace, calls = Path.replace, iter(range(100))
    second = threading.Thread(target=write_run, args=(out, "new"))

    def overtaken(path, target):
        if next(calls) == 5:
            second.start()
            second.join(0.2)
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", overtaken)
    write_run(out, "first")
    second.join()
    assert contents(out) == NEW


def test_a_disk_that_fills_up_leaves_the_earlier_output(out):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="Earlier output is intact"), output_folder(out) as staging:
        (staging / "a.csv").write_text("new")
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            write_csv(pd.DataFrame({"n": range(10_000)}), staging / "b.csv")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(out) == EARLIER


def test_an_input_is_never_replaced(out, tmp_path):
    (tmp_path / "link.csv").symlink_to(out / "b.csv")
    for source in (out / ".." / "out" / "b.csv", tmp_path / "link.csv", out):
        with (
            pytest.raises(InputError, match="is an input"),
            output_folder(out, [None, "ml-100k", source]) as staging,
        ):
            for name in EARLIER:
                (staging / name).write_text("new")
        assert contents(out) == EARLIER


def test_a_file_is_no_output_folder(out):
    with pytest.raises(InputError, match="is a file"), output_folder(out / "a.csv"):
        pass


def test_numbers_are_written_plainly(tmp_path):
    frame = pd.DataFrame(
        {"t": [1.7e12, np.nan, 0.1], "b": [True, False, True], "n": pd.array([1, None, 2**60])}
    )
    write_csv(frame.assign(x=["a,b", None, 7]), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == f't,b,n,x\n1700000000000,1,1,"a,b"\n,0,,\n0.1,1,{2**60},7\n'
    write_csv(frame[:0], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "t,b,n\n"


def test_formulas_stay_text_for_a_spreadsheet_and_exact_otherwise(tmp_path):
    live, inert = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx"], ["-5", "a=b"]
    for spreadsheet, mark in ((True, "'"), (False, "")):
        write_csv(pd.DataFrame({"=id": pd.Categorical(live + inert)}), tmp_path / "a.csv", spreadsheet)
        assert pd.read_csv(tmp_path / "a.csv").to_dict("list") == {
            f"{mark}=id": [mark + text for text in live] + inert
        }


IDS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=6)
IDS = (IDS | st.text(',;|"\n\r\t :#01', min_size=1, max_size=6)).filter(lambda name: name == name.strip())
ROWS = st.tuples(IDS, IDS, st.floats(-10, 10), st.floats(1e8, 4e9))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@given(rows=st.lists(ROWS, min_size=1, max_size=12), width=st.integers(2, 4))
def test_what_is_written_reads_back_exactly(tmp_path_factory, suffix, rows, width):
    frame = pd.DataFrame(rows, columns=["user", "item", "rating", "timestamp"]).iloc[:, :width]
    frame = Ratings.from_frame(frame, scale=(-10, 10)).to_frame()
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    write_csv(frame, path) if suffix == "csv" else frame.to_parquet(path)
    assert (
        read_ratings(path, scale=(-10, 10), quoted=True).to_frame().values.tolist() == frame.values.tolist()
    )
