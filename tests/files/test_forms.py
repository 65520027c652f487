"""Every ordinary way to write each kind of table gives what the clean file gives."""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

from shieldrec import InputError, files

TABLES = {
    "ratings": [
        ["userId", "movieId", "rating", "timestamp"],
        ["1", "0451", 3.5, 1600000000],
        ["1", "7", 4, 1600086400],
        ["José", "0451", 2.5, 1600200000],
        ["NA", "9", 5, 1601300000],
    ],
    "labels": [["user", "label"], ["007", 1], ["b", 0], ["4", 1]],
    "scores": [["id", "score"], ["007", 0.5], ["b", -2], ["4", 7]],
    "items": [
        ["movieId", "title", "genres"],
        ["1", "Amélie", "Comedy|Romance"],
        ["02", "Up", "Action"],
        ["3", "Heat", "Crime"],
    ],
    "edges": [["source", "target", "weight"], ["1", "02", 0.5], ["02", "3", 1], ["3", "1", 2]],
    "forwards": [
        ["message", "parent", "user", "time"],
        ["2", "1", "05", 1600000000],
        ["3", "2", "6", 1600000060],
    ],
    "profiles": [["account", "followers", "ratio", "lang"], ["01", 12, 0.5, "en"], ["2", 3, 1.25, "it"]],
}


def text(rows, separator=",", end="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


FORMS = {
    "tabs.tsv": lambda rows: text(rows, "\t"),
    "semicolons.csv": lambda rows: text(rows, ";"),
    "pipes.txt": lambda rows: text(rows, "|", cell=lambda cell: f'"{cell}"'),
    "colons.dat": lambda rows: text(rows, "::"),
    "spaces.txt": lambda rows: text(rows, " "),
    "aligned.txt": lambda rows: text(rows, "  ", cell=lambda cell: f"{cell:>12}"),
    "padded.csv": lambda rows: text(rows, " , "),
    "decimal-commas.csv": lambda rows: text(rows, ";").replace(".", ","),
    "decimal-commas.tsv": lambda rows: text(rows, "\t").replace(".", ","),
    "decimal-commas.txt": lambda rows: text(rows, " ").replace(".", ","),
    "bom.csv": lambda rows: "\ufeff" + text(rows),
    "crlf.csv": lambda rows: text(rows, end="\r\n"),
    "cr.csv": lambda rows: text(rows, end="\r"),
    "unended.csv": lambda rows: text(rows).strip(),
    "title.csv": lambda rows: "Our export, by user\nMade on 2024-01-05\n\n" + text(rows),
    "sheet-title.csv": lambda rows: "Export" + "," * (len(rows[0]) - 1) + "\n" + text(rows),
    "comments.tsv": lambda rows: "# A table\n# Rows: 4 Columns: 3\n# " + text(rows, "\t"),
    "blank-rows.csv": lambda rows: "\n" + text(rows, end="\n\n  \n" + "," * (len(rows[0]) - 1) + "\n"),
    "quoted.csv": lambda rows: text(rows, cell=lambda cell: f'"{cell}"'),
    "trailing.csv": lambda rows: text(rows[:1]) + text(rows[1:], end=",\n"),
    "reversed.csv": lambda rows: text([row[::-1] for row in rows]),
    "indexed.csv": lambda rows: text([[number or "", *row] for number, row in enumerate(rows)]),
    "joined.csv": lambda rows: text([*rows[:2], rows[0], *rows[2:]]),
    "plain.csv.gz": lambda rows: gzip.compress(text(rows).encode()),
    "plain.csv.bz2": lambda rows: bz2.compress(text(rows).encode()),
    "plain.csv.xz": lambda rows: lzma.compress(text(rows).encode()),
    "plain.zip": lambda rows: zipped(table=text(rows)),
    "lines.jsonl": lambda rows: "\n".join(map(json.dumps, records(rows))),
    "lines.json.gz": lambda rows: gzip.compress("\n".join(map(json.dumps, records(rows))).encode()),
    "list.json": lambda rows: json.dumps(records(rows), indent=1),
    "table.parquet": lambda rows: pd.DataFrame(records(rows)).to_parquet(),
    "book.xlsx": lambda rows: workbook([["Export"], [], *rows]),
}
NAMED_FORMS = {
    "upper.csv": lambda rows: text([[name.upper() for name in rows[0]], *rows[1:]]),
    "extra.csv": lambda rows: text([["note", *rows[0]], *(['"a, ""b""\nc"', *row] for row in rows[1:])]),
    "bare.csv": lambda rows: text(rows[1:]),
    "bare.txt": lambda rows: text(rows[1:], " "),
    "bare-title.tsv": lambda rows: "Our export\n" + text(rows[1:], "\t"),
}


def read(kind, path, **options):
    result = getattr(files, f"read_{kind}")(path, **options)
    result = result.to_frame() if kind == "ratings" else result
    return result if isinstance(result, dict) else result.to_dict("records")


@pytest.mark.parametrize(
    ("kind", "name"),
    [(kind, name) for kind in TABLES for name in (FORMS if kind == "profiles" else FORMS | NAMED_FORMS)],
)
def test_a_form_reads_as_the_clean_file(write, kind, name):
    rows = TABLES[kind]
    assert read(kind, write((FORMS | NAMED_FORMS)[name](rows), name)) == read(kind, write(text(rows)))


@pytest.mark.parametrize("kind", ["ratings", "edges", "forwards", "profiles"])
def test_the_clean_file_reads_as_written(write, kind):
    assert [list(row.values()) for row in read(kind, write(text(TABLES[kind])))] == TABLES[kind][1:]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_an_option(write, encoding):
    path = write(text(TABLES["items"]).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read("items", path)
    assert read("items", path, encoding=encoding)[0]["title"] == "Amélie"


def test_a_workbook_with_two_tables_needs_a_sheet(write):
    path = write(workbook(TABLES["ratings"], TABLES["labels"]), "book.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read("labels", path)
    assert read("labels", path, sheet="S1") == {"007": 1, "b": 0, "4": 1}


def test_a_folder_of_parquet_files_is_one_table(tmp_path):
    for number, row in enumerate(records(TABLES["ratings"])):
        pd.DataFrame([row]).astype({"rating": float}).to_parquet(tmp_path / f"part-{number}.parquet")
    assert len(files.read_ratings(tmp_path)) == 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "user,item\n", "no rows"),
        ("a.csv", "hello\nworld\n", "no table"),
        ("a.csv", b"\0\1\2", "NUL"),
        ("a.csv", "user,item,rating\n1,2,3\n\n4,5\n6,7,1\n", "line 4: '4,5' has 2 fields"),
        ("a.csv", "1,2\n3,4,5\n6,7,1\n8,9,2\n", "line 1"),
        ("a.csv", "user,item,rating\n1,2,3,5\n2,2,4,5\n", "header has 3 names"),
        ("a.csv", 'user,item,text\n1,2,"Good\n3,4,bad\n5,6,so "so\n', "line 2: a quotation mark"),
        ("a.csv", 'user,item,text\n1,2,"Good\n3,4,bad\n5,6,12"\n', "line 2: a quotation mark takes in"),
        ("a.txt", "7:\n1,3,2005-01-02\n2,4,2005-01-03\n", "Netflix Prize"),
        ("a.csv.gz", gzip.compress(b"1,2,3\n" * 50)[:-9], "cannot be read"),
        ("a.csv.xz", b"no", "cannot be read"),
        ("a.zip", zipped(a="1,2,3", b="1,2,3"), "holds 2 files"),
        ("a.parquet", "1,2,3", "as Parquet"),
        ("a.xlsx", "1,2,3", "as a workbook"),
        ("a.xls", "1,2,3", "Save it as xlsx"),
        ("a.jsonl", '{"user": 1, "item": 2}\n{"user": 1,\n', "line 2: not valid JSON"),
        ("a.mtx", "%%MatrixMarket matrix\n3 3 1\n1 1 4\n", "from_matrix"),
        ("a.jsonl", "".join(f'{{"k{n}": 1}}\n' for n in range(10_001)).encode(), "over 10,000 columns"),
        ("a.json", "[1, 2]", "not a record"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_broken_file_gets_a_message(write, name, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        files.read_ratings(write(content, name))


def test_a_missing_file_a_folder_and_a_file_over_the_limit(write, tmp_path, monkeypatch):
    monkeypatch.setattr("shieldrec.files.source.MOST_BYTES", 5)
    for path, message in {
        tmp_path / "no.csv": "no such file",
        tmp_path: "folder",
        write("1,2,3\n"): "limit",
    }.items():
        with pytest.raises(InputError, match=message):
            files.read_ratings(path)


@pytest.mark.parametrize("header", ["", "user\titem\trating\n"])
@pytest.mark.parametrize("names", [['"open', "b", 'single 12"'], ['"open', "b", "c"], ['"Al" Y', '"H"', "c"]])
def test_a_quotation_mark_in_a_name_between_tabs_is_text(write, header, names):
    path = write(header + text([[user, name, 4] for user, name in enumerate(names, 1)], "\t"), "a.tsv")
    assert files.read_ratings(path).item_ids.tolist() == names


def test_fields_between_tabs_may_still_be_quoted(write):
    for names in (['say "hi"', "b"], ["two\nlines", "a\ttab"]):
        content = pd.DataFrame({"user": [1, 2], "item": names}).to_csv(sep="\t", index=False)
        assert files.read_ratings(write(content)).item_ids.tolist() == names


def test_an_option_settles_what_quotation_marks_mean(write):
    path = write('user,item\n1,"a\n2,b"\n')
    assert [len(files.read_ratings(path, quoted=quoted)) for quoted in (True, False)] == [1, 2]


def test_a_doubled_separator_makes_no_columns(write):
    assert read("ratings", write("1\t\t7\t\t5.5\n2\t\t8\t\t3\n")) == read(
        "ratings", write("1,7,5.5\n2,8,3\n")
    )


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_a_line_for_each_user_is_read_in_order(write, separator):
    lists = [[0, 9, 4, 7], [1], [2, 4, 3, 8, 1, 6], [3, 5]]
    frame = files.read_ratings(write(text(lists, separator, "\r\n") + "\n")).to_frame()
    assert frame.astype(int).values.tolist() == [[user, item] for user, *items in lists for item in items]


@pytest.mark.parametrize(
    ("suffix", "pack"), [("gz", lambda data: gzip.compress(data, 1)), ("bz2", bz2.compress)]
)
def test_a_file_that_unpacks_past_the_limit_is_refused_from_its_start(write, monkeypatch, suffix, pack):
    monkeypatch.setattr("shieldrec.files.source.BLOCK_BYTES", 2**20)
    monkeypatch.setattr("shieldrec.files.source.MOST_BYTES", 2**28)
    path = write(pack(b"1,2,3\n" * 2**18) * 400 + b"never reached", f"a.csv.{suffix}")
    with pytest.raises(InputError, match="limit"):
        files.read_ratings(path)


@pytest.mark.parametrize("cell", ["x" * 2**23, '"' + "x y\n" * 2**21 + '"'], ids=["one line", "many lines"])
def test_a_row_over_the_limit_is_named(write, cell):
    with pytest.raises(InputError, match=r"line 3.* over the limit of 4 MiB"):
        files.read_ratings(write(f"user,item,text\n1,2,a\n2,2,{cell}\n3,2,c\n"))


def test_a_long_field_under_the_limit_is_read(write):
    assert len(files.read_ratings(write('user,item,text\n1,2,a\n2,2,"' + "x\n" * 2**17 + '"\n'))) == 2


def test_cells_that_are_only_formatted_are_no_part_of_a_sheet(write, tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook(TABLES["ratings"], [])))
    for sheet in ("S0", "S1"):
        book[sheet]["XFD1"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    assert read("ratings", tmp_path / "a.xlsx") == read("ratings", write(text(TABLES["ratings"])))
