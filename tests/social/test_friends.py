import pandas as pd
import pytest

from shieldrec import social
from shieldrec.errors import InputError
from shieldrec.evaluation.social.tables import planted_friends
from shieldrec.social.friend_features import COUNTS, friend_features


def test_features_on_paper():
    rows = [("u", "a", 4, 3, 1, 2, 5, 1, 1, 10, 14, 0), ("u", "b", 0, 9, 3, None, 0, 1, "no", 10, 5, "yes")]
    features, notes = friend_features(pd.DataFrame(rows, columns=["user", "friend", *COUNTS]))
    assert features.shape == (2, 17) and not notes
    assert features["strength"].tolist() == [4 + 3 + 2 * (1 + 2 + 5 + 1) + 1000, 9 + 2 * (3 + 1)]
    assert features.filter(like="ratio").iloc[0].tolist() == [1 / 4, 1, 3 / 12, 1, 1 / 2]
    assert features["jaccard"].tolist() == [4 / 20, 0]
    assert features["private"].tolist() == [0, 1]


def test_without_labels_the_weakest_tenth_is_proposed():
    pairs = pd.DataFrame({"user": ["u"] * 20 + ["v"] * 20, "friend": [*range(20)] * 2})
    found = social.friends(pairs.assign(common_friends=[*range(20)] + [0] * 20))
    table = found.tables["restrictions"]
    assert table.loc[table["restrict"], ["user", "friend", "rank"]].to_numpy().tolist() == [
        ["u", 0, 1],
        ["u", 1, 2],
    ]
    assert not found.flagged


def test_repeats_and_self_friendships_are_set_aside():
    pairs = pd.DataFrame(
        {"user": list("uuuu"), "friend": ["a", "a", "u", None], "common_posts": [1, 2, 3, 4]}
    )
    features, notes = friend_features(pairs)
    assert features["strength"].tolist() == [4]
    assert "3 rows" in notes[-1]


@pytest.mark.parametrize("count", [-1, "many"])
def test_a_bad_count_is_refused(count):
    with pytest.raises(InputError, match=f"row 1 has common_posts = {count}"):
        social.friends(pd.DataFrame({"user": [1], "friend": [2], "common_posts": [count]}))


def test_the_classifier_beats_every_single_feature():
    rows = planted_friends(seed=0)
    single, _, classifier = (next(rows).figures["auc"] for _ in range(3))
    assert single < 0.85 and classifier > 0.95
