"""The experiments about HCMF, from their measurements to their tables and figures."""

import numpy as np
import pandas as pd
import pytest
from report_examples import description
from simulate import noisy_scores
from sklearn.decomposition import PCA

from latefusion import HCMF
from latefusion.inputs.parsing import parse
from latefusion.pipeline.experiments import load_experiments
from latefusion.pipeline.experiments.scaling import measure as scaling
from latefusion.pipeline.experiments.sensitivity import measure as sensitivity
from latefusion.pipeline.experiments.synthetic import ROWS
from latefusion.pipeline.experiments.synthetic import measure as synthetic
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.planning.method_settings import resolve_method
from latefusion.pipeline.report.rendering import build_table, write_figure
from latefusion.pipeline.report.results import Results

SCORES, TRUTH = noisy_scores(200, (1.5,) * 4, 4)
OURS = [
    (experiment, kind, name)
    for experiment in ("synthetic", "sensitivity", "scaling")
    for kind in ("tables", "figures")
    for name in getattr(load_experiments()[experiment], kind)
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    rows = {
        "items": sensitivity.by_items(parse(SCORES), TRUTH, seed=0),
        "settings": sensitivity.by_settings(parse(SCORES), TRUTH),
    }
    folder = tmp_path_factory.mktemp("measurements")
    Measurement({name: pd.DataFrame(found).assign(dataset="own") for name, found in rows.items()}).write(
        folder / "sensitivity/own.json"
    )
    methods = {name: resolve_method(name, ROWS, {}).settings for name in ROWS}
    synthetic.measure(folder / "synthetic/all.json", methods=methods, with_figures=True, draws=2, seed=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(scaling.SIZES, "tiny", {"items": (100, 200), "models": (3, 4), "classes": (2, 3)})
        scaling.measure(folder / "scaling/all.json", size="tiny", seed=0)
    return Results.read(description(), map(str, folder.glob("*/*.json")), {})


def test_noise_is_redrawn_from_all_classes():
    truth = np.zeros(50_000, int)
    votes = synthetic.contaminate(truth, [0, 0.2, 0.4], np.random.default_rng(0))
    np.testing.assert_allclose((votes == 0).mean(axis=0), [1, 0.81, 0.62], atol=0.003)


@pytest.mark.parametrize(("case", "classes"), [("unbalanced_paper", 6), ("unbalanced_hard", 20)])
def test_an_unbalanced_case_has_half_its_items_in_one_class(case, classes):
    _, truth = synthetic.draw_case(synthetic.CASES[case], np.random.default_rng(0))
    assert ((truth == 0).mean(), len(set(truth))) == (0.5, classes)


def test_eigenvalue_shares_are_those_of_pca():
    matrix = np.random.default_rng(0).random((80, 60))
    np.testing.assert_allclose(
        synthetic.eigenvalue_shares(matrix), PCA().fit(matrix).explained_variance_ratio_[:50]
    )


def test_only_the_hard_constraint_recovers_the_rank(results):
    ranks = results.of("synthetic").frame("eigenvalues").query("ratio > 1e-9").groupby("matrix").size()
    assert ranks.to_dict() == {"truth": 19, "hcmf": 20, "rcec": 50, "rcec_strong": 50, "noisy": 50}


def test_rcec_at_the_papers_settings_hardly_changes_its_input_and_a_stronger_penalty_does(results):
    shares = results.of("synthetic").frame("eigenvalues").pivot_table("ratio", "index", "matrix")
    distance = shares.sub(shares["truth"], axis=0).abs().sum()
    assert distance["rcec"] > 0.9 * distance["noisy"] > 3 * distance["rcec_strong"]


def test_every_group_size_scores_the_same_items(results):
    rows = results.of("sensitivity").frame("items").query("method == 'hcmf'")
    assert rows["items"].tolist() == [200, 100, 50, 25, 12]
    whole = 100 * (HCMF().fit_predict(SCORES) == TRUTH).mean()
    np.testing.assert_allclose(rows["accuracy"] - rows["difference"], whole)


def test_simulated_models_err_together():
    scores = scaling.correlated_scores(4000, 31, 10, 0.8, seed=0)
    votes = scores.argmax(axis=2)
    # Independent models of that accuracy would agree on 0.8^2 + 0.2^2 / 9 of the items.
    assert 0.7 < (votes[:, 15] == votes[:, 16]).mean() < 0.9


@pytest.mark.parametrize(("experiment", "kind", "name"), OURS)
def test_each_table_and_figure_is_drawn_without_gaps(experiment, kind, name, results, tmp_path):
    if kind == "figures":
        write_figure(results.of(experiment), name, [tmp_path / "figure.pdf"])
        assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    else:
        cells = [
            cell
            for part in build_table(results.of(experiment), name).parts
            for cell in part.display.to_numpy().ravel()
        ]
        assert all(isinstance(cell, str) and "nan" not in cell.split() for cell in cells)
