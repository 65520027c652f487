"""Other libraries' models that rank, with settings that suit a log of some 100,000 rows on one core.

Each function's `settings` go to the library's own class.
"""

from __future__ import annotations

from typing import Any


def als(seed: int = 0, **settings: Any) -> Any:
    """implicit's weighted matrix factorisation (Hu, Koren and Volinsky, 2008)."""
    from implicit.cpu.als import AlternatingLeastSquares

    usual = {"factors": 32, "alpha": 10.0, "regularization": 10.0, "iterations": 10}
    return AlternatingLeastSquares(random_state=seed, num_threads=1, **usual | settings)


def bpr(seed: int = 0, **settings: Any) -> Any:
    """implicit's Bayesian personalised ranking (Rendle et al., 2009)."""
    from implicit.cpu.bpr import BayesianPersonalizedRanking

    usual = {"factors": 32, "iterations": 50, "learning_rate": 0.03}
    return BayesianPersonalizedRanking(random_state=seed, num_threads=1, **usual | settings)


def item_item(**settings: Any) -> Any:
    """implicit's nearest items by cosine."""
    from implicit.nearest_neighbours import CosineRecommender

    return CosineRecommender(num_threads=1, **{"K": 100} | settings)


def ease(**settings: Any) -> Any:
    """Cornac's EASE (Steck, 2019). It inverts a dense matrix of items by items: keep those under 8,000."""
    from cornac.models import EASE

    return EASE(**{"lamb": 300, "verbose": False} | settings)


def lightgcn(**settings: Any) -> Any:
    """LensKit's LightGCN (He et al., 2020), which runs the whole graph for each user asked."""
    from lenskit import topn_pipeline
    from lenskit.graphs.lightgcn import LightGCNScorer

    usual = {"embedding_size": 32, "layer_count": 1, "epochs": 30, "batch_size": 8192, "learning_rate": 0.005}
    return topn_pipeline(LightGCNScorer(**usual | settings))


def sasrec(seed: int = 0, **settings: Any) -> Any:
    """Cornac's SASRec (Kang and McAuley, 2018), on each user's items in the order of time."""
    from cornac.models import SASRec

    network = {"embedding_dim": 32, "max_len": 10, "num_blocks": 1, "dropout": 0.0}
    training = {"n_sample": 128, "batch_size": 256, "learning_rate": 0.005, "n_epochs": 2}
    return SASRec(seed=seed, **network | training | settings)
