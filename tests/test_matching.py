import uuid

import numpy as np
import pandas as pd
import pytest

from shieldrec.matching import positions, unmatched_notes

NUMBERS = ["int64", "uint8", "Int32", "int64[pyarrow]", "float64", "float32", "Float64", "category", object]
INDEXES = [pd.Index([3, 7, 0]).astype(dtype) for dtype in NUMBERS] + [
    pd.Index(texts, dtype)
    for texts in (["3", "7", "0"], ["3.0", "7.0", "0.0"])
    for dtype in (object, "string[pyarrow]", "category")
]


@pytest.mark.parametrize("ids", INDEXES, ids=lambda ids: f"{ids.dtype} {ids[0]!r}")
def test_every_spelling_of_a_whole_number_matches(ids):
    spellings = [7, 7.0, "7", "7.0", np.int16(7), np.float32(7)]
    strangers = ["007", 7.5, "7.5", "x", "", None, np.nan, -7, 263, 2**70, np.inf, (7, 7)]
    assert positions(spellings + strangers, ids).tolist() == [1] * len(spellings) + [-1] * len(strangers)
    for one in spellings:
        assert positions(np.array([one, one]), ids).tolist() == positions([one] * 2, ids).tolist() == [1, 1]
    assert positions({0: "a", 3: "b"}, ids).tolist() == [2, 0]
    assert positions((), ids).tolist() == []


@pytest.mark.parametrize("dtype", ["int64", "uint64", str, object])
def test_long_ids_stay_apart(dtype):
    ids = pd.Index([2**62, 2**62 + 1]).astype(dtype)
    assert positions([2**62 + 1, 1.0, str(2**62), 2**62 + 2], ids).tolist() == [1, -1, 0, -1]
    assert positions(np.array([2**62 + 1], np.uint64), ids).tolist() == [1]


def test_the_exact_id_comes_first():
    assert positions(["7.0", "7", "007", 7, 7.0], ["007", "7", "7.0"]).tolist() == [2, 1, 0, 1, 2]
    assert positions(["7", 7, "8", 9], ["7", 7, 8, "9"]).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("ids", [[uuid.UUID(int=1), uuid.UUID(int=2)], [("a", 1), ("a", 2)], [0.5, 1.5]])
def test_other_ids_match_as_a_saved_detector_spells_them(ids):
    assert positions([ids[1], str(ids[0]), "x", 1], ids).tolist() == [1, 0, -1, -1]


def test_the_note_names_the_first_strays():
    given = [1, "x\x1b", 5, 5, 6, 7]
    assert unmatched_notes("allow", given, positions(given, [1, 2])) == (
        r"4 ids in allow match no user of these ratings: 'x\x1b', 5, 6 and 1 more.",
    )
    assert unmatched_notes("allow", [1], positions([1], [1, 2])) == ()
