import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldrec.errors import InputError
from shieldrec.social.centrality import centralities
from shieldrec.social.graph import Graph
from shieldrec.social.link_anomalies import link_score, vertex_features
from shieldrec.social.link_features import link_features
from shieldrec.social.structure import structure


def graph_of(pairs, directed=None):
    pairs = pairs.split() if isinstance(pairs, str) else pairs
    return Graph.from_frame(pd.DataFrame(map(tuple, pairs), columns=["source", "target"]), directed)


def features_of(graph, pair):
    return link_features(graph, *graph.ids.get_indexer(list(pair))[:, None]).iloc[0].to_dict()


def test_loops_repeats_and_isolated_vertices():
    graph = graph_of([("a", "b"), ("a", "b"), ("b", "a"), ("b", "c"), ("d", "d"), ("e", None)])
    assert list(graph.ids) == list("abcde")
    assert graph.out_degree.tolist() == [1, 2, 0, 0, 0]
    assert "3 rows add no link" in graph.notes[1]


def test_a_link_repeated_256_times_stays_a_link():
    assert graph_of(["ab"] * 256, directed=True).links.toarray().tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("pairs", "directed"), [("ab bc", False), ("ab ba bc cb", False), ("ab ba bc", True)]
)
def test_direction_is_read_from_the_links(pairs, directed):
    assert graph_of(pairs).directed is directed


def test_negative_weights_are_distrust():
    edges = pd.DataFrame({"source": list("aab"), "target": list("bcc"), "weight": [2, -1, None]})
    graph = Graph.from_frame(edges, directed=True)
    assert graph.out_degree.tolist() == [1, 1, 0]
    assert graph.distrust[0, 2] == graph.distrust.nnz == 1


def test_a_list_without_links_is_refused():
    with pytest.raises(InputError, match="links two accounts"):
        graph_of("aa bb")
    with pytest.raises(InputError, match="source and target"):
        Graph.from_frame(pd.DataFrame({"from": [1], "to": [2]}))


def test_undirected_features_on_paper():
    # Without the link a-b, a knows c, d and e, and b knows c and d. c has degree 2, and d has 3.
    assert features_of(graph_of("ab ac ad ae bc bd de"), "ab") == pytest.approx(
        {
            "common_friends": 2,
            "total_friends": 3,
            "jaccard": 2 / 3,
            "preferential_attachment": 6,
            "adamic_adar": 1 / np.log(2) + 1 / np.log(3),
            "degree_sum": 5,
            "weight_sum": 1 / 2 + 1 / 3**0.5,
            "weight_product": 1 / 2 / 3**0.5,
        }
    )


def test_directed_features_on_paper():
    # Without a->b: a follows c, d, f, followed by b, c, e; b follows a, c, followed by c, d, e, g.
    found = features_of(graph_of("ab ba ac ca bc cb ad db ea eb af gb"), "ab")
    a_in, a_out, b_in, b_out = 1 / np.sqrt([4, 4, 5, 3])
    weights = {
        "in_in": (a_in, b_in),
        "in_out": (a_in, b_out),
        "out_in": (a_out, b_in),
        "out_out": (a_out, b_out),
    }
    assert found == pytest.approx(
        {
            "total_friends": 7,
            "jaccard": 3 / 7,
            "preferential_attachment": 25,
            "common_in": 2,
            "common_out": 1,
            "common_two_way": 1,
            "transitive_friends": 2,
            "opposite_link": 1,
            **{f"{name}_weight_sum": sum(pair) for name, pair in weights.items()},
            **{f"{name}_weight_product": np.prod(pair) for name, pair in weights.items()},
        }
    )


@given(st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=8))
def test_directed_features_match_set_arithmetic(pairs):
    graph = graph_of(pairs, directed=True)
    sources, targets = np.nonzero(1 - np.eye(len(graph)))
    found = link_features(graph, sources, targets)
    for row, u, v in zip(found.itertuples(), graph.ids[sources], graph.ids[targets], strict=True):
        rest = {(a, b) for a, b in pairs if a != b} - {(u, v)}
        out_u, out_v = ({b for a, b in rest if a == x} for x in (u, v))
        in_u, in_v = ({a for a, b in rest if b == x} for x in (u, v))
        assert row.total_friends == len(out_u | in_u | out_v | in_v)
        assert (row.common_in, row.common_out) == (len(in_u & in_v), len(out_u & out_v))
        assert (row.transitive_friends, row.opposite_link) == (len(out_u & in_v), (v, u) in rest)
        assert row.out_in_weight_sum == pytest.approx((1 + len(out_u)) ** -0.5 + (1 + len(in_v)) ** -0.5)


def test_vertex_features_and_score_on_paper():
    features = vertex_features(np.array([0, 0, 0, 0, 2]), np.array([0.2, 0.4, 0.8, 1.0, 0.1]), 3)
    assert features.iloc[0].tolist() == pytest.approx([0.6, 0.1**0.5, 0.6, 2, 0.5, 0.5, 4])
    assert link_score(features) == pytest.approx([(2.4 + 1) / 6, 0, (0.1 + 1) / 3])


def test_centralities_on_paper():
    # A three-cycle, which d follows into.
    found = centralities(graph_of("ab bc ca da", directed=True))
    assert found.loc["a"].tolist() == pytest.approx([2, 1, 3 / 6, (1 + 1 + 1 / 2) / 3, 3**-0.5, 2], abs=1e-6)
    assert found.loc["d"].tolist() == pytest.approx([0, 1, 0, 0, 0, 1], abs=1e-6)


@pytest.mark.parametrize("directed", [True, False])
def test_centralities_match_networkx(directed):
    peer = nx.gnm_random_graph(80, 220, seed=1, directed=directed)
    peer.remove_nodes_from(list(nx.isolates(peer)))
    found = centralities(graph_of(list(peer.edges), directed))
    expected = {
        "in_degree": dict(peer.to_directed().in_degree),
        "out_degree": dict(peer.to_directed().out_degree),
        "betweenness": nx.betweenness_centrality(peer),
        "closeness": {
            vertex: value / (len(peer) - 1) for vertex, value in nx.harmonic_centrality(peer).items()
        },
        "eigenvector": nx.eigenvector_centrality(peer, tol=1e-12, max_iter=2000),
        "core": nx.core_number(peer),
    }
    assert found.to_numpy() == pytest.approx(pd.DataFrame(expected).loc[found.index].to_numpy(), abs=1e-6)


def test_sampled_centralities_are_near_the_exact_ones():
    graph = graph_of(list(nx.barabasi_albert_graph(600, 3, seed=0).edges))
    exact, sampled = centralities(graph), centralities(graph, pivots=150)
    for name in ("betweenness", "closeness"):
        assert sampled[name].corr(exact[name]) > 0.95
        assert sampled[name].mean() == pytest.approx(exact[name].mean(), rel=0.05)


def test_components_and_communities_on_paper():
    found = structure(graph_of("ab bc cd da ac bd ef fg ge de", directed=True))
    assert found["component"].tolist() == found["community"].tolist() == [0, 0, 0, 0, 1, 1, 1]
