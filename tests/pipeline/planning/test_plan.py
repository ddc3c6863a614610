import shutil
import sys
from pathlib import Path

import pytest
import yaml

from latefusion.errors import InputError
from latefusion.methods.table import METHODS
from latefusion.pipeline.datasets.published.arena import SETS
from latefusion.pipeline.planning.jobs.report import write_report
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.shipped import ROOT


def plan(**overrides):
    return Plan(overrides)


def measured(suite, experiment):
    return [Path(path).stem for path in suite.measurements[experiment]]


def demo(**settings):
    return {"suites": {"demo": settings}}


@pytest.mark.parametrize(
    ("overrides", "nearest"),
    [
        ({"data_dri": "x"}, "data_dir"),
        ({"svm": {"fold": 3}}, "folds"),
        ({"device": "cude"}, "cuda"),
        ({"datasets": "digits,flower17"}, "flowers17"),
        ({"publish": "compcat"}, "compact"),
        ({"sources": {"digits": {"train_shar": 0.2}}}, "train_share"),
        ({"methods": {"mine": {"method": "hmcf"}}}, "hcmf"),
        ({"methods": {"hcmf": {"options": {"balanse": True}}}}, "balance"),
        (demo(repeat=2), "repeats"),
        (demo(methods=["lpbost"]), "lpboost"),
        (demo(options={"mkl": {"updat": "squared"}}), "update"),
        (demo(views={"digits": ["color"]}), "colour"),
        (demo(views={"digits": ["resnet81.layer3"]}), "resnet18"),
        (demo(sensitivity=["digit"]), "digits"),
    ],
)
def test_a_misspelling_is_refused_with_the_nearest_valid_name(overrides, nearest):
    with pytest.raises(InputError, match=f"Did you mean '{nearest}'"):
        plan(**overrides)


@pytest.mark.parametrize("name", ["all", "cache", "published"])
def test_reserved_suite_names_are_refused(name):
    with pytest.raises(InputError, match="cannot be a suite's name"):
        plan(suites={name: {}})


def test_nested_command_line_values_arrive_as_text_and_are_typed():
    found = plan(
        skip_unreadable="false",
        svm={"folds": "3"},
        methods={"hcmf": {"options": {"balance": "false", "tol": "1e-3"}}},
    )
    assert found.config["skip_unreadable"] is False
    assert found.config["svm"]["folds"] == 3
    assert found.suites["demo"].methods["hcmf"].settings["options"] == {"balance": False, "tol": 0.001}


@pytest.mark.parametrize("datasets", ["flowers17, wikipedia", ["flowers17", "wikipedia"]])
def test_narrowing_keeps_the_named_datasets_in_every_experiment(datasets):
    suite = plan(datasets=datasets).suites["compact"]
    assert list(suite.used) == suite.narrowed == ["flowers17", "wikipedia"]
    assert "feature_fusion" not in suite.measurements


def test_an_experiment_on_a_dataset_that_the_suite_lacks():
    mine = {"datasets": ["digits"], "methods": ["asf", "hcmf"], "views": {"digits": ["hog", "colour"]}}
    skipped = plan(suites={"mine": mine | {"sensitivity": ["digits", "flowers17"]}})
    assert measured(skipped.suites["mine"], "sensitivity") == ["digits"]
    with pytest.raises(InputError, match=r"published_solvers names flowers17\. List it"):
        plan(suites={"mine": mine | {"published_solvers": ["flowers17"]}})


def test_naming_every_dataset_is_no_narrowing():
    assert plan(datasets="digits").suites["demo"].narrowed == []


def test_narrowing_to_a_dataset_of_another_suite_names_that_suite():
    with pytest.raises(InputError, match="Run the target paper"):
        plan(datasets="voc2007").runnable(["compact"])
    assert [suite.name for suite in plan(datasets="voc2007").runnable(["demo", "paper"])] == ["paper"]


def test_an_official_split_is_run_once():
    jobs = plan().suites["paper"].jobs
    assert [len(jobs[f"paper/fused/{name}/hcmf.npz"].inputs["splits"]) for name in ("cifar10", "pets")] == [
        1,
        5,
    ]


def test_a_data_dir_that_is_no_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        plan(data_dir=str(tmp_path / "absent"))


def mine(**settings):
    return {"suites": {"mine": {"datasets": ["digits"], "views": {"digits": ["hog"]}, **settings}}}


def own_class(name, **options):
    return {"methods": {"own": {"method": name, "options": options}}}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"methods": {"hcmf": {"options": {"post": "gated"}}}}, "methods.hcmf: .* Did you mean 'gate'"),
        ({"methods": {"hcmf": {"options": {"mu": [1, -1]}}}}, "mu must be .* not -1"),
        ({"methods": {"hcmf": {"options": {"mu": []}}}}, "grid of hcmf option mu is empty"),
        (demo(options={"rlf": {"lam": [4, 0]}}), "suites.demo: rlf: lam must be"),
        (demo(sweeps=[{"method": "hcmf", "option": "rho", "values": [1.1, "fast"]}]), "rho must be"),
        (demo(sweeps=[{"method": "hcmf", "option": "mu", "values": [1]}] * 2), "Two sweeps"),
        (
            demo(sweeps=[{"method": "hcmf", "option": "mu", "values": [1], "datasets": ["pets"]}]),
            "this suite",
        ),
        (demo(options={"mkl": {"update": "exakt"}}), "Did you mean 'exact'"),
        (demo(reference="hmcf"), "Did you mean 'hcmf'"),
        (demo(metrics=["macro_f2"]), "Did you mean 'macro_f1'"),
        (demo(experiment_methods=["stackin"]), "Did you mean 'stacking'"),
        (mine(datasets=["crowd__cf"], views={"crowd__cf": ["hog"]}), "its views. Remove views.crowd__cf"),
        (own_class("absent_fusion:Median"), "Put absent_fusion.py in the working folder"),
        (own_class("users_methods:OneModl"), "Did you mean 'OneModel'"),
        (own_class("users_methods:OneModel", modle=1), "Did you mean 'model'"),
        (own_class("users_methods:OneModel", model=[0, -1]), "own: model must not be negative"),
        (own_class("users_methods:WithoutY"), r"must have fit\(self, scores, y\)"),
        (own_class("users_methods:Asserting", model=[0, -1]), "raised AssertionError.*'model': -1"),
        (own_class("ideas/fusion.py:Median"), "ideas.fusion for ideas/fusion.py"),
        (mine(methods=["users_methods:OneModel"]), "Name it first"),
        ({"methods": {"hcmf": {"reads": "features"}}}, "hcmf fuses predictions"),
        (mine(weak_views={"pets": ["hog"]}), "weak_views names pets"),
        (mine(ranking=[{"name": "a", "dataset": "crowd__cf", "views": ["hog"]}]), "no view"),
        (mine(ensembles=[{"name": "a", "dataset": "digits", "views": ["hog"]}]), "none of its views"),
        (
            mine(
                ranking=[{"name": name, "title": "A", "dataset": "digits", "views": ["hog"]} for name in "ab"]
            ),
            "the same title",
        ),
        (own_class("fractions:Fraction"), "needs the methods fit and transform"),
        ({"methods": {"hcmf": {"method": "users_methods:OneModel"}}}, "Give yours another name"),
    ],
)
def test_what_a_job_would_refuse_is_refused_in_the_plan(overrides, message):
    with pytest.raises(InputError, match=message):
        plan(**overrides)


def test_a_fault_in_a_users_module_is_named_with_its_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "faulty_fusion.py").write_text("import math\nimport absent_library\n")
    with pytest.raises(InputError, match=r"faulty_fusion.py, line 2. .*No module named 'absent_library'"):
        plan(**own_class("faulty_fusion:Median"))


def test_a_bad_option_in_the_shipped_config_is_refused_when_its_suite_is_to_run(tmp_path):
    shipped = plan()
    assert shipped.runnable(shipped.suites)
    shutil.copytree(shipped.root / "workflow", tmp_path / "workflow")
    text = (shipped.root / "config.yaml").read_text(encoding="utf-8")
    (tmp_path / "config.yaml").write_text(text.replace("loss: l2", "loss: l3"), encoding="utf-8")
    with pytest.raises(InputError, match=r"hcmf_l2: .*'l3'"):
        Plan({"results_dir": str(tmp_path)}, tmp_path).runnable(["demo"])


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({"methods": ["vote", "hcmf"]}, "hcmf"),
        ({"methods": ["vote", "auto"]}, "vote"),
        ({"methods": ["hcmf", "auto"], "reference": "auto"}, "auto"),
    ],
)
def test_every_suite_with_a_method_has_a_reference(settings, reference):
    assert plan(**mine(**settings)).suites["mine"].reference == reference


def test_the_experiments_take_the_suites_methods_and_always_the_users():
    methods = ["vote", "mkl", "grlf", "stacking", "own"]
    found = plan(
        **own_class("users_methods:OneModel"),
        suites={"demo": {"methods": methods}, "mine": {"methods": methods, "synthetic": {"draws": 2}}},
    )
    assert measured(found.suites["mine"], "synthetic") == ["all", "all.stacking", "all.own"]
    shipped = found.suites["demo"]
    assert measured(shipped, "ensemble") == measured(shipped, "ranking") == ["digits", "digits.own"]
    assert found.own_suites == ["mine"] and found.suites["mine"].methods["own"].from_user


def test_the_arena_has_every_method_that_takes_labels_on_every_public_set():
    arena = plan().suites["arena"]
    assert set(arena.methods) == {name for name, method in METHODS.items() if not method.needs_scores}
    assert list(arena.views) == list(SETS) and "development sets" in arena.settings["notice"]


def test_true_labels_are_varied_for_the_methods_that_learn_or_choose():
    suite = plan(**mine(methods=["vote", "rcec", "stacking", "mkl"], true_labels=[50, 10])).suites["mine"]
    swept = {
        Path(path).name: job.settings["variants"] for path, job in suite.jobs.items() if "/swept/" in path
    }
    assert list(swept) == ["rcec.true_labels.npz", "stacking.true_labels.npz"]
    assert all([variant["true_labels"] for variant in variants] == [10, 50] for variants in swept.values())


def test_a_reports_config_names_no_private_folder(tmp_path):
    settings = write_report(
        Plan({"data_dir": str(tmp_path), "results_dir": str(tmp_path / "out")}), "demo"
    ).settings
    assert settings["config"]["seed"] == 0 and str(tmp_path) not in str(settings)


@pytest.mark.parametrize(
    ("config", "ending"),
    [
        ({"datasets": "pets", **mine()}, "compact --config datasets=pets"),
        ({"seed": 3}, "compact --configfile FILE"),
        ({"suites": {"compact": {"repeats": 1}}}, "compact --configfile FILE"),
        ({"methods": {"hcmf": {"options": {"mu": 2}}}}, "compact --configfile FILE"),
    ],
)
def test_the_command_that_reruns_a_suite_names_a_config_only_if_one_changed_it(config, ending):
    assert write_report(Plan(config), "compact").settings["command"] == f"snakemake --cores all {ending}"


def test_a_sweeps_value_may_be_a_list_and_then_no_label_chooses_from_it():
    sweeps = [{"method": "mean", "option": "weights", "values": [[2, 1], [1, 2]]}]
    jobs = plan(**mine(sweeps=sweeps)).suites["mine"].jobs
    (rows,) = jobs["mine/measurements/sweep/digits.json"].settings["rows"]
    assert [row["value"] for row in rows] == ["[2, 1]", "[1, 2]"]
    settings = jobs["mine/swept/digits/mean_weights.npz"].settings
    assert [one["settings"]["options"] for one in settings["variants"]] == [
        {"weights": [[2, 1]]},
        {"weights": [[1, 2]]},
    ]
    assert "metric" not in settings


def test_only_the_methods_that_learn_are_told_the_suites_first_metric():
    jobs = plan(**mine(methods=["vote", "rcec"], metrics=["macro_f1", "auc"])).suites["mine"].jobs
    assert [jobs[f"mine/fused/digits/{name}.npz"].settings.get("metric") for name in ("vote", "rcec")] == [
        None,
        "macro_f1",
    ]


def test_an_ensembles_own_file_of_predictions_is_a_source_like_any_other(tmp_path):
    (tmp_path / "here.csv").touch()
    runs = [
        {"name": name, "dataset": "cifar10", "predictions": f"{name}.csv", "optional": True}
        for name in ("here", "gone")
    ]
    found = plan(data_dir=str(tmp_path), datasets="cifar10", suites={"mine": {"ensembles": runs}})
    (suite,) = found.runnable(["mine"])
    (source,) = suite.used
    assert measured(suite, "ensemble") == ["here"] and found.sources[source]["files"] == ["here.csv"]


def test_one_name_stands_for_a_list_of_one():
    suite = plan(**mine(methods="vote", metrics="auc")).suites["mine"]
    assert list(suite.methods) == ["vote"] and suite.metrics == ["auc"]


def test_a_users_source_replaces_a_shipped_one_of_its_name_and_its_matrices_are_its_views():
    sources = {
        "mfeat": {"kind": "matrices", "labels": "y.npy", "features": {"fac": "x.npy"}},
        "digits": {"kind": "predictions", "files": ["votes.csv"]},
    }
    found = plan(sources=sources, suites={"mine": {"datasets": list(sources)}})
    assert {name: found.sources[name] for name in sources} == sources
    assert found.runnable(["mine"])[0].views == {"mfeat": ["fac"], "digits": []}
    with pytest.raises(InputError, match=r"suites\.demo: .* rename your own source digits"):
        found.runnable(["demo"])
    with pytest.raises(InputError, match="Unknown view of mfeat 'hog'"):
        plan(sources=sources, **mine(datasets=["mfeat"], views={"mfeat": ["hog"]}))


def test_the_manuals_example_plans_its_sweeps_and_the_page_names_every_key_of_a_suite():
    page = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    found = Plan(yaml.safe_load(page.split("```yaml")[1].split("```")[0]))
    assert list(found.runnable(["mine"])[0].measurements) == ["accuracy", "true_labels", "sweep"]
    schema = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text(encoding="utf-8"))
    keys = [
        *schema["$defs"]["suite"]["properties"],
        *(key for one in found.experiments.values() for key in one.keys),
    ]
    assert [key for key in keys if f"`{key}`" not in page] == []
