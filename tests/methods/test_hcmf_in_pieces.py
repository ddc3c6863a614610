"""`partial_fit` and `merge` give exactly what one fit on all the items gives."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from simulate import noisy_labels, noisy_scores

from latefusion import HCMF, InputError, MajorityVote, load

pytestmark = pytest.mark.filterwarnings("ignore::latefusion.FusionWarning")


def labels_by_class():
    votes, truth = noisy_labels(300, (0.97,) * 6, 14)
    names = np.array([f"class {number}" for number in range(14)], object)[votes[np.argsort(-truth)]]
    names[::7, 2] = None
    return names


def probabilities_then_logits():
    scores, _ = noisy_scores()
    scores[:100, :3] = softmax(scores[:100, :3], axis=2)
    scores[:, 0] = softmax(scores[:, 0], axis=1)
    return scores


def binary_logits_that_begin_like_probabilities():
    scores, _ = noisy_scores(n_classes=2)
    logits = scores[..., 1] - scores[..., 0]
    logits[:100, :3] = np.random.default_rng(0).random((100, 3))
    logits[:, 0] = 1 / (1 + np.exp(-logits[:, 0]))
    return logits


CASES = [labels_by_class, probabilities_then_logits, binary_logits_that_begin_like_probabilities]


def assert_same_model(found, expected, predictions):
    np.testing.assert_array_equal(found.classes_, expected.classes_)
    np.testing.assert_array_equal(found.class_votes_, expected.class_votes_)
    np.testing.assert_array_equal(found.transform(predictions), expected.transform(predictions))
    assert found.n_iter_ == expected.n_iter_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solver", ["gram", "riemannian"])
@pytest.mark.parametrize("case", CASES)
def test_pieces_give_the_one_shot_fit(case, solver):
    predictions = case()
    is_binary = case is binary_logits_that_begin_like_probabilities  # a few margins do not show their type
    pieces = np.split(predictions, [50, 100] if is_binary else [1, 20, 100])
    options = {"solver": solver, "max_iter": 200 if solver == "gram" else 6}
    whole, streamed, merged = HCMF(**options).fit(predictions), HCMF(**options), HCMF(**options)
    for piece in pieces:
        streamed.partial_fit(piece).predict(piece)
        assert merged.merge(HCMF(**options).fit(piece)) is merged
    assert_same_model(streamed, whole, predictions)
    assert_same_model(merged, whole, predictions)


def test_binary_scores_are_fused_as_the_pairs_they_stand_for():
    logits = binary_logits_that_begin_like_probabilities()
    votes = logits > [0.5, 0, 0, 0, 0]
    np.testing.assert_array_equal(HCMF().fit(logits).recover(logits), HCMF().fit(votes).recover(votes))


def test_scores_that_meet_labels_count_as_labels():
    scores, _ = noisy_scores()
    votes = scores.argmax(axis=2)
    assert_same_model(HCMF().fit(scores[:99]).merge(HCMF().fit(votes[99:])), HCMF().fit(votes), votes)


@pytest.mark.parametrize("solver", ["gram", "riemannian"])
def test_shards_are_aligned_by_the_names_of_models_and_classes(solver):
    table = pd.DataFrame(noisy_labels(accuracies=(0.9, 0.5, 0.7))[0], columns=["a", "b", "c"])
    other = HCMF(solver=solver, classes=[2, 0, 3, 1]).fit(table[99:][["b", "c", "a"]])
    assert_same_model(HCMF(solver=solver).fit(table[:99]).merge(other), HCMF(solver=solver).fit(table), table)


def test_merging_leaves_the_other_model_alone():
    votes, _ = noisy_labels()
    other = HCMF().fit(votes)
    HCMF().merge(other).partial_fit(votes[:50])
    assert_same_model(HCMF().merge(other), HCMF().fit(votes), votes)


def test_small_batches_are_only_counted_until_the_model_is_used():
    votes, _ = noisy_labels(100)
    model = HCMF()
    with warnings.catch_warnings(action="error"):  # solving on the first few items would warn
        for item in votes:
            model.partial_fit([item])
        model.partial_fit([[None] * 5])
        assert_same_model(model, HCMF().fit(votes), votes)


def test_a_loaded_model_takes_more_items(tmp_path):
    votes, _ = noisy_labels()
    HCMF().partial_fit(votes[:99]).save(tmp_path / "model")
    assert_same_model(load(tmp_path / "model"), HCMF().fit(votes[:99]), votes)
    assert_same_model(load(tmp_path / "model").partial_fit(votes[99:]), HCMF().fit(votes), votes)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        (lambda model: model.partial_fit(noisy_scores(n_classes=5)[0]), "classes"),
        (lambda model: model.partial_fit(noisy_scores(strengths=(2,) * 3)[0]), "5 models"),
        (lambda model: model.merge(HCMF().fit(noisy_scores(n_classes=3)[0])), "same classes"),
        (lambda model: model.merge(HCMF().fit(noisy_scores()[0][..., 0])), "Binary"),
        (lambda model: model.merge(HCMF().fit(noisy_labels(n_classes=5)[0])), "does not name 4"),
        (lambda model: model.merge(MajorityVote()), "Only another HCMF"),
    ],
)
def test_a_piece_that_does_not_belong_is_refused_and_changes_nothing(addition, message):
    scores, _ = noisy_scores()
    model = HCMF(classes=range(4)).partial_fit(scores)
    with pytest.raises(InputError, match=message):
        addition(model)
    assert_same_model(model, HCMF().fit(scores), scores)


def test_an_even_chance_counts_once_its_model_proves_to_give_logits():
    first, second = np.tile([[0.5, 0.9], [0.0, 0.2]], (20, 1)), np.tile([[-3.5, 0.1], [2.5, 0.8]], (20, 1))
    whole = np.concatenate([first, second])
    pieces = HCMF().partial_fit(first).partial_fit(second)
    np.testing.assert_allclose(pieces.transform(whole), HCMF().fit_transform(whole), atol=1e-9)
