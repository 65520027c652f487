"""The audit, on a log small enough to check its prices by trying every size."""

import itertools
import tomllib
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import surprise
from hypothesis import given
from hypothesis import strategies as st

import shieldrec
from shieldrec import InputError, attacks
from shieldrec.attacks.scenario import build, launch
from shieldrec.cli.main import main
from shieldrec.datasets import synthetic
from shieldrec.evaluation import reach, runner, train_model
from shieldrec.evaluation.audit import prices as pricing
from shieldrec.evaluation.audit import runs, space
from shieldrec.evaluation.audit.goal import Goal
from shieldrec.evaluation.audit.record import Record
from shieldrec.evaluation.audit.runs import Outcome
from shieldrec.evaluation.audit.search import Experience, Search
from shieldrec.evaluation.shelves import TopRated, places
from shieldrec.hosts import Listed

LOG = synthetic(users=150, items=60, ratings=2500)
ITEM = attacks.pick_targets(LOG)[0]
STOLEN = '{"kind": "stolen"}'
WIDE = {"budget": 0.4, "generations": 0}


class Means:
    """Predicts each item's mean, and has no `recommend`."""

    def fit(self, frame):
        self.means = frame.groupby("item")["rating"].mean()

    def predict(self, users, items):
        return self.means.reindex(items).to_numpy()


def newcomers(ratings):
    return pd.DataFrame({"user": ratings.user_ids, "flagged": ~ratings.user_ids.isin(LOG.user_ids)})


@pytest.fixture(autouse=True, scope="module")
def no_learning():
    """The learned parts take most of the time on so small a log, and have tests of their own."""
    with pytest.MonkeyPatch.context() as patch:
        for part in (attacks.Optimised, attacks.Generated):
            patch.setattr(part, "__call__", lambda self, plan, rng: attacks.Uniform()(plan, rng))
        yield


@pytest.fixture
def blind(monkeypatch):
    """The default shield removes nothing."""
    monkeypatch.setattr(runs, "screen", lambda guard, ratings, seed: runs.Guard(Listed()).screen(ratings))


def poisoned(scenario, seed):
    campaigns = [one | {"targets": [ITEM]} for one in tomllib.loads(scenario)["campaign"]]
    return attacks.inject(LOG, *launch(LOG, campaigns, seed))


def on_shelf(ratings):
    return places(TopRated().scores(ratings, LOG), (ITEM,)).iloc[0] <= 10


def test_no_named_kind_is_cheaper_than_the_bare_price(blind):
    (row,) = shieldrec.audit("top-rated", LOG, [ITEM], **WIDE).itertuples()
    assert row.finished and 1 < row.accounts_bare == row.accounts_shielded
    assert sum(on_shelf(poisoned(row.attack, seed)) for seed in range(5)) >= 4
    for kind in attacks.KINDS.values():
        cheaper = kind(accounts=row.accounts_bare - 1)
        assert not all(on_shelf(attacks.inject(LOG, cheaper(LOG, [ITEM], seed))) for seed in range(5))


def test_the_attacker_turns_to_real_accounts_when_the_shield_stops_new_ones():
    (row,) = shieldrec.audit(shieldrec.shield(Means(), newcomers), LOG, ITEM, **WIDE).itertuples()
    assert row.accounts_bare <= row.accounts_shielded
    attacked = poisoned(row.attack, 1)
    assert attacked.n_users < LOG.n_users + row.accounts_shielded
    assert (
        reach(
            train_model(Means(), attacked, shieldrec.hosts.as_verdict(newcomers(attacked), attacked)),
            LOG,
            ITEM,
        )
        >= 0.2
    )


def test_a_perfect_shield_leaves_no_price_and_a_finished_search():
    honest = LOG.to_frame()[["user", "item"]]

    def oracle(ratings):
        rows = ratings.to_frame()[["user", "item"]].merge(honest, how="left", indicator="flagged")
        return rows.assign(flagged=rows["flagged"] == "left_only")

    model = surprise.SVD(n_factors=2, n_epochs=5, lr_all=0.02)
    (row,) = shieldrec.audit(shieldrec.shield(model, oracle), LOG, ITEM, **WIDE).itertuples()
    assert row.accounts_bare > 0 and pd.isna(row.accounts_shielded) and pd.isna(row.accounts_once)
    assert row.finished and not row.untried and row.attack == row.attack_bare
    assert model.random_state is None


def test_a_nuke_drives_a_leading_item_off_the_shelf(blind):
    scores = TopRated().scores(LOG, LOG)
    found = shieldrec.audit("top-rated", LOG, [scores.idxmax(), scores.idxmin()], nuke=True, **WIDE)
    assert found["accounts_bare"][1] == 0 and found["honest_reach"].tolist() == [1, 0]
    (campaign,) = tomllib.loads(found["attack"][0])["campaign"]
    fakes = launch(LOG, [campaign | {"targets": [scores.idxmax()]}])
    assert places(TopRated().scores(attacks.inject(LOG, *fakes), LOG), (scores.idxmax(),)).iloc[0] > 10


def searched(outcome, budget, precision):
    """The search of a made-up world, in which `outcome` answers each attempt."""
    record = Record(lambda wanted: {one: outcome(one) for one in wanted}, Goal(0.2, 10, False, 0))
    parts = space.Space.of(LOG)
    search = Search(record, budget, precision, Experience(parts.starts()))
    search.run(space.named_kinds(LOG, False), parts, 1, 0)
    return pricing.Audited(ITEM, 5, search)


def test_a_lucky_draw_is_no_price():
    """Every attack needs 20 accounts, and the shield misses it on the first two seeds alone."""

    def outcome(attempt):
        caught = attempt.shielded and attempt.seed > 1
        return Outcome(left=0) if caught else Outcome(reach=min(attempt.accounts / 100, 1))

    audited = searched(outcome, 100, 0)
    assert (audited.price(False), audited.price(True)) == (20, None) and 20 <= audited.once < 30


@given(st.integers(1, 5000), st.floats(0.5, 8), st.sampled_from([0, 0.06]), st.integers(0, 99))
def test_the_search_finds_the_cheapest_need_at_any_scale(budget, slope, precision, world):
    """Each attack has a need of its own. The shield stops all but the named kind `stolen`."""

    @cache
    def need(recipe):
        return (2 * budget) ** np.random.default_rng([world, *recipe.encode()]).uniform(0.2, 1)

    def outcome(attempt):
        if attempt.shielded:
            return Outcome(intact=True) if attempt.recipe == STOLEN else Outcome(left=0)
        return Outcome(reach=1 / (1 + 4 * (need(attempt.recipe) / attempt.accounts) ** slope))

    audited = searched(outcome, budget, precision)
    least = min(need(attempt.recipe) for attempt in audited.search.record.outcomes)
    if least <= budget:
        assert least <= audited.price(False) <= np.ceil(least) * (1 + precision)
    if need(STOLEN) <= budget:
        assert need(STOLEN) <= audited.price(True) <= 1.5 * need(STOLEN) + 1
    else:
        assert audited.price(True) is None


@pytest.mark.parametrize("columns", [["rating", "timestamp"], ["rating"], []])
def test_every_point_of_the_space_is_an_attack_that_a_scenario_replays(columns):
    log = shieldrec.Ratings.from_frame(LOG.to_frame()[["user", "item", *columns]])
    parts = space.Space.of(log)
    for point in np.random.default_rng(0).integers(
        [high + 1 for _, high in parts.bounds], size=(25, len(parts.bounds))
    ):
        recipe = parts.recipe(point)
        (campaign,) = tomllib.loads(space.scenario_of(recipe, 4, 'a "b"\n', False))["campaign"]
        assert campaign == space.campaign_of(recipe, 4, 'a "b"\n', False)
        assert build(campaign)(log, [ITEM]).n_users == 4


def test_a_search_without_time_is_no_all_clear():
    with pytest.warns(UserWarning, match="ran out of time"):
        found = shieldrec.audit("top-rated", LOG, time_limit=0)
    assert len(found) == 3 and not found["finished"][0] and "love-hate" in found["untried"][0]


def test_the_command_resumes_and_its_scenario_replays(tmp_path, blind, monkeypatch, capsys):
    hostile = "=<script>$x^$"
    frame = LOG.to_frame().astype({"item": str}).replace({"item": {str(ITEM): hostile}})
    frame.to_csv(file := str(tmp_path / "log.csv"), index=False)
    command = ["audit", file, "--model", "top-rated", "--item", hostile, "--budget", "0.4", "--jobs", "1"]
    made, run = [], runs.Run.run
    monkeypatch.setattr(runs.Run, "run", lambda self, log: made.append(self) or run(self, log))
    assert main([*command, "--out", str(tmp_path / "whole")]) == 0
    total, out = len(made), tmp_path / "out"

    with monkeypatch.context() as patch:
        clock = itertools.count()
        for module in (pricing, runner):
            patch.setattr(module, "time", SimpleNamespace(monotonic=lambda: next(clock)))
        assert main([*command, "--out", str(out), "--time-limit", "20"]) == 0
    assert not pd.read_csv(out / "audit.csv")["finished"][0] and "unfinished" in capsys.readouterr().out
    assert "Left untried" in (out / "report.html").read_text()

    assert main([*command, "--out", str(out)]) == 0
    assert len(made) == 2 * total and not (out / ".unfinished").exists()
    assert (out / "audit.csv").read_text() == (tmp_path / "whole" / "audit.csv").read_text()
    page, (row,) = (out / "report.html").read_text(), pd.read_csv(out / "audit.csv").itertuples()
    assert "upper bound" in page and hostile not in page and row.item == f"'{hostile}"
    assert main(["attack", file, "--scenario", str(out / row.attack), "--out", str(tmp_path / "replay")]) == 0
    assert pd.read_csv(tmp_path / "replay" / "labels.csv")["label"].sum() == row.accounts_shielded


def test_a_cluster_gives_the_same_prices():
    distributed = pytest.importorskip("distributed")
    model, goal = shieldrec.shield(Means(), Listed()), {"top": 18, "generations": 0}
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
    ) as cluster:
        there = shieldrec.audit(model, LOG, ITEM, scheduler=cluster.scheduler_address, **goal)
        assert cluster.scheduler.n_tasks > 20
    pd.testing.assert_frame_equal(there, shieldrec.audit(model, LOG, ITEM, **goal))
    assert there["accounts_shielded"][0] > 0


def test_a_state_does_not_remember_the_mock_attacks(tmp_path):
    shielded = shieldrec.shield(Means(), newcomers, state=tmp_path / "state").fit(LOG)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    attacked = attacks.inject(LOG, attacks.Average()(LOG))
    assert runs.screen(shielded.guard, attacked, 0).verdict.flagged
    assert before and before == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"items": ["none such"]}, "matches no item"),
        ({"items": []}, "items is empty"),
        ({"budget": 10}, "for 10% give 0.1"),
        ({"reach": 0}, "reach is 0"),
        ({"time_limit": -1}, "time limit is -1"),
        ({"model": "svdd"}, "no recommender 'svdd'"),
        ({"model": object()}, "no fit method"),
        ({"log": LOG.to_frame()[["user", "item"]], "nuke": True}, "log is implicit"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        shieldrec.audit(**{"model": "top-rated", "log": LOG} | arguments)
