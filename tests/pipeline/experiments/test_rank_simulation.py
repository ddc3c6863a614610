"""The positive control: what it plants, and what is made of it."""

import numpy as np
import pandas as pd
import pytest
from report_examples import description
from scipy.spatial.distance import cdist

from latefusion.pipeline.experiments.rank_simulation import measure, report
from latefusion.pipeline.measurements import Measurement
from latefusion.pipeline.report.rendering import build_table
from latefusion.pipeline.report.results import Results

LABELS = np.arange(400) % 10


@pytest.mark.parametrize("purity", [0.1, 0.4, 0.8])
def test_a_graph_is_as_pure_as_stated(purity):
    views = measure.simulated_views(LABELS, purity, np.random.default_rng(0))
    nearest = np.stack([cdist(view, view).argsort(axis=1)[:, 1:7] for view in views])
    assert (LABELS[nearest] == LABELS[:, None]).mean() == pytest.approx(purity, abs=0.03)


def test_a_gross_error_mirrors_an_items_place_and_leaves_the_others():
    clean, spoiled = (measure.simulated_scores(LABELS, error, np.random.default_rng(0)) for error in (0, 0.1))
    wrong = clean != spoiled
    assert wrong.mean() == pytest.approx(0.1, abs=0.01)
    below_before, above_after = (clean[:, None] < clean).sum(axis=0), (clean[:, None] > spoiled).sum(axis=0)
    np.testing.assert_array_equal(below_before[wrong], above_after[wrong])


def test_rlf_beats_the_averages_under_sparse_errors_and_a_pure_graph_adds_to_that(tmp_path, monkeypatch):
    monkeypatch.setitem(measure.SIZES, "tiny", measure.Size(1, 100, 5, (0.1,), (0.8,)))
    measure.measure(tmp_path / "all.json", size="tiny", seed=0)
    found = Measurement.read(tmp_path / "all.json").frames["map"].set_index("method")["map"]
    assert found.sort_values().index[-2:].tolist() == ["rlf", "grlf"]


def test_only_sparse_errors_and_informative_graphs_decide_the_verdicts():
    gains = {
        ("rlf", 0): {0.1: 2, 0.3: -5},
        ("grlf", 0.1): {0.1: -3, 0.3: -6},
        ("grlf", 0.8): {0.1: 1, 0.3: 4},
    }
    rows = [
        {
            "method": method,
            "purity": purity,
            "error": error,
            "draw": draw,
            "map": 80 + gain * (1 + draw / 100),
        }
        for (method, purity), by_error in ({(report.AVERAGE, 0): {0.1: 0, 0.3: 0}} | gains).items()
        for error, gain in by_error.items()
        for draw in range(4)
    ]
    measured = Measurement({"map": pd.DataFrame(rows).assign(items=100, classes=5)})
    results = Results(description(), {"rank_simulation": {"all": measured}}).of("rank_simulation")
    assert {claim.name: claim.judge(results).verdict for claim in report.CLAIMS} == {
        "rlf_control": "holds",
        "grlf_control": "holds",
        "graph_control": "does not hold",
    }
    (part,) = build_table(results, "rank_simulation").parts
    assert sorted(part.display.iat[cell][:4] for cell in part.bold) == ["81.0", "82.0", "84.1"]
