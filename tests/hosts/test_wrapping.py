import pickle
import subprocess
import sys

import pytest
import surprise

from shieldrec import InputError, Ratings, attacks, datasets, shield
from shieldrec.hosts import Listed


class Recorder(Listed):
    def __init__(self, fitted):
        super().__init__()
        self.fitted, self.calls = fitted, []

    def scan(self, ratings, **hints):
        self.calls.append(("scan", hints))
        return super().scan(ratings)

    def fit_scan(self, ratings, **hints):
        self.fitted = True
        self.calls.append(("fit_scan", hints))
        return super().scan(ratings)


HINTS = {"labels": {1: 0}, "evidence": {1: 0.5}}


def test_an_unfitted_detector_is_copied_and_fitted_each_time(log):
    detector = Recorder(fitted=False)
    model = shield(surprise.SlopeOne(), detector, genres={1: ["Drama"]}, **HINTS).fit(log).fit(log)
    assert model.detector_.calls == [("fit_scan", {**HINTS, "genres": {1: ["Drama"]}})]
    assert not detector.fitted and not detector.calls


def test_a_fitted_detector_only_scans(log):
    detector = Recorder(fitted=True)
    shield(surprise.SlopeOne(), detector, genres={1: ["Drama"]}, **HINTS).fit(log)
    assert detector.calls == [("scan", HINTS)]


def test_the_default_detector_undoes_an_attack_and_heeds_the_lists():
    log = datasets.synthetic(users=400, items=500)
    (target,) = attacks.pick_targets(log)
    fakes = attacks.Average(size=0.1, filler=0.1)(log, targets=[target], seed=0)
    poisoned, allowed, blocked = attacks.inject(log, fakes), fakes.created[0], log.user_ids[0]
    bare = shield(surprise.SVD(random_state=0), Listed()).fit(poisoned)
    model = shield(surprise.SVD(random_state=0), allow=[allowed], block=[blocked]).fit(poisoned)
    assert blocked in model.verdict_.flagged and allowed not in model.verdict_.flagged
    attacked, shielded = ((one.recommend(log.user_ids)["item"] == target).sum() for one in (bare, model))
    assert attacked > 40 and shielded < 0.1 * attacked

    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.recommend([blocked]).equals(model.recommend([blocked]))
    again = shield(surprise.BaselineOnly(verbose=False), loaded.detector_).fit(poisoned)
    assert len(set(again.verdict_.flagged) ^ set(model.verdict_.flagged)) <= 2


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: shield("SVD"), "no fit method"),
        (lambda: shield(surprise.Reader()), "Surprise algorithm"),
        (lambda: shield(shield(surprise.SVD())), "shielded already"),
        (lambda: shield(surprise.SVD(), detector=0.5), "Detector"),
        (lambda: shield(surprise.SVD(), block="196"), "list of user ids"),
        (lambda: shield(surprise.SVD(), Listed(), allow=[1]), "give it to that one"),
    ],
)
def test_mistakes_get_advice(call, advice):
    with pytest.raises(InputError, match=advice):
        call()


@pytest.mark.parametrize("dtype", [int, float, str])
def test_listed_ids_match_in_any_spelling_and_strays_are_noted(log, dtype):
    log = log.astype({"user": dtype, "item": dtype})
    verdict = Listed(["1000", 1001.0, 77777], [(1002, "999"), (1, "x")]).scan(Ratings.from_frame(log))
    assert sorted(verdict.flagged) == [dtype(1000), dtype(1001)]
    assert len(verdict.clean(log)) == len(log) - 2 * 12 - 1
    assert verdict.notes == (
        "1 id in users matches no user of these ratings: 77777.",
        "1 id in pairs matches no item of these ratings: 'x'.",
    )


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "shieldrec.hosts.implicit_host", raising=False)
    monkeypatch.setitem(sys.modules, "implicit.recommender_base", None)
    with pytest.raises(InputError, match=r"pip install 'shieldrec\[implicit\]'"):
        shield(type("Model", (), {"__module__": "implicit.als"})())


def test_other_libraries_are_imported_only_when_used():
    code = "import sys, shieldrec, surprise; shieldrec.shield(surprise.SVD()); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"implicit", "lenskit", "cornac", "torch"} & set(loaded.split())
