import os
import sys

import pandas as pd
import pytest

from shieldrec import Ratings
from shieldrec.cli.main import main
from shieldrec.datasets import synthetic
from shieldrec.evaluation.speed import embedding, parts, public_calls, trials
from shieldrec.evaluation.speed.bench import Bench
from shieldrec.evaluation.speed.costs import Cost, command, timed
from shieldrec.evaluation.speed.logs import removal
from shieldrec.evaluation.speed.rows import FASTER, Row, as_table
from shieldrec.files import write_csv
from shieldrec.hosts import Listed


def cost(seconds):
    return Cost(seconds, seconds, 100)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Everything runs in this process, which spares the imports."""
    for module in ("bench", "parts", "embedding"):
        monkeypatch.setattr(
            f"shieldrec.evaluation.speed.{module}.apart", lambda work, *arguments: work(*arguments)
        )
    write_csv(synthetic(users=150, items=200).to_frame(), tmp_path / "own.csv")
    return Bench(tmp_path / "own.csv", tmp_path, 0)


def test_a_row_is_judged_in_its_own_direction():
    table = as_table(
        "part",
        [
            Row("slow", None, cost(3), "peer", cost(2), at_most=1),
            Row("quick", None, cost(1), "peer", cost(4), FASTER, at_least=2),
            Row("none loaded", None, cost(1), value=0, at_most=0),
            Row("no peer", None, cost(1), at_most=1),
        ],
    )
    assert table["value"].tolist()[:3] == [1.5, 4, 0]
    assert table["met"].tolist() == ["no", "yes", "yes", ""]


def test_removal_counts_accounts_and_single_ratings():
    pairs = ["gt", "gx", "hx", "at", "ax", "bt", "ct", "dt"]
    ratings = Ratings.from_frame(pd.DataFrame(map(list, pairs), columns=["user", "item"]))
    verdict = Listed(users=["a", "g"], pairs=[("b", "t")]).fit_scan(ratings)
    assert removal(verdict, ratings, planted=5) == (pytest.approx(1 / 3), 0.5, 2)


def test_timed_repeats_the_work():
    counter = iter(range(9))
    assert timed(counter.__next__, 3)[1] == 2


def test_a_command_has_its_own_peak_memory():
    idle, busy = (command(sys.executable, "-c", f"b'x' * {size}")[0].peak_mb for size in (1, 200_000_000))
    assert idle < 60
    assert busy - idle == pytest.approx(200, abs=15)


def test_a_failed_command_is_not_timed():
    with pytest.raises(ChildProcessError, match="no such thing"):
        command(sys.executable, "-c", "raise SystemExit('no such thing')")


def test_a_missing_data_set_gives_a_log_named_synthetic(tmp_path):
    log = Bench(tmp_path, tmp_path, 0).real(100_000)
    assert (log.name, len(log.load())) == ("synthetic movies", 100_000)


def test_a_scan_and_its_uses_are_measured(bench):
    log = bench.real(100_000)
    assert log.name.endswith("own.csv")
    assert set(trials.scan(log, 0, True).uses) == {"score", "scan", "clean"}


def test_an_attack_that_is_not_learned_loads_no_torch(bench):
    table = as_table("attack", parts.attack(bench, 100_000)).set_index("feature")
    assert table.loc["shieldrec attack", "value"] == 0
    assert table.loc["attack, average", "peer"] == "pandas.read_csv"


def test_deepwalk_is_measured_without_its_peer(bench, monkeypatch):
    monkeypatch.delenv("PECANPY_PYTHON", raising=False)
    table = as_table("deepwalk", embedding.compare(bench.real(100_000), 0, "deepwalk", {}, embedding.LADDER))
    assert (table["peer"] == "").all()
    assert (table.loc[table["measure"] == embedding.QUALITIES[0], "value"] > 0.4).all()


def test_parts_add_to_the_results_in_a_folder(tmp_path, monkeypatch):
    def choose(*only):
        assert (
            main(["bench", "speed", "--only", *only, "--data", str(tmp_path), "--out", str(tmp_path / "out")])
            == 0
        )
        return pd.read_csv(tmp_path / "out" / "results.csv")

    values = iter([1, 2, 3])
    for name in ("start", "growth"):
        monkeypatch.setitem(
            parts.PARTS, name, lambda _: [Row("<b>", None, None, value=next(values), at_most=2)]
        )
    choose("growth", "start")
    results = choose("start")
    assert results[["part", "value", "met"]].to_numpy().tolist() == [["start", 3, "no"], ["growth", 2, "yes"]]
    page = (tmp_path / "out" / "report.html").read_text()
    assert "1 of 2 targets are met" in page
    assert "&lt;b&gt;" in page


def test_bad_options_get_one_message(tmp_path, capsys):
    (tmp_path / "results.csv").write_text("experiment,value\n")
    for data, message in [(tmp_path, "holds other results"), (tmp_path / "absent", "does not exist")]:
        assert main(["bench", "speed", "--data", str(data), "--out", str(tmp_path)]) == 2
        assert message in capsys.readouterr().err


def test_public_calls_are_timed_alone_and_beside_busy_processes(bench, monkeypatch):
    def calls(size, seed, folder):
        yield (
            "count",
            lambda: spinning.append(sum(str(os.getpid()) in "".join(c.cmdline()) for c in children())),
        )

    spinning, children = [], pytest.importorskip("psutil").Process().children
    monkeypatch.setitem(public_calls.GROUPS, "own", calls)
    (row,) = parts.busy(bench, ["own"])
    assert (row.feature, row.peer) == ("count, beside two busy processes", "alone")
    next(calls(0, 0, None))[1]()
    assert [count - spinning[0] for count in spinning] == [0, 0, 2, 2, 0]


def test_the_yardstick_is_a_fit_of_als(bench):
    pytest.importorskip("implicit")
    assert bench.als_fit(bench.real(100_000)).cpu_seconds > 0
