from argparse import Namespace

import networkx as nx
import pandas as pd
import pytest

from shieldrec.cli import bench_social
from shieldrec.cli.main import main
from shieldrec.evaluation.social.evidence import FORGERIES, forge
from shieldrec.evaluation.social.rows import Row
from shieldrec.files import read_scores
from shieldrec.social import simulate


def run(folder, method, table, labels=None, *options):
    table.to_csv(folder / "in.csv", index=False)
    if labels:
        pd.Series(labels, name="label").rename_axis("id").to_csv(folder / "labels.csv")
        options += ("--labels", str(folder / "labels.csv"))
    return main(["social", method, str(folder / "in.csv"), "--out", str(folder / "out"), *options])


def inputs(method):
    if method == "links":
        return simulate.random_linkers(
            nx.to_pandas_edgelist(nx.karate_club_graph())[["source", "target"]], 0.2
        )
    if method == "bridges":
        edges, roles = simulate.spam_network(600)
        return edges, dict.fromkeys(roles.index[roles == "spammer"], 1)
    if method == "cascades":
        return simulate.forward_log(40)[:2]
    if method == "friends":
        return simulate.friendships(10)
    return pd.DataFrame({"posts": range(30), "likes": 2}), {1: 1, 2: 1, 3: 1, 28: 0, 29: 0, 30: 0}


@pytest.mark.parametrize(
    ("method", "table", "fact"),
    [
        ("links", "features", "It makes"),
        ("bridges", "cut", "It follows"),
        ("cascades", "accounts", "forward"),
        ("friends", "restrictions", "It is a friend of"),
        ("profiles", "features", "Its posts is"),
    ],
)
def test_each_method_writes_its_results(tmp_path, visit, method, table, fact):
    data, labels = inputs(method)
    assert run(tmp_path, method, data, labels) == 0
    scores = pd.read_csv(tmp_path / "out" / "scores.csv")
    assert list(scores) == ["id", "score", "flagged"]
    assert scores["score"].between(0, 1).all()
    flagged = scores.astype({"id": str}).set_index("id")["flagged"]
    assert flagged[list(map(str, labels))].tolist() == list(labels.values())
    assert len(pd.read_csv(tmp_path / "out" / f"{table}.csv"))

    with visit(tmp_path / "out" / "report.html", 360) as page:
        noun = "forwarding trees" if method == "cascades" else "accounts"
        assert f"{flagged.sum()} of {len(scores)} {noun} are flagged." in page.inner_text("h1")
        assert "vertices" not in page.inner_text("body")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        rows = page.locator("section").first.locator("tbody tr:visible")
        assert all(fact in reason for reason in rows.locator(".reason").all_inner_texts())
        fake = next(str(one) for one, label in labels.items() if label)
        page.keyboard.press("Tab")
        page.keyboard.type(fake)
        page.reload()
        assert rows.locator("td:first-child").all_inner_texts() == [fake]
        assert rows.locator(".reason").inner_text().startswith("It is labelled fake.")
        page.fill("#search", "nobody")
        assert page.inner_text("#matches").startswith("No row of this page matches")


def test_names_stay_text_for_people_and_exact_for_scan(tmp_path):
    edges = nx.to_pandas_edgelist(nx.karate_club_graph())[["source", "target"]].astype(str)
    assert run(tmp_path, "links", edges.replace({"0": "@ann", "1": "<i>bo</i>", "2": "007"})) == 0
    assert {"@ann", "007"} <= set(read_scores(tmp_path / "out" / "evidence.csv"))
    assert "'@ann" in (tmp_path / "out" / "scores.csv").read_text()
    assert "<i>bo" not in (tmp_path / "out" / "report.html").read_text()


def test_both_ids_of_a_friendship_stay_as_written(tmp_path):
    assert (
        run(tmp_path, "friends", pd.DataFrame({"User": ["01"], "Friend": ["02"], "Common-Friends": [3]})) == 0
    )
    assert "01,02,1,3," in (tmp_path / "out" / "restrictions.csv").read_text()


def test_an_error_leaves_no_output(tmp_path, capsys):
    pairs, labels = simulate.friendships(5)
    assert run(tmp_path, "friends", pairs, dict.fromkeys(labels, 0)) == 2
    assert "0 as fake" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_bench_says_what_it_skipped_and_a_part_keeps_the_rest(tmp_path, monkeypatch, capsys):
    def seeds(name):
        return lambda seed: (Row(name, "seed", {"auc": seed + run}, True) for run in (0, 1))

    steps = [("links", "absent.txt", None), ("bridges", None, seeds("a")), ("friends", None, seeds("b"))]
    monkeypatch.setattr(bench_social, "_steps", lambda: steps)
    bench_social.run(Namespace(data=tmp_path, out=tmp_path, seed=0))
    assert "absent.txt" in capsys.readouterr().out
    bench_social.run(Namespace(data=tmp_path, out=tmp_path, seed=4, parts=["bridges"]))
    results = pd.read_csv(tmp_path / "results.csv")
    assert results[["part", "runs", "auc"]].to_numpy().tolist() == [["bridges", 2, 4.5], ["friends", 2, 0.5]]


@pytest.mark.parametrize("forgery", FORGERIES)
def test_forged_links_go_from_fakes_to_real_users(forgery):
    trust = nx.to_pandas_edgelist(nx.karate_club_graph())[["source", "target"]].astype(str)
    added = forge(trust, ["x", "y"], forgery, seed=0).iloc[len(trust) :]
    assert set(added["source"]) == {"x", "y"}
    assert set(added["target"]) <= set(trust.to_numpy().ravel())
