import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from shieldrec import social
from shieldrec.errors import InputError
from shieldrec.social.learning import UNKNOWN, align, cross_fit


@pytest.fixture(scope="module")
def network():
    edges = nx.to_pandas_edgelist(nx.relaxed_caveman_graph(40, 8, 0.1, seed=0))
    return social.simulate.random_linkers(edges)


@pytest.fixture(scope="module")
def found(network):
    return social.links(network[0])


def test_the_generator_adds_a_tenth_with_real_degrees(network):
    edges, labels = network
    degrees = edges["source"].value_counts()
    assert sum(labels.values()) == 32
    assert degrees[degrees.index.map(labels) == 1].between(3, 12).all()


def test_random_linkers_rank_first_without_labels(network, found):
    assert roc_auc_score(found.scores["id"].map(network[1]), found.scores["score"]) > 0.98
    assert found.flagged and np.mean([network[1][name] for name in found.flagged]) > 0.9
    assert found.auc is None


def test_row_order_plays_no_part(network, found):
    pd.testing.assert_frame_equal(
        social.links(network[0].sample(frac=1, random_state=0)).scores, found.scores
    )


def test_half_the_labels_find_the_other_half(network):
    edges, labels = network
    given = dict(list(labels.items())[::2])
    scores = social.links(edges, given).scores
    rest = scores[~scores["id"].isin(given)]
    assert (rest["flagged"] == rest["id"].map(labels)).mean() > 0.97
    assert all(flag == given[name] for name, _, flag in scores.to_numpy() if name in given)


def test_isolated_vertices_score_nothing(network):
    lonely = pd.DataFrame({"source": ["loop", "alone"], "target": ["loop", None]})
    found = social.links(pd.concat([network[0], lonely]))
    assert found.scores.tail(2).to_numpy().tolist() == [["alone", 0, False], ["loop", 0, False]]
    assert set(found.evidence) == set(network[1])


@pytest.mark.parametrize("peer", [nx.path_graph(2), nx.complete_graph(6)])
def test_a_graph_with_nothing_to_learn_is_refused(peer):
    with pytest.raises(InputError, match="too small or too dense"):
        social.links(nx.to_pandas_edgelist(peer))


def test_labels_are_matched_as_text():
    assert align({"2": 1, 3: 0}, [1, 2, 3], "vertices").tolist() == [UNKNOWN, 1, 0]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"1": 1, "2": 1, "3": 1}, "3 as fake and 0 as genuine"),
        ({"x": 1}, "none of the 1 ids"),
        ({"1": -1}, "use 1"),
    ],
)
def test_unusable_labels_are_refused(network, labels, message):
    with pytest.raises(InputError, match=message):
        social.links(network[0], labels)


def test_no_row_is_scored_by_a_model_that_saw_its_group():
    groups = np.repeat(np.arange(30), 3)
    truth = np.where(groups < 20, groups % 2, UNKNOWN)
    seen = cross_fit(lambda train, asked: 1 + np.isin(groups[asked], groups[train]), truth, 0, groups)
    assert seen == pytest.approx(1)


def test_the_classifier_on_anybeat(data_folder):
    from shieldrec.evaluation.social.graphs import links

    rows = links(data_folder / "anybeat" / "anybeat.txt", seed=0)
    assert next(row for row in rows if "ten features" in row.variant).figures["auc"] > 0.997
