"""The public functions whose work grows with their input, ready to be timed at any size."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import shieldrec
from shieldrec import attacks, datasets, evaluation, files, hosts, recommenders
from shieldrec.evaluation import metrics
from shieldrec.evaluation.speed.costs import Cost, timed
from shieldrec.evaluation.speed.inputs import attacked, social_files, social_inputs

Calls = Iterator[tuple[str, Callable[[], Any]]]
WARM_UP = 20_000


def measure(group: str, size: int, seed: int, folder: Path) -> dict[str, Cost]:
    """Each call of one of the `GROUPS`, after a smaller one has loaded and compiled what it needs."""
    for _, call in GROUPS[group](min(size, WARM_UP), seed, folder):
        call()
    return {name: timed(call)[0] for name, call in GROUPS[group](size, seed, folder)}


def _detection(size: int, seed: int, folder: Path) -> Calls:
    from shieldrec.detection import classic

    (ratings, fakes), detector = attacked(size, seed), shieldrec.Detector(seed)
    frame, created = ratings.to_frame(), set(fakes.created)
    labels = {user: int(user in created) for user in ratings.user_ids[::3]}
    verdicts: list[shieldrec.Verdict] = []
    yield "scan with labels", partial(shieldrec.scan, ratings, labels)
    yield "scan with accounts", partial(shieldrec.scan, ratings, accounts=attacks.simulate_accounts(ratings))
    yield "Detector.fit_scan", lambda: verdicts.append(detector.fit_scan(ratings))
    yield "Detector.scan", partial(detector.scan, ratings)
    yield "Detector.score", partial(detector.score, ratings)
    yield "Detector.save", partial(detector.save, folder / "detector.npz")
    yield "Detector.load", partial(shieldrec.Detector.load, folder / "detector.npz")
    yield "Verdict.clean", partial(verdicts[0].clean, frame)
    yield "Verdict.summary", verdicts[0].summary
    yield "Verdict.explain", partial(verdicts[0].explain, fakes.created[0])
    yield "pca_selection", partial(classic.pca_selection, ratings, len(created))
    yield "fap", partial(classic.fap, ratings, labels, len(created))
    yield "degree_sad", partial(classic.degree_sad, ratings, labels)
    yield "rdma_attributes", partial(classic.rdma_attributes, ratings, labels)
    yield "fraudar", partial(classic.fraudar, ratings)


def _data(size: int, seed: int, folder: Path) -> Calls:
    ratings = datasets.synthetic(ratings=size, seed=seed)
    frame = ratings.to_frame()
    yield "synthetic", partial(datasets.synthetic, ratings=size, seed=seed)
    yield "write_csv", partial(files.write_csv, frame, folder / "written.csv")
    yield "read_ratings", partial(files.read_ratings, folder / "written.csv")
    yield "Ratings.from_frame", partial(shieldrec.Ratings.from_frame, frame)
    yield "Ratings.from_matrix", partial(shieldrec.Ratings.from_matrix, ratings.to_matrix())
    yield "Ratings.to_surprise", ratings.to_surprise
    for split in (evaluation.split, evaluation.split_by_time, evaluation.leave_last_out):
        yield split.__name__, partial(split, ratings)
    yield "fold", partial(evaluation.fold, ratings, 0)
    yield "hold_out_users", partial(evaluation.hold_out_users, ratings)
    yield "simulate_accounts", partial(attacks.simulate_accounts, ratings)
    accounts, fakes = attacks.simulate_accounts(ratings), attacks.Average()(ratings, seed=seed)
    files.write_csv(accounts, folder / "accounts.csv")
    yield "read_accounts", partial(files.read_accounts, folder / "accounts.csv")
    yield "inject", partial(attacks.inject, ratings, fakes)
    events = frame.drop(columns="rating").assign(event=np.where(frame["rating"] > 4, "purchase", "view"))
    clicks = attacks.CoVisit()(shieldrec.Ratings.from_frame(events), seed=seed)
    yield "inject_events", partial(attacks.inject_events, events, clicks)
    yield "inject_accounts", partial(attacks.inject_accounts, accounts, fakes)
    items = pd.DataFrame({"item": ratings.item_ids, "title": "A title", "genres": "Comedy|Drama"})
    files.write_csv(items, folder / "items.csv")
    yield "read_items", partial(files.read_items, folder / "items.csv")
    for kind in (*attacks.KINDS.values(), *attacks.EVENTS.values()):
        yield f"attacks.{kind.__name__}", partial(kind(), ratings, seed=seed)


def _models(size: int, seed: int, folder: Path) -> Calls:
    ratings = datasets.synthetic(ratings=size, seed=seed)
    for name in ("UserKNN", "DeepWalkNeighbours", "KMeansSegments", "PLSASegments"):
        model = getattr(recommenders, name)()
        yield f"{name}.fit", partial(model.fit, ratings)
        yield f"{name}.recommend, 100 users", partial(model.recommend, ratings.user_ids[:100])


def _signals(size: int, seed: int, folder: Path) -> Calls:
    from shieldrec.signals import cnn, deepwalk, graph, images, likeness, neighbours, timelines

    ratings, fakes = attacked(size, seed)
    links, lines = graph.user_graph(ratings.to_matrix()), timelines.Timelines.of(ratings)
    vectors, drawn = deepwalk.deepwalk(links), images.timeline_images(ratings, ratings.user_ids)
    partners, _ = neighbours.nearest(vectors, vectors, 5)
    yield "user_graph", partial(graph.user_graph, ratings.to_matrix())
    yield "deepwalk", partial(deepwalk.deepwalk, links)
    yield "nearest", partial(neighbours.nearest, vectors, vectors, 5)
    yield "Timelines.of", partial(timelines.Timelines.of, ratings)
    yield "sequence_likeness", partial(likeness.sequence_likeness, lines, lines, partners)
    yield "timeline_images", partial(images.timeline_images, ratings, ratings.user_ids)
    yield "ImageNetwork.train", partial(cnn.ImageNetwork.train, drawn, ratings.user_ids.isin(fakes.created))


def _evaluation(size: int, seed: int, folder: Path) -> Calls:
    """`run_suite` and `audit` are timed through their commands."""
    import surprise

    ratings, fakes = attacked(size, seed)
    train, test = evaluation.split(ratings)
    shielded = shieldrec.shield(surprise.SVD(n_epochs=1, random_state=0))
    model = evaluation.train_model(surprise.SVD(n_epochs=1, random_state=0), train)
    yield "shield(SVD(n_epochs=1)).fit", partial(shielded.fit, ratings)
    yield "hosts.recommend", partial(hosts.recommend, shielded)
    yield "train_model", partial(evaluation.train_model, surprise.SVD(n_epochs=1), train, shielded.verdict_)
    yield "accuracy", partial(evaluation.accuracy, model, train, test)
    yield "reach", partial(evaluation.reach, model, train, fakes.targets[0])
    for metric in (metrics.ndcg, metrics.recall):
        yield metric.__name__, partial(metric, hosts.recommend(shielded), test)


def _social(size: int, seed: int, folder: Path) -> Calls:
    for method, (table, labels) in social_inputs(size, seed).items():
        yield f"social.{method}", partial(getattr(shieldrec.social, method), table, labels)
    paths, simulate = social_files(size, seed, folder), shieldrec.social.simulate
    yield "read_edges", partial(files.read_edges, paths["links"][0])
    yield "read_labels", partial(files.read_labels, paths["links"][1])
    yield "read_forwards", partial(files.read_forwards, paths["cascades"][0])
    yield "read_profiles", partial(files.read_profiles, paths["profiles"][0])
    yield "spam_network", partial(simulate.spam_network, max(size // 30, 2000))
    yield "random_linkers", partial(simulate.random_linkers, files.read_edges(paths["links"][0]))
    yield "forward_log", partial(simulate.forward_log, max(size // 500, 60))
    yield "friendships", partial(simulate.friendships, size // 1000)


GROUPS: dict[str, Callable[[int, int, Path], Calls]] = {
    "social": _social,
    "detection": _detection,
    "models": _models,
    "data": _data,
    "signals": _signals,
    "evaluation": _evaluation,
}
