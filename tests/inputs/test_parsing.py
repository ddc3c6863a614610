import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from simulate import noisy_labels, noisy_scores

from latefusion import ASF, FusionWarning, InputError, MajorityVote, Mean, fuse
from latefusion.inputs.parsing import parse, parse_like
from latefusion.inputs.predictions import CHUNK_CELLS, NO_VOTE
from latefusion.inputs.truth import parse_truth


def spelt_out(batch):
    """The votes as labels again, with None for a missing one."""
    classes = batch.layout.classes.tolist()
    return [[None if vote == NO_VOTE else classes[vote] for vote in row] for row in batch.votes]


@pytest.mark.parametrize(
    "rows",
    [
        [["b", "a"], ["007", "7"]],
        [[True, False], [True, True]],
        [[-1, 1], [-1, -1]],
        [[1, 2], [3, 2**62 + 1]],
        [[1.0, 2.0], [3.0, 2.0]],
        [[1, "3"], ["a", 2]],
        [["a", None], [None, "b"]],
        [[1, None], [2**62 + 1, 2]],
        [[True, None], [False, True]],
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "container", [list, lambda rows: pd.DataFrame(rows, dtype=object)], ids=["list", "frame"]
)
def test_labels_keep_their_value_and_type(rows, container):
    assert repr(spelt_out(parse(container(rows)))) == repr(rows)


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float16, bool])
def test_fused_labels_have_the_callers_dtype(dtype):
    labels = fuse(np.array([[1, 1, 0], [0, 1, 0]], dtype), "vote")
    assert labels.dtype == dtype
    assert labels.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("data", "missing"),
    [
        ([[3, None], [5, 3]], None),
        ([[3, np.nan], [5, 3]], None),
        ([[3, -1], [5, 3]], -1),
        ([[3, 0.5], [5, 3]], 0.5),
        ([[3, "?"], [5, 3]], "?"),
        (np.ma.masked_equal([[3, 9], [5, 3]], 9), None),
        (pd.DataFrame([[3, None], [5, 3]], dtype="Int64"), None),
        (pd.DataFrame([[3, None], [5, 3]]).astype("category"), None),
    ],
)
def test_missing_votes_are_not_a_class(data, missing):
    batch = parse(data, missing=missing)
    assert batch.layout.classes.tolist() == [3, 5]
    assert spelt_out(batch) == [[3, None], [5, 3]]


def test_classes_keeps_its_order_and_its_unused_names():
    batch = parse([["a", "c"]], classes=["c", "b", "a"])
    assert batch.layout.classes.tolist() == ["c", "b", "a"]
    assert batch.votes.tolist() == [[2, 0]]


@pytest.mark.parametrize("n_classes", [127, 128, 129, 256, 32_768])
def test_votes_do_not_overflow_at_the_edge_of_a_small_integer_type(n_classes):
    labels = np.arange(n_classes)[::-1, None].repeat(2, axis=1)
    batch = parse(labels)
    assert_array_equal(batch.votes, labels)
    assert_array_equal(batch.class_votes(), 2)
    assert_array_equal(batch[:2].tally().argmax(axis=1), labels[:2, 0])
    assert_array_equal(batch[:1].indicator().indices, [n_classes - 1, 2 * n_classes - 1])


def test_a_label_or_a_fraction_that_first_appears_in_a_late_chunk_counts():
    labels = np.full((CHUNK_CELLS + 5, 2), 1.0)
    labels[-1] = 0
    assert_array_equal(parse(labels).votes, labels == 1)
    labels[-1] = 0.5
    assert parse(labels).layout.kind == "binary"


def test_every_summary_of_the_votes_equals_dense_arithmetic():
    labels = noisy_labels(200, (0.7,) * 3)[0].astype(float)
    labels[np.random.default_rng(0).random(labels.shape) < 0.4] = np.nan
    batch, one_hot = parse(labels), labels[..., None] == np.arange(4)
    assert_array_equal(batch.scores(), one_hot)
    assert_array_equal(batch.indicator().toarray(), one_hot.reshape(200, -1))
    assert_array_equal(batch.tally(), one_hot.sum(axis=1))
    assert_array_equal(batch.class_votes(), one_hot.sum(axis=(0, 1)))
    chosen = one_hot.any(axis=1)
    assert_array_equal(batch.unanimous(), np.where(chosen.sum(axis=1) == 1, chosen.argmax(axis=1), NO_VOTE))


def test_a_blank_row_is_no_vote_and_a_level_one_is_a_vote():
    batch = parse([[[0.1, 0.9, 0], [np.nan] * 3, [2, 2, 2], [2, 1, 2]], [[0, 0, 0]] * 4])
    assert batch.present.tolist() == [[True, False, True, True], [False, True, True, True]]
    assert batch.undecided()[0].tolist() == [False, False, True, False]
    assert_allclose(batch.probabilities()[0, 1:3], [[0] * 3, [1 / 3] * 3])


def test_a_half_counts_in_a_mean_and_favours_no_class_in_a_vote():
    assert_allclose(Mean().fit_transform([[0.5, 0.5, 0.8]]), [[0.4, 0.6]])
    assert_allclose(MajorityVote().fit_transform([[0.5, 0.5, 0.8]]), [[1, 2]])


def test_only_the_models_that_give_logits_get_a_softmax():
    scores, _ = noisy_scores(20, (2, 2))
    probabilities = special.softmax(scores, axis=2)
    batch = parse(np.stack([scores[:, 0], probabilities[:, 1].round(2)], axis=1))
    assert batch.layout.is_probability.tolist() == [False, True]
    assert_allclose(batch.probabilities(), probabilities, atol=0.005)


def test_fractions_in_two_dimensions_are_positive_class_scores():
    batch = parse([[0.9, -2.0], [0.2, 3.0], [np.nan, 0.5]], classes=["no", "yes"])
    assert spelt_out(batch) == [["yes", "no"], ["no", "yes"], [None, "yes"]]
    assert_allclose(batch.probabilities()[..., 1].T, [[0.9, 0.2, 0], special.expit([-2, 3, 0.5])])


def scores_with(value):
    scores = noisy_scores(5, (2, 2))[0]
    scores[3, 1, 2] = value
    return scores


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1, 2, 3], {}, r"shape \(3,\)"),
        (np.zeros((2, 2, 2, 2)), {}, "shape"),
        (np.zeros((3, 0)), {}, "shape"),
        (np.zeros((0, 3)), {}, "no items"),
        ([[1, 2], [1]], {}, "ragged"),
        ([["a", "b"], ["a"]], {}, "ragged"),
        ([[{}, {}]], {}, "single values"),
        ([[None, None]], {}, "Every vote is missing"),
        (np.full((2, 2, 2), np.nan), {}, "Every vote is missing"),
        (np.full((2, 2, 2), "a"), {}, "real numbers"),
        (np.ones((2, 2, 2), complex), {}, "real numbers"),
        (scores_with(np.nan), {}, "Model 1's scores for item 3 are partly NaN"),
        (scores_with(-np.inf), {}, "Model 1's scores for item 3 are infinite"),
        (scores_with(1e300), {}, "item 3 are infinite, or beyond"),
        (pd.DataFrame({"svm": [0.5, 0.1], "net": [0.2, np.inf]}), {}, "Model 'net'.* to inf"),
        (np.full((2, 2, 1), 0.3), {}, "one column"),
        (scores_with(0), {"classes": ["a", "b"]}, "2 names, but the scores have 4"),
        ([[0.5, 0.2]], {"classes": [0, 1, 2]}, "binary scores"),
        ([["a", "b"]], {"classes": ["a"]}, "does not name: 'b'"),
        ([["a", "b"]], {"classes": ["a", "b", "a"]}, "'a' twice"),
        ([["a", "b"]], {"classes": "ab"}, "list of class names"),
        ([["a", "b"]], {"classes": ["a", "b"], "missing": "b"}, "missing vote"),
        (np.arange(100_001)[:, None], {}, "item ids"),
        ([[1]], {"missing": [0, 1]}, "missing names one value"),
        ([[0.5]], {"score_type": "percentage"}, "Did you mean 'percent'"),
        ([[1]], {"method": "vot"}, "Did you mean 'vote'"),
    ],
)
def test_bad_input_gets_a_message_that_names_the_fault(data, options, message):
    with pytest.raises(InputError, match=message):
        fuse(data, **{"method": "vote"} | options)


def test_new_items_are_matched_to_the_fitted_models_by_name():
    layout = parse(pd.DataFrame({"svm": ["a"], "net": ["b"]})).layout
    assert spelt_out(parse_like(pd.DataFrame({"net": ["a"], "svm": ["b"]}), layout)) == [["b", "a"]]
    with pytest.raises(InputError, match="forest"):
        parse_like(pd.DataFrame({"net": ["a"], "forest": ["b"]}), layout)


def test_new_score_columns_are_matched_by_class_name():
    scores, _ = noisy_scores(10, n_classes=3)
    fitted = parse(scores, classes=["a", "b", "c"])
    new = parse_like(parse(scores[..., [2, 0, 1]], classes=["c", "a", "b"]), fitted.layout)
    assert_array_equal(new.scores(), scores)
    assert_array_equal(new.votes, fitted.votes)


def test_a_small_batch_is_read_as_the_fit_was():
    binary = parse([[0.9, -2.0], [0.2, 3.0]]).layout
    assert_allclose(parse_like([[1.0, 0.25]], binary).probabilities()[0, :, 1], [1, special.expit(0.25)])
    logits = parse([[[3.0, -1.0]]]).layout
    assert_allclose(parse_like([[[0.3, 0.7]]], logits).probabilities()[0, 0], special.softmax([0.3, 0.7]))


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        ([[0, 1]], [[0, 1, 1]], "2 models"),
        ([[0, 1]], [0, 1], "one item"),
        ([[0, 1]], [[0.5, 0.2]], "binary scores"),
        ([[[0.2, 0.8]]], [[1]], "bare labels"),
        ([[[0.2, 0.8]]], [[[0.2, 0.7, 0.1]]], "2 classes"),
        ([[[0.2, 0.8]]], [[[-2.0, 3.0]]], "not of the type probability"),
        ([[0.2]], [[3.5]], "not of the type probability"),
    ],
)
def test_new_items_in_another_form_are_refused(fitted, new, message):
    with pytest.raises(InputError, match=message):
        MajorityVote().fit(fitted).predict(new)


def test_a_label_the_fit_never_saw_can_still_win_a_vote():
    model = MajorityVote().fit([["a", "b", "a"]])
    with pytest.warns(FusionWarning, match="never saw 'eel'"):
        assert model.predict([["eel", "eel", "a"], ["eel", "b", "b"]]).tolist() == ["eel", "b"]
    assert model.classes_.tolist() == ["a", "b"]


def test_a_tie_goes_to_the_class_with_most_votes_in_the_fit():
    assert fuse([["a", "z"], ["z", "a"], ["z", "z"]], "vote").tolist() == ["z", "z", "z"]


def test_changing_the_callers_classes_after_a_fit_changes_nothing():
    classes, scores = np.array([5, 6]), [[[0.2, 0.8]]]
    model = ASF(classes=classes).fit(scores)
    classes[:] = 0
    assert model.predict(scores).tolist() == [6]


def test_true_labels_become_positions_and_may_add_a_class():
    batch = parse([["b"], ["c"], ["b"], ["c"]])
    labelled, truth = parse_truth(["c", None, "a", "?"], batch, missing="?", fixed_classes=False)
    assert spelt_out(labelled) == spelt_out(batch)
    assert labelled.layout.classes.tolist() == ["a", "b", "c"]
    assert truth.tolist() == [2, NO_VOTE, 0, NO_VOTE]


@pytest.mark.parametrize(
    ("y", "fixed_classes", "message"),
    [
        ([1], False, "each of 2 items"),
        ([[1], [2]], False, "each of 2 items"),
        ([None, np.nan], False, "no true labels"),
        (["1", "2"], False, "spell them alike"),
        (["a", "b"], False, "Spell them alike"),
        ([1, 3], True, "y holds 3"),
    ],
)
def test_true_labels_that_do_not_fit_are_refused(y, fixed_classes, message):
    with pytest.raises(InputError, match=message):
        parse_truth(y, parse([[1], [2]]), missing=None, fixed_classes=fixed_classes)


def test_numbers_after_a_fit_on_their_text_get_the_cure():
    model = MajorityVote().fit([["0", "0", "1"], ["1", "1", "0"]])
    with pytest.raises(InputError, match=r"astype\(str\)"):
        model.predict([[1, 1, 0]])
