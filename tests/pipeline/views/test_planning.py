"""What a dry run makes of the config's views, and what it refuses."""

import re
import sys

import pytest
import yaml
from workflow_runs import ROOT

from latefusion.errors import InputError
from latefusion.pipeline.planning.jobs import features
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.views import catalogue

TABLE = "id,image,caption,Poids (kg),poids kg,label\na,a.png,A cat,1,2,cat\nb,b.png,A dog,3,4,dog\n"


@pytest.fixture
def plan_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "items.csv").write_text(TABLE)
    for name in ("a.png", "b.png"):
        (tmp_path / name).touch()
    (tmp_path / "own_views.py").write_text("def lengths(cells):\n    pass\n")

    def plan(**config):
        found = Plan({"sources": {"items": {"kind": "table", "file": "items.csv"}}, **config})
        catalogue.check(found.config)
        return found

    yield plan
    sys.modules.pop("own_views", None)


def extraction_of(plan, view, dataset="items"):
    """The job behind a view's first shard, found from its path as Snakemake would."""
    path = features.collect_view(plan, dataset, view).inputs["parts"][0]
    wildcards = re.search(r"/([\w-]+)(@[^/]+|)/([^/]+)/(\d+)of(\d+)\.npz", path).groups()
    job = features.extract_shard(plan, dataset, *wildcards)
    assert job.output == path
    return job


def test_the_manuals_example_is_planned(plan_of):
    (example,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/networks.md").read_text("utf-8"), re.S)
    plan = plan_of(**yaml.safe_load(example))
    jobs = [extraction_of(plan, view) for view in ("photo", "early", "meaning")]
    assert [(job.settings["column"], job.settings["layers"], "decoded" in job.inputs) for job in jobs] == [
        ("image", ["pool", "logits"], False),
        ("image", ["layer2"], True),
        ("caption", ["pool"], False),
    ]


def test_six_networks_share_one_decoding(plan_of):
    plan = plan_of()
    jobs = [extraction_of(plan, view, "flowers17") for view in plan.config["view_sets"]["imagenet_six"]]
    assert (len({job.output for job in jobs}), len({job.inputs["decoded"] for job in jobs})) == (6, 1)


def test_headings_that_look_alike_in_a_path_stay_apart(plan_of):
    headings = {"a": "Poids (kg)", "b": "poids kg"}
    plan = plan_of(views={view: {"network": "minilm", "column": name} for view, name in headings.items()})
    assert {view: extraction_of(plan, view).settings["column"] for view in headings} == headings


@pytest.mark.parametrize(
    ("view", "model", "message"),
    [
        ({"descriptor": "words", "column": "captoin"}, "", "'captoin'. Did you mean 'caption'"),
        ({"descriptor": "words", "column": "label"}, "", "column 'label'.*No view may read ids, labels"),
        ({"columns": ["poids kg", "id"]}, "", "Unknown column 'id'"),
        ({"descriptor": "hog"}, "", "names no column"),
        ({"descriptor": "absent:f", "column": "image"}, "", "views.own: There is no module absent"),
        ({"descriptor": "own_views:length", "column": "image"}, "", "Did you mean 'lengths'"),
        ({"descriptor": "own_views:lengths", "column": "image"}, "", r"lengths\(cells, folder\)"),
        ({"network": "resnet18", "layer": "layer_3", "column": "image"}, "", "Did you mean 'layer3'"),
        ({"network": "net", "column": "image"}, "timm/resnt18.a1_in1k", "Did you mean 'resnet18.a1_in1k'"),
        ({"network": "net", "column": "image"}, "timm/resnet18.a9", "network 'net'.*a9"),
        ({"network": "net", "column": "image"}, "cifar/resnet21", "no depth 21"),
    ],
)
def test_a_bad_column_function_layer_or_model_is_refused_before_any_job(view, model, message, plan_of):
    with pytest.raises(InputError, match=message):
        extraction_of(
            plan_of(views={"own": view}, networks={"net": {"model": model}} if model else {}), "own"
        )
