"""Short rows, JSON, workbooks, MATLAB files and the indexes of Parquet."""

import json
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from prediction_files import Reading, refusal, write
from pyarrow import parquet
from scipy.io import savemat

CLASSES = np.array(["ash", "elm", "oak"])


def test_rows_shorter_than_the_header(tmp_path):
    read = Reading(write(tmp_path, a="photo,a,b,c / p,x,y / q,y,y,x / r,x / s,y,x"))
    assert read.votes == [["x", "y", None], ["y", "y", "x"], ["x", None, None], ["y", "x", None]]
    paths = write(tmp_path, a="HITId,WorkerId,Answer,Approve,Reject / h,u,x / h,v,y /  / i,u,y / i,v,Y")
    flags = {"id_column": "HITId", "model_column": "WorkerId", "label_column": "Answer"}
    assert Reading(paths, **flags, case="keep").warnings == ""
    assert "line 6, column 'Answer'" in refusal(paths, **flags)


WIDE = pd.DataFrame({"id": ["007", "8", "9"], "a": [1, 0, 1], "b": [1, None, 0]})
JSON_FORMS = {
    "lines": WIDE.to_json(orient="records", lines=True),
    "records": WIDE.to_json(orient="records", indent=2),
    "fenced": "```json\n" + WIDE.to_json(orient="records") + "\n```\n",
    "wrapped": WIDE.to_json(orient="table", index=False),
    "columns": json.dumps(WIDE.to_dict("list")),
    "absent keys": '{"id": "007", "a": 1, "b": "1"}\n\n{"a": 0, "id": 8}\n{"id": 9, "b": 0, "a": 1}',
}


@pytest.mark.parametrize("form", [*JSON_FORMS, "xlsx", "mat"])
def test_json_excel_and_matlab(tmp_path, form):
    path = tmp_path / "votes.xlsx"
    if form == "xlsx":
        WIDE.to_excel(path, index=False, startrow=2, startcol=1)
    elif form == "mat":
        names = {"ids": WIDE["id"].to_numpy(object), "models": np.array(["a", "b"], object)}
        savemat(path, {"labels": WIDE[["a", "b"]].fillna(-1).to_numpy(), **names}, appendmat=False)
    else:
        path.write_text(JSON_FORMS[form], encoding="utf-8-sig")
    read = Reading([path])
    assert (read.ids, read.models) == (["007", "8", "9"], ["a", "b"])
    assert read.votes == [["1", "1"], ["0", None], ["1", "0"]]


def test_nested_json(tmp_path):
    def task(number, *votes):
        results = [{"completed_by": who, "result": [{"value": {"choices": [label]}}]} for who, label in votes]
        return {"id": number, "annotations": results, "drafts": [], "data": {"tags": ["a", "b"]}}

    paths = write(tmp_path, a=json.dumps([task(1, (5, "x"), (6, "y")), task(2, (6, "x")), task(3, (5, "y"))]))
    flags = {"model_column": "annotations.completed_by", "label_column": "annotations.result.value.choices"}
    assert Reading(paths, id_column="id", **flags).votes == [["x", "y"], [None, "x"], ["y", None]]
    lists = write(tmp_path, a='{"id": 1, "said": ["x", "y"]} / {"id": 2, "said": ["y", "y"]}')
    assert Reading(lists).votes == [["x", "y"], ["y", "y"]]
    mixed = write(tmp_path, a='{"id": 1, "said": ["x", "y"]} / {"id": 2, "said": ["y"]}')
    assert "lists or records" in refusal(mixed, label_column="said")
    paths = write(tmp_path, a='{"id": 1, "probs": {"1": 0.2, "0": 0.8}}', b='{"id": 1, "probs": [0.3, 0.7]}')
    assert Reading(paths).scores.tolist() == [[[0.8, 0.2], [0.3, 0.7]]]


CAST = {(f"q{item}", who, "xy"[(item + (who == "c")) % 2]) for item in range(8) for who in "abc"}


@pytest.mark.parametrize(
    ("record", "model", "label"),
    [
        (
            lambda votes: {"round": {"votes": [{"by": m, "said": v} for m, v in votes]}},
            "round.votes.by",
            "round.votes.said",
        ),
        (lambda votes: {"by": [m for m, _ in votes], "said": [v for _, v in votes]}, "by", "said"),
    ],
    ids=["deep", "side by side"],
)
def test_named_json_fields_find_their_list_of_votes(tmp_path, record, model, label):
    items = sorted({item for item, _, _ in CAST})
    records = [{"id": item} | record(sorted(vote[1:] for vote in CAST if vote[0] == item)) for item in items]
    paths = write(tmp_path, a=json.dumps(records))
    assert Reading(paths, id_column="id", model_column=model, label_column=label).cast == CAST


def test_the_options_that_every_record_lists_are_not_votes(tmp_path):
    options = [{"key": "1", "text": "x"}, {"key": "2", "text": "y"}]
    records = {
        who: json.dumps(
            [{"id": item, "options": options, "label": v} for item, m, v in sorted(CAST) if m == who]
        )
        for who in "abc"
    }
    assert Reading(write(tmp_path, **records)).cast == CAST


def test_sheets_and_arrays_are_named_after_a_colon(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        for sheet, labels in {"a": "xy", "b": "xx", "key": "yy"}.items():
            pd.DataFrame({"id": [1, 2], "label": list(labels)}).to_excel(
                writer, sheet_name=sheet, index=False
            )
    savemat(arrays := tmp_path / "all.mat", {"a": ["x", "y"], "b": ["x", "x"], "key": ["y", "y"]})
    for path in (book, arrays):
        assert f"{path}:a" in refusal([path])
        assert "Did you mean 'key'" in refusal([f"{path}:kee"])
        read = Reading([f"{path}:a", f"{path}:b"], truth=f"{path}:key")
        assert (read.models, read.votes) == (["a", "b"], [["x", "x"], ["y", "x"]])
        assert read.truth.codes.tolist() == [1, 1]


def test_matlab_counts_classes_from_one(tmp_path):
    savemat(path := tmp_path / "a.mat", {"labels": [[1.0, 2], [2, 3]], "classes": CLASSES.astype(object)})
    assert Reading([path]).votes == [["ash", "elm"], ["elm", "oak"]]
    for first in (0, 1):
        savemat(path, {"scores": np.eye(3)[[[0, 0], [1, 1]]], "truth": np.array([0.0, 1]) + first})
        read = Reading([path], truth=path)
        assert (read.classes[0], read.truth.codes.tolist()) == (str(first), [0, 1])


def test_parquet_ids_of_uuids_or_several_levels(tmp_path):
    path, ids = tmp_path / "votes.parquet", [uuid.UUID(int=2**127 + at) for at in range(3)]
    for kind in (pa.uuid(), pa.binary(16), pa.binary()):
        column = pa.array([key.bytes for key in ids], kind)
        parquet.write_table(pa.table({"id": column, "a": list("xyx"), "b": list("xyy")}), path)
        assert Reading([path]).ids == list(map(str, ids))
    table = pd.DataFrame({"a": list("xyxy"), "b": list("xyyy")})
    for names in (["site", "photo"], None):
        table.set_axis(pd.MultiIndex.from_product([["s", "t"], [1, 2]], names=names)).to_parquet(path)
        assert (Reading([path]).ids, Reading([path]).models) == (["s|1", "s|2", "t|1", "t|2"], ["a", "b"])
    votes = pd.MultiIndex.from_product([["s", "t"], ["u", "v"]], names=["task", "worker"])
    table[["b"]].set_axis(votes).to_parquet(path)
    assert Reading([path]).models == ["u", "v"]


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_json_whose_keys_are_the_ids(tmp_path, orient):
    votes = CLASSES[(np.arange(20)[:, None] + np.eye(20, 3, dtype=int)) % 3]
    frame = pd.DataFrame(votes, [f"q{at}" for at in range(20)], list("abc"))
    frame.to_json(tmp_path / "votes.json", orient=orient)
    frame["a"][::-1].to_json(tmp_path / "key.json")
    read = Reading([tmp_path / "votes.json"], truth=tmp_path / "key.json")
    assert (read.ids, read.models, read.votes) == (list(frame.index), list("abc"), votes.tolist())
    assert CLASSES[read.truth.codes].tolist() == votes[:, 0].tolist()
    frame[:5].to_json(tmp_path / "few.json", orient=orient)
    assert "not records" in refusal([tmp_path / "few.json"])
