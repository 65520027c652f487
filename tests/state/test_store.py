import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pandas as pd
import pytest

from shieldrec import InputError, Ratings
from shieldrec.state import State
from shieldrec.state.rows import Rows


def test_a_campaign_stays_new_until_it_has_been_reported(site):
    site.add("f", range(6), "t1")
    with pytest.raises(OSError), site.state.scan(site.frame, judge=site.judge):
        raise OSError("the mail did not go")
    assert site.news(alerts=False) == site.news() == {"t1": (1, "new")}
    assert site.news() == {"t1": (1, "known")}


def test_the_keys_are_those_that_format_1_stores():
    ratings = Ratings.from_frame(pd.DataFrame({"user": ["7", "é"], "item": ["a", "b"]}))
    assert Rows(ratings).keys.tolist() == [1873638162587983888, 95475415804681682]


def killed_at(statement, work):
    """Whether a child process that does `work` came as far as that SQL statement, and was killed there."""
    if pid := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code != 0
    connect, counter = sqlite3.connect, count()

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA cache_size = 0")  # so that half a transaction reaches the file
        database.set_trace_callback(
            lambda sql: (
                sql.startswith(("REPLACE", "COMMIT", "CREATE"))
                and next(counter) == statement
                and os.kill(os.getpid(), signal.SIGKILL)
            )
        )
        return database

    try:
        sqlite3.connect = traced
        work()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_write_loses_no_decision_and_no_alert(site):
    site.add("fa", range(9), "t1"), site.add("fb", range(6), "t2")
    assert killed_at(1, site.scan)
    site.scan()
    for statement in count():
        if not killed_at(statement, lambda: site.state.review(confirm=[1], reject=[2])):
            break
        assert [record.outcome for record in site.state.findings()] == ["", ""]
    site.add("fc", range(7), "t3")
    for statement in count():
        if not killed_at(statement, site.scan):
            break
        assert [record.outcome for record in site.state.findings()][:2] == ["confirmed", "rejected"]
        assert not any(len(record.reported) for record in site.state.findings()[2:])
    assert statement > 10 and site.news() == {"t1": (1, "known"), "t3": (3, "known")}


def test_two_scans_take_turns_and_a_review_waits_for_neither(site):
    site.add("fa", range(9), "t1")
    site.scan()
    site.add("fb", range(6), "t2")
    scanning, reviewed = threading.Event(), threading.Event()

    def slow(ratings):
        scanning.set()
        assert reviewed.wait(60)
        return site.judge(ratings)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(site.news, judge=slow)
        assert scanning.wait(60)
        second = pool.submit(site.news)
        site.state.review(reject=[1])
        reviewed.set()
    assert first.result()["t2"] == (2, "new") and second.result() == {"t2": (2, "known")}


def test_the_last_verdict_is_kept(site):
    site.add("f", range(6), "t1"), site.add("u", range(7), "t2")
    verdict, kept = site.scan(), site.state.last_verdict(Ratings.from_frame(site.frame))
    for name in ("users", "campaigns", "dropped", "items"):
        pd.testing.assert_frame_equal(getattr(kept, name), getattr(verdict, name), check_dtype=False)
    assert kept.notes == () and kept.review_command("reject", item="a b").endswith("--reject 'item:a b'")
    site.state.review(reject=[1])
    later = site.state.last_verdict(Ratings.from_frame(site.frame.query("user != 'f0'")))
    assert later.flagged == verdict.flagged[1:] and len(later.notes) == 2


def test_a_bad_review_stores_nothing(site):
    with pytest.raises(InputError, match="holds no state"):
        site.state.review(confirm=[1])
    assert not site.state.folder.exists()
    site.add("f", range(6), "t1")
    site.scan()
    for reject, message in (([7], "no finding '7'"), ([1], "both confirmed and rejected")):
        with pytest.raises(InputError, match=message):
            site.state.review(confirm=[1], reject=reject)
    assert site.state.findings()[0].decision is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("user_version = 2", "upgrade ShieldRec"),
        ("application_id = 1", "another program"),
        (None, "not a database"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_and_left(site, change, message):
    site.scan()
    file = site.state.folder / "state.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute(f"PRAGMA {change}") if change else file.write_text("user,item\n" * 50)
    before = file.read_bytes()
    with pytest.raises(InputError, match=message):
        site.scan()
    assert file.read_bytes() == before
    site.state = State(file)
    with pytest.raises(InputError, match="is a file"):
        site.scan()
