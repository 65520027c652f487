"""What every host promises, checked against the real libraries."""

import pickle
from contextlib import suppress
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import surprise
from scipy.sparse import csr_matrix, issparse

from shieldrec import InputError, Ratings, shield
from shieldrec.hosts import Listed, recommend
from shieldrec.surprise_dataset import TimedDataset

USERS, ITEMS = list(range(0, 60, 5)), list(range(40))
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore:OpenBLAS", "ignore:Method expects CSR"
)


class Host:
    """How to make one library's model and training data, to train, and to score users by ITEMS."""

    timed = rated = True

    def __init__(self, name):
        self.name = name

    def train(self, model, frame):
        return self.fit(model, self.data(frame))

    def fit(self, model, data):
        model.fit(data)
        return model

    def tune(self, model):
        """Change one setting, as the library's users would."""
        setattr(model, *self.setting)
        assert getattr(model, self.setting[0]) == self.setting[1]
        return model


class ItemMeans(surprise.AlgoBase):
    """A user's own algorithm: an item's mean among the users who share most items with this one."""

    power = 4

    def fit(self, trainset):
        super().fit(trainset)
        self.table = np.full((trainset.n_users, trainset.n_items), np.nan)
        for user, item, rating in trainset.all_ratings():
            self.table[user, item] = rating
        rated = 1.0 * ~np.isnan(self.table)
        weights = (rated @ rated.T) ** self.power + 1
        self.table = weights @ np.nan_to_num(self.table) / (weights @ rated)
        return self

    def estimate(self, u, i):
        if not (self.trainset.knows_user(u) and self.trainset.knows_item(i)):
            raise surprise.PredictionImpossible("unknown")
        return self.table[u, i]


class Surprise(Host):
    def tune(self, model):
        if "kNN" in self.name:
            model.sim_options["name"] = "cosine"
        else:
            setattr(model, "power" if self.name == "own" else "n_factors", 2)
        return model

    def model(self):
        if self.name == "own":
            return ItemMeans()
        if self.name == "SVD":
            return surprise.SVD(n_factors=4, n_epochs=60, lr_all=0.02, random_state=0)
        return surprise.KNNWithMeans(sim_options={"user_based": self.name == "user kNN"}, verbose=False)

    def data(self, frame):
        rows = list(frame.itertuples(index=False, name=None))
        return TimedDataset(rows, (1, 5)).build_full_trainset()

    def scores(self, model, frame, users):
        return np.array([[model.predict(user, item, clip=False).est for item in ITEMS] for user in users])


class Implicit(Host):
    timed = False

    @property
    def setting(self):
        return ("K" if self.name == "item-item" else "factors"), 5

    def model(self):
        implicit = pytest.importorskip("implicit")
        if self.name == "item-item":
            return implicit.nearest_neighbours.CosineRecommender(K=40, num_threads=1)
        kinds = {
            "ALS": implicit.als.AlternatingLeastSquares,
            "BPR": implicit.bpr.BayesianPersonalizedRanking,
            "LMF": implicit.lmf.LogisticMatrixFactorization,
        }
        pace = {"learning_rate": 0.05} if self.name == "BPR" else {}
        return kinds[self.name](factors=3, random_state=0, num_threads=1, use_gpu=False, **pace)

    def data(self, frame):
        return csr_matrix((frame["rating"], (frame["user"], frame["item"])), (1012, 1000))

    def fit(self, model, data):
        model.fit(data, show_progress=False)
        return model

    def scores(self, model, frame, users):
        rows = self.data(frame)[users]
        ids, scores = model.recommend(users, rows, N=40, items=ITEMS, filter_already_liked_items=False)
        return np.take_along_axis(scores, np.argsort(ids), axis=1).clip(-1e3)


class LensKit(Host):
    def tune(self, model):
        setattr(model.component("scorer").config, "max_nbrs" if "kNN" in self.name else "epochs", 2)
        return model

    def model(self):
        lenskit = pytest.importorskip("lenskit")
        from lenskit.als import BiasedMFScorer
        from lenskit.funksvd import FunkSVDScorer
        from lenskit.knn import ItemKNNScorer

        if self.name == "LightGCN":
            graphs = pytest.importorskip("lenskit.graphs.lightgcn")
            scorer = graphs.LightGCNScorer(embedding_size=4, epochs=8, learning_rate=0.1)
            return lenskit.topn_pipeline(scorer)
        scorers = {
            "ALS": lambda: BiasedMFScorer(embedding_size=3, epochs=4),
            "item kNN": ItemKNNScorer,
            "FunkSVD": lambda: FunkSVDScorer(features=2, epochs=150, learning_rate=0.02),
        }
        return lenskit.topn_pipeline(scorers[self.name](), predicts_ratings=True)

    def data(self, frame):
        from lenskit.data import from_interactions_df

        return from_interactions_df(frame)

    def fit(self, model, data):
        import torch
        from lenskit.training import TrainingOptions

        torch.manual_seed(0)  # LightGCN draws its first vectors from the global generator.
        model.train(data, TrainingOptions(rng=0))
        return model

    def scores(self, model, frame, users):
        from lenskit import predict, score

        ask = score if self.name == "LightGCN" else predict
        return np.array([ask(model, user, ITEMS).scores() for user in users])


class Cornac(Host):
    @property
    def setting(self):
        return ("lamb" if self.name == "EASE" else "k"), 2

    def model(self):
        models = pytest.importorskip("cornac.models")
        if self.name == "user kNN":
            return models.UserKNN(k=10, seed=0, verbose=False)
        if self.name == "EASE":
            return models.EASE(verbose=False)
        return getattr(models, self.name)(k=3, max_iter=80, learning_rate=0.03, seed=0)

    def data(self, frame):
        from cornac.data import Dataset

        return Dataset.from_uirt(list(frame.itertuples(index=False)), seed=0)

    def scores(self, model, frame, users):
        items = np.array([model.iid_map[item] for item in ITEMS])
        scores = np.array([model.rank(model.uid_map[user], items)[1] for user in users])
        single = [model.rate(model.uid_map[user], items[3], clipping=False) for user in users]
        np.testing.assert_allclose(np.ravel(single), scores[:, 3], atol=1e-5)
        return scores


class Sequential(Host):
    rated, setting = False, ("n_epochs", 1)

    def model(self):
        sizes = {"embedding_dim": 8, "max_len": 4, "num_blocks": 1, "n_sample": 16, "batch_size": 256}
        return pytest.importorskip("cornac.models").SASRec(n_epochs=5, learning_rate=0.05, seed=0, **sizes)

    def data(self, frame):
        from cornac.data import SequentialDataset

        rows = frame.sort_values("timestamp")[["user", "user", "item", "timestamp"]]
        return SequentialDataset.from_usit(list(rows.itertuples(index=False, name=None)), seed=0)

    def scores(self, model, frame, users):
        items, histories = [model.iid_map[item] for item in ITEMS], frame.groupby("user")["item"]
        histories = [[model.iid_map[item] for item in histories.get_group(user)] for user in users]
        pairs = zip(users, histories, strict=True)
        return np.array([model.rank(model.uid_map[user], items, history_items=own)[1] for user, own in pairs])


class Own(Host):
    setting = "neighbours", 3

    def model(self):
        from shieldrec.recommenders import UserKNN

        return UserKNN(significance=5)

    def data(self, frame):
        return frame

    def scores(self, model, frame, users):
        return np.reshape(model.predict(np.repeat(users, 40), np.tile(ITEMS, len(users))), (-1, 40))


HOSTS = [
    *map(Surprise, ["SVD", "user kNN", "item kNN", "own"]),
    *map(Implicit, ["ALS", "BPR", "LMF", "item-item"]),
    *map(LensKit, ["ALS", "item kNN", "FunkSVD", "LightGCN"]),
    *map(Cornac, ["MF", "BPR", "user kNN", "EASE"]),
    Sequential("SASRec"),
    Own("user kNN"),
]


@pytest.fixture(params=HOSTS, ids=lambda host: f"{type(host).__name__} {host.name}")
def host(request):
    return request.param


def outcome(host, model, frame, users=USERS):
    return host.scores(host.train(model, frame), frame, users)


def test_with_nobody_flagged_it_is_the_bare_model(host, log):
    np.testing.assert_array_equal(
        outcome(host, shield(host.model(), Listed()), log), outcome(host, host.model(), log)
    )


def test_under_attack_it_is_the_bare_model_on_the_clean_log(host, log, attack):
    hijacked = [(1, item) for item in log.loc[log["user"] == 1, "item"][:2]]
    model = shield(host.model(), Listed(attack.fakes, hijacked))
    # Where callers bring the user's history themselves, the hijacked account is left out.
    first = isinstance(host, Implicit | Sequential)
    shielded = outcome(host, model, log, [1, *USERS])[first:]
    clean = model.verdict_.clean(log)
    assert len(clean) == 60 * 14 - 2
    np.testing.assert_array_equal(shielded, outcome(host, host.model(), clean, [1, *USERS])[first:])
    assert not np.allclose(shielded[-len(USERS) :], outcome(host, host.model(), log))


def test_report_only_records_the_verdict_and_removes_nothing(host, log, attack):
    model = shield(host.model(), Listed(attack.fakes), report_only=True)
    np.testing.assert_array_equal(outcome(host, model, log), outcome(host, host.model(), log))
    assert sorted(model.verdict_.flagged) == attack.fakes


def test_flagged_users_are_served_by_their_own_taste(host, log, attack):
    evens, odds = [0, 2, 4], [1, 3, 5]
    scores = outcome(host, shield(host.model(), Listed(evens + odds + attack.fakes)), log, evens + odds)
    assert np.isfinite(scores).all()
    likes_even = scores[:, ::2].mean(axis=1) - scores[:, 1::2].mean(axis=1)
    assert likes_even[:3].min() > likes_even[3:].max()


def test_flagged_users_influence_nobody_not_even_each_other(host, log):
    changed = log.assign(rating=log["rating"].where(log["user"] != 7, 6 - log["rating"]))
    before, after = (outcome(host, shield(host.model(), Listed([5, 7])), frame) for frame in (log, changed))
    np.testing.assert_array_equal(before, after)


def test_the_detector_sees_the_training_rows_and_no_others(host, log):
    seen = []

    class Spy(Listed):
        def scan(self, ratings):
            seen.append(ratings.to_frame())
            return super().scan(ratings)

    training = log.iloc[:700]
    host.train(shield(host.model(), Spy()), training)
    columns = ["user", "item"] + ["rating"] * host.rated + ["timestamp"] * host.timed
    (got,), expected = seen, training[columns].sort_values(columns)
    np.testing.assert_array_equal(got.sort_values(columns), expected)


def test_it_pickles_and_copies(host, log, attack):
    fresh = deepcopy(pickle.loads(pickle.dumps(shield(host.model(), Listed([0, *attack.fakes])))))
    expected = outcome(host, fresh, log)
    loaded = pickle.loads(pickle.dumps(fresh))
    np.testing.assert_array_equal(host.scores(loaded, log, USERS), expected)
    assert loaded.verdict_.flagged == fresh.verdict_.flagged


def test_refitting_forgets_the_earlier_fit(host, log, attack):
    later = log[~log["user"].isin([3, *attack.fakes])].iloc[::-1]
    used, fresh = (shield(host.model(), Listed([3, *attack.fakes])) for _ in range(2))
    outcome(host, used, log)
    np.testing.assert_array_equal(outcome(host, used, later), outcome(host, fresh, later))
    assert used.verdict_.flagged == []


def test_a_model_trained_on_the_attack_starts_afresh(host, log, attack):
    poisoned, fresh = host.train(host.model(), log), host.model()
    first, second = (outcome(host, shield(model, Listed(attack.fakes)), log) for model in (poisoned, fresh))
    np.testing.assert_array_equal(first, second)


def test_the_callers_model_and_data_stay_as_they_were(host, log, attack):
    model, data = host.model(), host.data(log)
    expected = outcome(host, host.model(), log)
    pickled, frame = pickle.dumps(model), log.copy()
    for given in (data, log, Ratings.from_frame(log)):
        assert sorted(shield(model, Listed(attack.fakes)).fit(given).verdict_.flagged) == attack.fakes
    assert pickle.dumps(model) == pickled
    pd.testing.assert_frame_equal(log, frame)
    reader = deepcopy(host)
    reader.data = lambda frame: data
    np.testing.assert_array_equal(outcome(reader, host.model(), log), expected)


def test_flagging_everybody_is_an_error(host, log):
    with pytest.raises(InputError, match="no rating to train on"):
        host.train(shield(host.model(), Listed(log["user"].unique())), log)


def test_settings_act_on_the_next_fit_and_leave_the_callers_model_alone(host, log):
    bare, expected = host.model(), outcome(host, host.tune(host.model()), log)
    pickled = pickle.dumps(bare)
    early, late = host.tune(shield(bare, Listed())), shield(bare, Listed())
    assert not np.allclose(outcome(host, late, log), expected, equal_nan=True)
    for model in (early, host.tune(late)):
        np.testing.assert_array_equal(outcome(host, model, log), expected)
    assert pickle.dumps(bare) == pickled
    with pytest.raises(InputError, match="no setting 'report_only'"):
        late.report_only = True


def arrays(model):
    """Every array that a public attribute of `model.model` gives on `model`, or a call without arguments."""
    found = {}
    for name in {*dir(model.model), *dir(getattr(model, "model_", None))}:
        if not name.startswith(("_", "save", "run")):
            with suppress(
                AttributeError, InputError, TypeError, ValueError, NotImplementedError, ImportError
            ):
                value = getattr(model, name)
                value = value() if callable(value) else value
                for place, part in enumerate(value if isinstance(value, tuple) else [value]):
                    if isinstance(part, np.ndarray | float) or issparse(part):
                        found[name, place] = part.toarray() if issparse(part) else part
    return found


def test_before_its_fit_a_shield_gives_nothing_that_its_model_had_learnt(host, log):
    fresh, trained = shield(host.model(), Listed()), shield(host.train(host.model(), log), Listed())
    np.testing.assert_equal(arrays(trained), arrays(fresh))
    with pytest.raises(InputError, match="fit it first"):
        recommend(trained)
    if not isinstance(host, Cornac | Sequential):  # Their callers first need the maps of ids.
        with pytest.raises(InputError, match="fit it first"):
            host.scores(trained, log, USERS)


def test_nothing_that_a_shield_forwards_depends_on_the_removed_ratings(host, log, attack):
    changed = log.assign(rating=log["rating"].where(log["user"] < 1000, 6 - log["rating"]))
    before, after = (
        arrays(host.train(shield(host.model(), Listed(attack.fakes)), one)) for one in (log, changed)
    )
    for found in (before, after):
        for name, place in found:
            if name in ("user_factors", "user_norms") or (name, place) == ("compute_baselines", 0):
                ids = np.arange(1012) if isinstance(host, Implicit) else log["user"].unique()
                found[name, place] = found[name, place][ids < 1000]  # The flagged users' own are theirs.
    np.testing.assert_equal(before, after)


@pytest.mark.filterwarnings("ignore:.*duplicated observations")
def test_a_frame_trains_the_model_on_its_own_rows_repeats_included(host, log, attack):
    if not isinstance(host, LensKit):  # which refuses repeats
        again = log.iloc[:200].assign(rating=1.0, timestamp=log["timestamp"] + 1e6)
        log = pd.concat([log, again], ignore_index=True)
    model = host.fit(shield(host.model(), Listed(attack.fakes)), log)
    if isinstance(host, Implicit):  # Its rows and columns are numbered by first appearance.
        log = log.assign(user=model.user_ids_.get_indexer(log["user"]), item=pd.factorize(log["item"])[0])
        flagged = Listed(model.user_ids_.get_indexer(attack.fakes))
        expected = shield(host.model(), flagged).fit(csr_matrix((log["rating"], (log["user"], log["item"]))))
        np.testing.assert_array_equal(
            recommend(model, model.user_ids_)["score"], recommend(expected)["score"]
        )
    else:
        expected = outcome(host, host.model(), model.verdict_.clean(log))
        np.testing.assert_array_equal(host.scores(model, log, USERS), expected)


def test_lists_hold_each_users_best_unrated_items(host, log, attack):
    model, users = host.train(shield(host.model(), Listed([5, *attack.fakes])), log), [10, 5, 3]
    lists = recommend(model, users, 4)
    assert lists["user"].tolist() == np.repeat(users, 4).tolist()
    for user, scores in zip(users, host.scores(model, log, users), strict=True):
        own, unrated = lists[lists["user"] == user], np.delete(scores, log.loc[log["user"] == user, "item"])
        np.testing.assert_allclose(scores[own["item"]], np.sort(unrated)[::-1][:4], atol=1e-5)
    assert len(recommend(model, [5000], 3)) in (0, 3)
