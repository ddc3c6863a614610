"""Every table and figure copes with results that are thin or missing."""

import pytest
from report_examples import description, evaluated, experiments, figure_of, results_of, table_of

from latefusion.pipeline.experiments.accuracy.headline import opening
from latefusion.pipeline.measurements import DOES_NOT_APPLY, Measurement
from latefusion.pipeline.report.formats import FORMATS
from latefusion.pipeline.report.rendering import render
from latefusion.pipeline.report.results import Results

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
        description(dataset_titles={"own": "Own"}),
        {"accuracy": {"own": evaluated("own", {"view:a": "not run", "hcmf": "not run"})}},
    ),
}


@pytest.mark.parametrize("case", THIN)
def test_thin_results_give_tables_without_nan_and_figures(case):
    results = THIN[case]()
    assert "nan" not in " ".join(opening(results.of("accuracy")).sentences)
    for experiment in ("accuracy", "verdicts"):
        for name in experiments()[experiment]["tables"]:
            table = table_of(name, results)
            assert all(write(table) and "nan" not in write(table) for write in FORMATS.values())
        for name in experiments()[experiment]["figures"]:
            figure = figure_of(name, results)
            assert figure.axes or figure.texts


def test_an_experiment_that_failed_says_so_even_if_an_added_method_finished(tmp_path):
    causes = {f"{name}/own.json": "No network." for name in experiments()}
    added = [str(tmp_path / name / "own.median.json") for name in ("synthetic", "ranking")]
    for path in added:
        Measurement({}).write(path)
    suite = description(dataset_titles={"own": "Own"})
    for name, found in experiments().items():
        tables = {table: [tmp_path / f"{table}.md"] for table in found["tables"]}
        figures = {
            figure: [tmp_path / f"{figure}.png"] for figure in found["figures"] if figure == "recovery"
        }
        output = {"tables": tables, "figures": figures}
        render(output, measurements=[*causes, *added], experiment=name, suite=suite, not_run=causes)
        assert all(
            "Own was not run: No network." in path.read_text(encoding="utf-8") for (path,) in tables.values()
        )
    assert (tmp_path / "recovery.png").stat().st_size
