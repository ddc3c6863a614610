import numpy as np
import pytest
from liblinear import liblinearutil
from planted_features import blobs
from scipy.spatial.distance import cdist
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from latefusion import InputError
from latefusion.pipeline.classifiers import liblinear
from latefusion.pipeline.classifiers.scaling import prepare_features
from latefusion.pipeline.classifiers.splits import Split
from latefusion.pipeline.classifiers.view_scores import score_view, stack_scores, write_view_scores
from latefusion.pipeline.store import write_arrays

FOLDS = np.arange(120) % 5


def stock_scores(train, labels, test, flags="-s 2"):
    model = liblinearutil.train(labels, train, f"{flags} -q")
    values = np.array(liblinearutil.predict([], test, model, "-q")[2])
    return values[:, np.argsort(model.get_labels())]


@pytest.mark.parametrize("cost", [1.0, 0.01])
def test_scores_equal_those_of_the_packages_own_functions(cost):
    train, labels, test, _ = blobs(spread=3)
    train[train < -1] = 0
    scores, out_of_fold = score_view(train, labels, FOLDS, test, 4, cost=cost)
    flags = f"-s 2 -c {cost}"
    np.testing.assert_allclose(scores, stock_scores(train, labels, test, flags), atol=1e-12)
    for fold in range(5):
        held = fold == FOLDS
        expected = stock_scores(train[~held], labels[~held], train[held], flags)
        np.testing.assert_allclose(out_of_fold[held], expected, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("direction", [1, -1])
def test_columns_are_in_class_order_whichever_label_comes_first(n_classes, direction):
    train, labels, test, truth = blobs(n_classes=n_classes)
    order = np.argsort(direction * labels)
    train, labels = train[order], labels[order]
    scores, out_of_fold = score_view(train, labels, FOLDS, test, n_classes, cost=0.01)
    expected = LinearSVC(C=0.01, fit_intercept=False, tol=1e-9).fit(train, labels).decision_function(test)
    if n_classes == 2:
        expected = np.column_stack([-expected, expected])
    np.testing.assert_allclose(scores, expected, atol=0.1)
    assert (scores.argmax(axis=1) == truth).mean() > 0.95
    assert (out_of_fold.argmax(axis=1) == labels).mean() > 0.95


def test_features_that_are_zero_in_training_get_no_weight():
    train, labels, test, _ = blobs()
    padded = score_view(
        np.pad(train, [(0, 0), (2, 3)]), labels, FOLDS, np.pad(test, [(0, 0), (2, 3)], "edge"), 4
    )
    for ours, expected in zip(padded, score_view(train, labels, FOLDS, test, 4), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_rows_of_zeros_and_chunk_borders_keep_every_item_in_place(monkeypatch):
    monkeypatch.setattr(liblinear, "CHUNK_CELLS", 64)
    train, labels, test, _ = blobs()
    train[[0, 6, 7, 119]] = 0
    np.testing.assert_allclose(
        score_view(train, labels, FOLDS, test, 4)[0], stock_scores(train, labels, test), atol=1e-12
    )


def test_scores_are_identical_across_repeats_threads_and_memory_layouts():
    train, labels, test, _ = blobs(width=60, spread=6)
    train, test = train.astype(np.float32), test.astype(np.float32)
    expected = score_view(train, labels, FOLDS, test, 4)
    for threads in (1, 2, 7):
        np.testing.assert_array_equal(score_view(train, labels, FOLDS, test, 4, threads=threads), expected)
    by_column = score_view(np.asfortranarray(train), labels.astype(np.uint8), FOLDS, test, 4)
    np.testing.assert_allclose(by_column, expected, atol=1e-12)


def test_an_items_label_never_reaches_its_out_of_fold_scores():
    train, labels, test, _ = blobs()
    held = FOLDS == 2
    before = score_view(train, labels, FOLDS, test, 4)[1]
    after = score_view(train, np.where(held, (labels + 1) % 4, labels), FOLDS, test, 4)[1]
    np.testing.assert_array_equal(after[held], before[held])
    assert not np.allclose(after[~held], before[~held])


@pytest.mark.parametrize("seen", [[3], [1, 4], [0, 2, 4]])
def test_a_class_without_training_items_ranks_last(seen):
    train, labels, test, truth = blobs(n_classes=len(seen))
    scores, out_of_fold = score_view(train, np.take(seen, labels), FOLDS, test, 6)
    np.testing.assert_array_equal(scores.argmax(axis=1), np.take(seen, truth))
    for found in (scores, out_of_fold):
        assert (np.delete(found, seen, axis=1).max(axis=1) < found[:, seen].min(axis=1)).all()


def test_a_class_with_one_item_is_absent_from_that_items_fold_alone():
    train, labels, test, _ = blobs(n_classes=2)
    labels = labels + 1
    labels[0] = 0
    _, out_of_fold = score_view(train, labels, FOLDS, test, 3)
    assert (out_of_fold[FOLDS == 0].argmin(axis=1) == 0).all()
    assert (out_of_fold.argmax(axis=1) == labels).mean() > 0.95


def test_liblinear_prints_nothing(capfd):
    train, labels, test, _ = blobs()
    score_view(train, labels, FOLDS, test, 4)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("row", [7, 107], ids=["training", "test"])
def test_a_feature_that_is_not_a_number_is_named(row, value):
    values = blobs()[0]
    values[row, 3] = value
    with pytest.raises(InputError, match=f"features hold {value} at row {row}, column 3"):
        prepare_features(values, "cnn", np.arange(50))


@pytest.mark.parametrize("cost", [0, [1, -1], []])
def test_a_cost_that_is_not_positive_is_refused(cost):
    train, labels, test, _ = blobs()
    with pytest.raises(InputError, match="cost"):
        score_view(train, labels, FOLDS, test, 4, cost=cost)


@pytest.mark.parametrize("kind", ["cnn", "logits"])
def test_network_features_stay_as_they_are(kind):
    values = blobs()[0].astype(np.float32)
    np.testing.assert_array_equal(prepare_features(values, kind, np.arange(50)), values)


@pytest.mark.parametrize("kind", ["descriptor", "embedding", "precomputed"])
def test_other_features_are_standardised_on_the_training_rows(kind):
    values, train = (blobs()[0] * 100).astype(np.int16), np.arange(0, 120, 3)
    expected = StandardScaler().fit(values[train]).transform(values)
    expected /= np.sqrt(np.square(expected[train]).sum(axis=1).mean())
    np.testing.assert_allclose(prepare_features(values, kind, train), expected, atol=1e-5)


def test_a_column_that_is_constant_in_training_becomes_zero():
    values = blobs()[0]
    values[:50, 2] = 0.1
    assert not prepare_features(values, "descriptor", np.arange(50))[:, 2].any()


def test_distances_become_a_kernel_against_the_training_items():
    points, train = blobs()[0], np.array([5, 90, 2, 41])
    expected = np.exp(-cdist(points, points[train]) / cdist(points[train], points[train]).mean())
    np.testing.assert_allclose(prepare_features(cdist(points, points), "distances", train), expected)


@pytest.mark.parametrize(
    ("values", "kind", "message"),
    [
        ([[1, 2], [3, np.nan]], "cnn", "nan at row 1, column 1"),
        ([[0, np.inf], [3, 0]], "distances", "inf at row 0, column 1"),
        ([[0, 0], [0, 0]], "distances", "all zero"),
    ],
)
def test_unusable_features_are_refused(values, kind, message):
    with pytest.raises(InputError, match=message):
        prepare_features(np.array(values), kind, np.arange(2))


def test_a_grid_takes_the_cost_with_the_best_out_of_fold_accuracy():
    train, labels, test, _ = blobs(width=60, spread=6)
    by_cost = {cost: score_view(train, labels, FOLDS, test, 4, cost=cost) for cost in (1e-5, 1e-3, 100)}
    right = {cost: (scores[1].argmax(axis=1) == labels).sum() for cost, scores in by_cost.items()}
    assert len(set(right.values())) > 1
    found = score_view(train, labels, FOLDS, test, 4, cost=[100, 1e-5, 1e-3], threads=2)
    np.testing.assert_equal(found, by_cost[max(right, key=right.get)])


def test_each_fit_is_in_the_log(caplog):
    train, labels, test, _ = blobs()
    with caplog.at_level("INFO", "latefusion"):
        score_view(train, labels, FOLDS, test, 4, cost=[1, 2])
    assert caplog.text.count("Fitting 96 items") == 10
    assert caplog.text.count("Fitting 120 items") == 1


@pytest.mark.parametrize(("kind", "has_bias"), [("precomputed", True), ("cnn", False)])
def test_precomputed_features_get_a_bias_and_network_features_none(tmp_path, kind, has_bias):
    labels = (np.arange(240) % 10 == 0).astype(int)  # a rare class: the boundary lies far from the mean
    values = np.random.default_rng(0).normal(8 * labels[:, None], 1, (240, 2))
    values = (values - values[:120].mean(axis=0)) / values[:120].std(axis=0)
    write_arrays(tmp_path / "features", "features", values=values, kind=kind)
    Split(np.arange(120), np.arange(120, 240), labels[:120], np.arange(120) // 24, 2).write(
        tmp_path / "split"
    )
    write_view_scores(tmp_path / "scores", tmp_path / "features", tmp_path / "split", cost=1, threads=1)
    scores = stack_scores([tmp_path / "scores"], "test")[:, 0]
    values /= np.sqrt(2) if has_bias else 1
    stock = LinearSVC(fit_intercept=has_bias, tol=1e-9).fit(values[:120], labels[:120])
    np.testing.assert_allclose(scores[:, 1], stock.decision_function(values[120:]), atol=0.05)
    assert (scores.argmax(axis=1) == labels[120:]).all() == has_bias
