"""The detector's file: a NumPy `.npz` archive of named arrays, two of which are JSON text. No pickle."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from shieldrec.detection.accounts.classifier import Classifier
from shieldrec.detection.accounts.reference import FEATURES, Reference
from shieldrec.detection.accounts.scoring import AccountScorer
from shieldrec.detection.accounts.training import used_features
from shieldrec.detection.audiences.images import ROWS
from shieldrec.detection.log import MemoryLog
from shieldrec.detection.model import Model
from shieldrec.detection.pipeline import detect
from shieldrec.detection.settings import Settings
from shieldrec.detection.side_information import SideInformation
from shieldrec.detection.workers import Workers
from shieldrec.errors import InputError
from shieldrec.files import atomic_file
from shieldrec.scale import Scale
from shieldrec.signals.cnn import ImageNetwork
from shieldrec.signals.cooccurrence import Cooccurrence
from shieldrec.signals.item_statistics import ItemStatistics
from shieldrec.signals.timelines import Timelines

FORMAT = "shieldrec detector"
VERSION = 2
# What the weights were learned on. A file that names others is retrained from its sample.
INPUTS = {"account features": list(FEATURES), "image rows": list(ROWS)}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, NotImplementedError)


def save(path: str | PathLike[str], settings: dict[str, Any], model: Model) -> None:
    reference, classifier = model.scorer.reference, model.scorer.classifier
    arrays = {
        **{f"sample/{name}": getattr(reference.sample, name) for name in _stored(Timelines)},
        "sample/keys": reference.keys,
        "items/keys": model.item_keys,
        "items/sums": model.scorer.statistics.sums,
        "items/genres": model.scorer.statistics.genres,
        "suspects/users": model.held_out,
        "suspects/items": model.suspected_items,
        "cleared": model.cleared,
        "deepwalk/nodes": reference.nodes,
        "deepwalk/vectors": reference.vectors,
        **{f"co-occurrence/{name}": array for name, array in vars(reference.cooccurrence).items()},
        "classifier/scale": classifier.scale,
        "classifier/weights": classifier.weights,
    }
    if model.network:
        arrays |= {f"cnn/{n}": array for n, array in enumerate([model.network.usual, *model.network.weights])}
    texts = {
        "header": {"format": FORMAT, "version": VERSION, "settings": settings},
        "model": {
            "inputs": INPUTS,
            "scale": model.scale and asdict(model.scale),
            "trees": [trees.model_to_string() for trees in classifier.trees],
        },
    }
    arrays |= {name: np.frombuffer(json.dumps(text).encode(), np.uint8) for name, text in texts.items()}
    with atomic_file(Path(path)) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load(path: str | PathLike[str]) -> tuple[dict[str, Any], Model]:
    with Path(path).open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header, model = (json.loads(arrays[name].tobytes()) for name in ("header", "model"))
            if header["format"] != FORMAT:
                raise KeyError("format")
            if header["version"] > VERSION:
                raise InputError(
                    f"{path} is a detector of format {header['version']}, and this ShieldRec reads up to "
                    f"{VERSION}: upgrade ShieldRec."
                )
            given = header["settings"]
            if header["version"] == 1:
                given, model, arrays = _from_version_1(given, model, arrays)
            settings = Settings(given["seed"], given["false_alarms"], frozenset(given["without"]))
            return given, (_restored if model["inputs"] == INPUTS else _retrained)(settings, model, arrays)
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(
                f"{path} is not a whole ShieldRec detector file: it is cut short, damaged or of another "
                "kind. Give a file that Detector.save wrote."
            ) from error


def _stored(kind: type) -> list[str]:
    """Optional columns, such as a timeline's events, play no part in a fit."""
    return [field.name for field in fields(kind) if field.default is not None]


def _part(kind: type, arrays: Mapping[str, np.ndarray], prefix: str) -> Any:
    return kind(*(arrays[f"{prefix}/{name}"] for name in _stored(kind)))


def _restored(settings: Settings, model: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    graph = arrays["deepwalk/nodes"], arrays["deepwalk/vectors"], _part(Cooccurrence, arrays, "co-occurrence")
    trees = tuple(lightgbm.Booster(model_str=text) for text in model["trees"])
    scorer = AccountScorer(
        Reference(_part(Timelines, arrays, "sample"), arrays["sample/keys"], *graph),
        _part(ItemStatistics, arrays, "items"),
        Classifier(arrays["classifier/scale"], arrays["classifier/weights"], trees),
        used_features(settings.without),
    )
    layers = [array for name, array in arrays.items() if name.startswith("cnn/")]
    network = ImageNetwork(layers[0], tuple(layers[1:])) if layers else None
    known = arrays["suspects/users"], arrays["suspects/items"], arrays["cleared"]
    return Model(scorer, network, arrays["items/keys"], *known, model["scale"] and Scale(**model["scale"]))


def _retrained(settings: Settings, model: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    """A fit on the file's sample of ratings, which keeps the whole log's statistics and suspects."""
    sample, statistics = _part(Timelines, arrays, "sample"), _part(ItemStatistics, arrays, "items")
    keys, item_keys, workers = arrays["sample/keys"], arrays["items/keys"], Workers.of(None, None, False)
    users = pd.Index(keys), keys, np.arange(len(keys)), sample.lengths
    form = model["scale"] and Scale(**model["scale"]), not np.isnan(sample.times).all()
    log = MemoryLog(*users, pd.Index(item_keys), item_keys, *form, workers, sample)
    with workers.sole_use():
        _, fitted = detect(
            log, statistics.genres, SideInformation.of(log.user_ids, None, None, (), ()), settings
        )
    return replace(
        fitted,
        scorer=replace(fitted.scorer, statistics=statistics),
        held_out=np.union1d(fitted.held_out, arrays["suspects/users"]),
        suspected_items=np.union1d(fitted.suspected_items, arrays["suspects/items"]),
        cleared=arrays["cleared"],
    )


def _from_version_1(
    settings: dict[str, Any], model: dict[str, Any], arrays: Mapping[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, Any], dict[str, np.ndarray]]:
    """That format nests parts as {"fields": ...}, and names their arrays as {"array": ...}."""
    top = model["fields"]
    reference = top["reference"]["fields"]
    entries = {
        **{f"sample/{name}": entry for name, entry in reference["sample"]["fields"].items()},
        **{f"items/{name}": entry for name, entry in reference["catalogue"]["fields"].items()},
        "sample/keys": reference["keys"],
        "items/keys": top["item_keys"],
        "suspects/users": top["held_out"],
        "suspects/items": top["suspected_items"],
    }
    renamed = {"twins": "near-duplicates", "companions": "co-occurrence"}
    without = [renamed.get(name, name) for name in settings["without"] if name != "likeness"]
    return (
        settings | {"without": without},
        {"inputs": None, "scale": top["scale"] and top["scale"]["fields"]},
        {name: arrays[entry["array"]] for name, entry in entries.items()}
        | {"cleared": np.zeros(0, np.uint64)},
    )
