"""Long tables, and the sparse form that they give."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_predict

from latefusion import HCMF, FusionWarning, InputError, MajorityVote, Weighting, from_long, fuse, load
from latefusion.inputs import sparse_votes
from latefusion.inputs.parsing import parse
from latefusion.inputs.predictions import NO_VOTE, Layout
from latefusion.inputs.sparse_votes import from_codes
from latefusion.methods.table import METHODS


def crowd(n_items=80, n_workers=15, n_classes=3, seed=0):
    """Four votes an item, in shuffled rows, and the truth by id."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=n_items)
    task = np.arange(n_items).repeat(4)
    worker = (rng.integers(n_workers, size=(n_items, 1)) + np.arange(4)).ravel() % n_workers
    label = np.where(rng.random(len(task)) < 0.75, truth[task], rng.integers(n_classes, size=len(task)))
    frame = pd.DataFrame({"task": task + 100, "worker": worker, "label": label})
    return frame.sample(frac=1, random_state=seed), pd.Series(truth, np.arange(n_items) + 100)


def wide(frame):
    return frame.pivot(index="task", columns="worker", values="label")


@pytest.mark.parametrize("seed", range(3))
def test_every_summary_equals_that_of_the_pivoted_table(seed):
    frame = crowd(seed=seed)[0].astype({"label": float})
    frame.loc[frame["task"].isin([100, 150, 179]) | (frame.index % 7 == 0), "label"] = np.nan
    long, pivoted = from_long(frame), parse(wide(frame))
    assert_array_equal(long.items, wide(frame).index)
    for rows in (np.s_[:], np.s_[5:9], np.array([7, 0, 7]), np.arange(80) % 3 == 0, np.s_[:0]):
        found, expected = long[rows], pivoted[rows]
        for name in (
            "cast_votes",
            "tally",
            "class_votes",
            "model_votes",
            "item_votes",
            "unanimous",
            "scores",
        ):
            assert_array_equal(getattr(found, name)(), getattr(expected, name)(), err_msg=name)
        assert_array_equal(found.indicator().toarray(), expected.indicator().toarray())
        assert_array_equal(expected.sparse_tally().toarray(), expected.tally())
        assert_array_equal(replace(found, layout=found.layout).dense().votes, expected.votes)


@pytest.mark.filterwarnings("ignore::latefusion.FusionWarning")
@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if not method.needs_scores])
def test_every_method_answers_as_for_the_pivoted_table(name):
    frame, truth = crowd(40, 6)
    found = METHODS[name].estimator().fit(from_long(frame), truth[::-1])
    expected = METHODS[name].estimator().fit(wide(frame), truth.to_numpy())
    assert_allclose(found.predict_proba(from_long(frame)), expected.predict_proba(wide(frame)), atol=1e-6)
    assert_array_equal(found.predict(from_long(frame)), expected.predict(wide(frame)))


@pytest.mark.parametrize(
    "table", [pl.from_pandas, lambda frame: frame.to_dict("list")], ids=["polars", "dict"]
)
def test_other_tables_and_other_column_names(table):
    frame = crowd()[0].astype(str)
    votes = from_long(table(frame.set_axis([*"abc"], axis=1)), item="a", model="b", label="c")
    assert votes.items.tolist() == wide(frame).index.tolist()
    assert fuse(votes, "vote").tolist() == fuse(wide(frame), "vote").tolist()


def test_repeated_votes_become_the_most_frequent_label_or_the_last_of_them():
    item, model, label = np.random.default_rng(0).integers([0, 0, -1], [9, 4, 3], (120, 3)).T
    with pytest.warns(FusionWarning) as caught:
        batch = from_codes(item, model, label, 9, Layout("labels", np.arange(3), np.zeros(4, bool)))
    n_repeated = int(str(caught[0].message).split()[1])
    said = {cell: label[(item == cell[0]) & (model == cell[1]) & (label >= 0)] for cell in np.ndindex(9, 4)}
    assert n_repeated == sum(len(labels) > 1 for labels in said.values()) > 20
    for cell, labels in said.items():
        assert batch.votes[cell] == (Counter(labels[::-1]).most_common(1) or [[NO_VOTE]])[0][0]
    with pytest.warns(FusionWarning, match="In 2 cases, a model voted on an item more than once"):
        from_long(pd.concat([crowd()[0], crowd()[0][:2]]))


def test_a_doubtful_label_is_settled_by_the_estimators_options():
    votes = from_long({"task": [1, 1, 1, 2], "worker": [1, 2, 3, 1], "label": [-1, -1, 0, 1]})
    with pytest.raises(InputError, match="missing=-1"):
        fuse(votes, "vote")
    assert fuse(votes, "vote", missing=-1).tolist() == [0, 1]
    assert fuse(votes, "vote", classes=[-1, 0, 1]).tolist() == [-1, 1]


def test_the_estimators_classes_and_missing_apply():
    frame, _ = crowd()
    model = MajorityVote(classes=[7, 1, 0], missing=2).fit(from_long(frame))
    expected = [[0, (row == 1).sum(), (row == 0).sum()] for row in wide(frame).to_numpy()]
    assert model.transform(from_long(frame)).tolist() == expected


def test_votes_on_thousands_of_classes_never_become_a_dense_array(monkeypatch):
    frame, _ = crowd(3000, 20_000, 5000)
    votes = from_long(frame)
    monkeypatch.setattr(sparse_votes, "MAX_DENSE_CELLS", 0)
    monkeypatch.setattr(type(votes), "tally", None)
    labels, confidence = MajorityVote().fit(votes).predict_with_confidence(votes)
    counts = frame.groupby("task")["label"].value_counts()
    assert_array_equal(counts.loc[list(zip(votes.items, labels, strict=True))], counts.groupby("task").max())
    assert_allclose(confidence, counts.groupby("task").max() / 4)
    with pytest.raises(InputError, match="limit is 0 cells"):
        HCMF().fit(votes)


def test_sparse_and_dense_tallies_break_ties_alike():
    votes = np.random.default_rng(0).integers(30, size=(200, 3)).astype(float)
    votes[:5, 1:] = np.nan
    model = MajorityVote().fit(votes)
    labels, confidence = model.predict_with_confidence(votes)
    shares = model.predict_proba(votes)
    assert_array_equal(labels, model.classes_[(shares + 1e-6 * model.class_votes_).argmax(axis=1)])
    assert_allclose(confidence, shares.max(axis=1))


@pytest.mark.parametrize("form", [from_long, wide])
def test_a_saved_model_counts_a_new_worker_and_a_new_label(form, tmp_path):
    MajorityVote().fit(from_long(crowd()[0])).save(tmp_path / "model")
    new = pd.DataFrame({"task": [*"aaabbc"], "worker": [0, 77, 78, 3, 79, 80], "label": [0, 2, 2, 9, 9, 1]})
    with pytest.warns(FusionWarning) as caught:
        assert load(tmp_path / "model").predict(form(new)).tolist() == [2, 9, 1]
    workers, label = (str(warning.message) for warning in caught)
    assert "'77', '78', '79', '80'. Each counts as a typical model" in workers
    assert "never saw 9" in label
    with pytest.raises(InputError, match="use auto, which takes new workers"):
        Weighting().fit(from_long(crowd()[0]), crowd()[1]).predict(form(new))


@pytest.mark.parametrize(
    "name", [name for name, line in METHODS.items() if line.estimator.takes_sparse_votes]
)
def test_new_workers_count_and_count_alike(name):
    frame, truth = crowd()
    model = METHODS[name].estimator().fit(from_long(frame), truth)
    new = {"task": [*"aaabbb"], "worker": [77, 78, 79, 80, 81, 82], "label": [2, 2, 0, 0, 2, 2]}
    with pytest.warns(FusionWarning, match="typical"):
        labels, confidence = model.predict_with_confidence(from_long(new))
    assert labels.tolist() == [2, 2]
    assert confidence[0] == pytest.approx(confidence[1])


def test_true_labels_go_by_id_and_folds_can_be_cut():
    frame, truth = crowd()
    votes = from_long(frame)
    model = MajorityVote().fit(votes)
    right = model.predict(votes) == truth
    assert model.score(votes, truth[:30].to_dict()) == right[:30].mean()
    assert model.score(votes, truth.reset_index(drop=True)) == right.mean()
    with pytest.raises(InputError, match="indexed by the items' ids"):
        model.score(votes, {"other": 1})
    assert (cross_val_predict(MajorityVote(), votes, truth.to_numpy(), cv=2) == truth).mean() > 0.85


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.rename(columns={"label": "labels"}), "Did you mean 'labels'"),
        (lambda frame: frame.assign(worker=None), "'worker' is empty in row 0"),
        (lambda frame: frame.assign(label=0.5), "holds fractions"),
        (lambda frame: frame.assign(label=None), "Every vote is missing"),
        (lambda frame: frame[:0], "Every vote is missing"),
        (lambda frame: frame.to_numpy(), "named columns"),
    ],
)
def test_a_table_that_holds_no_votes_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        from_long(change(crowd()[0]))


def test_ids_may_be_the_index_but_not_a_list_of_columns():
    frame = pd.DataFrame({"task": [*"bbaa"], "worker": [1, 2, 1, 2], "label": [*"xxyy"]})
    assert fuse(from_long(frame.set_index(["task", "worker"])), "vote").tolist() == ["y", "x"]
    with pytest.raises(InputError, match="join them into one"):
        from_long(frame, item=["task", "worker"])


def test_a_row_for_each_class_is_not_a_vote():
    rows = pd.DataFrame(np.ndindex(10, 3, 4), columns=["task", "worker", "label"])
    with pytest.raises(InputError, match="pivot the table to a column for each class"):
        from_long(rows)
