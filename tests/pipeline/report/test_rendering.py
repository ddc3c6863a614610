"""Every table and figure copes with results that are thin or missing."""

import matplotlib
import pytest
from report_examples import description, results_of

from latefusion.pipeline.measurements import DOES_NOT_APPLY, Measurement
from latefusion.pipeline.planning.report_contents import EXPERIMENTS, contents_of
from latefusion.pipeline.report import headline
from latefusion.pipeline.report.figures.style import SETTINGS
from latefusion.pipeline.report.rendering import build_table, render
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.tables.formats import FORMATS

THIN = {
    "views alone": lambda: results_of({"own": {"view:a": 80}}, reference="view:a"),
    "no method on every dataset": lambda: results_of(
        {
            "a": {"view:a": 80, "asf": 81, "vote": "not run"},
            "b": {"view:a": 70, "asf": DOES_NOT_APPLY, "vote": 1},
        },
        reference="view:a",
    ),
    "a metric that no row has": lambda: results_of({"own": {"hcmf": 80, "vote": 81}}, metrics=["auc"]),
    "a failed dataset": lambda: Results(
        description(expected={"accuracy": {"own": ["view:a", "hcmf"]}}, dataset_titles={"own": "Own"}),
        {"accuracy": {}},
        {"accuracy": {"own": "No network."}},
    ),
}


@pytest.mark.parametrize("case", THIN)
def test_thin_results_give_tables_without_nan_and_figures(case):
    results = THIN[case]()
    assert "nan" not in " ".join(headline.sentences(results))
    for content in contents_of(["accuracy"]):
        if content.kind == "tables":
            table = build_table(content, results)
            assert all(write(table) and "nan" not in write(table) for write in FORMATS.values())
        else:
            with matplotlib.rc_context(SETTINGS):
                figure = content.draw(results)
            assert figure.axes or figure.texts


def test_an_experiment_that_failed_says_so_even_if_an_added_method_finished(tmp_path):
    causes = {f"{experiment}/own.json": "No network." for experiment in EXPERIMENTS}
    added = {f"{experiment}/own.median.json": Measurement({}) for experiment in ("synthetic", "ranking")}
    suite = description(
        expected={name: {"own": ["hcmf"]} for name in EXPERIMENTS}, dataset_titles={"own": "Own"}
    )
    tables = [tmp_path / c.files[1] for c in contents_of(EXPERIMENTS) if c.kind == "tables"]
    render(suite, causes | added, [*tables, tmp_path / "figures/recovery.png"], causes | added)
    assert all("Own was not run: No network." in path.read_text(encoding="utf-8") for path in tables)
    assert (tmp_path / "figures/recovery.png").stat().st_size
