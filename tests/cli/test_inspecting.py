import numpy as np
import pandas as pd
import pytest
from command_line import VOTES, error, records, run, write_labels, write_tags
from prediction_files import write, write_scores
from simulate import biased_judges, noisy_labels, noisy_scores

from latefusion.inputs.sparse_votes import SparsePredictions


def test_inspect_finds_a_planted_copy_and_a_guesser(tmp_path):
    labels, truth = noisy_labels(n=1500, accuracies=(0.9, 0.8, 0.8, 0.7, 0.7, 0.25))
    votes, _ = write_labels(tmp_path, np.c_[labels, labels[:, 3]], truth)
    rows = records("inspect", votes, "-o", "-")
    assert (rows[0]["model"], rows[-1]["model"]) == ("a", "f")
    assert {row["model"]: row["near_duplicate"] for row in rows if row["near_duplicate"]} == {
        "d": "g",
        "g": "d",
    }
    assert "d and g agree on 100.0%" in run("inspect", votes).stdout


def test_inspect_alone_points_out_what_is_odd_in_a_model(tmp_path):
    labels, truth = noisy_labels(n=600, accuracies=[0.85] * 8 + [0.2], n_classes=5)
    labels[:, 4] = (labels[:, 4] + 1) % 5
    labels[:, 5] = np.array([0, 1, 2, 4, 3])[labels[:, 5]]
    labels[:, 6] = 2
    labels[labels[:, 7] == 1, 7] = 0
    votes, key = write_labels(tmp_path, np.c_[labels, truth], truth, "abcdefghij")
    notes = {row["model"]: row["note"] for row in records("inspect", votes, "--truth", key, "-o", "-")}
    assert notes == dict.fromkeys("abcd", "") | {
        "e": "worse than chance",
        "f": "swaps '3' and '4'",
        "g": "always says '2'",
        "h": "never says '1'",
        "i": "hardly better than chance",
        "j": "never wrong",
    }
    assert {row["model"]: row["note"] for row in records("inspect", votes, "-o", "-")} == notes | {"j": ""}
    assert "Constant: g always says '2'" in run("inspect", votes).stdout
    assert "Warning" not in run("fuse", votes).stderr


def test_inspect_shows_what_a_saved_model_holds(tmp_path):
    files = write_scores(tmp_path, noisy_scores(n=30, strengths=(2, 1, 1))[0], "wxyz")
    model = tmp_path / "model.npz"
    run("fuse", *files, "-m", "mean", "--option", "weights=1,7,2", "--save", model)
    rows = records("inspect", "--load", model, "-o", "-")
    assert [tuple(row.values()) for row in rows] == [("m1", "0.7"), ("m2", "0.2"), ("m0", "0.1")]
    shown = run("inspect", "--load", model).stdout
    assert [part for part in ("Method: mean", "'w', 'x', 'y', 'z'", "0.7") if part not in shown] == []
    assert "Drop the FILEs" in error("inspect", *files, "--load", model)
    assert "Missing argument" in run("inspect", status=2).stderr
    run("fuse", *files, "-m", "asf", "--save", model)
    assert "no single weight" in run("inspect", "--load", model).stdout


@pytest.mark.parametrize("typed", ["id,label / 3, / 7,cat", "id;label;remark / 3;;unsure", "cat / dog"])
def test_next_never_erases_what_was_typed(tmp_path, typed):
    sheet = tmp_path / "sheet.csv"
    for count in (5, 8):
        run("inspect", VOTES, "--next", count, "-o", sheet)
    assert len(pd.read_csv(sheet)) == 8
    before = write(tmp_path, sheet=typed)[0].read_bytes()
    assert "would be lost" in error("inspect", VOTES, "--next", "5", "-o", sheet)
    assert sheet.read_bytes() == before


def test_inspect_shows_users_text_as_text(tmp_path):
    table = "id,[bold]a,b:smile:,\x1b[31mc / [/x],cat,dog,fox / q,cat,cat,cat / r,dog,dog,dog / s,fox,fox,fox"
    shown = run("inspect", *write(tmp_path, votes=table)).stdout
    assert [text for text in ("[bold]a", "b:smile:", "\\x1b[31mc") if text not in shown] == []
    assert shown.splitlines()[-1].startswith("[/x]")
    assert shown.endswith("cat (1), dog (1), fox (1)\n")


def intervals(shown):
    """Each method's accuracy and interval, from the terminal's table."""
    rows = [line.replace("*", "").split() for line in shown.splitlines()]
    return {row[0]: tuple(map(float, (row[1], row[2], row[4]))) for row in rows if row[3:4] == ["to"]}


def test_true_labels_overturn_the_ratings_of_judges_who_share_a_bias(tmp_path):
    labels, truth = biased_judges()
    votes, key = write_labels(tmp_path, labels, truth[:50])
    rows = records("inspect", votes, "--truth", key, "-o", "-")
    assert {row["model"] for row in rows[:2]} == {"d", "e"}
    for row in rows:
        right = labels[:, "abcde".index(row["model"])] == truth
        after, before = (float(row[key]) - 100 * right.mean() for key in ("accuracy", "uncorrected_accuracy"))
        assert abs(after) < abs(before) / 2
        assert (int(row["right"]), int(row["labelled"])) == (right[:50].sum(), 50)
    found = intervals(run("inspect", votes, "--truth", key).stdout)
    assert found["vote"][1] < 100 * ((labels.sum(axis=1) > 2) == truth).mean() < found["vote"][2]
    assert found["stacking"][0] > found["auto"][2]


def test_with_every_true_label_nothing_is_estimated(tmp_path):
    labels, truth = noisy_labels(n=100, accuracies=(0.9, 0.7, 0.6), n_classes=2)
    votes, key = write_labels(tmp_path, labels, truth)
    rows = records("inspect", votes, "--truth", key, "-o", "-")
    assert [float(row["accuracy"]) for row in rows] == (labels == truth[:, None]).sum(axis=0).tolist()
    right = ((labels.sum(axis=1) > 1) == truth).sum()
    assert intervals(run("inspect", votes, "--truth", key).stdout)["vote"] == (right,) * 3


def test_the_next_items_are_filled_in_and_come_back_as_the_truth(tmp_path):
    labels, truth = noisy_labels(n=400)
    votes, key = write_labels(tmp_path, labels, truth)
    forty = records("inspect", votes, "--next", "40")
    assert ({row["label"] for row in forty}, len({row["id"] for row in forty})) == ({""}, 40)
    key.unlink()
    run("inspect", votes, "--next", "30", "-o", key)
    picks = pd.read_csv(key)
    picks.assign(label=truth[picks["id"]]).to_csv(key, index=False)
    assert records("inspect", votes, "--truth", key, "--next", "10") == forty[30:]
    assert "Warning" not in run("inspect", votes, "--truth", key).stderr
    assert "do not look picked at random" in run("compare", votes, "--truth", key, "-m", "vote").stderr
    assert "only 370 items" in run("inspect", votes, "--truth", key, "--next", "999").stderr
    assert ".csv" in error("inspect", votes, "--next", "5", "-o", tmp_path / "page.html")


def test_labelling_only_the_disputed_items_gives_a_warning_and_a_wide_interval(tmp_path):
    labels, truth = noisy_labels(n=600)
    votes, key = write_labels(tmp_path, labels, truth)
    hardest = (
        pd.DataFrame(records("fuse", votes)).astype({"confidence": float}).nsmallest(40, "confidence").index
    )
    pd.Series(truth, name="label")[hardest].to_csv(key, index_label="id")
    result = run("inspect", votes, "--truth", key)
    _, low, high = intervals(result.stdout)["auto"]
    assert "do not look picked at random" in result.stderr and high - low > 70


def test_several_labels_an_item_are_rated_one_by_one(tmp_path):
    files, _ = write_tags(tmp_path)
    flags = [*files, "--task", "multilabel"]
    rows = records("inspect", *flags, "--truth", tmp_path / "key.csv", "-o", "-")
    assert [(row["model"], row["labelled"]) for row in rows] == [(name, "120") for name in "abc"]
    assert list(records("inspect", *flags, "--next", "3")[0]) == ["id", "x", "y", "z"]


def test_a_sparse_crowd_is_never_made_dense(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    truth, items = rng.integers(3, size=400), np.arange(400).repeat(5)
    labels = np.where(rng.random(2000) < 0.7, truth[items], rng.integers(3, size=2000))
    workers = (items * 7 + np.tile([0, 50, 110, 180, 260], 400)) % 300
    key = write_labels(tmp_path, truth[:, None], truth[:50])[1]
    pd.DataFrame({"task": items, "worker": workers, "label": labels}).to_csv(
        tmp_path / "long.csv", index=False
    )
    monkeypatch.setattr(SparsePredictions, "dense", lambda _: pytest.fail("made dense"))
    shown = run("inspect", tmp_path / "long.csv", "--truth", key, "-o", tmp_path / "page.html").stdout
    assert "(290 more)" in shown and "auto" in intervals(shown)
    assert len(shown.splitlines()) <= 40
