import numpy as np
import pytest
from simulate import noisy_labels, noisy_scores

from latefusion import FWOT, RCEC, InputError, LPBoost
from latefusion.inputs.parsing import parse
from latefusion.methods.common.tuning import Validation, as_grid

GRIDS = [(LPBoost, "nu", [0.1, 0.5, 0.9]), (FWOT, "C", [0.01, 1, 100]), (RCEC, "beta", [0.01, 1, 2])]


def fold_numbers(predictions, truth):
    numbers = np.full(len(truth), -1)
    for number, (train, held_out) in enumerate(Validation().splits(parse(predictions), truth)):
        assert sorted([*train, *held_out]) == list(range(len(truth)))
        numbers[held_out] = number
    return numbers


def test_every_class_and_every_fold_is_dealt_evenly():
    truth = np.repeat(np.arange(5), [41, 12, 3, 1, 1])
    counts = np.zeros((5, 5), int)
    np.add.at(counts, (truth, fold_numbers(noisy_scores(58, n_classes=5)[0], truth)), 1)
    assert np.ptp(counts, axis=1).max() == 1
    assert np.ptp(counts.sum(axis=0)) == 1


def test_folds_ignore_the_order_of_items_models_and_classes():
    scores, truth = noisy_scores(100)
    rng = np.random.default_rng(1)
    items, models, classes = rng.permutation(100), rng.permutation(5), np.array([2, 0, 3, 1])
    shuffled = fold_numbers(scores[items][:, models][..., classes], np.argsort(classes)[truth[items]])
    np.testing.assert_array_equal(shuffled, fold_numbers(scores, truth)[items])


def test_folds_of_bare_labels_hold_the_same_rows_in_any_order():
    labels, truth = noisy_labels(200)
    contents = [
        sorted(np.column_stack([fold_numbers(votes, y), votes, y]).tolist())
        for votes, y in [(labels, truth), (labels[::-1], truth[::-1])]
    ]
    assert contents[0] == contents[1]


@pytest.mark.parametrize("n", [1, 2, 3, 7])
@pytest.mark.parametrize(("estimator", "option", "grid"), GRIDS)
def test_a_handful_of_items_still_gives_a_value_of_the_grid(estimator, option, grid, n):
    chosen = estimator(**{option: grid}).tune(*noisy_scores(n, n_classes=6))
    assert chosen[option] in grid
    assert type(chosen[option]) is float


@pytest.mark.parametrize(("estimator", "option", "grid"), GRIDS[:2])
def test_fitting_with_a_grid_is_tuning_then_fitting(estimator, option, grid):
    scores, truth = noisy_scores(80, (2, 1, 0.5))
    at_once, in_steps = estimator(**{option: grid}).fit(scores, truth), estimator(**{option: grid[::-1]})
    chosen = in_steps.tune(scores, truth)
    assert chosen == {option: getattr(at_once, f"{option}_")}
    in_steps.set_params(**chosen).fit(scores, truth)
    np.testing.assert_array_equal(in_steps.transform(scores), at_once.transform(scores))


@pytest.mark.parametrize("value", [[], "0.5", None, [0.5, 0], [[0.5]], np.nan, True])
def test_a_bad_grid_is_refused_by_name(value):
    with pytest.raises(InputError, match=r"^nu "):
        as_grid("nu", value, above=0)


def test_tuning_needs_labels():
    with pytest.raises(InputError, match="true labels"):
        RCEC(beta=[1, 2]).tune(noisy_labels()[0], None)


def test_groups_hold_and_folds_are_taken_as_they_are_handed_over():
    scores, truth = noisy_scores(60)
    groups = np.arange(60) % 12
    for train, held_out in Validation(groups=groups).splits(parse(scores), truth):
        assert len(held_out) and not set(groups[train]) & set(groups[held_out])
    handed = Validation(folds=groups).splits(parse(scores), truth)
    assert [set(groups[held_out]) for _, held_out in handed] == [{fold} for fold in range(12)]


@pytest.mark.parametrize(("estimator", "option", "grid"), GRIDS)
def test_the_metric_chooses_and_sees_every_labelled_item_out_of_fold(estimator, option, grid):
    scores, truth = noisy_scores(60, (3, 2, 1))
    y, seen = np.where(np.arange(60) < 50, truth, None), []

    def prefers_the_second(true, labels, probabilities, fused):
        seen.append((labels == true).mean())
        assert probabilities.shape == fused.shape == (50, 4)
        return len(seen) == 2

    chosen = estimator(**{option: grid}).tune(scores, y, groups=np.arange(60) // 4, metric=prefers_the_second)
    assert chosen == {option: grid[1]}
    assert len(seen) == 3 and min(seen) > 0.7
