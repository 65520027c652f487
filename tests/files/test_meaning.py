"""No value or column changes what a log means without a word."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from shieldrec import InputError, Ratings, Scale, read_ratings
from shieldrec.files import as_ratings

STARS = [1, 2, 3, 3, 4, 4, 4, 5, 5]


def log(rows=120, **columns):
    """Distinct pairs. Each of `columns` is drawn from the values given."""
    rng = np.random.default_rng(0)
    drawn = {name: rng.choice(values, rows) for name, values in columns.items()}
    return pd.DataFrame({"user": np.arange(rows) // 7, "item": np.arange(rows) % 40} | drawn)


def with_strays(levels, rows, strays):
    frame = log(rows, rating=np.array(levels, float))
    frame.loc[: len(strays) - 1, "rating"] = strays
    return frame


@pytest.mark.parametrize(
    ("levels", "rows", "strays"),
    [
        *((STARS, 20_000, strays) for strays in ([7], [6], [0], [5.5], [10], [-3], [7] * 30, [0, 7, 9, 255])),
        (STARS, 120, [7]),
        (STARS, 120, [10]),
        ([0, 1], 120, [7]),
        (range(1, 11), 2000, [44, 55, 77, 99]),
        (range(0, 101, 10), 120, [255] * 8),
        (range(101), 5000, [150]),
        (np.linspace(-10, 10, 2001), 5000, [25]),
    ],
)
def test_a_few_strays_never_set_the_scale(levels, rows, strays):
    frame = with_strays(levels, rows, strays)
    for data in (frame, sparse.coo_array((frame["rating"], (frame["user"], frame["item"])))):
        with pytest.raises(InputError, match=rf"holds {strays[0]:g}.*stands apart.*unrated="):
            as_ratings(data)
    kept = Ratings.from_frame(frame, unrated=strays)
    assert (len(kept), kept.scale) == (rows - len(strays), Scale.of(frame["rating"][len(strays) :]))


@pytest.mark.parametrize(
    ("levels", "rows", "rare"),
    [([3, 4, 5], 5000, [1]), ([1, 2, 3], 100, [5]), ([1, 2], 5000, [3]), ([1, 1, 1, 2], 5000, [5] * 100)],
)
def test_a_rare_end_of_a_usual_scale_is_a_rating(levels, rows, rare):
    assert len(as_ratings(with_strays(levels, rows, rare))) == rows


@pytest.mark.parametrize("rows", [50, 1000, 20_000])
def test_a_thin_tail_is_not_stray(rows):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        for values in (rng.geometric(0.5, rows), rng.normal(3, 1, rows), rng.binomial(9, 0.7, rows) + 1):
            assert as_ratings(log(rows).assign(rating=values)).values.max() == values.max()


def test_an_odd_fraction_does_not_set_the_step():
    assert as_ratings(with_strays(STARS, 500, [3.7])).scale == Scale(1, 5, 1)
    assert as_ratings(with_strays(STARS, 500, [3.5] * 20)).scale == Scale(1, 5, 0.5)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("thumb", {"up": 1, "down": 0}),
        ("reaction", {"Like": 1, "Dislike": 0}),
        ("verdict", {"Recommended": 1, "Not Recommended": 0}),
        ("review", {"1 star": 1, "4 stars": 4, "4.5 out of 5 stars": 4.5}),
        ("note", {"2/5": 2, "5/5": 5}),
        ("shown", {"\u2605\u2606\u2606": 1, "\u2605\u2605\u2605": 3}),
        ("label", {0: 0, 1: 1}),
        ("clicked", {False: 0, True: 1}),
    ],
)
def test_a_column_of_opinions_is_asked_about_and_then_read(write, name, values):
    frame = log(**{name: list(values)})
    path = write(frame.to_csv(index=False))
    with pytest.raises(InputError, match=f"column '{name}' holds .*rating=False"):
        read_ratings(path)
    assert read_ratings(path, rating=name).values.tolist() == frame[name].map(values).tolist()
    assert read_ratings(path, rating=False).values is None


def test_a_thumb_among_stars_is_not_one_star():
    with pytest.raises(InputError, match="'good'"):
        as_ratings(log(rating=["good", "4 stars"]))


def test_the_advice_on_a_click_label_keeps_the_clicks():
    frame = log(label=[0, 1])
    with pytest.raises(InputError, match="unrated=0 and implicit=True"):
        Ratings.from_frame(frame)
    clicks = Ratings.from_frame(frame, rating="label", unrated=0, implicit=True)
    assert (len(clicks), clicks.scale) == (frame["label"].sum(), None)


@pytest.mark.parametrize("words", [["hoch", "runter"], ["like", "dislike"]])
def test_words_that_may_not_show_interest_are_asked_about(words):
    with pytest.raises(InputError, match="change what a row means"):
        as_ratings(log(feedback=words))


def test_one_odd_event_in_a_long_log_is_found():
    frame = log(50_000, event=["view"])
    frame.loc[1, "event"] = "grumble"
    with pytest.raises(InputError, match="'grumble'"):
        as_ratings(frame)


def test_kinds_of_interest_context_and_labels_leave_interactions(write):
    events = ["VIEW", "add_to_cart", "Purchased", "like", "COMMENT CREATED"]
    frame = log(
        event=events, device=["ios", "web"], split=["train", "test"], filtered=[0, 1], position=range(9)
    )
    frame = frame.assign(age=frame["user"] + 20, shelf=(frame["item"] % 2).map({0: "top", 1: "low"}))
    assert as_ratings(frame.drop(columns="event")).to_frame().equals(frame[["user", "item"]])
    headless = read_ratings(write(frame.iloc[:, :3].to_csv(index=False, header=False)))
    assert headless.values.tolist() == as_ratings(frame).values.tolist() and headless.scale is None


DAYS = ["2020-03-25", "2021-01-02"]


def test_the_only_column_of_dates_is_the_time():
    frame = log(rating=STARS, changed=DAYS, release_day=DAYS)
    frame["first_seen"] = np.array(DAYS)[frame["user"] % 2]
    assert set(as_ratings(frame).times) == {1585094400, 1609545600}
    assert Ratings.from_frame(frame, infer=False).times is None


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"begun": DAYS, "ended": DAYS}, "could both be the timestamp"),
        ({"seen": [1585094400, 1609545600]}, "may be the timestamp"),
        ({"review_date": [43915, 44198]}, "may be the timestamp"),
        ({"weight": [1, 2], "given_rating": STARS}, "could both be the rating"),
    ],
)
def test_a_column_that_may_have_a_role_is_asked_about(columns, message):
    with pytest.raises(InputError, match=message):
        as_ratings(log(**columns))


@pytest.mark.parametrize(("first", "second"), [("asin", "parent_asin"), ("item_id", "product_id")])
def test_two_keys_for_the_item_are_asked_about_unless_they_agree(first, second):
    frame = log().rename(columns={"item": first})
    assert as_ratings(frame.assign(**{second: frame[first] + 100})).n_items == 40
    frame[second] = frame[first] // 2
    with pytest.raises(InputError, match=f"'{first}' and column '{second}' could both be the item"):
        as_ratings(frame)
    assert Ratings.from_frame(frame, item=second).n_items == 20


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("words", [["star"], ["gesehen", "gekauft"]])
def test_events_in_the_place_of_ids_are_asked_about(write, place, words):
    frame = log(event=words, day=DAYS)
    frame.insert(place, "event", frame.pop("event"))
    with pytest.raises(InputError, match=f"column {place + 1} holds a few words"):
        read_ratings(write(frame.to_csv(index=False, header=False)))


def test_a_rating_beside_a_record_id_is_found(write):
    assert read_ratings(write("_id,movie_id,rating_val,user_id\nx,a,8,u\ny,b,6,u\n")).values.tolist() == [
        8,
        6,
    ]


def test_rows_without_an_id_can_be_set_aside(write):
    path = write("user,item,rating\n1,a,3\n2,,4\n,c,\n3,b,5\n")
    with pytest.raises(InputError, match=r"line 4.*skip_missing_ids=True"):
        read_ratings(path)
    ratings = read_ratings(path, skip_missing_ids=True)
    assert ratings.to_frame().values.tolist() == [["1", "a", 3], ["3", "b", 5]]
    assert (ratings.n_users, ratings.notes[-1]) == (2, "Set aside 2 row(s) without a user or an item.")


@pytest.mark.parametrize(
    "twins", [("ann", "ANN"), ("Zo\u00eb", "Zoe\u0308"), ("7", "7.0"), ("o'b", "o\u2019b")]
)
def test_ids_that_look_alike_are_kept_apart_and_noted(write, twins):
    ratings = read_ratings(write("user,item\n{},1\n{},1\n".format(*twins)))
    assert tuple(ratings.user_ids) == twins
    assert "look alike" in ratings.notes[-1]


def test_a_caller_without_options_is_sent_to_the_reader_that_has_them(write):
    frame = with_strays(STARS, 120, [7])
    for data, reader in ((frame, "Ratings.from_frame"), (write(frame.to_csv(index=False)), "read_ratings")):
        with pytest.raises(InputError, match=rf"unrated=7\. .*shieldrec\.{reader}") as error:
            as_ratings(data)
        assert "--" not in str(error.value)


def test_repeated_pairs_can_be_kept_for_training():
    frame = pd.DataFrame({"user": [1, 2, 1], "item": [5, 5, 5], "rating": [3.0, 4.0, 2.0]})
    assert as_ratings(frame, repeats=True).to_frame().equals(frame)
