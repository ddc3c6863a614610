"""Random predictions, written in each layout and format, are read back as they were."""

import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from command_line import run
from prediction_files import Reading, refusal, write
from scipy import special

from latefusion.io.tables import read_table

CLASS_NAMES = [
    ["ash", "elm", "oak", "yew"],
    ["café", "thé vert", "a,b"],
    ["1", "2", "3", "10"],
    ["-ve", "=x"],
]
ID_FORMS = [
    "img_{}.jpg".format,
    "{:05}".format,
    'é "{}", x'.format,
    lambda at: str(10**18 + at),
    "={}+1".format,
]
MODELS = ["alpha", "beta", "gamma"]


def tables_of(layout, ids, classes, chances, rng):
    """Each file's records. Rows and columns come in an order of the file's own."""
    labels = np.array(classes, object)[chances.argmax(axis=2)]
    items = range(len(ids))

    def by_class(values):
        return dict(zip(classes, values.tolist(), strict=True))

    def best_first(item, model):
        order = np.argsort(-chances[item, model])
        return [classes[at] for at in order], chances[item, model, order].tolist()

    def numbered(item, model):
        names, scores = best_first(item, model)
        return {f"label_{at}": v for at, v in enumerate(names)} | {
            f"prob_{at}": v for at, v in enumerate(scores)
        }

    cells = {
        "labels": lambda i, m: {"prediction": labels[i, m]},
        "label and confidence": lambda i, m: {"label": labels[i, m], "score": chances[i, m].max()},
        "probabilities": lambda i, m: by_class(chances[i, m]),
        "logits": lambda i, m: by_class(np.log(chances[i, m]) + 0.5),
        "record": lambda i, m: {"scores": by_class(chances[i, m])},
        "vector": lambda i, m: {"prob": chances[i, m].tolist()},
        "top k": numbered,
        "two lists": lambda i, m: dict(zip(["labels", "scores"], best_first(i, m), strict=True)),
        "pairs": lambda i, m: {
            "out": [{"label": k, "score": p} for k, p in zip(*best_first(i, m), strict=True)]
        },
    }
    if layout == "wide":
        return {"all": [{"id": ids[i]} | dict(zip(MODELS, labels[i], strict=True)) for i in items]}
    if layout.startswith("long "):
        own = cells[layout.removeprefix("long ")]
        rows = [{"task": ids[i], "worker": name} | own(i, m) for i in items for m, name in enumerate(MODELS)]
        return {"all": [rows[at] for at in rng.permutation(len(rows))]}
    return {
        name: [{"id": ids[i]} | cells[layout](i, m) for i in rng.permutation(items)]
        for m, name in enumerate(MODELS)
    }


def as_csv(records, **options):
    return pd.DataFrame(records).to_csv(index=False, **options)


def as_workbook(records):
    frame = pd.DataFrame(records).map(lambda cell: repr(cell) if isinstance(cell, list | dict) else cell)
    with pd.ExcelWriter(data := io.BytesIO()) as writer:
        frame.to_excel(writer, index=False)
        for cell in (cell for row in writer.book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    return data.getvalue()


FORMATS = {
    "csv": lambda records: as_csv(records).encode(),
    "tsv": lambda records: as_csv(records, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "csv.gz": lambda records: gzip.compress(as_csv(records, sep=";", decimal=",").encode("cp1252")),
    "json": lambda records: json.dumps(records).encode(),
    "jsonl": lambda records: "\n".join(map(json.dumps, records)).encode(),
    "parquet": lambda records: pd.DataFrame(records).to_parquet(),
    "xlsx": as_workbook,
}
LABEL_LAYOUTS = ["wide", "labels", "label and confidence", "long labels"]
SCORE_LAYOUTS = [
    "probabilities",
    "logits",
    "record",
    "vector",
    "top k",
    "two lists",
    "pairs",
    "long probabilities",
]


@pytest.mark.parametrize("layout", LABEL_LAYOUTS + SCORE_LAYOUTS)
@pytest.mark.parametrize("form", FORMATS)
def test_every_layout_and_format_reads_back(tmp_path, layout, form):
    rng = np.random.default_rng(list(f"{layout} {form}".encode()))
    classes, spell = CLASS_NAMES[rng.integers(len(CLASS_NAMES))], ID_FORMS[rng.integers(len(ID_FORMS))]
    ids = [spell(int(at)) for at in rng.choice(1000, rng.integers(15, 30), replace=False)]
    chances = special.softmax(2 * rng.standard_normal((len(ids), len(MODELS), len(classes))), axis=2)
    for name, records in tables_of(layout, ids, classes, chances, rng).items():
        (tmp_path / f"{name}.{form}").write_bytes(FORMATS[form](records))
    read = Reading(sorted(tmp_path.iterdir()), classes=tuple(classes) if layout == "vector" else None)
    assert (sorted(read.ids), read.models, read.warnings) == (sorted(ids), MODELS, "")
    rows = [read.ids.index(name) for name in ids]
    assert [read.votes[row] for row in rows] == np.array(classes)[chances.argmax(axis=2)].tolist()
    if layout in SCORE_LAYOUTS:
        columns = [read.classes.index(name) for name in classes]
        np.testing.assert_allclose(read.batch.probabilities()[rows][..., columns], chances, atol=1e-12)


@pytest.mark.parametrize(
    ("score_type", "convert"),
    [("percent", lambda p: 100 * p), ("logit", lambda p: np.log(p / p.min(axis=1, keepdims=True)) + 0.5),
     ("loss", lambda p: -np.log(p)), ("log-probability", np.log), ("probability", lambda p: p / 2)],
)  # fmt: skip
def test_every_type_of_score_gives_the_same_probabilities(tmp_path, score_type, convert):
    chances = np.random.default_rng(0).dirichlet([1, 1, 1], (2, 30))
    pd.DataFrame(chances[0], columns=list("xyz")).to_csv(tmp_path / "plain.csv", index_label="id")
    pd.DataFrame(convert(chances[1]), columns=list("xyz")).to_csv(tmp_path / "typed.csv", index_label="id")
    read = Reading(sorted(tmp_path.iterdir()), score_type=score_type)
    np.testing.assert_allclose(read.batch.probabilities(), chances.swapaxes(0, 1))


def test_classes_beyond_the_top_k_share_what_is_left(tmp_path):
    table = "id,label_0,label_1,prob_0,prob_1 / p,w,x,.5,.3 / q,y,z,.9,.06"
    read = Reading(write(tmp_path, a=table, b=table))
    np.testing.assert_allclose(read.scores[:, 0], [[0.5, 0.3, 0.1, 0.1], [0.02, 0.02, 0.9, 0.06]])


def test_stated_classes_name_a_pipelines_numbered_labels(tmp_path):
    paths = write(tmp_path, a="id,label / p,LABEL_1 / q,LABEL_0", b="id,label / p,ham / q,spam")
    assert Reading(paths, classes=("spam", "ham")).votes == [["ham", "ham"], ["spam", "spam"]]


@pytest.mark.parametrize(
    "ids",
    [
        pd.to_datetime(["2024-01-01 00:00", "2024-01-01 12:30", "2024-01-02 00:00"]),
        pd.date_range("2024-01-01", periods=3),
        pd.date_range("2024-01-01 23:59:59", periods=3, freq="500ms"),
        pd.date_range("2024-01-01", periods=3, freq="h", tz="UTC"),
        pd.period_range("2024-01", periods=3, freq="M"),
        [1.0, 20.0, 3e12],
        [10**18 + 1, 10**18 + 2, 10**18 + 3],
    ],
    ids=["midnight", "days", "fractions", "zone", "periods", "floats", "19 digits"],
)
def test_an_id_is_the_same_in_every_format(tmp_path, ids):
    table = pd.DataFrame({"id": ids, "label": list("xyz")})
    table.to_csv(tmp_path / "a.csv", index=False)
    table[::-1].to_parquet(tmp_path / "b.parquet", index=False)
    if table["id"].dtype.kind in "Mf" and not getattr(ids, "tz", None):  # all that a spreadsheet holds
        table.to_excel(tmp_path / "c.xlsx", index=False)
    read = Reading(sorted(tmp_path.iterdir()))
    assert [set(row) for row in read.votes] == [{"x"}, {"y"}, {"z"}]


def test_an_id_that_a_spreadsheet_has_rounded_is_refused(tmp_path):
    pd.DataFrame({"id": [1234567890123456789, 5], "a": 0, "b": 1}).to_excel(tmp_path / "a.xlsx", index=False)
    assert "row 2, column 'id': this id was kept as a number" in refusal([tmp_path / "a.xlsx"])


def test_formulas_are_written_as_text_and_read_back(tmp_path):
    safe, risky = ["-1", "@name", "+ve", "'tis"], ["=1+1", "+cmd|x", "@SUM(A1)", "-2+A!B1", '=a,"b"']
    table = pd.DataFrame({"id": safe + risky, "a": "=x", "b": "=x"})
    table.to_csv(tmp_path / "votes.csv", index=False)
    run("fuse", tmp_path / "votes.csv", "-m", "vote", "-o", fused := tmp_path / "out.csv")
    written = [row[:2] for row in csv.reader(fused.read_text().splitlines()[1:])]
    assert written == [[name, "'=x"] for name in safe + [f"'{name}" for name in risky]]
    assert (read_table(fused).ids, set(read_table(fused).texts("label"))) == (safe + risky, {"=x"})


@pytest.mark.parametrize(
    ("filler", "fault"), [(b"x", "characters in a row"), (b"\n", "blank rows"), (b", \n", "blank rows")]
)
def test_an_endless_file_is_refused_before_its_end(tmp_path, filler, fault):
    """Its end is damaged, which a reader that unpacked it all would report."""
    content = gzip.compress(b"id,a,b\n1,x,y\n") + gzip.compress(filler * 1_000_000, 1) * 40 + b"damage"
    assert fault in refusal(write(tmp_path, a=content))


def test_a_stray_cell_far_from_a_sheets_table_is_named(tmp_path):
    with zipfile.ZipFile(io.BytesIO(as_workbook([{"id": 1, "a": "x"}]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    stray = b'<row r="1000000"><c r="XFD1000000"><v>1</v></c></row></sheetData>'
    with zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as book:
        for name, data in parts.items():
            book.writestr(name, data.replace(b"</sheetData>", stray))
    assert "row 1,000,000 and column XFD" in refusal([path])


def test_text_files_are_read_and_written_without_pandas_or_scikit_learn(tmp_path):
    wide, long = "id,a,b / p,x,y /  / q,y,", "task,worker,label / p,c,x / p,d,y / q,c,y / r,d,x"
    paths = write(tmp_path, wide=wide, long=long, e="id;x;y / q;0,2;0,8 / p;;", key="id,label,group / p,x,1")
    code = (
        "import sys; from latefusion.io import output, reading; "
        "read = reading.read_files(sys.argv[1:-1], truth=sys.argv[-1]); "
        "output.write_table(None, output.probability_batches(read, read.predictions.scores()[:, 0])); "
        "sys.exit(' '.join({'pandas', 'sklearn'} & sys.modules.keys()) or 0)"
    )
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", code, *paths], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
