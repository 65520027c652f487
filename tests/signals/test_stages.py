"""Each stage alone, on cases small enough to work out on paper."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import block_diag, csr_matrix

from shieldrec import Ratings
from shieldrec.signals.cnn import ImageNetwork
from shieldrec.signals.cooccurrence import Cooccurrence
from shieldrec.signals.deepwalk import deepwalk, random_walks
from shieldrec.signals.graph import user_graph
from shieldrec.signals.images import ROWS, WIDTH, timeline_images
from shieldrec.signals.likeness import sequence_likeness
from shieldrec.signals.near_duplicates import DuplicateIndex
from shieldrec.signals.neighbours import nearest, unit_rows
from shieldrec.signals.timelines import Timelines

profiles = st.lists(st.integers(0, 15), min_size=1, unique=True)


def timelines(*sequences):
    items = np.concatenate(sequences)
    owners = np.repeat(np.arange(len(sequences)), [len(sequence) for sequence in sequences])
    return Timelines.arrange(
        owners, items, np.ones(len(items)), np.arange(len(items), dtype=float), len(sequences)
    )


def test_timelines_go_by_time_and_then_by_item():
    owners, items = np.array([1, 0, 1, 1]), np.array([7, 3, 9, 2])
    arranged = Timelines.arrange(owners, items, np.ones(4), np.array([20.0, 5, 10, 20]), 2)
    assert arranged.items.tolist() == [3, 9, 2, 7]
    assert arranged.starts.tolist() == [0, 1, 4]


@given(profiles, profiles)
def test_likeness_is_the_longest_common_subsequence(one, other):
    table = np.zeros((len(one) + 1, len(other) + 1))
    for i, j in np.ndindex(len(one), len(other)):
        table[i + 1, j + 1] = table[i, j] + 1 if one[i] == other[j] else max(table[i, j + 1], table[i + 1, j])
    likeness = sequence_likeness(timelines(one), timelines(other), np.zeros((1, 1), np.int64))
    assert round(float(likeness[0, 0]) * len(one)) == table[-1, -1]


def test_walks_follow_edges_by_weight():
    graph = csr_matrix(np.array([[0, 9, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]], float))
    walks = random_walks(graph, walks=1000, length=2)
    assert 0.86 < np.mean(walks[walks[:, 0] == 0, 1] == 1) < 0.94
    assert set(walks[walks[:, 0] == 3, 1]) == {3}


def test_deepwalk_keeps_communities_apart_and_repeats():
    rng = np.random.default_rng(0)
    graph = user_graph(csr_matrix(block_diag([rng.random((30, 20)) < 0.5 for _ in range(3)], dtype=float)))
    vectors = deepwalk(graph)
    found, _ = nearest(vectors, vectors, 3, skip=np.arange(90))
    assert (found // 30 == np.arange(90)[:, None] // 30).all()
    np.testing.assert_array_equal(vectors, deepwalk(graph))


def test_the_search_in_cells_finds_most_true_neighbours():
    rng = np.random.default_rng(0)
    points = unit_rows(
        rng.normal(size=(40, 8))[rng.integers(40, size=12_000)] + rng.normal(0, 0.4, (12_000, 8))
    )
    found, _ = nearest(points[:200], points, 1, skip=np.arange(200))
    assert np.mean(found[:, 0] == np.argsort(points[:200] @ points.T)[:, -2]) > 0.95


def test_an_image_has_a_column_per_rating_in_order_of_time():
    rows = {
        "user": [*"aaab"],
        "item": [*"xyzx"],
        "rating": [5, 1, 3, 4],
        "timestamp": 10**9 + np.array([30, 10, 20, 0]),
    }
    image = timeline_images(Ratings.from_frame(pd.DataFrame(rows)), ["a"])[0]
    assert image.shape == (len(ROWS), WIDTH)
    assert image[ROWS.index("rating"), :4].tolist() == [1, 128, 255, 0]


def test_the_network_sees_an_order_that_averages_hide():
    rng, fake = np.random.default_rng(0), np.arange(600) % 2 == 1
    images = rng.integers(1, 256, (600, len(ROWS), WIDTH), np.uint8)
    images[fake, 0] = np.sort(images[fake, 0])
    odds = ImageNetwork.train(images[:400], fake[:400]).score(images[400:])
    assert np.mean((odds > 0) == fake[400:]) > 0.9


def test_a_copy_is_traced_to_its_source():
    rng = np.random.default_rng(0)
    sources = [rng.choice(300, 30, replace=False) for _ in range(100)]
    asked = timelines(sources[17][:20], rng.choice(300, 20, replace=False))
    matches, features = DuplicateIndex.of(timelines(*sources)).search(asked, np.full(2, -1))
    assert matches[0] == 17
    assert features[0, 0] > 0 > features[1, 0]


def test_profiles_that_split_pairs_lack_cooccurring_items():
    rng = np.random.default_rng(0)
    firsts = [2 * rng.choice(100, 20, replace=False) for _ in range(400)]
    cooccurrence = Cooccurrence.of(timelines(*(np.append(first, first + 1) for first in firsts)))
    assert (cooccurrence.partners[:, 0] == np.arange(200) ^ 1).all()
    asked = timelines(np.arange(20), np.arange(0, 40, 2))
    paired, split = cooccurrence.features(asked, np.zeros(40, np.float32))[:, 0]
    assert paired > 0 > split
