import pandas as pd
import pytest

from shieldrec import InputError, shield
from shieldrec.hosts import Listed

lenskit = pytest.importorskip("lenskit")


def pipeline():
    from lenskit.knn import ItemKNNScorer

    return lenskit.topn_pipeline(ItemKNNScorer(), predicts_ratings=True)


def test_its_own_evaluation_accepts_the_shield(log):
    from lenskit.metrics import NDCG, RunAnalysis
    from lenskit.splitting import SampleN, sample_users

    split = sample_users(lenskit.data.from_interactions_df(log), 20, SampleN(3, rng=0), rng=0)
    results = []
    for pipe in (pipeline(), shield(pipeline(), Listed()).clone()):
        pipe.train(split.train)
        lists = lenskit.batch.recommend(pipe, list(split.test.keys()), 10, n_jobs=1)
        results.append(RunAnalysis(NDCG()).measure(lists, split.test).list_metrics()["NDCG"].mean())
    assert results[0] == results[1] > 0


def test_an_item_rated_only_by_fakes_is_in_no_list(log, attack):
    pipe = shield(pipeline(), Listed(attack.fakes)).fit(log)
    for user in (0, 1000):
        listed = set(lenskit.recommend(pipe, user, 100).ids())
        assert len(listed) > 10 and not listed & {attack.planted, *log.loc[log["user"] == user, "item"]}


def test_the_clean_dataset_keeps_attributes_and_loses_flagged_users_everywhere(log, attack):
    from shieldrec.hosts.lenskit_data import select, to_frame

    builder = lenskit.data.DatasetBuilder(lenskit.data.from_interactions_df(log))
    builder.add_scalar_attribute("item", "title", [2, attack.planted], ["Two", "Planted"])
    builder.add_relationships("wish", {"user_id": [1000, 59], "item_id": [2, 3]}, entities=["user", "item"])
    data = builder.build()
    clean = select(data, ~to_frame(data)["user"].isin([0, *attack.fakes]).to_numpy())
    assert clean.entities("item").attribute("title").pandas().dropna().to_dict() == {2: "Two"}
    assert clean.relationships("wish").pandas(ids=True)[["user_id", "item_id"]].to_numpy().tolist() == [
        [59, 3]
    ]
    assert (data.user_count, clean.user_count) == (72, 59)


def test_mistakes_get_advice(log):
    with pytest.raises(InputError, match="topn_pipeline"):
        shield(pipeline().component("scorer"))
    pipe = shield(pipeline(), Listed(["1000"])).fit(log.astype({"user": str}))
    assert len(lenskit.recommend(pipe, "1000", 3)) == 3
    with pytest.raises(InputError, match=r"convert it with str\("):
        lenskit.recommend(pipe, 1, 3)
    with pytest.raises(InputError, match="lose its shield"):
        pipe.modify()


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_frames_dates_and_other_columns_reach_the_components(log, attack, zone):
    from lenskit.basic.popularity import TimeBoundedPopScore

    log = log.assign(timestamp=pd.date_range("2020", periods=len(log), freq="h", tz=zone), count=2)
    bare = lenskit.topn_pipeline(TimeBoundedPopScore(cutoff=log["timestamp"][500].to_pydatetime()))
    pipe = shield(bare, Listed(attack.fakes)).fit(log)
    bare.train(lenskit.data.from_interactions_df(pipe.verdict_.clean(log)))
    assert lenskit.recommend(pipe, 0, 5).to_df().equals(lenskit.recommend(bare, 0, 5).to_df())
