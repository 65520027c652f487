import numpy as np
import pytest

from shieldrec import InputError, shield
from shieldrec.hosts import Listed

cornac = pytest.importorskip("cornac")


def mf():
    return cornac.models.MF(k=3, seed=0)


def split(log, **options):
    rows = list(log.itertuples(index=False))
    return cornac.eval_methods.RatioSplit(rows, test_size=0.2, val_size=0.1, fmt="UIRT", seed=0, **options)


@pytest.mark.parametrize("exclude_unknowns", [True, False])
def test_an_experiment_runs_and_saves_the_shield(log, attack, tmp_path, exclude_unknowns):
    newcomers = log.iloc[:30].assign(user=range(2000, 2030), item=[*range(15), *range(3000, 3015)])
    log = type(log)(np.vstack([log, newcomers]), columns=log.columns).astype(log.dtypes)
    models = [mf(), shield(mf(), Listed()), shield(mf(), Listed(attack.fakes))]
    metrics = [cornac.metrics.RMSE(), cornac.metrics.NDCG(10), cornac.metrics.AUC()]
    method = split(log, exclude_unknowns=exclude_unknowns)
    experiment = cornac.Experiment(method, models, metrics, save_dir=str(tmp_path))
    experiment.run()
    bare, idle, active = (
        [run.metric_avg_results[metric.name] for metric in metrics] for run in experiment.result
    )
    assert bare == idle != active and np.isfinite(active).all()
    assert models[2].verdict_.timed
    loaded = cornac.models.Recommender.load(str(tmp_path / "ShieldedMF"))
    assert loaded.recommend(1000, 5) == models[2].recommend(1000, 5)


def test_grid_search_tunes_the_inner_model(log, attack):
    from cornac.hyperopt import Discrete, GridSearch

    method = split(log)
    space = [Discrete("learning_rate", [1e-6, 0.05])]
    search = GridSearch(shield(mf(), Listed(attack.fakes)), space, cornac.metrics.RMSE(), method)
    search.fit(method.train_set, method.val_set)
    assert search.best_model.learning_rate == 0.05 and len(search.best_model.verdict_.flagged) == 12


def test_side_information_stays_aligned(log, attack):
    ids = log["item"].unique().tolist()
    features = cornac.data.FeatureModality(features=np.array(ids, float)[:, None], ids=ids)
    model = shield(mf(), Listed(attack.fakes)).fit(split(log, item_feature=features).train_set)
    clean = model.model_.train_set
    assert clean.item_feature.features[clean.iid_map[17], 0] == 17
    assert clean.matrix[clean.uid_map[1000]].nnz == 0
    assert model.recommend(1000)[-1] == model.recommend(0)[-1] == attack.planted


@pytest.mark.parametrize("kind", ["MF", "BPR", "NMF", "MostPop"])
def test_an_item_rated_only_by_fakes_is_unknown(log, attack, kind):
    model = shield(getattr(cornac.models, kind)(), Listed(attack.fakes)).fit(log)
    assert model.recommend(0)[-1] == model.recommend(1000)[-1] == attack.planted
    assert (
        model.rate(model.uid_map[0], model.iid_map[attack.planted], clipping=False) == model.default_score()
    )


def test_mistakes_get_advice(log):
    with pytest.raises(InputError, match="fit it first"):
        shield(mf(), Listed()).rate(0, 0)
    model = shield(mf(), Listed()).fit(log)
    with pytest.raises(InputError, match=r"convert it with int\("):
        model.recommend("1")
    with pytest.raises(InputError, match="uid_map"):
        model.rate("1", 0)
    with pytest.raises(InputError, match=r"verdict\.clean"):
        shield(cornac.models.GPTop())
    with pytest.raises(InputError, match="trainable=False"):
        shield(cornac.models.MF(trainable=False))
    with pytest.raises(InputError, match="SequentialDataset"):
        shield(cornac.models.SPop()).fit(split(log).train_set)


def test_what_was_loaded_is_trained_afresh(log, attack, tmp_path):
    fresh = shield(mf(), Listed(attack.fakes)).fit(log)
    bare = mf().load(mf().fit(split(log).train_set).save(tmp_path))
    for model in (shield(bare, Listed(attack.fakes)), mf().load(fresh.save(tmp_path))):
        np.testing.assert_array_equal(model.fit(log).model_.i_factors, fresh.model_.i_factors)


def test_a_models_own_load_takes_its_shield(log, attack, tmp_path):
    model = shield(cornac.models.BiVAECF(n_epochs=1, seed=0), Listed(attack.fakes)).fit(log)
    assert cornac.models.BiVAECF.load(model.save(tmp_path)).recommend(1000) == model.recommend(1000)


def test_initial_factors_stay_with_their_items(log, attack):
    start = np.random.default_rng(0).normal(size=(41, 3)).astype(np.float32)
    frozen = cornac.models.MF(k=3, max_iter=0, init_params={"V": start}, seed=0)
    model = shield(frozen, Listed(attack.fakes)).fit(log)
    assert model.model_.iid_map == model.iid_map
    np.testing.assert_array_equal(model.model_.i_factors, start)


def test_times_in_an_unknown_unit_are_left_out_of_the_scan(log):
    model = shield(mf(), Listed()).fit(split(log.assign(timestamp=40_000 + log.index)).train_set)
    assert not model.verdict_.timed and "no known unit" in model.verdict_.notes[-1]


@pytest.mark.parametrize("columns", [["user", "user", "item", "timestamp"], ["user", "item", "timestamp"]])
def test_a_next_item_experiment_runs_with_users_or_bare_sessions(log, attack, columns):
    def rows(frame):
        return list(frame[columns].itertuples(index=False, name=None))

    held = log["user"].between(50, 59)
    method = cornac.eval_methods.NextItemEvaluation.from_splits(
        rows(log[~held]), rows(log[held]), fmt="USIT"[-len(columns) :], exclude_unknowns=True
    )
    models = [
        cornac.models.SPop(),
        *(shield(cornac.models.SPop(), Listed(ids)) for ids in ([], attack.fakes)),
    ]
    bare, idle, active = (
        method.evaluate(model, [cornac.metrics.MRR()], False)[0].metric_avg_results["MRR"] for model in models
    )
    assert bare == idle != active
    assert models[2].model_.train_set.num_sessions == 50
