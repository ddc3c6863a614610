import gzip
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from tiny_datasets import mat, write_files

from latefusion.errors import InputError
from latefusion.pipeline.datasets import matrices, table

IDS = ["007", "010", "b", "a"]
NAMES = ["chat", "bébé phoque", "chat", "NA"]
LABELS = "id,label\n007,chat\n010,bébé phoque\nb,chat\na,NA\n"
VALUES = np.arange(20).reshape(4, 5) * 1.25 - 3
DISTANCES = np.abs(VALUES[:, :1] ** 2 - VALUES[:, 0] ** 2)
FRAME = pd.DataFrame(VALUES, pd.Index(IDS, name="id"))
SHUFFLED = FRAME.iloc[[2, 0, 3, 1]]


@pytest.fixture
def own(load, data_dir):
    """The manifest of these files, with labels.csv and x.csv unless the settings name others."""

    def run(files=(), **settings):
        files = {"labels.csv": LABELS, "x.csv": FRAME.to_csv(), **dict(files)}
        write_files(
            data_dir, {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
        )
        settings = {"kind": "matrices", "labels": "labels.csv", "features": {"x": "x.csv"}, **settings}
        # Kept beside the manifest, as the workflow's plan does, for `read_matrix` below.
        return replace(
            load("mine", settings), matrices=table.describe("mine", settings, data_dir).own_matrices
        )

    return run


def read_matrix(manifest, view):
    return matrices.read_matrix(replace(manifest, matrices={}), view, manifest.matrices[view])


def names(manifest):
    return [manifest.classes[label] for label in manifest.single_labels()]


LABEL_FORMS = {
    "Excel": LABELS.replace("\n", "\r\n").encode("utf-8-sig"),
    "European Excel": ("sep=;\n" + LABELS.replace(",", ";") + ";\n;\n").encode("cp1252"),
    "Unicode text": LABELS.replace(",", "\t").encode("utf-16"),
    "old Mac": LABELS.replace("\n", "\r").replace("é", "e\u0301"),
    "title and padding": "My animals,\n\n" + LABELS.replace(",", " , ").replace("id , label", "ID,Class"),
    "no header": LABELS.partition("\n")[2],
    "pandas": pd.DataFrame({"label": NAMES, "remark": "a, b", "id": IDS}).to_csv(),
    "R": '"species"\n' + "".join(f'"{item}" "{name}"\n' for item, name in zip(IDS, NAMES, strict=True)),
    "title with a comma": "My animals, second try\n" + LABELS,
    "title with commas": "Animals, plants, and others\n" + LABELS.replace("id,label", "file,species"),
    "quoted line break": pd.DataFrame({"id": IDS, "label": NAMES, "remark": "one\ntwo,three"}).to_csv(),
    "empty columns": "".join(f",{line},,\n" for line in LABELS.splitlines()),
    "own heading": LABELS.replace("label", "species"),
}


@pytest.mark.parametrize("form", LABEL_FORMS)
def test_labels_as_people_save_them(own, form):
    manifest = own({"labels.csv": LABEL_FORMS[form]})
    assert (manifest.ids, names(manifest), manifest.multi_label) == (IDS, NAMES, False)


def test_an_id_may_start_like_a_comment(own):
    manifest = own({"labels.csv": LABELS.replace("b,chat", "# 3,chat\n# a comment")}, features={})
    assert manifest.ids == ["007", "010", "# 3", "a"]


MATRIX_FORMS = {
    "spaces and decimal commas": SHUFFLED.to_csv(sep=" ", decimal=","),
    "shuffled": SHUFFLED.to_csv(),
    "unnamed index": SHUFFLED.rename_axis(None).to_csv(),
    "decimal commas": SHUFFLED.to_csv(sep=";", decimal=","),
    "with its labels": FRAME.add_prefix("f").assign(label=[1, 2, 1, 3]).reset_index().to_csv(),
    "more items": SHUFFLED.to_csv() + "other,1,2,3,4,5\n",
    "column numbers": FRAME.to_csv(index=False),
    "bare": FRAME.to_csv(index=False, header=False),
    "aligned": "# features\n" + FRAME.to_string(index=False, header=False),
    "numpy header": "# " + SHUFFLED.to_csv(sep=" "),
    "gzip": gzip.compress(SHUFFLED.to_csv().encode()),
}


@pytest.mark.parametrize("form", MATRIX_FORMS)
def test_text_matrices_come_in_the_order_of_the_labels(own, form):
    values, kind = read_matrix(own({"x.csv": MATRIX_FORMS[form]}), "x")
    np.testing.assert_array_equal(values, VALUES)
    assert (values.dtype, kind) == (np.float32, "precomputed")


@pytest.mark.parametrize("labels", ["all.npz:y", "all.mat:y", "all.mat:cells", "all.npz:one_hot", "y.txt"])
def test_arrays_of_numpy_and_matlab(own, data_dir, labels):
    y = np.array([10.0, 2, 10, 1])
    np.save(data_dir / "x.npy", VALUES)
    np.savetxt(data_dir / "y.txt", y)
    np.savez(data_dir / "all.npz", x=VALUES, y=y, one_hot=np.eye(3, dtype=bool)[[2, 1, 2, 0]])
    files = {"all.mat": mat(x=sparse.csc_matrix(VALUES), y=y, cells=np.array(["c", "b", "c", "a"], object))}
    manifest = own(files, labels=labels, features={"a": "x.npy", "b": "all.npz:x", "c": "all.mat:x"})
    assert (manifest.labels, manifest.multi_label) == ([[2], [1], [2], [0]], False)
    for view in "abc":
        np.testing.assert_array_equal(read_matrix(manifest, view)[0], VALUES)


def test_distances_are_matched_by_id_on_both_axes(own):
    text = pd.DataFrame(DISTANCES, IDS, IDS).iloc[[3, 1, 0, 2], [1, 2, 3, 0]].to_csv()
    values, kind = read_matrix(own({"d.csv": text}, distances={"d": "d.csv"}), "d")
    np.testing.assert_array_equal(values, DISTANCES)
    assert kind == "distances"


def test_the_index_of_a_shuffled_frame_is_not_matched_to_labels_without_ids(own):
    numbered = FRAME.reset_index(drop=True).add_prefix("f")
    files = {"labels.csv": "\n".join(["label", *NAMES]), "x.csv": numbered.to_csv()}
    np.testing.assert_array_equal(read_matrix(own(files), "x")[0], VALUES)
    files["x.csv"] = numbered.iloc[[2, 0, 3, 1]].to_csv()
    with pytest.raises(InputError, match=r"x\.csv has ids, such as '2', and the labels have none"):
        own(files)
    with pytest.raises(InputError, match="the labels have none"):
        read_matrix(own(files, groups=False), "x")
    parts = pd.DataFrame({"part": ["train", "train", "test", "test"]}).iloc[::-1].to_csv()
    with pytest.raises(InputError, match=r"parts\.csv has ids, such as '3'"):
        own(files | {"x.csv": numbered.to_csv(), "parts.csv": parts}, parts="parts.csv")
    files["labels.csv"] = pd.DataFrame({"label": NAMES}).to_csv(index_label="id")
    np.testing.assert_array_equal(read_matrix(own(files), "x")[0], VALUES)


def test_an_empty_row_is_an_item_that_the_view_lacks(own):
    values, _ = read_matrix(own({"x.csv": FRAME.mask(FRAME.index.to_series() == "b").to_csv()}), "x")
    np.testing.assert_array_equal(values, np.where([[1], [1], [0], [1]], VALUES, np.nan))


def test_groups_that_only_the_features_name_are_not_passed_over(own):
    files = {"x.csv": FRAME.add_prefix("f").assign(patient=[1, 1, 2, 2]).to_csv()}
    with pytest.raises(InputError, match="'patient', which the file of labels lacks"):
        own(files)
    np.testing.assert_array_equal(read_matrix(own(files, groups=False), "x")[0], VALUES)


def test_several_labels_with_parts_and_splits(own, data_dir):
    files = {
        "labels.csv": "id,dog,video,note,part\n007,1,0,,train\n010,1E+00,TRUE,seen,Train\n"
        "b,0,0,,test\na,0,1.0,,test",
        "splits.csv": "id,first,second\na,train,test\nb,val,train\n010,test,validation\n007,train,train\n",
    }
    settings = {"parts": "labels.csv", "splits": "splits.csv"}
    manifest = own(files, **settings)
    assert (manifest.classes, manifest.multi_label) == (["dog", "video"], True)
    assert manifest.labels == [[0], [0, 1], [], [1]]
    assert manifest.parts == ["train", "train", "test", "test"]
    assert manifest.ranking_splits == [
        {"train": [0, 3], "validation": [2], "test": [1]},
        {"train": [0, 2], "validation": [1], "test": [3]},
    ]
    source = {"kind": "matrices", "labels": "labels.csv"}
    for parts in ({"parts": "labels.csv"}, {"parts": "part"}, {}):
        assert own(files, **parts).parts == manifest.parts
        assert table.describe("mine", source | parts, data_dir).official_split
    assert own(files, parts=False).parts == ["pool"] * 4
    assert not table.describe("mine", source | {"parts": False}, data_dir).official_split


FAULTS = {
    "item '010' in column 2 is missing": {"x.csv": FRAME.to_csv().replace(",4.5", ",nan")},
    "item '010' in column 2 is missing, infinite or too large": {
        "x.csv": FRAME.to_csv().replace("4.5", "1e99")
    },
    "line 3, column '1': 'few' is not": {"x.csv": FRAME.to_csv().replace(",4.5", ",few")},
    "decimals or thousands": {"x.csv": FRAME.to_csv(sep=";").replace("4.5", "4,500")},
    "item 'a' in column 2 is missing": {"x.csv": FRAME[:3].to_csv() + "a,1\n"},
    "no row for 1 of the items, such as '007'": {"x.csv": FRAME.to_csv().replace("007", "7")},
    "has 2 rows, but there are 4": {"x.csv": "1,2\n3,4\n"},
    "Transpose": {"x.csv": FRAME.T.to_csv(index=False, header=False)},
    "is empty": {"x.csv": "\n"},
    "is not text": {"x.csv": b"GIF89a\1\0\1\0"},
    "line 6: duplicate id 'b'": {"labels.csv": LABELS + "b,chat\n"},
    "line 4, has no label": {"labels.csv": LABELS.replace("b,chat", "b,")},
    "are 'Chat' and 'chat' one class": {"labels.csv": LABELS.replace("b,chat", "b,Chat")},
    "fewer than two classes": {"labels.csv": "a\na\na\na\n"},
    "clearly the labels": {"labels.csv": "id,part\na,train\nb,test\n"},
    "line 3, has '2' in column cat": {"labels.csv": "id,dog,cat\na,0,1\nb,1,2\n"},
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_text_file_is_named_with_the_place(own, message):
    with pytest.raises(InputError, match=rf"{next(iter(FAULTS[message]))}.*{message}"):
        read_matrix(own(FAULTS[message]), "x")


@pytest.mark.parametrize(
    ("key", "reference", "message"),
    [
        ("features", "all.npz", "Name the one to read"),
        ("features", "all.npz:wdie", "Did you mean 'wide'"),
        ("features", "all.npz:objects", "never loaded"),
        ("features", "cut.mat", "damaged"),
        ("features", "new.mat", "-v7"),
        ("features", "absent.npy", "does not exist"),
        ("distances", "all.npz:wide", "4 by 5"),
        ("distances", "all.npz:negative", "is negative"),
        ("distances", "all.npz:kernel", "similarities"),
    ],
)
def test_a_faulty_array_is_explained(own, data_dir, key, reference, message):
    arrays = {"wide": VALUES, "negative": -DISTANCES, "kernel": np.exp(-DISTANCES), "objects": np.array([{}])}
    np.savez(data_dir / "all.npz", **arrays)
    files = {"cut.mat": mat(x=VALUES)[:-20], "new.mat": b"MATLAB 7.3".ljust(124) + b"\0\2IM"}
    with pytest.raises(InputError, match=message):
        read_matrix(own(files, **{key: {"m": reference}}), "m")


def test_an_item_without_a_part_is_named(own):
    with pytest.raises(InputError, match=r"parts\.txt, line 3, has 'later'"):
        own({"parts.txt": "train\ntest\nlater\ntrain\n"}, parts="parts.txt")
