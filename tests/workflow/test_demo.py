"""The real `demo` suite from digits to report, with fewer repeats and draws."""

import re

import pytest
from workflow_runs import Project

from latefusion.methods.table import METHODS
from latefusion.pipeline.planning.report_contents import TABLES_AND_FIGURES


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    config = {"publish": "demo", "suites": {"demo": {"repeats": 1, "synthetic": {"draws": 2}}}}
    project = Project(tmp_path_factory.mktemp("demo"), config)
    project.run("demo")
    return project


def test_every_table_and_figure_is_written_and_a_second_run_does_nothing(demo):
    for content in TABLES_AND_FIGURES:
        for file in content.files:
            assert (demo.folder / "results/demo" / file).stat().st_size > 100
    assert "Nothing to be done" in demo.run("demo")


def test_every_method_reads_digits_about_as_well_as_the_views(demo):
    table = demo.table("demo", "accuracy").set_index("method")
    views = table[table.index.str.startswith("view:")]
    methods = table.drop(views.index)
    assert set(table["status"]) == {"ok"}
    assert {*METHODS, "mkl"} <= set(methods.index)
    assert views["accuracy"].min() > 50
    assert methods["accuracy"].min() > views["accuracy"].mean() - 2
    assert (table["low"] < table["accuracy"]).all() and (table["accuracy"] < table["high"]).all()
    assert table["difference"].to_numpy() == pytest.approx(
        table["accuracy"] - table["accuracy"]["hcmf"], abs=1e-3
    )
    assert abs(table["difference"]["hcmf_riemannian"]) < 0.2


def test_timing_has_each_solver_and_shows_tuning_apart(demo):
    table = demo.table("demo", "timing").set_index("method")
    assert (table["threads"] == 1).all()
    assert table["iterations"][["hcmf", "hcmf_riemannian"]].min() > 1
    assert {"rcec", "lpboost", "fwot"} <= set(table["tuning_seconds"].dropna().index)
    assert table["tuning_seconds"][["hcmf", "vote"]].isna().all()


def test_the_demo_has_evidence_for_nearly_every_claim(demo):
    claims = demo.table("demo", "claims").set_index("name")["verdict"]
    assert set(claims) <= {"holds", "within noise", "does not hold", "not run"}
    assert set(claims[claims == "not run"].index) == {"item_count", "weaker_beat_strongest"}


def test_the_report_needs_no_other_file_and_leads_with_the_verdicts(demo):
    page = (demo.folder / "results/demo/report.html").read_text(encoding="utf-8")
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count("<img") == sum(content.kind == "figures" for content in TABLES_AND_FIGURES)
    assert page.index('id="verdicts"') < page.index("<table") < page.index('id="provenance"')


def test_snakemakes_own_report_has_the_captions(demo):
    demo.run("demo", "--report", "own.html")
    assert "Average precision of each class" in (demo.folder / "own.html").read_text(encoding="utf-8")


def test_publishing_copies_the_tables_and_figures_and_refuses_a_narrowed_run(demo):
    refusal = demo.run("publish", "--config", "publish=compact", "datasets=flowers17", succeeds=False)
    assert "narrowed run cannot be published" in refusal and "Traceback" not in refusal
    assert not (demo.folder / "results/published").exists()
    (demo.folder / "results/demo/report.html").unlink()
    demo.run("publish")
    assert (demo.folder / "results/demo/report.html").exists()
    published = demo.folder / "results/published/demo"
    for name in ("tables/accuracy.csv", "figures/recovery.png"):
        assert (published / name).read_bytes() == (demo.folder / "results/demo" / name).read_bytes()
    assert "Alpaydin" in (published / "README.md").read_text(encoding="utf-8")


def test_a_dry_run_with_no_target_plans_the_whole_reproduction(tmp_path):
    planned = Project(tmp_path, {}).planned()
    datasets = [
        "ucf101",
        "cifar10",
        "cifar100",
        "pets",
        "voc2007",
        "flowers17",
        "pascal_sentence",
        "wikipedia",
    ]
    for dataset in datasets:
        for method in [*METHODS, "mkl"]:
            assert f"paper/fused/{dataset}/{method}/0.npz" in planned
    for suite in ("demo", "paper"):
        assert {f"{suite}/{e.files[0]}" for e in TABLES_AND_FIGURES} <= planned
    views = {"ucf101": 5, "cifar10": 14, "cifar100": 12, "pets": 8}
    for dataset, count in views.items():
        assert (
            sum(name.startswith(f"cache/scores/{dataset}/") and name.endswith("/0.npz") for name in planned)
            == count
        )
    assert not any("ccv" in name for name in planned)
