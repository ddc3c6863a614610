import pytest

from latefusion.errors import InputError
from latefusion.pipeline.planning.plan import Plan


def plan(**overrides):
    return Plan(overrides)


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
    assert suite.datasets == suite.narrowed == ["flowers17", "wikipedia"]
    assert "feature_fusion" not in suite.experiments


def test_naming_every_dataset_is_no_narrowing():
    assert plan(datasets="digits").suites["demo"].narrowed == []


def test_narrowing_to_a_dataset_of_another_suite_names_that_suite():
    with pytest.raises(InputError, match="Run the target paper"):
        plan(datasets="pets").runnable(["compact"])
    assert [suite.name for suite in plan(datasets="pets").runnable(["demo", "paper"])] == ["paper"]


def test_an_official_split_is_run_once():
    shipped = plan()
    assert len(shipped.repeats("paper", "cifar10")) == 1
    assert len(shipped.repeats("paper", "pets")) > 1


def test_a_data_dir_that_is_no_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        plan(data_dir=str(tmp_path / "absent"))
