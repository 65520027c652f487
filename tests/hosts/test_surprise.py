from itertools import product

import numpy as np
import pandas as pd
import pytest
import surprise
from surprise.model_selection import GridSearchCV, KFold, cross_validate

from shieldrec import InputError, Ratings, shield
from shieldrec.hosts import Listed
from shieldrec.hosts.surprise_scores import scorer

KNN = (surprise.KNNBasic, surprise.KNNWithMeans, surprise.KNNWithZScore, surprise.KNNBaseline)
MEASURES = ("msd", "cosine", "pearson", "pearson_baseline")


class Inverted(surprise.SVD):
    def estimate(self, u, i):
        return 6 - super().estimate(u, i)


def knn(kind=surprise.KNNBasic, name="msd", user_based=True, k=5, **options):
    return kind(k=k, min_k=2, sim_options={"name": name, "user_based": user_based, **options}, verbose=False)


ALGORITHMS = [
    surprise.SVD(n_factors=3, random_state=0),
    surprise.SVD(n_factors=3, biased=False, random_state=0),
    surprise.SVDpp(n_factors=3, n_epochs=3, random_state=0),
    surprise.NMF(n_factors=3, random_state=0),
    surprise.NMF(n_factors=3, biased=True, random_state=0),
    surprise.SlopeOne(),
    surprise.CoClustering(n_epochs=3, random_state=0),
    surprise.BaselineOnly(verbose=False),
    Inverted(n_factors=3, random_state=0),
    *(
        knn(kind, name, by_user)
        for kind, name in zip(KNN, MEASURES, strict=True)
        for by_user in (True, False)
    ),
]


def dataset(frame):
    return Ratings.from_frame(frame).to_surprise()


def plain(frame):
    return surprise.Dataset.load_from_df(frame[["user", "item", "rating"]], surprise.Reader())


@pytest.mark.parametrize("algo", ALGORITHMS, ids=lambda algo: type(algo).__name__)
def test_lists_agree_with_the_anti_testset_route(algo, log, attack):
    log = pd.concat([log, log.iloc[:50].assign(rating=2.0)])
    model = shield(algo, Listed([0, *attack.fakes])).fit(log)
    lists = model.recommend(n=10).groupby("user")
    assert len(lists) == 72
    estimates = {}
    for user, item, _ in model.trainset.build_anti_testset():
        if item != attack.planted:
            estimates.setdefault(user, {})[item] = model.predict(user, item, clip=False).est
    for user, own in lists:
        np.testing.assert_allclose(own["score"], sorted(estimates[user].values())[::-1][:10], atol=1e-9)
        np.testing.assert_allclose(own["score"], [estimates[user][item] for item in own["item"]], atol=1e-9)


@pytest.mark.parametrize("user_based", [True, False])
def test_a_scorer_takes_any_users_in_any_order(user_based, log):
    algo = knn(user_based=user_based, k=3).fit(plain(log).build_full_trainset())
    np.testing.assert_allclose(scorer(algo)(np.array([7, 2, 7])), scorer(algo)(np.arange(72))[[7, 2, 7]])


@pytest.mark.parametrize(("kind", "name"), list(product(KNN[:3], MEASURES[:3])))
def test_a_folded_user_gets_the_similarities_of_a_trained_one(kind, name, log):
    algo = knn(kind, name, k=100, min_support=3)
    kept, folded = (shield(algo, Listed(users)).fit(log) for users in ([], [4]))
    for item in set(range(40)) - set(log.loc[log["user"] == 4, "item"]):
        assert folded.predict(4, item).est == pytest.approx(kept.predict(4, item).est, abs=0.02)
    assert folded.get_neighbors(kept.trainset.to_inner_uid(4), 5) == kept.get_neighbors(
        kept.trainset.to_inner_uid(4), 5
    )


@pytest.mark.parametrize("user_based", [True, False])
def test_neighbours_are_in_the_full_trainsets_ids(user_based, log, attack):
    model = shield(knn(user_based=user_based), Listed(attack.fakes)).fit(log)
    bare = knn(user_based=user_based).fit(dataset(model.verdict_.clean(log)).build_full_trainset())

    def neighbours(algo):
        ids = algo.trainset
        inner, raw = (ids.to_inner_uid, ids.to_raw_uid) if user_based else (ids.to_inner_iid, ids.to_raw_iid)
        return [raw(other) for other in algo.get_neighbors(inner(9), 100)]

    assert neighbours(model) == neighbours(bare)


def test_a_plain_trainset_works_and_the_verdict_says_it_had_no_times(log, attack):
    log = log.sort_values("user", key=lambda users: users >= 1000, kind="stable")
    model = shield(surprise.SVD(random_state=0), Listed(attack.fakes)).fit(plain(log).build_full_trainset())
    bare = surprise.SVD(random_state=0).fit(plain(model.verdict_.clean(log)).build_full_trainset())
    testset = bare.trainset.build_anti_testset()
    assert model.test(testset) == bare.test(testset)
    assert not model.verdict_.timed and "no times" in model.verdict_.notes[-1]


def test_each_fold_shows_the_detector_its_own_rows_and_times(log):
    seen = []

    class Spy(Listed):
        def scan(self, ratings):
            seen.append(set(ratings.to_frame().itertuples(index=False)))
            return super().scan(ratings)

    folds, rows = KFold(3, random_state=0), set(log.itertuples(index=False))
    shielded = cross_validate(shield(surprise.SVD(random_state=0), Spy()), dataset(log), cv=folds)
    bare = cross_validate(surprise.SVD(random_state=0), plain(log), cv=folds)
    np.testing.assert_array_equal(shielded["test_rmse"], bare["test_rmse"])
    for scanned, (_, testset) in zip(seen, folds.split(dataset(log)), strict=True):
        assert scanned == {row for row in rows if row[:3] not in set(testset)}


def test_grid_search_tunes_the_inner_model_with_one_job_or_two(log, attack):
    grid = {"k": [1, 20], "verbose": [False], "sim_options": {"name": ["msd", "pearson"]}}
    errors = []
    for jobs in (1, 2):
        algo_class = shield(surprise.KNNBasic, Listed(attack.fakes))
        search = GridSearchCV(algo_class, grid, cv=KFold(2, random_state=0), refit=True, n_jobs=jobs)
        search.fit(dataset(log))
        errors.append(search.cv_results["mean_test_rmse"].tolist())
    assert errors[0] == errors[1] and len(set(errors[0])) == 4
    best = search.best_estimator["rmse"]
    assert best.k == 20 and sorted(best.verdict_.flagged) == attack.fakes


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_dump_and_load(log, attack, tmp_path):
    model = shield(surprise.SVD(), Listed(attack.fakes)).fit(dataset(log))
    surprise.dump.dump(tmp_path / "algo", algo=model)
    assert surprise.dump.load(tmp_path / "algo")[1].predict(1000, 2) == model.predict(1000, 2)


def test_an_item_rated_only_by_fakes_is_unknown(log, attack):
    model = shield(knn(), Listed(attack.fakes)).fit(log)
    assert model.predict(0, attack.planted).details["was_impossible"]
    assert model.predict(0, attack.planted).est == model.predict(0, 12345).est == model.default_prediction()
    assert attack.planted not in set(model.recommend(n=100)["item"])


def test_a_new_user_gets_the_cold_start_order(log):
    model = shield(surprise.BaselineOnly(verbose=False), Listed()).fit(log)
    best = model.model_.trainset.to_raw_iid(np.argmax(model.model_.bi))
    assert model.recommend([5000, 1], n=1)["item"][0] == best


def test_estimate_takes_inner_ids_of_the_full_trainset(log, attack):
    model = shield(surprise.SVD(), Listed(attack.fakes)).fit(log)
    inner = model.trainset.to_inner_uid(30), model.trainset.to_inner_iid(20)
    assert model.estimate(*inner) == model.predict(30, 20, clip=False).est
    with pytest.raises(AttributeError, match="model_"):
        _ = model.pu


def test_the_random_predictor_is_shielded_too(log, attack):
    model = shield(surprise.NormalPredictor(), Listed(attack.fakes)).fit(log)
    assert model.model_.sigma == pytest.approx(model.verdict_.clean(log)["rating"].std(ddof=0))
    assert len(model.recommend([1000], n=3)) == 3


def test_mistakes_get_advice(log):
    model = shield(surprise.SVD(), Listed())
    with pytest.raises(InputError, match="fit it first"):
        model.predict(1, 1)
    with pytest.raises(InputError, match="needs a rating column"):
        model.fit(log[["user", "item"]])
    model.fit(log)
    for call in (
        lambda: model.predict("1", 1),
        lambda: model.predict(1, "1"),
        lambda: model.recommend([1, "2"]),
    ):
        with pytest.raises(InputError, match=r"convert it with int\("):
            call()
    with pytest.raises(InputError, match="kNN"):
        model.get_neighbors(0, 3)


def test_a_dataset_read_from_a_file_keeps_its_times(log, tmp_path):
    log.astype(int).to_csv(tmp_path / "u.data", sep="\t", header=False, index=False)
    data = surprise.Dataset.load_from_file(tmp_path / "u.data", surprise.Reader("ml-100k"))
    assert shield(surprise.SlopeOne(), Listed()).fit(data).verdict_.timed


@pytest.mark.parametrize("user_based", [True, False])
@pytest.mark.parametrize("name", ["msd", "pearson_baseline"])
def test_similarities_are_the_clean_ones_by_the_full_trainsets_ids(log, attack, name, user_based):
    model = shield(knn(name=name, user_based=user_based), Listed(attack.fakes)).fit(log)
    clean = model.verdict_.clean(log)
    bare = knn(name=name, user_based=user_based).fit(dataset(clean).build_full_trainset())
    role, to_inner = (
        ("user", model.trainset.to_inner_uid) if user_based else ("item", model.trainset.to_inner_iid)
    )
    inner = [to_inner(one) for one in clean[role].unique()]
    np.testing.assert_allclose(model.compute_similarities()[np.ix_(inner, inner)], bare.sim, atol=1e-12)
