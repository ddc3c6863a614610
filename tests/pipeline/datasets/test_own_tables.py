import os
from pathlib import Path

import pandas as pd
import pytest
from tiny_datasets import image, write_files

from latefusion.errors import InputError
from latefusion.pipeline.datasets import table

ROWS = pd.DataFrame(
    {
        "id": ["007", "b", "c", "d"],
        "image": ["scans/été.jpg", "scans/b.jpg", "", "scans/d.jpg"],
        "note": ["", 'a "dry", bad\ncough', "NA", "well"],
        "age": ["61", "", "7", "30"],
        "Patient ID": ["p1", "P1", "", "p2"],
        "diagnosis": ["flu", "flu", "cold", "cold"],
    }
)
SETTINGS = {"kind": "table", "file": "study/visits.csv", "labels": "diagnosis"}


@pytest.fixture
def study(load, data_dir):
    scans = {name: image(0, seed) for seed, name in enumerate(ROWS["image"]) if name}
    folder = write_files(data_dir / "study", scans)

    def run(rows=ROWS, skip_unreadable=False, **settings):
        rows.to_csv(folder / "visits.csv", index=False)
        return load("mine", SETTINGS | settings, skip_unreadable=skip_unreadable)

    return run


def test_a_row_is_an_item_and_its_labels_and_groups_are_no_columns_for_views(study, data_dir):
    manifest = study(ROWS.assign(again=ROWS["diagnosis"]))
    assert (manifest.ids, manifest.classes) == (ROWS["id"].tolist(), ["cold", "flu"])
    assert manifest.labels == [[1], [1], [0], [0]]
    assert manifest.columns == ROWS[["image", "note", "age"]].to_dict("list")
    assert Path(manifest.root, manifest.columns["image"][0]).read_bytes() == image(0, 0)
    assert manifest.group_codes().tolist() == [0, 0, 1, 2]
    assert "at random, by Patient ID: each of the 3 groups" in manifest.how_split()
    assert table.describe("mine", SETTINGS, data_dir).columns == ("image", "note", "age")


@pytest.mark.parametrize("form", ["xlsx", "parquet", "jsonl", "European"])
def test_other_formats_give_the_same_items(study, load, data_dir, form):
    expected, path = study(), data_dir / f"study/visits.{form.replace('European', 'txt')}"
    {
        "xlsx": lambda: ROWS.to_excel(path, index=False),
        "parquet": lambda: ROWS.to_parquet(path),
        "jsonl": lambda: ROWS.to_json(path, orient="records", lines=True),
        "European": lambda: ROWS.to_csv(path, sep=";", encoding="cp1252", lineterminator="\r\n"),
    }[form]()
    assert load("mine", SETTINGS | {"file": str(path)}) == expected


def test_a_column_of_paths_serves_views_even_where_it_names_the_items(study):
    rows = ROWS.drop(index=2, columns="id")
    assert study(rows).columns["image"] == study(rows, id_column="image").ids == rows["image"].tolist()
    assert "image" in study(rows, id_column="image").columns


def test_the_config_names_other_groups_or_none(study):
    assert study(ROWS.assign(ward=[1, 2, 2, 1]), groups="ward").groups == ["1", "2", "2", "1"]
    assert study(groups=False).groups == []
    assert study(ROWS.rename(columns={"note": "subject"})).columns["subject"] == ROWS["note"].tolist()


@pytest.mark.parametrize(
    ("cells", "parts"),
    [
        ("Train train val test", "train train train test"),
        ("train train val val", "train train test test"),
        ("test test test test", "pool pool pool pool"),
        ("arm leg arm leg", "pool pool pool pool"),
    ],
)
def test_a_column_of_parts_is_the_split(study, data_dir, cells, parts):
    assert study(ROWS.assign(part=cells.split())).parts == parts.split()
    assert table.describe("mine", SETTINGS, data_dir).official_split == ("test" in parts)


def test_copies_are_found_by_content_and_not_where_chance_explains_them(study, data_dir):
    rows = ROWS.drop(columns="Patient ID")
    assert study(rows).groups == []
    assert study(rows[["id", "diagnosis"]].assign(sex=list("mfmf"), smokes=list("ynyn"))).groups == []
    said = ["the cough is worse", "no", "no", "the cough is worse"]
    texts = study(rows[["id", "diagnosis"]].assign(doc_id=list("wxyz"), said=said))
    assert texts.group_codes().tolist() == [0, 1, 2, 0]
    write_files(data_dir, {"study/scans/d.jpg": image(0, 1)})
    assert study(rows).group_codes().tolist() == [0, 1, 2, 1]
    assert study().group_codes().tolist() == [0, 0, 1, 0]


def test_a_skipped_item_takes_its_cells_and_its_group_along(study, data_dir):
    write_files(data_dir, {"study/scans/d.jpg": b"broken"})
    manifest = study(skip_unreadable=True)
    assert (manifest.columns["age"], manifest.group_codes().tolist()) == (["61", "", "7"], [0, 0, 1])


def test_a_changed_file_that_a_cell_names_changes_the_stamp(study, data_dir):
    study()
    before = table.describe("mine", SETTINGS, data_dir).stamp
    os.utime(data_dir / "study/scans/b.jpg", (0, 0))
    assert table.describe("mine", SETTINGS, data_dir).stamp != before


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (ROWS, {"file": "visit.csv"}, r"visit\.csv, which does not exist"),
        (ROWS, {"labels": "diagnose"}, "sources.mine.labels: .*Did you mean 'diagnosis'"),
        (ROWS, {"groups": "ward"}, "sources.mine.groups: Unknown column 'ward'"),
        (ROWS, {"parts": "age"}, "line 2, has '61'. Write train or test"),
        (ROWS.replace("scans/b.jpg", "scan/b.jpg"), {}, r"column 'image' names scan/b\.jpg"),
        (ROWS.assign(split=["train", "train", "held", "held"]), {}, "has 'held'. Write train or test"),
        (ROWS.replace("c", "b"), {}, "the id 'b' 2 times"),
        (ROWS.assign(diagnosis=["", "a", "b", "b"]), {}, "line 2, has no label"),
        (ROWS.assign(split=["train", "test"] * 2), {}, "Patient ID 'P1' has items in both"),
    ],
)
def test_planning_refuses_a_slip_by_name(study, data_dir, rows, settings, message):
    rows.to_csv(data_dir / "study/visits.csv", index=False)
    with pytest.raises(InputError, match=message):
        _ = table.describe("mine", SETTINGS | settings, data_dir).stamp
