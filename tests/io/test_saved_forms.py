"""A table as people really save it gives the clean file's result."""

import bz2
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
from prediction_files import Reading, refusal, write

from latefusion.io.formats import text

VOTES = "id,a,b,c\n007,café,dog,café\n008,dog,,dog\nx 9,fox,fox,café\n010,café,café,café\n"
SCORES = "id,café,dog\n007,0.25,0.75\n008,0.9,0.1\nx 9,,\n010,0.35,0.65\n"


def each_line(table, change):
    return "".join(change(line) + "\n" for line in table.splitlines())


def frame(table):
    return pd.read_csv(io.StringIO(table), dtype={"id": str})


FORMS = {
    "clean": lambda table: table,
    "semicolons": lambda table: table.replace(",", ";"),
    "decimal commas": lambda table: table.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda table: frame(table).to_csv(index=False, decimal=","),
    "tabs": lambda table: table.replace(",", "\t"),
    "byte-order mark": lambda table: table.encode("utf-8-sig"),
    "UTF-16": lambda table: table.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": lambda table: table.encode("utf-16-be"),
    "UTF-32": lambda table: table.encode("utf-32"),
    "CRLF": lambda table: table.replace("\n", "\r\n"),
    "CR": lambda table: table.replace("\n", "\r"),
    "no last line end": lambda table: table.rstrip(),
    "blank rows": lambda table: "\n" + table.replace("\n", "\n\n  \n"),
    "rows of delimiters": lambda table: each_line(table, lambda line: line + "\n" + "," * line.count(",")),
    "title": lambda table: "Results, final run\n\n" + table,
    "padded title": lambda table: "Results" + "," * table.split()[0].count(",") + "\n" + table,
    "export details": lambda table: "Exported,today\nBy,the lab,room 2\n# seed 3\n" + table,
    "Markdown": lambda table: each_line(
        table.replace("\n", "\n---" + ",---" * table.split()[0].count(",") + "\n", 1),
        lambda line: f"| {line} |".replace(",", " | "),
    ),
    "sep line": lambda table: "sep=;\n" + table.replace(",", ";"),
    "stray spaces": lambda table: table.replace(",", " , ").replace("\n", "\xa0\n"),
    "spaces before quotes": lambda table: each_line(table, lambda line: f'"{line}"'.replace(",", '", "')),
    "pandas index": lambda table: frame(table).to_csv(),
    "pandas index twice": lambda table: pd.read_csv(io.StringIO(frame(table).to_csv()), dtype=str).to_csv(),
    "ids as the pandas index": lambda table: frame(table).set_index("id").rename_axis(None).to_csv(),
    "row names of R": lambda table: table.removeprefix("id,"),
    "id last": lambda table: each_line(table, lambda line: ",".join(np.roll(line.split(","), -1))),
    "trailing delimiter": lambda table: table.replace("\n", ",\n"),
    "gzip": lambda table: gzip.compress(table.encode()),
    "bzip2": lambda table: bz2.compress(table.encode(), 1),
    "xz": lambda table: lzma.compress(table.encode()),
    "Parquet": lambda table: frame(table).to_parquet(),
    "Parquet with an index": lambda table: frame(table).set_index("id").rename_axis(None).to_parquet(),
}


def saved(folder, content):
    return write(folder, saved=content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("form", FORMS)
def test_votes(tmp_path, form):
    read = Reading(saved(tmp_path, FORMS[form](VOTES)))
    assert (read.ids, read.models, read.warnings) == (["007", "008", "x 9", "010"], ["a", "b", "c"], "")
    assert read.votes == [["café", "dog", "café"], ["dog", None, "dog"], ["fox", "fox", "café"], ["café"] * 3]


@pytest.mark.parametrize("form", FORMS)
def test_scores(tmp_path, form):
    read = Reading(saved(tmp_path, FORMS[form](SCORES)) + write(tmp_path, clean=SCORES))
    assert (read.ids, read.classes, read.warnings) == (["007", "008", "x 9", "010"], ["café", "dog"], "")
    np.testing.assert_array_equal(read.scores[:, 0], [[0.25, 0.75], [0.9, 0.1], [np.nan] * 2, [0.35, 0.65]])


def test_export_details_as_wide_as_the_table_are_not_its_header(tmp_path):
    read = Reading(write(tmp_path, a="Name,run 4 / Epochs,1 / id,label / 1,0 / 2,1"))
    assert (read.ids, read.votes) == (["1", "2"], [["0"], ["1"]])


def test_a_label_called_id_is_not_a_header(tmp_path):
    read = Reading(write(tmp_path, languages="en,en,fr / fr,id,fr / id,id,en"))
    assert read.votes == [["en", "en", "fr"], ["fr", "id", "fr"], ["id", "id", "en"]]


def test_windows_1252_is_read_however_late_it_shows(tmp_path):
    rows = "".join(f"{item},cat,cat\n" for item in range(30_000))
    read = Reading(saved(tmp_path, f"id,a,b\n{rows}last,café,café\n".encode("cp1252")))
    assert read.votes[-1] == ["café", "café"]
    assert read.warnings == ""


def test_another_encoding_is_named(tmp_path):
    paths = saved(tmp_path, "id,a,b\n1,猫,猫\n2,犬,猫\n".encode("shift_jis"))
    assert Reading(paths, encoding="shift_jis").classes == ["犬", "猫"]
    assert "--encoding" in refusal(paths, encoding="utf-8")


@pytest.mark.parametrize("size", [1, 7, 30, 1000])
def test_quoted_cells_survive_any_block_size(tmp_path, monkeypatch, size):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", size)
    ids = ["a,b", 'say "hi", "ho"', "two\nlines,x,y\nor three", '5" nail', "plain"]
    table = pd.DataFrame({"id": ids, "a": "tench, fish", "b": "tench, fish"})
    read = Reading(saved(tmp_path, table.to_csv(index=False)))
    assert (read.ids, read.classes) == (ids, ["tench, fish"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"id,a,b\n", "has no items"),
        (b"id,a,b\n,,\n", "has no items"),
        (b"id,a,b\n1,x,y\n\n2,x,y,x\n3,x,y\n", "line 4: 4 cells where the table has 3"),
        (b"1,x,y\n2,y,x\n\n3,x\n4,x,y\n", "line 4: 2 cells where the table has 3"),
        (b"id,a,b\n1,x,y\n2,y,x\nExported on Monday\n", "line 4: 1 cell where the table has 3"),
        (b"id a b c\n1 0 1\n2 0 1\n3 1 1\n", "line 2: 3 cells where the table has 4"),
        (b'id,a,b\n1,x,y\n2,x,"y\n3,x,y\n', "line 3: a quote"),
        (b'id,a,b\n1,x,y\n2,x,"y\n3,x,y"\n4,y,x\n', "line 3, column 'b': the label 'y\\n3,x,y' runs over"),
        (b"id,a,b\n1,x,y\nid,a,b\n2,x,y\n", "line 3 repeats the header"),
        (b"id,a,a\n1,x,y\n", "2 columns are called 'a'"),
        (b"id,a,b\n1,x,y\n,,\n,x,y\n", "line 4, column 'id': the id is empty"),
        (b'{"id": 1, "label": "x"}\n{"id": 2, "label": x}\n', "line 2 is not valid JSON"),
        (b'{"p": "x", "q": "y"}', "JSON, but not records"),
        (b"<!DOCTYPE html>\n<html>", "a web page"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x01\x02", "not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "damaged"),
        (b"\x80\x04\x95\x05", "pickle"),
        (gzip.compress(VOTES.encode() * 9)[:-20], "damaged or cut short"),
        (frame(VOTES).to_parquet()[:-20], "damaged or cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_with_its_fault(tmp_path, content, message):
    said = refusal(saved(tmp_path, content))
    assert "saved.csv" in said
    assert message in said
