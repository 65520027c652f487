"""Suites from Python: what they measure, what they share, and what they refuse."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

from shieldrec import InputError
from shieldrec.attacks import Average
from shieldrec.datasets import synthetic
from shieldrec.detection.classic.flags import flagging
from shieldrec.evaluation import judge, load_suite, measure_suite, run_suite, suite_names, summarise
from shieldrec.recommenders import UserKNN

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
BASE = {"recommenders": ["user-knn"], "attacks": ["average"], "sizes": [0.2], "fillers": [0.2], "targets": 2}


@pytest.fixture(scope="module")
def log():
    return synthetic(users=150, items=200, seed=4)


def value(results, **where):
    (found,) = results.query(" and ".join(f"{name} == {wanted!r}" for name, wanted in where.items()))["value"]
    return found


class ItemMeans:
    def fit(self, frame):
        self.frame, self.means = frame, frame.groupby("item")["rating"].mean()

    def predict(self, users, items):
        return self.means.reindex(items).to_numpy()

    def recommend(self, users, n):
        best = self.means.nlargest(n).index
        return pd.DataFrame(
            [(u, i, k) for u in users for k, i in enumerate(best, 1)], columns=["user", "item", "rank"]
        )


def crowd(ratings, targets, seed, size, filler):
    users = [f"fake{number}" for number in range(round(size * ratings.n_users))]
    return pd.DataFrame({"user": users, "item": targets[0], "rating": 5.0})


def short_profiles(ratings, most):
    return pd.DataFrame({"user": ratings.user_ids, "flagged": np.bincount(ratings.users) <= most})


@pytest.mark.parametrize("name", [*suite_names(), *sorted(BENCHMARKS.glob("*.toml"))])
def test_built_in_suites_load(name):
    if name == BENCHMARKS / "hosts.toml":
        pytest.importorskip("lenskit")
    assert load_suite(name).experiments


def test_an_attack_harms_and_the_oracle_undoes_it(log):
    results = run_suite(
        BASE | {"attacks": ["average", "hijack"], "defences": ["none", "oracle"], "seeds": 2}, log
    )
    assert value(results, attack="average", defence="none", metric="prediction_shift") > 0.3
    assert value(results, attack="average", defence="none", metric="noise_floor") < 0.1
    for attack in ("average", "hijack"):
        oracle = results[(results["attack"] == attack) & (results["defence"] == "oracle")]
        undone = [
            value(oracle, metric=name) for name in ("prediction_shift", "mean_shift", "genuine_users_lost")
        ]
        found = [value(oracle, metric=name) for name in ("f1", "target_ratings_removed")]
        assert undone == [0, 0, 0] and found == [1, 1] and set(oracle["told"]) == {"the truth"}
    spread = results.dropna(subset="low")
    assert len(spread) and ((spread["low"] <= spread["value"]) & (spread["value"] <= spread["high"])).all()


def test_own_model_attack_and_detector(log):
    own = {
        "recommender": {"means": ItemMeans},
        "attack": {"crowd": crowd},
        "defence": {"short": {"use": short_profiles, "most": 1}},
        "recommenders": "means",
        "attacks": "crowd",
        "defences": ["none", "short"],
    }
    results = run_suite(BASE | own, log.to_frame())
    assert value(results, attack="crowd", defence="none", metric="hit_ratio") == 1
    assert value(results, attack="crowd", defence="short", metric="f1") == 1
    assert value(results, attack="crowd", defence="short", metric="gain_removed") == 1
    assert value(results, attack="crowd", defence="short", metric="prediction_shift") == 0


def test_defences_are_told_only_what_they_declare(log):
    calls = []

    def spy(ratings, **hints):
        calls.append((ratings, hints))
        return flagging(
            ratings.user_ids, ratings.user_ids.isin([u for u, y in hints.get("labels", {}).items() if y])
        )

    def run(told, **more):
        calls.clear()
        suite = {"recommenders": [], "targets": 1, "defence": {"spy": {"use": spy, "told": told}}}
        return run_suite(BASE | suite | {"defences": "spy"} | more, log)

    run([], timestamps=False)
    assert [(ratings.times, hints) for ratings, hints in calls] == [(None, {})] * 2
    run(["size"])
    assert [hints for _, hints in calls] == [{"accounts": 0}, {"accounts": 30}]
    # A defence that repeats the labels it was given earns nothing by them.
    assert value(run(["some fakes"]), metric="recall") == 0 and len(calls[-1][1]["labels"]) == 3
    assert value(run(["labels"]), metric="recall") == 0 and len(calls[-1][1]["labels"]) == 144
    for told, count in (("100 labels", 100), ("50% of labels", 90)):
        assert value(run([told]), metric="recall") == 0 and len(calls[-1][1]["labels"]) == count


def test_scans_and_fits_are_shared(log):
    class Counted(UserKNN):
        fits: ClassVar[list] = []

        def fit(self, ratings):
            self.fits.append(len(ratings))
            return super().fit(ratings)

    scans = []

    def nobody(ratings):
        scans.append(len(ratings))
        return flagging(ratings.user_ids, False)

    suite = {
        "recommender": {"counted": Counted},
        "defence": {"nobody": nobody},
        "recommenders": ["counted", "k-means"],
        "defences": ["none", "nobody", "oracle"],
        "experiment": [{"name": "one"}, {"name": "same"}],
    }
    results = run_suite(BASE | suite, log)
    assert (len(scans), len(Counted.fits)) == (3, 4)  # clean and two targets; and the noise floor's fit
    assert results["experiment"].value_counts().nunique() == 1


def test_a_failure_spares_the_rest(log):
    class Broken(ItemMeans):
        def fit(self, frame):
            raise RuntimeError("out of luck")

    suite = {
        "recommender": {"broken": Broken},
        "recommenders": ["broken", "user-knn"],
        "defences": ["none", "bad"],
    }
    with pytest.warns(UserWarning, match="out of luck"):
        results = run_suite(BASE | suite | {"defence": {"bad": lambda ratings: None}}, log)
    assert results["error"].dropna().str.contains("Verdict").any()
    alone = run_suite(BASE, log)
    assert (
        results.query("recommender == 'user-knn'")["value"].tolist()
        == alone.dropna(subset="recommender")["value"].tolist()
    )


def test_a_ready_attack_takes_the_experiments_sizes(log):
    ready = run_suite(BASE | {"attack": {"average": Average(accounts=2)}}, log)
    pd.testing.assert_frame_equal(ready, run_suite(BASE, log))


def test_the_shield_takes_settings(log):
    suite = {"defence": {"strict": {"use": "shield", "block": [log.user_ids[0]]}}, "defences": "strict"}
    results = run_suite(suite, log)
    assert value(results, metric="genuine_users_lost") >= 1 and set(results["told"]) == {"nothing"}


def test_sweeps_folds_and_claims(log):
    claims = [
        ["neighbours=50", "neighbours=1"],
        ["neighbours=1", "neighbours=50"],
        ["neighbours=1"] * 2,
        ["x", "y"],
    ]
    suite = load_suite(
        {
            "recommender": {"user-knn": {"sweep": {"neighbours": [1, 50]}}},
            "recommenders": "user-knn",
            "folds": 2,
            "seeds": 3,
            "claim": [
                {"text": "", "metric": "mae", "ascending": [{"settings": s} for s in c]} for c in claims
            ],
        }
    )
    runs = measure_suite(suite, log)
    assert judge(suite.claims, runs)["outcome"].tolist() == [
        "holds",
        "does not hold",
        "not shown",
        "not measured",
    ]
    assert summarise(runs)[["runs", "seeds"]].drop_duplicates().to_numpy().tolist() == [[6, 3]]


def test_intervals_are_over_seeds_and_not_over_targets(log):
    runs = measure_suite(BASE | {"recommenders": "top-rated", "seeds": 3, "targets": 4}, log)
    runs = runs.query("metric == 'mean_shift'")
    means = runs.groupby("seed")["value"].mean()
    (found,) = summarise(runs).itertuples()
    assert (found.runs, found.seeds) == (12, 3)
    assert found.high - found.value == pytest.approx(4.303 * means.std() / 3**0.5, rel=1e-3)
    assert summarise(runs[runs["seed"] == 0])[["low", "high"]].isna().all(axis=None)


def test_a_suite_is_narrowed_by_tag_and_log_and_extended():
    suite = load_suite({"extends": "threats", "defences": "oracle"}, "daily", ["deskdrop"], seeds=7)
    (clicks,) = suite.experiments
    assert (clicks.name, clicks.seeds, clicks.defences[0].name) == ("clicks", 7, "oracle")


def test_nothing_daily_reads_data_that_is_for_reports_only():
    experiments = load_suite("threats", ["daily", "rest", "timed"]).experiments
    logs = [log for one in experiments for log in one.logs]
    assert not {"xwines", "retailrocket"} & {log.name for log in logs}
    assert all(log.table["attacks"] == ["random", "bandwagon"] for log in logs if "gowalla" in log.name)


def test_a_checkpoint_serves_only_the_same_data_and_settings(log, tmp_path):
    run_suite(BASE, log, checkpoint=tmp_path)
    other = BASE | {"recommender": {"user-knn": {"neighbours": 3}}}
    for suite, data in ((BASE, log), (other, log), (BASE, log.take(np.arange(1, len(log))))):
        pd.testing.assert_frame_equal(run_suite(suite, data, checkpoint=tmp_path), run_suite(suite, data))


def test_a_checkpoint_notices_a_function_that_was_redefined(log, tmp_path):
    for lost in (1, 2):
        namespace = {"flagging": flagging, "np": np}
        exec(f"def first(log): return flagging(log.user_ids, np.arange(log.n_users) < {lost})", namespace)
        suite = {"defence": {"first": namespace["first"]}, "defences": "first"}
        assert value(run_suite(suite, log, checkpoint=tmp_path), metric="genuine_users_lost") == lost


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sizes": [5]}, r"sizes is \[5\]: give shares such as 0.05"),
        ({"size": 0.1}, "no suite key 'size'"),
        ({"attacks": ["averag"]}, "no attack 'averag': give one of"),
        ({"recommender": {"user-knn": {"k": 3}}}, "no setting 'k': its settings are neighbours"),
        ({"recommender": {"user-knn": "nowhere:Model"}}, "cannot be imported"),
        ({"recommender": "svd"}, "list it in `recommenders`"),
        ({"recommenders": "top-rated", "attacks": []}, "a shelf needs"),
        ({"split": "given"}, "the log has none"),
        ({"logs": ["nowhere"]}, "names its own logs"),
        ({"log": {"x": {"lables": "y"}}, "logs": "x"}, "no log key 'lables'"),
        ({"attacks": ["recorded"]}, "no recorded attack"),
        ({"only_on": "clicks"}, "fits this log"),
        ({"extends": "nothing"}, "no built-in suite"),
        ({"defence": {"none": {"told": ["targets"]}}}, "only a defence is told"),
        ({"targets": ["no such item"]}, "target 'no such item'"),
        ({"folds": 5, "test_users": 10}, "choose one"),
        ({"recommenders": []}, "measures nothing"),
        ({"experiment": [{}, {}]}, "a `name` of its own"),
        ({"claim": [{"text": "?"}]}, "needs `text`, `metric`"),
    ],
)
def test_a_bad_suite_is_refused_before_it_runs(log, change, message):
    with pytest.raises(InputError, match=message):
        run_suite(BASE | change, log)
