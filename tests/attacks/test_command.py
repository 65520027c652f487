import hashlib
import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
import surprise
from sklearn.metrics import roc_auc_score

from shieldrec.attacks import EVENTS, KINDS
from shieldrec.attacks.layouts import LAYOUTS
from shieldrec.cli.attack import DESCRIPTION
from shieldrec.cli.main import main
from shieldrec.files import write_csv

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"
SCENARIOS = sorted((Path(__file__).parents[2] / "attacks").glob("*.toml"))


@pytest.fixture(autouse=True)
def folder(log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(log.to_frame(), "ratings.csv", spreadsheet=False)


def attack(*options):
    return main(["attack", "ratings.csv", "--out", "out", *map(str, options)])


def read(path):
    return pd.read_csv(path, dtype=str)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


def added():
    return pd.concat(read(path) for path in Path("out").glob("*.csv") if path.stem in ("injected", "events"))


def injected_rows():
    return read("out/ratings.csv").merge(added(), how="left")["campaign"].notna()


def same_rows(left, right):
    return sorted(left.itertuples(index=False)) == sorted(right.itertuples(index=False))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)
def test_a_scenario_adds_exactly_the_rows_that_it_lists(scenario):
    assert attack("--scenario", scenario) == 0
    ratings, truth, labels = (read(f"out/{name}.csv") for name in ("ratings", "injected", "labels"))
    assert same_rows(ratings[~injected_rows()], read("ratings.csv"))
    assert added()["campaign"].nunique() == scenario.read_text().count("[[campaign]]")
    assert set(labels.query("label == '1'")["user"]) == set(truth["user"])
    assert set(labels["user"]) == set(ratings["user"])
    assert set(truth.query("hijacked == '1'")["user"]) == set(truth["user"]) & set(
        read("ratings.csv")["user"]
    )


def test_neither_row_position_nor_a_new_number_tells_a_fake():
    assert attack("--size", 0.5, "--timing", "burst", "--renumber") == 0
    ratings, labels, fake = read("out/ratings.csv"), pd.read_csv("out/labels.csv"), injected_rows()
    assert roc_auc_score(fake, ratings.index) == pytest.approx(0.5, abs=0.03)
    assert roc_auc_score(labels["label"], labels["user"]) == pytest.approx(0.5, abs=0.1)
    assert ratings["timestamp"].str.isdecimal().all()
    original = ratings["user"].map(read("out/mapping.csv").set_index("user")["original"])
    assert same_rows(ratings.assign(user=original)[~fake], read("ratings.csv"))


@pytest.mark.parametrize("order", ["timestamp", "item", "none", "untimed"])
def test_real_users_keep_their_order_and_added_rows_follow_it(log, order):
    real = log.to_frame().astype({"item": int}).sample(frac=1, random_state=0)
    real = real.sort_values(order, kind="stable") if order in real else real
    write_csv(real.iloc[:, :2] if order == "untimed" else real, "ratings.csv", spreadsheet=False)
    Path("two.toml").write_text(
        "[[campaign]]\nsize = 0.3\nplace = 1\n[[campaign]]\nkind = 'stolen'\nsize = 0.3"
    )
    assert attack("--scenario", "two.toml") == 0
    written, fake = pd.read_csv("out/ratings.csv"), injected_rows()
    kept, before = (
        frame.groupby("user")["item"].agg(list) for frame in (written[~fake], pd.read_csv("ratings.csv"))
    )
    assert kept.equals(before)
    assert roc_auc_score(fake, written.index) == pytest.approx(0.5, abs=0.03)
    new = written[~written["user"].isin(before.index)].groupby("user")
    if order in real:
        assert written.groupby("user")[order].is_monotonic_increasing.all()
    elif order == "none":
        assert (new["timestamp"].diff().dropna().loc[lambda gap: gap != 0] > 0).mean() == pytest.approx(
            0.5, abs=0.05
        )
    else:
        assert new["item"].last().nunique() == 1
        stolen = written.groupby("user").cumcount() / written.groupby("user")["item"].transform("size")
        assert stolen[fake & written["user"].isin(before.index)].mean() == pytest.approx(0.5, abs=0.15)


def test_an_event_labels_nobody(capsys):
    assert attack("--kind", "class", "--accounts", 12, "--days", 2) == 0
    assert "12 honest accounts" in capsys.readouterr().out
    assert read("out/injected.csv").empty and set(read("out/labels.csv")["label"]) == {"0"}
    assert read("out/events.csv")["user"].nunique() == 12


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.json")), ids=lambda path: path.stem)
def test_a_manifest_of_format_1_rebuilds_the_same_bytes(path):
    """These were written by shieldrec 0.1.0. Never write them anew."""
    if path.stem == "learned" and json.loads(path.read_text())["libraries"]["torch"] != version("torch"):
        pytest.skip("a learned kind needs the version of torch that made it")
    assert main(["attack", str(FORMAT_1 / "log.csv"), "--rebuild", str(path), "--out", "again"]) == 0
    assert Path("again/manifest.json").read_bytes() == path.read_bytes()
    for name, digest in json.loads(path.read_text())["files"].items():
        assert hashlib.sha256(Path("again", name).read_bytes()).hexdigest() == digest


@pytest.mark.parametrize("path", sorted(FORMAT_2.glob("*.json")), ids=lambda path: path.stem)
def test_a_manifest_of_format_2_rebuilds_the_same_bytes(path):
    """These were written before events had a meaning. Never write them anew."""
    source = FORMAT_2 / json.loads(path.read_text())["input"]
    assert main(["attack", str(source), "--rebuild", str(path), "--out", "again"]) == 0
    assert Path("again/manifest.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_manifest_rebuilds_the_same_bytes(layout):
    assert attack("--kind", "mix", "--seed", 7, "--layout", layout, "--scale", 0, 6) == 0
    assert main(["attack", "--rebuild", "out/manifest.json", "--out", "again"]) == 0
    assert contents("again") == contents("out")


def test_a_rebuild_refuses_other_input_or_settings(capsys):
    attack()
    manifest = json.loads(Path("out/manifest.json").read_text())
    Path("edited.json").write_text(json.dumps(manifest | {"seed": 1}))
    read("ratings.csv")[1:].to_csv("other.csv", index=False)
    assert main(["attack", "other.csv", "--rebuild", "out/manifest.json", "--out", "again"]) == 2
    assert "differs from the manifest's input" in capsys.readouterr().err
    assert main(["attack", "--rebuild", "edited.json", "--out", "again"]) == 2
    assert "rebuilt files differ" in capsys.readouterr().err
    Path("later.json").write_text(json.dumps(manifest | {"format": 4}))
    assert main(["attack", "--rebuild", "later.json", "--out", "again"]) == 2
    assert "its format is 4" in capsys.readouterr().err
    assert not Path("again").exists()


def test_all_layouts_hold_the_same_ratings():
    for layout in LAYOUTS:
        assert attack("--layout", layout) == 0
    expected = read("out/ratings.csv")
    reader = surprise.Reader(line_format="user item rating timestamp", sep="\t")
    rows = surprise.Dataset.load_from_file("out/ratings.tsv", reader).raw_ratings
    assert rows == list(expected.astype({"rating": float}).itertuples(index=False, name=None))
    header, *lines = Path("out/poisoned/poisoned.inter").read_text().splitlines()
    assert header == "user_id:token\titem_id:token\trating:float\ttimestamp:float"
    assert [line.split("\t") for line in lines] == expected.to_numpy().tolist()
    assert Path("out/ratings.txt").read_text().split() == expected.to_numpy()[:, :3].ravel().tolist()
    assert Path("out/labels.txt").read_text().split() == read("out/labels.csv").to_numpy().ravel().tolist()
    lists = {user: items for user, *items in map(str.split, Path("out/lists.txt").read_text().splitlines())}
    assert lists == expected.groupby("user")["item"].agg(list).to_dict()
    assert pd.read_parquet("out/ratings.parquet")["user"].tolist() == expected["user"].tolist()


def test_a_layout_refuses_an_id_that_would_split(capsys):
    read("ratings.csv").replace({"item": {"1": "two words"}}).to_csv("ratings.csv", index=False)
    assert attack("--layout", "sdlib") == 2
    assert "'two words'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "scenario", "message"),
    [
        (["--size", 5], None, "for 5% give 0.05"),
        (["--target", "nothing"], None, "'nothing' is not an item"),
        (["--target", "1", "--band", "tail"], None, "one or the other"),
        (["--kind", "avg"], None, "choose from random, average"),
        (["--kind", "stolen", "--drawn", "rich"], None, "choose from random, activity, taste"),
        (["--stars", "five"], None, "choose from extreme, mixed"),
        (["--kind", "release", "--nuke"], None, "its settings are size, accounts, days, newcomers"),
        (["--kind", "migration", "--target", "1"], None, "has no target"),
        (["--kind", "migration", "--target-count", "2"], None, "has no target"),
        (["--kind", "breakage", "--size", 1], None, "ask for fewer"),
        (["--kind", "ring", "--days", -1], None, "days is -1"),
        ([], "[[campaign]]\nkind = 'mix'\nkinds = [{kind = 'cult'}]", "choose from random"),
        (["--devices", 0], None, "devices is 0"),
        (["--event", "view"], None, "the log has no such events"),
        (["--accounts-file", "missing.csv"], None, "missing.csv"),
        (["--seed", -1], None, "seed is -1"),
        (["--out", "."], None, "is an input"),
        (["--rebuild", "ratings.csv"], None, "not a manifest"),
        (["--size", 0.1], "[[campaign]]", "already settles the size"),
        ([], "kind = ", "not a TOML scenario"),
        ([], "kind = 'average'", "[[campaign]]"),
        ([], "[[campaign]]\nsise = 0.1", "sise"),
        ([], "[[campaign]]\nsize = '5%'", "size is '5%'"),
        ([], "[[campaign]]\nitems = {part = 'copy'}", "items is 'copy'"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(options, scenario, message, capsys):
    if scenario:
        Path("scenario.toml").write_text(scenario)
    before = contents(".")
    assert attack(*options, *(["--scenario", "scenario.toml"] if scenario else [])) == 2
    assert message in capsys.readouterr().err
    assert contents(".") == before


def test_help_names_every_kind():
    kinds, events = DESCRIPTION.partition("kinds:")[2].replace(",", "").split("honest events")
    assert kinds.split() == list(KINDS) and events.partition(":")[2].split() == list(EVENTS)


def test_torch_stays_unloaded():
    code = "import sys; from shieldrec.cli.main import main; sys.exit(main() or 'torch' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code, "attack", "ratings.csv", "--kind", "mix"]).returncode == 0
    )
