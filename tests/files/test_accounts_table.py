import numpy as np
import pandas as pd
import pytest

from shieldrec import InputError
from shieldrec.files.accounts import as_accounts, read_accounts


def sharing(table):
    """For each column of keys, the sets of accounts that share one."""
    return {
        keys.name: sorted(
            holders
            for value in set(keys.values)
            if len(holders := sorted(table.user_ids[keys.owners[keys.values == value]])) > 1
        )
        for keys in table.keys
    }


def test_an_account_may_have_several_rows(tmp_path):
    path = tmp_path / "accounts.csv"
    path.write_text(
        "Customer ID;Sign-up date;Device;Last IP\n"
        "a;2024-03-15;secret1;10.0.0.1\n"
        "a;2024-03-14;secret2;10.0.0.1\n"
        "b;;secret2;0.0.0.0\n"
        "c;1970-01-01;unknown;0.0.0.0\n"
        "d;2024-03-14;unknown;10.0.0.1\n"
    )
    table = read_accounts(path)
    np.testing.assert_array_equal(table.created, [1710374400, np.nan, np.nan, 1710374400])
    assert sharing(table) == {"Device": [["a", "b"]], "Last IP": [["a", "d"]]}
    assert [keys.address for keys in table.keys] == [False, True]
    assert "secret" not in repr(table) + repr(table.keys)


def test_columns_that_describe_accounts_are_no_keys():
    users = np.arange(300)
    described = {"item": users // 2, "country": users // 2, "plan": users % 3, "last_login": users // 2}
    table = as_accounts(pd.DataFrame({"user": users, "token": users // 2, "card": users % 3} | described))
    assert [keys.name for keys in table.keys] == ["token", "card"]
    assert np.isnan(table.created).all()
    assert all(repr(name) in table.notes[0].partition("Neither")[2] for name in described)


@pytest.mark.parametrize(
    ("accounts", "message"),
    [
        ({"a": 1}, "accounts is a dict"),
        (pd.DataFrame({"user": []}), "no rows"),
        (pd.DataFrame([["a", "b"]]), "no header"),
        (pd.DataFrame({"device": ["a"], "ip": ["b"]}), "no user column"),
        (pd.DataFrame({"user": ["a", "b"], "created": ["2024-03-14", "soon"]}), "row 1.*'soon'"),
    ],
)
def test_bad_tables_are_refused(accounts, message):
    with pytest.raises(InputError, match=message):
        as_accounts(accounts)


@pytest.mark.parametrize(
    ("file", "keys"), [("deskdrop/events.csv.gz", ["sessionId"]), ("steam-reviews/reviews.csv.gz", [])]
)
def test_a_log_can_serve_as_its_own_table_of_accounts(data_folder, file, keys):
    assert [column.name for column in read_accounts(data_folder / file).keys] == keys
