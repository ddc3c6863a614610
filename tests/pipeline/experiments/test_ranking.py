from dataclasses import replace

import numpy as np
import pytest
from report_examples import description, figure_of, table_of
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC
from users_methods import settings_of

from latefusion import InputError
from latefusion.pipeline.experiments.ranking import distances
from latefusion.pipeline.experiments.ranking.baselines import kernel, simple_mkl, svm_scores, write_baselines
from latefusion.pipeline.experiments.ranking.fusing import fuse
from latefusion.pipeline.experiments.ranking.measure import measure
from latefusion.pipeline.experiments.ranking.report import TITLES
from latefusion.pipeline.experiments.ranking.splits import make_ranking_split
from latefusion.pipeline.fusion.fused_files import read_runs
from latefusion.pipeline.manifest import Manifest
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.report.results import Results
from latefusion.pipeline.store import read_arrays, write_arrays


def manifest_of(labels, parts="pool", **more):
    n, classes = len(labels), [f"class {k}" for k in range(max(max(row, default=0) for row in labels) + 1)]
    parts = [parts] * n if isinstance(parts, str) else parts
    return Manifest("toy", "none", "", classes, list(map(str, range(n))), [""] * n, labels, parts, **more)


def measured(folder, values, kind):
    write_arrays(folder / "features.npz", "features", values=values.astype(np.float32), kind=kind)
    distances.write_distances(folder / "distances.npz", features=folder / "features.npz", view="toy")
    return read_arrays(folder / "distances.npz", "distances")["values"]


def test_histograms_get_chi_square_distances(tmp_path, monkeypatch):
    monkeypatch.setattr(distances, "BLOCK_CELLS", 100)
    counts = np.random.default_rng(0).poisson(0.7, (45, 12)).astype(float)
    counts[3] = 0
    expected = -additive_chi2_kernel(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    np.testing.assert_allclose(measured(tmp_path, counts, "precomputed"), expected, atol=2e-6)


def test_signed_features_get_euclidean_distances_and_given_ones_are_kept(tmp_path):
    signed = np.random.default_rng(0).standard_normal((20, 3)) * [1, 10, 100]
    expected = cdist(signed / signed.std(axis=0), signed / signed.std(axis=0), "sqeuclidean")
    np.testing.assert_allclose(measured(tmp_path, signed, "logits"), expected, atol=1e-4)
    np.testing.assert_array_equal(measured(tmp_path, expected, "distances"), expected.astype(np.float32))


@pytest.mark.parametrize(("n", "message"), [(10, "distance zero"), (20_001, "at most 20,000")])
def test_useless_and_oversized_views_are_refused(tmp_path, n, message):
    with pytest.raises(InputError, match=message):
        measured(tmp_path, np.ones((n, 3)), "precomputed")


def test_seeded_splits_have_the_posters_sizes_and_leave_pretraining_items_out():
    manifest = manifest_of([[k % 17] for k in range(1377)], ["pool"] * 1360 + ["pretrain"] * 17)
    split = make_ranking_split(manifest, repeat=0, seed=0)
    parts = split.train, split.validation, split.test
    assert [set(np.bincount(rows % 17)) for rows in parts] == [{40}, {20}, {20}]
    assert sorted(np.concatenate(parts)) == list(range(1360))
    assert set(split.test) != set(make_ranking_split(manifest, repeat=1, seed=0).test)


def test_an_official_test_part_is_kept_and_its_labels_have_no_effect():
    labels = [[], [0], [0, 1], [1]] * 10
    manifest = manifest_of(labels, ["train"] * 32 + ["test"] * 8, multi_label=True)
    split = make_ranking_split(manifest, repeat=0, seed=0)
    assert split.test.tolist() == list(range(32, 40))
    assert (len(split.train), split.validation_labels.sum(axis=0).tolist()) == (
        24,
        pytest.approx([4, 4], abs=1),
    )
    other = make_ranking_split(replace(manifest, labels=labels[:32] + [[1]] * 8), repeat=0, seed=0)
    np.testing.assert_equal(vars(other), vars(split))


@pytest.mark.parametrize("parts", ["pool", ["train"] * 96 + ["test"] * 24])
def test_no_group_is_in_two_parts(parts):
    groups = np.arange(120) // 4
    manifest = manifest_of((groups % 2)[:, None].tolist(), parts, groups=list(map(str, groups)))
    split = make_ranking_split(manifest, repeat=0, seed=0)
    found = [set(groups[rows]) for rows in (split.train, split.validation, split.test)]
    assert sum(map(len, found)) == len(set.union(*found)) == 30 and min(map(len, found)) >= 6


def test_published_splits_are_used_as_they_are():
    published = {"train": [0, 1], "validation": [4, 5], "test": [2, 3]}
    manifest = manifest_of([[0], [1]] * 3, ranking_splits=[published])
    split = make_ranking_split(manifest, repeat=0, seed=0)
    assert {part: getattr(split, part).tolist() for part in published} == published
    with pytest.raises(InputError, match="repeats"):
        make_ranking_split(manifest, repeat=1, seed=0)


def test_a_class_with_no_training_item_is_named():
    with pytest.raises(InputError, match="'class 2'"):
        make_ranking_split(manifest_of([[0], [1]] * 8 + [[2]], ["train"] * 16 + ["test"]), repeat=0, seed=0)


def two_kernels():
    rng = np.random.default_rng(0)
    relevant = np.arange(80) % 2 == 0
    views = [rng.standard_normal((80, 2)) + strength * relevant[:, None] for strength in (2.5, 0.5)]
    return np.stack([kernel(cdist(view, view), np.arange(60), np.arange(80)) for view in views]), relevant[
        :60
    ]


def test_one_kernel_gives_the_plain_svm():
    kernels, relevant = two_kernels()
    expected = (
        SVC(kernel="precomputed", C=3).fit(kernels[0, :60], relevant).decision_function(kernels[0, 60:])
    )
    np.testing.assert_allclose(svm_scores(kernels[:1], relevant[:, None], 3)[:, 0], expected, atol=1e-9)


def test_simple_mkl_finds_the_best_mixture_of_a_line_search():
    kernels, relevant = two_kernels()

    def objective(share):
        mixture = share * kernels[0, :60] + (1 - share) * kernels[1, :60]
        svm = SVC(kernel="precomputed").fit(mixture, relevant)
        alpha = svm.dual_coef_[0]
        return np.abs(alpha).sum() - alpha @ mixture[np.ix_(svm.support_, svm.support_)] @ alpha / 2

    best = min(map(objective, np.linspace(0, 1, 41)))
    assert objective(simple_mkl(kernels[:, :60], relevant, 1.0)[0][0]) <= 1.01 * best < objective(0.5)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A multi-label run of two splits: its measurement, its labels, and its files."""
    folder, rng = tmp_path_factory.mktemp("ranking"), np.random.default_rng(0)
    relevant = rng.random((160, 3)) < 0.3
    manifest = manifest_of([np.flatnonzero(row).tolist() for row in relevant], multi_label=True)
    views = {}
    for view, strength in {"noise": 0, "fair": 1.5, "good $1": 2.5}.items():
        points = strength * relevant + rng.standard_normal(relevant.shape)
        views[view] = folder / f"{view}.npz"
        write_arrays(views[view], "distances", values=cdist(points, points), metric="given")
    splits, rankings = (
        [folder / f"{kind}{repeat}.npz" for repeat in range(2)] for kind in ("split", "scores")
    )
    for repeat in range(2):
        make_ranking_split(manifest, repeat=repeat, seed=0).write(splits[repeat])
        write_baselines(
            rankings[repeat], split=splits[repeat], distances=views, costs=(1, 10), like_views=None
        )
    files = {"splits": splits, "baselines": rankings}
    fused = {method: folder / f"{method}.npz" for method in ("rlf", "grlf")}
    fuse(fused["rlf"], distances={}, method=settings_of("rlf", scale="relative", lam=[3, 9]), **files)
    fuse(
        fused["grlf"],
        distances=views,
        method=settings_of("grlf", scale="relative", lam=[3, 9], gamma=[1, 3]),
        **files,
    )
    manifest.write(folder / "manifest.json")
    measure(
        folder / "toy.json", manifest=folder / "manifest.json", fused=fused, name="toy", title="Toy", **files
    )
    return Measurement.read(folder / "toy.json"), relevant, splits, rankings


def test_the_measurement_holds_each_classs_precision_on_the_test_items(finished):
    measurement, relevant, splits, rankings = finished
    stored, test = read_arrays(rankings[1], "rankings"), read_arrays(splits[1], "ranking split")["test"]
    found = measurement.frames["ap"].query("repeat == 1").groupby("method", sort=False)["ap"]
    assert list(found.groups)[3:] == list(TITLES)
    fused = [read_runs(splits[1].parent / f"{name}.npz")[0][1]["scores"] for name in ("rlf", "grlf")]
    for (_, values), scores in zip(found, [*stored["scores"], *fused], strict=True):
        np.testing.assert_allclose(values, average_precision_score(relevant[test], scores, average=None))
    means = found.mean()
    assert means["best_view"] == means["view:good $1"]
    assert means[list(TITLES)].min() > means["view:noise"] + 0.2
    deepest = measurement.frames["depth"].query("repeat == 1 and depth == depth.max()")
    np.testing.assert_allclose(deepest["map"][-len(means) :], means)


def test_views_of_like_strength_are_chosen_on_the_validation_items_and_fused_alone(finished, tmp_path):
    split, folder = finished[2][0], finished[2][0].parent

    def ranked(views, like_views=None):
        distances = {view: folder / f"{view}.npz" for view in views}
        write_baselines(
            tmp_path / "r.npz", split=split, distances=distances, costs=[1], like_views=like_views
        )
        stored = read_arrays(tmp_path / "r.npz", "rankings")
        return dict(zip(stored["methods"], stored["scores"], strict=True))

    chosen = ranked(["good $1", "noise", "fair"], {"count": 2, "level": 0.4})
    assert list(chosen)[:3] == ["view:noise", "view:fair", "view:good $1"]
    for method, scores in ranked(["noise", "fair"]).items():
        np.testing.assert_array_equal(chosen[method], scores)


def test_the_table_and_figures_are_drawn_from_the_measurement(finished):
    measurement = finished[0]
    results = Results(description(), {"ranking": {"toy": measurement}})
    built = table_of("map", results)
    rlf = measurement.frames["ap"].query("method == 'rlf'").groupby("repeat")["ap"].mean()
    assert built.parts[0].display.iloc[4].tolist() == [
        "RLF",
        f"{rlf.mean():.3f} ± {rlf.std():.3f}",
        "0.898 ± 0.019",
    ]
    assert any("our own seeded splits" in note for note in measurement.notes)
    by_class, by_depth, matrices = (
        figure_of(name, results) for name in ("class_ap", "map_depth", "order_matrices")
    )
    assert len(by_class.axes[0].lines) == len(by_depth.axes[0].lines) == len(TITLES)
    *_, order, errors, low_rank = (ax.images[0].get_array() for ax in matrices.axes)
    np.testing.assert_allclose(order, low_rank + errors, atol=1e-9)
    assert np.corrcoef(order.ravel(), low_rank.ravel())[0, 1] > 0.5
