"""Logs of events and invoices."""

import argparse

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldrec import InputError, Ratings, Scale, read_ratings
from shieldrec.cli.reading import add_reading_options, meaning_options
from shieldrec.events import BOUGHT, CANCELLED, ENGAGED, REVIEWED, VIEWED
from shieldrec.hosts import Listed
from shieldrec.tables.event_types import usual_type

SHOP = """customer_id,sku,event_type,stars,price,time
ann,pen,view,,2.5,1700000010
ann,pen,View,,2.5,1700000020
ann,pen,add_to_cart,,2.5,1700000030
ann,pen,purchase,,2.5,1700000040
ann,pen,view,,2.5,1700000050
ann,ink,purchase,,9,1700000060
ann,ink,refund,,9,1700000070
bob,pen,view,,2.5,1700000080
bob,pen,purchase,,2.5,1700000090
bob,pen,cancelled,,2.5,1700000100
bob,pad,review,1,4,1700000110
bob,pad,review,4,4,1700000120
bob,,search,,,1700000130
,pad,view,,4,1700000140
cat,pad,purchase,,4,1700000150
cat,pad,review,5,4,1700000160
"""
INVOICES = """InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country
901,A1,Mug,6,2021-03-01 08:26,2.55,17,France
901,B2,Tray,2,2021-03-01 08:26,3.39,17,France
902,A1,Mug,3,2021-03-02 09:00,2.10,17,France
C903,A1,Mug,-4,2021-03-03 09:00,2.55,17,France
C903,B2,Tray,-2,2021-03-03 09:00,3.39,17,France
904,B2,Tray,1,2021-03-04 10:00,3.39,,Spain
C905,B2,Tray,-1,2021-03-05 10:00,3.39,18,Spain
906,A1,Mug,1,2021-03-06 10:00,2.55,18,Spain
"""


def by_pair(ratings, array="values"):
    pairs = zip(ratings.user_ids[ratings.users], ratings.item_ids[ratings.items], strict=True)
    return {f"{user} {item}": one for (user, item), one in zip(pairs, getattr(ratings, array), strict=True)}


def events(*words, **columns):
    return pd.DataFrame({"user": "u", "item": "i", "event": words, **columns})


def test_a_shops_export_needs_no_option(write):
    log = read_ratings(write(SHOP))
    assert by_pair(log) == {"ann pen": 11, "bob pen": 1, "bob pad": 4, "cat pad": 7}
    assert log.events.tolist() == [VIEWED | ENGAGED | BOUGHT, VIEWED | CANCELLED, REVIEWED, BOUGHT | REVIEWED]
    assert (log.times - 1_700_000_000).tolist() == [10, 80, 120, 160]
    assert log.scale is None and by_pair(log.reviews()) == {"bob pad": 4, "cat pad": 5}
    assert "'refund' as cancellation (-5)" in " ".join(log.notes)


@pytest.mark.parametrize("returned", ["-4", "(4)", "4-"])
def test_returns_come_off_an_invoices_quantities(write, returned):
    log = read_ratings(write(INVOICES.replace("-4", returned)))
    assert by_pair(log) == {"17 A1": 5, "18 A1": 1}
    assert log.events.tolist() == [BOUGHT | CANCELLED, BOUGHT]


@pytest.mark.parametrize(("text", "pair", "rows"), [(SHOP, ("ann", "pen"), 5), (INVOICES, ("17", "A1"), 3)])
def test_a_dropped_pair_loses_every_event_and_nothing_else_goes(write, text, pair, rows):
    frame = pd.read_csv(write(text), dtype=str)
    verdict = Listed(pairs=[pair]).scan(Ratings.from_frame(frame))
    lost = frame.drop(verdict.clean(frame).index)
    assert len(lost) == rows and all(set(pair) <= set(row) for row in lost.to_numpy())


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("VIEW pv product_viewed view_item click", "view"),
        ("addtocart AddToBasket cart_add begin_checkout", "cart"),
        ("buy transaction order_placed Purchased order_completed", "purchase"),
        ("canceled order_cancelled returned Refund", "cancellation"),
        ("fav BOOKMARK add_to_wishlist comment_created", "like"),
        ("remove_from_cart", "uncart"),
        ("view_item_list session_start", "ignore"),
    ],
)
def test_usual_words(words, name):
    assert {usual_type(word).name for word in words.split()} == {name}


@pytest.mark.parametrize(
    ("words", "weights", "value"),
    [
        (["view", "buy"], {"purchase": 10}, 11),
        (["view", "buy", "return"], {"Buy": 10}, 1),
        (["view", "return"], None, 1),
        (["view", "cart", "remove_from_cart"], {"cart": 4}, 1),
        (["view", "ping", "ping"], {"ping": 0.25}, 1.5),
        ([1, 4], {"1": "view", 4: "purchase"}, 6),
    ],
)
def test_weights(words, weights, value):
    assert Ratings.from_frame(events(*words), weights=weights).values.tolist() == [value]


def test_weights_on_the_command_line():
    add_reading_options(parser := argparse.ArgumentParser())
    options = meaning_options(parser.parse_args(["--weight", "buy=9", "--weight", "ping=ignore"]))
    assert options["weights"] == {"buy": 9, "ping": "ignore"}
    with pytest.raises(InputError, match="purchase=10"):
        meaning_options(parser.parse_args(["--weight", "buy"]))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (events("view", "ping", "pong"), {}, "row 1 .*'ping', which is no known event. Nor is 'pong'"),
        (events("view", "ping", rating=[4, 5]), {}, "no known event"),
        (events("view", None), {}, "holds nothing"),
        (events("buy", "refund"), {}, "every event is cancelled"),
        (events("view", action="buy"), {}, "could both be the event"),
        (events("view", "buy", stars_given=[None, 4]), {}, "may be the rating"),
        (events("view"), {"weights": {"view": "heavy"}}, "give a number"),
        (events("view"), {"weights": [1]}, "give a mapping"),
        (events("view")[["user", "item"]], {"weights": {"view": 2}}, "no column of events"),
    ],
)
def test_what_is_unclear_is_asked(frame, options, message):
    with pytest.raises(InputError, match=message):
        Ratings.from_frame(frame, **options)


def test_the_column_can_be_left_out():
    log = Ratings.from_frame(events("ping", "refund", quantity=[2, 3]), event=False)
    assert (log.values.tolist(), log.events) == ([3], None)


def test_quantities_multiply_and_a_cancelled_order_takes_back_no_other():
    frame = events("view", "purchase", "return", "purchase", qty=[None, 4, 1, -1])
    assert Ratings.from_frame(frame).values.tolist() == [11]
    orders = events("delivered", "cancelled").rename(columns={"event": "order_status"})
    assert Ratings.from_frame(orders).values.tolist() == [5]


def test_a_shelf_beside_ratings_is_no_event():
    frame = pd.DataFrame({"user": list("abc"), "item": "i", "rating": [3, 4, 5]})
    assert Ratings.from_frame(frame.assign(status=["completed", "completed", "dropped"])).events is None


def test_without_a_header_an_items_category_is_no_rating(write):
    rows = (f"{n},{n % 40},{n % 4 + 7},{['pv', 'buy'][n % 3 == 0]},{1_600_000_000 + n}\n" for n in range(200))
    log = read_ratings(write("".join(rows)))
    assert (log.scale, log.stars, set(log.values)) == (None, None, {1, 5})


def test_zero_beside_a_view_is_no_rating():
    log = Ratings.from_frame(events("view", "review", "review", item=list("abc"), rating=[0, 2, 5]))
    assert (len(log), by_pair(log.reviews()), log.star_scale.low) == (3, {"u b": 2, "u c": 5}, 2)


@pytest.mark.parametrize("column", [{"event": ["purchase", "review"]}, {"verified_purchase": [True, False]}])
def test_pairs_that_all_have_stars_are_ratings(column):
    log = Ratings.from_frame(pd.DataFrame({"user": "u", "item": ["a", "b"], "rating": [4, 5], **column}))
    assert (log.values.tolist(), log.scale, log.stars) == ([4, 5], Scale(4, 5, 1), None)
    assert log.events.tolist() == [BOUGHT | REVIEWED, REVIEWED]


ROW = st.tuples(
    *[st.integers(0, 2)] * 2, st.sampled_from(["view", "buy", "cancel", "review"]), st.integers(1, 3)
)


@given(st.lists(ROW, max_size=30), st.randoms())
def test_row_order_plays_no_part(rows, random):
    def read(rows):
        frame = pd.DataFrame([(9, 9, "view", 1), *rows], columns=["user", "item", "event", "timestamp"])
        stars = (frame["timestamp"] + frame["user"]).where(frame["event"] == "review")
        log = Ratings.from_frame(frame.assign(rating=stars))
        return {name: by_pair(log, name) for name in log.arrays}

    np.testing.assert_equal(read(rows), read(random.sample(rows, len(rows))))


@pytest.mark.parametrize(
    ("file", "pairs"), [("deskdrop/events.csv.gz", 40_710), ("retailrocket/events.csv.gz", 77_230)]
)
def test_public_logs(data_folder, file, pairs):
    log = read_ratings(data_folder / file)
    assert len(log) == pairs and log.events.all()
