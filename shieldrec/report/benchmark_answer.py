"""A benchmark's finding in plain words, for results in which one log is attacked and shielded."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from shieldrec.evaluation.metrics import LEAST_GAIN
from shieldrec.evaluation.results import MODEL, failures, side_by_side
from shieldrec.report.benchmark_plots import ATTACK, labels, usual_length
from shieldrec.report.page import Section

SHIELD = "shield"
NAMES = {
    "svd": "SVD",
    "user-knn": "user kNN",
    "als": "ALS",
    "top-rated": "top rated",
    "also-bought": "customers also bought",
    "mae": "error (MAE)",
    "test_recall": "recall",
}


@dataclass(frozen=True)
class Answer:
    """`text` says which model is most exposed, how much the shield takes back, and what that costs."""

    text: str
    sections: list[Section]


def answer(results: pd.DataFrame) -> Answer | None:
    """None unless `results` are whole, and of pushes on one log, with the defences `none` and `shield`."""
    lowered = results.query("metric == 'mean_shift' and defence == 'none' and value < 0")
    if len(lowered) or len(failures(results)):
        return None
    rows = usual_length(results[results["defence"].isin(["none", SHIELD]) & results["value"].notna()])
    gains = rows[rows["metric"] == "gain"]
    if gains["defence"].nunique() < 2 or len(results[["experiment", "log", "sample"]].drop_duplicates()) > 1:
        return None
    n, attacked = gains["n"].iloc[0], rows[rows["recommender"].notna() & (rows["attack"] != "none")]
    attacked = attacked.assign(
        model=labels(attacked.replace({"recommender": NAMES}), MODEL),
        campaign=labels(attacked, [column for column in ATTACK if column != "n"], always="attack"),
    )
    table = side_by_side(attacked, ["model", "campaign"], attacked["metric"] + " " + attacked["defence"])
    table = table.reindex(columns=[*table, *{"gain_removed shield", "shelf_rank none"} - {*table}])
    models, shelves = (table[table["shelf_rank none"].notna() == shelf] for shelf in (False, True))
    sections = [_lists(models, n)] if len(models) else []
    sections += [_shelves(shelves)] if len(shelves) else []
    exposure = (
        _exposure(models, n)
        if (models["gain none"] >= LEAST_GAIN).any()
        else _shelf_exposure(models, shelves, n)
    )
    return Answer(f"{exposure} {_cost(rows)}".strip(), [*sections, _losses(rows)])


def _exposure(models: pd.DataFrame, n: int) -> str:
    worst = models.loc[models["gain none"].idxmax()]
    after, before = worst["hit_ratio none"], worst["hit_ratio none"] - worst["gain none"]
    text = (
        f"The most exposed model is {worst['model']}: {_attack(worst)} puts its target in "
        f"{after:.0%} of top-{n} lists, up from {before:z.0%}. "
        f"The shield takes back {_share(worst['gain_removed shield'])} of that gain"
    )
    harmful = models[models["gain none"] >= LEAST_GAIN]
    weakest = harmful.loc[harmful["gain_removed shield"].idxmin()]
    if weakest["gain_removed shield"] > worst["gain_removed shield"] - LEAST_GAIN:
        return f"{text}."
    share = _share(weakest["gain_removed shield"])
    return f"{text}, but {share} of what {_attack(weakest)} gains under {weakest['model']}."


def _shelf_exposure(models: pd.DataFrame, shelves: pd.DataFrame, n: int) -> str:
    text = (
        f"No attack adds its target to even {LEAST_GAIN:.0%} of a model's top-{n} lists."
        if len(models)
        else ""
    )
    reached = shelves[shelves["gain none"] >= LEAST_GAIN]
    if reached.empty:
        return f"{text} No attack lifts its target into a shelf's top {n}.".strip() if len(shelves) else text
    worst = reached.loc[reached["shelf_rank none"].idxmin()]
    return (
        f'{text} The most exposed shelf is "{worst["model"]}": {_attack(worst)} lifts its '
        f"target to place {worst['shelf_rank none']:,.0f}. The shield takes back "
        f"{_share(worst['gain_removed shield'])} of that gain."
    ).strip()


def _cost(rows: pd.DataFrame) -> str:
    """On the clean log, the worst change in a model's error or, if it only ranks, in its recall."""
    clean = rows[rows["attack"] == "none"]
    lost = clean.loc[clean["metric"] == "genuine_ratings_lost", "value"]
    if lost.empty:
        return ""
    if not lost.any():
        return "With no attack added, it removes nothing, so it costs no accuracy."
    share = clean.loc[clean["metric"] == "share_of_ratings_lost", "value"].iloc[0]
    text = f"With no attack added, it removes {share:.2%} of the ratings"
    accuracy = clean[clean["metric"].isin(["mae", "test_recall"])]
    if accuracy.empty:
        return f"{text}."
    table = side_by_side(accuracy, [*MODEL, "metric"], accuracy["defence"]).drop_duplicates(MODEL)
    change = (table[SHIELD] / table["none"] - 1).fillna(0)
    worst = (change * table["metric"].map({"mae": 1, "test_recall": -1})).idxmax()
    model, metric = (NAMES.get(name, name) for name in table.loc[worst, ["recommender", "metric"]])
    return f"{text}, which changes {model}'s {metric} by {change[worst]:+z.1%}."


def _attack(row: pd.Series) -> str:
    return f'the "{row["campaign"]}" attack'


def _share(removed: float) -> str:
    return "none" if removed < 0.005 else f"{removed:.0%}"


def _lists(models: pd.DataFrame, n: int) -> Section:
    shares = {
        "Before": models["hit_ratio none"] - models["gain none"],
        "Attacked": models["hit_ratio none"],
        "Shielded": models["hit_ratio shield"],
        "Gain taken back": models["gain_removed shield"].where(models["gain none"].abs() >= LEAST_GAIN),
    }
    percents = {f"{name}, %": (100 * share).round().astype("Int64") for name, share in shares.items()}
    table = pd.DataFrame({"Model": models["model"], "Attack": models["campaign"], **percents})
    text = f"The share of real users whose top {n} holds the target. Gains under {LEAST_GAIN:.0%} are noise."
    return Section("Personal lists", text, table)


def _shelves(shelves: pd.DataFrame) -> Section:
    places = {"Attacked": shelves["shelf_rank none"], "Shielded": shelves["shelf_rank shield"]}
    places = {"Before": shelves["shelf_rank none"] + shelves["places_gained none"], **places}
    table = pd.DataFrame({"Shelf": shelves["model"], "Attack": shelves["campaign"]})
    table = table.assign(**{name: place.round().astype("Int64") for name, place in places.items()})
    return Section("Shelves", "The target's place on a list that everybody sees, where 1 is the top.", table)


def _losses(rows: pd.DataFrame) -> Section:
    names = {"genuine_users_lost": "Real users flagged", "genuine_ratings_lost": "Real ratings removed"}
    lost = rows[rows["metric"].isin(names)]
    lost = lost.assign(Attack=labels(lost, [column for column in ATTACK if column != "n"], always="attack"))
    table = side_by_side(lost, ["Attack"], lost["metric"].map(names)).round(1)
    return Section("What the shield costs real users", "Means per scan.", table)
