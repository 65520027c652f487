"""Evidence from a table of accounts, and from kinds of event."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shieldrec import Detector, InputError, attacks
from shieldrec.cli.main import main
from shieldrec.detection.accounts.identities import Identities
from shieldrec.detection.cohorts.sign_ups import log_ratio
from shieldrec.events import BOUGHT, REVIEWED, VIEWED


@pytest.fixture(scope="module")
def honest(genuine):
    return attacks.simulate_accounts(genuine, office=50)


@pytest.fixture(scope="module")
def clicks(genuine):
    return replace(genuine, values=None, scale=None)


def scan(log, fakes, accounts, **settings):
    """The verdict, the share of the fakes' ratings of the target that it removes, and the real ones."""
    whole = attacks.inject(log, fakes)
    verdict = Detector(**settings).fit_scan(whole, accounts=accounts)
    lost = ~verdict.keeps_rows(whole)
    aimed = fakes.item_ids.isin(fakes.targets)[fakes.items]
    return verdict, lost[len(log) :][aimed].mean(), lost[: len(log)].sum()


def test_log_ratio():
    ratios = log_ratio(np.array([4, 2, 1]), np.array([4, 4, 4]), np.array([0.5, 0.25, 0.5]))
    np.testing.assert_allclose(ratios, [4 * np.log(2), 2 * np.log(2) + 2 * np.log(2 / 3), 0])


def test_only_shared_keys_are_kept_whatever_the_order_of_rows():
    rows = pd.DataFrame({"user": [0, 1, 1, 2, 3, 4, 77], "device": ["x", "x", "y", "y", "y", "z", "z"]})
    users = pd.Index(map(str, range(10)))
    found, again = (Identities.of(frame, users) for frame in (rows, rows[::-1]))
    assert found.keys[:5].tolist() == [[1, -1], [0, 1], [0, -1], [0, -1], [-1, -1]] == again.keys[:5].tolist()
    assert found.columns["holders"].tolist() == [3, 2]
    assert found.notes == ("Users without a row in accounts: 5 of 10.",)
    with pytest.raises(InputError, match="No id in accounts"):
        Identities.of(rows, pd.Index(["somebody"]))


@pytest.mark.parametrize(
    ("attack", "evidence", "words"),
    [
        (attacks.Stolen(accounts=10, devices=3, nuke=True), "shared-keys", "share 3 keys (device)"),
        (attacks.Sampling(accounts=10, signup_days=2, stars="mixed"), "sign-ups", "signed up together"),
    ],
)
def test_ten_real_looking_accounts_lose_their_ratings_of_the_target(genuine, honest, attack, evidence, words):
    fakes = attack(genuine, seed=1)
    accounts = attacks.inject_accounts(honest, fakes)
    verdict, removed, real = scan(genuine, fakes, accounts)
    assert removed >= 0.9
    assert real <= 1
    assert verdict.campaigns["item"].tolist() == list(fakes.targets)
    assert words in verdict.items["reason"][0]
    assert (
        not scan(genuine, fakes, accounts, without=[evidence])[0]
        .items["reason"]
        .str.contains("came from")
        .any()
    )
    assert scan(genuine, fakes, accounts, allow=fakes.user_ids)[1] == 0


def test_one_address_convicts_new_accounts_and_not_an_office(clicks, honest):
    fakes = attacks.CoVisit(accounts=12, length=0)(clicks, seed=1)
    accounts = attacks.inject_accounts(honest, fakes)
    added = accounts["user"].isin(fakes.user_ids)
    accounts.loc[added, "ip"] = "one"
    verdict, removed, real = scan(clicks, fakes, accounts)
    assert (removed, real) == (1, 0)
    assert verdict.campaigns["item"].tolist() == list(fakes.targets)  # and not the bestseller

    staff = attacks.Stolen(accounts=12)(clicks, seed=1)
    office = honest.assign(ip=honest["ip"].mask(honest["user"].isin(staff.user_ids), "one"))
    verdict, removed, real = scan(clicks, staff, office)
    assert (removed, real) == (0, 0)
    assert verdict.items.set_index("item").loc[staff.targets[0], "status"] == "review"


def test_a_class_on_one_address_loses_nothing(clicks, honest):
    pupils = attacks.Classroom()(clicks, seed=1)
    accounts = attacks.inject_accounts(honest, pupils)
    accounts.loc[accounts["user"].isin(pupils.user_ids), "ip"] = "school"
    assert scan(clicks, pupils, accounts)[1:] == (0, 0)


def test_random_keys_change_no_verdict(poisoned, fitted):
    rng, users = np.random.default_rng(0), poisoned.user_ids
    keys = {name: rng.integers(pool, size=len(users)) for name, pool in (("device", 150), ("ip", 30))}
    verdict = Detector().fit_scan(poisoned, accounts=pd.DataFrame({"user": users} | keys))
    for table in ("users", "items", "dropped"):
        pd.testing.assert_frame_equal(getattr(verdict, table), getattr(fitted[1], table))


@pytest.mark.parametrize(("evidence", "idle"), [("idle-views", VIEWED), ("unbought-reviews", REVIEWED)])
def test_events_that_lead_nowhere_count_against_an_audience(genuine, clicks, evidence, idle):
    log = replace(clicks, values=np.ones(len(clicks))) if idle == VIEWED else genuine
    bought = np.random.default_rng(0).random(len(log)) < 0.6
    log = replace(log, events=(idle | BOUGHT * bought).astype(np.uint8))
    fakes = attacks.Stolen(accounts=20)(log, seed=1)
    fakes = replace(fakes, events=np.full(len(fakes), idle, np.uint8))
    verdicts = (scan(log, fakes, None, without=without)[0] for without in ([], [evidence]))
    within, without = (verdict.items.set_index("item").loc[fakes.targets[0], "score"] for verdict in verdicts)
    assert within > without + 0.01


def test_the_commands_take_accounts_and_store_no_key(genuine, honest, tmp_path, capsys):
    fakes = attacks.Stolen(accounts=10, devices=2, nuke=True)(genuine, seed=1)
    log, accounts, out = tmp_path / "log.csv", tmp_path / "accounts.csv", tmp_path / "out"
    attacks.inject(genuine, fakes).to_frame().to_csv(log, index=False)
    table = attacks.inject_accounts(honest, fakes)
    table.assign(device="secret" + table["device"], ip="secret" + table["ip"]).to_csv(accounts, index=False)
    given = [str(log), "--accounts", str(accounts), "--out"]
    assert main(["scan", *given, str(out / "scan"), "--state", str(out / "state"), "--fail-on-campaign"]) == 3
    assert not main(["explain", *given, str(out / "story"), "--item", str(fakes.targets[0])])
    assert "share 2 keys (device)" in (out / "story" / "report.html").read_text()
    assert "secret" not in "".join(capsys.readouterr())
    assert not any(b"secret" in file.read_bytes() for file in out.rglob("*.*"))
