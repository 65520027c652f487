import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix

from shieldrec import InputError, shield
from shieldrec.hosts import Listed

implicit = pytest.importorskip("implicit")
pytestmark = pytest.mark.filterwarnings("ignore:OpenBLAS")


def als():
    return implicit.als.AlternatingLeastSquares(factors=4, random_state=0, num_threads=1, use_gpu=False)


@pytest.fixture
def matrix(log):
    return csr_matrix((log["rating"], (log["user"], log["item"])))


def test_its_own_evaluation_accepts_the_shield(matrix):
    from implicit.evaluation import ranking_metrics_at_k, train_test_split

    train, test = train_test_split(matrix, random_state=0)
    bare = als()
    bare.fit(train, show_progress=False)
    shielded = shield(als(), Listed()).fit(csr_array(train))
    expected, got = (
        ranking_metrics_at_k(model, train, test, show_progress=False) for model in (bare, shielded)
    )
    assert got == expected and got["ndcg"] > 0


def test_flagged_users_are_nobodys_neighbours_and_shape_no_item(matrix, attack):
    model = shield(als(), Listed(attack.fakes)).fit(matrix)
    assert model.user_factors[attack.fakes].any(axis=1).all()
    assert not set(model.similar_users(1000, N=70)[0]) & set(attack.fakes)
    assert set(model.similar_users(0, N=2, users=[1, 2, 1000])[0]) == {1, 2}
    assert np.abs(model.recalculate_item(attack.planted, matrix.T.tocsr()[attack.planted])).max() < 1e-6
    assert model.similar_users([0, 1], users=[1000])[0].shape == (2, 0)
    model.partial_fit_users([0], matrix[1])
    np.testing.assert_array_equal(model.user_factors[0], model.recalculate_user(0, matrix[1]))
    with pytest.raises(InputError, match="not scanned"):
        model.partial_fit_items([0], matrix.T.tocsr()[0])


def test_a_saved_model_loads_natively_and_serves_flagged_users(matrix, attack, tmp_path):
    model = shield(als(), Listed(attack.fakes)).fit(matrix)
    model.save(tmp_path / "als.npz")
    loaded = type(als()).load(tmp_path / "als.npz")
    np.testing.assert_array_equal(loaded.recommend(1000, matrix[1000]), model.recommend(1000, matrix[1000]))


def test_after_a_fit_on_a_frame_raw_ids_are_named_and_refused_with_advice(log, matrix):
    model = shield(als(), Listed(["1000"])).fit(log.astype({"user": str}))
    assert model.user_ids_[0] == str(log["user"][0]) and model.verdict_.timed
    with pytest.raises(InputError, match="user_ids_"):
        model.recommend("1", matrix[1])
