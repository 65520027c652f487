"""clean.csv is the input's own cells, whatever its form. A stand-in takes the detector's place."""

import datetime
import json

import openpyxl
import pandas as pd
import pytest

from shieldrec import Verdict
from shieldrec.cli.main import main

ORDERS = """\
Customer ID, sku ,quantity,date,remark,
007,a,2,2020-03-25T14:11:12+05:30,"so ""so"", really",
007,a,3.0,2020-03-26T09:00:00-08:00,"two
lines",
bo,b,1,,=1+1,
bo,c,1,2020-03-27T09:00:00Z, NA ,
cy,a,4,2020-03-28T09:00:00Z,,
"""


@pytest.fixture
def clean(tmp_path, monkeypatch):
    def scan(content, *options, name="log.csv", flagged=(), dropped=()):
        def fit_scan(detector, ratings, **_):
            users = pd.DataFrame({"user": ratings.user_ids, "score": 0.0, "campaign": pd.NA, "reason": ""})
            lost = pd.DataFrame([(*pair, 1) for pair in dropped], columns=["user", "item", "campaign"])
            return Verdict(users.assign(flagged=users["user"].isin(flagged)), dropped=lost)

        monkeypatch.setattr("shieldrec.Detector.fit_scan", fit_scan)
        monkeypatch.setattr("shieldrec.report.scan_page.write_report", lambda *_, **__: None)
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        assert main(["scan", str(tmp_path / name), "--out", str(tmp_path / "out"), *options]) == 0
        return (tmp_path / "out" / "clean.csv").read_text(encoding="utf-8")

    return scan


def test_with_nothing_removed_it_is_the_input(clean):
    assert clean(ORDERS) == ORDERS


def test_every_row_of_a_removed_user_or_pair_goes(clean, monkeypatch):
    monkeypatch.setattr("shieldrec.files.input_rows.BATCH_ROWS", 2)
    lines = ORDERS.splitlines(keepends=True)
    assert clean(ORDERS, flagged=["cy"], dropped=[("007", "a"), ("bo", "c")]) == lines[0] + lines[4]


def test_rows_that_were_set_aside_stay_unless_their_user_goes(clean):
    kept, options = "user,item,rating\na,x,4\na,y,0\n,x,3\na,,2\n", ("--unrated=0", "--skip-missing-ids")
    assert clean(kept + "b,x,5\nb,y,0\nb,,1\n", *options, flagged=["b"]) == kept


def test_a_file_without_a_header_gets_none(clean):
    assert (
        clean("1::07::4.0::881250949\n2::07::3,5::881250950\n")
        == '1,07,4.0,881250949\n2,07,"3,5",881250950\n'
    )


def test_parquet_keeps_its_digits_zones_and_lists(clean):
    frame = pd.DataFrame({"user": [2**60 + 1, 2], "item": pd.Categorical(["a", "b"]), "rating": [4.0, 0.1]})
    time = pd.to_datetime(["2020-03-25 23:11:12.000000001", None]).tz_localize("Asia/Tokyo")
    content = frame.assign(time=time, tags=[["x", "y"], None], paid=[True, False]).to_parquet()
    assert clean(content, name="log.parquet").splitlines() == [
        "user,item,rating,time,tags,paid",
        f'{2**60 + 1},a,4.0,2020-03-25 23:11:12.000000001+0900,"[""x"", ""y""]",true',
        "2,b,0.1,,,false",
    ]


@pytest.mark.parametrize("listed", [True, False])
def test_json_keeps_its_values(clean, listed):
    rows = [
        {"user": "07", "item": 1, "rating": 4.0, "seen": None, "photos": [{"width": 2}], "paid": True},
        {
            "user": "b",
            "item": 2,
            "rating": 2.5,
            "seen": "2020-03-25T10:00:00+01:00",
            "photos": [],
            "paid": False,
        },
    ]
    content = json.dumps(rows) if listed else "\n".join(map(json.dumps, rows))
    assert clean(content, name="log.json").splitlines() == [
        "user,item,rating,seen,photos,paid",
        '07,1,4.0,,"[{""width"": 2}]",true',
        "b,2,2.5,2020-03-25T10:00:00+01:00,[],false",
    ]


def test_a_workbook_keeps_its_values(clean, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["user", "item", "rating", "date", "price"])
    book.active.append(["07", 1, 4.5, datetime.datetime(2020, 3, 25, 14, 11), 0.1])
    book.save(tmp_path / "log.xlsx")
    assert clean(None, name="log.xlsx") == "user,item,rating,date,price\n07,1,4.5,2020-03-25 14:11:00,0.1\n"


def test_a_cluster_writes_the_same_rows(clean, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("shieldrec.detection.cluster.sources.PART_ROWS", 2)
    monkeypatch.setattr("shieldrec.cli.scan_cluster.write_brief_report", lambda *_: None)
    frame = pd.DataFrame({"user": ["a", "b", None, "a", "c", "b"], "item": [1, 1, 2, 1, 2, 2], "rating": 4.5})
    frame = frame.assign(
        time=pd.date_range("2020-03-25", periods=6, tz="Asia/Tokyo", unit="ms"), remark="so, so"
    )
    frame.to_parquet(tmp_path / "log.parquet", row_group_size=2)
    verdict = {"name": "log.parquet", "flagged": ["c"], "dropped": [("b", "2")]}
    alone = clean(None, "--skip-missing-ids", **verdict)
    assert alone.splitlines()[1:] == [
        f'{pair},4.5,2020-03-{day} 00:00:00.000+0900,"so, so"'
        for day, pair in enumerate(["a,1", "b,1", ",2", "a,1"], 25)
    ]
    with distributed.LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster:
        assert clean(None, "--skip-missing-ids", "--scheduler", cluster.scheduler_address, **verdict) == alone
