import pytest

from shieldrec import InputError, read_ratings
from shieldrec.files import read_edges, read_forwards


@pytest.mark.parametrize("rows", ["1,2,3\n2,2,4\nTotal,2,7", "a,b,3\nc,b,4\nGrand total:,-,7"])
def test_a_full_row_of_totals_is_set_aside(write, rows):
    ratings = read_ratings(write(f"user,item,rating\n{rows}\n"))
    assert ratings.values.tolist() == [3, 4]
    assert "totals" in ratings.notes[-1]


def test_a_last_row_that_may_be_totals_is_refused(write):
    with pytest.raises(InputError, match=r"line 4, the last, starts with 'Sum'.*move it up"):
        read_ratings(write("user,item,rating\nann,b,1\nbo,b,2\nSum,2,3\n"))
    assert read_ratings(write("user,item,rating\nann,b,1\nSum,2,3\nbo,b,2\n")).n_users == 3


def test_a_user_named_total_stays(write):
    assert len(read_ratings(write("user,item,rating,time\ntotal,a,1,5\nbo,b,2,6\ntotal,b,3,\n"))) == 3


@pytest.mark.parametrize("rule", ["-,-,-,-", "-------,------,----,----", "--, --, --,"])
def test_rows_of_dashes_are_set_aside(write, rule):
    log = read_forwards(write(f"message,parent,user,time\n{rule}\n1,-,a,5\n2,1,b,6\n{rule}\n"))
    assert log["message"].tolist() == ["1", "2"]
    assert log.attrs["notes"][-1] == "Set aside 2 row(s) of dashes."


def test_ids_with_dashes_stay(write):
    assert read_edges(write("source,target\n-1,-\n-,a\n")).values.tolist() == [["-1", "-"], ["-", "a"]]


def test_lines_are_counted_past_a_rule(write):
    with pytest.raises(InputError, match="line 4: column 'rating' holds 'good'"):
        read_ratings(write("user  item  rating\n----  ----  ------\n1  2  3\n2  2  good\n"))
