"""Each stage alone, on cases small enough to work out on paper."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import block_diag, csr_matrix
from torch.nn import functional

from shieldrec import Ratings
from shieldrec.signals import cnn
from shieldrec.signals.cnn import ImageNetwork
from shieldrec.signals.cooccurrence import Cooccurrence
from shieldrec.signals.deepwalk import deepwalk, random_walks
from shieldrec.signals.graph import user_graph
from shieldrec.signals.images import ROWS, WIDTH, timeline_images
from shieldrec.signals.likeness import sequence_likeness
from shieldrec.signals.near_duplicates import DuplicateIndex
from shieldrec.signals.neighbours import nearest, unit_rows
from shieldrec.signals.newton import minimise
from shieldrec.signals.svd import randomised_svd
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


@pytest.mark.parametrize("device", ["cpu", "cpu:0"], ids=["numpy", "torch"])
def test_the_network_sees_an_order_that_averages_hide(device):
    rng, fake = np.random.default_rng(0), np.arange(600) % 2 == 1
    images = rng.integers(1, 256, (600, len(ROWS), WIDTH), np.uint8)
    images[fake, 0] = np.sort(images[fake, 0])
    odds = ImageNetwork.train(images[:400], fake[:400], device=device).score(images[400:], device)
    assert np.mean((odds > 0) == fake[400:]) > 0.9


def test_the_networks_gradient_is_that_of_torchs_own_layers():
    rng, fake = np.random.default_rng(0), np.arange(20) % 2 == 1
    images = rng.integers(1, 256, (20, 3, 10), np.uint8) * (np.arange(10) < rng.integers(1, 12, (20, 1, 1)))
    shapes = [(16, 6, 2), (16, 16, 2), (1, 32), 16, 16, 1]
    weights = [rng.normal(0, 0.2, shape).astype(np.float32) for shape in shapes]
    patches, filled = cnn._patches(images, np.array([[128] * 3, [70] * 3]))

    first, second, dense, *biases = tensors = [torch.tensor(w, requires_grad=True) for w in weights]
    planes, mask = torch.tensor(patches[:, :, 6:]).mT, torch.tensor(filled)[:, None]
    hidden = functional.conv1d(planes, first, biases[0], padding=1)[:, :, :-1].relu()
    hidden = functional.conv1d(hidden, second, biases[1], stride=2).relu() * mask
    pooled = torch.cat([hidden.sum(2) / mask.sum(2), hidden.amax(2) / 4], 1)
    predicted = functional.linear(pooled, dense, biases[2])[:, 0].sigmoid() * (1 - cnn.UNMARKED)
    functional.binary_cross_entropy(predicted, torch.tensor(fake).float()).backward()
    for slope, tensor in zip(cnn._gradient(np, patches, filled, weights, fake), tensors, strict=True):
        np.testing.assert_allclose(slope, tensor.grad, atol=1e-6)


@pytest.mark.parametrize("shape", [(40, 9), (9, 40), (2, 5)])
def test_the_svd_rebuilds_a_matrix_of_its_rank(shape):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    left, right = randomised_svd(matrix, 3, seed=0)
    np.testing.assert_allclose(left @ right.T, matrix, atol=1e-6)


def test_newtons_method_recovers_from_a_step_too_long():
    def hyperbola(x):
        root = np.sqrt(1 + (x - 3) ** 2)
        return root.sum(), (x - 3) / root, np.diag(root**-3)

    assert minimise(hyperbola, 1) == pytest.approx(3, abs=1e-3)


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
