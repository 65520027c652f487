"""The LensKit models of hosts.toml that predict ratings."""

from lenskit import topn_pipeline
from lenskit.als import BiasedMFScorer
from lenskit.knn import ItemKNNScorer


def biased_als():
    return topn_pipeline(BiasedMFScorer(embedding_size=20, epochs=6, damping=5), predicts_ratings=True)


def item_knn():
    return topn_pipeline(ItemKNNScorer(min_nbrs=5), predicts_ratings=True)
