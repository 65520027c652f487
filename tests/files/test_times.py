import numpy as np
import pytest

from shieldrec import InputError, read_ratings

MOMENT = 1585145472  # 25 March 2020, 14:11:12 UTC
MIDNIGHT = 1585094400


@pytest.fixture
def times(write):
    def read(*cells, header="user\titem\trating\ttime\n", **options):
        rows = "".join(f"u{row}\ti\t3\t{cell}\n" for row, cell in enumerate(cells))
        return read_ratings(write(header + rows), **options).times.tolist()

    return read


@pytest.mark.parametrize(
    ("spelling", "seconds"),
    [
        *((f"{MOMENT}{zeros}", MOMENT) for zeros in ("", ".0", "000", "000000", "000000000")),
        (f"{MOMENT + 1}", MOMENT + 1),  # float32 would lose this second
        (f"{MOMENT},25", MOMENT + 0.25),
        ("2020-03-25 14:11:12", MOMENT),
        ("2020-03-25T14:11:12.5Z", MOMENT + 0.5),
        ("2020-03-25T14:11:12.500000001Z", MOMENT + 0.5),
        ("2020-03-25T19:41:12+05:30", MOMENT),
        ("2020-03-25 10:41:12 -0330", MOMENT),
        ("2020-03-25 14:11:12 UTC", MOMENT),
        ("2020-03-25 14:11:12 +0000 UTC", MOMENT),
        ("2020-03-25 15:11:12 +0100 CET", MOMENT),
        ("2020/03/25 14:11:12", MOMENT),
        ("25.03.2020 14:11:12", MOMENT),
        ("3/25/2020 2:11:12 PM", MOMENT),
        ("Wed, 25 Mar 2020 14:11:12 GMT", MOMENT),
        ("Wed Mar 25 14:11:12 +0000 2020", MOMENT),
        ("Wed Mar 25 2020 15:11:12 GMT+0100 (CET)", MOMENT),
        ("August 25, 2020 at 12:30 am", 1598315400),
        ("Sat 25 Jan 2020 12:00 PM", 1579953600),
        ("20200325T141112Z", MOMENT),
        ("20200325141112", MOMENT),
        *(
            (day, MIDNIGHT)
            for day in ("2020-03-25", "20200325", "25/3/20", "03 25, 2020", "March 25, 2020", "25-Mar-20")
        ),
    ],
)
@pytest.mark.parametrize("header", ["user\titem\trating\ttime\n", ""])
def test_spellings(times, spelling, seconds, header):
    assert times(spelling, header=header) == [seconds]


def test_zones_units_and_spellings_may_differ_by_row(times):
    assert times("2020-03-25T16:11:12+02:00", "2020-03-25 14:11:12", "25 March 2020 14:11:12") == [MOMENT] * 3
    assert times(MOMENT, MOMENT * 1000) == [MOMENT] * 2


@pytest.mark.parametrize("known", [MOMENT, "2020-03-25 14:11:12", "25/03/2020 14:11:12"])
def test_a_row_may_have_no_time(times, known):
    np.testing.assert_array_equal(times(known, "", "NULL"), [MOMENT, np.nan, np.nan])


def test_day_or_month_first_is_never_guessed(times):
    with pytest.raises(InputError, match=r"line 2.*'01/02/2020'.*day-first or month-first"):
        times("01/02/2020")
    february, january = 1580515200, 1577923200
    assert (
        times("01/02/2020", time_format="day-first")
        == times("01/02/2020", time_format="%d/%m/%Y")
        == [february]
    )
    assert times("01/02/2020", time_format="month-first") == [january]
    assert times("01/02/2020", "13/02/2020")[0] == february
    assert times("01/02/2020", "01/13/2020")[0] == january


def test_spreadsheet_days_need_an_option(times):
    with pytest.raises(InputError, match="excel"):
        times(43915.5)
    assert times(43915.5, time_format="excel") == [MIDNIGHT + 43_200]


@pytest.mark.parametrize(
    "cells",
    [
        ("13/01/2020", "01/13/2020"),
        ("2020-03-25", "2020-13-01"),
        ("2020-03-25", "2020-02-30"),
        ("2020-03-25", "yesterday"),
        ("2020-03-25", "March 25"),
        ("2020-03-25", "14:11"),
        ("2020-03-25", "2020-03-25 14:11 CST"),
        ("2020-03-25", "20-03-25"),
        ("2020-03-25", "2020-03-25 25:00"),
        ("2020-03-25", "25 March 2020 14:11 CET"),
        (MOMENT, "inf"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(times, cells):
    with pytest.raises(InputError, match="line 3"):
        times(*cells)
