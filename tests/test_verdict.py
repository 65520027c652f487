import json
import uuid
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from shieldrec import InputError, Ratings, Verdict

USERS, ITEMS = [0, 1, 1, 2, 2, 3], [0, 0, 1, 0, 1, 1]
KEPT = [0, 4, 5]  # user 1 is flagged, and user 2 loses the rating of item 0


def verdict_of(spell=int):
    users = pd.DataFrame(
        {
            "user": [spell(user) for user in range(4)],
            "score": [0.1, 0.98, 0.4, 0.0],
            "flagged": [False, True, False, False],
            "campaign": pd.array([None, 1, None, None], "Int64"),
            "reason": ["", "rated in lockstep", "", ""],
        }
    )
    target = {"campaign": 1, "item": spell(0), "direction": "push", "accounts": 1, "ratings": 2}
    campaigns = pd.DataFrame([target | {"start": 0.0, "end": 3600.0, "confidence": 0.9}])
    dropped = pd.DataFrame({"user": [spell(2)], "item": [spell(0)], "campaign": [1]})
    evidence = pd.DataFrame({"pace": [1, 2, 3, np.nan], "lockstep": [0, 9, 1, 2], "flat": 1.0})
    return Verdict(users, campaigns, dropped, timed=True, evidence=evidence)


def frame_of(spell=int):
    ids = {"user": [spell(user) for user in USERS], "item": [spell(item) for item in ITEMS]}
    return pd.DataFrame(ids | {"rating": np.arange(1, 7, dtype=np.int8)}, index=list("zyxxvu"))


@pytest.mark.parametrize(
    ("spell", "dtype"),
    [(int, dtype) for dtype in ("int32", "Int64", "float64", "category", "int64[pyarrow]", object)]
    + [(str, dtype) for dtype in (object, "string[pyarrow]", "category")]
    + [(lambda number: uuid.UUID(int=number), object), (lambda number: 2**62 + number, "uint64")],
)
def test_clean_returns_the_callers_frame(spell, dtype):
    frame = frame_of(spell).astype({"user": dtype, "item": dtype})
    pd.testing.assert_frame_equal(verdict_of(spell).clean(frame), frame.iloc[KEPT])


@pytest.mark.parametrize(("spell", "dtype"), [(int, "Int32"), (str, "String"), (str, "Categorical")])
def test_clean_returns_a_polars_frame(spell, dtype):
    polars = pytest.importorskip("polars")
    frame = polars.from_pandas(frame_of(spell)).with_columns(
        polars.col("user", "item").cast(getattr(polars, dtype))
    )
    assert verdict_of(spell).clean(frame).equals(frame[KEPT])


def test_clean_takes_ratings_and_matrices():
    ratings = Ratings.from_frame(frame_of())
    assert verdict_of().clean(ratings).values.tolist() == [1, 5, 6]
    matrix = verdict_of().clean(csr_matrix((ratings.values, (USERS, ITEMS))))
    assert matrix.format == "csr"
    assert matrix.toarray().tolist() == [[1, 0], [0, 0], [0, 5], [0, 6]]


def test_clean_takes_other_column_names():
    frame = frame_of().rename(columns={"user": "who", "item": "what"})
    assert verdict_of().clean(frame, user="who", item="what").equals(frame.iloc[KEPT])
    with pytest.raises(InputError, match=r"no single user column.*'who'.*user="):
        verdict_of().clean(frame)
    usual = frame.rename(columns={"who": "userId", "what": "movieId"}).assign(title="a", username="b")
    assert verdict_of().clean(usual).equals(usual.iloc[KEPT])
    with pytest.raises(InputError, match="Cannot clean a list"):
        verdict_of().clean([])


@pytest.mark.parametrize("column", ["user", "item"])
@pytest.mark.parametrize(("scanned", "given"), [(str, int), (int, str)])
def test_ids_of_another_type_are_refused(column, scanned, given):
    frame = frame_of(scanned).astype({column: given})
    for data in (frame, frame.astype("category"), Ratings.from_frame(frame)):
        with pytest.raises(InputError, match=f"{column} ids given are"):
            verdict_of(scanned).clean(data)


def test_unknown_and_missing_ids_stay():
    assert verdict_of(str).keeps(["9", None, "1"], ["0", "0", "0"]).tolist() == [True, True, False]
    assert verdict_of().clean(frame_of().iloc[:0]).empty


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2))))
def test_keeps_agrees_with_its_definition(pairs):
    keep = verdict_of().keeps([user for user, _ in pairs], [item for _, item in pairs])
    assert keep.tolist() == [user != 1 and (user, item) != (2, 0) for user, item in pairs]


def test_explain_a_flagged_user():
    assert verdict_of().explain(1).splitlines() == [
        "User 1 is flagged, with a score of 0.980.",
        "Reason: rated in lockstep",
        "Campaign 1: push of item 0, 1 flagged account, 2 ratings of it removed, "
        "1970-01-01 00:00 to 01:00 UTC.",
        "Evidence, the most unusual first:",
        "  lockstep: 9, higher than 75% of users",
        "  pace: higher than 33.3% of users",
        "  flat: the same for all users",
    ]


def test_explain_any_other_user():
    verdict = verdict_of()
    assert "not flagged" in verdict.explain(2)
    assert "rating of item 0 is dropped" in verdict.explain(2)
    assert "pace" not in verdict.explain(3)
    with pytest.raises(InputError, match="9 was not in the scanned"):
        verdict.explain(9)
    assert verdict.explain("1") == verdict.explain(1.0) == verdict.explain(1)


def test_summaries_open_with_the_finding():
    verdict = verdict_of()
    finding = "One campaign pushes item 0: 1 of 4 accounts is flagged, and 1 single rating is dropped."
    assert repr(verdict).splitlines()[0] == finding
    assert finding in verdict._repr_html_()
    calm = Verdict(verdict.users.assign(flagged=False))
    assert repr(calm) == "No campaign found; none of 4 accounts is flagged."
    assert "fit a new one" in repr(replace(calm, drifted=True))


def test_summaries_keep_ids_as_text():
    verdict = verdict_of(lambda number: f"<b>\x1b[2J{number}")
    assert "&lt;b&gt;" in verdict._repr_html_()
    assert "\x1b" not in repr(verdict)
    quoting = replace(verdict, users=verdict.users.assign(reason="It pushed item \x1b[2J0."))
    assert "\x1b" not in quoting.explain(verdict.flagged[0])
    assert verdict.summary()["flagged"] == ["<b>\x1b[2J1"]


def test_the_json_summary_is_strict_json():
    verdict = verdict_of(lambda number: 2**62 + number)
    verdict = replace(verdict, campaigns=verdict.campaigns.assign(start=np.nan))
    summary = json.loads(json.dumps(verdict.summary(), allow_nan=False))
    assert summary["counts"] == {
        "users": 4,
        "flagged": 1,
        "campaigns": 1,
        "dropped": 1,
        "review": 0,
        "cleared": 0,
    }
    assert summary["flagged"] == [2**62 + 1]
    assert summary["campaigns"][0]["start"] is None


@pytest.mark.parametrize("index", [["user"], ["item", "user"]])
def test_clean_finds_ids_in_the_index(index):
    frame = frame_of().set_index(index)
    pd.testing.assert_frame_equal(verdict_of().clean(frame), frame.iloc[KEPT])


@pytest.mark.parametrize("spell", [int, str])
def test_clean_takes_a_dask_frame_indexed_by_user(spell):
    frame = pytest.importorskip("dask.dataframe").from_pandas(frame_of(spell).set_index("user"), 3)
    verdict = verdict_of(spell)
    for clean in (verdict.clean(frame), frame.map_partitions(verdict.clean, meta=frame)):
        pd.testing.assert_frame_equal(clean.compute(), frame.compute().iloc[KEPT])
