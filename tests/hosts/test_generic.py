import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_matrix, issparse
from sklearn.base import clone
from sklearn.linear_model import SGDRegressor
from sklearn.model_selection import GridSearchCV

from shieldrec import InputError, Ratings, shield
from shieldrec.hosts import Listed, generic_host, recommend
from shieldrec.recommenders import UserKNN


class Keeper:
    def fit(self, frame, note=None):
        self.frame, self.note = frame.copy(), note
        frame["rating"] = 0


def test_the_model_gets_the_callers_own_frame_less_the_removed_rows(log, attack):
    log = log.astype({"item": "category", "rating": "int8"}).assign(shop="north")
    model = shield(Keeper(), Listed(attack.fakes)).fit(log, note="passed on")
    pd.testing.assert_frame_equal(model.frame, log[log["user"] < 1000])
    assert model.note == "passed on"
    shield(Keeper(), Listed()).fit(log)
    assert log["rating"].min() == 1


def test_ratings_arrive_as_a_frame(log):
    assert list(shield(Keeper(), Listed()).fit(Ratings.from_frame(log)).frame) == list(log)


def test_flagged_users_are_scored_from_their_histories(log, attack, monkeypatch):
    monkeypatch.setattr(generic_host, "BLOCK_CELLS", 80)
    model = shield(UserKNN(), Listed([3, *attack.fakes])).fit(log)
    expected, users = model.model_.serving(log), [1003, 0, 3, 1000, 7]
    pd.testing.assert_frame_equal(model.recommend(users, 4), expected.recommend(users, 4))
    np.testing.assert_allclose(model.predict(users, 8), expected.predict(users, 8))
    np.testing.assert_allclose(
        model.predict(3, range(40), fallback=False), expected.predict(3, range(40), False)
    )
    with pytest.raises(InputError, match=r"convert it with int\("):
        model.predict(["3"], [8])


class Arguments:
    def fit(self, *arguments, **options):
        self.given = [*arguments, *options.values()]


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.DataFrame, lambda y: csr_matrix(y[:, None])])
def test_arguments_with_an_entry_for_each_row_lose_the_same_rows(log, attack, form):
    y, keep = log["rating"].to_numpy(), log["user"] < 1000
    model = shield(Arguments(), Listed(attack.fakes)).fit(
        log[["user", "item"]], form(y), [1, 2], weight=form(y)
    )
    frame, target, other, weight = model.given
    assert frame.equals(log.loc[keep, ["user", "item"]]) and other == [1, 2]
    for got in (target, weight):
        assert type(got) is type(form(y))
        np.testing.assert_array_equal(np.ravel(got.toarray() if issparse(got) else got), y[keep])


def test_y_is_scanned_as_the_ratings(log):
    log = pd.concat([log, log.iloc[:5]])
    model = shield(Arguments(), lambda ratings: ratings.values == 5).fit(
        log[["user", "item"]], y=log["rating"]
    )
    assert model.given[1].tolist() == log["rating"][log["rating"] < 5].tolist()


@pytest.mark.parametrize("form", ["indexed", "numbered", "polars", "arrow"])
def test_any_frame_that_can_be_scanned_can_be_trained_on(log, attack, form):
    data = {
        "indexed": lambda: log.set_index("user"),
        "numbered": lambda: log.set_axis(range(4), axis=1),
        "polars": lambda: pytest.importorskip("polars").from_pandas(log),
        "arrow": lambda: pa.Table.from_pandas(log),
    }[form]()
    (got,) = shield(Arguments(), Listed(attack.fakes)).fit(data).given
    assert type(got) is type(data) and len(got) == 60 * 14


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_clones_and_tunes_a_shield(log, attack):
    X, y = log[["user", "item"]], log["rating"]
    bare = SGDRegressor(max_iter=3, eta0=1e-6, warm_start=True, random_state=0)
    expected = clone(bare).set_params(alpha=9).fit(X[X["user"] < 1000], y[X["user"] < 1000])
    search = GridSearchCV(shield(bare.fit(X, y), Listed(attack.fakes)), {"alpha": [9]}, cv=2).fit(X, y)
    best = search.best_estimator_
    np.testing.assert_array_equal(best.coef_, expected.coef_)
    assert best.alpha == clone(best).alpha == 9 and not hasattr(clone(best), "coef_")
    with pytest.raises(InputError, match="not scanned"):
        best.partial_fit(X, y)


class Popular:
    def fit(self, frame):
        self.counts = frame["item"].value_counts()
        self.item_ids_ = self.counts.index

    def score_histories(self, histories):
        return np.tile(self.counts, (histories.n_users, 1))

    def recommend(self, users, n):
        return pd.DataFrame({"user": users, "item": self.item_ids_[0], "rank": 1, "score": 1.0})


def test_a_model_that_only_ranks_needs_no_predict(log, attack):
    model = shield(Popular(), Listed(attack.fakes)).fit(log[["user", "item"]])
    assert not hasattr(model, "predict")
    assert recommend(model, [1000, 0], 2)["user"].tolist() == [1000, 1000, 0]
