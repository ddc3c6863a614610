"""Mappings, lists, frames and tensors, and true labels that go by index."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from simulate import noisy_labels, noisy_scores

from latefusion import FusionWarning, InputError, Weighting, fuse
from latefusion.inputs.parsing import parse
from latefusion.inputs.truth import in_item_order

SCORES, TRUTH = noisy_scores(40, (3, 1.5, 1.5), n_classes=2)
FORMS = {"scores": SCORES, "binary": special.softmax(SCORES, axis=2)[..., 1], "labels": SCORES.argmax(axis=2)}


def by_name(array, names="abc"):
    return {name: array[:, "abc".index(name)] for name in names}


@pytest.mark.parametrize("array", FORMS.values(), ids=FORMS)
def test_a_mapping_equals_the_stacked_array_in_any_order(array):
    expected = Weighting().fit_transform(array, TRUTH)
    assert_allclose(Weighting().fit(by_name(array), TRUTH).transform(by_name(array, "cab")), expected)


@pytest.mark.parametrize("array", FORMS.values(), ids=FORMS)
def test_an_absent_model_is_refused_until_it_is_given_no_votes_and_a_strange_one_always(array):
    model, blanked = Weighting().fit(by_name(array), TRUTH), array.astype(float)
    blanked[:, 1] = np.nan
    with pytest.raises(InputError, match="lack 'b'"):
        model.transform(by_name(array, "ca"))
    silent = by_name(array, "ca") | {"b": np.full(array[:, 1].shape, None)}
    assert_allclose(model.transform(silent), model.transform(blanked))
    with pytest.raises(InputError, match="but not 'd'"):
        model.predict(by_name(array) | {"d": array[:, 0]})


def test_frames_in_a_mapping_are_matched_by_index_and_by_column():
    frames = {name: pd.DataFrame(scores, columns=["no", "yes"]) for name, scores in by_name(SCORES).items()}
    mixed = frames | {"b": frames["b"].iloc[::-1, ::-1], "c": pl.from_pandas(frames["c"][["yes", "no"]])}
    expected = np.array(["no", "yes"])[fuse(SCORES, "asf")]
    assert_array_equal(fuse(mixed, "asf"), expected)
    assert_array_equal(fuse(mixed, "asf", classes=["yes", "no"]), expected)
    with pytest.raises(InputError, match="'a' and 'b' differ in their index"):
        fuse(frames | {"b": frames["b"].set_axis(range(1, 41))})


def test_labels_in_a_mapping_keep_their_type():
    labels = fuse({"a": [1, 2], "b": [1, None], "c": pl.Series([None, 2])}, "vote")
    assert repr(labels.tolist()) == "[1, 2]"


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({}, "empty"),
        ({"a": {"item": 1}}, "must be an array"),
        ({"a": ["x"], "b": [0.2]}, "'b' gives scores"),
        ({"a": [1, 2], "b": [1]}, r"'b' has the shape \(1,\)"),
        ({"a": TRUTH, "b": SCORES[:, 0]}, "'b'"),
    ],
)
def test_models_that_do_not_match_are_refused(models, message):
    with pytest.raises(InputError, match=message):
        fuse(models)


def indexed_votes(index):
    votes, truth = noisy_labels(90, (0.9, 0.5, 0.5))
    return pd.DataFrame(votes, index), pd.Series(truth, index)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "index",
    [
        [f"photo{at}" for at in range(90)],
        pd.RangeIndex(90, name="id"),
        pd.MultiIndex.from_product([range(30), list("xyz")]),
    ],
)
@pytest.mark.parametrize("task", ["multiclass", "ordinal"])
def test_true_labels_are_matched_with_a_frames_index(index, task):
    votes, truth = indexed_votes(index)
    shuffled = truth.sample(frac=1, random_state=0)
    for given in (shuffled, shuffled[:30], shuffled[:30].to_dict(), shuffled.to_frame()):
        known = np.where(truth.index.isin(shuffled.index[: len(given)]), truth, None)
        expected = fuse(votes.to_numpy(), "stacking", task=task, y=known)
        assert_array_equal(fuse(votes, "stacking", task=task, y=given), expected)
    model = Weighting().fit(dict(votes.items()), shuffled)
    assert model.score(votes, shuffled) == model.score(votes, truth) > 0.8


def test_bare_row_numbers_go_by_index_if_y_has_them_and_else_by_position():
    votes, truth = indexed_votes(range(90))
    model = Weighting().fit(votes, truth.set_axis(range(500, 590)))
    assert model.score(votes, truth[::-1]) == model.score(votes, truth.to_numpy()) > 0.8
    with pytest.raises(InputError, match="each of 90 items"):
        model.score(votes, truth[:60].set_axis(range(60, 120)))


def test_one_misspelt_id_does_not_make_y_go_by_position():
    votes, truth = indexed_votes([f"photo{at}" for at in range(90)])
    model = Weighting().fit(votes, truth)
    with pytest.warns(FusionWarning, match="1 ids that have no votes"):
        assert model.score(votes, truth.rename({"photo0": "foto0"})[::-1]) == model.score(votes, truth[1:])


def test_multilabel_truth_is_matched_with_the_index():
    ids = [f"photo{at}" for at in range(40)]
    frames = {name: pd.DataFrame(own, ids) for name, own in by_name(SCORES).items()}
    truth = pd.DataFrame(np.eye(2)[TRUTH], ids)
    expected = fuse(frames, "stacking", task="multilabel", y=truth)
    assert_array_equal(fuse(frames, "stacking", task="multilabel", y=truth[::-1]), expected)


def test_a_mark_for_unlabelled_items_is_not_learned_as_a_class():
    with pytest.raises(InputError, match="missing=-1"):
        fuse(FORMS["labels"], "weighting", y=np.where(np.arange(40) < 15, TRUTH, -1))


def test_ids_beside_labels_are_not_taken_for_a_class():
    frames = {
        name: pd.DataFrame({"id": range(40), "label": own}) for name, own in by_name(FORMS["labels"]).items()
    }
    assert_array_equal(fuse(frames | {"b": frames["b"][::-1].reset_index(drop=True)}), fuse(FORMS["labels"]))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
@pytest.mark.parametrize("form", ["binary", "labels"])
@pytest.mark.parametrize(
    "ids", [{"id": np.arange(40) + 1}, {"shot": [f"p{at}" for at in range(40)]}], ids=list
)
def test_ids_and_true_labels_in_a_table_are_not_fused(ids, form, frame):
    table, expected = frame(ids | by_name(FORMS[form])), Weighting().fit_transform(FORMS[form], TRUTH)
    by_id = pd.Series(TRUTH, *ids.values())[::-1]
    assert_allclose(Weighting().fit_transform(table, by_id), expected)
    with pytest.warns(FusionWarning, match="Left out for its name: 'y_true'"):
        assert_allclose(
            Weighting().fit_transform(frame(by_name(FORMS[form]) | {"y_true": TRUTH}), TRUTH), expected
        )


@pytest.mark.filterwarnings("error")
def test_models_and_classes_may_have_the_names_of_other_columns():
    for array in FORMS.values():
        models = dict(zip(["image", "text", "judge"], array.swapaxes(0, 1), strict=True))
        assert_array_equal(fuse(models, "mean"), fuse(array, "mean"))
    frames = {name: pd.DataFrame(own, columns=["date", "key"]) for name, own in by_name(SCORES).items()}
    assert_array_equal(fuse(frames, "mean") == "key", fuse(SCORES, "mean"))


def test_a_long_table_and_a_label_with_its_confidence_are_refused():
    with pytest.raises(InputError, match="from_long"):
        fuse(pd.DataFrame({"task": [1, 1], "worker": [1, 2], "label": [1, 2]}))
    with pytest.raises(InputError, match="labels or ids in its column 'label'"):
        fuse({name: pd.DataFrame({"label": TRUTH, "score": FORMS["binary"][:, 0]}) for name in "ab"})


@pytest.mark.parametrize("array", FORMS.values(), ids=FORMS)
def test_a_list_of_arrays_is_read_along_the_only_sensible_axis(array):
    model = Weighting().fit(list(array.swapaxes(0, 1)), TRUTH)
    expected = Weighting().fit(list(array), TRUTH).transform(array)
    assert_allclose(model.transform(list(array[:2].swapaxes(0, 1))), expected[:2])
    assert_allclose(model.transform(list(array[:2])), expected[:2])
    with pytest.raises(InputError, match="may hold 3 models' arrays, or 3 items'"):
        model.transform(list(array[:3]))


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float8_e4m3fn", "float64"])
def test_tensors_of_any_type_with_gradients(dtype):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(SCORES, requires_grad=True).to(getattr(torch, dtype))
    expected = fuse(tensor.detach().double().numpy(), "weighting", y=TRUTH)
    for form in (tensor, by_name(tensor), list(tensor), tensor.unbind(1)):
        assert_array_equal(fuse(form, "weighting", y=torch.tensor(TRUTH)), expected)
    assert_array_equal(parse([list(item) for item in tensor]).votes, parse(tensor).votes)


def test_columns_of_model_and_class_are_matched_by_name():
    chances = by_name(special.softmax(SCORES, axis=2))
    frames = {name: pd.DataFrame(own, columns=["cat", "dog"]) for name, own in chances.items()}
    joined = pd.concat(frames | {"b": frames["b"][["dog", "cat"]]}, axis=1)
    assert_array_equal(fuse(joined, "mean"), fuse(frames, "mean"))


@pytest.mark.parametrize("form", ["scores", "binary"])
def test_probabilities_after_a_fit_on_margins_are_refused(form):
    margins = SCORES if form == "scores" else SCORES[..., 1] - SCORES[..., 0]
    chances = special.softmax(SCORES, axis=2) if form == "scores" else FORMS["binary"]
    with pytest.raises(InputError, match="look like probabilities"):
        Weighting().fit(margins, TRUTH).predict(chances)


CHANCES = np.random.default_rng(0).dirichlet(np.ones(3), size=(30, 2))
FRAMES = {name: pd.DataFrame(CHANCES[:, at], columns=[*"xyz"]) for at, name in enumerate("ab")}


@pytest.mark.parametrize(
    "given",
    [
        pd.DataFrame({name: list(frame.to_numpy()) for name, frame in FRAMES.items()}),
        {name: pd.Series(frame.to_numpy().tolist()) for name, frame in FRAMES.items()},
        pd.concat(FRAMES, axis=1).swaplevel(axis=1),
    ],
)
def test_scores_may_be_vectors_in_cells_or_have_the_model_on_either_level(given):
    assert np.array_equal(parse(given).raw_scores, CHANCES)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([pd.DataFrame({"customer": range(30), "churn": CHANCES[:, 0, 0]})] * 2, "'customer'"),
        (np.log(pd.concat(FRAMES, axis=1)) + 1, "Either level"),
        (pd.concat([FRAMES["a"], FRAMES["b"][[*"zxy"]]], axis=1), "different orders"),
        (CHANCES.swapaxes(0, 1), "models come first"),
        (CHANCES.argmax(axis=2).T.tolist(), "models come first"),
    ],
)
def test_what_would_be_read_as_other_classes_or_other_items_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        parse(given)


def test_tags_with_the_models_first_are_refused_until_the_classes_confirm_it():
    with pytest.raises(InputError, match="models come first"):
        fuse(CHANCES.swapaxes(0, 1), "mean", task="multilabel")
    assert fuse(CHANCES.swapaxes(0, 1), "mean", task="multilabel", classes=[*"xyz"]).shape == (2, 3)


def test_a_column_of_the_same_frame_is_not_matched_with_its_ids():
    frame = pd.DataFrame({"id": [1, 2, 3], "a": [*"xyz"], "b": [*"xyz"]})
    assert in_item_order(frame["a"], parse(frame)).tolist() == [*"xyz"]
    frame["id"] = [2, 0, 1]
    with pytest.raises(InputError, match="the frame's own"):
        in_item_order(frame["a"], parse(frame))
    assert in_item_order(frame["a"].rename_axis("id"), parse(frame)).tolist() == [*"zxy"]


def test_a_labels_confidence_is_no_model():
    votes, sure = by_name(FORMS["labels"]), np.linspace(0.6, 0.99, 40)
    with pytest.warns(FusionWarning, match="Left out for its name: 'a_conf', 'b_conf'"):
        batch = parse(pd.DataFrame(votes | {"a_conf": sure, "b_conf": sure}))
    assert_array_equal(batch.votes, FORMS["labels"])
    assert parse({"a_conf": sure, "b_conf": sure}).layout.model_names == ("a_conf", "b_conf")


@pytest.mark.parametrize("heading", ["confidence", "loss"])
def test_a_number_beside_probabilities_is_no_class(heading):
    frames = {name: frame.assign(**{heading: frame.max(axis=1)}) for name, frame in FRAMES.items()}
    with pytest.warns(FusionWarning, match=heading):
        assert_array_equal(parse(frames).raw_scores, CHANCES)
    renamed = {
        name: frame.rename(columns={"z": heading}).assign(id=range(30)) for name, frame in FRAMES.items()
    }
    assert_array_equal(parse(renamed).raw_scores, CHANCES)


def test_true_labels_and_a_mean_among_rows_of_scores_are_not_fused():
    given = {"a": CHANCES[:, 0], "reference": CHANCES[:, 1], "mean": CHANCES.mean(axis=1)}
    with pytest.warns(FusionWarning, match="'truth', 'mean'"):
        assert_array_equal(
            parse(given | {"truth": np.eye(3)[CHANCES[:, 0].argmax(axis=1)]}).raw_scores, CHANCES
        )
