"""Logs that are not one rating a line."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldrec.errors import InputError
from shieldrec.tables.table import Table

_ID = re.compile(rb"[a-zA-Z_-]*\d[\w-]*").fullmatch


def parse_user_lists(data: bytes, source: str) -> Table | None:
    """A user and then their items on each line, as LightGCN has them, as a row per item. Otherwise None.

    The first lines must hold ids alone, start with distinct ones, and differ in length as no table's do.
    """
    if block := re.match(rb"\s*([a-zA-Z]*\d\w*):[\r\n]", data[:200]):
        raise InputError(
            f"{source} has a line for an item, '{block[1].decode()}:', and then its ratings, as in the "
            "Netflix Prize. Write each rating on a line with its item: user, item, rating, time."
        )
    head = [ids for line in data[: 2**20].splitlines()[:200] if (ids := line.replace(b",", b" ").split())]
    lengths = np.unique([len(ids) for ids in head], return_counts=True)[1]
    if len(lengths) < 3 or lengths.max() > 0.8 * len(head) or len({ids[0] for ids in head}) < len(head):
        return None
    if max(map(len, head)) < 5 or not all(_ID(name) for ids in head for name in ids):
        return None
    lines = pa.chunked_array([data.replace(b",", b" ").splitlines()], pa.string())
    lists = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    items = pc.list_slice(lists, 1)
    line = pc.list_parent_indices(items).to_numpy()
    columns = [pc.list_element(lists, 0).take(line), pc.list_flatten(items)]
    note = "Took each line as a user and then their items, in order."
    return Table(source, ["user", "item"], columns, lambda row: f"line {line[row] + 1}", [note], lines=data)
