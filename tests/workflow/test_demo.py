"""The real `demo` suite from digits to report, with fewer repeats and draws."""

import re
import shlex
import shutil

import pytest
import yaml
from workflow_runs import ROOT, Project

from latefusion.pipeline.planning.jobs.report import targets
from latefusion.pipeline.planning.plan import Plan

MANUAL = ROOT / "docs" / "your-own.md"
EVERY_EXPERIMENT = """
methods:
  median: { method: "my_fusion:Median", title: Median, options: { power: [0.5, 1] } }
suites:
  mine:
    datasets: [digits]
    views: { digits: [digits_small] }
    methods: [vote, hcmf, median]
    repeats: 2
    reference: median
    metrics: [accuracy, macro_f1]
    sweeps: [{ method: median, option: power, values: [0.25, 0.5, 1, 2] }]
    synthetic: { draws: 2 }
    ensembles: [{ name: digits, dataset: digits, views: [digits_small], bad: { noisy_copy: 0.2 } }]
    ranking:
      - { name: digits, dataset: digits, views: [hog, colour], repeats: 1, train_share: 0.1,
          lam: [4], gamma: [1] }
    weak_views: { digits: [colour] }
"""
CONTENTS = [
    path.removeprefix("demo/")
    for path in targets(Plan({}), "demo")
    if re.match("demo/(tables|figures)", path)
]
METHODS = {"vote", "asf", "mkl", "rcec", "fwot", "lpboost", "weighting", "rlf", "grlf", "hcmf"}
METHODS |= {"dawid_skene", "stacking", "auto"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    config = {"publish": "demo", "suites": {"demo": {"repeats": 1, "synthetic": {"draws": 2}}}}
    project = Project(tmp_path_factory.mktemp("demo"), config)
    project.first_output = project.run("demo")
    return project


@pytest.fixture(scope="module")
def mine(demo):
    """The manual's method, in the demo's folder so that its networks serve again."""
    (code,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    (demo.folder / "my_fusion.py").write_text(code)
    project = Project(demo.folder, yaml.safe_load(EVERY_EXPERIMENT))
    project.first_output = project.run()
    return project


def test_every_table_and_figure_is_written_and_a_second_run_does_nothing(demo):
    for file in CONTENTS:
        assert (demo.folder / "results/demo" / file).stat().st_size > 100
    assert "Nothing to be done" in demo.run("demo")


def test_a_run_prints_its_plan_its_progress_and_its_result_and_logs_the_rest(demo):
    lines = demo.first_output.splitlines()
    assert len(lines) < 100 and max(len(line) for line in lines if str(demo.folder) not in line) <= 160
    assert lines[1].startswith("Plan: ") and any(re.search(r"jobs done .* left", line) for line in lines)
    assert "HCMF" in demo.first_output.rpartition("jobs done")[2]
    assert lines[-1] == f"Report: {demo.folder / 'results/demo/report.html'}"
    assert "rule fuse:" in (demo.folder / re.search(r"full output: (\S+)", demo.first_output)[1]).read_text()


def test_the_manuals_method_has_a_row_in_every_table_and_no_target_runs_only_its_suite(mine):
    assert "your own suites run: mine" in mine.first_output and not (mine.folder / "results/paper").exists()
    for name in (
        "accuracy",
        "paired_tests",
        "timing",
        "sweep",
        "ensemble",
        "synthetic",
        "unbalanced",
        "map",
        "weak_views",
    ):
        assert "median" in set(mine.table("mine", name)["method"]), name
    table = mine.table("mine", "accuracy").set_index("method")
    assert table["accuracy"]["median"] > 90 and table["macro_f1"].min() > 50
    assert table["difference"].to_numpy() == pytest.approx(
        table["accuracy"] - table["accuracy"]["median"], abs=1e-3
    )


def test_editing_the_users_file_reruns_that_method_alone(mine):
    with (mine.folder / "my_fusion.py").open("a") as file:
        file.write("EDITED = True\n")
    work = {
        name for name in mine.planned() if not re.match(r"mine/(tables|figures|report|summary|README)", name)
    }
    evaluations = {
        f"mine/measurements/{experiment}/digits.json" for experiment in ("accuracy", "sweep", "weak_views")
    }
    assert evaluations < work and all("median" in name for name in work - evaluations)
    assert {name.split("/")[1] for name in work} == {
        "fused",
        "swept",
        "ranking",
        "weak_views",
        "measurements",
    }


def test_every_method_reads_digits_about_as_well_as_the_views(demo):
    table = demo.table("demo", "accuracy").set_index("method")
    views = table[table.index.str.startswith("view:")]
    methods = table.drop(views.index)
    assert set(table["status"]) == {"ok"}
    assert set(methods.index) >= METHODS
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


def test_the_demo_judges_what_it_simulates_and_tests_nothing_on_its_digits(demo):
    claims = demo.table("demo", "claims").set_index("name")
    judged = claims[~claims["verdict"].isin(["not tested here", "not run"])]
    assert set(judged["rests_on"]) == {"a simulation"} and len(judged) >= 10
    assert judged["verdict"]["hard_rank_keeps_spectrum"] == "holds"
    assert claims["verdict"][["beats_asf", "iterations", "rlf_beats_baselines"]].eq("not tested here").all()
    ours = demo.table("demo", "accuracy").set_index("method")["difference"]["asf"]
    assert f"{-ours:+.2f} points" in claims["our_evidence"]["beats_asf"]
    assert claims.index[claims["verdict"] == "not run"].tolist() == ["weaker_beat_strongest"]


def test_the_report_needs_no_other_file_and_leads_with_its_own_result(demo):
    page = (demo.folder / "results/demo/report.html").read_text(encoding="utf-8")
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count("<img") == sum(file.endswith(".png") and "ranks" not in file for file in CONTENTS)
    assert "ResNet-14" in page and ">digits_resnet14.pool<" not in page
    assert page.index("<table") < page.index('id="claims"') < page.index('id="provenance"')


def test_the_manuals_commands_work_on_a_copy_of_the_results_and_remake_one_file(demo, tmp_path):
    shutil.copytree(demo.folder / "results", tmp_path / "results")
    project, outputs = Project(tmp_path, demo.config), []
    pages = "".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in ("reproducing", "clusters"))
    for line in "".join(re.findall(r"```sh\n(.*?)```", pages, re.DOTALL)).splitlines():
        words = shlex.split(line.replace("latefusion run", "snakemake"), comments=True)
        outputs.append(project.run(*(word.replace("profiles/", f"{ROOT}/profiles/") for word in words[1:])))
    assert len(outputs) >= 9
    assert [plan for output in outputs for plan in re.findall(r"Plan: .*\((.*)\)", output)] == [
        "1 publish",
        "1 train_svm",
    ]
    assert "Average precision of each class" in (tmp_path / "snakemake-report.html").read_text("utf-8")


def test_the_manuals_picture_has_the_rules_and_their_order(tmp_path):
    graph = Project(tmp_path, {}).run("paper", "--rulegraph", "dot")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    picture = (ROOT / "docs" / "rules.svg").read_text(encoding="utf-8")
    drawn = dict(re.findall(r"<title>(\d+)</title>.*?>(\w+)</text>", picture, re.DOTALL))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    assert len(edges) > 20
    assert {(drawn[a], drawn[b]) for a, b in re.findall(r"<title>(\d+)&#45;&gt;(\d+)", picture)} == edges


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
    links = re.findall(r'<img src="([^"]*)', (published / "report.html").read_text(encoding="utf-8"))
    assert len(links) > 10 and all((published / link).is_file() for link in links)
    assert "rule publish:" in demo.run("publish", "--dry-run")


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
        for method in METHODS:
            assert f"paper/fused/{dataset}/{method}.npz" in planned
    for suite in ("demo", "paper"):
        assert {f"{suite}/{file}" for file in CONTENTS} <= planned
    views = {"ucf101": 5, "cifar10": 14, "cifar100": 12, "pets": 8}
    for dataset, count in views.items():
        assert (
            sum(name.startswith(f"cache/scores/{dataset}/") and name.endswith("/0.npz") for name in planned)
            == count
        )
    assert not any("ccv" in name for name in planned)
