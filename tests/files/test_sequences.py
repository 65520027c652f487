"""Logs whose order is their only time."""

import pandas as pd
import pytest

from shieldrec import InputError, Ratings, read_ratings

PAIRS = pd.DataFrame({"user": list("aaba"), "item": list("xyxz"), "position": [2, 0, 0, 1]})


def sequences(log):
    rows = log.to_frame().assign(order=log.order).sort_values("order")
    return rows.groupby("user")["item"].agg("".join).to_dict()


def test_order_counts_only_when_it_is_said_to():
    assert Ratings.from_frame(PAIRS).order is None
    by_row, by_column = (Ratings.from_frame(PAIRS, order=order) for order in (True, "position"))
    assert (sequences(by_row), sequences(by_column)) == ({"a": "xyz", "b": "x"}, {"a": "yzx", "b": "x"})
    assert by_row.times is None and by_column.times is None


def test_a_line_for_each_user_is_a_sequence(write):
    log = read_ratings(write("1 7 5 6 9 8\n2 6 5\n3 9 8 7\n"), order=True)
    assert sequences(log) == {"1": "75698", "2": "65", "3": "987"}


def test_of_a_repeated_pair_the_last_rating_and_the_first_event_count():
    rows = pd.DataFrame({"user": "a", "item": list("xyx"), "position": [3, 2, 1]})
    rated = Ratings.from_frame(rows.assign(rating=[1, 3, 5]), order="position")
    assert (sequences(rated), rated.values.tolist()) == ({"a": "yx"}, [1, 3])
    assert sequences(Ratings.from_frame(rows.assign(event="view"), order="position")) == {"a": "xy"}


def test_an_order_has_no_gaps_and_no_times_beside_it():
    with pytest.raises(InputError, match="row 1"):
        Ratings.from_frame(PAIRS.assign(position=[1, None, 2, 3]), order="position")
    with pytest.raises(InputError, match="not both"):
        Ratings.from_frame(PAIRS, order=True, timestamp="position")
